import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** The kafka input's options as the Java client's properties, with the plugin's own defaults. */
public final class ConsumerSettings {
  private static final String STRINGS = "org.apache.kafka.common.serialization.StringDeserializer";
  private static final Map<String, String> ASSIGNORS = Map.of(
      "range", "Range", "round_robin", "RoundRobin", "sticky", "Sticky", "cooperative_sticky", "CooperativeSticky");

  public static Properties of(Options options, int thread) {
    Properties properties = new Properties();
    properties.putAll(Map.of(
        "bootstrap.servers", "localhost:9092", "group.id", "logstash", "session.timeout.ms", "10000",
        "request.timeout.ms", "40000", "receive.buffer.bytes", "32768",
        "key.deserializer", STRINGS, "value.deserializer", STRINGS,
        // Metrics that nobody reads cost start-up time.
        "auto.include.jmx.reporter", "false", "enable.metrics.push", "false"));
    for (String option : options.values().keySet()) {
      String name = option.replace('_', '.');
      if (ConsumerConfig.configNames().contains(name)) properties.put(name, options.text(option, null));
    }
    int threads = options.number("consumer_threads", 1);
    properties.put("client.id", options.text("client_id", "logstash") + "-" + thread);
    properties.put("allow.auto.create.topics", options.text("auto_create_topics", "true"));
    if (threads > 1) properties.computeIfPresent("group.instance.id", (key, id) -> id + "-" + thread);
    properties.computeIfPresent("partition.assignment.strategy", (key, name) ->
        ASSIGNORS.containsKey(name) ? "org.apache.kafka.clients.consumer." + ASSIGNORS.get(name) + "Assignor" : name);
    if (options.has("jaas_path")) System.setProperty("java.security.auth.login.config", options.text("jaas_path", null));
    return properties;
  }
}
