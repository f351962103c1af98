package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.CommitFailedException;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** P10: a job that reads a table and replaces it loses nobody's rows. */
class ReadThenOverwriteTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();

  @Test
  void appendsAfterTheReadSurviveWhole() {
    append(spark, 0, 4, "id % 2");
    Dataset<Row> read = spark.read().parquet(dir.location());
    append(spark, 4, 8, "id % 4");
    read.coalesce(1).write().mode("overwrite").partitionBy("p").parquet(dir.location());
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 8));
  }

  @Test
  void aCachedReadCountsAndSoDoesASubquery() {
    append(spark, 0, 2, "0");
    Dataset<Row> cached = spark.read().parquet(dir.location()).repartition(2).cache();
    assertThat(cached.count()).isEqualTo(2);
    append(Sparks.tidemark(), 2, 4, "1");
    cached.write().mode("overwrite").partitionBy("p").parquet(dir.location());
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 4));

    SparkSession other = Sparks.tidemark();
    other.read().parquet(dir.location()).createOrReplaceTempView("old");
    append(other, 4, 5, "1");
    other
        .sql("SELECT (SELECT max(id) FROM old) AS id, 0 AS p")
        .write()
        .mode("overwrite")
        .partitionBy("p")
        .parquet(dir.location());
    assertThat(Rows.plainIds(dir)).containsExactly(3L, 4L);
  }

  @Test
  void aJobWhoseInputWasReplacedFailsAndNamesTheOther() {
    spark.conf().set("tidemark.retain-replaced", "1h");
    append(spark, 0, 4, "id % 2");
    Dataset<Row> read = spark.read().parquet(dir.location());
    Rows.partitioned(spark, 10, 12, 1, "1")
        .write()
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("p")
        .parquet(dir.location());
    String other = Catalogs.newest(spark, "'" + dir.location() + "'");

    assertThatThrownBy(
            () -> read.write().mode("overwrite").partitionBy("p").parquet(dir.location()))
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContainingAll("transaction " + other, spark.sparkContext().applicationId());
    assertThat(Rows.committedIds(dir)).containsExactly(0L, 2L, 10L, 11L);

    read.filter("p = 0")
        .selectExpr("id + 20 AS id", "p")
        .write()
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("p")
        .parquet(dir.location());
    assertThat(Rows.committedIds(dir))
        .as("other partitions are no conflict")
        .containsExactly(10L, 11L, 20L, 22L);

    read.write()
        .mode("overwrite")
        .option("tidemark.conflict-check", "false")
        .partitionBy("p")
        .parquet(dir.location());
    assertThat(Rows.committedIds(dir)).isEqualTo(Rows.ids(0, 4));
  }

  @Test
  void sqlOverwritesADirectoryFromItself() {
    Rows.range(spark, 0, 4, 2).write().mode("append").parquet(dir.location());
    spark.sql(
        "INSERT OVERWRITE DIRECTORY '%1$s' USING parquet SELECT * FROM parquet.`%1$s` WHERE id > 1"
            .formatted(dir.location()));
    assertThat(Rows.plainIds(dir)).containsExactly(2L, 3L);
  }

  /**
   * The append comes during a shuffle, which runs before the job begins, and brings a new
   * partition.
   */
  @ParameterizedTest
  @CsvSource({
    "SPARKS_OWN, static, USING parquet",
    "SPARKS_OWN, dynamic, USING orc",
    "HIVE, static, USING parquet",
    "HIVE, dynamic, STORED AS parquet"
  })
  void insertOverwriteFromTheTableItself(Catalogs catalog, String mode, String format) {
    SparkSession session = catalog.session();
    String t = Catalogs.newName();
    session.conf().set("spark.sql.sources.partitionOverwriteMode", mode);
    session.conf().set("spark.sql.adaptive.enabled", "true");
    session.conf().set("hive.exec.dynamic.partition.mode", "nonstrict");
    session.sql("CREATE TABLE %s (id BIGINT) %s PARTITIONED BY (p INT)".formatted(t, format));
    session.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2), (3, 3)");
    try (Gate gate = new Gate()) {
      Tasks.blockAt(session.table(t), "id = 1", gate)
          .repartition(2)
          .createOrReplaceTempView("slow");
      CompletableFuture<Void> rewrite =
          Tasks.inBackground(
              () ->
                  session.sql(
                      "INSERT OVERWRITE " + t + " SELECT id + 10, p FROM slow WHERE id = 1"));
      gate.awaitArrivals(1);
      session.newSession().sql("INSERT INTO " + t + " VALUES (4, 1), (5, 2), (6, 4)");
      gate.open();
      rewrite.join();
    }
    assertThat(Rows.ids(session.table(t)))
        .isEqualTo(
            mode.equals("static") ? List.of(4L, 5L, 6L, 11L) : List.of(2L, 3L, 4L, 5L, 6L, 11L));
    assertThat(Catalogs.rows(session, "SHOW PARTITIONS " + t))
        .isEqualTo(
            mode.equals("static")
                ? List.of("p=1", "p=2", "p=4")
                : List.of("p=1", "p=2", "p=3", "p=4"));
  }

  @Test
  void aQueryGetsTheNewPartitionsOfAJobThatCommitsAsItIsPlanned() {
    TestDir table = TestStore.S3.newDir();
    spark.sql(
        "CREATE TABLE t (id BIGINT, p INT) USING parquet PARTITIONED BY (p) LOCATION '"
            + table.location()
            + "'");
    spark.sql("INSERT INTO t VALUES (1, 1)");
    List<Long> ids = new ArrayList<>();
    try (Fault listing = table.on(request -> true).times(1).hold()) {
      CompletableFuture<Void> query =
          Tasks.inBackground(() -> ids.addAll(Rows.ids(spark.table("t"))));
      listing.awaitHeld(1);
      spark.newSession().sql("INSERT INTO t VALUES (2, 1), (3, 2)");
      listing.release();
      query.join();
    }
    assertThat(ids).containsExactly(1L, 2L, 3L);
  }

  private void append(SparkSession session, long from, long to, String p) {
    Rows.partitioned(session, from, to, 1, p)
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
  }
}
