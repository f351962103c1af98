package io.tidemark.commit.internal.undo;

import static java.util.stream.Collectors.toSet;

import io.tidemark.commit.internal.FileLayout;
import io.tidemark.commit.internal.conflict.RevertHistory;
import io.tidemark.commit.internal.keys.KeyLookup;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.KeyClaim;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.io.FileTimes;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.KeyChange;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans {@code REVERT TRANSACTION}: a new commit that removes the files which its target added, or
 * the copies that later undos have made of them, and restores those which its target removed. Where
 * {@code OPTIMIZE} has merged the added files, the revert undoes those {@link Merges} too.
 *
 * <p>Guarantee: the target is undone exactly and once, or the revert is refused and changes
 * nothing. Appends that committed after the target survive.
 */
public final class Revert {
  private final Storage storage;
  private final Decision target;
  private final ResolvedSnapshot snapshot;
  private final RevertHistory reverts;
  private final Refusals refusals;

  private Revert(Storage storage, Decision target, ResolvedSnapshot snapshot) {
    this.storage = storage;
    this.target = target;
    this.snapshot = snapshot;
    this.reverts = new RevertHistory(snapshot);
    this.refusals = Refusals.ofRevert(id());
  }

  /**
   * Finds the commit, and changes nothing.
   *
   * @param directory the transaction's root, or a partition of it
   * @throws FileNotFoundException if it has no markers there
   */
  public static Revert of(Storage storage, String directory, String id) throws IOException {
    Decision target = committed(storage, directory, id, Refusals.ofRevert(id));
    Set<String> directories = FileChanges.directoriesOf(target);
    Optional<String> outside =
        directories.stream().filter(each -> !Locations.isWithin(each, directory)).findFirst();
    if (outside.isPresent()) {
      throw Refusals.ofRevert(id)
          .because("it also changed " + outside.get() + ". Name the whole table");
    }
    Selection selection =
        Selection.directories(directories, Selection.Depth.ONE_LEVEL).withoutLinks().withRecords();
    TransactionKey key = target.key();
    ResolvedSnapshot snapshot = selection.withMarkersOf(key.root()).snapshot(storage);
    // The record is read, the process pauses, and a vacuum retires the commit together with the
    // restore that undid it. The commit would seem to stand. See
    // UndoRulesTest#targetMustStillHaveItsRecord.
    if (snapshot.decision(id, key.root()).isEmpty()
        && storage.io().stat(key.recordLocation()).isEmpty()) {
      throw noRecord(key);
    }
    return new Revert(storage, target, snapshot);
  }

  /** The record of a transaction that a user has named. Throws unless that has committed. */
  static Decision committed(Storage storage, String directory, String id, Refusals refusals)
      throws IOException {
    TransactionKey key = new TransactionKey(Locations.anchor(directory), id);
    Decision target = FileNames.isId(id) ? storage.markerStore().find(key).orElse(null) : null;
    if (target == null
        && (!FileNames.isId(id) || storage.io().stat(key.heartbeatLocation()).isEmpty())) {
      throw noRecord(key);
    }
    if (target == null || !target.record().isCommitted()) {
      throw refusals.because(
          target == null
              ? "it has not committed. Abort it instead"
              : "it was aborted, and so has changed nothing");
    }
    return target;
  }

  private static FileNotFoundException noRecord(TransactionKey key) {
    return new FileNotFoundException(
        Text.format(
            "No record in %s names transaction %s. Only a commit that its history does not show as archived can be undone, and %s keeps commits undoable for longer.",
            Locations.forPeople(key.root()), key.id(), Setting.RETAIN_REPLACED));
  }

  /** Undoes the commit, unless that is done. The catalog's step is asked for only if it is not. */
  public Undone undo(WriteContext context, CommitInfo commitInfo, UndoPlan.Catalog catalog)
      throws IOException {
    Optional<String> earlier = earlier();
    if (earlier.isEmpty()) {
      UndoPlan plan = plan();
      Optional<Undone> undone =
          plan.commit(context, storage.newId(), commitInfo, catalog.stepFor(plan));
      if (undone.isPresent()) {
        return undone.get();
      }
      earlier = earlier();
    }
    UnfinishedCommits.finishAllIn(storage, root());
    return Undone.already(earlier.orElseThrow());
  }

  /** The id of a transaction that has undone the target already. */
  private Optional<String> earlier() throws IOException {
    Optional<String> recorded = reverts.of(id()).map(each -> each.key().id());
    Optional<IdempotencyKey> key = key(keyChanges());
    if (recorded.isPresent() || key.isEmpty()) {
      return recorded;
    }
    Optional<String> holder =
        new KeyLookup(storage, root(), key.get()).history().holderFor(key.get()).map(KeyClaim::id);
    if (holder.isPresent()
        && !key.get().equals(keyOfItsRevert())
        && storage
            .markerStore()
            .find(new TransactionKey(root(), holder.get()))
            .filter(each -> each.record().commitInfo().undoing().ids().contains(id()))
            .isEmpty()) {
      throw refusals.because(
          "it freed the key '%s', which transaction %s has committed since, so the rows would be there twice. Revert that one first"
              .formatted(key.get().text(), holder.get()));
    }
    return holder;
  }

