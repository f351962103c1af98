package io.tidemark.it.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs {@link Pipeline} through its script, which is also how a failed seed is replayed. */
class PipelineTest {
  private record Run(String spark, String catalog, int firstSeed, int seeds) {}

  private record Result(Run run, int exitCode, String output) {}

  @Test
  @Tag("ci")
  void aFewSequences() {
    requireClean(play(new Run("4.1", "memory", 1, 8), new Run("3.5", "hive", 9, 3)));
  }

  @Test
  @Tag("long")
  void fiveHundredSequences() {
    CompletableFuture<List<Result>> beside =
        CompletableFuture.supplyAsync(
            () -> play(new Run("3.5", "memory", 1001, 150), new Run("4.1", "hive", 2001, 100)));
    List<Result> own = play(new Run("4.1", "memory", 3001, 150), new Run("3.5", "hive", 4001, 100));

    requireClean(Stream.concat(own.stream(), beside.join().stream()).toList());
  }

  private static List<Result> play(Run... runs) {
    return Stream.of(runs).map(PipelineTest::play).toList();
  }

  private static Result play(Run run) {
    ProcessBuilder script =
        new ProcessBuilder(
            Programs.PROJECT.resolve("integration-tests/pipeline").toString(),
            run.spark(),
            run.catalog(),
            Integer.toString(run.firstSeed()),
            Integer.toString(run.seeds()));
    script.environment().put("JAVA_HOME", System.getProperty("java.home"));
    script.environment().remove("WITHOUT");
    try (ChildProcess process = ChildProcess.start(script)) {
      try {
        return new Result(run, process.waitFor(), process.output());
      } finally {
        // After a timeout, the script's JVM would outlive it.
        process.handle().descendants().forEach(ProcessHandle::destroy);
      }
    }
  }

  private static void requireClean(List<Result> results) {
    Counts counts = new Counts();
    results.forEach(result -> counts.addFrom(result.output()));
    System.out.println(counts);

    assertThat(results).filteredOn(result -> result.exitCode() != 0).isEmpty();
    assertThat(counts.missing()).as("what never happened").isEmpty();
  }
}
