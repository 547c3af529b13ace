import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.joda.time.format.DateTimeFormat;

/** A Logstash event: fields by reference, `@metadata` beside them, and `%{...}` formatting. Public for JRuby. */
public final class Event {
  private static final Map<String, String[]> PATHS = new ConcurrentHashMap<>();
  private final Map<String, Object> fields;
  public boolean cancelled;
  /** The Ruby object that an input pushed, which may have instance variables. */
  public Object ruby;

  public Event(Map<String, Object> fields) {
    this.fields = fields;
    if (!(fields.get("@metadata") instanceof Map)) fields.put("@metadata", new LinkedHashMap<>());
    fields.putIfAbsent("@version", "1");
    Object given = fields.get("@timestamp");
    Instant time = given == null ? null : instant(given);
    fields.put("@timestamp", time == null ? Instant.now() : time);
    if (given != null && time == null) {
      fields.put("_@timestamp", given);
      tag("_timestampparsefailure");
    }
  }

  public Object get(String reference) {
    String[] path = path(reference);
    return child(parent(path), path[path.length - 1]);
  }

  public boolean includes(String reference) {
    String[] path = path(reference);
    return parent(path) instanceof Map<?, ?> map ? map.containsKey(path[path.length - 1]) : get(reference) != null;
  }

  public void set(String reference, Object value) {
    String[] path = path(reference);
    Object at = fields;
    for (int i = 0; i < path.length - 1; i++) {
      if (at instanceof Map) at = Json.map(at).computeIfAbsent(path[i], key -> new LinkedHashMap<>());
      else at = child(at, path[i]);
    }
    if (!(at instanceof Map)) throw new IllegalArgumentException("Could not set field " + reference);
    Json.map(at).put(path[path.length - 1], value);
  }

  public Object remove(String reference) {
    String[] path = path(reference);
    return parent(path) instanceof Map<?, ?> map ? map.remove(path[path.length - 1]) : null;
  }

  public void tag(String tag) {
    List<Object> tags = Json.list(fields.get("tags"));
    if (!tags.contains(tag)) tags.add(tag);
    fields.put("tags", tags);
  }

  public Event copy() {
    return new Event(Json.map(Json.copy(fields)));
  }

  /** The fields that an output sends. */
  public Map<String, Object> document() {
    Map<String, Object> document = new LinkedHashMap<>(fields);
    document.remove("@metadata");
    return document;
  }

  /** A reference to a missing field stays as it was written. */
  public String sprintf(String format) {
    StringBuilder out = new StringBuilder();
    int done = 0;
    for (int open; (open = format.indexOf("%{", done)) >= 0; ) {
      boolean javaTime = format.startsWith("%{{", open);
      int close = format.indexOf(javaTime ? "}}" : "}", open);
      if (close < 0) break;
      int end = close + (javaTime ? 2 : 1);
      String text = placeholder(format.substring(open + 2, close));
      out.append(format, done, open).append(text == null ? format.substring(open, end) : text);
      done = end;
    }
    return out.append(format, done, format.length()).toString();
  }

  private String placeholder(String name) {
    if (name.startsWith("+") || name.startsWith("{")) {
      if (!(fields.get("@timestamp") instanceof Instant time)) return "";
      if (name.equals("+%s")) return Long.toString(time.getEpochSecond());
      if (name.startsWith("+")) return DateTimeFormat.forPattern(name.substring(1)).withZoneUTC().print(time.toEpochMilli());
      return DateTimeFormatter.ofPattern(name.substring(1)).withZone(ZoneOffset.UTC).format(time);
    }
    Object value = get(name);
    if (value instanceof List<?> list) return list.stream().map(String::valueOf).collect(Collectors.joining(","));
    if (value instanceof Map) return Json.dump(value);
    return value == null ? null : value.toString();
  }

  private Object parent(String[] path) {
    Object at = fields;
    for (int i = 0; i < path.length - 1; i++) at = child(at, path[i]);
    return at;
  }

  private static Object child(Object parent, String key) {
    if (parent instanceof Map<?, ?> map) return map.get(key);
    if (!(parent instanceof List<?> list) || !key.matches("-?\\d{1,9}")) return null;
    int index = Integer.parseInt(key);
    return index >= list.size() || index < -list.size() ? null : list.get(Math.floorMod(index, list.size()));
  }

  private static String[] path(String reference) {
    return PATHS.computeIfAbsent(reference, text -> {
      if (text.matches("[^\\[\\]]*")) return new String[] {text};
      if (!text.matches("(\\[[^\\[\\]]+\\])+")) throw new IllegalArgumentException("Invalid FieldReference: `" + text + "`");
      return text.substring(1, text.length() - 1).split("\\]\\[");
    });
  }

  private static Instant instant(Object value) {
    if (value instanceof Instant time) return time;
    if (!(value instanceof String text)) return null;
    try {
      if (text.length() == 10) return LocalDate.parse(text).atStartOfDay().toInstant(ZoneOffset.UTC);
      var parsed = DateTimeFormatter.ISO_DATE_TIME.parseBest(text, OffsetDateTime::from, LocalDateTime::from);
      return parsed instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(parsed);
    } catch (DateTimeParseException e) {
      return null;
    }
  }
}
