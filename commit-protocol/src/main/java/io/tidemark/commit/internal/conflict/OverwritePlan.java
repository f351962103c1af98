package io.tidemark.commit.internal.conflict;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.marker.RemovedFile;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What an overwrite replaces, as {@link OverwritePlanner} has worked it out. Nothing is deleted
 * before the transaction has committed.
 *
 * @param removed the files that the record removes, by directory
 * @param markedMs the time of the transaction's {@code _started_} in each of those directories
 * @param unlistedOutput the files that tasks wrote in place and that the snapshot did not list
 * @param leftovers what else is deleted after the commit: the files of aborted transactions in the
 *     scope, such as a crashed run of the same job, and the old {@code _SUCCESS} flags
 * @param standingFlags the {@code _SUCCESS} flags in the scope, which must be taken away before a
 *     new file shows
 * @param heldFlags the directories whose {@code _SUCCESS} comes back after the commit
 * @param emptyDirectories the directories in the scope that hold no data and no markers, deepest
 *     first
 * @param history how long the record must stay, so that a revert of an earlier commit finds it
 */
public record OverwritePlan(
    Map<String, List<RemovedFile>> removed,
    Map<String, Long> markedMs,
    List<String> unlistedOutput,
    List<String> leftovers,
    List<FileInfo> standingFlags,
    List<String> heldFlags,
    List<String> emptyDirectories,
    EarlierOverwrites earlier,
    Duration history) {
  public static final OverwritePlan NOTHING_TO_REPLACE =
      new OverwritePlan(
          Map.of(),
          Map.of(),
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          EarlierOverwrites.NONE,
          Duration.ZERO);
}
