package io.tidemark.core.testing;

import io.tidemark.core.internal.concurrent.Environment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;

/** One thread, seeded randomness, and a clock that moves only when it is told to. */
public final class ManualEnvironment implements Environment {
  private final Random random = new Random(1);
  private final List<Runnable> repeating = new CopyOnWriteArrayList<>();
  private long nowMs;
  private boolean defersTasks;

  public ManualEnvironment(long nowMs) {
    this.nowMs = nowMs;
  }

  /** Moves the clock, as during a pause: no periodic action runs. */
  @Override
  public void sleep(Duration time) {
    nowMs += time.toMillis();
  }

  /** Runs each periodic action once. */
  public void tick() {
    repeating.forEach(Runnable::run);
  }

  @Override
  public long wallMs() {
    return nowMs;
  }

  @Override
  public long monotonicMs() {
    return nowMs;
  }

  @Override
  public long randomLong() {
    return random.nextLong();
  }

  /** From now on a task runs as late as it can: when somebody first waits for it. */
  public void deferTasks() {
    defersTasks = true;
  }

  @Override
  public <T> Running<T> start(Task<T> task) {
    if (!defersTasks) {
      return run(task);
    }
    AtomicReference<Running<T>> outcome = new AtomicReference<>();
    return () -> {
      if (outcome.get() == null) {
        outcome.set(run(task));
      }
      return outcome.get().await();
    };
  }

  private static <T> Running<T> run(Task<T> task) {
    try {
      T result = task.run();
      return () -> result;
    } catch (IOException e) {
      return () -> {
        throw e;
      };
    }
  }

  @Override
  public Repeating every(Duration period, Runnable action) {
    repeating.add(action);
    return () -> repeating.remove(action);
  }

  @Override
  public int parallelism() {
    return 1;
  }
}
