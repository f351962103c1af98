package io.tidemark.simulation;

import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.PublishMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a job means to do under one root, and what the checker has seen become of it. */
final class Intent {
  final String root;
  final String id;
  final SimulatedProcess driver;
  final Event commitEvent;
  final long retainMs;

  /** The trees that it replaces. */
  final List<String> scope = new ArrayList<>();

  /** Filled in when the driver asks to commit. */
  final List<String> files = new ArrayList<>();

  /** How many commits had landed by then; -1 until then. */
  int follows = -1;

  /** The first record that landed, or null. */
  RecordText outcome;

  String output;

  /** What it has read, or null. */
  Preparation.Basis basis;

  /**
   * For an undo: the job that it reverts, or to before which it restores. Null for any other job.
   */
  Intent target;

  /** For a restore to a time, or -1. */
  long targetMs = -1;

  /** The undos that have named it. */
  final List<Intent> undoneBy = new ArrayList<>();

  /** For an undo: the hashes of the keys that it means to take. */
  final Set<String> claims = new HashSet<>();

  /** Null if it has none. */
  IdempotencyKey key;

  /** The output that its key belongs to. */
  String keyOutput;

  /** How many commits had landed when it began. */
  int begunAfter;

  /** How many had with the undo that has freed its key, while that undo stands. */
  int revertedAfter = Integer.MAX_VALUE;

  /** For a redefinition: the jobs that had begun when it asked to commit. */
  final List<Intent> mustOutlive = new ArrayList<>();

  /** Whether its files were deleted by hand when it was too late for it to notice. */
  boolean lostFilesWhileCommitting;

  /** What it asked for, or {@code WRITE} where its files cannot be hidden. */
  PublishMode publish;

  /** Whether its driver has returned without a fault, or a vacuum has found that it is gone. */
  boolean isCleanedUp;

  boolean wasAbortedBeforeItsCommit;

  /** Whether a check of its engine fails, sooner or later. */
  boolean isRefused;

  boolean isAbortedByOthers;
  boolean isReportedFailed;
  boolean hasDriverReturned;
  private long lastBeatMs = Long.MAX_VALUE;
  private long longestSilenceMs;

  Intent(String root, String id, SimulatedProcess driver, Event commitEvent, long retainMs) {
    this.root = root;
    this.id = id;
    this.driver = driver;
    this.commitEvent = commitEvent;
    this.retainMs = retainMs;
  }

  boolean isAppend() {
    return commitEvent == Event.APPEND_COMMITTED;
  }

  boolean isCommitted() {
    return outcome != null && outcome.isCommitted();
  }

  boolean isSwap() {
    return commitEvent == Event.OPTIMIZE_COMMITTED
        || commitEvent == Event.DELETE_COMMITTED
        || isUndo();
  }

  boolean isUndo() {
    return commitEvent == Event.REVERT_COMMITTED || commitEvent == Event.RESTORE_COMMITTED;
  }

  /** Whether no undo that stands has named it. */
  boolean stands() {
    return undoneBy.stream().noneMatch(Intent::stands);
  }

  /** Whether both want a key, of which at least one would take it back. */
  boolean claimsKeyOf(Intent other) {
    return !Collections.disjoint(claims, other.claims)
        || (other.key != null && claims.contains(other.key.hash()));
  }

  boolean hasBegun() {
    return lastBeatMs != Long.MAX_VALUE;
  }

  boolean isRetired(Store store) {
    return !store.exists(root + "/_committed_" + id);
  }

  boolean sharesKeyWith(Intent other) {
    return key != null
        && other.key != null
        && keyOutput.equals(other.keyOutput)
        && key.text().equals(other.key.text());
  }

  boolean wasEverUndone() {
    return !undoneBy.isEmpty();
  }

  /** Whether it has held, at some time since the other began, a key that makes that a duplicate. */
  boolean makesDuplicateOf(Intent other) {
    return isCommitted()
        && sharesKeyWith(other)
        && key.version() >= other.key.version()
        && revertedAfter > other.begunAfter;
  }

  boolean replaces(String file) {
    if (isSwap()) {
      return basis.files().contains(file);
    }
    for (String tree : scope) {
      if (Store.isWithin(file, tree)) {
        return true;
      }
    }
    return false;
  }

  void beat(long nowMs) {
    longestSilenceMs = longestSilenceMs(nowMs);
    lastBeatMs = nowMs;
  }

  long silenceMs(long nowMs) {
    return nowMs - lastBeatMs;
  }

  long longestSilenceMs(long nowMs) {
    return Math.max(longestSilenceMs, nowMs - lastBeatMs);
  }
}
