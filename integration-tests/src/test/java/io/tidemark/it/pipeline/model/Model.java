package io.tidemark.it.pipeline.model;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * One table as its user thinks of it: rows, columns and a history. It knows no file and no marker,
 * and this package uses nothing of Spark or Tidemark.
 */
public final class Model {
  /** The value of {@code tidemark.retain-replaced}, wherever it is set. */
  public static final Duration RETENTION = Duration.ofDays(1);

  /** How long a commit keeps its markers, and a dead job looks like a running one. */
  private static final Duration HORIZON = Duration.ofHours(1);

  private static final Duration HISTORY = Duration.ofDays(30);

  private final boolean tableRetains;
  private final SortedMap<Long, Row> rows = new TreeMap<>();
  private final Set<Integer> unlisted = new TreeSet<>();
  private final Set<String> storedColumns = new TreeSet<>();
  private final Set<Path> usedLocations = new HashSet<>();
  private final List<Commit> commits = new ArrayList<>();
  private final Map<Commit, List<Commit>> undoneBy = new LinkedHashMap<>();
  private final Map<String, Read> heldReads = new HashMap<>();
  private final Keys keys = new Keys();
  private final Leftovers leftovers = new Leftovers();
  private final StreamState stream = new StreamState();
  private Definition definition;
  private Duration now = Duration.ZERO;
  private boolean catalogMayLag;
  private int firstWithMarkers;
  private int firstWithOldFiles;
  private long lastId = 100;
  private int lastColumn;

  /** The flag says whether the table has the retention among its properties. */
  public Model(Definition definition, boolean tableRetains) {
    this.definition = definition;
    this.tableRetains = tableRetains;
    usedLocations.add(definition.location());
  }

  public Definition definition() {
    return definition;
  }

  public Keys keys() {
    return keys;
  }

  public Leftovers leftovers() {
    return leftovers;
  }

  public StreamState stream() {
    return stream;
  }

  public Duration now() {
    return now;
  }

  /** The rows that a read by path gets, in the order of their ids. */
  public List<Row> rows() {
    return List.copyOf(rows.values());
  }

  public List<Row> rowsIn(Set<Integer> partitions) {
    return rows.values().stream().filter(row -> partitions.contains(row.partition())).toList();
  }

  /** The rows that a read by name gets, though it shows only the definition's columns. */
  public List<Row> listedRows() {
    return rows.values().stream().filter(row -> !unlisted.contains(row.partition())).toList();
  }

  public boolean holds(Row row) {
    return rows.containsKey(row.id());
  }

  /**
   * The partitions that got their rows by path, and that no read by name has shown yet. As in stock
   * Spark, such a write does not tell the catalog, which may or may not list the partition already.
   */
  public Set<Integer> unlisted() {
    return Set.copyOf(unlisted);
  }

  public void list(Set<Integer> partitions) {
    unlisted.removeAll(partitions);
  }

  /** The columns that the data files may have, if only as nulls. */
  public Set<String> storedColumns() {
    return Set.copyOf(storedColumns);
  }

  public boolean hasUsed(Path location) {
    return usedLocations.contains(location);
  }

  /** Returns the first of so many consecutive ids. */
  public long newIds(int count) {
    lastId += count;
    return lastId - count + 1;
  }

  public String newColumn() {
    return "c" + ++lastColumn;
  }

  public void addColumn(String column) {
    definition = definition.withColumn(column);
  }

  /** Notes the columns of a write's files. */
  public void store(List<String> columns, Change write) {
    if (write.kind() == Change.Kind.OVERWRITE && write.scope().equals(Row.ALL_PARTITIONS)) {
      storedColumns.clear();
    }
    storedColumns.addAll(columns);
  }

  public Commit commit(Change change, Transaction transaction) {
    Commit commit =
        new Commit(
            commits.size(),
            transaction
                .id()
                .orElseThrow(() -> new AssertionError("It has returned without a commit")),
            change,
            now,
            transaction.hasSessionRetention() || (tableRetains && change.isByName()),
            definition,
            rows(),
            unlisted(),
            storedColumns());
    Set<Integer> filled = Row.partitionsOf(change.added());
    if (change.isByName()) {
      unlisted.removeAll(filled);
    } else {
      filled.removeAll(Row.partitionsOf(rows.values()));
      unlisted.addAll(filled);
    }
    change.removed().forEach(row -> rows.remove(row.id()));
    change.added().forEach(row -> rows.put(row.id(), row));
    definition = change.after();
    unlisted.retainAll(definition.isPartitioned() ? Row.partitionsOf(rows.values()) : Set.of());
    if (usedLocations.add(definition.location())) {
      firstWithMarkers = commit.number();
      heldReads.values().removeIf(read -> !read.isByName()); // They are of another directory now.
    }
    catalogMayLag |= transaction.hasDied() && change.isByName();
    commits.add(commit);
    leftovers.add(commit, transaction.hasDied());
    stream.follow(commit);
    return commit;
  }

