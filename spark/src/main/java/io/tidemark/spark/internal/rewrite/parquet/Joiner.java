package io.tidemark.spark.internal.rewrite.parquet;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.functional.CallableRaisingIOE;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Type;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.schema.MessageType;

/**
 * Joins neighbouring row groups into one, page by page and without decoding a value. A row group
 * that it cannot join to a neighbour is copied as it is. It holds one new row group in memory.
 *
 * <p>It joins only what loses nothing that a scan goes by. Row groups must have page indexes, which
 * keep their finer bounds, and neither Bloom filters nor a stated order.
 */
final class Joiner implements AutoCloseable {
  /** The codecs that every Spark has, and on whose framing all readers agree. */
  private static final Set<CompressionCodec> CODECS =
      Set.of(
          CompressionCodec.UNCOMPRESSED,
          CompressionCodec.SNAPPY,
          CompressionCodec.GZIP,
          CompressionCodec.ZSTD,
          CompressionCodec.LZ4_RAW);

  private record Part(ParquetInput file, RowGroup group) {}

  private final ParquetOutput output;
  private final List<ColumnDescriptor> columns;
  private final long wantedBytes;
  private final long maxBytes;
  private final CodecFactory codecs;
  private final List<Part> parts = new ArrayList<>();
  private long bytes;

  Joiner(
      ParquetOutput output,
      MessageType schema,
      Configuration conf,
      long wantedBytes,
      long maxBytes) {
    this.output = output;
    this.columns = schema.getColumns();
    this.wantedBytes = wantedBytes;
    this.maxBytes = maxBytes;
    this.codecs = new CodecFactory(conf, ParquetOutputFormat.getPageSize(conf));
  }

  /** The file may be closed before the row group is written. */
  void add(ParquetInput file, RowGroup group) throws IOException {
    long size = ParquetInput.sizeOf(group);
    if (!parts.isEmpty()
        && (bytes + size / 2 > wantedBytes
            || bytes + size > maxBytes
            || !mayFollow(parts.get(parts.size() - 1).group(), group))) {
      flush();
    }
    parts.add(new Part(file, group));
    bytes += size;
  }

  /** Writes what is held back. */
  void flush() throws IOException {
    if (parts.size() < 2 || !join()) {
      for (Part part : parts) {
        try (ParquetInput file = part.file()) {
          output.copy(file, part.group());
        }
      }
    }
    parts.clear();
    bytes = 0;
  }

  @Override
  public void close() {
    codecs.release();
  }

  /** False, with nothing written, if a part turns out not to be as its footer describes it. */
  private boolean join() throws IOException {
    // Each file is read from start to end, since a request for each column would be slow.
    List<List<JoinedColumn.Chunk>> byColumn = new ArrayList<>();
    columns.forEach(column -> byColumn.add(new ArrayList<>()));
    RowGroup joined = new RowGroup(new ArrayList<>(), 0, 0);
    for (Part part : parts) {
      try (ParquetInput file = part.file()) {
        for (int i = 0; i < columns.size(); i++) {
          int index = i;
          Optional<JoinedColumn.Chunk> chunk =
              file.reading(
                  () -> JoinedColumn.Chunk.read(file, part.group(), index, columns.get(index)));
          if (chunk.isEmpty()) {
            return false;
          }
          byColumn.get(i).add(chunk.get());
        }
      }
      joined.setNum_rows(joined.getNum_rows() + part.group().getNum_rows());
    }
    ByteArrayOutputStream indexes = new ByteArrayOutputStream();
    for (int i = 0; i < columns.size(); i++) {
      ColumnChunk column =
          new JoinedColumn(columns.get(i), byColumn.get(i), output, codecs).write(indexes);
      byColumn.get(i).clear();
      joined.addToColumns(column);
      joined.setTotal_byte_size(
          joined.getTotal_byte_size() + column.getMeta_data().getTotal_uncompressed_size());
    }
    long[] starts = joined.getColumns().stream().mapToLong(ParquetInput::startOf).toArray();
    output.add(
        joined, starts, FileBytes.ofTail(0, indexes.toByteArray()), CallableRaisingIOE::apply);
    return true;
  }

  private boolean mayFollow(RowGroup earlier, RowGroup later) {
    if (!isJoinable(earlier) || !isJoinable(later)) {
      return false;
    }
    for (int i = 0; i < columns.size(); i++) {
      ColumnMetaData before = earlier.getColumns().get(i).getMeta_data();
      ColumnMetaData after = later.getColumns().get(i).getMeta_data();
      // A writer may give up its dictionary within a chunk, but readers expect no return to it.
      boolean returnsToIds =
          dataEncodings(after).anyMatch(JoinedColumn::isOfIds)
              && !dataEncodings(before).allMatch(JoinedColumn::isOfIds);
      if (before.getCodec() != after.getCodec() || returnsToIds) {
        return false;
      }
    }
    return true;
  }

  private boolean isJoinable(RowGroup group) {
    if (group.getSorting_columnsSize() > 0 || group.getColumnsSize() != columns.size()) {
      return false;
    }
    for (int i = 0; i < columns.size(); i++) {
      ColumnChunk chunk = group.getColumns().get(i);
      ColumnMetaData pages = chunk.getMeta_data();
      boolean isPlain =
          chunk.getOffset_index_length() > 0
              && pages.getEncoding_statsSize() > 0
              && pages.getBloom_filter_offset() == 0
              && pages.getKey_value_metadataSize() == 0
              && pages.getCodec() != null
              && CODECS.contains(pages.getCodec())
              && pages.getPath_in_schema().equals(List.of(columns.get(i).getPath()))
              && (pages.getType() != Type.BOOLEAN
                  || dataEncodings(pages).noneMatch(JoinedColumn::isOfIds));
      if (!isPlain) {
        return false;
      }
    }
    return true;
  }

  private static Stream<Encoding> dataEncodings(ColumnMetaData pages) {
    return pages.getEncoding_stats().stream()
        .filter(each -> each.getPage_type() != PageType.DICTIONARY_PAGE)
        .map(PageEncodingStats::getEncoding);
  }
}
