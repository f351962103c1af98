package io.tidemark.it.write;

import static io.tidemark.it.fixtures.Rows.committedIds;
import static io.tidemark.it.fixtures.Rows.ids;
import static io.tidemark.it.fixtures.Rows.partitioned;
import static io.tidemark.it.fixtures.Rows.plainIds;
import static io.tidemark.it.fixtures.Rows.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tidemark.core.HadoopFileIO;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.S3Error;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.jdk.javaapi.CollectionConverters;

/** Tasks that fail, run twice or come late. */
class LostAttemptTest {

  @ParameterizedTest
  @CsvSource({
    "append, write",
    "static, write",
    "dynamic, write",
    "append, auto",
    "static, auto",
    "dynamic, auto"
  })
  void aFirstAttemptThatCouldNotCleanUpIsGoneWhenTheJobReturns(String mode, String publish)
      throws IOException {
    TestDir dir = TestStore.S3.newDir();
    Dataset<Row> rows =
        Tasks.failOnceAt(partitioned(Sparks.tidemark(), 0, 8, 2, "id div 2"), "id = 7");

    // The attempt has finished the file of p=2 when it dies, and its own delete is refused.
    try (Fault fault =
        dir.on(request -> request.kind().name().matches(".*(DELETE|ABORT)"))
            .times(1)
            .answer(S3Error.ACCESS_DENIED)) {
      rows.write()
          .mode(mode.equals("append") ? "append" : "overwrite")
          .option("partitionOverwriteMode", mode.equals("dynamic") ? "dynamic" : "static")
          .option(Sparks.PUBLISH_KEY, publish)
          .option(Sparks.THROUGH_DRIVER_KEY, false)
          .partitionBy("p")
          .parquet(dir.location());
      assertThat(fault.hits()).isOne();
    }

    assertThat(dir.dataFiles()).hasSize(4).isEqualTo(Rows.committedFiles(TestStore.S3, dir));
    assertThat(
            new HadoopFileIO(TestStore.S3.conf())
                .uploads(dir.location())
                .orElseThrow()
                .below(dir.location()))
        .isEmpty();
    assertThat(plainIds(dir)).isEqualTo(ids(0, 8));
  }

  @Test
  void aStageRetryLeavesEachRowOnce() {
    TestDir dir = TestStore.LOCAL.newDir();
    AtomicBoolean hasFailed = new AtomicBoolean();
    AtomicBoolean sawSecondStageAttempt = new AtomicBoolean();
    Dataset<Row> shuffled =
        range(Sparks.tidemark(), 0, 8, 1).repartition(2).sortWithinPartitions("id");

    Tasks.runAt(
            shuffled,
            "id >= 6",
            task -> {
              sawSecondStageAttempt.compareAndSet(false, task.stageAttemptNumber() > 0);
              if (!hasFailed.getAndSet(true)) {
                LostAttemptTest.<RuntimeException>loseShuffleOutput();
              }
            })
        .write()
        .parquet(dir.location());

    assertThat(sawSecondStageAttempt).isTrue();
    assertThat(committedIds(dir)).isEqualTo(ids(0, 8));
  }

  @ParameterizedTest
  @CsvSource({
    "uuid(), true, true",
    "rand(), false, true",
    "id * 3, true, false",
    "id || input_file_name(), false, false"
  })
  void aRetryThatSplitsTheStageFailsTheJobIfTheShuffleIsRandom(
      String key, boolean isAdaptive, boolean fails) {
    TestDir dir = TestStore.LOCAL.newDir();
    SparkSession spark = Sparks.tidemark();
    spark.conf().set("spark.sql.adaptive.enabled", isAdaptive);
    range(spark, 1000, 1001, 1).write().parquet(dir.location());
    Dataset<Row> shuffled =
        range(spark, 0, 400, 2)
            .selectExpr("id", key + " AS k", "rand() AS other")
            .repartition(16, functions.col("k"))
            .drop("k");
    Dataset<Row> rows =
        Tasks.runAt(
            shuffled,
            "true",
            task -> {
              if (task.partitionId() == 15 && task.stageAttemptNumber() == 0) {
                LostAttemptTest.<RuntimeException>loseShuffleOutput();
              }
            });

    Throwable failure =
        catchThrowable(() -> rows.write().mode("overwrite").parquet(dir.location()));

    assertThat(String.valueOf(failure)).contains(fails ? "key is not deterministic" : "null");
    assertThat(committedIds(dir)).isEqualTo(fails ? List.of(1000L) : ids(0, 400));
  }

  @ParameterizedTest
  @CsvSource({"rand(), true, true", "rand(), false, true", "id * 3, true, false"})
  void soDoesARetryThatSplitsAnEarlierStage(String key, boolean isAdaptive, boolean fails) {
    TestDir dir = TestStore.LOCAL.newDir();
    SparkSession spark = Sparks.tidemark();
    spark.conf().set("spark.sql.adaptive.enabled", isAdaptive);
    range(spark, 1000, 1001, 1).write().parquet(dir.location());
    AtomicBoolean isLost = new AtomicBoolean();
    Dataset<Row> rows =
        Tasks.runAt(
                range(spark, 0, 400, 2).repartition(16, functions.expr(key)),
                "true",
                task -> {
                  if (task.partitionId() == 15 && !isLost.getAndSet(true)) {
                    LostAttemptTest.<RuntimeException>loseFirstOfTwoShuffles();
                  }
                })
            .repartition(3, functions.col("id"));

    Throwable failure =
        catchThrowable(() -> rows.write().mode("overwrite").parquet(dir.location()));

    assertThat(String.valueOf(failure)).contains(fails ? "key is not deterministic" : "null");
    assertThat(committedIds(dir)).isEqualTo(fails ? List.of(1000L) : ids(0, 400));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void andOneInAStream(boolean isSink) throws Exception {
    TestDir input = TestStore.LOCAL.newDir();
    TestDir dir = TestStore.LOCAL.newDir();
    SparkSession spark = Sparks.tidemark();
    range(spark, 0, 400, 2).write().parquet(input.location());
    DataStreamWriter<Row> writer =
        Tasks.runAt(
                spark
                    .readStream()
                    .schema("id BIGINT")
                    .parquet(input.location())
                    .repartition(16, functions.rand()),
                "true",
                task -> {
                  if (task.partitionId() == 15 && task.stageAttemptNumber() == 0) {
                    LostAttemptTest.<RuntimeException>loseShuffleOutput();
                  }
                })
            .writeStream()
            .option("checkpointLocation", TestStore.LOCAL.newDir().location())
            .trigger(Trigger.AvailableNow());
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) -> batch.write().mode("append").parquet(dir.location());

    StreamingQuery stream =
        isSink
            ? writer.format("tidemark").start(dir.location())
            : writer.foreachBatch(write).start();

    assertThatThrownBy(stream::awaitTermination).hasMessageContaining("key is not deterministic");
    assertThat(dir.dataFiles()).isEmpty();
  }

