package io.tidemark.commit.internal.task;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.SuccessFlags;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.StartedMarker;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a transaction's {@code _started_} markers, each once for all the tasks of a process.
 *
 * <p>Guarantee: a directory's anchor is marked before the directory, so a reader that watches only
 * the anchor learns of every transaction below it. No marker is written after a long pause.
 */
public final class DirectoryMarkers {
  /** For the tasks of this JVM. */
  public static final DirectoryMarkers SHARED = new DirectoryMarkers();

  private static final int MAX_REMEMBERED = 20_000;

  /** On an object store, a marker that was seen this recently is taken to be still there. */
  private static final Duration TRUSTED = Duration.ofSeconds(30);

  private final Cache<String, Once> steps = newCache();
  private final Cache<String, Stopwatch> sinceSeenByMarker = newCache();

  /**
   * Begins to mark a directory, after its anchor. No file may be seen there before this ends.
   *
   * @param marksRoot false if the driver has marked the root already
   */
  public Environment.Running<Boolean> start(
      Storage storage, TransactionSpec spec, String directory, boolean marksRoot) {
    Stopwatch waited = storage.stopwatch();
    Environment.Running<Boolean> last = () -> true;
    for (String each : chain(spec, directory, marksRoot)) {
      last =
          once(spec.markerIn(each)).start(storage, last, () -> mark(storage, spec, each, waited));
    }
    return last;
  }

  /**
   * As {@link #start}, for a task, which may also have to take the directory's {@code _SUCCESS}
   * away.
   */
  Environment.Running<Boolean> startForFiles(
      Storage storage, TransactionSpec spec, String directory, boolean marksRoot) {
    Stopwatch waited = storage.stopwatch();
    Environment.Running<Boolean> marked = start(storage, spec, directory, marksRoot);
    if (!spec.tasksHoldFlags()) {
      return marked;
    }
    Environment.Step hold =
        () -> {
          checkInTime(spec, waited);
          new SuccessFlags(storage).holdIfPresent(directory);
        };
    return once(Locations.child(spec.markerIn(directory), FileNames.SUCCESS))
        .start(storage, marked, hold);
  }

  /** Waits until the driver has marked the root. One task asks for all of this process. */
  void awaitRoot(Storage storage, TransactionSpec spec) throws IOException {
    once(Locations.child(spec.markerIn(spec.root()), "seen"))
        .start(storage, () -> true, new TransactionWatch(storage, spec)::awaitRootMarker)
        .await();
  }

  /**
   * Marks a directory again if somebody has deleted it since, as {@code TRUNCATE} does. A file
   * without the marker beside it would pass for committed.
   */
  public void confirm(Storage storage, TransactionSpec spec, String directory) throws IOException {
    String marker = spec.markerIn(directory);
    Stopwatch sinceSeen = sinceSeenByMarker.getIfPresent(marker);
    // If this process has not seen the marker, count from the transaction's start. A wrong
    // clock costs one request.
    long unseenMs =
        sinceSeen != null
            ? sinceSeen.elapsedMs()
            : Math.abs(storage.environment().wallMs() - spec.startMs());
    if (unseenMs < TRUSTED.toMillis() && !Locations.isDiskOrHdfs(directory)) {
      return;
    }
    Stopwatch sinceNow = storage.stopwatch();
    if (storage.io().stat(marker).isEmpty()) {
      new TransactionWatch(storage, spec).askWhetherOpen();
      for (String each : chain(spec, directory, false)) {
        mark(storage, spec, each, sinceNow);
      }
    }
    sinceSeenByMarker.put(marker, sinceNow);
  }

  private static List<String> chain(TransactionSpec spec, String directory, boolean marksRoot) {
    return Stream.of(spec.root(), Locations.anchor(directory), directory)
        .filter(each -> Locations.isWithin(each, spec.root()))
        .filter(each -> marksRoot || !each.equals(spec.root()))
        .distinct()
        .toList();
  }

  private void mark(Storage storage, TransactionSpec spec, String directory, Stopwatch waited)
      throws IOException {
    StartedMarker body = spec.startedIn(storage, directory);
    checkInTime(spec, waited);
    storage.markerStore().mark(directory, spec.id(), body);
    sinceSeenByMarker.put(spec.markerIn(directory), waited);
  }

  /**
   * A task pauses, the transaction commits another attempt and is retired, and the task's marker
   * lands. It would hide the committed files of that directory ({@code
   * WriterRulesTest#pausedMarkIsDropped}).
   */
  private static void checkInTime(TransactionSpec spec, Stopwatch waited) throws IOException {
    if (waited.hasReached(Lifetimes.UNCHECKED_WRITE)) {
      throw new IOException(
          "Transaction " + spec.id() + " may have ended while this process was paused");
    }
  }

  private Once once(String key) {
    return steps.get(key, unused -> new Once());
  }

  private static <V> Cache<String, V> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_REMEMBERED).build();
  }

  /** A step that many tasks wait for. After a failure, the next task that needs it tries again. */
  private static final class Once {
    private Environment.@Nullable Running<Boolean> running;
    private volatile boolean hasFailed;

    synchronized Environment.Running<Boolean> start(
        Storage storage, Environment.Running<Boolean> before, Environment.Step step) {
      if (running == null || hasFailed) {
        hasFailed = false;
        running = storage.environment().start(() -> run(before, step));
      }
      return running;
    }

    private boolean run(Environment.Running<Boolean> before, Environment.Step step)
        throws IOException {
      try {
        before.await();
        step.run();
        return true;
      } catch (IOException | RuntimeException e) {
        hasFailed = true;
        throw e;
      }
    }
  }
}