  /** Throws unless the commit can be undone exactly. */
  public UndoPlan plan() throws IOException {
    if (!reverts.stands(target)) {
      throw refusals.because("it has been undone already");
    }
    FileChanges changes = new FileChanges(snapshot, refusals);
    changes.include(target);
    undoMerges(changes);
    List<FileInfo> toRemove = changes.toRemove();
    List<FileInfo> toRestore = changes.toRestore();
    // The other files to restore only come out of a merge, and so bring back no row.
    List<FileInfo> oldFiles =
        toRestore.stream()
            .filter(
                file ->
                    FileChanges.entryOf(target, Locations.parent(file.location()))
                        .removes(file.name()))
            .toList();
    requireNoLaterOverwrite(oldFiles);
    requireNotBackAlready(oldFiles, toRemove, changes);
    requireWritersStand(oldFiles);
    requireLaterFilesFit(oldFiles, toRemove);
    List<KeyChange> keys = new ArrayList<>(keyChanges());
    Optional<IdempotencyKey> key = key(keys);
    key.map(KeyChange::taking).ifPresent(keys::remove);
    return new UndoPlan(
        CommitInfo.REVERT,
        root(),
        refusals,
        snapshot,
        List.of(target),
        toRemove,
        toRestore,
        key.orElse(null),
        keys);
  }

  /** Includes each merge that has taken a file which must go, until all such files are visible. */
  private void undoMerges(FileChanges changes) throws IOException {
    Merges merges = new Merges(snapshot, FileChanges.directoriesOf(target), changes::isVisible);
    Set<Merges.Merge> included = new HashSet<>();
    int before;
    do {
      before = included.size();
      for (Map.Entry<Content, FileChanges.Addition> missing : changes.missing().entrySet()) {
        Merges.Merge merge =
            merges
                .holding(missing.getKey())
                .orElseThrow(
                    () -> replaced(missing.getKey(), missing.getValue().location(), merges));
        if (included.add(merge)) {
          changes.include(merge.commit, merge.directory);
        }
      }
    } while (included.size() > before);
    try {
      changes.toRestore();
    } catch (IOException gone) {
      throw included.isEmpty() || target.record().mode() == WriteMode.OVERWRITE
          ? gone
          : refusals.because(
              "%s has merged its files with others, and the files that it merged are gone. %s would have kept them. Take the rows out with DELETE FROM"
                  .formatted(
                      Refusals.describe(included.iterator().next().commit),
                      Setting.RETAIN_REPLACED));
    }
  }

  /**
   * Names the latest commit that took away a file of the target, or one that it was merged into.
   */
  private IOException replaced(Content content, String file, Merges merges) {
    Set<Content> lost = new HashSet<>(Set.of(content));
    Deque<Content> next = new ArrayDeque<>(lost);
    while (!next.isEmpty()) {
      merges.thatTook(next.remove()).stream()
          .flatMap(merge -> merge.outputs.stream())
          .filter(output -> !merges.isPresent(output) && lost.add(output))
          .forEach(next::add);
    }
    String directory = content.directory();
    return refusals.because(
        snapshot.commits().stream()
            .filter(other -> reverts.stands(other) && !other.record().commitInfo().isUpkeep())
            .filter(
                other ->
                    FileChanges.entryOf(other, directory).removedFiles().stream()
                        .anyMatch(each -> lost.contains(Content.ofRemoved(directory, each))))
            .max(RestorePoint.HISTORY)
            .map(
                other ->
                    Refusals.describe(other) + " has replaced its file " + file + remedy(other))
            .orElse("its file " + file + " has been replaced, moved or deleted"));
  }

  private String remedy(Decision later) {
    return ". Run REVERT TRANSACTION %s first, or undo all since with RESTORE TABLE ... TO BEFORE TRANSACTION %s"
        .formatted(later.key().id(), id());
  }

  /**
   * A restore undoes a truncate, the restore is reverted, and the truncate is reverted. To revert
   * the first revert now would bring the same rows back a second time ({@code
   * UndoRulesTest#rowsComeBackOnlyOnce}).
   */
  private void requireNotBackAlready(
      List<FileInfo> oldFiles, List<FileInfo> toRemove, FileChanges changes) throws IOException {
    Set<Content> going = toRemove.stream().map(Content::of).collect(toSet());
    Merges staying =
        new Merges(
            snapshot,
            FileChanges.directoriesOf(target),
            each -> changes.isVisible(each) && !going.contains(each));
    Optional<Content> back = staying.anyPresent(oldFiles.stream().map(Content::of).toList());
    if (back.isPresent()) {
      throw refusals.because(
          "a later revert or restore has brought back the rows of its files in "
              + back.get().directory()
              + ", so they would be there twice");
    }
  }

