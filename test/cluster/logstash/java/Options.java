import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The checked options of one plugin, or the settings of logstash.yml. */
public record Options(String name, Map<String, Object> values) {
  boolean has(String key) {
    return values.containsKey(key);
  }

  String text(String key, String otherwise) {
    if (values.get(key) instanceof Number number) return Long.toString(number.longValue());
    return has(key) ? values.get(key).toString() : otherwise;
  }

  int number(String key, int otherwise) {
    return has(key) ? ((Number) values.get(key)).intValue() : otherwise;
  }

  boolean flag(String key, boolean otherwise) {
    return has(key) ? text(key, null).equals("true") : otherwise;
  }

  List<String> list(String key) {
    return Json.list(values.get(key)).stream().map(Object::toString).toList();
  }

  Map<String, Object> hash(String key) {
    return values.get(key) instanceof Map ? Json.map(values.get(key)) : Map.of();
  }

  String id() {
    return text("id", name + "_" + UUID.randomUUID());
  }

  public Options codec() {
    Object codec = values.get("codec");
    return codec instanceof Parser.Plugin plugin ? Catalog.plugin("codec", plugin) : new Options("plain", Map.of());
  }

  /** Whether the plugin follows the Elastic Common Schema: its own choice, or else the pipeline's. */
  boolean ecs(Options settings) {
    return !text("ecs_compatibility", settings.text("pipeline.ecs_compatibility", "v8")).equals("disabled");
  }
}
