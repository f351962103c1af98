package io.tidemark.it.pipeline;

import io.tidemark.it.pipeline.checks.Checks;
import io.tidemark.it.pipeline.model.Commit;
import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Keys;
import io.tidemark.it.pipeline.model.Leftovers.DeadJob;
import io.tidemark.it.pipeline.model.Model;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.steps.Dice;
import io.tidemark.it.pipeline.steps.Refusal;
import io.tidemark.it.pipeline.steps.Refusals;
import io.tidemark.it.pipeline.steps.Scene;
import io.tidemark.it.pipeline.steps.Step;
import io.tidemark.it.pipeline.steps.Steps;
import io.tidemark.it.pipeline.steps.Tables;
import io.tidemark.it.pipeline.world.Application;
import io.tidemark.it.pipeline.world.Death;
import io.tidemark.it.pipeline.world.TransactionIds;
import io.tidemark.it.pipeline.world.World;
import io.tidemark.table.TransactionStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Plays the steps of one seed on the world and on the model, and compares them after each. */
final class Sequence {
  private static final String RETENTION = "tidemark.retain-replaced";

  private static final String PUBLISH = "tidemark.publish";

  /** A step, and the settings of the session that runs it. */
  private record Turn(
      String kind,
      Step step,
      Application application,
      Map<String, String> settings,
      boolean isRetry) {}

  private final World world;
  private final Dice dice;
  private final Set<String> leftOut;
  private final Counts counts;
  private final Model model;
  private final Checks checks;

  /** Out of four steps, how many set a retention. */
  private final int retentionOdds;

  private Optional<Turn> retry = Optional.empty();

  Sequence(World world, long seed, Set<String> leftOut, Counts counts) throws IOException {
    this.world = world;
    this.dice = new Dice(seed);
    this.leftOut = leftOut;
    this.counts = counts;
    this.model = Tables.create(world, dice);
    this.checks = new Checks(model, world, leftOut, counts::add);
    this.retentionOdds = dice.pick(List.of(0, 0, 2, 4));
  }

  Path location() {
    return model.definition().location();
  }

  void play(int steps) {
    for (int number = 1; number <= steps; number++) {
      world.note("-- step " + number);
      Dice ofStep = dice.split();
      Turn turn = retry.orElseGet(() -> draw(ofStep));
      retry = Optional.empty();
      TransactionIds.seed(ofStep.anyLong());
      boolean hasDied = play(turn, drawDeath(turn, ofStep));
      // A read by name would repair the catalog, and the next step should also meet it unrepaired.
      if (!hasDied || number == steps || !model.unlisted().isEmpty() || ofStep.oneIn(2)) {
        checks.byName();
      } else {
        world.note("-- nobody reads the table by name");
      }
      checks.byPath();
      if (hasDied && ofStep.below(3) < 2) {
        retry =
            turn.step()
                .retry()
                .map(
                    again ->
                        new Turn(turn.kind(), again, turn.application(), turn.settings(), true));
      }
    }
  }

  private Turn draw(Dice ofStep) {
    Application application = ofStep.pick(world.writers());
    Steps.Drawn drawn = Steps.draw(new Scene(model, world, application, ofStep), leftOut);
    Map<String, String> settings = new TreeMap<>();
    if (drawn.step().isMortal() && ofStep.below(4) < retentionOdds) {
      settings.put(RETENTION, Model.RETENTION.toDays() + "d");
    }
    if (drawn.step().isMortal() && ofStep.oneIn(4)) {
      settings.put(PUBLISH, ofStep.oneIn(3) ? "commit" : "write");
    }
    return new Turn(drawn.kind(), drawn.step(), application, settings, false);
  }

  private Optional<Death> drawDeath(Turn turn, Dice ofStep) {
    if (!turn.step().isMortal() || leftOut.contains("death") || !ofStep.oneIn(6)) {
      return Optional.empty();
    }
    // Just after the record, the most is left undone.
    return Optional.of(
        ofStep.oneIn(2)
            ? new Death(ofStep.oneIn(2) ? 0 : ofStep.below(10), /* countsFromRecord= */ true)
            : new Death(ofStep.below(7), /* countsFromRecord= */ false));
  }

