package io.tidemark.it.vacuum;

import static io.tidemark.it.fixtures.Rows.committedIds;
import static io.tidemark.it.fixtures.Rows.ids;
import static io.tidemark.it.fixtures.Rows.partitioned;
import static io.tidemark.it.fixtures.Rows.plainIds;
import static io.tidemark.it.fixtures.Rows.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.CommitFailedException;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.testing.ManualEnvironment;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.DeleteReachableFiles;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.Vacuum;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Vacuums of what real Spark jobs leave behind. */
class VacuumScenarioTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aStuckJobIsAbortedItsFilesGoAndItFailsSayingWhy(TestStore store) throws Exception {
    TestDir dir = store.newDir();
    try (PausedJob stuck =
        new PausedJob(
            dir,
            range(spark, 0, 6, 3),
            "id = 4",
            2,
            rows -> rows.write().mode("append").parquet(dir.location()))) {
      range(spark, 0, 6, 2).write().mode("append").parquet(dir.location());
      assertThat(committedIds(dir)).isEqualTo(ids(0, 6));
      assertThat(vacuum(store, dir).execute().files()).as("it may still be running").isEmpty();

      Result result = vacuum(store, dir).retain(Duration.ZERO).execute();

      assertThat(result.abortedTransactions()).hasSize(1);
      assertThat(result.count(Reason.UNCOMMITTED)).isGreaterThanOrEqualTo(2);
      assertThat(result.warnings()).singleElement().asString().contains("may be aborted");
      assertThat(duckDbIds(dir)).isEqualTo(ids(0, 6));
      assertThat(stuck.failure())
          .isInstanceOf(CommitFailedException.class)
          .hasMessageContaining("a vacuum took it for dead");
    }
    assertThat(plainIds(dir)).isEqualTo(ids(0, 6));
  }

  @Test
  void duckDbReadsAnOverwriteWithNoVacuum() throws Exception {
    TestDir dir = TestStore.LOCAL.newDir();
    range(spark, 0, 10, 2).write().parquet(dir.location());

    range(spark, 10, 15, 2).write().mode("overwrite").parquet(dir.location());

    assertThat(duckDbIds(dir)).isEqualTo(ids(10, 15));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void afterTwentyOverwritesAndTheirLifetimeNoMarkerIsLeft(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    for (int round = 0; round < 20; round++) {
      partitioned(spark, 0, 1, 1, "id")
          .selectExpr("id + %d AS id".formatted(round), round % 2 + " AS p")
          .write()
          .mode("overwrite")
          .partitionBy("p")
          .parquet(dir.location());
    }
    assertThat(vacuum(store, dir).retain(Duration.ZERO).execute().files())
        .as("markers are too young")
        .isEmpty();
    dir.ageAll(Duration.ofMinutes(61));

    Result result = vacuum(store, dir).execute();

    assertThat(result.files()).isNotEmpty().allMatch(file -> file.reason() == Reason.MARKER);
    assertThat(dir.filesOutsideTheArchive()).hasSize(2).contains("_SUCCESS");
    assertThat(committedIds(dir)).containsExactly(19L);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void withOddPartitionValuesTheReportIsTheDifferenceOfTwoListings(TestStore store)
      throws IOException {
    TestDir dir = store.newDir();
    String odd = "array('a b', '12:30', '100%', 'x%41', '[1]', null)[int(id % 6)]";
    for (int from : new int[] {0, 6}) {
      partitioned(spark, from, from + 6, 1, odd)
          .write()
          .mode("overwrite")
          .option("tidemark.retain-replaced", "48h")
          .partitionBy("p")
          .parquet(dir.location());
    }
    List<String> before = dir.files();
    assertThat(vacuum(store, dir).execute().files()).as("still retained").isEmpty();
    Result planned = vacuum(store, dir).retain(Duration.ZERO).dryRun(true).execute();
    assertThat(dir.files()).isEqualTo(before);

    Result result = vacuum(store, dir).retain(Duration.ZERO).execute();

    Set<String> gone = new TreeSet<>(before);
    dir.files().forEach(gone::remove);
    assertThat(result.files().stream().map(Result.DeletedFile::location))
        .containsExactlyInAnyOrderElementsOf(gone.stream().map(file -> dir + "/" + file).toList());
    assertThat(result.count(Reason.REPLACED)).isEqualTo(6);
    assertThat(planned.files()).isEqualTo(result.files());
    assertThat(plainIds(dir)).isEqualTo(ids(6, 12));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aClientWhoseClockIsAheadDeletesNothingEarly(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    range(spark, 0, 2, 1).write().parquet(dir.location());
    range(spark, 2, 4, 1)
        .write()
        .mode("overwrite")
        .option("tidemark.retain-replaced", "2h")
        .parquet(dir.location());
    Environment ahead =
        new ManualEnvironment(System.currentTimeMillis() + Duration.ofHours(3).toMillis());
    Storage storage = new Storage(new HadoopFileIO(store.conf()), ahead);

    try (PausedJob running =
        new PausedJob(
            dir,
            range(spark, 4, 8, 2),
            "id = 6",
            1,
            rows -> rows.write().mode("append").parquet(dir.location()))) {
      Result result =
          new Maintenance(storage, Retention.DEFAULT, false).vacuum(List.of(dir.location()));

      assertThat(result.files()).isEmpty();
      running.finish();
    }
    assertThat(committedIds(dir)).isEqualTo(ids(2, 8));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anEmptyOrCutOffRecordCostsNoFile(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    range(spark, 0, 4, 1).write().parquet(dir.location());
    String record = dir.filesNamed("_committed_").get(0);
    String text = dir.read(record);

    dir.put(record, "");
    dir.ageAll(Duration.ofDays(30));
    assertThatThrownBy(() -> committedIds(dir))
        .hasStackTraceContaining(record + ": it is missing or empty");
    assertThatThrownBy(() -> vacuum(store, dir).execute()).hasMessageContaining(record);

    dir.delete(dir.filesNamed("_witness_").get(0));
    List<String> before = dir.files();
    assertThat(committedIds(dir)).isEmpty();
    assertThat(vacuum(store, dir).execute().warnings())
        .singleElement()
        .asString()
        .contains("marker is empty");

    dir.put(record, text.substring(0, text.length() / 2));
    assertThatThrownBy(() -> committedIds(dir)).hasStackTraceContaining(record + ": it is cut off");
    assertThatThrownBy(() -> vacuum(store, dir).retain(Duration.ZERO).execute())
        .hasMessageContaining(record);

    assertThat(dir.files()).isEqualTo(before);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void theNextJobRetiresOldMarkersByItself(TestStore store) {
    TestDir dir = store.newDir();
    partitioned(spark, 0, 4, 1, "id % 2").write().partitionBy("p").parquet(dir.location());
    List<String> old = dir.filesNamed("_started_");
    dir.ageAll(Duration.ofMinutes(61));

    partitioned(spark, 4, 6, 1, "0")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(dir.filesNamed("_started_")).hasSize(2).doesNotContainAnyElementsOf(old);
    assertThat(committedIds(dir)).isEqualTo(ids(0, 6));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void purgeTakesTheDatasetAndLeavesStrangers(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    partitioned(spark, 0, 4, 1, "id % 2").write().partitionBy("p").parquet(dir.location());
    dir.put("p=1/notes.txt", "mine");

    Result result = DeleteReachableFiles.of(dir.location(), store.conf()).execute();

    assertThat(result.count(Reason.COMMITTED)).isEqualTo(2);
    assertThat(result.strangers()).isOne();
    assertThat(dir.files()).containsExactly("p=1/notes.txt");
  }

  private static Vacuum vacuum(TestStore store, TestDir dir) {
    return Vacuum.of(dir.location(), store.conf());
  }

  /** DuckDB would have to download an extension to reach S3, so it gets a copy of what is there. */
  private static List<Long> duckDbIds(TestDir dir) throws SQLException {
    TestDir local = dir.location().startsWith("file:") ? dir : TestStore.LOCAL.newDir();
    if (!local.equals(dir)) {
      dir.files().forEach(file -> local.put(file, dir.readBytes(file)));
    }
    List<Long> ids = new ArrayList<>();
    try (Connection duckDb =
            DriverManager.getConnection("jdbc:duckdb:;autoinstall_known_extensions=false");
        PreparedStatement query =
            duckDb.prepareStatement("SELECT id FROM read_parquet(?) ORDER BY id")) {
      query.setString(1, local.path().toUri().getPath() + "/**/*.parquet");
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          ids.add(rows.getLong(1));
        }
      }
    }
    return ids;
  }
}
