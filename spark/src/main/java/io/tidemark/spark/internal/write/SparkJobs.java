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
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;

/**
 * Ties a transaction to the Spark jobs of its thread, so that an abort from outside cancels them.
 */
public final class SparkJobs {
  private static final Duration CANCEL_AGAIN = Duration.ofSeconds(1);

  /** The tags of the transactions that may still run tasks. */
  private static final Set<String> RUNNING = ConcurrentHashMap.newKeySet();

  private SparkJobs() {}

  public static WriteJob begin(WriteContext context, WriteRequest request) throws IOException {
    Optional<SparkContext> spark = RunningCommand.sparkContext();
    String tag = tag(request.id());
    RUNNING.add(tag);
    try {
      WriteJob job =
          WriteJob.begin(
              context, request, reason -> spark.ifPresent(each -> cancel(each, tag, reason)));
      spark.ifPresent(each -> each.addJobTag(tag));
      return job;
    } catch (IOException | RuntimeException e) {
      RUNNING.remove(tag);
      throw e;
    }
  }

  public static void endTasks(WriteJob job) {
    String tag = tag(job.spec().id());
    RUNNING.remove(tag);
    RunningCommand.sparkContext().ifPresent(each -> each.removeJobTag(tag));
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

  /**
   * A check refuses the write, and Spark submits its job only afterwards. A single cancellation
   * would miss that job, and all of its tasks would run ({@code
   * HandOverTest#aRefusalCancelsASparkJobThatStartsAfterIt}).
   */
  private static void cancel(SparkContext spark, String tag, String reason) {
    Environment.Step untilEnded =
        () -> {
          while (RUNNING.contains(tag) && !spark.isStopped()) {
            SparkMajorShim.cancelJobs(spark, tag, "because " + reason);
            Environment.system().sleep(CANCEL_AGAIN);
          }
        };
    Environment.system().start(untilEnded.asTask());
  }

  private static String tag(String id) {
    return "tidemark-" + id;
  }
}
