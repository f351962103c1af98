package io.tidemark.it.vacant;

import static io.tidemark.it.vacant.Warehouse.onlyJob;
import static io.tidemark.it.vacant.Warehouse.putLateFile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.TestDir;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The statements that ask whether a directory exists or is empty, for one kind of warehouse. */
abstract class VacantDirectories {
  private final Warehouse w;

  VacantDirectories(Warehouse.Kind kind) {
    w = new Warehouse(kind);
  }

  @Test
  void aPartitionIsRenamedOntoAnEmptiedOneAndSwapped() {
    w.emptyLive();

    w.sql("ALTER TABLE t PARTITION (d = 'staging') RENAME TO PARTITION (d = 'live')");

    assertThat(w.ids("t WHERE d = 'live'")).containsExactly(2L);
    assertThat(w.ids(w.t)).containsExactly(2L);

    w.sql(
        "INSERT INTO t VALUES (3, 'tmp'), (4, 'next')",
        "INSERT OVERWRITE t PARTITION (d = 'tmp') SELECT 0 WHERE false",
        "MSCK REPAIR TABLE t SYNC PARTITIONS",
        "ALTER TABLE t PARTITION (d = 'live') RENAME TO PARTITION (d = 'tmp')",
        "ALTER TABLE t PARTITION (d = 'next') RENAME TO PARTITION (d = 'live')",
        "ALTER TABLE t PARTITION (d = 'tmp') RENAME TO PARTITION (d = 'next')");

    assertThat(w.ids("t WHERE d = 'live'")).containsExactly(4L);
    assertThat(w.ids(w.t.resolve("d=next"))).containsExactly(2L);
    assertThat(w.ids(w.t)).containsExactly(2L, 4L);
  }

  @Test
  void aPartitionOfTwoLevelsIsRenamedOntoWhatAFailedInsertLeft() {
    w.sql(
        "CREATE TABLE t (id LONG, a INT, b INT) USING json PARTITIONED BY (a, b)",
        "INSERT INTO t VALUES (1, 1, 1)");
    // A task that hands its file to the driver would leave no marker in the partition.
    w.sql("SET `tidemark.small-files-through-driver`=false");
    w.fail("INSERT INTO t PARTITION (a = 2, b = 2)", "");
    w.sql("RESET `tidemark.small-files-through-driver`");
    TestDir destination = w.t.resolve("a=2/b=2");
    String aborted = onlyJob(destination);

    w.sql("ALTER TABLE t PARTITION (a = 1, b = 1) RENAME TO PARTITION (a = 2, b = 2)");
    putLateFile(destination, aborted);

    assertThat(w.ids("t WHERE a = 2")).containsExactly(1L);
    assertThat(w.ids(destination)).containsExactly(1L);
  }

  @Test
  void aTableIsRenamedOntoWhatAFailedCtasLeft() {
    w.fail("CREATE TABLE t USING json AS", "");
    String aborted = onlyJob(w.t);

    w.sql("CREATE TABLE u USING json AS SELECT 1L AS id", "ALTER TABLE u RENAME TO t");
    putLateFile(w.t, aborted);

    assertThat(w.ids("t")).containsExactly(1L);
    assertThat(w.t.read("_committed_" + aborted)).contains("aborted");
  }

  @Test
  void aTableIsCreatedWhereACtasFailed() {
    w.fail("CREATE TABLE t USING json AS", "");
    w.fail("CREATE TABLE u USING json PARTITIONED BY (d) AS", ", 1 AS d");
    String aborted = onlyJob(w.t);

    w.sql("CREATE TABLE t (id LONG) USING json", "CREATE TABLE u LIKE t");
    putLateFile(w.t, aborted);
    w.sql("INSERT INTO u VALUES (1)");

    assertThat(w.ids("t")).isEmpty();
    assertThat(w.ids("u")).containsExactly(1L);
  }

