/**
 * What Spark's UI shows of Tidemark's statements and transactions. Nothing here changes a result.
 * Start at {@link io.tidemark.spark.internal.ui.MeasuredCommand}.
 */
@NullMarked
package io.tidemark.spark.internal.ui;

import org.jspecify.annotations.NullMarked;
