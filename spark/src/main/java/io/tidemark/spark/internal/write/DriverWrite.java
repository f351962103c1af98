package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.keys.SharedKeys;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.spark.internal.write.TaskAttemptWrite.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.execution.QueryExecution;

/**
 * The driver's side of one write. It begins the transaction that a {@link WritePlan} asks for, runs
 * the checks that only Spark's plan and the tasks' reports allow, and commits. Conflicts with other
 * transactions, and the commit's atomicity, are left to {@link WriteJob}.
 */
final class DriverWrite {
  private final Configuration conf;
  private final WritePlan plan;
  private final Operation operation;
  private final WriteChecks checks;
  private final WriteJob job;
  private HandOverBudget budget = HandOverBudget.NONE;

  /** Begins the transaction, unless the write would be unreadable beside what is there. */
  DriverWrite(
      Configuration conf, String path, boolean isDynamicOverwrite, List<String> deletedByStock)
      throws IOException {
    this.conf = conf;
    String output = Locations.qualify(new Path(path), conf);
    plan = new WritePlan(conf, output, isDynamicOverwrite, deletedByStock);
    WriteRequest request = plan.request();
    operation = request.operation();
    checks = new WriteChecks(plan, conf, output);
    job = SparkJobs.begin(plan.context(), checks.addTo(request, deletedByStock));
    if (job.handOver().isOffered()) {
      budget = HandOverBudget.reserve(SparkEnv.get().conf());
    }
  }

  TaskAttemptWrite.Setup forTasks() {
    return plan.forTasks(job, operation, budget);
  }

  void taskFinished(Report report) {
    job.taskFinished(report.files());
  }

  /** Spark passes one report for each partition, however many attempts it took. */
  void commit(List<Report> reports) {
    WrittenFiles written = new WrittenFiles();
    for (Report report : reports) {
      if (!discardIfEmpty(report.files())) {
        written.addAll(report.files());
      }
    }
    try {
      checkStageAttempts(reports);
      checkOverwrite(written.directories());
    } catch (CannotCommit e) {
      throw SparkJobs.fail(job, String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    SparkJobs.endTasks(job);
    written.countRows(reports.stream().mapToLong(each -> Math.max(0, each.files().rows())).sum());
    boolean attemptsMayBeLost = reports.stream().anyMatch(Report::mayHaveOtherAttempts);
    if (!attemptsMayBeLost) {
      written.noteNoOtherAttempts();
    }
    SparkJobs.commit(job, written, attemptsMayBeLost);
    releaseBudget();
    SharedKeys.noteUse(conf, job.spec().output(), job.spec().commitInfo().key(), job.spec().id());
  }

  /** Spark calls this after any failure, even of a commit that took or may yet take effect. */
  void abort() throws IOException {
    releaseBudget();
    SparkJobs.abort(job);
    try {
      job.throwIfRefused();
    } catch (CannotCommit reportedByTheCommit) {
      // The commit's own error has this reason, and names the transaction.
    }
  }

  private void releaseBudget() {
    budget.release();
    budget = HandOverBudget.NONE;
  }

  /** Spark's first task writes a file even if it has no row, and only its count of rows tells. */
  private boolean discardIfEmpty(WrittenFiles files) {
    return conf.getBoolean(AtomicProtocol.OMIT_EMPTY_FILE, false)
        && files.rows() == 0
        && files.directories().equals(Set.of(job.spec().output()))
        && job.discard(files);
  }

  private static void checkStageAttempts(List<Report> reports) throws CannotCommit {
    boolean isLastStageSplit =
        reports.stream().mapToInt(Report::stageAttempt).distinct().count() > 1;
    QueryExecution write = RunningCommand.execution().orElse(null);
    if (write != null && NondeterministicShuffles.mayHaveLostRows(write, isLastStageSplit)) {
      throw new CannotCommit(
          "Spark ran a part of a stage again after losing shuffle data, and the shuffle's key is not deterministic, so rows may be missing or doubled; to survive such a loss, shuffle by the data's own columns");
    }
  }

  /** Only now is it known which directories a dynamic overwrite replaces, and which it leaves. */
  private void checkOverwrite(Set<String> written) throws IOException {
    if (operation.mode() == WriteMode.OVERWRITE && !written.isEmpty()) {
      Optional<Environment.Step> schemaCheck = checks.ofOverwrite(written);
      if (schemaCheck.isPresent()) {
        job.check(schemaCheck.get());
      }
    }
    Predicate<String> isReplaced =
        directory ->
            written.contains(directory)
                || operation.trees().stream().anyMatch(tree -> Locations.isWithin(directory, tree));
    if (!operation.reads().all().isEmpty()) {
      plan.selfReads().requireWhole(isReplaced);
    }
  }
}
