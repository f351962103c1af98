package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Spark's own tests of file reads and writes, with the extension on. */
@Tag("long")
class SparkSuitesTest {
  /** Spark publishes no test jars for the release that the build uses. */
  private static final String VERSION = "4.1.2";

  private static final List<String> SUITES =
      List.of(
          "sources.InsertSuite",
          "sources.PartitionedWriteSuite",
          "sources.SaveLoadSuite",
          "sources.CreateTableAsSelectSuite",
          "execution.datasources.FileIndexSuite",
          "test.DataFrameReaderWriterSuite",
          "FileSourceSQLInsertTestSuite",
          "execution.command.v1.TruncateTableSuite",
          "execution.command.v1.AlterTableRenamePartitionSuite");

  private static final String SELF_OVERWRITE =
      "It expects a refusal to overwrite what the query reads, which is safe here.";

  /** The tests that fail, and why. docs/internals/tests.md sums them up. */
  private static final Map<String, String> DIFFERENCES =
      Map.of(
          "InsertSuite: SPARK-35106: Throw exception when rename custom partition paths returns false",
          "It makes Hadoop's renames fail, and a write to disk uses the JDK's.",
          "InsertSuite: SPARK-35106: Throw exception when rename dynamic partition paths returns false",
          "It makes Hadoop's renames fail, and a write to disk uses the JDK's.",
          "DataFrameReaderWriterSuite: use Spark jobs to list files",
          "The driver takes the snapshot with threads, not with a Spark job.",
          "InsertSuite: SPARK-30112: it is allowed to write to a table while querying it for dynamic partition overwrite.",
          SELF_OVERWRITE,
          "InsertSuite: UNSUPPORTED_OVERWRITE.PATH: Can't overwrite a path that is also being read from",
          SELF_OVERWRITE,
          "InsertSuite: UNSUPPORTED_OVERWRITE.TABLE: Can't overwrite a table that is also being read from",
          SELF_OVERWRITE,
          "InsertSuite: it is not allowed to write to a table while querying it.",
          SELF_OVERWRITE,
          "TruncateTableSuite: TRUNCATE TABLE using V1 catalog V1 command: SPARK-30312: truncate table - keep acl/permission",
          "It first expects the permissions to be lost on request, and the directory stays as it is.",
          "TruncateTableSuite: TRUNCATE TABLE using V1 catalog V1 command: SPARK-31163: acl/permission should handle non-existed path when truncating table",
          "It takes the truncated directory for empty, and that holds markers.");

  /**
   * As root these fail without Tidemark too: the first expects a permission to be denied, and
   * leaves a table in the way of the second.
   */
  private static final List<String> NOT_AS_ROOT =
      List.of(
          "CreateTableAsSelectSuite: CREATE TABLE USING AS SELECT based on the file without write permission",
          "CreateTableAsSelectSuite: create a table, drop it and create another one with the same name");

  @Test
  void onlyTheKnownDifferencesFail() throws Exception {
    List<Path> jars = new ArrayList<>(SparkJvm.jarsOf(VERSION, "-Psuites"));
    jars.add(0, testDataOf(jars));
    Path reports = Scratch.newDirectory("reports");
    List<String> arguments = new ArrayList<>(List.of("-ea", "-Xmx4g", "-Xss4m"));
    Map.of(
            Sparks.EXTENSIONS_KEY,
            Sparks.TIDEMARK,
            "spark.testing",
            "true",
            "spark.test.home",
            ".",
            "spark.ui.enabled",
            "false",
            "spark.driver.host",
            "127.0.0.1",
            "spark.driver.bindAddress",
            "127.0.0.1")
        .forEach((key, value) -> arguments.add("-D" + key + "=" + value));
    arguments.addAll(List.of("org.scalatest.tools.Runner", "-oW", "-u", reports.toString()));
    SUITES.forEach(suite -> arguments.addAll(List.of("-s", "org.apache.spark.sql." + suite)));

    ChildProcess runner = SparkJvm.start(jars, SparkJvm.THIS_JAVA, arguments);
    runner.waitFor();

    assertThat(runner.output()).contains("Suites: completed " + SUITES.size() + ", aborted 0");
    runner.output().lines().filter(line -> line.startsWith("Tests: ")).forEach(System.out::println);
    Map<String, String> failures = failuresIn(reports);
    if (System.getProperty("user.name").equals("root")) {
      failures.keySet().removeAll(NOT_AS_ROOT);
    }
    // Each difference is Tidemark's doing, so they also show that the extension was on.
    assertThat(failures).containsOnlyKeys(DIFFERENCES.keySet());
  }

  /** Some tests open their data as files, so it cannot stay in the jar. */
  private static Path testDataOf(List<Path> jars) throws IOException {
    Path jar =
        jars.stream()
            .filter(each -> each.getFileName().toString().matches("spark-sql_.*-tests\\.jar"))
            .findAny()
            .orElseThrow();
    Path resources = Scratch.newDirectory("resources");
    try (FileSystem zip = FileSystems.newFileSystem(jar);
        Stream<Path> entries = Files.walk(zip.getPath("test-data"))) {
      for (Path entry : entries.toList()) {
        Files.copy(entry, resources.resolve(entry.toString()));
      }
    }
    return resources;
  }

  /** The messages, by suite and test. */
  private static Map<String, String> failuresIn(Path reports) throws Exception {
    Map<String, String> failures = new TreeMap<>();
    for (String suite : SUITES) {
      Path report = reports.resolve("TEST-org.apache.spark.sql." + suite + ".xml");
      NodeList failed =
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(report.toFile())
              .getElementsByTagName("failure");
      for (int i = 0; i < failed.getLength(); i++) {
        Element failure = (Element) failed.item(i);
        String test = ((Element) failure.getParentNode()).getAttribute("name");
        failures.put(
            suite.replaceFirst(".*\\.", "") + ": " + test, failure.getAttribute("message"));
      }
    }
    return failures;
  }
}
