package io.tidemark.benchmark;

import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.TestStore;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;

/** Times compaction, deletion and the scan afterwards, beside Delta and Iceberg, who take turns. */
final class Rewrites {
  private static final int SCANS_PER_RUN = 3;

  private final Options options;
  private final Map<Contender, SparkSession> sessions = new EnumMap<>(Contender.class);

  /** Tidemark comes last. */
  private final List<Contender> contenders =
      new ArrayList<>(List.of(Contender.DELTA, Contender.ICEBERG));

  private final Grid grid;
  private final StringBuilder others = new StringBuilder();

  private Rewrites(Options options) {
    this.options = options;
    contenders.retainAll(options.contenders());
    if (contenders.isEmpty()) {
      throw new IllegalArgumentException("--contenders needs delta or iceberg for a rewrite.");
    }
    contenders.add(Contender.TIDEMARK);
    List<String> header = new ArrayList<>(List.of("Milliseconds"));
    contenders.forEach(who -> header.add(Options.label(who)));
    header.addAll(List.of("Over the faster", "Target"));
    grid = new Grid(header);
  }

  /** Throws if a contender leaves a wrong row. */
  static void run(Options options) throws IOException {
    new Rewrites(options).run();
  }

  private void run() throws IOException {
    contenders.forEach(who -> sessions.put(who, who.newSession()));
    for (RewritePart part : options.parts()) {
      long start = System.nanoTime();
      switch (part) {
        case DISK -> {
          onDisk(RewriteSize.MEDIUM.sales().shrunk(5 * options.shrink()), 2, /* isWarmUp= */ true);
          for (RewriteSize size : options.sizes()) {
            onDisk(size.sales().shrunk(options.shrink()), options.runs(), /* isWarmUp= */ false);
          }
        }
        case SCAN -> {
          for (RewriteSize size : options.sizes()) {
            scans(size.sales().shrunk(options.shrink()));
          }
        }
        case ROW_GROUPS -> others.append('\n').append(scansByRowGroup().markdown());
        case MEMORY ->
            others.append('\n').append(RewriteMemory.inChild(options.shrink()).markdown());
      }
      System.err.println(
          Options.label(part) + " took " + (System.nanoTime() - start) / 1_000_000_000 + " s");
      Files.writeString(options.out().resolve("rewrite.md"), grid.markdown() + others);
    }
    System.out.print(grid.markdown() + others);
  }

  /** Each table is written once, and its files are put back before each run. */
  private void onDisk(Sales sales, int runs, boolean isWarmUp) throws IOException {
    Map<Contender, SalesTable> tables = tables(TestStore.LOCAL, sales);
    long bytes = FileUtils.sizeOfDirectory(onDisk(tables.get(Contender.TIDEMARK)));
    File saved = Scratch.newDirectory("saved").toFile();
    for (Contender who : contenders) {
      FileUtils.copyDirectory(onDisk(tables.get(who)), new File(saved, who.name()));
    }
    Map<Contender, List<Timing>> compactions = new EnumMap<>(Contender.class);
    Map<Contender, List<Timing>> deletions = new EnumMap<>(Contender.class);
    for (Contender who : turns(runs)) {
      SalesTable table = tables.get(who);
      FileUtils.deleteDirectory(onDisk(table));
      FileUtils.copyDirectory(new File(saved, who.name()), onDisk(table));
      table.refresh();
      time(compactions, who, table, table::compact);
      table.check(false);
      table.checkIsCompacted();
      time(deletions, who, table, table::deleteOneUser);
      table.check(true);
    }
    if (!isWarmUp) {
      add(
          "compact %s files of %s (%s MB)"
              .formatted(sales.files(), sales.title(), bytes / 1_000_000),
          compactions,
          sales.title().equals("8 MB") ? "0.25" : "0.90");
      add("then delete one user", deletions, "0.35");
    }
    FileUtils.deleteDirectory(saved);
  }

