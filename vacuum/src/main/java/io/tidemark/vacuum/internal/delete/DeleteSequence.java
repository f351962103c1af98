package io.tidemark.vacuum.internal.delete;

import io.tidemark.core.FileInfo;
import io.tidemark.core.Uploads.Upload;
import io.tidemark.core.internal.LazyList;
import io.tidemark.read.internal.listing.ListedMarkers;
import io.tidemark.read.internal.transaction.ListedTransaction;
import io.tidemark.vacuum.Result.DeletedFile;
import io.tidemark.vacuum.Result.Reason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to delete for one transaction. Each stage must succeed before the next begins, so that a
 * crash at any point neither shows a hidden file nor hides a committed one. A planner fills it, and
 * {@link Deleter} obeys it.
 */
public final class DeleteSequence {
  /**
   * The order of the deletes. Each test that is named here reads the table after every delete.
   *
   * <ol>
   *   <li>The hidden files go first, since without their markers they would show ({@code
   *       VacuumRulesTest#garbageFirst}).
   *   <li>Each {@code _started_} goes next. Left alone in a partition that is then copied, it would
   *       hide committed files ({@code VacuumRulesTest#startedFirst}).
   *   <li>The record goes after the local markers. Without it, the other markers would pass for
   *       those of an open transaction, or of a lost record ({@code VacuumRulesTest#recordLast}).
   *   <li>Each {@code _cleared_} and the witness go last. A record without its {@code _cleared_}
   *       would hide a file that somebody has restored ({@code EditRulesTest#noteGoesLast}).
   * </ol>
   */
  public enum Stage {
    FILES,
    STARTED,
    LOCAL_COMMITS,
    RECORD,
    CLEARED
  }

  /**
   * A dead transaction to abort before anything of its sequence is deleted.
   *
   * @param isRetiredAtOnce whether the abort's own record goes too
   * @param refusal the error that ends the whole plan if the transaction proves alive. Without one,
   *     only its sequence is dropped.
   */
  public record Abort(
      ListedTransaction transaction,
      String reason,
      boolean isRetiredAtOnce,
      @Nullable String refusal) {}

  final List<Abort> aborts = new ArrayList<>();
  private final Map<Stage, List<List<DeletedFile>>> byStage = new EnumMap<>(Stage.class);
  final Map<Upload, DeletedFile> uploads = new LinkedHashMap<>();
  final List<FollowUp> followUps = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  Optional<Archiver.Retired> retired = Optional.empty();
  private boolean isHeld;

  /** A sequence of files whose sizes nobody will ask for. */
  public static DeleteSequence of(Collection<String> files, Reason reason) {
    DeleteSequence sequence = new DeleteSequence();
    files.forEach(file -> sequence.add(FileInfo.file(file, 0, 0), reason));
    return sequence;
  }

  public void abortFirst(Abort abort) {
    aborts.add(abort);
  }

  public void add(FileInfo file, Reason reason) {
    add(Stage.FILES, List.of(deleted(file, reason)));
  }

  /** The list may be lazy, and is not copied. */
  public void addAll(List<FileInfo> files, Reason reason) {
    add(Stage.FILES, new LazyList<>(files.size(), i -> deleted(files.get(i), reason)));
  }

  /**
   * Adds the files among the entries of a hidden tree of Tidemark's, and returns its directories.
   */
  public List<String> addTree(List<FileInfo> entries) {
    addAll(entries.stream().filter(FileInfo::isFile).toList(), Reason.MARKER);
    return entries.stream()
        .filter(entry -> entry.kind() == FileInfo.Kind.DIRECTORY)
        .map(FileInfo::location)
        .toList();
  }

  /** Unfinished uploads are cancelled before the first stage. */
  public void cancel(Collection<Upload> unfinished, Reason reason) {
    unfinished.forEach(
        upload -> uploads.put(upload, new DeletedFile(upload.location(), reason, 0)));
  }

  public void addMarker(Stage stage, @Nullable FileInfo marker) {
    if (marker != null) {
      add(stage, List.of(deleted(marker, Reason.MARKER)));
    }
  }

  /**
   * Adds a transaction's markers. Only {@code Retirement} may call this. {@code root} is where the
   * record is, if there is one.
   */
  public void retire(List<ListedMarkers> markers, @Nullable String root) {
    for (ListedMarkers each : markers) {
      addMarker(Stage.STARTED, each.started());
      addMarker(
          each.directory().equals(root) ? Stage.RECORD : Stage.LOCAL_COMMITS, each.committed());
      addMarker(Stage.CLEARED, each.cleared());
      addMarker(Stage.CLEARED, each.witness());
    }
  }

  /** Has the transaction entered in its root's archive before any of its markers goes. */
  public void archiveFirst(Archiver.Retired transaction) {
    retired = Optional.of(transaction);
  }

  /**
   * Adds a write for when every stage has succeeded. The deletes come first, as they free space.
   */
  public void then(FollowUp followUp) {
    followUps.add(followUp);
  }

  /** Says that the markers still hide something, so they must stay. */
  public void hold() {
    isHeld = true;
  }

  public void hold(String warning) {
    hold();
    warnings.add(warning);
  }

  public boolean retiresARecord() {
    return !at(Stage.RECORD).isEmpty();
  }

  public boolean isHeld() {
    return isHeld;
  }

  public List<String> warnings() {
    return warnings;
  }

  /** The files of every stage. */
  public Stream<DeletedFile> files() {
    return byStage.keySet().stream().map(this::at).flatMap(List::stream);
  }

  List<DeletedFile> at(Stage stage) {
    return LazyList.concat(byStage.getOrDefault(stage, List.of()));
  }

  private void add(Stage stage, List<DeletedFile> files) {
    byStage.computeIfAbsent(stage, key -> new ArrayList<>()).add(files);
  }

  private static DeletedFile deleted(FileInfo file, Reason reason) {
    return new DeletedFile(file.location(), reason, file.length());
  }
}
