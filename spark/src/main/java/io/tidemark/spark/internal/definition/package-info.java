/** What the catalog says of a table, and how a record speaks of that. */
@NullMarked
package io.tidemark.spark.internal.definition;

import org.jspecify.annotations.NullMarked;