  /**
   * A restore of a truncate is reverted, the truncate is reverted, and then the {@code DELETE}
   * before it. To revert the first revert now would put the {@code DELETE}'s file beside the one
   * that it was made from ({@code UndoRulesTest#undoneFilesStayAway}).
   */
  private void requireWritersStand(List<FileInfo> oldFiles) throws IOException {
    RevertHistory afterwards = reverts.without(id());
    Set<Content> returning = oldFiles.stream().map(Content::of).collect(toSet());
    for (Decision writer : snapshot.commits()) {
      Optional<Decision> undo = afterwards.of(writer.key().id());
      if (undo.isPresent()
          && !writer.record().commitInfo().isUndo()
          && addsAny(writer, returning)) {
        throw refusals.because(
            "it would bring back files of %s, which %s has undone%s"
                .formatted(
                    Refusals.describe(writer), Refusals.describe(undo.get()), remedy(undo.get())));
      }
    }
  }

  private boolean addsAny(Decision commit, Set<Content> files) {
    return FileChanges.directoriesOf(commit).stream()
        .anyMatch(
            directory ->
                FileChanges.entryOf(commit, directory).added().stream()
                    .anyMatch(name -> files.contains(Content.ofAdded(directory, name, snapshot))));
  }

  private List<KeyChange> keyChanges() {
    return KeyChanges.undoing(
        List.of(target), Stream.concat(Stream.of(target), snapshot.commits().stream()).toList());
  }

  /**
   * The idempotency key of the revert itself. To undo a revert brings rows back, and with them
   * their key. Otherwise two reverts of one commit conflict over its files. If it added none, a key
   * lets only one through ({@code RewriteRulesTest#revertOnlyOnce}).
   */
  private Optional<IdempotencyKey> key(List<KeyChange> changes) {
    if (changes.size() == 1 && changes.get(0).takes()) {
      return Optional.of(changes.get(0).key());
    }
    return target.record().addedFiles() > 0 ? Optional.empty() : Optional.of(keyOfItsRevert());
  }

  private IdempotencyKey keyOfItsRevert() {
    return new IdempotencyKey("revert of " + id(), IdempotencyKey.UNORDERED, "");
  }

  /**
   * A later overwrite of the same directories would have replaced the old files too, had they been
   * visible.
   */
  private void requireNoLaterOverwrite(List<FileInfo> toRestore) throws IOException {
    Set<String> directories =
        toRestore.stream().map(file -> Locations.parent(file.location())).collect(toSet());
    // The times are for the records of release 0.2.0, which do not say what they supersede.
    Optional<Decision> later =
        reverts
            .supersederOf(id())
            .or(
                () ->
                    reverts
                        .standingOverwrites()
                        .filter(
                            other ->
                                other.decidedMs() > decidedMs()
                                    && !Collections.disjoint(
                                        directories, FileChanges.directoriesOf(other)))
                        .findFirst());
    if (later.isPresent()) {
      throw refusals.because(RevertHistory.overwrittenBy(later.get()) + remedy(later.get()));
    }
  }

  /** Later appends survive, so the old files must be readable beside theirs. */
  private void requireLaterFilesFit(List<FileInfo> toRestore, List<FileInfo> toRemove)
      throws IOException {
    Set<FileLayout> restored =
        toRestore.stream().map(file -> FileLayout.of(file.location())).collect(toSet());
    if (restored.isEmpty()) {
      return;
    }
    Set<String> tables =
        toRestore.stream()
            .map(file -> Locations.anchor(Locations.parent(file.location())))
            .collect(toSet());
    ResolvedSnapshot now =
        Selection.directories(tables, Selection.Depth.TREE).withoutLinks().snapshot(storage);
    Set<String> going = toRemove.stream().map(FileInfo::location).collect(toSet());
    for (FileInfo file : now.files()) {
      String writer = FileNames.dataFileId(file.name());
      FileLayout layout = FileLayout.of(file.location());
      // A transaction may write its files long before it commits, so its record's time counts
      // while there is one.
      boolean mayBeLater =
          !FileTimes.isLater(
              decidedMs(),
              snapshot
                  .decision(String.valueOf(writer), root())
                  .map(Decision::decidedMs)
                  .orElse(file.modifiedMs()));
      if (mayBeLater
          && !going.contains(file.location())
          && tables.contains(Locations.anchor(Locations.parent(file.location())))
          && restored.stream().noneMatch(layout::fits)) {
        throw refusals.because(
            "it replaced %s, which do not fit the %s that were written since, such as %s. Revert the later jobs first"
                .formatted(
                    restored.iterator().next().describe(), layout.describe(), file.location()));
      }
    }
  }

  /**
   * The time of the target's record by the same listing as the other records', since a store may
   * round a single file's time.
   */
  private long decidedMs() {
    return snapshot.decision(id(), root()).orElse(target).decidedMs();
  }

  private String id() {
    return target.key().id();
  }

  private String root() {
    return target.key().root();
  }
}
