package io.tidemark.cli.internal.command;

import static java.util.stream.Collectors.joining;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.ExitCode;
import io.tidemark.cli.internal.Failures;
import io.tidemark.cli.internal.Invocation;
import io.tidemark.cli.internal.Json;
import io.tidemark.cli.internal.Terminal;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.table.FileCount;
import io.tidemark.vacuum.DeleteFailedException;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Result.DeletedFile;
import io.tidemark.vacuum.Result.Reason;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;

/** What vacuum, purge or strip did, or would do. */
public record Deletion(Result result, Map<String, IOException> failures, boolean isDryRun) {
  static final String DRY_RUN_HELP = "Change nothing, and list what would be deleted.";

  static Deletion run(Invocation invocation, boolean isDryRun, Environment.Task<Result> action)
      throws IOException {

    try {
      return new Deletion(invocation.withProgress(action), Map.of(), isDryRun);
    } catch (DeleteFailedException e) {
      return new Deletion(e.result(), e.failures(), isDryRun);
    }
  }

  /** Such as "3 files (2.0 KiB): 1 uncommitted, 2 marker". */
  public static String summary(Result result) {
    if (result.files().isEmpty()) {
      return "nothing";
    }
    String byReason =
        Stream.of(Reason.values())
            .filter(reason -> result.count(reason) > 0)
            .map(reason -> result.count(reason) + " " + Display.of(reason))
            .collect(joining(", "));
    return Display.files(new FileCount(result.files().size(), result.bytes())) + ": " + byReason;
  }

  ExitCode report(Invocation invocation) throws IOException {
    Terminal terminal = invocation.terminal();
    result.warnings().forEach(terminal::warn);
    if (invocation.wantsJson()) {
      terminal.printJson(json());
    } else {
      print(terminal);
    }
    if (failures.isEmpty()) {
      return ExitCode.DONE;
    }
    terminal.flush();
    failures.forEach(
        (file, cause) ->
            terminal.tell(
                "not deleted: " + Locations.forPeople(file) + ": " + Failures.describe(cause)));
    terminal.tell(
        "tidemark: Could not delete %s. Mend the cause and run it again."
            .formatted(Display.count(failures.size(), "file")));
    return ExitCode.DELETES_FAILED;
  }

  private void print(Terminal terminal) throws IOException {
    for (DeletedFile file : result.files()) {
      terminal.print(
          "%-14s %10s  %s"
              .formatted(
                  Display.of(file.reason()),
                  Display.bytes(file.bytes()),
                  Locations.forPeople(file.location())));
    }
    for (String id : result.abortedTransactions()) {
      terminal.print((isDryRun ? "Would abort" : "Aborted") + " transaction " + id + ".");
    }
    terminal.print((isDryRun ? "Would delete " : "Deleted ") + summary(result) + ".");
    if (result.strangers() > 0) {
      terminal.print(
          "%s %s that no transaction wrote."
              .formatted(
                  isDryRun ? "Would leave" : "Left", Display.count(result.strangers(), "file")));
    }
  }

  private Json json() {
    return new Json()
        .with("dryRun", isDryRun)
        .with("files", result.files().stream().map(Deletion::json))
        .with("bytes", result.bytes())
        .with("abortedTransactions", result.abortedTransactions())
        .with("strangers", result.strangers())
        .with("failures", failures.entrySet().stream().map(Deletion::json))
        .with("warnings", result.warnings());
  }

  private static Json json(DeletedFile file) {
    return new Json()
        .with("path", Locations.forPeople(file.location()))
        .with("reason", Display.of(file.reason()))
        .with("bytes", file.bytes());
  }

  private static Json json(Map.Entry<String, IOException> failure) {
    return new Json()
        .with("path", Locations.forPeople(failure.getKey()))
        .with("error", Failures.describe(failure.getValue()));
  }
}
