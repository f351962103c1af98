package io.tidemark.spark.internal.delete;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.ReadSet;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.settings.CommitInfoSettings;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.spark.internal.rewrite.RewriteTasks;
import io.tidemark.spark.internal.rewrite.RewrittenFile;
import io.tidemark.spark.internal.rewrite.UnreadableFileException;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.write.SparkJobs;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import java.io.IOException;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@code DELETE}: finds the matches, rewrites their files, and commits the swap.
 *
 * <p>Guarantees: the rows go in one transaction, and none begins if no row matches. An {@code
 * OPTIMIZE} does not make it fail. One that is open at the commit is aborted, and if one has merged
 * its files since the read, it runs again.
 */
final class DeleteJob {
  private static final Logger LOG = LoggerFactory.getLogger(DeleteJob.class);

  /** From the second try on, only an OPTIMIZE that was committing already can get ahead. */
  private static final int MAX_TRIES = 10;

  private final DeleteTarget target;
  private final DeleteQuery query;
  private final SparkSession session;
  private final WriteContext context;
  private final Storage storage;
  private final CommitInfo commitInfo;

  /** See {@link #holdOptimizeOff}. */
  private @Nullable WriteJob notice;

  DeleteJob(DeleteTarget target, DeleteQuery query) throws IOException {
    this.target = target;
    this.query = query;
    this.session = target.place().session();
    this.context = WriteContext.of(target.place().conf());
    this.storage = context.storage();
    this.commitInfo =
        CommitInfoSettings.commitInfo(target.place().conf(), CommitInfo.DELETE, target.directory());
  }

  /** Returns the statement's result. */
  Row run() throws IOException {
    Row result = runUntilAhead();
    if (!result.isNullAt(0)) {
      target.place().refresh();
    }
    return result;
  }

  private Row runUntilAhead() throws IOException {
    try {
      for (int tries = 1; ; tries++) {
        MatchFinder finder =
            new MatchFinder(
                target,
                storage,
                query.prepared(session, target.directory(), /* listsAgain= */ tries > 1));
        try {
          return runOnce(finder);
        } catch (Exception failure) { // Scala throws what it likes.
          requireOvertakenByOptimize(failure, finder.reads());
          if (tries == MAX_TRIES) {
            throw conflict(
                "an OPTIMIZE merged its files each of the %d times that it read them"
                    .formatted(tries),
                failure);
          }
          LOG.info(
              "The DELETE from {} runs again, since an OPTIMIZE has merged files that it read",
              Text.printable(target.directory()));
          holdOptimizeOff();
        }
      }
    } finally {
      endNotice();
    }
  }

  private Row runOnce(MatchFinder finder) throws IOException {
    Matches matches = finder.find().orElse(null);
    RowDeletion plan = matches == null ? null : RowDeletion.of(target, matches, storage);
    if (matches == null || plan == null || plan.removed().isEmpty()) {
      // This may be the repeat of a DELETE whose driver died before it had deleted the old files.
      if (matches != null && !matches.snapshot().replaced().isEmpty()) {
        UnfinishedCommits.finishAllIn(storage, target.directory());
      }
      return RowFactory.create(null, 0L, 0L, 0L);
    }
    Operation swap =
        Operation.Swap.deleting(
            matches.snapshot(),
            plan.removed(),
            context.settings().conflictCheck() ? finder.reads() : ReadSet.NONE);
    WriteJob job =
        SparkJobs.begin(
            context,
            new WriteRequest(
                target.directory(), storage.newId(), swap, commitInfo, plan.catalog()));
    WrittenFiles written = RewrittenFile.asWritten(rewrite(job, plan));
    written.countRows(0);
    endNotice();
    SparkJobs.commit(job, written, /* attemptsMayBeLost= */ !plan.rewrites().isEmpty());
    return RowFactory.create(
        job.spec().id(),
        matches.rows().isPresent() ? matches.rows().getAsLong() : null,
        (long) plan.removed().size(),
        (long) plan.rewrites().size());
  }

  private List<RewrittenFile> rewrite(WriteJob job, RowDeletion plan) throws IOException {
    try {
      List<RewrittenFile> files =
          RewriteTasks.run(
              JavaSparkContext.fromSparkContext(session.sparkContext()),
              job,
              plan.copier(),
              plan.rewrites(),
              target.place().conf());
      for (RewrittenFile file : files) {
        if (file.digest().rows() > 0 && !target.wouldRead(file.location())) {
          throw target.refusal(
              "a file filter of its options or of the session would hide %s, with the rows that are to stay. Delete without that filter"
                  .formatted(file.location()));
        }
      }
      SparkJobs.endTasks(job);
      return files;
    } catch (Exception e) { // Scala throws SparkException without declaring it.
      SparkJobs.abort(job);
      throw e;
    }
  }

  /**
   * Throws the error for the user, unless the try has failed only because an OPTIMIZE took its
   * files.
   */
  private void requireOvertakenByOptimize(Exception failure, ReadSet reads) throws IOException {
    if (failure instanceof CommitStateUnknownException
        || failure instanceof IllegalStateException) {
      throw Scala.rethrow(failure); // All or a part of it may have committed.
    }
    boolean missedAFile =
        failure instanceof CommitFailedException
            ? failure.getCause() instanceof CannotCommit.InputGone
            : failure instanceof UnreadableFileException || ClientErrors.tellOfMissingFile(failure);
    try {
      if (missedAFile
          && !reads.all().isEmpty()
          && reads.wasMergedSince(storage, Locations.anchor(target.directory()))) {
        return;
      }
    } catch (CannotCommit replaced) {
      throw failure instanceof CommitFailedException told
          ? told
          : conflict(String.valueOf(replaced.getMessage()), failure);
    }
    throw failure instanceof UnreadableFileException unreadable
        ? target.refusal(
            "%s cannot be rewritten, since %s. INSERT OVERWRITE the table with the rows that are to stay"
                .formatted(unreadable.location(), unreadable.reason()))
        : Scala.rethrow(failure);
  }

  private CommitFailedException conflict(String why, Exception cause) {
    CommitFailedException failure =
        new CommitFailedException(
            "",
            Text.format(
                "Nothing was deleted from %s: %s. The DELETE can be run again.",
                target.directory(), why));
    failure.initCause(cause);
    return failure;
  }

  /**
   * An OPTIMIZE in a loop could overtake every try, since a DELETE has no marker while it scans. So
   * it opens a transaction that names the table and never commits, to which an OPTIMIZE gives way
   * ({@code DeleteConflictsTest#runsAgainAfterAnOptimizeAndHoldsTheNextOff}).
   */
  private void holdOptimizeOff() throws IOException {
    if (notice == null) {
      Operation whole = new Operation.Overwrite(List.of(target.directory()));
      notice =
          WriteJob.begin(
              context,
              new WriteRequest(target.directory(), storage.newId(), whole, commitInfo),
              reason -> {});
    }
  }

  private void endNotice() {
    if (notice != null) {
      notice.abort("it only held OPTIMIZE off while a DELETE ran again");
      notice = null;
    }
  }
}
