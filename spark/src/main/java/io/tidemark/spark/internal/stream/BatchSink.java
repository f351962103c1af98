package io.tidemark.spark.internal.stream;

import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.Enabled;
import io.tidemark.spark.internal.Installation;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.catalog.PendingTables;
import io.tidemark.spark.internal.read.Formats;
import io.tidemark.spark.internal.shim.RunningStream;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkMajorShim;
import io.tidemark.spark.internal.ui.WriteOutcome;
import io.tidemark.spark.internal.write.AtomicProtocol;
import io.tidemark.spark.internal.write.IdempotentWrite;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.BucketSpec;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.read.streaming.ReportsSinkMetrics;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.streaming.OutputMode;
import scala.collection.immutable.Seq;

/**
 * Writes each batch of a stream as an ordinary write, whose idempotency key is the stream's id and
 * the batch's number. So a batch that Spark repeats after a failure is committed once.
 */
final class BatchSink implements Sink, ReportsSinkMetrics {
  private final Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Optional<String> format;
  private final Optional<String> table;
  private final List<String> partitionColumns;
  private final SaveMode mode;
  private boolean hasWritten;
  private volatile Map<String, String> metrics = Map.of();

  BatchSink(
      SparkSession session,
      Map<String, String> given,
      List<String> partitionColumns,
      OutputMode outputMode) {
    options.putAll(given);
    options.remove("checkpointLocation");
    options.remove("queryName");
    this.format = Optional.ofNullable(options.remove("format"));
    this.table = Optional.ofNullable(options.remove("table"));
    this.partitionColumns = partitionColumns;
    this.mode = outputMode.equals(OutputMode.Complete()) ? SaveMode.Overwrite : SaveMode.Append;
    require(
        !outputMode.equals(OutputMode.Update()),
        "cannot update rows. Use the output mode append or complete");
    require(
        mode == SaveMode.Append || !isDynamic(options),
        "replaces all rows in complete mode. Take partitionOverwriteMode away");
    require(
        table.isPresent() || options.containsKey("path"), "needs a path, or the option 'table'");
    require(
        format.stream()
            .allMatch(name -> Formats.forSql(name, session.sessionState().conf()).isPresent()),
        "needs a file format, such as parquet, in the option 'format'");
    require(
        Enabled.in(session) && Installation.commitsIn(session),
        "needs a session whose writes go through Tidemark. Set spark.sql.extensions=io.tidemark.spark.TidemarkExtensions");
    require(
        !IdempotentWrite.areAmong(session, SparkSettings.ofOptions(Scala.map(options))),
        "gives each batch its own key. Take yours away");
    WriteContext.of(SparkSettings.hadoopConf(session, Scala.map(options)));
  }

  @Override
  public void addBatch(long batchId, Dataset<Row> batch) {
    SparkSession session = batch.sparkSession();
    Map<String, String> own = new TreeMap<>(options);
    own.put(Setting.TXN_APP_ID.key(), RunningStream.id(session).orElseThrow());
    own.put(Setting.TXN_VERSION.key(), Long.toString(batchId));
    try {
      Optional<CatalogTable> existing =
          table.isEmpty()
              ? Optional.empty()
              : new PendingTables(session)
                  .forReading(session.sessionState().sqlParser().parseTableIdentifier(table.get()));
      if (mode == SaveMode.Append && (hasWritten || showsAFile(session, existing))) {
        // The session is the stream's own copy.
        session.conf().set(AtomicProtocol.OMIT_EMPTY_FILE, "true");
      }
      write(batch, own, existing);
      hasWritten = true;
      metrics =
          WriteOutcome.takeFrom(session)
              .map(outcome -> metricsOf(batchId, outcome))
              .orElse(Map.of());
    } catch (IOException | ParseException e) {
      throw Scala.rethrow(e);
    }
  }

  /**
   * The latest batch's figures. Spark fills a progress report's own {@code numOutputRows} only for
   * a sink whose tasks it runs itself, so the count is among these.
   */
  @Override
  public Map<String, String> metrics() {
    return metrics;
  }

  private static Map<String, String> metricsOf(long batchId, WriteOutcome outcome) {
    return new TreeMap<>(
        Map.of(
            "batchId", Long.toString(batchId),
            "numOutputRows", Long.toString(outcome.rows()),
            "transaction", outcome.transaction(),
            "commitTimeMs", Long.toString(outcome.commitMs()),
            "skipped", Boolean.toString(outcome.isSkipped())));
  }

