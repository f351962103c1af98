package io.tidemark.commit.internal.cleanup;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.SuccessFlags;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a commit does about the {@code _SUCCESS} flag of its output directory. */
public enum OutputFlag {
  /** Nothing: the transaction has neither taken the flag away, nor is it to write one. */
  LEAVE,
  /** Writes it. A listing has just shown that no overwrite holds it. */
  RAISE,
  /** Writes it, unless another overwrite holds it. */
  RAISE_UNLESS_HELD,
  /** Brings back the flag that this transaction took away, if there was one. */
  PUT_BACK;

  private static final Logger LOG = LoggerFactory.getLogger(OutputFlag.class);

  public static OutputFlag of(WriterSettings settings, Operation operation) {
    if (settings.successMarker() && !(operation instanceof Operation.Swap)) {
      return RAISE_UNLESS_HELD;
    }
    return operation.mode() == WriteMode.APPEND ? LEAVE : PUT_BACK;
  }

  /**
   * While replaced files are left, the flag stays away, and the vacuum that deletes them writes it.
   */
  public void settle(BestEffort work, boolean hasDeletedReplaced) {
    settle(work, hasDeletedReplaced, () -> work.storage.io().listMarkers(work.spec.output()));
  }

  void settle(
      BestEffort work, boolean hasDeletedReplaced, Environment.Task<List<FileInfo>> markers) {
    if (this != LEAVE) {
      work.attempt("write _SUCCESS", () -> write(work, hasDeletedReplaced, markers));
    }
  }

  /** Whether settling the flag takes a listing of the output's markers. */
  boolean needsMarkers() {
    return this == RAISE_UNLESS_HELD || this == PUT_BACK;
  }

  private void write(
      BestEffort work, boolean hasDeletedReplaced, Environment.Task<List<FileInfo>> markers)
      throws IOException {
    work.checkInTime();
    SuccessFlags flags = new SuccessFlags(work.storage);
    TransactionSpec spec = work.spec;
    if (!hasDeletedReplaced) {
      LOG.warn(
          "{} gets its _SUCCESS from the vacuum that deletes the replaced files",
          Text.printable(spec.output()));
      if (this != PUT_BACK) {
        flags.defer(spec.output());
      }
    } else if (this == RAISE) {
      flags.raise(spec.output());
    } else if (this == RAISE_UNLESS_HELD) {
      flags.raiseUnlessHeld(spec.output(), markers.run(), spec.id());
    } else {
      flags.putBack(markers.run(), spec.id());
    }
  }
}
