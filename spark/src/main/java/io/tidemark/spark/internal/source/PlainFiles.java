package io.tidemark.spark.internal.source;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.FileHandles;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import io.tidemark.spark.internal.lineage.Lineage;
import java.io.DataInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Knows a Parquet file with a plain name again after its time has changed.
 *
 * <p>The id of such a file includes its time, since people use a name such as {@code data.parquet}
 * again for other rows. But a file that is only touched gets a new id too, and its next rewrite
 * would bring its rows to the stream a second time. So before a batch reads such files, their
 * fingerprints are written to the checkpoint, as {@code sources/<number>/_tidemark/plain_<random>}.
 * An origin with the same name and fingerprint then goes by the id under which it was read.
 */
final class PlainFiles {
  private static final String PREFIX = "plain_";

  /** Each file has one batch's readings. So many become one, as in Spark's own log. */
  private static final int MAX_FILES = 10;

  private final Storage storage;
  private final String directory;

  /** By the hash of a file's location. Null until it is needed, and again after each batch. */
  private @Nullable Map<Long, List<Reading>> loaded;

  private record Reading(long place, long id, long fingerprint) {}

  PlainFiles(Storage storage, String sourceDirectory) {
    this.storage = storage;
    this.directory = Locations.child(sourceDirectory, FileNames.OWN_DIRECTORY);
  }

  /** Notes those of a batch's Parquet files that have a plain name. */
  void note(List<FileInfo> files) throws IOException {
    forget();
    List<FileInfo> plain = files.stream().filter(file -> FileNames.mayRecur(file.name())).toList();
    if (plain.isEmpty()) {
      return;
    }
    Set<Reading> readings = new LinkedHashSet<>();
    storage.parallel().map(plain, this::readingOf).forEach(each -> each.ifPresent(readings::add));
    List<FileInfo> stored = stored();
    List<FileInfo> merged = stored.size() < MAX_FILES ? List.of() : stored;
    readings.addAll(readingsIn(merged));
    byte[] bytes =
        LedgerNotes.zipped(
            out -> {
              out.writeInt(readings.size());
              for (Reading reading : readings) {
                out.writeLong(reading.place());
                out.writeLong(reading.id());
                out.writeLong(reading.fingerprint());
              }
            });
    // The name is random, so only an earlier try of this very put can have taken it.
    storage
        .io()
        .putIfAbsent(Locations.child(directory, PREFIX + storage.newId()), out -> out.write(bytes));
    storage.parallel().forEach(merged, file -> storage.io().deleteFile(file.location()));
  }

  /** Whether the stream has noted a file at this location. */
  boolean hasRead(String location) throws IOException {
    return !readingsAt(location).isEmpty();
  }

  /** Gives each origin that the ledger has under an earlier id that id. */
  FileContents asRead(FileContents file, DeliveryLedger ledger) throws IOException {
    Set<Long> ids =
        file.lineage().origins().stream()
            .map(Lineage.Origin::id)
            .collect(toCollection(HashSet::new));
    List<Lineage.Origin> origins = new ArrayList<>();
    for (Lineage.Origin origin : file.lineage().origins()) {
      long id = origin.id();
      List<Reading> readings =
          ledger.find(file.directory(), id).isPresent()
              ? List.of()
              : readingsAt(file.locationOf(origin));
      for (Reading reading : readings) {
        // Two origins of one file are two files, even if their bytes are the same.
        if (ledger.find(file.directory(), reading.id()).isPresent()
            && reading.fingerprint() == fingerprintOf(file, origin)
            && ids.add(reading.id())) {
          id = reading.id();
          break;
        }
      }
      origins.add(origin.withId(id));
    }
    return new FileContents(
        file.file(), new Lineage(origins, file.lineage().ancestors()), file.rowGroups());
  }

  /** A file that is its own origin has not been opened. */
  private long fingerprintOf(FileContents file, Lineage.Origin origin) throws IOException {
    return file.file().name().equals(origin.name())
        ? readingOf(file.file()).map(Reading::fingerprint).orElse(Lineage.NO_FINGERPRINT)
        : origin.fingerprint();
  }

  private Optional<Reading> readingOf(FileInfo file) throws IOException {
    OptionalLong checksum = FileHandles.checksumOfTail(storage.io(), file);
    return checksum.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Reading(
                placeOf(file.location()),
                OriginNames.idOf(file),
                Lineage.fingerprint(file.length(), checksum.getAsLong())));
  }

  private synchronized void forget() {
    loaded = null;
  }

  private synchronized List<Reading> readingsAt(String location) throws IOException {
    if (!FileNames.mayRecur(Locations.name(location))) {
      return List.of();
    }
    if (loaded == null) {
      loaded = readingsIn(stored()).stream().collect(groupingBy(Reading::place));
    }
    return loaded.getOrDefault(placeOf(location), List.of());
  }

  private List<FileInfo> stored() throws IOException {
    return storage.io().listDirectory(directory).stream()
        .filter(file -> file.name().startsWith(PREFIX))
        .toList();
  }

  private List<Reading> readingsIn(List<FileInfo> files) throws IOException {
    List<Reading> readings = new ArrayList<>();
    for (FileInfo file : files) {
      DataInput in = LedgerNotes.unzipped(storage, file.location());
      for (int left = in.readInt(); left > 0; left--) {
        readings.add(new Reading(in.readLong(), in.readLong(), in.readLong()));
      }
    }
    return readings;
  }

  private static long placeOf(String location) {
    return OriginNames.hashOf(location);
  }
}
