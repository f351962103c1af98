package io.tidemark.simulation;

import static io.tidemark.simulation.Stage.at;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.ForwardingFileIO;
import io.tidemark.core.testing.FaultyFileIO;
import io.tidemark.core.testing.FaultyFileIO.Kind;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.simulation.SimulatedProcess.Script;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A process on a {@link Stage}, between whose requests a test can run others. */
final class Actor {
  final Stage stage;
  final FaultyFileIO io;
  final Storage storage;
  private final List<Interlude> interludes = new ArrayList<>();

  /** Work that runs during the nth request of a kind for a path. */
  private static final class Interlude {
    final Kind kind;
    final String location;
    final String earlyNames;
    final Script work;
    int requestsLeft;

    Interlude(Kind kind, String path, int nth, String earlyNames, Script work) {
      this.kind = kind;
      this.location = at(path);
      this.requestsLeft = nth;
      this.earlyNames = earlyNames;
      this.work = work;
    }

    boolean isDue(Kind asked, String askedFor) {
      return asked == kind && askedFor.equals(location) && --requestsLeft == 0;
    }
  }

  Actor(Stage stage) {
    this.stage = stage;
    io = new FaultyFileIO(new TornListings());
    storage = new Storage(io, stage.clock);
  }

  /** Runs the work before the first request of a kind whose location contains the text. */
  Actor before(Kind kind, String text, Script work) {
    io.beforeOnce(request -> request.is(kind, text), request -> work.run());
    return this;
  }

  /** Runs the work while the reply to the first such request is on its way. */
  Actor after(Kind kind, String text, Script work) {
    boolean[] hasRun = {false};
    io.after(
        request -> {
          if (!hasRun[0] && request.is(kind, text)) {
            hasRun[0] = true;
            work.run();
          }
        });
    return this;
  }

  /** The nth listing sees names that match as they were before the work, and the rest after it. */
  Actor during(Kind listing, String directory, int nth, String earlyNames, Script work) {
    interludes.add(new Interlude(listing, directory, nth, earlyNames, work));
    return this;
  }

  List<String> read(String... trees) throws IOException {
    return read(Selection.Depth.TREE, trees);
  }

  List<String> read(Selection.Depth depth, String... directories) throws IOException {
    List<String> locations = Stream.of(directories).map(Stage::at).toList();
    List<FileInfo> files = Selection.directories(locations, depth).snapshot(storage).files();
    checkInterludesRan();
    return files.stream().map(file -> Stage.pathOf(file.location())).toList();
  }

  void vacuum(String path) throws IOException {
    vacuum(path, Retention.DEFAULT);
  }

  void vacuumRetainingNothing(String path) throws IOException {
    vacuum(path, Retention.explicit(Duration.ZERO));
  }

  private void vacuum(String path, Retention retention) throws IOException {
    new Maintenance(storage, retention, false).vacuum(List.of(at(path)));
    checkInterludesRan();
  }

  private void checkInterludesRan() {
    if (interludes.stream().anyMatch(interlude -> interlude.requestsLeft > 0)) {
      throw new AssertionError("The script never reached its listing: " + io.requests());
    }
  }

  private final class TornListings extends ForwardingFileIO {
    TornListings() {
      super(stage.store);
    }

    @Override
    public List<FileInfo> listDirectory(String directory) throws IOException {
      return list(Kind.LIST, directory);
    }

    @Override
    public List<FileInfo> listMarkers(String directory) throws IOException {
      return list(Kind.LIST_MARKERS, directory).stream()
          .filter(entry -> entry.name().startsWith("_"))
          .toList();
    }

    private List<FileInfo> list(Kind kind, String directory) throws IOException {
      List<FileInfo> entries = new ArrayList<>(super.listDirectory(directory));
      for (Interlude interlude : interludes) {
        if (interlude.isDue(kind, directory)) {
          entries.removeIf(entry -> !entry.name().matches(interlude.earlyNames));
          interlude.work.run();
          super.listDirectory(directory).stream()
              .filter(entry -> !entry.name().matches(interlude.earlyNames))
              .forEach(entries::add);
        }
      }
      return entries;
    }
  }
}
