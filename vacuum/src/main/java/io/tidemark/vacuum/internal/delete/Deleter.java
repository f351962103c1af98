package io.tidemark.vacuum.internal.delete;

import io.tidemark.core.FileInfo;
import io.tidemark.core.Uploads.Upload;
import io.tidemark.core.internal.LazyList;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.read.internal.snapshot.OtherLogs;
import io.tidemark.vacuum.Result.DeletedFile;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.transaction.Aborter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.util.functional.ConsumerRaisingIOE;

/**
 * Carries out plans: the aborts, then the deletes stage by stage, then the writes that follow them.
 * It deletes nothing of a transaction that can still commit, and no marker of a sequence whose
 * earlier stage has failed. Whether a file may go at all is left to whoever made the plan.
 */
public record Deleter(Storage storage, CallersDeletes callers) {
  /** Bounds the names that are in memory. */
  private static final int FILES_AT_ONCE = 50_000;

  public Deleter(Storage storage) {
    this(storage, CallersDeletes.NONE);
  }

  /**
   * Deletes files that can never be visible again, and then those of the directories that are
   * empty.
   *
   * @throws DeleteFailedException if any file stays
   */
  public void delete(Collection<String> files, Reason reason, Collection<String> directories)
      throws IOException {
    List<DeleteSequence> one = List.of(DeleteSequence.of(files, reason));
    run(new DeletePlan(storage.stopwatch(), one, directories)).check();
  }

  /** Cancels unfinished uploads, and throws if any stays. */
  public void cancel(Collection<Upload> uploads) throws IOException {
    DeleteSequence sequence = new DeleteSequence();
    sequence.cancel(uploads, Reason.UNCOMMITTED);
    Report report = new Report();
    cancelUploads(List.of(sequence), report);
    report.check();
  }

  public Report run(DeletePlan plan) throws IOException {
    return run(plan, new Report());
  }

  /** A sequence that meets a failure stops there. The others go on. */
  public Report run(DeletePlan plan, Report report) throws IOException {
    plan.addRemarks(report);

    List<Environment.Step> writes = new ArrayList<>();
    List<DeleteSequence> going = afterAborts(plan, writes, report);
    Set<Upload> open = cancelUploads(going, report);
    going.removeIf(each -> each.uploads.keySet().stream().anyMatch(open::contains));
    for (DeleteSequence.Stage stage : DeleteSequence.Stage.values()) {
      if (stage == DeleteSequence.Stage.STARTED) {
        going.removeAll(
            new Archiver(storage).archive(going, Set.copyOf(plan.directories()), report));
      }
      Set<String> failed = deleteStage(going, stage, report);
      going.removeIf(
          each ->
              !failed.isEmpty()
                  && each.at(stage).stream().anyMatch(file -> failed.contains(file.location())));
    }
    storage.parallel().forEach(writes, write -> writeIfRoom(write, report));
    storage
        .parallel()
        .forEach(followUpsOf(going), each -> writeIfRoom(() -> followUp(each, report), report));
    removeDirectories(plan.directories());
    return report;
  }

  /**
   * Aborts the dead, and returns the sequences that may go on.
   *
   * @param writes gets the records that had no room, to be written once files have been deleted
   */
  private List<DeleteSequence> afterAborts(
      DeletePlan plan, List<Environment.Step> writes, Report report) throws IOException {
    Aborter aborter = new Aborter(storage, plan.age());
    List<DeleteSequence.Abort> aborts =
        plan.sequences().stream().flatMap(each -> each.aborts.stream()).toList();
    Iterator<Aborter.Outcome> outcomes =
        storage
            .parallel()
            .map(aborts, each -> aborter.abortOrStop(each.transaction(), each.reason()))
            .iterator();
    List<DeleteSequence> going = new ArrayList<>(plan.sequences());
    for (DeleteSequence sequence : plan.sequences()) {
      for (DeleteSequence.Abort abort : sequence.aborts) {
        Aborter.Outcome outcome = outcomes.next();
        if (!outcome.canNeverCommit()) {
          if (abort.refusal() != null) {
            throw new IOException(abort.refusal());
          }
          going.remove(sequence);
          continue;
        }
        report.aborted(abort.transaction().id());
        if (outcome == Aborter.Outcome.STOPPED) {
          writes.add(() -> aborter.complete(abort.transaction(), abort.reason()));
        }
        if (abort.isRetiredAtOnce()) {
          FileInfo marker = storage.io().stat(Aborter.recordOf(abort.transaction())).orElse(null);
          sequence.addMarker(DeleteSequence.Stage.RECORD, marker);
        }
      }
    }
    return going;
  }

