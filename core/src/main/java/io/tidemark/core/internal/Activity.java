package io.tidemark.core.internal;

import java.util.concurrent.atomic.LongAdder;

/** What this JVM has done since it began, for monitoring. No decision depends on these counts. */
@SuppressWarnings("ImmutableEnumChecker") // Each constant is a counter.
public enum Activity {
  COMMITS,
  /** This process's own jobs that were aborted, for whatever reason. */
  ABORTS,
  /** Those of the aborts that another job or a user brought about. */
  CONFLICTS,
  /** Writes that were skipped, since their key was committed already. */
  DUPLICATES,
  VACUUMED_FILES,
  VACUUMED_BYTES;

  private final LongAdder count = new LongAdder();

  public void add(long more) {
    count.add(more);
  }

  public long count() {
    return count.sum();
  }
}
