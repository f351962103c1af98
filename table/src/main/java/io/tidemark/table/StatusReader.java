package io.tidemark.table;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.core.internal.history.RecordTotals;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.FileState;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.table.TransactionStatus.Counts;
import io.tidemark.table.TransactionStatus.Marked;
import io.tidemark.table.TransactionStatus.Source;
import io.tidemark.table.TransactionStatus.State;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.internal.delete.Report;
import io.tidemark.vacuum.internal.plan.VacuumPlanner;
import io.tidemark.vacuum.internal.transaction.AssessedTransaction;
import io.tidemark.vacuum.internal.transaction.Inventory;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import io.tidemark.vacuum.internal.transaction.StoreTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes one {@link TableStatus}, from the inventory and the plan that a vacuum would make. It
 * changes nothing.
 */
final class StatusReader {
  static final String FOREIGN = "foreign";

  private final Storage storage;
  private final Retention retention;
  private final Map<Place, FileCount> filesByPlace = new HashMap<>();
  private final Map<FileState, FileCount> byState = new EnumMap<>(FileState.class);
  private final Set<String> warnings = new LinkedHashSet<>();
  private final List<String> archivedRoots = new ArrayList<>();
  private long markers;

  private record Place(String directory, @Nullable String id) {}

  StatusReader(Storage storage, Retention retention) {
    this.storage = storage;
    this.retention = retention;
  }

  TableStatus read(String location) throws IOException {
    String directory = InventoryTaker.existingDirectory(storage, location);
    Map<String, CorruptMarkerException> damaged = new TreeMap<>();
    Inventory inventory =
        new InventoryTaker(storage, retention, /* mayWrite= */ false)
            .despiteDamage(Selection.tree(directory), directory, Set.of(), damaged);
    Result vacuum =
        new VacuumPlanner(inventory).plan(Set.of(directory)).describe(new Report()).finish();
    damaged.values().forEach(damage -> warnings.add(damage.getMessage()));
    warnings.addAll(vacuum.warnings());
    ResolvedSnapshot snapshot = inventory.snapshot();
    snapshot.warnings().forEach(warning -> warnings.add(Text.printable(warning)));
    snapshot.listing().directories().forEach(listed -> count(listed, snapshot));
    List<TransactionStatus> all = transactions(inventory, damaged);
    return new TableStatus(directory, all, byState, markers, vacuum, List.copyOf(warnings));
  }

  /** After {@link #read}: the directories that hold an archive. */
  List<String> archivedRoots() {
    return archivedRoots;
  }

  private void count(ListedDirectory listed, ResolvedSnapshot snapshot) {
    if (listed.hasArchive()) {
      archivedRoots.add(listed.location());
    }
    for (FileInfo file : listed.files()) {
      byState.merge(snapshot.stateOf(file.location()), FileCount.of(file), FileCount::plus);
      Place place = new Place(listed.location(), FileNames.dataFileId(file.name()));
      filesByPlace.merge(place, FileCount.of(file), FileCount::plus);
    }
    listed.markers().values().forEach(each -> markers += each.files().size());
    for (FileInfo below : listed.subdirectories().values()) {
      if (below.kind() == FileInfo.Kind.LINKED_DIRECTORY) {
        warnings.add(
            Locations.forPeople(below.location())
                + " is a link. What lies behind it is not counted.");
      }
    }
  }

  /** The directories of a foreign transaction make one entry where they agree. */
  List<TransactionStatus> transactions(
      Inventory inventory, Map<String, CorruptMarkerException> damaged) throws IOException {
    Map<List<Object>, TransactionStatus> merged = new LinkedHashMap<>();
    for (CorruptMarkerException damage : damaged.values()) {
      TransactionStatus each = ofDamaged(damage.location(), inventory.now());
      merged.put(List.of(each.id()), each);
    }
    for (TransactionStatus each : storage.parallel().map(inventory.items(), this::describe)) {
      merged.merge(List.of(each.id(), each.root(), each.state()), each, TransactionStatus::plus);
    }
    return merged.values().stream()
        .sorted(Comparator.comparing(TransactionStatus::age).reversed())
        .toList();
  }

  private TransactionStatus ofDamaged(String marker, StoreTime now) throws IOException {
    String id = FileNames.markerId(Locations.name(marker));
    FileCount files =
        filesByPlace.entrySet().stream()
            .filter(each -> id.equals(each.getKey().id()))
            .map(Map.Entry::getValue)
            .reduce(FileCount.NONE, FileCount::plus);
    long ageMs = storage.io().stat(marker).map(file -> now.ms() - file.modifiedMs()).orElse(0L);
    TransactionKey key = new TransactionKey(Locations.anchor(Locations.parent(marker)), id);
    Marked marked =
        new Marked(
            key,
            State.DAMAGED,
            "unknown",
            ageMs,
            Source.OTHER_MARKERS,
            RecordTotals.NONE,
            CommitInfo.NONE,
            now.ms() - ageMs);
    return new TransactionStatus(marked, new Counts(files, 0));
  }

  private TransactionStatus describe(Inventory.Item item) throws IOException {
    AssessedTransaction status = item.status();
    ListedTransaction transaction = status.transaction();
    TransactionKey key =
        new TransactionKey(Locations.anchor(transaction.firstDirectory()), transaction.id());
    String mode = item.isForeign() ? FOREIGN : "unknown";
    CommitRecord record = null;
    CommitInfo commitInfo = CommitInfo.NONE;
    // A time in a marker's body is preferred: it outlasts a copy, and is finer than some stores'
    // times.
    long timeMs = status.sinceMs();
    if (transaction instanceof ListedTransaction.Decided decided) {
      key = decided.decision().key();
      record = decided.decision().record();
      mode = record.mode().name();
      commitInfo =
          record.isCommitted() ? record.commitInfo() : storage.markerStore().commitInfoOf(key);
      timeMs = record.notes().timeMs() == CommitNotes.UNKNOWN ? timeMs : record.notes().timeMs();
    } else if (transaction instanceof ListedTransaction.Undecided undecided) {
      timeMs = undecided.started().startMs();
      if (status.state().isOpen()) {
        key = undecided.key();
        mode = undecided.started().mode().name();
        commitInfo = storage.markerStore().commitInfoOf(key);
      }
    }
    FileCount files =
        transaction.markers().stream()
            .map(
                each ->
                    filesByPlace.getOrDefault(
                        new Place(each.directory(), each.id()), FileCount.NONE))
            .reduce(FileCount.NONE, FileCount::plus);
    State state = State.valueOf(status.state().name());
    return new TransactionStatus(
        new Marked(
            key,
            state,
            mode.toLowerCase(Locale.ROOT),
            status.ageMs(),
            record != null && record.isCommitted() ? Source.COMMIT_RECORD : Source.OTHER_MARKERS,
            record == null ? RecordTotals.NONE : RecordTotals.of(record),
            commitInfo,
            timeMs),
        new Counts(files, item.pending().size() + item.uploads().size()));
  }
}
