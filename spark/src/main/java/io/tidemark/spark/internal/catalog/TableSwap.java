package io.tidemark.spark.internal.catalog;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.marker.Names;
import io.tidemark.spark.internal.definition.Definitions;
import io.tidemark.spark.internal.definition.Pending;
import io.tidemark.spark.internal.definition.StoredTable;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkLine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.execution.command.CommandUtils;
import org.apache.spark.sql.execution.command.RepairTableCommand;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The catalog's calls that put one entry of a table in another's place. After each of them, one of
 * the two bears {@link Pending}, and the rest can be run again. The caller holds the lock.
 */
public final class TableSwap {
  private static final Logger LOG = LoggerFactory.getLogger(TableSwap.class);

  /** With this, some metastores delete the files of an external table too. */
  private static final String PURGE = "external.table.purge";

  private static final ThreadLocal<Boolean> IS_UNDER_WAY = ThreadLocal.withInitial(() -> false);

  private final SparkSession session;
  private final SessionCatalog catalog;
  private final TableIdentifier name;
  private final TransactionKey job;

  public TableSwap(SparkSession session, TableIdentifier name, TransactionKey job) {
    this.session = session;
    this.catalog = session.sessionState().catalog();
    this.name = catalog.qualifyIdentifier(name);
    this.job = job;
  }

  /** Its steps make Spark analyze the table, which must not begin them again. */
  static boolean isUnderWay() {
    return IS_UNDER_WAY.get();
  }

  public void announce(CatalogTable old) {
    catalog.alterTable(Pending.ofOld(job, old).on(old));
  }

  /** Fails if the catalog would refuse the definition, which must be known before the commit. */
  void tryOut(CatalogTable definition) {
    dropAside(false);
    catalog.createTable(
        as(
            CatalogTableType.EXTERNAL(),
            CaseClasses.copy(definition, "identifier", Pending.aside(name))),
        false,
        false);
    dropAside(false);
  }

  /** For an announced entry. */
  public void setAside() {
    dropAside(false);
    // Renaming a managed table would move its directory.
    makeExternal(name, false);
    catalog
        .externalCatalog()
        .renameTable(name.database().get(), name.table(), Pending.aside(name).table());
  }

  /** For a transaction that has committed. */
  void finish(CatalogTable definition, Map<String, String> customPartitions, boolean retainsFiles) {
    underWay(
        () -> {
          Optional<CatalogTable> table = Definitions.find(session, name);
          Optional<Pending> pending =
              table.flatMap(Pending::of).filter(found -> found.job().equals(job));
          if (table.isPresent() && pending.isEmpty()) {
            if (Definitions.haveOneLayout(table.get(), definition)) {
              return; // Somebody has finished it while this process was paused.
            }
            announce(table.get());
          }
          if (pending.filter(found -> found.role() == Pending.Role.NEW).isEmpty()) {
            if (table.isPresent()) {
              SparkLine.uncache(session, name);
              setAside();
            }
            catalog.createTable(
                new Pending(job, Pending.Role.NEW)
                    .on(CaseClasses.copy(definition, "identifier", name)),
                false,
                false);
          }
          catalog.refreshTable(name);
          addPartitions(customPartitions);
          dropAside(
              Pending.findAside(session, name)
                  .filter(old -> takesItsFiles(old, definition, retainsFiles))
                  .isPresent());
          catalog.alterTable(Pending.without(Definitions.find(session, name).orElseThrow()));
          CommandUtils.updateTableStats(SparkLine.classic(session), definition);
        });
  }

  /** For a transaction that never will. */
  public void takeBack() {
    if (Definitions.find(session, name).isEmpty() && Pending.findAside(session, name).isPresent()) {
      catalog
          .externalCatalog()
          .renameTable(name.database().get(), Pending.aside(name).table(), name.table());
    }
    dropAside(false);
    Definitions.find(session, name)
        .ifPresent(
            table ->
                Pending.of(table)
                    .filter(found -> found.job().equals(job))
                    .ifPresent(
                        pending ->
                            catalog.alterTable(
                                Pending.without(
                                    pending.role() == Pending.Role.OLD_MANAGED
                                        ? as(CatalogTableType.MANAGED(), table)
                                        : table))));
    catalog.refreshTable(name);
  }

