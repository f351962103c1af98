package io.tidemark.commit.internal.task;

import java.io.Serializable;

/**
 * The terms on which a task attempt may hand small files to the driver in its report, in place of
 * leaving unfinished uploads. The task then makes no request for such a file, and the driver writes
 * it with one PUT at the commit.
 *
 * @param objectSettings the driver's {@link Uploads#objectSettings}, which the task's must equal
 * @param isRootMarked false if the driver may still be writing the root's {@code _started_} marker
 * @param shareBytes how much one attempt may hand over
 * @param expectedBytes the likely size of the attempt's first file
 */
public record HandOver(
    String objectSettings, boolean isRootMarked, long shareBytes, long expectedBytes)
    implements Serializable {
  public static final HandOver NONE = new HandOver("", true, 0, 0);

  public boolean isOffered() {
    return !objectSettings.isEmpty();
  }

  /** The engine sets the share, since only it knows how large a report may be. */
  public HandOver withShare(long bytes, long expected) {
    return new HandOver(objectSettings, isRootMarked, bytes, expected);
  }
}
