package io.tidemark.simulation;

import io.tidemark.simulation.SimulatedProcess.Role;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Judges every write, delete and read against the promises. It shares no code with the product: a
 * job has committed once a record that says so has landed, and the rest follows from its intent.
 */
final class Checker {
  private static final String STARTED = "/_started_";
  private static final String COMMITTED = "/_committed_";

  /** Stores report some times in whole seconds. */
  private static final long ROUNDING_MS = 1000;

  final RewriteChecks rewrites;
  final PublishingChecks publishing;
  final UndoChecks undos;

  private final World world;
  private final HistoryChecks archives;
  private final Map<String, Intent> intentsById = new LinkedHashMap<>();
  private final Map<String, Long> retainedUntilMs = new HashMap<>();
  private final Map<String, Store.Blob> deleted = new HashMap<>();
  private History history = new History(List.of());
  private int retirements;

  /** The moment at which a read began. */
  record Moment(int commits, int retirements) {}

  Checker(World world) {
    this.world = world;
    this.rewrites = new RewriteChecks(world);
    this.publishing = new PublishingChecks(world);
    this.undos = new UndoChecks(world);
    this.archives = new HistoryChecks(world);
  }

  /** Starts again from files that were put in place, or moved, by hand. */
  void restart(Collection<String> liveFiles) {
    history = new History(liveFiles);
    publishing.restart();
    retainedUntilMs.clear();
    rewrites.restart();
    undos.restart(liveFiles);
  }

  /** After a directory was deleted under running jobs. */
  void forgetMissingFiles() {
    history.forget(history.matching(file -> !world.store.exists(file)));
    intents().forEach(intent -> intent.lostFilesWhileCommitting |= intent.follows >= 0);
  }

  void keepBackup(String file) {
    Store.Blob blob = deleted.get(file);
    if (blob != null) {
      world.backups.put(file, blob);
    }
  }

  List<String> liveFiles() {
    return history.names(history.live());
  }

  Collection<Intent> intents() {
    return intentsById.values();
  }

  void expect(Intent intent) {
    intentsById.put(intent.id, intent);
  }

  Moment now() {
    return new Moment(history.commits(), retirements);
  }

  boolean isForeignCommit(String location) {
    return location.contains(COMMITTED) && intentOf(location) == null;
  }

  /** A late PUT without a condition gives a marker a new time, as a copy does. */
  void beforePut(String location) {
    Intent intent = location.contains(STARTED) ? intentOf(location) : null;
    world.hasLostTimes |= intent != null && intent.follows >= 0 && world.store.exists(location);
  }

  void afterPut(SimulatedProcess writer, String location, byte[] bytes) {
    if (location.contains("_data_")) {
      publishing.hidden(location);
    }
    Intent intent = intentOf(location);
    if (intent == null) {
      return;
    }
    if (Store.isReceipt(location)) {
      if (writer.role != Role.DRIVER) {
        world.count(Event.RECEIPT_WRITTEN_BY_A_VACUUM);
      }
    } else if (Store.isData(location)) {
      if (intent.isUndo() && !intent.files.contains(location)) {
        intent.files.add(location); // The product names its copies itself.
      }
      publishing.shown(intent, location);
      if (intent.outcome != null) {
        world.count(Event.FILE_WRITTEN_AFTER_THE_DECISION);
      } else if (!intent.isAppend()
          && world.writesFlags
          && !world.isRacing
          && (intent.isSwap() || intent.replaces(location))
          && !hasEnded(intent)) {
        checkNoFlagVouchesFor(location, intent);
      }
    } else if (isAtRoot(location, intent, STARTED)) {
      intent.beat(world.nowMs());
    } else if (isAtRoot(location, intent, COMMITTED)) {
      decided(writer, intent, RecordText.parse(intent.root, bytes));
    }
  }

  /** A late task may write outside the root, where nobody has decided anything. */
  private boolean hasEnded(Intent part) {
    return intents().stream()
        .anyMatch(each -> each.driver.equals(part.driver) && each.outcome != null);
  }

  private void checkNoFlagVouchesFor(String file, Intent intent) {
    world.count(Event.FLAG_CHECKED_DURING_AN_OVERWRITE);
    for (String directory : List.of(intent.output, Store.parent(file))) {
      if (world.store.exists(directory + "/_SUCCESS")) {
        world.fail("P9: %s/_SUCCESS vouches for the uncommitted %s".formatted(directory, file));
      }
    }
  }