  @Test
  void aCtasAbortsItsDeadPredecessorButNotOneThatMayBeAlive() {
    String dead = Debris.openJob(w.t, "7", "d=1");
    String ctas = "CREATE TABLE t USING json PARTITIONED BY (d) AS SELECT 1L AS id, 2 AS d";
    assertThatThrownBy(() -> w.sql(ctas))
        .hasMessageContainingAll("LOCATION_ALREADY_EXISTS", "tidemark abort " + w.t + " 7");
    assertThat(w.t.files()).containsExactly("_started_7", "d=1/_started_7", dead);

    w.t.ageAll(Duration.ofHours(2));
    w.sql(ctas);

    assertThat(w.ids("t")).containsExactly(1L);
    assertThat(w.partitions("t")).containsExactly("d=2");
    assertThat(w.t.read("_committed_7")).contains("aborted");
    assertThat(w.t.files()).doesNotContain(dead);
  }

  @Test
  void emptiedDirectoriesAreWrittenInTheModesIgnoreAndError() {
    w.sql(
        "CREATE TABLE t (id LONG, a INT, b INT) USING json PARTITIONED BY (a, b)",
        "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)",
        "INSERT OVERWRITE t VALUES (3, 3, 3)");

    w.row(4).write().mode("ignore").json(w.t + "/a=1/b=1");
    w.row(5).selectExpr("id", "5 AS b").write().partitionBy("b").json(w.t + "/a=2");
    w.row(6).write().mode("ignore").json(w.t + "/a=3/b=3");

    assertThat(w.ids(w.t)).containsExactly(3L, 4L, 5L);
  }

  @Test
  void aReaderDoesNotFindAnEmptiedPartition() {
    w.emptyLive();

    for (String path : new String[] {"d=live", "d=l*"}) {
      assertThatThrownBy(() -> w.ids(w.t.resolve(path))).hasMessageContaining("PATH_NOT_FOUND");
    }
    assertThat(w.ids(w.t.resolve("d=*"))).containsExactly(2L);
  }

  @Test
  void anOverwriteTakesATruncatedPartitionAway() {
    w.emptyLive();
    w.sql("TRUNCATE TABLE t", "INSERT OVERWRITE t VALUES (3, 'new')", "MSCK REPAIR TABLE t");
    assertThat(w.partitions("t")).containsExactly("d=new");

    w.row(4).write().mode("ignore").json(w.t + "/d=staging");

    assertThat(w.ids(w.t)).containsExactly(3L, 4L);
  }

  @Test
  void aRepairRegistersOnlyWhatHoldsData() {
    w.emptyLive();
    w.fail("INSERT INTO t PARTITION (d = 'failed')", "");
    Debris.openJob(w.t, "7", "d=running");
    w.t.put("d=uploaded/a.json", "{\"id\":3}\n");

    w.sql("MSCK REPAIR TABLE t");
    assertThat(w.partitions("t")).containsExactly("d=staging", "d=uploaded");

    w.sql(
        "INSERT OVERWRITE t PARTITION (d = 'staging') SELECT 0 WHERE false",
        "ALTER TABLE t ADD PARTITION (d = 'empty') PARTITION (d = 'failed')",
        "ALTER TABLE t RECOVER PARTITIONS");
    assertThat(w.partitions("t")).containsExactly("d=empty", "d=failed", "d=staging", "d=uploaded");

    w.sql("MSCK REPAIR TABLE t DROP PARTITIONS");
    assertThat(w.partitions("t")).containsExactly("d=empty", "d=failed", "d=uploaded");
  }

  @Test
  void saveAsTableRegistersNoPartitionThatItEmptied() {
    for (long day : new long[] {1, 2}) {
      w.row(day)
          .selectExpr("id", "id AS d")
          .write()
          .format("json")
          .partitionBy("d")
          .mode("overwrite")
          .option("path", w.database + "/outside")
          .saveAsTable("t");
    }

    assertThat(w.partitions("t")).containsExactly("d=2");
    assertThat(w.ids("t")).containsExactly(2L);
  }
}
