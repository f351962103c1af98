package io.tidemark.it.once;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A stream and a keyed batch job, in a driver that gets {@code kill -9} at random moments. */
@Tag("long")
class KilledWritersTest {
  private static final int KILLS = 20;
  private static final long ROWS = 10;
  private static final long FIRST_BATCH_ROW = 1_000_000;

  @Test
  void everyRowIsThereOnceBesideOptimizeAndVacuum() {
    SparkSession spark = Sparks.tidemark();
    spark.conf().set("tidemark.retain-replaced", "1h");
    TestDir table = TestStore.S3.newDir();
    TestDir home = TestStore.LOCAL.newDir();
    AtomicBoolean isOver = new AtomicBoolean();
    AtomicInteger merges = new AtomicInteger();
    Rows.partitioned(spark, -2, 0, 1, "0L")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(table.location());
    CompletableFuture<Void> upkeep =
        Tasks.inBackground(
            () -> {
              while (!isOver.get()) {
                merges.addAndGet(spark.sql("OPTIMIZE '" + table + "'").first().isNullAt(0) ? 0 : 1);
                spark.sql("VACUUM '" + table + "'");
                LockSupport.parkNanos(Duration.ofSeconds(2).toNanos());
              }
            });
    SplittableRandom random = new SplittableRandom(1);
    int units = 0;
    try {
      for (int run = 0; run <= KILLS; run++) {
        // More than a driver gets through, so that both writers are busy when it dies.
        for (int wanted =
                run == KILLS
                    ? units
                    : (int)
                                table.filesNamed("_committed_").stream()
                                    .filter(file -> !file.contains("/"))
                                    .count()
                            / 2
                        + 12;
            units < wanted;
            units++) {
          home.put(
              "in/" + units,
              Rows.ids(units * ROWS, (units + 1) * ROWS).stream()
                  .map(String::valueOf)
                  .collect(Collectors.joining("\n")));
        }
        List<String> options = new ArrayList<>();
        Minio.hadoopSettings()
            .forEach((key, value) -> options.add("-Dspark.hadoop." + key + "=" + value));
        try (ChildProcess driver =
            ChildProcess.java(
                options,
                Writers.class,
                table.location(),
                home.location(),
                Integer.toString(units))) {
          if (run == KILLS) {
            driver.awaitSuccess();
          } else {
            driver.awaitOutput("both are writing");
            LockSupport.parkNanos(Duration.ofMillis(random.nextInt(2500)).toNanos());
            assertThat(driver.isAlive()).as(driver.output()).isTrue();
          }
        }
      }
    } finally {
      isOver.set(true);
    }
    upkeep.join();

    List<Long> expected = new ArrayList<>(Rows.ids(-2, units * ROWS));
    expected.addAll(Rows.ids(FIRST_BATCH_ROW, FIRST_BATCH_ROW + units * ROWS));
    assertThat(Rows.committedIds(table)).isEqualTo(expected);
    long aborted =
        spark
            .sql("DESCRIBE HISTORY '" + table + "'")
            .filter("state = 'aborted' AND key IS NOT NULL")
            .count();
    System.out.printf(
        "%d batches and %d keyed jobs, %d retries of a killed job, %d merges%n",
        units, units, aborted, merges.get());
    assertThat(aborted).as("kills in the middle of a job").isGreaterThan(KILLS / 2);
    assertThat(merges.get()).isPositive();
    spark.sql("VACUUM '" + table + "' RETAIN 0 HOURS");
    assertThat(Rows.plainIds(table)).isEqualTo(expected);
  }

  /** As a scheduler would, it begins with the first day each time. */
  public static final class Writers {
    public static void main(String[] arguments) throws Exception {
      SparkSession spark =
          SparkSession.builder()
              .master("local[2]")
              .config("spark.sql.extensions", Sparks.TIDEMARK)
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.ui.enabled", false)
              .config("spark.sql.warehouse.dir", arguments[1] + "/warehouse")
              .getOrCreate();
      StreamingQuery stream =
          spark
              .readStream()
              .option("maxFilesPerTrigger", 1)
              .text(arguments[1] + "/in")
              .selectExpr("bigint(value) AS id", "bigint(value) % 2 AS p")
              .writeStream()
              .format("tidemark")
              .partitionBy("p")
              .option("checkpointLocation", arguments[1] + "/checkpoint")
              .trigger(Trigger.AvailableNow())
              .start(arguments[0]);
      for (long day = 0; day < Integer.parseInt(arguments[2]); day++) {
        long first = FIRST_BATCH_ROW + day * ROWS;
        Tasks.runAt(
                Rows.partitioned(spark, first, first + ROWS, 2, "id % 2"),
                "true",
                task -> {
                  if (stream.lastProgress() != null || !stream.isActive()) {
                    System.out.println("both are writing");
                  }
                })
            .write()
            .mode("append")
            .option("tidemark.key", "day " + day)
            .partitionBy("p")
            .parquet(arguments[0]);
      }
      stream.awaitTermination();
      System.out.println("both are writing");
      System.exit(0);
    }
  }
}