  /** Returns whether the driver has died. */
  private boolean play(Turn turn, Optional<Death> death) {
    Step step = turn.step();
    List<String> names = new ArrayList<>(List.of(turn.kind()));
    names.addAll(step.traits());
    if (turn.isRetry()) {
      names.add("retry");
    }
    Path directory = step.destination().orElse(location());
    Optional<Throwable> failure = run(turn, death);
    boolean hasDied = death.filter(Death::hasHappened).isPresent();
    Refusals refusals = new Refusals();
    step.expect(refusals);

    List<TransactionStatus> transactions = new ArrayList<>(world.newTransactions(directory));
    if (!directory.equals(location())) {
      // A replacement that is skipped does not move the table, whose history stays where it is.
      world.newTransactions(location()).stream()
          .filter(each -> each.state() == TransactionStatus.State.DUPLICATE)
          .forEach(transactions::add);
    }
    int withDuplicates = transactions.size();
    transactions.removeIf(each -> each.state() == TransactionStatus.State.DUPLICATE);
    int duplicates = withDuplicates - transactions.size();
    List<String> committed =
        transactions.stream()
            .filter(each -> each.state() == TransactionStatus.State.COMMITTED)
            .map(TransactionStatus::id)
            .toList();
    int commitsBefore = model.commits().size();
    String ending;
    if (hasDied && committed.isEmpty()) {
      for (TransactionStatus job : transactions) {
        // Before its first file, it may not have claimed its key, by which a retry would find it.
        Optional<Key> claimed = step.key().filter(key -> job.files().files() > 0);
        boolean mayShowFiles =
            "write".equals(turn.settings().get(PUBLISH)) || death.get().hasBegunToPublish();
        model.leftovers().add(new DeadJob(job.id(), directory, model.now(), claimed, mayShowFiles));
      }
      ending = "died before its commit";
    } else if (hasDied || failure.isEmpty()) {
      if (refusals.whyItMustFail().isPresent()) {
        throw new AssertionError("It should have failed, since " + refusals.whyItMustFail().get());
      }
      String result =
          step.apply(
              new Transaction(
                  committed.stream().findFirst(), turn.settings().containsKey(RETENTION), hasDied));
      ending = hasDied ? "died after its commit" : result;
    } else {
      ending = "refused with " + excuse(failure.get(), refusals);
    }
    world.note(
        "-- "
            + ending
            + (hasDied ? ", " + death.get() : "")
            + (committed.isEmpty() ? "" : ": " + committed));
    if (!committed.equals(model.commitsFrom(commitsBefore).stream().map(Commit::id).toList())) {
      throw new AssertionError("It should not have committed " + committed);
    }
    // A skipped batch of a stream still runs its query, whose tasks may fail.
    boolean hasFailedAsADuplicate =
        ending.equals("refused with " + Refusal.TASK_FAILED)
            && step.key().map(model.keys()::verdict).equals(Optional.of(Keys.Verdict.DUPLICATE));
    if (!hasDied && duplicates != (ending.equals("skipped") || hasFailedAsADuplicate ? 1 : 0)) {
      throw new AssertionError("The history has gained " + duplicates + " duplicates");
    }
    for (String name : names) {
      counts.add(name + ": " + ending);
    }
    step.cleanUp();
    if (hasDied) {
      replaceDriver(turn.application(), transactions);
    }
    return hasDied;
  }

  private static Optional<Throwable> run(Turn turn, Optional<Death> death) {
    Application application = turn.application();
    Runnable statement = () -> application.with(turn.settings(), turn.step()::run);
    try {
      death.ifPresentOrElse(ahead -> ahead.during(application, statement), statement);
      return Optional.empty();
    } catch (Exception | Error e) { // A death is an error, and Spark may wrap it in another.
      return Optional.of(e);
    }
  }

  private static Refusal excuse(Throwable failure, Refusals refusals) {
    return refusals
        .excuse(failure)
        .orElseThrow(
            () ->
                new AssertionError(
                    "It may fail only with %s, but failed with %s"
                        .formatted(refusals, ExceptionUtils.getRootCauseMessage(failure)),
                    failure));
  }

  /** The new driver would wait some seconds for signs of life, so the old ones are aged. */
  private void replaceDriver(Application application, List<TransactionStatus> transactions) {
    application.restart();
    model.endSession(application.name());
    List<String> heartbeats =
        transactions.stream()
            .filter(each -> each.state() == TransactionStatus.State.RUNNING)
            .map(each -> "_started_" + each.id())
            .toList();
    world.age(
        Duration.ofMinutes(5), name -> name.contains("_catalog_") || heartbeats.contains(name));
  }
}
