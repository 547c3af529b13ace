import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A filter or an output, with the figures that Logstash keeps for it. */
public final class Stage {
  public interface Work {
    /** Runs when the pipeline starts, and so not under --config.test_and_exit. */
    default void register() throws Exception {}

    /** The events that go on. */
    List<Event> apply(List<Event> events);

    default Map<String, Object> counters() {
      return Map.of();
    }
  }

  final Timer timer = new Timer();
  final String id;
  private final String name;
  private final Work work;
  private final AtomicLong in = new AtomicLong();
  private final AtomicLong out = new AtomicLong();
  private Flow utilization;
  private volatile Flow millisPerEvent;

  Stage(Options options, Work work) {
    id = options.id();
    name = options.name();
    this.work = work;
  }

  void register(int workers) throws Exception {
    work.register();
    utilization = Flow.utilization(timer, workers);
    millisPerEvent = new Flow(timer::millis, in::get);
  }

  List<Event> run(List<Event> events) {
    if (events.isEmpty()) return events;
    in.addAndGet(events.size());
    timer.enter();
    try {
      List<Event> result = work.apply(events);
      out.addAndGet(result.size());
      return result;
    } finally {
      timer.leave();
    }
  }

  Map<String, Object> stats() {
    Map<String, Object> stats = Json.object("id", id, "name", name);
    stats.putAll(work.counters());
    stats.put("events", Json.object("duration_in_millis", (long) timer.millis(), "in", in.get(), "out", out.get()));
    if (millisPerEvent != null) {
      stats.put("flow", Json.object("worker_utilization", utilization.report(), "worker_millis_per_event", millisPerEvent.report()));
    }
    return stats;
  }
}
