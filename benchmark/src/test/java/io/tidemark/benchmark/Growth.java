package io.tidemark.benchmark;

import io.tidemark.it.fixtures.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Measures each case at a tenth of its size and at its full size. */
final class Growth {
  private final Options options;

  private Growth(Options options) {
    this.options = options;
  }

  /** Returns whether every case ran to its end with the right results. */
  static boolean run(Options options) throws IOException {
    Grid grid = new Grid(Figure.HEADER);
    boolean right = true;
    for (GrowthCase growthCase : options.cases()) {
      long start = System.nanoTime();
      try {
        new Growth(options).measure(growthCase).forEach(figure -> grid.add(figure.cells()));
      } catch (Exception | AssertionError e) { // The other cases can still run.
        e.printStackTrace();
        grid.add(List.of(Options.label(growthCase), "", "", "", "", "FAILED"));
        right = false;
      }
      long seconds = (System.nanoTime() - start) / 1_000_000_000;
      System.err.println(Options.label(growthCase) + " took " + seconds + " s");
      Files.writeString(options.out().resolve("growth.tsv"), grid.tsv());
      Files.writeString(options.out().resolve("growth.md"), grid.markdown());
    }
    System.out.print(grid.markdown());
    return right;
  }

  private List<Figure> measure(GrowthCase growthCase) {
    return switch (growthCase) {
      case CROWDED_APPEND -> atSizes(this::crowdedAppend, 0, size(10_000), size(100_000));
      case ONE_PARTITION -> atSizes(this::onePartition, size(100), size(1000));
      case VACUUMING_APPEND -> atSizes(this::vacuumingAppend, size(100_000));
      case CATALOG_QUERY -> atSizes(this::catalogQuery, size(1000));
      case LONG_STREAM -> longStream(size(10_000));
      case STREAM_PLANNING ->
          atSizes(
              files -> new StreamPlanning(files, options.runs()).measure(),
              size(1000),
              size(10_000));
      case MANY_COMMITS -> atSizes(this::manyCommits, size(100), size(1000));
      case VACUUM -> atSizes(this::vacuum, size(1000), size(10_000));
      case OVERHEAD -> atSizes(new Overhead(options)::measure, size(10), size(100));
      case LARGE_FILES ->
          inChild(
              List.of(LargeFiles.HEAP), LargeFiles.class, options.delay().toMillis(), 1, size(10));
      case COMMIT_WINDOW ->
          Stream.of(Contender.TIDEMARK, Contender.MAGIC)
              .filter(options.contenders()::contains)
              .map(contender -> SmallFiles.window(contender, size(20_000), options.delay()))
              .toList();
      case BUSY_DRIVER -> inChild(ManyFiles.JVM, SmallFiles.class, size(2000));
      case MANY_FILES -> inChild(ManyFiles.JVM, ManyFiles.class, size(200), size(2000));
      case MILLION_FILES -> inChild(ManyFiles.JVM, ManyFiles.class, size(10_000));
    };
  }

  private List<Figure> crowdedAppend(int files) {
    return List.of(Figure.of("append 4 files", "among " + files, tables().appendAmong(files), ""));
  }

  private List<Figure> vacuumingAppend(int files) {
    LargeTables.Appends appends = tables().vacuumingAppendAmong(files);
    return List.of(
        Figure.of(
            "append that retires four jobs",
            "among " + files,
            appends.vacuuming(),
            appends.vacuuming().ratioTo(appends.others()) + " × the others"),
        Figure.of("the other appends", "among " + files, appends.others(), ""));
  }

  private List<Figure> catalogQuery(int partitions) {
    CatalogQueries queries = new CatalogQueries(options.delay(), options.runs());
    String size = partitions + " partitions of ";
    return List.of(
        Figure.of(
            "plan two fifths of a table", size + "1 file", queries.tidemark(partitions, 1), ""),
        Figure.of("the same", size + "10 files", queries.tidemark(partitions, 10), ""),
        Figure.of(
            "the same, stock Spark, cached",
            size + "1 file",
            queries.stock(partitions, 1, false),
            ""),
        Figure.of(
            "the same, stock Spark, refreshed",
            size + "1 file",
            queries.stock(partitions, 1, true),
            ""));
  }

  /** Enough batches for one of them to do the upkeep of all. */
  private List<Figure> longStream(int batches) {
    int count = Math.max(3, batches / 125);
    Runs late = new StreamCommits(options.delay()).commitsAfter(batches, count);
    Runs first = new StreamCommits(options.delay()).commitsAfter(0, count / 3);
    String note =
        "%s × the first; the mean %s"
            .formatted(late.ratioTo(first), Timing.ratio(late.meanMillis(), first.meanMillis()));
    return List.of(
        Figure.of("commit a batch", "the first", first, ""),
        Figure.of("commit a batch", "after " + batches, late, note));
  }

  private List<Figure> onePartition(int partitions) {
    Runs timing = tables().planOnePartitionOf(partitions);
    return List.of(Figure.of("plan a read of one partition", "of " + partitions, timing, ""));
  }

  private List<Figure> manyCommits(int commits) {
    LargeTables.Plans plans = tables().planAfterCommits(commits);
    String size = commits + " commits";
    Map.of("cold", plans.cold(), "cached", plans.cached(), "plain", plans.plain())
        .forEach((kind, runs) -> runs.saveTrace(options.out(), kind + ".commits-" + commits));

    return List.of(
        Figure.of(
            "plan a read, cold",
            size,
            plans.cold(),
            plans.cold().ratioTo(plans.plain()) + " × plain"),
        Figure.of(
            "plan a read, cached",
            size,
            plans.cached(),
            plans.cached().ratioTo(plans.plain()) + " × plain"),
        Figure.of("plan a read, plain, stock Spark", commits + " files", plans.plain(), ""));
  }

  private List<Figure> vacuum(int files) {
    Timing timing = tables().vacuum(files);
    return List.of(
        Figure.of("vacuum on S3", files + " files", timing, timing.requests().counts().toString()));
  }

  private LargeTables tables() {
    return new LargeTables(options.delay(), options.runs());
  }

  /** A pass at the least size warms up. */
  private static List<Figure> atSizes(IntFunction<List<Figure>> measure, int... sizes) {
    var unused = measure.apply(Math.min(sizes[0], 10));
    return Arrays.stream(sizes).mapToObj(measure).flatMap(List::stream).toList();
  }

  private static List<Figure> inChild(List<String> jvm, Class<?> main, long... arguments) {
    String[] words = Arrays.stream(arguments).mapToObj(Long::toString).toArray(String[]::new);
    try (ChildProcess child = ChildProcess.java(jvm, main, words)) {
      return Figure.printedIn(child.awaitSuccess());
    }
  }

  private int size(int full) {
    return Math.max(1, full / options.shrink());
  }
}
