package io.tidemark.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Times the contenders in turns, so that a slow minute of the machine favours none. */
final class Comparison {
  private static final int WARM_UP_SHRINK = 20;

  private Comparison() {}

  /** Returns whether all of Tidemark's jobs succeeded and left the right rows. */
  static boolean run(Options options) throws IOException {
    Contender.startSharedClient();
    warmUp(options);
    Map<Contender, Trials> trials = new EnumMap<>(Contender.class);
    List<Contender> order = new ArrayList<>(options.contenders());
    order.forEach(who -> trials.put(who, new Trials(who, options.delay(), options.shrinkOf(who))));
    Results results = new Results(options);
    for (int run = 1; run <= options.runs(); run++) {
      for (Contender contender : order) {
        for (Workload workload : options.workloads()) {
          if (!results.isRunOnce(contender, workload)) {
            add(trials.get(contender).run(workload), results, options.out());
          }
        }
      }
      Collections.reverse(order);
    }
    System.out.print(results.markdown());
    return results.isRight(Contender.TIDEMARK) && results.isRight(Contender.TIDEMARK_WRITE);
  }

  private static void warmUp(Options options) {
    System.err.println("Warming up");
    new Trials(Contender.LIMIT, Duration.ZERO, options.shrink()).run(Workload.FLAT);
    for (Contender contender : options.contenders()) {
      Trials trials = new Trials(contender, Duration.ZERO, WARM_UP_SHRINK * options.shrink());
      options.workloads().forEach(trials::run);
    }
  }

  /** Saves everything after each sample, so that an interrupted run leaves what it has. */
  private static void add(Sample sample, Results results, Path out) throws IOException {
    String name = Options.label(sample.contender()) + "." + Options.label(sample.workload());
    System.err.printf(
        "%-26s %7d ms %6d requests  %s %s%n",
        name,
        sample.millis(),
        sample.requests(),
        sample.outcome(),
        Results.oneLine(sample.error()));
    results.add(sample);
    Path traces = Files.createDirectories(out.resolve("traces"));
    Files.writeString(traces.resolve(name + ".txt"), sample.timing().requests().toString());
    Files.writeString(out.resolve("compare.tsv"), results.tsv());
    Files.writeString(out.resolve("compare.md"), results.markdown());
    Files.writeString(out.resolve("compare.svg"), Chart.of(results));
  }
}