  void beforeDelete(SimulatedProcess deleter, String location) {
    boolean isReplaced =
        intents().stream()
            .anyMatch(each -> each.isCommitted() && each.outcome.removed().contains(location));
    if (isReplaced) {
      deleted.put(location, world.store.get(location));
      if (deleter.role == Role.OBSERVER) {
        keepBackup(location);
      }
    }
    if (deleter.deletesReplacedOnly
        && !location.contains("/_staged_0_")
        && (Store.isData(location)
            ? !isReplaced && !location.endsWith("-tid-700-f") && !world.wasEdited
            : !location.contains("/_cleared_"))) {
      world.fail("P7: %s deleted %s, which nothing has replaced".formatted(deleter, location));
    }
    if (location.endsWith("/_SUCCESS")) {
      publishing.flagTaken(deleter, location);
    } else if (location.contains("_data_")) {
      publishing.deleted(deleter, location);
    } else if (HistoryChecks.isOfArchive(location)) {
      archives.beforeArchiveDelete(deleter, location);
    } else if (!Store.isData(location)) {
      beforeMarkerDelete(deleter, location);
    } else if ((history.bit(location) & history.live()) != 0) {
      world.fail("P4, P6: %s deleted the live file %s".formatted(deleter, location));
    } else if (deleter.retainMs < 0
        && world.nowMs() + ROUNDING_MS < retainedUntilMs.getOrDefault(location, 0L)) {
      world.fail("P4: %s deleted %s before its retention had passed".formatted(deleter, location));
    }
  }

  /** A snapshot that began at a moment and ends now. */
  void checkRead(Object reader, List<String> files, Predicate<String> selected, Moment began) {
    long seen = committedOnly(reader, files);
    if (Long.bitCount(seen) != files.size()) {
      world.fail("P2: %s saw a file twice: %s".formatted(reader, files));
    }
    if (began.commits() < history.commits()) {
      world.count(Event.READ_OVERLAPPED_A_COMMIT);
    }
    if (began.retirements() < retirements) {
      world.count(Event.READ_OVERLAPPED_A_RETIREMENT);
    }
    long selection = history.matching(selected);
    if (history.wasLive(seen, selection, began.commits())) {
      return;
    }
    if (!history.holdsFileAndReplacement(seen)
        && history.isSerial(seen, selection, began.commits())) {
      return; // Serializable, though no prefix of the order of commits.
    }
    world.fail(
        "%s: %s saw %s, but the live files are %s"
            .formatted(
                began.commits() < history.commits() ? "P2, P3" : "P3, P7",
                reader,
                files,
                history.names(history.live() & selection)));
  }

  /** P1. Returns the files as a set. */
  long committedOnly(Object reader, List<String> files) {
    long seen = 0;
    for (String file : files) {
      if (history.bit(file) == 0) {
        world.fail("P1: %s saw %s, which is not committed".formatted(reader, file));
      }
      seen |= history.bit(file);
    }
    return seen;
  }

  private void decided(SimulatedProcess writer, Intent intent, RecordText record) {
    world.log("==", () -> "job " + intent.id + " is decided: " + record);
    if (intent.outcome != null) {
      if (intent.outcome.isCommitted() != record.isCommitted()) {
        world.fail("P4: job " + intent.id + " was both committed and aborted");
      }
      return;
    }
    intent.outcome = record;
    if (record.isCommitted()) {
      committed(intent, record);
    } else if (writer.equals(intent.driver)) {
      world.count(Event.ABORT_BY_THE_JOB);
    } else {
      abortedFromOutside(writer, intent);
    }
  }

  private void committed(Intent intent, RecordText record) {
    if (intent.follows < 0 || intent.isReportedFailed) {
      world.fail("P6: job " + intent.id + " committed, though its driver was told otherwise");
    } else if (!Set.copyOf(record.added()).equals(Set.copyOf(intent.files))) {
      world.fail("P2: job %s committed other files than %s".formatted(intent.id, intent.files));
    } else if (!intent.lostFilesWhileCommitting
        && !intent.files.stream().allMatch(world.store::exists)) {
      world.fail("P4: job " + intent.id + " committed without all its files");
    } else if (!record.removed().stream().allMatch(intent::replaces)) {
      world.fail("P4: job " + intent.id + " replaced files outside " + intent.scope);
    }
    long removed = committedOnly("the overwrite " + intent.id, record.removed());
    for (String file : record.removed()) {
      retainedUntilMs.merge(file, world.nowMs() + intent.retainMs, Math::min);
    }
    if ((history.live() & ~removed & history.matching(intent::replaces)) != 0) {
      world.count(Event.APPEND_SURVIVED_AN_OVERWRITE);
    }
    rewrites.check(intent, history);
    undos.check(intent, history);
    archives.committed(intent);
    history.commit(intent, removed);
    if (intent.lostFilesWhileCommitting) {
      forgetMissingFiles();
    }
    if (!intent.isAppend() && !history.isLiveSerial()) {
      world.fail("P5: no order of the committed jobs leaves " + liveFiles());
    }
    world.count(intent.commitEvent);
    if (intent.retainMs > 0 && removed != 0) {
      world.count(Event.COMMIT_WITH_RETENTION);
    }
    if (intent.hasDriverReturned || intent.driver.isDead()) {
      world.count(Event.COMMIT_AFTER_THE_DRIVER_HAD_GONE);
    }
  }

