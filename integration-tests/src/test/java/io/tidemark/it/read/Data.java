package io.tidemark.it.read;

import static org.apache.spark.sql.functions.expr;

import io.tidemark.it.fixtures.TestDir;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Small data sets, and jobs of one file per directory that are planted without Spark. */
final class Data {
  static final String SCHEMA = "id LONG";

  private Data() {}

  /** One task's worth of ids, with {@code p = id % 2}. */
  static Dataset<Row> rows(SparkSession spark, long from, long until) {
    return spark.range(from, until, 1, 1).withColumn("p", expr("CAST(id % 2 AS INT)"));
  }

  static List<Long> ids(Dataset<Row> rows) {
    return rows.select("id").collectAsList().stream()
        .map(row -> Long.valueOf(row.get(0).toString()))
        .sorted()
        .toList();
  }

  static List<Long> range(long from, long until) {
    return LongStream.range(from, until).boxed().toList();
  }

  static String json(long id) {
    return "{\"id\":" + id + "}\n";
  }

  static String fileOf(int job) {
    return "part-00000-tid-" + job + "-u-0.c000";
  }

  /** Plants a job that is still open, with this content in each directory ("" is the root). */
  static void start(TestDir root, int job, String mode, String content, String... directories) {
    root.put("_started_" + job, started(mode, ""));
    for (String directory : directories) {
      String prefix = directory.isEmpty() ? "" : directory + "/";
      root.put(prefix + "_started_" + job, started(mode, directory));
      root.put(prefix + fileOf(job), content);
    }
  }

  /** An open append that began so long ago. */
  static void startAt(TestDir root, int job, Duration ago, String content, String directory) {
    start(root, job, "append", content, directory);
    long startMs = System.currentTimeMillis() - ago.toMillis();
    root.put(
        "_started_" + job,
        started("append", "").replace("\"startMs\":1", "\"startMs\":" + startMs));
  }

  /** Commits an append that was started in one directory. */
  static void commit(TestDir root, int job, String content, String directory) {
    String added = "\"added\":[\"%s\"],\"removed\":[]".formatted(fileOf(job));
    String lists = added + ",\"sizes\":[" + content.length() + "]";
    String body =
        directory.isEmpty()
            ? lists + ",\"dirs\":{}"
            : "\"added\":[],\"removed\":[],\"sizes\":[],\"dirs\":{\"%s\":{%s}}"
                .formatted(directory, lists);
    root.put(
        "_committed_" + job,
        "{\"version\":1,\"state\":\"committed\",\"mode\":\"append\",\"retainMs\":0," + body + "}");
    if (!directory.isEmpty()) {
      root.put(directory + "/_committed_" + job, "{" + added + "}");
    }
  }

  static void append(TestDir root, int job, String content, String directory) {
    start(root, job, "append", content, directory);
    commit(root, job, content, directory);
  }

  /** An open append whose files no format can read. */
  static void startGarbage(TestDir root, int job, String... directories) {
    start(root, job, "append", "PAR1", directories);
  }

  /** Plants an overwrite of the root that died right after its record, before any delete. */
  static void overwriteAndDie(TestDir root, int job, String content, List<String> removed) {
    start(root, job, "overwrite", content, "");
    root.put(
        "_committed_" + job,
        ("{\"version\":1,\"state\":\"committed\",\"mode\":\"overwrite\",\"retainMs\":0,"
                + "\"added\":[\"%s\"],\"sizes\":[%d],\"removed\":[\"%s\"],\"dirs\":{}}")
            .formatted(fileOf(job), content.length(), String.join("\",\"", removed)));
  }

  private static String started(String mode, String directory) {
    return "{\"version\":1,\"mode\":\"%s\",\"dir\":\"%s\",\"startMs\":1,\"atomic\":true}"
        .formatted(mode, directory);
  }
}
