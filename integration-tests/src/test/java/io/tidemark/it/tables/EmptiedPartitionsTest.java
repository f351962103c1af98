package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A vacuum removes an emptied partition's directory, unless the catalog still names it. */
class EmptiedPartitionsTest {
  private static final Set<PosixFilePermission> OWN = PosixFilePermissions.fromString("rwx------");

  private final SparkSession spark = Sparks.tidemark();
  private final TestDir home = TestStore.LOCAL.newDir();
  private final Path partition = Path.of(home.path().toUri()).resolve("t/p=1");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TRUNCATE TABLE t                                        | VACUUM t
          TRUNCATE TABLE t                                        | VACUUM '%s/t'
          TRUNCATE TABLE t PARTITION (p = 1)                      | INSERT INTO t VALUES (3, 3)
          INSERT OVERWRITE t PARTITION (p = 1) SELECT 1 LIMIT 0   | VACUUM t
          INSERT OVERWRITE t PARTITION (p = 1) SELECT 1 LIMIT 0   | INSERT INTO t VALUES (3, 3)
          """)
  void oneThatTheCatalogNamesKeepsItsPermissions(String emptying, String vacuum)
      throws IOException {
    emptyBy(emptying);

    spark.sql(vacuum.replace("%s", home.location()));

    assertThat(Catalogs.rows(spark, "SHOW PARTITIONS t")).contains("p=1");
    assertThat(partition).isEmptyDirectory();
    assertThat(Files.getPosixFilePermissions(partition)).isEqualTo(OWN);
  }

  @Test
  void oneThatItHasDroppedGoes() throws IOException {
    emptyBy("INSERT OVERWRITE t VALUES (2, 2)");

    spark.sql("VACUUM t");

    assertThat(partition).doesNotExist();
  }

  private void emptyBy(String statement) throws IOException {
    spark.sql("USE " + Catalogs.newDatabase(spark, home));
    spark.sql("CREATE TABLE t (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    spark.sql("INSERT INTO t VALUES (1, 1), (2, 2)");
    Files.setPosixFilePermissions(partition, OWN);
    spark.sql(statement);
    home.ageAll(Duration.ofHours(2));
  }
}
