package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The index in pyiceberg, and the two faults of pyiceberg's own that
 * docs/reference/iceberg-index.md warns of.
 */
@Tag("ci")
class PyIcebergTest extends IndexChecks {
  @Override
  List<String> read(String metadata, String filter) {
    return Python.run("index.py", metadata, filter);
  }

  @Test
  void filtersOnColumnsThatWereWidenedBeforeTheFirstIndex() throws IOException {
    append(dir, "SELECT 1 AS id, 1.5F AS x");
    append(dir, "SELECT 3000000000L AS id, 2.5D AS x");

    assertThat(rows("id >= 1 AND x < 3.0")).containsExactly("1 1.5", "3000000000 2.5");
  }

  @Test
  void takesAPartitionColumnFromTheDirectoryEvenIfTheFileHoldsIt() throws IOException {
    append(dir.resolve("p=1"), "SELECT 1 AS id, 'other' AS p");
    append(dir.resolve("p=2"), "SELECT 2 AS id, 2L AS P");
    index();
    append(dir.resolve("p=3"), "SELECT 3 AS id");

    assertThat(rows("true")).containsExactly("1 1", "2 2", "3 3");
    assertThat(rows("p = 2")).containsExactly("2 2");
  }

  @Test
  void readsAPartitionValueOfZeroAsNull() throws IOException {
    append(dir.resolve("p=0/d=1970-01-01"), "SELECT 1 AS id");

    assertThat(rows("true")).containsExactly("1 None None");
  }

  @Test
  void purgingDeletesTheDataFiles() throws IOException {
    append(dir, "SELECT 1 AS id");

    Python.run("index.py", index(), "purge");

    assertThat(dir.filesNamed("part-")).isEmpty();
  }

  private static void append(TestDir to, String query) {
    Sparks.tidemark().sql(query).write().mode("append").parquet(to.location());
  }
}
