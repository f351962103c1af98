package io.tidemark.core.internal.codec;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.tidemark.core.InputFile;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.KeyChange;
import io.tidemark.core.internal.marker.MarkerBody;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.RemovedFile;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.marker.Undoing;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.SettingValues;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parses a marker. Files are hidden and deleted on a marker's word, so this class returns only a
 * marker that is whole, whose names stay in their directory, and whose version and features it
 * knows. Unknown fields are skipped.
 *
 * <p>{@link MarkerTokens} checks the JSON types. Whether the named files exist is left to the
 * caller.
 */
public final class MarkerReader {
  private final String location;
  private final MarkerTokens json;
  private final Fields top = new Fields();

  /** The entries of {@code dirs}, or null if the marker has no such field. */
  private @Nullable Map<String, RecordEntry> directories;

  private CommitInfo commitInfo = CommitInfo.NONE;

  /** The values of one JSON object, by their type and their field's name. */
  private static final class Fields {
    final Map<String, String> texts = new HashMap<>();
    final Map<String, Long> numbers = new HashMap<>();
    final Map<String, Boolean> flags = new HashMap<>();
    final Map<String, List<String>> textLists = new HashMap<>();
    final Map<String, List<Long>> numberLists = new HashMap<>();

    final List<KeyChange> keys = new ArrayList<>();

    String text(String field) {
      return texts.getOrDefault(field, "");
    }

    boolean flag(String field) {
      return flags.getOrDefault(field, false);
    }

    List<String> textList(String field) {
      return textLists.getOrDefault(field, List.of());
    }
  }

  private MarkerReader(String location, JsonParser json) {
    this.location = location;
    this.json = new MarkerTokens(location, json);
  }

  /** Reads a marker that is not empty. Its name says which kind it is. */
  public static MarkerBody read(InputFile file) throws IOException {
    String location = file.location();
    boolean isStarted = FileNames.isStarted(Locations.name(location));
    long limit = isStarted ? MarkerJson.MAX_STARTED_BYTES : MarkerJson.MAX_COMMITTED_BYTES;
    if (file.length() > limit) {
      throw CorruptMarkerException.damaged(
          location, "it has %d bytes, and the limit is %d".formatted(file.length(), limit));
    }
    try (InputStream in = file.newStream()) {
      return read(location, in);
    }
  }

  /** Reads a marker from bytes that are, or once were, at a location. */
  public static MarkerBody read(String location, InputStream in) throws IOException {
    boolean isStarted = FileNames.isStarted(Locations.name(location));
    try (JsonParser json = MarkerJson.FACTORY.createParser(in)) {
      MarkerReader reader = new MarkerReader(location, json);
      json.nextToken();
      reader.json.object("it is not a JSON object", reader::readTopField);
      reader.json.require(json.nextToken() == null, "more text follows its JSON object");
      reader.checkFeaturesAreNamed();
      return isStarted ? reader.asStarted() : reader.asCommitted();
    } catch (JsonEOFException e) {
      throw CorruptMarkerException.damaged(location, "it is cut off");
    } catch (StreamConstraintsException e) {
      throw CorruptMarkerException.damaged(
          location,
          "it is past a limit (%d levels of nesting, %d characters in a value)"
              .formatted(MarkerJson.MAX_NESTING, MarkerJson.MAX_STRING_LENGTH));
    } catch (JsonProcessingException e) {
      throw CorruptMarkerException.damaged(
          location, "it is not valid JSON (" + e.getOriginalMessage() + ")");
    } catch (CharConversionException e) {
      throw CorruptMarkerException.damaged(location, "it is not UTF-8 text");
    }
  }

  private void readTopField(String field) throws IOException {
    if (!field.equals("requires")) {
      checkFeaturesAreNamed();
    }
    switch (field) {
      case "version" -> readVersion();
      case "requires" -> readFeatures();
      case "state", "mode", "dir", "reason" -> top.texts.put(field, json.string(field));
      case "retainMs", "startMs", "timeMs", "rows", "historyMs" ->
          top.numbers.put(field, json.number(field));
      case "atomic", "cleared", "split", "onlyWinners" -> top.flags.put(field, json.flag(field));
      case "catalog", "supersedes" -> top.textLists.put(field, json.array(field, json::string));
      case "job" -> commitInfo = readCommitInfo();
      case "dirs" -> directories = readDirectories();
      default -> readEntryField(field, top);
    }
  }

