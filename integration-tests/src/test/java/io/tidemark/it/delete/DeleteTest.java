package io.tidemark.it.delete;

import static io.tidemark.it.tables.Catalogs.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DELETE removes the rows that match, and touches no file without one. */
class DeleteTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();
  private final String path = "parquet.`" + dir + "`";

  /** Its result, as "rows: removed -> added". */
  static String delete(SparkSession spark, String statement) {
    Row result = spark.sql(statement).first();
    assertThat(result.isNullAt(0)).isEqualTo(result.getLong(2) == 0);
    return "%s: %d -> %d".formatted(result.get(1), result.getLong(2), result.getLong(3));
  }

  @Test
  void rewritesOnlyTheFilesThatHoldAMatch() {
    spark.conf().set("tidemark.user-metadata", "ticket 7");
    spark.range(0, 9, 1, 3).selectExpr("id", "nullif(id, 1) AS n").write().parquet(dir.location());
    String untouched = dir.dataFiles().get(2);

    assertThat(delete(spark, "DELETE FROM " + path + " WHERE n < 6 AND n <> 2"))
        .isEqualTo("4: 2 -> 1");
    assertThat(Rows.plainIds(dir)).as("a NULL keeps its row").containsExactly(1L, 2L, 6L, 7L, 8L);
    assertThat(dir.dataFiles()).hasSize(2).contains(untouched);
    assertThat(dir.files()).contains("_SUCCESS");

    List<String> before = dir.files();
    assertThat(spark.sql("DELETE FROM " + path + " WHERE id = 99").first().json())
        .isEqualTo(
            "{\"transaction\":null,\"rows_deleted\":0,\"files_removed\":0,\"files_added\":0}");
    assertThat(delete(spark, "DELETE FROM " + path + " WHERE false")).isEqualTo("0: 0 -> 0");
    assertThat(spark.sql("EXPLAIN DELETE FROM " + path + " WHERE id = 2").first().getString(0))
        .contains("TidemarkDelete", "Filter");
    assertThat(dir.files()).isEqualTo(before);
    assertThat(spark.sql("DESCRIBE HISTORY '" + dir + "'").first().json())
        .contains("\"operation\":\"delete\"", "ticket 7");
  }

  @Test
  void takesSparksSyntax() {
    spark.sql(
        "CREATE TABLE t (id BIGINT, c CHAR(4), p INT) USING parquet PARTITIONED BY (p) LOCATION '"
            + dir
            + "'");
    spark.sql("INSERT INTO t SELECT id, string(id), id % 2 FROM range(0, 12, 1, 1)");

    spark.sql("DELETE FROM t AS a WHERE a.id = (SELECT max(id) FROM t b WHERE b.p = a.p)");
    spark.sql("WITH gone AS (SELECT 0 AS id) DELETE FROM t WHERE id IN (SELECT id FROM gone)");
    spark.sql("DELETE FROM IDENTIFIER(:name) WHERE c = :c", Map.of("name", "t", "c", "1"));
    spark.sql(
        "DELETE FROM "
            + path
            + " a WHERE NOT EXISTS (SELECT 1 FROM "
            + path
            + " b WHERE b.id = a.id - ?)",
        new Object[] {2});
    assertThat(Rows.ids(spark.table("t"))).isEqualTo(Rows.ids(4, 10));

    assertThat(delete(spark, "DELETE FROM t WHERE p = (SELECT max(p) FROM t)"))
        .isEqualTo("null: 1 -> 0");
    assertThat(delete(spark, "DELETE FROM t WHERE _metadata.row_index = 0")).isEqualTo("1: 1 -> 1");
    assertThat(Rows.plainIds(dir)).containsExactly(6L, 8L);
    assertThatThrownBy(() -> spark.sql("DELETE FROM t WHERE nope = 1"))
        .hasMessageContaining("UNRESOLVED_COLUMN");
    assertThatThrownBy(() -> spark.sql("DELETE FROM t WHERE id"))
        .hasMessageContaining("FILTER_NOT_BOOLEAN");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " WHERE id >= 0"})
  void aFolderThatLosesItsLastFileKeepsItsColumns(String where) {
    Rows.partitioned(spark, 0, 4, 1, "id % 2").write().partitionBy("p").parquet(dir.location());

    assertThat(delete(spark, "DELETE FROM " + path + where)).endsWith(": 2 -> 1");
    assertThat(delete(spark, "DELETE FROM " + path + where)).isEqualTo("0: 0 -> 0");
    Dataset<Row> plain = Sparks.stock().read().parquet(dir.location());
    assertThat(plain.columns()).containsExactly("id", "p");
    assertThat(plain.collectAsList()).isEmpty();
  }

  @Test
  void keepsColumnsThatTheQueryDoesNotKnow() {
    spark
        .sql("SELECT id, 'x' || id AS extra FROM range(0, 2, 1, 1)")
        .write()
        .parquet(dir.location());
    spark.sql("CREATE TABLE t (id BIGINT, added INT) USING parquet LOCATION '" + dir + "'");
    spark.sql("INSERT INTO t VALUES (1, 5)");

    assertThat(delete(spark, "DELETE FROM t WHERE id = 1 AND added IS NULL"))
        .isEqualTo("1: 1 -> 1");
    assertThat(
            spark
                .read()
                .schema("id LONG, extra STRING, added INT")
                .parquet(dir.location())
                .collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactlyInAnyOrder("0 x0 null", "1 null 5");
  }

  @Test
  void otherFormatsLoseOnlyWholePartitions() {
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql(
        "CREATE TABLE t (id BIGINT, p STRING) USING json PARTITIONED BY (p) LOCATION '"
            + dir
            + "'");
    spark.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b c%'), (3, NULL)");
    dir.put("p=a/empty.json", "");

    assertThatThrownBy(() -> spark.sql("DELETE FROM t WHERE id = 1"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("Parquet", "INSERT OVERWRITE");
    assertThatThrownBy(() -> spark.sql("DELETE FROM t WHERE p = 'a' AND rand() < 2"))
        .hasMessageContaining("Parquet");
    String id = spark.sql("DELETE FROM t WHERE upper(P) <> 'Z'").first().getString(0);
    assertThat(rows(spark, "TABLE t")).containsExactly("3 null");
    assertThat(rows(spark, "SHOW PARTITIONS t")).hasSize(1);

    spark.sql("REVERT TRANSACTION " + id + " ON t");
    assertThat(rows(spark, "TABLE t")).containsExactly("1 a", "2 b c%", "3 null");
  }
}
