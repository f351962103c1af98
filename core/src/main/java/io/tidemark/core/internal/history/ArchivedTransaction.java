package io.tidemark.core.internal.history;

import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.Undoing;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * One row of a {@link HistoryArchive}. It names no file, so nothing can be undone by it.
 *
 * @param commitInfo of which the operation, the author, the user's metadata and the key's text and
 *     version are kept
 * @param timeMs when it ended
 * @param expiresMs from when on the history no longer lists it
 */
public record ArchivedTransaction(
    String id,
    Ending ending,
    WriteMode mode,
    CommitInfo commitInfo,
    RecordTotals totals,
    long timeMs,
    long expiresMs) {

  /** How a transaction ended. */
  public enum Ending {
    COMMITTED,
    ABORTED,
    /** It was skipped, since its key had been committed. */
    DUPLICATE
  }

  /** An abort's record has no commit info, so that is given apart. */
  public static ArchivedTransaction of(Decision decision, CommitInfo commitInfo) {
    CommitRecord record = decision.record();
    long timeMs = record.notes().timeMs();
    return new ArchivedTransaction(
        decision.key().id(),
        record.isCommitted() ? Ending.COMMITTED : Ending.ABORTED,
        record.mode(),
        commitInfo,
        RecordTotals.of(record),
        timeMs == CommitNotes.UNKNOWN ? decision.decidedMs() : timeMs,
        decision.decidedMs() + commitInfo.history().toMillis());
  }

  public static ArchivedTransaction duplicate(
      String id, WriteMode mode, CommitInfo commitInfo, long nowMs) {
    return new ArchivedTransaction(
        id,
        Ending.DUPLICATE,
        mode,
        commitInfo,
        new RecordTotals(0, 0, 0, 0, ""),
        nowMs,
        nowMs + commitInfo.history().toMillis());
  }

  /**
   * Of two rows for one transaction, the one that tells more. A duplicate may have been aborted as
   * well, and a vacuum that finishes a crashed one's work may find an abort's {@code _started_}
   * gone.
   */
  ArchivedTransaction or(ArchivedTransaction other) {
    if (ending != other.ending) {
      return ending == Ending.ABORTED ? other : this;
    }
    return commitInfo.operation().isEmpty() ? other : this;
  }

  void writeTo(DataOutput out) throws IOException {
    CommitInfo.Author author = commitInfo.author();
    IdempotencyKey key = commitInfo.key();
    for (String text :
        List.of(
            id,
            ending.name(),
            mode.name(),
            commitInfo.operation(),
            author.user(),
            author.appId(),
            author.appName(),
            commitInfo.userMetadata(),
            key == null ? "" : key.text(),
            totals.reason())) {
      out.writeUTF(text);
    }
    for (long number :
        List.of(
            key == null ? IdempotencyKey.UNORDERED : key.version(),
            totals.rows(),
            totals.filesAdded(),
            totals.bytesAdded(),
            totals.filesRemoved(),
            timeMs,
            expiresMs)) {
      out.writeLong(number);
    }
  }

  /**
   * @throws IllegalArgumentException if the bytes name no ending or mode
   */
  static ArchivedTransaction readFrom(DataInput in) throws IOException {
    String id = in.readUTF();
    Ending ending = Ending.valueOf(in.readUTF());
    WriteMode mode = WriteMode.valueOf(in.readUTF());
    String operation = in.readUTF();
    CommitInfo.Author author = new CommitInfo.Author(in.readUTF(), in.readUTF(), in.readUTF());
    String userMetadata = in.readUTF();
    String key = in.readUTF();
    String reason = in.readUTF();
    long version = in.readLong();
    CommitInfo commitInfo =
        new CommitInfo(
            operation,
            author,
            userMetadata,
            Undoing.NOTHING,
            key.isEmpty() ? null : new IdempotencyKey(key, version, ""),
            null,
            PublishMode.WRITE,
            Lifetimes.HISTORY);
    RecordTotals totals =
        new RecordTotals(in.readLong(), in.readLong(), in.readLong(), in.readLong(), reason);
    return new ArchivedTransaction(
        id, ending, mode, commitInfo, totals, in.readLong(), in.readLong());
  }
}
