package io.tidemark.core.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.core.internal.concurrent.Stopwatch;

/**
 * What this process remembers of its latest listing of some directories.
 *
 * @param digest stands for all the names that the listing held
 * @param age was started before the listing
 */
public record SeenListing(String digest, Stopwatch age) {
  static Cache<Object, SeenListing> newCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();
  }
}
