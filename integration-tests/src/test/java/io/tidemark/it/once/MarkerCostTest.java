package io.tidemark.it.once;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.table.TidemarkTable;
import io.tidemark.table.TransactionStatus;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A history and an abort cost what the markers cost, however many files the table has. */
class MarkerCostTest {
  /** One finds the directory, and a snapshot looks at the markers three times. */
  private static final int LISTS = 4;

  /** A history also lists the archive. */
  private static final int HISTORY_LISTS = LISTS + 1;

  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.S3.newDir();

  @BeforeEach
  void writeALargeTable() {
    dir.putEmpty(IntStream.range(0, 6000).mapToObj(i -> "p=" + i % 20 + "/old-" + i).toList());
    spark
        .range(0, 3, 1, 1)
        .selectExpr("id", "1 AS p")
        .write()
        .mode("append")
        .partitionBy("p")
        .csv(dir.location());
  }

  @Test
  void theHistoryOfCommits() throws IOException {
    for (String limit : List.of(" LIMIT 1", "")) {
      try (RequestLog log = dir.record()) {
        assertThat(history(limit)).map(row -> row.getAs("files_added")).containsExactly(1L);
        assertThat(log.count(S3Request.Kind.LIST)).as("%s", log).isEqualTo(HISTORY_LISTS);
        assertThat(log.count()).as("%s", log).isLessThanOrEqualTo(HISTORY_LISTS + 2);
      }
    }
    assertThat(table().history().get(0).files().files()).isEqualTo(1);
  }

  @Test
  void theHistoryWithAJobWhoseFilesOnlyAListingTells() throws IOException {
    Debris.openJob(dir, "7", "p=2");

    try (RequestLog log = dir.record()) {
      assertThat(history("")).map(row -> row.getAs("files_added")).containsExactly(1L, null);
      assertThat(log.count(S3Request.Kind.LIST)).as("%s", log).isEqualTo(HISTORY_LISTS + 1);
    }
    TransactionStatus open = table().history().get(1);
    assertThat(open.isAddedKnown()).isFalse();
    assertThat(open.added().files()).isEqualTo(1);
  }

  @Test
  void anAbort() {
    Debris.openJob(dir, "7", "p=2");

    try (RequestLog log = dir.record()) {
      assertThat(spark.sql("ABORT TRANSACTION 7 ON '" + dir + "'").head().getString(1))
          .isEqualTo("aborted");
      // One page shows that the table is large.
      assertThat(log.count(S3Request.Kind.LIST)).as("%s", log).isEqualTo(LISTS + 1);
    }
    assertThat(dir.read("_committed_7")).contains("aborted");
  }

  private List<Row> history(String limit) {
    return spark.sql("DESCRIBE HISTORY '" + dir + "'" + limit).collectAsList();
  }

  private TidemarkTable table() {
    return TidemarkTable.of(dir.location(), TestStore.S3.conf());
  }
}
