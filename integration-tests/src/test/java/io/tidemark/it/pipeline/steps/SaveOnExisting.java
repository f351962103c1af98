package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Transaction;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.DataFrameWriter;

/** The save modes {@code error} and {@code ignore}, which leave a table that has rows alone. */
record SaveOnExisting(Scene scene, String mode, boolean isByName) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    return scene.model().rows().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new SaveOnExisting(scene, dice.pick(List.of("error", "ignore")), dice.oneIn(2)));
  }

  @Override
  public void run() {
    String target = isByName ? scene.world().table() : scene.definition().location().toString();
    scene
        .application()
        .note(
            "spark.range(1).write.mode('%s').%s('%s')"
                .formatted(mode, isByName ? "saveAsTable" : "save", target));
    DataFrameWriter<?> writer = scene.application().session().range(1).write().mode(mode);
    if (isByName) {
      writer.saveAsTable(target);
    } else {
      writer.save(target);
    }
  }

  @Override
  public void expect(Refusals refusals) {
    refusals.requireIf(mode.equals("error"), Refusal.ALREADY_EXISTS, "the table exists");
  }

  @Override
  public String apply(Transaction transaction) {
    return "done";
  }
}
