import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;

/** The Elasticsearch nodes of one output, asked in turn. Requests are not compressed, to save the tests' CPU. */
public final class Hosts {
  public record Response(int status, String body) {}

  private final Options options;
  private final List<String> urls;
  private final SSLSocketFactory tls;
  private final AtomicInteger turn = new AtomicInteger();

  Hosts(Options options) throws IOException, GeneralSecurityException {
    this.options = options;
    if (options.list("hosts").isEmpty()) throw new ConfigError("The stand-in needs `hosts` in the elasticsearch output");
    if (options.has("user") && options.has("api_key")) throw new ConfigError("Multiple authentication options are specified");
    urls = options.list("hosts").stream().map(this::url).toList();
    if (options.has("api_key") && !urls.get(0).startsWith("https:")) throw new ConfigError("Using api_key authentication requires SSL/TLS");
    List<String> authorities = options.list(options.has("cacert") ? "cacert" : "ssl_certificate_authorities");
    if (authorities.size() > 1) throw new ConfigError("Multiple values on \"ssl_certificate_authorities\" are not supported");
    tls = authorities.isEmpty() ? null : trusting(Path.of(authorities.get(0)));
  }

  /** A GET, or with a body a POST. */
  public Response request(String path, String body) throws IOException {
    String url = urls.get(Math.floorMod(turn.getAndIncrement(), urls.size()));
    HttpURLConnection http = (HttpURLConnection) URI.create(url + path).toURL().openConnection();
    if (tls != null && http instanceof HttpsURLConnection https) https.setSSLSocketFactory(tls);
    http.setConnectTimeout(options.number("timeout", 60) * 1000);
    http.setReadTimeout(options.number("timeout", 60) * 1000);
    String key = options.text("api_key", "");
    String user = options.text("user", "");
    if (!key.isEmpty()) http.setRequestProperty("Authorization", "ApiKey " + base64(key));
    if (!user.isEmpty()) http.setRequestProperty("Authorization", "Basic " + base64(user + ":" + options.text("password", "")));
    if (body != null) {
      http.setRequestProperty("Content-Type", "application/json");
      http.setDoOutput(true);
      try (OutputStream out = http.getOutputStream()) {
        out.write(body.getBytes(StandardCharsets.UTF_8));
      }
    }
    int status = http.getResponseCode();
    try (InputStream in = status < 400 ? http.getInputStream() : http.getErrorStream()) {
      return new Response(status, in == null ? "" : new String(in.readAllBytes(), StandardCharsets.UTF_8));
    }
  }

  private String url(String host) {
    boolean secure = options.flag("ssl_enabled", options.flag("ssl", host.startsWith("https:")));
    String scheme = secure ? "https://" : "http://";
    if (host.contains("://") && !host.startsWith(scheme)) throw new ConfigError("Explicit value for 'ssl_enabled' conflicts with " + host);
    URI uri = URI.create(host.contains("://") ? host : scheme + host);
    return scheme + uri.getHost() + ":" + (uri.getPort() < 0 ? 9200 : uri.getPort()) + uri.getRawPath().replaceAll("/$", "");
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
  }

  private static SSLSocketFactory trusting(Path pem) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream in = Files.newInputStream(pem)) {
      for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("ca" + store.size(), certificate);
      }
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context.getSocketFactory();
  }
}
