import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.logstash.execution.AbortedBatchException;

/**
 * The elasticsearch output: what it retries for ever, what it drops, and when it gives up at shutdown. Where a plugin
 * changes that, plugins.rb stands in for the output, and uses the public parts of this one.
 */
public final class ElasticsearchOutput implements Stage.Work {
  /** `header` is null for an event that gives no action, and `verb` then says why. */
  public record Action(String verb, Map<String, Object> header, Object source) {}

  private static final Set<String> NOT_FOR_DATA_STREAMS = Set.of(
      "index", "document_type", "template", "template_name", "template_overwrite", "template_api", "version", "version_type",
      "parent", "join_field", "upsert", "doc_as_upsert", "script", "retry_on_conflict", "ilm_enabled", "ilm_rollover_alias",
      "ilm_pattern", "ilm_policy");
  private static final Map<String, String> STREAM_DEFAULTS = Map.of("type", "logs", "dataset", "generic", "namespace", "default");
  public final Options options;
  private final boolean ecs;
  public final BooleanSupplier inputsClosed;
  public final Metrics metrics = new Metrics();
  public Hosts hosts;
  private boolean dataStream;
  private volatile boolean connected;

  ElasticsearchOutput(Options options, Options settings, BooleanSupplier inputsClosed) {
    this.options = options;
    this.inputsClosed = inputsClosed;
    ecs = options.ecs(settings);
  }

  @Override
  public void register() throws Exception {
    hosts = new Hosts(options);
    List<String> conflicts = new ArrayList<>(options.values().keySet());
    conflicts.retainAll(NOT_FOR_DATA_STREAMS);
    if (!options.text("action", "create").equals("create")) conflicts.add("action");
    if (options.flag("manage_template", false)) conflicts.add("manage_template");
    if (!ecs) conflicts.add("ecs_compatibility");
    String wanted = options.text("data_stream", "auto");
    if (wanted.equals("true") && !conflicts.isEmpty()) throw new ConfigError("Invalid data stream configuration: " + conflicts);
    dataStream = !wanted.equals("false") && conflicts.isEmpty();
    if (!dataStream && options.values().keySet().stream().anyMatch(key -> key.startsWith("data_stream_"))) {
      throw new ConfigError("Ambiguous configuration; data stream settings must not be present when data streams are disabled");
    }
    if (options.text("version_type", "").startsWith("external") && !(options.has("version") && options.has("document_id"))) {
      throw new ConfigError("External versioning requires a version number and a document_id");
    }
  }

  @Override
  public List<Event> apply(List<Event> events) {
    awaitFirstConnection();
    List<String> actions = new ArrayList<>();
    for (Event event : events) addAction(actions, event);
    for (int attempt = 0; !actions.isEmpty(); attempt++) {
      actions = submit(actions);
      if (!actions.isEmpty()) backOff(attempt);
    }
    return events;
  }

  @Override
  public Map<String, Object> counters() {
    return metrics.report();
  }

  private void awaitFirstConnection() {
    while (!connected) {
      try {
        int status = hosts.request("/", null).status();
        if (status == 200) {
          connected = true;
          return;
        }
        Log.warn("Attempted to resurrect connection to dead ES instance, but got response code " + status);
      } catch (IOException e) {
        Log.warn("Attempted to resurrect connection to dead ES instance, but got an error: " + e);
      }
      if (inputsClosed.getAsBoolean()) throw new AbortedBatchException();
      Tuning.sleepMillis(Tuning.scaled(options.number("resurrect_delay", 5) * 1000));
    }
  }

  private void addAction(List<String> actions, Event event) {
    Action action = actionOf(event);
    if (action.header == null) {
      Log.warn(action.verb);
      count("[documents][non_retryable_failures]", 1);
    } else {
      actions.add(linesOf(action.verb, action.header, action.source));
    }
  }

  public static String linesOf(String verb, Object header, Object source) {
    return Json.dump(Map.of(verb, header)) + "\n" + (verb.equals("delete") ? "" : Json.dump(source) + "\n");
  }

