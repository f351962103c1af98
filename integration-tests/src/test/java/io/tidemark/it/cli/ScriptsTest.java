package io.tidemark.it.cli;

import static io.tidemark.it.fixtures.TestStore.LOCAL;
import static io.tidemark.it.fixtures.TestStore.S3;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.cli.testing.Run;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The scripts in bin, as processes, with the jars and class paths that the build made. */
@Tag("ci")
class ScriptsTest {
  private static final Path BIN = Path.of(System.getProperty("tidemark.project"), "bin");

  @Test
  void tidemarkRunsThroughALinkFromAnywhereInTheCLocale() throws IOException {
    TestDir dir = Debris.in(LOCAL.newDir());
    dir.put("é.csv", "1");
    Path elsewhere = Path.of(dir.path().getParent().toUri().getPath());
    Path link = Files.createSymbolicLink(elsewhere.resolve("tm"), BIN.resolve("tidemark"));
    ProcessBuilder ls = command(link, "ls", "t").directory(elsewhere.toFile());
    ls.environment().put("LC_ALL", "C");

    assertThat(ChildProcess.start(ls).awaitSuccess().lines())
        .endsWith(Run.path(dir, "é.csv"), Run.path(dir, Debris.LIVE))
        .noneMatch(line -> line.contains("WARN") || line.contains("SLF4J"));
  }

  @Test
  void tidemarkReachesS3ByAwsVariablesAndReturnsItsExitCode() {
    TestDir dir = Debris.in(S3.newDir());

    ChildProcess abort =
        ChildProcess.start(
            onS3(command(BIN.resolve("tidemark"), "abort", dir.location(), Debris.COMMITTED_ID)));

    assertThat(abort.waitFor()).as(abort.output()).isEqualTo(5);
  }

  @Test
  void quickstartOnS3ShowsNoFileOfTheCrashedJobAndCopiesNone() {
    TestDir dir = S3.newDir();
    String sample = BIN.resolveSibling("examples/quickstart/tides.csv").toString();

    try (RequestLog log = dir.record()) {
      assertThat(
              ChildProcess.start(onS3(command(BIN.resolve("quickstart"), sample, dir.location())))
                  .awaitSuccess())
          .contains(
              "A Spark without Tidemark still gets 10 rows of load 1.",
              "A Spark with Tidemark gets 10 rows of load 1.",
              "It had left none",
              "Readers get 10 rows of load 2.");

      // Two partitions, written by a load and a whole overwrite. The crashed one sent no file.
      assertThat(log.requests())
          .filteredOn(request -> request.is(S3Request.Kind.PUT, "/part-"))
          .hasSize(4);
      assertThat(log.count(S3Request.Kind.MULTIPART_START)).isZero();
      assertThat(log.count(S3Request.Kind.COPY)).isZero();
    }
    assertThat(dir.dataFiles()).hasSize(2);
  }

  @Test
  void quickstartLeavesOtherPeoplesDataAlone() {
    TestDir dir = LOCAL.newDir();
    dir.put("in.csv", "a\n1\n");

    ChildProcess quickstart =
        ChildProcess.start(
            command(BIN.resolve("quickstart"), Run.path(dir, "in.csv"), dir.location()));

    assertThat(quickstart.waitFor()).isEqualTo(1);
    assertThat(quickstart.output()).contains("holds in.csv", "new or empty directory");
    assertThat(dir.files()).containsExactly("in.csv");
  }

  private static ProcessBuilder command(Path script, String... arguments) {
    ProcessBuilder command = new ProcessBuilder(script.toString());
    command.command().addAll(List.of(arguments));
    command.environment().keySet().removeIf(name -> name.matches("(SPARK|HADOOP|TIDEMARK|AWS)_.*"));
    command.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    return command;
  }

  private static ProcessBuilder onS3(ProcessBuilder command) {
    command
        .command()
        .add(
            "-Dfs.s3a.aws.credentials.provider=software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider");
    command
        .environment()
        .putAll(
            Map.of(
                "AWS_ENDPOINT_URL", Minio.proxy().endpoint().toString(),
                "AWS_REGION", Minio.REGION,
                "AWS_ACCESS_KEY_ID", Minio.ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY", Minio.SECRET_KEY));
    return command;
  }
}
