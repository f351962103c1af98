/**
 * The archive that lets a history go further back than the markers. It promises to lose no row
 * before that expires. Which rows to add, and when to merge or delete files, is left to the vacuum.
 *
 * <p>Start at {@link io.tidemark.core.internal.history.HistoryArchive}.
 */
@NullMarked
package io.tidemark.core.internal.history;

import org.jspecify.annotations.NullMarked;
