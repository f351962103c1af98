package io.tidemark.commit.internal.keys;

import static java.util.stream.Collectors.toSet;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.core.internal.Activity;
import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.history.ArchivedTransaction;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.internal.delete.Archiver;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the commit that holds an idempotency key. It only reads; {@link ClaimedKey} takes a key.
 *
 * <p>Guarantee: a commit with the key is always found, by its claim and record in the root or by
 * its receipt, even while a vacuum retires its markers.
 */
public final class KeyLookup {
  private static final Logger LOG = LoggerFactory.getLogger(KeyLookup.class);

  /**
   * A transaction that a rival has aborted waits {@link #PAUSES} times this long to see that rival
   * commit.
   */
  private static final Duration PAUSE = Duration.ofMillis(250);

  private static final int PAUSES = 40;

  private final Storage storage;
  private final String root;
  private final IdempotencyKey key;

  private record Look(KeyHistory history, boolean hasOpenJob) {}

  /** {@code directory} is the root, or any partition of it. */
  public KeyLookup(Storage storage, String directory, IdempotencyKey key) {
    this.storage = storage;
    this.root = Locations.anchor(directory);
    this.key = key;
  }

  /**
   * The commit that makes a write with this key a duplicate.
   *
   * @throws CannotCommit if such a write may neither commit nor be skipped
   */
  public Optional<KeyClaim> holder() throws IOException {
    return holderIn(history());
  }

  /**
   * Whether an earlier transaction with this key has left its claim, as it does if its driver dies.
   */
  public boolean isClaimed() throws IOException {
    return claims().stream().anyMatch(KeyClaim::takes);
  }

  /**
   * As {@link #holder}, but waits while a transaction with the key is open and may be about to
   * commit.
   */
  public Optional<KeyClaim> awaitHolder() throws IOException {

    Look look = look();
    Optional<KeyClaim> holder = holderIn(look.history());
    for (int i = 0; i < PAUSES && holder.isEmpty() && look.hasOpenJob(); i++) {
      storage.environment().sleep(PAUSE);
      look = look();
      holder = holderIn(look.history());
    }
    // A listing of the receipts is not atomic. It passes the place of version 2's, version 2
    // writes its receipt and deletes version 1's, and the listing has met neither. So it is
    // made once more. See RewriteRulesTest#lookAgainForTheReceipt.
    return holder.isPresent() ? holder : holder();
  }

  public KeyHistory history() throws IOException {
    return look().history();
  }

  /** Logs and counts a skipped write, and enters it in the history. It never fails. */
  public void noteDuplicate(KeyClaim holder, String id, WriteMode mode, CommitInfo write) {
    Activity.DUPLICATES.add(1);
    LOG.warn(
        "Nothing was written to {}: transaction {} has committed the key '{}'{}.",
        Text.printable(Locations.child(root, key.dir())),
        holder.id(),
        Text.printable(key.text()),
        versionOf(holder));
    if (!write.isUndo() && write.history().compareTo(Lifetimes.COMMIT_RECORD) > 0) {
      try {
        new Archiver(storage)
            .addSkipped(
                root,
                ArchivedTransaction.duplicate(id, mode, write, storage.environment().wallMs()));
      } catch (IOException e) {
        LOG.warn("The history will lack that write: {}", Text.printable(e.toString()));
      }
    }
  }

  private Look look() throws IOException {
    List<KeyClaim> claims = claims();
    Map<KeyClaim, CommitRecord> outcomes = Map.of();
    boolean hasOpenJob = false;
    if (!claims.isEmpty()) {
      ResolvedSnapshot snapshot = transactionsOf(claims).snapshot(storage);
      outcomes = outcomes(claims, snapshot);
      hasOpenJob =
          snapshot.transactions().stream().anyMatch(ListedTransaction.Undecided.class::isInstance);
    }
    return new Look(historyWith(outcomes), hasOpenJob);
  }

  /**
   * Adds the receipts to the committed claims. The claims must have been listed first. In the other
   * order, the receipts are listed, a holder writes its receipt and deletes its claim, and the
   * claims are listed: the holder is missed, and its rows are written twice ({@code
   * RewriteRulesTest#receiptsAfterClaims}).
   */
  KeyHistory historyWith(Map<KeyClaim, CommitRecord> outcomes) throws IOException {
    List<KeyClaim> committed = new ArrayList<>(KeyClaim.receipts(storage.io(), root, key));
    outcomes.forEach(
        (claim, record) -> {
          if (record.isCommitted()) {
            committed.add(claim);
          }
        });
    return new KeyHistory(committed);
  }

  List<KeyClaim> claims() throws IOException {
    String hash = key.hash();
    return claimsIn(storage, root).filter(claim -> claim.hash().equals(hash)).toList();
  }

  /** The claims on all keys in a root. */
  static Stream<KeyClaim> claimsIn(Storage storage, String root) throws IOException {
    return storage.io().listMarkers(root, FileNames.STAGED).stream()
        .flatMap(file -> KeyClaim.named(file.name()).stream());
  }

  Selection transactionsOf(List<KeyClaim> claims) {
    return Selection.markersOf(root)
        .withRecords()
        .onlyTransactions(claims.stream().map(KeyClaim::id).collect(toSet()));
  }

  Map<KeyClaim, CommitRecord> outcomes(List<KeyClaim> claims, ResolvedSnapshot snapshot) {
    Map<KeyClaim, CommitRecord> outcomes = new LinkedHashMap<>();
    for (KeyClaim claim : claims) {
      snapshot.decision(claim.id(), root).ifPresent(found -> outcomes.put(claim, found.record()));
    }
    return outcomes;
  }

  Optional<KeyClaim> holderIn(KeyHistory history) throws IOException {
    Optional<KeyClaim> holder = history.holderFor(key);
    if (holder.isPresent() && !key.batch().isEmpty()) {
      requireReplay(holder.get());
    }
    return holder;
  }

  /** Spark repeats only its last batch. To skip any other would drop rows that no commit holds. */
  private void requireReplay(KeyClaim holder) throws IOException {
    String theirs = batchOf(holder);
    if (theirs.isEmpty() ? holder.rank() > key.rank() : !theirs.equals(key.batch())) {
      throw new CannotCommit(
          "transaction %s has committed the key '%s'%s for %s, and this is %s, so to skip it would drop rows; if the checkpoint was set back, restore it; if it is new, give the write a new key or txnAppId, or run RELEASE KEY, either of which writes again whatever the stream reads again"
              .formatted(
                  holder.id(),
                  key.text(),
                  versionOf(holder),
                  theirs.isEmpty() ? "another write" : describe(theirs),
                  describe(key.batch())));
    }
  }

  /**
   * The stream's batch that a holder wrote. Its record is asked first, since that is retired only
   * after the receipt is written.
   */
  private String batchOf(KeyClaim holder) throws IOException {
    Optional<IdempotencyKey> recorded =
        storage
            .markerStore()
            .find(new TransactionKey(root, holder.id()))
            .map(found -> found.record().commitInfo().key());
    return recorded.isPresent()
        ? recorded.get().batch()
        : holder.batch(storage.io(), root, key).orElse("");
  }

  private String versionOf(KeyClaim holder) {
    return key.version() == IdempotencyKey.UNORDERED ? "" : " with version " + holder.rank();
  }

  private static String describe(String batch) {
    int colon = batch.lastIndexOf(':');
    return "batch %s of the stream %s"
        .formatted(batch.substring(colon + 1), batch.substring(0, Math.max(0, colon)));
  }
}
