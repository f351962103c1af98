package io.tidemark.spark.internal.rewrite.parquet;

import io.tidemark.core.internal.Text;
import io.tidemark.spark.internal.lineage.Lineage;
import io.tidemark.spark.internal.rewrite.Copier;
import io.tidemark.spark.internal.rewrite.Digest;
import io.tidemark.spark.internal.rewrite.RewriteInput;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.ParquetWriter;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Copies Parquet files in order into one, without their deleted rows, and stores their lineage.
 *
 * <p>Guarantees: it works on the stored schema, so no column and no value changes. A row group that
 * loses no row keeps its pages, unless it is tiny and has a tiny neighbour. Memory is bounded by
 * {@code parquet.block.size}, whatever the size of the files.
 *
 * @param tinyBytes neighbouring row groups below this size are encoded anew as one. Larger ones are
 *     joined, unless this is 0.
 * @param rowGroupBytes the greatest size of a new row group, unless {@code parquet.block.size} is
 *     set
 */
public record ParquetCopier(long tinyBytes, long rowGroupBytes) implements Copier {
  /**
   * For an OPTIMIZE. A scan waits for a request for each row group, so tiny ones make it slow on an
   * object store. Huge ones leave it one task for a file, and make a DELETE encode all of it anew.
   * docs/performance.md has the scans by which these sizes were chosen.
   */
  public static final ParquetCopier MERGING_TINY_ROW_GROUPS = new ParquetCopier(6 << 20, 48 << 20);

  /** For a DELETE: only the row groups that lose a row are encoded anew. */
  public static final ParquetCopier KEEPING_ROW_GROUPS =
      new ParquetCopier(0, ParquetWriter.DEFAULT_BLOCK_SIZE);

  /** What a file must share with those that it is merged with, and how many rows it has. */
  public record Footer(String signature, long rows) {}

  /** Throws an {@link UnreadableFileException} for a file that cannot be copied. */
  public static Footer inspect(RewriteInput file, Configuration conf) throws IOException {
    try (ParquetInput input = ParquetInput.open(file, conf, /* wantsRows= */ false)) {
      return new Footer(input.signature(), input.rows());
    }
  }

  @Override
  public boolean storesLineage() {
    return true;
  }

  @Override
  public boolean readsBack() {
    return false;
  }

  @Override
  public Digest copy(List<RewriteInput> files, Path target, Configuration conf) throws IOException {
    InputQueue queue = new InputQueue(files, conf);
    ParquetInput first = queue.take();
    String signature = first.signature();
    OutputStream out = target.getFileSystem(conf).create(target);
    ParquetOutput output = new ParquetOutput(out, first.footer());
    long blockSize = conf.getLong(ParquetOutputFormat.BLOCK_SIZE, rowGroupBytes);
    // Row groups that are as large as the table wants them are not tiny.
    long tiny = Math.min(tinyBytes, blockSize / 2);
    List<Lineage> lineages = new ArrayList<>();
    long wanted = tinyBytes == 0 ? blockSize : evenSize(files, blockSize);
    try (Encoder encoder = new Encoder(output, first.schema(), conf, files.size(), wanted);
        Joiner joiner =
            new Joiner(output, first.schema(), conf, wanted, tinyBytes == 0 ? 0 : blockSize)) {
      RowGroups groups = new RowGroups(output, encoder, joiner, tiny);
      for (RewriteInput file : files) {
        try (ParquetInput input = lineages.isEmpty() ? first : queue.take()) {
          if (!input.signature().equals(signature)
              || (!file.deleted().isEmpty()
                  && Integer.toUnsignedLong(file.deleted().last()) >= input.rows())) {
            throw new IOException(
                Text.format("%s changed while it was being rewritten", file.location()));
          }
          input.holdIndexes();
          lineages.add(input.lineage(file.info()).without(file.deleted()));
          groups.add(input, file.deleted());
        }
      }
      groups.end();
    } catch (FileBytes.StoreFailure e) {
      throw Objects.requireNonNull(e.getCause());
    }
    Lineage lineage = Lineage.concat(lineages);
    Digest rows = Digest.checked(lineage.rows(), output.rows(), target);
    output.end(lineage);
    out.close(); // Not after a failure: closing is what publishes a file.
    return rows;
  }

  /**
   * The size that gives the fewest row groups, all alike, so that tasks which share the file get
   * equal work. A twentieth more leaves no sliver at the end.
   */
  private static long evenSize(List<RewriteInput> files, long maxBytes) {
    long total = files.stream().mapToLong(RewriteInput::length).sum();
    long groups = (total - 1) / Math.max(1, maxBytes) + 1;
    return groups <= 1 ? maxBytes : Math.min(maxBytes, total / groups * 21 / 20);
  }

  /** Decides for each row group whether it is copied, joined, encoded anew or dropped. */
  private static final class RowGroups {
    private final ParquetOutput output;
    private final Encoder encoder;
    private final Joiner joiner;
    private final long tinyBytes;

    /** A tiny row group that is copied after all, unless the next one is tiny too. */
    private @Nullable Waiting waiting;

    private record Waiting(ParquetInput file, RowGroup group) {}

    RowGroups(ParquetOutput output, Encoder encoder, Joiner joiner, long tinyBytes) {
      this.joiner = joiner;
      this.output = output;
      this.encoder = encoder;
      this.tinyBytes = tinyBytes;
    }

    void add(ParquetInput file, RoaringBitmap deleted) throws IOException {
      long start = 0;
      for (RowGroup group : file.footer().getRow_groups()) {
        long end = start + group.getNum_rows();
        long lost = deleted.rangeCardinality(start, end);
        if (lost == 0 && file.hasTrueSizes()) {
          addWhole(file, group);
        } else if (lost < group.getNum_rows()) {
          end();
          encoder.add(
              file,
              group,
              RoaringBitmap.addOffset(
                  RoaringBitmap.and(deleted, RoaringBitmap.bitmapOfRange(start, end)), -start));
          encoder.flush();
        }
        start = end;
      }
    }

    /** Writes what is held back. */
    void end() throws IOException {
      joiner.flush();
      endTiny();
    }

    private void endTiny() throws IOException {
      encoder.flush();
      if (waiting != null) {
        try (ParquetInput file = waiting.file()) {
          output.copy(file, waiting.group());
        }
        waiting = null;
      }
    }

    private void addWhole(ParquetInput file, RowGroup group) throws IOException {
      if (ParquetInput.sizeOf(group) >= tinyBytes) {
        endTiny();
        joiner.add(file, group);
        return;
      }
      joiner.flush();
      if (waiting == null && !encoder.hasOpenGroup()) {
        waiting = new Waiting(file, group);
      } else {
        if (waiting != null) {
          try (ParquetInput earlier = waiting.file()) {
            encoder.add(earlier, waiting.group(), new RoaringBitmap());
          }
          waiting = null;
        }
        encoder.add(file, group, new RoaringBitmap());
      }
    }
  }
}
