package io.tidemark.spark.internal.shim;

import java.lang.reflect.Method;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan$;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.datasources.CreateTable;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.Product;
import scala.collection.immutable.Map;

/** What Spark's versions do, name or declare differently. */
public final class SparkShim {

  /**
   * The name of the built-in catalog. Spark's constant is in a class that becomes an interface in
   * 4.3.
   */
  public static final String SESSION_CATALOG = "spark_catalog";

  private static final Method VERIFY_SCHEMA =
      Reflection.method(DataSourceUtils.class, "verifySchema");
  private static final String CALL_SITE = "callSite.short";
  private static final String IGNORED_NAMES = "ignoredPathSegmentRegex";

  private static final Pattern ARCHIVE = Pattern.compile("(?i)\\.(tar|tar\\.\\w+|tgz|zip|7z)$");

  private SparkShim() {}

  /** The next parser, with a hook around each statement. A proxy would wrap Spark's exceptions. */
  public static ParserInterface parser(ParserInterface next, ParserHook hook) {
    ParserInterface parser = SparkMajorShim.parser(next, hook);
    Compatibility.checkComplete(parser.getClass());
    return parser;
  }

  /** Whether Spark picks a commit protocol itself when spark-hadoop-cloud is on the classpath. */
  public static boolean picksCloudProtocol() {
    return SparkVersion.V4_1.isReached();
  }

  /** The pattern of the names that a listing skips. Empty where Spark has a fixed rule. */
  public static Optional<String> ignoredNames(SQLConf conf, Map<String, String> options) {
    return SparkVersion.V4_3.isReached()
        ? Optional.of(
            CaseInsensitiveMap$.MODULE$
                .apply(options)
                .get(IGNORED_NAMES)
                .getOrElse(() -> conf.getConfString("spark.sql.files." + IGNORED_NAMES)))
        : Optional.empty();
  }

  /** With {@code readOnly}, types that the format can read but not write are allowed. */
  public static void verifySchema(FileFormat format, StructType schema, boolean readOnly) {
    if (SparkVersion.V4_1.isReached()) {
      Reflection.invoke(VERIFY_SCHEMA, null, format, schema, readOnly);
    } else {
      Reflection.invoke(VERIFY_SCHEMA, null, format, schema);
    }
  }

  /** Makes a data source as Spark does. */
  public static Object newSource(Class<?> type) throws ReflectiveOperationException {
    return type.getConstructor().newInstance();
  }

  /** Whether the index reads the log of a stream's sink. Its class has moved between packages. */
  public static boolean readsSinkLog(FileIndex index) {
    return index.getClass().getSimpleName().equals("MetadataLogFileIndex");
  }

  /** The CTAS that {@code saveAsTable} comes to, where Spark has a command for that call. */
  public static Optional<CreateTable> savedAsTable(LogicalPlan node) {
    return node.productPrefix().equals("SaveAsV1TableCommand")
        ? Optional.of(
            new CreateTable(
                (CatalogTable) CaseClasses.field(node, "tableDesc"),
                (SaveMode) CaseClasses.field(node, "mode"),
                Option.apply((LogicalPlan) CaseClasses.field(node, "query"))))
        : Optional.empty();
  }

  /** What Spark throws when SQL on a path fails for a reason that is not the query's. */
  public static AnalysisException directQueryError(String source, Throwable cause) {
    return new AnalysisException(
        SparkVersion.V4_1.isReached()
            ? "FAILED_TO_CREATE_PLAN_FOR_DIRECT_QUERY"
            : "UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY",
        Scala.map(java.util.Map.of("dataSourceType", source)),
        Option.apply(cause));
  }

  /**
   * Changes the queries that a WITH clause defines. Each is the second element of a tuple whose
   * size differs between versions.
   */
  public static LogicalPlan mapDefinitions(UnresolvedWith with, UnaryOperator<LogicalPlan> change) {
    List<Product> definitions = new ArrayList<>();
    for (Product each : Scala.list(with.cteRelations())) {
      definitions.add(
          CaseClasses.copy(each, "_2", change.apply((LogicalPlan) each.productElement(1))));
    }
    return CaseClasses.copy(with, "cteRelations", Scala.seq(definitions));
  }

  /** The source of a stream that is not a V2 one. Its node has moved between packages. */
  public static Optional<DataSource> streamSource(LogicalPlan node) {
    return node.productPrefix().equals("StreamingRelation")
        ? Optional.of((DataSource) CaseClasses.field(node, "dataSource"))
        : Optional.empty();
  }

