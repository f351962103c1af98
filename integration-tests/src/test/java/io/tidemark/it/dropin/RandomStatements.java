package io.tidemark.it.dropin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;

/**
 * Draws Spark statements. Failed and killed writes are played with Tidemark alone, since they must
 * change nothing: in stock Spark a failed overwrite loses the old data.
 */
final class RandomStatements {
  private static final String DYNAMIC = "spark.sql.sources.partitionOverwriteMode";

  private final Pair pair;
  private final Setup setup;
  private final Dice dice;
  private List<Integer> lastIds = List.of();
  private boolean maySharePartitionDirectories;

  RandomStatements(Pair pair, Dice dice) {
    this.pair = pair;
    this.setup = pair.setup;
    this.dice = dice;
  }

  void create() {
    maySharePartitionDirectories = false;
    String location = setup.isExternal() ? " LOCATION '$T'" : "";
    int way = dice.below(3);
    if (way == 0) {
      pair.sql("CREATE TABLE t (" + setup.schema() + ") USING csv" + partitionedBy() + location);
      if (setup.isExternal() && !pair.stock.has("")) {
        insert();
      }
    } else if (way == 1 && (!setup.isExternal() || !pair.stock.has(""))) {
      pair.sql("CREATE TABLE t USING csv" + partitionedBy() + location + " AS " + query(""));
    } else {
      saveAsTable(setup.isExternal() ? "overwrite" : dice.pick(List.of("error", "ignore")));
    }
  }

  /** May play nothing, if what it drew does not apply. */
  void play() {
    switch (dice.below(24)) {
      case 0, 1 -> insert();
      case 2, 3, 4 -> overwrite();
      case 5 -> overwriteDynamically();
      case 6, 7, 8 -> save();
      case 9 -> failToWrite();
      case 10 -> kill(dice.pick(setup.leaves()));
      case 11, 12 -> renamePartition();
      case 13 -> repair();
      case 14 -> alter();
      case 15 -> replaceTable();
      case 16, 17 -> vacuum();
      case 18 -> overwriteFromItself();
      case 19 -> createOrReplace();
      case 20 -> optimize();
      case 21 -> undo();
      default -> passTime();
    }
  }

  private void insert() {
    pair.sql("INSERT INTO t " + query(""));
  }

  private void overwrite() {
    String directory = anyDirectory();
    String rows = query(directory) + (dice.oneIn(4) ? " WHERE false" : "");
    pair.sql("INSERT OVERWRITE t " + target(directory) + rows);
  }

  private void overwriteDynamically() {
    if (maySharePartitionDirectories) {
      return; // Stock Spark would lose the rows of one of them.
    }
    String statement = "INSERT OVERWRITE t " + query("");
    pair.run(
        "dynamically " + statement,
        side -> {
          side.spark.conf().set(DYNAMIC, "dynamic");
          try {
            side.sql(statement);
          } finally {
            side.spark.conf().unset(DYNAMIC);
          }
        });
  }

  private void save() {
    String mode = dice.pick(List.of("append", "overwrite", "overwrite", "ignore", "error"));
    String directory = anyDirectory();
    if (List.of("ignore", "error").contains(mode) && differInEmptyDirectories(directory)) {
      return;
    }
    String query = query(directory);
    pair.run(
        "save in mode %s to t/%s: %s".formatted(mode, directory, query),
        side ->
            writer(side, query, directory, mode).save(side.table.resolve(directory).location()));
  }

  private void saveAsTable(String mode) {
    String query = query("");
    pair.run(
        "saveAsTable in mode " + mode + ": " + query,
        side -> {
          DataFrameWriter<Row> writer = writer(side, query, "", mode);
          if (setup.isExternal()) {
            writer.option("path", side.table.location());
          }
          writer.saveAsTable("t");
        });
  }

  /** Stock Spark refuses it, and so gets the rows as values. */
  private void overwriteFromItself() {
    String rows =
        pair.stock.rowsByTable("").stream()
            .map(
                row ->
                    row.replaceAll("[ab]=", "")
                        .replaceFirst("(.*)/(.*)", "$2/$1")
                        .replace("/", ", "))
            .sorted()
            .limit(1)
            .collect(Collectors.joining());
    if (!rows.isEmpty()) {
      String columns = "id" + each(setup.columns(), ", ");
      pair.run(
          "INSERT OVERWRITE t with one row of its own: " + rows,
          side ->
              side.sql(
                  "INSERT OVERWRITE t "
                      + (side == pair.stock
                          ? "VALUES (" + rows + ")"
                          : "SELECT /*+ COALESCE(1) */ DISTINCT * FROM t WHERE (%s) = (%s)"
                              .formatted(columns, rows))));
    }
  }

