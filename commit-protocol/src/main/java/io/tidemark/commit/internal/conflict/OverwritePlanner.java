package io.tidemark.commit.internal.conflict;

import static java.util.Objects.requireNonNull;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.LazyList;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.RemovedFile;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.FileState;
import io.tidemark.read.internal.snapshot.OtherLogs;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.vacuum.internal.plan.Retirement;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * Step 3 of a write: works out which files an overwrite removes.
 *
 * <p>Guarantee: when {@link #plan} returns, no other overwrite of the same directories is open, and
 * any that begins later finds this one's markers there. So two overwrites that race never both
 * commit on the same snapshot, which would leave the union of their rows: one aborts the other
 * ({@link Rivals}), or commits first and has its files replaced in turn. What a transaction may
 * remove after it has read the table is left to {@link ConflictChecker}.
 */
public final class OverwritePlanner {
  private final Storage storage;
  private final WriterSettings settings;
  private final TransactionSpec spec;
  private final Operation operation;
  private final WrittenFiles written;
  private final OverwriteScope scope;
  private final RemovalMarkers removalMarkers;
  private volatile boolean hasTableAbove;

  public OverwritePlanner(
      Storage storage,
      WriterSettings settings,
      TransactionSpec spec,
      Operation operation,
      WrittenFiles written) {
    this.storage = storage;
    this.settings = settings;
    this.spec = spec;
    this.operation = operation;
    this.written = written;
    this.scope = new OverwriteScope(spec.root(), operation, written);
    this.removalMarkers = new RemovalMarkers(storage, spec, scope);
  }

  /**
   * Aborts the rivals, and marks each directory that loses a file.
   *
   * @param awaitMarkers returns once each directory that gains a file is marked. The directories
   *     are listed only then, or two overwrites could each miss the other.
   * @param beforeAborting throws if the job is refused anyway, so that no rival is aborted for it
   */
  public OverwritePlan plan(Environment.Step awaitMarkers, Environment.Step beforeAborting)
      throws IOException {
    Rivals rivals = Rivals.in(storage, spec, scope);
    while (true) {
      ResolvedSnapshot snapshot = snapshotWhileProbing(rivals, awaitMarkers, beforeAborting);
      Map<String, List<FileInfo>> files = filesToRemove(snapshot);
      List<ListedDirectory> listed =
          snapshot.listing().directories().stream()
              .filter(each -> scope.contains(each.location()))
              .toList();
      requireNotAborted(snapshot);
      requireRevertible(snapshot);
      requireRestorable(snapshot);
      requireOwnFilesHidden(snapshot);
      requirePlainDirectories(snapshot, listed);
      Map<String, List<RemovedFile>> removed =
          RemovedFileFingerprints.take(
              storage, snapshot, files, !settings.retainReplaced().isZero());
      listed.forEach(directory -> addEngineMetadata(directory, removed));
      if (removalMarkers.mark(removed.keySet(), snapshot)) {
        return planOf(
            snapshot, listed, removed, EarlierOverwrites.in(storage, spec, scope, snapshot, files));
      }
    }
  }

  /** The look for other systems' tables needs nothing from the snapshot, so it costs no wait. */
  private ResolvedSnapshot snapshotWhileProbing(
      Rivals rivals, Environment.Step awaitMarkers, Environment.Step beforeAborting)
      throws IOException {
    Rivals.Check mayCommit =
        withRivals -> {
          beforeAborting.run();
          filesToRemove(withRivals);
        };
    Environment.Task<ResolvedSnapshot> take =
        () -> scope.selection().snapshot(storage, awaitMarkers);
    AtomicReference<ResolvedSnapshot> snapshot = new AtomicReference<>();
    List<Environment.Step> both =
        List.of(
            () -> snapshot.set(rivals.snapshotWithoutRivals(take, mayCommit)),
            () -> hasTableAbove = OtherLogs.tableAbove(scope.tops(), storage).isPresent());
    storage.parallel().forEach(both, Environment.Step::run);
    return requireNonNull(snapshot.get());
  }

  private Map<String, List<FileInfo>> filesToRemove(ResolvedSnapshot snapshot) throws CannotCommit {
    return new ConflictChecker(operation, scope, snapshot, written).filesToRemove();
  }

  private OverwritePlan planOf(
      ResolvedSnapshot snapshot,
      List<ListedDirectory> listed,
      Map<String, List<RemovedFile>> removed,
      EarlierOverwrites earlier) {
    // A swap leaves the rest of its directories as they were, flags included.
    boolean isSwap = operation instanceof Operation.Swap;
    List<String> leftovers = new ArrayList<>(abortedFiles(snapshot, listed));
    if (!isSwap) {
      leftovers.addAll(oldFlags(listed));
    }
    Duration history =
        Stream.concat(
                earlier.superseded().stream(),
                spec.commitInfo().undoing().ids().stream()
                    .flatMap(id -> snapshot.decision(id, spec.root()).stream()))
            .map(each -> Retirement.lifetime(each.record(), Retention.DEFAULT))
            .max(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    return new OverwritePlan(
        removed,
        removalMarkers.markedMs(),
        written.hiding().isPresent()
            ? List.of()
            : written.locationsWhere(file -> snapshot.listing().file(file) == null),
        leftovers,
        listed.stream()
            .flatMap(each -> Stream.ofNullable(each.hiddenFiles().get(FileNames.SUCCESS)))
            .toList(),
        isSwap ? heldFlags(listed) : List.of(),
        isSwap || operation instanceof Operation.Truncate ? List.of() : emptyDirectories(listed),
        earlier,
        history);
  }

  /** If a rival has aborted this transaction and committed, the listed flags are that rival's. */
  private void requireNotAborted(ResolvedSnapshot snapshot) throws CannotCommit {
    Optional<Decision> abort = snapshot.decision(spec.id(), spec.root());
    if (abort.isPresent() && !abort.get().record().isCommitted()) {
      throw new CannotCommit(abort.get().record().reason());
    }
  }

  /**
   * A revert is planned, an overwrite then supersedes its target without touching the revert's own
   * directories, and the revert commits. It would bring back rows that the overwrite meant to
   * replace ({@code RewriteRulesTest#lookForAReloadAtTheCommit}). Likewise a restore may have
   * undone the target ({@code UndoRulesTest#targetMustStillStand}).
   */
  private void requireRevertible(ResolvedSnapshot snapshot) throws CannotCommit {
    String target = spec.commitInfo().reverts();
    if (target.isEmpty()) {
      return;
    }
    RevertHistory history = new RevertHistory(snapshot);
    Optional<Decision> undo = history.of(target);
    if (undo.isPresent()) {
      throw new CannotCommit.Conflict(
          undo.get().record().commitInfo().describe(undo.get().key().id())
              + " undid its target after this job had read the table");
    }
    Optional<Decision> later = history.supersederOf(target);
    if (later.isPresent()) {
      throw new CannotCommit.Conflict(RevertHistory.overwrittenBy(later.get()));
    }
  }

  /**
   * A restore is planned, an overwrite then covers a directory that is empty and so leaves no mark
   * there, and the restore fills that directory. No order of the two gives that table ({@code
   * UndoRulesTest#noOverwriteDuringARestore}).
   */
  private void requireRestorable(ResolvedSnapshot snapshot) throws CannotCommit {
    if (spec.commitInfo().isRestore() && operation instanceof Operation.Swap swap) {
      for (Decision commit : snapshot.commits()) {
        CommitRecord record = commit.record();
        if (record.mode() == WriteMode.OVERWRITE
            && !record.commitInfo().isUpkeep()
            && !swap.base().knowsOutcomeOf(commit.key().id())) {
          throw new CannotCommit.Conflict(
              record.commitInfo().describe(commit.key().id())
                  + " committed after this job had read the table");
        }
      }
    }
  }

  /**
   * Somebody deletes a directory with its marker, and a task's file then appears there. The file is
   * visible, so the transaction would remove its own output ({@code
   * WriterRulesTest#neverReplaceItsOwn}).
   */
  private void requireOwnFilesHidden(ResolvedSnapshot snapshot) throws CannotCommit {
    List<String> unmarked = written.locationsWhere(file -> snapshot.file(file).isPresent());
    if (!unmarked.isEmpty()) {
      throw new CannotCommit(
          Locations.parent(unmarked.get(0)) + " was deleted or moved while it committed");
    }
  }

  /** An overwrite deletes no file of a Delta, Iceberg or Hudi table, and none behind a link. */
  private void requirePlainDirectories(ResolvedSnapshot snapshot, List<ListedDirectory> listed)
      throws IOException {
    for (ListedDirectory directory : listed) {
      Optional<OtherLogs.Table> table = OtherLogs.tableAt(directory, storage.io());
      if (table.isPresent()) {
        throw new CannotCommit(table.get().whyNotOverwritten());
      }
      for (FileInfo below : directory.subdirectories().values()) {
        if (below.kind() == FileInfo.Kind.LINKED_DIRECTORY
            && !Locations.isHiddenName(below.name())) {
          throw new CannotCommit(
              below.location()
                  + " is a link to a directory, and an overwrite never deletes through one; remove the link first");
        }
      }
    }
    if (!hasTableAbove) {
      return;
    }
    // Such a table matters only where files would be removed.
    Optional<OtherLogs.Table> above =
        OtherLogs.tableAbove(
            scope.tops().stream().filter(top -> !snapshot.filesAt(top).isEmpty()).toList(),
            storage);
    if (above.isPresent()) {
      throw new CannotCommit(above.get().whyNotOverwritten());
    }
  }

  /**
   * Parquet's summary files and a stream's log would steer readers to the old files, so they go
   * too.
   */
  private static void addEngineMetadata(
      ListedDirectory directory, Map<String, List<RemovedFile>> removed) {
    List<String> names = new ArrayList<>(OtherLogs.SUMMARY_FILES);
    names.retainAll(directory.hiddenFiles().keySet());
    if (directory.subdirectories().containsKey(OtherLogs.STREAMING_LOG)) {
      names.add(OtherLogs.STREAMING_LOG);
    }
    for (String name : names) {
      removed.merge(
          directory.location(),
          List.of(RemovedFile.named(name)),
          (earlier, more) -> LazyList.concat(List.of(earlier, more)));
    }
  }

  /**
   * An engine would take an empty directory, such as a truncated partition's, for a partition ever
   * after.
   */
  private List<String> emptyDirectories(List<ListedDirectory> listed) {
    List<ListedDirectory> deepestFirst = new ArrayList<>(listed);
    Collections.reverse(deepestFirst);
    Set<String> empty = new LinkedHashSet<>();
    for (ListedDirectory each : deepestFirst) {
      if (each.files().isEmpty()
          && each.markers().isEmpty()
          && !each.isImplied()
          && !Locations.isWithin(spec.output(), each.location())
          && each.subdirectories().values().stream()
              .map(FileInfo::location)
              .allMatch(empty::contains)) {
        empty.add(each.location());
      }
    }
    return List.copyOf(empty);
  }

  private static List<String> abortedFiles(
      ResolvedSnapshot snapshot, List<ListedDirectory> listed) {
    Stream<FileInfo> inPlace =
        listed.stream()
            .flatMap(directory -> directory.files().stream())
            .filter(file -> snapshot.stateOf(file.location()) == FileState.ABORTED);
    Stream<FileInfo> unpublished =
        listed.stream()
            .flatMap(directory -> directory.hiddenFiles().values().stream())
            .filter(file -> FileNames.isPending(file.name()) && isOfAnAbort(file, snapshot));
    return Stream.concat(inPlace, unpublished).map(FileInfo::location).toList();
  }

  private static boolean isOfAnAbort(FileInfo unpublished, ResolvedSnapshot snapshot) {
    return snapshot
        .decision(FileNames.stagedId(unpublished.name()), Locations.parent(unpublished.location()))
        .filter(decision -> !decision.record().isCommitted())
        .isPresent();
  }

  /**
   * The flags that spoke for the old data, under the name that they have by the commit. The
   * output's own is written anew, if the job writes flags.
   */
  private List<String> oldFlags(List<ListedDirectory> listed) {
    return withFlags(listed)
        .filter(directory -> !directory.equals(spec.output()) || !settings.successMarker())
        .map(directory -> Locations.child(directory, FileNames.HELD_SUCCESS))
        .toList();
  }

  private static Stream<String> withFlags(List<ListedDirectory> listed) {
    return listed.stream()
        .filter(
            directory ->
                directory.hiddenFiles().containsKey(FileNames.SUCCESS)
                    || directory.hiddenFiles().containsKey(FileNames.HELD_SUCCESS))
        .map(ListedDirectory::location);
  }

  /** Without the output, whose flag every commit settles anyway. */
  private List<String> heldFlags(List<ListedDirectory> listed) {
    return withFlags(listed).filter(directory -> !directory.equals(spec.output())).toList();
  }
}
