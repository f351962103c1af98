package io.tidemark.core.internal.concurrent;

import io.tidemark.core.FileIO;
import io.tidemark.core.InputFile;
import io.tidemark.core.OutputFile;
import io.tidemark.core.SeekableInputStream;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.concurrent.SharedQuota.Share;
import io.tidemark.core.internal.io.ArrayInput;
import io.tidemark.core.internal.io.FileHandles;
import io.tidemark.core.internal.io.ForwardingFileIO;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.Cleaner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes each request in one of its store's {@link RequestSlots}. */
public final class BoundedFileIO extends ForwardingFileIO {

  private BoundedFileIO(FileIO io) {
    super(io);
  }

  /**
   * Bounds a store, unless it wraps a bounded one already. Such a decorator may wait for other
   * threads' requests, and must not hold a slot while it does.
   */
  static FileIO of(FileIO io) {
    for (FileIO each = io; each instanceof ForwardingFileIO outer; each = outer.delegate()) {
      if (each instanceof BoundedFileIO) {
        return io;
      }
    }
    return new BoundedFileIO(io);
  }

  @Override
  public InputFile newInputFile(String location) {
    return bounded(super.newInputFile(location));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return bounded(super.newInputFile(location, length));
  }

  private static InputFile bounded(InputFile file) {
    return new FileHandles.Input(
        file.location(), () -> RequestSlots.run(file.location(), file::length), () -> open(file));
  }

  private static SeekableInputStream open(InputFile file) throws IOException {
    Share slot = RequestSlots.take(file.location());
    try {
      return new Input(file.newStream(), slot);
    } catch (Throwable e) {
      slot.close();
      throw e;
    }
  }

  /** Data files take no slot: they stay open for long, and the engine bounds its own tasks. */
  @Override
  public OutputFile newOutputFile(String location) {
    OutputFile file = super.newOutputFile(location);
    return Locations.name(location).startsWith("_")
        ? new FileHandles.Output(
            location,
            () -> new Output(location, RequestSlots.run(location, file::createOrOverwrite)))
        : file;
  }

  @Override
  protected <T> T request(String location, Environment.Task<T> call) throws IOException {
    return RequestSlots.run(location, call);
  }

  @Override
  public Optional<Uploads> uploads(String directory) throws IOException {
    return super.uploads(directory).map(BoundedUploads::new);
  }

  @Override
  public Map<String, IOException> deleteFiles(List<String> locations) {
    if (locations.isEmpty()) {
      return Map.of();
    }
    try {
      return request(locations.get(0), () -> super.deleteFiles(locations));
    } catch (IOException interrupted) {
      Map<String, IOException> failures = new LinkedHashMap<>();
      locations.forEach(location -> failures.put(location, interrupted));
      return failures;
    }
  }

  /** An open stream holds a connection, so it keeps its slot until it is closed. */
  private static final class Input extends ArrayInput {
    /** Frees the slot of a stream that a library drops without closing it. */
    private static final Cleaner DROPPED = Cleaner.create();

    private final SeekableInputStream in;
    private final Cleaner.Cleanable slot;

    Input(SeekableInputStream in, Share slot) {
      this.in = in;
      this.slot = DROPPED.register(this, slot::close);
    }

    @Override
    public long position() throws IOException {
      return in.position();
    }

    @Override
    public void seek(long position) throws IOException {
      in.seek(position);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return in.read(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      try {
        in.close();
      } finally {
        slot.clean();
      }
    }
  }

  /** An object store is sent a small file when the file is closed, so closing takes a slot. */
  private static final class Output extends FilterOutputStream {
    private final String location;

    Output(String location, OutputStream out) {
      super(out);
      this.location = location;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      RequestSlots.send(location, out::close);
    }
  }

  /** The parts of an upload are data, so they take no slot. */
  private record BoundedUploads(Uploads uploads) implements Uploads {
    @Override
    public boolean canStart() {
      return uploads.canStart();
    }

    @Override
    public Optional<String> objectSettings() {
      return uploads.objectSettings();
    }

    @Override
    public Uploads.Output start(String location) throws IOException {
      return uploads.start(location);
    }

    @Override
    public void complete(Upload upload) throws IOException {
      RequestSlots.send(upload.location(), () -> uploads.complete(upload));
    }

    @Override
    public void cancel(Upload upload) throws IOException {
      RequestSlots.send(upload.location(), () -> uploads.cancel(upload));
    }

    @Override
    public List<Upload> below(String directory) throws IOException {
      return RequestSlots.run(directory, () -> uploads.below(directory));
    }
  }
}
