package io.tidemark.it.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * As much of GCS's JSON API as its connector needs for small files in one bucket, with generations
 * and their preconditions. A client may leave a download unread, so each request has a thread.
 */
final class GcsServer {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Of all servers in this JVM. */
  static final AtomicInteger REQUESTS = new AtomicInteger();

  static final AtomicInteger NAMES_LISTED = new AtomicInteger();

  @SuppressWarnings("ArrayRecordComponent") // Blobs are never compared.
  private record Blob(byte[] bytes, long generation, long timeMs) {}

  private record Upload(String name, String ifGeneration) {}

  private final Map<String, Blob> blobs = new TreeMap<>();
  private final List<Upload> uploads = new ArrayList<>();
  private final HttpServer server;
  private long generations;

  GcsServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    server.createContext("/", this::serve);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      REQUESTS.incrementAndGet();
      String path = exchange.getRequestURI().getPath();
      Map<String, String> query = query(exchange);
      boolean isZipped = "gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"));
      InputStream in = exchange.getRequestBody();
      byte[] body = (isZipped ? new GZIPInputStream(in) : in).readAllBytes();
      answer(exchange, path, query, body);
    }
  }

  private synchronized void answer(
      HttpExchange exchange, String path, Map<String, String> query, byte[] body)
      throws IOException {
    if ("multipart".equals(query.get("uploadType"))) {
      String boundary =
          exchange
              .getRequestHeaders()
              .getFirst("Content-Type")
              .replaceFirst(".*boundary=\"?([^\";]+).*", "$1");
      // The description, and then the bytes.
      List<byte[]> parts =
          Stream.of(new String(body, ISO_8859_1).split("(\r\n)?--" + Pattern.quote(boundary), -1))
              .skip(1)
              .limit(2)
              .map(part -> part.substring(part.indexOf("\r\n\r\n") + 4).getBytes(ISO_8859_1))
              .toList();
      finish(
          exchange,
          new Upload(
              JSON.readTree(parts.get(0)).path("name").asText(), query.get("ifGenerationMatch")),
          parts.get(1));
    } else if (path.startsWith("/upload/")) {
      String name = JSON.readTree(body).path("name").asText(query.get("name"));
      uploads.add(new Upload(name, query.get("ifGenerationMatch")));
      exchange.getResponseHeaders().add("Location", url() + "session/" + (uploads.size() - 1));
      reply(exchange, 200, Map.of());
    } else if (path.startsWith("/session/")) {
      finish(exchange, uploads.get(Integer.parseInt(path.substring("/session/".length()))), body);
    } else if (path.contains("/moveTo/o/")) {
      String[] names = path.substring(path.indexOf("/o/") + 3).split("/moveTo/o/", 2);
      move(exchange, names[0], names[1]);
    } else if (path.contains("/o/")) {
      serveBlob(exchange, path.substring(path.indexOf("/o/") + 3), query);
    } else if (path.endsWith("/o")) {
      reply(exchange, 200, list(query.getOrDefault("prefix", ""), query.containsKey("delimiter")));
    } else {
      reply(exchange, 200, Map.of("name", "bucket", "timeCreated", time(0), "updated", time(0)));
    }
  }

  private void finish(HttpExchange exchange, Upload upload, byte[] bytes) throws IOException {
    if (!hasGeneration(upload.name(), upload.ifGeneration())) {
      fail(exchange, 412, "conditionNotMet");
      return;
    }
    blobs.put(upload.name(), new Blob(bytes, ++generations, System.currentTimeMillis()));
    reply(exchange, 200, describe(upload.name()));
  }

  private void move(HttpExchange exchange, String name, String to) throws IOException {
    Blob blob = blobs.remove(name);
    if (blob == null) {
      fail(exchange, 404, "notFound");
    } else {
      finish(exchange, new Upload(to, null), blob.bytes());
    }
  }

  private void serveBlob(HttpExchange exchange, String name, Map<String, String> query)
      throws IOException {
    if (!blobs.containsKey(name) || !hasGeneration(name, query.get("generation"))) {
      fail(exchange, 404, "notFound");
    } else if (exchange.getRequestMethod().equals("DELETE")) {
      blobs.remove(name);
      exchange.sendResponseHeaders(204, -1);
    } else if ("media".equals(query.get("alt"))) {
      byte[] bytes = blobs.get(name).bytes();
      String range = Objects.toString(exchange.getRequestHeaders().getFirst("Range"), "bytes=0-");
      String[] ends = range.substring("bytes=".length()).split("-", -1);
      int from = Integer.parseInt(ends[0]);
      int to =
          (int)
              Math.min(
                  bytes.length, ends[1].isEmpty() ? bytes.length : Long.parseLong(ends[1]) + 1);
      exchange
          .getResponseHeaders()
          .add("Content-Range", "bytes %d-%d/%d".formatted(from, to - 1, bytes.length));
      send(exchange, from < to ? 206 : 416, Arrays.copyOfRange(bytes, Math.min(from, to), to));
    } else {
      reply(exchange, 200, describe(name));
    }
  }

  private boolean hasGeneration(String name, String wanted) {
    long generation = blobs.containsKey(name) ? blobs.get(name).generation() : 0;
    return wanted == null || Long.parseLong(wanted) == generation;
  }

  private Map<String, Object> list(String prefix, boolean isOneLevel) {
    List<Object> items = new ArrayList<>();
    Set<String> prefixes = new TreeSet<>();
    for (String name : blobs.keySet().stream().filter(each -> each.startsWith(prefix)).toList()) {
      int slash = isOneLevel ? name.indexOf('/', prefix.length()) : -1;
      if (slash < 0) {
        items.add(describe(name));
      } else {
        prefixes.add(name.substring(0, slash + 1));
      }
    }
    NAMES_LISTED.addAndGet(items.size() + prefixes.size());
    return Map.of("items", items, "prefixes", prefixes);
  }

  private Map<String, Object> describe(String name) {
    Blob blob = blobs.get(name);
    return Map.of(
        "bucket", "bucket",
        "name", name,
        "size", Integer.toString(blob.bytes().length),
        "generation", Long.toString(blob.generation()),
        "metageneration", "1",
        "timeCreated", time(blob.timeMs()),
        "updated", time(blob.timeMs()));
  }

  private static String time(long ms) {
    return Instant.ofEpochMilli(ms).toString();
  }

  private static void fail(HttpExchange exchange, int status, String reason) throws IOException {
    Map<String, Object> error = Map.of("code", status, "errors", List.of(Map.of("reason", reason)));
    reply(exchange, status, Map.of("error", error));
  }

  private static void reply(HttpExchange exchange, int status, Object json) throws IOException {
    exchange.getResponseHeaders().add("Content-Type", "application/json");
    send(exchange, status, JSON.writeValueAsBytes(json));
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    exchange.getResponseBody().write(body);
  }

  private static Map<String, String> query(HttpExchange exchange) {
    Map<String, String> query = new HashMap<>();
    for (String pair :
        Objects.toString(exchange.getRequestURI().getRawQuery(), "").split("&", -1)) {
      String[] parts = pair.split("=", 2);
      query.put(parts[0], parts.length < 2 ? "" : URLDecoder.decode(parts[1], UTF_8));
    }
    return query;
  }
}
