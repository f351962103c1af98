package io.tidemark.core.internal;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Recognizes the tables of other systems, whose files only those systems may delete. */
public final class TableFormats {
  private static final String ICEBERG = "Iceberg";
  private static final String ICEBERG_METADATA = "metadata";
  private static final String ICEBERG_DATA = "data";
  private static final Pattern ICEBERG_VERSION =
      Pattern.compile("(v[0-9]+|[0-9]+-[-\\p{XDigit}]+)(\\.gz)?\\.metadata\\.json(\\.gz)?");
  private static final String HUDI = "Hudi";
  private static final String HUDI_PARTITION_FILE = ".hoodie_partition_metadata";

  /** The hidden directory at the top of such a table, and the format that it stands for. */
  private static final SortedMap<String, String> LOG_DIRECTORIES =
      new TreeMap<>(Map.of("_delta_log", "Delta", ".hoodie", HUDI));

  private TableFormats() {}

  /** A table of another system. */
  public record Table(String top, String format) {
    /** The directory that says which of its files count. */
    public String log() {
      return Locations.child(
          top,
          LOG_DIRECTORIES.keySet().stream()
              .filter(name -> format.equals(LOG_DIRECTORIES.get(name)))
              .findAny()
              .orElse(ICEBERG_METADATA));
    }
  }

  /** The format of the table whose top directory holds a directory of this name. */
  public static Optional<String> ofDirectory(String name) {
    return Optional.ofNullable(LOG_DIRECTORIES.get(name));
  }

  /** The format that a directory's entry shows it to be a table of, or a partition of one. */
  public static Optional<String> shownBy(FileInfo entry, FileIO io) throws IOException {
    if (entry.isFile()) {
      return entry.name().startsWith(HUDI_PARTITION_FILE) ? Optional.of(HUDI) : Optional.empty();
    }
    if (!entry.name().equals(ICEBERG_METADATA)) {
      return ofDirectory(entry.name());
    }
    return io.listDirectory(entry.location()).stream()
        .filter(file -> ICEBERG_VERSION.matcher(file.name()).matches())
        .findAny()
        .map(file -> ICEBERG);
  }

  /** The table that one of these directories is a part of, if any is. */
  public static Optional<Table> above(Collection<String> directories, Storage storage)
      throws IOException {
    Set<String> signs = new TreeSet<>();
    for (String directory : directories) {
      boolean isPartition = true;
      for (String below = directory; !Locations.isTop(below); below = Locations.parent(below)) {
        String top = Locations.parent(below);
        String name = Locations.name(below);
        isPartition &= !Locations.isAnchor(below) || LOG_DIRECTORIES.containsKey(name);
        if (isPartition) {
          LOG_DIRECTORIES.keySet().forEach(log -> signs.add(Locations.child(top, log)));
        }
        if (isPartition || name.equals(ICEBERG_DATA) || name.equals(ICEBERG_METADATA)) {
          signs.add(Locations.child(top, ICEBERG_METADATA));
        }
      }
    }
    return storage.parallel().map(signs, sign -> tableWith(sign, storage.io())).stream()
        .flatMap(Optional::stream)
        .findFirst();
  }

  private static Optional<Table> tableWith(String sign, FileIO io) throws IOException {
    try {
      boolean mayExist = Locations.name(sign).equals(ICEBERG_METADATA) || io.stat(sign).isPresent();
      return mayExist
          ? shownBy(FileInfo.directory(sign), io)
              .map(format -> new Table(Locations.parent(sign), format))
          : Optional.empty();
    } catch (AccessDeniedException denied) {
      return Optional.empty(); // A user who may see only a partition can still work in it.
    }
  }
}
