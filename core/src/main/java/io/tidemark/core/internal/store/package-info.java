/**
 * One {@code FileIO} for each kind of Hadoop file system. Each keeps the promises of {@code FileIO}
 * with as few requests as its store allows, and knows nothing of transactions.
 *
 * <p>Start at {@code Stores}, which picks the class for a location. To add a store:
 *
 * <ol>
 *   <li>Extend {@code HadoopStore}, which relies only on Hadoop's general contract, and override
 *       what the store does better. {@code AbfsStore} is the shortest example. A store that needs
 *       several classes gets a package below this one, as {@code s3} and {@code local} have.
 *   <li>Choose the class in {@code Stores.storeFor}.
 *   <li>Test it with a subclass of {@code FileIOContract}, as docs/internals/adding-a-store.md
 *       shows.
 * </ol>
 *
 * <p>Unlike protocol code, these packages may use Hadoop's rename, the real clock and threads of
 * their own.
 */
@NullMarked
package io.tidemark.core.internal.store;

import org.jspecify.annotations.NullMarked;
