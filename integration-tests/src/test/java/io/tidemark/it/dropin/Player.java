package io.tidemark.it.dropin;

import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs steps in a database and a directory, {@code $D}, of its own. A step is SQL, or one of:
 *
 * <pre>
 * put NAME TEXT                                a file in $D; \n is a new line
 * mkdir NAME
 * files NAME                                   whether that file is there
 * read FORMAT PATH;PATH [key=value]...         also makes the view r
 * write FORMAT MODE TARGET [key=value]... &lt; QUERY   a path, table:NAME or into:NAME
 * </pre>
 *
 * The keys schema, partitionBy and bucketBy stand for those methods, and {@code +} for a space.
 */
final class Player {
  static final String FAILED = "failed: ";

  private static final AtomicInteger DATABASES = new AtomicInteger();

  private final SparkSession spark;
  private final TestDir dir;
  private final String database = "dropin" + DATABASES.incrementAndGet() + "db";

  Player(SparkSession spark, TestStore store) {
    this.spark = spark;
    this.dir = store.newDir();
    SparkSession.setActiveSession(spark);
    spark.sql("CREATE DATABASE " + database + " LOCATION '" + dir + "/db'");
    spark.sql("USE " + database);
    spark.sql(
        "CREATE TEMP VIEW src AS SELECT id, concat('s', id) AS s, CAST(id % 2 AS INT) AS p,"
            + " concat('q', id % 3) AS q FROM range(0, 6, 1, 2)");
  }

  /** The schema and rows, or the class of the error, without what differs from run to run. */
  String play(String step) {
    SparkSession.setActiveSession(spark);
    try {
      return run(step.replace("$D", dir.location()))
          .replace(dir.path().toUri().getPath(), "/D")
          .replace(database, "DB");
    } catch (Exception e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof SparkThrowable known && known.getErrorClass() != null) {
          return FAILED + e.getClass().getSimpleName() + " " + known.getErrorClass();
        }
      }
      return FAILED + e.getClass().getName();
    }
  }

  private String run(String step) throws IOException {
    String[] words = step.split(" < ", 2)[0].split(" ", -1);
    switch (words[0]) {
      case "put" -> dir.put(words[1], step.split(" ", 3)[2].replace("\\n", "\n"));
      case "mkdir" -> {
        var path = dir.resolve(words[1]).path();
        path.getFileSystem(spark.sparkContext().hadoopConfiguration()).mkdirs(path);
      }
      case "write" -> write(words, spark.sql(step.split(" < ", 2)[1]));
      case "files" -> {
        return dir.files().stream().filter(words[1]::equals).toList().toString();
      }
      case "read" -> {
        return describe(read(words));
      }
      default -> {
        return describe(spark.sql(step));
      }
    }
    return "done";
  }

  private Dataset<Row> read(String[] words) {
    Map<String, String> options = options(words, 3);
    DataFrameReader reader = spark.read().format(words[1]);
    if (options.containsKey("schema")) {
      reader.schema(options.remove("schema"));
    }
    reader.options(options);
    Dataset<Row> rows = words[2].equals("-") ? reader.load() : reader.load(words[2].split(";", -1));
    rows.createOrReplaceTempView("r");
    return rows;
  }

  private void write(String[] words, Dataset<Row> rows) {
    Map<String, String> options = options(words, 4);
    DataFrameWriter<Row> writer = rows.write().format(words[1]).mode(words[2]);
    if (options.containsKey("partitionBy")) {
      writer.partitionBy(options.remove("partitionBy").split(",", -1));
    }
    if (options.containsKey("bucketBy")) {
      writer.bucketBy(3, options.remove("bucketBy"));
    }
    writer.options(options);
    String target = words[3];
    if (target.startsWith("table:")) {
      writer.saveAsTable(target.substring("table:".length()));
    } else if (target.startsWith("into:")) {
      writer.insertInto(target.substring("into:".length()));
    } else {
      writer.save(target);
    }
  }

  private static Map<String, String> options(String[] words, int from) {
    Map<String, String> options = new LinkedHashMap<>();
    for (String word : Arrays.copyOfRange(words, from, words.length)) {
      String[] pair = word.split("=", 2);
      options.put(pair[0], pair[1].replace('+', ' '));
    }
    return options;
  }

  private static String describe(Dataset<Row> result) {
    List<String> rows = result.collectAsList().stream().map(Row::json).sorted().toList();
    return result.schema().toDDL() + " " + rows;
  }
}
