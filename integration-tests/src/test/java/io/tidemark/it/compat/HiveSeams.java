package io.tidemark.it.compat;

import static io.tidemark.it.compat.SeamSuite.assertFromSnapshot;
import static io.tidemark.it.compat.SeamSuite.leaveDeadJob;
import static io.tidemark.it.compat.SeamSuite.records;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/** The part of {@link SeamSuite} that needs a Hive catalog. */
record HiveSeams(SparkSession spark, Path home) {

  void run() throws IOException {
    firstQueriesOfASession();
    serDeTable();
    convertedTable();
    sqlOnAPathBesideOverwrites();
  }

  private void firstQueriesOfASession() throws IOException {
    Path table = Files.createDirectory(home.resolve("first"));
    Files.writeString(table.resolve("a"), "{\"id\":1}");
    leaveDeadJob(table, "", "{\"id\":666}");

    assertFromSnapshot(spark.newSession().read().json(table + "/a*", table + "/[a]"), 1, 1);
    assertFromSnapshot(spark.newSession().sql("SELECT id FROM json.`" + table + "`"), 1);
  }

  private void serDeTable() throws IOException {
    spark.sql("CREATE TABLE serde (id INT) STORED AS TEXTFILE");
    spark.sql("INSERT INTO serde VALUES (1)");
    leaveDeadJob(home.resolve("serde"), "", "666\n");

    spark.sql("RESET mapreduce.input.pathFilter.class");
    assertThat(spark.table("serde").as(Encoders.INT()).collectAsList()).containsExactly(1);
  }

  private void convertedTable() throws IOException {
    Path table = home.resolve("converted");
    spark.sql(
        "CREATE TABLE converted (id INT) STORED AS PARQUET"
            + " TBLPROPERTIES ('tidemark.retain-replaced' '1h')");
    spark.sql("INSERT OVERWRITE converted VALUES (1)");
    if (spark.version().startsWith("3.")) { // Its SQL has no options.
      spark.sql("ALTER TABLE converted SET TBLPROPERTIES ('tidemark.retain-replaced' '2h')");
      spark.sql("INSERT OVERWRITE converted VALUES (2)");
    } else {
      spark.sql("INSERT OVERWRITE converted WITH ('tidemark.retain-replaced' '2h') VALUES (2)");
    }

    assertThat(String.join("", records(table))).contains(":3600000", ":7200000");
    assertFromSnapshot(spark.table("converted"), 2);
  }

  private void sqlOnAPathBesideOverwrites() {
    String path = home.resolve("raced").toString();
    overwrite(path, 0);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> IntStream.range(1, 6).forEach(i -> overwrite(path, i)));

    do {
      List<String> jobs = jobsIn(path);
      assertThat(jobs).hasSize(8).containsOnly(jobs.get(0));
    } while (!writer.isDone());

    writer.join();
    assertThat(jobsIn(path)).containsOnly("5");
  }

  private List<String> jobsIn(String path) {
    return spark.sql("SELECT value FROM text.`" + path + "`").as(Encoders.STRING()).collectAsList();
  }

  private void overwrite(String path, int job) {
    spark
        .range(0, 8, 1, 1)
        .selectExpr("'" + job + "' AS value", "id AS p")
        .write()
        .partitionBy("p")
        .option("tidemark.retain-replaced", "1h")
        .mode("overwrite")
        .text(path);
  }
}
