package io.tidemark.it.compat;

import static io.tidemark.it.compat.SparkJvm.NEWEST;
import static io.tidemark.it.compat.SparkJvm.OLDEST;
import static io.tidemark.it.compat.SparkJvm.THIS_JAVA;
import static io.tidemark.it.compat.SparkJvm.jarsOf;
import static io.tidemark.it.compat.SparkJvm.startSeamSuite;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.internal.Storage;
import io.tidemark.it.faults.TextJob;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The one built jar runs {@link SeamSuite} on other releases of Spark and Java. */
@Tag("ci")
class SparkVersionsTest {
  @Test
  void theOldestAndTheNewestSpark() throws IOException {
    try (ChildProcess oldest = startSeamSuite(jarsOf(OLDEST), THIS_JAVA);
        ChildProcess newest = startSeamSuite(jarsOf(NEWEST), THIS_JAVA)) {
      assertPasses(oldest, OLDEST, THIS_JAVA);
      assertPasses(newest, NEWEST, THIS_JAVA);
    }
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({OLDEST + ",21", "4.1.4,21", "4.2.1,25", NEWEST + ",25"})
  void eachSparkOnItsNewestJava(String spark, int java) throws IOException {
    assertPasses(startSeamSuite(jarsOf(spark), java), spark, java);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({OLDEST + ",3.4.1", NEWEST + ",3.5.0"})
  void eachHadoopOnS3(String spark, String hadoop) throws IOException {
    TestDir dir = TestStore.S3.newDir();
    Storage storage = Storage.of(TestStore.S3.conf());
    new TextJob(TextJob.context(storage, Duration.ZERO), dir.location(), TextJob.Kind.APPEND)
        .abort()
        .writeAndLose("p=0", "not Parquet");
    List<String> options = new ArrayList<>(List.of("-D" + SeamSuite.S3_TABLE + "=" + dir));
    Minio.hadoopSettings()
        .forEach((key, value) -> options.add("-Dspark.hadoop." + key + "=" + value));
    List<Path> jars = jarsOf(spark, "-Dhadoop-aws.version=" + hadoop);
    assertThat(jars).anyMatch(jar -> jar.endsWith("hadoop-client-api-" + hadoop + ".jar"));

    try (RequestLog requests = dir.record()) {
      assertPasses(
          startSeamSuite(jars, THIS_JAVA, options.toArray(String[]::new)), spark, THIS_JAVA);

      assertThat(requests.requests()).noneMatch(request -> request.kind() == S3Request.Kind.COPY);
      assertThat(requests.requests())
          .filteredOn(request -> request.is(S3Request.Kind.PUT, "_committed_"))
          .isNotEmpty()
          .allMatch(S3Request::conditional);
    }
    assertThat(dir.dataFiles()).hasSize(2);
  }

  @Tag("long")
  @Test
  void aLaterSparkWithTheSameSeamsWorks() throws IOException {
    assertPasses(startSeamSuite(laterSpark(), THIS_JAVA), "5.0.0", THIS_JAVA);
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(classes = {FileIndex.class, ParserInterface.class})
  void aLaterSparkWithAChangedSeamIsRefusedAtStartUp(Class<?> seam) throws IOException {
    List<Path> jars = laterSpark();
    String artifact = Programs.sourceOf(seam).getFileName().toString().replaceAll("_.*", "_");
    Path original =
        jars.stream()
            .filter(jar -> jar.getFileName().toString().startsWith(artifact))
            .findAny()
            .orElseThrow();
    Path changed = Files.copy(original, Scratch.newDirectory("later").resolve("changed.jar"));
    ClassPatch.addMethod(changed, seam, "addedLater");
    jars.set(jars.indexOf(original), changed);

    ChildProcess suite = startSeamSuite(jars, THIS_JAVA);

    assertThat(suite.waitFor()).isNotZero();
    assertThat(suite.output())
        .contains("This Tidemark does not work with Spark 5.0.0", "addedLater")
        .doesNotContain("Started\n");
  }

  private static void assertPasses(ChildProcess suite, String spark, int java) {
    assertThat(suite.awaitSuccess()).contains("Passed on Spark " + spark + ", Java " + java);
  }

  /** The newest release under another number. */
  private static List<Path> laterSpark() throws IOException {
    Path overrides = Scratch.newDirectory("later");
    Files.writeString(overrides.resolve("spark-version-info.properties"), "version=5.0.0\n");
    List<Path> jars = new ArrayList<>(List.of(overrides));
    jars.addAll(jarsOf(NEWEST));
    return jars;
  }
}