  @Test
  void aShuffleBesideABatchsRandomOneIsNoSignOfARetry() throws Exception {
    TestDir input = TestStore.LOCAL.newDir();
    TestDir dir = TestStore.LOCAL.newDir();
    SparkSession spark = Sparks.tidemark();
    range(spark, 0, 8, 2).write().parquet(input.location());
    Dataset<Row> lookup =
        range(spark, 8, 10, 2).localCheckpoint().repartition(3, functions.col("id")).cache();
    assertThat(lookup.count()).isEqualTo(2);
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) -> batch.union(lookup).write().mode("append").parquet(dir.location());

    spark
        .readStream()
        .schema("id BIGINT")
        .parquet(input.location())
        .repartition(4, functions.rand())
        .writeStream()
        .option("checkpointLocation", TestStore.LOCAL.newDir().location())
        .trigger(Trigger.AvailableNow())
        .foreachBatch(write)
        .start()
        .awaitTermination();

    assertThat(plainIds(dir)).isEqualTo(ids(0, 10));
  }

  /** Spark never speculates on the one host of local mode, so the twins are run by hand. */
  @Test
  void ofTwoAttemptsThatBothFinishOnlyTheReportedOneStays() throws Exception {
    TestDir dir = TestStore.LOCAL.newDir();
    Map<String, String> settings =
        Map.of(Sparks.EXTENSIONS_KEY, Sparks.TIDEMARK, "spark.speculation", "true");
    Sparks.onOwnContext(
        settings,
        spark -> {
          try (PausedJob job =
              new PausedJob(
                  dir,
                  range(spark, 0, 4, 2),
                  "id = 2",
                  1,
                  rows -> rows.write().parquet(dir.location()))) {
            String winner = dir.dataFiles().get(0);
            dir.put(anotherAttemptAt(winner), dir.readBytes(winner));
            job.finish();
          }
        });

    assertThat(plainIds(dir)).isEqualTo(ids(0, 4));
  }

  @Test
  void aBrokenFileThatALateAttemptLeavesIsNeverRead() throws IOException {
    TestDir dir = TestStore.LOCAL.newDir();
    range(Sparks.tidemark(), 0, 4, 1).write().parquet(dir.location());
    String late = anotherAttemptAt(dir.dataFiles().get(0));
    dir.put(late, "PAR1");

    assertThat(ids(Sparks.tidemark().read().option("mergeSchema", true).parquet(dir.location())))
        .isEqualTo(ids(0, 4));

    assertThat(Vacuum.of(dir.location()).execute().files())
        .containsExactly(
            new Result.DeletedFile(dir.location() + "/" + late, Reason.LOSING_ATTEMPT, 4));
    assertThat(plainIds(dir)).isEqualTo(ids(0, 4));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void whenTheLastTaskOfAnOverwriteFailsReadersKeepTheOldRows(TestStore store) {
    TestDir dir = store.newDir();
    SparkSession spark = Sparks.tidemark();
    range(spark, 0, 4, 2).write().parquet(dir.location());
    List<String> old = dir.dataFiles();

    try (PausedJob job =
        new PausedJob(
            dir,
            range(spark, 10, 16, 3),
            "id = 14",
            2,
            rows ->
                Tasks.failAt(rows, "id = 15").write().mode("overwrite").parquet(dir.location()))) {
      assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
      assertThat(job.failure()).hasStackTraceContaining(Tasks.FAILURE);
    }

    assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
    assertThat(dir.dataFiles()).isEqualTo(old);
  }

  private static String anotherAttemptAt(String file) {
    return file.replaceFirst("(-tid-\\d+-)[0-9a-f]{8}", "$100000000");
  }

  /** Spark answers this by running the stage again. */
  @SuppressWarnings("unchecked")
  private static <E extends Exception> void loseShuffleOutput() throws E {
    throw (E) new FetchFailedException(null, latestShuffle(), -1, -1, 0, "planted", null);
  }

  /** Its maps run again too. */
  @SuppressWarnings("unchecked")
  private static <E extends Exception> void loseFirstOfTwoShuffles() throws E {
    int first = latestShuffle() - 1;
    tracker().unregisterAllMapAndMergeOutput(first);
    throw (E) new FetchFailedException(null, first, -1, -1, 0, "planted", null);
  }

  private static int latestShuffle() {
    return CollectionConverters.asJava(tracker().shuffleStatuses().keySet()).stream()
        .mapToInt(id -> (Integer) id)
        .max()
        .orElseThrow();
  }

  private static MapOutputTrackerMaster tracker() {
    return (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
  }
}
