import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;

/** The parts of Logstash's monitoring API that probes and the operator read. */
final class Api {
  private final Pipeline pipeline;
  private final String address;
  private final String id = UUID.randomUUID().toString();
  private final String ephemeralId = UUID.randomUUID().toString();
  private final long started = System.nanoTime();
  private final Flow cores;

  /**
   * All pods share one network, so "every interface" means the pod's own loopback address. An API left on 127.0.0.1
   * would be out of reach in a cluster, so none is served.
   */
  static void serve(Pipeline pipeline, Options settings) throws IOException {
    String host = settings.text("api.http.host", settings.text("http.host", "127.0.0.1"));
    if (!settings.flag("api.enabled", true) || !host.equals("0.0.0.0")) return;
    int port = Integer.parseInt(settings.text("api.http.port", settings.text("http.port", "9600")).split("-")[0]);
    HttpServer server = HttpServer.create(new InetSocketAddress(System.getProperty("pod.ip", "127.0.0.1"), port), 0);
    server.createContext("/", new Api(pipeline, host + ":" + server.getAddress().getPort())::answer);
    server.start();
    Log.info("Successfully started Logstash API endpoint {:port=>" + server.getAddress().getPort() + "}");
  }

  private Api(Pipeline pipeline, String address) {
    this.pipeline = pipeline;
    this.address = address;
    cores = Flow.perSecond(() -> cpuMillis() / 1000.0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath().replaceAll("/$", "");
    Map<String, Object> part = part(path);
    String host = System.getenv().getOrDefault("HOSTNAME", "logstash");
    Map<String, Object> body = part == null
        ? Json.object("path", path, "status", 404, "error", Json.object("message", "Not Found"))
        : Json.object("host", host, "version", Catalog.VERSION, "http_address", address, "id", id, "name", host,
            "ephemeral_id", ephemeralId, "snapshot", false, "status", pipeline.running() ? "green" : "unknown",
            "pipeline", pipeline.shape());
    if (part != null) body.putAll(part);
    byte[] bytes = Json.dump(body).getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(part == null ? 404 : 200, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  private Map<String, Object> part(String path) {
    if (path.isEmpty()) return Map.of();
    Map<String, Object> stats = pipeline.stats();
    Map<String, Object> all = Json.object(
        "jvm", Json.object("uptime_in_millis", (System.nanoTime() - started) / 1_000_000),
        "process", process(), "events", stats.get("events"), "flow", stats.get("flow"),
        "pipelines", Json.object(pipeline.id, stats));
    if (path.equals("/_node/stats")) return all;
    String name = path.equals("/_node/stats/pipelines/" + pipeline.id) ? "pipelines" : path.replaceFirst("^/_node/stats/", "");
    return all.containsKey(name) ? Json.object(name, all.get(name)) : null;
  }

  private Map<String, Object> process() {
    double used = cores.report().get("current") instanceof Double value ? value : 0;
    long percent = Math.min(100, Math.round(100 * used / pipeline.workers));
    return Json.object("cpu", Json.object("total_in_millis", cpuMillis(), "percent", percent));
  }

  private long cpuMillis() {
    if (Tuning.POD_RATE != Tuning.UNLIMITED) return pipeline.cpuNanos.get() / 1_000_000;
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
  }
}
