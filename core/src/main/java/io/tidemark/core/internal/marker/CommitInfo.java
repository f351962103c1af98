package io.tidemark.core.internal.marker;

import io.tidemark.core.internal.Lifetimes;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction says about itself, in its root's {@code _started_} and in its record. A text
 * that it does not give is empty.
 *
 * @param tree the path from the root to the tree that a static overwrite will replace
 * @param history how long the history is to list the transaction
 */
public record CommitInfo(
    String operation,
    Author author,
    String userMetadata,
    Undoing undoing,
    @Nullable IdempotencyKey key,
    @Nullable String tree,
    PublishMode publish,
    Duration history)
    implements Serializable {
  public static final CommitInfo NONE =
      new CommitInfo(
          "",
          new Author("", "", ""),
          "",
          Undoing.NOTHING,
          null,
          null,
          PublishMode.WRITE,
          Lifetimes.HISTORY);

  public static final String OPTIMIZE = "optimize";
  public static final String DELETE = "delete";
  public static final String TRUNCATE = "truncate";
  public static final String REVERT = "revert";
  public static final String RESTORE = "restore";

  /** Who runs the transaction. */
  public record Author(String user, String appId, String appName) implements Serializable {
    public String application() {
      return appId.isEmpty() || appName.isEmpty() ? appName + appId : appName + " (" + appId + ")";
    }
  }

  public CommitInfo withOperation(String name) {
    return new CommitInfo(name, author, userMetadata, undoing, key, tree, publish, history);
  }

  public CommitInfo withKey(@Nullable IdempotencyKey other) {
    return new CommitInfo(operation, author, userMetadata, undoing, other, tree, publish, history);
  }

  public CommitInfo withTree(@Nullable String path) {
    return new CommitInfo(operation, author, userMetadata, undoing, key, path, publish, history);
  }

  public CommitInfo withPublish(PublishMode when) {
    return new CommitInfo(operation, author, userMetadata, undoing, key, tree, when, history);
  }

  public CommitInfo withUndoing(Undoing what) {
    return new CommitInfo(operation, author, userMetadata, what, key, tree, publish, history);
  }

  public CommitInfo withHistory(Duration time) {
    return new CommitInfo(operation, author, userMetadata, undoing, key, tree, publish, time);
  }

  public boolean isRestore() {
    return operation.equals(RESTORE);
  }

  /** Whether the transaction is a revert or a restore. */
  public boolean isUndo() {
    return isRestore() || !undoing.ids().isEmpty();
  }

  /** The id of a revert's target. Empty for any other transaction. */
  public String reverts() {
    return isRestore() || undoing.ids().isEmpty() ? "" : undoing.ids().get(0);
  }

  /** Whether the other may be an earlier try at the same undo, whose driver has died. */
  public boolean retriesUndo(CommitInfo other) {
    return isUndo() && other.isUndo() && reverts().equals(other.reverts());
  }

  /**
   * Whether two undos are rivals even if they share no directory. A restore may undo a revert's
   * target without touching its files, and both would then undo it ({@code
   * UndoRulesTest#restoreExcludesOtherUndos}). And an earlier try that had only marked the root
   * must not stay open, in the way of later swaps.
   */
  public boolean excludesUndo(CommitInfo other) {
    return isUndo() && other.isUndo() && (isRestore() || other.isRestore() || retriesUndo(other));
  }

  /** Every key that the transaction takes or frees, its own first. */
  public List<KeyChange> keyChanges() {
    return Stream.concat(Stream.ofNullable(key).map(KeyChange::taking), undoing.keys().stream())
        .toList();
  }

  /** Whether the transaction changes no row, so that any other transaction may abort it. */
  public boolean isUpkeep() {
    return operation.equals(OPTIMIZE);
  }

  /** How a message names the transaction with this id. */
  public String describe(String id) {
    String application = author.application();
    String what = operation + (application.isEmpty() ? "" : " by " + application);
    return "transaction " + id + (what.isEmpty() ? "" : " [" + what.strip() + "]");
  }
}
