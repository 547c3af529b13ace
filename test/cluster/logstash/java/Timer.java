/** Total time spent in something, by all threads, counting those that are in it now. */
final class Timer {
  private long nanos;
  private long since = System.nanoTime();
  private int inside;

  void enter() {
    change(1);
  }

  void leave() {
    change(-1);
  }

  double millis() {
    return change(0) / 1e6;
  }

  private synchronized long change(int threads) {
    long now = System.nanoTime();
    nanos += inside * (now - since);
    since = now;
    inside += threads;
    return nanos;
  }
}
