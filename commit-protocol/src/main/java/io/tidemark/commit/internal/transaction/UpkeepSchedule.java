package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.cleanup.BestEffort;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Decides when the upkeep of a table runs, such as the automatic vacuum and the refresh of the
 * Iceberg index. An append does what it can beside its tasks, so that its commit need not wait. An
 * overwrite does all of it after its commit. No failure here fails the job.
 */
final class UpkeepSchedule {
  /**
   * A longer job does its upkeep afresh at its commit. For a shorter one, what was found at the
   * start still holds, since no heartbeat has changed the marker's time from which ages are
   * counted.
   */
  private static final Duration QUICK_JOB = Lifetimes.HEARTBEAT.dividedBy(2);

  private final WriteContext context;
  private final TransactionSpec spec;
  private final Stopwatch age;
  private final BestEffort work;
  private final List<Environment.Running<Environment.Step>> begun = new CopyOnWriteArrayList<>();
  private final List<Environment.Running<Boolean>> finishing = new CopyOnWriteArrayList<>();

  UpkeepSchedule(WriteContext context, TransactionSpec spec, Stopwatch age) {
    this.context = context;
    this.spec = spec;
    this.age = age;
    this.work = new BestEffort(context.storage(), spec);
  }

  /** The upkeep counts ages from the time of the root's marker, so it waits for that marker. */
  void atBegin(Environment.Step awaitRootMarker) {
    if (spec.mode() == WriteMode.APPEND) {
      Environment environment = context.storage().environment();
      for (WriteContext.Upkeep each : context.upkeep()) {
        begun.add(
            environment.start(
                () -> {
                  try {
                    awaitRootMarker.run();
                  } catch (IOException | RuntimeException failsTheJob) {
                    return () -> {}; // A job that has written nothing needs no upkeep.
                  }
                  return each.besideTasks().apply(spec.key());
                }));
      }
    }
  }

  void atCommit() {
    if (begun.isEmpty() || age.hasReached(QUICK_JOB)) {
      await();
      context.upkeep().forEach(each -> finish(() -> each.afterCommit().accept(spec.key())));
    } else {
      begun.forEach(each -> finish(() -> each.await().run()));
      begun.clear();
    }
  }

  /** Waits for all upkeep that has been started. Never throws. */
  void await() {
    begun.forEach(each -> work.attempt("finish its upkeep", each::await));
    finishing.forEach(work::await);
    begun.clear();
    finishing.clear();
  }

  private void finish(Environment.Step step) {
    finishing.add(work.start("finish its upkeep", step));
  }
}
