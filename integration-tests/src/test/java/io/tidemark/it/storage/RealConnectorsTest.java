package io.tidemark.it.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hadoop's Azure connectors on Azurite, which needs npm, and Google's on {@link GcsServer}. */
@Tag("long")
class RealConnectorsTest {
  private static final String LISTENS = "successfully listens on http://127.0.0.1:";

  private static ChildProcess azurite;
  private static String port;
  private static List<String> jvmOptions;

  @BeforeAll
  static void start() throws IOException {
    Path home = Scratch.newDirectory("azurite");
    ProcessBuilder install =
        new ProcessBuilder("npm", "install", "--no-audit", "--prefix", ".", "azurite@3.35.0");
    ChildProcess.start(install.directory(home.toFile())).awaitSuccess();
    ProcessBuilder server =
        new ProcessBuilder(
            home.resolve("node_modules/.bin/azurite-blob").toString(),
            "--disableTelemetry",
            "--blobHost=127.0.0.1",
            "--blobPort=0",
            "--skipApiVersionCheck");
    server
        .environment()
        .put("AZURITE_ACCOUNTS", ConnectorChecks.AZURE_ACCOUNT + ":" + ConnectorChecks.AZURE_KEY);
    azurite = ChildProcess.start(server.directory(home.toFile()));
    azurite.awaitOutput(LISTENS);
    port = azurite.output().replaceFirst("(?s).*" + LISTENS + "(\\d+).*", "$1");

    // The checks can resolve these names and no others.
    String names = "localhost %s %s".formatted(ConnectorChecks.AZURE_HOST, hostName());
    Path hosts = Files.writeString(home.resolve("hosts"), "127.0.0.1 " + names + "\n");
    String connectors =
        Programs.join(Programs.classpath(Programs.TEST_PROJECTS.resolve("connectors")));
    String classpath = connectors + File.pathSeparator + System.getProperty("java.class.path");
    jvmOptions =
        List.of(
            "-Xmx1g",
            "-Djdk.net.hosts.file=" + hosts,
            "-Dazurite.log=" + azurite.log(),
            "-cp",
            classpath);
  }

  private static String hostName() throws IOException {
    return InetAddress.getLocalHost().getHostName();
  }

  @AfterAll
  static void stop() {
    if (azurite != null) {
      azurite.close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "readerOutlivesHeartbeat, abfs",
    "readerOutlivesHeartbeat, wasb",
    "readerOutlivesHeartbeat, gs",
    "markerIsNeverEmpty, wasb",
    "manyMarkersFitInTheHeap, gs",
    "refusedFileNeverAppears, gs",
    "markersAreListedByPrefix, gs",
    "filesAreHiddenIfItCanMove, gs",
    "contract, abfs",
    "contract, wasb",
    "contract, gs"
  })
  void holds(String check, String scheme) {
    try (ChildProcess jvm =
        ChildProcess.java(jvmOptions, ConnectorChecks.class, check, scheme, port)) {
      assertThat(jvm.waitFor()).as("%s", jvm.output()).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({"abfs, 72, 120, 6", "wasb, 220, 375, 14", "gs, 50, 112, 7"})
  void sparkAppendsOverwritesCrashesAndVacuums(String scheme, int append, int overwrite, int plan) {
    String output =
        ChildProcess.java(jvmOptions, ConnectorChecks.class, "sparkJobs", scheme, port)
            .awaitSuccess();

    List<String> requests = output.lines().filter(line -> line.startsWith("requests: ")).toList();
    System.out.println(scheme + " " + requests);
    assertThat(requests)
        .map(line -> Integer.parseInt(line.replaceAll("\\D", "")))
        .zipSatisfy(
            List.of(append, overwrite, plan),
            (count, budget) -> assertThat(count).isBetween(1, budget));
  }
}
