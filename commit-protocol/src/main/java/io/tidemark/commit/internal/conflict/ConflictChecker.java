package io.tidemark.commit.internal.conflict;

import static java.util.stream.Collectors.groupingBy;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.LazyList;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.io.FileTimes;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.transaction.ListedTransaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Checks an overwrite against the transactions that have committed; for a race with one that is
 * still open, see {@link Rivals}. It chooses the files that the overwrite removes, by comparing the
 * table at its commit with what the job has read. A transaction is <i>late</i> if it committed
 * after that read.
 *
 * <ul>
 *   <li>A blind overwrite removes all that is visible in its scope, and has no conflicts.
 *   <li>A swap removes exactly the files that it names, and fails if one has gone. A {@code DELETE}
 *       also fails if a late overwrite other than an {@code OPTIMIZE} has touched a directory that
 *       it scanned.
 *   <li>A read-then-overwrite spares late appends whole. It fails if a file that it read has gone,
 *       or if a late overwrite has touched its directories.
 * </ul>
 *
 * <p>Guarantee: no row is removed that the job should have read and did not, and no output is
 * committed that rests on rows which have been replaced since. This class makes no request, and
 * looks only at committed transactions. Open ones are left to {@link Rivals}.
 *
 * @param now a snapshot of the scope, taken at the commit
 */
