import java.time.Instant;

public final class Log {
  static void info(String message) {
    write("INFO ", message);
  }

  static void warn(String message) {
    write("WARN ", message);
  }

  static void error(String message) {
    write("ERROR", message);
  }

  public static void write(String level, String message) {
    System.out.println("[" + Instant.now() + "][" + level + "][logstash.standin] " + message);
  }
}
