package io.tidemark.table;

import static java.util.Objects.requireNonNull;

import io.tidemark.commit.internal.keys.KeyRelease;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.undo.Restore;
import io.tidemark.commit.internal.undo.RestorePoint;
import io.tidemark.commit.internal.undo.Revert;
import io.tidemark.commit.internal.undo.UndoPlan;
import io.tidemark.core.FileIO;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.settings.CommitInfoSettings;
import io.tidemark.read.Snapshot;
import io.tidemark.vacuum.Vacuum;
import io.tidemark.vacuum.internal.transaction.InventoryTaker;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * A directory that jobs write to, or a tree of them. It holds nothing but its settings, so every
 * call sees the store as it is then.
 *
 * <pre>{@code
 * TidemarkTable events = TidemarkTable.of("s3a://bucket/events", conf);
 * for (TransactionStatus each : events.status().transactions()) {
 *   if (each.state() == TransactionStatus.State.DEAD) {
 *     events.abort(each.id());
 *   }
 * }
 * events.vacuum().execute();
 * }</pre>
 */
public final class TidemarkTable {
  private final String path;
  private final Configuration conf;
  private final @Nullable FileIO io;

  private TidemarkTable(String path, Configuration conf, @Nullable FileIO io) {
    this.path = Locations.requireNotBlank(path);
    this.conf = conf;
    this.io = io;
  }

  /** With Hadoop's default configuration. The path is not a glob. */
  public static TidemarkTable of(String path) {
    return of(path, new Configuration());
  }

  /** Makes no request. */
  public static TidemarkTable of(String path, Configuration conf) {
    return new TidemarkTable(path, conf, null);
  }

  /** The same table over this store instead of the configured one. */
  public TidemarkTable withIo(FileIO store) {
    return new TidemarkTable(path, conf, requireNonNull(store));
  }

  /**
   * The committed files at this moment.
   *
   * @throws java.io.FileNotFoundException if the path does not exist
   */
  public Snapshot snapshot() throws IOException {
    return io == null ? Snapshot.of(conf, new Path(path)) : Snapshot.of(io, location());
  }

  /**
   * Each transaction that still has markers, and what they hide. It writes no marker, so ages go by
   * this machine's clock.
   *
   * @throws java.io.FileNotFoundException if the directory does not exist
   */
  public TableStatus status() throws IOException {
    return new StatusReader(storage(), Retention.DEFAULT.withDefaultsFrom(conf)).read(location());
  }

  /**
   * Each transaction and each skipped write, newest first, as far back as {@code
   * tidemark.retain-history} says. For a table it reads only the markers and the archive of the top
   * directory, and so may leave out the jobs of tables that are nested in it. For a partition it
   * has only the transactions that still have markers there.
   *
   * @throws java.io.FileNotFoundException if the directory does not exist
   */
  public List<TransactionStatus> history() throws IOException {
    return history(Long.MAX_VALUE);
  }

  /** The start of {@link #history()}, for which only the newest part of the archive is read. */
  public List<TransactionStatus> history(long limit) throws IOException {
    if (limit < 0) {
      throw new IllegalArgumentException("The limit is " + limit + ". Give a number from 0 up.");
    }
    return new HistoryReader(storage(), Retention.DEFAULT.withDefaultsFrom(conf), location())
        .read(limit);
  }

  /**
   * Undoes a commit by a new one. Later appends survive, and a second call changes nothing.
   *
   * @throws java.io.FileNotFoundException if no marker names the transaction
   * @throws IOException if it cannot be undone exactly. The message says why, and nothing is
   *     changed.
   */
  public RevertResult revert(String id) throws IOException {
    Storage storage = storage();
    String directory = InventoryTaker.existingDirectory(storage, location());
    Revert revert = Revert.of(storage, directory, id);
    return new RevertResult(
        revert.undo(
            WriteContext.of(conf, storage),
            CommitInfoSettings.commitInfo(conf, "", directory),
            UndoPlan::withoutCatalog));
  }

  /**
   * Undoes, by one new commit, all commits that {@link #history} shows after a time. An append that
   * commits meanwhile survives, and a second call changes nothing.
   *
   * @throws java.io.FileNotFoundException if the directory does not exist
   * @throws IOException if the table cannot be restored exactly. The message says why, and nothing
   *     is changed.
   */
  public RestoreResult restoreTo(Instant time) throws IOException {
    return restore(new RestorePoint.At(time));
  }

  /**
   * Like {@link #restoreTo}, for a commit and all that came after it.
   *
   * @throws java.io.FileNotFoundException if no marker names the transaction
   */
  public RestoreResult restoreToBefore(String id) throws IOException {
    return restore(new RestorePoint.Before(id));
  }

  private RestoreResult restore(RestorePoint point) throws IOException {
    Storage storage = storage();
    String directory = InventoryTaker.existingDirectory(storage, location());
    return new RestoreResult(
        Restore.of(storage, directory, point)
            .undo(
                WriteContext.of(conf, storage),
                CommitInfoSettings.commitInfo(conf, "", directory),
                UndoPlan::withoutCatalog));
  }

  /**
   * Frees a key, or every version of a {@code txnAppId}, so that the next write with it is no
   * duplicate. It changes no row.
   *
   * @return an item for the directory, and for each partition below, in which the key was held
   * @throws java.io.FileNotFoundException if the directory does not exist
   */
  public List<ReleasedKey> releaseKey(String key) throws IOException {
    Storage storage = storage();
    return KeyRelease.run(storage, InventoryTaker.existingDirectory(storage, location()), key)
        .stream()
        .map(ReleasedKey::new)
        .toList();
  }

  /** {@link #abort(String, String)}, with a plain reason. */
  public AbortResult abort(String id) throws IOException {
    return abort(id, "somebody aborted it through TidemarkTable");
  }

  /**
   * Makes sure that a transaction never commits, unless it has. If its job still runs, the job
   * fails. A vacuum deletes its files.
   *
   * @param reason completes "The job was aborted: ...", for the job's owner to read
   * @throws java.io.FileNotFoundException if no marker names the transaction
   * @throws IOException if it cannot be aborted safely. The message says why.
   */
  public AbortResult abort(String id, String reason) throws IOException {
    return new AbortById(storage(), id, reason).in(location());
  }

  /** A vacuum of this table, to configure and then execute. */
  public Vacuum vacuum() {
    Vacuum vacuum = Vacuum.of(path, conf);
    return io == null ? vacuum : vacuum.io(io);
  }

  private String location() throws IOException {
    return Locations.ofUsersPath(path, conf);
  }

  private Storage storage() {
    return io == null ? Storage.of(conf) : new Storage(io, Environment.system());
  }
}
