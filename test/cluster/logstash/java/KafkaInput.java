import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.WakeupException;

/** The kafka input: each thread polls, pushes every record to the queue, and polls again. Committed means queued. */
final class KafkaInput {
  /** A record with this text hangs its thread: for that many seconds, or else until the pod stops. */
  private static final String HANG = "standin:hang";
  private static final long MILLISECOND = 1_000_000;
  final Options options;
  private final Codec codec;
  private final String decoration;
  private final List<KafkaConsumer<String, String>> consumers = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean stopping;

  KafkaInput(Options options, Options settings) {
    this.options = options;
    codec = new Codec(options.codec(), settings);
    decoration = options.text("decorate_events", "none").replace("true", "basic").replace("false", "none");
  }

  void start(Consumer<Event> queue) {
    for (int i = 0; i < options.number("consumer_threads", 1); i++) {
      Properties properties = ConsumerSettings.of(options, i);
      KafkaConsumer<String, String> consumer = new KafkaConsumer<>(properties);
      if (options.has("topics_pattern")) consumer.subscribe(Pattern.compile(options.text("topics_pattern", null)));
      else consumer.subscribe(options.has("topics") ? options.list("topics") : List.of("logstash"));
      consumers.add(consumer);
      int pollSize = Integer.parseInt(properties.getProperty("max.poll.records"));
      threads.add(new Thread(() -> read(consumer, pollSize, queue), "kafka-input-worker-" + i));
    }
    threads.forEach(Thread::start);
  }

  void stop() {
    stopping = true;
    consumers.forEach(KafkaConsumer::wakeup);
  }

  void join() throws InterruptedException {
    for (Thread thread : threads) thread.join();
  }

  private void read(KafkaConsumer<String, String> consumer, int pollSize, Consumer<Event> queue) {
    long due = System.nanoTime();
    boolean behind = false;
    try (consumer) {
      while (!stopping) {
        ConsumerRecords<String, String> records = poll(consumer);
        takeTurns(consumer, records, pollSize);
        if (records.isEmpty()) continue;
        // With a backlog, time lost to fetching or to a busy machine is made up. Idle time is not.
        due = Math.max(due, System.nanoTime() - (behind ? 1000 : 20) * MILLISECOND);
        behind = records.partitions().stream().anyMatch(partition -> consumer.currentLag(partition).orElse(0) > 0);
        for (ConsumerRecord<String, String> record : records) {
          due += (long) (1e9 / Tuning.THREAD_RATE);
          long early = due - System.nanoTime();
          if (early > 10 * MILLISECOND) Tuning.sleep(early);
          handle(record, queue);
        }
        if (!options.flag("enable_auto_commit", true)) commit(consumer);
      }
    }
  }

  /**
   * The client hands out all that it fetched from one partition before the next. That is a moment at real speeds, and
   * minutes at a test's, in which the other partitions would look stuck.
   */
  private static void takeTurns(KafkaConsumer<String, String> consumer, ConsumerRecords<String, String> records, int pollSize) {
    if (Math.min(Tuning.THREAD_RATE, Tuning.POD_RATE) == Tuning.UNLIMITED) return;
    if (records.count() == pollSize && consumer.assignment().size() > 1) consumer.pause(records.partitions());
    else if (!consumer.paused().isEmpty()) consumer.resume(consumer.paused());
  }

  private ConsumerRecords<String, String> poll(KafkaConsumer<String, String> consumer) {
    try {
      return consumer.poll(Duration.ofMillis(consumer.paused().isEmpty() ? options.number("poll_timeout_ms", 100) : 0));
    } catch (FencedInstanceIdException e) {
      throw e;
    } catch (WakeupException e) {
      return ConsumerRecords.empty();
    } catch (RuntimeException e) {
      Log.error("Unable to poll Kafka consumer: " + e);
      pause(1000);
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
    if (text.contains(HANG)) {
      Matcher seconds = Pattern.compile(HANG + "=(\\d+)").matcher(text);
      pause(seconds.find() ? Long.parseLong(seconds.group(1)) * 1000 : Long.MAX_VALUE);
    }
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

  private void pause(long millis) {
    for (long left = millis; left > 0 && !stopping; left -= 50) Tuning.sleepMillis(50);
  }
}
