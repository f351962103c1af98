package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Read;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.world.Installation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Overwrites the table with a read of itself, less one row. However stale or partial the read is,
 * there is one right result: that row is gone, and every other row and value is still there.
 */
final class Rewrite implements Step {
  private final Scene scene;
  private final Model model;
  private final Write write;
  private final boolean readsByName;
  private final Optional<Read> held;
  private final Optional<HoldRead> freshByPath;
  private final int failedAttempts;
  private final Optional<Row> victim;
  private Read read;

  private Rewrite(Write write, boolean readsByName, int failedAttempts) {
    this.scene = write.scene();
    this.model = scene.model();
    this.write = write;
    this.readsByName = readsByName;
    this.failedAttempts = failedAttempts;
    held = model.heldRead(scene.application().name());
    freshByPath =
        held.isEmpty() && !readsByName
            ? Optional.of(new HoldRead(scene, HoldRead.Way.PATH))
            : Optional.empty();
    // A dynamic overwrite leaves a partition alone if it has no row for it.
    List<Row> seen = seenRows();
    List<Row> candidates =
        seen.stream()
            .filter(
                row ->
                    write.mode() != Write.Mode.DYNAMIC_OVERWRITE
                        || seen.stream().filter(each -> each.partition() == row.partition()).count()
                            > 1)
            .toList();
    victim = candidates.isEmpty() ? Optional.empty() : Optional.of(scene.dice().pick(candidates));
  }

  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    Model model = scene.model();
    Definition definition = scene.definition();
    Optional<Read> held = model.heldRead(scene.application().name());
    if (held.isEmpty() && model.rows().isEmpty()) {
      return Optional.empty();
    }
    boolean readsByName = held.map(Read::isByName).orElse(dice.below(5) < 3);
    // By path, a read of the directory that the table has left would be a read of another table.
    boolean hasMoved =
        held.filter(read -> !read.definition().location().equals(definition.location()))
            .isPresent();
    boolean writesByName = readsByName && (hasMoved || !dice.oneIn(5));
    Write.Mode mode = Write.Mode.OVERWRITE;
    Definition after = definition;
    if (writesByName && dice.oneIn(3)) {
      mode = Write.Mode.REPLACE;
      // An external table that moves deletes nothing, so it may leave behind what it cannot see.
      boolean mayMove =
          definition.isManaged()
              || (model.unlisted().isEmpty()
                  && definition.columns().containsAll(model.storedColumns()));
      after = Tables.redefine(scene, held.isEmpty(), mayMove);
    } else if (definition.isPartitioned() && dice.oneIn(3)) {
      mode = Write.Mode.DYNAMIC_OVERWRITE;
    }
    return Optional.of(
        new Rewrite(
            Write.draw(scene, mode, writesByName, after),
            readsByName,
            dice.oneIn(12) ? 1 + dice.below(Installation.TASK_ATTEMPTS) : 0));
  }

  @Override
  public void run() {
    freshByPath.ifPresent(HoldRead::run);
    read = held.or(() -> freshByPath.map(HoldRead::read)).orElseGet(this::freshByName);
    if (read.source().equals(scene.world().table())) {
      // After CACHE TABLE, the name still stands for whichever columns the table has now.
      read = read.withColumns(scene.definition().columns());
    }
    Map<String, String> expressions = new LinkedHashMap<>();
    for (String column : writtenColumns()) {
      expressions.put(
          column,
          read.columns().contains(column)
              ? column
              : isNew(column) ? Tables.expressionOf(column) : "bigint(NULL)");
    }
    List<String> conditions = new ArrayList<>(List.of("id <> " + victim.map(Row::id).orElse(0L)));
    write.partition().ifPresent(partition -> conditions.add("p = " + partition));
    if (failedAttempts > 0) {
      conditions.add("fail_if(id > 0, " + failedAttempts + ")");
    }
    write.run(expressions, read.source() + " WHERE " + String.join(" AND ", conditions));
  }

  @Override
  public void expect(Refusals refusals) {
    if (read == null) {
      return; // The read itself has failed.
    }
    write.expect(refusals);
    List<Commit> since = model.commitsFrom(read.commits());
    boolean hasUnseenRows = !model.rows().stream().allMatch(this::wasRead);
    boolean hasUnseenColumns = !read.columns().containsAll(model.storedColumns());
    // A read by path is exact, so that it can always spare what was appended later.
    boolean mustSpareAppends =
        !readsByName
            && since.stream()
                .allMatch(commit -> commit.is(Change.Kind.APPEND) && model.hasRecord(commit));
    refusals.allowIf(
        hasUnseenColumns || (!mustSpareAppends && (hasUnseenRows || !since.isEmpty())),
        Refusal.CONFLICT);
    refusals.allowIf(
        write.destination().isPresent()
            && !model.leftovers().openJobsIn(scene.definition().location()).isEmpty(),
        Refusal.CONFLICT);
    refusals.allowIf(
        !read.definition().equals(scene.definition()) || since.stream().anyMatch(Commit::redefines),
        Refusal.READ_OF_OLD_DEFINITION);
    // Spark refreshes a DataFrame's files, but not its format or its partition columns.
    refusals.allowIf(
        !readsByName && !read.definition().format().equals(scene.definition().format()),
        Refusal.READ_OF_OLD_FORMAT);
    refusals.allowIf(
        !readsByName && read.definition().isPartitioned() != scene.definition().isPartitioned(),
        Refusal.READ_OF_OLD_PARTITIONS);
    refusals.allowIf(
        !scene.world().isSpark4()
            && write.api() == Write.Api.SAVE_AS_TABLE
            && (read.isCached()
                || !scene.application().session().sharedState().cacheManager().isEmpty()),
        Refusal.SPARK_3_READS_ITS_TARGET);
  }

  @Override
  public String apply(Transaction transaction) {
    List<Row> kept = new ArrayList<>(seenRows());
    victim.ifPresent(kept::remove);
    Set<Integer> scope = write.scope(kept);
    List<Row> removed = seenRows().stream().filter(row -> scope.contains(row.partition())).toList();
    boolean sparesRows = model.rowsIn(scope).size() > removed.size();
    String ending =
        write.apply(
            new Change(
                Change.Kind.REWRITE,
                write.isByName(),
                write.after(),
                scope,
                removed,
                kept.stream().map(this::rewritten).toList()),
            writtenColumns(),
            transaction);
    return sparesRows && ending.equals("done") ? "done, sparing unseen rows" : ending;
  }

  @Override
  public List<String> traits() {
    List<String> traits = new ArrayList<>(write.traits());
    traits.add(
        "rewrite from a %s read by %s"
            .formatted(
                held.map(each -> each.isCached() ? "cached" : "held").orElse("fresh"),
                readsByName ? "name" : "path"));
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
  public void cleanUp() {
    if (held.isPresent()) {
      scene.application().sql("CLEAR CACHE");
      model.dropRead(scene.application().name());
    }
  }

  @Override
  public Optional<Step> retry() {
    return model.rows().isEmpty()
        ? Optional.empty()
        : Optional.of(new Rewrite(write, readsByName, 0));
  }

  private Read freshByName() {
    return new Read(
        scene.world().table(),
        /* isByName= */ true,
        /* isCached= */ false,
        scene.definition().columns(),
        model.listedRows(),
        scene.definition(),
        model.commits().size());
  }

  /** The table's rows that the query is sure to read. */
  private List<Row> seenRows() {
    return model.rows().stream()
        .filter(this::wasRead)
        .filter(row -> write.partition().orElse(row.partition()) == row.partition())
        .toList();
  }

  private boolean wasRead(Row row) {
    return (!readsByName || !model.unlisted().contains(row.partition()))
        && held.map(each -> each.rows().stream().anyMatch(old -> old.id() == row.id()))
            .orElse(true);
  }

  private List<String> writtenColumns() {
    return write.isByName() ? write.after().columns() : read.columns();
  }

  private boolean isNew(String column) {
    return write.isByName() && !scene.definition().columns().contains(column);
  }

  /** A column goes only if the query saw it and left it out. */
  private Row rewritten(Row row) {
    Set<String> kept =
        row.values().keySet().stream()
            .filter(column -> writtenColumns().contains(column) || !read.columns().contains(column))
            .collect(Collectors.toSet());
    Row result = row.only(kept);
    for (String column : writtenColumns()) {
      result = isNew(column) ? result.with(column, Tables.valueOf(column, row.id())) : result;
    }
    return result;
  }
}
