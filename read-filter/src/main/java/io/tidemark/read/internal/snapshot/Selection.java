package io.tidemark.read.internal.snapshot;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.read.internal.listing.Glob;
import io.tidemark.read.internal.listing.Lister;
import io.tidemark.read.internal.listing.Listing;
import io.tidemark.read.internal.listing.ListingOptions;
import io.tidemark.read.internal.listing.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What to take a snapshot of. All locations are qualified. Configure it, then {@link #snapshot}.
 */
public final class Selection {
  private static final String GLOB_CHARACTERS = "{}[]*?\\";

  /** How far below a directory the selection goes. */
  public enum Depth {
    ONE_LEVEL,
    TREE
  }

  private final Depth depth;
  private final List<Target> targets = new ArrayList<>();
  private final Set<String> filesOrDirectories = new LinkedHashSet<>();
  private Predicate<String> hiddenNames = Locations::isHiddenName;
  private Predicate<String> ids = ListingOptions.ALL_IDS;
  private boolean followsLinks = true;
  private boolean needsRecords;

  private Selection(Depth depth) {
    this.depth = depth;
  }

  public static Selection tree(String directory) {
    return directories(List.of(directory), Depth.TREE);
  }

  /** Locations that are directories if they exist at all. */
  public static Selection directories(Collection<String> directories, Depth depth) {
    Selection selection = new Selection(depth);
    for (String directory : new LinkedHashSet<>(directories)) {
      selection.targets.add(new Target.Directory(directory, false));
    }
    return selection;
  }

  /** Files or directories, taken literally. */
  public static Selection paths(Collection<String> locations, Depth depth) {
    Selection selection = new Selection(depth);
    selection.filesOrDirectories.addAll(locations);
    return selection;
  }

  /** Files, directories or Hadoop globs. */
  public static Selection globs(Collection<String> patterns, Depth depth) throws IOException {
    Selection selection = new Selection(depth);
    for (String pattern : new LinkedHashSet<>(patterns)) {
      if (pattern.chars().anyMatch(c -> GLOB_CHARACTERS.indexOf(c) >= 0)) {
        selection.targets.addAll(Glob.parse(pattern));
      } else {
        selection.filesOrDirectories.add(pattern);
      }
    }
    return selection;
  }

  /**
   * No files: only enough to ask {@link ResolvedSnapshot#stateOf} about files that somebody else
   * listed.
   */
  public static Selection markersOf(String directory) {
    return new Selection(Depth.ONE_LEVEL).withMarkersOf(directory);
  }

  /**
   * Also lists one directory's markers, so that the snapshot knows every transaction that has
   * marked it.
   */
  public Selection withMarkersOf(String directory) {
    targets.add(new Target.Markers(directory));
    return this;
  }

  /** Replaces the rule for names that are not data. Markers stay hidden under any rule. */
  public Selection hiding(Predicate<String> names) {
    hiddenNames = names;
    return this;
  }

  /** For whoever deletes: linked directories are noted, but not entered. */
  public Selection withoutLinks() {
    followsLinks = false;
    return this;
  }

  /** Fetches every transaction's record, even where a local marker says enough for a reader. */
  public Selection withRecords() {
    needsRecords = true;
    return this;
  }

  /**
   * Ignores the markers of all other transactions. The snapshot is then right only about what these
   * did.
   */
  public Selection onlyTransactions(Set<String> transactionIds) {
    ids = transactionIds::contains;
    return this;
  }

  /**
   * Ignores the markers of these transactions, so the snapshot takes their files for plain ones.
   */
  public Selection withoutTransactions(Set<String> transactionIds) {
    ids = id -> !transactionIds.contains(id);
    return this;
  }

  public ResolvedSnapshot snapshot(Storage storage) throws IOException {
    return snapshot(storage, () -> {});
  }

  /**
   * Runs {@code beforeListing} before each listing of the directories. The first read of the
   * markers does not wait for it.
   */
  public ResolvedSnapshot snapshot(Storage storage, Environment.Step beforeListing)
      throws IOException {
    if (targets.isEmpty() && filesOrDirectories.size() == 1) {
      // Most single paths are directories, and finding that out first would cost two requests.
      String path = filesOrDirectories.iterator().next();
      if (Locations.name(path).indexOf('.') < 0) {
        List<Target> directory = List.of(new Target.Directory(path, false));
        ResolvedSnapshot snapshot =
            new SnapshotRoutine(storage, this, directory, beforeListing).run();
        if (!snapshot.matches(path).isEmpty()) {
          return snapshot;
        }
      }
    }
    List<Target> all = new ArrayList<>(targets);
    all.addAll(storage.parallel().map(filesOrDirectories, path -> resolve(storage, path)));
    return new SnapshotRoutine(storage, this, all, beforeListing).run();
  }

  /** Lists the known directories once, and obeys no marker. */
  public Listing list(Storage storage) throws IOException {
    return new Lister(storage, options()).list(targets);
  }

  /** Whether one of the globs or known directories would select a file at this location. */
  public boolean hasTargetFor(String file) {
    return targets.stream().anyMatch(target -> target.matchOf(file, options()) != null);
  }

  ListingOptions options() {
    return new ListingOptions(depth == Depth.TREE, followsLinks, hiddenNames, ids);
  }

  boolean needsRecords() {
    return needsRecords;
  }

  private static Target resolve(Storage storage, String path) throws IOException {
    Optional<FileInfo> found = storage.io().stat(path);
    return found.isPresent() && found.get().isFile()
        ? new Target.File(found.get().location(), found.get())
        : new Target.Directory(path, found.isPresent());
  }
}
