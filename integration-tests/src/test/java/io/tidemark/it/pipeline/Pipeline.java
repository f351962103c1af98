package io.tidemark.it.pipeline;

import io.tidemark.it.pipeline.world.Installation;
import io.tidemark.it.pipeline.world.World;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Plays seeds on the Spark of this JVM, and prints a line for each. The arguments are the catalog
 * ({@code memory} or {@code hive}), the first seed and the number of seeds.
 */
public final class Pipeline {
  static final int STEPS = 40;

  /** Kinds of step, their traits and checks to leave out, as the counts name them, with commas. */
  static final String WITHOUT = "tidemark.pipeline.without";

  private final Installation installation;
  private final Set<String> leftOut = Set.of(System.getProperty(WITHOUT, "").split(",", -1));
  private final Counts counts = new Counts();

  private Pipeline(Installation installation) {
    this.installation = installation;
  }

  public static void main(String[] arguments) throws IOException {
    Installation.Catalog catalog =
        Installation.Catalog.valueOf(arguments[0].toUpperCase(Locale.ROOT));
    long first = Long.parseLong(arguments[1]);
    int count = Integer.parseInt(arguments[2]);
    boolean isClean;
    try (Installation installation =
        new Installation(catalog, Path.of(System.getProperty("tidemark.project")))) {
      isClean = new Pipeline(installation).playAll(first, count);
    }
    System.exit(isClean ? 0 : 1);
  }

  private boolean playAll(long first, int count) throws IOException {
    int violations = 0;
    for (long seed = first; seed < first + count; seed++) {
      violations += play(seed, /* showsSteps= */ count == 1) ? 0 : 1;
    }
    System.out.println(counts);
    // Short runs are judged together, by whoever started them.
    List<String> missing = counts.areOfLongRun() ? counts.missing() : List.of();
    missing.forEach(name -> System.out.println("Never happened: " + name));
    System.out.printf("%d of %d seeds had a violation%n", violations, count);
    return violations == 0 && missing.isEmpty();
  }

  private boolean play(long seed, boolean showsSteps) throws IOException {
    Duration start = cpuTime();
    try (World world = new World(installation, "t" + seed)) {
      Sequence sequence = new Sequence(world, seed, leftOut, counts);
      try {
        sequence.play(STEPS);
      } catch (Exception | Error e) {
        System.out.printf("seed %d: VIOLATION: %s%n", seed, e.toString().lines().findFirst().get());
        print("Replay", List.of(replay(seed)));
        print("Steps", world.transcript());
        print("Files", world.filesIn(sequence.location()));
        print("Error", ExceptionUtils.getStackTrace(e).lines().toList());
        return false;
      }
      System.out.printf("seed %d: clean, %d ms of CPU%n", seed, cpuTime().minus(start).toMillis());
      if (showsSteps) {
        print("Steps", world.transcript());
      }
      return true;
    }
  }

  private String replay(long seed) {
    String without = System.getProperty(WITHOUT, "");
    return "%sintegration-tests/pipeline %s %s %d 1"
        .formatted(
            without.isEmpty() ? "" : "WITHOUT='" + without + "' ",
            installation.isSpark4() ? "4.1" : "3.5",
            installation.catalog().name().toLowerCase(Locale.ROOT),
            seed);
  }

  /** Of this JVM and of the Python reader. */
  private static Duration cpuTime() {
    return Stream.concat(Stream.of(ProcessHandle.current()), ProcessHandle.current().children())
        .flatMap(process -> process.info().totalCpuDuration().stream())
        .reduce(Duration.ZERO, Duration::plus);
  }

  private static void print(String heading, List<String> lines) {
    System.out.println("  " + heading + ":");
    lines.forEach(line -> System.out.println("    " + line));
  }
}
