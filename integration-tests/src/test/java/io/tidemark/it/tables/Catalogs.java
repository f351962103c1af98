package io.tidemark.it.tables;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;

/** The two kinds of catalog. */
public enum Catalogs {
  SPARKS_OWN,
  HIVE;

  /** The system property that names the metastore, if it is not Spark's built-in one. */
  public static final String METASTORE = "tidemark.test.metastore";

  private static final String ADDED_BY_HIVE_4 =
      "(TRANSLATED_TO_EXTERNAL|external.table.purge|bucketing_version|numFilesErasureCoded) .*";
  private static final AtomicInteger NAMES = new AtomicInteger();

  /** Both, or only Hive in a JVM that was started to test another metastore. */
  public static List<Catalogs> underTest() {
    return System.getProperty(METASTORE) == null ? List.of(values()) : List.of(HIVE);
  }

  /** Hive 4 stores a managed table as an external one, which Spark then refuses to truncate. */
  public boolean hasManagedTables() {
    return this != HIVE || !"HIVE_4".equals(System.getProperty(METASTORE));
  }

  /** A table's properties, without those that Hive 4 makes up. */
  List<String> properties(SparkSession spark, String table) {
    return rows(spark, "SHOW TBLPROPERTIES " + table).stream()
        .filter(row -> hasManagedTables() || !row.matches(ADDED_BY_HIVE_4))
        .toList();
  }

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

  /** Returns its name. */
  public static String newDatabase(SparkSession spark, TestDir home) {
    String name = newName();
    spark.sql("CREATE DATABASE " + name + " LOCATION '" + home.location() + "'");
    return name;
  }

  /** Sorted, each as Spark prints it. */
  public static List<String> rows(SparkSession spark, String query) {
    return spark.sql(query).collectAsList().stream()
        .map(row -> row.mkString(" "))
        .sorted()
        .toList();
  }

  public static CatalogTable entry(SparkSession spark, String table) {
    return spark.sharedState().externalCatalog().getTable(spark.catalog().currentDatabase(), table);
  }

  public static String location(SparkSession spark, String table) {
    return new Path(entry(spark, table).location()).toString();
  }

  /** The id of the newest transaction. */
  public static String newest(SparkSession spark, String target) {
    return spark
        .sql("DESCRIBE HISTORY " + target)
        .where("state != 'duplicate'")
        .first()
        .getString(0);
  }
}
