package io.tidemark.spark.internal.lineage;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Where each row of a file was first written. A row's identity is its {@link Origin} and its index
 * there.
 *
 * <p>A rewrite copies whole files in order and may leave rows out, but never splits or sorts. So a
 * file holds, for each origin in turn, that origin's rows without the deleted ones. All origins lay
 * in the file's own directory.
 *
 * @param ancestors the rewritten files that these rows have passed through. Only a stream that read
 *     such a file without Tidemark needs them.
 */
public record Lineage(List<Origin> origins, List<Ancestor> ancestors) implements Serializable {
  /** Rows are numbered by {@code int}s. A file with more is not rewritten. */
  public static final int MAX_ROWS = Integer.MAX_VALUE;

  public static final long NO_FINGERPRINT = 0;

  private static final int VERSION = 1;

  /** Whether the rows of an origin were new to the table when it was written. */
  public enum Kind {
    /** They were: an append or a blind overwrite wrote them. */
    NEW,
    /**
     * They came from other files of the directory, and nothing says which: a merge without lineage.
     */
    MERGED,
    /** They may come from any file of the table: a query read the table and overwrote it. */
    DERIVED
  }

  /**
   * A file in which rows were first written.
   *
   * @param id see {@link OriginNames#idOf}
   * @param name see {@link OriginNames#firstName}
   * @param fingerprint see {@link #fingerprint(long, long)}. It is {@link #NO_FINGERPRINT} unless
   *     the file is Parquet and its name is plain.
   * @param rows how many it had
   * @param deleted the indexes of those that a {@code DELETE} has taken out since
   * @param isRestored whether a revert has brought these rows back at any time
   */
  public record Origin(
      long id,
      String name,
      long fingerprint,
      int rows,
      RoaringBitmap deleted,
      Kind kind,
      boolean isRestored)
      implements Serializable {

    public Origin withId(long other) {
      return new Origin(other, name, fingerprint, rows, deleted, kind, isRestored);
    }

    private Origin with(RoaringBitmap deletedNow, boolean isRestoredNow) {
      return new Origin(id, name, fingerprint, rows, deletedNow, kind, isRestoredNow);
    }

    /** The indexes of the rows that the file still holds. */
    public RoaringBitmap surviving() {
      return RoaringBitmap.flip(deleted, 0L, rows);
    }

    int survivors() {
      return rows - deleted.getCardinality();
    }
  }

  /** A rewritten file, which held the origins from index {@code from} to just before {@code to}. */
  public record Ancestor(long id, int from, int to) implements Serializable {}

  /**
   * What tells a file that was only touched from another of the same name: its length, and the
   * checksum of its end.
   */
  public static long fingerprint(long length, long checksumOfTail) {
    return (length << Integer.SIZE) | checksumOfTail;
  }

  /** The lineage of a file that stores none, and so is its own origin. */
  public static Lineage ofFirstWrite(FileInfo file, int rows, long fingerprint) {
    Origin origin =
        new Origin(
            OriginNames.idOf(file),
            OriginNames.firstName(file.name()),
            fingerprint,
            rows,
            new RoaringBitmap(),
            kindOf(file.name()),
            OriginNames.isRestored(file.name()));
    return new Lineage(List.of(origin), List.of());
  }

  public static Kind kindOf(String name) {
    if (FileNames.isRewritten(name)) {
      return Kind.DERIVED;
    }
    return FileNames.isMerged(name) ? Kind.MERGED : Kind.NEW;
  }

  /** The lineage of these files' rows, one file after another. */
  public static Lineage concat(List<Lineage> files) {
    List<Origin> origins = new ArrayList<>();
    List<Ancestor> ancestors = new ArrayList<>();
    for (Lineage file : files) {
      int offset = origins.size();
      file.ancestors.forEach(
          each -> ancestors.add(new Ancestor(each.id(), offset + each.from(), offset + each.to())));
      origins.addAll(file.origins);
    }
    return new Lineage(origins, ancestors);
  }

