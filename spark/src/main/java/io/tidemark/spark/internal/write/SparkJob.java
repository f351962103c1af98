package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.JobSpec;
import io.tidemark.commit.internal.Operation;
import io.tidemark.commit.internal.SharedKeys;
import io.tidemark.commit.internal.StreamSinks;
import io.tidemark.commit.internal.WriteContext;
import io.tidemark.commit.internal.WriteJob;
import io.tidemark.commit.internal.WrittenFiles;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.Mode;
import io.tidemark.spark.internal.catalog.OccupiedDirectories;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** A write, on Spark's driver. */
final class SparkJob {
  /** A session with this setting reads a stream's output by listing it, and so sees an append. */
  private static final String IGNORE_STREAM_LOG =
      "spark.sql.streaming.fileStreamSink.ignoreMetadata";

  private final WriteJob job;
  private final WritePlan plan;
  private final Configuration conf;
  private final boolean writesDirectly;

  private SparkJob(WriteJob job, WritePlan plan, Configuration conf, boolean writesDirectly) {
    this.job = job;
    this.plan = plan;
    this.conf = conf;
    this.writesDirectly = writesDirectly;
  }

  static SparkJob begin(
      Configuration conf, String path, boolean isDynamicOverwrite, List<String> deletedByStock)
      throws IOException {
    String output = Locations.qualify(new Path(path), conf);
    RunningCommand.applySettings(output, conf);
    WriteContext context = WriteContext.of(conf);
    WritePlan plan = WritePlan.of(context, conf, output, isDynamicOverwrite, deletedByStock);
    Operation operation = plan.request().operation();
    if (operation.mode() == Mode.OVERWRITE || !conf.getBoolean(IGNORE_STREAM_LOG, false)) {
      StreamSinks.refuse(context.storage(), output, operation.trees());
    }
    return new SparkJob(
        SparkJobs.begin(context, plan.request()), plan, conf, context.settings().directWrite());
  }

  JobSpec spec() {
    return job.spec();
  }

  Map<String, String> customLocations() {
    return plan.customLocations();
  }

  OccupiedDirectories occupied() {
    return plan.occupied();
  }

  boolean writesDirectly() {
    return writesDirectly;
  }

  boolean rewritesRows() {
    return !plan.reads().isEmpty();
  }

  void taskFinished(SparkTask.Report report) {
    job.taskFinished(report.files());
  }

  /** Spark passes one report for each partition, however many attempts it took. */
  void commit(List<SparkTask.Report> reports) {
    WrittenFiles written = new WrittenFiles();
    reports.forEach(report -> written.addAll(report.files()));
    checkReads(written.directories());
    SparkJobs.endTasks(job);
    written.countRows(
        reports.stream()
            .mapToLong(report -> report.files().rows())
            .map(rows -> Math.max(0, rows))
            .sum());
    boolean attemptsMayBeLost = reports.stream().anyMatch(SparkTask.Report::mayHaveRivalAttempts);
    if (!attemptsMayBeLost) {
      written.noteNoOtherAttempts();
    }
    job.commit(written, attemptsMayBeLost);
    SharedKeys.noteUse(conf, spec().output(), spec().label().key(), spec().id());
  }

  private void checkReads(Set<String> writtenDirectories) {
    Operation operation = plan.request().operation();
    if (operation.reads().all().isEmpty()) {
      return;
    }
    try {
      plan.reads()
          .requireWhole(
              directory ->
                  writtenDirectories.contains(directory)
                      || operation.trees().stream()
                          .anyMatch(tree -> Locations.isWithin(directory, tree)));
    } catch (CannotCommit e) {
      throw SparkJobs.fail(job, String.valueOf(e.getMessage()));
    }
  }

  /** Spark calls this after any failure, even of a commit that took or may yet take effect. */
  void abort() {
    SparkJobs.abort(job);
  }
}
