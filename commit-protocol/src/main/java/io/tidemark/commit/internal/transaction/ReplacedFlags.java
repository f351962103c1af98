package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.OverwritePlan;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.SuccessFlags;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.io.BoundedListing;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.Selection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Takes away the {@code _SUCCESS} flags of the directories that an overwrite replaces.
 *
 * <p>Guarantee: no flag stands while a reader without Tidemark could list both the old and the new
 * files. If tasks write in place, the flags therefore go when the job begins. If the new files are
 * hidden, the old data stays whole until the commit, and so do its flags. {@link SuccessFlags} says
 * where a held flag is kept, and the clean-up after the commit or abort writes it again.
 */
record ReplacedFlags(Storage storage, Operation operation, boolean hidesFiles) {
  /** Up to this many names, listing a table costs less than one request from each task. */
  private static final int SMALL_TABLE = 2000;

  /** Returns whether the tasks must take the flags of the partitions that they write to. */
  boolean holdAtBegin(List<Transaction> transactions) throws IOException {
    return !holdsAtCommit() && holdKnownFlags(transactions);
  }

  /**
   * Begins to take the output's flag away, beside the commit's snapshot. The result says whether
   * there was one.
   */
  Environment.Running<Boolean> startHoldingOutputFlag(Transaction main, PendingSteps pending) {
    if (!holdsAtCommit()) {
      return () -> false;
    }
    return pending.start(
        () -> {
          List<FileInfo> flag = flagIn(main.spec().output());
          if (!flag.isEmpty()) {
            // If a rival has aborted this job and committed, the flag is that rival's, and true.
            main.requireOpen();
            main.awaitRootMarker();
            hold(main.spec(), flag);
          }
          return !flag.isEmpty();
        });
  }

  /** Takes away the flags that the commit's snapshot has listed in the replaced directories. */
  void holdListed(Transaction transaction, OverwritePlan plan, boolean isOutputFlagTaken)
      throws IOException {
    TransactionSpec spec = transaction.spec();
    String outputFlag = Locations.child(spec.output(), FileNames.SUCCESS);
    hold(
        spec,
        plan.standingFlags().stream()
            .filter(flag -> !isOutputFlagTaken || !flag.location().equals(outputFlag))
            .toList());
  }

  private boolean holdsAtCommit() {
    return hidesFiles && operation.mode() == WriteMode.OVERWRITE;
  }

  /** Returns whether the partitions that a dynamic overwrite writes may still have their flags. */
  private boolean holdKnownFlags(List<Transaction> transactions) throws IOException {
    if (operation.isDynamicOverwrite()) {
      return holdOutputFlag(transactions.get(0).spec());
    }
    for (Transaction transaction : transactions) {
      if (transaction.operation() instanceof Operation.Swap swap) {
        holdIn(transaction.spec(), swap.directories());
      } else if (operation.mode() == WriteMode.OVERWRITE) {
        holdInTrees(transaction.spec(), transaction.operation().trees());
      }
    }
    return false;
  }

  /** For a static overwrite: every flag in the trees that it replaces, and the output's own. */
  private void holdInTrees(TransactionSpec spec, Collection<String> trees) throws IOException {
    List<FileInfo> flags = new ArrayList<>();
    Selection selection = Selection.directories(trees, Selection.Depth.TREE).withoutLinks();
    for (ListedDirectory directory : selection.list(storage).directories()) {
      Optional.ofNullable(directory.hiddenFiles().get(FileNames.SUCCESS)).ifPresent(flags::add);
    }
    // For a partition outside the table, the output is only a parent that the job does not replace.
    if (!trees.contains(spec.output()) && !spec.tasksHoldFlags()) {
      flags.addAll(flagIn(spec.output()));
    }
    hold(spec, flags);
  }

  /**
   * For a dynamic overwrite, whose partitions are not known yet.
   *
   * @return whether partitions may have flags of their own, as when jobs have written to their
   *     paths
   */
  private boolean holdOutputFlag(TransactionSpec spec) throws IOException {
    List<FileInfo> all = new ArrayList<>();
    boolean hasListedAll =
        storage.io().hasFlatListing(spec.output())
            && BoundedListing.of(
                storage.io(),
                spec.output(),
                SMALL_TABLE,
                entry -> all.addAll(flagsAmong(List.of(entry))));
    List<FileInfo> own =
        hasListedAll
            ? all.stream()
                .filter(flag -> Locations.parent(flag.location()).equals(spec.output()))
                .toList()
            : flagIn(spec.output());
    hold(spec, own);
    return !hasListedAll || all.size() > own.size();
  }

  /** The flags of these directories and of the output, but of none below them. */
  private void holdIn(TransactionSpec spec, Collection<String> directories) throws IOException {
    Set<String> all = new TreeSet<>(directories);
    all.add(spec.output());
    hold(spec, storage.parallel().map(all, this::flagIn).stream().flatMap(List::stream).toList());
  }

  private List<FileInfo> flagIn(String directory) throws IOException {
    return flagsAmong(storage.io().listMarkers(directory, FileNames.SUCCESS));
  }

  private static List<FileInfo> flagsAmong(List<FileInfo> entries) {
    return entries.stream()
        .filter(entry -> entry.isFile() && entry.name().equals(FileNames.SUCCESS))
        .toList();
  }

  /** Marks each directory first, so that whoever ends a crashed job finds the held flag. */
  private void hold(TransactionSpec spec, List<FileInfo> flags) throws IOException {
    DirectoryMarkers markers = new DirectoryMarkers();
    storage
        .parallel()
        .forEach(
            flags,
            flag -> {
              markers.start(storage, spec, Locations.parent(flag.location()), false).await();
              new SuccessFlags(storage).hold(flag);
            });
  }
}
