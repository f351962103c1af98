package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.AlterTablePreEvent;
import org.apache.spark.sql.catalyst.catalog.CreateTablePreEvent;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A retry that returns has deleted what a dead commit replaced, wherever that driver died. */
class RetryAfterDeathTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @ValueSource(strings = {"static", "dynamic", "keyed"})
  void readersWithoutTidemarkGetTheNewRowsAlone(String kind) {
    boolean hasSurvived = false;
    for (int changes = 1; !hasSurvived; changes++) {
      TestDir dir = TestStore.LOCAL.newDir();
      Rows.partitioned(spark, 0, 1, 1, "1")
          .write()
          .mode("append")
          .partitionBy("p")
          .parquet(dir.location());
      Consumer<SparkSession> overwrite =
          session ->
              Rows.partitioned(session, 1, 2, 1, "1")
                  .write()
                  .mode("overwrite")
                  .options(
                      kind.equals("keyed")
                          ? Map.of("tidemark.key", "k")
                          : Map.of("partitionOverwriteMode", kind))
                  .partitionBy("p")
                  .parquet(dir.location());
      hasSurvived = MortalDriver.survives(spark, changes, MortalDriver.ANY_CHANGE, overwrite);
      overwrite.accept(spark);
      assertThat(dir.dataFiles())
          .as("after a death at change %d", changes)
          .isEqualTo(Rows.committedFiles(TestStore.LOCAL, dir))
          .hasSize(1);
    }
  }

  @Test
  void theOldFilesGoBeforeTheCatalogChanges() {
    TestDir dir = TestStore.LOCAL.newDir();
    spark.sql(
        "CREATE TABLE t (id BIGINT, p INT) USING parquet PARTITIONED BY (p) LOCATION '"
            + dir
            + "'");
    spark.sql("INSERT INTO t VALUES (1, 1)");
    List<String> files = new ArrayList<>();
    ExternalCatalogEventListener listener =
        event -> {
          if (event instanceof AlterTablePreEvent || event instanceof CreateTablePreEvent) {
            files.clear();
            files.addAll(dir.dataFiles());
          }
        };
    spark.sharedState().externalCatalog().addListener(listener);
    try {
      spark.sql("CREATE OR REPLACE TABLE t USING orc LOCATION '" + dir + "' AS SELECT 2L AS id");
    } finally {
      spark.sharedState().externalCatalog().removeListener(listener);
    }
    assertThat(files).singleElement().asString().endsWith(".orc");
  }
}
