package io.tidemark.core.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.concurrent.BoundedFileIO;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Parallel;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.io.CustomFileIO;
import io.tidemark.core.internal.io.FileIOs;
import io.tidemark.core.internal.marker.MarkerBody;
import io.tidemark.core.internal.settings.SettingKeys;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;

/**
 * Everything that protocol code is handed: a store, and the {@link Environment} that it runs in.
 * Protocol code has no other way to a store, a clock or a thread, so the simulation can run the
 * real code.
 */
public final class Storage {

  private static final Cache<FileInfo, MarkerBody> SHARED_MARKERS = MarkerStore.newCache();
  private static final Cache<String, RootMarkers.Crowd> SHARED_CROWDS = RootMarkers.newCache();
  private static final Cache<Object, Boolean> SHARED_LISTINGS = newListingCache();

  private final FileIO io;
  private final Class<?> ioClass;
  private final Environment environment;

  private final MarkerStore markerStore;
  private final RootMarkers roots;
  private final Cache<Object, Boolean> listings;

  /** A storage that shares no cache with any other. */
  public Storage(FileIO io, Environment environment) {
    this(io, environment, MarkerStore.newCache(), RootMarkers.newCache(), newListingCache());
  }

  private Storage(
      FileIO io,
      Environment environment,
      Cache<FileInfo, MarkerBody> markers,
      Cache<String, RootMarkers.Crowd> crowds,
      Cache<Object, Boolean> listings) {
    this.io = environment.bound(io);
    FileIO unbounded = io instanceof BoundedFileIO bounded ? bounded.delegate() : io;
    this.ioClass =
        (unbounded instanceof CustomFileIO named ? named.delegate() : unbounded).getClass();
    this.environment = environment;

    this.markerStore = new MarkerStore(this.io, environment, markers);
    this.roots = new RootMarkers(this, crowds);
    this.listings = listings;
  }

  /** The configured store, with the caches that the whole JVM shares. */
  public static Storage of(Configuration conf) {
    SettingKeys.warnOfIgnored(conf);
    return ofTask(conf);
  }

  /** As {@link #of}, but without the search for misspelt settings, which the driver has done. */
  public static Storage ofTask(Configuration conf) {
    return new Storage(
        FileIOs.forWriting(FileIOs.loadChecked(conf), conf),
        Environment.system(),
        SHARED_MARKERS,
        SHARED_CROWDS,
        SHARED_LISTINGS);
  }

  public FileIO io() {
    return io;
  }

  /** The class of the store itself, without the wrappers that {@link #io} may have. */
  public Class<?> ioClass() {
    return ioClass;
  }

  public Environment environment() {
    return environment;
  }

  public Parallel parallel() {
    return new Parallel(environment);
  }

  public MarkerStore markerStore() {
    return markerStore;
  }

  public RootMarkers roots() {
    return roots;
  }

  private static Cache<Object, Boolean> newListingCache() {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();
  }

  /** Has the selections whose latest listing was small. */
  public Map<Object, Boolean> smallListings() {
    return listings.asMap();
  }

  public Stopwatch stopwatch() {
    return new Stopwatch(environment);
  }

  /** A random transaction id: a positive decimal below 2^63. */
  public String newId() {
    return Long.toString(Math.max(1, environment.randomLong() >>> 1));
  }

  /** Deletes files of one store in any order, and returns those that failed. */
  public Map<String, IOException> delete(Collection<String> files) throws IOException {
    Map<String, IOException> failures = new TreeMap<>();
    parallel().map(deleteBatches(files), io::deleteFiles).forEach(failures::putAll);
    return failures;
  }

  /** Splits files into the groups that one delete request can take. */
  public List<List<String>> deleteBatches(Collection<String> files) throws IOException {
    List<String> all = List.copyOf(files);
    List<List<String>> batches = new ArrayList<>();
    int size = all.isEmpty() ? 1 : Math.max(1, io.deleteBatchSize(all.get(0)));
    for (int from = 0; from < all.size(); from += batches.get(batches.size() - 1).size()) {
      batches.add(all.subList(from, from + Math.min(size, all.size() - from)));
    }
    return batches;
  }

  /** For the benchmark, which measures reads as a new process would make them. */
  static void forgetMarkers() {
    SHARED_MARKERS.invalidateAll();
    SHARED_LISTINGS.invalidateAll();
    SHARED_CROWDS.invalidateAll();
  }

  /** Lists a whole tree, hidden names included, and keeps only the wanted entries in memory. */
  public List<FileInfo> findBelow(String directory, Predicate<FileInfo> isWanted)
      throws IOException {
    List<FileInfo> found = new ArrayList<>();
    io().listPrefix(
            directory,
            entry -> {
              if (isWanted.test(entry)) {
                found.add(entry);
              }
            });
    return found;
  }
}
