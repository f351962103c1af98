package io.tidemark.spark.internal.rewrite.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.FileHandles;
import io.tidemark.spark.internal.lineage.Lineage;
import io.tidemark.spark.internal.lineage.ParquetLineage;
import io.tidemark.spark.internal.rewrite.RewriteInput;
import io.tidemark.spark.internal.rewrite.UnreadableFileException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

class ParquetCopierTest {
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          """
      message rows {
        required int64 id;
        optional binary name (STRING);
        optional int96 at;
        required boolean odd;
        optional float ratio;
        optional double score;
        optional fixed_len_byte_array(3) price (DECIMAL(5, 2));
        repeated group lines { required int32 size (UINT_32); repeated binary words; }
      }""");
  private static final ParquetCopier MERGING = ParquetCopier.MERGING_TINY_ROW_GROUPS;

  private final Configuration conf = new Configuration();
  @TempDir private java.nio.file.Path dir;
  private int files;

  @ParameterizedTest
  @CsvSource({"v1, SNAPPY", "v2, ZSTD", "v2, UNCOMPRESSED", "v1, GZIP", "v1, LZ4", "v1, LZ4_RAW"})
  void onlyTheRowGroupsThatLoseARowAreEncodedAnew(String version, CompressionCodecName codec)
      throws IOException {
    FileInfo input =
        write(
            0,
            1000,
            writer ->
                writer
                    .withWriterVersion(WriterVersion.fromString(version))
                    .withCompressionCodec(codec)
                    .withRowGroupSize(1L));
    RoaringBitmap deleted = RoaringBitmap.bitmapOf(0, 1, 57, 99, 300, 999);
    deleted.add(500L, 600L);

    FileInfo output = copy(ParquetCopier.KEEPING_ROW_GROUPS, RewriteInput.of(input, deleted));

    assertThat(rows(output, FilterCompat.NOOP))
        .isEqualTo(expected(IntStream.range(0, 1000).filter(id -> !deleted.contains(id))));
    List<String> before = rowGroups(input);
    assertThat(before).hasSize(10);
    assertThat(rowGroups(output).stream().map(before::indexOf))
        .containsExactly(-1, 1, 2, -1, 4, 6, 7, 8, -1);
    try (ParquetFileReader reader = open(output)) {
      assertThat(reader.getRowGroups())
          .allSatisfy(
              group -> {
                ColumnChunkMetaData ids = group.getColumns().get(0);
                assertThat(ids.getCodec()).isEqualTo(codec);
                boolean keepsVersion =
                    codec != CompressionCodecName.UNCOMPRESSED || group.getRowCount() == 100;
                assertThat(ids.getEncodings().contains(Encoding.DELTA_BINARY_PACKED))
                    .isEqualTo(version.equals("v2") && keepsVersion);
                assertThat(reader.readBloomFilter(ids).getBitsetSize()).isLessThan(5000);
              });
      Lineage lineage = ParquetLineage.read(output, reader.getFooter(), inputFile(output));
      assertThat(lineage.origins())
          .isEqualTo(
              Lineage.ofFirstWrite(
                      input,
                      1000,
                      Lineage.fingerprint(
                          input.length(),
                          FileHandles.checksumOfTail(Storage.of(new Configuration()).io(), input)
                              .orElseThrow()))
                  .without(deleted)
                  .origins());
    }
    for (int id : List.of(2, 98, 155, 301, 642, 998)) {
      assertThat(rows(output, withId(id))).isEqualTo(expected(IntStream.of(id)));
    }
  }

  @Test
  void runsOfTinyRowGroupsBecomeOneAndAllOthersKeepTheirBytes() throws IOException {
    List<FileInfo> inputs = new ArrayList<>();
    int[] ends = {0, 10, 2000, 2010, 2010, 2020, 2030, 4000, 4010};
    for (int i = 1; i < ends.length; i++) {
      inputs.add(write(ends[i - 1], ends[i], writer -> writer));
    }

    FileInfo output =
        copy(
            new ParquetCopier(10_000, 1 << 20),
            inputs.stream().map(RewriteInput::of).toArray(RewriteInput[]::new));

    assertThat(rows(output, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(0, 4010)));
    List<String> before = new ArrayList<>();
    for (FileInfo input : inputs) {
      before.addAll(rowGroups(input));
    }
    assertThat(rowGroups(output).stream().map(before::indexOf)).containsExactly(0, 1, -1, 5, 6);
    for (int id : List.of(3, 1500, 2025, 3999, 4009)) {
      assertThat(rows(output, withId(id))).isEqualTo(expected(IntStream.of(id)));
    }
    assertThat(ParquetCopier.inspect(RewriteInput.of(output), conf).signature())
        .isEqualTo(ParquetCopier.inspect(RewriteInput.of(inputs.get(0)), conf).signature());
  }

  @ParameterizedTest
  @CsvSource({"v1, SNAPPY", "v2, ZSTD", "v2, UNCOMPRESSED", "v1, GZIP", "v2, LZ4_RAW"})
  void largerRowGroupsAreJoinedWithTheirPagesAndBounds(String version, CompressionCodecName codec)
      throws IOException {
    UnaryOperator<ExampleParquetWriter.Builder> options =
        writer ->
            writer.withWriterVersion(WriterVersion.fromString(version)).withCompressionCodec(codec);
    // Each file meets the values in another order, and the third has only nulls in most columns.
    List<int[]> ids =
        List.of(
            IntStream.range(0, 700).map(i -> 1000 + i / 9).toArray(),
            IntStream.range(0, 3000).map(i -> 5000 - i / 4 % 600).toArray(),
            IntStream.range(0, 90).map(i -> 6000 + i / 30 * 12).toArray());
    List<FileInfo> inputs = new ArrayList<>();
    List<ByteBuffer> pageMinima = new ArrayList<>();
    for (int[] each : ids) {
      FileInfo input = write(IntStream.of(each), options);
      inputs.add(input);
      try (ParquetFileReader reader = open(input)) {
        pageMinima.addAll(
            reader
                .readColumnIndex(reader.getRowGroups().get(0).getColumns().get(0))
                .getMinValues());
      }
    }

    FileInfo output = join(1 << 20, inputs);

    int[] all = ids.stream().flatMapToInt(IntStream::of).toArray();
    assertThat(rows(output, FilterCompat.NOOP)).isEqualTo(expected(IntStream.of(all)));
    assertThat(storedFooter(output).getRow_groups()).hasSize(1);
    for (int id : List.of(1000, 1077, 4401, 5000, 6024, 7)) {
      assertThat(rows(output, withId(id)))
          .isEqualTo(expected(IntStream.of(all).filter(i -> i == id)));
    }
    // A NaN leaves the bounds of its chunk open, so the last file's must not speak for all.
    assertThat(
            rows(output, FilterCompat.get(FilterApi.lt(FilterApi.doubleColumn("score"), -714.0))))
        .isEqualTo(expected(IntStream.of(all).filter(id -> id == 4999 || id == 5000)));
    try (ParquetFileReader reader = open(output)) {
      ColumnChunkMetaData id = reader.getRowGroups().get(0).getColumns().get(0);
      ColumnChunkMetaData name = reader.getRowGroups().get(0).getColumns().get(1);
      assertThat(id.getStatistics().toString()).isEqualTo("min: 1000, max: 6024, num_nulls: 0");
      assertThat(id.getEncodingStats().hasNonDictionaryEncodedPages()).isFalse();
      assertThat(name.getStatistics().getNumNulls())
          .isEqualTo(IntStream.of(all).filter(i -> i % 3 == 0).count());
      assertThat(reader.readColumnIndex(id).getMinValues()).isEqualTo(pageMinima);
    }
    FileInfo fewer =
        copy(ParquetCopier.KEEPING_ROW_GROUPS, RewriteInput.of(output, RoaringBitmap.bitmapOf(0)));
    assertThat(rows(fewer, FilterCompat.NOOP)).isEqualTo(expected(IntStream.of(all).skip(1)));
  }

  @Test
  void boundsThatOneChunkLacksAreLeftOut() throws IOException {
    FileInfo unbounded =
        withFooter(
            write(IntStream.range(0, 100), writer -> writer),
            footer ->
                footer
                    .getRow_groups()
                    .get(0)
                    .getColumns()
                    .get(0)
                    .getMeta_data()
                    .setStatistics(new org.apache.parquet.format.Statistics().setNull_count(0)));

    FileInfo output =
        join(
            1 << 20,
            List.of(
                unbounded, write(IntStream.range(0, 100).map(i -> i + 8400), writer -> writer)));

    assertThat(storedFooter(output).getRow_groups()).hasSize(1);
    assertThat(rows(output, withId(7))).isEqualTo(expected(IntStream.of(7)));
  }

  @Test
  void joinedRowGroupsAreEvenAndEndWhereTheirPartsDiffer() throws IOException {
    List<FileInfo> alike = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      alike.add(write(IntStream.range(0, 2000), writer -> writer.withPageRowCountLimit(2000)));
    }
    List<FileInfo> unlike =
        List.of(
            write(IntStream.range(0, 100), writer -> writer.withDictionaryEncoding(false)),
            write(IntStream.range(100, 200), writer -> writer),
            write(
                IntStream.range(200, 300),
                writer -> writer.withCompressionCodec(CompressionCodecName.GZIP)),
            write(300, 400, writer -> writer.withCompressionCodec(CompressionCodecName.GZIP)));

    assertThat(storedFooter(join(5 * alike.get(0).length(), alike)).getRow_groups())
        .extracting(RowGroup::getNum_rows)
        .containsExactly(6000L, 6000L);
    FileInfo output = join(1 << 20, unlike);
    assertThat(storedFooter(output).getRow_groups()).hasSize(4);
    assertThat(rows(output, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(0, 400)));
  }

  @Test
  void aDamagedDictionaryIsNotJoined() throws IOException {
    FileInfo good = write(IntStream.range(0, 100), writer -> writer);
    FileInfo damaged = write(IntStream.range(0, 100), writer -> writer);
    long end =
        storedFooter(damaged)
            .getRow_groups()
            .get(0)
            .getColumns()
            .get(1)
            .getMeta_data()
            .getData_page_offset();
    edit(
        damaged,
        bytes -> {
          bytes[(int) end - 1] ^= 1;
          return bytes;
        });

    assertThatThrownBy(() -> join(1 << 20, List.of(good, damaged)))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll(damaged.name(), "checksum");
  }

  @Test
  void aRowGroupWhosePageIndexIsWrongIsCopied() throws IOException {
    FileInfo misleading =
        write(IntStream.range(0, 100), writer -> writer.withMinRowCountForPageSizeCheck(1));
    ColumnChunk ids = storedFooter(misleading).getRow_groups().get(0).getColumns().get(0);
    int at = (int) ids.getOffset_index_offset();
    byte[] bytes = Files.readAllBytes(onDisk(misleading));
    org.apache.parquet.format.OffsetIndex index =
        Util.readOffsetIndex(new ByteArrayInputStream(bytes, at, ids.getOffset_index_length()));
    List<PageLocation> pages = index.getPage_locations();
    long first = pages.get(0).getOffset();
    pages.get(0).setOffset(pages.get(1).getOffset());
    pages.get(1).setOffset(first);
    ByteArrayOutputStream swapped = new ByteArrayOutputStream();
    Util.writeOffsetIndex(index, swapped);
    edit(misleading, old -> ByteBuffer.wrap(old).put(at, swapped.toByteArray()).array());
    assertThat(rows(misleading, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(0, 100)));

    FileInfo output =
        join(1 << 20, List.of(misleading, write(IntStream.range(0, 100), writer -> writer)));

    assertThat(rows(output, FilterCompat.NOOP))
        .isEqualTo(expected(IntStream.range(0, 200).map(i -> i % 100)));
  }

  @Test
  void aRowGroupWithMoreValuesThanRowsIsCopied() throws IOException {
    FileInfo miscounted =
        withFooter(
            write(IntStream.range(0, 100), writer -> writer),
            footer -> footer.setNum_rows(99).getRow_groups().get(0).setNum_rows(99));
    assertThat(rows(miscounted, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(0, 99)));

    FileInfo output =
        join(1 << 20, List.of(miscounted, write(IntStream.range(0, 100), writer -> writer)));

    assertThat(rows(output, FilterCompat.NOOP))
        .isEqualTo(expected(IntStream.range(0, 199).map(i -> i < 99 ? i : i - 99)));
  }

  @Test
  @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aPageThatEndsWithinTheHeaderOfARunIsAnError() {
    JoinedDictionary dictionary = new JoinedDictionary(SCHEMA.getType("id").asPrimitiveType());
    ByteArrayInputStream page = new ByteArrayInputStream(new byte[] {1, (byte) 0x80});

    assertThatThrownBy(() -> dictionary.translate(page, new int[1], new ByteArrayOutputStream()))
        .hasMessageContaining("cut short");
  }

  @Test
  void settingsWinOverWhatTheFilesShow() throws IOException {
    conf.set("parquet.writer.version", "v2");
    conf.set("parquet.block.size", "20000");
    conf.set("parquet.bloom.filter.enabled#id", "false");
    conf.set("parquet.bloom.filter.expected.ndv#score", "100");
    RewriteInput[] inputs = new RewriteInput[20];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = RewriteInput.of(write(i * 100, i * 100 + 100, writer -> writer));
    }

    FileInfo output = copy(MERGING, inputs);

    assertThat(rows(output, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(0, 2000)));
    try (ParquetFileReader reader = open(output)) {
      assertThat(reader.getRowGroups()).hasSizeBetween(3, 12);
      List<ColumnChunkMetaData> columns = reader.getRowGroups().get(0).getColumns();
      assertThat(columns.get(0).getEncodings()).contains(Encoding.DELTA_BINARY_PACKED);
      assertThat(
              columns.stream()
                  .filter(column -> column.getBloomFilterOffset() > 0)
                  .map(column -> column.getPath().toDotString()))
          .containsExactly("score");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"impala version 3.4.0", "parquet-mr version 1.2.5 (build 0)", "DuckDB"})
  void theFooterStillNamesItsWriterAndItsOldTypes(String writer) throws IOException {
    FileInfo input =
        withFooter(
            write(0, 300, options -> options.withRowGroupSize(1L)),
            footer -> {
              footer.setCreated_by(writer).unsetColumn_orders();
              footer.getSchema().forEach(SchemaElement::unsetLogicalType);
              footer.getSchema().get(1).setConverted_type(ConvertedType.TIMESTAMP_MICROS);
            });

    FileInfo output =
        copy(ParquetCopier.KEEPING_ROW_GROUPS, RewriteInput.of(input, RoaringBitmap.bitmapOf(0)));

    assertThat(rows(output, FilterCompat.NOOP)).isEqualTo(expected(IntStream.range(1, 300)));
    FileMetaData footer = storedFooter(output);
    assertThat(footer.getCreated_by()).isEqualTo(writer);
    assertThat(footer.getSchema()).isEqualTo(storedFooter(input).getSchema());
    assertThat(footer.isSetColumn_orders()).isFalse();
  }

  @Test
  void anLz4PageHasOnlyFramesOfOneChunkAsArrowNeeds() throws IOException {
    byte[] page = new byte[1 << 20];
    new Random(1).nextBytes(page);
    CodecFactory codecs = new CodecFactory(conf, page.length);
    BytesInput packed =
        new Lz4Frames(codecs.getCompressor(CompressionCodecName.LZ4))
            .compress(BytesInput.from(page));

    ByteBuffer unpacked = ByteBuffer.allocate(page.length);
    for (DataInputStream in = new DataInputStream(packed.toInputStream()); in.available() > 0; ) {
      int size = in.readInt();
      unpacked.put(
          LZ4Factory.safeInstance()
              .safeDecompressor()
              .decompress(in.readNBytes(in.readInt()), size),
          0,
          size);
    }
    assertThat(unpacked.array()).isEqualTo(page);
    assertThat(
            codecs
                .getDecompressor(CompressionCodecName.LZ4)
                .decompress(packed, page.length)
                .toInputStream()
                .readNBytes(page.length))
        .isEqualTo(page);
  }

  @Test
  void aFileThatIsTooLargeToHoldIsReadInPieces() throws IOException {
    java.nio.file.Path place = dir.resolve("large.parquet");
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message rows { required int64 id; required binary blob; }");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new Path(place.toUri()))
            .withType(schema)
            .withRowGroupSize(17L << 20)
            .build()) {
      for (int id = 0; id < 2000; id++) {
        writer.write(
            new SimpleGroup(schema)
                .append("id", (long) id)
                .append("blob", id + "x".repeat(10_000)));
      }
    }
    List<String> rows = new ArrayList<>(rows(info(place), FilterCompat.NOOP));
    rows.remove(7);

    FileInfo output =
        copy(
            ParquetCopier.KEEPING_ROW_GROUPS,
            RewriteInput.of(info(place), RoaringBitmap.bitmapOf(7)));

    assertThat(rows(output, FilterCompat.NOOP).hashCode()).isEqualTo(rows.hashCode());
    assertThat(storedFooter(output).getRow_groups()).hasSize(2);
  }

  @Test
  void aDamagedFileIsBlamedAndAMissingOneIsNot() throws IOException {
    FileInfo good = write(0, 100, writer -> writer);
    FileInfo damaged = write(100, 200, writer -> writer);
    edit(
        damaged,
        bytes -> {
          bytes[60] ^= 1;
          return bytes;
        });
    FileInfo miscounted =
        withFooter(
            write(0, 100, writer -> writer),
            footer -> footer.getRow_groups().get(0).setNum_rows(99));
    FileInfo missing = FileInfo.file(dir.toUri() + "missing.parquet", 1000, 0);

    assertThatThrownBy(() -> copy(MERGING, RewriteInput.of(good), RewriteInput.of(damaged)))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll(damaged.name(), "checksum");
    assertThatThrownBy(() -> copy(MERGING, RewriteInput.of(miscounted), RewriteInput.of(good)))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll(miscounted.name(), "more rows");
    assertThatThrownBy(() -> copy(MERGING, RewriteInput.of(good), RewriteInput.of(missing)))
        .isInstanceOf(FileNotFoundException.class);
    assertThatThrownBy(() -> copy(MERGING, RewriteInput.of(good, RoaringBitmap.bitmapOf(100))))
        .hasMessageContaining("changed while");
  }

  private static Group row(int id) {
    Group row = new SimpleGroup(SCHEMA).append("id", (long) id).append("odd", id % 2 == 1);
    if (id % 3 > 0) {
      row.append("name", "name " + id % 7)
          .append("at", new NanoTime(2_440_000 + id, id))
          .append("ratio", id / 3f)
          .append("score", id % 50 == 1 ? Double.NaN : -id / 7.0)
          .append("price", Binary.fromConstantByteArray(new byte[] {0, (byte) (id % 100), 1}));
    }
    for (int line = 0; line < id % 4; line++) {
      Group lines = row.addGroup("lines").append("size", -line);
      IntStream.range(0, line).forEach(word -> lines.append("words", word + "/" + id));
    }
    return row;
  }

  private static List<String> expected(IntStream ids) {
    return ids.mapToObj(id -> row(id).toString()).toList();
  }

  private FileInfo write(int from, int to, UnaryOperator<ExampleParquetWriter.Builder> options)
      throws IOException {
    return write(
        IntStream.range(from, to), writer -> options.apply(writer.withBloomFilterNDV("id", 1000)));
  }

  private FileInfo write(IntStream ids, UnaryOperator<ExampleParquetWriter.Builder> options)
      throws IOException {
    java.nio.file.Path place = dir.resolve("in" + files++ + ".parquet");
    ExampleParquetWriter.Builder builder =
        ExampleParquetWriter.builder(new Path(place.toUri()))
            .withType(SCHEMA)
            .withPageRowCountLimit(30);
    try (ParquetWriter<Group> writer = options.apply(builder).build()) {
      for (int id : ids.toArray()) {
        writer.write(row(id));
      }
    }
    return info(place);
  }

  /** No row group is tiny here. */
  private FileInfo join(long rowGroupBytes, List<FileInfo> inputs) throws IOException {
    return copy(
        new ParquetCopier(1, rowGroupBytes),
        inputs.stream().map(RewriteInput::of).toArray(RewriteInput[]::new));
  }

  private FileInfo copy(ParquetCopier copier, RewriteInput... inputs) throws IOException {
    java.nio.file.Path place = dir.resolve("out" + files++ + "-merged-tid-1-a.parquet");
    copier.copy(List.of(inputs), new Path(place.toUri()), conf);
    return info(place);
  }

  /** With a filter, Parquet goes by statistics, Bloom filters and page indexes. */
  private List<String> rows(FileInfo file, FilterCompat.Filter filter) throws IOException {
    List<String> rows = new ArrayList<>();
    try (ParquetReader<Group> reader =
        ParquetReader.builder(new GroupReadSupport(), new Path(file.location()))
            .withConf(conf)
            .withFilter(filter)
            .usePageChecksumVerification()
            .build()) {
      for (Group row = reader.read(); row != null; row = reader.read()) {
        rows.add(row.toString());
      }
    }
    return rows;
  }

  private static FilterCompat.Filter withId(long id) {
    return FilterCompat.get(FilterApi.eq(FilterApi.longColumn("id"), id));
  }

  /** For each row group, all that does not depend on its place. */
  private List<String> rowGroups(FileInfo file) throws IOException {
    byte[] bytes = Files.readAllBytes(onDisk(file));
    List<String> groups = new ArrayList<>();
    try (ParquetFileReader reader = open(file)) {
      for (BlockMetaData group : reader.getRowGroups()) {
        List<Object> parts = new ArrayList<>();
        for (ColumnChunkMetaData column : group.getColumns()) {
          int start = (int) column.getStartingPos();
          parts.add(ByteBuffer.wrap(bytes, start, (int) column.getTotalSize()).hashCode());
          parts.add(column.getStatistics());
          parts.add(String.valueOf(reader.readColumnIndex(column)));
          OffsetIndex pages = reader.readOffsetIndex(column);
          IntStream.range(0, pages.getPageCount())
              .forEach(page -> parts.add(pages.getOffset(page) - start));
          ByteArrayOutputStream bloom = new ByteArrayOutputStream();
          if (column.getBloomFilterOffset() > 0) {
            reader.readBloomFilter(column).writeTo(bloom);
          }
          parts.add(Arrays.hashCode(bloom.toByteArray()));
        }
        groups.add(parts.toString());
      }
    }
    return groups;
  }

  private FileMetaData storedFooter(FileInfo file) throws IOException {
    return ParquetInput.footerOf(FileBytes.ofTail(0, Files.readAllBytes(onDisk(file))));
  }

  private FileInfo withFooter(FileInfo file, Consumer<FileMetaData> change) throws IOException {
    FileMetaData footer = storedFooter(file);
    change.accept(footer);
    ByteArrayOutputStream end = new ByteArrayOutputStream();
    Util.writeFileMetaData(footer, end);
    BytesUtils.writeIntLittleEndian(end, end.size());
    end.write(ParquetInput.MAGIC.getBytes(UTF_8));
    return edit(
        file,
        bytes ->
            ByteBuffer.allocate(bytes.length + end.size())
                .put(bytes)
                .put(end.toByteArray())
                .array());
  }

  private FileInfo edit(FileInfo file, UnaryOperator<byte[]> change) throws IOException {
    Files.delete(dir.resolve("." + file.name() + ".crc"));
    return info(Files.write(onDisk(file), change.apply(Files.readAllBytes(onDisk(file)))));
  }

  private ParquetFileReader open(FileInfo file) throws IOException {
    return ParquetFileReader.open(inputFile(file));
  }

  private HadoopInputFile inputFile(FileInfo file) throws IOException {
    return HadoopInputFile.fromPath(new Path(file.location()), conf);
  }

  private java.nio.file.Path onDisk(FileInfo file) {
    return dir.resolve(file.name());
  }

  private static FileInfo info(java.nio.file.Path place) throws IOException {
    return FileInfo.file("file:" + place, Files.size(place), 0);
  }
}
