package io.tidemark.it.pipeline.steps;

import io.tidemark.cli.internal.Cli;
import io.tidemark.cli.internal.Terminal;
import io.tidemark.it.pipeline.model.Transaction;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code tidemark strip}, which leaves the rows and nothing else. */
record Strip(Scene scene) implements Step {
  static Optional<Step> draw(Scene scene) {
    return Optional.of(new Strip(scene));
  }

  @Override
  public void run() {
    String directory = scene.definition().location().toString();
    scene.world().note("$ tidemark strip " + directory);
    StringWriter output = new StringWriter();
    Terminal terminal = new Terminal(new StringReader(""), output, output, false, false);
    int code = Cli.run(List.of("strip", directory), Map.of(), terminal);
    if (code != 0) {
      throw new IllegalStateException("strip exited with " + code + ": " + output);
    }
  }

  @Override
  public void expect(Refusals refusals) {
    refusals.allowIf(
        scene.model().mayLookBusy() || scene.model().catalogMayLag(), Refusal.STRIP_REFUSED);
  }

  @Override
  public String apply(Transaction transaction) {
    scene.model().strip();
    return "done";
  }
}
