package io.tidemark.core.internal;

import io.tidemark.core.FileIO;
import io.tidemark.core.internal.marker.Names;
import io.tidemark.core.internal.marker.WriteKey;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A job's hold on a key. It is an empty file in the root from the job's start, and an empty receipt
 * in the output from its commit on. The first goes only once the second is there.
 *
 * @param rank see {@link WriteKey#rank}
 */
public record Claim(String id, String hash, long rank) {
  private static final Pattern IN_ROOT =
      Pattern.compile("_staged_([0-9]+)_key_(\\p{XDigit}+)_([0-9]{1,19})");
  private static final Pattern RECEIPT = Pattern.compile("([0-9]{1,19})_([0-9]+)");

  public static Claim of(String id, WriteKey key) {
    return new Claim(id, key.hash(), key.rank());
  }

  /** The claim that a file in a root stands for. */
  public static Optional<Claim> named(String name) {
    Matcher parts = IN_ROOT.matcher(name);
    return parts.matches()
        ? Optional.of(
            new Claim(parts.group(1), parts.group(2), Long.parseUnsignedLong(parts.group(3))))
        : Optional.empty();
  }

  /** Those of a key that have a receipt. */
  public static List<Claim> receipts(FileIO io, String root, WriteKey key) throws IOException {
    return io.listDirectory(receiptsOf(root, key)).stream()
        .map(file -> RECEIPT.matcher(file.name()))
        .filter(Matcher::matches)
        .map(parts -> new Claim(parts.group(2), key.hash(), Long.parseUnsignedLong(parts.group(1))))
        .toList();
  }

  public String location(String root) {
    return Locations.child(root, Names.stagedPrefix(id) + "key_" + hash + "_" + rank);
  }

  public String receipt(String root, WriteKey key) {
    return Locations.child(receiptsOf(root, key), rank + "_" + id);
  }

  private static String receiptsOf(String root, WriteKey key) {
    return Locations.child(
        Locations.child(root, key.dir()), Names.OWN_DIRECTORY + "/keys/" + key.hash());
  }
}
