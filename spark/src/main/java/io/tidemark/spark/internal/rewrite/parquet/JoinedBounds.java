package io.tidemark.spark.internal.rewrite.parquet;

import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * The statistics and the column index of a {@link JoinedColumn}. Readers skip rows by them, so they
 * say nothing that one of the chunks has left open.
 */
final class JoinedBounds {
  private static final ParquetMetadataConverter CONVERTER = new ParquetMetadataConverter();

  private JoinedBounds() {}

  static org.apache.parquet.format.@Nullable Statistics statistics(
      PrimitiveType type, List<JoinedColumn.Chunk> chunks) {
    Statistics<?> all = Statistics.createStats(type);
    boolean isBounded = true;
    for (JoinedColumn.Chunk chunk : chunks) {
      ColumnMetaData stored = chunk.stored().getMeta_data();
      // This drops the bounds that cannot be trusted, such as those beside a NaN.
      Statistics<?> own =
          CONVERTER.fromParquetStatistics(
              chunk.file().footer().getCreated_by(), stored.getStatistics(), type);
      if (!own.isNumNullsSet()) {
        return null;
      }
      isBounded &= own.hasNonNullValue() || own.getNumNulls() == stored.getNum_values();
      all.mergeStatistics(own);
    }
    return isBounded
        ? ParquetMetadataConverter.toParquetStatistics(all)
        : new org.apache.parquet.format.Statistics().setNull_count(all.getNumNulls());
  }

  static @Nullable ColumnIndex index(List<JoinedColumn.Chunk> chunks) {
    ColumnIndex all =
        new ColumnIndex(
            new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), BoundaryOrder.UNORDERED);
    for (JoinedColumn.Chunk chunk : chunks) {
      ColumnIndex own = chunk.bounds();
      if (own == null || own.getNull_pagesSize() != chunk.pages().size()) {
        return null;
      }
      all.getNull_pages().addAll(own.getNull_pages());
      all.getMin_values().addAll(own.getMin_values());
      all.getMax_values().addAll(own.getMax_values());
      if (own.isSetNull_counts()) {
        own.getNull_counts().forEach(all::addToNull_counts);
      }
    }
    if (all.getNull_countsSize() != all.getNull_pagesSize()) {
      all.unsetNull_counts();
    }
    return all;
  }
}
