package io.tidemark.core.internal;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.io.FileHandles;
import io.tidemark.core.internal.io.FileTimes;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.WriteMode;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Moves {@code _SUCCESS} aside and back. That flag tells readers which know no markers that a
 * directory is complete, and the directory is not while an overwrite's files lie beside the old
 * ones. So the overwrite holds the flag as {@code _held_SUCCESS}, in a directory that it has
 * marked, where a later vacuum finds it.
 *
 * <p>This class puts no flag back while another overwrite of the directory is open, or is aborted
 * and still shows files ({@code SuccessFlagTest#theVacuumOfAnEarlierJobLeavesAHeldFlagAlone}). Its
 * callers decide when to hold and when to restore.
 */
public final class SuccessFlags {
  private final FileIO io;
  private final MarkerStore markerStore;

  public SuccessFlags(Storage storage) {
    this.io = storage.io();
    this.markerStore = storage.markerStore();
  }

  /** Takes a directory's flag away, if it has one. */
  public void holdIfPresent(String directory) throws IOException {
    Optional<FileInfo> flag = io.stat(Locations.child(directory, FileNames.SUCCESS));
    if (flag.isPresent() && flag.get().isFile()) {
      hold(flag.get());
    }
  }

  public void hold(FileInfo flag) throws IOException {
    move(flag, FileNames.HELD_SUCCESS);
  }

  /**
   * Writes a new flag, unless an overwrite that has not been cleaned up holds the directory's flag.
   */
  public void raiseUnlessHeld(String directory, List<FileInfo> markers, String ownId)
      throws IOException {
    Optional<FileInfo> held = heldIn(markers);
    if (held.isEmpty() || !isStillHeld(held.get(), markers, ownId)) {
      raise(directory);
      if (held.isPresent()) {
        io.deleteFile(held.get().location());
      }
    }
  }

  public void raise(String directory) throws IOException {
    io.newOutputFile(Locations.child(directory, FileNames.SUCCESS)).createOrOverwrite().close();
  }

  /** Leaves a new flag for a vacuum to put in place. */
  public void defer(String directory) throws IOException {
    io.putIfAbsent(Locations.child(directory, FileNames.HELD_SUCCESS), out -> {});
  }

  /**
   * Puts a held flag back, unless an overwrite of the directory has not been cleaned up. Returns
   * whether the flag was put back.
   *
   * @param cleanedId a transaction whose files the caller has just deleted
   */
  public boolean putBack(String directory, String cleanedId) throws IOException {
    return putBack(io.listMarkers(directory), cleanedId);
  }

  /** The same, for a directory whose markers have just been listed. */
  public boolean putBack(List<FileInfo> markers, String cleanedId) throws IOException {
    Optional<FileInfo> held = heldIn(markers);
    if (held.isEmpty() || isStillHeld(held.get(), markers, cleanedId)) {
      return false;
    }
    move(held.get(), FileNames.SUCCESS);
    return true;
  }

  public static Optional<FileInfo> heldIn(List<FileInfo> markers) {
    return markers.stream()
        .filter(file -> file.isFile() && file.name().equals(FileNames.HELD_SUCCESS))
        .findAny();
  }

  /** Some committers write a report into the flag, so its bytes move too. */
  private void move(FileInfo from, String name) throws IOException {
    Optional<byte[]> bytes =
        from.length() == 0
            ? Optional.of(new byte[0])
            : FileHandles.readStart(
                io.newInputFile(from.location(), from.length()), Integer.MAX_VALUE);
    if (bytes.isPresent()) { // Otherwise another process has moved the flag already.
      io.putIfAbsent(
          Locations.child(Locations.parent(from.location()), name), out -> out.write(bytes.get()));
      io.deleteFile(from.location());
    }
  }

  private boolean isStillHeld(FileInfo held, List<FileInfo> markers, String cleanedId)
      throws IOException {
    Set<String> endedBefore = new HashSet<>(Set.of(cleanedId));
    for (FileInfo marker : markers) {
      if (FileNames.isCommitted(marker.name())
          && marker.length() > 0
          && marker.modifiedMs() < held.modifiedMs()) {
        endedBefore.add(FileNames.markerId(marker.name()));
      }
    }
    for (FileInfo marker : markers) {
      if (FileNames.isStarted(marker.name())
          && !endedBefore.contains(FileNames.markerId(marker.name()))
          && isUncleanOverwrite(marker, held)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether this marker is an overwrite's, and that overwrite is open, or was aborted after the
   * flag was taken and still shows files here.
   */
  private boolean isUncleanOverwrite(FileInfo marker, FileInfo held) throws IOException {
    String directory = Locations.parent(marker.location());
    String root =
        markerStore
            .readStarted(marker)
            .filter(body -> body.mode() == WriteMode.OVERWRITE)
            .map(body -> body.rootFrom(directory))
            .orElse(null);
    if (root == null) {
      return false;
    }
    TransactionKey key = new TransactionKey(root, FileNames.markerId(marker.name()));
    Decision decision = markerStore.find(key).orElse(null);
    if (decision == null) {
      return io.stat(key.heartbeatLocation()).isPresent();
    }
    AtomicBoolean hasFiles = new AtomicBoolean();
    if (!decision.record().isCommitted()
        && !FileTimes.isLater(held.modifiedMs(), decision.decidedMs())) {
      io.listPrefix(
          directory,
          file ->
              hasFiles.compareAndSet(
                  false,
                  file.isFile()
                      && !Locations.isHiddenName(file.name())
                      && key.id().equals(FileNames.dataFileId(file.name()))));
    }
    return hasFiles.get();
  }
}
