package io.tidemark.benchmark;

/** The ways in which a job or a table can be large. */
enum GrowthCase {
  CROWDED_APPEND,
  VACUUMING_APPEND,
  ONE_PARTITION,
  CATALOG_QUERY,
  LONG_STREAM,
  STREAM_PLANNING,
  MANY_COMMITS,
  VACUUM,
  OVERHEAD,
  LARGE_FILES,
  COMMIT_WINDOW,
  BUSY_DRIVER,
  MANY_FILES,
  MILLION_FILES
}
