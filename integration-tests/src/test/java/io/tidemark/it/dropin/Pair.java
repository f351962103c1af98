package io.tidemark.it.dropin;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.execution.datasources.PartitioningUtils;

/** The same table with and without Tidemark, and the steps that were played on both. */
final class Pair {
  private static final String DONE = "done";
  private static final String BUSY = "may still be writing";
  private static final String SHARED = "would share its directory";
  private static final String EMPTIED = "would delete the rows of the partition";

  private static final String UNSEEN = "files that its read of the table did not see";
  private static final String MISFIT = "could not be read as one table";

  /** Any other error would mean that the test drew nonsense, which fails alike on both sides. */
  private static final Set<String> OUTCOMES =
      Set.of(
          DONE,
          "PATH_ALREADY_EXISTS",
          "PARTITIONS_ALREADY_EXIST",
          "PARTITIONS_NOT_FOUND",
          "_LEGACY_ERROR_TEMP_1266"); // TRUNCATE of an external table.

  final Setup setup;
  final Side stock;
  final Side tidemark;
  final List<String> steps = new ArrayList<>();

  /** From a data file's name in stock Spark to its name with Tidemark, oldest first. */
  private final Map<String, String> names = new LinkedHashMap<>();

  /** The name and content of each file that an overwrite has replaced and kept. */
  private final Set<List<String>> retained = new HashSet<>();

  private final List<Consumer<Duration>> ageing = new ArrayList<>();

  /** A data file, by its path on each side. */
  record File(String inStock, String inTidemark) {
    String in(Pair pair, Side side) {
      return side == pair.stock ? inStock : inTidemark;
    }
  }

  /** Something done to the files of one side. */
  interface Edit {
    void applyTo(Side side) throws IOException;
  }

  Pair(Setup setup) {
    this.setup = setup;
    stock = new Side(setup.hasHive() ? Sparks.hive() : Sparks.stock(), setup);
    tidemark = new Side(setup.hasHive() ? Sparks.hive(Sparks.TIDEMARK) : Sparks.tidemark(), setup);
    tidemark.spark.conf().set("tidemark.retain-replaced", setup.retains() ? "48h" : "0");
    ageing.add(tidemark.database::ageAll);
  }

  void sql(String statement) {
    run(statement, side -> side.sql(statement));
  }

  /** Runs a statement on both sides, which must succeed or fail alike. */
  void run(String step, Consumer<Side> statement) {
    steps.add(step);
    Set<String> known = new HashSet<>();
    tidemark.table.dataFiles().forEach(file -> known.add(nameOf(file)));
    String actual = outcome(tidemark, statement);
    if (actual.equals(BUSY) && hasOpenJob("")) { // A killed job holds its place for an hour.
      pass(Duration.ofHours(2));
      steps.add("again: " + step);
      actual = outcome(tidemark, statement);
    }
    if (isRightlyRefused(actual)) {
      return; // The table must be as it was.
    }
    assertThat(actual).as("the outcome").isEqualTo(outcome(stock, statement)).isIn(OUTCOMES);
    pairNewFiles(known);
    if (setup.retains()) {
      List<String> live = files().stream().map(File::inTidemark).toList();
      tidemark.table.dataFiles().stream()
          .filter(file -> !live.contains(file))
          .forEach(file -> retained.add(List.of(nameOf(file), tidemark.table.read(file))));
    }
  }

  void edit(String step, Edit edit) throws IOException {
    steps.add(step);
    edit.applyTo(stock);
    edit.applyTo(tidemark);
  }

  void pass(Duration time) {
    steps.add("let " + time + " pass");
    ageing.forEach(files -> files.accept(time));
  }

  void whenTimePasses(Consumer<Duration> ageFiles) {
    ageing.add(ageFiles);
  }

  /** Notes that two paths are the same file. */
  void add(File file) {
    names.put(nameOf(file.inStock()), nameOf(file.inTidemark()));
  }

  /** The data files that stock Spark has, in an order that no random name decides. */
  List<File> files() {
    List<String> byAge = List.copyOf(names.keySet());
    return stock.table.dataFiles().stream()
        .sorted(Comparator.comparing(file -> byAge.indexOf(nameOf(file))))
        .map(file -> new File(file, child(directoryOf(file), names.get(nameOf(file)))))
        .toList();
  }

  /** Whether a job that has no record has marked this directory of the table. */
  boolean hasOpenJob(String directory) {
    return tidemark.table.resolve(directory).filesNamed("_started_").stream()
        .anyMatch(marker -> !tidemark.has(nameOf(marker).replace("_started_", "_committed_")));
  }

