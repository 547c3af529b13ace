import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One plugin's counters and gauges, by field reference. Each is absent until it is first written. */
public final class Metrics {
  private final Map<String, Object> values = new ConcurrentHashMap<>();

  public void increment(String path, long amount) {
    values.merge(path, amount, (sum, more) -> (Long) sum + (Long) more);
  }

  public void gauge(String path, Object value) {
    values.put(path, value);
  }

  public Map<String, Object> report() {
    Event tree = new Event(Json.object("all", Json.object()));
    values.forEach((path, value) -> tree.set("[all]" + path, value));
    return Json.map(tree.get("all"));
  }
}
