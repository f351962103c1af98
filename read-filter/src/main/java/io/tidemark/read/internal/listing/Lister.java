package io.tidemark.read.internal.listing;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Makes one {@link Listing}, with as few requests as the store allows and those in parallel. */
public final class Lister {
  /** Only a cycle of links goes deeper. */
  private static final int MAX_DEPTH = 1000;

  /** How the names begin: committed and cleared, started and staged, and witness. */
  private static final List<String> KINDS_OF_MARKERS = List.of("_c", "_s", "_w");

  private final Storage storage;
  private final FileIO io;
  private final ListingOptions options;
  private final Listing listing = new Listing();
  private final Map<String, Integer> levelsToSplitByDirectory = new ConcurrentHashMap<>();

  /** A lister makes one listing: call either {@link #list} or {@link #markersOf}, once. */
  public Lister(Storage storage, ListingOptions options) {
    this.storage = storage;
    this.io = storage.io();
    this.options = options;
  }

  /**
   * Lists the markers and side files of some directories, and no data. Where they are known to fill
   * several pages, each kind is listed beside the others.
   */
  public Listing markersOf(Collection<String> directories) throws IOException {
    storage
        .parallel()
        .forEach(
            directories,
            directory ->
                addMarkers(
                    directory,
                    io.hasFlatListing(directory)
                        ? storage
                            .roots()
                            .including(directory, KINDS_OF_MARKERS.toArray(String[]::new))
                        : io.listMarkers(directory)));
    return listing;
  }

  public Listing list(List<Target> targets) throws IOException {
    SortedSet<String> whole = new TreeSet<>();
    SortedSet<String> markersOnly = new TreeSet<>();
    for (Target target : targets) {
      if (target instanceof Glob glob) {
        whole.addAll(expand(glob));
      } else if (target instanceof Target.Directory) {
        whole.add(target.base());
      } else {
        markersOnly.add(target.base());
      }
      if (target instanceof Target.File file) {
        listing.open(file.base()).add(file.info(), options);
        listing.addMatch(file.input(), file.info());
      }
    }
    storage.parallel().forEach(markersOnly, each -> addMarkers(each, io.listMarkers(each)));
    walk(whole);
    listing.directories().forEach(ListedDirectory::finish);
    for (Target target : targets) {
      if (target instanceof Target.Directory directory
          && (directory.knownToExist() || !listing.open(directory.input()).isEmpty())) {
        listing.addMatch(directory.input(), FileInfo.directory(directory.input()));
      }
    }
    return listing;
  }

  private void addMarkers(String directory, List<FileInfo> entries) {
    ListedDirectory listed = listing.open(directory);
    for (FileInfo entry : entries) {
      if (options.hides(entry.name())) {
        listed.add(entry, options);
      }
    }
  }

  private void walk(Set<String> tops) throws IOException {
    Map<String, List<FileInfo>> trees = RangeListing.of(storage, tops, options);
    trees.forEach(this::addTree);
    Collection<String> level = tops.stream().filter(top -> !trees.containsKey(top)).toList();
    for (int depth = 0; !level.isEmpty(); depth++) {
      if (depth > MAX_DEPTH) {
        throw new IOException(
            Text.format(
                "Directories are nested more than %d deep at %s. Look for a cycle of links.",
                MAX_DEPTH, level.iterator().next()));
      }
      level = flatten(storage.parallel().map(level, this::visit));
    }
  }

  /** Lists a directory, and returns those below it that are still to be listed. */
  private List<String> visit(String directory) throws IOException {
    int levelsToSplit = levelsToSplitByDirectory.getOrDefault(directory, 0);
    if (levelsToSplit == 0 && options.isRecursive() && io.hasFlatListing(directory)) {
      FlatVisit flat = new FlatVisit(directory);
      levelsToSplit =
          new FlatListing(directory, storage.environment(), flat::accept)
              .listOrChooseDepth(io, options::hides);
      if (levelsToSplit == 0) {
        return flat.links;
      }
    }
    ListedDirectory listed = openWhole(directory);
    List<String> below = new ArrayList<>();
    for (FileInfo entry : io.listDirectory(directory)) {
      listed.add(entry, options);
      if (options.isRecursive() && isEnterable(entry) && !options.hides(entry.name())) {
        refuseLoop(entry);
        below.add(entry.location());
        if (levelsToSplit > 1) {
          levelsToSplitByDirectory.put(entry.location(), levelsToSplit - 1);
        }
      }
    }
    listed.pack();
    return below;
  }

