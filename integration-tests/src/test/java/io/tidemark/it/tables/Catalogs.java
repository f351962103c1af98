package io.tidemark.it.tables;

import io.tidemark.it.fixtures.Sparks;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;

/** The two kinds of catalog. */
public enum Catalogs {
  SPARKS_OWN,
  HIVE;

  private static final AtomicInteger NAMES = new AtomicInteger();

  public SparkSession session() {
    return this == HIVE ? Sparks.hive(Sparks.TIDEMARK) : Sparks.tidemark();
  }

  /** A session without Tidemark. */
  public SparkSession stock() {
    return this == HIVE ? Sparks.hive() : Sparks.stock();
  }

  public static String newName() {
    return "replaced_" + NAMES.incrementAndGet();
  }

  /** Sorted, each as Spark prints it. */
  public static List<String> rows(SparkSession spark, String query) {
    return spark.sql(query).collectAsList().stream()
        .map(row -> row.mkString(" "))
        .sorted()
        .toList();
  }

  public static CatalogTable entry(SparkSession spark, String table) {
    return spark.sharedState().externalCatalog().getTable("default", table);
  }

  public static String location(SparkSession spark, String table) {
    return new Path(entry(spark, table).location()).toString();
  }

  /** The id of the newest transaction. */
  public static String newest(SparkSession spark, String target) {
    return spark.sql("DESCRIBE HISTORY " + target).first().getString(0);
  }
}
