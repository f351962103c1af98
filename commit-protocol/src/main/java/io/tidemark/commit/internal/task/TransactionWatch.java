package io.tidemark.commit.internal.task;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Stopwatch;
import java.io.IOException;
import java.time.Duration;

/**
 * Stops a task whose transaction has ended. A task pauses for days, the transaction is aborted and
 * its markers are retired, and the task writes its file: with no marker, readers would take that
 * file for committed ({@code WriterRulesTest#pausedTaskStops}).
 */
final class TransactionWatch {
  /** Far below the time for which an abort's markers stay, and far above any clock's error. */
  private static final Duration OLD_JOB = Duration.ofDays(1);

  /** How long a task waits for the driver's first marker, and how often it asks. */
  private static final Duration MARKER_PATIENCE = Duration.ofMinutes(1);

  private static final Duration MARKER_POLL = Duration.ofMillis(50);

  private final Storage storage;
  private final TransactionSpec spec;
  private volatile Stopwatch sinceSeenOpen;
  private volatile boolean isInDoubt;

  /** Makes no request. */
  TransactionWatch(Storage storage, TransactionSpec spec) {
    this.storage = storage;
    this.spec = spec;
    this.sinceSeenOpen = storage.stopwatch();
    // A driver that wakes from a long pause may start tasks before its heartbeat notices.
    this.isInDoubt = storage.environment().wallMs() - spec.startMs() >= OLD_JOB.toMillis();
  }

  /**
   * Asks the store only if the last answer is old, and asks again if the answer itself took long.
   */
  void checkIsOpen() throws IOException {
    while (isInDoubt || sinceSeenOpen.hasReached(Lifetimes.UNCHECKED_WRITE)) {
      Stopwatch sinceNow = storage.stopwatch();
      askWhetherOpen();
      sinceSeenOpen = sinceNow;
      isInDoubt = false;
    }
  }

  /** Waits for the root's {@code _started_} marker, which the driver writes beside the tasks. */
  void awaitRootMarker() throws IOException {
    Stopwatch waited = storage.stopwatch();
    while (storage.io().stat(spec.key().heartbeatLocation()).isEmpty()) {
      if (waited.hasReached(MARKER_PATIENCE)) {
        askWhetherOpen();
        return;
      }
      storage.environment().sleep(MARKER_POLL.plusMillis(waited.elapsedMs() / 2));
    }
  }

  void askWhetherOpen() throws IOException {
    // The record is asked for first. A vacuum retires the _started_ marker before the record,
    // so if the record is missing because it was retired, the marker is missing too. In the
    // other order both could be retired between the two requests.
    String ended =
        "Transaction " + spec.id() + " has ended without this task, which therefore stops.";
    if (storage.io().stat(spec.key().recordLocation()).isPresent()) {
      throw new IOException(ended);
    }
    if (storage.io().stat(spec.key().heartbeatLocation()).isEmpty()) {
      throw new IOException(
          Text.format(
              "%s %s is gone, as when its directory is deleted or moved.",
              ended, spec.key().heartbeatLocation()));
    }
  }
}
