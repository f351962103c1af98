package io.tidemark.read.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.SeenListing;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.Listing;
import io.tidemark.read.internal.listing.ListingOptions;
import io.tidemark.read.internal.listing.Target;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Remembers the names in a small selection, so that the next snapshot of it may take one request.
 *
 * <p>Two listings that hold the watched markers, one after the other, prove each other if they show
 * the same names. A transaction that tears the first has its markers in the second. One that tears
 * the second makes it differ from the first. Any pause may lie between them that is too short for a
 * transaction to commit and be retired ({@code ReaderRulesTest#earlierListingIsRecent}).
 *
 * <p>Only a digest is kept. Files, sizes and times always come from the new listing.
 */
final class ListingMemory {
  /**
   * One page, markers included. Between two pages of a directory, a whole overwrite could delete a
   * file that another tool has added since the first listing, and the second would show neither
   * that file nor the overwrite ({@code ReaderRulesTest#provenListingIsOnePage}).
   */
  private static final int MAX_NAMES = 1000;

  private static final int MAX_TARGETS = 8;

  private final Storage storage;

  private final Object key;
  private final boolean applies;

  ListingMemory(
      Storage storage, ListingOptions options, List<Target> targets, Collection<String> watched)
      throws IOException {
    this.storage = storage;

    this.key = List.of(List.copyOf(targets), options.isRecursive(), options.followsLinks());
    this.applies =
        !targets.isEmpty()
            && targets.size() <= MAX_TARGETS
            && options.ids().equals(ListingOptions.ALL_IDS)
            && targets.stream()
                .allMatch(
                    each -> each instanceof Target.Directory || each instanceof Target.Markers)
            && targets.stream().map(Target::base).toList().containsAll(watched)
            && storage.io().hasFlatListing(targets.get(0).base());
  }

  /** The latest listing, if it was small and held the watched markers. */
  Optional<SeenListing> recall() {
    return applies ? Optional.ofNullable(storage.seenListings().get(key)) : Optional.empty();
  }

  void remember(Listing listing, Stopwatch age) {
    if (!applies) {
      return;
    }
    if (isSmall(listing)) {
      storage.seenListings().put(key, new SeenListing(digest(listing), age));
    } else {
      storage.seenListings().remove(key);
    }
  }

  /** Whether an earlier listing proves one that has just ended. */
  static boolean proves(SeenListing earlier, Listing listing) {
    return !earlier.age().hasReached(Lifetimes.SNAPSHOT)
        && earlier.digest().equals(digest(listing));
  }

  private static boolean isSmall(Listing listing) {
    long names = 0;
    for (ListedDirectory directory : listing.directories()) {
      names += directory.files().size() + directory.hiddenFiles().size();
      names += directory.markers().values().stream().mapToInt(each -> each.files().size()).sum();
    }
    return names <= MAX_NAMES;
  }

  private static String digest(Listing listing) {
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java has SHA-256", e);
    }
    for (ListedDirectory directory : listing.directories()) {
      List<String> markers =
          directory.markers().values().stream()
              .flatMap(each -> each.files().stream())
              .map(FileInfo::name)
              .toList();
      // Readers differ in what they hide, so each name counts with its kind.
      for (Collection<String> names :
          List.of(
              List.of(directory.location()),
              directory.files().names(),
              markers,
              directory.hiddenFiles().keySet(),
              directory.subdirectories().keySet())) {
        digest.update((names.size() + "/" + String.join("/", names) + "\0").getBytes(UTF_8));
      }
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
