package io.tidemark.benchmark;

/** What {@code bin/benchmark rewrite} can measure. */
enum RewritePart {
  /** Compaction, and then the deletion of one user, on local disk. */
  DISK,
  /** A scan of the table on S3, after its compaction and that deletion. */
  SCAN,
  /** The same scan by the size of the row groups, which says when to encode them anew. */
  ROW_GROUPS,
  /** Rewrites of one size and of ten times that, in a small heap. */
  MEMORY
}
