package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** {@code REVERT TRANSACTION}: the rows that a commit added go, and those it removed come back. */
record Revert(Scene scene, Commit target, boolean isByName) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    Model model = scene.model();
    List<Commit> recent = model.commitsFrom(Math.max(0, model.commits().size() - 5));
    if (recent.isEmpty()) {
      return Optional.empty();
    }
    // These have only the checks against later commits between them and a wrong table.
    List<Commit> restorable =
        recent.stream()
            .filter(commit -> model.hasOldFiles(commit) && !commit.change().removed().isEmpty())
            .filter(commit -> commit.change().added().stream().allMatch(model::holds))
            .toList();
    List<Commit> standing =
        recent.stream()
            .filter(
                commit ->
                    !model.isReverted(commit)
                        && !commit.isUndo()
                        && !commit.is(Change.Kind.OPTIMIZE))
            .toList();
    Commit target;
    if (!standing.isEmpty() && dice.oneIn(3)) {
      target = standing.get(standing.size() - 1); // Newest first.
    } else if (!restorable.isEmpty() && dice.oneIn(2)) {
      target = dice.pick(restorable);
    } else {
      target = dice.oneIn(2) ? recent.get(recent.size() - 1) : dice.pick(recent);
    }
    return Optional.of(new Revert(scene, target, !dice.oneIn(4)));
  }

  @Override
  public void run() {
    scene.application().sql("REVERT TRANSACTION " + target.id() + " ON " + scene.target(isByName));
  }

  @Override
  public void expect(Refusals refusals) {
    Model model = scene.model();
    Change change = target.change();
    List<Commit> later = model.commitsFrom(target.number() + 1);
    boolean appended = target.is(Change.Kind.APPEND);
    refusals.allowIf(!model.hasRecord(target), Refusal.NOT_IN_HISTORY);
    refusals.allowIf(model.mayLookBusy(), Refusal.GAVE_WAY);
    refusals.allowIf(!appended && !model.hasOldFiles(target), Refusal.CANNOT_REVERT);
    // A path cannot undo what the commit did to the catalog.
    refusals.allowIf(!appended && change.isByName() && !isByName, Refusal.CANNOT_REVERT);
    refusals.allowIf(later.stream().anyMatch(this::mayHaveReplacedItsFiles), Refusal.CANNOT_REVERT);
    // Later rows, or a later column, may not fit the old definition.
    refusals.allowIf(
        !appended && !change.after().equals(scene.definition()), Refusal.CANNOT_REVERT);
    refusals.allowIf(
        target.redefines()
            && (!later.isEmpty()
                || !model.leftovers().openJobsIn(scene.definition().location()).isEmpty()),
        Refusal.CANNOT_REVERT);
    if (model.isReverted(target)) {
      return;
    }

    refusals.requireIf(
        !model.keys().takenSince(target).isEmpty(),
        Refusal.CANNOT_REVERT,
        "another commit has the key that it would take again");
    refusals.requireIf(
        !target.before().location().equals(scene.definition().location()),
        Refusal.CANNOT_REVERT,
        "the table has moved");
    refusals.requireIf(
        !change.added().stream().allMatch(model::holds),
        Refusal.CANNOT_REVERT,
        "a later commit has removed rows that it added");
    refusals.requireIf(
        later.stream().anyMatch(this::coversWhatItRestores),
        Refusal.CANNOT_REVERT,
        "a later overwrite covers rows that it would restore");
  }

  @Override
  public String apply(Transaction transaction) {
    if (scene.model().isReverted(target)) {
      return "already reverted";
    }
    scene.model().revert(target, isByName, transaction);
    return "done";
  }

  @Override
  public List<String> traits() {
    List<String> traits = new ArrayList<>(List.of("revert of " + target.change().kind()));
    scene.model().commitsFrom(target.number() + 1).stream()
        .map(later -> "revert behind " + later.change().kind())
        .distinct()
        .forEach(traits::add);
    return traits;
  }

  @Override
  public boolean isMortal() {
    return true;
  }

  /**
   * P16: a later commit that is undone bars nothing, nor does its undo, nor an {@code OPTIMIZE}
   * that retains its inputs.
   */
  private boolean mayHaveReplacedItsFiles(Commit later) {
    Model model = scene.model();
    if (later.is(Change.Kind.APPEND)
        || model.isReverted(later)
        || Collections.disjoint(reach(later), reach(target))) {
      return false;
    }
    if (later.isUndo()) {
      return model.targetsOf(later).stream().anyMatch(undone -> undone.number() <= target.number());
    }
    return !later.is(Change.Kind.OPTIMIZE) || !model.hasOldFiles(later);
  }

  /** A refreshed read can make a dynamic overwrite write more partitions than the model knows. */
  private static Set<Integer> reach(Commit commit) {
    return commit.is(Change.Kind.REWRITE) ? Row.ALL_PARTITIONS : commit.change().scope();
  }

  private boolean coversWhatItRestores(Commit later) {
    return (later.is(Change.Kind.OVERWRITE) || later.is(Change.Kind.REWRITE))
        && !scene.model().isReverted(later)
        && !Collections.disjoint(
            later.change().scope(), Row.partitionsOf(target.change().removed()));
  }
}
