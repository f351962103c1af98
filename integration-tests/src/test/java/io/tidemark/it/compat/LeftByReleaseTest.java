package io.tidemark.it.compat;

import static io.tidemark.it.tables.Catalogs.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.spark.internal.definition.FileOwnership;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Users have tables like these. If this test fails, change the code, never the directory. */
class LeftByReleaseTest {
  private static final List<String> OLD = List.of("a1 b1 1", "a2 b2 2");
  private static final List<String> NEW = List.of("a3 b3 2", "a4 b4 3");
  private static final String QUERY = "SELECT a, b, p FROM t";

  private final SparkSession spark = Catalogs.underTest().get(0).session();
  private final TestDir home = TestStore.LOCAL.newDir();

  @ParameterizedTest
  @EnumSource(names = {"COMMITTED", "MADE_EXTERNAL", "RENAMED", "CREATED", "STILL_LOCKED"})
  void aCommittedReplacementIsFinished(LeftByRelease golden) throws IOException {
    assertSettlesOn(NEW, golden);
  }

  @ParameterizedTest
  @EnumSource(names = {"TRIED_OUT", "SET_ASIDE"})
  void anUncommittedOneIsTakenBack(LeftByRelease golden) throws IOException {
    assertSettlesOn(OLD, golden);
  }

  @ParameterizedTest
  @EnumSource(names = {"RENAMED_ON_HIVE_4", "CREATED_ON_HIVE_4", "SET_ASIDE_ON_HIVE_4"})
  void filesThatHive4MovedComeBack(LeftByRelease golden) throws IOException {
    assertSettlesOn(golden == LeftByRelease.SET_ASIDE_ON_HIVE_4 ? OLD : NEW, golden);
    assertThat(new File(home.resolve("t__tidemark_old").path().toUri())).doesNotExist();
  }

  @Test
  void keysAreStillTakenWithOrWithoutTheirReceipts() throws IOException {
    LeftByRelease.KEYED.restore(spark, home);

    for (int round = 0; round < 2; round++) {
      LeftByRelease.load(spark, true);
      LeftByRelease.load(spark, false);
      assertThat(rows(spark, QUERY)).containsExactly("a1 b1 1", "a2 b2 2", "a5 b5 1", "a6 b6 2");
      spark.sql("VACUUM t");
    }
    assertThat(home.dataFiles()).hasSize(4);
  }

  private void assertSettlesOn(List<String> rows, LeftByRelease golden) throws IOException {
    golden.restore(spark, home);

    assertThat(rows(spark, QUERY)).isEqualTo(rows);

    spark.sql("INSERT INTO t SELECT * FROM t WHERE false"); // A reader aborts no job.
    assertThat(rows(spark, "SHOW TABLES")).containsExactly(golden.database() + " t false");
    assertThat(rows(spark, "SHOW TBLPROPERTIES t")).noneMatch(row -> row.contains("tidemark"));
    home.ageAll(Duration.ofDays(8));
    spark.sql("VACUUM t");
    assertThat(rows(spark, QUERY)).isEqualTo(rows);
    assertThat(home.filesOutsideTheArchive())
        .filteredOn(file -> !file.endsWith("_SUCCESS"))
        .as("no marker, lock or stray file is left")
        .hasSize(2)
        .allMatch(file -> file.matches("t/p=./part-.*"));
    CatalogTable entry = spark.sharedState().externalCatalog().getTable(golden.database(), "t");
    assertThat(FileOwnership.asDeclared(entry).tableType()).isEqualTo(CatalogTableType.MANAGED());
  }
}
