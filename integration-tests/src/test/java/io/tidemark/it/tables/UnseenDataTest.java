package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tidemark.core.CommitFailedException;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.types.StructType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;

/** P10: a job that reads its table removes a file only if the read could have seen all of it. */
class UnseenDataTest {
  private static final String UNSEEN_FILES = "files that its read of the table did not see";

  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();
  private final String t = Catalogs.newName();

  @ParameterizedTest
  @CsvSource({"1, static", "2, static", "1, dynamic"})
  void anAppendAfterAnRddWasMadeFailsTheJob(int partition, String mode) {
    Rows.partitioned(spark, 0, 2, 1, "1").write().partitionBy("p").parquet(dir.location());
    Supplier<DataFrameWriter<Row>> throughAnRdd =
        () -> {
          Dataset<Row> table = spark.read().parquet(dir.location());
          return spark
              .createDataFrame(table.javaRDD(), table.schema())
              .filter("id > 0")
              .write()
              .mode("overwrite")
              .option("partitionOverwriteMode", mode)
              .partitionBy("p");
        };
    DataFrameWriter<Row> stale = throughAnRdd.get();
    Rows.partitioned(spark, 2, 3, 1, "" + partition)
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());

    assertFails(() -> stale.parquet(dir.location()), UNSEEN_FILES, "through an RDD");
    assertThat(Rows.plainIds(dir)).containsExactly(0L, 1L, 2L);

