/**
 * The public storage interface, and the two ways in which a commit can fail.
 *
 * <p>{@link io.tidemark.core.FileIO} states all that the protocol needs from a store: start there.
 * {@link io.tidemark.core.HadoopFileIO} is the default implementation. The package knows nothing of
 * markers or transactions. docs/internals/adding-a-store.md says how to add a store.
 */
@NullMarked
package io.tidemark.core;

import org.jspecify.annotations.NullMarked;
