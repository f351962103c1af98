package io.tidemark.commit.internal.conflict;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.internal.transaction.Aborter;
import io.tidemark.vacuum.internal.transaction.AssessedTransaction;
import io.tidemark.vacuum.internal.transaction.Retention;
import io.tidemark.vacuum.internal.transaction.StoreTime;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides a race between open transactions that cannot both commit: two overwrites of the same
 * directories, or two writes with one idempotency key.
 *
 * <p>There is no lock. The transaction that reaches its commit first aborts the other, by putting
 * an abort record where the other's commit record would go. The loser fails with a {@code
 * CommitFailedException} that names the winner, and none of its rows are ever visible. If the
 * rival's commit record gets there first, the abort has no effect, and the next snapshot shows the
 * rival's files, which this overwrite then replaces. Both mark their directories before they look,
 * so at least one sees the other. If they abort each other at the same moment, both fail and the
 * old data stays.
 *
 * <p>There are two exceptions, in which this transaction fails instead. An {@code OPTIMIZE} or an
 * undo gives way to a user's overwrite or {@code DELETE}. And without an atomic put-if-absent, only
 * a dead rival may be aborted.
 *
 * <p>See {@code WriterRulesTest#abortRivals} and {@code
 * ConcurrentWriteTest#ofTwoOverwritesOneWinsAndTheOtherSaysWhy}.
 */
public final class Rivals {
  private static final Logger LOG = LoggerFactory.getLogger(Rivals.class);

  /**
   * The younger transaction waits this long for an older rival that may be committing, so that both
   * rarely lose.
   */
  private static final Duration COURTESY = Duration.ofSeconds(2);

  /** Unlike a vacuum, a committing transaction does not wait for its rival to fall silent. */
  private static final Retention AT_ONCE = Retention.explicit(Duration.ZERO);

  private final Storage storage;
  private final TransactionSpec spec;
  private final String kind;
  private final Predicate<ListedTransaction.Undecided> competes;
  private final boolean givesWay;

  private record Rival(
      ListedTransaction.Undecided transaction,
      CommitInfo commitInfo,
      long silentMs,
      Aborter.Outcome ifAborted) {}

  /** Throws if this transaction cannot commit anyway, in which case no rival is aborted for it. */
  @FunctionalInterface
  public interface Check {
    void of(ResolvedSnapshot snapshot) throws IOException;
  }

  private Rivals(
      Storage storage,
      TransactionSpec spec,
      String kind,
      Predicate<ListedTransaction.Undecided> competes,
      boolean givesWay) {
    this.storage = storage;
    this.spec = spec;
    this.kind = kind;
    this.competes = competes;
    this.givesWay = givesWay;
  }

  static Rivals in(Storage storage, TransactionSpec spec, OverwriteScope scope) {
    return new Rivals(
        storage,
        spec,
        "another overwrite of the same directories",
        other ->
            scope.competesWith(other)
                || spec.commitInfo().excludesUndo(other.started().commitInfo()),
        scope.givesWay());
  }

  public static Rivals withTheKey(Storage storage, TransactionSpec spec, Set<String> ids) {
    return new Rivals(
        storage,
        spec,
        "another job with the same key",
        other -> ids.contains(other.id()),
        /* givesWay= */ false);
  }

  /**
   * Returns a snapshot in which no rival is open. After any abort it takes the snapshot again: a
   * rival may commit between the snapshot and the abort, and its files must then be replaced too
   * ({@code WriterRulesTest#snapshotAgain}).
   */
  public ResolvedSnapshot snapshotWithoutRivals(
      Environment.Task<ResolvedSnapshot> take, Check check) throws IOException {
    Stopwatch spent = storage.stopwatch();
    boolean hasWaited = false;
    while (!spent.hasReached(Lifetimes.SNAPSHOT)) {
      ResolvedSnapshot snapshot = take.run();
      List<Rival> rivals = find(snapshot);
      if (rivals.isEmpty()) {
        return snapshot;
      }
      check.of(snapshot);
      if (!hasWaited && rivals.stream().anyMatch(this::deservesCourtesy)) {
        hasWaited = true;
        storage.environment().sleep(COURTESY);
      } else {
        // A transaction that has lost already must not take its rivals with it.
        spec.requireNotAborted(storage);
        checkMayAbort(rivals);
        storage.parallel().forEach(rivals, rival -> abort(rival, snapshot));
      }
    }
    throw new CannotCommit.Conflict(kind + " began each time that it looked");
  }

  private List<Rival> find(ResolvedSnapshot snapshot) throws IOException {
    List<ListedTransaction.Undecided> others = new ArrayList<>();
    for (ListedTransaction other : snapshot.transactions()) {
      if (other instanceof ListedTransaction.Undecided open
          && !open.id().equals(spec.id())
          && competes.test(open)) {
        others.add(open);
      }
    }
    if (others.isEmpty()) {
      return List.of();
    }
    // This transaction's own heartbeat tells the store's time, or a little earlier.
    StoreTime now =
        new StoreTime(
            storage.io().stat(spec.key().heartbeatLocation()).map(FileInfo::modifiedMs).orElse(0L));
    return storage.parallel().map(others, each -> describe(each, snapshot, now)).stream()
        .filter(
            each ->
                each.ifAborted() == Aborter.Outcome.ABORTED
                    || each.ifAborted() == Aborter.Outcome.RUNNING)
        .toList();
  }

  private Rival describe(
      ListedTransaction.Undecided other, ResolvedSnapshot snapshot, StoreTime now)
      throws IOException {
    AssessedTransaction status =
        AssessedTransaction.of(storage, snapshot, other, List.of(), now, AT_ONCE);
    FileInfo heartbeat = status.heartbeat();
    CommitInfo commitInfo =
        heartbeat == null
            ? CommitInfo.NONE
            : storage
                .markerStore()
                .readStarted(heartbeat)
                .map(StartedMarker::commitInfo)
                .orElse(CommitInfo.NONE);
    return new Rival(
        other, commitInfo, status.ageMs(), new Aborter(storage, snapshot.age()).foresee(status));
  }

  private boolean deservesCourtesy(Rival rival) {
    long startMs = rival.transaction().started().startMs();
    boolean isOlder =
        startMs < spec.startMs()
            || (startMs == spec.startMs() && rival.transaction().key().compareTo(spec.key()) < 0);
    // A user's overwrite does not wait for an OPTIMIZE, whose commit would make its reads
    // stale.
    return isOlder && (givesWay || !rival.commitInfo().isUpkeep());
  }

  private void checkMayAbort(List<Rival> rivals) throws CannotCommit {
    for (Rival rival : rivals) {
      String other = kind + ", " + rival.commitInfo().describe(rival.transaction().id());
      if (givesWay
          && !rival.commitInfo().isUpkeep()
          && !spec.commitInfo().retriesUndo(rival.commitInfo())
          && rival.silentMs() < Lifetimes.DEAD_JOB.toMillis()) {
        throw new CannotCommit.Conflict(
            "it gave way to " + other + "; wait until that ends, or abort it if it has crashed");
      }
      if (rival.ifAborted() == Aborter.Outcome.RUNNING) {
        throw new CannotCommit.Conflict(
            other
                + ", is open, and that job or this one has no atomic put-if-absent, so aborting it is not safe; wait until it ends, or has been silent for an hour");
      }
    }
  }

  private void abort(Rival rival, ResolvedSnapshot snapshot) throws IOException {
    String reason = kind + ", " + spec.commitInfo().describe(spec.id()) + ", took its place";
    if (new Aborter(storage, snapshot.age()).abort(rival.transaction(), reason)
        == Aborter.Outcome.ABORTED) {
      LOG.warn(
          "Transaction {} aborted its rival, {}",
          spec.id(),
          Text.printable(rival.commitInfo().describe(rival.transaction().id())));
    }
  }
}
