import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jruby.embed.LocalContextScope;
import org.jruby.embed.ScriptingContainer;

/** The ruby filter, on the JRuby that Logstash ships. It loads only when a pipeline with such a filter starts. */
final class RubyFilter extends Filter {
  private static ScriptingContainer ruby;
  private static Object filterClass;
  private BiConsumer<Event, Consumer<Event>> code;

  RubyFilter(Options options) {
    super(options);
  }

  @Override
  @SuppressWarnings("unchecked")
  public void register() {
    if (!options.has("code")) throw new ConfigError("The stand-in runs ruby filters that have inline `code` only");
    if (ruby == null) {
      ruby = new ScriptingContainer(LocalContextScope.SINGLETHREAD);
      filterClass = ruby.runScriptlet(Catalog.resource("ruby_filter.rb"));
    }
    Object filter = ruby.callMethod(filterClass, "new", new Object[] {options.text("init", ""), options.text("code", "")}, Object.class);
    code = ruby.getInstance(filter, BiConsumer.class);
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
