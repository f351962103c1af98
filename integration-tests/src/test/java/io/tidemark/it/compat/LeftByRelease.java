package io.tidemark.it.compat;

import static java.util.stream.Collectors.joining;

import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.it.tables.MortalDriver;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import scala.Option;

/**
 * The golden databases: what Spark with release 0.2.0 (commit f454838) left of a table {@code t}
 * when its driver died. Each has the database's directory, and its catalog's entries as SQL.
 */
public enum LeftByRelease {
  /** Before the commit, with the new definition on trial under the name aside. */
  TRIED_OUT(1, "DropTable t__tidemark_old", LeftByRelease::replace),
  COMMITTED(2, "AlterTable t", LeftByRelease::replace),
  MADE_EXTERNAL(1, "RenameTable t", LeftByRelease::replace),
  RENAMED(1, "CreateTable t", LeftByRelease::replace),
  /** Both entries exist. */
  CREATED(2, "DropTable t__tidemark_old", LeftByRelease::replace),
  /** The catalog is finished, and only the lock is left. */
  STILL_LOCKED(1, "delete .*_catalog_0", LeftByRelease::replace),
  /** By Spark 4.0, before any job began. */
  SET_ASIDE(2, "RenameTable .*", LeftByRelease::saveAsTable),

  // Hive 4 has moved the files along with the entry.
  RENAMED_ON_HIVE_4(1, "CreateTable t", LeftByRelease::replace),
  CREATED_ON_HIVE_4(2, "DropTable t__tidemark_old", LeftByRelease::replace),
  SET_ASIDE_ON_HIVE_4(2, "RenameTable .*", LeftByRelease::saveAsTable),

  /** A key, a sequence, a retained overwrite, its revert, and a commit that lacks its receipt. */
  KEYED(1, "put .*/_tidemark/keys/.*/0_.*", LeftByRelease::loadWithKeys);

  /** Where the databases were. Records and entries name it, so a copy gets its own path there. */
  private static final String ORIGIN = "/tmp/tidemark-golden/";

  private static final String ENTRIES = "_catalog.sql";
  private static final String NEW_ROWS =
      "SELECT /*+ COALESCE(1) */ * FROM VALUES ('b3', 'a3', 2), ('b4', 'a4', 3) AS v(b, a, p)";

  private final int nth;
  private final String fatalChange;

  @SuppressWarnings("ImmutableEnumChecker") // They hold no state.
  private final Consumer<SparkSession> statement;

  LeftByRelease(int nth, String fatalChange, Consumer<SparkSession> statement) {
    this.nth = nth;
    this.fatalChange = fatalChange;
    this.statement = statement;
  }

  /**
   * Writes the named cases, none of which may exist yet. Run it with the release's jar in place of
   * the build's, and with the Spark and the metastore that the cases name.
   */
  public static void main(String[] names) throws IOException {
    SparkSession spark = Catalogs.HIVE.session();
    for (String name : names) {
      valueOf(name).write(spark);
    }
    System.exit(0);
  }

  /** Copies the files, and makes the entries in a new database that becomes the current one. */
  void restore(SparkSession spark, TestDir home) throws IOException {
    String path = home.path().toUri().getPath();
    SparkSession plain = spark.newSession();
    plain.conf().set("tidemark.enabled", "false");
    plain.sql("CREATE DATABASE %s LOCATION '%s'".formatted(database(), home));
    plain.sql("USE " + database());
    // First, since Spark creates a managed table only in an empty directory.
    for (String entry : Files.readAllLines(directory().resolve(ENTRIES))) {
      plain.sql(entry.replace(ORIGIN + database(), path));
    }
    for (Path file : filesIn(directory())) {
      String name = directory().relativize(file).toString();
      if (!name.equals(ENTRIES)) {
        home.put(name, Files.readString(file).replace(ORIGIN + database(), path));
      }
    }
    for (Path file : filesIn(Path.of(path))) { // Git keeps no times.
      Files.setLastModifiedTime(file, FileTime.fromMillis(1_700_000_000_000L));
    }
    SparkSession.setActiveSession(spark);
    spark.sql("USE " + database());
  }

