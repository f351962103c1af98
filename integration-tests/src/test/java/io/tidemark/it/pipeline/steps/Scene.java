package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.world.Application;
import io.tidemark.it.pipeline.world.World;

/** What a step is drawn from, and the application that runs it. */
public record Scene(Model model, World world, Application application, Dice dice) {
  Definition definition() {
    return model.definition();
  }

  /** The table, as Tidemark's own statements name it. */
  String target(boolean isByName) {
    return isByName ? world.table() : "'" + definition().location() + "'";
  }
}
