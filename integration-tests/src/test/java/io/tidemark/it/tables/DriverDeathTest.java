package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * P13: wherever a driver dies, the next query gets the old table or the new one, and a retry
 * succeeds.
 */
class DriverDeathTest {
  private static final List<String> OLD = List.of("1 1", "2 2");
  private static final String NEW_ROWS =
      "SELECT /*+ COALESCE(1) */ * FROM VALUES (3L, 2), (4L, 3) AS v(id, p)";

  @SuppressWarnings("ImmutableEnumChecker") // Nothing changes them.
  enum Statement {
    INSERT(
        List.of("1 1", "2 2", "3 2", "4 3"),
        sql("INSERT INTO %s WITH (`tidemark.key` = 'k') " + NEW_ROWS)),
    INSERT_OVERWRITE(List.of("3 2", "4 3"), sql("INSERT OVERWRITE %s " + NEW_ROWS)),
    IF_NOT_EXISTS(
        List.of("1 1", "2 2", "9 9"),
        sql("INSERT OVERWRITE %s PARTITION (p = 9) IF NOT EXISTS VALUES (9)")),
    FROM_ITSELF(List.of("2 5"), sql("INSERT OVERWRITE %1$s SELECT id, 5 FROM %1$s WHERE id = 2")),
    TRUNCATE(List.of(), sql("TRUNCATE TABLE %s")),
    OPTIMIZE(OLD, sql("OPTIMIZE %s")),
    SAVE_AS_TABLE(
        List.of("3 2", "4 3"),
        (spark, t) ->
            spark.sql(NEW_ROWS).write().mode("overwrite").partitionBy("p").saveAsTable(t)),
    SAVE_AS_OTHER_FORMAT(
        List.of("3 2", "4 3"),
        (spark, t) ->
            spark
                .sql(NEW_ROWS)
                .write()
                .mode("overwrite")
                .format("orc")
                .partitionBy("p")
                .saveAsTable(t)),
    REPLACE(
        List.of("2 3", "3 4"),
        sql("CREATE OR REPLACE TABLE %s USING json PARTITIONED BY (id) AS " + NEW_ROWS)),
    WRITE_TO(
        List.of("3 2", "4 3"),
        (spark, t) -> spark.sql(NEW_ROWS).writeTo(t).using("orc").createOrReplace());

    private final List<String> result;
    private final BiConsumer<SparkSession, String> run;

    Statement(List<String> result, BiConsumer<SparkSession, String> run) {
      this.result = result;
      this.run = run;
    }

    private static BiConsumer<SparkSession, String> sql(String text) {
      return (spark, t) -> spark.sql(text.formatted(t));
    }
  }

  @Tag("ci")
  @ParameterizedTest
  @CsvSource({"INSERT_OVERWRITE, SPARKS_OWN", "IF_NOT_EXISTS, SPARKS_OWN", "REPLACE, SPARKS_OWN"})
  void someStatements(Statement statement, Catalogs catalog) {
    dieAtEachStep(statement, catalog, false);
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void everyStatementOnBothCatalogsManagedAndExternal(Statement statement) {
    for (Catalogs catalog : Catalogs.underTest()) {
      if (statement != Statement.TRUNCATE || catalog.hasManagedTables()) {
        dieAtEachStep(statement, catalog, false);
      }
    }
    if (statement != Statement.TRUNCATE) {
      dieAtEachStep(statement, Catalogs.HIVE, true);
    }
  }

  /** {@code OtherMetastoresTest} runs it in CI, where every step would take too long. */
  @Tag("long")
  @Test
  void aReplacementAtEachCallToHive() {
    dieAtEach(MortalDriver.CATALOG_CALL, Statement.SAVE_AS_OTHER_FORMAT, Catalogs.HIVE, false);
  }

  @Tag("ci")
  @Test
  void aFirstWriteWithAKeyIsFinishedByItsRetry() {
    SparkSession spark = Sparks.tidemark();
    boolean hasSurvived = false;
    for (int changes = 0; !hasSurvived; changes++) {
      TestDir home = TestStore.LOCAL.newDir();
      String t = Catalogs.newDatabase(spark, home) + ".t";
      Consumer<SparkSession> write =
          session ->
              session
                  .sql(NEW_ROWS)
                  .write()
                  .mode("append")
                  .option("tidemark.key", "k")
                  .partitionBy("p")
                  .saveAsTable(t);
      hasSurvived = MortalDriver.survives(spark, changes, MortalDriver.ANY_CHANGE, write);
      letLocksExpire(home);
      write.accept(spark);
      assertThat(Catalogs.rows(spark, "TABLE " + t))
          .as("after %d changes", changes)
          .containsExactly("3 2", "4 3");
    }
  }

  private static void dieAtEachStep(Statement statement, Catalogs catalog, boolean isExternal) {
    dieAtEach(MortalDriver.ANY_CHANGE, statement, catalog, isExternal);
  }

  private static void dieAtEach(
      String change, Statement statement, Catalogs catalog, boolean isExternal) {
    SparkSession spark = catalog.session();
    TestDir home = TestStore.LOCAL.newDir();
    String database = Catalogs.newDatabase(spark, home);
    Set<List<String>> seen = new HashSet<>();
    int changes = 0;
    for (boolean hasSurvived = false; !hasSurvived; changes++) {
      String t = database + ".t" + changes;
      spark.sql(
          "CREATE TABLE %s (id BIGINT, p INT) USING parquet PARTITIONED BY (p) %s"
              .formatted(
                  t, isExternal ? "LOCATION '" + home.location() + "/e" + changes + "'" : ""));
      spark.sql("INSERT INTO " + t + " SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 1), (2, 2)");
      if (statement == Statement.OPTIMIZE) {
        spark
            .range(0, 0, 1, 1)
            .write()
            .mode("append")
            .parquet(home.location() + (isExternal ? "/e" : "/t") + changes + "/p=1");
        spark
            .range(0, 0, 1, 1)
            .write()
            .mode("append")
            .parquet(home.location() + (isExternal ? "/e" : "/t") + changes + "/p=1");
      }
      assertThat(Catalogs.rows(spark, "TABLE " + t))
          .as("and the session keeps its relation")
          .isEqualTo(OLD);

      hasSurvived =
          MortalDriver.survives(spark, changes, change, victim -> statement.run.accept(victim, t));
      letLocksExpire(home);
      List<String> rows = Catalogs.rows(spark, "TABLE " + t);
      assertThat(rows).as("after %d changes", changes).isIn(OLD, statement.result);
      seen.add(rows);

      if (statement != Statement.FROM_ITSELF || rows.equals(OLD)) {
        statement.run.accept(spark, t);
      }
      assertThat(Catalogs.rows(spark, "TABLE " + t))
          .as("the retry after %d changes", changes)
          .isEqualTo(statement.result);
      assertThat(catalog.properties(spark, t)).isEmpty();
      spark.sql("DROP TABLE " + t);
      assertThat(home.resolve("t" + changes).files())
          .as("a managed table still owns its files after %d changes", changes)
          .isEmpty();
      assertThat(Catalogs.rows(spark, "SHOW TABLES IN " + database))
          .as("after %d changes", changes)
          .isEmpty();
    }
    assertThat(seen).contains(OLD, statement.result);
    System.out.printf("%s on %s: died at each of %d steps%n", statement, catalog, changes - 1);
  }

  static void letLocksExpire(TestDir home) {
    home.files().stream()
        .filter(file -> file.contains("_catalog_"))
        .forEach(file -> home.age(file, Duration.ofMinutes(1)));
  }
}
