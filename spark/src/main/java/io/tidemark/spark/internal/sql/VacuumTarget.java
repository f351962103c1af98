package io.tidemark.spark.internal.sql;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import scala.Option;

/**
 * The trees that a VACUUM cleans, and the configuration that reaches them.
 *
 * @param table empty for a path
 * @param named the directories that the catalog names
 */
record VacuumTarget(
    List<String> directories, Configuration conf, Optional<CatalogTable> table, Set<String> named) {
  static VacuumTarget of(SqlTarget.Resolved target) {
    try {
      return target.table().isPresent()
          ? of(target, target.table().get())
          : new VacuumTarget(
              List.of(target.directory()), target.conf(), Optional.empty(), Set.of());
    } catch (IOException e) {
      throw Scala.rethrow(e);
    }
  }

  private static VacuumTarget of(SqlTarget.Resolved target, CatalogTable table) throws IOException {
    SparkSession session = target.session();
    Configuration conf = target.conf();
    Set<String> locations = new TreeSet<>(List.of(target.directory()));
    if (!table.partitionColumnNames().isEmpty()) {
      for (CatalogTablePartition partition :
          Scala.list(
              session
                  .sessionState()
                  .catalog()
                  .listPartitions(table.identifier(), Option.empty()))) {
        locations.add(Locations.qualify(new Path(partition.location()), conf));
      }
    }
    List<String> tops =
        locations.stream().filter(each -> !isBelowAnother(each, locations)).toList();
    return new VacuumTarget(existing(tops, Storage.of(conf)), conf, Optional.of(table), locations);
  }

  /** Whether the listing of another location gets here. It enters no hidden directory. */
  private static boolean isBelowAnother(String location, Set<String> locations) {
    for (String below = location;
        !Locations.isTop(below) && !Locations.isHiddenName(Locations.name(below));
        below = Locations.parent(below)) {
      if (locations.contains(Locations.parent(below))) {
        return true;
      }
    }
    return false;
  }

  /** A catalog may name directories that nothing has written yet, or that are gone. */
  private static List<String> existing(List<String> locations, Storage storage) throws IOException {
    return storage.parallel().map(locations, storage.io()::stat).stream()
        .flatMap(Optional::stream)
        .filter(found -> !found.isFile())
        .map(FileInfo::location)
        .toList();
  }
}
