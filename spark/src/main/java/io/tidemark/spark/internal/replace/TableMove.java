package io.tidemark.spark.internal.replace;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.read.internal.snapshot.Job;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.snapshot.View;
import io.tidemark.spark.internal.catalog.Redefinition;
import io.tidemark.spark.internal.definition.Definitions;
import io.tidemark.spark.internal.listing.SnapshotFileIndex;
import io.tidemark.spark.internal.read.Relations;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/**
 * If a table moves, its commit cannot spare what is appended at the old place after the query has
 * read it.
 */
final class TableMove {
  private TableMove() {}

  static Redefinition.Check check(
      LogicalPlan query, Optional<CatalogTable> old, String to, Storage storage)
      throws IOException {
    String from = old.flatMap(Definitions::location).filter(each -> !each.equals(to)).orElse(null);
    if (from == null) {
      return job -> {};
    }
    List<FileIndex> reads = new ArrayList<>();
    addReads(query, from, reads);
    if (reads.isEmpty()) {
      return job -> {};
    }
    List<FileInfo> atTheStart = Selection.tree(from).snapshot(storage).files();
    return job -> {
      View now = Selection.tree(from).withRecords().snapshot(storage);
      if (!now.files().equals(atTheStart)
          || now.jobs().stream().anyMatch(Job.Undecided.class::isInstance)
          || reads.stream().anyMatch(read -> hasMissed(read, atTheStart))) {
        throw new CannotCommit(
            "another job has written to %s, which it was moving the table from".formatted(from));
      }
    };
  }

  private static void addReads(LogicalPlan query, String from, List<FileIndex> reads) {
    for (LogicalPlan node : Scala.nodes(query)) {
      HadoopFsRelation files = Relations.filesOf(node);
      if (files != null
          && roots(files.location())
              .anyMatch(root -> Locations.isWithin(root, from) || Locations.isWithin(from, root))) {
        reads.add(files.location());
      }
      Scala.list(node.subqueries()).forEach(subquery -> addReads(subquery, from, reads));
    }
  }

  /** A read by path keeps the snapshot that it began with. */
  private static boolean hasMissed(FileIndex read, List<FileInfo> files) {
    return read instanceof SnapshotFileIndex index
        && SnapshotFileIndex.read(index, Scala.seq(List.of()))
            .filter(
                pinned ->
                    files.stream()
                        .map(FileInfo::location)
                        .anyMatch(
                            file ->
                                pinned.view().file(file).isEmpty()
                                    && roots(index)
                                        .anyMatch(root -> Locations.isWithin(file, root))))
            .isPresent();
  }

  private static Stream<String> roots(FileIndex index) {
    return Scala.list(index.rootPaths()).stream().map(Locations::of);
  }
}
