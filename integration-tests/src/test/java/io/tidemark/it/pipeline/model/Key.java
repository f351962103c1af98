package io.tidemark.it.pipeline.model;

import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A {@code tidemark.key}, or with a version a {@code txnAppId} and its {@code txnVersion}.
 *
 * @param partition the output, if that is one partition and not the table
 */
public record Key(String name, OptionalLong version, OptionalInt partition) {
  /** Whether one {@code RELEASE KEY} frees both. */
  public boolean sharesNameWith(Key other) {
    return name.equals(other.name) && partition.equals(other.partition);
  }

  /** Whether it is an earlier version of the same sequence. */
  boolean isBelow(Key other) {
    return sharesNameWith(other) && version.orElse(0) < other.version.orElse(0);
  }
}
