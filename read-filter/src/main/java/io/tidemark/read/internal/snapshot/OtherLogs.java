package io.tidemark.read.internal.snapshot;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.io.EndOfListing;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.Listing;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.util.functional.FunctionRaisingIOE;

/**
 * Everything that Tidemark knows of other systems' logs: those of Delta, Iceberg and Hudi tables,
 * and the log of Spark's streaming file sink. Such a log, and not the markers, says which files of
 * its directory count.
 *
 * <p>This class names the logs, recognizes them and words the refusals. Its callers decide when to
 * ask. An instance holds the tables that one listing shows.
 */
public final class OtherLogs {
  public static final String DELTA_LOG = "_delta_log";

  /** The log of Spark's streaming file sink. An overwrite removes it, and never retains it. */
  public static final String STREAMING_LOG = "_spark_metadata";

  /** Parquet's summaries. They would describe replaced files, so they go as the sink's log does. */
  public static final Set<String> SUMMARY_FILES = Set.of("_metadata", "_common_metadata");

  private static final String HUDI_LOG = ".hoodie";
  private static final String HUDI_PARTITION_FILE = ".hoodie_partition_metadata";
  private static final String ICEBERG_LOG = "metadata";
  private static final String ICEBERG_DATA = "data";
  private static final Pattern ICEBERG_VERSION =
      Pattern.compile("(v[0-9]+|[0-9]+-[-\\p{XDigit}]+)(\\.gz)?\\.metadata\\.json(\\.gz)?");

  /** The logs whose names alone identify them. Iceberg's has a name that anybody might use. */
  private static final Set<String> HIDDEN_LOGS = Set.of(DELTA_LOG, HUDI_LOG);

  private static final Map<String, String> FORMATS_BY_LOG =
      Map.of(DELTA_LOG, "Delta", HUDI_LOG, "Hudi", ICEBERG_LOG, "Iceberg");

  /** A table of another system, with the name of the log in its top directory. */
  public record Table(String top, String logName) {
    public String format() {
      return requireNonNull(FORMATS_BY_LOG.get(logName));
    }

    public String whyNotOverwritten() {
      return "%s is %s %s table, which an overwrite with plain files would break; write it in that format, or delete it first"
          .formatted(top, logName.equals(ICEBERG_LOG) ? "an" : "a", format());
    }
  }

  private final Map<String, Table> tablesByTop = new TreeMap<>();

  /**
   * Finds the tables in a listing. A table that was converted in place may still hold markers, and
   * may refer to files that those markers hide.
   */
  public OtherLogs(Listing listing, Storage storage) throws IOException {
    for (ListedDirectory directory : listing.directories()) {
      tableAt(directory, storage.io()).ifPresent(table -> tablesByTop.put(table.top(), table));
    }
  }

  /** Whether a directory is the top of one of the listed tables, or lies below it. */
  public boolean cover(String directory) {
    for (String top = directory; !tablesByTop.containsKey(top); top = Locations.parent(top)) {
      if (tablesByTop.isEmpty() || Locations.isTop(top)) {
        return false;
      }
    }
    return true;
  }

  /** Throws if one of the directories is another system's table, or a part of one. */
  public void refuseDeletesIn(List<String> directories, Storage storage) throws IOException {
    Optional<Table> listed =
        directories.stream().map(tablesByTop::get).filter(Objects::nonNull).findFirst();
    Table table = (listed.isPresent() ? listed : tableAbove(directories, storage)).orElse(null);
    if (table != null) {
      throw new IOException(
          Text.format(
              "%s is a table of %s, so nothing was deleted. Use %s's own maintenance.",
              table.top(), table.format(), table.format()));
    }
  }

  /** A vacuum's warning for each listed table. */
  public List<String> warnings() {
    return tablesByTop.values().stream()
        .map(table -> "Left %s alone: it is a table of %s.".formatted(table.top(), table.format()))
        .toList();
  }

  /** Whether a directory of this name is always another system's log. */
  public static boolean isLogName(String name) {
    return HIDDEN_LOGS.contains(name) || name.equals(STREAMING_LOG);
  }