  private void readVersion() throws IOException {
    long version = json.number("version");
    if (version > MarkerBody.VERSION_WITH_FEATURES) {
      throw CorruptMarkerException.tooNew(location, "format version " + version);
    }
    json.require(version > 0, "'version' is not positive");
    top.numbers.put("version", version);
  }

  private void readFeatures() throws IOException {
    top.textLists.put("requires", json.array("requires", json::string));
    for (String feature : top.textList("requires")) {
      if (!feature.equals(MarkerBody.KEYS_FEATURE) && !feature.equals(MarkerBody.UNDO_FEATURE)) {
        throw CorruptMarkerException.tooNew(location, "the feature '" + feature + "'");
      }
    }
  }

  /**
   * A feature may change what any later field means, so {@code requires} must follow the version.
   */
  private void checkFeaturesAreNamed() throws IOException {
    if (top.numbers.getOrDefault("version", 0L) == MarkerBody.VERSION_WITH_FEATURES
        && top.textList("requires").isEmpty()) {
      throw CorruptMarkerException.tooNew(location, "format version 2 without 'requires'");
    }
  }

  private CommitInfo readCommitInfo() throws IOException {
    Fields job = new Fields();
    json.object("'job' is not an object", field -> readCommitInfoField(field, job));
    return new CommitInfo(
        job.text("operation"),
        new CommitInfo.Author(job.text("user"), job.text("appId"), job.text("appName")),
        job.text("userMetadata"),
        toUndoing(job),
        toKey("key", job),
        job.texts.get("tree"),
        PublishMode.named(job.text("publish")).orElse(PublishMode.WRITE),
        historyIn(job));
  }

  private static Duration historyIn(Fields job) {
    long ms = job.numbers.getOrDefault("listedMs", Lifetimes.HISTORY.toMillis());
    return Duration.ofMillis(Math.max(0, Math.min(ms, SettingValues.MAX_DURATION.toMillis())));
  }

  private void readCommitInfoField(String field, Fields job) throws IOException {
    switch (field) {
      case "operation", "user", "appId", "appName", "userMetadata", "reverts", "publish", "tree" ->
          job.texts.put(field, json.string(field));
      case "key", "keyDir", "keyBatch", "freedKey", "freedKeyDir", "freedKeyBatch" ->
          job.texts.put(field, json.string(field));
      case "frees" -> job.texts.put(field, json.string(field));
      case "undoes" -> job.textLists.put(field, json.array(field, json::string));
      case "keys" -> job.keys.addAll(json.array(field, this::readKeyChange));
      case "keyVersion", "freedKeyVersion", "listedMs" ->
          job.numbers.put(field, json.number(field));
      default -> json.skip();
    }
  }

  private KeyChange readKeyChange(String list) throws IOException {
    Fields change = new Fields();
    json.object(
        "an item of '" + list + "' is not an object", field -> readCommitInfoField(field, change));
    IdempotencyKey key = toKey("key", change);
    String frees = change.text("frees");
    if (key == null || !(frees.isEmpty() || FileNames.isId(frees))) {
      throw json.damaged("an item of '" + list + "' lacks its key, or frees no transaction's");
    }
    return new KeyChange(key, frees);
  }

  private Undoing toUndoing(Fields job) throws IOException {
    String reverts = job.text("reverts");
    IdempotencyKey freed = toKey("freedKey", job);
    return new Undoing(
        reverts.isEmpty() ? job.textList("undoes") : List.of(reverts),
        freed == null ? job.keys : List.of(new KeyChange(freed, reverts)));
  }

  private Map<String, RecordEntry> readDirectories() throws IOException {
    Map<String, RecordEntry> entries = new HashMap<>();
    json.object("'dirs' is not an object", path -> entries.put(path, readDirectory(path)));
    return entries;
  }

  private RecordEntry readDirectory(String path) throws IOException {
    json.requireInside(!path.isEmpty() && FileNames.isPlainPath(path), path);
    Fields entry = new Fields();
    json.object("an entry of 'dirs' is not an object", field -> readEntryField(field, entry));
    return toEntry(entry);
  }

  private void readEntryField(String field, Fields entry) throws IOException {
    switch (field) {
      case "added", "removed", "twins" -> entry.textLists.put(field, json.array(field, json::name));
      case "sizes", "removedSizes", "removedMs", "removedSums" ->
          entry.numberLists.put(field, json.array(field, json::number));
      case "markedMs" -> entry.numbers.put(field, json.number(field));
      default -> json.skip();
    }
  }

