import java.util.Map;
import java.util.function.Consumer;
import org.logstash.execution.QueueReadClient;

/** The stock kafka input, or a Ruby plugin that extends it. */
public interface Input {
  /** What a worker reads the queue through. */
  QueueReadClient queueClient(QueueReadClient stock);

  /** Returns when the input has ended. */
  void run(Consumer<Event> queue) throws Exception;

  void stop();

  /** Its name and counters. */
  Map<String, Object> stats();
}
