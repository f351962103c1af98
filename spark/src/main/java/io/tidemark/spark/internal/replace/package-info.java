/** Replacing and truncating a table, each as one transaction. */
@NullMarked
package io.tidemark.spark.internal.replace;

import org.jspecify.annotations.NullMarked;
