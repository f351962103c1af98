package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.keys.KeyLookup;
import io.tidemark.commit.internal.keys.SharedKeys;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.CommitInfoSettings;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.settings.SettingKeys;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.shim.RunningStream;
import io.tidemark.spark.internal.shim.SparkMajorShim;
import io.tidemark.spark.internal.shim.SparkShim;
import io.tidemark.spark.internal.ui.WriteOutcome;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import io.tidemark.vacuum.internal.takeover.LeftoverDirectories;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Looks a write's idempotency key up before the write begins, so that a duplicate does no work.
 * This is a shortcut: the commit protocol's claim is what keeps two writes with one key from both
 * committing.
 */
public final class IdempotentWrite {
  private final SparkSession session;
  private final Configuration conf;
  private final String output;
  private final Storage storage;
  private final IdempotencyKey key;
  private final KeyLookup keys;

  /** The configuration must have a key. */
  public IdempotentWrite(SparkSession session, Configuration conf, String output)
      throws IOException {
    this.session = session;
    this.conf = conf;
    this.output = output;
    this.storage = Storage.of(conf);
    this.key = CommitInfoSettings.key(conf, output).orElseThrow();
    this.keys = new KeyLookup(storage, output, key);
  }

  /** Whether a statement with these settings has a key, or a part of one. */
  public static boolean areAmong(SparkSession session, Map<String, String> settings) {
    Map<String, String> ofSession = SparkSettings.ofSession(session);
    Configuration hadoop = session.sparkContext().hadoopConfiguration();
    return Stream.of(Setting.KEY.key(), Setting.TXN_APP_ID.key(), Setting.TXN_VERSION.key())
        .anyMatch(
            name ->
                settings.containsKey(name)
                    || ofSession.containsKey(name)
                    || SettingKeys.raw(hadoop, name).isPresent());
  }

  public boolean isHeld() throws IOException {
    return keys.holder().isPresent();
  }

  /** Says whether the key is committed, and if so does all that a duplicate must. */
  public boolean skip(LogicalPlan query, boolean isOverwrite) throws IOException {
    try {
      SharedKeys.refuseSecondUse(conf, storage, output, key);
      if (!isDuplicate(keys.holder(), isOverwrite)) {
        return false;
      }
    } catch (CannotCommit e) {
      throw new IllegalStateException(
          Text.format("Nothing was written to %s: %s.", output, e.getMessage()), e);
    }
    // A stream's state is stored, and an observation answers, only when the query runs.
    if (RunningStream.id(session).isPresent() || query.exists(CollectMetrics.class::isInstance)) {
      SparkShim.discardRowsOf(session, query);
    }
    return true;
  }

  /**
   * Runs the write unless it is a duplicate. A write that loses a race to a transaction with the
   * same key counts as a duplicate too, and does not fail.
   */
  public void once(LogicalPlan query, boolean isOverwrite, Environment.Step write)
      throws IOException {
    if (skip(query, isOverwrite)) {
      return;
    }
    try {
      write.run();
    } catch (Exception e) { // Scala throws what it likes.
      if (!mayHaveLost(e)
          || RunningStream.isStopping(session)
          || !isDuplicate(keys.awaitHolder(), isOverwrite)) {
        throw e;
      }
    }
  }

  /** Whether the output exists only because transactions with this key have died there. */
  public boolean onlyEarlierRunsAreThere() throws IOException {
    return keys.isClaimed()
        && new LeftoverDirectories(storage, Selection.tree(output).withRecords().snapshot(storage))
            .holdsOnlyLeftovers(output);
  }

  /**
   * Only these failures prove that the write did not commit. After any other, the key's holder may
   * be this write itself, and the failure must not be hidden.
   */
  private static boolean mayHaveLost(Exception failure) {
    return ClientErrors.of(failure)
        .anyMatch(
            each ->
                each instanceof CommitFailedException
                    || SparkMajorShim.hasCondition(each, "PATH_ALREADY_EXISTS"));
  }

  private boolean isDuplicate(Optional<KeyClaim> holder, boolean isOverwrite) throws IOException {
    if (holder.isPresent()) {
      String holderId = holder.get().id();
      WriteMode mode = isOverwrite ? WriteMode.OVERWRITE : WriteMode.APPEND;
      keys.noteDuplicate(
          holder.get(), storage.newId(), mode, CommitInfoSettings.commitInfo(conf, "", output));
      SharedKeys.noteUse(conf, output, key, holderId);
      new WriteOutcome(holderId, WriteOutcome.State.SKIPPED, output, 0, 0).showIn(session);
      if (isOverwrite) {
        UnfinishedCommits.finishAllIn(storage, output);
      }
    }
    return holder.isPresent();
  }
}
