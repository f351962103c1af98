package io.tidemark.cli.internal;

import java.util.LinkedHashMap;
import java.util.Map;

/** What the process returns. Scripts rely on these numbers. */
public enum ExitCode {
  DONE(0, "Done."),
  FAILED(1, "Failed or refused. The message says why."),
  USAGE(2, "The arguments are wrong."),
  NOT_FOUND(3, "There is no such path or transaction."),
  DELETES_FAILED(4, "Some deletes failed, and the others were done."),
  COMMITTED(5, "The transaction to abort has committed."),
  STUCK(6, "status --check: a job is stalled or dead, or a marker is damaged."),
  WRONG_ROWS(7, "status --check: readers that know no markers get wrong rows.");

  private final int number;
  private final String meaning;

  ExitCode(int number, String meaning) {
    this.number = number;
    this.meaning = meaning;
  }

  int number() {
    return number;
  }

  static Map<String, String> meanings() {
    Map<String, String> meanings = new LinkedHashMap<>();
    for (ExitCode code : values()) {
      meanings.put(Integer.toString(code.number), code.meaning);
    }
    return meanings;
  }
}
