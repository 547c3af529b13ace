import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** Inputs, a memory queue of workers × batch size, and the workers that run filters and outputs. */
final class Pipeline {
  private static final long MILLISECOND = 1_000_000;
  final String id;
  final int workers;
  /** The time that STANDIN_POD_RATE says the work took. */
  final AtomicLong cpuNanos = new AtomicLong();
  private final Options settings;
  private final int batchSize;
  private final BlockingQueue<Event> queue;
  /** By id. */
  private final Map<String, KafkaInput> inputs = new LinkedHashMap<>();
  private final List<Stage> filters = new ArrayList<>();
  private final List<Stage> outputs = new ArrayList<>();
  private final UnaryOperator<List<Event>> filter;
  private final UnaryOperator<List<Event>> output;
  private final AtomicLong in = new AtomicLong();
  private final AtomicLong filtered = new AtomicLong();
  private final AtomicLong out = new AtomicLong();
  private final Timer pushing = new Timer();
  private final Timer working = new Timer();
  private final String ephemeralId = UUID.randomUUID().toString();
  private volatile Map<String, Flow> flows;
  private volatile boolean inputsClosed;

  Pipeline(Map<String, List<Parser.Node>> sections, Options settings) {
    this.settings = settings;
    id = settings.text("pipeline.id", "main");
    workers = settings.number("pipeline.workers", Runtime.getRuntime().availableProcessors());
    batchSize = Tuning.batch(settings.number("pipeline.batch.size", 125), Tuning.POD_RATE / workers, 0.25);
    queue = new ArrayBlockingQueue<>(workers * batchSize);
    if (sections.get("input").isEmpty()) throw new ConfigError("The stand-in needs a kafka input");
    for (Parser.Node node : sections.get("input")) {
      if (!(node instanceof Parser.Plugin plugin)) throw new ConfigError("An input cannot have a condition");
      KafkaInput input = new KafkaInput(Catalog.plugin("input", plugin), settings);
      String inputId = input.options.id();
      if (inputs.put(inputId, input) != null) throw new ConfigError("Config has duplicate Ids: " + inputId);
    }
    filter = compile("filter", sections.get("filter"));
    output = compile("output", sections.get("output"));
    Set<String> ids = new HashSet<>(inputs.keySet());
    for (Stage stage : stages()) {
      if (!ids.add(stage.id)) throw new ConfigError("Config has duplicate Ids: " + stage.id);
    }
  }

