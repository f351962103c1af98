package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** {@code TRUNCATE TABLE}, which leaves the partitions that the catalog does not list. */
record Truncate(Scene scene, OptionalInt partition) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    if (!scene.definition().isManaged() && !dice.oneIn(8)) {
      return Optional.empty();
    }
    return Optional.of(
        new Truncate(
            scene,
            scene.definition().isPartitioned() && dice.oneIn(3)
                ? OptionalInt.of(dice.below(3))
                : OptionalInt.empty()));
  }

  @Override
  public void run() {
    String clause = partition.isEmpty() ? "" : " PARTITION (p = " + partition.getAsInt() + ")";
    scene.application().sql("TRUNCATE TABLE " + scene.world().table() + clause);
  }

  @Override
  public void expect(Refusals refusals) {
    refusals.requireIf(
        !scene.definition().isManaged(),
        Refusal.TRUNCATE_OF_EXTERNAL_TABLE,
        "the table is external");
    refusals.allowIf(partition.isPresent() && removed().isEmpty(), Refusal.NO_SUCH_PARTITION);
  }

  @Override
  public String apply(Transaction transaction) {
    Model model = scene.model();
    if (transaction.id().isEmpty() && removed().isEmpty()) {
      return "nothing to do";
    }
    Change change =
        new Change(Change.Kind.OVERWRITE, true, scene.definition(), scope(), removed(), List.of());
    model.commit(change, transaction);
    return "done";
  }

  @Override
  public boolean isMortal() {
    return true;
  }

  private Set<Integer> scope() {
    Set<Integer> scope =
        new HashSet<>(partition.isPresent() ? Set.of(partition.getAsInt()) : Row.ALL_PARTITIONS);
    scope.removeAll(scene.model().unlisted());
    return scope;
  }

  private List<Row> removed() {
    return scene.model().rowsIn(scope());
  }
}
