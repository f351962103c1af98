package io.tidemark.it.compat;

import io.tidemark.core.CommitFailedException;
import org.apache.spark.sql.SparkSession;

/**
 * A driver of {@link MixedSparksTest}. Arguments: the table, its first id, and how many days it is
 * to write.
 */
public final class MixedWriter {
  static final long ROWS = 6;

  private MixedWriter() {}

  /** As a scheduler would, it begins with the first day each time. */
  public static void main(String[] arguments) {
    String table = arguments[0];
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.sql.extensions", "io.tidemark.spark.TidemarkExtensions")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("tidemark.retain-replaced", "1h")
            .getOrCreate();
    for (long day = 0; day < Integer.parseInt(arguments[2]); day++) {
      long first = Long.parseLong(arguments[1]) + day * ROWS;
      spark
          .range(first, first + ROWS, 1, 2)
          .selectExpr("id", "id % 2 AS p")
          .write()
          .mode("append")
          .partitionBy("p")
          .option("tidemark.key", "from " + first)
          .option("tidemark.publish", day % 2 == 0 ? "write" : "commit")
          .parquet(table);
      try {
        spark
            .read()
            .schema("id BIGINT, p INT")
            .parquet(table)
            .coalesce(1)
            .write()
            .mode("overwrite")
            .partitionBy("p")
            .parquet(table);
        System.out.println("Overwrote");
      } catch (CommitFailedException conflict) {
        System.out.println("Gave way");
      }
      spark.sql("VACUUM '" + table + "'").count();
    }
    Runtime.getRuntime().exit(0);
  }
}
