package io.tidemark.core.internal.marker;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What a job says of itself, in its root's {@code _started_} and in its record. What it does not
 * say is empty.
 *
 * @param reverts the id of the transaction that it undoes
 * @param freedKey the key of the transaction that it undoes
 * @param tree the path from the root to the tree that a static overwrite will replace
 */
public record Label(
    String operation,
    Author author,
    String userMetadata,
    String reverts,
    @Nullable WriteKey key,
    @Nullable WriteKey freedKey,
    @Nullable String tree,
    Publish publish)
    implements Serializable {
  public static final Label NONE =
      new Label("", new Author("", "", ""), "", "", null, null, null, Publish.WRITE);

  public static final String OPTIMIZE = "optimize";
  public static final String TRUNCATE = "truncate";

  /** Who runs a job. */
  public record Author(String user, String appId, String appName) implements Serializable {
    public String application() {
      return appId.isEmpty() || appName.isEmpty() ? appName + appId : appName + " (" + appId + ")";
    }
  }

  public Label withOperation(String name) {
    return new Label(name, author, userMetadata, reverts, key, freedKey, tree, publish);
  }

  public Label withKey(@Nullable WriteKey other) {
    return new Label(operation, author, userMetadata, reverts, other, freedKey, tree, publish);
  }

  public Label withTree(@Nullable String path) {
    return new Label(operation, author, userMetadata, reverts, key, freedKey, path, publish);
  }

  public Label withPublish(Publish when) {
    return new Label(operation, author, userMetadata, reverts, key, freedKey, tree, when);
  }

  public Label reverting(String id, @Nullable WriteKey itsKey) {
    return new Label("revert", author, userMetadata, id, key, itsKey, tree, publish);
  }

  /** Whether the job changes no row, so that any other may abort it. */
  public boolean isUpkeep() {
    return operation.equals(OPTIMIZE);
  }

  /** The job with this id, as a message names it. */
  public String describe(String id) {
    String application = author.application();
    String what = operation + (application.isEmpty() ? "" : " by " + application);
    return "transaction " + id + (what.isEmpty() ? "" : " [" + what.strip() + "]");
  }
}
