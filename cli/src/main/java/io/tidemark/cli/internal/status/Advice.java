package io.tidemark.cli.internal.status;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.Json;
import io.tidemark.core.internal.Locations;
import io.tidemark.table.TableStatus;
import io.tidemark.table.TransactionStatus;
import io.tidemark.vacuum.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Something that is wrong with a directory, and the command to run next. */
record Advice(String reason, String command) {
  private static final Pattern NEEDS_NO_QUOTES = Pattern.compile("[\\w/:=.,@%+-]+");

  /** The most urgent comes first. Empty if nothing is wrong. */
  static List<Advice> of(TableStatus table, boolean indexLags) {
    List<Advice> advice = new ArrayList<>();
    String path = table.location();
    for (TransactionStatus each : table.transactions()) {
      if (each.state() == TransactionStatus.State.DAMAGED) {
        advice.add(
            new Advice(
                "Transaction " + each.id() + " has a damaged marker. See how it can be settled:",
                command("settle", each.root()) + " " + each.id()));
      }
    }
    if (!advice.isEmpty()) {
      return advice; // Every other command refuses the directory until then.
    }
    table.transactions().stream()
        .filter(TransactionStatus::isStalled)
        .map(Advice::abort)
        .forEach(advice::add);
    Result vacuum = table.vacuumDryRun();
    if (table.transactions().stream()
        .anyMatch(each -> each.state() == TransactionStatus.State.DEAD)) {
      advice.add(
          new Advice("A job is dead. Abort it and delete its files:", command("vacuum", path)));
    } else if (vacuum.files().size() > vacuum.count(Result.Reason.MARKER)) {
      advice.add(
          new Advice(
              "Files that will never be visible again are still there. Delete them:",
              command("vacuum", path)));
    }
    if (table.hidden(TableStatus.HiddenBecause.REPLACED).files()
        > vacuum.count(Result.Reason.REPLACED)) {
      advice.add(
          new Advice(
              "Replaced files are retained. To delete them now, and give up undoing their commits:",
              command("vacuum --replaced-only", path)));
    }
    if (advice.isEmpty() && !table.plainReadersAreRight()) {
      advice.add(
          new Advice(
              "The hidden files must stay for now. Give other readers the committed ones:",
              command("ls", path)));
    }
    if (indexLags) {
      advice.add(new Advice("The Iceberg index lags. Refresh it:", command("index", path)));
    }
    return advice;
  }

  Json json() {
    return new Json().with("reason", reason).with("command", command);
  }

  private static Advice abort(TransactionStatus stalled) {
    return new Advice(
        "Transaction %s has missed its heartbeats for %s. If its application has ended, abort it:"
            .formatted(stalled.id(), Display.age(stalled.age().toMillis())),
        command("abort", stalled.root()) + " " + stalled.id());
  }

  /** The path is quoted so that the line can be pasted into a shell. */
  private static String command(String words, String location) {
    String path = Locations.forPeople(location);
    return "tidemark "
        + words
        + " "
        + (NEEDS_NO_QUOTES.matcher(path).matches() ? path : "'" + path.replace("'", "'\\''") + "'");
  }
}
