package io.tidemark.it.edits;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.read.TidemarkPathFilter;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** People rename files, reuse names, restore backups and move partitions, and lose no row by it. */
class EverydayEditsTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @CsvSource({"LOCAL, 0, 20", "LOCAL, 48h, 20", "LOCAL, 48h, 10", "S3, 0, 20", "S3, 48h, 20"})
  void aReportIsRenamedEveryDay(TestStore store, String retention, int secondFrom)
      throws IOException {
    TestDir dir = store.newDir();
    for (int from : List.of(10, secondFrom)) {
      overwrite(Rows.range(spark, from, from + 3, 1), retention).csv(dir.location());
      Hands.move(dir, dir.filesNamed("part-").get(0), "report.csv");
    }

    assertStays(store, dir, Rows.ids(secondFrom, secondFrom + 3));
  }

  @ParameterizedTest
  @CsvSource({"LOCAL, 0", "LOCAL, 48h", "S3, 0", "S3, 48h"})
  void anotherToolWritesAReplacedNameAgain(TestStore store, String retention) throws IOException {
    TestDir dir = store.newDir();
    dir.put("data_0.csv", "1\n");
    overwrite(Rows.range(spark, 2, 3, 1), retention).csv(dir.location());
    dir.put("data_0.csv", "3\n");

    assertThat(ids(dir)).isEqualTo(Rows.ids(2, 4));
    assertThat(ids(Hands.copy(store, dir))).isEqualTo(Rows.ids(2, 4));
    overwrite(Rows.range(spark, 4, 5, 1), "0").csv(dir.location());
    assertThat(dir.dataFiles()).doesNotContain("data_0.csv");
    assertStays(store, dir, Rows.ids(4, 5));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void committedFilesAreRenamedAndMovedWithTheirTags(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    partitioned(0, 4).write().partitionBy("p").csv(dir.location());
    String first = dir.dataFiles().get(0);
    String last = dir.dataFiles().get(1);
    Hands.move(dir, first, first.replace("p=0/", "p=1/2026-03-01-"));
    Hands.move(dir, last, last.replace(".c000", "-20260301"));

    assertThat(ids(dir.resolve("p=1"))).isEqualTo(Rows.ids(0, 4));
    assertThat(filteredIds(dir.resolve("p=1"))).isEqualTo(Rows.ids(0, 4));
    Vacuum.of(dir.resolve("p=1").location(), store.conf()).execute();
    assertStays(store, dir, Rows.ids(0, 4));
  }

  @ParameterizedTest
  @CsvSource({"0, true", "0, false", "48h, true", "48h, false"})
  void deletedFilesAreRestoredFromABackup(String retention, boolean keepsTimes) throws IOException {
    TestDir dir = TestStore.LOCAL.newDir();
    TestDir backup = TestStore.LOCAL.newDir();
    partitioned(0, 4).write().partitionBy("p").csv(dir.location());
    List<String> files = dir.dataFiles();
    copyFiles(files, dir, backup, true);
    overwrite(partitioned(4, 8), retention).partitionBy("p").csv(dir.location());
    if (!retention.equals("0")) {
      Vacuum.of(dir.location()).retain(Duration.ZERO).execute();
    }
    copyFiles(files, backup, dir, keepsTimes);

    assertThat(ids(dir.resolve("p=0"))).containsExactly(0L, 1L, 4L, 5L);
    assertThat(filteredIds(dir.resolve("p=0"))).containsExactly(0L, 1L, 4L, 5L);
    assertStays(TestStore.LOCAL, dir, Rows.ids(0, 8));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aPartitionWithRetainedFilesTakesAnothersPlace(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    partitioned(0, 4).write().partitionBy("p").csv(dir.location());
    overwrite(partitioned(4, 8), "48h").partitionBy("p").csv(dir.location());
    Hands.dropDirectory(dir, "p=0");
    Hands.moveDirectory(dir, "p=1", "p=0");

    assertThat(filteredIds(dir.resolve("p=0"))).isEqualTo(Rows.ids(6, 8));
    assertStays(store, dir, Rows.ids(6, 8));
  }

  /** Also in a copy without times, after a vacuum, and at last for readers that know no markers. */
  private void assertStays(TestStore store, TestDir dir, List<Long> expected) throws IOException {
    assertThat(ids(dir)).isEqualTo(expected);
    TestDir copy = Hands.copy(store, dir);
    assertThat(ids(copy)).as("a copy").isEqualTo(expected);
    for (TestDir each : List.of(dir, copy)) {
      each.ageAll(Duration.ofDays(3));
      Vacuum.of(each.location(), store.conf()).execute();
      assertThat(each.filesOutsideTheArchive())
          .allMatch(file -> file.endsWith(".csv") || file.equals("_SUCCESS"));
      assertThat(
              each.dataFiles().stream().flatMap(file -> each.read(file).lines()).map(Long::valueOf))
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  private static void copyFiles(List<String> files, TestDir from, TestDir to, boolean keepsTimes)
      throws IOException {
    for (String file : files) {
      to.put(file, from.readBytes(file));
      if (keepsTimes) {
        Files.setLastModifiedTime(
            Hands.onDisk(to, file), Files.getLastModifiedTime(Hands.onDisk(from, file)));
      }
    }
  }

  /** One task for each of two partitions. */
  private Dataset<Row> partitioned(long from, long to) {
    return Rows.range(spark, from, to, 2).selectExpr("id", "spark_partition_id() AS p");
  }

  private static DataFrameWriter<Row> overwrite(Dataset<Row> rows, String retention) {
    return rows.write().mode("overwrite").option("tidemark.retain-replaced", retention);
  }

  private List<Long> ids(TestDir dir) {
    return Rows.ids(spark.read().schema("id long").csv(dir.location()));
  }

  /** As Spark lists them itself, through the path filter. */
  private static List<Long> filteredIds(TestDir dir) {
    return Rows.ids(
        Sparks.stock()
            .read()
            .option("mapreduce.input.pathFilter.class", TidemarkPathFilter.class.getName())
            .schema("id long")
            .csv(dir.location()));
  }
}
