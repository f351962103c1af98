package io.tidemark.simulation;

import static io.tidemark.simulation.World.DAY;
import static io.tidemark.simulation.World.HOUR;
import static io.tidemark.simulation.World.MINUTE;

import io.tidemark.core.internal.marker.IdempotencyKey;
import java.util.ArrayList;
import java.util.List;

/**
 * One seed's story: a past of jobs that ran one at a time, perhaps an edit by hand, then a race,
 * and at last a quiet week with vacuums.
 */
final class Schedule {
  /** Roughly how many of each. An intruder runs from start to end between two steps of others. */
  private record Cast(
      int past, int minJobs, int maxJobs, int readers, int minVacuums, int pauses, int intruders) {}

  private static final int NEVER = -9;

  private static final List<Cast> CASTS =
      List.of(
          new Cast(1, 1, 2, 2, NEVER, 0, 0), // Readers against writers.
          new Cast(1, 2, 3, 1, NEVER, 0, 0), // Writers against each other.
          new Cast(1, 0, 0, 2, NEVER, 0, 4), // Whole jobs in the middle of a read.
          new Cast(2, 0, 1, 2, -1, 0, 3), // Whole jobs and vacuums in the middle of anything.
          new Cast(2, 0, 1, 2, 1, 1, 0), // Readers against retirement.
          new Cast(1, 1, 1, 1, 1, 3, 1), // A slow job against vacuums.
          new Cast(2, 1, 2, 1, 0, 2, 0));

  private static final List<Shape> SHAPES =
      List.of(
          Shape.FLAT,
          Shape.FLAT,
          Shape.PARTITIONED,
          Shape.PARTITIONED,
          Shape.PARTITIONED,
          Shape.TWO_LEVELS,
          Shape.MIXED,
          Shape.MIXED,
          Shape.SPLIT);

  private final World world;
  private final Dice dice;
  private final Cast cast;
  private final Shape shape;
  private final Visitors visitors;
  private final HandEdits hand;
  private final long retainMs;
  private final int appendPercent;
  private final int rewritePercent;
  private final int keyPercent;
  private final boolean keysAreSequences;
  private int jobs;
  private int pausesLeft;
  private int intrudersLeft;
  private int pausePercent;
  private int changesSeen;

  Schedule(World world) {
    this.world = world;
    dice = world.dice;
    cast = dice.pick(CASTS);
    shape = dice.pick(SHAPES);
    visitors = new Visitors(world, shape);
    hand = new HandEdits(world, shape);
    retainMs = dice.oneOf(0, 0, 0, 2, 48) * HOUR;
    appendPercent = dice.oneOf(0, 30, 30, 60);
    rewritePercent = dice.oneOf(0, 0, 50, 80);
    // A key is refused where a partition commits on its own.
    keyPercent = shape == Shape.SPLIT ? 0 : dice.oneOf(0, 0, 0, 85);
    keysAreSequences = dice.percent(40);
  }

  void run() {
    world.log("--", () -> shape + " on " + world.store);
    if (!world.store.hasAtomicPut) {
      world.count(Event.SCHEDULE_IN_THE_CAUTIOUS_MODE);
    }
    if (world.store.hasMixedClients) {
      world.count(Event.SCHEDULE_WITH_MIXED_CLIENTS);
    }
    world.writesFlags = dice.percent(30);
    world.takesShortcuts = dice.percent(50);
    world.publishPercent = dice.oneOf(0, 0, 50, 100, 100);
    world.hasTrueClocks = dice.percent(30);
    hand.populate(dice.percent(12));
    if (shape != Shape.SPLIT && dice.percent(10)) {
      undoAStory();
      return;
    }
    runPast();
    if (jobs > 0 && dice.percent(35)) {
      liveWithUsers();
    }
    if (cast.minVacuums() != NEVER && dice.percent(75)) {
      pause();
    }
    race();
    visitors.readAtOnce(dice.pick(Query.of(shape)));
    int ending = dice.below(100);
    if (ending < 30) {
      settle();
    } else if (ending < 42 && shape != Shape.FLAT && !world.wasEdited) {
      surviveARoughEdit();
    } else if (ending >= 88 && shape != Shape.SPLIT && !world.wasEdited) {
      loseADirectory();
    }
  }

  /** Jobs are undone after a quiet day, or in a race. */
  private void undoAStory() {
    UndoStory story = new UndoStory(world, shape, visitors, () -> jobs++, keysAreSequences);
    story.tell();
    if (dice.percent(60)) {
      story.undoAsPromised();
    } else if (!world.checker.rewrites.committed().isEmpty()) {
      world.isRacing = true;
      for (int left = dice.between(1, 2); left > 0; left--) {
        story.launchAnyUndo().holdBack(dice.oneOf(0, 0, 30, 200));
      }
      race();
    }
    visitors.readAtOnce(Query.EVERYTHING);
  }

