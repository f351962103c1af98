package io.tidemark.commit.internal.task;

import static java.util.stream.Collectors.toCollection;

import io.tidemark.core.Uploads.Upload;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.CommitNotes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The finished files of a task attempt or of a job, with their sizes, by directory. Tasks send it
 * to the driver. Not thread-safe.
 */
public final class WrittenFiles implements Serializable {
  private static final long serialVersionUID = 1;

  private final TreeMap<String, TreeMap<String, Long>> sizesByDirectory = new TreeMap<>();

  private final TreeMap<String, String> ticketsByLocation = new TreeMap<>();
  private final TreeMap<String, byte[]> bytesByLocation = new TreeMap<>();
  private final TreeSet<String> directoriesWithHiddenNames = new TreeSet<>();
  private long rows = CommitNotes.UNKNOWN;
  private boolean areOfEveryAttempt;

  public void countRows(long more) {
    rows = Math.max(0, rows) + more;
  }

  /**
   * The rows of the whole job, or {@link CommitNotes#UNKNOWN} if its engine has not counted them.
   */
  public long rows() {
    return rows;
  }

  /**
   * Vouches that the job never began another attempt. Its markers can then be retired without a
   * look at its directories.
   */
  public void noteNoOtherAttempts() {
    areOfEveryAttempt = true;
  }

  public boolean areOfEveryAttempt() {
    return areOfEveryAttempt;
  }

  public void add(String location, long size) {
    sizesIn(Locations.parent(location)).put(Locations.name(location), size);
  }

  /** For a file whose bytes wait in an unfinished upload. */
  public void add(Upload upload) {
    ticketsByLocation.put(upload.location(), upload.ticket());
  }

  public Optional<Upload> upload(String location) {
    return Optional.ofNullable(ticketsByLocation.get(location))
        .map(ticket -> new Upload(location, ticket));
  }

  /** For a small file that is not in the store yet, and that the driver is to write. */
  public void handOver(String location, byte[] bytes) {
    bytesByLocation.put(location, bytes);
  }

  public Optional<byte[]> handedOver(String location) {
    return Optional.ofNullable(bytesByLocation.get(location));
  }

  /** The directories that the driver must mark, since they get a file that was handed over. */
  public Set<String> directoriesOfHandedOver() {
    return bytesByLocation.keySet().stream()
        .map(Locations::parent)
        .collect(toCollection(TreeSet::new));
  }

  /** The directories in which a task has written a file or begun an upload. */
  Set<String> directoriesInTheStore() {
    return locationsWhere(location -> !bytesByLocation.containsKey(location)).stream()
        .map(Locations::parent)
        .collect(toCollection(TreeSet::new));
  }

  void noteHiddenNamesIn(String directory) {
    directoriesWithHiddenNames.add(directory);
  }

  /** How the tasks have hidden these files. Empty if they wrote them in place. */
  public Optional<PublishMethod> hiding() {
    if (hasUnpublishedObjects()) {
      return Optional.of(PublishMethod.BY_UPLOAD);
    }
    return directoriesWithHiddenNames.isEmpty()
        ? Optional.empty()
        : Optional.of(PublishMethod.BY_RENAME);
  }

  public List<Upload> uploads() {
    return ticketsByLocation.entrySet().stream()
        .map(each -> new Upload(each.getKey(), each.getValue()))
        .toList();
  }

  public void addAll(WrittenFiles other) {
    other.directories().forEach(directory -> addAll(other, directory));
  }

  public void addAll(WrittenFiles other, String directory) {
    sizesIn(directory).putAll(other.in(directory));
    if (other.directoriesWithHiddenNames.contains(directory)) {
      noteHiddenNamesIn(directory);
    }
    if (other.hasUnpublishedObjects()) {
      for (String name : other.in(directory).keySet()) {
        String location = Locations.child(directory, name);
        other.upload(location).ifPresent(this::add);
        other.handedOver(location).ifPresent(bytes -> handOver(location, bytes));
      }
    }
  }

  public Set<String> directories() {
    return Collections.unmodifiableSet(sizesByDirectory.keySet());
  }

  /** Sizes by name. */
  public Map<String, Long> in(String directory) {
    Map<String, Long> sizes = sizesByDirectory.get(directory);
    return sizes == null ? Map.of() : Collections.unmodifiableMap(sizes);
  }

  public List<String> locations() {
    return locationsWhere(location -> true);
  }

  public List<String> locationsWhere(Predicate<String> isWanted) {
    List<String> locations = new ArrayList<>();
    sizesByDirectory.forEach(
        (directory, sizes) ->
            sizes.keySet().stream()
                .map(name -> Locations.child(directory, name))
                .filter(isWanted)
                .forEach(locations::add));
    return locations;
  }

  public int count() {
    return sizesByDirectory.values().stream().mapToInt(Map::size).sum();
  }

  /** Threads may call this at once for different directories. */
  public void forget(String location) {
    Map<String, Long> sizes = sizesByDirectory.get(Locations.parent(location));
    if (sizes != null) {
      sizes.remove(Locations.name(location));
    }
  }

  private boolean hasUnpublishedObjects() {
    return !ticketsByLocation.isEmpty() || !bytesByLocation.isEmpty();
  }

  private Map<String, Long> sizesIn(String directory) {
    return sizesByDirectory.computeIfAbsent(directory, key -> new TreeMap<>());
  }
}
