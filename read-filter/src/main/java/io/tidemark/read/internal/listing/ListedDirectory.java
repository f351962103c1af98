package io.tidemark.read.internal.listing;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.marker.FileNames;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a listing showed of one directory, before any marker is obeyed. */
public final class ListedDirectory {

  private final String location;
  private FileList files = FileList.EMPTY;
  private List<FileInfo> unpacked = new ArrayList<>();
  private final SortedMap<String, ListedMarkers> markers = new TreeMap<>();
  private final SortedMap<String, FileInfo> hiddenFiles = new TreeMap<>();
  private final SortedMap<String, FileInfo> subdirectories = new TreeMap<>();

  // The Lister sets these two, as it learns them.
  volatile boolean isImplied;
  volatile boolean isWhole;

  ListedDirectory(String location) {
    this.location = location;
  }

  public String location() {
    return location;
  }

  /** The selected data files, committed or not, in order. */
  public FileList files() {
    return files;
  }

  /** The listed data file of this name. */
  public @Nullable FileInfo file(String name) {
    return files.named(name);
  }

  /** The markers, by id. */
  public SortedMap<String, ListedMarkers> markers() {
    return Collections.unmodifiableSortedMap(markers);
  }

  /** Files that are neither data nor markers, such as {@code _SUCCESS}, by name. */
  public SortedMap<String, FileInfo> hiddenFiles() {
    return Collections.unmodifiableSortedMap(hiddenFiles);
  }

  /**
   * Scratch files, and each {@code _cleared_} or {@code _witness_} that has outlived its markers.
   */
  public List<FileInfo> stagedFiles() {
    return hiddenFiles.values().stream().filter(file -> FileNames.isSideFile(file.name())).toList();
  }

  /** The hidden files whose names start with a prefix, in order. */
  public Collection<FileInfo> hiddenFilesStartingWith(String prefix) {
    return hiddenFiles().subMap(prefix, prefix + Character.MAX_VALUE).values();
  }

  /** Whether any transaction has left a marker or a scratch file here. */
  public boolean isMarked() {
    return !markers.isEmpty() || !stagedFiles().isEmpty();
  }

  /**
   * Whether it holds the archive of a history. A link is none, since nothing is deleted through
   * one.
   */
  public boolean hasArchive() {
    FileInfo archive = subdirectories.get(FileNames.ARCHIVE);
    return archive != null && archive.kind() == FileInfo.Kind.DIRECTORY;
  }

  /** By name, including the hidden and linked ones that the listing did not enter. */
  public SortedMap<String, FileInfo> subdirectories() {
    return Collections.unmodifiableSortedMap(subdirectories);
  }

  /**
   * Whether the directory is only a prefix of object names, and so disappears with its last file.
   */
  public boolean isImplied() {
    return isImplied;
  }

  /**
   * Whether all its entries were listed, and not only its markers or the names that a glob matches.
   */
  public boolean isWhole() {
    return isWhole;
  }

  boolean isEmpty() {
    return files.isEmpty()
        && markers.isEmpty()
        && hiddenFiles.isEmpty()
        && subdirectories.isEmpty();
  }

  synchronized void add(FileInfo entry, ListingOptions options) {
    String name = entry.name();
    if (!entry.isFile()) {
      subdirectories.put(name, entry);
    } else if (FileNames.isMarker(name)) {
      if (options.ids().test(FileNames.markerId(name))) {
        ListedMarkers.add(markers, location, entry);
      }
    } else if (options.hides(name)) {
      hiddenFiles.put(name, entry);
    } else {
      unpacked.add(entry);
    }
  }

  /** Packs the files that were added so far, to save memory while the listing goes on elsewhere. */
  synchronized void pack() {
    if (unpacked.size() > files.size()) {
      packAll();
    }
  }

  private void packAll() {
    files = files.with(location, unpacked);
    unpacked = new ArrayList<>();
  }

  synchronized void finish() {
    packAll();
    attach(FileNames::cleared);
    attach(FileNames::witness);
  }

  /**
   * Moves a side file to its transaction's markers. A side file without a marker beside it says
   * nothing.
   */
  private void attach(UnaryOperator<String> nameById) {
    markers.replaceAll(
        (id, others) -> {
          FileInfo file = hiddenFiles.remove(nameById.apply(id));
          return file == null ? others : others.with(file);
        });
  }

  /** Whether both show the same files. A heartbeat's new time is no difference. */
  boolean hasSameNames(ListedDirectory other) {
    return files.names().equals(other.files.names())
        && markerLocations().equals(other.markerLocations());
  }

  private List<String> markerLocations() {
    return markers.values().stream()
        .flatMap(each -> each.files().stream())
        .map(FileInfo::location)
        .toList();
  }
}
