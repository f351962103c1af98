package io.tidemark.benchmark;

/** What the contenders are timed on. */
enum Workload {
  SMALL("small append, 4 files"),
  FLAT("200 files, one directory"),
  PARTITIONS("append to 100 partitions"),
  DYNAMIC("dynamic overwrite of 20"),
  OVERWRITE("overwrite of 100 partitions"),
  PLAN_PARTITIONS("plan a read, 100 partitions"),
  CONCURRENT("8 writers × 3 appends"),
  PLAN_APPENDS("plan a read after 50 appends");

  final String title;

  Workload(String title) {
    this.title = title;
  }

  boolean isOneWrite() {
    return this != PLAN_PARTITIONS && this != PLAN_APPENDS && this != CONCURRENT;
  }
}
