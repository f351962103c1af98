package io.tidemark.it.edits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.internal.Storage;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.vacuum.internal.settle.Settlement;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A commit whose {@code _committed_} markers are deleted must not pass for a crashed job. */
class LostRecordTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @CsvSource({
    "LOCAL, append, false",
    "LOCAL, overwrite, false",
    "LOCAL, overwrite, true",
    "S3, append, true"
  })
  void nothingIsDeletedReadersFailAndSettleMendsIt(
      TestStore store, String mode, boolean isPartitioned) throws IOException {
    TestDir dir = store.newDir();
    write(dir, 0, "append", isPartitioned);
    dir.ageAll(Duration.ofMinutes(1));
    write(dir, 1, mode, isPartitioned);
    String id = Catalogs.newest(spark, "'" + dir + "'");
    dir.files().stream().filter(name -> name.endsWith("_committed_" + id)).forEach(dir::delete);
    dir.ageAll(Duration.ofHours(2));
    List<String> files = dir.dataFiles();

    write(dir, 2, "append", isPartitioned); // With its automatic vacuum.
    assertThatThrownBy(() -> spark.sql("VACUUM '" + dir + "'"))
        .hasStackTraceContaining("_committed_" + id);
    assertThatThrownBy(() -> Rows.committedIds(isPartitioned ? dir.resolve("p=1") : dir))
        .hasStackTraceContaining("tidemark settle %s %s".formatted(dir, id));
    assertThat(dir.dataFiles()).containsAll(files);

    Settlement settlement = Settlement.of(Storage.of(store.conf()), dir.location(), id);
    assertThat(settlement.obstacle(/* asCommitted= */ false)).isPresent();
    settlement.settle(/* asCommitted= */ true);
    assertThat(Rows.committedIds(dir)).isEqualTo(Rows.ids(mode.equals("append") ? 0 : 1, 3));
  }

  private void write(TestDir dir, long id, String mode, boolean isPartitioned) {
    Rows.partitioned(spark, id, id + 1, 1, "1")
        .write()
        .mode(mode)
        .option("tidemark.retain-replaced", "1d")
        .partitionBy(isPartitioned ? new String[] {"p"} : new String[0])
        .parquet(dir.location());
  }
}
