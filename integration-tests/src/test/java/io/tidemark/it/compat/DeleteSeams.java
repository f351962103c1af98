package io.tidemark.it.compat;

import static io.tidemark.it.compat.SeamSuite.assertFromSnapshot;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The part of {@link SeamSuite} for DELETE, which builds on the shape of Spark's analyzed plans.
 */
record DeleteSeams(SparkSession spark, Path home) {
  /** {@code format} is a clause such as {@code USING parquet}. */
  void run(String format) {
    String path = "parquet.`" + home.resolve("deleting") + "`";
    spark.sql(
        "CREATE TABLE deleting (id BIGINT, c CHAR(4)) " + format + " PARTITIONED BY (p STRING)");
    spark.sql("ALTER TABLE deleting ADD PARTITION (p = 'a 0%') PARTITION (p = 'a 1%')");
    for (int p = 0; p < 2; p++) {
      spark.sql(
          "INSERT INTO deleting PARTITION (p = 'a %d%%') SELECT id, string(id) FROM range(%d, 14, 2, 1)"
              .formatted(p, p));
    }

    assertThat(spark.sql("EXPLAIN DELETE FROM " + path + " WHERE id = 2").first().getString(0))
        .contains("TidemarkDelete");
    assertDeletes(
        2,
        spark.sql(
            "DELETE FROM deleting a WHERE id = (SELECT max(id) FROM deleting b WHERE b.p = a.p)"));
    assertDeletes(
        1,
        spark.sql(
            "WITH gone AS (SELECT 0 AS id) DELETE FROM deleting WHERE id IN (SELECT id FROM gone)"));
    assertDeletes(
        1,
        spark.sql(
            "DELETE FROM IDENTIFIER(:name) WHERE c = :c", Map.of("name", "deleting", "c", "1")));
    assertDeletes(
        2,
        spark.sql(
            "DELETE FROM %1$s a WHERE NOT EXISTS (SELECT 1 FROM %1$s b WHERE b.id = a.id - ?)"
                .formatted(path),
            new Object[] {2}));
    spark.sql("DELETE FROM deleting WHERE p = (SELECT max(p) FROM deleting)");
    assertFromSnapshot(spark.sql("SELECT id FROM deleting"), 4, 6, 8, 10);
    assertThat(spark.sql("SHOW PARTITIONS deleting").collectAsList()).hasSize(1);

    spark.sql("DELETE FROM " + path);
    assertThat(spark.sql("SELECT id, c, p FROM " + path).collectAsList()).isEmpty();
  }

  private static void assertDeletes(long rows, Dataset<Row> result) {
    assertThat(result.first().getLong(1)).isEqualTo(rows);
  }
}
