package io.tidemark.spark.internal.rewrite.parquet;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputDecompressor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ParquetDecodingException;
import org.jspecify.annotations.Nullable;

/** Reads the pages of one column of a row group, holding one at a time. */
final class StoredPages implements PageReader {
  private static final ParquetMetadataConverter CONVERTER = new ParquetMetadataConverter();

  private final DataInputStream in;
  private final FileBytes file;
  private final long values;
  private final BytesInputDecompressor decompressor;
  private final Statistics<?> noStatistics;
  private @Nullable DictionaryPage dictionary;
  private @Nullable PageHeader next;
  private long valuesRead;

  StoredPages(
      FileBytes file, ColumnChunk chunk, ColumnDescriptor column, CompressionCodecFactory codecs)
      throws IOException {
    ColumnMetaData pages = chunk.getMeta_data();
    this.file = file;
    this.in =
        new DataInputStream(
            file.from(ParquetInput.startOf(chunk), pages.getTotal_compressed_size()));
    this.values = pages.getNum_values();
    this.decompressor = codecs.getDecompressor(CompressionCodecName.fromParquet(pages.getCodec()));
    this.noStatistics = Statistics.createStats(column.getPrimitiveType());
    PageHeader first = Util.readPageHeader(in);
    if (first.getType() == PageType.DICTIONARY_PAGE) {
      DictionaryPageHeader header = first.getDictionary_page_header();
      dictionary =
          new DictionaryPage(
              unpack(body(first), 0, first.getUncompressed_page_size()),
              header.getNum_values(),
              CONVERTER.getEncoding(header.getEncoding()));
    } else {
      next = first;
    }
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    return dictionary;
  }

  @Override
  public long getTotalValueCount() {
    return values;
  }

  @Override
  public @Nullable DataPage readPage() {
    try {
      while (valuesRead < values) {
        PageHeader header = next == null ? Util.readPageHeader(in) : next;
        next = null;
        DataPage page = dataPage(header, body(header));
        if (page != null && page.getValueCount() > 0) {
          valuesRead += page.getValueCount();
          return page;
        }
      }
      return null;
    } catch (IOException e) {
      throw new ParquetDecodingException(e);
    }
  }

  private @Nullable DataPage dataPage(PageHeader header, byte[] body) throws IOException {
    int size = header.getUncompressed_page_size();
    if (header.getType() == PageType.DATA_PAGE) {
      DataPageHeader page = header.getData_page_header();
      return new DataPageV1(
          unpack(body, 0, size),
          page.getNum_values(),
          size,
          noStatistics,
          CONVERTER.getEncoding(page.getRepetition_level_encoding()),
          CONVERTER.getEncoding(page.getDefinition_level_encoding()),
          CONVERTER.getEncoding(page.getEncoding()));
    }
    if (header.getType() != PageType.DATA_PAGE_V2) {
      return null;
    }
    DataPageHeaderV2 page = header.getData_page_header_v2();
    int repetition = page.getRepetition_levels_byte_length();
    int levels = repetition + page.getDefinition_levels_byte_length();
    boolean isPacked =
        (!page.isSetIs_compressed() || page.isIs_compressed()) && body.length > levels;
    return DataPageV2.uncompressed(
        page.getNum_rows(),
        page.getNum_nulls(),
        page.getNum_values(),
        BytesInput.from(body, 0, repetition),
        BytesInput.from(body, repetition, levels - repetition),
        CONVERTER.getEncoding(page.getEncoding()),
        isPacked
            ? unpack(body, levels, size - levels)
            : BytesInput.from(body, levels, body.length - levels),
        noStatistics);
  }

  private byte[] body(PageHeader header) throws IOException {
    file.requireWithin(0, header.getCompressed_page_size());
    byte[] body = new byte[header.getCompressed_page_size()];
    in.readFully(body);
    requireIntact(header, body);
    return body;
  }

  /** A damaged page must not get a new checksum that vouches for it. */
  static void requireIntact(PageHeader header, byte[] body) throws IOException {
    if (header.isSetCrc() && checksum(body) != header.getCrc()) {
      throw new IOException("a page does not match its checksum");
    }
  }

  static int checksum(byte[] body) {
    CRC32 checksum = new CRC32();
    checksum.update(body);
    return (int) checksum.getValue();
  }

  private BytesInput unpack(byte[] body, int from, int size) throws IOException {
    byte[] bytes = new byte[size];
    unpack(decompressor, body, from, bytes, 0);
    return BytesInput.from(bytes);
  }

  /**
   * Fills the rest of one array from the rest of another. The columns share a decompressor, whose
   * result is lazy, so it is read at once.
   */
  static void unpack(
      BytesInputDecompressor decompressor, byte[] body, int from, byte[] into, int at)
      throws IOException {
    int size = into.length - at;
    if (size > 0) {
      BytesInput lazy =
          decompressor.decompress(BytesInput.from(body, from, body.length - from), size);
      new DataInputStream(lazy.toInputStream()).readFully(into, at, size);
    }
  }
}
