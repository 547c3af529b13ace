import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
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
import org.logstash.execution.AbortedBatchException;
import org.logstash.execution.QueueBatch;
import org.logstash.execution.QueueReadClient;

/** Inputs, a memory queue of workers × batch size, and the workers that run filters and outputs. */
public final class Pipeline {
  public record Batch(List<Event> taken) implements QueueBatch {
    @Override
    public Collection<Object> events() {
      return taken.stream().map(event -> event.ruby).toList();
    }
  }

  public final class QueueClient implements QueueReadClient {
    @Override
    public QueueBatch readBatch() throws InterruptedException {
      return new Batch(take());
    }

    @Override
    public void closeBatch(QueueBatch batch) {}

    @Override
    public boolean isEmpty() {
      return queue.isEmpty();
    }
  }

  private static final long MILLISECOND = 1_000_000;
  final String id;
  final int workers;
  /** The time that STANDIN_POD_RATE says the work took. */
  final AtomicLong cpuNanos = new AtomicLong();
  private final Options settings;
  private final int batchSize;
  private final BlockingQueue<Event> queue;
  /** By id. */
  private final Map<String, Input> inputs = new LinkedHashMap<>();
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
  private boolean hasRubyInput;

  Pipeline(Map<String, List<Parser.Node>> sections, Options settings) {
    this.settings = settings;
    id = settings.text("pipeline.id", "main");
    workers = settings.number("pipeline.workers", Runtime.getRuntime().availableProcessors());
    batchSize = Tuning.batch(settings.number("pipeline.batch.size", 125), Tuning.POD_RATE / workers, 0.25);
    queue = new ArrayBlockingQueue<>(workers * batchSize);
    if (sections.get("input").isEmpty()) throw new ConfigError("The stand-in needs a kafka input");
    for (Parser.Node node : sections.get("input")) {
      if (!(node instanceof Parser.Plugin plugin)) throw new ConfigError("An input cannot have a condition");
      hasRubyInput |= isRuby("input", plugin);
      String inputId = new Options(plugin.name(), plugin.options()).id();
      Input input = isRuby("input", plugin) ? rubyInput(plugin) : new KafkaInput(Catalog.plugin("input", plugin), settings);
      if (inputs.put(inputId, input) != null) throw new ConfigError("Config has duplicate Ids: " + inputId);
    }
    filter = compile("filter", sections.get("filter"));
    output = compile("output", sections.get("output"));
    Set<String> ids = new HashSet<>(inputs.keySet());
    for (Stage stage : stages()) {
      if (!ids.add(stage.id)) throw new ConfigError("Config has duplicate Ids: " + stage.id);
    }
  }

  /** Whether it is a file under `path.plugins`. */
  private boolean isRuby(String kind, Parser.Plugin plugin) {
    return settings.list("path.plugins").stream().anyMatch(folder -> Files.exists(Path.of(folder, "logstash", kind + "s", plugin.name() + ".rb")));
  }

  /** The options that it does not declare itself are the kafka input's. */
  private Input rubyInput(Parser.Plugin plugin) {
    Map<String, Object> stock = new LinkedHashMap<>(plugin.options());
    Map<String, Object> own = new LinkedHashMap<>();
    for (Object name : Ruby.call(List.class, "options_of", settings.list("path.plugins"), plugin.name())) {
      if (stock.containsKey(name)) own.put((String) name, Variables.expand(stock.remove(name)));
    }
    Options options = Catalog.plugin("input", new Parser.Plugin("kafka", stock));
    Map<String, Object> actual = Json.object("queue.type", "memory", "pipeline.ordered", "auto", "path.data", Main.HOME + "/data");
    actual.putAll(settings.values());
    actual.putAll(Map.of("pipeline.workers", workers, "pipeline.batch.size", batchSize));
    return Ruby.call(Input.class, "input", plugin.name(), options, own, new Options("logstash.yml", actual));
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
    for (int i = 0; i < workers; i++) {
      QueueReadClient client = inputs.values().iterator().next().queueClient(new QueueClient());
      threads.add(Main.spawn("worker" + i, () -> work(client)));
    }
    List<Thread> sources = inputs.values().stream().map(input -> Main.spawn("input", () -> input.run(this::push))).toList();
    Log.info("Pipeline started {\"pipeline.id\"=>\"" + id + "\"}");
    Main.spawn("stop", () -> {
      stop.await();
      inputs.values().forEach(Input::stop);
    });
    for (Thread source : sources) source.join();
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
    boolean isFilter = kind.equals("filter");
    boolean isRuby = isFilter && isRuby(kind, plugin);
    Options options = isRuby ? new Options(plugin.name(), plugin.options()) : Catalog.plugin(kind, plugin);
    Stage.Work work = isRuby ? Ruby.call(Stage.Work.class, "filter", plugin.name()) : isFilter ? Filter.create(options) : createOutput(options);
    Stage stage = new Stage(options, work);
    (isFilter ? filters : outputs).add(stage);
    return stage;
  }

  private Stage.Work createOutput(Options options) {
    boolean metadata = options.codec().flag("metadata", false);
    if (options.name().equals("elasticsearch")) {
      ElasticsearchOutput stock = new ElasticsearchOutput(options, settings, () -> inputsClosed);
      return hasRubyInput ? Ruby.call(Stage.Work.class, "elasticsearch", stock) : stock;
    }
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

  private void work(QueueReadClient client) throws InterruptedException {
    // With no filter, Logstash's own cost shows in its output, which encodes the events.
    Timer charged = stages().isEmpty() ? new Timer() : stages().get(0).timer;
    long owed = 0;
    while (!(inputsClosed && queue.isEmpty())) {
      QueueBatch read = client.readBatch();
      List<Event> batch = ((Batch) read).taken();
      if (batch.isEmpty()) continue;
      long start = System.nanoTime();
      long cost = (long) (1e9 * batch.size() * workers / Tuning.POD_RATE);
      working.enter();
      charged.enter();
      Tuning.sleep(owed + cost);
      charged.leave();
      cpuNanos.addAndGet(cost);
      List<Event> events = filter.apply(batch.stream().filter(event -> !event.cancelled).toList());
      try {
        output.apply(events);
      } catch (AbortedBatchException e) {
        Log.warn("Aborting the batch due to shutdown request");
        return;
      } finally {
        working.leave();
      }
      filtered.addAndGet(batch.size());
      out.addAndGet(events.size());
      client.closeBatch(read);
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
    List<Map<String, Object>> sources = new ArrayList<>();
    inputs.forEach((name, input) -> {
      sources.add(Json.object("id", name));
      sources.get(sources.size() - 1).putAll(input.stats());
    });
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