  /**
   * The locations of all logs that bear on a snapshot, in the paths that were read or above them.
   */
  public static Set<String> of(ResolvedSnapshot snapshot, Collection<String> paths, Storage storage)
      throws IOException {
    Set<String> directories = new TreeSet<>();
    for (String path : paths) {
      for (FileInfo match : snapshot.matches(path)) {
        String directory = match.isFile() ? Locations.parent(path) : path;
        directories.add(directory);
        directories.add(storage.io().canonical(directory)); // A link may lead into a table.
      }
    }
    List<Table> tables = new ArrayList<>(tableAbove(directories, storage).stream().toList());
    Set<String> logs = new TreeSet<>(streamingLogsAbove(directories, storage));
    for (ListedDirectory listed : snapshot.listing().directories()) {
      listed.subdirectories().values().stream()
          .filter(each -> isLogName(each.name()))
          .forEach(each -> logs.add(each.location()));
      if (tables.stream().noneMatch(table -> Locations.isWithin(listed.location(), table.top()))) {
        tableAt(listed, storage.io()).ifPresent(tables::add);
      }
    }
    tables.forEach(table -> logs.add(Locations.child(table.top(), table.logName())));
    return logs;
  }

  /** The table whose top is this directory. A partition of Hudi's counts as a top too. */
  public static Optional<Table> tableAt(ListedDirectory directory, FileIO io) throws IOException {
    for (FileInfo entry : directory.subdirectories().values()) {
      if (isTableLog(entry.location(), io)) {
        return Optional.of(new Table(directory.location(), entry.name()));
      }
    }
    return directory.hiddenFiles().keySet().stream()
        .filter(name -> name.startsWith(HUDI_PARTITION_FILE))
        .findAny()
        .map(name -> new Table(directory.location(), HUDI_LOG));
  }

  /** The table that one of these directories is a part of, if there is one. */
  public static Optional<Table> tableAbove(Collection<String> directories, Storage storage)
      throws IOException {
    Set<String> places = new TreeSet<>();
    for (String directory : directories) {
      boolean isPartition = true;
      for (String below = directory; !Locations.isTop(below); below = Locations.parent(below)) {
        String top = Locations.parent(below);
        String name = Locations.name(below);
        isPartition &= !Locations.isAnchor(below) || HIDDEN_LOGS.contains(name);
        if (isPartition) {
          HIDDEN_LOGS.forEach(log -> places.add(Locations.child(top, log)));
        }
        if (isPartition || name.equals(ICEBERG_DATA) || name.equals(ICEBERG_LOG)) {
          places.add(Locations.child(top, ICEBERG_LOG));
        }
      }
    }
    FileIO io = storage.io();
    FunctionRaisingIOE<String, Boolean> isThere =
        place ->
            HIDDEN_LOGS.contains(Locations.name(place)) ? exists(place, io) : isTableLog(place, io);
    return matching(places, storage, isThere).stream()
        .findFirst()
        .map(log -> new Table(Locations.parent(log), Locations.name(log)));
  }

  /** An object store's {@code stat} takes two requests in a row to find nothing, and this one. */
  private static boolean exists(String place, FileIO io) throws IOException {
    Consumer<FileInfo> stopThere =
        entry -> {
          if (Locations.isWithin(entry.location(), place)) {
            throw new EndOfListing();
          }
        };
    try {
      return !io.listRange(Locations.parent(place), Locations.name(place), stopThere)
          && io.stat(place).isPresent();
    } catch (EndOfListing found) {
      return true;
    }
  }

  private static boolean isTableLog(String directory, FileIO io) throws IOException {
    String name = Locations.name(directory);
    return name.equals(ICEBERG_LOG)
        ? io.listDirectory(directory).stream()
            .anyMatch(file -> ICEBERG_VERSION.matcher(file.name()).matches())
        : HIDDEN_LOGS.contains(name);
  }