  public void revert(Commit target, boolean isByName, Transaction transaction) {
    Change undone = target.change();
    Definition after = target.redefines() ? target.before() : definition;
    Change change =
        new Change(
            Change.Kind.REVERT,
            isByName,
            after,
            undone.scope(),
            /* removed= */ undone.added(),
            /* added= */ undone.removed());
    keys.revert(target, undo(List.of(target), change, transaction));
  }

  /** Undoes a commit and all later ones. */
  public void restore(Commit first, boolean isByName, Transaction transaction) {
    List<Commit> undone = commitsFrom(first.number());
    Definition after =
        undone.stream()
            .filter(Commit::redefines)
            .findFirst()
            .map(Commit::before)
            .orElse(definition);
    Change change =
        new Change(
            Change.Kind.RESTORE,
            isByName,
            after,
            Row.ALL_PARTITIONS,
            rows().stream().filter(row -> !first.rowsBefore().contains(row)).toList(),
            first.rowsBefore().stream().filter(row -> !rows.containsValue(row)).toList());
    // It retains what it removes if any of those commits did.
    boolean retains =
        transaction.hasSessionRetention() || undone.stream().anyMatch(Commit::retains);
    Commit restore =
        undo(undone, change, new Transaction(transaction.id(), retains, transaction.hasDied()));
    keys.restore(undone, restore, commit -> !isReverted(commit));
  }

  private Commit undo(List<Commit> targets, Change change, Transaction transaction) {
    Set<Integer> stillUnlisted = new TreeSet<>(unlisted);
    Commit undo = commit(change, transaction);
    for (Commit target : targets) {
      stillUnlisted.addAll(target.unlistedBefore());
      storedColumns.addAll(target.storedBefore());
    }
    stillUnlisted.retainAll(
        definition.isPartitioned() ? Row.partitionsOf(rows.values()) : Set.of());
    unlisted.addAll(stillUnlisted);
    undoneBy.put(undo, targets);
    return undo;
  }

  /** The commits that a revert or a restore has undone. */
  public List<Commit> targetsOf(Commit undo) {
    return undoneBy.getOrDefault(undo, List.of());
  }

  public List<Commit> commits() {
    return List.copyOf(commits);
  }

  public List<Commit> commitsFrom(int number) {
    return List.copyOf(commits.subList(number, commits.size()));
  }

  /** Whether a revert or a restore has undone it, and has not been undone itself. */
  public boolean isReverted(Commit commit) {
    return undoneBy.keySet().stream()
        .anyMatch(undo -> targetsOf(undo).contains(commit) && !isReverted(undo));
  }

  /** Whether the history must still list it, if only from its archive. */
  public boolean isInHistory(Commit commit) {
    return commit.number() >= firstWithMarkers && isYounger(commit.time(), HISTORY);
  }

  /**
   * Whether it must still have its record. P16: that holds for as long as it retains files, or
   * would.
   */
  public boolean hasRecord(Commit commit) {
    return commit.number() >= firstWithMarkers
        && isYounger(commit.time(), commit.retains() ? RETENTION : HORIZON);
  }

  /** Whether the files that it replaced must still be there. */
  public boolean hasOldFiles(Commit commit) {
    return commit.retains()
        && commit.number() >= firstWithOldFiles
        && isYounger(commit.time(), RETENTION);
  }

  /** Whether a dead job may pass for a running one. */
  public boolean mayLookBusy() {
    return leftovers.openJobsIn(definition.location()).stream()
        .anyMatch(job -> isYounger(job.time(), HORIZON));
  }

  /** Whether a driver has died after its commit, and no statement has named the table since. */
  public boolean catalogMayLag() {
    return catalogMayLag;
  }

  public void catalogHasFollowed() {
    catalogMayLag = false;
  }

  public void pass(Duration time) {
    now = now.plus(time);
  }

  public void vacuum() {
    leftovers.vacuum(definition.location(), now.minus(HORIZON), now.minus(RETENTION));
  }

  /** {@code VACUUM ... RETAIN 0 HOURS}. */
  public void vacuumEverything() {
    leftovers.vacuum(definition.location(), now, now);
    firstWithOldFiles = commits.size();
  }

  public void vacuumReplaced() {
    leftovers.vacuumReplaced(now);
    firstWithOldFiles = commits.size();
  }

  public void strip() {
    vacuumEverything();
    firstWithMarkers = commits.size();
    keys.releaseAll();
  }

  public Optional<Read> heldRead(String application) {
    return Optional.ofNullable(heldReads.get(application));
  }

  public void hold(String application, Read read) {
    heldReads.put(application, read);
  }

  public void dropRead(String application) {
    heldReads.remove(application);
  }

  public void endSession(String application) {
    dropRead(application);
    keys.endSession(application);
  }

  private boolean isYounger(Duration time, Duration age) {
    return now.minus(time).compareTo(age) < 0;
  }
}
