package io.tidemark.core.internal.concurrent;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A question to the store that can be sent early, beside other requests, to save a round trip. An
 * answer that has grown old meanwhile is not used, and the store is asked again.
 *
 * <p>This suits only a check that cannot be atomic with what follows it anyway, so that a few
 * seconds widen a race and do not make one.
 */
public final class EarlyAnswer<T> {
  private static final Duration MAX_AGE = Duration.ofSeconds(5);

  private record Asked<T>(Environment.Running<T> answer, Stopwatch age) {}

  private final Environment environment;
  private final Environment.Task<T> question;
  private volatile @Nullable Asked<T> early;

  public EarlyAnswer(Environment environment, Environment.Task<T> question) {
    this.environment = environment;
    this.question = question;
  }

  /** Sends the question, and does not wait for the answer. */
  public void askNow() {
    Stopwatch age = new Stopwatch(environment);
    early = new Asked<>(environment.start(question), age);
  }

  /** The early answer if there is a recent one, and otherwise a new one. */
  public T get() throws IOException {
    Asked<T> asked = early;
    if (asked != null) {
      T answer = asked.answer().await();
      if (!asked.age().hasReached(MAX_AGE)) {
        return answer;
      }
    }
    return question.run();
  }
}
