package io.tidemark.it.compat;

import static io.tidemark.it.compat.SparkJvm.THIS_JAVA;
import static io.tidemark.it.compat.SparkJvm.startSeamSuite;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.testing.FileIOContract;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The second jar, and the S3A of Hadoop 3.3.4 and 3.4.1. */
@Tag("ci")
class Spark35Test {
  private static final List<String> OF_S3A = List.of("storage.S3AFileIOTest");

  @Test
  void eachFeatureOnBothCatalogs() throws IOException {
    List<Path> classpath = Spark35.classpathFor(List.of("compat.SeamSuite"));

    try (ChildProcess own = startSeamSuite(classpath, THIS_JAVA);
        ChildProcess hive = startSeamSuite(classpath, THIS_JAVA, "-D" + SeamSuite.HIVE + "=true")) {
      assertThat(own.awaitSuccess()).contains("Passed on Spark " + SparkJvm.SPARK_35);
      assertThat(hive.awaitSuccess()).contains("Passed with Hive");
    }
  }

  @Test
  void theWrongJarNamesTheRightOne() throws IOException {
    List<Path> newest = new ArrayList<>(SparkJvm.jarsOf(SparkJvm.NEWEST));
    newest.add(Programs.spark35Jar());

    try (ChildProcess onOld = startSeamSuite(Spark35.jars(), THIS_JAVA);
        ChildProcess onNew = startSeamSuite(newest, THIS_JAVA)) {
      assertThat(List.of(onOld.waitFor(), onNew.waitFor())).doesNotContain(0);
      assertThat(onOld.output())
          .contains("Use tidemark-runtime-spark3.5_2.12-<version>.jar")
          .doesNotContain("Started\n");
      assertThat(onNew.output())
          .contains("Use tidemark-runtime-<version>.jar")
          .doesNotContain("Started\n");
    }
  }

  /** The contract has the race of puts. */
  @Test
  void theOlderS3AsKeepTheContract() throws IOException {
    List<Path> hadoop341 =
        new ArrayList<>(SparkJvm.jarsOf(SparkJvm.OLDEST, "-Dhadoop-aws.version=3.4.1"));
    hadoop341.addAll(Spark35.testLibraries());
    Stream.of(Spark35.class, Scratch.class, FileIOContract.class)
        .map(Programs::sourceOf)
        .forEach(hadoop341::add);

    assertThat(Spark35.runTests(Spark35.classpathFor(OF_S3A), OF_S3A)).contains("and 0 failed");
    assertThat(Spark35.runTests(hadoop341, OF_S3A)).contains("and 0 failed");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "write.WriteTest write.TableWriteTest write.PublishAtCommitTest write.DefaultPublishingTest write.ConcurrentWriteTest write.SuccessFlagTest write.MissingFilesTest read.PathReadTest read.TableReadTest read.StreamTest read.RerunTest",
        "tables.ReplaceTableTest tables.ReadThenOverwriteTest tables.OptimizeTest once.KeysTest once.SinkTest once.HistoryTest sql.VacuumStatementTest edits.EverydayEditsTest",
        "readers.JoinedRowGroupsTest",
        "dropin.DropInTest"
      })
  void theSparkTests(String names) throws IOException {
    List<String> classes = List.of(names.split(" ", -1));

    assertThat(Spark35.runTests(Spark35.classpathFor(classes), classes)).contains("and 0 failed");
  }
}
