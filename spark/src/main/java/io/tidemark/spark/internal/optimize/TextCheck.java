package io.tidemark.spark.internal.optimize;

import io.tidemark.spark.internal.listing.GivenFiles;
import io.tidemark.spark.internal.read.Formats;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.datasources.FileFormat;

/** Reads files as their table would, to show that a merge has changed no row. */
final class TextCheck {
  private TextCheck() {}

  /** The number of rows, and a sum of their hashes. */
  static Row digest(SparkSession session, CatalogTable table, List<FileStatus> files) {
    FileFormat format =
        Formats.forSql(table.provider().get(), session.sessionState().conf()).orElseThrow();
    Dataset<Row> rows =
        GivenFiles.read(session, format, table.dataSchema(), table.storage().properties(), files);
    // Which values are null is hashed apart, since a null prints as the text "null" does.
    return rows.toDF(
            IntStream.range(0, rows.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new))
        .selectExpr(
            "count(*)",
            "sum(cast(xxhash64(cast(struct(*) as string), to_json(struct(*))) as decimal(38)))")
        .first();
  }
}