  public Action actionOf(Event event) {
    String action = event.sprintf(options.text("action", dataStream ? "create" : "index"));
    String index = dataStream ? streamName(event) : event.sprintf(options.text("index", "ecs-logstash-%{+yyyy.MM.dd}"));
    if (index.contains("%{")) return new Action("Badly formatted index, after interpolation still contains placeholder: [" + index + "]", null, null);
    if (!Set.of("index", "create", "update", "delete").contains(action)) return new Action("Elasticsearch doesn't support [" + action + "] action", null, null);
    Map<String, Object> header = Json.object("_id", null, "_index", index, "routing", null);
    for (String option : List.of("document_id", "routing", "pipeline", "version", "version_type")) {
      if (options.has(option)) header.put(option.equals("document_id") ? "_id" : option, event.sprintf(options.text(option, null)));
    }
    Object source = event.document();
    if (action.equals("update")) source = Json.object("doc", source, "doc_as_upsert", options.flag("doc_as_upsert", false));
    return new Action(action, header, source);
  }

  /** An event's own `data_stream` fields win, unless auto-routing is off. */
  private String streamName(Event event) {
    List<String> parts = new ArrayList<>();
    boolean sync = options.flag("data_stream_sync_fields", true);
    if (sync && !(event.get("data_stream") instanceof Map)) event.remove("data_stream");
    for (String part : List.of("type", "dataset", "namespace")) {
      String field = "[data_stream][" + part + "]";
      Object own = options.flag("data_stream_auto_routing", true) ? event.get(field) : null;
      String value = own == null ? options.text("data_stream_" + part, STREAM_DEFAULTS.get(part)) : own.toString();
      if (sync) event.set(field, value);
      parts.add(value);
    }
    return String.join("-", parts);
  }

  /** The actions to send again. */
  private List<String> submit(List<String> actions) {
    Map<String, Object> answer = bulk(String.join("", actions));
    if (!Boolean.TRUE.equals(answer.get("errors"))) {
      count("[bulk_requests][successes]", 1);
      count("[documents][successes]", actions.size());
      return List.of();
    }
    count("[bulk_requests][with_errors]", 1);
    List<Object> items = Json.list(answer.get("items"));
    if (items.size() != actions.size()) return actions;
    List<String> again = new ArrayList<>();
    for (int i = 0; i < items.size(); i++) {
      Map<String, Object> item = Json.map(Json.map(items.get(i)).values().iterator().next());
      String outcome = switch (((Number) item.get("status")).intValue()) {
        case 200, 201 -> "successes";
        case 409 -> "non_retryable_failures";
        case 400, 404 -> "dlq_routed";
        default -> "retryable_failures";
      };
      count("[documents][" + outcome + "]", 1);
      if (outcome.equals("dlq_routed")) Log.warn("Could not index event to Elasticsearch. " + Json.dump(item));
      if (outcome.equals("retryable_failures")) again.add(actions.get(i));
    }
    return again;
  }

  private Map<String, Object> bulk(String body) {
    for (int attempt = 0; ; attempt++) {
      try {
        Hosts.Response response = hosts.request("/_bulk", body);
        count("[bulk_requests][responses][" + response.status() + "]", 1);
        if (response.status() == 200 && Json.parse(response.body()) instanceof Map<?, ?> answer) return Json.map(answer);
        Log.error("Encountered a retryable error (will retry with exponential backoff): code " + response.status());
      } catch (IOException e) {
        Log.error("Attempted to send a bulk request but Elasticsearch appears to be unreachable or down: " + e);
      }
      count("[bulk_requests][failures]", 1);
      backOff(attempt);
      if (inputsClosed.getAsBoolean()) throw new AbortedBatchException();
    }
  }

  private void backOff(int attempt) {
    double seconds = Math.min(options.number("retry_max_interval", 64), options.number("retry_initial_interval", 2) * Math.pow(2, attempt));
    Tuning.sleepMillis(Tuning.scaled(seconds * 1000));
  }

  private void count(String path, long amount) {
    metrics.increment(path, amount);
  }
}