  /**
   * Whether the output has a visible file. Until it has, readers need Spark's file without rows to
   * learn the schema from.
   */
  private boolean showsAFile(SparkSession session, Optional<CatalogTable> existing)
      throws IOException {
    Optional<Path> output =
        existing
            .map(each -> new Path(each.location()))
            .or(() -> Optional.ofNullable(options.get("path")).map(Path::new));
    if (output.isEmpty()) {
      return false;
    }
    Configuration conf = SparkSettings.hadoopConf(session, Scala.map(options));
    return !Selection.directories(
            List.of(Locations.qualify(output.get(), conf)), Selection.Depth.ONE_LEVEL)
        .snapshot(Storage.of(conf))
        .files()
        .isEmpty();
  }

  private void write(Dataset<Row> batch, Map<String, String> own, Optional<CatalogTable> existing) {
    SparkSession session = batch.sparkSession();
    // The batch must run by the stream's own plan, which holds its state.
    Dataset<Row> rows =
        SparkMajorShim.classic(session)
            .internalCreateDataFrame(batch.queryExecution().toRdd(), batch.schema(), false);
    // The session is the stream's own copy.
    session.conf().set(SQLConf.PARTITION_OVERWRITE_MODE().key(), "static");
    if (existing.isPresent() && mode == SaveMode.Overwrite) {
      overwriteRows(rows, own, existing.get());
      return;
    }
    DataFrameWriter<Row> writer = rows.write().mode(mode).options(own);
    format.or(() -> existing.map(each -> each.provider().get())).ifPresent(writer::format);
    List<String> columns =
        partitionColumns.isEmpty() && existing.isPresent()
            ? Scala.list(existing.get().partitionColumnNames())
            : partitionColumns;
    if (!columns.isEmpty()) {
      writer.partitionBy(Scala.seq(columns));
    }
    BucketSpec buckets = existing.flatMap(each -> Scala.optional(each.bucketSpec())).orElse(null);
    if (buckets != null) {
      Seq<String> by = buckets.bucketColumnNames();
      writer.bucketBy(buckets.numBuckets(), by.head(), tail(by));
      if (buckets.sortColumnNames().nonEmpty()) {
        writer.sortBy(buckets.sortColumnNames().head(), tail(buckets.sortColumnNames()));
      }
    }
    table.ifPresentOrElse(writer::saveAsTable, writer::save);
  }

  /** The table keeps its definition, which {@code saveAsTable} would replace. */
  private void overwriteRows(Dataset<Row> rows, Map<String, String> own, CatalogTable existing) {
    require(
        !isDynamic(Scala.javaMap(existing.storage().properties())),
        "replaces all rows in complete mode, which the table's partitionOverwriteMode forbids");
    require(
        rows.schema().size() == existing.schema().size(),
        "needs a query with the table's columns: " + existing.schema().toDDL());
    require(
        format.stream().allMatch(existing.provider().get()::equalsIgnoreCase)
            && (partitionColumns.isEmpty()
                || partitionColumns.equals(Scala.list(existing.partitionColumnNames()))),
        "was given another format or other partition columns than the table has");
    // Spark drops the options of insertInto.
    SparkSettings.ofOptions(Scala.map(own)).forEach(rows.sparkSession().conf()::set);
    Stream<String> columns =
        Stream.of(existing.schema().names()).map(QuotingUtils::quoteIdentifier);
    rows.selectExpr(columns.toArray(String[]::new))
        .write()
        .mode(mode)
        .insertInto(table.orElseThrow());
  }

  private static Seq<String> tail(Seq<String> names) {
    return Scala.seq(Scala.list(names).subList(1, names.size()));
  }

  private static boolean isDynamic(Map<String, String> options) {
    return options.entrySet().stream()
        .anyMatch(
            each ->
                each.getKey().equalsIgnoreCase("partitionOverwriteMode")
                    && each.getValue().equalsIgnoreCase("dynamic"));
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException("The tidemark sink " + problem + ".");
    }
  }

  @Override
  public String toString() {
    return "TidemarkSink[" + table.orElseGet(() -> options.getOrDefault("path", "")) + "]";
  }
}
