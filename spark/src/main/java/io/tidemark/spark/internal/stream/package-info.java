/** The streaming sink. */
@NullMarked
package io.tidemark.spark.internal.stream;

import org.jspecify.annotations.NullMarked;
