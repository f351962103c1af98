package io.tidemark.it.tables;

import static io.tidemark.it.tables.ReplaceTableTest.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs a metastore with {@link RefusingListener}, so {@code OtherMetastoresTest} runs it. */
class RefusedCalls {
  private final SparkSession spark = Catalogs.HIVE.session();

  @Test
  void theCatalogDoesRefuseARename() {
    String t = Catalogs.newName();
    spark.sql("CREATE TABLE " + t + " (id INT) USING parquet");

    assertThatThrownBy(() -> spark.sql("ALTER TABLE %1$s RENAME TO %1$s_new".formatted(t)))
        .hasStackTraceContaining("refuses renames");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE_TABLE",
        "ALTER_TABLE",
        "DROP_TABLE",
        "ADD_PARTITION",
        RefusingListener.CHANGE_OF_TYPE
      })
  void aRefusalComesBeforeTheCommit(String call) {
    TestDir home = TestStore.LOCAL.newDir();
    spark.sql("USE " + Catalogs.newDatabase(spark, home));
    spark.sql("CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT 1 AS id, 1 AS p");
    List<String> before = describe(spark, "t");
    List<String> files = home.dataFiles();
    Runnable replace =
        () ->
            spark
                .sql("SELECT 'a' AS name, 2 AS p")
                .write()
                .mode("overwrite")
                .partitionBy("p")
                .saveAsTable("t");

    System.setProperty(RefusingListener.ALSO_REFUSED, call);
    try {
      assertThatThrownBy(replace::run).hasStackTraceContaining("refuses " + call);
    } finally {
      System.clearProperty(RefusingListener.ALSO_REFUSED);
    }

    assertThat(home.dataFiles()).isEqualTo(files);
    DriverDeathTest.letLocksExpire(home);
    assertThat(Catalogs.rows(spark, "TABLE t")).containsExactly("1 1");
    spark.sql("INSERT INTO t SELECT * FROM t WHERE false"); // Only a writer tidies up.
    assertThat(describe(spark, "t")).isEqualTo(before);
    replace.run();
    assertThat(Catalogs.rows(spark, "TABLE t")).containsExactly("a 2");
    assertThat(spark.sql("SHOW TABLES").count()).isOne();
  }
}
