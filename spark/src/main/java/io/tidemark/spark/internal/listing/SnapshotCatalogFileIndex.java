package io.tidemark.spark.internal.listing;

import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkShim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.apache.spark.sql.execution.datasources.PartitionSpec;
import org.apache.spark.sql.internal.SessionState;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/** A table whose partitions come from the catalog, and their files from one query's snapshot. */
public final class SnapshotCatalogFileIndex extends CatalogFileIndex {
  private final SparkSession session;
  private final TableSnapshot snapshot;
  private @Nullable InMemoryFileIndex whole;
  private volatile int refreshedAt = -1;

  /** {@code overwritten} has the trees that the query's result may replace. */
  public SnapshotCatalogFileIndex(
      SparkSession session,
      CatalogFileIndex original,
      scala.collection.immutable.Map<String, String> settings,
      List<Path> overwritten) {
    super(session, original.table(), original.sizeInBytes());
    this.session = session;
    this.snapshot =
        new TableSnapshot(
            new Snapshots(session, settings, Optional.of(original.table())),
            new Path(original.table().location()),
            overwritten,
            () -> askCatalog(Scala.seq(List.of())));
  }

  /** Whether it has given up its snapshot since a physical plan with this id was made. */
  public static boolean wasRefreshedSince(SnapshotCatalogFileIndex index, int planId) {
    return index.refreshedAt > planId;
  }

  @Override
  public synchronized InMemoryFileIndex filterPartitions(Seq<Expression> filters) {
    if (filters.nonEmpty()) {
      return select(filters);
    }
    if (whole == null) {
      whole = select(filters);
    }
    return whole;
  }

  @Override
  public synchronized void refresh() {
    whole = null;
    refreshedAt = SparkShim.nextPlanId();
    snapshot.refresh();
  }

  private InMemoryFileIndex select(Seq<Expression> filters) {
    PartitionSpec partitions = askCatalog(filters);
    return new SnapshotFileIndex(
        session,
        snapshot.want(partitions, () -> askCatalog(filters), filters.isEmpty()),
        Scala.map(Map.of()),
        Option.apply(partitionSchema()),
        Option.apply(partitions));
  }

  private PartitionSpec askCatalog(Seq<Expression> filters) {
    SessionState state = session.sessionState();
    String timeZone = state.conf().sessionLocalTimeZone();
    List<PartitionPath> partitions = new ArrayList<>();
    for (CatalogTablePartition partition :
        Scala.list(
            ExternalCatalogUtils.listPartitionsByFilter(
                state.conf(), state.catalog(), table(), filters))) {
      // Spark plans a stale cached query after a write, which must not fail for it. Its scan does.
      if (!table().partitionColumnNames().forall(partition.spec()::contains)) {
        continue;
      }
      Path directory = snapshot.qualify(new Path(partition.location()));
      partitions.add(new PartitionPath(partition.toRow(partitionSchema(), timeZone), directory));
    }
    return new PartitionSpec(partitionSchema(), Scala.seq(partitions));
  }
}
