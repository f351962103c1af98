package io.tidemark.it.read;

import static io.tidemark.it.compat.TestsInThisJvm.NEEDS_SPARK_4;
import static io.tidemark.it.read.Data.SCHEMA;
import static io.tidemark.it.read.Data.fileOf;
import static io.tidemark.it.read.Data.ids;
import static io.tidemark.it.read.Data.json;
import static io.tidemark.it.read.Data.range;
import static io.tidemark.it.read.Data.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads of paths through the extension. */
class PathReadTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void everySpellingGivesTheCommittedRowsWhileAJobIsOpen(TestStore store) {
    TestDir table = store.newDir();
    rows(spark, 0, 4).write().partitionBy("p").parquet(table.location());
    Data.startGarbage(table, 7, "p=0", "p=1", "p=2");

    assertThat(ids(spark.read().parquet(table.location()))).isEqualTo(range(0, 4));
    assertThat(ids(spark.read().parquet(table + "/*"))).isEqualTo(range(0, 4));
    assertThat(ids(spark.read().parquet(table + "/p=*/part-*"))).isEqualTo(range(0, 4));
    assertThat(ids(spark.read().parquet(table + "/p=0", table + "/p=1"))).isEqualTo(range(0, 4));
    assertThat(ids(spark.read().parquet(table + "/p=1"))).containsExactly(1L, 3L);
    assertThat(ids(spark.sql("SELECT id FROM parquet.`" + table + "` WHERE p = 0")))
        .containsExactly(0L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro", "json", "csv"})
  void aLosingAttemptIsNotEvenUsedForInference(String format) {
    Map<String, String> options = Map.of("header", "true", "mergeSchema", "true", "rowTag", "r");
    rows(spark, 0, 4).write().format(format).options(options).save(dir.location());
    String winner = dir.dataFiles().get(0);
    dir.put(
        winner.replace("part-00000", "early-0").replaceFirst("-\\p{XDigit}{12}-", "-000000000000-"),
        "PAR1");

    Dataset<Row> read = spark.read().format(format).options(options).load(dir.location());

    assertThat(read.columns()).containsExactly("id", "p");
    assertThat(ids(read)).isEqualTo(range(0, 4));
  }

  @Test
  @Tag(NEEDS_SPARK_4)
  void norForThatOfXml() {
    aLosingAttemptIsNotEvenUsedForInference("xml");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void inferenceSeesEveryCommittedFile(boolean multiLine) {
    dir.put("a.json", json(1));
    dir.put("b.json", "{\"id\":2,\"middle\":1}");
    dir.put("c.json", json(3));
    Data.start(dir, 7, "append", "{\"dirty\":1}", "");

    assertThat(spark.read().option("multiLine", multiLine).json(dir.location()).columns())
        .containsExactly("id", "middle");
  }

  @Test
  @Tag(NEEDS_SPARK_4)
  void aNamedFileThatIsNotVisibleIsAnError() {
    dir.put("old.json", json(1));
    Data.overwriteAndDie(dir, 5, json(2), List.of("old.json"));
    Data.start(dir, 7, "append", json(3), "");
    String live = dir + "/" + fileOf(5);

    assertThat(ids(spark.read().json(live))).containsExactly(2L);
    assertThatThrownBy(() -> spark.read().json(live, dir + "/" + fileOf(7)))
        .hasMessageContainingAll("PATH_NOT_FOUND", fileOf(7), "its job has not committed");
    assertThatThrownBy(() -> spark.read().json(live, dir + "/old.json"))
        .hasMessageContainingAll("PATH_NOT_FOUND", "an overwrite has replaced it");
  }

  @Test
  void aNamedFileThatGoesIsAnErrorEvenAfterARefresh() {
    dir.put("a.json", json(1));
    dir.put("b.json", json(2));
    Dataset<Row> cached = spark.read().json(dir + "/a.json", dir + "/b.json").cache();
    dir.delete("b.json");

    spark.catalog().refreshByPath(dir.location());

    assertThatThrownBy(() -> ids(cached)).hasStackTraceContaining("PATH_NOT_FOUND");
    cached.unpersist();
  }

  @Test
  void aDataFrameKeepsItsSnapshotAndFailsLoudlyOnceThatIsGone() {
    rows(spark, 0, 2).write().parquet(dir.location());
    Dataset<Row> held = spark.read().parquet(dir.location());

    rows(spark, 2, 4).write().mode("append").parquet(dir.location());
    assertThat(ids(held)).isEqualTo(range(0, 2));
    assertThat(ids(spark.read().parquet(dir.location()))).isEqualTo(range(0, 4));

    rows(spark, 4, 6).write().mode("overwrite").parquet(dir.location());
    assertThatThrownBy(() -> ids(held))
        .hasMessageContaining(
            spark.version().startsWith("3.") ? "does not exist" : "FILE_NOT_EXIST");
  }

  @Test
  void aRefreshedGlobHoldsTheWholeOfALaterCommit() {
    rows(spark, 0, 1).write().partitionBy("p").parquet(dir.location());
    Dataset<Row> cached = spark.read().parquet(dir + "/p=*").cache();
    assertThat(ids(cached)).containsExactly(0L);

    rows(spark, 1, 3).write().mode("append").partitionBy("p").parquet(dir.location());

    assertThat(ids(cached)).isEqualTo(range(0, 3));
    cached.unpersist();
  }

  @Test
  void readersGetTheOldRowsDuringAndAfterAFailedOverwrite() {
    rows(spark, 0, 4).write().json(dir.location());
    Gate gate = new Gate();
    Dataset<Long> doomed =
        Tasks.failAt(Tasks.blockAt(spark.range(10, 14, 1, 2), "id = 13", gate), "id = 13");
    CompletableFuture<Void> job =
        Tasks.inBackground(
            () ->
                doomed
                    .write()
                    .option(Sparks.PUBLISH_KEY, "write")
                    .mode("overwrite")
                    .json(dir.location()));
    try {
      gate.awaitArrivals(1);
      assertThat(dir.dataFiles()).hasSizeGreaterThan(1);
      assertThat(ids(spark.read().json(dir.location()))).isEqualTo(range(0, 4));
    } finally {
      gate.open();
    }
    assertThatThrownBy(job::join).hasStackTraceContaining(Tasks.FAILURE);
    assertThat(ids(spark.read().json(dir.location()))).isEqualTo(range(0, 4));
  }

  @Test
  void viewsSubqueriesAndComputedNamesAreCovered() {
    dir.put("a.json", json(1));
    Data.start(dir, 7, "append", "{\"id\":2,\"dirty\":1}", "");
    String path = "json.`" + dir + "`";
    spark.sql("CREATE TEMP VIEW on_path USING json OPTIONS (path '" + dir + "')");
    spark.sql("CREATE VIEW stored AS SELECT * FROM " + path);

    for (String query :
        List.of(
            "SELECT * FROM on_path",
            "SELECT * FROM stored",
            "SELECT (SELECT max(id) FROM " + path + ") AS id",
            "WITH c AS (SELECT * FROM " + path + ") SELECT * FROM c",
            "SELECT * FROM IDENTIFIER('json' || '.`" + dir + "`')")) {
      Dataset<Row> result = spark.sql(query);
      assertThat(result.columns()).as(query).containsExactly("id");
      assertThat(ids(result)).as(query).containsExactly(1L);
    }
  }

  @Test
  void aTableInADatabaseNamedLikeAFormatIsNoPath() {
    spark.sql("CREATE DATABASE json");
    spark.sql("CREATE TABLE json.numbers USING parquet AS SELECT 5L AS id");

    assertThat(ids(spark.sql("SELECT * FROM json.numbers"))).containsExactly(5L);
  }

  /** Spark knows the option from 4.3 on. */
  @Test
  void noOptionExposesMarkers() {
    dir.put("a", "plain");
    dir.put("_b", "hidden");
    Data.start(dir, 7, "append", "dirty", "");
    boolean isKnown = spark.conf().isModifiable("spark.sql.files.ignoredPathSegmentRegex");

    Dataset<Row> read = spark.read().option("ignoredPathSegmentRegex", "^[.]").text(dir + "");

    assertThat(read.collectAsList().stream().map(row -> row.getString(0)).sorted())
        .isEqualTo(isKnown ? List.of("hidden", "plain") : List.of("plain"));
  }

  @Test
  @Tag(NEEDS_SPARK_4)
  void sparksSinglePassAnalyzerReadsNothingUncommitted() {
    dir.put("a.json", json(1));
    Data.start(dir, 7, "append", json(2), "");
    spark.conf().set("spark.sql.analyzer.singlePassResolver.enabledTentatively", "true");

    assertThat(ids(spark.read().json(dir.location()))).containsExactly(1L);
    // It resolves this itself, and the filter alone cannot promise whole jobs.
    assertThatThrownBy(() -> spark.sql("SELECT * FROM text.`" + dir + "`").collectAsList())
        .hasMessageContainingAll("could return a part of a job", "enabledTentatively");
  }

  @Test
  void aCutOffRecordIsAnErrorThatNamesIt() {
    Data.start(dir, 7, "append", json(1), "");
    dir.put("_committed_7", "{\"version\":1,\"sta");

    assertThatThrownBy(() -> spark.read().json(dir.location()))
        .hasMessageContaining("_committed_7");
    assertThatThrownBy(() -> spark.sql("SELECT * FROM json.`" + dir + "`"))
        .hasMessageContaining("FOR_DIRECT_QUERY")
        .hasStackTraceContaining("_committed_7");
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aStreamsLogRulesUntilAnOverwriteReplacesIt(TestStore store) {
    TestDir sink = store.newDir();
    sink.put("logged.json", json(1));
    sink.put("unlogged.json", json(2));
    sink.put("_spark_metadata/0", logEntry(sink, "logged.json"));
    sink.ageAll(Duration.ofMinutes(1));
    spark.sql("CREATE TABLE sink (id LONG) USING json LOCATION '" + sink + "'");
    assertThat(ids(spark.read().json(sink.location()))).containsExactly(1L);
    assertThat(ids(spark.table("sink"))).containsExactly(1L);

    Data.overwriteAndDie(
        sink, 5, json(3), List.of("_spark_metadata", "logged.json", "unlogged.json"));
    if (spark.version().startsWith("3.")) {
      assertThatThrownBy(() -> spark.read().json(sink.location()))
          .hasMessageContaining("run VACUUM first");
      spark.sql("VACUUM '" + sink + "'");
      spark.sql("REFRESH TABLE sink");
    }
    assertThat(ids(spark.read().json(sink.location()))).containsExactly(3L);
    assertThat(ids(spark.table("sink"))).containsExactly(3L);

    sink.ageAll(Duration.ofMinutes(1));
    sink.put("restarted.json", json(4));
    sink.put("_spark_metadata/0", logEntry(sink, "restarted.json"));
    assertThat(ids(spark.read().json(sink.location()))).containsExactly(4L);
  }

  @Test
  void replacedSummaryFilesDoNotSteerInference() {
    rows(spark, 0, 2).write().parquet(dir.location());
    String data = dir.dataFiles().get(0);
    dir.put("_metadata", "stale");
    dir.put("_common_metadata", "stale");
    assertThatThrownBy(() -> spark.read().parquet(dir.location()))
        .hasStackTraceContaining("_common_metadata");

    Data.overwriteAndDie(dir, 5, "", List.of("_common_metadata", "_metadata"));
    dir.delete(fileOf(5));

    assertThat(spark.read().parquet(dir.location()).inputFiles())
        .singleElement()
        .asString()
        .endsWith(data);
  }

  @Test
  void aDirectoryWithNothingCommittedReadsAsEmpty() {
    Data.startGarbage(dir, 7, "p=1");

    assertThat(spark.read().schema(SCHEMA).parquet(dir.location()).collectAsList()).isEmpty();
    assertThatThrownBy(() -> spark.read().parquet(dir.location()))
        .hasMessageContaining("UNABLE_TO_INFER_SCHEMA");
  }

  private static String logEntry(TestDir sink, String name) {
    return ("v1\n{\"path\":\"%s/%s\",\"size\":9,\"isDir\":false,\"modificationTime\":1,"
            + "\"blockReplication\":1,\"blockSize\":1024,\"action\":\"add\"}")
        .formatted(sink, name);
  }
}
