package io.tidemark.vacuum.internal.plan;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.read.internal.transaction.LocalMarker;
import io.tidemark.vacuum.internal.delete.Archiver;
import io.tidemark.vacuum.internal.delete.DeleteSequence;
import io.tidemark.vacuum.internal.transaction.Aborter;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * The one place that says whether a transaction's markers may be deleted. Once they are, its files
 * are plain files: whatever the markers hid becomes visible, and whatever only the record knew is
 * lost.
 *
 * <p>A vacuum calls {@code retireIfDue}, and the automatic vacuum chooses its work by {@link
 * #lifetime}. Strip, purge and the takeover of a directory cannot wait, and go through {@link
 * #early}.
 *
 * <table>
 *   <caption>What keeps the markers</caption>
 *   <tr><th>Condition<th>A vacuum<th>Early
 *   <tr><td>The transaction is running<td>keeps them<td>refuses
 *   <tr><td>The record is younger than its lifetime<td>keeps them<td>goes on, as nobody may be reading
 * <tr><td>An earlier commit can still be undone<td>keeps them<td>goes on
 *   <tr><td>They hide a retained file<td>keeps them<td>deletes that file first
 *   <tr><td>They hide a file in doubt, or one out of sight<td>keeps them<td>strip refuses, purge goes on
 *   <tr><td>A claim has no receipt yet<td>writes the receipt first<td>goes on, as receipts go too
 *   <tr><td>The catalog has not followed the commit<td>keeps them<td>refuses
 * </table>
 *
 * <p>Which files go first is left to the planners, and the order of the deletes to {@link
 * DeleteSequence}.
 */
public final class Retirement {
  private final Inventory inventory;

  Retirement(Inventory inventory) {
    this.inventory = inventory;
  }

  /**
   * How long a record must stay. A commit's record outlasts any snapshot that began before it. An
   * abort's outlasts a paused driver, which could commit once the record has gone ({@code
   * VacuumRulesTest#retireOnlyOld}). Any commit's also outlasts its retention, so that it can be
   * undone. One that bars a revert outlasts the files that an explicit retention keeps, so that the
   * revert notices it.
   */
  public static Duration lifetime(CommitRecord record, Retention retention) {
    if (!record.isCommitted()) {
      return Lifetimes.ABORT_RECORD;
    }
    boolean barsARevert = !record.notes().supersedes().isEmpty() || record.commitInfo().isUndo();
    long ms = Math.max(Lifetimes.COMMIT_RECORD.toMillis(), record.notes().historyMs());
    ms = Math.max(ms, record.retainMs());
    if (barsARevert) {
      ms = Math.max(ms, retention.ofReplacedFiles(record).toMillis());
    }
    return Duration.ofMillis(ms);
  }

  /**
   * Adds a decided transaction's markers to its deletes if nothing, seen or unseen, can still
   * depend on them, and says whether it did. A vacuum of one partition must not, since the other
   * partitions still need the record ({@code VacuumRulesTest#retireFromTheRoot}).
   *
   * @param deletes with the transaction's files planned already, and held if any of them must stay
   */
  boolean retireIfDue(
      ListedTransaction.Decided transaction, DeleteSequence deletes, UndoWindows windows) {
    Decision decision = transaction.decision();
    Duration lifetime = lifetime(decision.record(), inventory.retention());
    boolean isDue =
        !deletes.isHeld()
            && inventory.now().isOlder(decision.decidedMs(), lifetime)
            && !windows.holds(decision)
            && unfinishedSteps(transaction).isEmpty()
            && inventory.hasListed(transaction.root())
            && isAllInSight(decision);
    if (isDue) {
      FileInfo started =
          transaction.markers().stream()
              .filter(markers -> markers.directory().equals(transaction.root()))
              .findAny()
              .map(ListedMarkers::started)
              .orElse(null);
      deletes.archiveFirst(new Archiver.Retired(decision, started, inventory.now()));
      deletes.retire(transaction.markers(), transaction.root());
    }
    return isDue;
  }

  /** The same for a foreign transaction, whose local marker is all that it has. */
  boolean retireIfDue(LocalMarker commit, DeleteSequence deletes) {
    Duration lifetime = commit.entry().isEmpty() ? Lifetimes.ABORT_RECORD : Lifetimes.COMMIT_RECORD;
    boolean isDue = !deletes.isHeld() && inventory.now().isOlder(commit.writtenMs(), lifetime);
    if (isDue) {
      retireLocal(commit, deletes);
    }
    return isDue;
  }

  /**
   * The files in a commit's root which say that it is not finished. A claim means that its key has
   * no receipt yet, and without the record a retry would write again ({@code
   * RewriteRulesTest#claimKeepsTheRecord}). A lock means that only the record has the table's new
   * definition ({@code RewriteRulesTest#lockKeepsTheRecord}).
   */
  List<FileInfo> unfinishedSteps(ListedTransaction transaction) {
    ListedDirectory root = inventory.snapshot().listing().directory(transaction.root());
    if (root == null || transaction.committed().isEmpty()) {
      return List.of();
    }
    boolean isCataloged = root.hiddenFiles().containsKey(FileNames.cataloged(transaction.id()));
    return root.hiddenFilesStartingWith(FileNames.stagedPrefix(transaction.id())).stream()
        .filter(
            file ->
                FileNames.isCatalogLock(file.name())
                    ? !isCataloged
                    : KeyClaim.named(file.name()).isPresent())
        .toList();
  }

  /**
   * Gives leave to retire every transaction now. Throws, before anything is deleted, if a
   * transaction is running or a catalog has yet to follow one ({@code
   * CatalogLockTest#stripAndPurgeRefuseUntilTheCatalogHasTheNewDefinition}).
   *
   * @param action "strip" or "purge", for messages
   */
  Early early(String action) throws IOException {
    for (Inventory.Item item : inventory.items()) {
      ListedTransaction transaction = item.transaction();
      if (item.ifAborted() == Aborter.Outcome.RUNNING) {
        throw new IOException(runningRefusal(action, transaction));
      }
      for (FileInfo step : unfinishedSteps(transaction)) {
        if (FileNames.isCatalogLock(step.name())) {
          throw new IOException(
              Text.format(
                  "Cannot %s: transaction %s has replaced the table in %s, and the catalog may still have the"
                      + " old definition, so nothing was deleted. To finish the change, run `VACUUM <table>`"
                      + " in Spark with Tidemark. If the table was new, run its job again. If the table has"
                      + " been dropped for good, delete %s.",
                  action, transaction.id(), transaction.root(), step.location()));
        }
      }
    }
    return new Early(action);
  }

  /** Leave to retire transactions of any age, which only {@link #early} gives. */
  final class Early {
    private final String action;

    private Early(String action) {
      this.action = action;
    }

    /** The abort of a dead transaction. If the transaction proves alive, the whole action stops. */
    DeleteSequence.Abort abortOf(ListedTransaction dead) {
      String reason = "a " + action + " took it for dead, as it was silent";
      return new DeleteSequence.Abort(
          dead, reason, inventory.hasListed(dead.root()), runningRefusal(action, dead));
    }

    void retire(ListedTransaction transaction, DeleteSequence deletes) {
      boolean hasRecord = transaction instanceof ListedTransaction.Decided;
      deletes.retire(transaction.markers(), hasRecord ? transaction.root() : null);
    }

    /** Retires one directory's part of a transaction that has no record. */
    void retire(ListedTransaction transaction, ListedMarkers markers, DeleteSequence deletes) {
      transaction
          .local(markers)
          .ifPresentOrElse(
              commit -> retireLocal(commit, deletes), () -> deletes.retire(List.of(markers), null));
    }

    /**
     * For a strip, whose data lives on: holds the deletes if the record would go and files out of
     * sight need it.
     */
    void holdIfStillNeeded(Decision decision, String top, DeleteSequence deletes) {
      if (Locations.isWithin(decision.key().root(), top) && !isAllInSight(decision)) {
        deletes.hold(
            "Transaction %s also wrote to a linked or hidden directory, which still needs its record."
                .formatted(decision.key().id()));
      }
    }
  }

  /** Whether the inventory covers each directory that the record names. */
  private boolean isAllInSight(Decision decision) {
    return decision.record().entries().keySet().stream()
        .map(path -> Locations.child(decision.key().root(), path))
        .noneMatch(inventory::isOutOfSight);
  }

  /**
   * A foreign vacuum's note lists the {@code _started_} markers that no longer hide anything. They
   * must go before the note does ({@code
   * VacuumTest#aForeignVacuumsNoteGoesAfterTheMarkerThatItLists}).
   */
  private void retireLocal(LocalMarker commit, DeleteSequence deletes) {
    if (FileNames.isVacuumNote(commit.markers().id())) {
      inventory.directoryOf(commit.markers()).markers().values().stream()
          .filter(other -> other.committed() == null && !other.hasOwnStarted())
          .filter(other -> commit.entry().removes(FileNames.started(other.id())))
          .forEach(other -> deletes.addMarker(DeleteSequence.Stage.STARTED, other.started()));
    }
    deletes.retire(List.of(commit.markers()), null);
  }

  private static String runningRefusal(String action, ListedTransaction transaction) {
    return Text.format(
        "Cannot %1$s: transaction %2$s is running in %3$s, so nothing was deleted. Wait for it or,"
            + " if it has crashed, run `tidemark abort %3$s %2$s`.",
        action, transaction.id(), transaction.firstDirectory());
  }
}
