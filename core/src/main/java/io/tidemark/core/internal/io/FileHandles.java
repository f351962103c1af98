package io.tidemark.core.internal.io;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.InputFile;
import io.tidemark.core.OutputFile;
import io.tidemark.core.SeekableInputStream;
import io.tidemark.core.internal.concurrent.Environment.Task;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.zip.CRC32C;

/**
 * Makes {@link InputFile}s and {@link OutputFile}s out of lambdas, and moves small files' bytes.
 */
public final class FileHandles {
  /** How much of a file {@link #checksumOfTail} reads. */
  public static final int TAIL_BYTES = 64 << 10;

  private FileHandles() {}

  /** An input file that runs {@code lookUp} for its length and {@code open} for a stream. */
  public record Input(String location, Task<Long> lookUp, Task<SeekableInputStream> open)
      implements InputFile {
    @Override
    public long length() throws IOException {
      return lookUp.run();
    }

    @Override
    public SeekableInputStream newStream() throws IOException {
      return open.run();
    }
  }

  /** An output file that runs {@code create} for a stream. */
  public record Output(String location, Task<OutputStream> create) implements OutputFile {
    @Override
    public OutputStream createOrOverwrite() throws IOException {
      return create.run();
    }
  }

  /** At most {@code limit} bytes from the start of a file. Empty if the file is absent. */
  public static Optional<byte[]> readStart(InputFile file, int limit) throws IOException {
    try (InputStream in = file.newStream()) {
      return Optional.of(in.readNBytes(limit));
    } catch (FileNotFoundException | NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  /**
   * For a store whose streams cannot be aborted: no stream is opened until the content is whole.
   */
  public static byte[] bytesOf(FileIO.Content content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    content.writeTo(bytes);
    return bytes.toByteArray();
  }

  /**
   * The CRC-32C of a file's last 64 KiB, which tells files of one size apart with one small read.
   * Parquet, ORC and gzip all end in bytes that depend on the whole file. Empty if the file is
   * gone.
   */
  public static OptionalLong checksumOfTail(FileIO io, FileInfo file) throws IOException {
    CRC32C sum = new CRC32C();
    try (SeekableInputStream in = io.newInputFile(file.location(), file.length()).newStream()) {
      if (file.length() > TAIL_BYTES) {
        in.seek(file.length() - TAIL_BYTES);
      }
      sum.update(in.readNBytes(TAIL_BYTES));
    } catch (FileNotFoundException | NoSuchFileException gone) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(sum.getValue());
  }
}
