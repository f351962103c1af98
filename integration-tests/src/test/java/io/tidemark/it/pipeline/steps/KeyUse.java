package io.tidemark.it.pipeline.steps;

import io.tidemark.it.pipeline.model.Key;
import io.tidemark.it.pipeline.model.Keys;
import io.tidemark.it.pipeline.model.Keys.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * A write's key, which it gets by {@code SET} or as an option.
 *
 * @param batch the batch of a stream that makes the write, if one does
 */
record KeyUse(Key key, boolean isSet, Optional<String> batch) {
  /** There are few names, so that they often meet again. */
  static KeyUse draw(Scene scene, OptionalInt partition, boolean takesOptions) {
    Dice dice = scene.dice();
    Keys keys = scene.model().keys();
    List<Key> known =
        keys.known().stream()
            .filter(key -> key.partition().equals(partition) && !StreamBatch.owns(key))
            .toList();
    List<Key> reverted = known.stream().filter(keys::isReverted).toList();
    String suffix = partition.isPresent() ? "-of-p" + partition.getAsInt() : "";
    Key key;
    if (!reverted.isEmpty() && dice.oneIn(2)) {
      key = dice.pick(reverted);
    } else if (!known.isEmpty() && dice.oneIn(4)) {
      key = dice.pick(known);
    } else if (dice.oneIn(2)) {
      String name = "sequence" + suffix;
      key = new Key(name, OptionalLong.of(drawVersion(dice, name, known)), partition);
    } else {
      key = new Key("key" + dice.below(4) + suffix, OptionalLong.empty(), partition);
    }
    return new KeyUse(key, !takesOptions || dice.oneIn(4), Optional.empty());
  }

  /** Mostly the next one, but also one that leaves a gap, or falls into one. */
  private static long drawVersion(Dice dice, String name, List<Key> known) {
    long highest =
        known.stream()
            .filter(each -> each.name().equals(name))
            .mapToLong(each -> each.version().getAsLong())
            .max()
            .orElse(0);
    return Math.max(0, highest + dice.pick(List.of(-1, 1, 1, 2)));
  }

  Map<String, String> settings() {
    if (key.version().isEmpty()) {
      return Map.of("tidemark.key", key.name());
    }
    return new TreeMap<>(
        Map.of(
            isSet ? "tidemark.txn-app-id" : "txnAppId",
            key.name(),
            isSet ? "tidemark.txn-version" : "txnVersion",
            Long.toString(key.version().getAsLong())));
  }

  void expect(Scene scene, Refusals refusals) {
    Keys keys = scene.model().keys();
    Verdict verdict = keys.verdict(key);
    String application = scene.application().name();
    boolean hasServed = verdict == Verdict.DUPLICATE && isSet && keys.hasServed(application, key);
    refusals.allowIf(hasServed, Refusal.KEY_HAS_SERVED);
    refusals.requireIf(
        hasServed && keys.hasServedLast(application, key),
        Refusal.KEY_HAS_SERVED,
        "its key was SET for an earlier write of this session");
    refusals.requireIf(
        verdict == Verdict.DUPLICATE && batch.filter(own -> !keys.isHeldBy(key, own)).isPresent(),
        Refusal.KEY_OF_ANOTHER_BATCH,
        "another batch holds its version");
    refusals.requireIf(
        verdict == Verdict.UNDECIDABLE,
        Refusal.HIGHER_VERSION_REVERTED,
        "only reverted versions are above its own");
    refusals.allowIf(keys.mayBeUndecidable(key), Refusal.HIGHER_VERSION_REVERTED);
  }

  List<String> traits() {
    return List.of(
        (key.version().isPresent() ? "txnVersion" : "key") + (isSet ? " by SET" : " as option"));
  }
}
