package io.tidemark.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.FileInfo;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.internal.Caches;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;

/** Operations on S3 whose cost must not grow faster than their own work. */
final class LargeTables {
  private static final int FILES_IN_A_PARTITION = 10;

  private final SparkSession tidemark = Sparks.tidemark();
  private final Duration delay;
  private final int runs;

  LargeTables(Duration delay, int runs) {
    this.delay = delay;
    this.runs = runs;
  }

  /** Appends four files to a directory that holds so many already. */
  Runs appendAmong(int files) {
    TestDir dir = crowded(files);
    Runs timings = Runs.of(runs, () -> append(dir));
    assertThat(markersIn(dir)).filteredOn(name -> name.startsWith("_committed_")).hasSize(1 + runs);
    return timings;
  }

  /** The appends whose automatic vacuum has jobs to retire, and those in between. */
  record Appends(Runs vacuuming, Runs others) {}

  Appends vacuumingAppendAmong(int files) {
    TestDir dir = crowded(files);
    List<Timing> others = new ArrayList<>();
    Runs vacuuming =
        Runs.of(
            runs,
            () -> {
              others.addAll(Runs.of(3, () -> append(dir)).all());
              markersIn(dir).forEach(marker -> dir.age(marker, Duration.ofHours(2)));
              Timing timing = append(dir);
              assertThat(markersIn(dir)).as("its own three, and _SUCCESS").hasSize(4);
              return timing;
            });
    return new Appends(vacuuming, new Runs(others));
  }

  private TestDir crowded(int files) {
    TestDir dir = TestStore.S3.newDir();
    dir.putEmpty(plainNames(files));
    append(dir); // Warms up.
    return dir;
  }

  private Timing append(TestDir dir) {
    SparkSession.setActiveSession(tidemark);
    return Timing.of(
        dir,
        delay,
        () ->
            new PathTable(dir, "parquet", false)
                .write(Batch.of(0, 4).rows(tidemark), Table.Mode.APPEND));
  }

  private static List<String> markersIn(TestDir dir) {
    try {
      return new HadoopFileIO(TestStore.S3.conf())
          .listMarkers(dir.location()).stream()
              .filter(FileInfo::isFile)
              .map(FileInfo::name)
              .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Plans a read of one partition of so many, which one job wrote, with nothing cached. */
  Runs planOnePartitionOf(int partitions) {
    BulkJobs jobs = new BulkJobs(TestStore.S3);
    jobs.overwrite(partitions, FILES_IN_A_PARTITION);
    TestDir partition = jobs.dir.resolve("p=0");
    return Runs.of(
        runs,
        () -> {
          Caches.forgetMarkers();
          return plan(tidemark, partition, FILES_IN_A_PARTITION);
        });
  }

  /** The plain one is stock Spark's, of as many files. */
  record Plans(Runs cold, Runs cached, Runs plain) {}

  /** Plans a read of a directory that so many jobs wrote, a file each, within the last hour. */
  Plans planAfterCommits(int commits) {
    BulkJobs jobs = new BulkJobs(TestStore.S3);
    IntStream.range(0, commits).forEach(i -> jobs.appendOne());
    TestDir plain = TestStore.S3.newDir();
    plain.putEmpty(plainNames(commits));
    SparkSession stock = Sparks.stock();
    Runs cold =
        Runs.of(
            runs,
            () -> {
              Caches.forgetMarkers();
              return plan(tidemark, jobs.dir, commits);
            });
    return new Plans(
        cold,
        Runs.of(runs, () -> plan(tidemark, jobs.dir, commits)),
        Runs.of(runs, () -> plan(stock, plain, commits)));
  }

  /** Vacuums so many replaced files, in ten partitions. One sample. */
  Timing vacuum(int files) {
    BulkJobs jobs = new BulkJobs(TestStore.S3);
    jobs.overwrite(10, Math.max(1, files / 10));
    jobs.overwrite(10, 1);
    Caches.forgetMarkers();
    Timing timing = Timing.of(jobs.dir, delay, jobs::vacuum);
    assertThat(jobs.dir.dataFiles()).hasSize(10);
    return timing;
  }

  /** With the schema given, since the files are empty. */
  private Timing plan(SparkSession spark, TestDir dir, int files) {
    SparkSession.setActiveSession(spark);
    List<String[]> found = new ArrayList<>();
    Timing timing =
        Timing.of(
            dir,
            delay,
            () -> found.add(spark.read().schema("id BIGINT").parquet(dir.location()).inputFiles()));
    assertThat(found.get(0)).hasSize(files);
    return timing;
  }

  private static List<String> plainNames(int count) {
    return IntStream.range(0, count).mapToObj(i -> "part-" + i + ".parquet").toList();
  }
}
