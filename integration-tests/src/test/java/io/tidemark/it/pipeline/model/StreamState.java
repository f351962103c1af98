package io.tidemark.it.pipeline.model;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the downstream stream has been given since it got its checkpoint. */
public final class StreamState {
  public enum Phase {
    /** There is no checkpoint that fits the table. */
    ABSENT,
    RUNNING,
    /** The user has stopped it. */
    PAUSED,
    /** Tidemark has stopped it. */
    STOPPED
  }

  private final Set<Long> delivered = new HashSet<>();
  private Phase phase = Phase.ABSENT;
  private boolean hasRead;
  private boolean hasRewriteAhead;
  private boolean lastBatchHadRewrite;
  private boolean hasStoppedBefore;

  public Phase phase() {
    return phase;
  }

  public Set<Long> delivered() {
    return Set.copyOf(delivered);
  }

  /** Only files that may repeat rows which it has been given excuse a stop. */
  public boolean mayStop() {
    return hasRewriteAhead;
  }

  /** If so, Spark first repeats the batch that failed, with the files that it chose then. */
  public boolean repeatsFailedBatch() {
    return hasStoppedBefore;
  }

  public void startAfresh() {
    delivered.clear();
    hasRead = false;
    hasRewriteAhead = false;
    lastBatchHadRewrite = false;
    hasStoppedBefore = false;
    phase = Phase.RUNNING;
  }

  public void resume() {
    phase = Phase.RUNNING;
  }

  /** It is stopped before it has recorded its last batch, which it will therefore plan again. */
  public void pause() {
    hasRewriteAhead |= lastBatchHadRewrite;
    phase = Phase.PAUSED;
  }

  public void deliver(List<Long> ids) {
    delivered.addAll(ids);
    hasRead = true;
    lastBatchHadRewrite = hasRewriteAhead;
    hasRewriteAhead = false;
    hasStoppedBefore = false;
  }

  public void stop() {
    hasStoppedBefore = true;
    phase = Phase.STOPPED;
  }

  void follow(Commit commit) {
    Change change = commit.change();
    if (!commit.before().format().equals(change.after().format())
        || !commit.before().location().equals(change.after().location())
        || (commit.before().isPartitioned() && !change.after().isPartitioned())) {
      phase = Phase.ABSENT; // Spark keeps the format, path and partition columns of its start.
    }
    hasRewriteAhead |=
        hasRead && !commit.is(Change.Kind.APPEND) && !commit.is(Change.Kind.OVERWRITE);
  }
}
