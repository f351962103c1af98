package io.tidemark.it.sql;

import static io.tidemark.it.fixtures.Debris.LIVE;
import static io.tidemark.it.fixtures.Debris.LOSER;
import static io.tidemark.it.fixtures.Debris.REPLACED;
import static io.tidemark.it.fixtures.Debris.UNCOMMITTED;
import static io.tidemark.it.fixtures.TestStore.LOCAL;
import static io.tidemark.it.fixtures.TestStore.S3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.compat.TestsInThisJvm;
import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.DeleteFailedException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecutionException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class VacuumStatementTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void returnsARowForEachFileThatItDeleted(TestStore store) {
    TestDir dir = Debris.in(store.newDir());
    List<String> before = dir.files();

    List<Row> planned = rows("VACUUM '%s' RETAIN 0.25 HOURS DRY RUN", dir);
    assertThat(dir.files()).isEqualTo(before);
    Dataset<Row> result =
        spark.sql("/* nightly */ vacuum '%s' retain .25 hour; -- done".formatted(dir));

    assertThat(dir.dataFiles()).containsExactly(LIVE);
    assertThat(result.schema().simpleString())
        .isEqualTo("struct<path:string,reason:string,bytes:bigint>");
    assertThat(result.collectAsList())
        .isEqualTo(planned)
        .containsExactly(
            RowFactory.create(dir + "/" + REPLACED, "replaced", 4L),
            RowFactory.create(dir + "/" + LOSER, "losing attempt", 3L),
            RowFactory.create(dir + "/" + UNCOMMITTED, "uncommitted", 5L));
    assertThat(result.where("bytes > 3").count()).as("it ran once").isEqualTo(2);
  }

  @Test
  void theRetentionDecidesWhatGoesAndAShortOneWarns() {
    TestDir dir = Debris.in(LOCAL.newDir());
    try (LogCapture log = new LogCapture()) {
      assertThat(reasons("VACUUM '%s' DRY RUN", dir))
          .containsExactly("losing attempt", "uncommitted");
      assertThat(reasons("VACUUM '%s' RETAIN 24 HOURS DRY RUN", dir))
          .containsExactly("losing attempt");
      spark.conf().set("tidemark.vacuum.horizon", "1d");
      assertThat(reasons("VACUUM '%s' DRY RUN", dir)).containsExactly("losing attempt");
      assertThat(log.lines()).noneMatch(line -> line.contains("under one hour"));

      dir.ageAll(Duration.ofHours(1));
      assertThat(reasons("VACUUM '%s' RETAIN 0 HOURS", dir))
          .contains("replaced")
          .doesNotContain("marker");
      assertThat(log.lines()).filteredOn(line -> line.matches("WARN.*under one hour.*")).hasSize(1);

      // A restore must know of a commit for all of its retention, even if its old files are gone.
      dir.ageAll(Duration.ofDays(30));
      assertThat(reasons("VACUUM '%s' RETAIN 0 HOURS", dir)).contains("marker");
    }
  }

  @Test
  void aPathIsSpelledAsAnyStringOfSparks() {
    TestDir parent = LOCAL.newDir();
    TestDir dir = Debris.in(parent.resolve("it's [a] *;--"));
    spark.conf().set("base", parent.location());

    for (String path :
        List.of(
            "'%s/it\\'s [a] *;--'",
            "\"%s/it's [a] *;--/\"",
            "r\"%s/it's [a] *;--\"",
            "'${base}/it\\'s [a] *;--'",
            "csv.`%s/it's [a] *;--`")) {
      assertThat(rows("VACUUM " + path + " DRY RUN", parent))
          .as(path)
          .extracting(row -> row.getString(0))
          .containsExactly(dir + "/" + LOSER, dir + "/" + UNCOMMITTED);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag(TestsInThisJvm.NEEDS_SPARK_4)
  void parametersAreBound(boolean byTheAnalyzer) {
    spark.conf().set("spark.sql.legacy.parameterSubstitution.constantsOnly", byTheAnalyzer);
    String path = Debris.in(LOCAL.newDir().resolve("a' DRY RUN --")).location();

    assertThat(
            spark
                .sql(
                    "VACUUM :p RETAIN :h HOURS DRY RUN",
                    Map.<String, Object>of("p", path, "h", 0.1))
                .collectAsList())
        .hasSize(3);
    assertThat(
            spark.sql("VACUUM ? RETAIN ? HOURS DRY RUN", new Object[] {path, 24}).collectAsList())
        .hasSize(1);
    assertThat(rows("EXECUTE IMMEDIATE 'VACUUM :p DRY RUN' USING \"%s\" AS p", path)).hasSize(2);
    assertThatThrownBy(() -> spark.sql("VACUUM :p")).hasMessageContaining("UNBOUND_SQL_PARAMETER");
    assertThatThrownBy(() -> spark.sql("VACUUM ?", new Object[] {1}))
        .hasMessageContaining("as a string");
    assertThatThrownBy(() -> spark.sql("VACUUM ? RETAIN ? HOURS", new Object[] {path, null}))
        .hasMessageContaining("a number of hours");
    assertThatThrownBy(() -> spark.sql("VACUUM ? RETAIN ? HOURS", new Object[] {path, Double.NaN}))
        .hasMessageContaining("Give from 0");
  }

  @Test
  void otherStatementsKeepTheirParametersAndErrors() {
    assertThat(spark.sql("SELECT :a AS vacuum", Map.<String, Object>of("a", 7)).first().getInt(0))
        .isEqualTo(7);
    assertThatThrownBy(() -> spark.sql("SELECT :a"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("UNBOUND_SQL_PARAMETER");
  }

  @Test
  void explainDeletesNothing() {
    TestDir dir = Debris.in(LOCAL.newDir());
    List<String> before = dir.files();

    for (String mode : List.of("", "EXTENDED", "FORMATTED", "COST")) {
      assertThat(rows("EXPLAIN " + mode + " VACUUM '%s' RETAIN 0 HOURS", dir).get(0).getString(0))
          .contains(dir.location())
          .doesNotContain("Error");
    }

    assertThat(dir.files()).isEqualTo(before);
  }

  @Test
  void badStatementsDeleteNothing() {
    TestDir dir = Debris.in(LOCAL.newDir());
    List<String> before = dir.files();

    assertThatThrownBy(() -> rows("VACUUM '%s'\n  RETAIN 7 WEEKS", dir))
        .isInstanceOf(ParseException.class)
        .hasMessageContainingAll(
            "'WEEKS'",
            "expected DAYS, HOURS or MINUTES",
            "[RETAIN <N> {DAYS | HOURS | MINUTES}] [REPLACED ONLY] [DRY RUN]",
            "line 2, pos 11");
    assertThatThrownBy(() -> rows("VACUUM '%s/absent'", dir))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("does not exist");
    Map.of(
            "VACUUM '%s' RETAIN -1e-9 HOURS", "negative",
            "VACUUM '%s' RETAIN 1e999999999 HOURS", "too long",
            "VACUUM '%s/p=1/old.csv'", "is a file",
            "VACUUM ''", "path is empty",
            "VACUUM", "end of input")
        .forEach(
            (sql, words) ->
                assertThatThrownBy(() -> rows(sql, dir)).as(sql).hasMessageContaining(words));

    assertThat(dir.files()).isEqualTo(before);
  }

  @Test
  void theRetentionMayBeInDaysOrMinutes() {
    TestDir dir = Debris.in(LOCAL.newDir());
    // The overwrite is half an hour old.
    Map.of(
            "1 DAY",
            false,
            "0.03 DAYS",
            false,
            "40 MINUTES",
            false,
            "0.01 days",
            true,
            "20 minute",
            true)
        .forEach(
            (time, isDue) ->
                assertThat(
                        rows("VACUUM '%s' RETAIN " + time + " DRY RUN", dir)
                            .toString()
                            .contains(Debris.REPLACED))
                    .as(time)
                    .isEqualTo(isDue));
  }

  @Test
  void failedDeletesFailTheStatementAndAreNamed() {
    TestDir dir = Debris.in(S3.newDir());
    try (Fault denial = dir.on(request -> true).failDeletes(key -> key.endsWith(LOSER))) {
      assertThatThrownBy(() -> rows("VACUUM '%s'", dir))
          .isInstanceOf(QueryExecutionException.class)
          .hasCauseInstanceOf(DeleteFailedException.class)
          .hasMessageContaining(LOSER);
      assertThat(denial.hits()).isPositive();
    }
  }

  @Test
  void aTableIsVacuumedInEveryPartitionWhereverItLies() {
    TestDir dir = Debris.in(LOCAL.newDir());
    TestDir elsewhere = Debris.in(LOCAL.newDir());
    spark.sql("CREATE DATABASE db");
    rows("CREATE TABLE db.t (id INT, p INT) USING csv PARTITIONED BY (p) LOCATION '%s'", dir);
    rows("ALTER TABLE db.t ADD PARTITION (p=1) PARTITION (p=7) LOCATION '%s/p=2'", elsewhere);
    rows("ALTER TABLE db.t ADD PARTITION (p=8)");
    rows("ALTER TABLE db.t PARTITION (p=8) SET LOCATION '%s/absent'", elsewhere);

    for (String name : List.of("db.t", "`db` . `T`", "spark_catalog.db.t", "IDENTIFIER('db.t')")) {
      assertThat(rows("VACUUM %s DRY RUN", name)).as(name).hasSize(3);
    }
    rows("USE db");
    rows("VACUUM t");

    assertThat(dir.dataFiles()).containsExactly(REPLACED, LIVE);
    assertThat(elsewhere.dataFiles())
        .as("only its p=2 is the table's")
        .containsExactly(REPLACED, LIVE, LOSER);
    assertThat(rows("SELECT id FROM t")).containsExactly(RowFactory.create(2));
  }

  @Test
  void aHiveTableIsVacuumedToo() {
    TestDir dir = Debris.in(LOCAL.newDir());
    SparkSession hive = Sparks.hive(Sparks.TIDEMARK);
    hive.sql(
        "CREATE EXTERNAL TABLE vacuumed (id INT) PARTITIONED BY (p INT) STORED AS TEXTFILE LOCATION '%s'"
            .formatted(dir));

    hive.sql("VACUUM vacuumed");

    assertThat(dir.dataFiles()).containsExactly(REPLACED, LIVE);
  }

  @Test
  @Tag(TestsInThisJvm.NEEDS_SPARK_4)
  void whatIsNotATableOfFilesIsRefused() {
    rows("CREATE VIEW v AS SELECT 1 AS id");
    rows("CREATE TEMP VIEW temp AS SELECT 1 AS id");
    rows("CREATE TABLE remote USING jdbc OPTIONS (url 'jdbc:duckdb:', query 'SELECT 1 AS id')");

    Map.of(
            "v",
            "is a view",
            "temp",
            "is a view",
            "remote",
            "not a table of plain files",
            "absent",
            "TABLE_OR_VIEW_NOT_FOUND")
        .forEach(
            (name, words) ->
                assertThatThrownBy(() -> rows("VACUUM %s", name))
                    .isInstanceOf(AnalysisException.class)
                    .hasMessageContaining(words));
  }

  @Test
  void cachesThatNameReplacedFilesAreRefreshed() {
    TestDir dir = LOCAL.newDir();
    Rows.range(spark, 0, 4, 1).write().parquet(dir.location());
    rows("CREATE TABLE t (id BIGINT) USING parquet LOCATION '%s'", dir);
    rows("CACHE LAZY TABLE t");
    Dataset<Row> cached = spark.read().parquet(dir.location()).where("id >= 0").cache();
    Rows.range(Sparks.tidemark(), 10, 12, 1)
        .write()
        .mode("overwrite")
        .option("tidemark.retain-replaced", "1d")
        .parquet(dir.location());

    assertThat(reasons("VACUUM '%s' RETAIN 0 HOURS", dir)).containsExactly("replaced");

    assertThat(Rows.ids(cached)).containsExactly(10L, 11L);
    assertThat(Rows.ids(spark.table("t"))).containsExactly(10L, 11L);
    spark.catalog().clearCache();
  }

  @Test
  @Tag(TestsInThisJvm.NEEDS_SPARK_4)
  void besideDeltaEachVacuumsItsOwnInEitherOrder() throws ParseException {
    TestDir delta = LOCAL.newDir();
    for (List<String> order :
        List.of(List.of(Sparks.TIDEMARK, Sparks.DELTA), List.of(Sparks.DELTA, Sparks.TIDEMARK))) {
      SparkSession both = Sparks.session(Sparks.DELTA_SETTINGS, order.toArray(String[]::new));
      TestDir ours = Debris.in(LOCAL.newDir());
      both.sql("CREATE TABLE d (id INT) USING delta LOCATION '%s'".formatted(delta));
      both.sql(
          "CREATE TABLE t (id INT, p INT) USING csv PARTITIONED BY (p) LOCATION '%s'"
              .formatted(ours));

      for (String target : List.of("t", "'" + ours + "'", "csv.`" + ours + "`")) {
        assertThat(both.sql("VACUUM " + target + " DRY RUN").collectAsList()).hasSize(2);
        assertThat(both.sql("VACUUM " + target + " RETAIN 24 HOURS DRY RUN").collectAsList())
            .hasSize(1);
        assertThat(both.sql("VACUUM " + target + " RETAIN 0.1 HOUR DRY RUN").collectAsList())
            .hasSize(3);
      }
      assertThat(ours.dataFiles()).hasSize(4);
      // Listed last, Delta's parser drops the parameters of every statement.
      if (order.get(0).equals(Sparks.DELTA)) {
        assertThat(both.sql("VACUUM ?", new Object[] {ours.location()}).collectAsList()).hasSize(2);
      }
      assertThatThrownBy(() -> both.sql("VACUUM t RETAIN 7 WEEKS"))
          .hasMessageContaining("expected DAYS");
      for (String target : List.of("d", "'" + delta + "'", "delta.`" + delta + "`", "d LITE")) {
        LogicalPlan parsed = both.sessionState().sqlParser().parsePlan("VACUUM " + target);
        assertThat(both.sessionState().analyzer().execute(parsed).getClass().getName())
            .as(target)
            .startsWith("io.delta.");
      }
    }
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(
      strings = {Sparks.TIDEMARK + "," + Sparks.DELTA, Sparks.DELTA + "," + Sparks.TIDEMARK})
  void deltasOwnVacuumStillDeletes(String extensions) {
    TestDir dir = LOCAL.newDir();
    SparkSession both = Sparks.session(Sparks.DELTA_SETTINGS, extensions.split(",", -1));
    both.conf().set("spark.sql.sources.parallelPartitionDiscovery.parallelism", 1);
    Rows.range(both, 0, 4, 1).write().format("delta").save(dir.location());
    dir.put("stray.parquet", "");
    dir.age("stray.parquet", Duration.ofDays(30));

    both.sql("VACUUM '%s'".formatted(dir));

    assertThat(dir.files()).doesNotContain("stray.parquet");
    assertThat(Rows.ids(both.read().format("delta").load(dir.location()))).hasSize(4);
  }

  @Test
  void withoutItsExtensionADeltaTableIsRefused() {
    TestDir dir = Debris.in(LOCAL.newDir());
    dir.put("_delta_log/00000000000000000000.json", "{}");

    assertThatThrownBy(() -> rows("VACUUM '%s' RETAIN 0 HOURS", dir))
        .hasMessageContaining("table of Delta");

    assertThat(dir.dataFiles()).contains(LOSER, UNCOMMITTED, REPLACED);
  }

  private List<Row> rows(String sql) {
    return spark.sql(sql).collectAsList();
  }

  private List<Row> rows(String sql, Object target) {
    return rows(sql.replace("%s", target.toString()));
  }

  private List<String> reasons(String sql, TestDir dir) {
    return rows(sql, dir).stream().map(row -> row.getString(1)).toList();
  }
}