  /** Returns once the input has ended and the queue has drained, or the output has given it up. */
  void run(CountDownLatch stop) throws Exception {
    if (settings.flag("pipeline.ordered", false) && workers > 1) throw new ConfigError("pipeline.ordered needs a single worker");
    for (Stage stage : stages()) stage.register(workers);
    flows = Map.of(
        "input_throughput", Flow.perSecond(in::get), "filter_throughput", Flow.perSecond(filtered::get),
        "output_throughput", Flow.perSecond(out::get), "queue_backpressure", Flow.concurrency(pushing),
        "worker_concurrency", Flow.concurrency(working), "worker_utilization", Flow.utilization(working, workers));
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < workers; i++) threads.add(Main.spawn("worker" + i, this::work));
    for (KafkaInput input : inputs.values()) input.start(this::push);
    Log.info("Pipeline started {\"pipeline.id\"=>\"" + id + "\"}");
    Main.spawn("stop", () -> {
      stop.await();
      inputs.values().forEach(KafkaInput::stop);
    });
    for (KafkaInput input : inputs.values()) input.join();
    inputsClosed = true;
    for (Thread thread : threads) thread.join();
    Log.info("Pipeline terminated {\"pipeline.id\"=>\"" + id + "\"}");
  }

  boolean running() {
    return flows != null;
  }

  private List<Stage> stages() {
    List<Stage> all = new ArrayList<>(filters);
    all.addAll(outputs);
    return all;
  }

  private UnaryOperator<List<Event>> compile(String kind, List<Parser.Node> nodes) {
    List<UnaryOperator<List<Event>>> steps = new ArrayList<>();
    for (Parser.Node node : nodes) {
      steps.add(node instanceof Parser.Branch branch ? branch(kind, branch) : stage(kind, (Parser.Plugin) node)::run);
    }
    return events -> {
      for (var step : steps) events = step.apply(events);
      return events;
    };
  }

  private UnaryOperator<List<Event>> branch(String kind, Parser.Branch branch) {
    var then = compile(kind, branch.then());
    var otherwise = compile(kind, branch.otherwise());
    return events -> {
      List<Event> yes = new ArrayList<>();
      List<Event> no = new ArrayList<>();
      for (Event event : events) {
        try {
          (branch.condition().test(event) ? yes : no).add(event);
        } catch (IllegalArgumentException e) {
          Log.warn("Event was dropped: " + e.getMessage());
        }
      }
      List<Event> result = new ArrayList<>(then.apply(yes));
      result.addAll(otherwise.apply(no));
      return result;
    };
  }

  private Stage stage(String kind, Parser.Plugin plugin) {
    Options options = Catalog.plugin(kind, plugin);
    boolean isFilter = kind.equals("filter");
    Stage stage = new Stage(options, isFilter ? Filter.create(options) : createOutput(options));
    (isFilter ? filters : outputs).add(stage);
    return stage;
  }

  private Stage.Work createOutput(Options options) {
    boolean metadata = options.codec().flag("metadata", false);
    if (options.name().equals("elasticsearch")) return new ElasticsearchOutput(options, settings, () -> inputsClosed);
    if (!options.name().equals("stdout")) return events -> events;
    return events -> {
      for (Event event : events) {
        Map<String, Object> document = event.document();
        if (metadata) document.put("@metadata", event.get("@metadata"));
        System.out.println(Json.dump(document));
      }
      return events;
    };
  }

  private void push(Event event) {
    in.incrementAndGet();
    if (queue.offer(event)) return;
    pushing.enter();
    try {
      queue.put(event);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      pushing.leave();
    }
  }

  private void work() throws InterruptedException {
    // With no filter, Logstash's own cost shows in its output, which encodes the events.
    Timer charged = stages().isEmpty() ? new Timer() : stages().get(0).timer;
    long owed = 0;
    while (!(inputsClosed && queue.isEmpty())) {
      List<Event> batch = take();
      if (batch.isEmpty()) continue;
      long start = System.nanoTime();
      long cost = (long) (1e9 * batch.size() * workers / Tuning.POD_RATE);
      working.enter();
      charged.enter();
      Tuning.sleep(owed + cost);
      charged.leave();
      cpuNanos.addAndGet(cost);
      List<Event> events = filter.apply(batch);
      filtered.addAndGet(batch.size());
      try {
        output.apply(events);
      } catch (ElasticsearchOutput.Aborted e) {
        Log.warn("Aborting the batch due to shutdown request: events in memory are lost");
        return;
      } finally {
        working.leave();
      }
      out.addAndGet(events.size());
      // The real work counts towards the set cost, so that the rate holds on a busy machine too.
      owed = Math.max(-250 * MILLISECOND, owed + cost - (System.nanoTime() - start));
    }
  }

  /** A batch ends when it is full or no event came for the batch delay. */
  private List<Event> take() throws InterruptedException {
    List<Event> batch = new ArrayList<>();
    long delay = settings.number("pipeline.batch.delay", 50);
    long end = System.nanoTime() + 250 * MILLISECOND;
    while (batch.size() < batchSize && System.nanoTime() < end) {
      Event event = queue.poll(batch.isEmpty() ? 200 : delay, TimeUnit.MILLISECONDS);
      if (event == null) break;
      batch.add(event);
      queue.drainTo(batch, batchSize - batch.size());
    }
    return batch;
  }

  Map<String, Object> shape() {
    return Json.object("workers", workers, "batch_size", settings.number("pipeline.batch.size", 125),
        "batch_delay", settings.number("pipeline.batch.delay", 50));
  }

  Map<String, Object> stats() {
    List<Map<String, Object>> sources = inputs.keySet().stream().map(name -> Json.object("id", name, "name", "kafka")).toList();
    Map<String, Object> plugins = Json.object("inputs", sources, "codecs", List.of(),
        "filters", filters.stream().map(Stage::stats).toList(), "outputs", outputs.stream().map(Stage::stats).toList());
    if (!running()) return Json.object("events", null, "flow", null, "plugins", plugins, "reloads", null, "queue", null);
    Map<String, Object> flow = Json.object();
    flows.forEach((name, metric) -> flow.put(name, metric.report()));
    // Inputs are not counted apart: the first reports for all.
    sources.get(0).put("events", Json.object("queue_push_duration_in_millis", (long) pushing.millis(), "out", in.get()));
    sources.get(0).put("flow", Json.object("throughput", flow.get("input_throughput")));
    return Json.object(
        "events", Json.object("out", out.get(), "filtered", filtered.get(), "in", in.get(),
            "duration_in_millis", (long) working.millis(), "queue_push_duration_in_millis", (long) pushing.millis()),
        "flow", flow,
        "plugins", plugins,
        "reloads", Json.object("successes", 0, "failures", 0, "last_error", null, "last_success_timestamp", null, "last_failure_timestamp", null),
        "queue", Json.object("type", "memory", "events_count", 0, "queue_size_in_bytes", 0, "max_queue_size_in_bytes", 0),
        "pipeline", shape(),
        "ephemeral_id", ephemeralId);
  }
}
