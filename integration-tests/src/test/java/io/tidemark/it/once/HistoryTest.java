package io.tidemark.it.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.cli.testing.Run;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.command.RepairTableCommand;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DESCRIBE HISTORY, REVERT TRANSACTION and ABORT TRANSACTION by path. */
class HistoryTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();
  private final String path = "'" + dir.location() + "'";

  @Test
  void itSaysWhoWroteWhatNewestFirst() {
    Rows.range(spark, 0, 5, 2)
        .write()
        .mode("append")
        .option("tidemark.key", "k")
        .option("userMetadata", "it's \"mine\"")
        .parquet(dir.location());
    long bytes = dir.dataFiles().stream().mapToLong(file -> dir.readBytes(file).length).sum();
    Rows.range(spark, 0, 3, 1).write().mode("overwrite").parquet(dir.location());
    try (PausedJob open =
        new PausedJob(
            dir,
            Rows.range(spark, 10, 14, 2),
            "id = 12",
            1,
            rows -> rows.write().mode("append").parquet(dir.location()))) {
      Dataset<Row> history = spark.sql("DESCRIBE HISTORY " + path);
      assertThat(history.columns())
          .containsExactly(
              "transaction",
              "time",
              "state",
              "operation",
              "user",
              "application",
              "key",
              "rows",
              "files_added",
              "files_removed",
              "bytes_added",
              "user_metadata",
              "table",
              "archived");
      assertThat(
              history
                  .select(
                      "state",
                      "operation",
                      "key",
                      "rows",
                      "files_added",
                      "files_removed",
                      "user_metadata")
                  .collectAsList())
          .map(row -> row.mkString(" "))
          .containsExactly(
              "running append null null 1 0 null",
              "committed overwrite null 3 1 2 null",
              "committed append k 5 2 0 it's \"mine\"");
      assertThat(history.collectAsList())
          .allMatch(
              row ->
                  row.getString(4).equals(System.getProperty("user.name"))
                      && row.getString(5).contains(spark.sparkContext().applicationId()));
      assertThat(history.collectAsList().get(2).getLong(10)).isEqualTo(bytes);
      assertThat(
              spark
                  .sql("DESC HISTORY :path LIMIT 1", Map.<String, Object>of("path", dir.location()))
                  .count())
          .isOne();

      String id = history.first().getString(0);
      assertThatThrownBy(() -> spark.sql("REVERT TRANSACTION " + id + " ON " + path))
          .hasMessageContaining("Abort it instead");
      assertThat(spark.sql("ABORT TRANSACTION " + id + " ON " + path).first().getString(1))
          .isEqualTo("aborted");
      assertThat(
              spark
                  .sql(
                      "ABORT TRANSACTION ? ON ?",
                      new Object[] {history.collectAsList().get(1).getString(0), dir.location()})
                  .first()
                  .getString(1))
          .isEqualTo("committed");
      assertThatThrownBy(() -> spark.sql("ABORT TRANSACTION 12 ON " + path))
          .hasMessageContaining("No marker");
      assertThat(open.failure()).hasStackTraceContaining("ABORT TRANSACTION");
    }
    assertThat(spark.sql("DESCRIBE HISTORY " + path).first().<String>getAs("application"))
        .as("of an aborted job")
        .isNotNull();
  }

  @Test
  void retainHistorySaysHowFarItGoesBack() {
    for (String history : List.of("1h", "1d", "3d")) {
      Rows.range(spark, 0, 1, 1)
          .write()
          .mode("append")
          .option("tidemark.retain-history", history)
          .option("userMetadata", history)
          .parquet(dir.location());
    }
    dir.ageAll(Duration.ofDays(2));
    spark.sql("VACUUM " + path);
    assertThat(spark.sql("DESCRIBE HISTORY " + path).collectAsList())
        .map(row -> row.getString(11))
        .containsExactly("3d");
    assertThat(dir.filesNamed("_committed_")).isEmpty();
  }

  @Test
  void withAnHourOfHistoryThereIsNoArchive() {
    for (int run = 0; run < 2; run++) {
      Rows.range(spark, 0, 1, 1)
          .write()
          .mode("append")
          .option("tidemark.retain-history", "1h")
          .option("tidemark.key", "k")
          .parquet(dir.location());
    }
    dir.ageAll(Duration.ofMinutes(61));
    spark.sql("VACUUM " + path);
    assertThat(dir.files())
        .noneMatch(file -> file.contains("_committed_") || file.contains("_history"));
  }

  @ParameterizedTest
  @EnumSource(
      value = TestStore.class,
      names = {"LOCAL", "S3"})
  void theArchiveTellsWhatTheMarkersTold(TestStore store) throws IOException {
    TestDir lake = store.newDir();
    for (String table : List.of("a", "b", "b")) {
      Rows.range(spark, 0, 3, 1)
          .write()
          .mode("append")
          .option("txnAppId", "load")
          .option("txnVersion", 7)
          .option("userMetadata", "é")
          .parquet(lake + "/" + table);
    }
    String history = "DESCRIBE HISTORY '" + lake + "'";
    List<Row> before = spark.sql(history).drop("archived").collectAsList();
    assertThat(
            spark
                .sql(history)
                .selectExpr("right(`table`, 2)", "state", "operation", "key", "rows", "archived")
                .collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly(
            "/b duplicate append load:7 0 true",
            "/b committed append load:7 3 false",
            "/a committed append load:7 3 false");

    lake.ageAll(Duration.ofHours(2));
    spark.sql("VACUUM '" + lake + "'");
    assertThat(lake.files()).noneMatch(file -> file.contains("_committed_"));
    assertThat(spark.sql(history).where("archived").drop("archived").collectAsList())
        .isEqualTo(before);
    assertThat(
            spark.sql("DESCRIBE HISTORY '" + lake + "/b' LIMIT 1").drop("archived").collectAsList())
        .containsExactly(before.get(0));
    for (SparkSession reader : List.of(spark, Sparks.stock())) {
      for (String glob : List.of("/a", "/a/*", "/a/**")) {
        assertThat(reader.read().parquet(lake + glob).count()).as(glob).isEqualTo(3);
      }
    }

    Run.of(store, "strip", lake + "/a").succeeded();
    Run.of(store, "purge", "--yes", lake + "/b").succeeded();
    assertThat(lake.files()).allMatch(file -> file.matches("a/(part-.*|_SUCCESS)"));
  }

  @Test
  void aReadOpensNoArchiveAndADuplicateWritesOneFile() {
    TestDir table = TestStore.S3.newDir();
    Runnable load =
        () ->
            Rows.range(spark, 0, 3, 1)
                .write()
                .mode("append")
                .option("tidemark.key", "k")
                .parquet(table.location());
    assertThat(table.requestsOf(load).toString()).doesNotContain("_history");
    assertThat(table.requestsOf(load).toString().lines())
        .filteredOn(line -> line.contains("_history"))
        .satisfiesExactly(
            first -> assertThat(first).contains("LIST"),
            second -> assertThat(second).contains("PUT"));
    assertThat(table.requestsOf(() -> spark.read().parquet(table.location()).count()).toString())
        .contains("part-")
        .doesNotContain("_history");
  }

  @Test
  void aRefusalIsSparksOwnError() {
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(dir.location());
    Rows.range(spark, 2, 4, 1).write().mode("overwrite").parquet(dir.location());
    String overwrite = Catalogs.newest(spark, path);
    for (String refused :
        List.of(
            "REVERT TRANSACTION " + overwrite + " ON " + path,
            "RESTORE " + path + " TO BEFORE TRANSACTION " + overwrite,
            "VACUUM '" + dir + "/_SUCCESS'",
            "OPTIMIZE '" + dir + "/_SUCCESS'",
            "RELEASE KEY 'k' ON '" + dir + "/_SUCCESS'")) {
      assertThatThrownBy(() -> spark.sql(refused))
          .as(refused)
          .isInstanceOf(AnalysisException.class)
          .hasMessageNotContaining("Exception");
    }
    dir.put("_committed_" + overwrite, "{");
    assertThatThrownBy(() -> spark.sql("VACUUM " + path))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("tidemark settle");
  }

  @Test
  void sparkWarnsOfNoMarker() {
    try (LogCapture log = new LogCapture(RepairTableCommand.class.getName())) {
      for (int run = 0; run < 2; run++) {
        Rows.partitioned(spark, 0, 2, 1, "id")
            .write()
            .mode("append")
            .partitionBy("p")
            .option("path", dir.location())
            .option("tidemark.key", "k")
            .saveAsTable("t");
      }
      spark.sql("INSERT OVERWRITE t SELECT 1, 1");
      dir.put("stranger", "");
      spark.sql("MSCK REPAIR TABLE t");
      assertThat(log.lines()).singleElement().asString().endsWith("/stranger");
    }
  }

  @Test
  void aTableThatIsNamedHistoryKeepsItsMeaning() {
    spark.sql("CREATE TABLE history (x INT) USING parquet");
    spark.sql("CREATE TABLE x (id INT) USING parquet");
    spark.sql("CREATE TABLE y USING parquet AS SELECT 1 AS id");
    assertThat(Catalogs.rows(spark, "DESCRIBE history x")).contains("col_name x");
    assertThat(Catalogs.rows(spark, "DESCRIBE history")).containsExactly("x int null");
    assertThat(spark.sql("DESCRIBE HISTORY y").count()).isOne();
    assertThat(spark.sql("DESCRIBE HISTORY history").count()).isZero();
  }

  @ParameterizedTest
  @EnumSource(
      value = TestStore.class,
      names = {"LOCAL", "S3"})
  void aRevertSparesLaterAppendsAndDoublesNothing(TestStore store) {
    TestDir table = store.newDir();
    String target = "'" + table.location() + "'";
    Rows.partitioned(spark, 0, 4, 1, "id % 2")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(table.location());
    Rows.partitioned(spark, 10, 12, 1, "id")
        .write()
        .mode("overwrite")
        .option("tidemark.retain-replaced", "1h")
        .partitionBy("p")
        .parquet(table.location());
    String overwrite = Catalogs.newest(spark, target);
    Rows.partitioned(spark, 4, 6, 1, "id % 2")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(table.location());

    Row first = spark.sql("REVERT TRANSACTION " + overwrite + " ON " + target).first();
    Row second = spark.sql("REVERT TRANSACTION '" + overwrite + "' ON " + target).first();
    assertThat(first.mkString(" ")).isEqualTo(Catalogs.newest(spark, target) + " false 2 2");
    assertThat(second.mkString(" ")).isEqualTo(first.getString(0) + " true 0 0");
    assertThat(Rows.committedIds(table)).isEqualTo(Rows.ids(0, 6));
    spark.sql("VACUUM " + target + " RETAIN 0 HOURS");
    assertThat(Rows.plainIds(table)).isEqualTo(Rows.ids(0, 6));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT OVERWRITE t VALUES (2, 2)",
        "CREATE OR REPLACE TABLE t USING orc PARTITIONED BY (p) AS SELECT 2L AS id, 2 AS p",
        "CREATE OR REPLACE TABLE t USING parquet AS SELECT 2L AS id, 2 AS p"
      })
  void aTruncateIsNotRevertedPastAReload(String reload) {
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql("CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT 1L AS id, 1 AS p");
    spark.sql("TRUNCATE TABLE t");
    String revert = "REVERT TRANSACTION " + Catalogs.newest(spark, "t") + " ON t";
    spark.sql(reload);
    assertThatThrownBy(() -> spark.sql(revert)).hasMessageContaining("has overwritten");
    assertThat(Catalogs.rows(spark, "TABLE t")).containsExactly("2 2");

    spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, "t") + " ON t");
    spark.sql(revert);
    assertThat(Catalogs.rows(spark, "TABLE t")).as("newest first").containsExactly("1 1");
  }

  @Test
  void aRevertThatCannotBeExactChangesNothing() {
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(dir.location());
    String append = Catalogs.newest(spark, path);
    Rows.range(spark, 2, 4, 1).write().mode("overwrite").parquet(dir.location());
    List<String> files = dir.files();

    assertThatThrownBy(
            () -> spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, path) + " ON " + path))
        .hasMessageContaining("tidemark.retain-replaced would have kept them");
    assertThatThrownBy(() -> spark.sql("REVERT TRANSACTION " + append + " ON " + path))
        .hasMessageContaining("has replaced its file");
    assertThatThrownBy(() -> spark.sql("REVERT TRANSACTION 12 ON " + path))
        .hasMessageContaining("No record");
    assertThatThrownBy(() -> spark.sql("REVERT TRANSACTION ON " + path))
        .hasMessageContaining("a transaction's id");
    assertThat(dir.files()).isEqualTo(files);
  }
}
