package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Transaction;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * One thing that a user does. To add one, implement this and list it in {@link Steps}. Its choices
 * are all made when it is drawn, and only {@link #apply} changes the model.
 */
public interface Step {
  /** Does it to the real table. An answer that the model contradicts is an AssertionError. */
  void run();

  /** Says which errors it may end with, or must. It is asked after {@link #run}. */
  default void expect(Refusals refusals) {}

  /**
   * Does it to the model, if it returned or if its driver died after the commit.
   *
   * @return how it ended, for the counts
   */
  String apply(Transaction transaction);

  /** Runs last, however the step has ended. */
  default void cleanUp() {}

  /** What the counts, and the property that leaves steps out, know it by beside its kind. */
  default List<String> traits() {
    return List.of();
  }

  /** Whether its driver may be killed. If so, it also gets a retention and a way to publish. */
  default boolean isMortal() {
    return false;
  }

  /** The directory that it moves the table to. */
  default Optional<Path> destination() {
    return Optional.empty();
  }

  default Optional<Key> key() {
    return Optional.empty();
  }

  /** What a scheduler runs after the death of this step's driver. */
  default Optional<Step> retry() {
    return Optional.of(this);
  }
}
