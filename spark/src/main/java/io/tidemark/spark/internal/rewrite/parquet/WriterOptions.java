package io.tidemark.spark.internal.rewrite.parquet;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * How rows are encoded anew. Parquet's settings decide, from the table's options or the session.
 * Where they are silent, as for a path, the row groups themselves show how they were written.
 *
 * @param bloomFilterBytes the columns that had a Bloom filter, and the size for their new one
 */
record WriterOptions(
    CompressionCodecName codec, boolean isVersion2, Map<String, Long> bloomFilterBytes) {
  /** What Parquet spends on a value at its default rate of false positives, rounded up. */
  private static final int BLOOM_BITS_PER_VALUE = 10;

  /** The options that a row group shows, for new groups that take in up to so many like it. */
  static WriterOptions of(ParquetInput file, RowGroup group, int merged) throws IOException {
    boolean isJavas = String.valueOf(file.footer().getCreated_by()).startsWith("parquet-mr");
    boolean isVersion2 = false;
    Map<String, Long> bloomFilterBytes = new HashMap<>();
    for (ColumnChunk column : group.getColumns()) {
      ColumnMetaData pages = column.getMeta_data();
      // Other writers use RLE_DICTIONARY in pages of the first version too.
      isVersion2 |=
          pages.getEncodings().contains(Encoding.DELTA_BINARY_PACKED)
              || pages.getEncodings().contains(Encoding.DELTA_BYTE_ARRAY)
              || (isJavas && pages.getEncodings().contains(Encoding.RLE_DICTIONARY));
      if (pages.getBloom_filter_offset() > 0) {
        long size = ParquetOutput.bloomFilterSize(file.bytes(), pages.getBloom_filter_offset());
        bloomFilterBytes.put(
            String.join(".", pages.getPath_in_schema()),
            Math.max(
                size, Math.min(size * merged, ParquetProperties.DEFAULT_MAX_BLOOM_FILTER_BYTES)));
      }
    }
    return new WriterOptions(
        CompressionCodecName.fromParquet(group.getColumns().get(0).getMeta_data().getCodec()),
        isVersion2,
        bloomFilterBytes);
  }

  /** Whether rows that were written with the other options lose nothing under these. */
  boolean covers(WriterOptions other) {
    return codec == other.codec
        && (isVersion2 || !other.isVersion2)
        && bloomFilterBytes.keySet().containsAll(other.bloomFilterBytes.keySet());
  }

  /** The other options, with what these add. */
  WriterOptions and(WriterOptions other) {
    Map<String, Long> both = new HashMap<>(bloomFilterBytes);
    both.putAll(other.bloomFilterBytes);
    return new WriterOptions(other.codec, isVersion2 || other.isVersion2, both);
  }

  ParquetProperties toProperties(Configuration conf) {
    // Spark's vectorized reader returns wrong strings from uncompressed pages in the second
    // version's DELTA_BYTE_ARRAY, so rows that it could read must not be moved into such pages.
    String version = isVersion2 && codec != CompressionCodecName.UNCOMPRESSED ? "v2" : "v1";
    ParquetProperties.Builder builder =
        ParquetProperties.builder()
            .withWriterVersion(
                WriterVersion.fromString(conf.get(ParquetOutputFormat.WRITER_VERSION, version)))
            .withPageSize(ParquetOutputFormat.getPageSize(conf))
            .withPageRowCountLimit(
                conf.getInt(
                    ParquetOutputFormat.PAGE_ROW_COUNT_LIMIT,
                    ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT))
            .withMinRowCountForPageSizeCheck(
                ParquetOutputFormat.getMinRowCountForPageSizeCheck(conf))
            .withMaxRowCountForPageSizeCheck(
                ParquetOutputFormat.getMaxRowCountForPageSizeCheck(conf))
            .estimateRowCountForPageSizeCheck(ParquetOutputFormat.getEstimatePageSizeCheck(conf))
            .withPageWriteChecksumEnabled(ParquetOutputFormat.getPageWriteChecksumEnabled(conf))
            .withDictionaryEncoding(ParquetOutputFormat.getEnableDictionary(conf))
            .withDictionaryPageSize(ParquetOutputFormat.getDictionaryPageSize(conf))
            .withColumnIndexTruncateLength(
                conf.getInt(
                    ParquetOutputFormat.COLUMN_INDEX_TRUNCATE_LENGTH,
                    ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH))
            .withStatisticsTruncateLength(
                conf.getInt(
                    ParquetOutputFormat.STATISTICS_TRUNCATE_LENGTH,
                    ParquetProperties.DEFAULT_STATISTICS_TRUNCATE_LENGTH))
            .withBloomFilterEnabled(ParquetOutputFormat.getBloomFilterEnabled(conf));
    long largest =
        bloomFilterBytes.values().stream()
            .reduce((long) ParquetProperties.DEFAULT_MAX_BLOOM_FILTER_BYTES, Math::max);
    builder.withMaxBloomFilterBytes(
        conf.getInt(
            ParquetOutputFormat.BLOOM_FILTER_MAX_BYTES,
            Math.toIntExact(Long.highestOneBit(largest))));
    if (conf.get(ParquetOutputFormat.BLOOM_FILTER_ENABLED) == null) {
      bloomFilterBytes.forEach(
          (column, bytes) -> {
            if (conf.get(ParquetOutputFormat.BLOOM_FILTER_ENABLED + "#" + column) == null) {
              builder.withBloomFilterNDV(
                  column,
                  Math.max(1, Long.highestOneBit(bytes) * Byte.SIZE / BLOOM_BITS_PER_VALUE));
            }
          });
    }
    byColumn(conf, ParquetOutputFormat.ENABLE_DICTIONARY)
        .forEach(
            (column, value) -> builder.withDictionaryEncoding(column, Boolean.parseBoolean(value)));
    byColumn(conf, ParquetOutputFormat.BLOOM_FILTER_ENABLED)
        .forEach(
            (column, value) -> builder.withBloomFilterEnabled(column, Boolean.parseBoolean(value)));
    byColumn(conf, ParquetOutputFormat.BLOOM_FILTER_EXPECTED_NDV)
        .forEach((column, value) -> builder.withBloomFilterNDV(column, Long.parseLong(value)));
    byColumn(conf, ParquetOutputFormat.BLOOM_FILTER_FPP)
        .forEach((column, value) -> builder.withBloomFilterFPP(column, Double.parseDouble(value)));
    return builder.build();
  }

  private static Map<String, String> byColumn(Configuration conf, String key) {
    return conf.getPropsWithPrefix(key + "#");
  }
}
