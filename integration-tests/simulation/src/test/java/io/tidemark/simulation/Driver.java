package io.tidemark.simulation;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.keys.KeyLookup;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.HandOver;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.CatalogStep;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.commit.internal.undo.Restore;
import io.tidemark.commit.internal.undo.RestorePoint;
import io.tidemark.commit.internal.undo.Revert;
import io.tidemark.commit.internal.undo.UndoPlan;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.KeyChange;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.simulation.Attempt.Ending;
import io.tidemark.simulation.SimulatedProcess.Role;
import io.tidemark.vacuum.internal.AutoVacuum;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs a job as an engine would, with retries and speculation, and checks what it is told. */
final class Driver {
  private final World world;
  private final Dice dice;
  private final Shape shape;

  private final SimulatedProcess process;
  private final WriterSettings settings;
  private final List<Attempt.Executor> executors = new ArrayList<>();
  private final List<Attempt> attempts = new ArrayList<>();
  private final List<Intent> intents = new ArrayList<>();
  private final PublishMode publish;
  private JobPlan plan;
  private Preparation.Basis basis;
  private TransactionSpec spec;
  private HandOver handOver = HandOver.NONE;
  private boolean isRefused;
  private boolean isBarred;
  private List<String> leftByEarlierRuns = List.of();
  private List<String> leftByDeadCommits = List.of();
  private boolean isStopped;
  private boolean hadFlag;
  private boolean losesAttempts = true;
  private Intent target;
  private String refusal = "";
  private Runnable afterItsRead = () -> {};

  Driver(World world, Shape shape, JobPlan plan) {
    this.world = world;
    this.dice = world.dice;
    this.shape = shape;
    this.plan = plan;
    process = new SimulatedProcess(world, Role.DRIVER, "job " + plan.id());
    publish =
        !dice.percent(world.publishPercent)
            ? PublishMode.WRITE
            : world.store.canHideFiles && dice.percent(30) ? PublishMode.COMMIT : PublishMode.AUTO;
    Duration retention = Duration.ofMillis(plan.retainMs());
    settings =
        new WriterSettings(
            retention, plan.autoVacuum(), Duration.ofHours(1), true, world.writesFlags, true);
  }

  Driver withoutLosingAttempts() {
    losesAttempts = false;
    return this;
  }

  /** For an undo, which otherwise draws its target. */
  Driver undoing(Intent commit) {
    target = commit;
    return this;
  }

  /** Why its undo was refused or has failed, or empty. */
  String refusal() {
    return refusal;
  }

  /** This happens between its read and its first marker. */
  Driver overtakenBy(Runnable others) {
    afterItsRead = others;
    return this;
  }

  Scheduler.Fiber<Boolean> launch() {
    return process.launch(
        () -> {
          world.log(process, () -> "begins " + plan);
          if (plan.isUndo()) {
            undo(target == null ? dice.pick(world.checker.rewrites.committed()) : target);
          } else {
            run();
          }
          if (isBarred
              && world.store.filesBelow(plan.output()).stream().anyMatch(this::isOwnMarker)) {
            world.fail("P14: job " + plan.id() + " left a marker where it may write nothing");
          }
          intents.forEach(intent -> intent.hasDriverReturned = true);
          intents.forEach(intent -> intent.isCleanedUp = isUndisturbed());
        });
  }

  private void run() throws IOException {
    WriteJob job;
    try {
      job = begin();
    } catch (IOException e) {
      if (isUndisturbed() && !isRefused && !isBelowARevertedVersion()) {
        world.fail("P8: job " + plan.id() + " could not begin, for no reason: " + e);
      }
      return;
    }
    if (job == null) {
      return;
    }
    spec = job.spec();
    handOver = job.handOver();
    if (!handOver.isRootMarked()) {
      world.count(Event.TASKS_STARTED_BEFORE_THE_MARKER);
    }
    List<Attempt> winners = new ArrayList<>();
    plan.tasks().forEach(task -> winners.add(startTask(task)));
    boolean isComplete = !dice.percent(5);
    for (int i = 0; i < winners.size() && isComplete; i++) {
      winners.get(i).thread.join();
      if (winners.get(i).report == null) {
        winners.set(i, startAttempt(plan.tasks().get(i), Ending.REPORTS, true));
        winners.get(i).thread.join();
      }
      isComplete = winners.get(i).report != null && !(isStopped && dice.percent(50));
      if (isComplete) {
        job.taskFinished(winners.get(i).report);
      }
    }
    process.step(2);
    if (isComplete) {
      commit(job, winners);
    } else {
      job.abort("a task failed");
      reportedFailed(intents);
      checkFlagIsBack();
    }
  }

