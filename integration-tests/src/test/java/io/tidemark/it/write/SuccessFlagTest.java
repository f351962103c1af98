package io.tidemark.it.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whoever waits for {@code _SUCCESS} and knows no markers never gets old and new rows together. */
class SuccessFlagTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anOverwriteTakesEveryFlagAwayUntilItHasCommitted(TestStore store) {
    TestDir dir = withFlags(store);
    try (PausedJob job = pause(dir, "static")) {
      assertThat(dir.filesNamed("_SUCCESS")).isEmpty();
      job.finish();
    }

    assertThat(dir.filesNamed("_SUCCESS")).containsExactly("_SUCCESS");
    assertThat(dir.filesNamed("_held")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aDynamicOverwriteTakesThoseOfItsPartitions(TestStore store) {
    TestDir dir = withFlags(store);
    try (PausedJob job = pause(dir, "dynamic")) {
      assertThat(dir.filesNamed("_SUCCESS")).containsExactly("p=9/_SUCCESS");
      job.finish();
    }

    assertThat(dir.filesNamed("_SUCCESS")).containsExactly("_SUCCESS", "p=9/_SUCCESS");
  }

  @ParameterizedTest
  @ValueSource(strings = {"static", "dynamic"})
  void aFailedOverwriteInPlacePutsThemBack(String mode) {
    spark.conf().set(Sparks.PUBLISH_KEY, "write");
    TestDir dir = withFlags(TestStore.LOCAL);
    List<String> before = dir.dataFiles();
    AtomicReference<List<String>> meanwhile = new AtomicReference<>();
    Dataset<Row> rows =
        Tasks.runAt(
            rows().coalesce(1),
            "id = 12",
            task -> {
              meanwhile.set(dir.filesNamed("_SUCCESS"));
              throw new IllegalStateException(Tasks.FAILURE);
            });

    assertThatThrownBy(() -> overwrite(rows, dir, mode)).hasStackTraceContaining(Tasks.FAILURE);

    assertThat(meanwhile.get()).doesNotContain("_SUCCESS");
    assertThat(dir.dataFiles()).isEqualTo(before);
    assertThat(dir.filesNamed("_SUCCESS"))
        .containsExactly("_SUCCESS", "p=0/_SUCCESS", "p=9/_SUCCESS");
    assertThat(dir.read("_SUCCESS")).isEqualTo("a report");
  }

  @ParameterizedTest
  @ValueSource(strings = {"static", "dynamic"})
  void anOverwriteThatHidesItsFilesTakesThemOnlyForItsCommit(String mode) {
    TestDir dir = withFlags(TestStore.S3);
    AtomicReference<List<String>> whileTasksRun = new AtomicReference<>();
    Dataset<Row> rows =
        Tasks.runAt(rows(), "id = 13", task -> whileTasksRun.set(dir.filesNamed("_SUCCESS")));

    try (Fault first =
        dir.on(request -> request.is(S3Request.Kind.PUT, "/part-")).times(1).hold()) {
      CompletableFuture<Void> job = Tasks.inBackground(() -> overwrite(rows, dir, mode));
      first.awaitHeld(1);
      assertThat(dir.filesNamed("_SUCCESS"))
          .isEqualTo(mode.equals("static") ? List.of() : List.of("p=9/_SUCCESS"));
      first.release();
      job.join();
    }

    assertThat(whileTasksRun.get()).containsExactly("_SUCCESS", "p=0/_SUCCESS", "p=9/_SUCCESS");
    assertThat(dir.filesNamed("_SUCCESS")).contains("_SUCCESS").doesNotContain("p=0/_SUCCESS");
    assertThat(dir.filesNamed("_held")).isEmpty();
  }

  @Test
  void afterACrashNoAppendRaisesItAndTheVacuumPutsItBack() throws IOException {
    TestDir dir = withFlags(TestStore.LOCAL);
    try (PausedJob crashed = pause(dir, "static")) {
      Rows.range(spark, 2, 3, 1)
          .selectExpr("id", "9 AS p")
          .write()
          .mode("append")
          .partitionBy("p")
          .parquet(dir.location());
      assertThat(dir.filesNamed("_SUCCESS")).isEmpty();
      String id =
          dir.filesNamed("_started_").stream()
              .filter(file -> !file.contains("/") && dir.read(file).contains("overwrite"))
              .findAny()
              .orElseThrow()
              .substring("_started_".length());
      dir.put(
          "_committed_" + id,
          "{\"state\":\"aborted\",\"mode\":\"overwrite\",\"added\":[],\"removed\":[]}");
      Rows.range(spark, 3, 4, 1)
          .selectExpr("id", "9 AS p")
          .write()
          .mode("append")
          .partitionBy("p")
          .parquet(dir.location());
      assertThat(dir.filesNamed("_SUCCESS")).as("aborted, but not cleaned up").isEmpty();

      Vacuum.of(dir.location()).retain(Duration.ZERO).execute();

      assertThat(dir.filesNamed("_SUCCESS"))
          .containsExactly("_SUCCESS", "p=0/_SUCCESS", "p=9/_SUCCESS");
      assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 4));
      assertThat(crashed.failure()).isNotNull();
    }
  }

  @Test
  void anOverwriteThatWritesNoFlagLeavesNone() {
    TestDir dir = withFlags(TestStore.LOCAL);

    rows()
        .write()
        .mode("overwrite")
        .option("mapreduce.fileoutputcommitter.marksuccessfuljobs", "false")
        .parquet(dir.location());

    assertThat(dir.files()).noneMatch(file -> file.endsWith("SUCCESS"));
  }

  @Test
  void replacedFilesThatCouldNotBeDeletedKeepTheFlagAway() throws IOException {
    TestDir dir = withFlags(TestStore.S3);
    try (Fault denial = dir.on(request -> true).failDeletes(key -> key.endsWith(".parquet"))) {
      overwrite(rows(), dir, "static");
      assertThat(denial.hits()).isPositive();
    }
    assertThat(dir.filesNamed("_SUCCESS")).isEmpty();

    Vacuum.of(dir.location(), TestStore.S3.conf()).execute();

    assertThat(dir.filesNamed("_SUCCESS")).containsExactly("_SUCCESS");
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(10, 14));
  }

  private TestDir withFlags(TestStore store) {
    TestDir dir = store.newDir();
    Rows.range(spark, 0, 1, 1).write().parquet(dir.resolve("p=0").location());
    Rows.range(spark, 1, 2, 1).write().parquet(dir.resolve("p=9").location());
    dir.put("_SUCCESS", "a report");
    return dir;
  }

  private Dataset<Row> rows() {
    return Rows.range(spark, 10, 14, 2).selectExpr("id", "spark_partition_id() AS p");
  }

  private PausedJob pause(TestDir dir, String mode) {
    return new PausedJob(dir, rows(), "id = 12", 1, rows -> overwrite(rows, dir, mode));
  }

  private static void overwrite(Dataset<Row> rows, TestDir dir, String mode) {
    rows.write()
        .mode("overwrite")
        .option("partitionOverwriteMode", mode)
        .partitionBy("p")
        .parquet(dir.location());
  }

  @Test
  void theVacuumOfAnEarlierJobLeavesAHeldFlagAlone() throws IOException {
    TestDir dir = withFlags(TestStore.LOCAL);
    overwrite(rows(), dir, "static");
    TestDir emptied = dir.resolve("p=9");
    Rows.range(spark, 0, 1, 1).write().mode("append").parquet(emptied.location());
    try (PausedJob job = pause(emptied, "static")) {
      Vacuum.of(dir.location()).execute();
      assertThat(emptied.filesNamed("_SUCCESS")).isEmpty();

      Vacuum.of(dir.location()).retain(Duration.ZERO).execute();

      assertThat(emptied.filesNamed("_SUCCESS")).containsExactly("_SUCCESS");
      assertThat(job.failure()).isNotNull();
    }
  }
}
