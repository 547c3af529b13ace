import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The options and settings that this version of Logstash knows, from options.txt. */
final class Catalog {
  static final String VERSION = System.getProperty("logstash.version", "8.19.20");
  private static final Map<String, Map<String, String>> SECTIONS = load();

  static String resource(String name) {
    try (InputStream in = Catalog.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A plugin's options, expanded and checked. Those of a plugin that is only named in the catalog pass unchecked. */
  static Options plugin(String kind, Parser.Plugin plugin) {
    Map<String, String> own = SECTIONS.get(kind + " " + plugin.name());
    if (own == null && !SECTIONS.get("unchecked " + kind).containsKey(plugin.name())) {
      throw new ConfigError("Couldn't find any " + kind + " plugin named '" + plugin.name() + "'.");
    }
    Map<String, Object> values = Json.map(Variables.expand(plugin.options()));
    if (own == null) return new Options(plugin.name(), values);
    Map<String, String> types = new HashMap<>(SECTIONS.get(kind));
    types.putAll(SECTIONS.get("plugin"));
    types.putAll(own);
    return check(plugin.name(), values, types);
  }

  static Options settings(Map<String, Object> values) {
    Map<String, Object> checked = new LinkedHashMap<>(values);
    checked.keySet().removeIf(key -> key.matches("(xpack\\.(monitoring|management|geoip)|monitoring|api\\.(auth|ssl))\\..*")
        && !SECTIONS.get("settings").containsKey(key));
    return check("logstash.yml", checked, SECTIONS.get("settings"));
  }

  static String settingNamedLike(String variable) {
    String wanted = variable.replace("_", "").replace(".", "");
    for (String setting : SECTIONS.get("settings").keySet()) {
      if (setting.replace("_", "").replace(".", "").equalsIgnoreCase(wanted)) return setting;
    }
    return null;
  }

  private static Options check(String owner, Map<String, Object> values, Map<String, String> types) {
    values.replaceAll((key, value) -> {
      String type = types.get(key);
      if (type == null) throw new ConfigError("Unknown setting '" + key + "' for " + owner + " in Logstash " + VERSION);
      Object coerced = coerce(type, value);
      if (coerced == null) throw new ConfigError("Invalid setting '" + key + "' for " + owner + ": expected " + type);
      return coerced;
    });
    return new Options(owner, values);
  }

  /** The value as its type wants it, or null when it does not fit. */
  private static Object coerce(String type, Object value) {
    List<Object> items = Json.list(value);
    if (type.equals("any")) return value == null ? "" : value;
    if (type.equals("list")) return items;
    if (type.equals("hash")) return value instanceof Map ? value : pairs(items);
    if (items.size() != 1) return null;
    Object one = items.get(0);
    String text = one.toString();
    return switch (type) {
      case "codec" -> one instanceof Parser.Plugin ? one : new Parser.Plugin(text, new LinkedHashMap<>());
      case "string" -> one instanceof String ? one : null;
      case "number" -> text.matches("-?\\d+(\\.\\d+)?") ? Double.valueOf(text) : null;
      case "count" -> text.matches("[1-9]\\d*") ? Double.valueOf(text) : null;
      case "boolean" -> text.matches("true|false") ? text : null;
      case "path" -> Files.exists(Path.of(text)) ? text : null;
      default -> Arrays.asList(type.split("\\|")).contains(text) ? text : null;
    };
  }

  private static Map<String, Object> pairs(List<Object> items) {
    if (items.size() % 2 != 0) return null;
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < items.size(); i += 2) map.put(items.get(i).toString(), items.get(i + 1));
    return map;
  }

  private static Map<String, Map<String, String>> load() {
    Map<String, Map<String, String>> sections = new HashMap<>();
    Map<String, String> section = null;
    String type = null;
    for (String line : resource("options.txt").split("\n")) {
      if (line.isBlank() || line.startsWith("#")) continue;
      if (line.startsWith("[")) {
        sections.put(line.substring(1, line.length() - 1), section = new HashMap<>());
        continue;
      }
      for (String word : line.strip().split(" ")) {
        String[] parts = word.split("@");
        if (word.endsWith(":")) type = word.substring(0, word.length() - 1);
        else if (parts.length == 1 || applies(parts[1])) section.put(parts[0], type);
      }
    }
    return sections;
  }

  private static boolean applies(String versions) {
    boolean before = versions.startsWith("<");
    return Arrays.compare(numbers(VERSION), numbers(versions.substring(before ? 1 : 0))) < 0 == before;
  }

  private static int[] numbers(String version) {
    return Arrays.stream(version.split("\\.")).mapToInt(Integer::parseInt).toArray();
  }
}
