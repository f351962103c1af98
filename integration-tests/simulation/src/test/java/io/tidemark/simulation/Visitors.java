package io.tidemark.simulation;

import io.tidemark.core.FileInfo;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.simulation.SimulatedProcess.Role;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Readers and vacuums. */
final class Visitors {
  private final World world;
  private final Dice dice;
  private final Shape shape;
  private final SimulatedProcess observer;
  private int count;
  private int savedChanges;

  Visitors(World world, Shape shape) {
    this.world = world;
    this.dice = world.dice;
    this.shape = shape;
    observer = new SimulatedProcess(world, Role.OBSERVER, "observer");
  }

  /** A later read finds the first one's markers in its cache, and may repeat its listing. */
  Scheduler.Fiber<Boolean> launchReader() {
    SimulatedProcess reader = new SimulatedProcess(world, Role.READER, "reader " + ++count);
    return reader.launch(
        () -> {
          Query usual = dice.pick(Query.of(shape));
          for (int left = dice.oneOf(1, 1, 2, 3); left > 0; left--) {
            try {
              if (dice.percent(8)) {
                filter(reader, dice.pick(shape.directories));
              } else {
                Query query = dice.percent(75) ? usual : dice.pick(Query.of(shape));
                read(reader, query);
                world.count(query.kind());
              }
            } catch (IOException e) {
              requireCause(reader, e);
            }
          }
        });
  }

  Scheduler.Fiber<Boolean> launchVacuum() {
    SimulatedProcess process = new SimulatedProcess(world, Role.VACUUM, "vacuum " + ++count);
    process.retainMs = dice.oneOf(-1, -1, -1, -1, 0, 0, 2) * World.HOUR;
    process.deletesReplacedOnly = process.retainMs >= 0 && dice.percent(30);
    String path =
        dice.percent(65) ? Shape.TABLE : dice.percent(30) ? Store.TOP : shape.someTree(dice);
    return process.launch(
        () -> {
          try {
            vacuum(process, path);
            world.count(
                path.contains("/t/") ? Event.VACUUM_OF_A_SUB_PATH : Event.VACUUM_OF_A_TABLE);
            if (process.deletesReplacedOnly) {
              world.count(Event.VACUUM_OF_REPLACED_FILES_ONLY);
            } else if (process.retainMs == 0) {
              world.count(Event.VACUUM_RETAIN_0);
            }
          } catch (IOException e) {
            if (!(e instanceof FileNotFoundException
                && e.getMessage().contains("does not exist"))) {
              requireCause(process, e);
            }
          }
        });
  }

  /** A read that nothing overlaps must give exactly the live files. */
  void readAtOnce(Query query) {
    world.count(Event.INSTANT_READ);
    observer.launch(() -> read(observer, query)).join();
    world.checker.publishing.checkPlainRead();
    if (world.savedStates != null && savedChanges != world.store.changes()) {
      savedChanges = world.store.changes();
      observer.launch(() -> world.savedStates.save(world.store, observer.storage)).join();
    }
  }

  void vacuumAtOnce() {
    if (world.store.stat(Store.TOP).isPresent()) {
      List<Intent> gone = world.checker.publishing.jobsLongGone();
      observer.launch(() -> vacuum(observer, Store.TOP)).join();
      gone.forEach(intent -> intent.isCleanedUp = true);
      world.checker.publishing.checkPlainRead();
    }
  }

  /** With {@code RETAIN 0}, so that replaced files go and their markers stay. */
  void vacuumAllAtOnce() {
    observer.retainMs = 0;
    vacuumAtOnce();
    observer.retainMs = -1;
  }

  private void read(SimulatedProcess reader, Query query) throws IOException {
    if (reader.role != Role.OBSERVER) {
      world.log(reader, () -> "reads " + query.name());
    }
    Checker.Moment began = world.checker.now();
    ResolvedSnapshot snapshot = query.selection().snapshot(reader.storage);
    List<String> files = snapshot.files().stream().map(FileInfo::location).toList();
    world.checker.checkRead(
        reader + ", reading " + query.name() + ",", files, query.selects(), began);
  }

  /** Asks about files that were listed beforehand, as a bare path filter does under Spark. */
  private void filter(SimulatedProcess reader, String directory) throws IOException {
    world.log(reader, () -> "filters " + directory);
    List<FileInfo> listed = reader.storage.io().listDirectory(directory);
    ResolvedSnapshot byMarkers = Selection.markersOf(directory).snapshot(reader.storage);
    ResolvedSnapshot snapshot =
        listed.stream().map(FileInfo::location).anyMatch(byMarkers::needsTheFile)
            ? Selection.directories(List.of(directory), Selection.Depth.ONE_LEVEL)
                .snapshot(reader.storage)
            : byMarkers;
    List<String> accepted =
        listed.stream()
            .filter(FileInfo::isFile)
            .map(FileInfo::location)
            .filter(file -> Store.isData(file) && world.store.exists(file))
            .filter(file -> snapshot.stateOf(file).isVisible())
            .toList();
    world.checker.committedOnly(reader, accepted);
    world.count(Event.READ_THROUGH_A_FILTER);
  }

  private void vacuum(SimulatedProcess process, String path) throws IOException {
    Retention retention =
        process.retainMs < 0
            ? Retention.DEFAULT
            : Retention.explicit(Duration.ofMillis(process.retainMs));
    world.log(process, () -> "vacuums " + path + " with " + retention);
    Maintenance maintenance = new Maintenance(process.storage, retention, false);
    if (process.deletesReplacedOnly) {
      maintenance.vacuumReplaced(List.of(path));
    } else {
      maintenance.vacuum(List.of(path));
    }
  }

  private void requireCause(SimulatedProcess process, IOException failure) {
    world.log(process, () -> "fails: " + failure.getMessage());
    if (process.hasMetFault()) {
      return;
    }
    if (process.ageMs() < 30 * World.MINUTE) {
      world.fail("P8: " + process + " failed for no reason: " + failure);
    } else if (process.role == Role.READER) {
      world.count(Event.READ_GAVE_UP_AFTER_30_MINUTES);
    }
  }
}
