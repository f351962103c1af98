package io.tidemark.benchmark;

import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.S3Request.Kind;
import io.tidemark.it.fixtures.TestDir;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.ToLongFunction;

/** The time and the S3 requests that some work took. */
record Timing(long millis, RequestLog requests) {
  /** Delays requests only meanwhile, so that setting up and checking stay quick. */
  static Timing of(TestDir dir, Duration delay, Runnable work) {
    Minio.proxy().setDelay(delay);
    try (RequestLog requests = dir.record()) {
      return new Timing(millisOf(work), requests);
    } finally {
      Minio.proxy().setDelay(Duration.ZERO);
    }
  }

  /**
   * For how long a reader that lists the directory could see neither the old data files nor the new
   * ones, whole.
   */
  long windowMillis() {
    Set<Kind> changes =
        EnumSet.of(Kind.PUT, Kind.COPY, Kind.MULTIPART_COMPLETE, Kind.DELETE, Kind.BULK_DELETE);
    LongSummaryStatistics times =
        requests.requests().stream()
            .filter(request -> changes.contains(request.kind()))
            .filter(
                request ->
                    request.keys().stream()
                        .anyMatch(
                            key ->
                                (key.endsWith(".parquet") || key.endsWith(".txt"))
                                    && !key.contains("/_")))
            .mapToLong(S3Request::arrivalNanos)
            .summaryStatistics();
    return times.getCount() == 0 ? 0 : (times.getMax() - times.getMin()) / 1_000_000;
  }

  static long millisOf(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1_000_000;
  }

  static String ratio(long millis, long otherMillis) {
    return String.format(Locale.ROOT, "%.2f", millis / (double) otherMillis);
  }

  /** Of an even number, the slower of the middle two. */
  static <T> T median(List<T> runs, ToLongFunction<T> millis) {
    return runs.stream().sorted(Comparator.comparingLong(millis)).toList().get(runs.size() / 2);
  }
}
