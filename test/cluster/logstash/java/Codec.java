import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The json and plain codecs. */
public final class Codec {
  private final boolean json;
  private final boolean ecs;
  private final String target;

  public Codec(Options options, Options settings) {
    if (!options.name().matches("json|plain")) throw new ConfigError("The stand-in cannot decode " + options.name());
    json = options.name().equals("json");
    ecs = options.ecs(settings);
    target = options.text("target", null);
  }

  public List<Event> decode(String text) {
    try {
      List<Event> events = json ? parse(text) : List.of(new Event(Json.object("message", text)));
      // This is what doubles each document, and what fails on {"event": "click"}.
      if (ecs && events.size() == 1 && !events.get(0).includes("[event][original]")) events.get(0).set("[event][original]", text);
      return events;
    } catch (IOException | IllegalArgumentException e) {
      Log.error("JSON parse error, original data now in message field");
      Event event = new Event(Json.object("message", text));
      event.tag("_jsonparsefailure");
      return List.of(event);
    }
  }

  private List<Event> parse(String text) throws IOException {
    List<Event> events = new ArrayList<>();
    for (Object item : Json.list(Json.parse(text))) {
      if (!(item instanceof Map)) throw new IOException("incompatible json object type");
      Event event = new Event(target == null ? Json.map(item) : Json.object());
      if (target != null) event.set(target, item);
      events.add(event);
    }
    return events;
  }
}
