package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Leftovers.DeadJob;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.List;
import java.util.Optional;

/** {@code ABORT TRANSACTION}, of a dead job or, too late, of a commit. */
record Abort(Scene scene, String id, Optional<DeadJob> job, boolean mayBeRetired, boolean isByName)
    implements Step {

  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    Model model = scene.model();
    List<DeadJob> dead = model.leftovers().openJobsIn(scene.definition().location());
    if (!dead.isEmpty()) {
      DeadJob job = dice.pick(dead);
      boolean isOld = model.now().minus(job.time()).toDays() >= 7;
      return Optional.of(new Abort(scene, job.id(), Optional.of(job), isOld, dice.oneIn(2)));
    }
    if (model.commits().isEmpty() || !dice.oneIn(6)) {
      return Optional.empty();
    }
    Commit last = model.commits().get(model.commits().size() - 1);
    return Optional.of(
        new Abort(scene, last.id(), Optional.empty(), !model.hasRecord(last), dice.oneIn(2)));
  }

  @Override
  public void run() {
    String state =
        scene
            .application()
            .sql("ABORT TRANSACTION " + id + " ON " + scene.target(isByName))
            .get(0)
            .getAs("state");
    if (!state.equals(job.isPresent() ? "aborted" : "committed")) {
      throw new AssertionError("ABORT answered with the state " + state);
    }
  }

  @Override
  public void expect(Refusals refusals) {
    refusals.allowIf(mayBeRetired, Refusal.NOT_IN_HISTORY);
  }

  @Override
  public String apply(Transaction transaction) {
    job.ifPresent(scene.model().leftovers()::abort);
    return job.isPresent() ? "done" : "too late";
  }
}
