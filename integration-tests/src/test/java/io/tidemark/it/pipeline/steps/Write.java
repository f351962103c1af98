package io.tidemark.it.pipeline.steps;

import static java.util.stream.Collectors.joining;

import io.tidemark.it.pipeline.model.Change;
import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Definition;
import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Keys;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Row;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.world.Application;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.functions;

/**
 * A way to write a query's rows to the table. {@link Load} and {@link Rewrite} bring the query.
 *
 * @param after the definition that it leaves
 * @param partition the one partition that it names, if it does
 */
record Write(
    Scene scene,
    Api api,
    Mode mode,
    Definition after,
    OptionalInt partition,
    Optional<KeyUse> keyUse) {

  enum Mode {
    APPEND,
    OVERWRITE,
    DYNAMIC_OVERWRITE,
    REPLACE
  }

  enum Api {
    INSERT,
    INSERT_INTO,
    SAVE_AS_TABLE,
    CREATE_OR_REPLACE,
    WRITE_TO,
    SAVE,
    INSERT_DIRECTORY
  }

  static Write draw(Scene scene, Mode mode, boolean isByName, Definition after) {
    Dice dice = scene.dice();
    Api api = dice.pick(apis(scene, mode, isByName, after));
    boolean canNamePartition =
        after.isPartitioned()
            && (api == Api.INSERT || api == Api.SAVE)
            && mode != Mode.DYNAMIC_OVERWRITE;
    OptionalInt partition =
        canNamePartition && dice.oneIn(3) ? OptionalInt.of(dice.below(3)) : OptionalInt.empty();
    boolean takesOptions =
        switch (api) {
          case SAVE, SAVE_AS_TABLE, WRITE_TO -> true;
          case INSERT -> scene.world().isSpark4();
          case INSERT_INTO, CREATE_OR_REPLACE, INSERT_DIRECTORY -> false;
        };
    Optional<KeyUse> key =
        dice.below(5) < 2
            ? Optional.of(KeyUse.draw(scene, partition, takesOptions))
            : Optional.empty();
    return new Write(scene, api, mode, after, partition, key);
  }

  private static List<Api> apis(Scene scene, Mode mode, boolean isByName, Definition after) {
    if (!isByName) {
      return mode == Mode.OVERWRITE && !scene.definition().isPartitioned()
          ? List.of(Api.SAVE, Api.SAVE, Api.INSERT_DIRECTORY)
          : List.of(Api.SAVE);
    }
    return switch (mode) {
      case APPEND -> List.of(Api.INSERT, Api.INSERT, Api.INSERT_INTO, Api.SAVE_AS_TABLE);
      case OVERWRITE, DYNAMIC_OVERWRITE -> List.of(Api.INSERT, Api.INSERT, Api.INSERT_INTO);
      // writeTo has no way to give a location.
      case REPLACE ->
          scene.world().isSpark4() && after.isManaged()
              ? List.of(Api.CREATE_OR_REPLACE, Api.SAVE_AS_TABLE, Api.WRITE_TO)
              : List.of(Api.CREATE_OR_REPLACE, Api.SAVE_AS_TABLE);
    };
  }

  boolean isByName() {
    return api != Api.SAVE && api != Api.INSERT_DIRECTORY;
  }

  Optional<Key> key() {
    return keyUse.map(KeyUse::key);
  }

  Optional<Path> destination() {
    return Optional.of(after.location()).filter(to -> !to.equals(scene.definition().location()));
  }

  List<String> traits() {
    List<String> traits = new ArrayList<>(List.of(mode + " by " + api));
    partition.ifPresent(named -> traits.add("named partition"));
    destination().ifPresent(to -> traits.add("move"));
    keyUse.ifPresent(use -> traits.addAll(use.traits()));
    return traits;
  }

  /** The partitions that it appends to or replaces, if it writes these rows. */
  Set<Integer> scope(List<Row> written) {
    if (partition.isPresent()) {
      return Set.of(partition.getAsInt());
    }
    return after.isPartitioned() && (mode == Mode.APPEND || mode == Mode.DYNAMIC_OVERWRITE)
        ? Row.partitionsOf(written)
        : Row.ALL_PARTITIONS;
  }

  /** Writes {@code SELECT <columns> FROM <source>}. The map gives each column's expression. */
  void run(Map<String, String> columns, String source) {
    String query =
        columns.entrySet().stream()
            .filter(column -> partition.isEmpty() || !column.getKey().equals("p"))
            .map(
                column ->
                    column.getKey().equals(column.getValue())
                        ? column.getKey()
                        : column.getValue() + " AS " + column.getKey())
            .collect(joining(", ", "SELECT ", " FROM " + source));
    Map<String, String> settings = new TreeMap<>();
    Map<String, String> options = new TreeMap<>();
    keyUse.ifPresent(use -> (use.isSet() ? settings : options).putAll(use.settings()));
    if (mode == Mode.DYNAMIC_OVERWRITE) {
      settings.put("spark.sql.sources.partitionOverwriteMode", "dynamic");
    }
    scene.application().with(settings, () -> write(query, options));
  }

  void expect(Refusals refusals) {
    refusals.requireIf(
        scene.application().takeTaskFailure(), Refusal.TASK_FAILED, "a task has failed for good");
    keyUse.ifPresent(use -> use.expect(scene, refusals));
  }

  /** Commits the change to the model unless the key is taken, and says which it was. */
  String apply(Change change, List<String> columns, Transaction transaction) {
    Model model = scene.model();
    keyUse
        .filter(KeyUse::isSet)
        .ifPresent(use -> model.keys().serve(scene.application().name(), use.key()));
    boolean isDuplicate =
        key().map(model.keys()::verdict).equals(Optional.of(Keys.Verdict.DUPLICATE));
    if (!transaction.hasDied() && (!isDuplicate || destination().isEmpty())) {
      model.leftovers().writeReturned(change);
    }
    if (isDuplicate) {
      return "skipped";
    }
    boolean wasReverted = key().filter(model.keys()::isReverted).isPresent();
    Commit commit = model.commit(change, transaction);
    model.store(columns, change);
    keyUse.ifPresent(use -> model.keys().take(use.key(), use.batch(), commit));
    if (!transaction.hasDied()) {
      key().ifPresent(key -> model.leftovers().retry(key, after.location()));
    }
    return wasReverted ? "done after a revert" : "done";
  }

  private void write(String query, Map<String, String> options) {
    Application application = scene.application();
    switch (api) {
      case INSERT -> application.sql(insert(options) + " " + query);
      case INSERT_DIRECTORY ->
          application.sql(
              "INSERT OVERWRITE DIRECTORY '%s' USING %s %s"
                  .formatted(after.location(), after.format(), query));
      case CREATE_OR_REPLACE ->
          application.sql(
              "CREATE OR REPLACE TABLE %s %s AS %s"
                  .formatted(scene.world().table(), Tables.clauses(after), query));
      case WRITE_TO -> writeTo(query, options);
      case INSERT_INTO, SAVE_AS_TABLE, SAVE -> dataFrameWrite(query, options);
    }
  }

  private String insert(Map<String, String> options) {
    String with =
        options.entrySet().stream()
            .map(option -> "'%s' '%s'".formatted(option.getKey(), option.getValue()))
            .collect(joining(", ", " WITH (", ")"));
    return (mode == Mode.APPEND ? "INSERT INTO " : "INSERT OVERWRITE ")
        + scene.world().table()
        + (options.isEmpty() ? "" : with)
        + (partition.isEmpty() ? "" : " PARTITION (p = " + partition.getAsInt() + ")");
  }

  private void dataFrameWrite(String query, Map<String, String> options) {
    if (mode == Mode.REPLACE && !after.isManaged()) {
      options.put("path", after.location().toString());
    }
    String saveMode = mode == Mode.APPEND ? "append" : "overwrite";
    String table = scene.world().table();
    Path path =
        partition.isEmpty()
            ? after.location()
            : after.location().resolve("p=" + partition.getAsInt());
    boolean partitions = api != Api.INSERT_INTO && after.isPartitioned() && partition.isEmpty();
    scene
        .application()
        .note(
            "spark.sql(\"%s\").write.format('%s').mode('%s')%s%s.%s"
                .formatted(
                    query,
                    after.format(),
                    saveMode,
                    typed(options),
                    partitions ? ".partitionBy('p')" : "",
                    api == Api.SAVE
                        ? "save('" + path + "')"
                        : (api == Api.INSERT_INTO ? "insertInto('" : "saveAsTable('")
                            + table
                            + "')"));
    DataFrameWriter<?> writer =
        scene.application().session().sql(query).write().format(after.format()).mode(saveMode);
    writer.options(options);
    if (partitions) {
      writer.partitionBy("p");
    }
    switch (api) {
      case SAVE -> writer.save(path.toString());
      case INSERT_INTO -> writer.insertInto(table);
      default -> writer.saveAsTable(table);
    }
  }

  private void writeTo(String query, Map<String, String> options) {
    String table = scene.world().table();
    scene
        .application()
        .note(
            "spark.sql(\"%s\").writeTo('%s').using('%s')%s%s.createOrReplace()"
                .formatted(
                    query,
                    table,
                    after.format(),
                    typed(options),
                    after.isPartitioned() ? ".partitionedBy('p')" : ""));
    var writer = scene.application().session().sql(query).writeTo(table).options(options);
    if (after.isPartitioned()) {
      writer.partitionedBy(functions.col("p"));
    }
    writer.using(after.format()).createOrReplace();
  }

  private static String typed(Map<String, String> options) {
    return options.entrySet().stream()
        .map(option -> ".option('%s', '%s')".formatted(option.getKey(), option.getValue()))
        .collect(joining());
  }
}