  /**
   * The ids of the task attempts whose outputs a shuffle has now. Spark numbers attempts as it
   * launches them. Empty where the outputs have other ids.
   */
  public static LongSummaryStatistics writersOf(ShuffleExchangeExec shuffle) {
    SparkEnv env = SparkEnv.get();
    if (!env.shuffleManager().getClass().equals(SortShuffleManager.class)
        || env.conf().getBoolean("spark.shuffle.useOldFetchProtocol", false)) {
      return new LongSummaryStatistics();
    }
    return Scala.optional(
            ((MapOutputTrackerMaster) env.mapOutputTracker())
                .shuffleStatuses()
                .get(shuffle.shuffleDependency().shuffleId()))
        .stream()
        .flatMap(status -> Stream.of(status.mapStatuses()))
        .filter(Objects::nonNull)
        .mapToLong(MapStatus::mapId)
        .summaryStatistics();
  }

  /**
   * A number above the id of each physical plan so far, and below that of each later one. It tells
   * whether an event came before or after a plan was made.
   */
  public static int nextPlanId() {
    return SparkPlan$.MODULE$.newPlanId();
  }

  /** Runs a query for its side effects alone. */
  public static void discardRowsOf(SparkSession session, LogicalPlan query) {
    SparkMajorShim.rowsOf(session, query).write().format("noop").mode(SaveMode.Append).save();
  }

  /**
   * A managed table's CTAS that does not demand an empty directory. Spark has no switch for that,
   * but it checks the location that the table names, and then writes to the default one and stores
   * that. The other ways are worse: deleting the markers first shows the late files of aborted
   * jobs, and an external table that is altered afterwards stays external if the driver dies.
   */
  public static CreateDataSourceTableAsSelectCommand withoutLocationCheck(
      CreateDataSourceTableAsSelectCommand create) {
    URI nowhere = URI.create("file:/dev/null/tidemark");
    Object storage =
        CaseClasses.copy(create.table().storage(), "locationUri", Option.apply(nowhere));
    return CaseClasses.copy(create, "table", CaseClasses.copy(create.table(), "storage", storage));
  }

  /**
   * Whether CSV and JSON would get their schema from the lines of the files, and in no other way.
   */
  public static boolean infersFromLines(Map<String, String> options, List<FileStatus> files) {
    return options.get("multiLine").forall("false"::equalsIgnoreCase)
        && !options.contains("singleVariantColumn")
        && !options.contains("explodeEmbeddedArray")
        && !(SparkVersion.V4_3.isReached()
            && files.stream().anyMatch(file -> ARCHIVE.matcher(file.getPath().getName()).find()));
  }

  /** The schema that a CTAS stores for a query's columns. */
  public static StructType storedSchema(StructType columns, SQLConf conf) {
    return CharVarcharUtils.getRawSchema(
        (StructType)
            Reflection.withDefaults(
                org.apache.spark.sql.catalyst.util.package$.MODULE$,
                "removeInternalMetadata",
                columns.asNullable()),
        conf);
  }

  /** Whether {@code saveAsTable} drops a table by itself, so that no plan tells of it. */
  public static boolean dropsBeforePlanning() {
    return !SparkVersion.V4_1.isReached();
  }

  /** Runs a command as a statement of its own. */
  public static void execute(SparkSession session, LogicalPlan command) {
    QueryExecution execution =
        session.sessionState().executePlan(command, CommandExecutionMode.ALL());
    namingJobsAfter(command, session, execution::assertCommandExecuted);
  }

  /**
   * Spark's UI names a job after the first caller outside Spark, which here would be a line of
   * Tidemark's. A call site or a description that the user has set still comes first.
   */
  public static void namingJobsAfter(LogicalPlan command, SparkSession session, Runnable work) {
    SparkContext context = session.sparkContext();
    String given = context.getLocalProperty(CALL_SITE);
    context.setLocalProperty(CALL_SITE, given != null ? given : command.nodeName());
    try {
      work.run();
    } finally {
      context.setLocalProperty(CALL_SITE, given);
    }
  }

  /** Spark 3.5 keys some of its cache by analyzed plans, and looks them up by normalized ones. */
  public static boolean cachesAnalyzedPlans() {
    return !SparkMajorShim.IS_SPARK_4;
  }
}
