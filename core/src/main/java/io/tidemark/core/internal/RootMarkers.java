package io.tidemark.core.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.concurrent.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Lists a root's markers for those that write or read there. A stream can leave thousands of
 * markers in a root. Once this process has seen more than a page of them, it lists only the names
 * that a transaction needs, and lets several transactions share one round of upkeep.
 */
public final class RootMarkers {
  private static final int PAGE = 1000;

  /** Upkeep is spaced so that each transaction pays for listing a quarter of a page. */
  private static final int MARKERS_PER_TRANSACTION = PAGE / 4;

  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private final Storage storage;
  private final Cache<String, Crowd> crowds;

  /** What is remembered of a root that had more than a page of markers when it was last listed. */
  record Crowd(int markers, @Nullable Round last, AtomicInteger transactionsSince) {}

  record Round(Stopwatch age, long storeMs) {}

  /**
   * All of a root's markers, for a round of upkeep.
   *
   * @param jobs how many transactions this round stands for
   * @param previousMs the store's time at this process's previous round, if there was one
   */
  public record Listed(List<FileInfo> markers, int jobs, OptionalLong previousMs) {}

  RootMarkers(Storage storage, Cache<String, Crowd> crowds) {
    this.storage = storage;
    this.crowds = crowds;
  }

  static Cache<String, Crowd> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();
  }

  /** The markers whose names begin with one of these texts. Other markers may be included. */
  public List<FileInfo> including(String root, String... starts) throws IOException {
    if (crowds.getIfPresent(root) != null) {
      return storage
          .parallel()
          .map(List.of(starts), start -> storage.io().listMarkers(root, start))
          .stream()
          .flatMap(List::stream)
          .toList();
    }
    List<FileInfo> all = storage.io().listMarkers(root);
    if (isCrowd(all)) {
      crowds.asMap().putIfAbsent(root, new Crowd(all.size(), null, new AtomicInteger()));
    }
    return all;
  }

  /** Lists all markers for a round of upkeep. Empty if a later transaction is to do that round. */
  public Optional<Listed> forUpkeep(String root) throws IOException {
    Crowd crowd = crowds.getIfPresent(root);
    Round last = crowd == null ? null : crowd.last();
    int jobs = crowd == null ? 1 : crowd.transactionsSince().incrementAndGet();
    if (crowd != null
        && last != null
        && !last.age().hasReached(LONGEST_PAUSE)
        && jobs < crowd.markers() / storage.environment().threshold(MARKERS_PER_TRANSACTION)) {
      return Optional.empty();
    }
    List<FileInfo> all = storage.io().listMarkers(root);
    if (isCrowd(all)) {
      long storeMs = all.stream().mapToLong(FileInfo::modifiedMs).reduce(0, Math::max);
      Round round = new Round(storage.stopwatch(), storeMs);
      crowds.put(root, new Crowd(all.size(), round, new AtomicInteger()));
    } else {
      crowds.invalidate(root);
    }
    OptionalLong previousMs = last == null ? OptionalLong.empty() : OptionalLong.of(last.storeMs());
    return Optional.of(new Listed(all, jobs, previousMs));
  }

  private boolean isCrowd(List<FileInfo> markers) {
    return markers.size() > storage.environment().threshold(PAGE);
  }
}
