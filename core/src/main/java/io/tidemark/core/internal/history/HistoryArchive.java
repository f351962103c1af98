package io.tidemark.core.internal.history;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.FileNames;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UTFDataFormatException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows of a root's history whose markers are gone, in {@code _tidemark_history}. "The archive"
 * in docs/format.md describes the files.
 *
 * <p>Guarantee: no file is ever changed, and one is deleted only once its rows have expired or are
 * in another. So any number of writers need no lock, and a row may be there twice, which reading
 * undoes. Nothing but the history depends on the archive.
 */
public record HistoryArchive(Storage storage, String root) {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryArchive.class);
  private static final int VERSION = 1;
  private static final int FILES_AT_ONCE = 16;

  /** The underscore hides a file even from a reader whose glob has entered the directory. */
  private static final Pattern NAME = Pattern.compile("_([0-9]{1,18})_([0-9]{1,18})_[0-9]+");

  /** Beside the parts: what a crashed put leaves, and the checksums of a copy made by Hadoop. */
  private static final Pattern OWN_NAME =
      Pattern.compile("\\.?(" + NAME + "|" + FileNames.STAGED + ".*)(\\.crc)?");

  /** One file, with the latest time and the latest expiry among its rows. */
  public record Part(FileInfo file, long newestMs, long expiresMs) {}

  public String directory() {
    return Locations.child(root, FileNames.ARCHIVE);
  }

  /** Newest first. */
  public List<Part> list() throws IOException {
    List<Part> parts = new ArrayList<>();
    for (FileInfo file : storage.io().listDirectory(directory())) {
      Matcher name = NAME.matcher(file.name());
      if (file.isFile() && name.matches()) {
        parts.add(new Part(file, Long.parseLong(name.group(1)), Long.parseLong(name.group(2))));
      }
    }
    parts.sort(
        Comparator.comparingLong(Part::newestMs)
            .reversed()
            .thenComparing(part -> part.file().name()));
    return parts;
  }

  /** The files that go when the archive is removed. Whatever else lies there is somebody's own. */
  public List<FileInfo> ownFiles() throws IOException {
    return storage.io().listDirectory(directory()).stream().filter(HistoryArchive::isOwn).toList();
  }

  public boolean holdsSomethingElse() throws IOException {
    return !storage.io().listDirectory(directory()).stream().allMatch(HistoryArchive::isOwn);
  }

  /** Writes one file, in one request. */
  public void add(Collection<ArchivedTransaction> given) throws IOException {
    Map<String, ArchivedTransaction> rows = new LinkedHashMap<>();
    given.forEach(row -> rows.merge(row.id(), row, ArchivedTransaction::or));
    String name =
        "_"
            + latest(given, ArchivedTransaction::timeMs)
            + "_"
            + latest(given, ArchivedTransaction::expiresMs)
            + "_"
            + storage.newId();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
      out.writeByte(VERSION);
      out.writeInt(rows.size());
      for (ArchivedTransaction row : rows.values()) {
        row.writeTo(out);
      }
    }
    // The name is random, so only an earlier try of this very put can have taken it.
    storage.io().putIfAbsent(Locations.child(directory(), name), bytes::writeTo);
  }

  /**
   * The rows that have not expired, each once. The newest {@code limit} are sure to be among them.
   */
  public Collection<ArchivedTransaction> newest(long limit) throws IOException {
    long nowMs = storage.environment().wallMs();
    Map<String, ArchivedTransaction> rows = new HashMap<>();
    Set<Part> tried = new HashSet<>();
    List<Part> left = list();
    while (!left.isEmpty() && !hasEnough(rows.values(), limit, left.get(0))) {
      List<Part> some = left.subList(0, Math.min(left.size(), FILES_AT_ONCE));
      tried.addAll(some);
      List<Optional<List<ArchivedTransaction>>> found = storage.parallel().map(some, this::read);
      found.stream()
          .flatMap(Optional::stream)
          .flatMap(List::stream)
          .filter(row -> row.expiresMs() > nowMs)
          .forEach(row -> rows.merge(row.id(), row, ArchivedTransaction::or));
      // A vacuum may have merged a listed file into a new one.
      left =
          found.contains(Optional.empty())
              ? list().stream().filter(part -> !tried.contains(part)).toList()
              : left.subList(some.size(), left.size());
    }
    return rows.values();
  }

  /** Empty if the file is gone, and with a warning if it cannot be understood. */
  public Optional<List<ArchivedTransaction>> read(Part part) throws IOException {
    FileInfo file = part.file();
    try (InputStream zipped =
            storage.io().newInputFile(file.location(), file.length()).newStream();
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(new GZIPInputStream(zipped)))) {
      if (in.readByte() == VERSION) {
        List<ArchivedTransaction> rows = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
          rows.add(ArchivedTransaction.readFrom(in));
        }
        if (in.read() < 0) { // The checksum is checked at the end.
          return Optional.of(rows);
        }
      }
    } catch (FileNotFoundException | NoSuchFileException gone) {
      return Optional.empty();
    } catch (ZipException | EOFException | UTFDataFormatException | IllegalArgumentException e) {
      LOG.debug("Cannot parse {}", Text.printable(file.location()), e);
    }
    Text.warnOnce(
        LOG,
        file.location()
            + " is damaged, or of a later release, so the history lacks its rows. Nothing else depends on it.");
    return Optional.empty();
  }

  private static boolean isOwn(FileInfo entry) {
    return entry.isFile() && OWN_NAME.matcher(entry.name()).matches();
  }

  private static boolean hasEnough(Collection<ArchivedTransaction> rows, long limit, Part next) {
    return rows.size() >= limit
        && rows.stream().filter(row -> row.timeMs() > next.newestMs()).count() >= limit;
  }

  /** It has at most 18 digits, whatever a marker has said. */
  private static long latest(
      Collection<ArchivedTransaction> rows, ToLongFunction<ArchivedTransaction> time) {
    return Math.min(rows.stream().mapToLong(time).reduce(0, Math::max), Long.MAX_VALUE / 10);
  }
}
