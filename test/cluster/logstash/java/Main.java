import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;
import sun.misc.Signal;

/** The `logstash` command: its arguments, its settings files and its exit codes. */
public final class Main {
  interface Task {
    void run() throws Exception;
  }

  static final Path HOME = Path.of(System.getProperty("logstash.home", "/usr/share/logstash"));
  private static final Map<String, String> SHORT = Map.of(
      "-f", "path.config", "-e", "config.string", "-t", "config.test_and_exit", "-w", "pipeline.workers",
      "-b", "pipeline.batch.size", "-r", "config.reload.automatic");

  public static void main(String[] args) {
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
      try {
        e.printStackTrace(System.out);
      } finally {
        if (e instanceof Error) Runtime.getRuntime().halt(127);
      }
    });
    CountDownLatch stop = new CountDownLatch(1);
    for (String name : List.of("TERM", "INT")) Signal.handle(new Signal(name), signal -> stop.countDown());
    spawn("main", () -> {
      run(args, stop);
      System.exit(0);
    });
  }

  /** A thread whose failure ends the process. Its stack is deep enough for JRuby. */
  static Thread spawn(String name, Task task) {
    Thread thread = new Thread(null, () -> {
      try {
        task.run();
      } catch (Throwable e) {
        if (!(e instanceof ConfigError)) e.printStackTrace(System.out);
        Log.error("Logstash stopped processing because of an error: " + e.getMessage());
        System.exit(1);
      }
    }, name, 4 << 20);
    thread.start();
    return thread;
  }

  private static void run(String[] args, CountDownLatch stop) throws Exception {
    Options settings = settings(arguments(args));
    String text = settings.has("config.string") ? settings.text("config.string", null) : read(settings.text("path.config", HOME + "/pipeline"));
    Pipeline pipeline = new Pipeline(Parser.parse(text, settings.flag("config.support_escapes", false)), settings);
    if (settings.flag("config.test_and_exit", false)) {
      System.out.println("Configuration OK");
      return;
    }
    Api.serve(pipeline, settings);
    spawn("flows", Flow::captureForever);
    pipeline.run(stop);
  }

  private static Map<String, Object> arguments(String[] args) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (Deque<String> rest = new ArrayDeque<>(List.of(args)); !rest.isEmpty(); ) {
      String[] parts = rest.remove().split("=", 2);
      String key = SHORT.getOrDefault(parts[0], parts[0].replaceFirst("^--", ""));
      boolean flag = key.matches("config\\.(test_and_exit|reload\\.automatic|debug)");
      values.put(key, parts.length == 2 ? parts[1] : flag ? "true" : rest.poll());
    }
    return values;
  }

  private static Options settings(Map<String, Object> arguments) throws IOException {
    Path folder = Path.of(arguments.getOrDefault("path.settings", HOME + "/config").toString());
    Map<String, Object> values = new LinkedHashMap<>();
    Path file = folder.resolve("logstash.yml");
    if (Files.exists(file)) flatten("", new Yaml().load(Files.readString(file)), values);
    else values.put("api.http.host", "0.0.0.0"); // As in the image's own file.
    if (Boolean.getBoolean("logstash.entrypoint") && Files.exists(file)) applyEnvironment(values, file);
    Path pipelines = folder.resolve("pipelines.yml");
    if (Files.exists(pipelines) && !arguments.containsKey("path.config") && !values.containsKey("path.config")) {
      List<Object> entries = Json.list(new Yaml().load(Files.readString(pipelines)));
      if (entries.size() != 1) throw new ConfigError("The stand-in runs exactly one pipeline");
      flatten("", entries.get(0), values);
    }
    values.putAll(arguments);
    return Catalog.settings(values);
  }

  /** The image's entrypoint writes variables that are named like settings into logstash.yml. */
  private static void applyEnvironment(Map<String, Object> values, Path file) {
    System.getenv().forEach((name, value) -> {
      String setting = Catalog.settingNamedLike(name);
      if (setting == null) return;
      if (!Files.isWritable(file)) throw new ConfigError("env2yaml cannot write " + name + " to " + file + ": read-only file system");
      values.put(setting, value);
    });
  }

  private static void flatten(String name, Object value, Map<String, Object> into) {
    if (value instanceof Map) Json.map(value).forEach((key, item) -> flatten(name.isEmpty() ? key : name + "." + key, item, into));
    else if (!name.isEmpty()) into.put(name, Variables.expand(value));
  }

  /** A file, a folder or a glob. The files are sorted and joined into one pipeline. */
  private static String read(String location) throws IOException {
    Path path = Files.isDirectory(Path.of(location)) ? Path.of(location, "*") : Path.of(location).toAbsolutePath();
    var glob = FileSystems.getDefault().getPathMatcher("glob:" + path.getFileName());
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.isDirectory(path.getParent()) ? Files.list(path.getParent()) : Stream.empty()) {
      for (Path file : files.sorted().toList()) {
        boolean hidden = file.getFileName().toString().matches("\\..*|.*~");
        if (glob.matches(file.getFileName()) && Files.isRegularFile(file) && !hidden) text.append(Files.readString(file)).append('\n');
      }
    }
    if (text.isEmpty()) throw new ConfigError("No config files found in path " + location);
    return text.toString();
  }
}
