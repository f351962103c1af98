package io.tidemark.commit.internal;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Stopwatch;
import io.tidemark.core.internal.Storage;
import io.tidemark.read.internal.snapshot.Listing;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Makes sure that a job's files are still there: anybody can delete a directory while it runs. A
 * {@link Publication} finds that out by itself.
 */
final class OutputCheck {
  /** Where requests are dear, a quicker append is not checked. */
  private static final Duration QUICK_JOB = Duration.ofSeconds(5);

  /** A listing is given up for single requests after a page, and so many names for each file. */
  private static final int PAGE = 1000;

  private static final int NAMES_PER_FILE = 10;

  /** From this many files on, listing their directory costs less than asking for each. */
  private static final int MANY_FILES = 100;

  private static final int MAX_NAMED = 3;

  private OutputCheck() {}

  static void ofAppend(Storage storage, JobSpec job, WrittenFiles written, Stopwatch age)
      throws IOException {
    if (job.label().publishesAtCommit()
        || (!age.hasReached(QUICK_JOB) && !Locations.isDiskOrHdfs(job.root()))) {
      return;
    }
    Set<String> unseen = ConcurrentHashMap.newKeySet();
    unseen.addAll(written.locations());
    if (unseen.size() > 1 && storage.io().hasFlatListing(job.output())) {
      BoundedListing.of(
          storage.io(),
          job.output(),
          PAGE + (long) NAMES_PER_FILE * unseen.size(),
          file -> unseen.remove(file.location()));
    }
    Map<String, Long> counts =
        unseen.stream().collect(groupingBy(Locations::parent, TreeMap::new, Collectors.counting()));
    counts.values().removeIf(count -> count < MANY_FILES);
    storage
        .parallel()
        .forEach(
            counts.keySet(),
            directory ->
                storage
                    .io()
                    .listDirectory(directory)
                    .forEach(file -> unseen.remove(file.location())));
    require(storage, new TreeSet<>(unseen), written);
  }

  /** An overwrite has listed its directories already. */
  static void ofOverwrite(Storage storage, JobSpec job, Listing listing, WrittenFiles written)
      throws IOException {
    if (job.label().publishesAtCommit()) {
      return;
    }
    require(
        storage,
        written.locations().stream().filter(file -> listing.file(file) == null).toList(),
        written);
  }

  private static void require(Storage storage, Collection<String> unseen, WrittenFiles written)
      throws IOException {
    List<String> missing =
        storage
            .parallel()
            .map(
                unseen,
                file ->
                    storage.io().stat(file).isPresent()
                        ? Optional.<String>empty()
                        : Optional.of(file))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    if (!missing.isEmpty()) {
      throw new CannotCommit(
          "%d of its %d files were deleted or moved while it ran, and are missing: %s%s"
              .formatted(
                  missing.size(),
                  written.locations().size(),
                  missing.stream().limit(MAX_NAMED).collect(joining(", ")),
                  missing.size() > MAX_NAMED ? " and more" : ""));
    }
  }
}
