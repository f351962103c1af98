package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** {@code OPTIMIZE}, which changes no row. */
record Optimize(Scene scene, boolean isByName, OptionalInt partition) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    if (scene.model().rows().size() < 3) {
      return Optional.empty();
    }
    return Optional.of(
        new Optimize(
            scene,
            dice.oneIn(2),
            scene.definition().isPartitioned() && dice.oneIn(4)
                ? OptionalInt.of(dice.below(3))
                : OptionalInt.empty()));
  }

  @Override
  public void run() {
    String clause = partition.isEmpty() ? "" : " WHERE p = " + partition.getAsInt();
    scene.application().sql("OPTIMIZE " + scene.target(isByName) + clause);
  }

  @Override
  public void expect(Refusals refusals) {
    refusals.allowIf(scene.model().mayLookBusy(), Refusal.GAVE_WAY);
  }

  @Override
  public String apply(Transaction transaction) {
    if (transaction.id().isEmpty()) {
      return "nothing to do";
    }
    Set<Integer> scope = partition.isPresent() ? Set.of(partition.getAsInt()) : Row.ALL_PARTITIONS;
    scene
        .model()
        .commit(
            new Change(
                Change.Kind.OPTIMIZE, isByName, scene.definition(), scope, List.of(), List.of()),
            transaction);
    return "done";
  }

  @Override
  public boolean isMortal() {
    return true;
  }
}
