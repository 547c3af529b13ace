package io.prometheus.client.exporter;

import com.sun.net.httpserver.HttpServer;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.exporter.common.TextFormat;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/** Takes the place of the library's server, which would listen on every interface of the machine. */
public class HTTPServer {
  private final HttpServer server;

  public HTTPServer(int port) throws IOException {
    server = HttpServer.create(new InetSocketAddress(System.getenv("LOCAL_POD_IP"), port), 0);
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 0);
      try (Writer body = new OutputStreamWriter(exchange.getResponseBody(), StandardCharsets.UTF_8)) {
        TextFormat.write004(body, CollectorRegistry.defaultRegistry.metricFamilySamples());
      }
    });
    server.start();
  }

  public void stop() {
    server.stop(0);
  }
}
