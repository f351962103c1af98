package io.tidemark.table;

import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.history.ArchivedTransaction;
import io.tidemark.core.internal.history.RecordTotals;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.IdempotencyKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** One transaction of a {@link TableStatus} or of a history. */
public final class TransactionStatus {
  /** What has become of a transaction. */
  public enum State {
    RUNNING,
    /** Silent for longer than {@code tidemark.vacuum.horizon}, so a vacuum would abort it. */
    DEAD,
    COMMITTED,
    ABORTED,
    /** Its markers are here without its root's, so only they can say what it committed. */
    COPIED,
    /** One of its markers cannot be read. */
    DAMAGED,
    /** A write that was skipped, since its key had been committed. Only a history has these. */
    DUPLICATE
  }

  private static final Duration STALLED = Lifetimes.HEARTBEAT.multipliedBy(5);

  private final Marked marked;
  private final Supplier<Counts> counts;
  private final boolean isCounted;

  /** What the transaction's markers tell, or the archive. */
  record Marked(
      TransactionKey key,
      State state,
      String mode,
      long ageMs,
      Source source,
      RecordTotals totals,
      CommitInfo commitInfo,
      long timeMs) {}

  enum Source {
    COMMIT_RECORD,
    OTHER_MARKERS,
    ARCHIVE
  }

  /** What only a listing of the table tells. */
  record Counts(FileCount files, int unpublished) {
    static final Counts NONE = new Counts(FileCount.NONE, 0);

    Counts plus(Counts other) {
      return new Counts(files.plus(other.files), unpublished + other.unpublished);
    }
  }

  TransactionStatus(Marked marked, Counts counts) {
    this(marked, () -> counts, true);
  }

  private TransactionStatus(Marked marked, Supplier<Counts> counts, boolean isCounted) {
    this.marked = marked;
    this.counts = counts;
    this.isCounted = isCounted;
  }

  static TransactionStatus of(ArchivedTransaction row, String root, long nowMs) {
    return new TransactionStatus(
        new Marked(
            new TransactionKey(root, row.id()),
            State.valueOf(row.ending().name()),
            row.mode().name().toLowerCase(Locale.ROOT),
            nowMs - row.timeMs(),
            Source.ARCHIVE,
            row.totals(),
            row.commitInfo(),
            row.timeMs()),
        Counts.NONE);
  }

  /** As in the names of its markers and files. */
  public String id() {
    return marked.key.id();
  }

  /** The directory of its record. */
  public String root() {
    return marked.key.root();
  }

  public State state() {
    return marked.state;
  }

  /**
   * Whether it is running, but has missed its heartbeats for five minutes. Its driver has probably
   * died. Databricks' jobs have no heartbeat, and so never count.
   */
  public boolean isStalled() {
    return state() == State.RUNNING
        && !mode().equals(StatusReader.FOREIGN)
        && age().compareTo(STALLED) >= 0;
  }

  /**
   * Whether only the history's archive tells of it. It cannot be undone, and its {@link #files} are
   * not counted.
   */
  public boolean isArchived() {
    return marked.source == Source.ARCHIVE;
  }

  /**
   * {@code append}, {@code overwrite}, {@code foreign} for Databricks' jobs, or {@code unknown}.
   */
  public String mode() {
    return marked.mode;
  }

  /** Since it ended or, if it has not, since its last sign of life. */
  public Duration age() {
    return Duration.ofMillis(Math.max(0, marked.ageMs));
  }

  /**
   * Those of its data files that are in the table. In a {@link TidemarkTable#history}, the first
   * call of this or of {@link #unpublishedFiles} may list the table, and so throw {@link
   * java.io.UncheckedIOException}.
   */
  public FileCount files() {
    return counts().files();
  }

  /**
   * How many more it has written that show to no reader: unfinished uploads, or files with hidden
   * names.
   */
  public int unpublishedFiles() {
    return counts().unpublished();
  }

  /** How many files it replaced. */
  public long replacedFiles() {
    return marked.totals.filesRemoved();
  }

  /** Why it was aborted. Empty if it was not, or did not say. */
  public String abortReason() {
    return marked.totals.reason();
  }

  /** When it ended or, if it has not, when it began. */
  public Instant time() {
    return Instant.ofEpochMilli(marked.timeMs);
  }

  /**
   * {@code append}, {@code overwrite}, {@code replace}, {@code truncate}, {@code optimize}, {@code
   * revert} or {@code restore}, or else its {@link #mode}.
   */
  public String operation() {
    return marked.commitInfo.operation().isEmpty() ? marked.mode : marked.commitInfo.operation();
  }

  /** Who ran it. Like the texts below, it is empty if the job did not say. */
  public String user() {
    return marked.commitInfo.author().user();
  }

  /** The application's name, and its id in brackets. */
  public String application() {
    return marked.commitInfo.author().application();
  }

  /** Its {@code tidemark.key}, or its {@code txnAppId}, a colon and its {@code txnVersion}. */
  public String key() {
    IdempotencyKey own = marked.commitInfo.key();
    return own == null ? "" : own.forPeople();
  }

  public String userMetadata() {
    return marked.commitInfo.userMetadata();
  }

  /** How many rows it committed, if its engine counted them. */
  public OptionalLong rows() {
    return marked.totals.rows() == CommitNotes.UNKNOWN
        ? OptionalLong.empty()
        : OptionalLong.of(marked.totals.rows());
  }

  /**
   * The files that it committed, even if they have been replaced since. Otherwise its {@link
   * #files}.
   */
  public FileCount added() {
    return hasCommitRecord() || isArchived()
        ? new FileCount(marked.totals.filesAdded(), marked.totals.bytesAdded())
        : files();
  }

  /** Whether {@link #added} makes no request. Otherwise it lists a large table. */
  public boolean isAddedKnown() {
    return isCounted || hasCommitRecord();
  }

  boolean hasCommitRecord() {
    return marked.source == Source.COMMIT_RECORD;
  }

  Counts counts() {
    return counts.get();
  }

  TransactionStatus countedOnDemand(Supplier<Counts> counts) {
    return new TransactionStatus(marked, counts, false);
  }

  /** Joins two directories of a foreign transaction. */
  TransactionStatus plus(TransactionStatus other) {
    long ageMs = Math.min(marked.ageMs, other.marked.ageMs);
    long timeMs = Math.max(marked.timeMs, other.marked.timeMs);
    Marked both =
        new Marked(
            marked.key,
            state(),
            mode(),
            ageMs,
            marked.source,
            marked.totals,
            marked.commitInfo,
            timeMs);
    return new TransactionStatus(both, counts().plus(other.counts()));
  }
}
