package io.tidemark.spark.internal.source;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.spark.internal.lineage.RowSet;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.source.SelectedRows.Part;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.util.SerializableConfiguration;
import org.roaringbitmap.RoaringBitmap;
import scala.Function1;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

/**
 * Reads the selected rows of one Parquet file, in a task.
 *
 * <p>A batch is planned, an {@code OPTIMIZE} commits and deletes the batch's files, and a task
 * opens one. The task then reads the same rows from the file that holds them now ({@code
 * StreamLineageTest#aTaskFollowsItsRowsIntoTheMergedFile}). If any has left the table, it fails,
 * and the batch's replay decides.
 */
final class SelectedRowsReader extends AbstractFunction1<PartitionedFile, Iterator<InternalRow>>
    implements Serializable {
  private static final long serialVersionUID = 1;

  private final Map<String, Selected> selected;
  private final Function1<PartitionedFile, Iterator<InternalRow>> filtered;
  private final Function1<PartitionedFile, Iterator<InternalRow>> unfiltered;
  private final Broadcast<SerializableConfiguration> conf;

  /** A {@link FileRows} as tasks get it. */
  record Selected(RowSet rows, RoaringBitmap positions, List<FileRows.RowGroup> rowGroups)
      implements Serializable {}

  SelectedRowsReader(
      Map<String, Selected> selected,
      Function1<PartitionedFile, Iterator<InternalRow>> filtered,
      Function1<PartitionedFile, Iterator<InternalRow>> unfiltered,
      Broadcast<SerializableConfiguration> conf) {
    this.selected = selected;
    this.filtered = filtered;
    this.unfiltered = unfiltered;
    this.conf = conf;
  }

  @Override
  public Iterator<InternalRow> apply(PartitionedFile split) {
    FileInfo file =
        FileInfo.file(Locations.of(split.toPath()), split.fileSize(), split.modificationTime());
    Selected known = selected.get(file.location());
    FileRows planned =
        known == null
            ? FileRows.whole(file)
            : new FileRows(file, known.rows(), known.positions(), known.rowGroups());
    List<Part> parts = partsOf(planned, split);
    while (true) {
      SelectedRows rows = new SelectedRows(parts);
      try {
        rows.hasNext(); // Reads the first row group, which is all of a small file.
        return rows.asSparkExpects();
      } catch (Exception e) { // Scala does not declare its checked exceptions.
        rows.close();
        // The other splits of a large file may have been read, and nothing says which rows were
        // theirs.
        if (!isMissingFile(e) || split.length() < split.fileSize()) {
          throw e;
        }
        parts = Scala.unchecked(() -> relocate(planned, split)).orElseThrow(() -> Scala.rethrow(e));
      }
    }
  }

  /** Empty unless every row is still in the table, in other files. */
  private Optional<List<Part>> relocate(FileRows planned, PartitionedFile split)
      throws IOException {
    Configuration hadoop = conf.value().value();
    RowLocator.Found found =
        new RowLocator(Storage.ofTask(hadoop), hadoop, true, Optional.empty())
            .find(Locations.parent(planned.file().location()), planned.rows());
    if (!found.incompleteOrigins().isEmpty()
        || found.files().stream()
            .anyMatch(each -> each.file().location().equals(planned.file().location()))) {
      return Optional.empty();
    }
    List<Part> parts = new ArrayList<>();
    for (FileRows holder : found.files()) {
      FileInfo file = holder.file();
      Map<String, Object> place =
          Map.of(
              "filePath",
              SparkPath.fromPath(new Path(file.location())),
              "length",
              file.length(),
              "fileSize",
              file.length(),
              "modificationTime",
              file.modifiedMs());
      parts.addAll(partsOf(holder, CaseClasses.copy(split, place)));
    }
    return Optional.of(parts);
  }

  /** A part for each run of the split's row groups that hold a selected row. */
  private List<Part> partsOf(FileRows file, PartitionedFile split) {
    if (file.rowGroups().isEmpty()) {
      return List.of(new Part(() -> filtered.apply(split), 0, Optional.empty()));
    }
    List<FileRows.RowGroup> runs = new ArrayList<>();
    for (FileRows.RowGroup group : file.rowGroups()) {
      if (group.start() >= split.start()
          && group.start() < split.start() + split.length()
          && file.positions().intersects(group.firstRow(), group.endRow())) {
        boolean continuesRun =
            !runs.isEmpty() && runs.get(runs.size() - 1).endRow() == group.firstRow();
        FileRows.RowGroup first = continuesRun ? runs.remove(runs.size() - 1) : group;
        runs.add(
            new FileRows.RowGroup(first.start(), group.end(), first.firstRow(), group.endRow()));
      }
    }
    List<Part> parts = new ArrayList<>();
    for (FileRows.RowGroup run : runs) {
      PartitionedFile range =
          CaseClasses.copy(split, Map.of("start", run.start(), "length", run.end() - run.start()));
      parts.add(
          new Part(
              () -> unfiltered.apply(range), (int) run.firstRow(), Optional.of(file.positions())));
    }
    return parts;
  }

  private static boolean isMissingFile(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof FileNotFoundException || cause instanceof NoSuchFileException);
  }
}