  /** Stock Spark refuses these too. There the table is dropped and made anew. */
  private void createOrReplace() {
    String query = query("");
    String rest =
        "TABLE t USING csv"
            + partitionedBy()
            + (setup.isExternal() ? " LOCATION '$T'" : "")
            + (dice.oneIn(2) ? " COMMENT 'new'" : "")
            + " AS ";
    fail("CREATE OR REPLACE " + rest + failingQuery(""));
    pair.run(
        "CREATE OR REPLACE " + rest + query,
        side -> {
          if (side == pair.stock) {
            side.sql("DROP TABLE t");
            FileUtil.fullyDelete(side.path("").toFile());
          }
          side.sql((side == pair.stock ? "CREATE " : "CREATE OR REPLACE ") + rest + query);
        });
    maySharePartitionDirectories = false;
  }

  /** On a copy, since later steps go by the files that both sides have. */
  private void optimize() {
    pair.steps.add("OPTIMIZE a copy of t");
    TestDir copy = TestStore.LOCAL.newDir();
    pair.tidemark
        .table
        .files()
        .forEach(file -> copy.put(file, pair.tidemark.table.readBytes(file)));
    if (!copy.files().isEmpty() && !pair.hasOpenJob("")) {
      pair.tidemark.sql(
          "CREATE TABLE copy (%s) USING csv%s LOCATION '%s'"
              .formatted(setup.schema(), partitionedBy(), copy));
      if (!setup.columns().isEmpty()) {
        pair.tidemark.sql("MSCK REPAIR TABLE copy");
      }
      List<Row> before = pair.tidemark.sql("TABLE copy").collectAsList();
      pair.tidemark.sql("OPTIMIZE copy");
      assertThat(pair.tidemark.sql("TABLE copy").collectAsList())
          .containsExactlyInAnyOrderElementsOf(before);
      assertThat(pair.tidemark.sql("OPTIMIZE copy").first().isNullAt(0)).isTrue();
      pair.tidemark.sql("DROP TABLE copy");
    }
  }

  /** An append that is reverted changes nothing. */
  private void undo() {
    List<String> registered = pair.stock.partitions();
    String leaf = dice.pick(setup.leaves());
    if (pair.stock.has(leaf)
        && !pair.stock.hasEmpty(leaf)
        && (leaf.isEmpty() || registered.contains(leaf))
        && !maySharePartitionDirectories) {
      String insert =
          "INSERT INTO t WITH (userMetadata = 'u%1$d') %2$s VALUES (%1$d)"
              .formatted(dice.newId(), partition(leaf));
      pair.steps.add("revert " + insert);
      pair.tidemark.sql(insert);
      String id =
          pair.tidemark
              .sql("DESCRIBE HISTORY t")
              .filter("instr(\"" + insert + "\", user_metadata) > 0")
              .first()
              .getString(0);
      pair.tidemark.sql("REVERT TRANSACTION " + id + " ON t");
      pair.tidemark.sql("VACUUM t RETAIN 0 HOURS");
      pair.endRetention();
    }
  }

  private void failToWrite() {
    String directory = anyDirectory();
    String verb = dice.pick(List.of("INSERT INTO t ", "INSERT OVERWRITE t "));
    fail(verb + target(directory) + failingQuery(directory));
  }

  /** Leaves what a driver would that was killed in an append. */
  private void kill(String leaf) {
    String id = Integer.toString(dice.newId());
    pair.steps.add("kill the job " + id + " that writes to t/" + leaf);
    String started =
        "{\"version\":1,\"mode\":\"append\",\"dir\":\"%s\",\"startMs\":1,\"atomic\":true}";
    pair.tidemark.table.put("_started_" + id, started.formatted(""));
    pair.tidemark.table.put(Pair.child(leaf, "_started_" + id), started.formatted(leaf));
    pair.tidemark.table.put(Pair.child(leaf, Pair.nameOf(Debris.file("", id, 0))), id + "\n");
  }

  private void renamePartition() {
    List<String> registered = pair.stock.partitions();
    if (registered.isEmpty()) {
      return;
    }
    String from = dice.pick(registered);
    String to = dice.pick(setup.leaves());
    // Stock Spark fails to move a missing directory, and loses one that it moves into another.
    boolean isSound =
        pair.stock.has(from)
            && (registered.contains(to) || !pair.stock.has(to) || pair.stock.hasEmpty(to));
    if (isSound && !differInEmptyDirectories(from) && !differInEmptyDirectories(to)) {
      pair.sql("ALTER TABLE t " + partition(from) + "RENAME TO " + partition(to));
      maySharePartitionDirectories |= setup.isExternal(); // There the directory keeps its name.
    }
  }

  private void repair() {
    if (!setup.columns().isEmpty()
        && !differInEmptyDirectories("")
        && pair.stock.partitions().stream().noneMatch(this::isVacantButNotEmptied)) {
      pair.sql(
          dice.pick(
              List.of(
                  "MSCK REPAIR TABLE t",
                  "MSCK REPAIR TABLE t DROP PARTITIONS",
                  "MSCK REPAIR TABLE t SYNC PARTITIONS",
                  "ALTER TABLE t RECOVER PARTITIONS")));
    }
  }

