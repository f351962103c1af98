package io.tidemark.core;

/** The job did not commit and never will. None of its rows are visible, so it is safe to rerun. */
public final class CommitFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String transactionId;

  public CommitFailedException(String transactionId, String message) {
    super(message);
    this.transactionId = transactionId;
  }

  /** The id in the names of the job's markers and files. Empty if it failed on its input. */
  public String transactionId() {
    return transactionId;
  }
}
