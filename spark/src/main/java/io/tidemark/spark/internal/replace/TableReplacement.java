package io.tidemark.spark.internal.replace;

import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.settings.SettingKeys;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.Installation;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.catalog.CatalogPartitions;
import io.tidemark.spark.internal.catalog.PendingTables;
import io.tidemark.spark.internal.catalog.Redefinition;
import io.tidemark.spark.internal.definition.TableDefinitions;
import io.tidemark.spark.internal.read.Formats;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkShim;
import io.tidemark.spark.internal.vacant.PartitionRepair;
import io.tidemark.spark.internal.write.IdempotentWrite;
import io.tidemark.spark.internal.write.ReplaceTableRequest;
import io.tidemark.spark.internal.write.StatementSettings;
import io.tidemark.vacuum.internal.takeover.LeftoverDirectories;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogUtils;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.PartitioningUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * Runs a CTAS that replaces a table as an overwrite in place, whose record also says what the
 * catalog is to hold. The old rows stay readable until the commit, and whole if the job fails. A
 * CTAS with an idempotency key runs the same way, so that its retry can finish it.
 */
final class TableReplacement {
  private final SparkSession session;
  private final CreateDataSourceTableAsSelectCommand create;
  private CatalogTable definition;
  private final Optional<Boolean> orCreate;
  private final boolean replaces;
  private final Map<String, String> settings;

  private TableReplacement(SparkSession session, CreateDataSourceTableAsSelectCommand create) {
    this.session = session;
    this.create = create;
    CatalogTable table = create.table();
    Map<String, String> options =
        new HashMap<>(Scala.javaMap(SparkSettings.asTyped(table.storage().properties())));
    this.orCreate =
        Optional.ofNullable(options.remove(ReplaceTableRule.OPTION)).map(Boolean::parseBoolean);
    this.replaces = orCreate.isPresent() || create.mode() == SaveMode.Overwrite;
    this.settings = StatementSettings.of(create);
    CatalogTable placed = TableDefinitions.qualified(session, table);
    placed = TableDefinitions.withStorage(placed, "properties", Scala.map(options));
    placed =
        TableDefinitions.withStorage(
            placed, "locationUri", Option.apply(locationOf(session, table)));
    StructType columns =
        DataTypeUtils.fromAttributes(
            DataWritingCommand.logicalPlanOutputWithNames(
                create.query(), create.outputColumnNames()));
    this.definition =
        CaseClasses.copy(
            placed, "schema", SparkShim.storedSchema(columns, session.sessionState().conf()));
  }

  /** Empty where Spark's own command will do. */
  static Optional<TableReplacement> of(
      SparkSession session, CreateDataSourceTableAsSelectCommand create) {
    CatalogTable table = create.table();
    return table.schema().isEmpty()
            && canWrite(session, table)
            && (replaces(table, create.mode())
                || IdempotentWrite.areAmong(session, StatementSettings.of(create)))
        ? Optional.of(new TableReplacement(session, create))
        : Optional.empty();
  }

  /** Whether a CTAS stands for an overwrite or for {@code REPLACE TABLE}. */
  static boolean replaces(CatalogTable table, SaveMode mode) {
    return mode == SaveMode.Overwrite
        || table.storage().properties().contains(ReplaceTableRule.OPTION);
  }

  static boolean canWrite(SparkSession session, CatalogTable table) {
    return Installation.commitsIn(session)
        && table
            .provider()
            .exists(name -> Formats.forSql(name, session.sessionState().conf()).isPresent());
  }

  static boolean canReplace(SparkSession session, Optional<CatalogTable> old) {
    return old.isEmpty() || Formats.holdsFiles(old.get(), session.sessionState().conf());
  }

  static URI locationOf(SparkSession session, CatalogTable table) {
    SessionCatalog catalog = session.sessionState().catalog();
    URI location =
        table.storage().locationUri().getOrElse(() -> catalog.defaultTablePath(table.identifier()));
    return CatalogUtils.makeQualifiedPath(
        location, session.sessionState().newHadoopConfWithOptions(table.storage().properties()));
  }

