package io.tidemark.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;

/** The archive has each commit from before its markers go until its 30 days have passed. */
final class HistoryChecks {
  private static final String ARCHIVE = "/_tidemark_history";

  /** A day short, since some clocks are wrong. */
  private static final long LISTED_MS = 29 * World.DAY;

  private final World world;
  private final Map<Intent, Long> committedMs = new LinkedHashMap<>();

  HistoryChecks(World world) {
    this.world = world;
  }

  static boolean isOfArchive(String location) {
    return location.contains(ARCHIVE + "/");
  }

  void committed(Intent intent) {
    committedMs.put(intent, world.nowMs());
  }

  void beforeRecordDelete(SimulatedProcess deleter, Intent intent) {
    // A directory that the vacuum empties keeps no archive.
    if (isListed(intent)
        && world.store.filesBelow(intent.root).stream()
            .anyMatch(world.checker.liveFiles()::contains)) {
      require(deleter, intent, "its record");
      world.count(Event.COMMIT_ARCHIVED);
    }
  }

  void beforeArchiveDelete(SimulatedProcess deleter, String location) {
    for (Intent intent : committedMs.keySet()) {
      if (isListed(intent)
          && location.startsWith(intent.root + ARCHIVE)
          && names(location, intent)) {
        require(deleter, intent, location);
        world.count(Event.ARCHIVE_MERGED);
      }
    }
  }

  private boolean isListed(Intent intent) {
    return !world.wasEdited
        && committedMs.containsKey(intent)
        && world.nowMs() < committedMs.get(intent) + LISTED_MS;
  }

  private void require(SimulatedProcess deleter, Intent intent, String deleted) {
    if (world.store.filesBelow(intent.root + ARCHIVE).stream()
        .noneMatch(file -> !file.equals(deleted) && names(file, intent))) {
      world.fail(
          "P7: %s took job %s out of the history with %s".formatted(deleter, intent.id, deleted));
    }
  }

  /** A row begins with its id and its ending, each after its length in two bytes. */
  private boolean names(String file, Intent intent) {
    try (InputStream in =
        new GZIPInputStream(new ByteArrayInputStream(world.store.get(file).bytes()))) {
      return new String(in.readAllBytes(), ISO_8859_1)
          .contains("\0" + (char) intent.id.length() + intent.id + "\0\tCOMMITTED");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
