package io.tidemark.it.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.util.List;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A write by path must leave a directory that can be read as one table. */
class SchemaCheckTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void otherPartitionColumnsAndFormatsAreRefusedBeforeAnyDataIsWritten(TestStore store) {
    TestDir dir = store.newDir();
    append("1 AS id, 1 AS p").partitionBy("p").parquet(dir.location());
    List<String> before = dir.files();

    assertThatThrownBy(() -> append("2 AS id, 1 AS p").parquet(dir.location()))
        .hasMessageContainingAll(
            "writes parquet files without partitions",
            "holds parquet files partitioned by p",
            "tidemark.schema-check=false");
    assertThatThrownBy(() -> append("2 AS id").parquet(dir + "/q=1"))
        .hasMessageContainingAll("partitioned by q", "partitioned by p");
    assertThatThrownBy(() -> append("2 AS id").json(dir + "/p=2"))
        .hasMessageContainingAll("writes json files", "holds parquet files");
    // On S3 the check runs beside the tasks, so a refused job leaves an aborted job's markers.
    assertThat(dir.files())
        .filteredOn(
            file ->
                store != TestStore.S3
                    || before.contains(file)
                    || !file.matches("(.*/)?_(started|committed)_\\d+"))
        .isEqualTo(before);

    append("2 AS id").parquet(dir + "/P=2");
    append("3 AS id").json(dir + "/another-table");
    append("4 AS id").option("tidemark.schema-check", false).json(dir.location());
    assertThat(dir.dataFiles()).hasSize(4);
  }

  @Test
  void anAppendBelowAnObjectIsRefused() {
    TestDir parent = TestStore.S3.newDir();
    parent.put("export", "id\n1\n");

    assertThatThrownBy(() -> append("2 AS id").csv(parent + "/export"))
        .hasMessageContaining("it is a file");

    assertThat(parent.files()).containsExactly("export");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void aTypeThatCannotBeReadWithTheStoredOneIsRefused(String format) {
    append("1 AS id, array(named_struct('a', 1)) AS s").format(format).save(dir.location());

    assertThatThrownBy(() -> append("'x' AS id").format(format).save(dir.location()))
        .hasMessageContaining("the column id as STRING, but that is INT in " + dir);
    assertThatThrownBy(
            () -> append("array(named_struct('A', true)) AS s").format(format).save(dir.location()))
        .hasMessageContaining("s.element.A as BOOLEAN");

    append("2L AS ID, 'new' AS other").format(format).save(dir.location());
    assertThat(dir.dataFiles()).hasSize(2);
  }

  @Test
  void aDynamicOverwriteIsJudgedByTheFilesThatItLeaves() {
    append("1 AS id, explode(array(1, 2)) AS p").partitionBy("p").parquet(dir.location());
    List<String> before = dir.dataFiles();

    assertThatThrownBy(() -> overwriteDynamically("'x' AS id, 1 AS p"))
        .hasMessageContainingAll("id as STRING", dir + "/p=2/");
    assertThat(dir.dataFiles()).isEqualTo(before);

    overwriteDynamically("'x' AS id, explode(array(1, 2)) AS p");
    assertThat(Catalogs.rows(spark, "SELECT * FROM parquet.`" + dir + "`"))
        .containsExactly("x 1", "x 2");
  }

  @Test
  void aDirectoryThatHasFilesIsJudgedByItsOwn() {
    append("1 AS id").parquet(dir + "/table=orders");
    append("'x' AS id").option("tidemark.schema-check", false).orc(dir + "/table=users");
    append("'y' AS id").orc(dir + "/table=users");
    assertThatThrownBy(() -> append("1 AS id").parquet(dir + "/table=users"))
        .hasMessageContaining("holds orc files");
  }

  @Test
  void filesThatAreNoPartOfTheTableDoNotCount() {
    dir.put("README.txt", "About this table");
    dir.put("schema.json", "{}");
    append("'x' AS id").option("tidemark.schema-check", false).json(dir + "/q=1");
    append("1 AS id, 1 AS p")
        .mode("overwrite")
        .option("tidemark.retain-replaced", "1h")
        .partitionBy("p")
        .parquet(dir.location());
    dir.put("notes.csv", "a,b");
    dir.put("p=0/part-0.parquet", "not finished");
    append("2 AS id, 1 AS p").partitionBy("p").parquet(dir.location());
    dir.delete("p=0/part-0.parquet");
    dir.put(
        "a.parquet",
        dir.readBytes(
            dir.dataFiles().stream()
                .filter(name -> name.startsWith("p=1"))
                .findFirst()
                .orElseThrow()));
    append("3 AS id, 1 AS p").partitionBy("p").parquet(dir.location());
    assertThat(dir.dataFiles()).filteredOn(name -> name.startsWith("p=1")).hasSize(3);
  }

  private DataFrameWriter<Row> append(String columns) {
    return spark.sql("SELECT " + columns).write().mode("append");
  }

  private void overwriteDynamically(String columns) {
    append(columns)
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("p")
        .parquet(dir.location());
  }
}