  /** Only a rival may abort a job that is not silent. */
  private void abortedFromOutside(SimulatedProcess writer, Intent intent) {
    intent.isAbortedByOthers = true;
    if (writer.deletesReplacedOnly) {
      world.fail("P8: %s aborted job %s".formatted(writer, intent.id));
    }
    boolean isAtomic = writer.hasAtomicPut && intent.driver.hasAtomicPut;
    boolean isRival = writer.role == Role.DRIVER;
    long horizonMs = isAtomic && writer.retainMs >= 0 ? writer.retainMs : World.HOUR;
    boolean wasSilent = intent.longestSilenceMs(world.nowMs()) + ROUNDING_MS >= horizonMs;
    if (isRival
        ? !mayTakeThePlace(writer, intent, wasSilent) || !(isAtomic || wasSilent)
        : !wasSilent) {
      world.fail("P8: %s had no right to abort job %s".formatted(writer, intent.id));
    }
    if (!isAtomic) {
      world.count(Event.ABORT_FROM_OUTSIDE_IN_THE_CAUTIOUS_MODE);
    }
    if (isRival) {
      world.count(Event.ABORT_BY_A_RIVAL);
    } else if (writer.role == Role.VACUUM) {
      world.count(Event.ABORT_BY_A_VACUUM);
    } else if (writer.role == Role.AUTOMATIC_VACUUM) {
      world.count(Event.ABORT_BY_THE_AUTOMATIC_VACUUM);
    }
  }

  private boolean mayTakeThePlace(SimulatedProcess driver, Intent loser, boolean wasSilent) {
    Intent winner =
        intents().stream().filter(each -> each.driver.equals(driver)).findFirst().orElseThrow();
    if (winner.isUndo()
        && winner.commitEvent == loser.commitEvent
        && (winner.commitEvent == Event.RESTORE_COMMITTED || winner.target.equals(loser.target))) {
      return true;
    }
    if (winner.sharesKeyWith(loser) || winner.claimsKeyOf(loser) || loser.claimsKeyOf(winner)) {
      world.count(Event.ABORT_FOR_THE_SAME_KEY);
      return true;
    }
    if (loser.isAppend()) {
      return winner.commitEvent == Event.REDEFINITION_COMMITTED;
    }
    return !winner.isSwap()
        || winner.commitEvent == Event.DELETE_COMMITTED
        || wasSilent
        || loser.commitEvent == Event.OPTIMIZE_COMMITTED;
  }

  private void beforeMarkerDelete(SimulatedProcess deleter, String location) {
    Intent intent = intentOf(location);
    if (!location.contains(COMMITTED)) {
      return;
    }
    if (intent == null) {
      world.count(Event.FOREIGN_MARKER_RETIRED);
    } else if (isAtRoot(location, intent, COMMITTED)) {
      retirements++;
      archives.beforeRecordDelete(deleter, intent);
      if (deleter.role == Role.VACUUM) {
        world.count(Event.RECORD_RETIRED_BY_A_VACUUM);
      } else if (deleter.role == Role.AUTOMATIC_VACUUM) {
        world.count(Event.RECORD_RETIRED_BY_THE_AUTOMATIC_VACUUM);
      }
    } else if (intent.isCommitted() && world.store.exists(location.replace(COMMITTED, STARTED))) {
      world.fail("P7: %s went before its _started_, so a copy would be empty".formatted(location));
    }
  }

  private static boolean isAtRoot(String location, Intent intent, String kind) {
    return location.startsWith(intent.root) && location.startsWith(kind, intent.root.length());
  }

  private Intent intentOf(String location) {
    if (!Store.isData(location)) {
      return intentsById.get(location.substring(location.lastIndexOf('_') + 1));
    }
    int from = location.lastIndexOf("-tid-") + "-tid-".length();
    return intentsById.get(location.substring(from, location.indexOf('-', from)));
  }
}
