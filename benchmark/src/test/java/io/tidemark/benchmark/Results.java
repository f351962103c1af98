package io.tidemark.benchmark;

import io.tidemark.it.fixtures.S3Request.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;

/** The samples of a comparison, and their tables. */
final class Results {
  private final List<Sample> samples = new ArrayList<>();
  private final Options options;

  Results(Options options) {
    this.options = options;
  }

  Options options() {
    return options;
  }

  void add(Sample sample) {
    samples.add(sample);
  }

  boolean isRight(Contender contender) {
    return samples.stream().noneMatch(s -> s.contender() == contender && !s.outcome().equals("ok"));
  }

  /** Whether it has run, and is too slow to repeat. v1 and v2 always are. */
  boolean isRunOnce(Contender contender, Workload workload) {
    List<Sample> runs = runs(contender, workload);
    return runs.size() == 1
        && (contender.isSlow() || runs.get(0).millis() > options.onceOver().toMillis());
  }

  /** The run with the median time. Empty if there was none, or if a job of any run failed. */
  Optional<Sample> median(Contender contender, Workload workload) {
    List<Sample> runs = runs(contender, workload);
    return runs.isEmpty() || runs.stream().anyMatch(run -> !run.error().isEmpty())
        ? Optional.empty()
        : Optional.of(Timing.median(runs, Sample::millis));
  }

  /** The median run's figure, with a note if any run went wrong. */
  String cell(Contender contender, Workload workload, Function<Sample, Number> figure) {
    List<Sample> runs = runs(contender, workload);
    String text =
        median(contender, workload)
            .map(sample -> String.format(Locale.ROOT, "%,d", figure.apply(sample).longValue()))
            .orElse(runs.isEmpty() ? "" : "failed");
    if (options.runs() > 1 && isRunOnce(contender, workload)) {
      text += "†";
    }
    return runs.stream().allMatch(Sample::rowsRight) ? text : text + " (wrong rows)";
  }

  private String withSpread(Contender contender, Workload workload) {
    String spread =
        new Runs(runs(contender, workload).stream().map(Sample::timing).toList()).spread();
    return cell(contender, workload, Sample::millis)
        + (spread.isEmpty() || median(contender, workload).isEmpty() ? "" : " (" + spread + ")");
  }

  /** Every sample, in the order taken. */
  String tsv() {
    List<String> header = new ArrayList<>(List.of("contender", "workload", "ms", "requests"));
    Arrays.stream(Kind.values()).forEach(kind -> header.add(kind.name()));
    header.addAll(List.of("outcome", "error"));
    Grid grid = new Grid(header);
    for (Sample sample : samples) {
      List<Object> row = new ArrayList<>();
      row.addAll(List.of(Options.label(sample.contender()), Options.label(sample.workload())));
      row.addAll(List.of(sample.millis(), sample.requests()));
      Arrays.stream(Kind.values()).forEach(kind -> row.add(sample.timing().requests().count(kind)));
      row.addAll(List.of(sample.outcome(), oneLine(sample.error())));
      grid.add(row);
    }
    return grid.tsv();
  }

  String markdown() {
    return String.join(
        "\n",
        caption() + "\n",
        table("Milliseconds", this::withSpread),
        table("Requests", (contender, workload) -> cell(contender, workload, Sample::requests)),
        ratios(),
        publishing());
  }

  String caption() {
    return "%d ms a request; median of %d runs († one run)%s%s"
        .formatted(
            options.delay().toMillis(),
            options.runs(),
            options.slowShrink() == 1 ? "" : "; v1 and v2 at 1/" + options.slowShrink() + " size",
            options.shrink() == 1 ? "" : "; all sizes divided by " + options.shrink());
  }

  static String oneLine(String error) {
    return StringUtils.abbreviate(StringUtils.normalizeSpace(error), 200);
  }

  private String table(String unit, BiFunction<Contender, Workload, String> cell) {
    List<String> header = new ArrayList<>(List.of(unit));
    options.contenders().forEach(contender -> header.add(Options.label(contender)));
    Grid grid = new Grid(header);
    for (Workload workload : options.workloads()) {
      List<String> row = new ArrayList<>(List.of(workload.title));
      options.contenders().forEach(contender -> row.add(cell.apply(contender, workload)));
      grid.add(row);
    }
    return grid.markdown();
  }

  private String ratios() {
    Grid grid =
        new Grid(
            List.of(
                "Tidemark's time over that of",
                "the faster of delta and iceberg",
                "iceberg-jdbc",
                "limit"));
    for (Workload workload : options.workloads()) {
      grid.add(
          List.of(
              workload.title,
              ratio(workload, Contender.DELTA, Contender.ICEBERG),
              ratio(workload, Contender.ICEBERG_JDBC),
              ratio(workload, Contender.LIMIT)));
    }
    return grid.markdown();
  }

  private String publishing() {
    Grid grid =
        new Grid(
            List.of(
                "By default",
                "Time over magic's",
                "Window, ms",
                "Magic's window",
                "Window with publish=write"));
    Function<Sample, Number> window = sample -> sample.timing().windowMillis();
    for (Workload workload : options.workloads()) {
      if (workload.isOneWrite() || workload == Workload.CONCURRENT) {
        List<String> row =
            new ArrayList<>(
                List.of(workload.title, ratioOf(Contender.TIDEMARK, workload, Contender.MAGIC)));
        for (Contender each :
            List.of(Contender.TIDEMARK, Contender.MAGIC, Contender.TIDEMARK_WRITE)) {
          row.add(workload.isOneWrite() ? cell(each, workload, window) : "");
        }
        grid.add(row);
      }
    }
    return grid.markdown();
  }

  private String ratio(Workload workload, Contender... others) {
    return ratioOf(Contender.TIDEMARK, workload, others);
  }

  private String ratioOf(Contender own, Workload workload, Contender... others) {
    Optional<Long> fastest =
        Arrays.stream(others)
            .flatMap(other -> median(other, workload).stream())
            .map(Sample::millis)
            .min(Long::compare);
    return median(own, workload)
        .flatMap(ours -> fastest.map(theirs -> Timing.ratio(ours.millis(), theirs)))
        .orElse("");
  }

  private List<Sample> runs(Contender contender, Workload workload) {
    return samples.stream()
        .filter(sample -> sample.contender() == contender && sample.workload() == workload)
        .toList();
  }
}
