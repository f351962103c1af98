package io.tidemark.commit.internal;

import java.io.IOException;

/** The job must abort itself. The message is the reason that its record will give. */
public final class CannotCommit extends IOException {
  private static final long serialVersionUID = 1;

  public CannotCommit(String reason) {
    super(reason);
  }
}
