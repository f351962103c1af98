package io.tidemark.it.write;

import static io.tidemark.it.fixtures.Rows.committedIds;
import static io.tidemark.it.fixtures.Rows.ids;
import static io.tidemark.it.fixtures.Rows.plainIds;
import static io.tidemark.it.fixtures.Rows.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.CommitFailedException;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs that overlap. */
class ConcurrentWriteTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anAppendIsUnharmedByOthersThatCommitOrAbortMeanwhile(TestStore store) {
    TestDir dir = store.newDir();
    try (PausedJob slow = pause(dir, 4, "append", dir)) {
      range(spark, 0, 4, 1).write().mode("append").parquet(dir.location());
      assertThatThrownBy(
              () ->
                  Tasks.failAt(range(spark, 20, 24, 1), "id = 22")
                      .write()
                      .mode("append")
                      .parquet(dir.location()))
          .hasStackTraceContaining(Tasks.FAILURE);
      assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
      slow.finish();
    }

    assertThat(committedIds(dir)).isEqualTo(ids(0, 8));
    assertThat(plainIds(dir)).isEqualTo(ids(0, 8));
  }

  @Test
  void anotherJvmAppendsBesideThisOneAndIsKilledMidway() throws IOException {
    TestDir dir = TestStore.LOCAL.newDir();
    try (PausedJob here = pause(dir, 4, "append", dir);
        ChildProcess other = ChildProcess.java(List.of(), OtherDriver.class, dir.location())) {
      other.awaitOutput(OtherDriver.STUCK);
      assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
      here.finish();
    }

    assertThat(committedIds(dir)).isEqualTo(ids(0, 8));
    range(spark, 8, 16, 4).write().mode("append").parquet(dir.location());
    assertThat(committedIds(dir)).isEqualTo(ids(0, 16));
    assertThat(dir.dataFiles())
        .hasSizeGreaterThanOrEqualTo(Rows.committedFiles(TestStore.LOCAL, dir).size() + 2);

    Vacuum.of(dir.location()).retain(Duration.ZERO).execute();

    assertThat(plainIds(dir)).isEqualTo(ids(0, 16));
  }

  /** The directory does not exist at first, so Spark does not announce the overwrite. */
  @ParameterizedTest
  @EnumSource(TestStore.class)
  void ofTwoOverwritesOneWinsAndTheOtherSaysWhy(TestStore store) {
    TestDir dir = store.newDir();
    try (PausedJob first = pause(dir, 0, "overwrite", dir)) {
      range(spark, 10, 12, 1).write().mode("overwrite").parquet(dir.location());
      assertThat(plainIds(dir)).isEqualTo(ids(10, 12));

      assertThat(first.failure())
          .isInstanceOf(CommitFailedException.class)
          .hasMessageContaining("another overwrite");
    }

    assertThat(committedIds(dir)).isEqualTo(ids(10, 12));
    assertThat(plainIds(dir)).isEqualTo(ids(10, 12));
  }

  @Test
  void anAppendThatCommitsAfterAnOverwriteSurvivesIt() {
    TestDir dir = TestStore.LOCAL.newDir();
    try (PausedJob append = pause(dir, 4, "append", dir)) {
      range(spark, 0, 4, 1).write().mode("overwrite").parquet(dir.location());
      append.finish();
    }

    assertThat(plainIds(dir)).isEqualTo(ids(0, 8));
  }

  /**
   * Spark gives every write that starts in one second the same Hadoop job id, which plays no part.
   */
  @Test
  void overwritesOfDifferentPartitionsBothSucceed() {
    TestDir dir = TestStore.LOCAL.newDir();
    spark.conf().set("mapreduce.job.id", "job_202601010000_0001");
    try (PausedJob first = pause(dir, 0, "overwrite", dir.resolve("p=1"));
        PausedJob second = pause(dir, 4, "overwrite", dir.resolve("p=2"))) {
      second.finish();
      first.finish();
    }

    assertThat(committedIds(dir)).isEqualTo(ids(0, 8));
  }

  private PausedJob pause(TestDir table, long from, String mode, TestDir output) {
    return new PausedJob(
        table,
        range(spark, from, from + 4, 2),
        "id = " + (from + 2),
        1,
        rows -> rows.write().mode(mode).parquet(output.location()));
  }

  /** Commits one append, then hangs in the third of four tasks of another. */
  public static final class OtherDriver {
    static final String STUCK = "two tasks are done";

    public static void main(String[] args) {
      System.setProperty("spark.master", "local[1]");
      SparkSession spark = Sparks.protocolOnly();
      range(spark, 0, 4, 1).write().mode("append").parquet(args[0]);
      Tasks.runAt(
              range(spark, 8, 16, 4),
              "id = 12",
              task -> {
                System.out.println(STUCK);
                new Gate().pass();
              })
          .write()
          .option(Sparks.PUBLISH_KEY, "write")
          .mode("append")
          .parquet(args[0]);
    }

    private OtherDriver() {}
  }
}
