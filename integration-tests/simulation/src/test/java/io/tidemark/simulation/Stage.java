package io.tidemark.simulation;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.testing.InMemoryFileIO;
import io.tidemark.core.testing.ManualEnvironment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A store for scripted interleavings. Paths are relative to its top, and a job's files are named
 * without their tags: job {@code a} writes {@code t/p=1/a}.
 */
final class Stage {
  private static final String TOP = "mem://b";

  final ManualEnvironment clock = new ManualEnvironment(1_800_000_000_001L);
  final InMemoryFileIO store = new InMemoryFileIO(clock::wallMs).flatListing(false);

  static String at(String path) {
    return TOP + "/" + path;
  }

  static String pathOf(String location) {
    return location
        .substring(TOP.length() + 1)
        .replaceFirst("(-from\\p{XDigit}{16})?(-rewritten|-merged)?-tid-.*", "");
  }

  /** A new process. */
  Actor actor() {
    return new Actor(this);
  }

  /** An append to the table {@code t} that has written its files. */
  ScriptedJob appending(String name, String... directories) throws IOException {
    return new ScriptedJob(actor(), name, "t", false, Duration.ZERO).write(directories);
  }

  /** A static overwrite that has written its files. */
  ScriptedJob overwriting(String name, String output, String... directories) throws IOException {
    return new ScriptedJob(actor(), name, output, true, Duration.ZERO).write(directories);
  }

  /** The same, but it keeps what it replaces for an hour. */
  ScriptedJob retaining(String name, String output, String... directories) throws IOException {
    return new ScriptedJob(actor(), name, output, true, Duration.ofHours(1)).write(directories);
  }

  List<String> read(String... trees) throws IOException {
    return actor().read(trees);
  }

  void vacuum(String path) throws IOException {
    actor().vacuum(path);
  }

  void vacuumRetainingNothing(String path) throws IOException {
    actor().vacuumRetainingNothing(path);
  }

  void passHours(int hours) {
    clock.sleep(Duration.ofHours(hours));
  }

  /** Aborts every open job in {@code t}, and retires those aborts. */
  void abortAndRetire() throws IOException {
    vacuumRetainingNothing("t");
    passHours(8 * 24);
    vacuum("t");
  }

  void put(String... paths) {
    List.of(paths).forEach(path -> store.put(at(path), "data"));
  }

  /** Every file but the markers. */
  List<String> dataFiles() {
    return files().stream().filter(path -> !path.contains("/_")).toList();
  }

  /** Every file but the history's archive. */
  List<String> files() {
    return store.locations().stream()
        .filter(file -> !HistoryChecks.isOfArchive(file))
        .map(Stage::pathOf)
        .toList();
  }

  void copy(String from, String to) {
    for (String file : below(from)) {
      store.put(at(to) + file.substring(at(from).length()), store.text(file));
    }
  }

  void move(String from, String to) {
    copy(from, to);
    remove(from);
  }

  /** Gives one file another path, and a new time, as on an object store. */
  void rename(String from, UnaryOperator<String> to) {
    String file = below(from).get(0);
    String text = store.text(file);
    store.deleteFile(file);
    store.put(to.apply(file), text);
  }

  /** A file, or all below a directory. */
  void remove(String path) {
    below(path).forEach(store::deleteFile);
  }

  private List<String> below(String path) {
    return store.locations().stream()
        .filter(file -> Locations.isWithin(pathOf(file), path))
        .toList();
  }
}
