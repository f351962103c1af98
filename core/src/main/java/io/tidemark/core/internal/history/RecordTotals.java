package io.tidemark.core.internal.history;

import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;

/**
 * What a history tells of a record.
 *
 * @param rows or {@link CommitNotes#UNKNOWN}
 * @param reason why it was aborted, if it was
 */
public record RecordTotals(
    long rows, long filesAdded, long bytesAdded, long filesRemoved, String reason) {
  public static final RecordTotals NONE = new RecordTotals(CommitNotes.UNKNOWN, 0, 0, 0, "");

  public static RecordTotals of(CommitRecord record) {
    return new RecordTotals(
        record.notes().rows(),
        record.addedFiles(),
        record.addedBytes(),
        record.removedFiles(),
        record.reason());
  }
}
