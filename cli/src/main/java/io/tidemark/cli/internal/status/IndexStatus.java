package io.tidemark.cli.internal.status;

import io.tidemark.cli.internal.Display;
import io.tidemark.cli.internal.Failures;
import io.tidemark.cli.internal.Invocation;
import io.tidemark.cli.internal.Json;
import io.tidemark.core.internal.Locations;
import io.tidemark.iceberg.IcebergIndex;
import java.io.IOException;
import java.util.Optional;

/** How far a directory's Iceberg index lags, for programs and for people. */
record IndexStatus(Json json, String text, boolean lags) {

  /** Empty if there is no index. One that cannot be read does not spoil the rest of a status. */
  static Optional<IndexStatus> of(Invocation invocation, String directory) {
    try {
      return IcebergIndex.of(directory, invocation.conf())
          .io(invocation.storage().io())
          .lag()
          .map(lag -> new IndexStatus(json(lag), text(lag), !lag.isCurrent()));
    } catch (IOException | IllegalArgumentException | IllegalStateException e) {
      String reason = Failures.describe(e);
      return Optional.of(
          new IndexStatus(new Json().with("error", reason), "unknown. " + reason, false));
    }
  }

  private static Json json(IcebergIndex.Lag lag) {
    return new Json()
        .with("metadataLocation", Locations.forPeople(lag.metadataLocation()))
        .with("current", lag.isCurrent())
        .with("unindexedFiles", lag.unindexedFiles())
        .with("staleFiles", lag.staleFiles())
        .with("goneFiles", lag.goneFiles());
  }

  private static String text(IcebergIndex.Lag lag) {
    if (lag.isCurrent()) {
      return "current.";
    }
    return "lacks %s, and holds %s%s. Run `tidemark index`."
        .formatted(
            Display.count(lag.unindexedFiles(), "file"),
            Display.count(lag.staleFiles(), "stale file"),
            lag.goneFiles() == 0 ? "" : " (" + lag.goneFiles() + " deleted, so its readers FAIL)");
  }
}
