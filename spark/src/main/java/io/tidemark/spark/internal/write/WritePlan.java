package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.ReadSet;
import io.tidemark.commit.internal.fs.Redirect;
import io.tidemark.commit.internal.keys.SharedKeys;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.transaction.CatalogStep;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.settings.CommitInfoSettings;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.catalog.CatalogPartitions;
import io.tidemark.spark.internal.catalog.OccupiedDirectories;
import io.tidemark.spark.internal.catalog.PartitionUpdate;
import io.tidemark.spark.internal.definition.TableDefinitions;
import io.tidemark.spark.internal.read.Formats;
import io.tidemark.spark.internal.read.Relations;
import io.tidemark.spark.internal.schema.SchemaCompatibilityCheck;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.write.rules.PartitionRegistrationRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.jspecify.annotations.Nullable;

/**
 * Works out what transaction one of Spark's writes needs: what it replaces, what it has read, and
 * how the catalog follows. Spark tells a commit protocol little more than the output path, so most
 * of this comes from the {@link RunningCommand}. Planning writes nothing to the store.
 */
final class WritePlan {
  private final WriteContext context;
  private final Configuration conf;
  private final String output;

  /** The statement's inserts into the output. Empty for a write that is no insert. */
  private final List<InsertIntoHadoopFsRelationCommand> inserts;

  /** Null unless exactly one of the inserts is known to be this write. */
  private final @Nullable InsertIntoHadoopFsRelationCommand insert;

  /** The directory that the static partition values lead to. */
  private final String staticTree;

  /** Whether this is an overwrite that replaces whole trees, and not just what it writes to. */
  private final boolean isStatic;

  private final boolean isOverwrite;
  private final boolean checksSchema;

  /** Whether {@link PartitionRegistrationRule} has left the table's partitions to this write. */
  private final boolean registersPartitions;

  /** The directories of the partitions that are not in the usual place, by their usual paths. */
  private Map<String, String> customLocations = Map.of();

  private OccupiedDirectories occupied = OccupiedDirectories.NONE;

  /** The trees in which an overwrite may replace files. */
  private final Set<String> reach = new LinkedHashSet<>();

  /** The reads of an overwrite that look into its own table. */
  private PlanReads selfReads = PlanReads.NONE;

  /**
   * Looks the write's partitions up.
   *
   * @param deletedByStock the existing trees that Spark's own protocol would have deleted by now
   */
  WritePlan(Configuration conf, String output, boolean isDynamic, List<String> deletedByStock)
      throws IOException {
    this.conf = conf;
    this.output = output;
    inserts = RunningCommand.insertsInto(output, conf);
    applySettings(inserts, output, conf);
    context = WriteContext.of(conf);
    insert = inserts.size() == 1 ? inserts.get(0) : null;
    staticTree = insert == null ? output : Relations.staticTree(insert, output);
    // Spark deletes nothing if the directory is new, so the mode counts too. Otherwise two
    // overwrites of a new directory would both pass for appends, and leave the union of their
    // rows.
    isStatic =
        !isDynamic
            && (!deletedByStock.isEmpty()
                || (insert != null && insert.mode() == SaveMode.Overwrite));
    isOverwrite = isStatic || isDynamic;
    checksSchema = insert != null && Setting.SCHEMA_CHECK.in(conf) && !isStatic;
    registersPartitions = conf.get(PartitionRegistrationRule.INSERT_NUMBER) != null;
    if (insert != null && registersPartitions) {
      CatalogPartitions partitions =
          new CatalogPartitions(RunningCommand.session(), insert.catalogTable().get());
      Map<String, String> values = Scala.javaMap(insert.staticPartitions());
      customLocations = partitions.custom(values);
      occupied =
          OccupiedDirectories.of(
              partitions, context.storage().io(), values, customLocations, isStatic);
    }
    reach.addAll(deletedByStock);
    if (insert != null || isDynamic) {
      reach.add(staticTree);
    }
    reach.addAll(customLocations.values());
  }

  WriteContext context() {
    return context;
  }

  /** The reads of an overwrite that look into its own table. {@link #request} finds them. */
  PlanReads selfReads() {
    return selfReads;
  }

  /** Makes the request for the transaction. Throws if the write is sure not to commit. */
  WriteRequest request() throws IOException {
    ReplaceTableRequest replace =
        insert == null ? null : ReplaceTableRequest.of(insert).orElse(null);
    Operation operation =
        isOverwrite
            ? overwrite(replace != null && replace.changesLayout())
            : new Operation.Append();
    String overwriteName = replace == null ? "overwrite" : "replace";
    CommitInfo commitInfo = commitInfo(isOverwrite ? overwriteName : "append");
    SharedKeys.refuseSecondUse(conf, context.storage(), staticTree, commitInfo.key());
    // After a duplicate too, Spark would drop the partitions that the statement did not write.
    if (commitInfo.key() != null
        && isStatic
        && !registersPartitions
        && insert != null
        && insert
            .catalogTable()
            .exists(table -> TableDefinitions.tracksPartitions(RunningCommand.session(), table))) {
      throw new IllegalStateException(
          "An overwrite of a partitioned table can have a key only with spark.sql.extensions=io.tidemark.spark.TidemarkExtensions.");
    }
    CatalogStep catalog =
        replace == null ? catalogStep() : replace.catalog().orElseGet(this::catalogStep);
    return new WriteRequest(output, context.storage().newId(), operation, commitInfo, catalog)
        .takingSmallFiles(Setting.SMALL_FILES_THROUGH_DRIVER.in(conf));
  }

