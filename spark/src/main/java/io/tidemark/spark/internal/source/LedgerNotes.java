package io.tidemark.spark.internal.source;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.spark.internal.lineage.RowSet;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;
import org.apache.hadoop.util.functional.ConsumerRaisingIOE;

/**
 * Keeps a source's {@link DeliveryLedger} in the checkpoint, in {@code sources/<number>/_tidemark}.
 *
 * <p>A batch that delivers anything but its planned files, whole, writes a note before it first
 * runs. The note has the batch's rows and the whole ledger after it. For the batches since the
 * latest note, Spark's own source log is the ledger, and so a checkpoint that has never met
 * Tidemark has one too.
 */
final class LedgerNotes {
  /**
   * An empty file. It names the notes' format, and says that no batch since has run without
   * Tidemark.
   */
  private static final String VERSION = "v1";

  /** Only the last two are needed, unless somebody sets the checkpoint back. */
  private static final int KEPT = 10;

  private static final Pattern NAME =
      Pattern.compile("([0-9]{1,18})_(-?[0-9]{1,18})_([0-9]{1,18})");

  private final Storage storage;
  private final String directory;
  private final List<Stored> stored = new ArrayList<>();
  private boolean wasFollowed;

  /**
   * @param delivered the batch's rows, by directory
   */
  record Note(Map<String, RowSet> delivered, DeliveryLedger ledger) {}

  /**
   * A note's file is named {@code <number>_<start>_<end>}. The numbers count from 0, and no file is
   * ever changed.
   */
  private record Stored(long number, long start, long end) {
    String name() {
      return number + "_" + start + "_" + end;
    }
  }

  LedgerNotes(Storage storage, String sourceDirectory) throws IOException {
    this.storage = storage;
    this.directory = Locations.child(sourceDirectory, FileNames.OWN_DIRECTORY);
    for (FileInfo file : storage.io().listDirectory(directory)) {
      Matcher name = NAME.matcher(file.name());
      if (name.matches()) {
        stored.add(
            new Stored(
                Long.parseLong(name.group(1)),
                Long.parseLong(name.group(2)),
                Long.parseLong(name.group(3))));
      } else if (file.name().equals(VERSION)) {
        wasFollowed = true;
      } else if (file.name().matches("v[0-9]+")) {
        throw new IOException(
            Text.format("%s has the unknown format %s. Upgrade Tidemark.", directory, file.name()));
      }
    }
    stored.sort(Comparator.comparingLong(Stored::number));
  }

  boolean wasFollowed() {
    return wasFollowed;
  }

  void markAsFollowed() throws IOException {
    if (!wasFollowed) {
      storage.markerStore().putEmpty(Locations.child(directory, VERSION));
      wasFollowed = true;
    }
  }

  /**
   * Returns the batch's note if it has one. If the checkpoint was set back, the notes of the undone
   * batches are deleted.
   */
  Optional<Note> beginBatch(BatchPlanner.Batch batch) throws IOException {
    if (!stored.isEmpty() && stored.get(0).number() > 0 && stored.get(0).end() > batch.start()) {
      throw new IOException(
          Text.format(
              "The checkpoint was set back further than %s says which rows this stream has delivered. Restore the checkpoint, or empty the stream's output and start with a new one.",
              directory));
    }
    while (!stored.isEmpty() && latest().end() > batch.start()) {
      if (latest().start() == batch.start() && latest().end() == batch.end()) {
        return Optional.of(read(latest()));
      }
      delete(latest());
    }
    return Optional.empty();
  }

  /** What the stream had delivered before the batch that has just begun. */
  DeliveryLedger ledgerAt(long start, SourceLog log) throws IOException {
    DeliveryLedger ledger = stored.isEmpty() ? new DeliveryLedger() : read(latest()).ledger();
    log.files(stored.isEmpty() ? -1 : latest().end(), start).forEach(ledger::addWhole);
    return ledger;
  }

  void write(BatchPlanner.Batch batch, Note note) throws IOException {
    markAsFollowed();
    byte[] bytes =
        zipped(
            out -> {
              out.writeInt(note.delivered().size());
              for (Map.Entry<String, RowSet> each : note.delivered().entrySet()) {
                out.writeUTF(each.getKey());
                each.getValue().writeTo(out);
              }
              note.ledger().writeTo(out);
            });
    Stored next =
        new Stored(stored.isEmpty() ? 0 : latest().number() + 1, batch.start(), batch.end());
    // A store's client may repeat a put that has taken effect, so "exists" alone proves no rival.
    if (!storage.io().putIfAbsent(locationOf(next), out -> out.write(bytes))
        && !Arrays.equals(bytesOf(storage, locationOf(next)), bytes)) {
      throw new IOException(
          Text.format(
              "Another stream has written %s. Give each stream a checkpoint of its own.",
              locationOf(next)));
    }
    stored.add(next);
    // The note before this batch stays, however often the batch's own is written again.
    while (stored.size() > KEPT && stored.get(1).end() <= batch.start()) {
      delete(stored.get(0));
    }
  }

  private Note read(Stored note) throws IOException {
    DataInput in = unzipped(storage, locationOf(note));
    Map<String, RowSet> delivered = new TreeMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      delivered.put(in.readUTF(), RowSet.readFrom(in));
    }
    return new Note(delivered, DeliveryLedger.readFrom(in));
  }

  static byte[] zipped(ConsumerRaisingIOE<DataOutput> content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
      content.accept(out);
    }
    return bytes.toByteArray();
  }

  /**
   * Unzips a file of the checkpoint whole, so that the checksum is checked before a byte is
   * believed.
   */
  static DataInput unzipped(Storage storage, String location) throws IOException {
    try (InputStream zipped =
        new GZIPInputStream(new ByteArrayInputStream(bytesOf(storage, location)))) {
      return new DataInputStream(new ByteArrayInputStream(zipped.readAllBytes()));
    } catch (ZipException | EOFException e) {
      throw new IOException(
          Text.format(
              "%s is damaged. Restore the checkpoint, or empty the stream's output and start with a new one.",
              location),
          e);
    }
  }

  private static byte[] bytesOf(Storage storage, String location) throws IOException {
    try (InputStream in = storage.io().newInputFile(location).newStream()) {
      return in.readAllBytes();
    }
  }

  private void delete(Stored note) throws IOException {
    storage.io().deleteFile(locationOf(note));
    stored.remove(note);
  }

  private Stored latest() {
    return stored.get(stored.size() - 1);
  }

  private String locationOf(Stored note) {
    return Locations.child(directory, note.name());
  }
}
