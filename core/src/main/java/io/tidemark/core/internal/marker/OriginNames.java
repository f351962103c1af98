package io.tidemark.core.internal.marker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.core.FileInfo;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a data file's name says of where its rows came from.
 *
 * <p>A row's <i>origin</i> is the file that it was first written in. An origin is known by an id,
 * which is a hash of that file's name. A copy that a revert makes on the server cannot change its
 * bytes, so it carries the id of the file that it copies in its name: {@code -from<id>}.
 */
public final class OriginNames {
  private static final Pattern RESTORED =
      Pattern.compile("-from(\\p{XDigit}{16})(?:-merged|-rewritten)?-tid-$");

  /** A Hadoop glob that matches each name which {@linkplain #mayHoldOldRows may hold old rows}. */
  public static final String GLOB_OF_OLD_ROWS =
      "*{-merged,-rewritten,-from" + "?".repeat(16) + "}-tid-*";

  private OriginNames() {}

  /**
   * The id of a file, which a restored copy shares. People reuse plain names such as {@code
   * data.csv}, so for those the time counts too, in seconds because S3 gives it both with and
   * without a fraction.
   */
  public static long idOf(String name, long modifiedMs) {
    Matcher restored = RESTORED.matcher(FileNames.beforeTag(name));
    if (restored.find()) {
      return HexFormat.fromHexDigitsToLong(restored.group(1));
    }
    return hashOf(FileNames.mayRecur(name) ? name + "/" + modifiedMs / 1000 : name);
  }

  public static long idOf(FileInfo file) {
    return idOf(file.name(), file.modifiedMs());
  }

  public static long hashOf(String identity) {
    UUID hash = UUID.nameUUIDFromBytes(identity.getBytes(UTF_8));
    return hash.getMostSignificantBits() ^ hash.getLeastSignificantBits();
  }

  /**
   * The name for a copy of a file that a revert brings back, under the tag of the revert's task.
   */
  public static String restored(FileInfo file, String tag) {
    String marked = tag;
    if (FileNames.isMerged(file.name())) {
      marked = FileNames.merged(tag);
    } else if (FileNames.isRewritten(file.name())) {
      marked = FileNames.rewritten(tag);
    }
    return FileNames.retagged(
        file.name(), "-from" + HexFormat.of().toHexDigits(idOf(file)) + marked);
  }

  /**
   * The name itself, or for a restored copy the name of the file that it copies, without any tag.
   */
  public static String firstName(String name) {
    return isRestored(name) ? FileNames.untagged(name) : name;
  }

  public static boolean isRestored(String name) {
    return RESTORED.matcher(FileNames.beforeTag(name)).find();
  }

  /** Whether the table may have had this file's rows before, in other files. */
  public static boolean mayHoldOldRows(String name) {
    return FileNames.isMerged(name) || FileNames.isRewritten(name) || isRestored(name);
  }
}
