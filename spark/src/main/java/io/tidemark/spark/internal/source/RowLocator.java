package io.tidemark.spark.internal.source;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.lineage.Lineage;
import io.tidemark.spark.internal.lineage.ParquetLineage;
import io.tidemark.spark.internal.lineage.RowSet;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.InputFile;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads the lineage of files, and finds rows by their identity in whichever files of their
 * directory hold them now.
 *
 * @param memory empty in a task, which so cannot follow the rows of a file that was touched
 */
record RowLocator(Storage storage, Configuration conf, boolean isParquet, Optional<Memory> memory) {
  /** Footers are read this many at a time, until the rows are found. */
  private static final int FILES_AT_ONCE = 32;

  /**
   * @param incompleteOrigins those of which some wanted rows are in no file
   */
  record Found(List<FileRows> files, Set<Long> incompleteOrigins) {}

  /** What lets an origin go by the id under which the stream has read it. */
  record Memory(PlainFiles plainFiles, DeliveryLedger ledger) {}

  /** A file that has gone since it was listed is left out. */
  List<FileContents> contentsOf(List<FileInfo> files) throws IOException {
    List<FileContents> contents = new ArrayList<>();
    for (Optional<FileContents> file : storage.parallel().map(files, this::read)) {
      if (file.isPresent()) {
        contents.add(
            memory.isEmpty()
                ? file.get()
                : memory.get().plainFiles().asRead(file.get(), memory.get().ledger()));
      }
    }
    return contents;
  }

  Found find(String directory, RowSet wanted) throws IOException {
    List<FileRows> files = new ArrayList<>();
    Set<Long> incomplete = new HashSet<>(wanted.byOrigin().keySet());
    for (FileContents file : holdersOf(directory, wanted.byOrigin().keySet())) {
      RowSet held = new RowSet();
      for (Lineage.Origin origin : file.lineage().origins()) {
        RoaringBitmap rows = wanted.of(origin);
        held.add(origin, RoaringBitmap.andNot(rows, origin.deleted()));
        if (!RoaringBitmap.intersects(rows, origin.deleted())) {
          incomplete.remove(origin.id());
        }
      }
      // A batch that first ran without Tidemark knows a rewritten file only by its name.
      for (Lineage.Ancestor ancestor : file.lineage().ancestors()) {
        if (wanted.byOrigin().containsKey(ancestor.id())) {
          file.lineage()
              .origins()
              .subList(ancestor.from(), ancestor.to())
              .forEach(origin -> held.add(origin, origin.surviving()));
        }
      }
      if (!held.isEmpty()) {
        files.add(file.select(held));
      }
    }
    return new Found(files, incomplete);
  }

  /**
   * Whether each of these origins, or what a {@code DELETE} has left of it, is in some visible
   * file.
   */
  boolean holdsAll(String directory, Set<Long> origins) throws IOException {
    return holdersOf(directory, origins).stream()
        .flatMap(RowLocator::idsIn)
        .collect(toSet())
        .containsAll(origins);
  }

  /** The files of one snapshot that hold any of these origins. */
  private List<FileContents> holdersOf(String directory, Set<Long> origins) throws IOException {
    List<FileInfo> candidates = new ArrayList<>();
    for (FileInfo file :
        Selection.directories(List.of(directory), Selection.Depth.ONE_LEVEL)
            .snapshot(storage)
            .files()) {
      if (FileNames.isMerged(file.name())
          || origins.contains(OriginNames.idOf(file))
          || (memory.isPresent()
              && memory
                  .get()
                  .plainFiles()
                  .hasRead(Locations.child(directory, OriginNames.firstName(file.name()))))) {
        candidates.add(file);
      }
    }
    // Most files are their own origin. Of the others, the newest is the most likely to have been
    // merged last.
    candidates.sort(
        Comparator.comparing((FileInfo file) -> FileNames.isMerged(file.name()))
            .thenComparingLong(file -> -file.modifiedMs()));
    List<FileContents> holders = new ArrayList<>();
    Set<Long> missing = new HashSet<>(origins);
    for (int from = 0; from < candidates.size() && !missing.isEmpty(); from += FILES_AT_ONCE) {
      List<FileInfo> some =
          candidates.subList(from, Math.min(from + FILES_AT_ONCE, candidates.size()));
      List<FileContents> contents = contentsOf(some);
      if (contents.size() < some.size()) {
        return holdersOf(directory, origins); // Another rewrite has committed since the snapshot.
      }
      for (FileContents file : contents) {
        if (missing.removeAll(idsIn(file).collect(toSet()))) {
          holders.add(file);
        }
      }
    }
    return holders;
  }

  private static Stream<Long> idsIn(FileContents file) {
    return Stream.concat(
        file.lineage().origins().stream().map(Lineage.Origin::id),
        file.lineage().ancestors().stream().map(Lineage.Ancestor::id));
  }

  private Optional<FileContents> read(FileInfo file) throws IOException {
    // A restored file may be wanted in part, so its rows must be counted.
    if (!isParquet || !(FileNames.isMerged(file.name()) || OriginNames.isRestored(file.name()))) {
      return Optional.of(FileContents.indivisible(file));
    }
    FileStatus status =
        new FileStatus(file.length(), false, 1, 0, file.modifiedMs(), new Path(file.location()));
    InputFile input = HadoopInputFile.fromStatus(status, conf);
    try (ParquetFileReader reader =
        ParquetFileReader.open(input, HadoopReadOptions.builder(conf, status.getPath()).build())) {
      List<FileRows.RowGroup> rowGroups = new ArrayList<>();
      long rows = 0;
      for (BlockMetaData block : reader.getFooter().getBlocks()) {
        long start = block.getStartingPos();
        rowGroups.add(
            new FileRows.RowGroup(
                start, start + block.getCompressedSize(), rows, rows + block.getRowCount()));
        rows += block.getRowCount();
      }
      return Optional.of(
          new FileContents(file, ParquetLineage.read(file, reader.getFooter(), input), rowGroups));
    } catch (FileNotFoundException | NoSuchFileException gone) {
      return Optional.empty();
    }
  }
}
