package io.tidemark.spark.internal.rewrite.parquet;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * Writes several chunks of one column as one. Each page stays a page, with its entry in the page
 * indexes. One that holds dictionary ids gets those of a {@link JoinedDictionary}, and any other
 * keeps its bytes.
 */
final class JoinedColumn {
  /** A column of one row group, read into memory. */
  record Chunk(
      ParquetInput file,
      ColumnChunk stored,
      long rows,
      @Nullable Page dictionary,
      List<Page> pages,
      List<PageLocation> locations,
      @Nullable ColumnIndex bounds) {

    /**
     * Takes the pages as a scan does, one after another. Empty unless the footer and the page index
     * agree with them: a scan of the file may never notice that, but a join would move values to
     * other rows.
     */
    static Optional<Chunk> read(
        ParquetInput file, RowGroup group, int index, ColumnDescriptor column) throws IOException {
      ColumnChunk stored = group.getColumns().get(index);
      long start = ParquetInput.startOf(stored);
      int size = Math.toIntExact(stored.getMeta_data().getTotal_compressed_size());
      ByteArrayInputStream in = fetch(file, start, size);
      byte[] offsets =
          file.bytes().read(stored.getOffset_index_offset(), stored.getOffset_index_length());
      List<PageLocation> locations =
          Util.readOffsetIndex(new ByteArrayInputStream(offsets)).getPage_locations();
      Page dictionary = null;
      List<Page> pages = new ArrayList<>();
      List<Long> starts = new ArrayList<>();
      for (long values = 0; values < stored.getMeta_data().getNum_values(); ) {
        long offset = start + size - in.available();
        Page page = Page.read(in);
        if (offset == start && page.header().getType() == PageType.DICTIONARY_PAGE) {
          dictionary = page;
        } else if (page.values() > 0) {
          pages.add(page);
          starts.add(offset);
          values += page.values();
        } else {
          return Optional.empty();
        }
      }
      byte[] bounds =
          file.bytes().read(stored.getColumn_index_offset(), stored.getColumn_index_length());
      Chunk chunk =
          new Chunk(
              file,
              stored,
              group.getNum_rows(),
              dictionary,
              pages,
              locations,
              bounds.length == 0 ? null : Util.readColumnIndex(new ByteArrayInputStream(bounds)));
      return starts.equals(locations.stream().map(PageLocation::getOffset).toList())
              && chunk.hasTrueCounts(column.getMaxRepetitionLevel() > 0)
          ? Optional.of(chunk)
          : Optional.empty();
    }

    /** Reads no byte beyond the range, so that the next column needs no new request. */
    private static ByteArrayInputStream fetch(ParquetInput file, long start, int size)
        throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream(size);
      file.bytes().copy(start, size, bytes);
      return new ByteArrayInputStream(bytes.toByteArray());
    }

