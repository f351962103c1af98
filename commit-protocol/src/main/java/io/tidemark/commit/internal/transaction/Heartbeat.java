package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.codec.MarkerWriter;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Touches the root's {@code _started_} marker each minute, which tells vacuums that the transaction
 * is alive. Each beat first looks for a record, which tells the driver that somebody has aborted
 * it.
 *
 * <p>Guarantee: a driver that was paused or cut off knows how long it has been silent, and does not
 * commit while an abort for that silence may be on its way or may have been retired.
 */
final class Heartbeat {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);

  /** After so long a silence, an abort that the driver never saw may have been retired. */
  private static final Duration OUT_OF_TOUCH = Lifetimes.ABORT_RECORD.minusDays(1);

  private static final String SILENT =
      "it sent no heartbeat for so long that others may take it for dead";

  static final String MARKER_GONE =
      "its _started_ marker is gone, so its directory was deleted or moved while it ran";

  private final Storage storage;
  private final TransactionSpec spec;
  private final Environment.Running<Boolean> marked;
  private final Consumer<String> onStopped;
  private final Environment.Repeating beats;
  private volatile Stopwatch sinceLastBeat;
  private volatile long longestSilenceMs;
  private volatile @Nullable Stopwatch sinceLongSilence;
  private volatile @Nullable String stoppedBecause;

  /** When a task wrote the marker, by the store's clock. The first beat finds that out. */
  private long adoptedMs = -1;

  /**
   * Whether a task wrote the marker, as it does outside the table, so that only the store knows its
   * age.
   */
  private volatile boolean isAdopted;

  /**
   * @param since started before the marker was written
   * @param marked ends when the marker has been written
   * @param onStopped gets the reason why the transaction can no longer commit
   */
  Heartbeat(
      Storage storage,
      TransactionSpec spec,
      Stopwatch since,
      Environment.Running<Boolean> marked,
      boolean isAdopted,
      Consumer<String> onStopped) {
    this.marked = marked;
    this.isAdopted = isAdopted;
    this.storage = storage;
    this.spec = spec;
    this.onStopped = onStopped;
    this.sinceLastBeat = since;
    this.beats = storage.environment().every(Lifetimes.HEARTBEAT, this::beat);
  }

  /** Waits for the root's marker, which the driver may be writing beside its tasks. */
  void awaitMarker() throws IOException {
    marked.await();
  }

  void stop() {
    beats.stop();
  }

  /**
   * Whether somebody may be aborting the transaction for its silence. A vacuum sees an old
   * heartbeat and sends an abort, the driver wakes and commits, and the abort lands. Unless both
   * puts are atomic, it replaces the commit ({@code WriterRulesTest#pausedDriverStops}).
   */
  boolean mayPassForDead() {
    Stopwatch since = sinceLongSilence;
    return sinceLastBeat.hasReached(Lifetimes.SNAPSHOT)
        || (since != null && !since.hasReached(Lifetimes.DEAD_JOB));
  }

  /** Whether the markers may have been retired. If so, the driver must write nothing more. */
  boolean isOutOfTouch() {
    return sinceLastBeat.hasReached(OUT_OF_TOUCH) || longestSilenceMs >= OUT_OF_TOUCH.toMillis();
  }

  void requireInTouch() throws CannotCommit {
    if (isOutOfTouch()) {
      throw new CannotCommit(SILENT);
    }
  }

  void requireNotTakenForDead() throws CannotCommit {
    if (isOutOfTouch() || mayPassForDead()) {
      throw new CannotCommit(SILENT);
    }
  }

  /** Throws if a beat has found that the transaction can no longer commit. */
  void requireNotStopped() throws CannotCommit {
    String reason = stoppedBecause;
    if (reason != null) {
      throw reason.equals(MARKER_GONE) || isOutOfTouch()
          ? new CannotCommit(reason)
          : new CannotCommit.Conflict(reason);
    }
  }

  /**
   * Stops the beats. A marker that a task wrote long ago gets its first beat now, which learns its
   * age.
   */
  void stopBeforeCommit() {
    stop();
    if (isAdopted && mayPassForDead()) {
      beat();
    }
  }

  private void beat() {
    if (stoppedBecause != null) {
      return;
    }
    try {
      awaitMarker();
      Stopwatch sinceThisBeat = storage.stopwatch();
      Optional<String> stop = reasonToStop();
      if (stop.isPresent()) {
        stoppedBecause = stop.get();
        onStopped.accept(stop.get());
        return;
      }
      storage
          .io()
          .touch(
              spec.key().heartbeatLocation(),
              MarkerWriter.content(spec.startedIn(storage, spec.root())));
      if (wasLongSilent()) {
        sinceLongSilence = storage.stopwatch();
      }
      longestSilenceMs = Math.max(longestSilenceMs, sinceLastBeat.elapsedMs());
      sinceLastBeat = sinceThisBeat;
      isAdopted = false;
    } catch (IOException | RuntimeException e) {
      LOG.warn("A heartbeat of transaction {} failed. It will be tried again.", spec.id(), e);
    }
  }

  private boolean wasLongSilent() throws IOException {
    if (!sinceLastBeat.hasReached(Lifetimes.SNAPSHOT)) {
      return false;
    }
    Optional<FileInfo> touched =
        isAdopted ? storage.io().stat(spec.key().heartbeatLocation()) : Optional.empty();
    return touched.isEmpty()
        || touched.get().modifiedMs() - adoptedMs
            >= Lifetimes.DEAD_JOB.minus(Lifetimes.HEARTBEAT).toMillis();
  }

  private Optional<String> reasonToStop() throws IOException {
    Optional<Decision> decision = storage.markerStore().find(spec.key());
    if (decision.isPresent()) {
      return Optional.of(decision.get().record().reason());
    }
    // On an object store a touch would write the marker again, and so conceal that the
    // directory was deleted with its files.
    Optional<FileInfo> marker = storage.io().stat(spec.key().heartbeatLocation());
    if (marker.isEmpty()) {
      return Optional.of(MARKER_GONE);
    }
    adoptedMs = adoptedMs < 0 ? marker.get().modifiedMs() : adoptedMs;
    return isOutOfTouch() ? Optional.of("it could not reach the store for days") : Optional.empty();
  }
}
