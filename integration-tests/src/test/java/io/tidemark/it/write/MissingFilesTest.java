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
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A job is told that it has committed only if all its files are there. */
class MissingFilesTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void stockSparkOverwritesThePartitionOfASlowAppend(TestStore store) throws InterruptedException {
    TestDir dir = store.newDir();
    Dataset<Row> rows = Rows.range(spark, 0, 4, 2).selectExpr("id", "1 AS p");
    try (PausedJob append =
        new PausedJob(
            dir,
            rows,
            "id = 2",
            1,
            held -> held.write().mode("append").partitionBy("p").parquet(dir.location()))) {
      String first = dir.dataFiles().get(0);
      Rows.range(Sparks.stock(), 9, 10, 1)
          .selectExpr("id", "1 AS p")
          .write()
          .mode("overwrite")
          .option("partitionOverwriteMode", "dynamic")
          .partitionBy("p")
          .parquet(dir.location());
      if (store == TestStore.S3) {
        Thread.sleep(5000); // A quicker job is not checked there.
      }

      assertThat(append.failure())
          .hasStackTraceContaining("missing")
          .hasStackTraceContaining(first);
    }

    assertThat(Rows.committedIds(dir)).containsExactly(9L);
  }

  @ParameterizedTest
  @CsvSource({"write, is missing", "auto, are missing"})
  void aFileIsDeletedWhileItsTaskWritesIt(String publish, String error) {
    spark.conf().set(Sparks.PUBLISH_KEY, publish);
    TestDir dir = TestStore.LOCAL.newDir();
    Dataset<Row> rows =
        Tasks.runAt(
            Rows.range(spark, 0, 4, 2),
            "id = 3",
            task ->
                dir.files().stream()
                    .filter(name -> name.contains("part-00001"))
                    .forEach(dir::delete));

    assertThatThrownBy(() -> rows.write().csv(dir.location()))
        .hasStackTraceContaining("part-00001")
        .hasStackTraceContaining(error);

    assertThat(Rows.committedFiles(TestStore.LOCAL, dir)).isEmpty();
  }

  @Test
  void aWriterWithoutAnAtomicPutIsNotAbortedWhileItsRecordIsOnItsWay() throws IOException {
    TestDir dir = TestStore.S3.newDir();
    try (Fault held =
        dir.on(request -> request.is(S3Request.Kind.PUT, "/_committed_")).times(1).hold()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () ->
                  Rows.range(spark, 0, 4, 1)
                      .write()
                      .option("fs.s3a.impl.disable.cache", "true")
                      .option("fs.s3a.create.conditional.enabled", "false")
                      .parquet(dir.location()));
      held.awaitHeld(1);

      Result result =
          Vacuum.of(dir.location(), TestStore.S3.conf()).retain(Duration.ZERO).execute();
      held.release();
      job.join();

      assertThat(result.abortedTransactions()).isEmpty();
    }
    assertThat(Rows.committedIds(dir)).isEqualTo(Rows.ids(0, 4));
  }
}