  void run() throws IOException {
    TableIdentifier name = definition.identifier();
    Optional<CatalogTable> old = new PendingTables(session).forReading(name);
    // The old table's retention, above all, is meant for this very job.
    old.ifPresent(
        table -> SparkSettings.ofTable(table, Scala.map(Map.of())).forEach(settings::putIfAbsent));
    old.ifPresent(table -> definition = withSettingsOf(table));
    Configuration conf =
        session.sessionState().newHadoopConfWithOptions(definition.storage().properties());
    SparkSettings.apply(conf, session, settings);
    WriteContext context = WriteContext.of(conf);
    String directory = Locations.qualify(new Path(definition.location()), conf);
    Optional<IdempotentWrite> key =
        IdempotentWrite.areAmong(session, settings)
            ? Optional.of(new IdempotentWrite(session, conf, directory))
            : Optional.empty();
    // A table's keys are where it is now, which a replacement since the first run may have changed.
    String current = old.flatMap(TableDefinitions::location).orElse(directory);
    if (old.isPresent()
        && key.isPresent()
        && (key.get().skip(create.query(), /* isOverwrite= */ true)
            || (!current.equals(directory)
                && new IdempotentWrite(session, conf, current)
                    .skip(create.query(), /* isOverwrite= */ true)))) {
      return;
    }
    if (!replaces && old.isPresent()) {
      create.run(session); // It does nothing, or fails.
      return;
    }
    refuseUnlessReplaceable(old);
    if (old.flatMap(TableDefinitions::location).filter(directory::equals).isEmpty()) {
      requireNoData(directory, context.storage(), conf, key);
    }
    boolean staysAsItIs = old.filter(this::canStay).isPresent();
    Redefinition redefinition =
        new Redefinition(
            session,
            context,
            old,
            definition,
            Map.of(),
            TableMove.check(create.query(), old, directory, context));
    LogicalPlan insert = insert(directory, staysAsItIs ? old : Optional.empty());
    new ReplaceTableRequest(
            old.filter(table -> !TableDefinitions.fits(table, definition)).isPresent(),
            staysAsItIs ? Optional.empty() : Optional.of(redefinition),
            old.flatMap(TableDefinitions::location))
        .attachTo(insert);
    StatementSettings.attach(insert, settings);
    SparkShim.execute(session, insert);
    requireTable(directory, context.storage());
  }

  /**
   * The definition with those of the old table's Tidemark settings that the statement does not set.
   * They protect its data, and a nightly replacement must not switch them off.
   */
  private CatalogTable withSettingsOf(CatalogTable old) {
    Set<String> stated = SparkSettings.ofTable(definition, Scala.map(Map.of())).keySet();
    Object properties = withSettings(definition.properties(), old.properties(), stated);
    Object options =
        withSettings(definition.storage().properties(), old.storage().properties(), stated);
    return TableDefinitions.withStorage(
        CaseClasses.copy(definition, "properties", properties), "properties", options);
  }

  private static scala.collection.immutable.Map<String, String> withSettings(
      scala.collection.immutable.Map<String, String> own,
      scala.collection.immutable.Map<String, String> old,
      Set<String> stated) {
    Map<String, String> all = new HashMap<>(Scala.javaMap(SparkSettings.asTyped(old)));
    all.keySet().removeIf(key -> !isKept(key, stated));
    all.putAll(Scala.javaMap(own));
    return Scala.map(all);
  }

  private static boolean isKept(String key, Set<String> stated) {
    return !SparkSettings.isOfOneWrite(key)
        && SettingKeys.plain(key)
            .map(plain -> !stated.contains(plain))
            .orElse(key.startsWith("tidemark.") && !key.startsWith("tidemark.internal."));
  }

  /**
   * Whether the old entry is already what the statement would create, so that a plain overwrite
   * will do.
   */
  private boolean canStay(CatalogTable old) {
    return TableDefinitions.areSame(old, definition)
        && (old.partitionColumnNames().isEmpty()
            || (TableDefinitions.tracksPartitions(session, old)
                && new CatalogPartitions(session, old).custom(Map.of()).isEmpty()));
  }

