package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.PausedJob;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.vacuum.Vacuum;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Fleets upgrade slowly, so the latest release's own jar shares directories with this code. */
class BesideTheReleaseTest {
  private final SparkSession spark = Sparks.tidemark();

  @Test
  void eachReadsOverwritesAndVacuumsWhatTheOtherWrote() throws IOException {
    TestDir top = TestStore.LOCAL.newDir();
    for (String retention : List.of("0", "48h")) {
      TestDir dir = top.resolve("new-" + retention);
      dir.put("report.csv", "100\n");
      overwrite(rows(spark, 0), dir.location(), retention);
      overwrite(rows(spark, 4), dir.location(), retention);
    }
    rewrite(top.resolve("rewritten").location());
    TestDir keyed = top.resolve("keyed");
    rows(spark, 0).write().option("tidemark.key", "k").partitionBy("p").csv(keyed.location());
    keyed.ageAll(Duration.ofDays(3));
    List<String> ofKeyed = keyed.files();
    TestDir busy = top.resolve("busy");
    overwrite(rows(spark, 40), busy.location(), "0");
    String output;
    try (PausedJob open =
        new PausedJob(
            busy,
            rows(spark, 1000),
            "id = 1002",
            1,
            held -> overwrite(held, busy.location(), "0"))) {
      String classpath = releaseJar() + File.pathSeparator + System.getProperty("java.class.path");
      output =
          ChildProcess.java(List.of("-cp", classpath), Release.class, top.location())
              .awaitSuccess();
      open.finish();
    }

    assertThat(output.lines().filter(line -> line.startsWith("SAW ")))
        .containsExactly(
            "SAW version 0.1.0",
            "SAW rewritten [20, 21, 22, 23, 30, 31, 32, 33], vacuumed [20, 21, 22, 23, 30, 31, 32, 33]",
            "SAW keyed is refused 3 times",
            "SAW busy [40, 41, 42, 43] [40, 41], vacuumed [40, 41, 42, 43]",
            "SAW new-0 [4, 5, 6, 7] [4, 5], vacuumed [4, 5, 6, 7]",
            "SAW new-48h [4, 5, 6, 7] [4, 5], vacuumed [4, 5, 6, 7]");
    assertThat(keyed.files()).isEqualTo(ofKeyed);
    assertThat(ids(spark, busy.location())).isEqualTo(Rows.ids(1000, 1004));
    for (String name : List.of("new-0", "new-48h", "report")) {
      TestDir dir = top.resolve(name);
      assertThat(ids(spark, dir.location())).as(name).isEqualTo(Rows.ids(8, 12));
      dir.ageAll(Duration.ofDays(3));
      assertThat(Vacuum.of(dir.location()).execute().warnings()).isEmpty();
      assertThat(dir.files()).allMatch(file -> file.endsWith(".csv") || file.equals("_SUCCESS"));
      assertThat(ids(spark, dir.location())).as(name).isEqualTo(Rows.ids(8, 12));
    }
  }

  /** Each new kind of job, with all that they replaced still there. */
  private void rewrite(String location) {
    SparkSession session = Sparks.tidemark();
    session.conf().set("tidemark.retain-replaced", "48h");
    rows(session, 0).write().option("path", location).format("json").saveAsTable("t");
    rows(session, 10)
        .write()
        .mode("overwrite")
        .option("path", location)
        .format("csv")
        .partitionBy("p")
        .saveAsTable("t");
    session.sql("INSERT OVERWRITE t SELECT id + 10, p FROM t");
    rows(session, 30).write().insertInto("t");
    session.sql("OPTIMIZE t");
    session.sql("INSERT OVERWRITE t VALUES (99, 9)");
    session.sql("REVERT TRANSACTION " + Catalogs.newest(session, "t") + " ON t");
  }

  /** Runs with the release's jar. */
  public static final class Release {
    public static void main(String[] arguments) throws IOException {
      SparkSession spark = Sparks.tidemark();
      System.out.println("SAW version " + Vacuum.class.getPackage().getImplementationVersion());
      String rewritten = arguments[0] + "/rewritten";
      List<Long> before = ids(spark, rewritten);
      Vacuum.of(rewritten).retain(Duration.ZERO).execute();
      System.out.println("SAW rewritten %s, vacuumed %s".formatted(before, ids(spark, rewritten)));
      String keyed = arguments[0] + "/keyed";
      long refusals =
          Stream.<ThrowingCallable>of(
                  () -> ids(spark, keyed),
                  () -> Vacuum.of(keyed).execute(),
                  () -> Vacuum.of(keyed).retain(Duration.ZERO).execute())
              .map(Assertions::catchThrowable)
              .filter(failure -> String.valueOf(failure).contains("Upgrade Tidemark"))
              .count();
      System.out.println("SAW keyed is refused " + refusals + " times");
      for (String name : List.of("busy", "new-0", "new-48h")) {
        String table = arguments[0] + "/" + name;
        String read = ids(spark, table) + " " + ids(spark, table + "/p=0");
        Vacuum.of(table).execute();
        System.out.println("SAW %s %s, vacuumed %s".formatted(name, read, ids(spark, table)));
        if (!name.equals("busy")) {
          overwrite(rows(spark, 8), table, name.substring("new-".length()));
        }
      }
      for (int from : List.of(90, 8)) {
        Rows.range(spark, from, from + 4, 1)
            .write()
            .mode("overwrite")
            .csv(arguments[0] + "/report");
        Path directory = Path.of(URI.create(arguments[0] + "/report"));
        try (DirectoryStream<Path> parts = Files.newDirectoryStream(directory, "part-*")) {
          Files.move(parts.iterator().next(), directory.resolve("report.csv"));
        }
      }
      System.exit(0);
    }
  }

  private static String releaseJar() {
    List<String> lines =
        ChildProcess.start(
                new ProcessBuilder(Programs.PROJECT.resolve(".ci/release-jar").toString()))
            .awaitSuccess()
            .lines()
            .toList();
    String last = lines.get(lines.size() - 1);
    return last.substring(last.indexOf('/')); // Maven ends its output with a colour code.
  }

  private static Dataset<Row> rows(SparkSession spark, long from) {
    return Rows.range(spark, from, from + 4, 2).selectExpr("id", "spark_partition_id() AS p");
  }

  private static void overwrite(Dataset<Row> rows, String table, String retention) {
    rows.write()
        .mode("overwrite")
        .option("tidemark.retain-replaced", retention)
        .partitionBy("p")
        .csv(table);
  }

  private static List<Long> ids(SparkSession spark, String table) {
    return Rows.ids(spark.read().schema("id long").csv(table));
  }
}
