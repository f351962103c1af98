package io.tidemark.cli.internal.status;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.Json;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.internal.snapshot.FileState;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Why one file is or is not visible.
 *
 * @param state one of a fixed few words
 * @param transaction the one that decides it, if any does
 */
record FileExplanation(
    String location, boolean isVisible, String state, @Nullable String transaction, String why)
    implements StatusCommand.Status {

  static FileExplanation of(Storage storage, String spelled) throws IOException {
    String location =
        Locations.child(storage.io().canonical(Locations.parent(spelled)), Locations.name(spelled));
    String name = Locations.name(location);
    if (FileNames.isMarker(name) || FileNames.isSideFile(name)) {
      String id = FileNames.isMarker(name) ? FileNames.markerId(name) : FileNames.stagedId(name);
      return new FileExplanation(location, false, "marker", id, explainMarker(name, id));
    }
    if (Locations.isHiddenName(name)) {
      return new FileExplanation(
          location, false, "hidden name", null, "readers skip files with such a name");
    }
    ResolvedSnapshot snapshot =
        Selection.paths(List.of(location), Selection.Depth.ONE_LEVEL)
            .withRecords()
            .snapshot(storage);
    FileState state = snapshot.stateOf(location);
    String id =
        state == FileState.REPLACED
            ? snapshot.replacedBy(location).orElse(null)
            : FileNames.dataFileId(name);
    return new FileExplanation(
        location, state.isVisible(), Display.of(state), id, explain(state, id));
  }

  /**
   * The error for a missing file. It names the transaction that replaced the file, since people
   * often ask about a file that a query has just failed to open.
   */
  static FileNotFoundException ofMissing(Storage storage, String location) throws IOException {
    Selection markers = Selection.markersOf(Locations.parent(location)).withRecords();
    Optional<String> remover = markers.snapshot(storage).replacedBy(location);
    String why =
        remover
            .map(id -> ": transaction " + id + " replaced it. Read the directory again")
            .orElse("");
    return new FileNotFoundException(Locations.forPeople(location) + " does not exist" + why + ".");
  }

  @Override
  public Json json() {
    return new Json()
        .with("path", Locations.forPeople(location))
        .with("visible", isVisible)
        .with("state", state)
        .with("transaction", transaction)
        .with("explanation", why);
  }

  @Override
  public List<String> lines() {
    return List.of(
        Locations.forPeople(location), (isVisible ? "Visible: " : "Not visible: ") + why + ".");
  }

  private static String explain(FileState state, @Nullable String id) {
    String transaction = "transaction " + id;
    return switch (state) {
      case UNMARKED ->
          id == null
              ? "no transaction claims it, and none has replaced it"
              : transaction + " wrote it, and no marker of that transaction is left to hide it";
      case COMMITTED -> transaction + " committed it";
      case UNCOMMITTED ->
          transaction
              + " has not committed. The status of the directory says whether its job still runs";
      case ABORTED -> transaction + " was aborted. A vacuum deletes it";
      case LOSING_ATTEMPT ->
          transaction
              + " committed without it, as it is from a task attempt that lost. A vacuum deletes it";
      case REPLACED ->
          transaction + " replaced it. A vacuum deletes it once the retention has passed";
    };
  }

  private static String explainMarker(String name, String id) {
    if (FileNames.isPending(name)) {
      return "it is a data file, which gets its own name if transaction "
          + id
          + " commits it. Otherwise a vacuum deletes it";
    }
    if (FileNames.isStaged(name)) {
      return "it is a scratch file. A vacuum deletes it once it is an hour old and its job has ended";
    }
    return "it is a marker, which says that transaction %s %s. %s. Do not delete it by hand"
        .formatted(id, meaningOf(name), DirectoryStatus.MARKER_LIFETIMES);
  }

  private static String meaningOf(String marker) {
    if (FileNames.isStarted(marker)) {
      return "wrote here";
    }
    if (FileNames.isCleared(marker)) {
      return "has deleted what it replaced here";
    }
    return FileNames.isWitness(marker) ? "has committed" : "has ended, and how";
  }
}
