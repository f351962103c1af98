package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.world.Installation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Writes new rows, without reading the table. A retry has new ids too, so that the rows tell which
 * run wrote them.
 *
 * @param firstPartition that of the first row. Each further row is in the next, unless the write
 *     names a partition.
 * @param failedAttempts how often the task of the last row fails
 */
record Load(
    Write write,
    List<String> columns,
    long firstId,
    int count,
    int firstPartition,
    int failedAttempts)
    implements Step {

  static Optional<Step> draw(Scene scene, Write.Mode mode) {
    Dice dice = scene.dice();
    if (mode == Write.Mode.DYNAMIC_OVERWRITE && !scene.definition().isPartitioned()) {
      return Optional.empty();
    }
    boolean isByName = mode == Write.Mode.REPLACE || dice.below(5) < 3;
    Definition after =
        mode == Write.Mode.REPLACE ? Tables.redefine(scene, true, true) : scene.definition();
    return Optional.of(draw(Write.draw(scene, mode, isByName, after)));
  }

  static Load draw(Write write) {
    Dice dice = write.scene().dice();
    Model model = write.scene().model();
    // By path, nothing stops a writer from bringing a column that the table does not have.
    List<String> columns =
        !write.isByName() && dice.oneIn(5)
            ? write.after().withColumn(model.newColumn()).columns()
            : write.after().columns();
    int count = dice.oneIn(20) ? 0 : 1 + dice.below(3);
    return new Load(
        write,
        columns,
        model.newIds(count),
        count,
        dice.below(3),
        dice.oneIn(8) ? 1 + dice.below(Installation.TASK_ATTEMPTS) : 0);
  }

  @Override
  public void run() {
    Map<String, String> expressions = new LinkedHashMap<>();
    for (String column : columns) {
      expressions.put(
          column,
          switch (column) {
            case "id" -> "id";
            case "p" -> "int((id - %d + %d) %% 3)".formatted(firstId, firstPartition);
            default -> Tables.expressionOf(column);
          });
    }
    long end = firstId + count;
    // With two tasks, one has finished its file when the other fails.
    write.run(
        expressions,
        failedAttempts == 0
            ? "range(%d, %d, 1, 1)".formatted(firstId, end)
            : "range(%d, %d, 1, 2) WHERE fail_if(id = %d, %d)"
                .formatted(firstId, end, end - 1, failedAttempts));
  }

  @Override
  public void expect(Refusals refusals) {
    write.expect(refusals);
  }

  @Override
  public String apply(Transaction transaction) {
    List<Row> rows = rows();
    boolean appends = write.mode() == Write.Mode.APPEND;
    return write.apply(
        new Change(
            appends ? Change.Kind.APPEND : Change.Kind.OVERWRITE,
            write.isByName(),
            write.after(),
            write.scope(rows),
            appends ? List.of() : write.scene().model().rowsIn(write.scope(rows)),
            rows),
        columns,
        transaction);
  }

  @Override
  public List<String> traits() {
    List<String> traits = new ArrayList<>(write.traits());
    if (failedAttempts > 0) {
      traits.add("failing task");
    }
    if (!columns.equals(write.after().columns())) {
      traits.add("new column by path");
    }
    return traits;
  }

  @Override
  public boolean isMortal() {
    return true;
  }

  @Override
  public Optional<Path> destination() {
    return write.destination();
  }

  @Override
  public Optional<Key> key() {
    return write.key();
  }

  @Override
  public Optional<Step> retry() {
    return Optional.of(again());
  }

  Load again() {
    return new Load(write, columns, write.scene().model().newIds(count), count, firstPartition, 0);
  }

  private List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long partition = write.partition().orElse((firstPartition + i) % 3);
      Row row = new Row(Map.of("id", firstId + i, "p", partition));
      for (String column : columns) {
        row =
            row.values().containsKey(column)
                ? row
                : row.with(column, Tables.valueOf(column, row.id()));
      }
      rows.add(row);
    }
    return rows;
  }
}
