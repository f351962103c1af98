package io.tidemark.it.compat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.launcher.JavaModuleOptions;
import org.assertj.core.api.Assertions;

/** A JVM that has one release of Spark and the built jar, and nothing of this one's Spark. */
final class SparkJvm {
  static final String OLDEST = "4.0.2";
  static final String NEWEST = "4.3.0";
  static final String SPARK_35 = "3.5.10";
  static final int THIS_JAVA = Runtime.version().feature();

  private static final Map<List<String>, List<Path>> RESOLVED = new HashMap<>();

  private SparkJvm() {}

  /** The jars of a release, from Maven, with these further properties of the project. */
  static List<Path> jarsOf(String version, String... properties) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(properties));
    arguments.add("-Dspark.version=" + version);
    arguments.add("-Dscala.version=" + (version.equals(SPARK_35) ? "2.12" : "2.13"));
    if (!RESOLVED.containsKey(arguments)) {
      Path project = Programs.TEST_PROJECTS.resolve("spark-classpath");
      RESOLVED.put(arguments, Programs.classpath(project, arguments.toArray(String[]::new)));
    }
    return RESOLVED.get(arguments);
  }

  /**
   * Runs in a new directory, with the jar for Spark 4 unless another is given. The arguments are
   * the JVM's options, a main class, and its own.
   */
  static ChildProcess start(List<Path> jars, int java, List<String> arguments) throws IOException {
    Path home = Scratch.newDirectory("jvm");
    List<Path> classpath = new ArrayList<>(jars);
    if (jars.stream()
        .noneMatch(jar -> jar.getFileName().toString().startsWith("tidemark-runtime-"))) {
      classpath.add(Programs.runtimeJar(Programs.PROJECT));
    }
    List<String> command = new ArrayList<>(List.of(Programs.java(java).toString()));
    command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
    command.addAll(List.of("-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-XX:ReservedCodeCacheSize=400m", "-Djava.io.tmpdir=" + home));
    command.addAll(List.of("-cp", Programs.join(classpath)));
    command.addAll(arguments);
    ProcessBuilder process = new ProcessBuilder(command).directory(home.toFile());
    process.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    process.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    process.environment().put("TIDEMARK_MINIO", "path,conda");
    return ChildProcess.start(process);
  }

  static List<Path> seamSuiteClasspath() {
    Path logSettings = Programs.sourceOf(Scratch.class);
    return List.of(
        Programs.sourceOf(SeamSuite.class), logSettings, Programs.sourceOf(Assertions.class));
  }

  /** Runs {@link SeamSuite} with these options for the JVM. */
  static ChildProcess startSeamSuite(List<Path> spark, int java, String... options)
      throws IOException {
    List<Path> jars = new ArrayList<>(spark);
    jars.addAll(seamSuiteClasspath());
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.addAll(List.of(SeamSuite.class.getName(), Scratch.newDirectory("suite").toString()));
    return start(jars, java, arguments);
  }
}
