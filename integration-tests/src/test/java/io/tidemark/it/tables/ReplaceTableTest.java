package io.tidemark.it.tables;

import static io.tidemark.it.tables.Catalogs.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.spark.internal.EarlyRules;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Each way of replacing or emptying a table, on both catalogs. */
@ParameterizedClass
@MethodSource("io.tidemark.it.tables.Catalogs#underTest")
class ReplaceTableTest {
  private final Catalogs catalog;
  private final SparkSession spark;
  private final String t = Catalogs.newName();

  ReplaceTableTest(Catalogs catalog) {
    this.catalog = catalog;
    this.spark = catalog.session();
  }

  @Test
  void theOldTableIsReadableWhileTheJobRunsAndWholeIfItFails() {
    Rows.partitioned(spark, 0, 4, 1, "id % 2").write().partitionBy("p").saveAsTable(t);
    List<String> before = describe(spark, t);
    Dataset<Row> other = spark.range(10, 14, 1, 2).selectExpr("string(id) AS name", "id");
    Tasks.failAt(other, "id = 13").createOrReplaceTempView("failing");

    assertThatThrownBy(
            () -> spark.table("failing").write().mode("overwrite").format("json").saveAsTable(t))
        .hasStackTraceContaining(Tasks.FAILURE);
    assertThatThrownBy(
            () -> spark.sql("CREATE OR REPLACE TABLE " + t + " USING orc AS SELECT * FROM failing"))
        .hasStackTraceContaining(Tasks.FAILURE);
    assertThatThrownBy(() -> spark.table("failing").writeTo(t).using("parquet").createOrReplace())
        .hasStackTraceContaining(
            EarlyRules.areLateIn(spark) ? "does not support REPLACE TABLE" : Tasks.FAILURE);
    assertThat(describe(spark, t)).isEqualTo(before);

    try (Gate gate = new Gate()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () ->
                  Tasks.blockAt(other, "id = 13", gate)
                      .write()
                      .mode("overwrite")
                      .format("json")
                      .saveAsTable(t));
      gate.awaitArrivals(1);
      assertThat(Rows.ids(spark.table(t))).isEqualTo(Rows.ids(0, 4));
      gate.open();
      job.join();
    }
    assertThat(rows(spark, "TABLE " + t)).containsExactly("10 10", "11 11", "12 12", "13 13");
    assertThat(spark.sql("SHOW TABLES LIKE '" + t + "*'").count()).isOne();
  }

  @Test
  void theEntryIsWhatStockSparkWouldHaveMade() {
    SparkSession stock = catalog.stock();
    String theirs = Catalogs.newName();
    List<BiFunction<DataFrameWriter<Row>, String, DataFrameWriter<Row>>> layouts =
        List.of(
            (writer, dir) -> writer.partitionBy("p"),
            (writer, dir) -> writer.partitionBy("p"),
            (writer, dir) -> writer.format("csv").option("Header", "true").partitionBy("q", "p"),
            (writer, dir) ->
                writer.format("orc").bucketBy(2, "id").sortBy("id").option("path", dir),
            (writer, dir) -> writer.partitionBy("p").option("path", dir),
            (writer, dir) ->
                writer
                    .partitionBy("p")
                    .option("path", dir)
                    .option("partitionOverwriteMode", "dynamic"),
            (writer, dir) -> writer);
    String dir = TestStore.LOCAL.newDir().location();
    int round = 0;
    for (BiFunction<DataFrameWriter<Row>, String, DataFrameWriter<Row>> layout : layouts) {
      String query = "SELECT id + %d AS p, id, 'x' AS q FROM range(0, 2, 1, 1)".formatted(round++);
      layout.apply(spark.sql(query).write().mode("overwrite"), dir + "/" + t).saveAsTable(t);
      layout
          .apply(stock.sql(query).write().mode("overwrite"), dir + "/" + theirs)
          .saveAsTable(theirs);
      assertThat(describe(spark, t)).as("round %d", round).isEqualTo(describe(stock, theirs));
    }
  }

  @Test
  void sqlReplacesATableFromItself() {
    assertThatThrownBy(() -> spark.sql("REPLACE TABLE " + t + " USING parquet AS SELECT 1 AS id"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    spark.sql("CREATE OR REPLACE TABLE " + t + " USING parquet AS SELECT id FROM range(3)");
    spark.sql("CACHE TABLE " + t);
    spark.sql(
        "REPLACE TABLE %1$s USING orc PARTITIONED BY (odd) COMMENT 'new' TBLPROPERTIES (a = 'b') AS SELECT id % 2 AS odd, id FROM %1$s"
            .replace("%1$s", t));
    assertThat(rows(spark, "TABLE " + t)).containsExactly("0 0", "1 1", "2 0");
    assertThat(describe(spark, t))
        .contains("Comment new ", "odd=0", "odd=1")
        .noneMatch(line -> line.contains("tidemark"));
    assertThat(catalog.properties(spark, t)).containsExactly("a b");

    spark.table(t).filter("odd = 0").write().mode("overwrite").saveAsTable(t);
    assertThat(rows(spark, "TABLE " + t)).containsExactly("0 0", "2 0");
    String location = Catalogs.location(spark, t);
    spark.sql("DROP TABLE " + t);
    assertThat(new File(URI.create(location))).as("it is still a managed table").doesNotExist();
  }

  @Test
  void anUnchangedDefinitionKeepsItsEntry() {
    String replace =
        "CREATE OR REPLACE TABLE "
            + t
            + " USING parquet PARTITIONED BY (p) AS SELECT %1$d id, %1$d p";
    spark.sql(replace.formatted(1));
    List<String> calls = new ArrayList<>();
    ExternalCatalogEventListener listener = event -> calls.add(event.getClass().getSimpleName());

    spark.sharedState().externalCatalog().addListener(listener);
    try {
      spark.sql(replace.formatted(2));
    } finally {
      spark.sharedState().externalCatalog().removeListener(listener);
    }

    assertThat(calls).noneMatch(call -> call.matches("(Create|Drop|Rename)Table.*"));
    assertThat(rows(spark, "TABLE " + t)).containsExactly("2 2");
    assertThat(rows(spark, "SHOW PARTITIONS " + t)).containsExactly("p=2");
  }

  @Test
  void aFailedSaveAsTableLeavesPartitionsAndStatisticsAsTheyWere() {
    TestDir elsewhere = TestStore.LOCAL.newDir();
    spark.sql("CREATE TABLE " + t + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    spark.sql("ALTER TABLE %s ADD PARTITION (p = 2) LOCATION '%s'".formatted(t, elsewhere));
    spark.sql("ALTER TABLE " + t + " ADD PARTITION (p = 3)");
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2)");
    spark.sql("ANALYZE TABLE " + t + " COMPUTE STATISTICS");
    List<String> before = describe(spark, t);
    Dataset<Row> failing = Tasks.failAt(Rows.range(spark, 0, 2, 1), "id = 1");

    assertThatThrownBy(() -> failing.write().mode("overwrite").saveAsTable(t))
        .hasStackTraceContaining(Tasks.FAILURE);

    assertThat(describe(spark, t)).isEqualTo(before).contains("2 2", "p=3");
  }

  @Test
  void onlyPartitionsWithVisibleFilesAreRegistered() throws IOException {
    spark.sql("CREATE TABLE " + t + " (id BIGINT, p STRING) USING parquet PARTITIONED BY (p)");
    spark.sql("INSERT INTO " + t + " VALUES (1, 'keyed'), (2, 'temporary'), (3, 'dotted')");
    Path table = Path.of(URI.create(Catalogs.location(spark, t)).getPath());
    Rows.range(spark, 4, 5, 1)
        .write()
        .mode("append")
        .option("tidemark.key", "k")
        .parquet(table + "/p=keyed");
    Files.createDirectories(table.resolve("p=temporary/_temporary/0"));
    Files.createFile(table.resolve("p=dotted/.keep"));
    Files.createDirectories(table.resolve("p=empty"));

    spark.sql("REPLACE TABLE " + t + " USING parquet PARTITIONED BY (p) AS SELECT 5 AS id, 5 AS p");

    assertThat(rows(spark, "SHOW PARTITIONS " + t)).containsExactly("p=5");
    assertThat(rows(spark, "TABLE " + t)).containsExactly("5 5");
    spark.sql("MSCK REPAIR TABLE " + t);
    assertThat(rows(spark, "SHOW PARTITIONS " + t)).doesNotContain("p=keyed", "p=temporary");
  }

  @Test
  void aLocationWithOtherDataIsNotReplacedAndNeitherIsAView() {
    TestDir other = TestStore.LOCAL.newDir();
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(other.location());
    assertThatThrownBy(
            () ->
                spark.sql(
                    "CREATE OR REPLACE TABLE %s USING parquet LOCATION '%s' AS SELECT 7L AS id"
                        .formatted(t, other.location())))
        .hasMessageContaining("non-empty directory");
    assertThat(Rows.committedIds(other)).isEqualTo(Rows.ids(0, 2));

    spark.sql("CREATE VIEW " + t + " AS SELECT 1 AS id");
    assertThatThrownBy(
            () -> spark.sql("CREATE OR REPLACE TABLE " + t + " USING parquet AS SELECT 2 AS id"))
        .hasMessageContaining("Drop it first");
  }

  @Test
  void nobodyReadsTheNewFilesByTheOldDefinition() {
    Rows.range(spark, 0, 2, 1).write().saveAsTable(t);
    SparkSession other = spark.newSession();
    Dataset<Row> held = other.table(t);
    spark.sql("CREATE OR REPLACE TABLE " + t + " USING parquet AS SELECT 'a' AS name");

    assertThatThrownBy(() -> held.filter("id IS NULL").count())
        .hasMessageContaining("has been replaced or redefined");
    other.sql("INSERT INTO " + t + " VALUES ('b')");
    assertThat(rows(other, "SELECT name FROM " + t)).containsExactly("a", "b");
  }

  @Test
  void anAppendThatNoLongerFitsFailsAndOneThatDoesSurvives() {
    Rows.range(spark, 0, 2, 1).write().saveAsTable(t);
    assertThat(appendAround("SELECT id, 'more' AS note FROM range(1)")).isNull();
    assertThat(rows(spark, "TABLE " + t)).containsExactly("0 more", "10 null", "11 null");

    spark.sql("CREATE OR REPLACE TABLE " + t + " USING parquet AS SELECT 0L AS id");
    assertThat(appendAround("SELECT 'a' AS id")).hasStackTraceContaining("took its place");
    assertThat(rows(spark, "TABLE " + t)).containsExactly("a");
  }

  @Test
  void truncateIsOneTransactionThatHonoursRetention() {
    assumeTrue(catalog.hasManagedTables());
    spark.sql(
        "CREATE TABLE "
            + t
            + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p) TBLPROPERTIES ('tidemark.retain-replaced' = '1h')");
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2), (3, 3)");
    Dataset<Row> reading = spark.read().parquet(Catalogs.location(spark, t));

    spark.sql("TRUNCATE TABLE " + t + " PARTITION (p = 1)");
    assertThat(Rows.ids(spark.table(t))).containsExactly(2L, 3L);
    spark.sql("TRUNCATE TABLE " + t);
    assertThat(spark.table(t).count()).isZero();
    assertThat(Rows.ids(reading)).containsExactly(1L, 2L, 3L);
    assertThat(rows(spark, "SHOW PARTITIONS " + t)).containsExactly("p=1", "p=2", "p=3");
    assertThat(
            spark.sql("DESCRIBE HISTORY " + t).select("operation", "files_removed").collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly("truncate 2", "truncate 1", "append 0");
    assertThatThrownBy(() -> spark.sql("TRUNCATE TABLE " + t + " PARTITION (p = 9)"))
        .hasMessageContaining("PARTITIONS_NOT_FOUND");
  }

  @Test
  void truncateKeepsPermissionsAndMindsNoMissingDirectory() throws IOException {
    assumeTrue(catalog.hasManagedTables());
    spark.sql("CREATE TABLE " + t + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2)");
    Path table = Path.of(URI.create(Catalogs.location(spark, t)).getPath());
    Set<PosixFilePermission> own = PosixFilePermissions.fromString("rwx------");
    Files.setPosixFilePermissions(table.resolve("p=1"), own);
    FileUtils.deleteDirectory(table.resolve("p=2").toFile());

    spark.sql("TRUNCATE TABLE " + t);

    assertThat(spark.table(t).count()).isZero();
    assertThat(Files.getPosixFilePermissions(table.resolve("p=1"))).isEqualTo(own);
  }

  @Test
  void revertBringsBackRowsPartitionsAndTheDefinition() {
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql(
        "CREATE TABLE " + t + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p) COMMENT 'old'");
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2)");
    List<String> before = describe(spark, t);

    for (String statement :
        List.of(
            "INSERT OVERWRITE %s VALUES (3, 3)",
            "INSERT INTO %s VALUES (4, 4)",
            "TRUNCATE TABLE %s",
            "CREATE OR REPLACE TABLE %s USING json AS SELECT 'a' AS name")) {
      if (statement.startsWith("TRUNCATE") && !catalog.hasManagedTables()) {
        continue;
      }
      spark.sql(statement.formatted(t));
      String id = Catalogs.newest(spark, t);
      assertThat(spark.sql("REVERT TRANSACTION " + id + " ON " + t).first().getBoolean(1))
          .isFalse();
      assertThat(spark.sql("REVERT TRANSACTION " + id + " ON " + t).first().getBoolean(1))
          .as("already reverted")
          .isTrue();
      assertThat(describe(spark, t)).as(statement).isEqualTo(before);
    }

    spark.sql("CREATE OR REPLACE TABLE " + t + " USING json AS SELECT 'a' AS name");
    String id = Catalogs.newest(spark, t);
    assertThatThrownBy(
            () ->
                spark.sql(
                    "REVERT TRANSACTION %s ON '%s'".formatted(id, Catalogs.location(spark, t))))
        .hasMessageContaining("ON <table>");
    spark.sql("INSERT INTO " + t + " VALUES ('b')");
    assertThatThrownBy(() -> spark.sql("REVERT TRANSACTION " + id + " ON " + t))
        .hasMessageContaining("do not fit");
    assertThat(rows(spark, "TABLE " + t)).containsExactly("a", "b");
  }

  @Test
  void aMoveDeletesNothingOfTheNewTable() throws IOException {
    Rows.range(spark, 0, 2, 1).write().saveAsTable(t);
    java.nio.file.Path link = Scratch.newDirectory("links").resolve("link");
    Files.createSymbolicLink(
        link, java.nio.file.Path.of(URI.create(Catalogs.location(spark, t))).getParent());
    Rows.range(spark, 2, 4, 1)
        .write()
        .mode("overwrite")
        .option("path", link + "/" + t)
        .saveAsTable(t);
    assertThat(Rows.ids(spark.table(t))).as("one directory with two names").containsExactly(2L, 3L);

    String other = Catalogs.newName();
    String to = TestStore.LOCAL.newDir().location();
    spark.sql("CREATE TABLE " + other + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    spark.sql("ALTER TABLE %s ADD PARTITION (p = 2) LOCATION '%s/p=2'".formatted(other, to));
    spark.sql("INSERT INTO " + other + " VALUES (1, 1), (2, 2)");
    spark
        .sql("VALUES (3L, 1), (4L, 2)")
        .toDF("id", "p")
        .write()
        .mode("overwrite")
        .partitionBy("p")
        .option("path", to)
        .saveAsTable(other);
    assertThat(Rows.ids(spark.table(other)))
        .as("an old partition at the new place")
        .containsExactly(3L, 4L);
  }

  @Test
  void aManagedTableThatARevertHasDefinedElsewhereMovesHomeWithItsNewRows() {
    TestDir elsewhere = TestStore.LOCAL.newDir();
    spark.sql("CREATE TABLE " + t + " (id INT) USING parquet");
    spark.sql("ALTER TABLE %s SET LOCATION '%s'".formatted(t, elsewhere));
    spark.sql("INSERT INTO " + t + " VALUES (1)");
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql("REPLACE TABLE %s USING json LOCATION '%s' AS SELECT 2 id".formatted(t, elsewhere));
    spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, t) + " ON " + t);
    spark.conf().unset("tidemark.retain-replaced");

    spark.sql("REPLACE TABLE " + t + " USING parquet AS SELECT id + 2 AS id FROM " + t);

    assertThat(rows(spark, "TABLE " + t)).containsExactly("3");
    assertThat(elsewhere.files()).isEmpty();
  }

  @Test
  void aMoveFailsIfItsReadByPathHasMissedAnAppend() {
    Rows.range(spark, 0, 2, 1).write().saveAsTable(t);
    Dataset<Row> read = spark.read().parquet(Catalogs.location(spark, t));
    Rows.range(spark, 2, 3, 1).write().insertInto(t);

    assertThatThrownBy(
            () ->
                read.write()
                    .mode("overwrite")
                    .option("path", TestStore.LOCAL.newDir().location())
                    .saveAsTable(t))
        .hasMessageContaining("moving the table from");
    assertThat(Rows.ids(spark.table(t))).isEqualTo(Rows.ids(0, 3));
  }

  @Test
  void aRevertLeavesADroppedPartitionDropped() {
    spark.conf().set("tidemark.retain-replaced", "1h");
    String definition =
        "TABLE %s USING parquet PARTITIONED BY (p) LOCATION '%s' AS SELECT "
            .formatted(t, TestStore.LOCAL.newDir().location());
    spark.sql("CREATE " + definition + "id, id AS p FROM range(2)");
    spark.sql("ALTER TABLE " + t + " DROP PARTITION (p = 1)");
    assertThat(
            spark.sql("EXPLAIN REPLACE " + definition + "'a' AS name, 5 AS p").first().getString(0))
        .doesNotContain("does not support");
    spark.sql("REPLACE " + definition + "'a' AS name, 5 AS p");

    spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, t) + " ON " + t);

    assertThat(rows(spark, "TABLE " + t)).containsExactly("0 0");
  }

  @Test
  void aMultiInsertWhoseBranchesWouldLoseRowsIsRefused() {
    Rows.range(spark, 0, 2, 1).write().saveAsTable(t);

    assertThatThrownBy(
            () ->
                spark.sql(
                    "FROM %1$s INSERT OVERWRITE %1$s SELECT * WHERE id = 0 INSERT INTO %1$s SELECT * WHERE id = 1"
                        .formatted(t)))
        .hasMessageContaining("UNSUPPORTED_OVERWRITE");
    spark.conf().set("tidemark.key", "k");
    String branch = " INSERT INTO " + t + " SELECT id";
    assertThatThrownBy(() -> spark.sql("FROM range(2)" + branch + branch))
        .hasMessageContaining("two branches");
    assertThat(Rows.ids(spark.table(t))).isEqualTo(Rows.ids(0, 2));
  }

  /** Returns what an append failed with, across which the table was replaced. */
  private Throwable appendAround(String query) {
    try (Gate gate = new Gate()) {
      CompletableFuture<Void> append =
          Tasks.inBackground(
              () ->
                  Tasks.blockAt(Rows.range(spark, 10, 12, 1), "id = 11", gate)
                      .write()
                      .insertInto(t));
      gate.awaitArrivals(1);
      spark.sql("CREATE OR REPLACE TABLE " + t + " USING parquet AS " + query);
      gate.open();
      return catchThrowable(append::join);
    }
  }

  /** The entry, partitions and rows, without the name and the times. */
  static List<String> describe(SparkSession spark, String table) {
    List<String> lines = new ArrayList<>(rows(spark, "DESCRIBE EXTENDED " + table));
    lines.removeIf(line -> line.matches("(Created Time|Last Access).*"));
    if (Catalogs.entry(spark, table).partitionColumnNames().nonEmpty()) {
      lines.addAll(rows(spark, "SHOW PARTITIONS " + table));
    }
    lines.addAll(rows(spark, "TABLE " + table));
    return lines.stream()
        .map(line -> line.replace(table, "t").replaceFirst("file:.*/warehouse[^/]*/", ""))
        .toList();
  }
}
