package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.internal.Locations;
import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.read.Snapshot;
import io.tidemark.table.TidemarkTable;
import io.tidemark.table.TransactionStatus;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Other readers beside real jobs. */
@Tag("ci")
class PollingTest {
  private final SparkSession spark = Sparks.tidemark();

  /**
   * A driver whose jobs have each written a file and opened another, and then wait to be killed.
   */
  public static void main(String[] arguments) {
    SparkSession spark = Sparks.session(Poller.settingsAmong(arguments), Sparks.TIDEMARK);
    // On S3 the append's files are uploads. The overwrite's are in memory, as small files are by
    // default.
    if (arguments[0].equals("append")) {
      spark.conf().set(Sparks.THROUGH_DRIVER_KEY, "false");
    }
    List<String> locations = Poller.locationsAmong(arguments);
    Gate gate = new Gate();
    for (String location : locations) {
      var unused =
          Tasks.inBackground(
              () ->
                  write(
                      Tasks.blockAt(twoPartitions(spark), "id = 13", gate),
                      arguments[0],
                      location));
    }
    gate.awaitArrivals(locations.size());
    System.out.println("Waiting");
    gate.pass();
  }

  /** P14, with no choice of when to publish. */
  @Test
  void plainReadersGetTheOldRowsWhileJobsRunFailAndAreKilled() throws IOException {
    List<TestDir> dirs = List.of(TestStore.LOCAL.newDir(), TestStore.S3.newDir(), Hdfs.newDir());
    dirs.forEach(
        dir -> write(Rows.partitioned(spark, 0, 4, 2, "id % 2"), "append", dir.location()));

    try (Poller python = Poller.inPython("duckdb,pyarrow", dirs);
        Poller stockSpark = Poller.inStockSpark(dirs)) {
      Runnable awaitReads = () -> List.of(python, stockSpark).forEach(Poller::awaitRead);
      for (String mode : List.of("append", "overwrite")) {
        failEach(dirs, mode, awaitReads);
        try (ChildProcess driver =
            ChildProcess.java(List.of("-Xmx1g"), PollingTest.class, Poller.arguments(mode, dirs))) {
          driver.awaitOutput("Waiting");
          // A task does not wait for the store to open an upload.
          for (TestDir dir : dirs) {
            int files = mode.equals("append") || dir.location().startsWith("s3a:") ? 2 : 4;
            Gate.await("its hidden files", () -> unpublishedFiles(dir) == files);
          }
          awaitReads.run();
        }
        awaitReads.run();
      }
      for (TestDir dir : dirs) {
        assertThat(dir.files()).contains("_SUCCESS");
        Vacuum.of(dir.location(), TestStore.S3.conf()).retain(Duration.ZERO).execute();
        assertThat(unpublishedFiles(dir)).isZero();
      }

      // A result is printed once for each reader and store.
      assertThat(python.results())
          .hasSize(2 * dirs.size())
          .allMatch(each -> each.endsWith(" [0, 1, 2, 3]"));
      assertThat(stockSpark.results())
          .hasSameSizeAs(dirs)
          .allMatch(each -> each.endsWith(" [0, 1, 2, 3]"));
    }
  }

  @Test
  void thePythonReaderNeverGetsPartOfAJob() throws IOException {
    TestDir dir = TestStore.S3.newDir();
    List<String> states = new ArrayList<>();
    List<String> live = new ArrayList<>();
    Consumer<Integer> job =
        number -> {
          boolean overwrites = number % 3 == 0;
          Rows.partitioned(spark, 0, 3, 3, "(id + " + number + ") % 5")
              .write()
              .partitionBy("p")
              .option("mapreduce.output.basename", "j" + number)
              .option("tidemark.retain-replaced", number % 2 + "h")
              .mode(overwrites ? "overwrite" : "append")
              .parquet(dir.location());
          live.removeIf(earlier -> overwrites);
          live.add("'j" + number + ":3'");
          states.add("tidemark s3a " + live);
        };
    job.accept(10);

    try (Poller poller = Poller.inPython("tidemark", List.of(dir))) {
      IntStream.range(11, 40).boxed().forEach(job);

      assertThat(poller.results())
          .isSubsetOf(states)
          .hasSizeGreaterThan(2)
          .endsWith("tidemark s3a " + live);
    }
  }

  @Test
  void thePythonReaderAgreesOnTheGoldenDirectories() throws IOException {
    List<String> directories = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    try (Stream<java.nio.file.Path> all =
        Files.walk(Programs.PROJECT.resolve("integration-tests/src/test/golden"))) {
      all.skip(1)
          .filter(Files::isDirectory)
          .map(Object::toString)
          .filter(path -> !path.contains("/_tidemark"))
          .forEach(directories::add);
    }
    for (String directory : directories) {
      Snapshot.of(TestStore.LOCAL.conf(), new org.apache.hadoop.fs.Path(directory))
          .files()
          .forEach(file -> expected.add(Locations.forPeople(file.location())));
    }

    assertThat(Python.after("file: ", Python.run("files.py", directories.toArray(String[]::new))))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  /** Runs a job on each directory, which fails once it has a finished file and an open one. */
  private void failEach(List<TestDir> dirs, String mode, Runnable meanwhile) {
    Gate gate = new Gate();
    Dataset<Row> failing =
        Tasks.runAt(
            twoPartitions(spark),
            "id = 13",
            task -> {
              gate.pass();
              throw new IllegalStateException(Tasks.FAILURE);
            });
    List<CompletableFuture<Void>> jobs =
        dirs.stream()
            .map(dir -> Tasks.inBackground(() -> write(failing, mode, dir.location())))
            .toList();
    try (gate) {
      gate.awaitArrivals(dirs.size());
      meanwhile.run();
    }
    jobs.forEach(job -> assertThatThrownBy(job::join).hasStackTraceContaining(Tasks.FAILURE));
  }

  private static int unpublishedFiles(TestDir dir) throws IOException {
    return TidemarkTable.of(dir.location(), TestStore.S3.conf()).status().transactions().stream()
        .mapToInt(TransactionStatus::unpublishedFiles)
        .sum();
  }

  private static Dataset<Row> twoPartitions(SparkSession spark) {
    return Rows.partitioned(spark, 10, 14, 1, "id DIV 2");
  }

  private static void write(Dataset<Row> rows, String mode, String location) {
    rows.write().partitionBy("p").mode(mode).parquet(location);
  }
}
