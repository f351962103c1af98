package io.tidemark.it.readers;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.manual.Page;
import io.tidemark.vacuum.Vacuum;
import java.io.File;
import java.io.FileFilter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The table of docs/reference/other-readers.md: what tools that know no markers make of a
 * directory.
 */
@Tag("ci")
class OtherReadersTest {
  private static final int ROWS = 10;

  /** By state: copies of a table in each format, with and without partitions. */
  private static final Map<String, List<String>> COPIES = new TreeMap<>();

  private record Table(TestDir dir, String format, boolean isPartitioned) {
    DataFrameWriter<Row> writer(Dataset<Row> rows) {
      DataFrameWriter<Row> writer = rows.write().format(format).option("header", true);
      return isPartitioned ? writer.partitionBy("p") : writer;
    }

    void overwrite(int from, String retention) {
      writer(Rows.partitioned(Sparks.tidemark(), from, from + ROWS, 2, "id % 2"))
          .option("tidemark.retain-replaced", retention)
          .mode("overwrite")
          .save(dir.location());
    }

    /** Also without the checksum files, which only a local disk has. */
    void copyAs(String state, FileFilter wanted) throws IOException {
      copy(state, wanted);
      copy(state, file -> wanted.accept(file) && !file.getName().endsWith(".crc"));
    }

    private void copy(String state, FileFilter wanted) throws IOException {
      File copy = Scratch.newDirectory("copy").resolve(format).toFile();
      FileUtils.copyDirectory(new File(dir.path().toUri()), copy, wanted);
      COPIES.computeIfAbsent(state, key -> new ArrayList<>()).add(copy.toString());
    }
  }

  @BeforeAll
  static void writeTables() throws IOException {
    for (String format : List.of("parquet", "json", "csv")) {
      copyEachState(new Table(TestStore.LOCAL.newDir(), format, false));
      copyEachState(new Table(TestStore.LOCAL.newDir(), format, true));
    }
  }

  private static void copyEachState(Table table) throws IOException {
    String location = table.dir().location();
    table.overwrite(50, "0s");
    table.overwrite(0, "0s");
    table.copyAs("at rest", file -> true);
    table.dir().ageAll(Duration.ofHours(2));
    Vacuum.of(location).execute();
    table.overwrite(0, "0s");
    assertThat(table.dir().files()).anyMatch(file -> file.startsWith("_tidemark_history/"));
    try (PausedJob ignored =
        new PausedJob(
            table.dir(),
            Rows.partitioned(Sparks.tidemark(), 10, 20, 2, "1L"),
            "id = 17",
            1,
            rows -> table.writer(rows).mode("append").save(location))) {
      table.copyAs("with an open file", file -> true);
      table.copyAs("with finished files", file -> file.isDirectory() || file.length() > 0);
      Vacuum.of(location).retain(Duration.ZERO).execute();
      table.copyAs("vacuumed", file -> true);
    }
    copyUnpublished(table);
    table.overwrite(0, "1h");
    table.copyAs("with replaced files", file -> true);
  }

  /** A job that publishes at its commit, with one file finished and one open. */
  private static void copyUnpublished(Table table) throws IOException {
    try (Gate gate = new Gate()) {
      Dataset<Row> rows =
          Tasks.blockAt(Rows.partitioned(Sparks.tidemark(), 10, 20, 2, "1L"), "id = 17", gate);
      CompletableFuture<Void> job =
          Tasks.inBackground(() -> table.writer(rows).mode("append").save(table.dir().location()));

      gate.awaitArrivals(1);
      Gate.await(
          "a finished file",
          () ->
              table.dir().filesNamed("_staged_").stream()
                  .anyMatch(
                      file -> file.contains("_data_") && table.dir().readBytes(file).length > 4));
      table.copyAs("with unpublished files", file -> true);
      Vacuum.of(table.dir().location()).retain(Duration.ZERO).execute();
      gate.open();
      assertThatThrownBy(job::join).hasMessageContaining("aborted");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "at rest, 2",
    "vacuumed, 2",
    "with unpublished files, 3",
    "with finished files, 4",
    "with an open file, 5",
    "with replaced files, 6"
  })
  void eachToolGetsWhatThePageSays(String state, int column) {
    Map<String, Set<String>> promised = new TreeMap<>();
    for (List<String> row : Page.named("reference/other-readers.md").rows()) {
      if (row.size() == 7) {
        promised.put(row.get(0) + " " + row.get(1), Set.of(row.get(column).split(" or ", -1)));
      }
    }

    assertThat(outcomes(state)).isNotEmpty().isEqualTo(promised);
  }

  /** By way of reading: each outcome that some copy in this state had. */
  private static Map<String, Set<String>> outcomes(String state) {
    List<String> arguments = new ArrayList<>(List.of(Integer.toString(ROWS)));
    arguments.addAll(COPIES.get(state));
    return Python.run("plain.py", arguments.toArray(String[]::new)).stream()
        .filter(line -> line.startsWith("outcome|"))
        .map(line -> line.split("\\|", -1))
        .collect(groupingBy(fields -> fields[1], mapping(fields -> fields[2], toSet())));
  }
}
