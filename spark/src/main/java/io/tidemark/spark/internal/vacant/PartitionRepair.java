package io.tidemark.spark.internal.vacant;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.hadoop.FilterSettings;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.definition.TableDefinitions;
import io.tidemark.spark.internal.listing.Snapshots;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.vacuum.internal.takeover.LeftoverDirectories;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.execution.command.RepairTableCommand;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * {@code MSCK REPAIR TABLE}, {@code RECOVER PARTITIONS}, and the same step at the end of a CTAS.
 * Spark registers a partition for every directory. This class leaves out the directories that hold
 * only what failed or replaced jobs have left.
 */
public record PartitionRepair(SparkSession session, RepairTableCommand command) {
  /**
   * Registers the partitions of a table that has just been defined over older directories. A
   * directory without a visible file may belong to an earlier definition, so that its name is no
   * value of the column's present type.
   */
  public static void addThoseWithFiles(SparkSession session, TableIdentifier name) {
    CatalogTable table = TableDefinitions.find(session, name).orElseThrow();
    Snapshots snapshots =
        new Snapshots(session, SparkSettings.asTyped(table.storage().properties()));
    Set<String> withoutFiles = new HashSet<>();
    Selection tree = Selection.tree(snapshots.qualify(new Path(table.location())));
    ResolvedSnapshot snapshot = Scala.unchecked(() -> snapshots.take(tree));
    for (ListedDirectory directory : snapshot.listing().directories()) {
      if (snapshot.filesAt(directory.location()).isEmpty()) {
        withoutFiles.add(directory.location());
      }
    }
    RepairTableCommand repair = new RepairTableCommand(name, true, false, "MSCK REPAIR TABLE");
    FilterSettings.leavingOut(withoutFiles, () -> repair.run(session));
  }

  Seq<Row> run() throws IOException, AnalysisException {
    CatalogTable table = session.sessionState().catalog().getTableRawMetadata(command.tableName());
    if (table.partitionColumnNames().isEmpty() || table.storage().locationUri().isEmpty()) {
      return command.run(session); // Spark refuses it.
    }
    Snapshots snapshots =
        new Snapshots(session, SparkSettings.asTyped(table.storage().properties()));
    String root = snapshots.qualify(new Path(table.location()));
    if (!mayHoldLeftovers(snapshots.storage(), root)) {
      return FilterSettings.leavingOut(Set.of(), () -> command.run(session));
    }
    ResolvedSnapshot snapshot = snapshots.take(Selection.tree(root).withRecords());
    LeftoverDirectories vacancy = new LeftoverDirectories(snapshots.storage(), snapshot);
    if (command.enableDropPartitions()) {
      dropEmptied(table, vacancy);
    }
    Set<String> withoutData = new HashSet<>();
    for (ListedDirectory directory : snapshot.listing().directories()) {
      if (vacancy.holdsOnlyLeftovers(directory.location())
          || vacancy.staysOnlyForHiddenDirectories(directory)) {
        withoutData.add(directory.location());
      }
    }
    return FilterSettings.leavingOut(withoutData, () -> command.run(session));
  }

  /**
   * Drops the partitions that an overwrite has emptied. A partition that is vacant for another
   * reason may have been added empty, and stays. So does one that a job is writing to, since that
   * job counts on finding it in the catalog.
   */
  private void dropEmptied(CatalogTable table, LeftoverDirectories vacancy) throws IOException {
    SessionCatalog catalog = session.sessionState().catalog();
    List<Map<String, String>> specs = new ArrayList<>();
    for (CatalogTablePartition partition :
        Scala.list(catalog.listPartitions(table.identifier(), Option.empty()))) {
      if (partition.storage().locationUri().isDefined()) {
        String directory = Locations.of(new Path(partition.location()));
        if (vacancy.isVacant(directory) && vacancy.wasEmptied(directory)) {
          specs.add(partition.spec());
        }
      }
    }
    catalog.dropPartitions(
        table.identifier(),
        Scala.seq(specs),
        /* ignoreIfNotExists= */ true,
        /* purge= */ false,
        /* retainData= */ true);
  }

  /**
   * False for a new table, whose only transaction has committed and replaced nothing. That spares
   * it the snapshot.
   */
  private static boolean mayHoldLeftovers(Storage storage, String root) throws IOException {
    if (!Locations.isAnchor(root)) {
      return true; // Its jobs are rooted further up.
    }
    List<FileInfo> markers =
        storage.io().listMarkers(root).stream()
            .filter(file -> FileNames.isMarker(file.name()))
            .toList();
    if (markers.stream().map(marker -> FileNames.markerId(marker.name())).distinct().count() > 1) {
      return true;
    }
    for (FileInfo marker : markers) {
      if (FileNames.isCommitted(marker.name())
          && storage.markerStore().read(marker).orElse(null) instanceof CommitRecord record) {
        return !record.isCommitted() || record.removedFiles() > 0;
      }
    }
    return !markers.isEmpty();
  }
}
