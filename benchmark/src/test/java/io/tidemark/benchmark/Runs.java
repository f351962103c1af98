package io.tidemark.benchmark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The timings of one piece of work, done several times. */
record Runs(List<Timing> all) {
  static Runs of(int count, Supplier<Timing> run) {
    return new Runs(Stream.generate(run).limit(count).toList());
  }

  Timing median() {
    return Timing.median(all, Timing::millis);
  }

  long meanMillis() {
    return Math.round(times().getAverage());
  }

  /** The fastest and the slowest, or "" for a single run. */
  String spread() {
    return all.size() < 2
        ? ""
        : String.format(Locale.ROOT, "%,d–%,d", times().getMin(), times().getMax());
  }

  String ratioTo(Runs other) {
    return Timing.ratio(median().millis(), other.median().millis());
  }

  private LongSummaryStatistics times() {
    return all.stream().mapToLong(Timing::millis).summaryStatistics();
  }

  /** Writes the median run's requests to {@code traces/} among the results. */
  void saveTrace(Path results, String name) {
    try {
      Path traces = Files.createDirectories(results.resolve("traces"));
      Files.writeString(traces.resolve(name + ".txt"), median().requests().toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
