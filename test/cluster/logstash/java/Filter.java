import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** What all filters share, and the small ones. A filter that the stand-in does not run passes events on untouched. */
abstract class Filter implements Stage.Work {
  final Options options;

  Filter(Options options) {
    this.options = options;
  }

  abstract void filter(Event event, Consumer<Event> emit);

  static Stage.Work create(Options options) {
    return switch (options.name()) {
      case "mutate" -> new Mutate(options);
      case "ruby" -> new RubyFilter(options);
      case "split" -> new Split(options);
      case "drop" -> events -> events.stream().filter(event -> Math.random() * 100 >= options.number("percentage", 100)).toList();
      default -> {
        Log.warn("The stand-in does not run the " + options.name() + " filter");
        yield events -> events;
      }
    };
  }

  @Override
  public List<Event> apply(List<Event> events) {
    List<Event> result = new ArrayList<>();
    for (Event event : events) {
      result.add(event);
      filter(event, result::add);
    }
    result.removeIf(event -> event.cancelled);
    return result;
  }

  /** The options that every filter and input applies to an event that it handled. */
  static void decorate(Options options, Event event) {
    options.hash("add_field").forEach((key, values) -> {
      String field = event.sprintf(key);
      for (Object item : Json.list(values)) {
        Object value = item instanceof String text ? event.sprintf(text) : item;
        List<Object> all = Json.list(event.get(field));
        all.add(value);
        event.set(field, event.includes(field) ? all : value);
      }
    });
    for (String field : options.list("remove_field")) event.remove(event.sprintf(field));
    for (String tag : options.list(options.has("tags") ? "tags" : "add_tag")) event.tag(event.sprintf(tag));
    for (String tag : options.list("remove_tag")) {
      if (event.get("tags") instanceof List<?> tags) tags.remove(event.sprintf(tag));
    }
  }

  private static final class Split extends Filter {
    Split(Options options) {
      super(options);
    }

    @Override
    void filter(Event event, Consumer<Event> emit) {
      String field = options.text("field", "message");
      Object value = event.get(field);
      if (!(value instanceof List || value instanceof String)) {
        event.tag("_split_type_failure");
        return;
      }
      List<?> parts = value instanceof String text
          ? List.of(text.split(Pattern.quote(options.text("terminator", "\n")), -1))
          : Json.list(value);
      if (value instanceof String && parts.size() == 1) return;
      for (Object part : parts) {
        if (part == null || part.equals("")) continue;
        Event piece = event.copy();
        piece.set(options.text("target", field), part);
        decorate(options, piece);
        emit.accept(piece);
      }
      event.cancelled = true;
    }
  }
}
