package workloads;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.time.Duration;
import java.util.zip.GZIPOutputStream;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.internal.concurrent.TaskRunner;

/** OkHttp against a server of its own: gzip, a redirect, a 404 and a dropped connection. */
public class Http {
  public static void main(String[] arguments) throws Exception {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext(
        "/text",
        exchange -> {
          exchange.getResponseHeaders().add("Content-Encoding", "gzip");
          exchange.sendResponseHeaders(200, 0);
          try (OutputStream body = new GZIPOutputStream(exchange.getResponseBody())) {
            body.write("trace ".repeat(5000).getBytes());
          }
        });
    server.createContext(
        "/moved",
        exchange -> {
          exchange.getResponseHeaders().add("Location", "/text");
          exchange.sendResponseHeaders(302, -1);
          exchange.close();
        });
    server.createContext("/dropped", exchange -> exchange.close());
    server.start();

    // Timeouts would start a watchdog thread, whose run() is still running when the process ends.
    OkHttpClient client =
        new OkHttpClient.Builder()
            .proxy(Proxy.NO_PROXY)
            .readTimeout(Duration.ZERO)
            .writeTimeout(Duration.ZERO)
            .build();
    for (String path : new String[] {"/text", "/moved", "/missing", "/dropped"}) {
      String url = "http://127.0.0.1:" + server.getAddress().getPort() + path;
      try (Response response = client.newCall(new Request.Builder().url(url).build()).execute()) {
        System.out.println(response.code() + " " + response.body().string().hashCode());
      } catch (IOException e) {
        System.out.println("failed");
      }
    }
    client.connectionPool().evictAll();
    server.stop(0);
    ((TaskRunner.RealBackend) TaskRunner.INSTANCE.getBackend()).shutdown();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().startsWith("OkHttp")) {
        thread.join();
      }
    }
  }
}
