package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.transaction.CatalogStep;
import io.tidemark.spark.internal.shim.Scala;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/**
 * What a statement that replaces a table asks of its insert. It travels as a tag of the insert's
 * node.
 *
 * @param changesLayout whether files in the old layout would be misread afterwards
 * @param catalog empty if the table's definition stays
 * @param oldLocation where the table is until then, if there is one
 */
public record ReplaceTableRequest(
    boolean changesLayout, Optional<CatalogStep> catalog, Optional<String> oldLocation) {
  private static final TreeNodeTag<ReplaceTableRequest> TAG =
      new TreeNodeTag<>("tidemark.replacing");

  public void attachTo(LogicalPlan insert) {
    insert.setTagValue(TAG, this);
  }

  public static Optional<ReplaceTableRequest> of(LogicalPlan insert) {
    return Scala.optional(insert.getTagValue(TAG));
  }
}
