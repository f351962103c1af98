package io.tidemark.spark.internal.source;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.RemovedFile;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.spark.internal.lineage.Lineage;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Stops a stream before rows whose lineage does not show that they are new to it.
 *
 * <p>A query that reads the table and overwrites it, and a merge of a format without lineage, write
 * old rows under a new origin. Such rows are new to the stream only if everything that it has
 * delivered, and that they may come from, is still in the table. The reverse holds for rows that a
 * revert brings back: the stream may have delivered them under such an origin, which the revert has
 * then removed.
 */
final class RepeatCheck {
  private final Storage storage;
  private final RowLocator locator;
  private final DeliveryLedger ledger;

  // The directories of the batch's origins that are merged, and the tables of those that are
  // derived or restored.
  private final Set<String> merged = new HashSet<>();
  private final Set<String> derived = new HashSet<>();
  private final Set<String> restored = new HashSet<>();

  /** The ids of the batch's restored origins, by directory. */
  private final Map<String, Set<Long>> restoredOrigins = new HashMap<>();

  /** The ids of the origins with a plain name that come in another file, by where they lay. */
  private final Map<String, Set<Long>> moved = new HashMap<>();

  RepeatCheck(Storage storage, RowLocator locator, DeliveryLedger ledger) {
    this.storage = storage;
    this.locator = locator;
    this.ledger = ledger;
  }

  /**
   * Whether a merged file without lineage can be skipped whole. While the record of its {@code
   * OPTIMIZE} lasts, that names the files which were merged, and a stream that has kept up has
   * delivered all that it wants.
   */
  boolean holdsOnlyDeliveredRows(
      FileContents file, Lineage.Origin origin, Predicate<String> isUnwanted) throws IOException {
    if (origin.kind() == Lineage.Kind.NEW) {
      return false;
    }
    List<RemovedFile> inputs =
        commitOf(file, origin)
            .filter(commit -> commit.record().commitInfo().isUpkeep())
            .map(commit -> commit.entryFor(file.directory()))
            .map(RecordEntry::removedFiles)
            .orElse(List.of());
    return !inputs.isEmpty()
        && inputs.stream()
            .filter(
                input -> !Locations.isHiddenName(input.name()) && !isUnwanted.test(input.name()))
            .map(
                input ->
                    ledger.find(
                        file.directory(), OriginNames.idOf(input.name(), input.modifiedMs())))
            .allMatch(delivery -> delivery.filter(found -> !found.isInDoubt()).isPresent());
  }

  /**
   * Notes an origin that the batch is to deliver for the first time, and returns its kind as far as
   * that matters.
   */
  Lineage.Kind add(FileContents file, Lineage.Origin origin) throws IOException {
    String table = Locations.anchor(file.directory());
    if (origin.isRestored()) {
      restored.add(table);
      restoredOrigins.computeIfAbsent(file.directory(), key -> new HashSet<>()).add(origin.id());
    }
    if (OriginNames.mayHoldOldRows(file.file().name()) && FileNames.mayRecur(origin.name())) {
      moved.computeIfAbsent(file.locationOf(origin), key -> new HashSet<>()).add(origin.id());
    }
    if (origin.kind() == Lineage.Kind.MERGED) {
      merged.add(file.directory());
    } else if (origin.kind() == Lineage.Kind.DERIVED) {
      // A query that filled an empty partition from other partitions has moved no row.
      if (commitOf(file, origin)
          .filter(
              commit ->
                  commit.record().removedFiles() == 0 && !commit.record().commitInfo().isUndo())
          .isPresent()) {
        return Lineage.Kind.NEW;
      }
      derived.add(table);
    }
    return origin.kind();
  }

  void run() throws IOException {
    Predicate<DeliveryLedger.Delivery> hasOldRows = delivery -> delivery.kind() != Lineage.Kind.NEW;
    // The tables whose restored rows the stream may have delivered under another origin.
    Set<String> inDoubt =
        ledger.directories().stream()
            .filter(directory -> !ledger.origins(directory, hasOldRows).isEmpty())
            .map(Locations::anchor)
            .filter(restored::contains)
            .collect(toSet());
    for (String directory : ledger.directories()) {
      String table = Locations.anchor(directory);
      Set<Long> needed = new HashSet<>();
      if (merged.contains(directory) || derived.contains(table)) {
        needed.addAll(ledger.origins(directory, delivery -> true));
      } else if (inDoubt.contains(table)) {
        needed.addAll(ledger.origins(directory, hasOldRows));
        // Only origins that are in the table together share no row. The revert may have been
        // reverted since the batch was planned, and its files only retained.
        needed.addAll(restoredOrigins.getOrDefault(directory, Set.of()));
      }
      if (!needed.isEmpty() && !locator.holdsAll(directory, needed)) {
        throw stop(
            Text.format(
                "A file of this batch has rows without lineage, as an overwrite from the table's own rows and an OPTIMIZE of another format than Parquet write them, or it undoes such a write. A file that this stream has read in %s is gone or changed",
                directory));
      }
    }
  }

  /**
   * Stops if the stream has read one of those names at another time, and has no fingerprint to tell
   * a touched file from a new one. It has none of other formats than Parquet, or of what it read
   * without Tidemark.
   */
  void requireUntouched(SourceLog log, long end, PlainFiles plainFiles) throws IOException {
    for (FileInfo read : moved.isEmpty() ? List.<FileInfo>of() : log.files(-1, end)) {
      Set<Long> ids = moved.getOrDefault(read.location(), Set.of());
      if (!Set.of(OriginNames.idOf(read)).containsAll(ids)
          && !plainFiles.hasRead(read.location())) {
        throw stop(
            Text.format(
                "A file of this batch has the rows of %s. This stream has read that name when it had another modification time, and nothing says whether the file was only touched",
                read.location()));
      }
    }
  }

  static IllegalStateException stop(String cause) {
    return new IllegalStateException(
        "%s. So the stream may have read its rows already. Both ways to go on deliver rows twice: a new checkpoint reads the whole table again, so empty the stream's output first; the reader's option %s=true reads the rows in doubt, so use it only if the output drops repeated rows."
            .formatted(cause, Setting.STREAM_READ_MERGED));
  }

  /**
   * The commit that wrote an origin, if the file is that origin itself and the record is still
   * there.
   */
  private Optional<Decision> commitOf(FileContents file, Lineage.Origin origin) throws IOException {
    String id = FileNames.dataFileId(file.file().name());
    return id == null || origin.isRestored() || origin.id() != OriginNames.idOf(file.file())
        ? Optional.empty()
        : storage.markerStore().find(new TransactionKey(Locations.anchor(file.directory()), id));
  }
}
