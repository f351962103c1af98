package io.tidemark.vacuum.internal.takeover;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.internal.transaction.AssessedTransaction;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Says which directories of a snapshot exist only because of Tidemark. Other writers leave nothing
 * of a failed job or an emptied partition, so an engine must take such a directory for a missing
 * one. The directory is <i>vacant</i> if no open transaction has marked it either.
 */
public final class LeftoverDirectories {
  private final Storage storage;
  private final ResolvedSnapshot snapshot;
  private final Set<String> markedByOpen = new HashSet<>();

  /** The snapshot must be of whole trees. For {@link #isVacant} it also needs records. */
  public LeftoverDirectories(Storage storage, ResolvedSnapshot snapshot) {
    this.storage = storage;
    this.snapshot = snapshot;
    for (ListedTransaction transaction : snapshot.transactions()) {
      if (AssessedTransaction.lacksOutcome(transaction, snapshot)) {
        transaction.markers().forEach(markers -> markedByOpen.add(markers.directory()));
      }
    }
  }

  /**
   * Whether a directory may hold only leftovers. It takes one request, and is false for nearly
   * every directory that is missing or holds a table.
   */
  public static boolean isPossible(Storage storage, String directory) throws IOException {
    if (!Locations.isAnchor(directory)) {
      return !storage.io().listDirectory(directory).isEmpty(); // Markers may lie further down.
    }
    List<String> names = storage.io().listMarkers(directory).stream().map(FileInfo::name).toList();
    return !names.contains(FileNames.SUCCESS)
        && names.stream()
            .anyMatch(
                name ->
                    FileNames.isMarker(name)
                        || FileNames.isStaged(name)
                        || name.equals(FileNames.ARCHIVE));
  }

  /** Whether the tree holds markers or an archive, and beside them at most files that they hide. */
  public boolean holdsOnlyLeftovers(String directory) throws IOException {
    if (!snapshot.filesAt(directory).isEmpty()) {
      return false;
    }
    List<ListedDirectory> tree = tree(directory);
    for (ListedDirectory each : tree) {
      if (holdsSomethingElse(each)) {
        return false;
      }
    }
    return tree.stream().anyMatch(each -> each.isMarked() || each.hasArchive());
  }

  /**
   * Whether a directory shows no file, and holds the receipts of keys or a hidden directory that an
   * overwrite has spared. Other writers would have deleted it whole.
   */
  public boolean staysOnlyForHiddenDirectories(ListedDirectory directory) throws IOException {
    Set<String> below = directory.subdirectories().keySet();
    return below.stream().anyMatch(Locations::isHiddenName)
        && snapshot.filesAt(directory.location()).isEmpty()
        && (below.contains(FileNames.OWN_DIRECTORY) || emptyingCommit(directory).isPresent());
  }

  public boolean isVacant(String directory) throws IOException {
    return holdsOnlyLeftovers(directory)
        && tree(directory).stream().noneMatch(each -> markedByOpen.contains(each.location()));
  }

  /**
   * Whether the tree holds only leftovers because overwrites wrote nothing in its files' place. If
   * a job failed there, or its files were deleted by hand, it might have existed without Tidemark.
   */
  public boolean wasEmptied(String directory) throws IOException {
    List<ListedDirectory> written =
        tree(directory).stream().filter(each -> !commitsNewestFirst(each).isEmpty()).toList();
    for (ListedDirectory each : written) {
      if (emptyingCommit(each).isEmpty()) {
        return false;
      }
    }
    return !written.isEmpty() && holdsOnlyLeftovers(directory);
  }

  /** The listed directories at and below a directory, each before those below it. */
  List<ListedDirectory> tree(String directory) {
    List<ListedDirectory> tree = new ArrayList<>();
    Optional.ofNullable(snapshot.listing().directory(directory)).ifPresent(tree::add);
    for (int i = 0; i < tree.size(); i++) {
      for (FileInfo below : tree.get(i).subdirectories().values()) {
        Optional.ofNullable(snapshot.listing().directory(below.location())).ifPresent(tree::add);
      }
    }
    return tree;
  }

  /** The files with hidden names, such as {@code _SUCCESS}, that no transaction needs. */
  static List<FileInfo> otherHiddenFiles(ListedDirectory directory) {
    return directory.hiddenFiles().values().stream()
        .filter(file -> !FileNames.isAuxiliary(file.name()) && !isChecksum(file))
        .toList();
  }

  static boolean isChecksum(FileInfo file) {
    return file.name().startsWith(".") && file.name().endsWith(".crc");
  }

  /**
   * Whether a directory has a hidden or linked subdirectory, or a hidden file that is not
   * Tidemark's. A hidden file from before the directory was emptied does not count, since a plain
   * overwrite would have deleted it.
   */
  private boolean holdsSomethingElse(ListedDirectory directory) throws IOException {
    if (directory.subdirectories().values().stream()
        .filter(below -> !(directory.hasArchive() && below.name().equals(FileNames.ARCHIVE)))
        .anyMatch(below -> snapshot.listing().directory(below.location()) == null)) {
      return true; // Hidden, or a link.
    }
    if (directory.hasArchive()
        && new HistoryArchive(storage, directory.location()).holdsSomethingElse()) {
      return true;
    }
    List<FileInfo> others = otherHiddenFiles(directory);
    if (others.isEmpty()) {
      return false;
    }
    Optional<FileInfo> emptying = emptyingCommit(directory);
    return emptying.isEmpty()
        || others.stream().anyMatch(file -> file.modifiedMs() >= emptying.get().modifiedMs());
  }

  /**
   * The newest local marker that removes files and adds none. Local markers follow a directory that
   * is renamed. Which commit came last is not asked, since a copy of the table loses that.
   */
  private Optional<FileInfo> emptyingCommit(ListedDirectory directory) throws IOException {
    for (FileInfo marker : commitsNewestFirst(directory)) {
      if (storage.markerStore().read(marker).orElse(null) instanceof RecordEntry entry
          && entry.added().isEmpty()
          && !entry.removed().isEmpty()
          && !isTruncate(marker)) {
        return Optional.of(marker);
      }
    }
    return Optional.empty();
  }

  /** Unlike an overwrite, TRUNCATE leaves its directories. */
  private boolean isTruncate(FileInfo local) throws IOException {
    TransactionKey key =
        new TransactionKey(
            Locations.anchor(Locations.parent(local.location())), FileNames.markerId(local.name()));
    Optional<Decision> known = snapshot.decision(key.id(), key.root());
    return (known.isPresent() ? known : storage.markerStore().find(key))
        .filter(found -> found.record().commitInfo().operation().equals(CommitInfo.TRUNCATE))
        .isPresent();
  }

  private static List<FileInfo> commitsNewestFirst(ListedDirectory directory) {
    return directory.markers().values().stream()
        .map(ListedMarkers::committed)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparingLong(FileInfo::modifiedMs).reversed())
        .toList();
  }
}
