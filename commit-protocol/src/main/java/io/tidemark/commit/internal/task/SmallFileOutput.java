package io.tidemark.commit.internal.task;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.Uploads;
import io.tidemark.core.internal.concurrent.Environment;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a file in memory for the {@link HandOver}. If the file outgrows what is left of the
 * attempt's share, it becomes an unfinished upload after all.
 */
final class SmallFileOutput extends Uploads.Output {
  private final AtomicLong bytesLeftToAttempt;
  private final Environment.Task<Uploads.Output> startUpload;
  private ByteArrayOutputStream memory = new ByteArrayOutputStream();
  private volatile Uploads.@Nullable Output upload;
  private boolean hasEnded;

  SmallFileOutput(AtomicLong bytesLeftToAttempt, Environment.Task<Uploads.Output> startUpload) {
    this.bytesLeftToAttempt = bytesLeftToAttempt;
    this.startUpload = startUpload;
  }

  boolean isInMemory() {
    return upload == null;
  }

  byte[] bytes() {
    return memory.toByteArray();
  }

  @Override
  public void write(int b) throws IOException {
    withRoomFor(1).write(b);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    withRoomFor(length).write(bytes, offset, length);
  }

  @Override
  public void close() throws IOException {
    hasEnded = true;
    if (upload != null) {
      upload.close();
    }
  }

  @Override
  public Uploads.Upload upload() {
    return requireNonNull(upload, "The file is in memory").upload();
  }

  @Override
  public void cancel() throws IOException {
    hasEnded = true;
    if (upload != null) {
      upload.cancel();
    }
  }

  private OutputStream withRoomFor(int length) throws IOException {
    if (hasEnded) {
      throw new IOException("The stream is closed");
    }
    Uploads.Output started = upload;
    if (started != null) {
      return started;
    }
    if (bytesLeftToAttempt.addAndGet(-length) >= 0) {
      return memory;
    }
    bytesLeftToAttempt.addAndGet(length);
    started = startUpload.run();
    upload = started;
    bytesLeftToAttempt.addAndGet(memory.size());
    memory.writeTo(started);
    memory = new ByteArrayOutputStream(0);
    return started;
  }
}
