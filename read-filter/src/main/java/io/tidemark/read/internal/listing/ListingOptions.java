package io.tidemark.read.internal.listing;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.FileNames;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What a listing enters, and which of the names that it meets count.
 *
 * @param isRecursive whether the listing goes below the directories that it is given
 * @param hiddenNames the names that are not data, apart from Tidemark's own
 * @param ids the transactions whose markers are kept. The markers of all others are dropped.
 */
public record ListingOptions(
    boolean isRecursive,
    boolean followsLinks,
    Predicate<String> hiddenNames,
    Predicate<String> ids) {
  public static final Predicate<String> ALL_IDS = id -> true;

  /** Whether a name is not data. Markers and side files are hidden whatever the caller's rule. */
  public boolean hides(String name) {
    return hiddenNames.test(name) || FileNames.isMarker(name) || FileNames.isAuxiliary(name);
  }

  /** Whether a listing of the directory would hold the file. */
  boolean reaches(String directory, String file) {
    if (!Locations.isWithin(file, directory) || file.equals(directory)) {
      return false;
    }
    String[] names = Locations.relative(directory, file).split("/", -1);
    return (isRecursive || names.length == 1) && Stream.of(names).noneMatch(this::hides);
  }
}
