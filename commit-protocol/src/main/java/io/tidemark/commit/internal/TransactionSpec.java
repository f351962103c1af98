package io.tidemark.commit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Identifies a transaction, and holds all that a task must know of it. The driver sends it to the
 * executors.
 *
 * @param output the directory that the job was told to write to, which may be a partition below the
 *     root
 * @param startMs by the driver's clock
 * @param tasksHoldFlags whether a directory that the transaction replaces may have a {@code
 *     _SUCCESS} which the driver has not taken away, so that tasks must
 */
public record TransactionSpec(
    TransactionKey key,
    String output,
    WriteMode mode,
    long startMs,
    boolean tasksHoldFlags,
    CommitInfo commitInfo)
    implements Serializable {

  public static TransactionSpec of(String output, String id, WriteMode mode, long startMs) {
    TransactionKey key = new TransactionKey(Locations.anchor(output), id);
    return new TransactionSpec(key, output, mode, startMs, false, CommitInfo.NONE);
  }

  /** An id on which processes agree without talking. The seed must be unique to the job. */
  public static String idFrom(String seed) {
    UUID hash = UUID.nameUUIDFromBytes(seed.getBytes(UTF_8));
    long bits = hash.getMostSignificantBits() ^ hash.getLeastSignificantBits();
    return Long.toString(Math.max(1, bits >>> 1));
  }

  public String id() {
    return key.id();
  }

  public String root() {
    return key.root();
  }

  /**
   * The transaction that a directory belongs to: this one, or for a directory outside the root, one
   * with a derived id.
   */
  public TransactionSpec covering(String directory) {
    if (Locations.isWithin(directory, root())) {
      return this;
    }
    String otherRoot = Locations.anchor(directory);
    if (Locations.isWithin(root(), otherRoot)) {
      otherRoot = directory; // An anchor above the root is one that the job has no access to.
    }
    TransactionKey other = new TransactionKey(otherRoot, idFrom(id() + " " + otherRoot));
    return new TransactionSpec(
        other,
        otherRoot,
        mode,
        startMs,
        mode == WriteMode.OVERWRITE,
        commitInfo.withKey(null).withTree(null));
  }

  /** For a job that has write access to its partition, but not to the table's directory. */
  public TransactionSpec rootedAtOutput() {
    return new TransactionSpec(
        new TransactionKey(output, id()), output, mode, startMs, false, commitInfo.withTree(null));
  }

  public TransactionSpec withTasksHoldingFlags() {
    return new TransactionSpec(key, output, mode, startMs, true, commitInfo);
  }

  public TransactionSpec withCommitInfo(CommitInfo other) {
    return new TransactionSpec(key, output, mode, startMs, tasksHoldFlags, other);
  }

  /** The body of the transaction's {@code _started_} marker in a directory. */
  public StartedMarker startedIn(Storage storage, String directory) throws IOException {
    if (!directory.equals(root())) {
      return new StartedMarker(mode, Locations.relative(root(), directory), startMs);
    }
    boolean isAtomic = storage.io().isPutAtomic(directory);
    return new StartedMarker(
        mode,
        "",
        startMs,
        isAtomic ? StartedMarker.Put.ATOMIC : StartedMarker.Put.NOT_ATOMIC,
        commitInfo);
  }

  /** Writes the transaction's {@code _started_} marker, which hides its files in that directory. */
  public void mark(Storage storage, String directory) throws IOException {
    storage.markerStore().mark(directory, id(), startedIn(storage, directory));
  }

  /** The location of the transaction's {@code _started_} marker in a directory. */
  public String markerIn(String directory) {
    return Locations.child(directory, FileNames.started(id()));
  }

  /** The transaction's {@code _started_} marker among the entries of one directory. */
  public Optional<FileInfo> markerAmong(List<FileInfo> listed) {
    return listed.stream().filter(file -> file.name().equals(FileNames.started(id()))).findAny();
  }

  /** For an open transaction's own driver, where any record can only be somebody else's abort. */
  public void requireNotAborted(Storage storage) throws IOException {
    Optional<Decision> abort = storage.markerStore().find(key);
    if (abort.isPresent()) {
      throw new CannotCommit.Conflict(abort.get().record().reason());
    }
  }
}
