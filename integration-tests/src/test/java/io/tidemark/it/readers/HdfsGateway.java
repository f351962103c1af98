package io.tidemark.it.readers;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.TestDir;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Passes WebHDFS's three reads on to the tests' HDFS, and hides no name. Python has no other way
 * there: libhdfs is not among the tests' packages, and the cluster's own WebHDFS fails every
 * request.
 */
final class HdfsGateway {
  private static final String PREFIX = "/webhdfs/v1";
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpServer SERVER = start();

  private HdfsGateway() {}

  static String locationOf(TestDir dir) {
    return "webhdfs://127.0.0.1:" + SERVER.getAddress().getPort() + dir.path().toUri().getPath();
  }

  private static HttpServer start() {
    try {
      HttpServer server =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext(PREFIX, HdfsGateway::serve);
      server.start();
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      int status = 200;
      byte[] body;
      try {
        body =
            answer(
                new Path(exchange.getRequestURI().getPath().substring(PREFIX.length())),
                Stream.of(exchange.getRequestURI().getQuery().split("&", -1))
                    .map(pair -> pair.split("=", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
      } catch (FileNotFoundException e) {
        status = 404;
        body =
            JSON.writeValueAsBytes(
                Map.of(
                    "RemoteException",
                    Map.of("exception", "FileNotFoundException", "message", e.toString())));
      }
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static byte[] answer(Path path, Map<String, String> query) throws IOException {
    FileSystem fs = Hdfs.fileSystem();
    if (query.get("op").equals("OPEN")) {
      try (FSDataInputStream in = fs.open(path)) {
        in.seek(Long.parseLong(query.get("offset")));
        return in.readNBytes(Integer.parseInt(query.get("length")));
      }
    }
    return JSON.writeValueAsBytes(
        query.get("op").equals("LISTSTATUS")
            ? Map.of(
                "FileStatuses",
                Map.of(
                    "FileStatus",
                    Stream.of(fs.listStatus(path)).map(HdfsGateway::describe).toList()))
            : Map.of("FileStatus", describe(fs.getFileStatus(path))));
  }

  private static Map<String, Object> describe(FileStatus file) {
    return Map.of(
        "pathSuffix", file.getPath().getName(),
        "type", file.isDirectory() ? "DIRECTORY" : "FILE",
        "length", file.getLen(),
        "modificationTime", file.getModificationTime());
  }
}
