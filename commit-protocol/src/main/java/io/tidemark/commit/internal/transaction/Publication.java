package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.settings.Setting;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Brings a transaction's hidden files to their final places, just before its record. It completes
 * their uploads, writes those that were handed to the driver, or renames them.
 *
 * <p>Guarantees: only the files of winning task attempts ever show, and a transaction that learns
 * of its abort publishes no more. The caller has marked each directory, so readers with Tidemark
 * see none of the files until the record is written.
 */
record Publication(
    Storage storage,
    TransactionSpec spec,
    WrittenFiles files,
    PublishMethod method,
    Heartbeat heartbeat) {

  /** {@code besideTheLast} runs as the last file is sent, and must not wait. */
  void run(Runnable besideTheLast) throws IOException {
    AtomicInteger unsent = new AtomicInteger(files.count());
    storage
        .parallel()
        .forEach(
            files.locations(),
            file -> {
              if (unsent.decrementAndGet() == 0) {
                besideTheLast.run();
              }
              publish(file);
            });
  }

  private void publish(String file) throws IOException {
    // The driver pauses for days, a vacuum aborts the transaction and retires its markers, and the
    // driver wakes. A file that it published now would be visible to every reader.
    // See PublishingRulesTest#pausedDriverShowsNothing.
    heartbeat.requireInTouch();
    heartbeat.requireNotStopped();
    Optional<byte[]> bytes = files.handedOver(file);
    if (bytes.isPresent()) {
      storage.io().putIfAbsent(file, out -> out.write(bytes.get()));
      return;
    }
    try {
      if (method == PublishMethod.BY_UPLOAD) {
        storage
            .io()
            .uploads(spec.root())
            .orElseThrow()
            .complete(files.upload(file).orElseThrow(() -> new FileNotFoundException(file)));
      } else {
        storage.io().rename(method.whileWritten(file), file);
      }
    } catch (FileNotFoundException gone) {
      // The file may be in place already: the store's client may have repeated a request that had
      // taken effect, or a task had to write this file in place.
      if (storage.io().stat(file).isEmpty()) {
        throw new CannotCommit(
            method == PublishMethod.BY_UPLOAD
                ? "some of its files are missing: the upload of %s was cancelled while it ran, as by a lifecycle rule, by MinIO's expiry of stale uploads, or by a job with S3A's magic committer at or above that directory; stop that, or set %s=write"
                    .formatted(file, Setting.PUBLISH)
                : "some of its files were deleted or moved while it ran, and are missing, such as "
                    + file);
      }
    }
  }
}
