package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The index in a real Trino, which has only its Iceberg plug-in. */
@Tag("long")
class TrinoTest extends IndexChecks {
  private static ChildProcess server;
  private static String url;

  @BeforeAll
  static void start() throws IOException {
    Path trino =
        Programs.conda("trino-434", "--no-deps", "trino-server=434").resolve("opt/trino-server");
    Path home = Scratch.newDirectory("trino");
    Files.createSymbolicLink(
        Files.createDirectory(home.resolve("plugin")).resolve("iceberg"),
        trino.resolve("plugin/iceberg"));
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    url = "http://127.0.0.1:" + port;
    Files.write(
        home.resolve("config"),
        List.of(
            "node.environment=test",
            "node.bind-ip=127.0.0.1",
            "node.internal-address=127.0.0.1",
            "http-server.http.port=" + port,
            "discovery.uri=" + url));
    Files.write(
        Files.createDirectories(home.resolve("etc/catalog")).resolve("iceberg.properties"),
        List.of(
            "connector.name=iceberg",
            "iceberg.catalog.type=TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir=file:" + home.resolve("metastore"),
            "iceberg.register-table-procedure.enabled=true"));
    server =
        ChildProcess.start(
            new ProcessBuilder(
                    Programs.java(17).toString(),
                    "-Xmx2g",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:ReservedCodeCacheSize=256m",
                    "-Djdk.attach.allowAttachSelf=true",
                    "-Dconfig=config",
                    "-cp",
                    trino + "/lib/*",
                    "io.trino.server.TrinoServer")
                .directory(home.toFile()));
    server.awaitOutput("SERVER STARTED");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  /** A fault of Trino's own, which docs/reference/iceberg-index.md warns of. */
  @Test
  void failsToFilterOnAFloatThatWasWidened() {
    Sparks.tidemark().sql("SELECT 1.5F AS x").write().parquet(dir.location());
    Sparks.tidemark().sql("SELECT 2.5D AS x").write().mode("append").parquet(dir.location());

    assertThatThrownBy(() -> rows("x < 3.0")).hasMessageContaining("Corrupted statistics");
  }

  @Override
  List<String> read(String metadata, String filter) {
    return Python.run("trino.py", url, metadata, filter);
  }
}
