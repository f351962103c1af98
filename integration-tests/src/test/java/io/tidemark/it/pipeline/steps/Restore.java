package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Transaction;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * {@code RESTORE TABLE}: the table is again as it was before a commit, which is named by its id or
 * by a time.
 */
record Restore(Scene scene, Commit first, boolean isByName, boolean isByTime) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    Model model = scene.model();
    List<Commit> recent = model.commitsFrom(Math.max(0, model.commits().size() - 5));
    if (recent.isEmpty()) {
      return Optional.empty();
    }
    Commit first = dice.pick(recent);
    // Whether a later ADD COLUMNS stays depends on whether a write has replaced the catalog's entry
    // with an equal one.
    List<Commit> undone = model.commitsFrom(first.number());
    if (!undone.stream()
            .allMatch(commit -> commit.redefines() || commit.before().equals(scene.definition()))
        && undone.stream()
            .anyMatch(commit -> commit.change().isByName() && !commit.is(Change.Kind.APPEND))) {
      return Optional.empty();
    }
    boolean isByTime =
        first.number() > 0
            && model.hasRecord(model.commits().get(first.number() - 1))
            && dice.oneIn(2);
    return Optional.of(new Restore(scene, first, !dice.oneIn(4), isByTime));
  }

  @Override
  public void run() {
    String point =
        isByTime
            ? "TIMESTAMP AS OF '" + timeOfLastKept() + "'"
            : "BEFORE TRANSACTION " + first.id();
    scene.application().sql("RESTORE TABLE " + scene.target(isByName) + " TO " + point);
  }

  /**
   * P16: it must succeed while the history has the point, and each commit since retains its files.
   */
  @Override
  public void expect(Refusals refusals) {
    Model model = scene.model();
    List<Commit> undone = model.commitsFrom(first.number());
    List<Commit> replacing =
        undone.stream().filter(commit -> !commit.is(Change.Kind.APPEND)).toList();
    refusals.allowIf(!model.hasRecord(first), Refusal.NOT_IN_HISTORY);
    refusals.allowIf(!model.hasRecord(first) && !isByTime, Refusal.CANNOT_RESTORE);
    refusals.allowIf(model.mayLookBusy(), Refusal.GAVE_WAY);
    refusals.allowIf(!replacing.stream().allMatch(model::hasOldFiles), Refusal.CANNOT_RESTORE);
    // A path cannot undo what a commit did to the catalog.
    refusals.allowIf(
        !isByName && replacing.stream().anyMatch(commit -> commit.change().isByName()),
        Refusal.CANNOT_RESTORE);
    refusals.allowIf(
        undone.stream().anyMatch(Commit::redefines)
            && !model.leftovers().openJobsIn(scene.definition().location()).isEmpty(),
        Refusal.CANNOT_RESTORE);
    refusals.requireIf(
        !first.before().location().equals(scene.definition().location()),
        Refusal.CANNOT_RESTORE,
        "the table has moved");
  }

  @Override
  public String apply(Transaction transaction) {
    if (transaction.id().isEmpty()) {
      if (!scene.model().rows().equals(first.rowsBefore())) {
        throw new AssertionError("It has changed nothing, but the rows were " + first.rowsBefore());
      }
      return "already restored";
    }
    scene.model().restore(first, isByName, transaction);
    return "done";
  }

  @Override
  public List<String> traits() {
    return List.of(isByTime ? "restore by time" : "restore by id");
  }

  @Override
  public boolean isMortal() {
    return true;
  }

  private Instant timeOfLastKept() {
    String id = scene.model().commits().get(first.number() - 1).id();
    return scene.application().sql("DESCRIBE HISTORY " + scene.target(false)).stream()
        .filter(row -> id.equals(row.getAs("transaction")))
        .findAny()
        .orElseThrow()
        .<Timestamp>getAs("time")
        .toInstant();
  }
}