  /** Returns the uploads that stay. */
  private Set<Upload> cancelUploads(List<DeleteSequence> sequences, Report report)
      throws IOException {
    Map<Upload, IOException> failures = new ConcurrentHashMap<>();
    ConsumerRaisingIOE<Map.Entry<Upload, DeletedFile>> cancel =
        each -> {
          Upload upload = each.getKey();
          try {
            storage.io().uploads(Locations.parent(upload.location())).orElseThrow().cancel(upload);
            report.deleted(each.getValue());
          } catch (IOException e) {
            failures.put(upload, e);
          }
        };
    storage
        .parallel()
        .forEach(
            sequences.stream().flatMap(each -> each.uploads.entrySet().stream()).toList(), cancel);
    failures.forEach((upload, cause) -> report.failed(Map.of(upload.location(), cause)));
    return failures.keySet();
  }

  /** Returns the files that stay. */
  private Set<String> deleteStage(
      List<DeleteSequence> sequences, DeleteSequence.Stage stage, Report report)
      throws IOException {
    List<DeletedFile> files =
        LazyList.concat(sequences.stream().map(each -> each.at(stage)).toList());
    Set<String> failed = new HashSet<>();
    for (int from = 0; from < files.size(); from += FILES_AT_ONCE) {
      failed.addAll(
          deleteSome(files.subList(from, Math.min(files.size(), from + FILES_AT_ONCE)), report));
    }
    return failed;
  }

  private Set<String> deleteSome(List<DeletedFile> files, Report report) throws IOException {
    List<String> locations = files.stream().map(DeletedFile::location).sorted().distinct().toList();
    Map<String, IOException> failures = callers.delete(storage, locations);
    report.failed(failures);
    report.deleted(
        failures.isEmpty()
            ? files
            : files.stream().filter(file -> !failures.containsKey(file.location())).toList());
    // Spark reads no file of a directory that has a streaming log, even an empty one.
    removeDirectories(
        locations.stream()
            .map(Locations::parent)
            .filter(directory -> Locations.name(directory).equals(OtherLogs.STREAMING_LOG))
            .distinct()
            .toList());
    return failures.keySet();
  }

  /** Several transactions may ask to put back one flag, which is done once. */
  private static List<FollowUp> followUpsOf(List<DeleteSequence> sequences) {
    Set<DeletedFile> seen = new HashSet<>();
    return sequences.stream()
        .flatMap(each -> each.followUps.stream())
        .filter(each -> each.deletes().map(seen::add).orElse(true))
        .toList();
  }

  private void followUp(FollowUp step, Report report) throws IOException {
    if (step.run(storage)) {
      step.deletes().ifPresent(report::deleted);
    }
  }

  private static void writeIfRoom(Environment.Step write, Report report) throws IOException {
    try {
      write.run();
    } catch (IOException e) {
      if (!ClientErrors.isOutOfSpace(e)) {
        throw e;
      }
      report.warn("The store is full, so some markers are left for the next vacuum to write.");
    }
  }

  /**
   * Removes the empty ones among these directories, from the deepest up, unless the caller deletes
   * with a function of its own.
   */
  private void removeDirectories(Collection<String> directories) throws IOException {
    List<String> left = new ArrayList<>(callers.function() == null ? directories : List.of());
    while (!left.isEmpty()) {
      Set<String> parents = new HashSet<>();
      left.stream()
          .filter(each -> !Locations.isTop(each))
          .forEach(each -> parents.add(Locations.parent(each)));
      List<String> leaves = left.stream().filter(each -> !parents.contains(each)).sorted().toList();
      storage.parallel().forEach(leaves, storage.io()::deleteDirectoryIfEmpty);
      left.retainAll(parents);
    }
  }
}
