package io.tidemark.it.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.cluster.Distribution;
import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Sparks;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs the README, the tutorial and every recipe as they are printed, on a real PySpark with the
 * wheel and the archive. The script examples.py says how a page marks its code and its results.
 */
class ExamplesTest {
  private static final Path SCRIPT =
      Programs.PROJECT.resolve("integration-tests/src/test/resources/manual/examples.py");

  @Test
  @Tag("ci")
  void everyPageGivesTheResultsThatItShows() throws IOException {
    List<Path> tableFormats =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(jar -> jar.matches(".*/(io/delta/|io/unitycatalog/|iceberg-spark-runtime).*"))
            .map(Path::of)
            .toList();

    runPages(new Distribution(Distribution.VERSION, tableFormats), "local[2]");
  }

  /** With more cores too, since no result may depend on how many files a write makes. */
  @Test
  @Tag("long")
  void soItDoesOnSpark35() throws IOException {
    List<Path> tableFormats = Programs.classpath(Programs.TEST_PROJECTS.resolve("table-formats"));

    runPages(new Distribution("3.5.5", tableFormats), "local[8]");
  }

  private static void runPages(Distribution spark, String master) throws IOException {
    Map<String, String> settings = spark.settings();
    settings.remove(Sparks.EXTENSIONS_KEY);
    settings.remove("spark.ui.enabled"); // A recipe reads the driver's metrics from the UI.
    settings.put("spark.ui.port", "0");
    settings.put("spark.master", master);
    // Without this room, the JVM would collect its whole heap again and again as it loads classes.
    settings.merge(
        "spark.driver.extraJavaOptions", " -XX:MetaspaceSize=512m -Xms1g", String::concat);
    settings.put("spark.databricks.delta.snapshotPartitions", "1");
    List<String> arguments = new ArrayList<>();
    Stream.of(SCRIPT, Programs.wheel(), Programs.archive())
        .forEach(file -> arguments.add(file.toString()));
    settings.forEach((key, value) -> arguments.add(key + "=" + value));
    List<Path> pages = pages();
    pages.forEach(page -> arguments.add(page.toString()));

    try (ChildProcess run = spark.python(arguments.toArray(String[]::new))) {
      int exitCode = run.waitFor();
      String output = run.output();
      String report = output.substring(Math.max(0, output.lastIndexOf("Report:")));
      System.out.println(report);

      assertThat(exitCode).as(report).isZero();
      assertThat(pages).allSatisfy(page -> assertThat(report).contains("As printed: " + page));
    }
  }

  private static List<Path> pages() throws IOException {
    try (Stream<Path> recipes = Files.list(Programs.PROJECT.resolve("docs/recipes"))) {
      Stream<Path> first =
          Stream.of("README.md", "docs/tutorial.md").map(Programs.PROJECT::resolve);
      return Stream.concat(first, recipes.sorted()).toList();
    }
  }
}
