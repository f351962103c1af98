package io.tidemark.table;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Makes one history. Each transaction of a table has a marker in its root, so the table's files are
 * listed only for whoever asks how many of them a transaction has.
 */
final class HistoryReader {
  private final Storage storage;
  private final Retention retention;
  private final String directory;
  private @Nullable List<TransactionStatus> counted;
  private List<String> archivedRoots = List.of();

  HistoryReader(Storage storage, Retention retention, String location) throws IOException {
    this.storage = storage;
    this.retention = retention;
    this.directory = InventoryTaker.existingDirectory(storage, location);
  }

  /**
   * The archives are listed after the markers. In the other order, a transaction that is archived
   * and retired in between would be in neither.
   */
  List<TransactionStatus> read(long limit) throws IOException {
    Optional<List<TransactionStatus>> ofRoot = fromTheRootsMarkers();
    Map<List<String>, TransactionStatus> all = new LinkedHashMap<>();
    for (TransactionStatus marked : ofRoot.isPresent() ? ofRoot.get() : fromTheTree()) {
      all.put(List.of(marked.root(), marked.id(), marked.state().name()), marked);
    }
    Set<String> roots = new TreeSet<>(archivedRoots);
    roots.add(directory);
    for (List<TransactionStatus> archived :
        storage.parallel().map(roots, root -> fromTheArchive(root, limit))) {
      for (TransactionStatus each : archived) {
        if (each.state() == TransactionStatus.State.DUPLICATE) {
          // A write that learns at its commit that it is a duplicate aborts itself.
          all.remove(List.of(each.root(), each.id(), TransactionStatus.State.ABORTED.name()));
        }
        all.putIfAbsent(List.of(each.root(), each.id(), each.state().name()), each);
      }
    }
    return all.values().stream()
        .sorted(Comparator.comparing(TransactionStatus::time).reversed())
        .limit(limit)
        .toList();
  }

  private List<TransactionStatus> fromTheArchive(String root, long limit) throws IOException {
    HistoryArchive archive = new HistoryArchive(storage, root);
    long nowMs = storage.environment().wallMs();
    return archive.newest(limit).stream()
        .map(row -> TransactionStatus.of(row, root, nowMs))
        .toList();
  }

  /**
   * Empty for a partition, a tree of tables, a table that only another system has marked, and a
   * small one in which there are uncommitted files to count.
   */
  private Optional<List<TransactionStatus>> fromTheRootsMarkers() throws IOException {
    if (!Locations.isAnchor(directory)) {
      return Optional.empty();
    }
    Map<String, CorruptMarkerException> damaged = new TreeMap<>();
    Inventory markers =
        new InventoryTaker(storage, retention, /* mayWrite= */ false)
            .despiteDamage(Selection.markersOf(directory), directory, Set.of(), damaged);
    if (markers.items().stream().allMatch(Inventory.Item::isForeign)
        && new HistoryArchive(storage, directory).list().isEmpty()) {
      return Optional.empty();
    }
    List<TransactionStatus> all =
        new StatusReader(storage, retention).transactions(markers, damaged);
    if (!all.stream().allMatch(TransactionStatus::hasCommitRecord)
        && InventoryTaker.isSmall(storage, directory)) {
      return Optional.empty();
    }
    return Optional.of(
        all.stream().map(each -> each.countedOnDemand(() -> countsOf(each))).toList());
  }

  private synchronized List<TransactionStatus> fromTheTree() throws IOException {
    if (counted == null) {
      StatusReader reader = new StatusReader(storage, retention);
      counted = reader.read(directory).transactions();
      archivedRoots = reader.archivedRoots();
    }
    return counted;
  }

  private TransactionStatus.Counts countsOf(TransactionStatus transaction) {
    try {
      return fromTheTree().stream()
          .filter(
              each -> each.id().equals(transaction.id()) && each.root().equals(transaction.root()))
          .map(TransactionStatus::counts)
          .reduce(TransactionStatus.Counts.NONE, TransactionStatus.Counts::plus);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
