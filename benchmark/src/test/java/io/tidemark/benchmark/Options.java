package io.tidemark.benchmark;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The benchmark's command line. */
record Options(
    Set<Contender> contenders,
    Set<Workload> workloads,
    Set<GrowthCase> cases,
    Set<RewritePart> parts,
    Set<RewriteSize> sizes,
    int runs,
    Duration onceOver,
    int slowShrink,
    int shrink,
    Duration delay,
    Path out) {

  static final String USAGE =
      """
      Usage: bin/benchmark compare|slow-store|rewrite|growth [OPTION VALUE]...

      compare    times Tidemark beside its peers
        --contenders  some of %s
        --workloads   some of %s (all but the last two)
        --once-over   seconds; a workload that takes longer is not repeated (10)
        --slow-shrink divides the sizes of v1 and v2 (1)
      slow-store the same at 100 ms a request, for the fastest peers and the single writes
      growth     measures Tidemark at one size and at ten times it
        --cases       some of %s
      rewrite    times OPTIMIZE and DELETE beside Delta and Iceberg
        --parts       some of %s
        --sizes       some of %s: files of 8 MB, 1 MB and 100 KB
        --contenders  some of delta,iceberg; Tidemark always runs
      all
        --runs        runs to take the median of (3)
        --delay-ms    added to each S3 request (20)
        --shrink      divides the sizes, for a quick check (1)
        --out         directory for the results (target/benchmark)
      """
          .formatted(
              labels(Contender.class),
              labels(Workload.class),
              labels(GrowthCase.class),
              labels(RewritePart.class),
              labels(RewriteSize.class));

  static Options parse(List<String> arguments) {
    if (arguments.size() % 2 != 0) {
      throw new IllegalArgumentException("Each option needs a value.");
    }
    Map<String, String> given = new HashMap<>();
    for (int i = 0; i < arguments.size(); i += 2) {
      given.put(arguments.get(i), arguments.get(i + 1));
    }
    String out = given.remove("--out");
    Options options =
        new Options(
            choice(given, "--contenders", Contender.class),
            given.containsKey("--workloads")
                ? choice(given, "--workloads", Workload.class)
                : Workload.usual(),
            choice(given, "--cases", GrowthCase.class),
            choice(given, "--parts", RewritePart.class),
            choice(given, "--sizes", RewriteSize.class),
            number(given, "--runs", 3, 1),
            Duration.ofSeconds(number(given, "--once-over", 10, 0)),
            number(given, "--slow-shrink", 1, 1),
            number(given, "--shrink", 1, 1),
            Duration.ofMillis(number(given, "--delay-ms", 20, 0)),
            out != null
                ? Path.of(out)
                : Path.of(System.getProperty("tidemark.project"), "target", "benchmark"));
    if (!given.isEmpty()) {
      throw new IllegalArgumentException("Unknown option: " + String.join(", ", given.keySet()));
    }
    return options;
  }

  int shrinkOf(Contender contender) {
    return contender.isSlow() ? shrink * slowShrink : shrink;
  }

  /** How a constant is spelled on the command line and in the results. */
  static String label(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static String labels(Class<? extends Enum<?>> type) {
    return String.join(",", Arrays.stream(type.getEnumConstants()).map(Options::label).toList());
  }

  private static <E extends Enum<E>> Set<E> choice(
      Map<String, String> given, String option, Class<E> type) {
    Set<E> chosen = EnumSet.allOf(type);
    String value = given.remove(option);
    if (value != null) {
      List<String> names = List.of(value.split(",", -1));
      chosen.removeIf(constant -> !names.contains(label(constant)));
      if (chosen.size() != Set.copyOf(names).size()) {
        throw new IllegalArgumentException(option + " takes some of " + labels(type));
      }
    }
    return chosen;
  }

  private static int number(Map<String, String> given, String option, int byDefault, int least) {
    String value = given.remove(option);
    if (value == null) {
      return byDefault;
    }
    if (!value.matches("[0-9]{1,4}") || Integer.parseInt(value) < least) {
      throw new IllegalArgumentException(option + " takes a number from " + least + " to 9999");
    }
    return Integer.parseInt(value);
  }
}
