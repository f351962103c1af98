package io.tidemark.spark.internal.source;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.spark.internal.lineage.Lineage;
import io.tidemark.spark.internal.lineage.RowSet;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * A file with its lineage.
 *
 * @param rowGroups empty for a file that can only be read whole, whose lineage then counts it as
 *     one row
 */
record FileContents(FileInfo file, Lineage lineage, List<FileRows.RowGroup> rowGroups) {

  static FileContents indivisible(FileInfo file) {
    return new FileContents(file, Lineage.ofFirstWrite(file, 1, Lineage.NO_FINGERPRINT), List.of());
  }

  String directory() {
    return Locations.parent(file.location());
  }

  /** Where an origin of this file lay. */
  String locationOf(Lineage.Origin origin) {
    return Locations.child(directory(), origin.name());
  }

  /** How to read these rows, all of which the file holds. */
  FileRows select(RowSet rows) {
    RoaringBitmap positions = lineage.positionsOf(rows);
    boolean isWhole = positions.getLongCardinality() == lineage.rows();
    return new FileRows(file, rows, positions, isWhole ? List.of() : rowGroups);
  }
}
