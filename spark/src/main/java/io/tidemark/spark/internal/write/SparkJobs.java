package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.spark.internal.shim.SparkMajorShim;
import io.tidemark.spark.internal.ui.WriteOutcome;
import java.io.IOException;
import java.util.Optional;
import org.apache.spark.SparkContext;

/**
 * Ties a transaction to the Spark jobs of its thread, so that an abort from outside cancels them.
 */
public final class SparkJobs {
  private SparkJobs() {}

  public static WriteJob begin(WriteContext context, WriteRequest request) throws IOException {
    Optional<SparkContext> spark = RunningCommand.sparkContext();
    String tag = tag(request.id());
    WriteJob job =
        WriteJob.begin(
            context,
            request,
            reason ->
                spark.ifPresent(each -> SparkMajorShim.cancelJobs(each, tag, "because " + reason)));
    spark.ifPresent(each -> each.addJobTag(tag));
    return job;
  }

  public static void endTasks(WriteJob job) {
    RunningCommand.sparkContext().ifPresent(each -> each.removeJobTag(tag(job.spec().id())));
  }

  /** As {@link WriteJob#commit}, and shows the outcome in the UI. */
  public static void commit(WriteJob job, WrittenFiles winners, boolean attemptsMayBeLost) {
    Stopwatch spent = new Stopwatch(Environment.system());
    WriteOutcome.State state = WriteOutcome.State.FAILED;
    try {
      state =
          job.commit(winners, attemptsMayBeLost)
              ? WriteOutcome.State.COMMITTED
              : WriteOutcome.State.OVERTAKEN;
    } finally {
      long rows = state == WriteOutcome.State.COMMITTED ? winners.rows() : 0;
      WriteOutcome outcome =
          new WriteOutcome(job.spec().id(), state, job.spec().output(), rows, spent.elapsedMs());
      RunningCommand.execution().ifPresent(running -> outcome.showIn(running.sparkSession()));
    }
  }

  /**
   * Aborts the transaction after its tasks have failed. Throws if somebody else had aborted it,
   * since that abort is then the cause of the failure.
   */
  public static void abort(WriteJob job) {
    endTasks(job);
    Optional<CommitFailedException> abortedByOthers =
        job.abort("its Spark job failed or was cancelled");
    if (abortedByOthers.isPresent()) {
      throw abortedByOthers.get();
    }
  }

  /** Aborts a transaction that must not commit, and returns what to throw. */
  public static CommitFailedException fail(WriteJob job, String reason) {
    endTasks(job);
    return job.abort(reason).orElseGet(() -> job.failure(reason));
  }

  private static String tag(String id) {
    return "tidemark-" + id;
  }
}