  String database() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The writes of {@link #KEYED} that have a key. */
  static void load(SparkSession spark, boolean isSequence) {
    spark
        .sql(isSequence ? "SELECT 'a5' a, 'b5' b, 1 p" : "SELECT 'a6' a, 'b6' b, 2 p")
        .write()
        .option(isSequence ? "txnAppId" : "tidemark.key", "nightly")
        .options(isSequence ? Map.of("txnVersion", "7") : Map.of())
        .mode("append")
        .format("csv")
        .partitionBy("p")
        .saveAsTable("t");
  }

  private static void replace(SparkSession spark) {
    spark.sql("REPLACE TABLE t USING csv PARTITIONED BY (p) AS " + NEW_ROWS);
  }

  private static void saveAsTable(SparkSession spark) {
    spark.sql(NEW_ROWS).write().mode("overwrite").format("csv").partitionBy("p").saveAsTable("t");
  }

  private static void loadWithKeys(SparkSession spark) {
    load(spark, true);
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql("INSERT OVERWRITE t PARTITION (p = 1) VALUES ('bad', 'bad')");
    spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, "t") + " ON t");
    load(spark, false);
  }

  private void write(SparkSession spark) throws IOException {
    Path home = Path.of(ORIGIN, database());
    FileUtils.deleteDirectory(home.toFile());
    spark.sql("CREATE DATABASE %s LOCATION 'file:%s'".formatted(database(), home));
    spark.sql("USE " + database());
    spark.sql("CREATE TABLE t (a STRING, b STRING, p INT) USING csv PARTITIONED BY (p)");
    spark.sql(
        "INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES ('a1', 'b1', 1), ('a2', 'b2', 2)");
    MortalDriver.diesBefore(
        spark,
        nth,
        fatalChange,
        victim -> {
          SparkSession.setActiveSession(victim);
          victim.sql("USE " + database());
          statement.accept(victim);
        });

    Files.createDirectories(directory().getParent());
    Files.write(Files.createDirectory(directory()).resolve(ENTRIES), entries(spark));
    for (Path file : filesIn(home)) {
      Path copy = directory().resolve(home.relativize(file));
      if (!copy.toString().endsWith(".crc")) {
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy);
      }
    }
  }

  private List<String> entries(SparkSession spark) {
    ExternalCatalog catalog = spark.sharedState().externalCatalog();
    List<String> statements = new ArrayList<>();
    for (String name : Scala.list(catalog.listTables(database()))) {
      CatalogTable table = catalog.getTable(database(), name);
      String properties =
          new TreeMap<>(Scala.javaMap(table.properties()))
              .entrySet().stream()
                  .map(each -> "'%s' = '%s'".formatted(each.getKey(), each.getValue()))
                  .collect(joining(", "));
      statements.add(
          "CREATE TABLE %s (%s) USING csv PARTITIONED BY (p)%s%s"
              .formatted(
                  name,
                  table.schema().toDDL(),
                  table.tableType().equals(CatalogTableType.MANAGED())
                      ? ""
                      : " LOCATION '" + table.location() + "'",
                  properties.isEmpty() ? "" : " TBLPROPERTIES (" + properties + ")"));
      for (CatalogTablePartition partition :
          Scala.list(catalog.listPartitions(database(), name, Option.empty()))) {
        statements.add(
            "ALTER TABLE %s ADD PARTITION (p = %s) LOCATION '%s'"
                .formatted(name, partition.spec().apply("p"), partition.location()));
      }
    }
    return statements;
  }

  private Path directory() {
    return Programs.PROJECT.resolve("integration-tests/src/test/golden/v2-0.2.0/" + database());
  }

  private static List<Path> filesIn(Path directory) throws IOException {
    try (Stream<Path> all = Files.walk(directory)) {
      return all.filter(Files::isRegularFile).toList();
    }
  }
}
