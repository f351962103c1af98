package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.settings.Setting;
import java.util.List;

/**
 * What an engine asks of a {@link WriteJob}: to carry out an operation on an output directory.
 *
 * @param beforeMarking throws if not even a marker may be written, as below the name of a file
 * @param checks each throws if the write must be refused. They only read, and may run on any
 *     thread.
 * @param takesSmallFiles whether the engine can carry small files from its tasks to the driver
 */
public record WriteRequest(
    String output,
    String id,
    Operation operation,
    CommitInfo commitInfo,
    CatalogStep catalog,
    Environment.Step beforeMarking,
    List<Environment.Step> checks,
    boolean takesSmallFiles) {
  public WriteRequest(
      String output, String id, Operation operation, CommitInfo commitInfo, CatalogStep catalog) {
    this(output, id, operation, commitInfo, catalog, () -> {}, List.of(), false);
  }

  public WriteRequest(String output, String id, Operation operation, CommitInfo commitInfo) {
    this(output, id, operation, commitInfo, CatalogStep.NONE);
  }

  public WriteRequest withChecks(List<Environment.Step> others) {
    return new WriteRequest(
        output, id, operation, commitInfo, catalog, beforeMarking, others, takesSmallFiles);
  }

  public WriteRequest withCheckBeforeMarking(Environment.Step check) {
    return new WriteRequest(
        output, id, operation, commitInfo, catalog, check, checks, takesSmallFiles);
  }

  public WriteRequest takingSmallFiles(boolean takes) {
    return new WriteRequest(
        output, id, operation, commitInfo, catalog, beforeMarking, checks, takes);
  }

  /** The transaction that begins now for this request. */
  TransactionSpec spec(WriteContext context) {
    TransactionSpec spec =
        TransactionSpec.of(output, id, operation.mode(), context.storage().environment().wallMs());
    // The marker names what a static overwrite replaces, so that a swap can give way to it early.
    String tree =
        operation.trees().stream()
            .filter(each -> Locations.isWithin(each, spec.root()))
            .reduce(WriteRequest::commonParent)
            .map(parent -> Locations.relative(spec.root(), parent))
            .orElse(null);
    CommitInfo info = commitInfo.withTree(tree);
    return spec.withCommitInfo(
        context.settings().directWrite()
            ? info
            : PublishMethod.inPlaceUnlessAsked(info, Setting.DIRECT_WRITE + " is false"));
  }

  private static String commonParent(String one, String other) {
    String parent = one;
    while (!Locations.isWithin(other, parent)) {
      parent = Locations.parent(parent);
    }
    return parent;
  }
}
