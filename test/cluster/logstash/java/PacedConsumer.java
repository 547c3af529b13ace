import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** The real consumer at a test's speed and on its clock. Real Logstash is given this one too, by pace.rb. */
public final class PacedConsumer extends KafkaConsumer<String, String> {
  /** A record with this text hangs its thread: for that many seconds, or else until the pod stops. */
  private static final Pattern HANG = Pattern.compile("standin:hang(?:=(\\d+))?");
  private static final long MILLISECOND = 1_000_000;
  private final int pollSize;
  private final BooleanSupplier stopping;
  /** The partitions that have had their turn. */
  private final Set<TopicPartition> served = new HashSet<>();
  private long due = System.nanoTime();
  private boolean behind;

  public static PacedConsumer create(Properties properties, int threads, BooleanSupplier stopping) {
    Map.of("auto.commit.interval.ms", 5000, "heartbeat.interval.ms", 3000, "metadata.max.age.ms", 300_000).forEach((name, usual) ->
        properties.put(name, Long.toString(Math.max(100, Tuning.scaled(number(properties, name, usual))))));
    double rate = Math.min(Tuning.THREAD_RATE, Tuning.POD_RATE / threads);
    properties.put("max.poll.records", Integer.toString(Tuning.batch(number(properties, "max.poll.records", 500), rate, 0.1)));
    return new PacedConsumer(properties, stopping);
  }

  private PacedConsumer(Properties properties, BooleanSupplier stopping) {
    super(properties);
    this.stopping = stopping;
    pollSize = number(properties, "max.poll.records", 0);
  }

  private static int number(Properties properties, String name, int usual) {
    return Integer.parseInt(properties.getOrDefault(name, usual).toString());
  }

  @Override
  public ConsumerRecords<String, String> poll(Duration timeout) {
    ConsumerRecords<String, String> records = inTurns(timeout);
    if (records.isEmpty()) return records;
    // With a backlog, time lost to fetching or to a busy machine is made up. Idle time is not.
    due = Math.max(due, System.nanoTime() - (behind ? 1000 : 20) * MILLISECOND) + (long) (1e9 * records.count() / Tuning.THREAD_RATE);
    behind = records.partitions().stream().anyMatch(partition -> currentLag(partition).orElse(0) > 0);
    Tuning.sleep(due - System.nanoTime());
    for (ConsumerRecord<String, String> record : records) {
      Matcher hang = HANG.matcher(String.valueOf(record.value()));
      long millis = !hang.find() ? 0 : hang.group(1) == null ? Long.MAX_VALUE : Long.parseLong(hang.group(1)) * 1000;
      for (; millis > 0 && !stopping.getAsBoolean(); millis -= 50) Tuning.sleepMillis(50);
    }
    return records;
  }

  /**
   * The client hands out all that it fetched from one partition before the next. That is a moment at real speeds, and
   * minutes at a test's, in which the other partitions would look stuck.
   */
  private ConsumerRecords<String, String> inTurns(Duration timeout) {
    if (Math.min(Tuning.THREAD_RATE, Tuning.POD_RATE) == Tuning.UNLIMITED || !paused().isEmpty()) return super.poll(timeout);
    served.retainAll(assignment());
    if (served.size() == assignment().size()) served.clear();
    pause(served);
    try {
      ConsumerRecords<String, String> records = super.poll(served.isEmpty() ? timeout : Duration.ZERO);
      if (records.count() == pollSize) served.addAll(records.partitions());
      else served.clear();
      return records;
    } finally {
      resume(paused());
    }
  }
}
