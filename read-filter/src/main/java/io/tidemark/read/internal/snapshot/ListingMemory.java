package io.tidemark.read.internal.snapshot;

import io.tidemark.core.internal.Storage;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.Listing;
import io.tidemark.read.internal.listing.ListingOptions;
import io.tidemark.read.internal.listing.Target;
import java.io.IOException;
import java.util.Collection;
import java.util.List;

/**
 * Remembers which selections are small. A snapshot of one lists all of it twice, in place of
 * listing its markers, its files and its markers again, and so saves a round trip.
 *
 * <p>This only chooses the requests. No result rests on what is remembered.
 */
final class ListingMemory {
  /** To list a selection twice pays only if it is a single page, markers included. */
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

  /** Whether the latest listing was small, and held the watched markers. */
  boolean wasSmall() {
    return applies && storage.smallListings().containsKey(key);
  }

  void remember(Listing listing) {
    if (applies && isSmall(listing)) {
      storage.smallListings().put(key, true);
    } else {
      storage.smallListings().remove(key);
    }
  }

  private static boolean isSmall(Listing listing) {
    long names = 0;
    for (ListedDirectory directory : listing.directories()) {
      names += directory.files().size() + directory.hiddenFiles().size();
      names += directory.markers().values().stream().mapToInt(each -> each.files().size()).sum();
    }
    return names <= MAX_NAMES;
  }
}
