package io.tidemark.it.delete;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.CommitFailedException;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecutionException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Others commit while a DELETE runs. Each DELETE here waits in its scan, or at a request. */
@Tag("ci")
class DeleteConflictsTest {
  private final SparkSession spark = Sparks.tidemark();
  private final SparkSession other = Sparks.tidemark();
  private TestDir dir = TestStore.LOCAL.newDir();

  @Test
  void anAppendSurvivesWholeThoughItsRowsMatch() {
    append(0, 4);
    try (Gate gate = new Gate()) {
      CompletableFuture<Void> delete = deleteOddIds("parquet.`" + dir + "`", gate::pass);
      gate.awaitArrivals(1);
      append(4, 8);
      gate.open();
      delete.join();
    }
    assertThat(Rows.plainIds(dir)).containsExactly(0L, 2L, 4L, 5L, 6L, 7L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1h"})
  void anOverwriteSinceTheReadFailsItByName(String retention) {
    append(0, 4);
    other.conf().set("tidemark.retain-replaced", retention);
    try (Gate gate = new Gate()) {
      CompletableFuture<Void> delete = deleteOddIds("parquet.`" + dir + "`", gate::pass);
      gate.awaitArrivals(1);
      Rows.range(other, 10, 12, 1).write().mode("overwrite").parquet(dir.location());
      String rival = Catalogs.newest(other, "'" + dir + "'");
      gate.open();
      assertThatThrownBy(delete::join)
          .cause()
          .isInstanceOf(QueryExecutionException.class)
          .hasCauseInstanceOf(CommitFailedException.class)
          .hasMessageContaining("transaction " + rival);
    }
    assertThat(Rows.committedIds(dir)).containsExactly(10L, 11L);
  }

  /** With retention the first try gets as far as its commit. Without, a task misses its file. */
  @ParameterizedTest
  @CsvSource({"0, false", "1h, true"})
  void runsAgainAfterAnOptimizeAndHoldsTheNextOff(String retention, boolean byName) {
    append(0, 2);
    append(2, 4);
    spark.sql("CREATE TABLE t USING parquet LOCATION '" + dir + "'");
    other.conf().set("tidemark.retain-replaced", retention);
    String optimize = "OPTIMIZE '" + dir + "'";
    try (Gate first = new Gate();
        Gate second = new Gate()) {
      CompletableFuture<Void> delete =
          deleteOddIds(
              byName ? "t" : "parquet.`" + dir + "`",
              () ->
                  (InputFileBlockHolder.getInputFilePath().toString().contains("-merged")
                          ? second
                          : first)
                      .pass());
      first.awaitArrivals(2);
      other.sql(optimize);
      first.open();
      second.awaitArrivals(1);
      append(4, 6);
      assertThatThrownBy(() -> other.sql(optimize))
          .isInstanceOf(QueryExecutionException.class)
          .hasCauseInstanceOf(CommitFailedException.class)
          .hasMessageContaining("gave way");
      second.open();
      delete.join();
    }
    assertThat(Rows.committedIds(dir)).containsExactly(0L, 2L, 4L, 5L);
    assertThat(other.sql(optimize).first().<Long>getAs("files_removed")).isEqualTo(2);
  }

  /** With so many partitions, the commit lists the table whole. */
  @Test
  void aChangeInAnyScannedPartitionIsAConflict() {
    Rows.partitioned(other, 0, 24, 1, "id div 2")
        .where("id % 2 = 0 OR id = 1")
        .write()
        .partitionBy("p")
        .parquet(dir.location());
    for (String check : List.of("true", "false")) {
      spark.conf().set("tidemark.conflict-check", check);
      other.conf().set("tidemark.retain-replaced", "1h");
      try (Gate gate = new Gate()) {
        CompletableFuture<Void> delete = deleteOddIds("parquet.`" + dir + "`", gate::pass);
        gate.awaitArrivals(1);
        other.sql("DELETE FROM parquet.`" + dir + "` WHERE p = " + (check.equals("true") ? 5 : 6));
        gate.open();
        if (check.equals("true")) {
          assertThatThrownBy(delete::join)
              .cause()
              .isInstanceOf(QueryExecutionException.class)
              .hasCauseInstanceOf(CommitFailedException.class)
              .hasMessageContaining("p=5");
        } else {
          delete.join();
        }
      }
    }
    spark.conf().unset("tidemark.conflict-check");
    spark.sql("DELETE FROM parquet.`" + dir + "` WHERE id > 4");
    assertThat(Rows.committedIds(dir)).containsExactly(0L, 2L, 4L);
  }

  /** The rival's record is held, so that it looks just as if its driver had died there. */
  @ParameterizedTest
  @ValueSource(strings = {"OPTIMIZE '%s'", "DELETE FROM parquet.`%s` WHERE id = 0"})
  void abortsAnOpenOptimizeOrACrashedDelete(String statement) {
    dir = TestStore.S3.newDir();
    append(0, 2);
    append(2, 4);
    try (Fault record =
        dir.on(request -> request.is(S3Request.Kind.PUT, "_committed_")).times(1).hold()) {
      CompletableFuture<Void> rival = Tasks.inBackground(() -> other.sql(statement.formatted(dir)));
      record.awaitHeld(1);
      spark.sql("DELETE FROM parquet.`" + dir + "` WHERE id = 1");
      record.release();
      assertThatThrownBy(rival::join)
          .cause()
          .isInstanceOf(QueryExecutionException.class)
          .hasCauseInstanceOf(CommitFailedException.class)
          .hasMessageContaining("[delete by");
    }
    assertThat(Rows.plainIds(dir)).containsExactly(0L, 2L, 3L);
  }

  @Test
  void anOptimizeMayCommitWhileItsSchemaIsRead() {
    dir = TestStore.S3.newDir();
    append(0, 2);
    append(2, 4);
    try (Fault footer =
        dir.on(request -> request.is(S3Request.Kind.GET, ".parquet")).times(1).hold()) {
      CompletableFuture<Void> delete =
          Tasks.inBackground(() -> spark.sql("DELETE FROM parquet.`" + dir + "` WHERE id = 1"));
      footer.awaitHeld(1);
      other.sql("OPTIMIZE '" + dir + "'");
      footer.release();
      delete.join();
    }
    assertThat(Rows.plainIds(dir)).containsExactly(0L, 2L, 3L);
  }

  private void append(long from, long to) {
    Rows.range(other, from, to, 1).write().mode("append").parquet(dir.location());
  }

  /** Runs the action in the scan, at each row. */
  private CompletableFuture<Void> deleteOddIds(String target, Runnable action) {
    spark.udf().register("pause", Tasks.udfRunning(task -> action.run()));
    return Tasks.inBackground(
        () -> spark.sql("DELETE FROM " + target + " WHERE pause() AND id % 2 = 1"));
  }
}
