package io.tidemark.commit.internal.transaction;

import io.tidemark.core.internal.concurrent.Environment;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The steps that a driver runs beside its tasks or beside its other requests, and that must all
 * have succeeded before a file shows: the root's marker, the engine's checks, and taking {@code
 * _SUCCESS} away. An abort waits for them too, so that its clean-up finds whatever they have done.
 */
final class PendingSteps {
  private final Environment environment;
  private final List<Environment.Running<Boolean>> steps = new CopyOnWriteArrayList<>();
  private volatile boolean isBarredFromWriting;

  PendingSteps(Environment environment) {
    this.environment = environment;
  }

  Environment.Running<Boolean> start(Environment.Task<Boolean> step) {
    Environment.Running<Boolean> running = environment.start(step);
    steps.add(running);
    return running;
  }

  /** Runs a check that every write of the job waits for. */
  void runBeforeAnyWrite(Environment.Step check) throws IOException {
    isBarredFromWriting = true;
    check.run();
    isBarredFromWriting = false;
  }

  /**
   * Once the steps have ended: whether that check has failed. The job has then written nothing, and
   * must not write an abort's record either. On S3, any key below the name of a file makes readers
   * take that file for an empty directory ({@code PublishingRulesTest#barredJobWritesNoRecord}).
   */
  boolean isBarredFromWriting() {
    return isBarredFromWriting;
  }

  /** Throws the failure of the first step that has failed. */
  void requireSuccess() throws IOException {
    for (Environment.Running<Boolean> step : steps) {
      step.await();
    }
  }

  void awaitEnd() {
    steps.forEach(PendingSteps::awaitEnd);
  }

  static void awaitEnd(Environment.Running<?> step) {
    try {
      step.await();
    } catch (IOException | RuntimeException e) {
      // Whoever needs the step's success asks for it, and gets this failure then.
    }
  }
}