  /** Edits by hand, with jobs and vacuums between them. */
  private void liveWithUsers() {
    world.wasEdited = true;
    world.crashRate = 0;
    for (int left = dice.oneOf(1, 1, 2, 3, 4); left > 0; left--) {
      if (dice.percent(15)) {
        visitors.vacuumAllAtOnce();
      }
      visitors.readAtOnce(Query.tree(hand.edit()));
      visitors.readAtOnce(Query.tree(dice.pick(shape.directories)));
      if (left > 1 && dice.percent(40)) {
        launchJob();
        finish(0);
      }
    }
  }

  /** A slow job must notice, unless it was committing already. */
  private void loseADirectory() {
    world.processes.clear();
    world.crashRate = 0;
    world.faultRate = 0;
    pausesLeft = 0;
    intrudersLeft = 0;
    world.pause(8 * DAY);
    visitors.vacuumAllAtOnce();
    new Driver(world, shape, JobPlan.random(dice, shape, jobs++, 50, retainMs))
        .withoutLosingAttempts()
        .launch();
    world
        .scheduler
        .start(
            () -> {
              world.landAllWrites();
              hand.deleteUnderAJob();
              pause(2 * MINUTE);
              return true;
            })
        .holdBack(dice.oneOf(20, 40, 80));
    world.scheduler.runAll(30, () -> {});
    world.landAllWrites();
    visitors.readAtOnce(Query.EVERYTHING);
  }

  private void runPast() {
    for (int left = dice.between(cast.past() - 1, cast.past()); left > 0; left--) {
      world.crashRate = dice.oneOf(0, 0, 40);
      launchJob();
      finish(0);
      if (cast.minVacuums() != NEVER && dice.percent(40)) {
        pause();
        if (dice.percent(30)) {
          visitors.launchVacuum();
          finish(0);
        }
      }
    }
  }

  private void race() {
    world.log("--", () -> "the race begins");
    world.isRacing = true;
    world.crashRate = dice.oneOf(0, 0, 3, 10);
    world.faultRate = dice.oneOf(0, 0, 10, 30);
    pausesLeft = dice.between(cast.pauses() / 2, cast.pauses());
    intrudersLeft = cast.intruders();
    pausePercent = dice.oneOf(10, 25, 50);
    List<Scheduler.Fiber<Boolean>> racers = new ArrayList<>();
    for (int left = dice.between(cast.minJobs(), cast.maxJobs()); left > 0; left--) {
      racers.add(launchJob());
    }
    for (int left = dice.between(cast.readers() - 1, cast.readers()); left > 0; left--) {
      racers.add(visitors.launchReader());
    }
    for (int left = cast.minVacuums() + dice.below(2); left > 0; left--) {
      racers.add(visitors.launchVacuum());
    }
    if (keyPercent > 0 && dice.percent(25)) {
      racers.add(world.scheduler.start(this::loadUndoAndLoadAgain));
    }
    racers.forEach(racer -> racer.holdBack(dice.oneOf(0, 0, 30, 200)));
    if (dice.percent(45)) {
      world.scheduler.start(this::moveOnWithoutSleepers).holdUntilQuiet();
    }
    finish(intrudersLeft > 1 ? dice.oneOf(4, 8, 12) : dice.oneOf(2, 4, 8, 20));
  }

  /** A revert frees a key, and the revert of that revert takes it back. */
  private boolean loadUndoAndLoadAgain() {
    for (int step = 0; step < 4; step++) {
      JobPlan load = JobPlan.random(dice, shape, jobs++, 100, retainMs).intoTheTable();
      boolean undoes =
          (step == 1 || (step == 2 && dice.percent(40)))
              && !world.checker.rewrites.committed().isEmpty();
      new Driver(
              world,
              shape,
              undoes
                  ? load.asRevert()
                  : load.withKey(keysAreSequences ? dice.below(3) : IdempotencyKey.UNORDERED))
          .withoutLosingAttempts()
          .launch()
          .join();
    }
    return true;
  }

  /** Those who wake after this find their jobs aborted, and the markers retired. */
  private boolean moveOnWithoutSleepers() {
    for (int left = dice.between(1, 2); left > 0 && world.scheduler.hasFibers(2); left--) {
      world.count(Event.VACUUM_WHILE_OTHERS_SLEPT);
      pause(dice.oneOf(61, 10_100) * MINUTE);
      visitors.vacuumAtOnce();
    }
    return true;
  }

