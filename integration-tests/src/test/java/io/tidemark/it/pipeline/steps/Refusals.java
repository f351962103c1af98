package io.tidemark.it.pipeline.steps;

import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** How the model lets one step fail. Any other error is a violation. */
public final class Refusals {
  private final Set<Refusal> allowed = EnumSet.noneOf(Refusal.class);
  private Optional<String> whyItMustFail = Optional.empty();

  void allowIf(boolean condition, Refusal refusal) {
    if (condition) {
      allowed.add(refusal);
    }
  }

  void requireIf(boolean condition, Refusal refusal, String why) {
    if (condition) {
      allowed.add(refusal);
      whyItMustFail = Optional.of(why);
    }
  }

  public Optional<String> whyItMustFail() {
    return whyItMustFail;
  }

  public Optional<Refusal> excuse(Throwable failure) {
    return allowed.stream().filter(refusal -> refusal.matches(failure)).findFirst();
  }

  @Override
  public String toString() {
    return allowed.toString();
  }
}
