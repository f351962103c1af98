package io.tidemark.commit.internal.cleanup;

import static java.util.stream.Collectors.groupingBy;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.delete.Deleter;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Deletes the files of an aborted transaction, and puts back the {@code _SUCCESS} flags that it
 * holds. Its markers stay for a vacuum, since they hide what tasks that are still running may
 * write.
 */
public final class AbortCleanup {
  private final Storage storage;
  private final TransactionSpec spec;
  private final BestEffort work;
  private final Set<String> directories = new TreeSet<>();
  private final Set<String> withHeldFlags = new TreeSet<>();

  public AbortCleanup(Storage storage, TransactionSpec spec) {
    this.storage = storage;
    this.spec = spec;
    this.work = new BestEffort(storage, spec);
  }

  /**
   * Returns whether the files are gone.
   *
   * @param reported the files of the tasks that have reported to the driver
   */
  public boolean run(Operation operation, WrittenFiles reported) {
    directories.addAll(reported.directories());
    directories.add(spec.output());
    // Uploads go first. Otherwise one could be completed after the listing below, and stay.
    boolean hasFoundAll = work.cancelUploads(reported.uploads());
    if (operation.mode() == WriteMode.OVERWRITE) {
      withHeldFlags.add(spec.output());
      // A flag must not come back beside the files of a task that never reported.
      List<String> trees = operation.trees().isEmpty() ? List.of(spec.output()) : operation.trees();
      hasFoundAll &= work.attempt("find its files", () -> findMarkedDirectories(trees));
    }
    boolean hasDeleted =
        work.attempt(
            "delete its files",
            () -> work.delete(work.ownFilesIn(directories), Reason.UNCOMMITTED, List.of()));
    if (hasDeleted) {
      work.putFlagsBack(withHeldFlags);
    }
    return hasFoundAll && hasDeleted;
  }

  /**
   * Deletes some files of a transaction that goes on without them. Returns whether they are gone.
   */
  public boolean discard(WrittenFiles files) {
    return work.attempt("delete a file that it does not need", () -> delete(files));
  }

  private void delete(WrittenFiles files) throws IOException {
    new Deleter(storage).cancel(files.uploads());
    Map<String, List<String>> byStore =
        files
            .locationsWhere(
                file -> files.upload(file).isEmpty() && files.handedOver(file).isEmpty())
            .stream()
            .collect(groupingBy(Locations::top));
    for (List<String> ofOneStore : byStore.values()) {
      PublishMethod method =
          PublishMethod.of(storage, spec.commitInfo(), Locations.parent(ofOneStore.get(0)));
      work.delete(
          ofOneStore.stream().map(method::whileWritten).toList(), Reason.LOSING_ATTEMPT, List.of());
    }
  }

  private void findMarkedDirectories(Collection<String> trees) throws IOException {
    Selection selection = Selection.directories(trees, Selection.Depth.TREE).withoutLinks();
    for (ListedDirectory listed : selection.list(storage).directories()) {
      if (listed.markers().containsKey(spec.id())) {
        directories.add(listed.location());
        if (listed.hiddenFiles().containsKey(FileNames.HELD_SUCCESS)) {
          withHeldFlags.add(listed.location());
        }
      }
    }
  }
}
