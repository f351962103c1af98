package io.tidemark.commit.internal.keys;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.cleanup.AbortCleanup;
import io.tidemark.commit.internal.cleanup.BestEffort;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.Rivals;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.KeyChange;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.delete.Deleter;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * An open transaction's claims on one idempotency key: to take the key, or for an undo, to free it
 * or take it back, perhaps in many versions. The steps are those of "Keys" in docs/format.md.
 * Either kind takes effect with the record.
 *
 * <p>Guarantee: at most one transaction with a key commits, until a revert or a release frees the
 * key. Each writes its claim before it looks for other claims, so of two that race at least one
 * sees the other, and aborts it ({@code Mutant.CLAIM_THE_KEY}).
 */
public final class ClaimedKey {
  private final Storage storage;
  private final TransactionSpec spec;
  private final String root;
  private final Map<KeyClaim, IdempotencyKey> own = new LinkedHashMap<>();
  private final KeyLookup lookup;

  /** The claims and receipts of lower versions, which this transaction's receipt makes needless. */
  private final Set<String> superseded = new LinkedHashSet<>();

  /** The commit that has made this transaction a duplicate, once {@link #settle} has met it. */
  private volatile Optional<KeyClaim> metHolder = Optional.empty();

  private ClaimedKey(Storage storage, TransactionSpec spec, List<KeyChange> changes) {
    this.storage = storage;
    this.spec = spec;
    this.root = Locations.anchor(spec.output());
    changes.forEach(change -> own.put(KeyClaim.of(spec.id(), change), change.key()));
    this.lookup = new KeyLookup(storage, root, changes.get(0).key());
  }

