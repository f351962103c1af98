package io.tidemark.it.pipeline.steps;

import static java.util.stream.Collectors.toMap;

import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Transaction;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Row;

/** {@code DESCRIBE HISTORY}, which lists each commit that is young enough, and no other commit. */
record DescribeHistory(Scene scene, boolean isByName) implements Step {
  static Optional<Step> draw(Scene scene) {
    return Optional.of(new DescribeHistory(scene, scene.dice().oneIn(2)));
  }

  @Override
  public void run() {
    Map<String, Row> listed =
        scene.application().sql("DESCRIBE HISTORY " + scene.target(isByName)).stream()
            .filter(row -> row.<String>getAs("state").equals("committed"))
            .collect(toMap(row -> row.<String>getAs("transaction"), row -> row));
    for (Commit commit : scene.model().commits()) {
      Row row = listed.remove(commit.id());
      if (row == null
          ? scene.model().isInHistory(commit)
          : !namesOf(commit).contains(row.<String>getAs("operation"))
              || (row.<Boolean>getAs("archived") && scene.model().hasRecord(commit))) {
        throw new AssertionError("The history has " + row + " for " + commit);
      }
    }
    if (!listed.isEmpty()) {
      throw new AssertionError("The history has commits that no step made: " + listed);
    }
  }

  @Override
  public String apply(Transaction transaction) {
    return "done";
  }

  private static Set<String> namesOf(Commit commit) {
    return switch (commit.change().kind()) {
      case APPEND -> Set.of("append");
      case OVERWRITE -> Set.of("overwrite", "replace", "truncate");
      case REWRITE -> Set.of("overwrite", "replace");
      case OPTIMIZE -> Set.of("optimize");
      case DELETE -> Set.of("delete");
      case RESTORE -> Set.of("restore");
      case REVERT -> Set.of("revert");
    };
  }
}
