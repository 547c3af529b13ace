import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The ruby filter. As in Logstash, an Error from its code is not caught, and ends the process. */
final class RubyFilter extends Filter {
  private BiConsumer<Event, Consumer<Event>> code;

  RubyFilter(Options options) {
    super(options);
  }

  @Override
  @SuppressWarnings("unchecked")
  public void register() {
    if (!options.has("code")) throw new ConfigError("The stand-in runs ruby filters that have inline `code` only");
    code = Ruby.call(BiConsumer.class, "ruby_filter", options.text("init", ""), options.text("code", ""));
  }

  @Override
  void filter(Event event, Consumer<Event> emit) {
    try {
      code.accept(event, emit);
      decorate(options, event);
    } catch (RuntimeException e) {
      Log.error("Ruby exception occurred: " + e.getMessage());
      event.tag(options.text("tag_on_exception", "_rubyexception"));
    }
  }
}
