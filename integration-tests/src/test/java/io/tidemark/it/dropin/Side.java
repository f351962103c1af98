package io.tidemark.it.dropin;

import static java.util.stream.Collectors.joining;

import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A session, with or without Tidemark, and its CSV table {@code t} on local disk. */
final class Side {
  private static final AtomicInteger DATABASES = new AtomicInteger();

  final SparkSession spark;
  final TestDir database = TestStore.LOCAL.newDir();
  final TestDir table;
  private final Setup setup;

  Side(SparkSession spark, Setup setup) {
    this.spark = spark;
    this.setup = setup;
    this.table = database.resolve(setup.isExternal() ? "outside" : "t");
    // The queries are tiny, so generating code and splitting work would be most of their time.
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.files.minPartitionNum", 1);
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", 2);
    String name = "differential" + DATABASES.incrementAndGet();
    sql("CREATE DATABASE " + name + " LOCATION '" + database + "'");
    sql("USE " + name);
  }

  /** {@code $T} stands for the table's location. */
  Dataset<Row> sql(String statement) {
    SparkSession.setActiveSession(spark);
    return spark.sql(statement.replace("$T", table.location()));
  }

  Path path(String relative) {
    return Path.of(table.path().toUri().getPath()).resolve(relative);
  }

  boolean has(String relative) {
    return Files.exists(path(relative));
  }

  /** Whether the directory exists, and no file but checksums is in it or below it. */
  boolean hasEmpty(String directory) {
    return has(directory) && table.resolve(directory).files().isEmpty();
  }

  void deleteTree(String directory) throws IOException {
    if (has(directory)) {
      try (Stream<Path> tree = Files.walk(path(directory))) {
        for (Path each : tree.sorted((one, other) -> other.compareTo(one)).toList()) {
          Files.delete(each);
        }
      }
    }
  }

  List<String> partitions() {
    return setup.columns().isEmpty()
        ? List.of()
        : sql("SHOW PARTITIONS t").collectAsList().stream().map(row -> row.getString(0)).toList();
  }

  /** Each row is spelled as a path, such as {@code a=1/b=2/107}. */
  List<String> rowsByTable(String partition) {
    String row =
        setup.columns().stream().map(c -> "'" + c + "=', " + c + ", '/', ").collect(joining());
    String filter = partition.isEmpty() ? "" : " WHERE " + partition.replace("/", " AND ");
    return sql("SELECT concat(" + row + "CAST(id AS STRING)) FROM t" + filter)
        .collectAsList()
        .stream()
        .map(each -> each.getString(0))
        .sorted()
        .toList();
  }

  /** Opens the files that Spark chose without a job, which would take ten times as long. */
  List<String> rowsByPath(String directory) {
    return Stream.of(filesByPath(directory))
        .map(file -> path("").relativize(Path.of(URI.create(file))).toString())
        .flatMap(file -> table.read(file).lines().map(id -> Pair.child(Pair.directoryOf(file), id)))
        .sorted()
        .toList();
  }

  private String[] filesByPath(String directory) {
    SparkSession.setActiveSession(spark);
    try {
      return spark.read().schema("id INT").csv(table.resolve(directory).location()).inputFiles();
    } catch (Exception e) {
      if (e instanceof SparkThrowable known && "PATH_NOT_FOUND".equals(known.getErrorClass())) {
        return new String[0];
      }
      throw e;
    }
  }
}
