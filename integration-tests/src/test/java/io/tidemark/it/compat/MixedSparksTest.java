package io.tidemark.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Spark 3.5, 4.0 and 4.3 append to one table on MinIO, rewrite it and vacuum it, at once and while
 * they are killed.
 */
@Tag("long")
class MixedSparksTest {
  private static final int KILLS = 2;
  private static final int DAYS = 6;

  private final TestDir table = TestStore.S3.newDir();

  @Test
  void noRowIsLostOrDoubled() throws IOException {
    List<List<Path>> sparks =
        List.of(
            Spark35.classpathFor(List.of("compat.MixedWriter")),
            withS3A(SparkJvm.OLDEST, "3.4.1"),
            withS3A(SparkJvm.NEWEST, "3.5.0"));
    List<CompletableFuture<Void>> drivers = new ArrayList<>();
    List<Long> expected = new ArrayList<>();
    for (List<Path> spark : sparks) {
      long first = 1000L * drivers.size();
      drivers.add(Tasks.inBackground(() -> runUntilDone(spark, first)));
      expected.addAll(Rows.ids(first, first + DAYS * MixedWriter.ROWS));
    }
    drivers.forEach(CompletableFuture::join);

    assertThat(Rows.committedIds(table)).isEqualTo(expected);
    Sparks.tidemark().sql("VACUUM '" + table + "' RETAIN 0 HOURS");
    assertThat(Rows.plainIds(table)).isEqualTo(expected);
  }

  private void runUntilDone(List<Path> spark, long first) {
    List<String> arguments = new ArrayList<>();
    Minio.hadoopSettings()
        .forEach((key, value) -> arguments.add("-Dspark.hadoop." + key + "=" + value));
    arguments.addAll(
        List.of(
            MixedWriter.class.getName(),
            table.location(),
            Long.toString(first),
            Integer.toString(DAYS)));
    SplittableRandom random = new SplittableRandom(first);
    for (int run = 0; run <= KILLS; run++) {
      try (ChildProcess driver = SparkJvm.start(spark, SparkJvm.THIS_JAVA, arguments)) {
        if (run == KILLS) {
          driver.awaitSuccess();
        } else {
          driver.awaitOutput("Overwrote");
          LockSupport.parkNanos(Duration.ofMillis(random.nextInt(3000)).toNanos());
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static List<Path> withS3A(String spark, String hadoop) throws IOException {
    List<Path> jars = new ArrayList<>(SparkJvm.jarsOf(spark, "-Dhadoop-aws.version=" + hadoop));
    jars.addAll(SparkJvm.seamSuiteClasspath());
    return jars;
  }
}