  private void refuseUnlessReplaceable(Optional<CatalogTable> old) throws IOException {
    TableIdentifier name = definition.identifier();
    if (old.isEmpty() && orCreate.equals(Optional.of(false))) {
      throw Scala.rethrow(new NoSuchTableException(definition.database(), name.table()));
    }
    // Throws if there is no such database.
    session.sessionState().catalog().getDatabaseMetadata(definition.database());
    if (!canReplace(session, old)) {
      throw new IOException(
          Text.format(
              "Cannot replace %s, since it is a view or not a table of plain files. Drop it first.",
              name.unquotedString()));
    }
  }

  /**
   * Spark's own checks that a new location is empty, except that what failed jobs have left there
   * does not count.
   */
  private void requireNoData(
      String directory, Storage storage, Configuration conf, Optional<IdempotentWrite> key)
      throws IOException {
    boolean isChecked =
        TableDefinitions.isManaged(definition)
            || orCreate.isPresent()
            || create.mode() == SaveMode.ErrorIfExists;
    if (!isChecked
        || !LeftoverDirectories.isPossible(storage, directory)
        || !new LeftoverDirectories(
                storage, Selection.tree(directory).withRecords().snapshot(storage))
            .holdsOnlyLeftovers(directory)) {
      session.sessionState().catalog().validateTableLocation(definition);
      if (isChecked && (key.isEmpty() || !key.get().isHeld())) {
        DataWritingCommand.assertEmptyRootPath(definition.location(), SaveMode.ErrorIfExists, conf);
      }
    }
  }

  private LogicalPlan insert(String directory, Optional<CatalogTable> table) {
    SQLConf conf = session.sessionState().conf();
    LogicalPlan query = create.query();
    PartitioningUtils.validatePartitionColumn(
        query.schema(), definition.partitionColumnNames(), conf.caseSensitiveAnalysis());
    scala.collection.immutable.Map<String, String> options =
        Scala.with(
            CaseInsensitiveMap$.MODULE$.apply(definition.storage().properties()),
            "path",
            directory);
    // Stock Spark keeps an external table's files, so there a dynamic overwrite spares the other
    // partitions.
    if (TableDefinitions.isManaged(definition) || orCreate.isPresent()) {
      options = Scala.with(options, "partitionOverwriteMode", "static");
    }
    List<Attribute> columns = Scala.list(query.output());
    return new InsertIntoHadoopFsRelationCommand(
        new Path(directory),
        Scala.map(Map.of()),
        false,
        Scala.seq(
            columns.subList(
                columns.size() - definition.partitionColumnNames().size(), columns.size())),
        definition.bucketSpec(),
        Formats.forSql(definition.provider().get(), conf).orElseThrow(),
        options,
        query,
        replaces || (!TableDefinitions.isManaged(definition) && create.mode() != SaveMode.Append)
            ? SaveMode.Overwrite
            : SaveMode.Append,
        Option.apply(table.orElse(null)),
        Option.empty(),
        create.outputColumnNames());
  }

  /**
   * Makes sure that the table exists in the end. The job only logs a failure of the catalog after
   * its commit, and a duplicate write defines nothing.
   */
  private void requireTable(String directory, Storage storage) throws IOException {
    PendingTables tables = new PendingTables(session);
    if (tables.forReading(definition.identifier()).isEmpty()) {
      tables.finishCreation(definition, directory, storage);
    }
    if (tables.forReading(definition.identifier()).isEmpty()) {
      // The key was committed at this location under another name, or for a table that has been
      // dropped.
      session.sessionState().catalog().createTable(definition, false, false);
      if (TableDefinitions.canTrackPartitions(session, definition)) {
        PartitionRepair.addThoseWithFiles(session, definition.identifier());
      }
    }
    session.sessionState().catalog().refreshTable(definition.identifier());
  }
}