  private Scheduler.Fiber<Boolean> launchJob() {
    long retention = dice.percent(85) ? retainMs : 0;
    world.tick(world.isRacing ? 0 : 1009);
    JobPlan plan = JobPlan.random(dice, shape, jobs++, appendPercent, retention);
    if (dice.percent(rewritePercent)) {
      plan =
          plan.asRewrite(
              dice, shape, world.isRacing && !world.checker.rewrites.committed().isEmpty());
    }
    if (!plan.isSwap() && dice.percent(keyPercent)) {
      plan = plan.withKey(keysAreSequences ? dice.below(3) : IdempotencyKey.UNORDERED);
    }
    Driver driver = new Driver(world, shape, plan);
    if (world.isRacing && plan.source() != null && dice.percent(10)) {
      driver.overtakenBy(this::appendAndRetire);
    } else if (world.isRacing && plan.kind() == Event.DELETE_COMMITTED && dice.percent(40)) {
      driver.overtakenBy(this::mergeOrOverwrite);
    }
    return driver.launch();
  }

  /** A DELETE must let the one pass, and not the other. */
  private void mergeOrOverwrite() {
    JobPlan plan = JobPlan.random(dice, shape, jobs++, 0, 0);
    new Driver(world, shape, dice.percent(70) ? plan.asOptimize() : plan).launch().join();
  }

  /** No marker is left to show that the append came after a read. */
  private void appendAndRetire() {
    new Driver(world, shape, JobPlan.random(dice, shape, jobs++, 100, 0)).launch().join();
    pause(dice.oneOf(61, 130) * MINUTE);
    visitors.vacuumAtOnce();
  }

  private void finish(int switchPercent) {
    world.scheduler.runAll(switchPercent, switchPercent == 0 ? () -> {} : this::betweenTurns);
    world.landAllWrites();
  }

  private void betweenTurns() {
    world.landSomeWrite();
    while (intrudersLeft > 0 && world.scheduler.hasFibers(1) && dice.percent(55)) {
      intrudersLeft--;
      boolean isVacuum = cast.minVacuums() != NEVER && dice.percent(50);
      (isVacuum ? visitors.launchVacuum() : launchJob()).join();
    }
    if (pausesLeft > 0 && dice.percent(pausePercent)) {
      pausesLeft--;
      pause();
    }
    if (changesSeen != world.store.changes() && dice.percent(12)) {
      changesSeen = world.store.changes();
      visitors.readAtOnce(dice.pick(Query.of(shape)));
    }
  }

  private void pause() {
    pause(dice.oneOf(2, 11, 24, 29, 35, 61, 61, 61, 130, 3000, 10_100, 10_100) * MINUTE);
  }

  private void pause(long ms) {
    if (ms < 30 * MINUTE) {
      world.count(Event.PAUSE_UNDER_30_MINUTES);
    } else {
      world.count(ms < DAY ? Event.PAUSE_OF_HOURS : Event.PAUSE_OF_DAYS);
    }
    world.pause(ms);
  }

  /** The first vacuum aborts the dead, and the second retires those aborts. */
  private void settle() {
    world.processes.clear(); // No more heartbeats.
    for (int pass = 0; pass < 2 && !leftovers().isEmpty(); pass++) {
      world.pause(8 * DAY);
      visitors.vacuumAtOnce();
      visitors.readAtOnce(Query.EVERYTHING);
    }
    List<String> left = leftovers();
    if (left.isEmpty()) {
      world.count(Event.ENDED_WITH_LIVE_FILES_ONLY);
    } else if (!world.wasEdited
        && !world.hasStrayAttempt
        && left.stream().anyMatch(file -> Store.isData(file) || file.contains("_data_"))) {
      world.fail("P9: two vacuums left " + left);
    }
  }

  /** Such an edit may hide files, so nobody reads. Still no vacuum may delete them. */
  private void surviveARoughEdit() {
    world.processes.clear();
    world.pause(2 * MINUTE);
    hand.editRoughly();
    for (int pass = 0; pass < 2; pass++) {
      world.pause(dice.oneOf(3, 200) * HOUR);
      if (dice.percent(30)) {
        new Driver(world, shape, JobPlan.random(dice, shape, jobs++, 100, 0)).launch();
        finish(0);
      } else {
        visitors.vacuumAtOnce();
      }
    }
  }

  private List<String> leftovers() {
    List<String> files = world.store.filesBelow(Store.TOP);
    files.removeAll(world.checker.liveFiles());
    files.removeIf(HistoryChecks::isOfArchive);
    files.addAll(world.store.uploads.keySet());
    return files;
  }
}
