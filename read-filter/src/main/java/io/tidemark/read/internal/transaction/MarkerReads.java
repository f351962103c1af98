package io.tidemark.read.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.MarkerStore;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.codec.RecordSummary;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.MarkerBody;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.listing.Listing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The reads of the markers that one snapshot makes. Each read takes a listing, fetches the bodies
 * that could tell something new, and brings the {@link TransactionFacts} of every listed id up to
 * date.
 *
 * <p>A marker that vanishes between the listing and its fetch is no error. When to read, and how
 * often, is left to {@code SnapshotRoutine}.
 */
public final class MarkerReads {
  private final Storage storage;
  private final Map<String, TransactionFacts> byId = new ConcurrentSkipListMap<>();
  private @Nullable Listing lastRead;

  /**
   * The commits and aborts that a read found and no earlier read had.
   *
   * @param locals only the local markers whose record is unknown
   */
  public record Outcomes(List<Decision> decisions, List<LocalMarker> locals) {
    public Outcomes() {
      this(new ArrayList<>(), new ArrayList<>());
    }

    public void addAll(Outcomes more) {
      decisions.addAll(more.decisions);
      locals.addAll(more.locals);
    }

    public boolean isEmpty() {
      return decisions.isEmpty() && locals.isEmpty();
    }

    /**
     * True for any local marker too, since it does not say what its transaction removed elsewhere.
     */
    public boolean mayReplaceFiles() {
      return !locals.isEmpty()
          || decisions.stream()
              .map(Decision::record)
              .anyMatch(record -> record.isCommitted() && record.mode() == WriteMode.OVERWRITE);
    }
  }

  public MarkerReads(Storage storage) {
    this.storage = storage;
  }

  /** All that the reads have learned so far, by id. */
  public Map<String, TransactionFacts> facts() {
    return Collections.unmodifiableMap(byId);
  }

  /**
   * Reads the markers of a listing, the transactions in parallel.
   *
   * @param localsSuffice whether a local marker spares fetching its transaction's record
   */
  public Outcomes read(Listing listing, boolean localsSuffice) throws IOException {
    lastRead = listing;
    recallSummarizedRecords(listing);
    byId.values().forEach(TransactionFacts::forgetLastRead);
    List<ReadOfOneId> reads = new ArrayList<>();
    listing
        .markersById()
        .forEach((id, markers) -> reads.add(new ReadOfOneId(factsOf(id), localsSuffice, markers)));
    Outcomes found = new Outcomes();
    storage.parallel().map(reads, ReadOfOneId::run).forEach(found::addAll);
    return found;
  }

  /**
   * Whether the state in each directory came from the listed markers themselves, so that none had
   * vanished, and none led to a root that was not listed.
   */
  public boolean knowsOnlyFrom(Listing listing, boolean localsSuffice) {
    for (ListedMarkers markers : listing.markers()) {
      TransactionFacts facts = factsOf(markers.id());
      boolean hasOnlyLocal =
          facts.decisions().isEmpty() && facts.localIn(markers.directory()) != null;
      boolean isOpenAtItsRoot =
          !markers.hasOutcome() && facts.undecidedByRoot.containsKey(markers.directory());
      if (!facts.decisionsByRoot.containsKey(markers.directory())
          && !(localsSuffice && hasOnlyLocal)
          && !isOpenAtItsRoot) {
        return false;
      }
    }
    return true;
  }

  /** Whether the listing shows every record that has been read. */
  public boolean hasOnlyRecordsIn(Listing listing) {
    return byId.values().stream()
        .flatMap(facts -> facts.decisions().stream())
        .map(decision -> listing.markers(decision.key().root(), decision.key().id()))
        .allMatch(markers -> markers != null && markers.committed() != null);
  }

  /**
   * Reads the local markers that were listed beside the data and that no record speaks for.
   * Afterwards every listed id has facts, also that of a foreign transaction, which has markers
   * nowhere else.
   *
   * @return false if such a marker has vanished, or is the record of a root that was not watched
   */
  public boolean readLocalMarkers(Listing listing) throws IOException {
    List<ListedMarkers> unread =
        listing.markers().stream()
            .filter(markers -> factsOf(markers.id()).hasUnreadCommitted(markers))
            .filter(ListedMarkers::hasOutcome)
            .toList();
    List<Optional<MarkerBody>> bodies = fetchCommitted(unread);
    for (int i = 0; i < unread.size(); i++) {
      if (!(bodies.get(i).orElse(null) instanceof RecordEntry entry)) {
        return false;
      }
      addLocal(unread.get(i), entry);
    }
    return true;
  }

  /**
   * Whether each listed {@code _started_} is explained by the reads, or else is foreign and still
   * there. Such a marker will hide files. If it has gone, a vacuum may have been retiring a commit
   * whose other markers the listing missed, and those files are committed.
   */
  public boolean confirmStartedMarkers(Listing listing) throws IOException {
    List<String> foreign = new ArrayList<>();
    for (ListedMarkers markers : listing.markers()) {
      FileInfo started = markers.started();
      if (started != null && !factsOf(markers.id()).explainsStartedIn(markers.directory())) {
        if (markers.hasOwnStarted()) {
          return false;
        }
        foreign.add(started.location());
      }
    }
    return storage.parallel().map(foreign, storage.io()::stat).stream()
        .allMatch(Optional::isPresent);
  }

