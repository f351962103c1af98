package io.tidemark.commit.internal;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.Label;

/** What an engine asks of a {@link WriteJob}. */
public record JobRequest(
    String output, String id, Operation operation, Label label, CatalogStep catalog) {
  public JobRequest(String output, String id, Operation operation, Label label) {
    this(output, id, operation, label, CatalogStep.NONE);
  }

  JobSpec spec(long startMs) {
    JobSpec spec = JobSpec.of(output, id, operation.mode(), startMs);
    String tree =
        operation.trees().stream()
            .filter(each -> Locations.isWithin(each, spec.root()))
            .reduce(JobRequest::commonParent)
            .orElse(null);
    return spec.labelled(
        label.withTree(tree == null ? null : Locations.relative(spec.root(), tree)));
  }

  private static String commonParent(String one, String other) {
    String parent = one;
    while (!Locations.isWithin(other, parent)) {
      parent = Locations.parent(parent);
    }
    return parent;
  }
}
