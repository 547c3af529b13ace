import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.WakeupException;
import org.logstash.execution.QueueReadClient;

/** The kafka input: each thread polls, pushes every record to the queue, and polls again. Committed means queued. */
final class KafkaInput implements Input {
  private final Options options;
  private final Codec codec;
  private final String decoration;
  private final List<KafkaConsumer<String, String>> consumers = new CopyOnWriteArrayList<>();
  private volatile boolean stopping;

  KafkaInput(Options options, Options settings) {
    this.options = options;
    codec = new Codec(options.codec(), settings);
    decoration = options.text("decorate_events", "none").replace("true", "basic").replace("false", "none");
  }

  @Override
  public QueueReadClient queueClient(QueueReadClient stock) {
    return stock;
  }

  @Override
  public void run(Consumer<Event> queue) throws InterruptedException {
    int count = options.number("consumer_threads", 1);
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      KafkaConsumer<String, String> consumer = PacedConsumer.create(ConsumerSettings.of(options, i), count, () -> stopping);
      if (options.has("topics_pattern")) consumer.subscribe(Pattern.compile(options.text("topics_pattern", null)));
      else consumer.subscribe(options.has("topics") ? options.list("topics") : List.of("logstash"));
      consumers.add(consumer);
      threads.add(new Thread(() -> read(consumer, queue), "kafka-input-worker-" + i));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) thread.join();
  }

  @Override
  public void stop() {
    stopping = true;
    consumers.forEach(KafkaConsumer::wakeup);
  }

  @Override
  public Map<String, Object> stats() {
    return Json.object("name", "kafka");
  }

  private void read(KafkaConsumer<String, String> consumer, Consumer<Event> queue) {
    try (consumer) {
      while (!stopping) {
        ConsumerRecords<String, String> records = poll(consumer);
        for (ConsumerRecord<String, String> record : records) handle(record, queue);
        if (!records.isEmpty() && !options.flag("enable_auto_commit", true)) commit(consumer);
      }
    }
  }

  private ConsumerRecords<String, String> poll(KafkaConsumer<String, String> consumer) {
    try {
      return consumer.poll(Duration.ofMillis(options.number("poll_timeout_ms", 100)));
    } catch (FencedInstanceIdException e) {
      throw e;
    } catch (WakeupException e) {
      return ConsumerRecords.empty();
    } catch (RuntimeException e) {
      Log.error("Unable to poll Kafka consumer: " + e);
      Tuning.sleepMillis(1000);
      return ConsumerRecords.empty();
    }
  }

  private static void commit(KafkaConsumer<String, String> consumer) {
    try {
      consumer.commitSync();
    } catch (RuntimeException e) {
      Log.error("Unable to commit records: " + e);
    }
  }

  private void handle(ConsumerRecord<String, String> record, Consumer<Event> queue) {
    String text = record.value() == null ? "" : record.value();
    for (Event event : codec.decode(text)) {
      if (options.has("type") && !event.includes("type")) event.set("type", options.text("type", null));
      Filter.decorate(options, event);
      if (!decoration.equals("none")) describe(event, record);
      queue.accept(event);
    }
  }

  private void describe(Event event, ConsumerRecord<String, String> record) {
    Map<String, Object> kafka = Json.object(
        "topic", record.topic(), "consumer_group", options.text("group_id", "logstash"),
        "partition", (long) record.partition(), "offset", record.offset(),
        "key", record.key(), "timestamp", record.timestamp());
    event.set("[@metadata][kafka]", kafka);
    if (!decoration.equals("extended")) return;
    record.headers().forEach(header -> {
      if (header.value() != null) event.set("[@metadata][kafka][headers][" + header.key() + "]", new String(header.value()));
    });
  }
}
