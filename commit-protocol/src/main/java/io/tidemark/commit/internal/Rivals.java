package io.tidemark.commit.internal;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Stopwatch;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.Label;
import io.tidemark.core.internal.marker.Started;
import io.tidemark.read.internal.snapshot.Job;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.snapshot.View;
import io.tidemark.vacuum.internal.job.Aborter;
import io.tidemark.vacuum.internal.job.JobStatus;
import io.tidemark.vacuum.internal.job.Retention;
import io.tidemark.vacuum.internal.job.StoreTime;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles the open jobs that cannot commit beside this one: overwrites of the same directories, and
 * jobs with its key.
 */
final class Rivals {
  private static final Logger LOG = LoggerFactory.getLogger(Rivals.class);

  /** Lets an older rival that is committing right now go first, so that both rarely lose. */
  private static final Duration COURTESY = Duration.ofSeconds(2);

  /** A rival need not be silent to be aborted. */
  private static final Retention AT_ONCE = Retention.explicit(Duration.ZERO);

  private final Storage storage;
  private final JobSpec job;
  private final String kind;
  private final Predicate<Job.Undecided> competes;
  private final boolean givesWay;

  private record Rival(Job.Undecided job, Label label, long silentMs, Aborter.Outcome ifAborted) {}

  /** Throws if the job cannot commit anyway. */
  @FunctionalInterface
  interface Check {
    void of(View view) throws IOException;
  }

  private Rivals(
      Storage storage,
      JobSpec job,
      String kind,
      Predicate<Job.Undecided> competes,
      boolean givesWay) {
    this.storage = storage;
    this.job = job;
    this.kind = kind;
    this.competes = competes;
    this.givesWay = givesWay;
  }

  static Rivals in(Storage storage, JobSpec job, Scope scope) {
    return new Rivals(
        storage,
        job,
        "another overwrite of the same directories",
        scope::competesWith,
        scope.givesWay());
  }

  static Rivals withTheKey(Storage storage, JobSpec job, Set<String> ids) {
    return new Rivals(
        storage,
        job,
        "another job with the same key",
        other -> ids.contains(other.id()),
        /* givesWay= */ false);
  }

  /** Returns a snapshot in which no rival is open. None is aborted unless the check has passed. */
  View snapshotWithoutRivals(Selection selection, Check check) throws IOException {
    Stopwatch spent = storage.stopwatch();
    boolean hasWaited = false;
    while (!spent.hasReached(Lifetimes.SNAPSHOT)) {
      View view = selection.snapshot(storage);
      List<Rival> rivals = find(view);
      if (rivals.isEmpty()) {
        return view;
      }
      check.of(view);
      if (!hasWaited && rivals.stream().anyMatch(this::deservesCourtesy)) {
        hasWaited = true;
        storage.environment().sleep(COURTESY);
      } else {
        checkNotAborted(storage, job);
        checkMayAbort(rivals);
        storage.parallel().forEach(rivals, rival -> abort(rival, view));
      }
    }
    throw new CannotCommit(kind + " began each time that it looked");
  }

  /** A job that has lost must not take others with it. */
  static void checkNotAborted(Storage storage, JobSpec job) throws IOException {
    Optional<Decision> own = storage.ledger().find(job.key());
    if (own.isPresent()) {
      throw new CannotCommit(own.get().record().reason());
    }
  }

  private List<Rival> find(View view) throws IOException {
    List<Job.Undecided> others = new ArrayList<>();
    for (Job other : view.jobs()) {
      if (other instanceof Job.Undecided open
          && !open.id().equals(job.id())
          && competes.test(open)) {
        others.add(open);
      }
    }
    if (others.isEmpty()) {
      return List.of();
    }
    // The job's own heartbeat tells the store's time, or a little earlier.
    StoreTime now =
        new StoreTime(
            storage.io().stat(job.key().heartbeatLocation()).map(FileInfo::modifiedMs).orElse(0L));
    return storage.parallel().map(others, each -> describe(each, view, now)).stream()
        .filter(
            each ->
                each.ifAborted() == Aborter.Outcome.ABORTED
                    || each.ifAborted() == Aborter.Outcome.RUNNING)
        .toList();
  }

  private Rival describe(Job.Undecided other, View view, StoreTime now) throws IOException {
    JobStatus status = JobStatus.of(storage, view, other, List.of(), now, AT_ONCE);
    FileInfo heartbeat = status.heartbeat();
    Label label =
        heartbeat == null
            ? Label.NONE
            : storage.ledger().readStarted(heartbeat).map(Started::label).orElse(Label.NONE);
    return new Rival(
        other, label, status.ageMs(), new Aborter(storage, view.age()).foresee(status));
  }

  private boolean deservesCourtesy(Rival rival) {
    long startMs = rival.job().started().startMs();
    boolean isOlder =
        startMs < job.startMs()
            || (startMs == job.startMs() && rival.job().key().compareTo(job.key()) < 0);
    // An OPTIMIZE that went first would make this job's reads stale.
    return isOlder && (givesWay || !rival.label().isUpkeep());
  }

  private void checkMayAbort(List<Rival> rivals) throws CannotCommit {
    for (Rival rival : rivals) {
      String other = kind + ", " + rival.label().describe(rival.job().id());
      if (givesWay
          && !rival.label().isUpkeep()
          && rival.silentMs() < Lifetimes.DEAD_JOB.toMillis()) {
        throw new CannotCommit(
            "it gave way to " + other + "; wait until that ends, or abort it if it has crashed");
      }
      if (rival.ifAborted() == Aborter.Outcome.RUNNING) {
        throw new CannotCommit(
            other
                + ", is open, and that job or this one has no atomic put-if-absent, so aborting it is not safe; wait until it ends, or has been silent for an hour");
      }
    }
  }

  private void abort(Rival rival, View view) throws IOException {
    String reason = kind + ", " + job.label().describe(job.id()) + ", took its place";
    if (new Aborter(storage, view.age()).abort(rival.job(), reason) == Aborter.Outcome.ABORTED) {
      LOG.warn(
          "Transaction {} aborted its rival, {}",
          job.id(),
          Text.printable(rival.label().describe(rival.job().id())));
    }
  }
}
