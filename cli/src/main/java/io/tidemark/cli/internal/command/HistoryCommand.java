package io.tidemark.cli.internal.command;

import static java.util.stream.Collectors.joining;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.ExitCode;
import io.tidemark.cli.internal.Invocation;
import io.tidemark.cli.internal.Json;
import io.tidemark.cli.internal.Subcommand;
import io.tidemark.core.internal.Locations;
import io.tidemark.table.TransactionStatus;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
    name = "history",
    header = "Say who wrote what, newest first.",
    description =
        "Lists each transaction, running and dead ones too, and each write that was skipped for its key. A writer's tidemark.retain-history says for how long. Writes nothing.",
    footerHeading = Subcommand.EXAMPLES,
    footer = {"  tidemark history s3a://bucket/events", "  tidemark history --json /data/events"})
public final class HistoryCommand extends DirectoryCommand {
  private static final String ROW = "%-19s  %-20s  %-9s  %-9s  %10s  %6s  %7s  %s";

  @Override
  public ExitCode run(Invocation invocation) throws IOException {
    List<TransactionStatus> history =
        invocation.withProgress(() -> invocation.table(path).history());
    List<String> lines = new ArrayList<>();
    lines.add(
        ROW.formatted(
            "TRANSACTION", "TIME", "STATE", "OPERATION", "ROWS", "ADDED", "REMOVED", "BY"));
    String directory = invocation.storage().io().canonical(invocation.qualify(path));
    history.forEach(each -> lines.add(row(each, directory)));
    invocation.print(
        new Json().with("transactions", history.stream().map(HistoryCommand::json)), lines);
    return ExitCode.DONE;
  }

  private static String row(TransactionStatus status, String directory) {
    return ROW.formatted(
            status.id(),
            status.time().truncatedTo(ChronoUnit.SECONDS),
            Display.of(status.state()),
            status.operation(),
            status.rows().isPresent() ? status.rows().getAsLong() : "",
            status.isAddedKnown() ? status.added().files() : "",
            status.replacedFiles(),
            Display.where(status, directory) + author(status))
        .stripTrailing();
  }

  private static String author(TransactionStatus status) {
    return Stream.of(
            status.user(),
            status.application(),
            status.key().isEmpty() ? "" : "key " + status.key(),
            status.userMetadata())
        .filter(text -> !text.isEmpty())
        .collect(joining(", "));
  }

  private static Json json(TransactionStatus status) {
    return new Json()
        .with("transaction", status.id())
        .with("time", status.time().toString())
        .with("state", Display.of(status.state()))
        .with("operation", status.operation())
        .with("user", orNull(status.user()))
        .with("application", orNull(status.application()))
        .with("key", orNull(status.key()))
        .with("rows", status.rows().isPresent() ? status.rows().getAsLong() : null)
        .with("filesAdded", status.isAddedKnown() ? status.added().files() : null)
        .with("filesRemoved", status.replacedFiles())
        .with("bytesAdded", status.isAddedKnown() ? status.added().bytes() : null)
        .with("userMetadata", orNull(status.userMetadata()))
        .with("table", Locations.forPeople(status.root()))
        .with("archived", status.isArchived());
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