  /** Null if there is nothing to do. */
  private WriteJob begin() throws IOException {
    Preparation prepared = Preparation.of(plan, process);
    plan = prepared.plan();
    basis = prepared.basis();
    afterItsRead.run();
    if (plan.isSwap() && basis.files().isEmpty()) {
      return null;
    }
    spec =
        TransactionSpec.of(plan.output(), plan.id(), prepared.operation().mode(), process.wallMs());
    declareIntents();
    if (plan.key() != null
        && dice.percent(30)
        && new KeyLookup(process.storage, plan.output(), plan.key()).holder().isPresent()) {
      toldOfDuplicate();
      return null;
    }
    hadFlag = world.store.exists(plan.output() + "/_SUCCESS");
    leftByEarlierRuns = filesOfFailedRuns();
    leftByDeadCommits = filesThatDeadCommitsReplaced();
    return WriteJob.begin(
        context(),
        new WriteRequest(
                plan.output(),
                plan.id(),
                prepared.operation(),
                plan.commitInfo().withPublish(publish))
            .withCheckBeforeMarking(this::outputCheck)
            .withChecks(List.of(this::engineCheck))
            .takingSmallFiles(dice.percent(75)),
        this::stop);
  }

  /** As the look for a file of the output's name does, it now and then bars every write. */
  private void outputCheck() throws IOException {
    isBarred = world.isRacing && dice.percent(2);
    check(isBarred);
  }

  /** As a check of the schema does, it now and then refuses the job. */
  private void engineCheck() throws IOException {
    check(world.isRacing && dice.percent(4));
  }

  private void check(boolean refuses) throws IOException {
    isRefused |= refuses;
    intents.forEach(intent -> intent.isRefused = isRefused);
    process.step(dice.oneOf(1, 2, 12));
    if (refuses) {
      throw new CannotCommit("its engine has refused it");
    }
  }

  private boolean isOwnMarker(String file) {
    return file.endsWith("/_started_" + plan.id()) || file.endsWith("/_committed_" + plan.id());
  }

  private WriteContext context() {
    return new WriteContext(
        process.storage,
        settings,
        List.of(new WriteContext.Upkeep(job -> beginVacuum(job).run(), this::beginVacuum)));
  }

  private void undo(Intent commit) {
    basis = Preparation.Basis.begin(world, file -> false);
    spec = TransactionSpec.of(commit.root, plan.id(), WriteMode.OVERWRITE, process.wallMs());
    Intent intent = intentFor(commit.root);
    intent.output = commit.root;
    intent.target = commit;
    intent.key = null;
    intent.follows = basis.commits();
    try {
      UndoPlan undo = planUndo(intent);
      undo.toRemove().forEach(file -> basis.files().add(file.location()));
      Stream.concat(
              Stream.ofNullable(undo.key()),
              undo.keys().stream().filter(KeyChange::takes).map(KeyChange::key))
          .forEach(key -> intent.claims.add(key.hash()));
      if (publish == PublishMode.AUTO && world.store.isObjectStore && !undo.toRestore().isEmpty()) {
        intent.publish = PublishMode.WRITE; // The server makes its copies.
      }
      process.step(dice.oneOf(4, 4, 200)); // Time enough for an append to overtake it.
      commit(
          () ->
              undo.commit(
                      context(), plan.id(), CommitInfo.NONE.withPublish(publish), CatalogStep.NONE)
                  .isPresent(),
          List.of(),
          new ArrayList<>());
    } catch (IOException e) {
      refusal = e.getMessage();
      world.log(process, e::getMessage);
      world.count(Event.UNDO_REFUSED);
      reportedFailed(intents);
    }
  }

  private UndoPlan planUndo(Intent intent) throws IOException {
    Intent commit = intent.target;
    if (plan.kind() == Event.REVERT_COMMITTED) {
      return Revert.of(process.storage, commit.root, commit.id).plan();
    }
    RestorePoint point = new RestorePoint.Before(commit.id);
    // Only a time that follows another commit is promised.
    if (dice.percent(30)
        && (target == null
            || (world.hasTrueClocks
                && !commit.equals(world.checker.rewrites.committed().get(0))))) {
      intent.targetMs = commit.outcome.timeMs() - (target == null ? dice.below(2) : 1);
      point = new RestorePoint.At(Instant.ofEpochMilli(intent.targetMs));
    }
    return Restore.of(process.storage, commit.root, point).plan();
  }

