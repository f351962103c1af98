package io.tidemark.spark.internal.lineage;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.io.FileHandles;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.zip.CRC32C;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.SeekableInputStream;

/**
 * Stores a {@link Lineage} in a Parquet file. Every query reads the footer, so the lineage lies
 * between the last row group and the footer, which only says where.
 */
public final class ParquetLineage {
  /** The footer's key. Its value is {@code <offset>,<length>} of the gzipped lineage. */
  public static final String KEY = "tidemark.lineage";

  private ParquetLineage() {}

  /**
   * Call this after the last row group, and before the writer ends the file.
   *
   * @param out the stream that the file's writer writes to
   * @return the value for {@link #KEY}
   */
  public static String write(Lineage lineage, PositionOutputStream out) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream data =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
      lineage.writeTo(data);
    }
    long offset = out.getPos();
    bytes.writeTo(out);
    return offset + "," + bytes.size();
  }

  /**
   * The lineage of any Parquet file of at most {@link Lineage#MAX_ROWS} rows. Other tools copy a
   * footer's keys into files of their own. So a stored lineage counts only under the name of a
   * merged file, with a right checksum, and for as many rows as the file has.
   */
  public static Lineage read(FileInfo file, ParquetMetadata footer, InputFile input)
      throws IOException {
    return read(
        file,
        footer,
        input.getLength(),
        (offset, length) -> {
          byte[] bytes = new byte[length];
          try (SeekableInputStream in = input.newStream()) {
            in.seek(offset);
            in.readFully(bytes);
          }
          return bytes;
        });
  }

  /** Reads a range of a file. */
  public interface Ranges {
    byte[] read(long offset, int length) throws IOException;
  }

  /** As {@link #read(FileInfo, ParquetMetadata, InputFile)}, for a file that is open already. */
  public static Lineage read(FileInfo file, ParquetMetadata footer, long fileLength, Ranges input)
      throws IOException {
    long rows = footer.getBlocks().stream().mapToLong(BlockMetaData::getRowCount).sum();
    String place = footer.getFileMetaData().getKeyValueMetaData().getOrDefault(KEY, "");
    Optional<Lineage> stored =
        FileNames.isMerged(file.name()) && place.matches("[0-9]{1,18},[0-9]{1,9}")
            ? readAt(place, fileLength, input)
            : Optional.empty();
    if (stored.isPresent() && stored.get().rows() == rows) {
      return stored.get().foundIn(file);
    }
    return Lineage.ofFirstWrite(
        file, (int) Math.min(rows, Lineage.MAX_ROWS), fingerprintOf(file, fileLength, input));
  }

  private static long fingerprintOf(FileInfo file, long fileLength, Ranges input)
      throws IOException {
    if (!FileNames.mayRecur(OriginNames.firstName(file.name()))) {
      return Lineage.NO_FINGERPRINT;
    }
    int length = (int) Math.min(fileLength, FileHandles.TAIL_BYTES);
    CRC32C sum = new CRC32C();
    sum.update(input.read(fileLength - length, length));
    return Lineage.fingerprint(fileLength, sum.getValue());
  }

  private static Optional<Lineage> readAt(String place, long fileLength, Ranges input)
      throws IOException {
    String[] numbers = place.split(",", -1);
    long offset = Long.parseLong(numbers[0]);
    int length = Integer.parseInt(numbers[1]);
    if (offset + length > fileLength) {
      return Optional.empty();
    }
    byte[] zipped = input.read(offset, length);
    // Unzipped whole, so that the checksum is checked before a byte is believed.
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(zipped))) {
      return Lineage.readFrom(new DataInputStream(new ByteArrayInputStream(in.readAllBytes())));
    } catch (ZipException | EOFException notALineage) {
      return Optional.empty();
    }
  }
}