  private void addPartitions(Map<String, String> special) {
    Map<String, String> custom = new HashMap<>(special);
    custom.values().removeIf(StoredTable.LEFT_OUT::equals);
    CatalogTable table = Definitions.find(session, name).orElseThrow();
    if (table.partitionColumnNames().nonEmpty()
        && session.sessionState().conf().manageFilesourcePartitions()) {
      if (!custom.isEmpty()) {
        catalog.alterTable(CaseClasses.copy(table, "tracksPartitionsInCatalog", true));
        new CatalogPartitions(session, table).add(custom);
      }
      new PartitionRepair(session, new RepairTableCommand(name, true, false, "MSCK REPAIR TABLE"))
          .run();
      new CatalogPartitions(session, table)
          .drop(special.keySet().stream().filter(path -> !custom.containsKey(path)).toList());
    }
  }

  /** As in stock Spark, a managed table that moves leaves nothing behind. */
  private boolean takesItsFiles(CatalogTable old, CatalogTable definition, boolean retainsFiles) {
    String from = Definitions.location(old).orElseThrow();
    String to = Definitions.location(definition).orElseThrow();
    if (Pending.of(old).orElseThrow().role() != Pending.Role.OLD_MANAGED || from.equals(to)) {
      return false;
    }
    List<String> directories =
        new ArrayList<>(new CatalogPartitions(session, old).custom(Map.of()).values());
    directories.add(from);
    if (directories.stream()
        .anyMatch(
            each ->
                Locations.isWithin(each, to)
                    || Locations.isWithin(to, each)
                    || showsTheJob(each, old))) {
      LOG.warn(
          "The table has moved from {}. Nothing more is deleted there, since its old and new directories overlap.",
          Text.printable(from));
      return false;
    }
    if (retainsFiles) {
      LOG.warn(
          "The table has moved. Its old files are retained in {}, for you to delete.",
          Text.printable(from));
    }
    return !retainsFiles;
  }

  /** One directory may have two names, as through a link. */
  private boolean showsTheJob(String directory, CatalogTable table) {
    Set<String> markers = Set.of(Names.started(job.id()), Names.committed(job.id()));
    List<FileInfo> found = new ArrayList<>();
    try {
      Storage.of(session.sessionState().newHadoopConfWithOptions(table.storage().properties()))
          .io()
          .listPrefix(
              directory,
              file -> {
                if (markers.contains(file.name())) {
                  found.add(file);
                }
              });
    } catch (IOException e) {
      throw Scala.rethrow(e);
    }
    return !found.isEmpty();
  }

  private void dropAside(boolean withItsFiles) {
    TableIdentifier aside = Pending.aside(name);
    Optional<CatalogTable> table = Definitions.find(session, aside);
    if (table.isPresent()) {
      if (withItsFiles) {
        catalog.alterTable(as(CatalogTableType.MANAGED(), table.get()));
      } else {
        makeExternal(aside, true);
      }
      catalog.externalCatalog().dropTable(aside.database().get(), aside.table(), true, false);
    }
  }

  private void makeExternal(TableIdentifier which, boolean isForDropping) {
    CatalogTable table = Definitions.find(session, which).orElseThrow();
    if (ownsFiles(table, isForDropping)) {
      catalog.alterTable(
          as(
              CatalogTableType.EXTERNAL(),
              isForDropping
                  ? CaseClasses.copy(
                      table, "properties", Scala.with(table.properties(), PURGE, "false"))
                  : table));
      if (ownsFiles(Definitions.find(session, which).orElseThrow(), isForDropping)) {
        throw new IllegalStateException(
            Text.printable(
                "The catalog does not let %s become an external table, so its entry cannot be replaced without deleting its files."
                    .formatted(which.unquotedString())));
      }
    }
  }

  private static boolean ownsFiles(CatalogTable table, boolean isForDropping) {
    return Definitions.isManaged(table)
        || (isForDropping && table.properties().get(PURGE).exists("true"::equalsIgnoreCase));
  }

  /** Hive goes by a property that Spark hides, and hands back. */
  private static CatalogTable as(CatalogTableType type, CatalogTable table) {
    return CaseClasses.copy(
        table,
        Map.of(
            "tableType",
            type,
            "ignoredProperties",
            Scala.without(table.ignoredProperties(), "EXTERNAL")));
  }

  private static void underWay(Runnable steps) {
    IS_UNDER_WAY.set(true);
    try {
      steps.run();
    } finally {
      IS_UNDER_WAY.remove();
    }
  }
}