  /** While jobs run one at a time: what the earlier ones with this key have left. */
  private List<String> filesOfFailedRuns() {
    List<String> files = new ArrayList<>();
    if (plan.key() != null && !world.isRacing) {
      for (Intent other : world.checker.intents()) {
        if (other.sharesKeyWith(intents.get(0))
            && !other.isCommitted()
            && world.store.filesBelow(other.root).stream()
                .anyMatch(file -> file.startsWith(other.root + "/_staged_" + other.id + "_key"))) {
          world.store.filesBelow(plan.output()).stream()
              .filter(file -> file.contains("-tid-" + other.id + "-"))
              .forEach(files::add);
        }
      }
    }
    return files;
  }

  /** Those in its scope that are not retained, and that are still there. */
  private List<String> filesThatDeadCommitsReplaced() {
    return world.checker.rewrites.committed().stream()
        .filter(other -> other.retainMs == 0 && !world.isRacing && !plan.isSwap())
        .flatMap(other -> other.outcome.removed().stream())
        .filter(
            file ->
                file.contains("-tid-") && world.store.exists(file) && intents.get(0).replaces(file))
        .toList();
  }

  private void toldOfDuplicate() {
    world.count(Event.DUPLICATE);
    reportedFailed(intents);
    if (plan.isUndo()) {
      refusal = "it is a duplicate";
      return; // UndoStory checks that an undo which must succeed does.
    }
    List<Intent> holders =
        world.checker.intents().stream()
            .filter(each -> each.makesDuplicateOf(intents.get(0)))
            .toList();
    if (holders.isEmpty()) {
      world.fail("P11: job " + plan.id() + " was dropped, though its key is free");
    } else if (holders.stream().allMatch(each -> each.isRetired(world.store))) {
      world.count(Event.DUPLICATE_OF_A_RETIRED_JOB);
    }
  }

  private void checkFlagIsBack() {
    boolean isAlone =
        !world.isRacing && world.checker.intents().stream().allMatch(each -> each.outcome != null);
    if (hadFlag && isAlone && isUndisturbed()) {
      world.count(Event.FLAG_PUT_BACK);
      if (!world.store.exists(plan.output() + "/_SUCCESS")) {
        world.fail("P6: job " + plan.id() + " failed, and left its output without _SUCCESS");
      }
    }
  }

  private void declareIntents() {
    List<String> touched = new ArrayList<>(plan.trees());
    touched.addAll(plan.writtenDirectories());
    intentFor(plan.output());
    for (String directory : touched) {
      Intent intent = intentFor(directory);
      if (!intent.isAppend()) {
        intent.scope.add(directory);
      }
    }
  }

  private Intent intentFor(String directory) {
    TransactionSpec covering = spec.covering(directory);
    for (Intent intent : intents) {
      if (intent.id.equals(covering.id())) {
        return intent;
      }
    }
    Intent intent =
        new Intent(covering.root(), covering.id(), process, plan.kind(), plan.retainMs());
    intent.output = plan.output();
    intent.basis = basis;
    intent.key = plan.key();
    intent.keyOutput = plan.output();
    intent.begunAfter = world.checker.now().commits();
    intent.publish = world.store.canHideFiles ? publish : PublishMode.WRITE;
    intents.add(intent);
    world.checker.expect(intent);
    return intent;
  }

  /** Returns the attempt that is meant to win. Nobody waits for the other, if there is one. */
  private Attempt startTask(List<String> directories) {
    if (losesAttempts && dice.percent(20)) {
      world.count(Event.LOSING_ATTEMPT);
      // A task whose input is not deterministic may write elsewhere the second time.
      String other = dice.pick(shape.directories);
      boolean strays = dice.percent(15) && !plan.isSwap() && Store.isWithin(other, plan.output());
      Ending ending = dice.pick(List.of(Ending.values()));
      Attempt loser = startAttempt(strays ? List.of(other) : directories, ending, false);
      world.hasStrayAttempt |= strays || directories.contains(Shape.OUTSIDE);
      if (dice.percent(40)) {
        loser.thread.join();
      } else {
        loser.thread.holdBack(dice.oneOf(0, 60, 300));
      }
    }
    return startAttempt(directories, Ending.REPORTS, false);
  }

