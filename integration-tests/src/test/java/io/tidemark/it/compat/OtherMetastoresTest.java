package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.it.tables.RefusingListener;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the tests that replace tables on metastores that differ from Spark's built-in one. A JVM has
 * one metastore, so each run has its own.
 */
@Tag("ci")
class OtherMetastoresTest {
  private static final String HIVE_4_VERSION = "4.0.1";
  private static final String REFUSED_CALLS = "tables.RefusedCalls";
  private static final String DEATHS = "tables.DriverDeathTest#aReplacementAtEachCallToHive";
  private static final String LEFT_BY_RELEASE = "compat.LeftByReleaseTest";
  private static final String MOVED_BY_RELEASE = LEFT_BY_RELEASE + "#filesThatHive4MovedComeBack";
  private static final List<String> SHORT =
      List.of(
          "tables.ReplaceTableTest#sqlReplacesATableFromItself",
          "tables.ReplaceTableTest#anUnchangedDefinitionKeepsItsEntry",
          "tables.ReplaceTableTest#aFailedSaveAsTableLeavesPartitionsAndStatisticsAsTheyWere",
          "tables.CarriedOverTest#aManagedTableThatMovesTakesItsKeysAndLeavesNothing");
  private static final List<String> REPLACEMENTS =
      List.of("tables.ReplaceTableTest", "tables.CarriedOverTest");

  enum Metastore {
    /** It stores managed tables as external ones, and moves a directory with a rename. */
    HIVE_4,
    /** Spark's own Hive, made to refuse renames as AWS Glue does. */
    NO_RENAME
  }

  @Test
  void hive4() throws IOException {
    run(thisSpark(), Metastore.HIVE_4, with(SHORT, DEATHS, MOVED_BY_RELEASE));
  }

  /** This Spark drops the table in {@code saveAsTable}, which makes it the harder one. */
  @Test
  void noRenameOnSpark35() throws IOException {
    List<String> tests = with(SHORT, REFUSED_CALLS);
    run(spark35(tests), Metastore.NO_RENAME, tests);
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void everyTest(Metastore metastore) throws IOException {
    List<String> tests = with(REPLACEMENTS, "tables.DriverDeathTest");
    run(
        thisSpark(),
        metastore,
        metastore == Metastore.NO_RENAME
            ? with(tests, REFUSED_CALLS, LEFT_BY_RELEASE)
            : with(tests, MOVED_BY_RELEASE));
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void everyReplacementOnTheOldestSpark4(Metastore metastore) throws IOException {
    List<Path> classpath = new ArrayList<>(SparkJvm.jarsOf(SparkJvm.OLDEST, "-Phive"));
    classpath.addAll(Spark35.testLibraries());
    Stream.of(Catalogs.class, Scratch.class).map(Programs::sourceOf).forEach(classpath::add);
    run(classpath, metastore, with(REPLACEMENTS, DEATHS));
  }

  /** Spark 3.5 has no client for Hive 4. */
  @Tag("long")
  @Test
  void everyReplacementOnSpark35() throws IOException {
    List<String> tests = with(REPLACEMENTS, DEATHS, LEFT_BY_RELEASE);
    run(spark35(tests), Metastore.NO_RENAME, tests);
  }

  private static void run(List<Path> classpath, Metastore metastore, List<String> tests)
      throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-Xmx3g"));
    Stream.concat(
            settings(metastore).stream(),
            Stream.of(
                "tidemark.project=" + Programs.PROJECT,
                Catalogs.METASTORE + "=" + metastore,
                TestsInThisJvm.EXCLUDED_TAGS + "=" + TestsInThisJvm.NEEDS_SPARK_4))
        .forEach(property -> arguments.add("-D" + property));
    arguments.add(TestsInThisJvm.class.getName());
    tests.forEach(name -> arguments.add("io.tidemark.it." + name));

    String output = SparkJvm.start(classpath, SparkJvm.THIS_JAVA, arguments).awaitSuccess();

    assertThat(output).contains("and 0 failed");
    output
        .lines()
        .filter(line -> line.matches("Passed.*|.*died at each.*"))
        .forEach(System.out::println);
  }

  /** Spark takes these from the system properties. */
  private static List<String> settings(Metastore metastore) throws IOException {
    if (metastore == Metastore.NO_RENAME) {
      String listener = RefusingListener.class.getName();
      return List.of(
          "spark.hadoop.hive.metastore.pre.event.listeners=" + listener,
          "spark.sql.hive.metastore.barrierPrefixes=" + listener);
    }
    String jars =
        Programs.classpath(
                Programs.TEST_PROJECTS.resolve("hive4-classpath"),
                "-Dhive.version=" + HIVE_4_VERSION)
            .stream()
            .map(jar -> jar.toUri().toString())
            .collect(Collectors.joining(","));
    return List.of(
        "spark.sql.hive.metastore.version=" + HIVE_4_VERSION,
        "spark.sql.hive.metastore.jars=path",
        "spark.sql.hive.metastore.jars.path=" + jars,
        // The metastore makes its own schema in an empty database.
        "spark.hadoop.datanucleus.schema.autoCreateAll=true",
        "spark.hadoop.datanucleus.autoStartMechanismMode=ignored",
        "spark.hadoop.hive.metastore.schema.verification=false",
        "spark.hadoop.datanucleus.connectionPoolingType=DBCP",
        "spark.hadoop.hive.query.reexecution.enabled=false");
  }

  private static List<Path> thisSpark() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .map(Path::of)
        .toList();
  }

  private static List<Path> spark35(List<String> tests) throws IOException {
    return Spark35.classpathFor(
        tests.stream().map(name -> name.replaceFirst("#.*", "")).distinct().toList());
  }

  private static List<String> with(List<String> tests, String... more) {
    return Stream.concat(tests.stream(), Stream.of(more)).toList();
  }
}
