package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Writes the {@code _started_} markers of the directories whose files were handed to the driver. It
 * begins as the tasks report, so that the commit waits only for the last few.
 *
 * <p>Guarantee: no directory is marked before the root, and when {@link #finish} returns, each of
 * them is marked.
 */
final class DriverMarkers {
  private final Storage storage;
  private final TransactionSpec spec;
  private final Heartbeat heartbeat;
  private final DirectoryMarkers markers = new DirectoryMarkers();
  private final Map<String, Environment.Running<Boolean>> begun = new ConcurrentSkipListMap<>();

  DriverMarkers(Storage storage, TransactionSpec spec, Heartbeat heartbeat) {
    this.storage = storage;
    this.spec = spec;
    this.heartbeat = heartbeat;
  }

  /** Does not wait. If threads are short or a request fails, {@link #finish} does the work. */
  void start(String directory) {
    if (!directory.equals(spec.root()) && !begun.containsKey(directory)) {
      storage
          .environment()
          .startHelper(() -> mark(directory))
          .ifPresent(running -> begun.put(directory, running));
    }
  }

  void finish(Set<String> directories) throws IOException {
    heartbeat.awaitMarker();
    List<String> rest = directories.stream().filter(each -> !begun.containsKey(each)).toList();
    storage.parallel().forEach(rest, directory -> mark(directory));
    for (Map.Entry<String, Environment.Running<Boolean>> each : begun.entrySet()) {
      try {
        each.getValue().await();
      } catch (IOException failedEarly) {
        mark(each.getKey());
      }
    }
  }

  /** Writes the markers again that somebody has deleted since. */
  void confirm(Set<String> directories) throws IOException {
    storage.parallel().forEach(directories, each -> markers.confirm(storage, spec, each));
  }

  void awaitEnd() {
    begun.values().forEach(PendingSteps::awaitEnd);
  }

  private boolean mark(String directory) throws IOException {
    heartbeat.awaitMarker();
    heartbeat.requireInTouch();
    return markers.start(storage, spec, directory, /* marksRoot= */ false).await();
  }
}
