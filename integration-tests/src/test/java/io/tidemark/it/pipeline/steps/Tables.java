package io.tidemark.it.pipeline.steps;

import static java.util.stream.Collectors.joining;

import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.world.World;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Draws definitions, and spells them in SQL. */
public final class Tables {
  private Tables() {}

  /** Creates the table of a sequence, and returns its model. */
  public static Model create(World world, Dice dice) throws IOException {
    boolean isManaged = dice.below(5) < 3;
    Definition definition =
        new Definition(
            dice.oneIn(5) ? "orc" : "parquet",
            !dice.oneIn(3),
            List.of("id", "p"),
            isManaged
                ? world.managedDirectory()
                : Files.createDirectories(world.newExternalDirectory()),
            isManaged);
    boolean retains = dice.oneIn(6);
    world
        .writers()
        .get(0)
        .sql(
            "CREATE TABLE %s %s %s%s"
                .formatted(
                    world.table(),
                    definition.columns().stream()
                        .map(column -> column + " " + typeOf(column))
                        .collect(joining(", ", "(", ")")),
                    clauses(definition),
                    retains ? " TBLPROPERTIES ('tidemark.retain-replaced' '1d')" : ""));
    return new Model(definition, retains);
  }

  /** The definition that a replacement gives the table. Often it is the old one. */
  static Definition redefine(Scene scene, boolean mayChangeColumns, boolean mayMove) {
    Dice dice = scene.dice();
    Definition old = scene.definition();
    String otherFormat = old.format().equals("orc") ? "parquet" : "orc";
    String format = dice.oneIn(old.format().equals("orc") ? 2 : 6) ? otherFormat : old.format();
    boolean isPartitioned = old.isPartitioned() != dice.oneIn(5);
    List<String> columns = new ArrayList<>(old.columns());
    columns.remove("p");
    if (mayChangeColumns && dice.oneIn(4)) {
      columns.add(scene.model().newColumn());
    } else if (mayChangeColumns && columns.size() > 1 && dice.oneIn(3)) {
      columns.remove(1);
    }
    columns.add("p");
    Path managed = scene.world().managedDirectory();
    Path location = old.location();
    if (mayMove && dice.oneIn(6)) {
      // A directory that the table has left may still hold its files.
      location = scene.model().hasUsed(managed) ? scene.world().newExternalDirectory() : managed;
    }
    return new Definition(format, isPartitioned, columns, location, location.equals(managed));
  }

  static String clauses(Definition definition) {
    return "USING "
        + definition.format()
        + (definition.isPartitioned() ? " PARTITIONED BY (p)" : "")
        + (definition.isManaged() ? "" : " LOCATION '" + definition.location() + "'");
  }

  static String typeOf(String column) {
    return column.equals("p") ? "INT" : "BIGINT";
  }

  /** What a new row holds in a further column, such as {@code c2}. It differs for each cell. */
  static long valueOf(String column, long id) {
    return id * 100 + Long.parseLong(column.substring(1));
  }

  /** The same in SQL. */
  static String expressionOf(String column) {
    return "id * 100 + " + column.substring(1);
  }
}
