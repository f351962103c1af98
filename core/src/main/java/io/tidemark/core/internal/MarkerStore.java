package io.tidemark.core.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.core.internal.codec.MarkerReader;
import io.tidemark.core.internal.codec.MarkerWriter;
import io.tidemark.core.internal.codec.RecordSummary;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.MarkerBody;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.StartedMarker;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Reads and writes single markers. It guarantees that {@link #decide} returns the record that is in
 * force, or else says that it cannot tell, and that a marker which has vanished is no error.
 *
 * <p>It leaves to its callers which markers to read, in which order, and whether a transaction may
 * commit or be aborted. That only one of two racing records wins is the promise of {@link
 * FileIO#putIfAbsent}.
 */
public final class MarkerStore {
  private static final int ATTEMPTS = 5;

  /** With fewer records than this, reading each is as quick as reading their summary. */
  private static final int MANY_RECORDS = 8;

  private static final Duration FIRST_BACKOFF = Duration.ofMillis(50);

  private static final long MAX_CACHE_BYTES = 512L << 20;
  private static final int BYTES_PER_CACHE_ENTRY = 1024;

  private final FileIO io;
  private final Environment environment;
  private final Cache<FileInfo, MarkerBody> cache;

  MarkerStore(FileIO io, Environment environment, Cache<FileInfo, MarkerBody> cache) {
    this.io = io;
    this.environment = environment;
    this.cache = cache;
  }

  /**
   * A cache of parsed markers. Its key holds the length and the time, so a marker that a person has
   * restored is read again.
   */
  static Cache<FileInfo, MarkerBody> newCache() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(Math.min(MAX_CACHE_BYTES, Runtime.getRuntime().maxMemory() / 8))
        .weigher(
            (FileInfo marker, MarkerBody body) ->
                (int) Math.min(Integer.MAX_VALUE, BYTES_PER_CACHE_ENTRY + 2 * marker.length()))
        .build();
  }

  /**
   * Reads a listed {@code _started_}. Empty if the marker has vanished, or is Databricks's empty
   * file.
   */
  public Optional<StartedMarker> readStarted(FileInfo marker) throws IOException {
    return read(marker).filter(StartedMarker.class::isInstance).map(StartedMarker.class::cast);
  }

  /** Reads a listed marker. Empty if it has vanished or has no bytes. */
  public Optional<MarkerBody> read(FileInfo marker) throws IOException {
    if (marker.length() == 0 || !marker.isFile()) {
      return Optional.empty();
    }
    MarkerBody body = cache.getIfPresent(marker);
    if (body == null && FileNames.isStarted(marker.name())) {
      body = cache.getIfPresent(atAnyTime(marker.location(), marker.length()));
    }
    if (body == null) {
      try {
        body = MarkerReader.read(io.newInputFile(marker.location(), marker.length()));
      } catch (FileNotFoundException | NoSuchFileException vanished) {
        return Optional.empty();
      }
      if (!mayBeSwapped(marker, body)) {
        cache.put(marker, body);
      }
    }
    return Optional.of(body);
  }

  /**
   * Fills the cache from a root's summary, so that these listed records cost no request each. A
   * copy counts only if its name, length and time are the listed ones ({@code
   * ReaderRulesTest#summaryByNameAndTime}).
   */
  public void recall(FileInfo summary, Collection<FileInfo> records) throws IOException {
    long newestMs = RecordSummary.newestMs(summary);
    List<FileInfo> unknown =
        records.stream()
            .filter(each -> each.modifiedMs() <= newestMs && cache.getIfPresent(each) == null)
            .toList();
    if (unknown.size() < environment.threshold(MANY_RECORDS)) {
      return;
    }
    Map<FileInfo, byte[]> copies = RecordSummary.read(io, summary);
    for (FileInfo marker : unknown) {
      byte[] copy = copies.get(marker);
      try {
        if (copy != null
            && MarkerReader.read(marker.location(), new ByteArrayInputStream(copy))
                instanceof CommitRecord record) {
          cache.put(marker, record);
        }
      } catch (CorruptMarkerException e) {
        // Whoever needs this record will read the marker itself, and report the damage.
      }
    }
  }

  /**
   * Whether a marker must stay out of the cache. One transaction's markers in two partitions often
   * have the same name, length and time. If a user renames one partition to the other's name, the
   * cache would return the wrong body. On an object store a rename gives a new time, so there the
   * cache is safe.
   */
  private boolean mayBeSwapped(FileInfo marker, MarkerBody body) throws IOException {
    boolean isOfRoot =
        body instanceof CommitRecord
            || (body instanceof StartedMarker started && started.dir().isEmpty());
    return !isOfRoot && !io.hasFlatListing(Locations.parent(marker.location()));
  }

  /** Asks the store for a transaction's record. */
  public Optional<Decision> find(TransactionKey key) throws IOException {
    Optional<FileInfo> file = io.stat(key.recordLocation());
    if (file.isPresent() && read(file.get()).orElse(null) instanceof CommitRecord record) {
      return Optional.of(new Decision(key, record, file.get()));
    }
    return Optional.empty();
  }

  /** Makes sure that a directory has the transaction's {@code _started_}. */
  public void mark(String directory, String id, StartedMarker body) throws IOException {
    String location = Locations.child(directory, FileNames.started(id));
    if (put(location, MarkerWriter.content(body)) && body.dir().isEmpty()) {
      cache.put(atAnyTime(location, MarkerWriter.sizeInBytes(body)), body);
    }
  }

  /**
   * The cache's key for a root's {@code _started_} that this process wrote. Heartbeats change that
   * marker's time but never its body, so the transaction's own snapshot need not fetch it.
   */
  private static FileInfo atAnyTime(String location, long length) {
    return FileInfo.file(location, length, -1);
  }

  /**
   * Writes a local marker: a directory's own copy of its entry in a record. Returns false if the
   * directory had one already.
   */
  public boolean rollForward(String directory, String id, RecordEntry entry) throws IOException {
    return put(Locations.child(directory, FileNames.committed(id)), MarkerWriter.content(entry));
  }

  /** Overwrites a marker that is empty or damaged. The caller must be its only writer. */
  public void replace(String location, MarkerBody body) throws IOException {
    try (OutputStream out = io.newOutputFile(location).createOrOverwrite()) {
      MarkerWriter.content(body).writeTo(out);
    }
  }

  /** Notes that the files which a transaction removed from a directory have been deleted. */
  public void markCleared(String directory, String id) throws IOException {
    putEmpty(Locations.child(directory, FileNames.cleared(id)));
  }

  /** Makes sure that an empty file exists. Its name carries all of its meaning. */
  public void putEmpty(String location) throws IOException {
    put(location, out -> {});
  }

  /** Makes sure that a file exists. Every writer of this location must give the same text. */
  public void putText(String location, String text) throws IOException {
    put(location, out -> out.write(text.getBytes(UTF_8)));
  }

  /**
   * The commit info in a transaction's root {@code _started_}, or none once that marker is gone.
   */
  public CommitInfo commitInfoOf(TransactionKey key) throws IOException {
    Optional<FileInfo> marker = io.stat(key.heartbeatLocation());
    return marker.isEmpty()
        ? CommitInfo.NONE
        : readStarted(marker.get()).map(StartedMarker::commitInfo).orElse(CommitInfo.NONE);
  }

  /**
   * The commit point. Proposes a record, and returns the record in force, which may be another
   * process's: a commit and an abort race for the same name, and the first put wins.
   *
   * @param inTime asked before each write: once markers may have been retired, an absent record no
   *     longer means that the transaction is open
   * @throws CommitStateUnknownException if the proposal may or may not take effect
   */
  public CommitRecord decide(TransactionKey key, CommitRecord proposal, BooleanSupplier inTime) {
    Exception failure = new IOException("the time allowed for it had passed");
    for (int attempt = 0; attempt < ATTEMPTS && inTime.getAsBoolean(); attempt++) {
      try {
        if (io.putIfAbsent(key.recordLocation(), MarkerWriter.content(proposal))) {
          return proposal;
        }
        failure = new IOException("a file is in its place, but holds no record");
      } catch (IOException | RuntimeException e) {
        failure = e;
      }
      try {
        // The store's client may have retried a put that had succeeded, and so report "exists" for
        // our own record. Only reading the record tells who won.
        Optional<Decision> found = find(key);
        if (found.isPresent()) {
          return found.get().record();
        }
        backOff(attempt);
      } catch (IOException | RuntimeException e) {
        failure = e;
      }
    }
    throw unknown(key, failure);
  }

  /**
   * Writes a marker other than a record. Finding it there already is success, because every writer
   * of such a marker writes the same bytes.
   */
  private boolean put(String location, FileIO.Content content) throws IOException {
    Stopwatch spent = new Stopwatch(environment);
    for (int attempt = 0; ; attempt++) {
      try {
        return io.putIfAbsent(location, content);
      } catch (AccessDeniedException e) {
        throw e;
      } catch (IOException e) {
        if (attempt > 0) { // One retry is enough, since the store's client retries too.
          throw e;
        }
        backOff(attempt);
        // While the put hung, the transaction may have committed and been retired. A retry would
        // then write a _started_ with no record, and hide the committed files. See
        // WriterRulesTest#pausedMarkIsNotRetried.
        if (spent.hasReached(Lifetimes.UNCHECKED_WRITE)) {
          throw e;
        }
      }
    }
  }

  private void backOff(int attempt) throws InterruptedIOException {
    environment.sleep(FIRST_BACKOFF.multipliedBy(1L << attempt));
  }

  private static CommitStateUnknownException unknown(TransactionKey key, Exception cause) {
    String message =
        ("Cannot tell whether transaction %s is decided: writing %s failed (%s). Nothing was"
                + " deleted. Before running the job again, settle it with `tidemark abort %s %s`,"
                + " which says so if it has committed.")
            .formatted(key.id(), key.recordLocation(), cause.getMessage(), key.root(), key.id());
    return new CommitStateUnknownException(key.id(), Text.printable(message), cause);
  }
}