  /**
   * Whether stock Spark has an empty directory here and Tidemark has markers or none. The manual
   * lists that: markers cannot tell it from one that stock Spark would have deleted.
   */
  boolean differInEmptyDirectory(String directory) {
    return stock.hasEmpty(directory) && !tidemark.hasEmpty(directory);
  }

  /** The manual lists it: a replaced file that comes back within its retention may stay hidden. */
  boolean isStillRetained(File file, String content) {
    return retained.contains(List.of(nameOf(file.inTidemark()), content));
  }

  /** Call it when a vacuum has deleted every replaced file. */
  void endRetention() {
    retained.clear();
  }

  /** Compares the rows by table, by path and by each partition's path, and the catalogs. */
  void compare(String partitionByTable) {
    stock.spark.catalog().refreshTable("t"); // Only stock Spark needs it.
    List<String> byTable = stock.rowsByTable("");
    List<String> byPath = stock.rowsByPath("");
    assertThat(tidemark.rowsByTable("")).as("the rows by table").isEqualTo(byTable);
    assertThat(tidemark.rowsByPath("")).as("the rows by path").isEqualTo(byPath);
    for (String partition : setup.partitions()) {
      assertThat(tidemark.rowsByPath(partition))
          .as("the rows of %s by path", partition)
          .isEqualTo(within(partition, byPath));
    }
    if (!partitionByTable.isEmpty()) {
      assertThat(tidemark.rowsByTable(partitionByTable))
          .as("the rows of %s by table", partitionByTable)
          .isEqualTo(within(partitionByTable, byTable));
    }
    dropPartitionsKeptForOpenJobs();
    assertThat(tidemark.partitions()).as("the partitions").isEqualTo(stock.partitions());
  }

  /** The manual lists it: an emptied partition stays in the catalog while a job is open there. */
  private void dropPartitionsKeptForOpenJobs() {
    List<String> kept = new ArrayList<>(tidemark.partitions());
    kept.removeAll(stock.partitions());
    kept.removeIf(partition -> !hasOpenJob(partition));
    if (!kept.isEmpty()) {
      tidemark
          .spark
          .sessionState()
          .catalog()
          .dropPartitions(
              TableIdentifier.apply("t"),
              Scala.seq(kept.stream().map(PartitioningUtils::parsePathFragment).toList()),
              /* ignoreIfNotExists= */ false,
              /* purge= */ false,
              /* retainData= */ true);
    }
  }

  static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  static String directoryOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  static String child(String directory, String name) {
    return directory.isEmpty() ? name : directory + "/" + name;
  }

  /** A statement writes the same rows to the same places on both sides. */
  private void pairNewFiles(Set<String> knownToTidemark) {
    List<String> ours = newFiles(tidemark, knownToTidemark);
    List<String> theirs = newFiles(stock, names.keySet());
    assertThat(ours.stream().map(file -> describe(tidemark, file)).toList())
        .as("the new files")
        .isEqualTo(theirs.stream().map(file -> describe(stock, file)).toList());
    for (int i = 0; i < ours.size(); i++) {
      add(new File(theirs.get(i), ours.get(i)));
    }
  }

  private static List<String> newFiles(Side side, Set<String> known) {
    return side.table.dataFiles().stream()
        .filter(file -> !known.contains(nameOf(file)))
        .sorted(Comparator.comparing(file -> describe(side, file)))
        .toList();
  }

  private static String describe(Side side, String file) {
    return directoryOf(file) + ": " + side.table.read(file).lines().toList();
  }

  private static List<String> within(String partition, List<String> rows) {
    return rows.stream().filter(row -> row.startsWith(partition + "/")).toList();
  }

  /** The manual lists these, where stock Spark would lose or double rows. Each needs its cause. */
  private boolean isRightlyRefused(String outcome) {
    if (outcome.contains(UNSEEN)) {
      stock.spark.catalog().refreshTable("t");
      return stock.spark.table("t").inputFiles().length < stock.table.dataFiles().size();
    }
    if (outcome.contains(MISFIT)) {
      return stock.table.dataFiles().stream().anyMatch(file -> !file.endsWith(".csv"));
    }
    return outcome.equals(SHARED) && setup.isExternal();
  }

  private static String outcome(Side side, Consumer<Side> statement) {
    try {
      statement.accept(side);
      return DONE;
    } catch (Exception e) {
      if (String.valueOf(e.getMessage()).contains(BUSY)) {
        return BUSY;
      }
      String cause = ExceptionUtils.getRootCauseMessage(e);
      if (cause.contains(SHARED) || cause.contains(EMPTIED)) {
        return SHARED;
      }
      // Tidemark's own refusals keep their text, so that none passes for one of Spark's.
      return e instanceof SparkThrowable known
              && known.getErrorClass() != null
              && !e.getClass().getName().startsWith("io.tidemark")
          ? known.getErrorClass()
          : e.toString();
    }
  }
}
