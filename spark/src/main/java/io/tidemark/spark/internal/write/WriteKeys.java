package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.Keys;
import io.tidemark.commit.internal.SharedKeys;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.Claim;
import io.tidemark.core.internal.Environment;
import io.tidemark.core.internal.LabelSettings;
import io.tidemark.core.internal.SettingKeys;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.WriteKey;
import io.tidemark.core.internal.store.Causes;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.shim.SparkLine;
import io.tidemark.vacuum.internal.Vacancy;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;

/** The key of one write, before the write begins. */
public final class WriteKeys {
  private final Configuration conf;
  private final String output;
  private final Storage storage;
  private final WriteKey key;
  private final Keys keys;

  /** The configuration must have a key. */
  public WriteKeys(Configuration conf, String output) throws IOException {
    this.conf = conf;
    this.output = output;
    this.storage = Storage.of(conf);
    this.key = LabelSettings.key(conf, output).orElseThrow();
    this.keys = new Keys(storage, output, key);
  }

  /** Whether a statement with these settings has a key, or a part of one. */
  public static boolean areAmong(SparkSession session, Map<String, String> settings) {
    Map<String, String> ofSession = SparkSettings.ofSession(session);
    return Stream.of(LabelSettings.KEY, LabelSettings.TXN_APP_ID, LabelSettings.TXN_VERSION)
        .anyMatch(
            name ->
                settings.containsKey(name)
                    || ofSession.containsKey(name)
                    || SettingKeys.raw(session.sparkContext().hadoopConfiguration(), name) != null);
  }

  /** The highest commit that makes the write a duplicate. */
  public Optional<Claim> holder() throws IOException {
    return keys.holder();
  }

  /** Says whether the key is committed, and if so logs that. */
  public boolean skip() throws IOException {
    SharedKeys.refuseSecondUse(conf, output, key);
    return skip(keys.holder());
  }

  /**
   * Runs the write unless it is a duplicate. It does not fail for having lost to a job with its
   * key.
   */
  void once(Environment.Step write) throws IOException {
    if (skip()) {
      return;
    }
    try {
      write.run();
    } catch (Exception e) { // Scala throws what it likes.
      if (!mayHaveLost(e) || !skip(keys.awaitHolder())) {
        throw e;
      }
    }
  }

  /** Whether the output exists only because jobs with this key have died there. */
  public boolean onlyEarlierRunsAreThere() throws IOException {
    return keys.isClaimed()
        && new Vacancy(storage, Selection.tree(output).withRecords().snapshot(storage))
            .holdsOnlyLeftovers(output);
  }

  /** Its own commit, followed by another failure, must not pass for somebody else's. */
  private static boolean mayHaveLost(Exception failure) {
    return Causes.of(failure)
        .anyMatch(
            each ->
                each instanceof CommitFailedException
                    || SparkLine.hasCondition(each, "PATH_ALREADY_EXISTS"));
  }

  private boolean skip(Optional<Claim> holder) {
    holder.ifPresent(
        found -> {
          keys.logDuplicate(found);
          SharedKeys.noteUse(conf, output, key);
        });
    return holder.isPresent();
  }
}
