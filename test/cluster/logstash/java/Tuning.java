import java.util.concurrent.locks.LockSupport;

/** What the stand-in has and Logstash has not: set speeds and a faster clock, from STANDIN_* variables. */
public final class Tuning {
  static final double UNLIMITED = Double.POSITIVE_INFINITY;
  /** Records a second that one consumer thread can take in. */
  static final double THREAD_RATE = number("STANDIN_THREAD_RATE", UNLIMITED);
  /** Records a second that the workers together can handle. */
  public static final double POD_RATE = number("STANDIN_POD_RATE", UNLIMITED);
  /** Divides the commit, heartbeat, metadata and retry intervals, and the flow windows. */
  static final double TIME_SCALE = number("STANDIN_TIME_SCALE", 1);

  public static long scaled(double millis) {
    return Math.max(1, Math.round(millis / TIME_SCALE));
  }

  /** A batch meant for real speeds would take minutes at a test's, and nothing would seem to move. */
  public static int batch(int configured, double rate, double seconds) {
    return (int) Math.max(1, Math.min(configured, rate * seconds));
  }

  static void sleep(long nanos) {
    long end = System.nanoTime() + nanos;
    for (long left = nanos; left > 0; left = end - System.nanoTime()) LockSupport.parkNanos(left);
  }

  static void sleepMillis(long millis) {
    sleep(millis * 1_000_000);
  }

  private static double number(String name, double otherwise) {
    String text = System.getenv(name);
    if (text == null) return otherwise;
    double value = Double.parseDouble(text);
    if (!(value > 0)) throw new ConfigError(name + " must be above 0");
    return value;
  }
}
