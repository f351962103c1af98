package io.tidemark.vacuum.internal.takeover;

import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.DeleteFailedException;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.delete.DeletePlan;
import io.tidemark.vacuum.internal.delete.Deleter;
import io.tidemark.vacuum.internal.delete.Report;
import io.tidemark.vacuum.internal.plan.StripPlanner;
import io.tidemark.vacuum.internal.plan.VacuumPlanner;
import io.tidemark.vacuum.internal.transaction.Aborter;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import io.tidemark.vacuum.internal.transaction.StoreTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Readies a directory for an engine that is about to write it anew, move it, or move another into
 * its place. Each method aborts the dead transactions that are in the way, and throws {@link
 * DirectoryInUseException} for one that may be alive. It never deletes a visible file. Markers go
 * only by a strip, so {@code Retirement} has its say.
 */
public record DirectoryTakeover(Storage storage, Retention retention) {
  /** Whether the directory is {@linkplain LeftoverDirectories vacant}. Its markers stay. */
  public boolean claim(String directory) throws IOException {
    Inventory inventory = glance(Selection.tree(directory));
    return holdsOnlyLeftovers(inventory, directory)
        && holdsOnlyLeftovers(
            afterAborts(inventory, directory, Selection.tree(directory)), directory);
  }

  /**
   * Removes a vacant directory. One that is missing, is empty or holds visible files is left for
   * the caller to find as it is. Throws, having deleted nothing, if it holds any other file that
   * its markers do not hide for good.
   *
   * @return what to put back as soon as the directory may exist again
   */
  public AbortMarkers remove(String directory) throws IOException {
    return clear(directory, /* keepsTop= */ false);
  }

  /** Like {@link #remove}, but the directory itself stays, with its owner and permissions. */
  public AbortMarkers empty(String directory) throws IOException {
    return clear(directory, /* keepsTop= */ true);
  }

  /** Makes sure that what a directory shows will not change when it is moved. */
  public void release(String directory) throws IOException {
    // Every transaction marks its root, and the records there move along.
    boolean isRoot = Locations.isAnchor(directory);
    Selection selection = isRoot ? Selection.markersOf(directory) : Selection.tree(directory);
    Inventory inventory = afterAborts(glance(selection), directory, selection);
    carryOut(new VacuumPlanner(inventory).planMarkers());
  }

  /** Makes the receipts alone say which keys are taken, also where a driver died before its own. */
  public static void completeReceipts(Storage storage, String directory) throws IOException {
    DirectoryTakeover takeover = new DirectoryTakeover(storage, Retention.DEFAULT);
    Inventory inventory = takeover.glance(Selection.markersOf(Locations.anchor(directory)));
    takeover.carryOut(new VacuumPlanner(inventory).planReceipts()).check();
  }

  private AbortMarkers clear(String directory, boolean keepsTop) throws IOException {
    Inventory inventory = glance(Selection.tree(directory));
    if (inventory.snapshot().files().isEmpty()) {
      inventory =
          withReceipts(afterAborts(inventory, directory, Selection.tree(directory)), directory);
    }
    LeftoverDirectories leftovers = new LeftoverDirectories(storage, inventory.snapshot());
    List<ListedDirectory> tree = leftovers.tree(directory);
    if (!inventory.snapshot().files().isEmpty()
        || tree.stream().allMatch(DirectoryTakeover::isPlain)) {
      return AbortMarkers.NONE;
    }
    if (!leftovers.holdsOnlyLeftovers(directory)
        || tree.stream().anyMatch(DirectoryTakeover::holdsUsersFiles)) {
      throw inTheWay(
          directory,
          "it holds the receipts of keys, or hidden files or directories that are not Tidemark's");
    }
    AbortMarkers aborts = AbortMarkers.in(storage, inventory);
    strip(inventory, directory);
    List<String> hidden = new ArrayList<>();
    List<String> directories =
        new ArrayList<>(
            tree.stream().skip(keepsTop ? 1 : 0).map(ListedDirectory::location).toList());
    for (ListedDirectory each : tree) {
      each.hiddenFiles().values().forEach(file -> hidden.add(file.location()));
      if (each.hiddenFiles().containsKey(FileNames.HELD_SUCCESS)) { // The strip has put it back.
        hidden.add(Locations.child(each.location(), FileNames.SUCCESS));
      }
      if (each.hasArchive()) {
        HistoryArchive archive = new HistoryArchive(storage, each.location());
        archive.ownFiles().forEach(file -> hidden.add(file.location()));
        directories.add(archive.directory());
      }
    }
    new Deleter(storage).delete(hidden, Reason.MARKER, directories);
    if (!storage.io().listDirectory(directory).isEmpty()) {
      aborts.restore();
      throw inTheWay(directory, "somebody wrote there while it was being removed");
    }
    return aborts;
  }