  /** The keys that a transaction takes or frees, its own first. */
  public static List<ClaimedKey> allOf(Storage storage, TransactionSpec spec) {
    return spec.commitInfo().keyChanges().stream()
        .collect(groupingBy(change -> change.key().hash(), LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(changes -> new ClaimedKey(storage, spec, changes))
        .toList();
  }

  /** Step 2 for all of a transaction's keys, which share one listing of the claims. */
  public static void settleAll(List<ClaimedKey> keys) throws IOException {
    List<ClaimedKey> taken = keys.stream().filter(ClaimedKey::takes).toList();
    if (!taken.isEmpty()) {
      ClaimedKey any = taken.get(0);
      Map<String, List<KeyClaim>> byHash =
          KeyLookup.claimsIn(any.storage, any.root).collect(groupingBy(KeyClaim::hash));
      for (ClaimedKey key : taken) {
        key.settle(byHash.getOrDefault(key.own.keySet().iterator().next().hash(), List.of()));
      }
    }
  }

  /** Whether the transaction takes the key, and does not only free it. */
  public boolean takes() {
    return own.keySet().stream().anyMatch(KeyClaim::takes);
  }

  /**
   * Step 1. The root must be marked already, so that a rival who finds the claim can abort its
   * owner.
   */
  public void writeClaim() throws IOException {
    if (!spec.root().equals(root)) {
      throw new AccessDeniedException(
          root, null, "a job with a key needs write access to its table's directory");
    }
    storage
        .parallel()
        .forEach(own.keySet(), claim -> storage.markerStore().putEmpty(claim.location(root)));
  }

  /**
   * Step 2. Returns only if no other transaction with the key has committed, and none can any more
   * unless it aborts this one first.
   */
  private void settle(List<KeyClaim> listed) throws IOException {
    List<KeyClaim> others = listed.stream().filter(other -> !other.id().equals(spec.id())).toList();
    Map<KeyClaim, CommitRecord> outcomes = others.isEmpty() ? Map.of() : abortRivals(others);
    KeyHistory history = historyWith(outcomes);
    requireFree(history);
    outcomes.forEach(
        (other, record) -> {
          if (!record.isCommitted() && other.takes()) {
            cleanUpAfter(other, record);
          }
        });
    IdempotencyKey key = Collections.max(taken(), Comparator.comparingLong(IdempotencyKey::rank));
    for (KeyClaim lower : history.claims()) {
      if (history.isSupersededBy(key, lower)) {
        superseded.add(lower.receipt(root, key));
        if (outcomes.containsKey(lower)) {
          superseded.add(lower.location(root));
        }
      }
    }
  }

  /** Step 3, after the commit. The claim is deleted only once the receipt is there. */
  public void writeReceipt() throws IOException {
    storage
        .parallel()
        .forEach(
            own.entrySet(),
            each -> each.getKey().writeReceipt(storage.markerStore(), root, each.getValue()));
    superseded.addAll(locations());
    delete(List.copyOf(superseded));
  }

  /** For a transaction that is aborted. */
  public void deleteClaim() throws IOException {
    delete(locations());
  }

  /**
   * For a transaction that is aborted: whether another has committed its key, which is then logged.
   */
  public boolean awaitOtherHolder() throws IOException {
    Optional<KeyClaim> holder = metHolder.isPresent() ? metHolder : lookup.awaitHolder();
    holder.ifPresent(
        found -> lookup.noteDuplicate(found, spec.id(), spec.mode(), spec.commitInfo()));
    return holder.isPresent();
  }

  /** Returns the record of each claim's transaction. */
  private Map<KeyClaim, CommitRecord> abortRivals(List<KeyClaim> others) throws IOException {
    Set<String> ids = others.stream().filter(KeyClaim::takes).map(KeyClaim::id).collect(toSet());
    ResolvedSnapshot snapshot =
        Rivals.withTheKey(storage, spec, ids)
            .snapshotWithoutRivals(
                () -> lookup.transactionsOf(others).snapshot(storage),
                each -> requireFree(historyWith(lookup.outcomes(others, each))));
    return lookup.outcomes(others, snapshot);
  }

  /** The holds that this transaction frees count as ended, since both take effect together. */
  private KeyHistory historyWith(Map<KeyClaim, CommitRecord> outcomes) throws IOException {
    List<KeyClaim> claims = new ArrayList<>(lookup.historyWith(outcomes).claims());
    own.keySet().stream().filter(claim -> !claim.takes()).forEach(claims::add);
    return new KeyHistory(claims);
  }

  private void requireFree(KeyHistory history) throws IOException {
    for (IdempotencyKey key : taken()) {
      boolean isOwn = key.equals(spec.commitInfo().key());
      Optional<KeyClaim> holder = isOwn ? lookup.holderIn(history) : history.holderFor(key);
      if (holder.isPresent() && isOwn) {
        metHolder = holder;
        throw new CannotCommit("transaction " + holder.get().id() + " has committed the same key");
      }
      if (holder.isPresent()) {
        throw new CannotCommit(
            "it would take back the key '%s', which transaction %s has committed since, so the rows would be there twice; revert that one first"
                .formatted(key.forPeople(), holder.get().id()));
      }
    }
  }

  private List<IdempotencyKey> taken() {
    return own.entrySet().stream()
        .filter(each -> each.getKey().takes())
        .map(Map.Entry::getValue)
        .toList();
  }

  private List<String> locations() {
    return own.keySet().stream().map(claim -> claim.location(root)).toList();
  }

  /**
   * Deletes the files of a failed run with the same key, which readers without Tidemark would get
   * twice.
   */
  private void cleanUpAfter(KeyClaim other, CommitRecord record) {
    TransactionSpec failed =
        TransactionSpec.of(spec.output(), other.id(), record.mode(), 0)
            .withCommitInfo(CommitInfo.NONE.withPublish(spec.commitInfo().publish()));
    // Nothing says where that run wrote, so the whole output is searched, as for an overwrite.
    if (new AbortCleanup(storage, failed)
        .run(new Operation.Overwrite(List.of(spec.output())), new WrittenFiles())) {
      new BestEffort(storage, failed)
          .attempt("free its key", () -> delete(List.of(other.location(root))));
    }
  }

  private void delete(List<String> markers) throws IOException {
    new Deleter(storage).delete(markers, Reason.MARKER, List.of());
  }
}