  private Attempt startAttempt(List<String> directories, Ending ending, boolean onNewExecutor) {
    if (executors.isEmpty() || onNewExecutor || dice.percent(25)) {
      String name = "executor " + plan.id() + (char) ('a' + executors.size());
      SimulatedProcess executor = new SimulatedProcess(world, Role.EXECUTOR, name);
      executor.hasAtomicPut = process.hasAtomicPut;
      executors.add(new Attempt.Executor(executor, new DirectoryMarkers()));
    }
    Attempt.Executor executor = executors.get(executors.size() - 1);
    // The share holds no file, part of one, one file or all.
    long share = dice.oneOf(0, 1, 4, 1000);
    Attempt attempt =
        new Attempt(
            executor,
            spec,
            "a" + attempts.size(),
            directories,
            ending,
            handOver.withShare(share, 0),
            plan.isReadThenOverwrite());
    attempts.add(attempt);
    return attempt;
  }

  private void commit(WriteJob job, List<Attempt> winners) throws IOException {
    WrittenFiles written = new WrittenFiles();
    List<String> files = new ArrayList<>();
    for (Attempt winner : winners) {
      written.addAll(winner.report);
      files.addAll(winner.files);
    }
    if (attempts.size() == winners.size()) {
      written.noteNoOtherAttempts();
    }
    files.forEach(file -> intentFor(Store.parent(file)).files.add(file));
    intents.forEach(intent -> intent.follows = world.checker.now().commits());
    intents.forEach(intent -> intent.wasAbortedBeforeItsCommit = intent.outcome != null);
    if (plan.kind() == Event.REDEFINITION_COMMITTED) {
      world.checker.intents().stream()
          .filter(
              each ->
                  each.hasBegun()
                      && each.outcome == null
                      && !intents.contains(each)
                      && Store.isWithin(each.root, Shape.TABLE))
          .forEach(intents.get(0).mustOutlive::add);
    }
    commit(
        () -> job.commit(written, attempts.size() > winners.size()),
        files,
        losingFilesBeside(files));
    job.abort("the commit threw"); // Engines do so after any failure, and it must do no harm.
  }

  private void commit(Environment.Task<Boolean> commit, List<String> files, List<String> garbage)
      throws IOException {
    try {
      boolean hasCommitted = commit.run();
      process.checkAlive(); // The clean-up catches everything, a simulated crash too.
      if (hasCommitted) {
        succeeded(garbage);
      } else {
        toldOfDuplicate();
        checkGone(files);
      }
    } catch (CommitFailedException e) {
      failed(e, files);
    } catch (CommitStateUnknownException e) {
      world.count(Event.COMMIT_STATE_UNKNOWN);
      requireCause(e);
    } catch (IllegalStateException e) {
      if (intents.size() == 1 || !intents.get(0).isCommitted()) {
        throw e;
      }
      requireCause(e); // It committed under its root, but not outside.
    }
  }

  private List<String> losingFilesBeside(List<String> files) {
    List<String> losers = new ArrayList<>();
    attempts.forEach(attempt -> losers.addAll(attempt.files));
    losers.removeAll(files);
    losers.removeIf(
        file -> !isStored(file) || !plan.writtenDirectories().contains(Store.parent(file)));
    return losers;
  }

  private void succeeded(List<String> garbage) {
    world.log(process, () -> "is told that it has committed");
    for (Intent intent : intents) {
      if (!intent.isCommitted()) {
        world.fail("P4: job " + intent.id + " was told that it had committed, but has not");
      } else if (plan.retainMs() == 0) {
        garbage.addAll(intent.outcome.removed());
      }
    }
    garbage.addAll(leftByDeadCommits);
    if (intents.size() > 1) {
      world.count(Event.COMMIT_OUTSIDE_THE_ROOT);
    }
    if (!leftByEarlierRuns.isEmpty()) {
      world.count(Event.RETRY_CLEANED_UP);
      garbage.addAll(leftByEarlierRuns);
    }
    checkGone(garbage);
    if (isUndisturbed() && plan.retainMs() == 0) {
      intents.forEach(intent -> intent.outcome.removed().forEach(world.checker::keepBackup));
    }
  }

  private void failed(CommitFailedException failure, List<String> files) {
    world.log(process, failure::getMessage);
    refusal = failure.getMessage();
    reportedFailed(intents);
    if (failure.getCause() instanceof RuntimeException bug) {
      throw bug;
    }
    if (failure.getMessage().contains("are missing")) {
      world.count(Event.JOB_MISSED_ITS_FILES);
    }
    if (failure.getMessage().contains("had read the table")) {
      world.count(Event.CONFLICT);
    }
    if (failure.getMessage().contains("gave way")) {
      world.count(Event.GAVE_WAY);
      if (plan.kind() == Event.DELETE_COMMITTED) {
        world.fail("P8: the DELETE " + plan.id() + " gave way");
      }
    }
    requireCause(failure);
    checkGone(files);
  }

