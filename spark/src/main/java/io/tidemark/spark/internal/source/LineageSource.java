package io.tidemark.spark.internal.source;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.read.Relations;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkMajorShim;
import io.tidemark.spark.internal.source.BatchPlanner.Batch;
import io.tidemark.spark.internal.source.BatchPlanner.StreamOptions;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.streaming.Offset;
import org.apache.spark.sql.execution.streaming.Source;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * Spark's file stream source, with each batch cut down to the rows that the stream has not
 * delivered.
 *
 * <p>Spark still finds the new files, and keeps its own log and offsets, so a checkpoint works with
 * and without Tidemark. {@link BatchPlanner} then chooses the rows, and {@link SelectedRowsFormat}
 * reads them.
 */
final class LineageSource implements Source, SupportsTriggerAvailableNow {
  private static final Logger LOG = LoggerFactory.getLogger(LineageSource.class);
  private static final String IGNORE_MISSING = "ignoreMissingFiles";
  private static final int MAX_TRIES = 10;

  private final SparkSession session;
  private final Source files;
  private final SupportsTriggerAvailableNow admission;
  private final BatchPlanner planner;
  private final StructType schema;

  /** Whether Spark lists rewritten files that the user's {@link NameFilter} leaves out. */
  private final boolean isWidened;

  /** Whether Spark's last batch before this run has ended. */
  private final boolean lastBatchIsCommitted;

  /** Until Spark asks for new files, any batch that it asks for is one from before this run. */
  private boolean isRecovering = true;

  /** {@code metadataPath} is {@code <checkpoint>/sources/<number>}. */
  LineageSource(DataSource original, String metadataPath) throws IOException {
    this.session = original.sparkSession();
    scala.collection.immutable.Map<String, String> options =
        SparkSettings.asTyped(original.options());
    Configuration conf = SparkSettings.hadoopConf(session, options);
    Storage storage = Storage.of(conf);
    String directory = Locations.qualify(new Path(metadataPath), conf);
    String checkpoint = Locations.parent(Locations.parent(directory));
    StreamOptions streamOptions = StreamOptions.of(options, conf);
    this.planner = new BatchPlanner(storage, conf, directory, streamOptions);
    this.lastBatchIsCommitted =
        lastBatchIn(storage, Locations.child(checkpoint, "commits"))
            >= lastBatchIn(storage, Locations.child(checkpoint, "offsets"));
    Map<String, String> widened = streamOptions.names().widenedOptions();
    this.schema = original.sourceInfo().schema();
    this.isWidened = !widened.isEmpty();
    this.files = (isWidened ? withOptions(original, widened) : original).createSource(metadataPath);
    this.admission = (SupportsTriggerAvailableNow) files;
  }

  private static DataSource withOptions(DataSource source, Map<String, String> changes) {
    scala.collection.immutable.Map<String, String> options =
        CaseInsensitiveMap$.MODULE$.apply(source.options());
    for (Map.Entry<String, String> each : changes.entrySet()) {
      options = Scala.with(options, each.getKey(), each.getValue());
    }
    return CaseClasses.copy(
        source,
        Map.of(
            "options", options, "userSpecifiedSchema", Option.apply(source.sourceInfo().schema())));
  }

  @Override
  public Dataset<Row> getBatch(Option<Offset> start, Offset end) {
    // A restart asks for the last committed batch once more, and drops the answer.
    if (isRecovering && lastBatchIsCommitted) {
      return files.getBatch(start, end);
    }
    Batch batch =
        new Batch(start.isDefined() ? logOffset(start.get()) : -1, logOffset(end), isRecovering);
    LogicalPlan plan = files.getBatch(start, end).queryExecution().logical();
    HadoopFsRelation planned = (HadoopFsRelation) ((LogicalRelation) plan).relation();
    HadoopFsRelation selected = Scala.unchecked(() -> select(batch, planned));
    Dataset<Row> rows =
        SparkMajorShim.rowsOf(session, CaseClasses.copyNode(plan, Map.of("relation", selected)));
    // If the user's filter matched no file when the query was made, Spark found no partition
    // columns
    // then. Now it puts them last, and it would match the batch's columns with the query's by
    // position.
    return isWidened && !Arrays.equals(rows.columns(), schema.fieldNames())
        ? rows.selectExpr(
            Stream.of(schema.fieldNames())
                .map(name -> "`" + name.replace("`", "``") + "`")
                .toArray(String[]::new))
        : rows;
  }

