package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * {@code RELEASE KEY}, which frees a key or a whole sequence, and names the commit that held it.
 */
record ReleaseKey(Scene scene, Key released, String target) implements Step {
  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    List<Key> known = scene.model().keys().known();
    if (known.isEmpty()) {
      return Optional.empty();
    }
    Key key = dice.pick(known);
    String target =
        key.partition().isPresent() && scene.definition().isPartitioned() && dice.oneIn(2)
            ? "'%s/p=%d'".formatted(scene.definition().location(), key.partition().getAsInt())
            : scene.target(dice.oneIn(2));
    return Optional.of(new ReleaseKey(scene, key, target));
  }

  @Override
  public void run() {
    List<String> named =
        scene
            .application()
            .sql("RELEASE KEY '%s' ON %s".formatted(released.name(), target))
            .stream()
            .map(row -> row.<String>getAs("transaction"))
            .toList();
    Set<List<String>> answers = scene.model().keys().answersToRelease(released);
    if (!answers.contains(named)) {
      throw new AssertionError("RELEASE KEY names " + named + ", and none of " + answers);
    }
  }

  @Override
  public String apply(Transaction transaction) {
    scene.model().keys().release(released);
    return "done";
  }
}
