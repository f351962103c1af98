package io.tidemark.commit.internal.conflict;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.FileTimes;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.vacuum.internal.transaction.StoreTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The files that were in a table when a job began, but that its reads of that table could not have
 * seen. To remove one would lose rows that are in no output.
 *
 * @param late the files in partitions that the catalog gained after a read, which are spared as
 *     late appends are
 * @param remedies the files that the job must fail rather than remove, by location, each with the
 *     advice for the user
 * @param hasNoRows whether such a file may go after all. The answer can cost a read of the file.
 */
public record UnseenFiles(
    List<FileInfo> late, Map<String, String> remedies, Predicate<FileInfo> hasNoRows) {
  public static final UnseenFiles NONE = new UnseenFiles(List.of(), Map.of(), file -> false);

  private static final int FILES_NAMED = 3;

  private static final String OVERLOOKED =
      "Spark does not read a partition that the catalog lacks, a file beside or below the partitions, or one that a file filter hides; add the partition with MSCK REPAIR TABLE, or move the files";
  private static final String UNREAD =
      "it reads the table through an RDD, which was made before they came or has left them out; make the RDD anew, from the whole table";
  private static final String MAYBE_LATE =
      "they may have been committed after the DataFrame was cached; unpersist it and read the table again";

  /** {@code atStart} are snapshots that between them cover all that the job may replace. */
  static UnseenFiles among(
      Storage storage,
      List<ReadSet.Read> reads,
      List<ResolvedSnapshot> atStart,
      DirectoryTrees replaceable)
      throws IOException {
    List<FileInfo> late = new ArrayList<>();
    Map<String, String> remedies = new HashMap<>();
    Map<ResolvedSnapshot, StoreTime> readTimes = new HashMap<>();
    for (ResolvedSnapshot snapshot : atStart) {
      for (FileInfo file : snapshot.files()) {
        if (file.length() == 0 || !replaceable.contains(Locations.parent(file.location()))) {
          continue;
        }
        boolean isSeen = false;
        String remedy = null;
        for (ReadSet.Read read : reads) {
          switch (read.visibility().of(file)) {
            case SEEN -> isSeen = true;
            case IN_NEW_PARTITION -> late.add(file);
            case OVERLOOKED -> remedy = OVERLOOKED;
            case UNREAD -> remedy = UNREAD;
            case PRUNED -> {
              if (read.snapshot().coverage().includes(file.location())
                  || isOlder(file, snapshot, timeOf(read, file, storage, readTimes))) {
                isSeen = true;
              } else {
                remedy = MAYBE_LATE;
              }
            }
            case UNRELATED -> {}
          }
        }
        if (!isSeen && remedy != null) {
          remedies.put(file.location(), remedy);
        }
      }
    }
    return new UnseenFiles(
        late, remedies, file -> reads.stream().anyMatch(read -> read.visibility().isEmpty(file)));
  }

  void requireNoneAmong(List<FileInfo> removed) throws CannotCommit {
    List<String> unseen =
        removed.stream()
            .filter(file -> remedies.containsKey(file.location()))
            // One file with rows fails the job, so the rest need not be read.
            .dropWhile(hasNoRows)
            .map(FileInfo::location)
            .toList();
    if (!unseen.isEmpty()) {
      throw new CannotCommit(
          "it would delete files that its read of the table did not see, %d in all, such as %s: %s, or set %s=false to delete them"
              .formatted(
                  unseen.size(),
                  String.join(", ", unseen.subList(0, Math.min(FILES_NAMED, unseen.size()))),
                  remedies.get(unseen.get(0)),
                  Setting.CONFLICT_CHECK));
    }
  }

  /**
   * Whether a file was committed before a read. A file is written before its transaction commits,
   * so its own time counts only once the record has been retired.
   */
  private static boolean isOlder(FileInfo file, ResolvedSnapshot snapshot, StoreTime read) {
    long committedMs =
        Optional.ofNullable(FileNames.dataFileId(file.name()))
            .flatMap(id -> snapshot.decision(id, Locations.parent(file.location())))
            .map(Decision::decidedMs)
            .orElse(file.modifiedMs());
    return FileTimes.isLater(read.ms(), committedMs);
  }

  private static StoreTime timeOf(
      ReadSet.Read read, FileInfo file, Storage storage, Map<ResolvedSnapshot, StoreTime> known)
      throws IOException {
    StoreTime time = known.get(read.snapshot());
    if (time == null) {
      time = StoreTime.atStartOf(read.snapshot().age(), storage, Locations.parent(file.location()));
      known.put(read.snapshot(), time);
    }
    return time;
  }
}
