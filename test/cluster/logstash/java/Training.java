import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Run once at installation, to list the classes for the shared archive that makes each start cheap. */
public final class Training {
  /** What only a talk with a broker would load. */
  private static final String CLIENT = "org/apache/kafka/(clients/(consumer/(internals/)?)?|common/(requests|record|protocol|utils|compress|network)/"
      + "|common/message/(ApiVersions|Metadata|Fetch|FindCoordinator|JoinGroup|SyncGroup|Heartbeat|LeaveGroup|Offset|ListOffsets|ConsumerProtocol|Re))[^/]*\\.class";

  public static void main(String[] args) throws Exception {
    try (JarFile jar = new JarFile(Path.of(KafkaConsumer.class.getProtectionDomain().getCodeSource().getLocation().toURI()).toFile())) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().matches(CLIENT)) Class.forName(entry.getName().replace(".class", "").replace('/', '.'), false, Training.class.getClassLoader());
      }
    }
    ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    String address = "127.0.0.1:" + silent.getLocalPort();
    Path settings = Files.writeString(Path.of("logstash.yml"), "api.http.host: 0.0.0.0\napi.http.port: 0\npath.data: data\npath.plugins: " + args[0]);
    Json.dump(new Event(Json.map(Json.parse("{\"@timestamp\": \"2020-01-01T00:00:00Z\"}"))).sprintf("%{+YYYY-MM-dd}"));
    Main.main(new String[] {"--path.settings", settings.toAbsolutePath().getParent().toString(), "-e", """
        input { syncpipeline_kafka { bootstrap_servers => "%1$s" topics => ["a"] codec => json ready_port => 0 } }
        filter { if [a] { mutate {} } ruby { init => 'require "digest"' code => '1' } syncpipeline_id {} }
        output { elasticsearch { hosts => "%1$s" } }""".formatted(address)});
    // The first to call is the output, which waits for an answer. The second is the consumer.
    try (Socket output = silent.accept()) {
      output.getInputStream().read(new byte[4096]);
      output.getOutputStream().write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".getBytes());
    }
    silent.accept();
    Tuning.sleepMillis(500);
    System.exit(0);
  }
}