  private StartedMarker asStarted() throws IOException {
    json.require(
        top.texts.containsKey("dir") && FileNames.isPlainPath(top.text("dir")),
        "'dir' is missing, is absolute or leaves its directory");
    StartedMarker.Put put = StartedMarker.Put.UNSTATED;
    if (top.flags.containsKey("atomic")) {
      put = top.flag("atomic") ? StartedMarker.Put.ATOMIC : StartedMarker.Put.NOT_ATOMIC;
    }
    long startMs = top.numbers.getOrDefault("startMs", 0L);
    return new StartedMarker(mode(), top.text("dir"), startMs, put, commitInfo);
  }

  /** A {@code _committed_} with a state is a record. Without one it is a local marker. */
  private MarkerBody asCommitted() throws IOException {
    RecordEntry own = toEntry(top);
    String state = top.texts.get("state");
    if (state == null) {
      json.require(directories == null, "it has directories but no 'state'");
      return top.flag("cleared") ? own.cleared() : own;
    }
    Map<String, RecordEntry> entries = directories == null ? new HashMap<>() : directories;
    entries.put("", own);
    long retainMs = top.numbers.getOrDefault("retainMs", 0L);
    json.require(retainMs >= 0, "'retainMs' is negative");
    if (state.equals("committed")) {
      return CommitRecord.committed(mode(), retainMs, entries, notes(retainMs));
    }
    json.require(state.equals("aborted"), "'state' is neither committed nor aborted");
    json.require(
        entries.values().stream().allMatch(RecordEntry::isEmpty),
        "it is an abort that lists files");
    return CommitRecord.aborted(mode(), top.text("reason"));
  }

  private CommitNotes notes(long retainMs) {
    return new CommitNotes(
        commitInfo,
        top.numbers.getOrDefault("timeMs", CommitNotes.UNKNOWN),
        top.numbers.getOrDefault("rows", CommitNotes.UNKNOWN),
        top.numbers.getOrDefault("historyMs", 0L),
        top.flag("split"),
        String.join("", top.textList("catalog")),
        top.flag("onlyWinners"),
        top.textList("supersedes"),
        retainMs > 0 && top.textList("requires").contains(MarkerBody.UNDO_FEATURE));
  }

  private WriteMode mode() throws IOException {
    return switch (top.text("mode")) {
      case "append" -> WriteMode.APPEND;
      case "overwrite" -> WriteMode.OVERWRITE;
      default -> throw json.damaged("'mode' is missing or unknown");
    };
  }

  private @Nullable IdempotencyKey toKey(String field, Fields job) throws IOException {
    String dir = job.text(field + "Dir");
    json.requireInside(FileNames.isPlainPath(dir), dir);
    long version = job.numbers.getOrDefault(field + "Version", IdempotencyKey.UNORDERED);
    return job.texts.containsKey(field)
        ? new IdempotencyKey(job.text(field), version, dir, job.text(field + "Batch"))
        : null;
  }

  private RecordEntry toEntry(Fields entry) throws IOException {
    json.require(
        entry.textLists.containsKey("added") && entry.textLists.containsKey("removed"),
        "'added' or 'removed' is missing");
    List<String> names = entry.textList("added");
    List<Long> sizes = oneForEach("added", "sizes", entry);
    Map<String, Long> added = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      json.require(sizes.get(i) >= RecordEntry.UNKNOWN_SIZE, "a size is negative");
      added.put(names.get(i), sizes.get(i));
    }
    long markedMs = entry.numbers.getOrDefault("markedMs", RemovedFile.UNKNOWN);
    return new RecordEntry(added, removedFiles(entry), markedMs);
  }

  private List<RemovedFile> removedFiles(Fields entry) throws IOException {
    List<Long> sizes = oneForEach("removed", "removedSizes", entry);
    List<Long> times = oneForEach("removed", "removedMs", entry);
    List<Long> sums = oneForEach("removed", "removedSums", entry);
    Set<String> twins = Set.copyOf(entry.textList("twins"));
    List<RemovedFile> files = new ArrayList<>();
    for (String name : entry.textList("removed")) {
      int i = files.size();
      files.add(
          new RemovedFile(name, sizes.get(i), times.get(i), sums.get(i), twins.contains(name)));
    }
    return files;
  }

  /** The numbers that go with a list of names. Where the field is absent, each is unknown. */
  private List<Long> oneForEach(String names, String field, Fields entry) throws IOException {
    int count = entry.textList(names).size();
    List<Long> values =
        entry.numberLists.getOrDefault(field, Collections.nCopies(count, RemovedFile.UNKNOWN));
    json.require(values.size() == count, "'" + field + "' does not match '" + names + "'");
    return values;
  }
}
