import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** `${NAME}` and `${NAME:default}`, which Logstash expands after parsing. */
final class Variables {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{([A-Za-z_.][A-Za-z0-9_.]*)(?::([^}]*))?\\}");

  /** Only a partly substituted value in brackets becomes a list: "[${T}]" does, and "${T}" never. */
  static Object expand(Object value) {
    if (value instanceof List<?> list) return list.stream().map(Variables::expand).toList();
    if (value instanceof Map) Json.map(value).replaceAll((key, item) -> expand(item));
    if (!(value instanceof String text) || !REFERENCE.matcher(text).find()) return value;
    String result = text(text(text));
    if (REFERENCE.matcher(text).matches() || !result.startsWith("[") || !result.endsWith("]")) return result;
    String items = result.substring(1, result.length() - 1).replaceAll("[\\\\\"']", "");
    return items.isEmpty() ? List.of() : Arrays.stream(items.split(",")).map(String::strip).toList();
  }

  static String text(String text) {
    return REFERENCE.matcher(text).replaceAll(match -> {
      String value = System.getenv().getOrDefault(match.group(1), match.group(2));
      if (value != null) return Matcher.quoteReplacement(value);
      throw new ConfigError("Cannot evaluate `" + match.group() + "`. Replacement variable `" + match.group(1)
          + "` is not defined in a Logstash secret store or an environment entry, and there is no default value given.");
    });
  }
}
