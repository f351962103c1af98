package io.tidemark.benchmark;

import io.tidemark.it.fixtures.Minio;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** The main class of bin/benchmark. docs/performance.md describes the method. */
public final class Benchmark {
  private static final int WRONG_RESULT = 1;
  private static final int BAD_USAGE = 2;

  /** At this delay the waiting outweighs the processor time, as it does on a real object store. */
  private static final List<String> SLOW_STORE =
      List.of(
          "--delay-ms", "100",
          "--contenders", "magic,iceberg-jdbc,limit,tidemark",
          "--workloads", "small,flat,partitions,dynamic,overwrite,plan-partitions");

  private Benchmark() {}

  public static void main(String[] arguments) throws IOException {
    System.exit(run(List.of(arguments)));
  }

  private static int run(List<String> arguments) throws IOException {
    if (arguments.contains("--help")) {
      System.out.print(Options.USAGE);
      return 0;
    }
    Options options;
    try {
      if (arguments.isEmpty()
          || !List.of("compare", "slow-store", "rewrite", "growth").contains(arguments.get(0))) {
        throw new IllegalArgumentException("Say compare, slow-store, rewrite or growth.");
      }
      List<String> given =
          new ArrayList<>(arguments.get(0).equals("slow-store") ? SLOW_STORE : List.of());
      given.addAll(arguments.subList(1, arguments.size()));
      options = Options.parse(given);
    } catch (IllegalArgumentException e) {
      System.err.print(e.getMessage() + "\n\n" + Options.USAGE);
      return BAD_USAGE;
    }
    Minio.require();
    Files.createDirectories(options.out());
    boolean right = true;
    if (arguments.get(0).equals("rewrite")) {
      System.setProperty("spark.master", "local[2]");
      Rewrites.run(options);
    } else {
      System.setProperty("spark.master", "local[8]");
      right = arguments.get(0).equals("growth") ? Growth.run(options) : Comparison.run(options);
    }
    System.err.println("The results are in " + options.out());
    return right ? 0 : WRONG_RESULT;
  }
}
