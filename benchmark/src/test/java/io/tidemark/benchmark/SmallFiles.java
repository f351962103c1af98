package io.tidemark.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Jobs of thousands of small files on S3, which the driver is handed as far as its heap allows. */
final class SmallFiles {
  private static final int JOBS = 16;
  private static final int FILES_PER_TASK = 20;

  /** Sixteen jobs of 2,000 such files hold more than the heap. */
  private static final int FILE_BYTES = 20_000;

  private SmallFiles() {}

  /**
   * Runs 16 jobs at once, each of as many files as the argument says. It needs a JVM of its own.
   */
  public static void main(String[] arguments) {
    int files = Integer.parseInt(arguments[0]);
    System.setProperty("spark.master", "local[8]");
    System.setProperty("spark.scheduler.mode", "FAIR"); // So that no job ends long before the rest.
    SparkSession spark = Sparks.tidemark();
    List<TestDir> dirs = Stream.generate(TestStore.S3::newDir).limit(JOBS).toList();
    HeapWatch heap = new HeapWatch();
    heap.reset();
    long millis =
        Timing.millisOf(
            () ->
                dirs.stream()
                    .map(dir -> Tasks.inBackground(() -> writeInOwnPool(spark, dir, files)))
                    .toList()
                    .forEach(CompletableFuture::join));
    String note = heap.report();
    dirs.forEach(dir -> requireFiles(dir, files));
    new Figure(JOBS + " jobs at once", files + " files each", millis, "", "", note).print();
    System.exit(0);
  }

  /** For how long a reader that knows no markers can see a part of one job. */
  static Figure window(Contender contender, int files, Duration delay) {
    SparkSession spark = contender.newSession();
    TestDir dir = TestStore.S3.newDir();
    Timing timing = Timing.of(dir, delay, () -> write(spark, dir, files, FILE_BYTES / 10));
    requireFiles(dir, files);
    return Figure.of(
        "write small files, " + Options.label(contender),
        files + " files",
        timing,
        "window %d ms".formatted(timing.windowMillis()));
  }

  private static void writeInOwnPool(SparkSession spark, TestDir dir, int files) {
    spark.sparkContext().setLocalProperty("spark.scheduler.pool", dir.location());
    write(spark, dir, files, FILE_BYTES);
  }

  private static void write(SparkSession spark, TestDir dir, int files, int bytes) {
    spark
        .range(0, files, 1, Math.max(1, files / FILES_PER_TASK))
        .selectExpr("rpad(CAST(id AS STRING), %s, repeat('-', 100))".formatted(bytes - 1))
        .write()
        .option("maxRecordsPerFile", 1)
        .mode("append")
        .text(dir.location());
  }

  private static void requireFiles(TestDir dir, int files) {
    assertThat(dir.dataFiles().size()).isEqualTo(files);
  }
}
