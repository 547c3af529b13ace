import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Parses what follows `if` into a test of an event. */
final class Conditions {
  private static final Pattern SELECTOR = Pattern.compile("(\\[[^\\]\\[,]+\\])+");
  private static final Pattern AND = Pattern.compile("n?and\\b");
  private static final Pattern OR = Pattern.compile("x?or\\b");
  private static final Pattern OPERATOR = Pattern.compile("==|!=|<=|>=|<|>|=~|!~|in\\b|not\\s+in\\b");
  private final Scanner in;
  private final Supplier<Object> literal;

  Conditions(Scanner in, Supplier<Object> literal) {
    this.in = in;
    this.literal = literal;
  }

  Predicate<Event> condition() {
    Predicate<Event> left = conjunction();
    String operator = in.take(OR);
    if (operator == null) return left;
    Predicate<Event> right = condition();
    return operator.equals("or") ? left.or(right) : event -> left.test(event) != right.test(event);
  }

  private Predicate<Event> conjunction() {
    Predicate<Event> left = expression();
    String operator = in.take(AND);
    if (operator == null) return left;
    Predicate<Event> both = left.and(conjunction());
    return operator.equals("and") ? both : both.negate();
  }

  private Predicate<Event> expression() {
    if (in.take("!")) return expression().negate();
    if (in.take("(")) {
      Predicate<Event> inner = condition();
      in.expect(")");
      return inner;
    }
    Function<Event, Object> left = operand();
    String operator = in.take(OPERATOR);
    if (operator == null) return event -> left.apply(event) != null && !Boolean.FALSE.equals(left.apply(event));
    if (operator.endsWith("~")) {
      String source = in.sees("/") ? in.between('/') : in.string();
      if (source == null) throw in.expected("a regular expression");
      Pattern pattern = Pattern.compile(Variables.text(source), Pattern.MULTILINE);
      return event -> (left.apply(event) instanceof String text && pattern.matcher(text).find()) == operator.equals("=~");
    }
    Function<Event, Object> right = operand();
    return event -> holds(left.apply(event), operator, right.apply(event));
  }

  /** As in Logstash, `["one"]` is a field and only `["one", "two"]` is a list. */
  private Function<Event, Object> operand() {
    String selector = in.take(SELECTOR);
    if (selector != null) return event -> event.get(selector);
    Object value = in.sees("[") ? literal.get() : in.string();
    if (value == null) value = in.number();
    if (value == null) throw in.expected("a field, string, number or list");
    Object constant = value instanceof String text ? Variables.text(text) : Variables.expand(value);
    return event -> constant;
  }

  private static boolean holds(Object left, String operator, Object right) {
    return switch (operator) {
      case "==" -> Objects.equals(left, right);
      case "!=" -> !Objects.equals(left, right);
      case "<" -> compare(left, right) < 0;
      case "<=" -> compare(left, right) <= 0;
      case ">" -> compare(left, right) > 0;
      case ">=" -> compare(left, right) >= 0;
      default -> contains(right, left) == operator.equals("in");
    };
  }

  private static boolean contains(Object whole, Object part) {
    if (part == null) return false;
    if (whole instanceof List<?> list) return list.contains(part);
    return whole instanceof String text && part instanceof String piece && text.contains(piece);
  }

  private static int compare(Object left, Object right) {
    if (left instanceof Number a && right instanceof Number b) return Double.compare(a.doubleValue(), b.doubleValue());
    if (left instanceof String a && right instanceof String b) return a.compareTo(b);
    throw new IllegalArgumentException("Unexpected input type combination in a condition");
  }
}