  /**
   * Refuses a link to a directory above it. With two such links, each level would be twice as wide
   * as the last.
   */
  private void refuseLoop(FileInfo entry) throws IOException {
    if (entry.kind() != FileInfo.Kind.LINKED_DIRECTORY) {
      return;
    }
    String target = io.canonical(entry.location());
    for (String above = entry.location(); !Locations.isTop(above); ) {
      above = Locations.parent(above);
      if (io.canonical(above).equals(target)) {
        throw new IOException(
            Text.format("The link %s leads back to %s. Remove it.", entry.location(), above));
      }
    }
  }

  private void addTree(String directory, List<FileInfo> tree) {
    if (options.isRecursive()) {
      tree.forEach(new FlatVisit(directory)::accept);
      return;
    }
    ListedDirectory listed = openWhole(directory);
    for (FileInfo entry : tree) {
      int slash = entry.location().indexOf('/', directory.length() + 1);
      listed.add(
          slash < 0 ? entry : FileInfo.directory(entry.location().substring(0, slash)), options);
    }
  }

  private ListedDirectory openWhole(String directory) {
    ListedDirectory listed = listing.open(directory);
    listed.isWhole = true;
    return listed;
  }

  /** Adds the files that a glob matches, and returns the directories that it does. */
  private List<String> expand(Glob glob) throws IOException {
    List<String> level = List.of(glob.base());
    for (int i = 0; i < glob.segments().size(); i++) {
      Glob.Segment segment = glob.segments().get(i);
      boolean isLast = i == glob.segments().size() - 1;
      level =
          flatten(storage.parallel().map(level, parent -> match(glob, parent, segment, isLast)));
    }
    level.forEach(directory -> listing.addMatch(glob.input(), FileInfo.directory(directory)));
    return level;
  }

  private List<String> match(Glob glob, String parent, Glob.Segment segment, boolean isLast)
      throws IOException {
    if (segment.wildcard() == null && !isLast) {
      return List.of(Locations.child(parent, segment.text()));
    }
    if (isLast) {
      // The directory must be watched even if an overwrite empties it while it is listed
      // (ReaderRulesTest#watchWhereAGlobLooks).
      listing.open(parent);
    }
    List<String> directories = new ArrayList<>();
    for (FileInfo entry : io.listDirectory(parent)) {
      String name = entry.name();
      if (isEnterable(entry) && segment.enters(name, options)) {
        directories.add(entry.location());
      } else if (isLast && entry.isFile() && segment.matches(name)) {
        listing.open(parent).add(entry, options);
        listing.addMatch(glob.input(), entry);
      } else if (isLast && options.hides(name)) {
        listing.open(parent).add(entry, options);
      }
    }
    return directories;
  }

  private boolean isEnterable(FileInfo entry) {
    return entry.kind() == FileInfo.Kind.DIRECTORY
        || (entry.kind() == FileInfo.Kind.LINKED_DIRECTORY && options.followsLinks());
  }

  private static List<String> flatten(List<List<String>> lists) {
    return lists.stream().flatMap(List::stream).toList();
  }

  /**
   * Sorts the files of a recursive listing into directories, which an object store only implies.
   */
  private final class FlatVisit {
    private final String top;
    private final Map<String, Optional<ListedDirectory>> entered = new HashMap<>();
    private final List<String> links = new ArrayList<>();
    private @Nullable ListedDirectory last;

    FlatVisit(String top) {
      this.top = top;
      entered.put(top, Optional.of(openWhole(top)));
    }

    private void accept(FileInfo entry) {
      if (!Locations.isWithin(entry.location(), top) || entry.location().equals(top)) {
        return;
      }
      if (entry.kind() == FileInfo.Kind.DIRECTORY) {
        enter(entry.location()).ifPresent(listed -> listed.isImplied = false);
        return;
      }
      Optional<ListedDirectory> parent = enter(Locations.parent(entry.location()));
      if (parent.isPresent()) {
        if (last != null && !last.equals(parent.get())) {
          last.pack();
        }
        last = parent.get();
        last.add(entry, options);
        if (isEnterable(entry) && !options.hides(entry.name())) {
          links.add(entry.location());
        }
      }
    }

    /** Empty for a hidden directory, and for all below one. */
    private Optional<ListedDirectory> enter(String directory) {
      Optional<ListedDirectory> known = entered.get(directory);
      if (known == null) {
        Optional<ListedDirectory> parent = enter(Locations.parent(directory));
        parent.ifPresent(listed -> listed.add(FileInfo.directory(directory), options));
        known =
            parent
                .filter(listed -> !options.hides(Locations.name(directory)))
                .map(listed -> openWhole(directory));
        known.ifPresent(listed -> listed.isImplied = true);
        entered.put(directory, known);
      }
      return known;
    }
  }
}
