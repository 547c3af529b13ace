import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The mutate filter, whose operations run in Logstash's fixed order, whatever the order in the file. */
final class Mutate extends Filter {
  private static final Pattern LEADING_NUMBER = Pattern.compile("\\s*-?\\d+(\\.\\d+)?");

  Mutate(Options options) {
    super(options);
  }

  @Override
  public void register() {
    options.hash("convert").forEach((field, type) -> {
      if (!type.toString().matches("string|boolean|(integer|float)(_eu)?")) throw new ConfigError("Invalid conversion type '" + type + "'");
    });
    if (options.list("gsub").size() % 3 != 0) throw new ConfigError("Invalid gsub configuration: it takes 3 elements for each field");
  }

  @Override
  void filter(Event event, Consumer<Event> emit) {
    try {
      mutate(event);
      decorate(options, event);
    } catch (IllegalArgumentException e) {
      event.tag(options.text("tag_on_failure", "_mutate_error"));
    }
  }

  private void mutate(Event event) {
    options.hash("coerce").forEach((field, value) -> {
      if (event.includes(field) && event.get(field) == null) event.set(field, event.sprintf(value.toString()));
    });
    options.hash("rename").forEach((from, to) -> {
      if (event.includes(from)) event.set(event.sprintf(to.toString()), event.remove(from));
    });
    options.hash("update").forEach((field, value) -> {
      if (event.includes(field)) event.set(field, event.sprintf(value.toString()));
    });
    options.hash("replace").forEach((field, value) -> event.set(field, event.sprintf(value.toString())));
    options.hash("convert").forEach((field, type) -> change(event, field, value -> convert(value, type.toString())));
    List<String> gsub = options.list("gsub");
    for (int i = 0; i < gsub.size(); i += 3) {
      String pattern = gsub.get(i + 1);
      String replacement = event.sprintf(gsub.get(i + 2)).replace("$", "\\$").replaceAll("\\\\(\\d)", "\\$$1");
      changeText(event, gsub.get(i), text -> text.replaceAll(pattern, replacement));
    }
    for (String field : options.list("uppercase")) changeText(event, field, text -> text.toUpperCase(Locale.ROOT));
    for (String field : options.list("lowercase")) changeText(event, field, text -> text.toLowerCase(Locale.ROOT));
    for (String field : options.list("strip")) changeText(event, field, String::strip);
    options.hash("split").forEach((field, separator) -> {
      if (event.get(field) instanceof String text) event.set(field, Json.list(List.of(text.split(Pattern.quote(separator.toString())))));
    });
    options.hash("join").forEach((field, separator) -> {
      if (event.get(field) instanceof List<?> list) {
        event.set(field, list.stream().map(String::valueOf).collect(Collectors.joining(separator.toString())));
      }
    });
    options.hash("copy").forEach((from, to) -> {
      if (event.get(from) != null) event.set(to.toString(), Json.copy(event.get(from)));
    });
  }

  private static void changeText(Event event, String field, UnaryOperator<String> change) {
    change(event, field, value -> value instanceof String text ? change.apply(text) : value);
  }

  private static void change(Event event, String field, UnaryOperator<Object> change) {
    Object value = event.get(field);
    if (value instanceof List) event.set(field, Json.list(Json.list(value).stream().map(change).toList()));
    else if (value != null) event.set(field, change.apply(value));
  }

  private static Object convert(Object value, String type) {
    String text = String.valueOf(value);
    if (type.equals("string")) return text;
    if (type.equals("boolean")) {
      if (text.matches("(?i)true|t|yes|y|1|1\\.0")) return true;
      return text.matches("(?i)false|f|no|n|0|0\\.0|") ? (Object) false : value;
    }
    Matcher digits = LEADING_NUMBER.matcher(type.endsWith("_eu") ? text.replace(".", "").replace(',', '.') : text.replace(",", ""));
    Number number = value instanceof Number given ? given : (Number) (digits.lookingAt() ? Double.valueOf(digits.group()) : 0);
    return type.startsWith("float") ? (Object) number.doubleValue() : (Object) number.longValue();
  }
}