  /** What each task needs to know, once the transaction has begun. */
  TaskAttemptWrite.Setup forTasks(WriteJob job, Operation operation, HandOverBudget budget) {
    boolean rewritesRows = !selfReads.isEmpty() || !operation.reads().all().isEmpty();
    return new TaskAttemptWrite.Setup(
        job.spec(),
        context.settings().directWrite(),
        rewritesRows,
        Map.copyOf(customLocations),
        occupied,
        job.handOver(),
        budget);
  }

  /** False for a write that Spark plans otherwise, such as a stream's batch. */
  boolean isInsert() {
    return !inserts.isEmpty();
  }

  /** For a write by path. For a table, Spark has checked the schema. */
  Optional<SchemaCompatibilityCheck> schemaCheck() {
    return checksSchema && insert != null && insert.catalogTable().isEmpty()
        ? Optional.of(
            new SchemaCompatibilityCheck(
                context.storage(), RunningCommand.session(), insert, output))
        : Optional.empty();
  }

  /** Puts the settings of the statement, its table and its session into the job's configuration. */
  private static void applySettings(
      List<InsertIntoHadoopFsRelationCommand> inserts, String output, Configuration conf) {
    List<Map<String, String>> own = inserts.stream().map(StatementSettings::of).distinct().toList();
    if (own.size() > 1) {
      String message =
          "One statement inserts into %s with different options of Tidemark's. Split it up.";
      throw new IllegalArgumentException(Text.format(message, output));
    }
    own.forEach(settings -> SparkSettings.apply(conf, RunningCommand.session(), settings));
  }

  private Operation overwrite(boolean changesLayout) throws IOException {
    List<String> tables =
        Stream.concat(Stream.of(Locations.anchor(output)), reach.stream()).toList();
    List<String> trees = isStatic ? List.copyOf(reach) : List.of();
    PlanReads all = PlanReads.ofRunningCommand();
    ReadSet reads = context.settings().conflictCheck() ? readSet(all, tables, trees) : ReadSet.NONE;
    selfReads = all.within(tables);
    return changesLayout
        ? new Operation.Redefine(trees, reads)
        : new Operation.Overwrite(trees, reads);
  }

  /**
   * {@code tables} has the directories of the write's table, and {@code trees} what it replaces
   * whole.
   */
  private ReadSet readSet(PlanReads all, List<String> tables, List<String> trees)
      throws IOException {
    try {
      all.refuseTablesThatMovedTo(reach);
      List<ReadSet.Read> reads = new ArrayList<>(all.all());
      RddReads.ofRunningCommand(context.storage(), tables, trees).ifPresent(reads::add);
      return ReadSet.of(context.storage(), reads, tables, List.copyOf(reach));
    } catch (CannotCommit e) {
      throw new CommitFailedException(
          "", Text.format("Nothing was written to %s: %s.", output, e.getMessage()));
    }
  }

  private CommitInfo commitInfo(String operation) throws IOException {
    CommitInfo commitInfo = CommitInfoSettings.commitInfo(conf, operation, staticTree);
    // On an object store a format writes through Tidemark's paths, whether or not they hide files.
    boolean isOnObjectStore =
        Redirect.isObjectStore(output)
            && customLocations.values().stream().allMatch(Redirect::isObjectStore);
    if (isOnObjectStore
        || (!inserts.isEmpty()
            && inserts.stream().allMatch(each -> Formats.isSparks(each.fileFormat())))) {
      return commitInfo;
    }
    String why =
        "the format is not one of Spark's own, and may list or rename its files (if it does not, set %s=commit)";
    return PublishMethod.inPlaceUnlessAsked(commitInfo, why.formatted(Setting.PUBLISH));
  }

  private CatalogStep catalogStep() {
    if (insert == null || insert.catalogTable().isEmpty()) {
      return CatalogStep.NONE;
    }
    SparkSession session = RunningCommand.session();
    CatalogTable table = insert.catalogTable().get();
    Map<String, String> values = Scala.javaMap(insert.staticPartitions());
    return registersPartitions
        ? PartitionUpdate.ofInsert(
            session, context.storage(), table, values, customLocations, isStatic)
        : PartitionUpdate.checking(session, context.storage(), table);
  }
}
