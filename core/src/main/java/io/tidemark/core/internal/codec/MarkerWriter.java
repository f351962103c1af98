package io.tidemark.core.internal.codec;

import com.fasterxml.jackson.core.JsonGenerator;
import io.tidemark.core.FileIO;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.KeyChange;
import io.tidemark.core.internal.marker.MarkerBody;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.RemovedFile;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.marker.Undoing;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Writes a marker as JSON, without holding all of its bytes in memory. */
public final class MarkerWriter {
  /**
   * A change to the catalog is split into pieces of this length, to stay within the limit on a
   * marker's strings.
   */
  private static final int CATALOG_PIECE = MarkerJson.MAX_STRING_LENGTH / 2;

  private final JsonGenerator json;

  private MarkerWriter(JsonGenerator json) {
    this.json = json;
  }

  public static FileIO.Content content(MarkerBody body) {
    return out -> {
      try (JsonGenerator json = MarkerJson.FACTORY.createGenerator(out)) {
        new MarkerWriter(json).write(body);
      }
    };
  }

  /** The count stops at {@link Integer#MAX_VALUE}, which is far beyond the limit on a marker. */
  public static long sizeInBytes(MarkerBody body) throws IOException {
    DataOutputStream counter = new DataOutputStream(OutputStream.nullOutputStream());
    content(body).writeTo(counter);
    return counter.size();
  }

  private void write(MarkerBody body) throws IOException {
    json.writeStartObject();
    if (body instanceof StartedMarker started) {
      writeStarted(started);
    } else if (body instanceof CommitRecord record) {
      writeRecord(record);
    } else if (body instanceof RecordEntry local) {
      writeLocal(local);
    }
    json.writeEndObject();
  }

  private void writeStarted(StartedMarker started) throws IOException {
    writeVersion(started.commitInfo(), /* holdsLaterRecords= */ false);
    writeMode(started.mode());
    json.writeStringField("dir", started.dir());
    json.writeNumberField("startMs", started.startMs());
    if (started.put() != StartedMarker.Put.UNSTATED) {
      json.writeBooleanField("atomic", started.put() == StartedMarker.Put.ATOMIC);
    }
    writeCommitInfo(started.commitInfo(), /* withLists= */ false);
  }

  private void writeLocal(RecordEntry local) throws IOException {
    if (local.removed().isEmpty()) {
      writeStrings("added", local.added());
      writeStrings("removed", local.removed());
    } else {
      writeEntry(local);
    }
    writeIfTrue("cleared", local.isCleared());
  }

  private void writeRecord(CommitRecord record) throws IOException {
    writeVersion(record.commitInfo(), record.notes().holdsLaterRecords());
    json.writeStringField("state", record.isCommitted() ? "committed" : "aborted");
    writeMode(record.mode());
    json.writeNumberField("retainMs", record.retainMs());
    if (!record.reason().isEmpty()) {
      json.writeStringField("reason", record.reason());
    }
    writeNotes(record.notes());
    writeEntry(record.entries().getOrDefault("", RecordEntry.EMPTY));
    json.writeObjectFieldStart("dirs");
    for (Map.Entry<String, RecordEntry> directory : record.entries().entrySet()) {
      if (!directory.getKey().isEmpty()) {
        json.writeObjectFieldStart(directory.getKey());
        writeEntry(directory.getValue());
        json.writeEndObject();
      }
    }
    json.writeEndObject();
  }

  /**
   * A marker with a key requires the keys feature. An older release's vacuum then refuses the
   * marker, and cannot retire the record without writing its receipt. The undo feature likewise
   * keeps it from retiring records that a restore needs, and from reverting what one has undone.
   */
  private void writeVersion(CommitInfo commitInfo, boolean holdsLaterRecords) throws IOException {
    List<String> features = new ArrayList<>();
    if (!commitInfo.keyChanges().isEmpty()) {
      features.add(MarkerBody.KEYS_FEATURE);
    }
    if (holdsLaterRecords || needsLists(commitInfo)) {
      features.add(MarkerBody.UNDO_FEATURE);
    }
    json.writeNumberField(
        "version", features.isEmpty() ? MarkerBody.VERSION : MarkerBody.VERSION_WITH_FEATURES);
    if (!features.isEmpty()) {
      writeStrings("requires", features);
    }
  }

  /** Whether an undo does more than {@code reverts} and {@code freedKey} can say. */
  private static boolean needsLists(CommitInfo commitInfo) {
    List<KeyChange> keys = commitInfo.undoing().keys();
    return commitInfo.isRestore()
        || keys.size() > 1
        || keys.stream().anyMatch(each -> !each.frees().equals(commitInfo.reverts()));
  }