    /** A row has one value or null in a column, or at least one if the column is repeated. */
    private boolean hasTrueCounts(boolean isRepeated) {
      long values = 0;
      for (int i = 0; i < pages.size(); i++) {
        long end = i + 1 < pages.size() ? locations.get(i + 1).getFirst_row_index() : rows;
        long count = end - locations.get(i).getFirst_row_index();
        int held = pages.get(i).values();
        if (isRepeated ? count <= 0 || count > held : count != held) {
          return false;
        }
        values += held;
      }
      return values == stored.getMeta_data().getNum_values()
          && !locations.isEmpty()
          && locations.get(0).getFirst_row_index() == 0;
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  record Page(PageHeader header, byte[] body) {
    static Page read(ByteArrayInputStream in) throws IOException {
      PageHeader header = Util.readPageHeader(in);
      if (header.getCompressed_page_size() > in.available()) {
        throw new EOFException("a page is cut short");
      }
      return new Page(header, in.readNBytes(header.getCompressed_page_size()));
    }

    boolean isVersion2() {
      return header.getType() == PageType.DATA_PAGE_V2;
    }

    Encoding encoding() {
      if (header.getType() == PageType.DICTIONARY_PAGE) {
        return header.getDictionary_page_header().getEncoding();
      }
      return isVersion2()
          ? header.getData_page_header_v2().getEncoding()
          : header.getData_page_header().getEncoding();
    }

    /** Nulls count too. It is 0 for any page but a data page. */
    int values() {
      if (isVersion2()) {
        return header.getData_page_header_v2().getNum_values();
      }
      return header.getType() == PageType.DATA_PAGE
          ? header.getData_page_header().getNum_values()
          : 0;
    }

    /** How many bytes come before the compressed ones. */
    int unpackedBytes() {
      if (!isVersion2()) {
        return 0;
      }
      DataPageHeaderV2 page = header.getData_page_header_v2();
      return page.isSetIs_compressed() && !page.isIs_compressed()
          ? body.length
          : page.getRepetition_levels_byte_length() + page.getDefinition_levels_byte_length();
    }
  }

  private final ColumnDescriptor column;
  private final List<Chunk> chunks;
  private final ParquetOutput output;
  private final CompressionCodecFactory codecs;
  private final CompressionCodecName codec;
  private final JoinedDictionary dictionary;
  private final ColumnMetaData joined;
  private final List<PageLocation> locations = new ArrayList<>();

  JoinedColumn(
      ColumnDescriptor column,
      List<Chunk> chunks,
      ParquetOutput output,
      CompressionCodecFactory codecs) {
    ColumnMetaData first = chunks.get(0).stored().getMeta_data();
    this.column = column;
    this.chunks = chunks;
    this.output = output;
    this.codecs = codecs;
    this.codec = CompressionCodecName.fromParquet(first.getCodec());
    this.dictionary = new JoinedDictionary(column.getPrimitiveType());
    List<Encoding> encodings =
        chunks.stream()
            .flatMap(each -> each.stored().getMeta_data().getEncodings().stream())
            .distinct()
            .toList();
    this.joined =
        new ColumnMetaData(
            first.getType(), encodings, first.getPath_in_schema(), first.getCodec(), 0, 0, 0, 0);
    joined.setEncoding_stats(new ArrayList<>());
  }

  static boolean isOfIds(Encoding encoding) {
    return encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY;
  }

  /** Writes the pages to the output, and the page indexes to where the result says. */
  ColumnChunk write(ByteArrayOutputStream indexes) throws IOException {
    List<int[]> newIds = writeDictionary();
    joined.setData_page_offset(output.getPos());
    long rows = 0;
    for (int i = 0; i < chunks.size(); i++) {
      writePages(chunks.get(i), newIds.get(i), rows);
      rows += chunks.get(i).rows();
    }
    joined.setStatistics(JoinedBounds.statistics(column.getPrimitiveType(), chunks));
    ColumnChunk result = new ColumnChunk(0).setMeta_data(joined);
    ColumnIndex bounds = JoinedBounds.index(chunks);
    if (bounds != null) {
      int start = indexes.size();
      Util.writeColumnIndex(bounds, indexes);
      result.setColumn_index_offset(start).setColumn_index_length(indexes.size() - start);
    }
    int start = indexes.size();
    Util.writeOffsetIndex(new OffsetIndex(locations), indexes);
    return result.setOffset_index_offset(start).setOffset_index_length(indexes.size() - start);
  }

  /** Returns each chunk's new ids, which are none if it has no dictionary. */
  private List<int[]> writeDictionary() throws IOException {
    List<int[]> newIds = new ArrayList<>();
    Page last = null;
    for (Chunk chunk : chunks) {
      Page page = chunk.dictionary();
      if (page != null) {
        int count = page.header().getDictionary_page_header().getNum_values();
        newIds.add(chunk.file().reading(() -> dictionary.add(unpack(page), count)));
        last = page;
      } else {
        newIds.add(new int[0]);
      }
    }
    if (last != null) {
      last.header()
          .setDictionary_page_header(new DictionaryPageHeader(dictionary.size(), last.encoding()));
      joined.setDictionary_page_offset(output.getPos());
      // For no bytes, Parquet's compressors write nothing, which is not valid Snappy or LZ4.
      write(dictionary.size() == 0 ? last : pack(last, dictionary.page()));
    }
    return newIds;
  }

  private void writePages(Chunk chunk, int[] newIds, long rowsBefore) throws IOException {
    for (int i = 0; i < chunk.pages().size(); i++) {
      Page stored = chunk.pages().get(i);
      Page page = chunk.file().reading(() -> translate(stored, newIds));
      long start = output.getPos();
      write(page);
      long firstRow = rowsBefore + chunk.locations().get(i).getFirst_row_index();
      locations.add(new PageLocation(start, (int) (output.getPos() - start), firstRow));
      joined.setNum_values(joined.getNum_values() + page.values());
    }
  }

  private Page translate(Page page, int[] newIds) throws IOException {
    if (!isOfIds(page.encoding())) {
      return page;
    }
    byte[] stored = unpack(page);
    int levels = levelBytes(page, stored);
    if (levels == stored.length) {
      return page;
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream(stored.length);
    body.write(stored, 0, levels);
    dictionary.translate(
        new ByteArrayInputStream(stored, levels, stored.length - levels), newIds, body);
    return pack(page, body.toByteArray());
  }

  /** The size of the repetition and definition levels, which come before the values. */
  private int levelBytes(Page page, byte[] unpacked) throws IOException {
    if (page.isVersion2()) {
      DataPageHeaderV2 header = page.header().getData_page_header_v2();
      return header.getRepetition_levels_byte_length() + header.getDefinition_levels_byte_length();
    }
    DataPageHeader header = page.header().getData_page_header();
    int end = 0;
    if (column.getMaxRepetitionLevel() > 0) {
      end = endOfLevels(unpacked, end, header.getRepetition_level_encoding());
    }
    if (column.getMaxDefinitionLevel() > 0) {
      end = endOfLevels(unpacked, end, header.getDefinition_level_encoding());
    }
    return end;
  }

  private static int endOfLevels(byte[] page, int from, Encoding encoding) throws IOException {
    if (encoding != Encoding.RLE) {
      throw new IOException("its levels have the obsolete encoding " + encoding);
    }
    return from + Integer.BYTES + BytesUtils.readIntLittleEndian(page, from);
  }

  private byte[] unpack(Page page) throws IOException {
    StoredPages.requireIntact(page.header(), page.body());
    int from = page.unpackedBytes();
    if (from == page.body().length) {
      return page.body();
    }
    byte[] bytes = Arrays.copyOf(page.body(), page.header().getUncompressed_page_size());
    StoredPages.unpack(codecs.getDecompressor(codec), page.body(), from, bytes, from);
    return bytes;
  }

  /** A page like this one, with another content. */
  private Page pack(Page like, byte[] content) throws IOException {
    boolean isPacked = !like.isVersion2() || like.unpackedBytes() < like.body().length;
    int from = isPacked ? like.unpackedBytes() : content.length;
    ByteArrayOutputStream out = new ByteArrayOutputStream(content.length);
    out.write(content, 0, from);
    if (isPacked) {
      codecs
          .getCompressor(codec)
          .compress(BytesInput.from(content, from, content.length - from))
          .writeAllTo(out);
    }
    byte[] body = out.toByteArray();
    PageHeader header =
        like.header()
            .setUncompressed_page_size(content.length)
            .setCompressed_page_size(body.length);
    return new Page(header.isSetCrc() ? header.setCrc(StoredPages.checksum(body)) : header, body);
  }

  private void write(Page page) throws IOException {
    long start = output.getPos();
    Util.writePageHeader(page.header(), output);
    long headerBytes = output.getPos() - start;
    output.write(page.body());
    joined.setTotal_compressed_size(
        joined.getTotal_compressed_size() + headerBytes + page.body().length);
    joined.setTotal_uncompressed_size(
        joined.getTotal_uncompressed_size()
            + headerBytes
            + page.header().getUncompressed_page_size());
    for (PageEncodingStats each : joined.getEncoding_stats()) {
      if (each.getPage_type() == page.header().getType() && each.getEncoding() == page.encoding()) {
        each.setCount(each.getCount() + 1);
        return;
      }
    }
    joined.addToEncoding_stats(new PageEncodingStats(page.header().getType(), page.encoding(), 1));
  }
}
