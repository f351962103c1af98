package io.tidemark.it.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;

/** An append, an overwrite, a crash and a vacuum from Spark, through a real connector. */
record ConnectorJobs(Configuration conf, String table) {
  void run() throws IOException {
    Map<String, String> settings = new HashMap<>();
    conf.getValByRegex("^fs\\.(gs|azure)\\.").forEach(settings::put);
    SparkSession spark = Sparks.session(settings, Sparks.TIDEMARK);
    FileIO io = new HadoopFileIO(conf);
    Supplier<List<Long>> committed = () -> Rows.ids(spark.read().parquet(table));
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(table);

    step("append", () -> Rows.range(spark, 2, 6, 4).write().mode("append").parquet(table));
    assertThat(committed.get()).isEqualTo(Rows.ids(0, 6));
    step("overwrite", () -> Rows.range(spark, 10, 14, 4).write().mode("overwrite").parquet(table));
    step("plan", () -> spark.read().schema("id BIGINT").parquet(table).inputFiles());

    // A job that never goes on is as one whose driver has died.
    Gate never = new Gate();
    var unused =
        Tasks.inBackground(
            () ->
                Tasks.blockAt(Rows.range(spark, 20, 24, 2), "id = 22", never)
                    .write()
                    .mode("append")
                    .parquet(table));
    Gate.await(
        "its first file",
        () -> dataFiles(io).stream().filter(file -> file.length() > 0).count() == 5);
    assertThat(committed.get()).isEqualTo(Rows.ids(10, 14));
    spark.sql("VACUUM '" + table + "' RETAIN 0 HOURS");
    assertThat(committed.get()).isEqualTo(Rows.ids(10, 14));
    assertThat(dataFiles(io).stream().filter(file -> file.length() > 0))
        .as("without an atomic put, a job gets an hour")
        .hasSize(io.isPutAtomic(table) ? 4 : 5);
  }

  private List<FileInfo> dataFiles(FileIO io) throws IOException {
    return io.listDirectory(table).stream()
        .filter(file -> file.name().startsWith("part-"))
        .toList();
  }

  private void step(String name, Runnable work) {
    long before = requests();
    work.run();
    System.out.println("requests: " + name + " " + (requests() - before));
  }

  /** Azurite logs a line for each, once it has answered. */
  private long requests() {
    if (table.startsWith("gs:")) {
      return GcsServer.REQUESTS.get();
    }
    LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
    try {
      return Files.readAllLines(java.nio.file.Path.of(System.getProperty("azurite.log"))).size();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
