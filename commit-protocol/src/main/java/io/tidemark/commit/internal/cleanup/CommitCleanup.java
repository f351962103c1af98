package io.tidemark.commit.internal.cleanup;

import static java.util.Objects.requireNonNull;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.OverwritePlan;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.EarlyAnswer;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.read.internal.snapshot.OtherLogs;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Step 6 of a write: the deletes and markers that follow a commit. No method throws.
 *
 * <p>Readers with Tidemark need none of this work. It makes the directory right for readers without
 * Tidemark, and cheap to read by partition. What fails or is cut short here, a vacuum finishes.
 */
public final class CommitCleanup {
  /** So many files are deleted in about one round trip. */
  private static final int FEW_FILES = 250;

  private final Storage storage;
  private final TransactionSpec spec;
  private final CommitRecord record;
  private final OverwritePlan plan;
  private final OutputFlag flag;
  private final BestEffort work;

  /** The output's markers, which say whether another overwrite holds its {@code _SUCCESS}. */
  private final EarlyAnswer<List<FileInfo>> outputMarkers;

  private final List<Environment.Running<Boolean>> started = new ArrayList<>();
  private Environment.Running<Boolean> localMarkers = () -> true;
  private boolean hasDeletedReplaced;

  public CommitCleanup(
      Storage storage,
      TransactionSpec spec,
      CommitRecord record,
      OverwritePlan plan,
      OutputFlag flag) {
    this.storage = storage;
    this.spec = spec;
    this.record = record;
    this.plan = plan;
    this.flag = flag;
    this.outputMarkers =
        new EarlyAnswer<>(storage.environment(), () -> storage.io().listMarkers(spec.output()));
    this.work = new BestEffort(storage, spec);
  }

  /** Runs a step beside the others, until {@link #await}. */
  public void start(String what, Environment.Step step) {
    started.add(work.start(what, step));
  }

  /** Without the witness, a commit whose record is lost would look like a crash, and be deleted. */
  public void startWitness() {
    String witness = Locations.child(spec.root(), FileNames.witness(spec.id()));
    start("write its witness", () -> storage.markerStore().putEmpty(witness));
  }

  /** Returns whether the replaced files that are not retained are gone. */
  public boolean deleteReplacedFiles() {
    if (flag.needsMarkers()
        && record.removedFiles() <= FEW_FILES
        && !Locations.isDiskOrHdfs(spec.output())) {
      outputMarkers.askNow();
    }
    hasDeletedReplaced = work.attempt("delete replaced files", this::deleteReplaced);
    work.attempt(
        "delete the files that earlier commits replaced",
        () -> UnfinishedCommits.finish(storage, plan.earlier().unfinished()));
    return hasDeletedReplaced;
  }

  /** Follows the deletes, so that each local marker can say that its directory is cleared. */
  public void startLocalMarkers() {
    localMarkers =
        work.start(
            "write local markers",
            () -> storage.parallel().forEach(record.entries().keySet(), this::writeLocalMarker));
  }

  public void deleteLeftovers() {
    work.attempt(
        "delete what aborted jobs left",
        () -> work.delete(plan.leftovers(), Reason.UNCOMMITTED, plan.emptyDirectories()));
  }

  /** Deletes the files and uploads of the task attempts that the record does not name. */
  public void deleteLosingAttempts() {
    work.attempt("delete losing attempts", this::deleteLosers);
    work.cancelUploads(List.of());
  }

  /** Comes last, since {@code _SUCCESS} says that a plain listing gives the right files. */
  public void writeSuccessFlags() {
    if (!spec.output().equals(spec.root())) {
      // Whoever copies the partition on seeing its _SUCCESS must get its local marker too.
      work.await(localMarkers);
    }
    flag.settle(work, hasDeletedReplaced, outputMarkers::get);
    if (hasDeletedReplaced) {
      work.putFlagsBack(plan.heldFlags());
    }
  }

  public void await() {
    work.await(localMarkers);
    started.forEach(work::await);
  }

  private void deleteReplaced() throws IOException {
    List<String> files = new ArrayList<>();
    List<String> streamingLogs = new ArrayList<>();
    for (Map.Entry<String, RecordEntry> each : record.entries().entrySet()) {
      String directory = Locations.child(spec.root(), each.getKey());
      for (String name : each.getValue().removed()) {
        if (name.equals(OtherLogs.STREAMING_LOG)) {
          streamingLogs.add(Locations.child(directory, name));
          OtherLogs.streamingLogFiles(storage.io(), directory)
              .forEach(file -> files.add(file.location()));
        } else if (record.retainMs() == 0 || OtherLogs.SUMMARY_FILES.contains(name)) {
          files.add(Locations.child(directory, name));
        }
      }
    }
    work.delete(files, Reason.REPLACED, streamingLogs);
  }

  /**
   * The root has the record in place of a local marker, so there a {@code _cleared_} notes the
   * deletes.
   */
  private void writeLocalMarker(String path) throws IOException {
    RecordEntry entry = requireNonNull(record.entries().get(path));
    String directory = Locations.child(spec.root(), path);
    boolean isCleared = hasDeletedReplaced && record.retainMs() == 0 && !entry.removed().isEmpty();
    boolean hasWritten = false;
    if (!path.isEmpty()) {
      work.checkInTime();
      hasWritten =
          storage
              .markerStore()
              .rollForward(directory, spec.id(), isCleared ? entry.cleared() : entry);
    }
    if (isCleared && !hasWritten) {
      work.checkInTime();
      storage.markerStore().markCleared(directory, spec.id());
    }
  }

  private void deleteLosers() throws IOException {
    List<String> directories =
        record.entries().entrySet().stream()
            .filter(each -> !each.getValue().added().isEmpty())
            .map(each -> Locations.child(spec.root(), each.getKey()))
            .toList();
    List<String> losers = new ArrayList<>(work.ownFilesIn(directories));
    losers.removeIf(file -> record.winners().include(Locations.name(file)));
    work.delete(losers, Reason.LOSING_ATTEMPT, List.of());
  }
}
