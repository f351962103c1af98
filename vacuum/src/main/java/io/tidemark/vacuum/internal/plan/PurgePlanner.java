package io.tidemark.vacuum.internal.plan;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.FileState;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.delete.DeletePlan;
import io.tidemark.vacuum.internal.delete.DeleteSequence;
import io.tidemark.vacuum.internal.transaction.Inventory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Plans to delete a whole dataset. The markers go last, so that a second run still knows the files.
 */
public final class PurgePlanner {

  private final Inventory inventory;
  private final String top;
  private final DeleteSequence deletes = new DeleteSequence();
  private final Set<String> ownDirectories = new HashSet<>();

  /** How many files stay because they are not the dataset's. */
  private long strangers;

  public PurgePlanner(Inventory inventory, String top) {
    this.inventory = inventory;
    this.top = top;
  }

  /** {@code indexes} has each index directory and all below it, by the directory that holds it. */
  public DeletePlan plan(Map<String, List<FileInfo>> indexes) throws IOException {
    Retirement.Early early = new Retirement(inventory).early("purge");
    Set<String> named = new HashSet<>();
    for (Inventory.Item item : inventory.items()) {
      ListedTransaction transaction = item.transaction();
      if (item.isToBeAborted()) {
        deletes.abortFirst(early.abortOf(transaction));
      }
      deletes.cancel(item.uploads(), Reason.UNCOMMITTED);
      transaction.markers().forEach(markers -> addOwnDirectory(markers.directory()));
      early.retire(transaction, deletes);
      addUntaggedFiles(transaction, named);
    }
    inventory.directories().forEach(directory -> planData(directory, named));
    List<String> directories = new ArrayList<>();
    for (ListedDirectory directory : inventory.directories()) {
      planHidden(directory);
      if (ownDirectories.contains(directory.location())) {
        directories.addAll(deletes.addTree(indexes.getOrDefault(directory.location(), List.of())));
        if (!directory.isImplied() && Locations.isWithin(directory.location(), top)) {
          directories.add(directory.location());
        }
      }
    }
    return new DeletePlan(
        inventory.snapshot().age(),
        List.of(deletes),
        directories,
        inventory.otherLogs().warnings(),
        strangers);
  }

  /** Old Databricks releases committed files that bear no id. */
  private static void addUntaggedFiles(ListedTransaction transaction, Set<String> named) {
    if (transaction instanceof ListedTransaction.Foreign foreign && foreign.commit().isPresent()) {
      for (String name : foreign.commit().get().entry().added()) {
        named.add(Locations.child(foreign.root(), name));
      }
    }
  }

  private void planData(ListedDirectory directory, Set<String> named) {
    for (FileInfo file : directory.files()) {
      FileState state = inventory.snapshot().stateOf(file.location());
      // A file keeps its tag after its transaction's markers are retired, as most of a dataset's
      // are.
      if (state != FileState.UNMARKED
          || FileNames.hasFullTag(file.name())
          || named.contains(file.location())) {
        deletes.add(file, reasonFor(state));
        addOwnDirectory(directory.location());
      } else {
        strangers++;
      }
    }
  }

  private void planHidden(ListedDirectory directory) {
    boolean isOwn = ownDirectories.contains(directory.location());
    for (FileInfo file : directory.hiddenFiles().values()) {
      if (FileNames.isAuxiliary(file.name()) || (isOwn && file.name().equals(FileNames.SUCCESS))) {
        deletes.add(file, Reason.MARKER);
      } else {
        strangers++;
      }
    }
  }

  /** Notes that a directory, and so each above it, belongs to the dataset. */
  private void addOwnDirectory(String directory) {
    String next = directory;
    while (ownDirectories.add(next)) {
      next = Locations.parent(next);
    }
  }

  private static Reason reasonFor(FileState state) {
    return switch (state) {
      case UNMARKED, COMMITTED -> Reason.COMMITTED;
      case UNCOMMITTED, ABORTED -> Reason.UNCOMMITTED;
      case LOSING_ATTEMPT -> Reason.LOSING_ATTEMPT;
      case REPLACED -> Reason.REPLACED;
    };
  }
}
