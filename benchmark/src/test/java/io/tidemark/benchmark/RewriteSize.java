package io.tidemark.benchmark;

/** The size of the files that {@code bin/benchmark rewrite} starts from. */
enum RewriteSize {
  LARGE,
  MEDIUM,
  SMALL;

  Sales sales() {
    return switch (this) {
      case LARGE -> new Sales("8 MB", 2_500_000, 10);
      case MEDIUM -> new Sales("1 MB", 2_490_000, 83);
      case SMALL -> new Sales("100 KB", 2_475_000, 900);
    };
  }
}
