/**
 * The {@code status} subcommand, which explains a directory or a file and advises what to run next.
 * It writes nothing.
 *
 * <p>Start at {@link io.tidemark.cli.internal.status.StatusCommand}.
 */
@NullMarked
package io.tidemark.cli.internal.status;

import org.jspecify.annotations.NullMarked;