    throughAnRdd.get().parquet(dir.location());
    assertThat(Rows.plainIds(dir)).containsExactly(1L, 2L);
  }

  @Test
  void anAppendWhileAnRddOfTextIsRewrittenSurvives() {
    dir.put("a.json", "{\"id\": 1}\n");
    Dataset<Row> rows =
        spark
            .read()
            .schema("id BIGINT")
            .json(
                spark.createDataset(
                    spark.sparkContext().textFile(dir.location(), 1), Encoders.STRING()));

    Tasks.runAt(rows, "id = 1", task -> dir.put("b.json", "{\"id\": 2}\n"))
        .write()
        .mode("overwrite")
        .json(dir.location());

    assertThat(Rows.ids(spark.read().json(dir.location()))).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anRddOfOnePartitionMayReplaceAnother(boolean isDynamic) {
    Rows.partitioned(spark, 1, 3, 1, "id").write().partitionBy("p").parquet(dir.location());
    Dataset<Row> first = spark.read().parquet(dir.location()).filter("p = 1");
    Dataset<Row> rows =
        spark
            .createDataFrame(first.javaRDD(), first.schema())
            .selectExpr("id + 10 AS id", "2 AS p");

    if (isDynamic) {
      rows.write()
          .mode("overwrite")
          .option("partitionOverwriteMode", "dynamic")
          .partitionBy("p")
          .parquet(dir.location());
    } else {
      rows.drop("p").write().mode("overwrite").parquet(dir + "/p=2");
    }

    assertThat(Rows.plainIds(dir)).containsExactly(1L, 11L);
  }

  @ParameterizedTest
  @EnumSource(Catalogs.class)
  void aPartitionThatTheCatalogLacksFailsTheJob(Catalogs catalog) {
    SparkSession session = catalog.session();
    create(session);
    session.sql("INSERT INTO " + t + " VALUES (1, 1), (42, 1)");
    session
        .sql("SELECT 2L AS id, 2 AS p")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
    String rewrite = "INSERT OVERWRITE %1$s SELECT * FROM %1$s WHERE id <> 42".formatted(t);

    assertFails(() -> session.sql(rewrite), UNSEEN_FILES, dir + "/p=2/part-", "MSCK REPAIR TABLE");
    assertThat(Rows.plainIds(dir)).containsExactly(1L, 2L, 42L);

    session.sql("MSCK REPAIR TABLE " + t);
    session.sql(rewrite);
    assertThat(Rows.plainIds(dir)).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void aPartitionThatTheCatalogLacksMayGoIfItHasNoRows(String format) {
    spark.sql(
        "CREATE TABLE %s (id BIGINT, p INT) USING %s PARTITIONED BY (p) LOCATION '%s'"
            .formatted(t, format, dir));
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (42, 1)");
    spark.range(0).write().format(format).save(dir + "/p=2");
    spark.range(3, 4).write().format(format).save(dir + "/p=3");
    String rewrite = "INSERT OVERWRITE %1$s SELECT * FROM %1$s WHERE id <> 42".formatted(t);

    assertFails(() -> spark.sql(rewrite), UNSEEN_FILES, dir + "/p=3/part-");

    spark.sql("ALTER TABLE " + t + " ADD PARTITION (p = 3)");
    spark.sql(rewrite);
    assertThat(Rows.ids(spark.read().format(format).load(dir.location()))).containsExactly(1L, 3L);
  }

  @ParameterizedTest
  @CsvSource({"SPARKS_OWN, true", "SPARKS_OWN, false", "HIVE, false"})
  void aPartitionThatIsAddedAfterACachedReadSurvives(Catalogs catalog, boolean isEmpty) {
    SparkSession session = catalog.session();
    create(session);
    if (!isEmpty) {
      session.sql("INSERT INTO " + t + " VALUES (1, 1)");
    }
    Dataset<Row> cached = cache(session.table(t).filter("id > 0"));
    insertFromAnotherApplication(session, 2, 2);
    cached.write().mode("overwrite").insertInto(t);
    List<Long> all = isEmpty ? List.of(2L) : List.of(1L, 2L);
    assertThat(Rows.plainIds(dir)).isEqualTo(all);
    assertThat(Rows.ids(session.table(t))).isEqualTo(all);
  }

  @Test
  void aFilterDeletesTheOldRowsOfOtherPartitionsButNoLaterOnes() {
    create(spark);
    spark.sql("INSERT INTO " + t + " VALUES (1, 1), (2, 2)");
    dir.ageAll(Duration.ofMinutes(1));
    Dataset<Row> cached = cache(spark.table(t).filter("p = 1"));
    insertFromAnotherApplication(spark, 3, 2);
    assertFails(
        () -> cached.write().mode("overwrite").insertInto(t),
        UNSEEN_FILES + ", 1 in all",
        "unpersist");

    dir.ageAll(Duration.ofMinutes(1));
    cache(cached.unpersist().filter("true")).write().mode("overwrite").insertInto(t);
    assertThat(Rows.plainIds(dir)).containsExactly(1L);
  }

  @Test
  void aTableDoesNotMoveAwayFromRowsThatACachedReadLacks() {
    create(spark);
    spark.sql("INSERT INTO " + t + " VALUES (1, 1)");
    Dataset<Row> cached = cache(spark.table(t).filter("id > 0"));
    insertFromAnotherApplication(spark, 2, 2);
    String elsewhere = TestStore.LOCAL.newDir().location();
    assertFails(
        () -> cached.write().mode("overwrite").option("path", elsewhere).saveAsTable(t),
        "added rows");
    cached.unpersist();
    assertThat(Rows.ids(spark.table(t))).containsExactly(1L, 2L);
  }

  @Test
  void aCachedReadDoesNotOverwriteItsTableWhereThatHasMovedSince() {
    create(spark);
    spark.sql("INSERT INTO " + t + " VALUES (1, 1)");
    cache(spark.table(t)).createOrReplaceTempView("held");
    TestDir elsewhere = TestStore.LOCAL.newDir();
    Rows.range(spark, 2, 3, 1).write().mode("append").parquet(elsewhere + "/p=2");
    // As another application would, so that this one's cache stays.
    CatalogTable table = Catalogs.entry(spark, t);
    spark
        .sharedState()
        .externalCatalog()
        .alterTable(
            CaseClasses.copy(
                table,
                "storage",
                CaseClasses.copy(
                    table.storage(), "locationUri", Option.apply(elsewhere.path().toUri()))));

    assertFails(
        () ->
            spark
                .table("held")
                .write()
                .mode("overwrite")
                .partitionBy("p")
                .parquet(elsewhere.location()),
        "moved to " + elsewhere);
    spark.catalog().clearCache();
    assertThat(Rows.plainIds(elsewhere)).containsExactly(2L);
  }

  @Test
  void aCachedReadDoesNotGetAnotherColumnsValuesAfterARedefinition() {
    spark.sql(
        "CREATE TABLE %s (id BIGINT, b BIGINT) USING parquet LOCATION '%s'".formatted(t, dir));
    write("parquet", "SELECT 1L AS id, 2L AS a, 3L AS b");
    Dataset<Row> cached = cache(spark.table(t));
    // As another application would, so that this one's cache stays.
    spark
        .sharedState()
        .externalCatalog()
        .alterTable(
            CaseClasses.copy(
                Catalogs.entry(spark, t),
                "schema",
                StructType.fromDDL("id BIGINT, a BIGINT, b BIGINT")));
    spark.catalog().refreshByPath(dir.location());

    Throwable failure = catchThrowable(() -> cached.select("b").first());
    spark.catalog().clearCache();
    assertThat(failure).hasStackTraceContaining("has been replaced or redefined");
  }

  @Test
  void aRefreshDoesNotMakeACachedReadPassForALaterOne() {
    Rows.range(spark, 0, 1, 1).write().mode("append").parquet(dir.location());
    Dataset<Row> read = spark.read().parquet(dir.location());
    Dataset<Row> cached = cache(read.filter("id >= 0"));
    read.filter("id < 5").createOrReplaceTempView("sibling");
    TestDir other = TestStore.LOCAL.newDir();
    Rows.range(spark, 1, 2, 1).write().mode("append").parquet(other.location());
    dir.put("late.parquet", other.readBytes(other.dataFiles().get(0)));
    spark.catalog().refreshTable("sibling");

    Throwable failure =
        catchThrowable(() -> cached.write().mode("overwrite").parquet(dir.location()));
    assertThat(Rows.plainIds(dir)).as("after %s", failure).containsExactly(0L, 1L);
  }

  @Test
  void filesThatSparkPassesOverFailTheJob() {
    Rows.partitioned(spark, 0, 1, 1, "1")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
    dir.put("beside.parquet", dir.readBytes(dir.dataFiles().get(0)));
    assertFails(
        () -> rewrite(spark.read().parquet(dir.location()), "parquet"),
        UNSEEN_FILES,
        "beside.parquet");

    dir.put("p=1/other.name", dir.readBytes("beside.parquet"));
    dir.delete("beside.parquet");
    Dataset<Row> filtered =
        spark.read().option("pathGlobFilter", "*.parquet").parquet(dir.location());
    assertFails(() -> rewrite(filtered, "parquet"), UNSEEN_FILES, "other.name");
    assertThat(dir.dataFiles()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro", "json", "csv"})
  void aColumnThatTheReadLacksFailsTheJob(String format) {
    write(format, "SELECT 1L AS id");
    write(format, "SELECT 2L AS id, 2L AS tax");
    DataFrameReader reader = spark.read().format(format).option("header", true);
    List<String> files = dir.dataFiles();
    assertFails(
        () -> rewrite(reader.schema("id BIGINT").load(dir.location()), format),
        "did not see: tax, in ");
    assertThat(dir.dataFiles()).isEqualTo(files);

    rewrite(reader.schema("id BIGINT, tax BIGINT").load(dir.location()).drop("tax"), format);
    assertThat(Rows.ids(reader.schema("id BIGINT").load(dir.location())))
        .as("left out by choice")
        .containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"json | {\"id\":1,\"userId\":7} | userId", "csv | \ufeffid,userid;1,2,;3,4,5 | _c2"})
  void soDoesAValueThatATextParserPassesOver(String format, String lines, String column) {
    dir.put("a." + format, lines.replace(';', '\n'));
    Dataset<Row> read =
        spark
            .read()
            .schema("id INT, userid INT")
            .option("header", true)
            .format(format)
            .load(dir.location());
    assertFails(() -> rewrite(read, format), "did not see: " + column + ", in ");
  }

  @Test
  void aReadOfOnePartitionDoesNotVouchForTheColumnsOfAnother() {
    spark
        .sql("SELECT 1L AS id, 5 AS tax, explode(array(1, 2)) AS p")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
    Dataset<Row> narrow = spark.read().schema("id BIGINT").parquet(dir + "/p=1");
    assertFails(
        () -> rewrite(narrow.unionByName(spark.read().parquet(dir + "/p=2"), true), "parquet"),
        "tax, in " + dir + "/p=1/");
  }

  @Test
  void aFileWithoutRowsBesideThePartitionsIsNoLoss() {
    write("parquet", "SELECT 1L AS id LIMIT 0");
    Rows.partitioned(spark, 0, 1, 1, "1")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
    rewrite(spark.read().parquet(dir.location()), "parquet");
    assertThat(Rows.plainIds(dir)).containsExactly(0L);
  }

  @Test
  void soDoesANestedFieldThatInferenceMissed() {
    write("parquet", "SELECT 1L AS id, array(named_struct('a', 1, 'b', 1)) AS s");
    write("parquet", "SELECT 2L AS id, array(named_struct('a', 2, 'c', 2)) AS s");
    assertFails(
        () -> rewrite(spark.read().parquet(dir.location()), "parquet"),
        "did not see: s.",
        "mergeSchema");

    rewrite(
        spark.read().option("mergeSchema", true).parquet(dir.location()).selectExpr("s.a[0] AS id"),
        "parquet");
    assertThat(Catalogs.rows(spark, "SELECT * FROM parquet.`" + dir + "`"))
        .containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLoserOfARaceIsToldSoThoughItsInputIsGone(boolean shuffles) {
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(dir.location());
    Dataset<Row> read = spark.read().parquet(dir.location());
    rewrite(
        Sparks.tidemark().read().parquet(dir.location()).selectExpr("id + 10 AS id"), "parquet");
    String winner = Catalogs.newest(spark, "'" + dir + "'");
    spark.conf().set("spark.sql.adaptive.enabled", true);

    assertFails(
        () -> rewrite(shuffles ? read.distinct() : read, "parquet"),
        "transaction " + winner,
        "can be run again");
    dir.ageAll(Duration.ofHours(2));
    spark.sql("VACUUM '" + dir + "'");
    assertFails(() -> rewrite(read, "parquet"), "something replaced or deleted part-");
    assertThat(Rows.plainIds(dir)).containsExactly(10L, 11L);
  }

  @Test
  void soIsAReplacementThatMovesTheTable() {
    spark.sql("CREATE TABLE %s USING parquet LOCATION '%s' AS SELECT 1L AS id".formatted(t, dir));
    spark.read().parquet(dir.location()).createOrReplaceTempView("held");
    rewrite(Sparks.tidemark().sql("SELECT 2L AS id"), "parquet");
    String winner = Catalogs.newest(spark, "'" + dir + "'");
    String move =
        "CREATE OR REPLACE TABLE %s USING parquet LOCATION '%s' AS SELECT * FROM held"
            .formatted(t, TestStore.LOCAL.newDir());

    assertFails(() -> spark.sql(move), "transaction " + winner, "can be run again");
    spark.catalog().refreshTable(t);
    assertThat(Rows.ids(spark.table(t))).containsExactly(2L);
  }

  private void create(SparkSession session) {
    session.sql(
        "CREATE TABLE %s (id BIGINT, p INT) USING parquet PARTITIONED BY (p) LOCATION '%s'"
            .formatted(t, dir));
  }

  /** A write through Spark would refresh this application's cache. */
  private void insertFromAnotherApplication(SparkSession session, long id, int p) {
    TestDir other = TestStore.LOCAL.newDir();
    Rows.partitioned(session, id, id + 1, 1, Integer.toString(p))
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(other.location());
    other.files().stream()
        .filter(name -> !name.endsWith(".crc"))
        .forEach(name -> dir.put(name, other.readBytes(name)));
    session
        .sharedState()
        .externalCatalog()
        .createPartitions(
            "default",
            t,
            Scala.seq(
                List.of(
                    new CatalogTablePartition(
                        Scala.map(Map.of("p", Integer.toString(p))),
                        CaseClasses.copy(
                            Catalogs.entry(session, t).storage(), "locationUri", Option.empty()),
                        Scala.map(Map.of()),
                        0,
                        0,
                        Option.empty()))),
            /* ignoreIfExists= */ true);
  }

  private static Dataset<Row> cache(Dataset<Row> rows) {
    rows.cache().count();
    return rows;
  }

  private void write(String format, String query) {
    spark
        .sql(query)
        .write()
        .mode("append")
        .option("header", true)
        .format(format)
        .save(dir.location());
  }

  private void rewrite(Dataset<Row> rows, String format) {
    rows.write().mode("overwrite").option("header", true).format(format).save(dir.location());
  }

  private static void assertFails(ThrowingCallable job, String... words) {
    assertThatThrownBy(job)
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContainingAll(words);
  }
}
