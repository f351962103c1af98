package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.SuccessFlags;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import java.io.IOException;
import java.util.List;

/**
 * The driver's last look at the root before it writes its record. The {@code _started_} marker must
 * still be there, or somebody has deleted the directory, and the transaction's files with it.
 *
 * @param markedMs the marker's time
 * @param isFlagFree whether the look has shown that no overwrite holds the output's {@code
 *     _SUCCESS}
 */
record RootCheck(long markedMs, boolean isFlagFree) {

  /**
   * {@code removesFromRoot} asks for the marker's time as readers get it, which only a listing
   * gives.
   */
  static RootCheck run(
      Storage storage, TransactionSpec spec, WriterSettings settings, boolean removesFromRoot)
      throws IOException {
    boolean looksForHeldFlag =
        spec.mode() == WriteMode.APPEND
            && settings.successMarker()
            && spec.output().equals(spec.root());
    List<FileInfo> markers =
        looksForHeldFlag || removesFromRoot
            ? storage
                .roots()
                .including(spec.root(), FileNames.started(spec.id()), FileNames.HELD_SUCCESS)
            : storage.io().stat(spec.key().heartbeatLocation()).stream().toList();
    FileInfo started =
        spec.markerAmong(markers).orElseThrow(() -> new CannotCommit(Heartbeat.MARKER_GONE));
    return new RootCheck(
        started.modifiedMs(), looksForHeldFlag && SuccessFlags.heldIn(markers).isEmpty());
  }
}