  /**
   * A driver dies between its record and its receipt. The directory looks as if it held no key, and
   * a strip would free that key ({@code
   * DirectoryTakeoverTest#keepsAKeyWhoseDriverDiedBeforeItsReceipt}).
   */
  private Inventory withReceipts(Inventory inventory, String directory) throws IOException {
    if (inventory.directories().stream()
        .flatMap(each -> each.stagedFiles().stream())
        .noneMatch(file -> KeyClaim.named(file.name()).isPresent())) {
      return inventory;
    }
    carryOut(new VacuumPlanner(inventory).planReceipts()).check();
    return afterAborts(glance(Selection.tree(directory)), directory, Selection.tree(directory));
  }

  /** Whether a directory has no markers, hidden files, archive or receipts. */
  private static boolean isPlain(ListedDirectory directory) {
    return directory.markers().isEmpty()
        && directory.hiddenFiles().isEmpty()
        && !directory.hasArchive()
        && !directory.subdirectories().containsKey(FileNames.OWN_DIRECTORY);
  }

  private static boolean holdsUsersFiles(ListedDirectory directory) {
    return LeftoverDirectories.otherHiddenFiles(directory).stream()
        .anyMatch(file -> !file.name().equals(FileNames.SUCCESS));
  }

  private boolean holdsOnlyLeftovers(Inventory inventory, String directory) throws IOException {
    return new LeftoverDirectories(storage, inventory.snapshot()).holdsOnlyLeftovers(directory);
  }

  private void strip(Inventory inventory, String directory) throws IOException {
    try {
      carryOut(new StripPlanner(inventory, directory).plan()).check();
    } catch (DeleteFailedException e) {
      throw e;
    } catch (IOException refusal) {
      DirectoryInUseException explained =
          new DirectoryInUseException(
              "%s shows no data, but is in the way. %s".formatted(directory, refusal.getMessage()));
      explained.initCause(refusal);
      throw explained;
    }
  }

  private Report carryOut(DeletePlan plan) throws IOException {
    return new Deleter(storage).run(plan);
  }

  /** An inventory by whose ages nothing is deleted, so that the store's clock need not be read. */
  private Inventory glance(Selection selection) throws IOException {
    InventoryTaker taker = new InventoryTaker(storage, retention, /* mayWrite= */ false);
    ResolvedSnapshot snapshot = taker.snapshot(selection);
    return taker.of(snapshot, StoreTime.guessed(snapshot.age(), storage));
  }

  /**
   * Aborts the dead and returns an inventory in which no transaction is open. Throws if one may be
   * alive.
   */
  private Inventory afterAborts(Inventory glance, String directory, Selection selection)
      throws IOException {
    if (openIn(glance).findAny().isEmpty()) {
      return glance;
    }
    InventoryTaker inventories = new InventoryTaker(storage, retention, /* mayWrite= */ true);
    StoreTime now = StoreTime.atStartOf(storage.stopwatch(), storage, directory);
    Inventory inventory = inventories.of(inventories.snapshot(selection), now);
    refuseAny(openIn(inventory).filter(item -> !item.isToBeAborted()), directory);
    // Readers without Tidemark see the dead transactions' files. A file that cannot be deleted
    // stays hidden, for a later vacuum.
    carryOut(
        new VacuumPlanner(inventory)
            .planAborts(
                "it had been silent for %d seconds when another statement needed its directory"
                    .formatted(retention.horizon().toSeconds())));
    Inventory after = inventories.of(inventories.snapshot(selection), now);
    refuseAny(openIn(after), directory);
    return after;
  }

  private static Stream<Inventory.Item> openIn(Inventory inventory) {
    return inventory.items().stream().filter(item -> item.status().state().isOpen());
  }

  private static void refuseAny(Stream<Inventory.Item> items, String directory)
      throws DirectoryInUseException {
    Optional<Inventory.Item> open = items.findFirst();
    if (open.isPresent()) {
      ListedTransaction transaction = open.get().transaction();
      throw new DirectoryInUseException(
          Aborter.warning(open.get().ifAborted(), transaction)
              .orElseGet(() -> mayBeAlive(transaction, directory)));
    }
  }

  private static String mayBeAlive(ListedTransaction transaction, String directory) {
    return ("Transaction %1$s may still be writing to %2$s. Try again when it has ended, or has been"
            + " silent for longer than %3$s. If you know that it is dead, run `tidemark abort %4$s %1$s`,"
            + " or VACUUM that path with RETAIN 0 HOURS.")
        .formatted(transaction.id(), directory, Setting.VACUUM_HORIZON, transaction.root());
  }

  private static DirectoryInUseException inTheWay(String directory, String reason) {
    return new DirectoryInUseException(
        "%s shows no data, but is in the way: %s. Move away what you need of it, and delete it."
            .formatted(directory, reason));
  }
}
