package io.tidemark.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded schedules of the real protocol code. docs/internals/tests.md describes them. */
class SimulationTest {
  private static final String SEED = System.getProperty("tidemark.simulation.seed");

  /** With {@code -Dtidemark.simulation.seed}, it prints that one schedule instead. */
  @Test
  void schedulesKeepThePromises() {
    String output =
        SEED == null
            ? run(false, Simulation.class, "0", "5000", "2")
            : run(false, Simulation.class, SEED, "1");
    System.out.println(output);
    assertThat(output).contains(SEED == null ? "5,000 schedules without a" : "no violation");
  }

  @Test
  @Tag("long")
  void aMillionSchedulesKeepThePromises() {
    String threads = Integer.toString(Runtime.getRuntime().availableProcessors());
    String output = run(true, Simulation.class, "0", "1000000", threads);
    System.out.println(output);
    assertThat(output).contains("1,000,000 schedules without a violation");
  }

  /** The Python reader's tests read them. */
  @Test
  void statesAreSavedForOtherReaders() throws IOException {
    java.nio.file.Path states = java.nio.file.Path.of("target/states.jsonl");

    run(false, SavedStates.class, states.toAbsolutePath().toString(), "4000");

    assertThat(Files.readAllLines(states)).hasSizeGreaterThanOrEqualTo(4000);
  }

  @Test
  void aSeedGivesTheSameTraceInEveryJvm() {
    assertThat(run(false, Simulation.class, "7", "1"))
        .contains("the race begins", "is decided")
        .isEqualTo(run(false, Simulation.class, "7", "1"));
  }

  /** In a JVM of its own, without logging, and with continuations where the JDK has them. */
  static String run(boolean isLong, Class<?> main, String... arguments) {
    List<String> options = new ArrayList<>();
    options.add("-Xmx1g");
    options.add("-XX:TieredStopAtLevel=" + (isLong ? 4 : 1));
    options.add("-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider");
    options.add("-Dslf4j.internal.verbosity=ERROR");
    if (Runtime.version().feature() >= 21) {
      options.add("--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED");
    }
    try (ChildProcess child = ChildProcess.java(options, main, arguments)) {
      return child.awaitSuccess();
    }
  }
}
