package io.tidemark.vacuum.internal;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.PostCommitHook;
import io.tidemark.core.internal.RootMarkers;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.DeleteFailedException;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.internal.delete.Deleter;
import io.tidemark.vacuum.internal.plan.VacuumPlanner;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Vacuums a bounded number of a root's due transactions with each transaction that writes there, so
 * that markers do not pile up. It usually costs one request. It leaves foreign transactions, and
 * tables that nobody writes to, to an explicit vacuum.
 */
public final class AutoVacuum implements PostCommitHook {
  private static final Logger LOG = LoggerFactory.getLogger(AutoVacuum.class);

  @Override
  public Environment.Step besideTasks(
      Storage storage, TransactionKey transaction, Configuration conf) throws IOException {
    return begin(storage, transaction, WriterSettings.from(conf));
  }

  @Override
  public void afterCommit(Storage storage, TransactionKey committed, Configuration conf)
      throws IOException {
    run(storage, committed, WriterSettings.from(conf));
  }

  public static void run(Storage storage, TransactionKey transaction, WriterSettings settings)
      throws IOException {
    begin(storage, transaction, settings).run();
  }

  /**
   * Leaves replaced files to the step that it returns, since the running job may be reading them.
   */
  public static Environment.Step begin(
      Storage storage, TransactionKey transaction, WriterSettings settings) throws IOException {
    Optional<RootMarkers.Listed> listed =
        settings.autoVacuum() ? storage.roots().forUpkeep(transaction.root()) : Optional.empty();
    if (listed.isEmpty()) {
      return () -> {};
    }
    if (!Locations.isDiskOrHdfs(transaction.root())) {
      new Summaries(storage, transaction.root(), settings.recordLifetime())
          .update(listed.get().markers());
    }
    Optional<DueTransactions> due =
        DueTransactions.find(storage, transaction, listed.get(), settings);
    if (due.isPresent()) {
      Environment.Step vacuum = () -> vacuum(storage, transaction.root(), due.get(), settings);
      if (due.get().mayDeleteReplacedFiles()) {
        return vacuum;
      }
      vacuum.run();
    }
    return () -> {};
  }

  private static void vacuum(
      Storage storage, String root, DueTransactions due, WriterSettings settings)
      throws IOException {
    Retention retention = new Retention(settings.vacuumHorizon(), false);
    if (retention.isShort()) {
      Text.warnOnce(LOG, Setting.VACUUM_HORIZON + ": " + Retention.SHORT_WARNING);
    }

    InventoryTaker inventories = new InventoryTaker(storage, retention, /* mayWrite= */ true);
    Selection selection = due.selection();
    ResolvedSnapshot snapshot = inventories.snapshot(selection);
    if (!due.needsWholeTree()
        && snapshot.transactions().stream().anyMatch(AutoVacuum::hasLostTrack)) {
      selection = due.wholeTree();
      snapshot = inventories.snapshot(selection);
    }
    // Only a later transaction's markers may show that such a name has been given to another file.
    if (snapshot.replaced().stream().anyMatch(each -> FileNames.mayRecur(each.file().name()))) {
      snapshot = inventories.snapshot(selection.withoutTransactions(Set.of()));
    }
    Inventory inventory = inventories.of(snapshot, due.now());
    List<Inventory.Item> own =
        inventory.items().stream().filter(item -> due.includes(item.transaction())).toList();
    try {
      log(
          root,
          new Deleter(storage)
              .run(new VacuumPlanner(inventory).plan(own, root, due.windows()))
              .finishVacuum());
    } catch (DeleteFailedException e) {
      log(root, e.result());
      throw e;
    }
  }

  private static void log(String root, Result result) {
    result.warnings().forEach(warning -> Text.warnOnce(LOG, warning));
    LOG.info(
        "The automatic vacuum of {} deleted {} files ({} uncommitted, {} losing attempt, {} replaced, {} marker) and aborted {} dead jobs",
        Text.printable(root),
        result.files().size(),
        result.count(Result.Reason.UNCOMMITTED),
        result.count(Result.Reason.LOSING_ATTEMPT),
        result.count(Result.Reason.REPLACED),
        result.count(Result.Reason.MARKER),
        result.abortedTransactions().size());
    for (Result.DeletedFile file : result.files()) {
      // Data cannot be brought back, so whoever misses a file must be able to find out why.
      if (file.reason() != Result.Reason.MARKER) {
        LOG.debug("Deleted {}: {}", Text.printable(file.location()), file.reason());
      }
    }
  }

  /**
   * Whether a directory in the record lacks the transaction's markers. It may have been renamed,
   * and must not be left behind.
   */
  private static boolean hasLostTrack(ListedTransaction transaction) {
    Set<String> marked =
        transaction.markers().stream().map(ListedMarkers::directory).collect(toSet());
    return transaction instanceof ListedTransaction.Decided decided
        && decided.decision().record().entries().keySet().stream()
            .anyMatch(path -> !marked.contains(Locations.child(decided.root(), path)));
  }
}
