package io.tidemark.it.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.cli.testing.Run;
import io.tidemark.core.testing.FileIOContract;
import io.tidemark.it.fixtures.Scratch;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Spark 3.5 with Hive and S3A, its jar of Tidemark's, and tests that are compiled again for it. */
final class Spark35 {
  /** What the tests need, and no Spark has. */
  private static final String TEST_LIBRARIES =
      ".*/(junit|opentest4j|apiguardian|assertj|bytebuddy|awaitility|hamcrest|awssdk|reactivestreams|testcontainers|docker-java)/.*";

  private Spark35() {}

  static List<Path> jars() throws IOException {
    return SparkJvm.jarsOf(SparkJvm.SPARK_35, "-Phive,avro", "-Dhadoop-aws.version=3.3.4");
  }

  static List<Path> testLibraries() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(jar -> jar.matches(TEST_LIBRARIES))
        .map(Path::of)
        .toList();
  }

  /**
   * The classes of these names, in {@code io.tidemark.it}, come first. The build's own serve for
   * the rest.
   */
  static List<Path> classpathFor(List<String> classes) throws IOException {
    Path compiled = Scratch.newDirectory("classes");
    List<Path> classpath = new ArrayList<>(List.of(compiled, Programs.spark35Jar()));
    classpath.addAll(jars());
    classpath.addAll(testLibraries());
    Stream.of(Spark35.class, Scratch.class, FileIOContract.class, Run.class)
        .map(Programs::sourceOf)
        .forEach(classpath::add);
    Path sources = Programs.PROJECT.resolve("integration-tests/src/test/java");
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-nowarn",
                "-encoding",
                "UTF-8",
                "-Xprefer:source",
                "-d",
                compiled.toString()));
    arguments.addAll(List.of("-cp", Programs.join(classpath), "-sourcepath", sources.toString()));
    classes.forEach(
        name -> arguments.add(sources + "/io/tidemark/it/" + name.replace('.', '/') + ".java"));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, arguments.toArray(String[]::new)))
        .as(() -> errors.toString(UTF_8))
        .isZero();
    return classpath;
  }

  /** Returns what they printed. */
  static String runTests(List<Path> classpath, List<String> classes) throws IOException {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-Xmx3g",
                "-Dtidemark.project=" + Programs.PROJECT,
                TestsInThisJvm.class.getName()));
    classes.forEach(name -> arguments.add("io.tidemark.it." + name));
    return SparkJvm.start(classpath, SparkJvm.THIS_JAVA, arguments).awaitSuccess();
  }
}