  /** The number of rows in the file. */
  public long rows() {
    return origins.stream().mapToLong(Origin::survivors).sum();
  }

  /** The lineage of a copy that leaves out the rows at these positions of the file. */
  public Lineage without(RoaringBitmap positions) {
    List<Origin> result = new ArrayList<>();
    int position = 0;
    for (Origin origin : origins) {
      int end = position + origin.survivors();
      RoaringBitmap deleted = origin.deleted().clone();
      if (positions.rangeCardinality(position, end) > 0) {
        for (IntIterator rows = origin.surviving().getIntIterator(); rows.hasNext(); position++) {
          int row = rows.next();
          if (positions.contains(position)) {
            deleted.add(row);
          }
        }
        deleted.runOptimize();
      }
      result.add(origin.with(deleted, origin.isRestored()));
      position = end;
    }
    return new Lineage(result, ancestors);
  }

  /** The positions in the file of those of these rows that it holds. */
  public RoaringBitmap positionsOf(RowSet wanted) {
    RoaringBitmap positions = new RoaringBitmap();
    int position = 0;
    for (Origin origin : origins) {
      int end = position + origin.survivors();
      RoaringBitmap held = RoaringBitmap.and(wanted.of(origin), origin.surviving());
      if (held.getCardinality() == origin.survivors()) {
        positions.add((long) position, end);
      } else if (!held.isEmpty()) {
        for (IntIterator rows = origin.surviving().getIntIterator(); rows.hasNext(); position++) {
          if (held.contains(rows.next())) {
            positions.add(position);
          }
        }
      }
      position = end;
    }
    positions.runOptimize();
    return positions;
  }

  /** What a stored lineage means in the file where it was found, which may be a restored copy. */
  Lineage foundIn(FileInfo file) {
    boolean isRestored = OriginNames.isRestored(file.name());
    List<Ancestor> withFile = new ArrayList<>(ancestors);
    withFile.add(new Ancestor(OriginNames.idOf(file), 0, origins.size()));
    return new Lineage(
        origins.stream()
            .map(each -> each.with(each.deleted(), each.isRestored() || isRestored))
            .toList(),
        withFile);
  }

  /** "Lineage" in docs/format.md describes these bytes. */
  @SuppressWarnings("EnumOrdinal") // docs/format.md fixes the order of the kinds.
  void writeTo(DataOutput out) throws IOException {
    out.writeByte(VERSION);
    out.writeInt(origins.size());
    for (Origin origin : origins) {
      out.writeLong(origin.id());
      out.writeUTF(origin.name());
      out.writeLong(origin.fingerprint());
      out.writeInt(origin.rows());
      out.writeByte(origin.kind().ordinal());
      out.writeBoolean(origin.isRestored());
      origin.deleted().serialize(out);
    }
    out.writeInt(ancestors.size());
    for (Ancestor ancestor : ancestors) {
      out.writeLong(ancestor.id());
      out.writeInt(ancestor.from());
      out.writeInt(ancestor.to());
    }
  }

  /** Empty for a later version, whose file then counts as one without lineage. */
  static Optional<Lineage> readFrom(DataInput in) throws IOException {
    if (in.readByte() != VERSION) {
      return Optional.empty();
    }
    List<Origin> origins = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      long id = in.readLong();
      String name = in.readUTF();
      long fingerprint = in.readLong();
      int rows = in.readInt();
      Kind kind = Kind.values()[in.readByte()];
      boolean isRestored = in.readBoolean();
      origins.add(new Origin(id, name, fingerprint, rows, RowSet.readBitmap(in), kind, isRestored));
    }
    List<Ancestor> ancestors = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      ancestors.add(new Ancestor(in.readLong(), in.readInt(), in.readInt()));
    }
    return Optional.of(new Lineage(origins, ancestors));
  }
}
