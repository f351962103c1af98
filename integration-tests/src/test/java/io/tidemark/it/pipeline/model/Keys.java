package io.tidemark.it.pipeline.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which commit holds each key, and what that means for a write that brings one. */
public final class Keys {
  public enum Verdict {
    FREE,
    DUPLICATE,
    /** Only reverted versions are above it. */
    UNDECIDABLE
  }

  /** A key as a commit took it. The batch is a stream's, as {@code <checkpoint>:<number>}. */
  private record Taken(Key key, Optional<String> batch, Commit writer) {}

  private final Map<Key, Commit> holders = new LinkedHashMap<>();
  private final Set<Key> reverted = new LinkedHashSet<>();
  private final Map<Key, Taken> heldFor = new HashMap<>();
  private final Map<Commit, List<Taken>> takenBy = new HashMap<>();
  private final Map<Commit, List<Taken>> freedBy = new HashMap<>();
  private final Map<String, Set<Key>> setInSession = new HashMap<>();

  /** By application and name. */
  private final Map<List<String>, Key> lastSet = new HashMap<>();

  /** Held versions that a higher one has followed. Only the highest is sure to have a receipt. */
  private final Set<Key> superseded = new HashSet<>();

  public Verdict verdict(Key key) {
    return verdict(key, holders.keySet());
  }

  /** Whether the receipts that are sure to be there leave it undecidable. */
  public boolean mayBeUndecidable(Key key) {
    Set<Key> withReceipts = new HashSet<>(holders.keySet());
    withReceipts.removeAll(superseded);
    return verdict(key, withReceipts) == Verdict.UNDECIDABLE;
  }

  /** Whether this very batch holds it. */
  public boolean isHeldBy(Key key, String batch) {
    return holders.containsKey(key) && heldFor.get(key).batch().equals(Optional.of(batch));
  }

  /** Whether a revert has freed it, and no write has taken it since. */
  public boolean isReverted(Key key) {
    return reverted.contains(key);
  }

  /**
   * The keys that a revert of this commit would take back, and that another write holds or bars.
   */
  public List<Key> takenSince(Commit undo) {
    Set<Key> staying = new HashSet<>(holders.keySet());
    staying.removeIf(key -> takenBy.getOrDefault(undo, List.of()).contains(heldFor.get(key)));
    return freedBy.getOrDefault(undo, List.of()).stream()
        .filter(freed -> !isHeld(freed))
        .map(Taken::key)
        .filter(key -> verdict(key, staying) != Verdict.FREE)
        .toList();
  }

  /**
   * What a release may answer: the holder of the highest version that has a receipt, or nothing if
   * none has. A superseded version may or may not have one.
   */
  public Set<List<String>> answersToRelease(Key key) {
    List<Key> held = holders.keySet().stream().filter(key::sharesNameWith).toList();
    List<Key> withReceipts = held.stream().filter(each -> !superseded.contains(each)).toList();
    Set<List<String>> answers = new HashSet<>();
    held.stream()
        .filter(each -> withReceipts.stream().noneMatch(each::isBelow))
        .forEach(each -> answers.add(List.of(holders.get(each).id())));
    if (withReceipts.isEmpty()) {
      answers.add(List.of());
    }
    return answers;
  }

  /** The keys that are held or reverted. */
  public List<Key> known() {
    return Stream.concat(holders.keySet().stream(), reverted.stream()).toList();
  }

  public void take(Key key, Optional<String> batch, Commit commit) {
    take(new Taken(key, batch, commit), commit);
  }

  private void take(Taken taken, Commit holder) {
    Key key = taken.key();
    holders.keySet().stream().filter(held -> held.isBelow(key)).forEach(superseded::add);
    superseded.remove(key);
    holders.put(key, holder);
    heldFor.put(key, taken);
    takenBy.computeIfAbsent(holder, commit -> new ArrayList<>()).add(taken);
    reverted.remove(key);
  }

  public void release(Key key) {
    holders.keySet().removeIf(key::sharesNameWith);
    reverted.removeIf(key::sharesNameWith);
  }

  /** Whether it has served a write by {@code SET} in the application's current session. */
  public boolean hasServed(String application, Key key) {
    return setInSession.getOrDefault(application, Set.of()).contains(key);
  }

  /** A session that goes back to an earlier version of a sequence is replaying it. */
  public boolean hasServedLast(String application, Key key) {
    return key.equals(lastSet.get(List.of(application, key.name())));
  }

  public void serve(String application, Key key) {
    lastSet.put(List.of(application, key.name()), key);
    setInSession.computeIfAbsent(application, name -> new HashSet<>()).add(key);
  }

  void revert(Commit target, Commit revert) {
    takenBy.getOrDefault(target, List.of()).forEach(taken -> free(taken, revert));
    freedBy.getOrDefault(target, List.of()).forEach(freed -> take(freed, revert));
  }

  /**
   * Of the keys that the undone commits took or freed, those whose write stands afterwards are
   * held. An undone commit holds none, so the restore takes over what such a revert had taken back.
   */
  void restore(List<Commit> undone, Commit restore, Predicate<Commit> stands) {
    List<Taken> touched = new ArrayList<>();
    for (Commit commit : undone) {
      touched.addAll(takenBy.getOrDefault(commit, List.of()));
      touched.addAll(freedBy.getOrDefault(commit, List.of()));
    }
    touched.stream()
        .filter(this::isHeld)
        .filter(each -> !stands.test(each.writer()) || undone.contains(holders.get(each.key())))
        .forEach(each -> free(each, restore));
    touched.stream()
        .filter(each -> stands.test(each.writer()) && !isHeld(each))
        .forEach(each -> take(each, restore));
  }

  private void free(Taken taken, Commit undo) {
    freedBy.computeIfAbsent(undo, commit -> new ArrayList<>()).add(taken);
    if (isHeld(taken)) {
      holders.remove(taken.key());
      reverted.add(taken.key());
    }
  }

  private boolean isHeld(Taken taken) {
    return holders.containsKey(taken.key()) && taken.equals(heldFor.get(taken.key()));
  }

  void releaseAll() {
    holders.clear();
    reverted.clear();
  }

  void endSession(String application) {
    setInSession.remove(application);
  }

  private Verdict verdict(Key key, Set<Key> held) {
    if (held.contains(key)) {
      return Verdict.DUPLICATE;
    }
    if (reverted.contains(key)) {
      return Verdict.FREE;
    }
    if (held.stream().anyMatch(key::isBelow)) {
      return Verdict.DUPLICATE;
    }
    return reverted.stream().anyMatch(key::isBelow) ? Verdict.UNDECIDABLE : Verdict.FREE;
  }
}
