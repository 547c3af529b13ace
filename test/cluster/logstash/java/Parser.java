import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The configuration language. It shares no code with the product's parser, so that each checks the other. */
final class Parser {
  sealed interface Node permits Plugin, Branch {}

  record Plugin(String name, Map<String, Object> options) implements Node {}

  record Branch(Predicate<Event> condition, List<Node> then, List<Node> otherwise) implements Node {}

  private static final Pattern SECTION = Pattern.compile("input|filter|output");
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]+");
  private static final Pattern BAREWORD = Pattern.compile("[A-Za-z_][A-Za-z0-9_]+");
  private static final Pattern IF = Pattern.compile("if\\b");
  private static final Pattern ELSE = Pattern.compile("else\\b");
  private final Scanner in;

  private Parser(Scanner in) {
    this.in = in;
  }

  /** The nodes of `input`, `filter` and `output`; sections of one kind are joined. */
  static Map<String, List<Node>> parse(String text, boolean escapes) {
    Scanner in = new Scanner(text, escapes);
    Map<String, List<Node>> sections = Map.of("input", new ArrayList<>(), "filter", new ArrayList<>(), "output", new ArrayList<>());
    do {
      String section = in.take(SECTION);
      if (section == null) throw in.expected("one of \"input\", \"filter\", \"output\"");
      sections.get(section).addAll(new Parser(in).block());
    } while (!in.ended());
    return sections;
  }

  private List<Node> block() {
    in.expect("{");
    List<Node> nodes = new ArrayList<>();
    while (!in.take("}")) nodes.add(in.take(IF) != null ? branch() : plugin(name()));
    return nodes;
  }

  private Branch branch() {
    Predicate<Event> condition = new Conditions(in, this::value).condition();
    List<Node> then = block();
    if (in.take(ELSE) == null) return new Branch(condition, then, List.of());
    return new Branch(condition, then, in.take(IF) != null ? List.of(branch()) : block());
  }

  private String name() {
    String name = in.take(NAME);
    if (name == null) name = in.string();
    if (name == null) throw in.expected("a name or \"}\"");
    return name;
  }

  private Plugin plugin(String name) {
    in.expect("{");
    Map<String, Object> options = new LinkedHashMap<>();
    while (!in.take("}")) {
      String key = name();
      in.expect("=>");
      options.merge(key, value(), Parser::repeated);
    }
    return new Plugin(name, options);
  }

  /** An option given twice is merged, not replaced. */
  private static Object repeated(Object first, Object second) {
    if (first instanceof Map && second instanceof Map) {
      Json.map(first).putAll(Json.map(second));
      return first;
    }
    List<Object> both = Json.list(first);
    both.addAll(Json.list(second));
    return both;
  }

  private Object value() {
    if (in.take("[")) return array();
    if (in.take("{")) return hash();
    int start = in.at;
    String name = in.take(NAME);
    if (name != null && in.sees("{")) return plugin(name);
    in.at = start;
    return scalar();
  }

  private Object scalar() {
    Object value = in.take(BAREWORD);
    if (value == null) value = in.string();
    if (value == null) value = in.number();
    if (value == null) throw in.expected("a value");
    return value;
  }

  private List<Object> array() {
    List<Object> items = new ArrayList<>();
    if (in.take("]")) return items;
    do items.add(value());
    while (in.take(","));
    in.expect("]");
    return items;
  }

  private Map<String, Object> hash() {
    Map<String, Object> entries = new LinkedHashMap<>();
    while (!in.take("}")) {
      String key = scalar().toString();
      in.expect("=>");
      if (entries.put(key, value()) != null) throw new ConfigError("Duplicate keys found in your configuration: " + key);
    }
    return entries;
  }
}
