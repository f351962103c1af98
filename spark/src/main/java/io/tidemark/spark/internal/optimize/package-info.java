/** Merging small files without interpreting their rows. */
@NullMarked
package io.tidemark.spark.internal.optimize;

import org.jspecify.annotations.NullMarked;
