package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.cleanup.BestEffort;
import io.tidemark.commit.internal.cleanup.CommitCleanup;
import io.tidemark.commit.internal.cleanup.OutputFlag;
import io.tidemark.commit.internal.conflict.OverwritePlan;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.Transaction.PreparedCommit;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.EarlyAnswer;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The commit of a job, from its first check to its last delete. {@link #run} shows the whole order.
 *
 * <p>Guarantees: a failure before the commit point aborts the job, and leaves the table as it was.
 * A failure after it is only logged, since a job that was reported as failed would be run again and
 * double its rows. If the store does not say whether the record was written, nothing is deleted.
 *
 * <p>A job with partitions outside its table has several transactions. All of them are prepared
 * before the first is decided, but they do not commit atomically together.
 */
final class JobCommit {
  private final Storage storage;
  private final List<Transaction> transactions;
  private final Transaction main;
  private final List<Transaction> outside;
  private final ReplacedFlags flags;
  private final PendingSteps pending;
  private final CatalogStep catalog;
  private int committed;
  private boolean isCatalogWaiting;

  JobCommit(
      Storage storage,
      List<Transaction> transactions,
      ReplacedFlags flags,
      PendingSteps pending,
      CatalogStep catalog) {
    this.pending = pending;
    this.storage = storage;
    this.transactions = transactions;
    this.main = transactions.get(0);
    this.outside = transactions.subList(1, transactions.size());
    this.flags = flags;
    this.catalog = catalog;
  }

  /** Runs the commit, and aborts whatever has not committed if a step fails. */
  void commit(WrittenFiles winners, boolean attemptsMayBeLost) {
    try {
      run(winners, attemptsMayBeLost);
    } catch (IOException | RuntimeException e) {
      RuntimeException failure = abortAfter(e);
      if (failure instanceof CommitFailedException) {
        tellCatalog(CatalogStep.Outcome.ABORTED);
      }
      throw failure;
    } finally {
      tellCatalog(CatalogStep.Outcome.UNKNOWN);
    }
  }

  /**
   * Steps 3 to 6 of "Writing" in docs/format.md. Step 1 is {@link WriteJob#begin}, and step 2 is
   * {@link TaskWriter}.
   */
  private void run(WrittenFiles winners, boolean attemptsMayBeLost) throws IOException {
    checkLocationsOutsideTheTable();
    // The key comes first, since a duplicate must not disturb any other transaction.
    main.settleKey();
    // These share a round trip: whether the job was aborted, the output's _SUCCESS, the last
    // markers, and the snapshot's first read.
    main.askWhetherOpen();
    Environment.Running<Boolean> isOutputFlagTaken = flags.startHoldingOutputFlag(main, pending);
    Environment.Step finishMarking = main::finishMarking;
    Environment.Running<Boolean> marked = pending.start(finishMarking.asTask());
    if (!catalog.equals(CatalogStep.NONE)) {
      marked.await(); // Others drop a registered partition that shows no open transaction.
    }
    isCatalogWaiting = true;
    String catalogChange = catalog.beforeRecord(main.spec().key(), winners.directories());

    List<PreparedCommit> prepared = new ArrayList<>();
    for (Transaction transaction : transactions) {
      // Step 3: abort rival overwrites, take a snapshot, and choose the files to remove.
      OverwritePlan plan = transaction.planOverwrite(marked::await);
      // When the first file shows, each marker is written, each check has passed, and no _SUCCESS
      // stands.
      pending.requireSuccess();
      flags.holdListed(transaction, plan, isOutputFlagTaken.await());
      // Step 4: make sure that the new files are at their final places. Markers still hide them.
      transaction.checkFilesExist(plan);
      EarlyAnswer<RootCheck> rootCheck = transaction.publishFiles(plan);
      transaction.syncFiles();
      prepared.add(
          transaction.prepareRecord(
              plan, rootCheck, summaryFor(transaction, winners, catalogChange)));
    }
    for (Transaction transaction : outside) {
      transaction.spec().requireNotAborted(storage); // The job can still fail as a whole.
    }

    boolean hasDeletedAll = true;
    for (Transaction transaction : transactions) {
      PreparedCommit commit = prepared.get(committed);
      // Step 5, the commit point: one put-if-absent of _committed_<id> in the root.
      transaction.decide(commit.record());
      committed++;

      // Step 6. Readers with Tidemark are right already, and none of these lines can throw.
      CommitCleanup cleanup =
          new CommitCleanup(
              storage,
              transaction.spec(),
              commit.record(),
              commit.plan(),
              flagOf(transaction, commit));
      cleanup.startWitness(); // A second proof of the commit, in case its record is deleted.
      transaction.startReceipts(cleanup); // They note an idempotency key for good.
      // Readers without Tidemark get both the old and the new rows until these deletes are done.
      hasDeletedAll &= cleanup.deleteReplacedFiles();
      if (committed == transactions.size()) {
        tellCatalog(CatalogStep.Outcome.COMMITTED);
      }
      transaction.upkeep().atCommit();
      cleanup.startLocalMarkers();
      cleanup.deleteLeftovers();
      if (attemptsMayBeLost) {
        cleanup.deleteLosingAttempts();
      }
      cleanup.writeSuccessFlags();
      cleanup.await();
      transaction.finish(commit.record());
    }
    if (!outside.isEmpty()) {
      // The output's _SUCCESS speaks for the whole job, so it has waited for the last transaction.
      prepared.get(0).flag().settle(new BestEffort(storage, main.spec()), hasDeletedAll);
    }
  }

  private void checkLocationsOutsideTheTable() throws IOException {
    for (Transaction transaction : outside) {
      PublishMethod.choose(storage, main.spec().commitInfo(), transaction.spec().root());
    }
    if (!outside.isEmpty() && main.ownKey().isPresent()) {
      throw new CannotCommit(
          "it has a key, which cannot hold for the partition location %s, as that commits on its own; write there without a key"
              .formatted(outside.get(0).spec().root()));
    }
  }

  /** With locations outside the table, the output's own flag waits for the last transaction. */
  private OutputFlag flagOf(Transaction transaction, PreparedCommit commit) {
    if (outside.isEmpty()) {
      return commit.flag();
    }
    boolean hasHeldFlags = transaction != main && transaction.spec().mode() == WriteMode.OVERWRITE;
    return hasHeldFlags ? OutputFlag.PUT_BACK : OutputFlag.LEAVE;
  }

  /** Only the table's own record gives the job's rows and its change to the catalog. */
  private Transaction.JobSummary summaryFor(
      Transaction transaction, WrittenFiles winners, String catalogChange) {
    boolean isMain = transaction == main;
    return new Transaction.JobSummary(
        isMain ? winners.rows() : CommitNotes.UNKNOWN,
        winners.areOfEveryAttempt(),
        !outside.isEmpty(),
        isMain ? catalogChange : "");
  }

  /** The catalog hears of one outcome at most, and only if its first step was begun. */
  private void tellCatalog(CatalogStep.Outcome outcome) {
    if (isCatalogWaiting) {
      isCatalogWaiting = false;
      new BestEffort(storage, main.spec())
          .attempt("bring the catalog up to date", () -> catalog.afterRecord(outcome));
    }
  }

  /** Aborts the transactions that are still open, and returns the error for the user. */
  private RuntimeException abortAfter(Exception cause) {
    String own = cause instanceof CannotCommit ? cause.getMessage() : "its commit failed: " + cause;
    String reason = Transaction.abortAll(transactions, String.valueOf(own));
    String root = main.spec().root();
    if (committed > 0 && cause instanceof CommitStateUnknownException unknown) {
      String known = "The job committed under %s, so do not run all of it again. ".formatted(root);
      return new CommitStateUnknownException(
          unknown.transactionId(), Text.printable(known) + unknown.getMessage(), unknown);
    }
    if (committed > 0) {
      return new IllegalStateException(
          Text.format(
              "The job committed under %s, but not at all of its partition locations outside it, from %s on. Write those partitions again.",
              root, transactions.get(committed).spec().root()),
          cause);
    }
    if (cause instanceof CommitFailedException || cause instanceof CommitStateUnknownException) {
      return (RuntimeException) cause;
    }
    CommitFailedException failure = main.failure(reason);
    failure.initCause(cause);
    return failure;
  }
}
