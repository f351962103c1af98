package io.tidemark.cli.internal.status;

import static java.util.stream.Collectors.joining;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.ExitCode;
import io.tidemark.cli.internal.Invocation;
import io.tidemark.cli.internal.Json;
import io.tidemark.cli.internal.command.Deletion;
import io.tidemark.core.internal.Locations;
import io.tidemark.table.FileCount;
import io.tidemark.table.TableStatus;
import io.tidemark.table.TransactionStatus;
import io.tidemark.vacuum.Result;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A table's status, for programs and for people. */
record DirectoryStatus(TableStatus table, Optional<IndexStatus> index)
    implements StatusCommand.Status {
  static final String MARKER_LIFETIMES =
      "A vacuum retires a commit's markers after an hour, an abort's after 7 days";
  private static final String ROW = "%-19s  %-9s  %-9s  %7s  %6s  %10s  %s";

  static DirectoryStatus of(Invocation invocation, String location) throws IOException {
    TableStatus table = invocation.table(location).status();
    return new DirectoryStatus(table, IndexStatus.of(invocation, table.location()));
  }

  @Override
  public Json json() {
    Result vacuum = table.vacuumDryRun();
    return new Json()
        .with("path", Locations.forPeople(table.location()))
        .with("transactions", table.transactions().stream().map(DirectoryStatus::json))
        .with("visible", json(table.visible()))
        .with("hidden", json(table.hidden()))
        .with("markers", table.markers())
        .with("vacuumWouldFree", json(new FileCount(vacuum.files().size(), vacuum.bytes())))
        .with("plainReadersAreRight", table.plainReadersAreRight())
        .with("index", index.map(IndexStatus::json).orElse(null))
        .with("warnings", table.warnings())
        .with("next", advice().stream().map(Advice::json));
  }

  /** What {@code --check} exits with. */
  ExitCode health() {
    if (table.isDamaged()
        || table.transactions().stream()
            .anyMatch(each -> each.isStalled() || each.state() == TransactionStatus.State.DEAD)) {
      return ExitCode.STUCK;
    }
    return table.plainReadersAreRight() ? ExitCode.DONE : ExitCode.WRONG_ROWS;
  }

  private List<Advice> advice() {
    return Advice.of(table, index.filter(IndexStatus::lags).isPresent());
  }

  private static Json json(TransactionStatus status) {
    return new Json()
        .with("id", status.id())
        .with("root", Locations.forPeople(status.root()))
        .with("state", Display.of(status.state()))
        .with("stalled", status.isStalled())
        .with("mode", status.mode())
        .with("ageMs", status.age().toMillis())
        .with("files", status.files().files())
        .with("bytes", status.files().bytes())
        .with("note", note(status))
        .with("application", status.application())
        .with("unpublishedFiles", status.unpublishedFiles());
  }

  private static Json json(FileCount count) {
    return new Json().with("files", count.files()).with("bytes", count.bytes());
  }

  @Override
  public List<String> lines() {
    List<String> lines = new ArrayList<>(List.of(Locations.forPeople(table.location()), ""));
    if (!table.transactions().isEmpty()) {
      lines.add(
          ROW.formatted("TRANSACTION", "STATE", "MODE", "AGE", "FILES", "BYTES", "")
              .stripTrailing());
      table.transactions().forEach(each -> lines.add(row(each)));
      lines.add("");
    }
    lines.add("Visible:  " + Display.files(table.visible()) + ".");
    lines.add("Hidden:   " + describeHidden() + ".");
    lines.add(
        "Markers:  "
            + (table.markers() == 0 ? "none" : table.markers() + ". " + MARKER_LIFETIMES)
            + ".");
    lines.add("Vacuum:   would delete " + Deletion.summary(table.vacuumDryRun()) + ".");
    index.ifPresent(status -> lines.add("Index:    " + status.text()));
    lines.add(describeReaders());
    table.warnings().forEach(warning -> lines.add("Warning: " + warning));
    List<Advice> advice = advice();
    if (!advice.isEmpty()) {
      lines.addAll(List.of("", "Next:"));
      advice.forEach(each -> lines.addAll(List.of("  " + each.reason(), "    " + each.command())));
    }
    return lines;
  }

  private String describeReaders() {
    if (table.isDamaged()) {
      return "Readers and vacuums refuse this directory until it is settled. The counts leave the damaged markers out.";
    }
    return table.plainReadersAreRight()
        ? "Readers that know no markers see the right rows."
        : "Readers that know no markers see WRONG rows: they read the hidden files too.";
  }

  private String describeHidden() {
    String reasons =
        Stream.of(TableStatus.HiddenBecause.values())
            .filter(reason -> table.hidden(reason).files() > 0)
            .map(reason -> table.hidden(reason).files() + " " + Display.of(reason))
            .collect(joining(", "));
    return reasons.isEmpty() ? "none" : Display.files(table.hidden()) + ": " + reasons;
  }

  private String row(TransactionStatus status) {
    String where = Display.where(status, table.location());
    long unpublished = status.unpublishedFiles();
    String waiting = unpublished == 0 ? "" : Display.count(unpublished, "unpublished file") + "  ";
    return ROW.formatted(
            status.id(),
            status.isStalled() ? "stalled" : Display.of(status.state()),
            status.mode(),
            Display.age(status.age().toMillis()),
            status.files().files(),
            Display.bytes(status.files().bytes()),
            where + waiting + note(status) + by(status))
        .stripTrailing();
  }

  private static String by(TransactionStatus status) {
    return status.application().isEmpty()
        ? ""
        : (note(status).isEmpty() ? "by " : "; by ") + status.application();
  }

  private static String note(TransactionStatus status) {
    return switch (status.state()) {
      case DAMAGED -> "see `tidemark settle`";
      case COPIED -> "its root's markers are not here";
      default ->
          status.replacedFiles() > 0
              ? "replaced " + Display.count(status.replacedFiles(), "file")
              : status.abortReason();
    };
  }
}
