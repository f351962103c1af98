package io.tidemark.commit.internal.task;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.Uploads;
import io.tidemark.core.Uploads.Upload;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.vacuum.internal.delete.Deleter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * The files that one task attempt keeps out of sight on an object store. Each is either in memory,
 * to be handed to the driver, or in an unfinished upload.
 */
final class UnpublishedFiles {
  private final Storage storage;
  private final HandOver terms;
  private final AtomicLong bytesLeft;
  private final Map<String, Upload> uploads = new ConcurrentHashMap<>();
  private final Map<String, byte[]> inMemory = new ConcurrentHashMap<>();
  private volatile long expectedBytes;

  UnpublishedFiles(Storage storage, HandOver terms) {
    this.storage = storage;
    this.terms = terms;
    this.bytesLeft = new AtomicLong(terms.shareBytes());
    this.expectedBytes = terms.expectedBytes();
  }

  /**
   * Opens a file. A file that is unlikely to fit in memory starts its upload at once, so that the
   * store answers while the rows are being encoded.
   *
   * @param beforeUpload runs before the file's first request, if it comes to one
   */
  Uploads.Output open(String location, boolean mayHandOver, Environment.Step beforeUpload)
      throws IOException {
    Uploads store = storeOf(location);
    Environment.Task<Uploads.Output> startUpload =
        () -> {
          beforeUpload.run();
          return store.start(location);
        };
    boolean triesMemory =
        mayHandOver
            && expectedBytes < bytesLeft.get()
            && store.objectSettings().equals(Optional.of(terms.objectSettings()));
    return triesMemory ? new SmallFileOutput(bytesLeft, startUpload) : startUpload.run();
  }

  static boolean isInMemory(OutputStream out) {
    return out instanceof SmallFileOutput small && small.isInMemory();
  }

  void noteClosed(String location, Uploads.Output out, long size) {
    expectedBytes = size;
    if (out instanceof SmallFileOutput small && small.isInMemory()) {
      inMemory.put(location, small.bytes());
    } else {
      uploads.put(location, out.upload());
    }
  }

  boolean contains(String location) {
    return uploads.containsKey(location) || inMemory.containsKey(location);
  }

  /** Brings a closed file to its final place. */
  void publish(String location) throws IOException {
    byte[] bytes = inMemory.get(location);
    if (bytes != null) {
      storage.io().putIfAbsent(location, out -> out.write(bytes));
    } else {
      storeOf(location).complete(requireNonNull(uploads.get(location)));
    }
    inMemory.remove(location);
    uploads.remove(location);
  }

  void discard(String location) throws IOException {
    inMemory.remove(location);
    new Deleter(storage).cancel(Stream.ofNullable(uploads.remove(location)).toList());
  }

  void discardAll() throws IOException {
    inMemory.clear();
    new Deleter(storage).cancel(uploads.values());
  }

  void addTo(WrittenFiles report) {
    uploads.values().forEach(report::add);
    inMemory.forEach(report::handOver);
  }

  private Uploads storeOf(String location) throws IOException {
    return storage.io().uploads(Locations.parent(location)).orElseThrow();
  }
}
