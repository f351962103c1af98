package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.iceberg.IcebergIndex;
import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What another engine must read from the Iceberg index. */
abstract class IndexChecks {
  final TestDir dir = TestStore.LOCAL.newDir();
  private final SparkSession spark = Sparks.tidemark();

  /** What the engine's script prints for a filter. */
  abstract List<String> read(String metadata, String filter);

  @Test
  void oddPartitionValuesAndPruning() throws IOException {
    spark
        .sql("VALUES (1, 'a b'), (2, '50%/x=y:z'), (3, NULL), (4, 'é日本+#?')")
        .toDF("id", "p")
        .write()
        .partitionBy("p")
        .parquet(dir.location());
    Debris.openJob(dir, Debris.DEAD_ID, "p=a b");
    assertThat(rows("true")).containsExactly("1 a b", "2 50%/x=y:z", "3 None", "4 é日本+#?");

    String metadata = index();
    dir.dataFiles().stream()
        .filter(file -> file.startsWith("p=") && !file.startsWith("p=50"))
        .forEach(dir::delete);
    assertThat(Python.after("row: ", read(metadata, "p = '50%/x=y:z'")))
        .as("by partition")
        .containsExactly("2 50%/x=y:z");
    assertThat(Python.after("row: ", read(metadata, "id = 2")))
        .as("by a column's bounds")
        .containsExactly("2 50%/x=y:z");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void nestedAndWidenedTypes(String format) throws IOException {
    spark
        .sql("SELECT 1 AS id, 1.5F AS x, named_struct('a', 2, 'b', array('c', 'd')) AS s")
        .write()
        .format(format)
        .save(dir.location());
    index();
    spark
        .sql(
            "SELECT 3000000000L AS id, 2.5D AS x, named_struct('a', 4000000000L, 'b', array('e')) AS s, 'new' AS t")
        .write()
        .mode("append")
        .format(format)
        .save(dir.location());

    assertThat(rows("id >= 1"))
        .containsExactly("1 1.5 2 c d None", "3000000000 2.5 4000000000 e new");
  }

  @Test
  void aRefreshFollowsAnOverwriteARevertAndAnOptimize() throws IOException {
    spark.conf().set("tidemark.retain-replaced", "1h");
    String target = "'" + dir.location() + "'";
    Rows.range(spark, 1, 3, 2).write().parquet(dir.location());
    index();

    Rows.range(spark, 7, 8, 1).write().mode("overwrite").parquet(dir.location());
    assertThat(rows("true")).containsExactly("7");
    spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, target) + " ON " + target);
    assertThat(rows("true")).containsExactly("1", "2");
    assertThat(spark.sql("OPTIMIZE " + target).first().<Long>getAs("files_removed")).isEqualTo(2);
    spark.sql("VACUUM " + target + " RETAIN 0 HOURS");
    assertThat(rows("true")).containsExactly("1", "2");
  }

  final String index() throws IOException {
    return IcebergIndex.of(dir.location(), TestStore.LOCAL.conf()).execute().metadataLocation();
  }

  final List<String> rows(String filter) throws IOException {
    return Python.after("row: ", read(index(), filter));
  }
}
