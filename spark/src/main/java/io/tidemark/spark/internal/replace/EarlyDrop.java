package io.tidemark.spark.internal.replace;
import io.tidemark.spark.internal.catalog.CatalogPartitions;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import io.tidemark.core.internal.Storage;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;
import org.jspecify.annotations.Nullable;
import org.apache.spark.sql.catalyst.catalog.TableEvent;
import io.tidemark.core.internal.Locations;
import org.apache.spark.sql.catalyst.catalog.DropTableEvent;
import io.tidemark.spark.internal.read.Formats;
import org.apache.spark.sql.SparkSession;
import java.util.Optional;
import io.tidemark.spark.internal.Installation;
import io.tidemark.spark.internal.SparkSettings;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import io.tidemark.spark.internal.catalog.CatalogLock;
import org.apache.spark.sql.catalyst.catalog.DropTablePreEvent;
import io.tidemark.spark.internal.shim.SparkShim;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEvent;
import io.tidemark.spark.internal.catalog.TableSwap;
import io.tidemark.spark.internal.read.Relations;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import java.io.IOException;
import io.tidemark.core.internal.TransactionKey;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.catalog.PendingTables;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;

/**
 * Spark 4.0's {@code saveAsTable} drops the table before it makes any plan. The table's entry steps
 * aside for that one call, so that the drop finds nothing, and is back for the CTAS that follows.
 */
final class EarlyDrop implements ExternalCatalogEventListener {
  private static final ThreadLocal<TableIdentifier> SPARED = new ThreadLocal<>();

  private final SparkSession session;
  private final TableIdentifier name;
  private final Thread writer = Thread.currentThread();
  private @Nullable TableSwap swap;
  private @Nullable CatalogLock lock;

  private EarlyDrop(SparkSession session, TableIdentifier name) {
    this.session = session;
    this.name = name;
  }

  /** A post-hoc rule. Just before the drop, Spark analyzes the table to see whether the query reads it. */
  static LogicalPlan expect(SparkSession session, LogicalPlan plan) {
    LogicalPlan relation = plan instanceof SubqueryAlias alias ? alias.child() : plan;
    Optional<CatalogTable> table = relation instanceof LogicalRelation logical ? Scala.optional(logical.catalogTable())
        : relation instanceof HiveTableRelation hive ? Optional.of(hive.tableMeta()) : Optional.empty();
    if (table.isEmpty() || !SparkShim.isSaveAsTableDropping() || !Installation.commitsIn(session) || !Formats.holdsFiles(table.get(), session.sessionState().conf())) {
      return plan;
    }
    session.sharedState().externalCatalog().addListener(new EarlyDrop(session, table.get().identifier()));
    // The query may, so Spark gets a relation that equals none of the query's.
    HadoopFsRelation files = Relations.filesOf(relation);
    return files == null ? plan : Relations.swap(relation, files, files.location());
  }

  /** Drops the table after all, since the CTAS is for a format that Spark must write itself. */
  static void makeUpFor(SparkSession session, TableIdentifier name) {
    if (name.equals(SPARED.get())) {
      SPARED.remove();
      session.sessionState().catalog().dropTable(name, true, false);
    }
  }

  @Override
  public void onEvent(ExternalCatalogEvent event) {
    if (!Thread.currentThread().equals(writer) || !(event instanceof TableEvent table) || !table.name().equals(name.table()) || !name.database().contains(table.database())) {
      return;
    }
    try {
      if (event instanceof DropTablePreEvent && SparkShim.isSaveAsTableDropping()) {
        stepAside();
      } else if (event instanceof DropTableEvent) {
        session.sharedState().externalCatalog().removeListener(this);
        comeBack();
      }
    } catch (IOException e) {
      throw Scala.rethrow(e);
    }
  }

  private void stepAside() throws IOException {
    CatalogTable table = new PendingTables(session).forWriting(name).orElseThrow();
    Storage storage = Storage.of(SparkSettings.hadoopConf(session, table));
    // No transaction has this id, so whoever finds the entry aside after a crash puts it back.
    TransactionKey job = new TransactionKey(Locations.anchor(new CatalogPartitions(session, table).top()), storage.newId());
    try (CatalogLock held = CatalogLock.tryAcquire(storage, job).orElseThrow()) {
      lock = held;
      swap = new TableSwap(session, name, job);
      swap.announce(table);
      swap.setAside();
    }
  }

  private void comeBack() throws IOException {
    if (swap != null && lock != null) {
      swap.takeBack();
      lock.release();
      SPARED.set(name);
    }
  }
}
