import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.DoubleSupplier;

/** A flow metric: the ratio of two counters' growth over several windows. A window not yet filled is left out. */
final class Flow {
  private record Capture(double millis, double above, double below) {}

  private static final List<Flow> ALL = new CopyOnWriteArrayList<>();
  private static final String[] WINDOWS = {"current", "last_1_minute", "last_5_minutes", "last_15_minutes", "last_1_hour"};
  private static final int[] SECONDS = {10, 60, 300, 900, 3600};
  private static final int CAPTURE_SECONDS = 5;
  private final DoubleSupplier above;
  private final DoubleSupplier below;
  private final Deque<Capture> captures = new ArrayDeque<>();
  private final Capture first;

  Flow(DoubleSupplier above, DoubleSupplier below) {
    this.above = above;
    this.below = below;
    captures.add(first = read());
    ALL.add(this);
  }

  static Flow perSecond(DoubleSupplier count) {
    return new Flow(count, () -> now() / 1000);
  }

  static Flow concurrency(Timer timer) {
    return new Flow(timer::millis, Flow::now);
  }

  static Flow utilization(Timer timer, int workers) {
    return new Flow(() -> timer.millis() * 100 / workers, Flow::now);
  }

  static void captureForever() {
    while (true) {
      Tuning.sleepMillis(Tuning.scaled(CAPTURE_SECONDS * 1000));
      for (Flow flow : ALL) flow.capture();
    }
  }

  synchronized Map<String, Object> report() {
    Capture now = read();
    Map<String, Object> report = Json.object();
    for (int i = 0; i < WINDOWS.length; i++) {
      Capture start = newestBefore(now.millis - Tuning.scaled(SECONDS[i] * 1000));
      if (start != null || i == 0) put(report, WINDOWS[i], start == null ? first : start, now);
    }
    put(report, "lifetime", first, now);
    return report;
  }

  private synchronized void capture() {
    captures.add(read());
    if (captures.size() > SECONDS[SECONDS.length - 1] / CAPTURE_SECONDS + 2) captures.remove();
  }

  private Capture newestBefore(double millis) {
    for (Iterator<Capture> older = captures.descendingIterator(); older.hasNext(); ) {
      Capture capture = older.next();
      if (capture.millis <= millis) return capture;
    }
    return null;
  }

  private static void put(Map<String, Object> report, String window, Capture from, Capture to) {
    double ratio = (to.above - from.above) / (to.below - from.below);
    if (Double.isInfinite(ratio)) report.put(window, "Infinity");
    else if (!Double.isNaN(ratio)) report.put(window, new BigDecimal(ratio, new MathContext(4)).doubleValue());
  }

  private Capture read() {
    return new Capture(now(), above.getAsDouble(), below.getAsDouble());
  }

  private static double now() {
    return System.nanoTime() / 1e6;
  }
}
