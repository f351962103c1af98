package io.tidemark.core.testing;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A directory in memory, in which a test lays out jobs step by step. Paths are relative to it. */
public final class FakeTable {
  public static final String ROOT = "mem://b/t";

  public final ManualEnvironment clock = new ManualEnvironment(1_700_000_000_001L);
  public final InMemoryFileIO store = new InMemoryFileIO(clock::wallMs);
  public final FaultyFileIO io = new FaultyFileIO(store);

  /** A new process: it has cached nothing, and its requests go through {@link #io}. */
  public Storage storage() {
    return new Storage(io, clock);
  }

  public static String at(String path) {
    return Locations.child(ROOT, path);
  }

  /** The path of a job's file in a directory. */
  public static String file(String directory, String id) {
    String name = "part-0" + FileNames.tag(id, "00000000-0000-0000-0000-000000000000", "0");
    return directory.isEmpty() ? name : directory + "/" + name;
  }

  public void put(String path, String text) {
    store.put(at(path), text);
  }

  /** Every file but the history's archive. */
  public List<String> paths() {
    return store.locations().stream()
        .map(each -> Locations.relative(ROOT, each))
        .filter(path -> !path.startsWith(FileNames.ARCHIVE))
        .toList();
  }

  public void pass(Duration time) {
    clock.sleep(time);
  }

  /** Starts a job, and writes one file in each directory. */
  public void start(String id, String... directories) throws IOException {
    mark(id, "");
    for (String directory : directories) {
      mark(id, directory);
      put(file(directory, id), "data");
    }
  }

  /** A whole append, with its local markers. */
  public void append(String id, String... directories) throws IOException {
    start(id, directories);
    Map<String, RecordEntry> entries = new TreeMap<>();
    for (String directory : directories) {
      entries.put(directory, entry(id, List.of()));
    }
    decide(id, CommitRecord.committed(WriteMode.APPEND, 0, entries));
    entries.remove("");
    for (Map.Entry<String, RecordEntry> each : entries.entrySet()) {
      unobserved().markerStore().rollForward(at(each.getKey()), id, each.getValue());
    }
  }

  /** An overwrite of one directory that crashed just after its commit. */
  public void overwrite(String id, String directory, Duration retain, String... removed)
      throws IOException {
    start(id, directory);
    List<String> names = List.of(removed).stream().map(Locations::name).toList();
    Map<String, RecordEntry> entries = new HashMap<>(Map.of(directory, entry(id, names)));
    decide(id, CommitRecord.committed(WriteMode.OVERWRITE, retain.toMillis(), entries));
  }

  public TransactionKey decide(String id, CommitRecord record) {
    TransactionKey key = new TransactionKey(ROOT, id);
    unobserved().markerStore().decide(key, record, () -> true);
    return key;
  }

  private void mark(String id, String directory) throws IOException {
    unobserved()
        .markerStore()
        .mark(
            at(directory),
            id,
            new StartedMarker(
                WriteMode.APPEND, directory, clock.wallMs(), StartedMarker.Put.ATOMIC));
  }

  private Storage unobserved() {
    return new Storage(store, clock);
  }

  private static RecordEntry entry(String id, List<String> removed) {
    return new RecordEntry(Map.of(file("", id), 4L), removed);
  }
}
