package io.tidemark.read.internal.snapshot;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.read.internal.listing.Coverage;
import io.tidemark.read.internal.listing.Glob;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.listing.Lister;
import io.tidemark.read.internal.listing.Listing;
import io.tidemark.read.internal.listing.ListingOptions;
import io.tidemark.read.internal.listing.Target;
import io.tidemark.read.internal.transaction.MarkerReads;
import io.tidemark.read.internal.transaction.RecordLookup;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one snapshot, as "Reading" in docs/format.md describes. {@link #take} shows the steps.
 *
 * <p>It guarantees that the snapshot holds each transaction wholly or not at all, and never a
 * replaced file beside its replacement, although a listing is not atomic and writers and vacuums do
 * not wait for readers. It takes no lock and writes nothing. It does not keep the files from being
 * deleted later.
 *
 * <h2>Why the markers are read twice</h2>
 *
 * <p><b>The read after the listing</b> finds the transactions that began or committed during it.
 *
 * <ul>
 *   <li>The listing passes the markers, a transaction writes its {@code _started_} and a file, and
 *       the listing reaches that file. With no marker in sight, the uncommitted file would pass for
 *       a plain one ({@code ReaderRulesTest#readTheMarkersAfter}).
 *   <li>The listing passes {@code p=1}, an append commits to {@code p=1} and {@code p=2}, and the
 *       listing reaches {@code p=2}. It has half of the append, and only the record can supply the
 *       other half ({@code ReaderRulesTest#lateRecordsAddFiles}).
 * </ul>
 *
 * <p><b>The read before the listing</b> finds the transactions that are retired during it, and
 * tells old commits from late ones.
 *
 * <ul>
 *   <li>The listing passes a replaced file, and a vacuum deletes that file and retires the
 *       overwrite. A later read finds no record, so the old file would show beside the new ones
 *       ({@code ReaderRulesTest#listAgainIfARecordWent}, {@code
 *       ReaderRulesTest#retiredDuringTheListing}).
 *   <li>A transaction commits, and somebody drops one of its files. Were its record taken for a
 *       late one, the snapshot would add the dropped file again ({@code
 *       ReaderRulesTest#readTheMarkersFirst}).
 * </ul>
 *
 * <p>A snapshot must end within 30 minutes. A commit's markers stay for an hour, so no transaction
 * can both commit and be retired between the two reads ({@code
 * ReaderRulesTest#snapshotWithin30Minutes}).
 *
 * <p>In a small selection, two listings that agree serve for all three steps: see {@link
 * ListingMemory}.
 */
final class SnapshotRoutine {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotRoutine.class);

  /** Past this many anchors, listing everything again costs less than watching each. */
  private static final int MAX_ANCHORS = 8;

  /**
   * Whose markers are read, from the cheapest choice to the dearest. A read must meet a marker of
   * every transaction that touches the listed directories.
   */
  private enum Watch {
    /** The one selected partition, whose markers are few however large its table is. */
    PARTITION,
    /**
     * The anchors of the selected directories, which are their paths without the trailing {@code
     * name=value} segments. A transaction marks the anchor wherever it writes.
     */
    ANCHORS,
    /** Every selected directory. A whole listing then serves as each read of the markers. */
    EVERYTHING
  }

  /**
   * Ends a try that cannot be trusted. The next try starts afresh, with a wider watch if there is
   * one.
   */
  private static final class StartAgain extends Exception {
    private static final long serialVersionUID = 1L;

    StartAgain(String reason) {
      super(reason);
    }
  }

  private final Storage storage;
  private final ListingOptions options;
  private final boolean needsRecords;
  private final List<Target> targets;
  private final Environment.Step beforeListing;
  private final Coverage coverage;
  private final Stopwatch age;
  private final NavigableSet<String> bases = new TreeSet<>();
  private final NavigableSet<String> anchors = new TreeSet<>();

  /** The latest listing of the selection, which may be that of an earlier try. */
  private @Nullable Listing listed;

  SnapshotRoutine(
      Storage storage, Selection selection, List<Target> targets, Environment.Step beforeListing) {
    this.beforeListing = beforeListing;
    this.storage = storage;
    this.options = selection.options();
    this.needsRecords = selection.needsRecords();
    this.targets = targets;
    this.coverage = new Coverage(options, targets);
    this.age = storage.stopwatch();
    targets.forEach(target -> bases.add(target.base()));
    bases.forEach(base -> anchors.add(Locations.anchor(base)));
  }

  /** Tries the cheapest watch that may do, and widens it until a try succeeds or time is up. */
  ResolvedSnapshot run() throws IOException {
    Watch watch = isOnePartition() ? Watch.PARTITION : anchorsOrEverything();
    ListingMemory memory = new ListingMemory(storage, options, targets, watched(watch));
    while (true) {
      try {
        ResolvedSnapshot snapshot = take(watch, listed == null && memory.wasSmall());
        memory.remember(snapshot.listing());
        checkTime();
        snapshot.warnings().forEach(warning -> Text.warnOnce(LOG, warning));
        return snapshot;
      } catch (StartAgain e) {
        LOG.debug("Taking the snapshot again, after watching {}: {}", watch, e.getMessage());
      } catch (AccessDeniedException denied) {
        if (watch != Watch.ANCHORS) {
          throw denied;
        }
        list(); // Throws if the selection itself is what is denied.
        RecordLookup.warnOfNoAccess(String.join(", ", anchors));
      }
      watch = watch == Watch.PARTITION ? anchorsOrEverything() : Watch.EVERYTHING;
    }
  }

  /** One try at the whole snapshot. */
  private ResolvedSnapshot take(Watch watch, boolean isSmall) throws IOException, StartAgain {
    MarkerReads reads = new MarkerReads(storage);
    // A partition's local markers copy its part of each record, which spares fetching the records.
    boolean localsSuffice = watch == Watch.PARTITION && !needsRecords;

    // Step 1: read the markers. A whole listing serves if everything is watched, or if it is known
    // to be small. An earlier try may have made one already.
    Listing whole = null;
    if (watch == Watch.EVERYTHING || isSmall) {
      whole = listed != null ? listed : list();
    }
    Listing before = whole != null ? markersIn(whole, watch) : listMarkers(watch);
    boolean mayOverlap = mayFetchLater(watch, before);
    if (!mayOverlap) {
      reads.read(before, localsSuffice);
    }

    // Step 2: list the selected directories.
    Listing listing = mayOverlap ? listWhileReading(reads, before, localsSuffice) : list();
    require(coversTheListing(watch), "the listing reached a directory that was not watched");

    // Step 3: read the markers again, until that finds no new overwrite.
    MarkerReads.Outcomes late = readMarkersAgain(watch, reads, whole, listing);
    return judge(watch, reads, listing, late);
  }

  private ResolvedSnapshot judge(
      Watch watch, MarkerReads reads, Listing listing, MarkerReads.Outcomes late)
      throws IOException, StartAgain {
    // Account for each marker that the listing showed beside the data.
    require(reads.readLocalMarkers(listing), "nothing explains a listed _committed_");
    require(reads.confirmStartedMarkers(listing), "nothing explains a listed _started_");
    reads.refuseLostRecords();

    // Judge the candidates: the listed files, and those that the records of step 3 add.
    Visibility visibility = new Visibility(reads.facts(), listing);
    ReplacedFileCheck replaced =
        require(ReplacedFileCheck.run(storage, visibility, needsRecords), "files were deleted");
    Set<String> moved =
        require(new MovedFiles(storage, visibility).find(), "a transaction was retired");
    List<FileInfo> added =
        require(new LateFiles(storage, visibility, coverage).find(late), "a late file is gone");
    ResolvedSnapshot snapshot =
        new ResolvedSnapshot(visibility, replaced, moved, added, coverage, age);

    // A late record may add files under another anchor, where an overwrite could have replaced them
    // unnoticed (ReaderRulesTest#watchWhereLateRecordsAdd).
    require(covers(watch, snapshot.filesByDirectory().keySet()), "a late file was not watched");
    return snapshot;
  }

  private Set<String> watched(Watch watch) {
    return watch == Watch.PARTITION ? bases : anchors;
  }

  private Listing listMarkers(Watch watch) throws IOException {
    return watch == Watch.EVERYTHING
        ? list()
        : new Lister(storage, options).markersOf(watched(watch));
  }

  private Listing markersIn(Listing whole, Watch watch) {
    return watch == Watch.EVERYTHING ? whole : whole.only(watched(watch));
  }

  private Listing list() throws IOException {
    beforeListing.run();
    checkTime();
    listed = null; // Frees the last listing's memory before the next is built.
    listed = new Lister(storage, options).list(targets);
    return listed;
  }

  /**
   * Whether the listed markers are likely to say all that step 1 needs. An anchor is mostly the
   * root of the transactions that are open there, and a partition never is.
   */
  private static boolean mayFetchLater(Watch watch, Listing before) {
    List<ListedMarkers> markers = before.markers();
    return watch != Watch.EVERYTHING
        && !markers.isEmpty()
        && markers.stream()
            .allMatch(
                each -> each.hasOwnStarted() && (each.hasOutcome() || watch == Watch.ANCHORS));
  }

  /**
   * Saves a round trip. A marker's body never changes, so one that step 1 has listed may be fetched
   * during step 2. If a vacuum retires it first, the listing may hold files that it replaced, and
   * is made again ({@code ReaderRulesTest#listAgainIfARecordWent}). So it is if a marker leads to a
   * root elsewhere, whose record may be younger than the listing ({@code
   * ReaderRulesTest#openOnlyAtItsRoot}).
   */
  private Listing listWhileReading(MarkerReads reads, Listing before, boolean localsSuffice)
      throws IOException {
    List<Environment.Step> both = List.of(this::list, () -> reads.read(before, localsSuffice));
    storage.parallel().forEach(both, Environment.Step::run);
    return reads.knowsOnlyFrom(before, localsSuffice) ? requireNonNull(listed) : list();
  }

  /**
   * Returns the outcomes that step 1 did not know.
   *
   * <p>A listing of markers is not atomic either. It passes the place of overwrite A's markers, A
   * commits, B overwrites A's files, and it reaches B's markers. Only A's record hides the files
   * from before A, so a read that finds an overwrite is repeated ({@code
   * ReaderRulesTest#repeatTheRead}). An append causes no repeat, or a busy table would starve its
   * readers ({@code ReaderRulesTest#repeatOnlyForOverwrites}).
   */
  private MarkerReads.Outcomes readMarkersAgain(
      Watch watch, MarkerReads reads, @Nullable Listing whole, Listing listing) throws IOException {
    MarkerReads.Outcomes late = new MarkerReads.Outcomes();
    // If nothing changed between two whole listings, the second is as good as a third.
    if (whole != null && listing.hasSameNames(whole) && reads.hasOnlyRecordsIn(whole)) {
      late.addAll(reads.read(markersIn(listing, watch), /* localsSuffice= */ false));
      if (late.isEmpty()) {
        return late;
      }
    }
    MarkerReads.Outcomes found;
    do {
      checkTime();
      found = reads.read(listMarkers(watch), /* localsSuffice= */ false);
      late.addAll(found);
    } while (found.mayReplaceFiles());
    return late;
  }

  private boolean isOnePartition() {
    return bases.size() == 1
        && !Locations.isAnchor(bases.first())
        && targets.stream().noneMatch(Glob.class::isInstance);
  }

  private Watch anchorsOrEverything() {
    return anchors.size() <= MAX_ANCHORS && coversTheListing(Watch.ANCHORS)
        ? Watch.ANCHORS
        : Watch.EVERYTHING;
  }

  /**
   * False if the tree turns out to hold another table. An overwrite of that table marks only its
   * own anchor, and could commit unnoticed during the listing ({@code
   * ReaderRulesTest#watchNewAnchors}).
   */
  private boolean coversTheListing(Watch watch) {
    return listed == null
        || covers(watch, listed.directories().stream().map(ListedDirectory::location).toList());
  }

  /**
   * Whether every transaction that writes to these directories leaves a marker where the watch
   * looks.
   */
  private boolean covers(Watch watch, Collection<String> directories) {
    return switch (watch) {
      case PARTITION -> bases.containsAll(directories);
      case ANCHORS -> directories.stream().map(Locations::anchor).allMatch(anchors::contains);
      case EVERYTHING -> true;
    };
  }

  private static void require(boolean holds, String otherwise) throws StartAgain {
    if (!holds) {
      throw new StartAgain(otherwise);
    }
  }

  private static <T> T require(Optional<T> result, String otherwise) throws StartAgain {
    return result.orElseThrow(() -> new StartAgain(otherwise));
  }

  private void checkTime() throws IOException {
    // A dynamic overwrite that has written nothing under a root selects nothing that could age.
    if (!targets.isEmpty() && age.hasReached(Lifetimes.SNAPSHOT)) {
      throw new IOException(
          Text.format(
              "No snapshot of %s within %d minutes: the listing is too slow, or overwrites commit"
                  + " without a pause. Read fewer directories at once, or try again.",
              targets.get(0).input(), Lifetimes.SNAPSHOT.toMinutes()));
    }
  }
}