  /** An undo's lists may be long, so a {@code _started_} leaves them out. */
  private void writeCommitInfo(CommitInfo commitInfo, boolean withLists) throws IOException {
    if (commitInfo.equals(CommitInfo.NONE)) {
      return;
    }
    json.writeObjectFieldStart("job");
    writeIfAny("operation", commitInfo.operation());
    writeIfAny("user", commitInfo.author().user());
    writeIfAny("appId", commitInfo.author().appId());
    writeIfAny("appName", commitInfo.author().appName());
    writeIfAny("userMetadata", commitInfo.userMetadata());
    writeIfAny("reverts", commitInfo.reverts());
    writeIfAny("publish", commitInfo.publish().mayHideFiles() ? commitInfo.publish().word() : "");
    writeUnless(Lifetimes.HISTORY.toMillis(), "listedMs", commitInfo.history().toMillis());
    writeKey("key", commitInfo.key());
    if (!needsLists(commitInfo)) {
      for (KeyChange freed : commitInfo.undoing().keys()) {
        writeKey("freedKey", freed.key());
      }
    } else if (withLists) {
      writeUndoing(commitInfo.undoing());
    }
    if (commitInfo.tree() != null) {
      json.writeStringField("tree", commitInfo.tree());
    }
    json.writeEndObject();
  }

  private void writeUndoing(Undoing undoing) throws IOException {
    writeStrings("undoes", undoing.ids());
    json.writeArrayFieldStart("keys");
    for (KeyChange change : undoing.keys()) {
      json.writeStartObject();
      writeKey("key", change.key());
      writeIfAny("frees", change.frees());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private void writeKey(String field, @Nullable IdempotencyKey key) throws IOException {
    if (key != null) {
      json.writeStringField(field, key.text());
      writeIfAny(field + "Dir", key.dir());
      writeUnless(IdempotencyKey.UNORDERED, field + "Version", key.version());
      writeIfAny(field + "Batch", key.batch());
    }
  }

  private void writeNotes(CommitNotes notes) throws IOException {
    writeCommitInfo(notes.commitInfo(), /* withLists= */ true);
    writeUnless(CommitNotes.UNKNOWN, "timeMs", notes.timeMs());
    writeUnless(CommitNotes.UNKNOWN, "rows", notes.rows());
    writeUnless(0, "historyMs", notes.historyMs());
    writeIfTrue("split", notes.isSplit());
    writeIfTrue("onlyWinners", notes.hasOnlyWinners());
    if (!notes.supersedes().isEmpty()) {
      writeStrings("supersedes", notes.supersedes());
    }
    String catalog = notes.catalog();
    if (!catalog.isEmpty()) {
      json.writeArrayFieldStart("catalog");
      for (int from = 0; from < catalog.length(); from += CATALOG_PIECE) {
        json.writeString(catalog.substring(from, Math.min(catalog.length(), from + CATALOG_PIECE)));
      }
      json.writeEndArray();
    }
  }

  private void writeIfAny(String field, String text) throws IOException {
    if (!text.isEmpty()) {
      json.writeStringField(field, text);
    }
  }

  private void writeIfTrue(String field, boolean flag) throws IOException {
    if (flag) {
      json.writeBooleanField(field, true);
    }
  }

  private void writeUnless(long absent, String field, long number) throws IOException {
    if (number != absent) {
      json.writeNumberField(field, number);
    }
  }

  private void writeEntry(RecordEntry entry) throws IOException {
    writeStrings("added", entry.added());
    json.writeArrayFieldStart("sizes");
    for (int i = 0; i < entry.added().size(); i++) {
      json.writeNumber(entry.size(i));
    }
    json.writeEndArray();
    writeStrings("removed", entry.removed());
    List<RemovedFile> removed = entry.removedFiles();
    writeIfKnown("removedSizes", removed, RemovedFile::size);
    writeIfKnown("removedMs", removed, RemovedFile::modifiedMs);
    writeIfKnown("removedSums", removed, RemovedFile::checksum);
    List<String> twins =
        removed.stream().filter(RemovedFile::hasTwin).map(RemovedFile::name).toList();
    if (!twins.isEmpty()) {
      writeStrings("twins", twins);
    }
    writeUnless(RemovedFile.UNKNOWN, "markedMs", entry.markedMs());
  }

  private void writeIfKnown(
      String field, List<RemovedFile> files, ToLongFunction<RemovedFile> value) throws IOException {
    if (files.stream().mapToLong(value).anyMatch(each -> each != RemovedFile.UNKNOWN)) {
      json.writeArrayFieldStart(field);
      for (RemovedFile file : files) {
        json.writeNumber(value.applyAsLong(file));
      }
      json.writeEndArray();
    }
  }

  private void writeMode(WriteMode mode) throws IOException {
    json.writeStringField("mode", mode.name().toLowerCase(Locale.ROOT));
  }

  private void writeStrings(String field, List<String> names) throws IOException {
    json.writeArrayFieldStart(field);
    for (String name : names) {
      json.writeString(name);
    }
    json.writeEndArray();
  }
}