  /** The manual lists it: a repair drops only the vacant partitions that an overwrite emptied. */
  private boolean isVacantButNotEmptied(String partition) {
    TestDir directory = pair.tidemark.table.resolve(partition);
    return !pair.stock.has(partition)
        && !directory.files().isEmpty()
        && directory.filesNamed("_committed_").stream()
            .noneMatch(marker -> directory.read(marker).contains("\"added\":[]"));
  }

  private void alter() {
    String leaf = partition(dice.pick(setup.leaves()));
    switch (leaf.isEmpty() ? 0 : dice.below(4)) {
      case 0 -> pair.sql("TRUNCATE TABLE t " + partition(anyDirectory()));
      case 1 -> pair.sql("ALTER TABLE t ADD IF NOT EXISTS " + leaf);
      default -> pair.sql("ALTER TABLE t DROP IF EXISTS " + leaf);
    }
  }

  private void replaceTable() {
    int way = dice.below(3);
    if (way == 0) {
      saveAsTable(dice.pick(List.of("overwrite", "append")));
    } else if (way == 1 && !setup.isExternal()) {
      fail("CREATE TABLE u USING csv" + partitionedBy() + " AS " + failingQuery(""));
      pair.run(
          "rename t to u, and back",
          side -> {
            side.sql("ALTER TABLE t RENAME TO u");
            side.sql("ALTER TABLE u RENAME TO t");
          });
    } else {
      pair.sql("DROP TABLE t");
      if (!setup.isExternal()) {
        if (dice.oneIn(2)) {
          fail("CREATE TABLE t USING csv" + partitionedBy() + " AS " + failingQuery(""));
        } else {
          kill(dice.pick(setup.leaves()));
        }
      }
      create();
    }
  }

  private void vacuum() {
    String statement = dice.pick(List.of("VACUUM t", "VACUUM '$T'", "VACUUM t RETAIN 0 HOURS"));
    pair.steps.add(statement);
    pair.tidemark.sql(statement);
    if (statement.contains("RETAIN 0")) {
      pair.endRetention();
    }
  }

  private void passTime() {
    pair.pass(Duration.ofMinutes(dice.pick(List.of(10, 90, 90, 3 * 24 * 60, 8 * 24 * 60))));
  }

  private void fail(String statement) {
    pair.steps.add("fail: " + statement);
    assertThatThrownBy(() -> pair.tidemark.sql(statement)).hasStackTraceContaining("planted");
  }

  private boolean differInEmptyDirectories(String top) {
    return pair.differInEmptyDirectory(top)
        || setup.partitions().stream()
            .filter(directory -> directory.startsWith(top))
            .anyMatch(pair::differInEmptyDirectory);
  }

  private DataFrameWriter<Row> writer(Side side, String query, String directory, String mode) {
    DataFrameWriter<Row> writer = side.sql(query).write().format("csv").mode(mode);
    List<String> columns = setup.columnsBelow(directory);
    return columns.isEmpty() ? writer : writer.partitionBy(columns.toArray(String[]::new));
  }

  private String anyDirectory() {
    return setup.columns().isEmpty() || dice.oneIn(2) ? "" : dice.pick(setup.partitions());
  }

  /** New rows for a directory or, as when a job is run again, the ids of the last ones. */
  private String query(String directory) {
    if (lastIds.isEmpty() || !dice.oneIn(5)) {
      lastIds = Stream.generate(dice::newId).limit(1 + dice.below(3)).toList();
    }
    List<String> columns = setup.columnsBelow(directory);
    int values = setup.columns().size() == 1 ? 3 : 2;
    StringJoiner rows = new StringJoiner(", ");
    for (int id : lastIds) {
      StringJoiner row = new StringJoiner(", ", "(", ")").add(Integer.toString(id));
      columns.forEach(column -> row.add(Integer.toString(1 + dice.below(values))));
      rows.add(row.toString());
    }
    return "SELECT * FROM VALUES %s AS v(id%s)".formatted(rows, each(columns, ", "));
  }

  private String failingQuery(String directory) {
    return "SELECT IF(id = 1, raise_error('planted'), 999) AS id"
        + each(setup.columnsBelow(directory), ", 1 AS ")
        + " FROM range(0, 2, 1, 2)";
  }

  private String partitionedBy() {
    return setup.columns().isEmpty()
        ? ""
        : " PARTITIONED BY (" + String.join(", ", setup.columns()) + ")";
  }

  private String target(String directory) {
    return directory.isEmpty()
        ? ""
        : partition(directory + each(setup.columnsBelow(directory), "/"));
  }

  private static String each(List<String> columns, String prefix) {
    return columns.stream().map(column -> prefix + column).collect(Collectors.joining());
  }

  private static String partition(String directory) {
    return directory.isEmpty() ? "" : "PARTITION (" + directory.replace("/", ", ") + ") ";
  }
}