record ConflictChecker(
    Operation operation, OverwriteScope scope, ResolvedSnapshot now, WrittenFiles written) {
  private static final String AFTER_THE_READ = " after this job had read the table";

  /** The files to remove, by directory. Throws on a conflict. */
  Map<String, List<FileInfo>> filesToRemove() throws CannotCommit {
    if (!scope.restsOnReads()) {
      Map<String, List<FileInfo>> all = new TreeMap<>(now.filesByDirectory());
      all.keySet().removeIf(directory -> !scope.contains(directory));
      return all;
    }
    List<FileInfo> files =
        operation instanceof Operation.Swap swap
            ? ofSwap(swap)
            : withoutLateAppends(operation.reads());
    return files.stream().collect(groupingBy(file -> Locations.parent(file.location())));
  }

  private List<FileInfo> ofSwap(Operation.Swap swap) throws CannotCommit {
    List<FileInfo> files = new ArrayList<>();
    for (FileInfo file : swap.files()) {
      files.add(requireUnchanged(swap.base(), file));
    }
    requireNoOverwriteSince(swap.base(), scope::contains, Predicate.not(CommitInfo::isUpkeep));
    for (ReadSet.Read read : swap.reads().all()) {
      requireSameRows(read);
      for (ReadSet.Read other : swap.reads().all()) {
        requireOneState(read, other.snapshot());
      }
    }
    return files;
  }

  /**
   * A {@code DELETE} looks up in partition A which rows of B are to go, an overwrite replaces A,
   * and the {@code DELETE} commits. It would act on rows that are no longer there ({@code
   * DeleteRulesTest#scannedFilesMustRemain}). An {@code OPTIMIZE} changes no row, so it is let
   * pass.
   */
  private void requireSameRows(ReadSet.Read read) throws CannotCommit {
    for (FileInfo file : filesIn(read.snapshot(), read.scanned()::contains)) {
      if (!wasMerged(now, file)) {
        requireUnchanged(read.snapshot(), file);
      }
    }
    requireNoOverwriteSince(
        read.snapshot(), read.scanned()::contains, Predicate.not(CommitInfo::isUpkeep));
  }

  /**
   * A subquery lists the table, an append commits, and the target is listed. {@code id NOT IN
   * (subquery)} would then match all of the append's rows ({@code
   * DeleteRulesTest#deleteReadsOneState}).
   */
  private void requireOneState(ReadSet.Read read, ResolvedSnapshot other) throws CannotCommit {
    for (FileInfo file : filesIn(read.snapshot(), read.scanned()::contains)) {
      if (other.coverage().includes(file.location()) && other.file(file.location()).isEmpty()) {
        throw new CannotCommit.InputGone(
            "it read %s more than once, and only one read saw a file of %s; if a view or a DataFrame reads the table by its path, make that again"
                .formatted(Locations.parent(file.location()), writerOf(file)));
      }
    }
  }

  /** Whether an {@code OPTIMIZE} has replaced a file of an earlier snapshot. */
  static boolean wasMerged(ResolvedSnapshot now, FileInfo file) {
    return now.file(file.location()).isEmpty()
        && now.replacedBy(file.location())
            .flatMap(id -> now.decision(id, Locations.parent(file.location())))
            .filter(commit -> commit.record().commitInfo().isUpkeep())
            .isPresent();
  }

  private List<FileInfo> withoutLateAppends(ReadSet reads) throws CannotCommit {
    List<FileInfo> scanned = new ArrayList<>();
    Set<String> scannedDirectories = new HashSet<>();
    for (ReadSet.Read read : reads.all()) {
      scanned.addAll(filesIn(read.snapshot(), read.scanned()::contains));
      scannedDirectories.addAll(read.scanned());
    }
    Predicate<String> matters =
        directory -> scope.contains(directory) || scannedDirectories.contains(directory);
    // One file of each late transaction, by its id.
    Map<String, FileInfo> late = inNewPartitions(reads);
    for (ResolvedSnapshot base : reads.snapshots()) {
      for (FileInfo file : filesIn(base, matters)) {
        requireUnchanged(base, file);
      }
      requireNoOverwriteSince(base, matters, commitInfo -> true);
      addLate(base, now, late);
      reads.reach().ifPresent(reach -> addLate(base, reach, late));
    }
    // The reach is a snapshot from the job's start, which also covers what it replaces unread.
    if (reads.reach().isPresent()) {
      requireLateAppendsWhole(reads, reads.reach().get());
    }
    // The job scans the table twice, and a transaction commits between the two snapshots. Only
    // some of that transaction's rows are in the output, so its files can be neither spared
    // nor removed. See RewriteRulesTest#oneReadOfALateJob.
    for (FileInfo file : scanned) {
      if (late.containsKey(owner(file))) {
        throw new CannotCommit.Conflict(
            "it read %s more than once, and %s committed in between"
                .formatted(Locations.parent(file.location()), writerOf(file)));
      }
    }
    if (operation instanceof Operation.Redefine && !late.isEmpty()) {
      throw new CannotCommit.Conflict(
          writerOf(late.values().iterator().next())
              + " added rows"
              + AFTER_THE_READ
              + ", and they do not fit the table's new definition");
    }
    List<FileInfo> removed = new ArrayList<>();
    RetiredWriters retired =
        new RetiredWriters(reads, written.directories(), replacesUnread(reads));
    for (FileInfo file : filesIn(now, scope::contains)) {
      if (late.containsKey(owner(file))) {
        requireAppended(file, retired);
      } else {
        removed.add(file);
      }
    }
    reads.unseen().requireNoneAmong(removed);
    return removed;
  }

  /**
   * Returns a file of an earlier snapshot as it is now, and throws if it is no longer visible or is
   * another file.
   */
  private FileInfo requireUnchanged(ResolvedSnapshot base, FileInfo file) throws CannotCommit {
    String location = file.location();
    // A file that a snapshot knows only from a record has the record's time, not its own.
    boolean hasOwnTimes =
        FileNames.mayRecur(file.name())
            && base.listing().file(location) != null
            && now.listing().file(location) != null;
    Optional<FileInfo> same =
        now.file(location)
            .filter(
                found ->
                    found.length() == file.length()
                        && (!hasOwnTimes
                            || FileTimes.isSame(found.modifiedMs(), file.modifiedMs())));
    if (same.isPresent()) {
      return same.get();
    }
    throw new CannotCommit.InputGone(
        now.replacedBy(location)
                .map(id -> describe(id, Locations.parent(location)) + " replaced " + location)
                .orElse(location + " was replaced, changed or deleted")
            + AFTER_THE_READ);
  }

  /**
   * The job reads an empty partition, an overwrite fills it, and the job commits there too. No file
   * of the read has gone, yet the rows of both overwrites would stay ({@code
   * RewriteRulesTest#noOverwriteSinceTheRead}).
   */
  private void requireNoOverwriteSince(
      ResolvedSnapshot base, Predicate<String> directories, Predicate<CommitInfo> counts)
      throws CannotCommit {
    for (ListedTransaction job : now.transactions()) {
      if (job instanceof ListedTransaction.Decided decided
          && isOverwrite(decided.decision())
          && !base.knowsOutcomeOf(job.id())
          && counts.test(decided.decision().record().commitInfo())) {
        for (ListedMarkers marks : job.markers()) {
          String directory = marks.directory();
          RecordEntry entry = decided.decision().entryFor(directory);
          if (entry != null
              && !entry.isEmpty()
              && directories.test(directory)
              && watched(base, directory)) {
            throw overwritten(job.id(), directory);
          }
        }
      }
    }
  }

  /**
   * The job reads partition A. An append adds files to A and B, and an overwrite rewrites B. The
   * job then replaces both. It would spare the append's file in A, and remove its rows in B with
   * the rewritten file ({@code RewriteRulesTest#lateJobMustBeWhole}).
   */
  private void requireLateAppendsWhole(ReadSet reads, ResolvedSnapshot reach) throws CannotCommit {
    Predicate<String> isUnread = directory -> isReplacedUnread(directory, reads);
    Map<String, FileInfo> late = inNewPartitions(reads);
    reads.all().forEach(read -> addLate(read.snapshot(), reach, late));
    boolean replacesUnread = replacesUnread(reads);
    for (FileInfo file : late.values()) {
      String id = FileNames.dataFileId(file.name());
      if (id != null
          && reach
              .decision(id, Locations.parent(file.location()))
              .map(commit -> hasLostFiles(commit, reach, isUnread))
              .orElse(replacesUnread)) {
        throw new CannotCommit.Conflict(
            writerOf(file)
                + " added rows"
                + AFTER_THE_READ
                + ", and another job may have moved some of them into files that this one replaces");
      }
    }
  }

  private boolean replacesUnread(ReadSet reads) {
    return now.listing().directories().stream()
        .anyMatch(each -> isReplacedUnread(each.location(), reads));
  }

  private boolean isReplacedUnread(String directory, ReadSet reads) {
    return scope.contains(directory)
        && reads.all().stream().noneMatch(read -> watched(read.snapshot(), directory));
  }

  private static boolean hasLostFiles(
      Decision commit, ResolvedSnapshot snapshot, Predicate<String> directories) {
    return commit.record().entries().entrySet().stream()
        .anyMatch(
            entry -> {
              String directory = Locations.child(commit.key().root(), entry.getKey());
              return directories.test(directory)
                  && entry.getValue().added().stream()
                      .anyMatch(name -> snapshot.file(Locations.child(directory, name)).isEmpty());
            });
  }

  private static boolean watched(ResolvedSnapshot snapshot, String directory) {
    return snapshot.listing().directory(directory) != null
        || snapshot.coverage().includesTree(directory);
  }

  private static Map<String, FileInfo> inNewPartitions(ReadSet reads) {
    Map<String, FileInfo> late = new HashMap<>();
    reads.unseen().late().forEach(file -> late.putIfAbsent(owner(file), file));
    return late;
  }

  /**
   * Notes the transactions whose files {@code base} would have held, had they committed earlier.
   */
  private static void addLate(
      ResolvedSnapshot base, ResolvedSnapshot later, Map<String, FileInfo> late) {
    for (FileInfo file : later.files()) {
      if (base.file(file.location()).isEmpty() && base.coverage().includes(file.location())) {
        late.putIfAbsent(owner(file), file);
      }
    }
  }

  /**
   * Only an append may be spared. Beside a late overwrite's file, the job's own would make a union.
   */
  private void requireAppended(FileInfo file, RetiredWriters retired) throws CannotCommit {
    String directory = Locations.parent(file.location());
    String id = FileNames.dataFileId(file.name());
    if (id == null) {
      return;
    }
    if (now.decision(id, directory).filter(ConflictChecker::isOverwrite).isPresent()) {
      throw overwritten(id, directory);
    }
    // Only a record gives a transaction's mode, and the record may have been retired while a
    // paused driver's local marker stays.
    if (now.decision(id, directory).isEmpty() && !retired.maySpare(file, id)) {
      throw new CannotCommit.Conflict(
          "transaction %s wrote to %s%s, so long ago that nothing says whether it was an overwrite"
              .formatted(id, directory, AFTER_THE_READ));
    }
  }

  private CannotCommit overwritten(String id, String directory) {
    return new CannotCommit.Conflict(
        describe(id, directory) + " overwrote " + directory + AFTER_THE_READ);
  }

  private String writerOf(FileInfo file) {
    String id = FileNames.dataFileId(file.name());
    return id == null
        ? "the writer of " + file.name()
        : describe(id, Locations.parent(file.location()));
  }

  private String describe(String id, String directory) {
    return now.decision(id, directory)
        .map(found -> found.record().commitInfo())
        .orElse(CommitInfo.NONE)
        .describe(id);
  }

  /** A transaction's files are spared or removed together. A file without an id stands alone. */
  private static String owner(FileInfo file) {
    return Objects.requireNonNullElse(FileNames.dataFileId(file.name()), file.location());
  }

  private static boolean isOverwrite(Decision decision) {
    return decision.record().isCommitted() && decision.record().mode() == WriteMode.OVERWRITE;
  }

  private static List<FileInfo> filesIn(ResolvedSnapshot snapshot, Predicate<String> directories) {
    return LazyList.concat(
        snapshot.filesByDirectory().entrySet().stream()
            .filter(each -> directories.test(each.getKey()))
            .map(Map.Entry::getValue)
            .toList());
  }
}
