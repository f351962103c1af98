package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Touches each place where Tidemark meets Spark. It runs in a JVM that has nothing else. */
public final class SeamSuite {
  /** A system property: work on this directory, where a dead job has left a file, instead. */
  static final String S3_TABLE = "suite.s3-table";

  /** A system property: if true, the catalog is Hive's. */
  static final String HIVE = "suite.hive";

  private static final String DEAD_FILE = "part-00000-tid-5-00000000-0000-0000-0000-000000000000-0";

  private final SparkSession spark;
  private final Path home;

  private SeamSuite(SparkSession spark, Path home) {
    this.spark = spark;
    this.home = home;
  }

  public static void main(String[] arguments) throws Exception {
    Path home = Path.of(arguments[0]);
    boolean hasHive = Boolean.getBoolean(HIVE);
    String s3 = System.getProperty(S3_TABLE);
    try (SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.sql.extensions", "io.tidemark.spark.TidemarkExtensions")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config(
                Map.<String, Object>copyOf(
                    hasHive || s3 != null ? Map.of() : MonitoringSeams.SETTINGS))
            .config("spark.sql.shuffle.partitions", 1)
            .config("spark.sql.warehouse.dir", home.toString())
            .config("spark.sql.catalogImplementation", hasHive ? "hive" : "in-memory")
            .config(
                "spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:m;create=true")
            .config("spark.hadoop.hive.exec.scratchdir", home + "/_scratch")
            .getOrCreate()) {
      spark.sql("SET spark.sql.codegen.wholeStage = false");
      System.out.println("Started");
      SeamSuite suite = new SeamSuite(spark, home);

      if (s3 != null) {
        suite.objectStore(s3);
      } else if (hasHive) {
        new HiveSeams(spark, home).run();
        new DeleteSeams(spark, home).run("STORED AS PARQUET");
        suite.tables();
        new TableSeams(spark, home).run();
        suite.parameters();
        System.out.println("Passed with Hive");
      } else {
        new MonitoringSeams(spark, home).run();
        new StreamSeams(spark, home).run();
        suite.paths();
        suite.flatCsv();
        new DeleteSeams(spark, home).run("USING parquet");
        suite.tables();
        new TableSeams(spark, home).run();
        suite.parameters();
      }
      System.out.printf(
          "Passed on Spark %s, Java %d%n", spark.version(), Runtime.version().feature());
    }
  }

  private void paths() throws IOException {
    Path table = home.resolve("paths");
    String path = table.toString();
    byP(0, 2, "id").mode("overwrite").parquet(path);
    assertThat(records(table)).singleElement().asString().contains("\"mode\":\"overwrite\"");
    byP(2, 4, "id").mode("append").parquet(path);
    byP(5, 6, "id").mode("overwrite").option("partitionOverwriteMode", "dynamic").parquet(path);
    assertThatThrownBy(
            () -> byP(6, 8, "if(id = 7, raise_error('crash'), id)").mode("overwrite").parquet(path))
        .hasStackTraceContaining("crash");
    Path torn = leaveDeadJob(table, "p=0", "PAR1");

    assertFromSnapshot(spark.read().option("mergeSchema", true).parquet(path), 0, 2, 5);
    assertFromSnapshot(spark.read().parquet(path + "/p=*"), 0, 2, 5);
    assertFromSnapshot(spark.sql("SELECT id FROM parquet.`" + path + "/p=0`"), 0, 2);

    List<Row> deleted = spark.sql("VACUUM '" + path + "' RETAIN 0 HOURS;").collectAsList();
    assertThat(deleted).anyMatch(row -> row.getString(0).endsWith(torn.toString()));
    assertThat(torn).doesNotExist();
    byP(8, 9, "id").mode("overwrite").parquet(path);
    assertFromSnapshot(spark.read().parquet(path), 8);
    assertFromSnapshot(spark.sql("SELECT id FROM parquet.`" + path + "/p=0`"), 8);
    assertThat(dataFiles(table))
        .singleElement()
        .asString()
        .matches("part-0000\\d-tid-\\d+-[-0-9a-f]{36}-\\d+\\.c000\\.snappy\\.parquet");
  }

  private void objectStore(String path) {
    byP(0, 2, "id").mode("append").parquet(path);
    assertFromSnapshot(spark.read().parquet(path), 0, 1);
    byP(2, 4, "id").mode("overwrite").parquet(path);
    byP(5, 6, "id").mode("overwrite").option("partitionOverwriteMode", "dynamic").parquet(path);
    spark.sql("VACUUM '" + path + "'");
    assertFromSnapshot(spark.read().parquet(path), 2, 5);
  }

  private void flatCsv() throws IOException {
    Path table = home.resolve("csv");
    spark.range(0, 2, 1, 1).write().option("header", true).csv(table.toString());
    assertThat(records(table)).hasSize(1);
    leaveDeadJob(table, "", "wrong,columns\nno,numbers\n");

    Dataset<Row> inferred =
        spark.read().option("header", true).option("inferSchema", true).csv(table.toString());
    assertThat(inferred.schema().simpleString()).isEqualTo("struct<id:int>");
    assertFromSnapshot(inferred, 0, 1);
    // An RDD has only the path filter.
    assertThat(spark.sparkContext().textFile(table.toString(), 1).count()).isEqualTo(3);
  }

  private void tables() throws IOException {
    Path table = home.resolve("t");
    spark.sql(
        "CREATE TABLE t USING orc PARTITIONED BY (p) AS SELECT id, id p FROM range(0, 3, 1, 1)");
    spark.sql("INSERT OVERWRITE t PARTITION (p = 1) VALUES (7)");
    spark.sql("ALTER TABLE t ADD PARTITION (p = 3) LOCATION '" + home.resolve("custom") + "'");
    spark.sql("INSERT INTO t VALUES (9, 3)");
    assertThat(records(home.resolve("custom"))).hasSize(1);
    Path torn = leaveDeadJob(table, "p=1", "ORC");
    assertFromSnapshot(spark.table("t"), 0, 2, 7, 9);

    Path damaged = Files.writeString(table.resolve("p=2/_committed_6"), "{");
    assertFromSnapshot(spark.sql("SELECT id FROM t WHERE p = 1"), 7); // Pruning spares it p=2.
    assertThatThrownBy(() -> spark.table("t").collectAsList())
        .hasStackTraceContaining("_committed_6");
    Files.delete(damaged);

    spark.sql("/* comment */ vacuum default.t retain 0 hours");
    assertThat(torn).doesNotExist();

    spark.sql("CREATE TABLE flat USING json AS SELECT 1 AS id");
    leaveDeadJob(home.resolve("flat"), "", "{\"id\":666}");
    assertFromSnapshot(spark.table("flat"), 1);

    spark.sql("CACHE TABLE flat");
    assertThat(spark.table("flat").queryExecution().executedPlan().toString())
        .contains("InMemoryRelation");
    spark.sql("UNCACHE TABLE flat");
    spark.sql("ALTER TABLE flat SET TBLPROPERTIES ('tidemark.retain-replaced' '1h')");
    spark.sql("INSERT OVERWRITE flat VALUES (2)");
    assertThat(records(home.resolve("flat"))).anyMatch(record -> record.contains(":3600000"));
    DataFrameWriter<Row> append = spark.sql("SELECT 3 AS id").write().format("json").mode("append");
    assertThatThrownBy(() -> append.option("tidemark.vacuum.auto", "no").saveAsTable("flat"))
        .hasMessageContaining("Bad value 'no'");
  }

  private void parameters() {
    assertFromSnapshot(spark.sql("SELECT id FROM t WHERE id > :n", Map.of("n", 7)), 9);
    assertFromSnapshot(spark.sql("SELECT id FROM t WHERE id < ?", new Object[] {1}), 0);
    assertThatThrownBy(() -> spark.sql("SELECT :unbound", Map.of("other", 1)))
        .isInstanceOf(AnalysisException.class);
  }

  private DataFrameWriter<Row> byP(int start, int end, String id) {
    return spark
        .range(start, end, 1, 2)
        .selectExpr(id + " AS id", "id % 2 AS p")
        .write()
        .partitionBy("p");
  }

  /** The filter alone would give the same rows, so the plan must show the snapshot too. */
  static void assertFromSnapshot(Dataset<Row> query, Integer... ids) {
    assertThat(query.collectAsList().stream().map(row -> ((Number) row.get(0)).intValue()))
        .containsExactlyInAnyOrder(ids);
    assertThat(query.queryExecution().executedPlan().toString()).contains("Location: Snapshot");
  }

  /** What a killed driver leaves behind. Returns its data file. */
  static Path leaveDeadJob(Path table, String directory, String data) throws IOException {
    for (String each : List.of("", directory)) {
      Files.writeString(
          table.resolve(each).resolve("_started_5"),
          "{\"version\":1,\"mode\":\"append\",\"dir\":\""
              + each
              + "\",\"startMs\":1,\"atomic\":true}");
    }
    return Files.writeString(table.resolve(directory).resolve(DEAD_FILE), data);
  }

  static List<String> records(Path table) throws IOException {
    List<String> records = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(table, "_committed_*")) {
      for (Path file : files) {
        records.add(Files.readString(file));
      }
    }
    return records;
  }

  private static List<String> dataFiles(Path table) throws IOException {
    try (Stream<Path> files = Files.walk(table)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.startsWith("part-"))
          .toList();
    }
  }
}
