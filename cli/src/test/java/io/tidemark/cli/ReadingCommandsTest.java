package io.tidemark.cli;

import static io.tidemark.it.fixtures.Debris.COMMITTED_ID;
import static io.tidemark.it.fixtures.Debris.DEAD_ID;
import static io.tidemark.it.fixtures.Debris.LIVE;
import static io.tidemark.it.fixtures.Debris.LOSER;
import static io.tidemark.it.fixtures.Debris.REPLACED;
import static io.tidemark.it.fixtures.Debris.UNCOMMITTED;
import static io.tidemark.it.fixtures.TestStore.LOCAL;
import static io.tidemark.it.fixtures.TestStore.S3;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import io.tidemark.cli.testing.Run;
import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Error;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** ls and status, and what all commands share. */
class ReadingCommandsTest {
  @ParameterizedTest
  @EnumSource(TestStore.class)
  void lsPrintsExactlyTheCommittedFiles(TestStore store) {
    TestDir dir = Debris.in(store.newDir());
    dir.put("p=a b%3Aé/plain.csv", "1");

    assertThat(Run.of(store, "ls", dir).succeeded().out().lines())
        .containsExactly(Run.path(dir, LIVE), Run.path(dir, "p=a b%3Aé/plain.csv"));
    assertThat(Run.of(store, "ls", dir + "/p=2").succeeded().out()).isEmpty();
    JsonNode file = Run.of(store, "ls", "--json", dir).json().at("/files/0");
    assertThat(file.get("path").asText()).isEqualTo(Run.path(dir, LIVE));
    assertThat(file.get("bytes").asLong()).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void lsWarnsOfAnIcebergTableAndOfAPartitionOfADeltaTable(TestStore store) {
    TestDir dir = store.newDir();
    dir.putEmpty(List.of("i/metadata/v1.metadata.json", "i/data/a", "d/_delta_log/0", "d/p=1/a"));

    assertThat(Run.of(store, "ls", dir + "/i").succeeded().err()).contains("i/metadata says");
    assertThat(Run.of(store, "ls", dir + "/d/p=1").succeeded().err()).contains("_delta_log says");
  }

  @Test
  void lsLooksBehindLinksAndRefusesALoop(@TempDir Path home) throws IOException {
    Files.createDirectories(home.resolve("d/_delta_log"));
    Files.createFile(Files.createDirectories(home.resolve("d/p=1")).resolve("a"));
    Path link = Files.createSymbolicLink(home.resolve("link"), home.resolve("d/p=1"));
    assertThat(Run.local("ls", link).succeeded().err()).contains("_delta_log says");

    Path looped = Files.createDirectory(home.resolve("looped"));
    Files.createSymbolicLink(looped.resolve("a"), looped);
    Files.createSymbolicLink(looped.resolve("b"), looped);
    Run.local("ls", looped).failed(1, "leads back to");
  }

  @Test
  void anOversizePathIsRefusedInOneLine() {
    Run run = Run.local("ls", "/p=1".repeat(20_000)).failed(1, "1000 levels");

    assertThat(run.err()).hasLineCount(1).hasSizeLessThan(300);
  }

  @Test
  void controlCharactersReachNeitherATerminalNorALine() {
    TestDir dir = LOCAL.newDir();
    String name = "a\n\033[2J\177\233b";
    dir.put(name, "1");

    assertThat(Run.local("ls", dir).failed(1, "-0", "a\\u000a\\u001b").out()).isEmpty();
    assertThat(Run.local("ls", "-0", dir).out()).isEqualTo(Run.path(dir, name) + "\0");
    Run json = Run.local("ls", "--json", dir);
    assertThat(json.json().at("/files/0/path").asText()).isEqualTo(Run.path(dir, name));
    assertThat(json.out()).matches("[ -~]+\n");
    assertThat(Run.onTerminal(new StringWriter(), LOCAL, "ls", dir).out()).matches("[ -~]+\n");
    assertThat(Run.local("status", Run.path(dir, name)).succeeded().out()).matches("([ -~]+\n){2}");
    assertThat(Run.local("ls", Run.path(dir, name + "x")).err()).matches("[ -~]+\n");
    assertThat(Run.local("ls", dir, name).err()).matches("([ -~]+\n){2}");
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void statusShowsEachTransactionAndWhatAVacuumWouldFree(TestStore store) {
    TestDir dir = Debris.in(store.newDir());
    Debris.openJob(dir, "33", "p=3");
    Debris.openJob(dir, "44", "p=3");
    Run.of(store, "abort", dir, "44").succeeded();

    JsonNode status = Run.of(store, "status", "--json", dir).succeeded().json();

    assertThat(status.get("transactions"))
        .extracting(
            job -> job.get("id").asText(),
            job -> job.get("state").asText(),
            job -> job.get("bytes").asInt())
        .containsExactlyInAnyOrder(
            tuple(DEAD_ID, "dead", 5),
            tuple(COMMITTED_ID, "committed", 5),
            tuple("33", "running", 5),
            tuple("44", "aborted", 5));
    assertThat(Duration.ofMillis(status.at("/transactions/0/ageMs").asLong()))
        .isBetween(Duration.ofMinutes(119), Duration.ofHours(3));
    assertThat(status.get("visible")).hasToString("{\"files\":1,\"bytes\":2}");
    assertThat(status.get("hidden")).hasToString("{\"files\":5,\"bytes\":22}");
    assertThat(status.get("vacuumWouldFree")).hasToString("{\"files\":3,\"bytes\":13}");
    assertThat(status.get("plainReadersAreRight").asBoolean()).isFalse();
    assertThat(Run.of(store, "status", dir).out())
        .containsPattern("22 +dead +append +\\d+ (h|min) +1 +5 B")
        .contains("WRONG");

    Run.of(store, "vacuum", "--retain", "0", dir).succeeded();
    assertThat(Run.of(store, "status", dir).out())
        .contains("see the right rows", "would delete nothing");
  }

  @Test
  void statusAdvisesAndChecksFromACrashToHealth() {
    TestDir dir = LOCAL.newDir().resolve("it's mine");
    String path = Run.path(dir, "").replaceFirst("/$", "");
    String quoted = "'" + path.replace("'", "'\\''") + "'";
    Debris.openJob(dir, "33", "p=1");
    assertThat(checked(path, 7))
        .containsPattern("33 +running")
        .endsWith("tidemark ls " + quoted + "\n");

    dir.ageAll(Duration.ofMinutes(6));
    assertThat(checked(path, 6))
        .containsPattern("33 +stalled")
        .endsWith("tidemark abort " + quoted + " 33\n");
    JsonNode status = Run.local("status", "--json", path).succeeded().json();
    assertThat(status.at("/transactions/0").toString())
        .contains("\"state\":\"running\",\"stalled\":true");
    assertThat(status.at("/next/0/reason").asText()).contains("missed its heartbeats for 6 min");

    Run.local("abort", path, "33").succeeded();
    assertThat(checked(path, 7)).endsWith("tidemark vacuum " + quoted + "\n");
    Run.local("vacuum", path).succeeded();
    assertThat(checked(path, 0)).doesNotContain("Next");
  }

  @Test
  void statusAdvisesOnDeadJobsRetainedFilesAndDamage() {
    TestDir dir = Debris.in(LOCAL.newDir());
    String path = Run.path(dir, "").replaceFirst("/$", "");
    assertThat(checked(path, 6).lines())
        .filteredOn(line -> line.startsWith("    tidemark"))
        .containsExactly(
            "    tidemark vacuum " + path, "    tidemark vacuum --replaced-only " + path);
    Run.local("status", "--check", Run.path(dir, LIVE)).failed(2, "needs a directory");

    Run.local("vacuum", path).succeeded();
    assertThat(checked(path, 7)).endsWith("tidemark vacuum --replaced-only " + path + "\n");
    Run.local("vacuum", "--replaced-only", path).succeeded();
    dir.put("_started_7", "");
    dir.ageAll(Duration.ofMinutes(10));
    assertThat(checked(path, 0)).as("Databricks has no heartbeat").containsPattern("7 +running");

    dir.put("_committed_" + COMMITTED_ID, "{");
    assertThat(checked(path, 6)).endsWith("tidemark settle " + path + " 11\n");
  }

  private static String checked(String path, int exitCode) {
    Run run = Run.local("status", "--check", path);
    assertThat(run.code()).as("%s", run).isEqualTo(exitCode);
    return run.out();
  }

  @Test
  void statusKnowsForeignAndCopiedTransactions() {
    TestDir dir = LOCAL.newDir();
    for (String partition : List.of("p=1", "p=2")) {
      dir.put(partition + "/_started_7", "");
      dir.put(Debris.file(partition, "7", 0), "1");
    }
    Debris.openJob(dir, "8", "p=3");
    dir.delete("_started_8");

    assertThat(Run.local("status", dir).succeeded().out())
        .containsPattern("7 +running +foreign .* 2 +2 B")
        .containsPattern("8 +copied")
        .contains("Warning: Left transaction 8");
  }

  @Test
  void statusSaysWhyAFileIsVisibleOrNot() {
    TestDir dir = Debris.in(LOCAL.newDir());
    dir.put("p=1/plain.csv", "");
    dir.put("_SUCCESS", "");
    String aborted = Debris.openJob(dir, "44", "p=3");
    Run.local("abort", dir, "44").succeeded();

    Map.of(
            LIVE,
            "true committed 11",
            LOSER,
            "false losing attempt 11",
            REPLACED,
            "false replaced 11",
            UNCOMMITTED,
            "false uncommitted 22",
            aborted,
            "false aborted 44",
            "p=1/plain.csv",
            "true unmarked null",
            "p=1/_started_11",
            "false marker 11",
            "_SUCCESS",
            "false hidden name null")
        .forEach(
            (file, expected) -> {
              JsonNode why = Run.local("status", "--json", Run.path(dir, file)).succeeded().json();
              assertThat(
                      Stream.of("visible", "state", "transaction")
                          .map(field -> why.get(field).asText())
                          .collect(joining(" ")))
                  .isEqualTo(expected);
            });
    assertThat(Run.local("status", Run.path(dir, REPLACED)).out())
        .contains("Not visible: transaction 11 replaced it");
    dir.delete(REPLACED);
    Run.local("status", Run.path(dir, REPLACED))
        .failed(3, "does not exist: transaction 11 replaced it");
  }

  @Test
  void lookingAndDryRunsOnlyRead() {
    TestDir dir = Debris.in(S3.newDir());

    RequestLog log =
        dir.requestsOf(
            () -> {
              Run.of(S3, "ls", dir).succeeded();
              Run.of(S3, "status", dir).succeeded();
              Run.of(S3, "status", Run.path(dir, LOSER)).succeeded();
              for (String command : List.of("vacuum", "strip", "purge")) {
                assertThat(Run.of(S3, command, "--dry-run", dir).succeeded().out())
                    .contains(UNCOMMITTED, "Would abort transaction 22", "Would delete");
              }
            });

    assertThat(log.counts().keySet())
        .containsOnly(S3Request.Kind.GET, S3Request.Kind.HEAD, S3Request.Kind.LIST);
  }

  @Test
  void slowWorkShowsProgressOnATerminalAndThenErasesIt() {
    TestDir dir = Debris.in(S3.newDir());
    StringWriter err = new StringWriter();
    try (Fault slow = dir.on(request -> request.kind() == S3Request.Kind.LIST).hold()) {
      CompletableFuture<Void> ls =
          CompletableFuture.runAsync(() -> Run.onTerminal(err, S3, "ls", dir).succeeded());
      Gate.await("progress", () -> err.toString().contains("listed 0 names"));
      slow.release();
      ls.join();
    }
    assertThat(err.toString()).endsWith("\r\033[K");
  }

  @Test
  void deniedAccessIsSaidPlainly() {
    TestDir dir = Debris.in(S3.newDir());
    try (Fault denial = dir.on(request -> true).answer(S3Error.ACCESS_DENIED)) {
      Run.of(S3, "status", dir).failed(1, "Access denied", "credentials");
      assertThat(denial.hits()).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ls", "status", "vacuum", "strip", "purge"})
  void badInputGetsOneLineAndChangesNothing(String command) {
    TestDir dir = Debris.in(LOCAL.newDir());
    Run.local(command, dir + "/absent").failed(3, "absent does not exist");
    Run.local(command, "").failed(1, "path is empty");
    Run.local(command, "nosuch://bucket/t").failed(1, "nosuch", "s3a://");
    Run.local(command).failed(2, "PATH", "tidemark " + command + " --help");
    Run.local(command, dir, "-D", "tidemark.io-impl=no.Such").failed(1, "tidemark.io-impl");

    dir.put("_committed_" + COMMITTED_ID, "{\"version\":1,\"sta");
    if (command.equals("status")) {
      return; // It goes on: see SettleCommandTest.
    }
    List<String> before = dir.files();
    assertThat(
            Run.local(command, dir).failed(1, "_committed_11", "Restore", "tidemark settle").err())
        .hasLineCount(1);
    assertThat(dir.files()).isEqualTo(before);
    assertThat(Run.local(command, dir, "--verbose").err()).contains("  at io.tidemark");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ls", "status", "vacuum", "abort", "settle", "strip", "purge"})
  void everyCommandHasHelpWithExamplesAndExitCodes(String command) {
    assertThat(Run.local(command, "--help").succeeded().out())
        .contains("Examples:\n  tidemark " + command, "Exit codes:", "--json");
    Run.local().failed(2, "  " + command + " ");
  }
}
