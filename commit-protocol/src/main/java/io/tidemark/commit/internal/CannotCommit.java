package io.tidemark.commit.internal;

import java.io.IOException;

/**
 * Thrown before the commit point when a transaction must abort itself. The message becomes the
 * reason in its abort record, and completes the sentence "Transaction 7 was aborted:".
 */
public sealed class CannotCommit extends IOException {
  private static final long serialVersionUID = 1;

  public CannotCommit(String reason) {
    super(reason);
  }

  /** Another transaction has got in the way, or somebody has aborted this one. */
  public static sealed class Conflict extends CannotCommit {
    private static final long serialVersionUID = 1;

    public Conflict(String reason) {
      super(reason);
    }
  }

  /** A file that the transaction has read is no longer in the table. */
  public static final class InputGone extends Conflict {
    private static final long serialVersionUID = 1;

    public InputGone(String reason) {
      super(reason);
    }
  }
}