  private void reportedFailed(List<Intent> failed) {
    world.count(Event.JOB_FAILED);
    for (Intent intent : failed) {
      intent.isReportedFailed = true;
      if (intent.isCommitted()) {
        world.fail("P6: job " + intent.id + " was told that it had failed, but has committed");
      }
    }
  }

  /** The checker has already judged any abort from outside. */
  private void requireCause(RuntimeException failure) {
    boolean yieldsToRival =
        (!world.store.hasAtomicPut || world.store.hasMixedClients)
            && failure.getMessage().contains("has no atomic put");
    boolean mayYield =
        (yieldsToRival && (plan.key() != null || !intents.get(0).isAppend()))
            || (!intents.get(0).isAppend() && intents.size() > 1)
            || isRefused
            || mayConflict()
            || isBelowARevertedVersion()
            || (plan.isUndo() && failure.getMessage().contains("key") && mayFindItsKeyTaken())
            || (failure.getMessage().contains("gave way") && hasCopyOfADeadJob());
    if (isUndisturbed()
        && !mayYield
        && intents.stream().noneMatch(intent -> intent.isAbortedByOthers)) {
      world.fail("P8: job " + plan.id() + " failed for no reason: " + failure.getMessage());
    }
  }

  private boolean mayFindItsKeyTaken() {
    return world.checker.intents().stream()
        .anyMatch(other -> other.isCommitted() && intents.get(0).claimsKeyOf(other));
  }

  /** Nothing says then whether its own version has committed. */
  private boolean isBelowARevertedVersion() {
    return !intents.isEmpty()
        && world.checker.intents().stream()
            .anyMatch(
                other ->
                    other.wasEverUndone()
                        && other.sharesKeyWith(intents.get(0))
                        && other.key.version() > intents.get(0).key.version());
  }

  /** The copy has new times, so it looks alive. */
  private boolean hasCopyOfADeadJob() {
    String copy = Shape.TABLE + "/copy";
    return world.checker.intents().stream()
        .anyMatch(
            each ->
                world.store.exists(copy + "/_started_" + each.id)
                    && !world.store.exists(copy + "/_committed_" + each.id)
                    && !intents.contains(each));
  }

  /** Whether a job ran beside this one that may have replaced what it read. */
  private boolean mayConflict() {
    return basis != null
        && world.checker.intents().stream()
            .anyMatch(
                other ->
                    !intents.contains(other)
                        && !basis.settled().contains(other)
                        && (!other.isAppend() || plan.kind() == Event.REDEFINITION_COMMITTED));
  }

  private void checkGone(List<String> garbage) {
    if (isUndisturbed()) {
      world.count(Event.JOB_CHECKED_FOR_PLAIN_READERS);
      garbage.stream()
          .filter(this::isStored)
          .forEach(file -> world.fail("P9: job " + plan.id() + " returned, but left " + file));
    }
  }

  /** In sight or not. */
  private boolean isStored(String file) {
    return world.store.exists(file)
        || world.store.uploads.containsKey(file)
        || world.store.exists(PublishMethod.BY_RENAME.whileWritten(file));
  }

  private boolean isUndisturbed() {
    return !process.hasMetFault() && process.ageMs() < 10 * World.MINUTE;
  }

  private void stop(String reason) {
    world.count(isRefused ? Event.REFUSED_BESIDE_ITS_TASKS : Event.JOB_STOPPED_BY_ITS_HEARTBEAT);
    world.log(process, () -> "is stopped: " + reason);
    isStopped = true;
  }

  private Environment.Step beginVacuum(TransactionKey job) throws IOException {
    if (!plan.autoVacuum()) {
      return () -> {};
    }
    SimulatedProcess part = process.part(Role.AUTOMATIC_VACUUM, "upkeep " + plan.id());
    Environment.Step[] rest = {() -> {}};
    runChecked(part, () -> rest[0] = AutoVacuum.begin(part.storage, job, settings));
    return () -> runChecked(part, rest[0]);
  }

  private void runChecked(SimulatedProcess part, Environment.Step step) throws IOException {
    try {
      step.run();
    } catch (RuntimeException e) {
      world.fail(part + " threw " + e + " at " + List.of(e.getStackTrace()));
    }
  }
}
