package io.tidemark.commit.internal;

import io.tidemark.core.internal.Storage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/**
 * Brings a job's files into sight just before its record, if it has kept them out of sight. The
 * markers still hide them.
 */
final class Publication {
  private final Storage storage;
  private final JobSpec job;
  private final WrittenFiles files;
  private final BooleanSupplier isOutOfTouch;
  private boolean isDone;

  Publication(Storage storage, JobSpec job, WrittenFiles files, BooleanSupplier isOutOfTouch) {
    this.storage = storage;
    this.job = job;
    this.files = files;
    this.isOutOfTouch = isOutOfTouch;
    this.isDone = !job.label().publishesAtCommit() || files.directories().isEmpty();
  }

  /** Does nothing the second time. */
  void run() throws IOException {
    if (isDone) {
      return;
    }
    isDone = true;
    Rivals.checkNotAborted(storage, job);
    // Deleting a directory takes its marker, and leaves its uploads.
    DirectoryMarks marks = new DirectoryMarks();
    storage.parallel().forEach(files.directories(), each -> marks.confirm(storage, job, each));
    Publishing way = Publishing.of(storage, job, job.root());
    storage.parallel().forEach(files.locations(), file -> publish(way, file));
  }

  private void publish(Publishing way, String file) throws IOException {
    // The markers of a job that was taken for dead may be retired by now.
    if (isOutOfTouch.getAsBoolean()) {
      throw new CannotCommit(Transaction.SILENT);
    }
    try {
      if (way == Publishing.BY_UPLOAD) {
        storage
            .io()
            .uploads(job.root())
            .orElseThrow()
            .complete(files.upload(file).orElseThrow(() -> new FileNotFoundException(file)));
      } else {
        storage.io().rename(way.whileWritten(file), file);
      }
    } catch (FileNotFoundException gone) {
      // The store's client may have repeated a request that had taken effect.
      if (storage.io().stat(file).isEmpty()) {
        throw new CannotCommit(
            "%s was %s while it ran, and some of its files are missing"
                .formatted(
                    way.whileWritten(file),
                    way == Publishing.BY_UPLOAD
                        ? "an upload that was cancelled"
                        : "deleted or moved"));
      }
    }
  }
}
