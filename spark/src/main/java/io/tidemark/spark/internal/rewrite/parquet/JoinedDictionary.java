package io.tidemark.spark.internal.rewrite.parquet;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.values.bitpacking.BytePacker;
import org.apache.parquet.column.values.bitpacking.Packer;
import org.apache.parquet.schema.PrimitiveType;

/**
 * One dictionary for several chunks of a column. It works on the values' stored bytes and on runs
 * of ids, so it interprets no value, and a page keeps its runs.
 */
final class JoinedDictionary {
  private static final int LENGTH_PREFIXED = -1;
  private static final int GROUP = 8;

  private final int valueBytes;
  private byte[] bytes = new byte[1024];

  /** Where each value begins, and where the last ends. */
  private int[] starts = new int[64];

  /** A hash table of ids plus one. A map of objects would take twenty times the values' room. */
  private int[] slots = new int[128];

  private int size;

  JoinedDictionary(PrimitiveType type) {
    this.valueBytes =
        switch (type.getPrimitiveTypeName()) {
          case INT32, FLOAT -> 4;
          case INT64, DOUBLE -> 8;
          case INT96 -> 12;
          case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
          case BINARY, BOOLEAN -> LENGTH_PREFIXED; // Booleans have no dictionary.
        };
  }

  int size() {
    return size;
  }

  /** The body of the dictionary page. */
  byte[] page() {
    return Arrays.copyOf(bytes, starts[size]);
  }

  /** Takes in a chunk's dictionary page, and returns the new id for each of its ids. */
  int[] add(byte[] page, int count) throws IOException {
    if (count > page.length) {
      throw new EOFException("a dictionary is cut short");
    }
    ByteBuffer lengths = ByteBuffer.wrap(page).order(ByteOrder.LITTLE_ENDIAN);
    int[] ids = new int[count];
    for (int i = 0, from = 0; i < count; i++) {
      long length =
          valueBytes == LENGTH_PREFIXED
              ? Integer.BYTES + Integer.toUnsignedLong(lengths.getInt(from))
              : valueBytes;
      if (length > page.length - from) {
        throw new EOFException("a dictionary is cut short");
      }
      ids[i] = idOf(page, from, from + (int) length);
      from += (int) length;
    }
    return ids;
  }

  /**
   * Writes a page's ids as those of this dictionary, which must be complete.
   *
   * @param in the rest of the page: the width of an id in bits, and then runs of ids
   */
  void translate(ByteArrayInputStream in, int[] ids, ByteArrayOutputStream out) throws IOException {
    int oldWidth = in.read();
    int width = BytesUtils.getWidthFromMaxInt(Math.max(1, size - 1));
    out.write(width);
    while (in.available() > 0) {
      int header = readRunHeader(in);
      BytesUtils.writeUnsignedVarInt(header, out);
      if ((header & 1) == 0) {
        int id = BytesUtils.readIntLittleEndianPaddedOnBitWidth(in, oldWidth);
        BytesUtils.writeIntLittleEndianPaddedOnBitWidth(out, ids[id], width);
      } else {
        repack(in, header >>> 1, oldWidth, ids, width, out);
      }
    }
  }

  /** Parquet's own routine for such a number never returns if the page ends within it. */
  private static int readRunHeader(ByteArrayInputStream in) throws EOFException {
    int header = 0;
    for (int shift = 0; shift < Integer.SIZE && in.available() > 0; shift += 7) {
      int next = in.read();
      header |= (next & 0x7f) << shift;
      if (next < 0x80) {
        return header;
      }
    }
    throw new EOFException("a page is cut short");
  }

  private static void repack(
      ByteArrayInputStream in,
      int groups,
      int oldWidth,
      int[] ids,
      int width,
      ByteArrayOutputStream out)
      throws IOException {
    // Some writers leave out the padding of the last group.
    if ((long) (groups - 1) * oldWidth > in.available()) {
      throw new EOFException("a page is cut short");
    }
    int length = groups * oldWidth;
    ByteBuffer stored = ByteBuffer.wrap(Arrays.copyOf(in.readNBytes(length), length));
    BytePacker unpacker = Packer.LITTLE_ENDIAN.newBytePacker(oldWidth);
    BytePacker packer = Packer.LITTLE_ENDIAN.newBytePacker(width);
    byte[] packed = new byte[Math.multiplyExact(groups, width)];
    int[] group = new int[GROUP];
    for (int i = 0; i < groups; i++) {
      Arrays.fill(group, 0); // Ids of no bits are not unpacked.
      unpacker.unpack8Values(stored, i * oldWidth, group, 0);
      for (int j = 0; j < GROUP; j++) {
        group[j] = ids[group[j]];
      }
      packer.pack8Values(group, 0, packed, i * width);
    }
    out.writeBytes(packed);
  }

  private int idOf(byte[] value, int from, int to) {
    int slot = slotOf(value, from, to);
    if (slots[slot] > 0) {
      return slots[slot] - 1;
    }
    int end = Math.addExact(starts[size], to - from);
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, 2 * bytes.length));
    }
    System.arraycopy(value, from, bytes, starts[size], to - from);
    slots[slot] = ++size;
    starts[size] = end;
    if (size + 1 == starts.length) {
      starts = Arrays.copyOf(starts, 2 * starts.length);
      slots = new int[2 * starts.length];
      for (int id = 0; id < size; id++) {
        slots[slotOf(bytes, starts[id], starts[id + 1])] = id + 1;
      }
    }
    return size - 1;
  }

  /** The slot that holds a value, or the free one where it belongs. */
  private int slotOf(byte[] value, int from, int to) {
    long hash = 0;
    for (int i = from; i < to; i++) {
      hash = (hash + value[i]) * 0x9E3779B97F4A7C15L;
    }
    int mask = slots.length - 1;
    int slot = (int) (hash >>> 33) & mask;
    while (slots[slot] > 0
        && !Arrays.equals(bytes, starts[slots[slot] - 1], starts[slots[slot]], value, from, to)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }
}
