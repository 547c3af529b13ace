import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tokens of the configuration language. Each method passes over blanks and comments first. */
final class Scanner {
  private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]*)?");
  private final String text;
  private final boolean escapes;
  int at;

  Scanner(String text, boolean escapes) {
    this.text = text;
    this.escapes = escapes;
  }

  boolean ended() {
    while (at < text.length()) {
      if (text.charAt(at) == '#') while (at < text.length() && text.charAt(at) != '\n') at++;
      else if (" \t\r\n".indexOf(text.charAt(at)) >= 0) at++;
      else return false;
    }
    return true;
  }

  boolean sees(String token) {
    return !ended() && text.startsWith(token, at);
  }

  boolean take(String token) {
    if (!sees(token)) return false;
    at += token.length();
    return true;
  }

  void expect(String token) {
    if (!take(token)) throw expected("\"" + token + "\"");
  }

  String take(Pattern pattern) {
    if (ended()) return null;
    Matcher match = pattern.matcher(text).region(at, text.length());
    if (!match.lookingAt()) return null;
    at = match.end();
    return match.group();
  }

  Object number() {
    String digits = take(NUMBER);
    if (digits == null) return null;
    return digits.contains(".") ? (Object) Double.valueOf(digits) : (Object) Long.valueOf(digits);
  }

  String string() {
    String raw = sees("'") ? between('\'') : between('"');
    if (raw == null || !escapes) return raw;
    return Pattern.compile("\\\\([\"'\\\\nrt0])").matcher(raw).replaceAll(match -> {
      int index = "\"'\\nrt0".indexOf(match.group(1));
      return Matcher.quoteReplacement("\"'\\\n\r\t\0".substring(index, index + 1));
    });
  }

  /** A backslash before the delimiter keeps it from closing, and stays in the text. */
  String between(char delimiter) {
    if (!take(String.valueOf(delimiter))) return null;
    int start = at;
    while (at < text.length() && text.charAt(at) != delimiter) at += text.startsWith("\\" + delimiter, at) ? 2 : 1;
    if (at == text.length()) throw expected(String.valueOf(delimiter));
    return text.substring(start, at++);
  }

  ConfigError expected(String what) {
    long line = text.substring(0, at).chars().filter(c -> c == '\n').count() + 1;
    return new ConfigError("Expected " + what + " at line " + line + ", column " + (at - text.lastIndexOf('\n', at - 1)));
  }
}