  /**
   * Throws if a transaction that looks open has in fact lost its record. The local markers must
   * have been read.
   */
  public void refuseLostRecords() throws IOException {
    new LostRecords(storage, requireNonNull(lastRead)).refuse(byId.values());
  }

  private TransactionFacts factsOf(String id) {
    return byId.computeIfAbsent(id, TransactionFacts::new);
  }

  /** Fills the marker cache from each root's summary, so that old records cost no request each. */
  private void recallSummarizedRecords(Listing listing) throws IOException {
    for (ListedDirectory directory : listing.directories()) {
      Optional<FileInfo> summary = RecordSummary.in(directory.hiddenFiles().values());
      if (summary.isPresent()) {
        List<FileInfo> unread =
            directory.markers().values().stream()
                .filter(markers -> factsOf(markers.id()).hasUnreadCommitted(markers))
                .map(markers -> requireNonNull(markers.committed()))
                .toList();
        storage.markerStore().recall(summary.get(), unread);
      }
    }
  }

  /** The body of each {@code _committed_}, in order. It is empty for a marker that has vanished. */
  private List<Optional<MarkerBody>> fetchCommitted(List<ListedMarkers> listed) throws IOException {
    MarkerStore store = storage.markerStore();
    return storage.parallel().map(listed, each -> store.read(requireNonNull(each.committed())));
  }

  private LocalMarker addLocal(ListedMarkers markers, RecordEntry entry) {
    LocalMarker local = new LocalMarker(markers, entry);
    factsOf(markers.id()).localsByDirectory.put(markers.directory(), local);
    return local;
  }

  /**
   * The part of one read that concerns one id. No other thread touches that id's facts meanwhile.
   */
  private final class ReadOfOneId {
    private final TransactionFacts facts;
    private final boolean localsSuffice;
    private final List<ListedMarkers> listed;
    private final Outcomes found = new Outcomes();

    /**
     * Directories whose listed markers gave no record, so that asking the store again is no use.
     */
    private final Set<String> listedWithoutRecord = new HashSet<>();

    ReadOfOneId(TransactionFacts facts, boolean localsSuffice, List<ListedMarkers> listed) {
      this.facts = facts;
      this.localsSuffice = localsSuffice;
      this.listed = listed;
    }

    /**
     * The markers come in the order of their directories, so a root precedes its partitions. Roots
     * are sought one by one, since the first usually speaks for all the rest. If the first {@code
     * _started_} has vanished, the next leads to the record ({@code
     * ReaderRulesTest#tryTheNextStarted}).
     */
    Outcomes run() throws IOException {
      List<ListedMarkers> rest = new ArrayList<>();
      for (ListedMarkers each : listed) {
        if (each.equals(listed.get(0))
            || (each.hasOwnStarted() && facts.needsRootOf(each.directory()))) {
          readCommitted(List.of(each));
          followStartedToRoot(each);
        } else {
          rest.add(each);
        }
      }
      readCommitted(rest);
      listed.forEach(facts::noteMet);
      found.locals().removeIf(local -> facts.decisionFor(local.directory()) != null);
      return found;
    }

    private void readCommitted(List<ListedMarkers> some) throws IOException {
      some.forEach(each -> listedWithoutRecord.add(each.directory()));
      List<ListedMarkers> unread = some.stream().filter(facts::hasUnreadCommitted).toList();
      List<Optional<MarkerBody>> bodies = fetchCommitted(unread);
      for (int i = 0; i < unread.size(); i++) {
        ListedMarkers markers = unread.get(i);
        bodies.get(i).ifPresent(body -> learn(markers, body));
      }
    }

    private void learn(ListedMarkers markers, MarkerBody body) {
      listedWithoutRecord.remove(markers.directory());
      if (body instanceof CommitRecord record) {
        TransactionKey key = new TransactionKey(markers.directory(), facts.id);
        add(new Decision(key, record, requireNonNull(markers.committed())));
      } else if (body instanceof RecordEntry entry) {
        found.locals().add(addLocal(markers, entry));
        // Any other read may merely have missed the _started_ that leads to the record, so the next
        // must try again (ReaderRulesTest#seekTheRecordAfterALocal).
        if (localsSuffice) {
          facts.settledByLocal.add(markers.directory());
        }
      }
    }

    private void followStartedToRoot(ListedMarkers markers) throws IOException {
      String directory = markers.directory();
      FileInfo marker = markers.started();
      if (marker == null
          || !facts.needsRootOf(directory)
          || facts.settledByLocal.contains(directory)) {
        return;
      }
      StartedMarker started = storage.markerStore().readStarted(marker).orElse(null);
      if (started == null) {
        return;
      }
      String root = started.rootFrom(directory);
      if (root == null) { // The partition was renamed, but its table may still hold the record.
        for (String possible : started.possibleRoots(directory)) {
          fetchRecord(possible).ifPresent(this::add);
        }
      } else if (!root.equals(facts.rootOf(root))) {
        fetchRecord(root)
            .ifPresentOrElse(this::add, () -> facts.undecidedByRoot.put(root, started));
      }
    }

    private Optional<Decision> fetchRecord(String root) throws IOException {
      return listedWithoutRecord.contains(root)
          ? Optional.empty()
          : RecordLookup.recordIfAllowed(storage.markerStore(), new TransactionKey(root, facts.id));
    }

    private void add(Decision decision) {
      facts.undecidedByRoot.remove(decision.key().root());
      if (facts.decisionsByRoot.putIfAbsent(decision.key().root(), decision) == null) {
        found.decisions().add(decision);
      }
    }
  }
}
