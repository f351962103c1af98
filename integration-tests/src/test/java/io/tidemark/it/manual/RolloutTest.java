package io.tidemark.it.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.cli.testing.Run;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What adopting.md and leaving.md in docs/recipes say beyond their examples. */
class RolloutTest {
  private final TestDir dir = TestStore.LOCAL.newDir();

  @Test
  void aMixedFleetSharesATableAndLeavesAPlainOne() {
    SparkSession readerOnly =
        Sparks.session(Map.of(Sparks.PROTOCOL_KEY, Sparks.STOCK_PROTOCOL), Sparks.TIDEMARK);
    write(Sparks.stock(), "append", 0);
    write(readerOnly, "append", 2);
    assertThat(dir.filesNamed("_started_")).isEmpty();

    write(Sparks.tidemark(), "append", 4);
    write(Sparks.stock(), "append", 6);
    assertThat(read(readerOnly)).isEqualTo(Rows.ids(0, 8));

    overwriteAndRetain(10);
    write(readerOnly, "append", 12);
    assertThat(read(readerOnly)).isEqualTo(Rows.ids(10, 14));

    Run.local("strip", dir).succeeded();
    assertThat(read(Sparks.stock())).isEqualTo(Rows.ids(10, 14));
  }

  @Test
  @Tag("ci")
  void aWriterLeavesTheMagicCommitterByItsProtocolAlone() {
    TestDir table = TestStore.S3.newDir();
    String cloud = "org.apache.spark.internal.io.cloud.";
    SparkSession spark =
        Sparks.session(
            Map.of(
                Sparks.PROTOCOL_KEY,
                cloud + "PathOutputCommitProtocol",
                "spark.sql.parquet.output.committer.class",
                cloud + "BindingParquetOutputCommitter",
                "fs.s3a.committer.name",
                "magic",
                // The client that the other tests share has the magic committer turned off.
                "fs.s3a.impl.disable.cache",
                "true",
                "fs.s3a.committer.magic.enabled",
                "true",
                "fs.s3a.committer.abort.pending.uploads",
                "false"),
            Sparks.TIDEMARK);
    Rows.range(spark, 0, 2, 1).write().mode("append").parquet(table.location());
    assertThat(table.read("_SUCCESS")).contains("\"magic\"");
    assertThat(table.filesNamed("_committed_")).isEmpty();

    spark.conf().set(Sparks.PROTOCOL_KEY, Sparks.TIDEMARK_PROTOCOL);
    Rows.range(spark, 2, 4, 1).write().mode("append").parquet(table.location());
    assertThat(table.filesNamed("_committed_")).hasSize(1);
    assertThat(table.read("_SUCCESS")).isEmpty();
    assertThat(Rows.ids(spark.read().parquet(table.location()))).isEqualTo(Rows.ids(0, 4));
  }

  @ParameterizedTest(name = "stripped: {0}")
  @ValueSource(booleans = {true, false})
  @Tag("ci")
  void convertingToDeltaTakesInHiddenFilesUnlessTheyAreStripped(boolean isStripped) {
    write(Sparks.tidemark(), "append", 0);
    overwriteAndRetain(2);
    if (isStripped) {
      Run.local("strip", dir).succeeded();
    }
    SparkSession spark = Sparks.session(Sparks.DELTA_SETTINGS, Sparks.DELTA, Sparks.TIDEMARK);

    spark.sql("CONVERT TO DELTA parquet.`" + dir + "`");

    assertThat(Rows.ids(spark.read().format("delta").load(dir.location())))
        .isEqualTo(Rows.ids(isStripped ? 2 : 0, 4));
  }

  private void overwriteAndRetain(long from) {
    write(
        Sparks.session(Map.of("tidemark.retain-replaced", "1h"), Sparks.TIDEMARK),
        "overwrite",
        from);
  }

  private void write(SparkSession spark, String mode, long from) {
    Rows.range(spark, from, from + 2, 1).write().mode(mode).parquet(dir.location());
  }

  private List<Long> read(SparkSession spark) {
    return Rows.ids(spark.read().parquet(dir.location()));
  }
}
