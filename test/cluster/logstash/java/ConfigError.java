/** A configuration that Logstash would refuse to start with. */
final class ConfigError extends RuntimeException {
  ConfigError(String message) {
    super(message);
  }
}
