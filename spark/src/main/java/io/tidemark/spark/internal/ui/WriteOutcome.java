package io.tidemark.spark.internal.ui;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.core.internal.Text;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * How a write ended.
 *
 * @param transaction its id, or for a write that was skipped before it began, that of the commit
 *     that holds its key
 */
public record WriteOutcome(
    String transaction, State state, String output, long rows, long commitMs) {
  private static final Logger LOG = LoggerFactory.getLogger(WriteOutcome.class);
  private static final String DESCRIPTION = "spark.job.description";

  private static final Cache<SparkSession, WriteOutcome> LATEST =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().build();

  /** Each has its sentence in the UI, which is given the id and the output. */
  public enum State {
    COMMITTED("Tidemark transaction %s committed in %s"),
    FAILED("Tidemark transaction %s failed at its commit in %s"),
    SKIPPED("Tidemark skipped this write, since transaction %s has committed its key in %s"),
    OVERTAKEN("Tidemark skipped transaction %s, since another has committed its key in %s");

    private final String sentence;

    State(String sentence) {
      this.sentence = sentence;
    }
  }

  /** The outcome of the session's latest write, which is then forgotten. */
  public static Optional<WriteOutcome> takeFrom(SparkSession session) {
    return Optional.ofNullable(LATEST.asMap().remove(session));
  }

  public boolean isSkipped() {
    return state == State.SKIPPED || state == State.OVERTAKEN;
  }

  /**
   * Shows it as a sub-execution of the running statement, since Spark's own node for a write takes
   * no further metrics. Never throws: a committed write that seemed to fail would be run again.
   */
  public void showIn(SparkSession session) {
    LATEST.put(session, this);
    SparkContext context = session.sparkContext();
    if (context.uiWebUrl().isEmpty()
        && !context.conf().getBoolean("spark.eventLog.enabled", false)) {
      return;
    }
    String description = context.getLocalProperty(DESCRIPTION);
    try {
      context.setJobDescription(toString());
      QueryExecution node =
          session
              .sessionState()
              .executePlan(new TransactionNode(this), CommandExecutionMode.SKIP());
      // An execution without a name is not reported to the user's QueryExecutionListeners.
      SQLExecution.withNewExecutionId(
          node, Option.empty(), () -> node.executedPlan().executeCollect());
    } catch (Exception e) { // Scala throws what it likes.
      LOG.debug("Cannot show in the UI: {}", this, e);
    } finally {
      context.setJobDescription(description);
    }
  }

  @Override
  public String toString() {
    return Text.printable(state.sentence.formatted(transaction, output));
  }
}