  /**
   * Throws if a write's output is the output of a stream, or a partition of it, unless the write
   * replaces the stream's log too. Spark reads such a directory by its log, so added files would
   * never be read, and replaced files would stay in the log.
   */
  public static void refuseWriteToStream(
      Storage storage, String output, Collection<String> replacedTrees) throws IOException {
    List<String> directories = new ArrayList<>(List.of(output));
    directories.addAll(parentsUpToAnchor(output));
    directories.removeIf(
        directory -> replacedTrees.stream().anyMatch(tree -> Locations.isWithin(directory, tree)));
    List<String> sinks =
        matching(directories, storage, directory -> hasStreamingLog(storage, directory));
    if (!sinks.isEmpty()) {
      throw new IOException(
          Text.format(
              "%s is the output of a stream, and Spark reads only the files that its"
                  + " _spark_metadata names. Write to another directory, or overwrite all of"
                  + " this one. If the stream has ended for good, delete _spark_metadata to"
                  + " make it a plain directory, in which every file counts.",
              sinks.get(0)));
    }
  }

  /** Whether a directory has a sink's log that still holds. Finding none takes one request. */
  private static boolean hasStreamingLog(Storage storage, String directory) throws IOException {
    FileIO io = storage.io();
    // An object store needs two requests to say that a name is neither a file nor a directory.
    List<FileInfo> found =
        io.hasFlatListing(directory)
            ? io.listMarkers(directory, STREAMING_LOG)
            : io.stat(Locations.child(directory, STREAMING_LOG)).stream().toList();
    return found.stream().anyMatch(entry -> !entry.isFile() && entry.name().equals(STREAMING_LOG))
        && !isStreamingLogReplaced(io, Selection.markersOf(directory).snapshot(storage), directory);
  }

  /** Whether an overwrite died before it could delete a sink's log, and no stream has run since. */
  public static boolean isStreamingLogReplaced(
      FileIO io, ResolvedSnapshot snapshot, String directory) throws IOException {
    String log = Locations.child(directory, STREAMING_LOG);
    Optional<String> id = snapshot.replacedBy(log);
    if (id.isEmpty()) {
      return false;
    }
    // Both times come from listings, because a store may round the time of a single file
    // differently.
    for (String place : List.of(Locations.anchor(directory), directory)) {
      for (FileInfo marker : io.listMarkers(place)) {
        if (marker.name().equals(FileNames.committed(id.get()))) {
          return io.listDirectory(log).stream()
              .noneMatch(file -> file.isFile() && file.modifiedMs() > marker.modifiedMs());
        }
      }
    }
    return io.listDirectory(log).isEmpty();
  }

  /** The files of the sink's log in a directory. A link to a log is not followed. */
  public static List<FileInfo> streamingLogFiles(FileIO io, String directory) throws IOException {
    String log = Locations.child(directory, STREAMING_LOG);
    return io.stat(log).filter(found -> found.kind() == FileInfo.Kind.DIRECTORY).isPresent()
        ? io.listDirectory(log).stream().filter(FileInfo::isFile).toList()
        : List.of();
  }

  private static List<String> streamingLogsAbove(Set<String> directories, Storage storage)
      throws IOException {
    Set<String> places = new TreeSet<>();
    for (String directory : directories) {
      parentsUpToAnchor(directory).forEach(top -> places.add(Locations.child(top, STREAMING_LOG)));
    }
    return matching(places, storage, place -> storage.io().stat(place).isPresent());
  }

  private static List<String> parentsUpToAnchor(String directory) {
    return Stream.iterate(directory, each -> !Locations.isAnchor(each), Locations::parent)
        .map(Locations::parent)
        .toList();
  }

  /**
   * Tests places in parallel. A place that is denied fails the test, because a user who has access
   * to only one partition must still be able to work there.
   */
  private static List<String> matching(
      Collection<String> places, Storage storage, FunctionRaisingIOE<String, Boolean> test)
      throws IOException {
    FunctionRaisingIOE<String, Optional<String>> look =
        place -> {
          try {
            return test.apply(place) ? Optional.of(place) : Optional.empty();
          } catch (AccessDeniedException denied) {
            return Optional.empty();
          }
        };
    return storage.parallel().map(places, look).stream().flatMap(Optional::stream).toList();
  }
}
