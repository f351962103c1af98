package io.tidemark.vacuum.internal;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.internal.delete.Archiver;
import io.tidemark.vacuum.internal.delete.DeletePlan;
import io.tidemark.vacuum.internal.delete.DeleteSequence;
import io.tidemark.vacuum.internal.delete.Deleter;
import io.tidemark.vacuum.internal.delete.Report;
import io.tidemark.vacuum.internal.plan.PurgePlanner;
import io.tidemark.vacuum.internal.plan.StripPlanner;
import io.tidemark.vacuum.internal.plan.VacuumPlanner;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Vacuum, purge and strip. Each takes an inventory, makes a plan, and carries it out or describes
 * it.
 */
public final class Maintenance {
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);

  private final Storage storage;
  private final Deleter deleter;
  private final boolean isDryRun;
  private final InventoryTaker inventories;

  public Maintenance(Storage storage, Retention retention, boolean isDryRun) {
    this(new Deleter(storage), retention, isDryRun);
  }

  Maintenance(Deleter deleter, Retention retention, boolean isDryRun) {
    this.storage = deleter.storage();
    this.deleter = deleter;
    this.isDryRun = isDryRun;
    this.inventories = new InventoryTaker(storage, retention, !isDryRun);
  }

  /** Vacuums qualified directories, which must exist, and all below them. */
  public Result vacuum(Collection<String> directories) throws IOException {
    return vacuum(directories, Set.of());
  }

  /** {@code kept} are qualified directories that stay, however empty. */
  public Result vacuum(Collection<String> directories, Collection<String> kept) throws IOException {
    Report report = new Report();
    if (inventories.retention().isShort()) {
      LOG.warn(Retention.SHORT_WARNING);
      report.warn(Retention.SHORT_WARNING);
    }
    for (List<String> trees : byStore(directories)) {
      Inventory inventory = inventories.ofTrees(trees);
      tidyArchives(inventory, report);
      carryOut(new VacuumPlanner(inventory, kept).plan(Set.copyOf(trees)), report);
    }
    return isDryRun ? report.finish() : report.finishVacuum();
  }

  private void tidyArchives(Inventory inventory, Report report) throws IOException {
    for (ListedDirectory directory : inventory.directories()) {
      if (directory.hasArchive()) {
        try {
          carryOut(
              new Archiver(storage).tidy(directory.location(), inventory.now(), isDryRun), report);
        } catch (IOException e) {
          report.warn(
              "The archive in %s stays as it is: %s"
                  .formatted(Locations.forPeople(directory.location()), e.getMessage()));
        }
      }
    }
  }

  /** Deletes only the replaced files that are older than the retention's horizon. */
  public Result vacuumReplaced(Collection<String> directories) throws IOException {
    Report report = new Report();
    for (List<String> trees : byStore(directories)) {
      carryOut(new VacuumPlanner(inventories.ofTrees(trees)).planReplaced(), report);
    }
    return isDryRun ? report.finish() : report.finishVacuum();
  }

  private Collection<List<String>> byStore(Collection<String> directories) throws IOException {
    return storage
        .parallel()
        .map(directories, each -> InventoryTaker.existingDirectory(storage, each))
        .stream()
        .collect(Collectors.groupingBy(Locations::top, TreeMap::new, Collectors.toList()))
        .values();
  }

  public Result strip(String location) throws IOException {
    String top = InventoryTaker.existingDirectory(storage, location);
    Inventory inventory = inventories.ofTrees(List.of(top));
    return finishWithReceipts(
        inventory, carryOut(new StripPlanner(inventory, top).plan(), new Report()), List.of());
  }

  public Result purge(String location) throws IOException {
    String top = InventoryTaker.existingDirectory(storage, location);
    Inventory inventory = inventories.ofTrees(List.of(top));
    DeletePlan plan = new PurgePlanner(inventory, top).plan(treesNamed(FileNames.INDEX, inventory));
    return finishWithReceipts(inventory, carryOut(plan, new Report()), plan.directories());
  }

  /**
   * Receipts go last, with the archives: while a transaction's files may be left, its key must
   * hold.
   */
  private Result finishWithReceipts(Inventory inventory, Report report, Collection<String> emptied)
      throws IOException {
    report.check();
    DeleteSequence receipts = new DeleteSequence();
    List<String> directories = new ArrayList<>();
    for (List<FileInfo> tree : treesNamed(FileNames.OWN_DIRECTORY, inventory).values()) {
      directories.addAll(receipts.addTree(tree));
    }
    if (!directories.isEmpty()) {
      long keys =
          receipts.files().map(file -> Locations.parent(file.location())).distinct().count();
      report.warn(
          "The receipts of %d keys go too, so a job with one of those keys would write again."
              .formatted(keys));
    }
    for (ListedDirectory directory : inventory.directories()) {
      if (directory.hasArchive()) {
        HistoryArchive archive = new HistoryArchive(storage, directory.location());
        receipts.addAll(archive.ownFiles(), Result.Reason.MARKER);
        directories.add(archive.directory());
      }
    }
    if (!directories.isEmpty()) {
      directories.addAll(emptied);
      carryOut(new DeletePlan(storage.stopwatch(), List.of(receipts), directories), report);
    }
    return report.finish();
  }

  /** Each hidden directory of this name, and all below it, by the directory that holds it. */
  private Map<String, List<FileInfo>> treesNamed(String name, Inventory inventory)
      throws IOException {
    Map<String, List<FileInfo>> byDirectory = new HashMap<>();
    for (ListedDirectory directory : inventory.directories()) {
      FileInfo top = directory.subdirectories().get(name);
      if (top != null && top.kind() == FileInfo.Kind.DIRECTORY) {
        List<FileInfo> entries = new ArrayList<>(List.of(top));
        storage.io().listPrefix(top.location(), entries::add);
        byDirectory.put(directory.location(), entries);
      }
    }
    return byDirectory;
  }

  private Report carryOut(DeletePlan plan, Report report) throws IOException {
    return isDryRun ? plan.describe(report) : deleter.run(plan, report);
  }
}
