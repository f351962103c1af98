package io.tidemark.commit.internal.conflict;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.transaction.ListedTransaction;
import java.util.Collection;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Decides whether a read-then-overwrite may spare the files of a transaction that committed after
 * its read, and whose record has been retired. Nothing says any longer whether that was an append.
 * Had it been an overwrite, the result could be a union of two overwrites. The tests named here are
 * in {@code RewriteRulesTest}.
 */
final class RetiredWriters {
  private final ReadSet reads;
  private final NavigableSet<String> written;
  private final NavigableSet<String> withOlderFiles = new TreeSet<>();
  private final boolean replacesUnread;

  /**
   * @param written the directories that the job has written to
   * @param replacesUnread whether the job replaces a directory that it has not read
   */
  RetiredWriters(ReadSet reads, Collection<String> written, boolean replacesUnread) {
    this.reads = reads;
    this.written = new TreeSet<>(written);
    this.replacesUnread = replacesUnread;
    reads.snapshots().forEach(base -> withOlderFiles.addAll(base.filesByDirectory().keySet()));
  }

  boolean maySpare(FileInfo file, String id) {
    // An overwrite that read the table earlier still may have spared older files, but its names
    // tell (retiredRewriteIsKnownByItsNames).
    if (wasOpenOverwrite(id) || FileNames.isRewritten(file.name())) {
      return false;
    }
    if (hasLeftOlderFiles(file)) {
      return true;
    }
    // Wherever the job writes, it must not spare one overwrite and remove, unread, the files of
    // another that came later (retiredOverwriteBesideUnreadFiles).
    return !replacesUnread
        && !anyWithin(written, mayHaveReplaced(Locations.parent(file.location())));
  }

  /**
   * An overwrite chooses what to remove, an append commits, the job reads, and the overwrite
   * commits. The append's file survives beside the overwrite's, so it proves nothing ({@code
   * retiredJobWasAnOpenOverwrite}).
   */
  private boolean wasOpenOverwrite(String id) {
    return reads.snapshots().stream()
        .flatMap(base -> base.transactions().stream())
        .anyMatch(
            job ->
                job instanceof ListedTransaction.Undecided open
                    && open.id().equals(id)
                    && open.started().mode() == WriteMode.OVERWRITE);
  }

  /** An overwrite would have removed them ({@code retiredJobMayBeAnOverwrite}). */
  private boolean hasLeftOlderFiles(FileInfo file) {
    String directory = Locations.parent(file.location());
    return reads.snapshots().stream()
        .anyMatch(
            base ->
                base.file(file.location()).isEmpty()
                    && base.filesByDirectory().containsKey(directory));
  }

  /**
   * The largest tree that an overwrite could have replaced, if it wrote to this directory. It
   * replaces all below the directory, and may have been aimed at any directory above in which the
   * job saw no file ({@code retiredOverwriteReplacedATree}, {@code
   * retiredOverwriteOfAnEmptyTable}).
   */
  private String mayHaveReplaced(String directory) {
    String tree = directory;
    while (!Locations.isTop(tree) && !anyWithin(withOlderFiles, Locations.parent(tree))) {
      tree = Locations.parent(tree);
    }
    return tree;
  }

  private static boolean anyWithin(NavigableSet<String> directories, String tree) {
    String below = directories.ceiling(Locations.child(tree, "\0"));
    return directories.contains(tree) || (below != null && Locations.isWithin(below, tree));
  }
}
