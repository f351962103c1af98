package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Transaction;
import io.tidemark.it.pipeline.world.Upstream;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * An append from {@code foreachBatch}, with the batch's number as its {@code txnVersion}.
 *
 * @param isRecorded whether the stream lives to record the batch. If not, its next run replays it.
 */
record StreamBatch(Scene scene, Load load, Upstream.Batch batch, boolean isRecorded)
    implements Step {
  private static final String APP_ID = "stream";

  static Optional<Step> draw(Scene scene) {
    Dice dice = scene.dice();
    Upstream.Batch batch = scene.world().upstream().next(/* hasNewCheckpoint= */ dice.oneIn(4));
    // Every second new checkpoint keeps the old txnAppId, which is the user's mistake.
    Key key =
        new Key(
            APP_ID + batch.checkpoint() / 2, OptionalLong.of(batch.number()), OptionalInt.empty());
    Write write =
        new Write(
            scene,
            dice.pick(List.of(Write.Api.SAVE, Write.Api.SAVE_AS_TABLE)),
            Write.Mode.APPEND,
            scene.definition(),
            OptionalInt.empty(),
            Optional.of(new KeyUse(key, /* isSet= */ false, Optional.of(batch.toString()))));
    return Optional.of(new StreamBatch(scene, Load.draw(write), batch, dice.oneIn(2)));
  }

  static boolean owns(Key key) {
    return key.name().startsWith(APP_ID);
  }

  @Override
  public void run() {
    scene.world().upstream().run(scene.application(), batch, load::run, isRecorded);
  }

  @Override
  public void expect(Refusals refusals) {
    load.expect(refusals);
  }

  @Override
  public String apply(Transaction transaction) {
    return load.apply(transaction);
  }

  @Override
  public boolean isMortal() {
    return true;
  }

  @Override
  public Optional<Key> key() {
    return load.key();
  }

  @Override
  public Optional<Step> retry() {
    // A driver may die in a cleanup whose failure the write outlives.
    return scene.world().upstream().next(/* hasNewCheckpoint= */ false).equals(batch)
        ? Optional.of(new StreamBatch(scene, load.again(), batch, /* isRecorded= */ true))
        : Optional.empty();
  }
}