  private HadoopFsRelation select(Batch batch, HadoopFsRelation planned) throws IOException {
    boolean isParquet = planned.fileFormat().getClass() == ParquetFileFormat.class;
    InMemoryFileIndex index = (InMemoryFileIndex) planned.location();
    List<FileInfo> existing = filesOf(index);
    // Spark leaves a planned file that has gone out of the batch, without a word.
    boolean isComplete = existing.size() >= index.rootPaths().size();
    List<FileRows> selection = planner.plan(batch, existing, isComplete, isParquet);
    for (int tries = 1; !Relations.locations(index).equals(locationsOf(selection)); tries++) {
      if (tries > MAX_TRIES) {
        throw new IOException(
            Text.format(
                "The rows of this batch are in %s now, and Spark does not list all of those. If a file filter of the stream leaves one out, remove that filter for one batch.",
                locationsOf(selection)));
      }
      if (tries > 1) {
        // A file has gone since it was chosen. Its rows are noted by now, so they must be found
        // again.
        selection =
            planner.plan(
                new Batch(batch.start(), batch.end(), true), existing, isComplete, isParquet);
      }
      index = listed(locationsOf(selection), planned);
    }
    return new HadoopFsRelation(
        index,
        planned.partitionSchema(),
        planned.dataSchema(),
        planned.bucketSpec(),
        isParquet
            ? new SelectedRowsFormat(
                selection, session.sessionState().conf().filesMaxPartitionBytes())
            : planned.fileFormat(),
        failingOnMissingFiles(planned.options()),
        session);
  }

  private static Set<String> locationsOf(List<FileRows> selection) {
    return selection.stream().map(each -> each.file().location()).collect(toSet());
  }

  private InMemoryFileIndex listed(Set<String> locations, HadoopFsRelation planned) {
    return new InMemoryFileIndex(
        session,
        Scala.seq(locations.stream().sorted().map(Path::new).toList()),
        planned.options(),
        Option.apply(planned.schema()),
        NoopCache$.MODULE$,
        Option.empty(),
        Option.empty());
  }

  /**
   * A task that skipped a file would drop rows which count as delivered, though another file has
   * them now.
   */
  private scala.collection.immutable.Map<String, String> failingOnMissingFiles(
      scala.collection.immutable.Map<String, String> options) {
    if (options.get(IGNORE_MISSING).exists("true"::equalsIgnoreCase)
        || session.sessionState().conf().ignoreMissingFiles()) {
      Text.warnOnce(
          LOG,
          "In a stream, ignoreMissingFiles holds only for files that are gone before their batch begins. A file that goes while"
              + " its batch runs fails that batch, since its rows may have moved to another file. A restart goes on.");
      return Scala.with(options, IGNORE_MISSING, "false");
    }
    return options;
  }

  private static List<FileInfo> filesOf(InMemoryFileIndex index) {
    return Scala.list(index.allFiles()).stream()
        .map(
            file ->
                FileInfo.file(
                    Locations.of(file.getPath()), file.getLen(), file.getModificationTime()))
        .toList();
  }

  /** An offset is {@code {"logOffset":7}}: the number of an entry in Spark's source log. */
  private static long logOffset(Offset offset) {
    return Long.parseLong(offset.json().replaceAll("[^-0-9]", ""));
  }

  private static long lastBatchIn(Storage storage, String log) throws IOException {
    return storage.io().listDirectory(log).stream()
        .map(FileInfo::name)
        .filter(FileNames::isId)
        .mapToLong(Long::parseLong)
        .max()
        .orElse(-1);
  }

  @Override
  public org.apache.spark.sql.connector.read.streaming.Offset latestOffset(
      org.apache.spark.sql.connector.read.streaming.Offset start, ReadLimit limit) {
    isRecovering = false;
    return admission.latestOffset(start, limit);
  }

  @Override
  public org.apache.spark.sql.connector.read.streaming.Offset reportLatestOffset() {
    return admission.reportLatestOffset();
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return admission.getDefaultReadLimit();
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    admission.prepareForTriggerAvailableNow();
  }

  @Override
  public Option<Offset> getOffset() {
    return files.getOffset();
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public void commit(Offset end) {
    files.commit(end);
  }

  @Override
  public void stop() {
    files.stop();
  }

  /** A query's progress names the source by this. */
  @Override
  public String toString() {
    return files.toString();
  }
}