  private void scans(Sales sales) throws IOException {
    Map<Contender, SalesTable> tables = tables(TestStore.S3, sales);
    for (SalesTable table : tables.values()) {
      table.compact();
      table.check(false);
      table.checkIsCompacted();
      table.deleteOneUser();
      table.check(true);
      IntStream.range(0, SCANS_PER_RUN).forEach(warmUp -> table.scanTwoColumns());
    }
    Map<Contender, List<Timing>> scans = new EnumMap<>(Contender.class);
    for (Contender who : turns(SCANS_PER_RUN * options.runs())) {
      time(scans, who, tables.get(who), tables.get(who)::scanTwoColumns);
    }
    add("scan on S3 after compacting files of " + sales.title(), scans, "1.10");
    for (Contender who : contenders) {
      new Runs(scans.get(who))
          .saveTrace(
              options.out(),
              "%s.scan-%s".formatted(Options.label(who), sales.title().replace(" ", "")));
      tables.get(who).dir().files().forEach(tables.get(who).dir()::delete);
    }
  }

  private Grid scansByRowGroup() {
    SparkSession spark = sessions.get(Contender.TIDEMARK);
    Sales sales = RewriteSize.LARGE.sales().shrunk(options.shrink());
    Map<Integer, SalesTable> tables = new TreeMap<>();
    for (int megabytes : List.of(1, 2, 4, 8, 32, 128)) {
      spark.conf().set("parquet.block.size", megabytes << 20);
      tables.put(
          megabytes,
          new SalesTable(Contender.TIDEMARK, spark, TestStore.S3, new Sales("", sales.rows(), 1)));
      tables.get(megabytes).scanTwoColumns();
    }
    spark.conf().unset("parquet.block.size");
    Map<Integer, List<Timing>> scans = new TreeMap<>();
    for (int run = 0; run < SCANS_PER_RUN * options.runs(); run++) {
      tables.forEach((megabytes, table) -> time(scans, megabytes, table, table::scanTwoColumns));
    }
    Grid bySize = new Grid(List.of("parquet.block.size, MB", "Scan, ms", "Requests"));
    scans.forEach(
        (megabytes, timings) ->
            bySize.add(
                List.of(
                    megabytes,
                    cell(new Runs(timings)),
                    new Runs(timings).median().requests().count())));
    tables.values().forEach(table -> table.dir().files().forEach(table.dir()::delete));
    return bySize;
  }

  private Map<Contender, SalesTable> tables(TestStore store, Sales sales) {
    Map<Contender, SalesTable> tables = new EnumMap<>(Contender.class);
    contenders.forEach(
        who -> tables.put(who, new SalesTable(who, sessions.get(who), store, sales)));
    return tables;
  }

  /** The order is reversed each round, so that a slow minute of the machine favours none. */
  private List<Contender> turns(int rounds) {
    List<Contender> order = new ArrayList<>(contenders);
    List<Contender> turns = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      turns.addAll(order);
      Collections.reverse(order);
    }
    return turns;
  }

  private <K> void time(Map<K, List<Timing>> timings, K key, SalesTable table, Runnable work) {
    timings
        .computeIfAbsent(key, any -> new ArrayList<>())
        .add(Timing.of(table.dir(), options.delay(), work));
  }

  private void add(String what, Map<Contender, List<Timing>> timings, String target) {
    List<Runs> runs = contenders.stream().map(who -> new Runs(timings.get(who))).toList();
    int own = runs.size() - 1;
    long faster =
        runs.stream().limit(own).mapToLong(each -> each.median().millis()).min().orElseThrow();
    List<String> row = new ArrayList<>(List.of(what));
    runs.forEach(each -> row.add(cell(each)));
    row.addAll(List.of(Timing.ratio(runs.get(own).median().millis(), faster), target));
    System.err.println(String.join("  ", row));
    grid.add(row);
  }

  private static String cell(Runs runs) {
    return String.format(Locale.ROOT, "%,d", runs.median().millis())
        + (runs.spread().isEmpty() ? "" : " (" + runs.spread() + ")");
  }

  private static File onDisk(SalesTable table) {
    return new File(table.dir().path().toUri().getPath());
  }
}
