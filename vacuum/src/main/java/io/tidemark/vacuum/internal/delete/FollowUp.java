package io.tidemark.vacuum.internal.delete;

import static java.util.stream.Collectors.toMap;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Claim;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.SuccessFlags;
import io.tidemark.core.internal.marker.Entry;
import io.tidemark.core.internal.marker.Names;
import io.tidemark.core.internal.marker.Winners;
import io.tidemark.core.internal.marker.WriteKey;
import io.tidemark.read.internal.snapshot.Job;
import io.tidemark.read.internal.snapshot.LocalCommit;
import io.tidemark.read.internal.snapshot.Marks;
import io.tidemark.read.internal.snapshot.OwnMarkers;
import io.tidemark.read.internal.snapshot.View;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Result.DeletedFile;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A write that a plan asks for after a sequence's deletes. */
public sealed interface FollowUp {
  /** Says whether it wrote. */
  boolean run(Storage storage) throws IOException;

  /** The file that goes if it does. */
  default Optional<DeletedFile> deletes() {
    return Optional.empty();
  }

  /** Adds a local marker that a crash left out, so that the directory can be copied alone. */
  record WriteLocalMarker(View view, Job.Decided job, Marks marks) implements FollowUp {
    @Override
    public boolean run(Storage storage) throws IOException {
      Entry entry = ownEntry(storage, job, marks);
      if (entry.isEmpty()) {
        return false;
      }
      Entry asItIsNow = new Entry(filesThere(storage), entry.removedFiles(), entry.markedMs());
      return isInTime(view)
          && storage.ledger().rollForward(marks.directory(), marks.id(), asItIsNow);
    }

    /**
     * People may have moved the job's files since. If another vacuum retires the record just now,
     * this marker is all that speaks for them.
     */
    private Map<String, Long> filesThere(Storage storage) throws IOException {
      Winners winners = job.decision().record().winners();
      return storage.io().listDirectory(marks.directory()).stream()
          .filter(file -> file.isFile() && !Locations.isHiddenName(file.name()))
          .filter(
              file ->
                  job.id().equals(Names.dataFileId(file.name())) && winners.include(file.name()))
          .collect(toMap(FileInfo::name, FileInfo::length));
    }
  }

  /**
   * Notes that replaced files are deleted, so that any which somebody puts back are read and kept.
   */
  record NoteCleared(View view, Job job, Marks marks) implements FollowUp {
    @Override
    public boolean run(Storage storage) throws IOException {
      Entry own = ownEntry(storage, job, marks);
      // The view may have missed files of a job that committed, and was replaced, while it listed.
      boolean isDone =
          !own.removed().isEmpty()
              && storage.io().listDirectory(marks.directory()).stream()
                  .filter(file -> own.removes(file.name()) && !Locations.isHiddenName(file.name()))
                  .allMatch(file -> view.verdict(file.location()).isVisible());
      if (isDone && isInTime(view)) {
        storage.ledger().markCleared(marks.directory(), marks.id());
        return true;
      }
      return false;
    }
  }

  /**
   * Writes the receipt that a crash left out. Only then may the claim go, and the record after it.
   */
  record WriteReceipt(String root, WriteKey key, Claim claim) implements FollowUp {
    @Override
    public boolean run(Storage storage) throws IOException {
      claim.writeReceipt(storage.ledger(), root, key);
      new Deleter(storage).delete(List.of(claim.location(root)), Result.Reason.MARKER, List.of());
      return true;
    }

    @Override
    public Optional<DeletedFile> deletes() {
      return Optional.of(new DeletedFile(claim.location(root), Result.Reason.MARKER, 0));
    }
  }

  /** Puts back a {@code _SUCCESS} that an overwrite took away. */
  record PutBackFlag(FileInfo held) implements FollowUp {
    @Override
    public boolean run(Storage storage) throws IOException {
      return new SuccessFlags(storage).putBack(Locations.parent(held.location()), Names.NO_JOB);
    }

    @Override
    public Optional<DeletedFile> deletes() {
      return Optional.of(new DeletedFile(held.location(), Result.Reason.MARKER, held.length()));
    }
  }

  private static Entry ownEntry(Storage storage, Job job, Marks marks) throws IOException {
    return (job instanceof Job.Decided decided
            ? OwnMarkers.entry(storage.ledger(), marks, decided.decision())
            : job.local(marks).map(LocalCommit::entry))
        .orElse(Entry.EMPTY);
  }

  private static boolean isInTime(View view) {
    return !view.age().hasReached(Lifetimes.SNAPSHOT);
  }
}
