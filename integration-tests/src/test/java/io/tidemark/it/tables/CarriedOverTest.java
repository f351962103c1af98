package io.tidemark.it.tables;

import static io.tidemark.it.tables.Catalogs.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A table's settings and keys outlive its replacement. */
@ParameterizedClass
@MethodSource("io.tidemark.it.tables.Catalogs#underTest")
class CarriedOverTest {
  private final SparkSession spark;
  private final TestDir home = TestStore.LOCAL.newDir();
  private final TestDir elsewhere = TestStore.LOCAL.newDir();
  private final String t;

  CarriedOverTest(Catalogs catalog) {
    spark = catalog.session();
    t = Catalogs.newDatabase(spark, home) + ".t";
  }

  @Test
  void settingsStayUnlessTheStatementSetsThemAndOtherPropertiesGo() {
    spark.sql(
        "CREATE TABLE %s USING parquet TBLPROPERTIES ('tidemark.retain-replaced' = '1h', team = 'a') AS SELECT 1 AS id"
            .formatted(t));

    spark.sql("SELECT 'b' AS name").write().mode("overwrite").saveAsTable(t);
    spark.sql("REPLACE TABLE " + t + " USING json AS SELECT 3 AS id");
    spark.sql("REPLACE TABLE " + t + " USING json AS SELECT 4 AS id");

    assertThat(home.dataFiles()).as("each night's file is retained").hasSize(4);
    assertThat(rows(spark, "SHOW TBLPROPERTIES " + t))
        .contains("tidemark.retain-replaced 1h")
        .doesNotContain("team a");

    spark.sql(
        "REPLACE TABLE %s USING json OPTIONS ('tidemark.retain-replaced' '2h') AS SELECT 5 AS id"
            .formatted(t));
    spark.sql("REPLACE TABLE " + t + " USING orc AS SELECT 6 AS id");
    assertThat(spark.sql("SHOW CREATE TABLE " + t).first().getString(0))
        .contains("'tidemark.retain-replaced' = '2h'")
        .doesNotContain("'1h'");
    assertThat(rows(spark, "TABLE " + t)).containsExactly("6");
  }

  @Test
  void aManagedTableThatMovesTakesItsKeysAndLeavesNothing() {
    create();
    Runnable loads =
        () -> {
          load(spark, 0);
          Rows.partitioned(spark, 1, 2, 1, "1")
              .write()
              .option("txnAppId", "app")
              .option("txnVersion", 5)
              .mode("append")
              .partitionBy("p")
              .saveAsTable(t);
          SparkSession other = spark.newSession();
          other.conf().set("tidemark.key", "of one partition");
          other.sql("INSERT INTO " + t + " PARTITION (p = 2) VALUES (2)");
        };
    loads.run();

    moveTo(spark, elsewhere);
    loads.run();

    assertThat(Rows.ids(spark.table(t))).containsExactly(0L, 1L, 2L);
    assertThat(home.files()).isEmpty();
    load(spark, 3);
    assertThat(Rows.ids(spark.table(t))).containsExactly(0L, 1L, 2L, 3L);
  }

  @Test
  void aSetKeyIsKnownToHaveServedAfterARevertAndAMove() {
    create();
    SparkSession other = spark.newSession();
    other.conf().set("tidemark.key", "k");
    other.sql("INSERT INTO " + t + " VALUES (1, 1)");
    spark.sql("REVERT TRANSACTION %s ON %s".formatted(Catalogs.newest(spark, t), t));
    Rows.partitioned(spark, 2, 3, 1, "1")
        .write()
        .option("tidemark.key", "k")
        .mode("append")
        .partitionBy("p")
        .saveAsTable(t);
    moveTo(spark, elsewhere);

    assertThatThrownBy(() -> other.sql("INSERT INTO " + t + " VALUES (3, 1)"))
        .hasMessageContaining("has served a write");

    assertThat(Rows.ids(spark.table(t))).containsExactly(2L);
  }

  @Test
  void aKeyWhoseDriverDiedBeforeItsReceiptMovesAndOneThatNeverCommittedIsFree() {
    create();
    MortalDriver.diesBefore(spark, 1, "put .*/_tidemark/keys/.*", victim -> load(victim, 0));
    MortalDriver.diesBefore(spark, 1, "put .*/t/_committed_.*", victim -> load(victim, 1));

    spark.sql(
        "REPLACE TABLE %s USING parquet PARTITIONED BY (p) LOCATION '%s' AS SELECT 0L id, 1 p"
            .formatted(t, elsewhere));
    load(spark, 0);
    load(spark, 1);

    assertThat(Rows.ids(spark.table(t))).containsExactly(0L, 1L);
  }

  @ParameterizedTest
  @CsvSource({
    "1, put .*/_tidemark/keys/.*",
    "1, DropTable t",
    "1, CreateTable t",
    "2, DropTable t__.*"
  })
  void keysMoveThoughTheMovesDriverDies(int nth, String change) {
    create();
    load(spark, 0);

    MortalDriver.diesBefore(spark, nth, change, victim -> moveTo(victim, elsewhere));
    DriverDeathTest.letLocksExpire(elsewhere);
    load(spark, 0);

    assertThat(Rows.ids(spark.table(t))).containsExactly(0L);
    assertThat(elsewhere.dataFiles()).hasSize(1);
    assertThat(home.files()).isEmpty();
  }

  @Test
  void keysFollowAnExternalTableEachTimeItMoves() {
    create();
    List<TestDir> places = List.of(elsewhere, TestStore.LOCAL.newDir());
    for (int id = 0; id < places.size(); id++) {
      load(spark, id);
      moveTo(spark, places.get(id));
    }

    load(spark, 0);
    load(spark, 1);

    assertThat(Rows.ids(spark.table(t))).containsExactly(0L, 1L);
    assertThat(Rows.committedIds(elsewhere)).as("its old files stay").containsExactly(0L, 1L);
  }

  @Test
  void aMoveThatWouldLoseTheKeysIsRefused() {
    create();
    load(spark, 0);

    assertThatThrownBy(() -> moveTo(spark, elsewhere.resolve("version=2")))
        .hasStackTraceContaining("keys cannot move");

    assertThat(Rows.committedIds(home.resolve("t"))).containsExactly(0L);
    assertThat(Rows.ids(spark.table(t))).containsExactly(0L);
  }

  private void create() {
    spark.sql("CREATE TABLE " + t + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
  }

  private void load(SparkSession session, long id) {
    Rows.partitioned(session, id, id + 1, 1, "1")
        .write()
        .option("tidemark.key", "load " + id)
        .mode("append")
        .partitionBy("p")
        .saveAsTable(t);
  }

  private void moveTo(SparkSession session, TestDir place) {
    session.sql(
        "REPLACE TABLE %1$s USING parquet PARTITIONED BY (p) LOCATION '%2$s' AS SELECT * FROM %1$s"
            .formatted(t, place));
  }
}
