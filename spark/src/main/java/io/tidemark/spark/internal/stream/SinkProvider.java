package io.tidemark.spark.internal.stream;

import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.shim.Scala;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.RelationProvider;
import org.apache.spark.sql.sources.SchemaRelationProvider;
import org.apache.spark.sql.sources.StreamSinkProvider;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** What {@code writeStream.format("tidemark")} finds. */
public final class SinkProvider
    implements StreamSinkProvider, DataSourceRegister, SchemaRelationProvider, RelationProvider {
  @Override
  public String shortName() {
    return "tidemark";
  }

  @Override
  public Sink createSink(
      SQLContext context,
      Map<String, String> options,
      Seq<String> partitionColumns,
      OutputMode mode) {
    return new BatchSink(
        context.sparkSession(),
        Scala.javaMap(SparkSettings.asTyped(options)),
        Scala.list(partitionColumns),
        mode);
  }

  /** {@code toTable} gets here, as it would make a table of this format. */
  @Override
  public BaseRelation createRelation(
      SQLContext context, Map<String, String> options, StructType schema) {
    return createRelation(context, options);
  }

  @Override
  public BaseRelation createRelation(SQLContext context, Map<String, String> options) {
    throw new IllegalArgumentException(
        "'tidemark' is a sink for streams, and its output is plain files: read it by its own format, such as parquet."
            + " To stream into a table, use .option(\"table\", name).start() in place of .toTable(name).");
  }
}
