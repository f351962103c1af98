package io.tidemark.it.pipeline.checks;

import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.world.Contents;
import io.tidemark.it.pipeline.world.World;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.sql.AnalysisException;

/** Compares what each reader gets with the model. A difference is an AssertionError. */
public final class Checks {
  private final Model model;
  private final World world;
  private final Set<String> leftOut;
  private final Consumer<String> count;
  private final StreamCheck stream;

  public Checks(Model model, World world, Set<String> leftOut, Consumer<String> count) {
    this.model = model;
    this.world = world;
    this.leftOut = leftOut;
    this.count = count;
    this.stream = new StreamCheck(model, world, count);
  }

  /** A read by name also finishes what a dead driver has left undone in the catalog. */
  public void byName() {
    Contents found = Contents.of(world.observer().session().table(world.table()));
    model.catalogHasFollowed();
    List<String> columns = model.definition().columns();
    requireEqual("The columns by name", found.columns(), columns);
    model.list(Row.partitionsOf(rowsOf(found)));
    requireRows(
        "by name", found, model.listedRows().stream().map(row -> row.only(columns)).toList());
    count.accept("check by name");
  }

  /** All readers of the directory. */
  public void byPath() {
    Definition table = model.definition();
    Contents spark = sparkByPath(table);
    requireRows("by path", spark, model.rows());
    if (!model.storedColumns().containsAll(spark.columns()) && !spark.rows().isEmpty()) {
      throw new AssertionError("By path there are columns that should be gone: " + spark.columns());
    }
    count.accept("check by path");
    if (!leftOut.contains("check in Python")) {
      requireLike(
          spark, "in Python", world.python().withTidemark(table.location(), table.format()));
      count.accept("check in Python");
    }
    if (!leftOut.contains("check without Tidemark")
        && model.leftovers().areNoneIn(table.location())) {
      requireLike(
          spark,
          "without Tidemark",
          world.python().withoutTidemark(table.location(), table.format()));
      count.accept("check without Tidemark");
      if (!model.leftovers().openJobsIn(table.location()).isEmpty()) {
        count.accept("check without Tidemark, beside a dead job");
      }
    }
    stream.run();
  }

  private Contents sparkByPath(Definition table) {
    try {
      return Contents.of(
          world
              .observer()
              .session()
              .read()
              .option("mergeSchema", true)
              .format(table.format())
              .load(table.location().toString()));
    } catch (Exception e) { // Scala does not declare them.
      if (e instanceof AnalysisException && e.getMessage().contains("UNABLE_TO_INFER_SCHEMA")) {
        return new Contents(List.of(), List.of());
      }
      throw e;
    }
  }

  private void requireLike(Contents spark, String reader, Contents found) {
    requireRows(reader, found, model.rows());
    if (!found.rows().isEmpty()) {
      requireEqual(
          "The columns " + reader,
          found.columns().stream().sorted().toList(),
          spark.columns().stream().sorted().toList());
    }
  }

  private static void requireRows(String reader, Contents found, List<Row> expected) {
    List<Row> surplus = new ArrayList<>(rowsOf(found));
    List<Row> missing = new ArrayList<>(expected);
    missing.removeIf(surplus::remove);
    if (!missing.isEmpty() || !surplus.isEmpty()) {
      throw new AssertionError(
          "A read %s lacks %s, and should not have %s".formatted(reader, missing, surplus));
    }
  }

  private static void requireEqual(String what, List<String> found, List<String> expected) {
    if (!found.equals(expected)) {
      throw new AssertionError("%s are %s, and not %s".formatted(what, found, expected));
    }
  }

  private static List<Row> rowsOf(Contents contents) {
    return contents.rows().stream().map(Row::new).toList();
  }
}
