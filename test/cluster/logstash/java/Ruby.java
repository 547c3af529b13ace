import org.jruby.embed.LocalContextScope;
import org.jruby.embed.ScriptingContainer;

/** The JRuby that Logstash ships, with as much of Logstash's Ruby API as plugins need. It starts on first use. */
final class Ruby {
  private static final ScriptingContainer RUNTIME = new ScriptingContainer(LocalContextScope.SINGLETHREAD);
  private static final Object STANDIN;

  static {
    RUNTIME.runScriptlet("LOGSTASH_VERSION = '" + Catalog.VERSION + "'");
    RUNTIME.runScriptlet(Catalog.resource("event.rb"));
    STANDIN = RUNTIME.runScriptlet(Catalog.resource("plugins.rb"));
  }

  /** Calls a method of the module StandIn in plugins.rb. */
  static <T> T call(Class<T> result, String method, Object... arguments) {
    return RUNTIME.callMethod(STANDIN, method, arguments, result);
  }
}
