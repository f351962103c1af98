package io.tidemark.it.pipeline.steps;

import java.util.List;
import java.util.SplittableRandom;

/** Random choices that a seed decides. */
public final class Dice {
  private final SplittableRandom random;

  public Dice(long seed) {
    this(new SplittableRandom(seed));
  }

  private Dice(SplittableRandom random) {
    this.random = random;
  }

  /** Dice of its own for a step, so that what one step draws does not shift all later ones. */
  public Dice split() {
    return new Dice(random.split());
  }

  public int below(int bound) {
    return random.nextInt(bound);
  }

  public long anyLong() {
    return random.nextLong();
  }

  public boolean oneIn(int times) {
    return below(times) == 0;
  }

  public <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }
}
