package io.tidemark.simulation;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.IdempotencyKey;
import java.util.ArrayList;
import java.util.List;

/**
 * What a job is to do.
 *
 * @param kind the event of its commit
 * @param trees what a static overwrite replaces
 * @param tasks the directories in which each task writes a file
 * @param source what it reads before it begins, or null
 * @param key or null
 */
record JobPlan(
    String id,
    Event kind,
    String output,
    List<String> trees,
    List<List<String>> tasks,
    long retainMs,
    boolean autoVacuum,
    Query source,
    IdempotencyKey key) {
  static JobPlan random(Dice dice, Shape shape, int number, int appendPercent, long retainMs) {
    Event kind =
        dice.percent(appendPercent)
            ? Event.APPEND_COMMITTED
            : dice.percent(50)
                ? Event.STATIC_OVERWRITE_COMMITTED
                : Event.DYNAMIC_OVERWRITE_COMMITTED;
    boolean isStatic = kind == Event.STATIC_OVERWRITE_COMMITTED;
    String output = dice.percent(70) ? Shape.TABLE : shape.someTree(dice);
    String tree =
        isStatic && output.equals(Shape.TABLE) && dice.percent(30) ? shape.someTree(dice) : output;
    List<String> pool =
        shape.directories.stream()
            .filter(each -> tree.equals(Shape.TABLE) || Store.isWithin(each, tree))
            .toList();
    List<List<String>> tasks = new ArrayList<>();
    for (int left = isStatic && dice.percent(12) ? 0 : dice.between(1, 2); left > 0; left--) {
      tasks.add(
          dice.percent(75) ? List.of(dice.pick(pool)) : List.of(dice.pick(pool), dice.pick(pool)));
    }
    List<String> trees = new ArrayList<>(isStatic ? List.of(tree) : List.of());
    if (isStatic && pool.contains(Shape.OUTSIDE)) {
      trees.add(Shape.OUTSIDE);
    }
    // Ids are unique, and say nothing of the order in which jobs began.
    String id = Integer.toString(dice.between(1, 6) * 100 + number);
    return new JobPlan(id, kind, output, trees, tasks, retainMs, dice.percent(70), null, null);
  }

  /** An engine says so in the names of such a job's files. */
  boolean isReadThenOverwrite() {
    return source != null
        && (kind == Event.STATIC_OVERWRITE_COMMITTED || kind == Event.DYNAMIC_OVERWRITE_COMMITTED);
  }

  /** One of the jobs that rest on what is there. A revert needs a commit to undo. */
  JobPlan asRewrite(Dice dice, Shape shape, boolean mayRevert) {
    int choice = dice.below(10);
    if (choice < 2) {
      return asOptimize();
    }
    if (choice < 4 && mayRevert) {
      return dice.percent(50) ? asRevert() : asRestore();
    }
    if (choice > 7) {
      return asDelete();
    }
    if (kind == Event.APPEND_COMMITTED) {
      return this;
    }
    if (choice == 4 && !trees.isEmpty()) {
      return as(Event.TRUNCATE_COMMITTED, trees, List.of(), null);
    }
    if (choice == 5 && trees.equals(List.of(Shape.TABLE))) {
      return as(
          Event.REDEFINITION_COMMITTED, trees, tasks, dice.percent(50) ? Query.tree(output) : null);
    }
    return as(kind, trees, tasks, Query.tree(dice.percent(60) ? output : shape.someTree(dice)));
  }

  JobPlan asRestore() {
    return as(Event.RESTORE_COMMITTED, List.of(), List.of(), null);
  }

  JobPlan asOptimize() {
    return as(Event.OPTIMIZE_COMMITTED, List.of(), List.of(), Query.tree(output));
  }

  boolean isUndo() {
    return kind == Event.REVERT_COMMITTED || kind == Event.RESTORE_COMMITTED;
  }

  JobPlan asDelete() {
    return as(Event.DELETE_COMMITTED, List.of(), List.of(), Query.tree(output));
  }

  JobPlan asRevert() {
    return as(Event.REVERT_COMMITTED, List.of(), List.of(), null);
  }

  /** The same append of one file, with the whole table as its output. */
  JobPlan intoTheTable() {
    List<List<String>> oneFile = List.of(tasks.get(0).subList(0, 1));
    return new JobPlan(id, kind, Shape.TABLE, trees, oneFile, retainMs, autoVacuum, source, key);
  }

  /** Jobs with one output get one key, or one sequence. */
  JobPlan withKey(long version) {
    IdempotencyKey own =
        new IdempotencyKey("k", version, Locations.relative(Locations.anchor(output), output));
    return new JobPlan(id, kind, output, trees, tasks, retainMs, autoVacuum, source, own);
  }

  JobPlan writing(List<List<String>> others) {
    return as(kind, trees, others, source);
  }

  boolean isSwap() {
    return kind == Event.OPTIMIZE_COMMITTED || kind == Event.DELETE_COMMITTED || isUndo();
  }

  CommitInfo commitInfo() {
    return switch (kind) {
      case OPTIMIZE_COMMITTED -> named(CommitInfo.OPTIMIZE);
      case DELETE_COMMITTED -> named(CommitInfo.DELETE);
      default -> named("").withKey(key);
    };
  }

  static CommitInfo named(String operation) {

    return CommitInfo.NONE.withOperation(operation);
  }

  List<String> writtenDirectories() {
    return tasks.stream().flatMap(List::stream).distinct().toList();
  }

  private JobPlan as(Event other, List<String> replaced, List<List<String>> written, Query read) {
    return new JobPlan(id, other, output, replaced, written, retainMs, autoVacuum, read, key);
  }

  @Override
  public String toString() {
    return "%s in %s: replaces %s, writes %s, retains %d ms, reads %s, key %s"
        .formatted(
            kind, output, trees, tasks, retainMs, source == null ? null : source.name(), key);
  }
}
