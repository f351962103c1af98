package io.tidemark.vacuum.internal.delete;

import io.tidemark.core.internal.Activity;
import io.tidemark.core.internal.LazyList;
import io.tidemark.core.internal.Text;
import io.tidemark.vacuum.DeleteFailedException;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Result.DeletedFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Collects the outcome of an action. */
public final class Report {
  private final List<List<Result.DeletedFile>> deleted = new ArrayList<>();
  private final Map<String, IOException> failures = new TreeMap<>();
  private final List<String> aborted = new ArrayList<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private long strangers;

  private record Outcome(
      List<DeletedFile> files,
      List<String> abortedTransactions,
      List<String> warnings,
      long strangers)
      implements Result {}

  public synchronized void warn(String warning) {
    warnings.add(Text.printable(warning));
  }

  /** Throws if any delete failed. */
  public void check() throws DeleteFailedException {
    if (!failures.isEmpty()) {
      throw new DeleteFailedException(result(), failures);
    }
  }

  /** As {@link #finish}, for a vacuum that has really run, and so counts in {@link Activity}. */
  public Result finishVacuum() throws DeleteFailedException {
    Result result = result();
    Activity.VACUUMED_FILES.add(result.files().size());
    Activity.VACUUMED_BYTES.add(result.files().stream().mapToLong(DeletedFile::bytes).sum());
    check();
    return result;
  }

  public Result finish() throws DeleteFailedException {
    check();
    return result();
  }

  void deleted(DeletedFile file) {
    deleted(List.of(file));
  }

  /** The list may be lazy, and is not copied. */
  synchronized void deleted(List<Result.DeletedFile> files) {
    deleted.add(files);
  }

  void failed(Map<String, IOException> causes) {
    failures.putAll(causes);
  }

  synchronized void aborted(String id) {
    aborted.add(id);
  }

  void left(long moreStrangers) {
    strangers += moreStrangers;
  }

  private synchronized Result result() {
    List<Result.DeletedFile> all = LazyList.concat(deleted);
    // Indexes are sorted in place of the files, which are made only when asked for. Of a file that
    // was reported twice, the later report counts.
    Comparator<Integer> byLocation = Comparator.comparing(index -> all.get(index).location());
    List<Integer> sorted = IntStream.range(0, all.size()).boxed().sorted(byLocation).toList();
    int[] distinct =
        IntStream.range(0, sorted.size())
            .filter(
                i ->
                    i + 1 == sorted.size()
                        || byLocation.compare(sorted.get(i), sorted.get(i + 1)) != 0)
            .map(sorted::get)
            .toArray();
    return new Outcome(
        new LazyList<>(distinct.length, i -> all.get(distinct[i])),
        aborted.stream().sorted().toList(),
        List.copyOf(warnings),
        strangers);
  }
}
