package io.tidemark.it.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.tidemark.commit.TidemarkMapredCommitter;
import io.tidemark.commit.TidemarkOutputFormat;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.table.ReleasedKey;
import io.tidemark.table.TidemarkTable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Observation;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** P11: of all jobs with one key and one output, at most one commits. */
class KeysTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();

  @Test
  void aDuplicateDoesNoWorkAndSaysSoHoweverLateItComes() throws IOException {
    String key = "daily/../${user.name} 'é'\n";
    write(Rows.range(spark, 0, 2, 1), key).parquet(dir.location());
    String id = Catalogs.newest(spark, "'" + dir.location() + "'");
    write(Rows.range(spark, 2, 4, 1), "an earlier day").mode("overwrite").parquet(dir.location());
    dir.ageAll(Duration.ofHours(2));
    TidemarkTable.of(dir.location()).vacuum().execute();
    assertThat(dir.files()).noneMatch(file -> file.contains("_committed_"));

    try (LogCapture log = new LogCapture()) {
      for (String mode : List.of("append", "overwrite", "error")) {
        write(Tasks.failAt(Rows.range(spark, 0, 2, 1).repartition(2), "true"), key)
            .mode(mode)
            .parquet(dir.location());
      }
      assertThat(log.lines())
          .filteredOn(line -> line.startsWith("WARN Nothing was written"))
          .hasSize(3)
          .allMatch(line -> line.contains(id) && line.contains("${user.name} 'é'\\u000a"));
    }
    assertThat(Rows.plainIds(dir)).containsExactly(2L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "error"})
  void aRetryTakesThePlaceOfAnOpenJobAndDeletesWhatItLeft(String mode) {
    TestDir out = dir.resolve("out");
    try (PausedJob first =
        new PausedJob(
            out,
            Rows.range(spark, 0, 4, 2),
            "id = 2",
            1,
            rows -> write(rows, "k").mode(mode).parquet(out.location()))) {
      write(Rows.range(spark, 0, 4, 1), "k").mode(mode).parquet(out.location());
      assertThat(out.dataFiles()).hasSize(1);
      first.finish(); // As a duplicate.
    }
    assertThat(Rows.plainIds(out)).isEqualTo(Rows.ids(0, 4));
  }

  @Test
  void aFailedJobLeavesItsKeyFreeAndEachOutputHasItsOwn() {
    assertThatThrownBy(
            () ->
                write(Tasks.failAt(Rows.range(spark, 0, 2, 1), "id = 1"), "k")
                    .parquet(dir.location() + "/day=1"))
        .hasStackTraceContaining(Tasks.FAILURE);
    write(Rows.range(spark, 0, 2, 1), "k").parquet(dir.location() + "/day=1");
    write(Rows.range(spark, 2, 4, 1), "k").parquet(dir.location() + "/day=2");
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 4));
  }

  @Test
  void deltasOptionsAreASequence() {
    for (long version : List.of(1L, 1L, 0L, 5L, 3L)) {
      Rows.range(spark, version, version + 1, 1)
          .write()
          .mode("append")
          .option("txnAppId", "app")
          .option("txnversion", version)
          .parquet(dir.location());
    }
    assertThat(Rows.plainIds(dir)).containsExactly(1L, 5L);
    assertThat(dir.files()).filteredOn(file -> file.startsWith("_tidemark/")).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(Catalogs.class)
  void tablesDoNotKeepTheKeyOfTheirFirstWrite(Catalogs catalog) {
    SparkSession session = catalog.session();
    String t = Catalogs.newName();
    // Before Spark 4.1, saveAsTable refuses an existing table by itself.
    for (String mode :
        List.of(
            "append",
            "append",
            "overwrite",
            session.version().startsWith("3.") ? "ignore" : "error")) {
      write(Rows.partitioned(session, 0, 2, 1, "id"), "first")
          .option("userMetadata", "note")
          .mode(mode)
          .partitionBy("p")
          .saveAsTable(t);
    }
    write(Rows.partitioned(session, 2, 3, 1, "id"), "second").partitionBy("p").saveAsTable(t);
    session.sql("INSERT INTO " + t + " VALUES (3, 3)");
    assertThat(Rows.ids(session.table(t))).isEqualTo(Rows.ids(0, 4));
    assertThat(Catalogs.entry(session, t).storage().properties().mkString())
        .doesNotContain("first", "note");
    assertThat(
            session
                .sql("DESCRIBE HISTORY " + t)
                .where("state != 'duplicate'")
                .select("key", "user_metadata")
                .collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly("null null", "second null", "first note");
  }

  @Test
  void theSessionsKeyServesSqlAndInsertIntoOncePerOutput() {
    spark.sql("CREATE TABLE t (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    if (!spark.version().startsWith("3.")) { // Its SQL has no options.
      spark.sql("INSERT INTO t WITH (`tidemark.key` = 'run 1') PARTITION (p = 0) VALUES (0)");
    }
    spark.sql("SET tidemark.key = run 1");
    spark.sql(
        "INSERT INTO t PARTITION (p = 0) VALUES (0)"); // As in the application that retries it.
    spark.sql("INSERT INTO t PARTITION (p = 1) VALUES (1)");
    spark.sql("SELECT 2L, 2").write().insertInto("t");
    assertThatThrownBy(() -> spark.sql("INSERT INTO t VALUES (3, 3)"))
        .hasMessageContaining("Set another key");
    assertThat(Rows.ids(spark.table("t"))).isEqualTo(Rows.ids(0, 3));
  }

  @Test
  void theSessionsVersionServesOnceAndANewSessionMayRetryIt() {
    String t = Catalogs.newName();
    spark.sql("CREATE TABLE " + t + " (id BIGINT) USING parquet");
    for (List<String> settings :
        List.of(
            List.of("tidemark.key = k"),
            List.of("`tidemark.txn-app-id` = app", "`tidemark.txn-version` = 1"))) {
      SparkSession first = spark.newSession();
      SparkSession retry = spark.newSession();
      for (SparkSession session : List.of(first, retry)) {
        settings.forEach(setting -> session.sql("SET " + setting));
        session.sql("INSERT INTO " + t + " VALUES (" + settings.size() + ")");
      }
      assertThatThrownBy(() -> first.sql("INSERT INTO " + t + " VALUES (9)"))
          .hasMessageContaining("would be skipped");
    }
    assertThat(Rows.ids(spark.table(t))).containsExactly(1L, 2L);
  }

  @Test
  void theSessionsKeyDoesNotServeAgainOnceItsTableHasMoved() {
    String create = "CREATE OR REPLACE TABLE t USING parquet LOCATION '%s' AS SELECT 0L AS id";
    spark.sql(create.formatted(dir + "/first"));
    SparkSession keyed = spark.newSession();
    keyed.sql("SET tidemark.key = k");
    keyed.sql("INSERT INTO t VALUES (1)");
    spark.sql(create.formatted(dir + "/second"));
    keyed.catalog().refreshTable("t");
    assertThatThrownBy(() -> keyed.sql("INSERT INTO t VALUES (2)"))
        .hasMessageContaining("Set another key");
  }

  @Test
  void aDuplicateAnswersItsObservation() {
    for (int run = 0; run < 2; run++) {
      Observation rows = new Observation();
      write(Rows.range(spark, 0, 3, 1).observe(rows, functions.count("id").as("rows")), "k")
          .parquet(dir.location());
      assertThat(assertTimeoutPreemptively(Duration.ofMinutes(1), rows::getAsJava))
          .isEqualTo(Map.of("rows", 3L));
    }
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 3));
  }

  @Test
  void aRevertFreesTheKeyAndItsRevertTakesItBack() {
    String path = "'" + dir + "'";
    spark.conf().set("tidemark.retain-replaced", "1h");
    write(Rows.range(spark, 0, 1, 1), "k").parquet(dir.location());
    String undo = revert(Catalogs.newest(spark, path));
    write(Rows.range(spark, 1, 2, 1), "k").parquet(dir.location());
    assertThat(Rows.committedIds(dir)).containsExactly(1L);

    assertThatThrownBy(() -> revert(undo)).hasMessageContaining("the rows would be there twice");
    revert(Catalogs.newest(spark, path));
    revert(undo);
    dir.ageAll(Duration.ofHours(2));
    spark.sql("VACUUM " + path);
    write(Rows.range(spark, 2, 3, 1), "k").parquet(dir.location());
    assertThat(Rows.plainIds(dir)).containsExactly(0L);
  }

  @Test
  void aRevertedVersionIsWrittenAgainAndALowerOneIsAnError() {
    writeVersion(1, 10);
    writeVersion(2, 20);
    revert(Catalogs.newest(spark, "'" + dir + "'"));
    assertThatThrownBy(() -> writeVersion(1, 11)).hasMessageContaining("give a version from 2 up");
    writeVersion(2, 21);
    writeVersion(2, 22);
    writeVersion(1, 12);
    assertThat(Rows.plainIds(dir)).containsExactly(10L, 21L);
  }

  @Test
  void releaseKeyFreesOneKeyInEachOutputAndKeepsTheRows() throws IOException {
    String key = "it's k";
    write(Rows.range(spark, 0, 1, 1), key).parquet(dir + "/day=1");
    String holder = Catalogs.newest(spark, "'" + dir + "'");
    write(Rows.range(spark, 1, 2, 1), key).parquet(dir + "/day=2");
    write(Rows.range(spark, 2, 3, 1), "other").parquet(dir + "/day=1");

    assertThat(Catalogs.rows(spark, "RELEASE KEY 'it\\'s k' ON '" + dir + "/day=1'"))
        .containsExactly(dir + "/day=1 it's k " + holder);
    assertThat(TidemarkTable.of(dir.location()).releaseKey(key))
        .map(ReleasedKey::output)
        .containsExactly(dir + "/day=2");
    assertThat(spark.sql("RELEASE KEY ? ON ?", new Object[] {key, dir.location()}).count())
        .isZero();
    assertThatThrownBy(() -> spark.sql("RELEASE KEY k ON t"))
        .hasMessageContaining("a key in quotes");

    for (int run = 0; run < 2; run++) {
      write(Rows.range(spark, 3, 4, 1), key).parquet(dir + "/day=1");
      write(Rows.range(spark, 9, 10, 1), "other").parquet(dir + "/day=1");
    }
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 4));
  }

  @Test
  void rddJobsTakeItFromTheirConfiguration() {
    for (int run = 0; run < 2; run++) {
      JobConf conf = new JobConf(spark.sparkContext().hadoopConfiguration());
      conf.setOutputCommitter(TidemarkMapredCommitter.class);
      conf.set("tidemark.key", "k");
      conf.set("tidemark.mode", "append");
      conf.set("tidemark.output-format.delegate", TextOutputFormat.class.getName());
      JavaSparkContext.fromSparkContext(spark.sparkContext())
          .parallelizePairs(List.of(new Tuple2<>("a", "b")), 1)
          .saveAsHadoopFile(
              dir.location(), String.class, String.class, TidemarkOutputFormat.class, conf);
    }
    assertThat(dir.dataFiles()).hasSize(1);
  }

  @Test
  void aKeyThatCannotHoldIsRefusedBeforeAnythingIsWritten() {
    Dataset<Row> rows = Rows.range(spark, 0, 1, 1);
    assertThatThrownBy(() -> write(rows, "k".repeat(1025)).parquet(dir.location()))
        .hasMessageContaining("the limit is 1024");
    assertThatThrownBy(() -> write(rows, " ").parquet(dir.location()))
        .hasMessageContaining("Give some text");
    assertThatThrownBy(
            () -> write(rows, "k").option("userMetadata", "m".repeat(4097)).parquet(dir.location()))
        .hasMessageContaining("the limit is 4096");
    assertThatThrownBy(
            () -> rows.write().mode("append").option("txnAppId", "app").parquet(dir.location()))
        .hasMessageContaining("Give both");
    spark.sql("CREATE TABLE t (id BIGINT) USING parquet TBLPROPERTIES ('tidemark.key' = 'k')");
    assertThatThrownBy(() -> rows.write().insertInto("t")).hasMessageContaining("Remove it there");
    spark.conf().set("tidemark.enabled", "false");
    assertThatThrownBy(() -> write(rows, "k").parquet(dir.location()))
        .hasMessageContaining("switched off");
    assertThat(dir.files()).isEmpty();

    SparkSession hive = Catalogs.HIVE.session();
    String t = Catalogs.newName();
    hive.sql("CREATE TABLE " + t + " (id BIGINT) STORED AS textfile");
    hive.conf().set("tidemark.key", "k");
    assertThatThrownBy(() -> hive.sql("INSERT INTO " + t + " VALUES (1)"))
        .hasMessageContaining("SerDe");
  }

  @Test
  void aKeyCostsTheSameFewRequestsWhateverTheJobsSize() {
    List<Integer> costs = new ArrayList<>();
    for (int partitions : List.of(1, 8)) {
      TestDir table = TestStore.S3.newDir();
      Dataset<Row> rows = Rows.partitioned(spark, 0, partitions, 1, "id");
      rows.write().mode("append").partitionBy("p").parquet(table.location());
      int plain =
          table
              .requestsOf(
                  () -> rows.write().mode("append").partitionBy("p").parquet(table.location()))
              .count();
      costs.add(
          table
                  .requestsOf(() -> write(rows, "k").partitionBy("p").parquet(table.location()))
                  .count()
              - plain);
    }
    assertThat(costs).containsExactly(7, 7);
  }

  private static DataFrameWriter<Row> write(Dataset<Row> rows, String key) {
    return rows.write().mode("append").option("tidemark.key", key);
  }

  private void writeVersion(long version, long id) {
    Rows.range(spark, id, id + 1, 1)
        .write()
        .mode("append")
        .option("txnAppId", "app")
        .option("txnVersion", version)
        .parquet(dir.location());
  }

  private String revert(String id) {
    return spark.sql("REVERT TRANSACTION %s ON '%s'".formatted(id, dir)).first().getString(0);
  }
}
