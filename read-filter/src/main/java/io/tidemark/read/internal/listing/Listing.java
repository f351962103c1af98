package io.tidemark.read.internal.listing;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The names that one pass over some directories found, before any marker is obeyed. A listing is
 * not atomic. It holds every file that existed from its start to its end, and may or may not hold
 * the others.
 */
public final class Listing {
  private final SortedMap<String, ListedDirectory> directories = new TreeMap<>();
  private final Map<String, SortedMap<String, FileInfo>> matchesByInput = new TreeMap<>();

  Listing() {}

  /** In order, so a directory comes before those below it. */
  public Collection<ListedDirectory> directories() {
    return Collections.unmodifiableCollection(directories.values());
  }

  public @Nullable ListedDirectory directory(String location) {
    return directories.get(location);
  }

  /** The listed data file at a location. */
  public @Nullable FileInfo file(String location) {
    ListedDirectory directory = directories.get(Locations.parent(location));
    return directory == null ? null : directory.file(Locations.name(location));
  }

  public List<ListedMarkers> markers() {
    return directories.values().stream().flatMap(each -> each.markers().values().stream()).toList();
  }

  /**
   * Each id's markers in the order of their directories, so that a root precedes its partitions.
   */
  public SortedMap<String, List<ListedMarkers>> markersById() {
    return markers().stream()
        .collect(groupingBy(ListedMarkers::id, TreeMap::new, Collectors.toList()));
  }

  public @Nullable ListedMarkers markers(String directory, String id) {
    ListedDirectory listed = directories.get(directory);
    return listed == null ? null : listed.markers().get(id);
  }

  public List<FileInfo> matches(String input) {
    return List.copyOf(matchesByInput.getOrDefault(input, Collections.emptySortedMap()).values());
  }

  synchronized ListedDirectory open(String location) {
    return directories.computeIfAbsent(location, ListedDirectory::new);
  }

  synchronized void addMatch(String input, FileInfo match) {
    matchesByInput.computeIfAbsent(input, k -> new TreeMap<>()).put(match.location(), match);
  }

  /** The part that lies directly in these directories, to be read for its markers. */
  public Listing only(Collection<String> locations) {
    Listing part = new Listing();
    for (String location : locations) {
      part.directories.put(location, requireNonNull(directories.get(location)));
    }
    return part;
  }

  public boolean hasSameNames(Listing other) {
    return directories.keySet().equals(other.directories.keySet())
        && directories.values().stream()
            .allMatch(directory -> directory.hasSameNames(other.open(directory.location())));
  }
}
