package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.cleanup.AbortCleanup;
import io.tidemark.commit.internal.cleanup.BestEffort;
import io.tidemark.commit.internal.cleanup.CommitCleanup;
import io.tidemark.commit.internal.cleanup.OutputFlag;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.OverwritePlan;
import io.tidemark.commit.internal.conflict.OverwritePlanner;
import io.tidemark.commit.internal.conflict.RemovedFileFingerprints;
import io.tidemark.commit.internal.keys.ClaimedKey;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.codec.MarkerJson;
import io.tidemark.core.internal.codec.MarkerWriter;
import io.tidemark.core.internal.concurrent.EarlyAnswer;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.CommitNotes;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.RecordEntry;
import io.tidemark.core.internal.marker.RemovedFile;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.vacuum.internal.transaction.Aborter;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's side of one transaction: the steps that {@link JobCommit#run} takes in order, and
 * the abort.
 *
 * <p>Guarantees: the transaction is decided once, by the put-if-absent in {@link #decide} or by an
 * abort that competes for the same file. Its files are durable and at their final places before it
 * proposes a commit, and it proposes none while others may take it for dead. Which files an
 * overwrite removes is left to {@link OverwritePlanner}.
 */
final class Transaction {
  private static final Logger LOG = LoggerFactory.getLogger(Transaction.class);
  private static final int FILES_PER_SYNC = 20_000;

  private final WriterSettings settings;
  private final Storage storage;
  private final TransactionSpec spec;
  private Operation operation;
  private final Heartbeat heartbeat;
  private final Stopwatch age;
  private final UpkeepSchedule upkeep;
  private final PendingSteps pending;
  private final DriverMarkers markers;

  /** Throws if somebody has aborted the transaction. */
  private final EarlyAnswer<Boolean> isOpen;

  /** The idempotency key that the transaction takes, and those that an undo frees or takes back. */
  private final List<ClaimedKey> keys;

  /** The files of the tasks that have reported. At the commit, exactly the winning attempts'. */
  private WrittenFiles files = new WrittenFiles();

  /** Set once a commit has been proposed or an abort tried. From then on, abort does nothing. */
  private boolean isClosed;

  /** What a record says of the whole job. {@link CommitNotes} describes each field. */
  record JobSummary(long rows, boolean hasOnlyWinners, boolean isSplit, String catalogChange) {}

  /** A commit whose record is ready to be written. */
  record PreparedCommit(CommitRecord record, OverwritePlan plan, OutputFlag flag) {}

  /** Makes no request. {@code age} was started before the root was marked. */
  Transaction(
      WriteContext context,
      TransactionSpec spec,
      Operation operation,
      Stopwatch age,
      Heartbeat heartbeat,
      PendingSteps pending) {
    this.settings = context.settings();
    this.storage = context.storage();
    this.spec = spec;
    this.operation = operation;
    this.age = age;
    this.heartbeat = heartbeat;
    this.pending = pending;
    this.markers = new DriverMarkers(storage, spec, heartbeat);
    Environment.Step requireOpen = () -> spec.requireNotAborted(storage);
    this.isOpen = new EarlyAnswer<>(storage.environment(), requireOpen.asTask());
    this.upkeep = new UpkeepSchedule(context, spec, age);
    this.keys = ClaimedKey.allOf(storage, spec);
  }

  TransactionSpec spec() {
    return spec;
  }

  /** The part of the job's operation that lies under this root. */
  Operation operation() {
    return operation;
  }

  UpkeepSchedule upkeep() {
    return upkeep;
  }

  WrittenFiles files() {
    return files;
  }

  void forgetFiles() {
    files = new WrittenFiles();
  }

  void swapping(List<FileInfo> replaced) {
    Operation.Swap swap = (Operation.Swap) operation;
    operation =
        new Operation.Swap(swap.base(), replaced, swap.directories())
            .within(swap.directories()::contains);
  }

  Optional<ClaimedKey> ownKey() {
    return spec.commitInfo().key() == null ? Optional.empty() : Optional.of(keys.get(0));
  }

  void claimKeys() throws IOException {
    storage.parallel().forEach(keys, ClaimedKey::writeClaim);
  }

  /** Begins to mark a directory that a task has handed a file over for. Does not wait. */
  void startMarking(String directory) {
    markers.start(directory);
  }

  void awaitRootMarker() throws IOException {
    heartbeat.awaitMarker();
  }

  void finishMarking() throws IOException {
    markers.finish(files.directoriesOfHandedOver());
  }

  /** Sends the question that {@link #requireOpen} waits for, where round trips are dear. */
  void askWhetherOpen() throws IOException {
    if (publishMethod() == PublishMethod.BY_UPLOAD) {
      isOpen.askNow();
    }
  }

  void requireOpen() throws IOException {
    isOpen.get();
  }

  /** Throws if another transaction has committed the same idempotency key. */
  void settleKey() throws IOException {
    if (!keys.isEmpty()) {
      pending.requireSuccess(); // A job that is refused must not abort another with its key.
    }
    heartbeat.requireInTouch();
    ClaimedKey.settleAll(keys);
  }

  /** Step 3. An append replaces nothing, so it takes no snapshot and conflicts with nobody. */
  OverwritePlan planOverwrite(Environment.Step awaitMarkers) throws IOException {
    heartbeat.requireInTouch();
    return operation instanceof Operation.Append
        ? OverwritePlan.NOTHING_TO_REPLACE
        : new OverwritePlanner(storage, settings, spec, operation, files)
            .plan(awaitMarkers, pending::requireSuccess);
  }

  /**
   * Step 4, for files that tasks wrote in place. Publishing finds a missing hidden file by itself.
   */
  void checkFilesExist(OverwritePlan plan) throws IOException {
    if (publishMethod() != PublishMethod.AT_WRITE) {
      return;
    }
    if (operation instanceof Operation.Append) {
      OutputCheck.ofAppend(storage, spec, files, age);
    } else {
      OutputCheck.require(storage, plan.unlistedOutput(), files);
    }
  }

  /**
   * Step 4, for files that tasks have kept out of sight. Returns the check that must follow. On an
   * object store that check is sent with the last file, which saves a round trip.
   */
  EarlyAnswer<RootCheck> publishFiles(OverwritePlan plan) throws IOException {
    EarlyAnswer<RootCheck> rootCheck =
        new EarlyAnswer<>(
            storage.environment(),
            () -> {
              // A later heartbeat would change the marker's time, which the record is about to
              // note.
              heartbeat.stopBeforeCommit();
              return RootCheck.run(
                  storage, spec, settings, plan.removed().containsKey(spec.root()));
            });
    PublishMethod method = publishMethod();
    if (method != PublishMethod.AT_WRITE) {
      requireOpen();
      // A task starts an upload, somebody deletes the directory and with it the marker, and the
      // upload survives. Completed without a marker, the file would pass for committed. See
      // PublishingRulesTest#markAgainBeforePublishing.
      markers.confirm(files.directories());
      new Publication(storage, spec, files, method, heartbeat)
          .run(method == PublishMethod.BY_UPLOAD ? rootCheck::askNow : () -> {});
    }
    return rootCheck;
  }

  /**
   * Flushes the files and their markers to disk. Otherwise a power loss could leave a record whose
   * files are cut short, after the files that they replace have been deleted.
   */
  void syncFiles() throws IOException {
    Set<String> batch = new TreeSet<>(Set.of(spec.key().heartbeatLocation()));
    for (String directory : files.directories()) {
      batch.add(spec.markerIn(directory));
      files.in(directory).keySet().forEach(name -> batch.add(Locations.child(directory, name)));
      if (batch.size() >= FILES_PER_SYNC) {
        storage.io().sync(List.copyOf(batch));
        batch.clear();
      }
    }
    storage.io().sync(batch);
  }

  /**
   * The end of step 4: checks that the root's {@code _started_} is still there, and builds the
   * record.
   */
  PreparedCommit prepareRecord(OverwritePlan plan, EarlyAnswer<RootCheck> rootCheck, JobSummary job)
      throws IOException {
    // A twin is a new file with the same bytes as a removed one.
    Map<String, List<RemovedFile>> removed =
        RemovedFileFingerprints.withTwins(storage, plan.removed(), files);
    RootCheck root = rootCheck.get();
    OutputFlag flag = root.isFlagFree() ? OutputFlag.RAISE : OutputFlag.of(settings, operation);
    Map<String, Long> markedMs = new HashMap<>(plan.markedMs());
    markedMs.replace(spec.root(), root.markedMs());
    CommitRecord record =
        CommitRecord.committed(
            spec.mode(),
            settings.retainReplaced().toMillis(),
            entries(removed, markedMs),
            notes(plan, job));
    checkSize(record);
    checkMayCommit();
    return new PreparedCommit(record, plan, flag);
  }

  /**
   * Step 5, the commit point. Every abort, by anybody, puts the same file if absent, so exactly one
   * of the two takes effect ({@code WriterRulesTest#putIfAbsent}).
   *
   * @throws IOException if nothing was proposed, so that the transaction can still be aborted
   * @throws CommitFailedException if somebody else aborted it first
   */
  void decide(CommitRecord record) throws IOException {
    checkMayCommit();
    isClosed = true;
    CommitRecord outcome =
        storage.markerStore().decide(spec.key(), record, () -> !heartbeat.mayPassForDead());
    if (!outcome.isCommitted()) {
      cleanUpAfterAbort();
      throw failure(outcome.reason());
    }
    if (!outcome.equals(record)) {
      throw new IllegalStateException(
          Text.format(
              "%s was committed by another job with the same id. This job's files are not visible.",
              spec.key().recordLocation()));
    }
  }

  void startReceipts(CommitCleanup cleanup) {
    if (!keys.isEmpty()) {
      cleanup.start(
          "write its key's receipt",
          () -> storage.parallel().forEach(keys, ClaimedKey::writeReceipt));
    }
  }

  /** Waits for the upkeep, such as the automatic vacuum, and logs the commit. */
  void finish(CommitRecord record) {
    upkeep.await();
    LOG.info(
        "Committed transaction {} to {}: {} files, {} bytes, {} directories, {} files replaced, {} ms",
        spec.id(),
        Text.printable(spec.output()),
        record.addedFiles(),
        record.addedBytes(),
        record.entries().values().stream().filter(entry -> !entry.isEmpty()).count(),
        record.removedFiles(),
        age.elapsedMs());
  }

  /**
   * Aborts each, and returns the reason that an earlier abort has recorded, or else the given one.
   */
  static String abortAll(List<Transaction> transactions, String reason) {
    String recorded = reason;
    for (Transaction transaction : transactions) {
      Optional<CommitRecord> record = transaction.abort(reason, /* isOwn= */ true);
      if (record.isPresent() && !record.get().isCommitted() && recorded.equals(reason)) {
        recorded = record.get().reason();
      }
    }
    return recorded;
  }

  /**
   * Writes an abort record, and returns the record in force if that is known. Never throws.
   *
   * @param isOwn false for another process's transaction, which may have committed and been retired
   */
  Optional<CommitRecord> abort(String reason, boolean isOwn) {
    heartbeat.stop();
    pending.awaitEnd();
    markers.awaitEnd();
    try {
      if (isClosed || pending.isBarredFromWriting()) {
        return Optional.empty();
      }
      isClosed = true;
      // On another thread, since cancelling a job interrupts this one, which would fail the
      // requests.
      return storage.environment().start(() -> decideAbort(reason, isOwn)).await();
    } catch (IOException | RuntimeException e) {
      LOG.warn(
          "Could not abort transaction {}. It stays hidden until a vacuum does.", spec.id(), e);
      return Optional.empty();
    } finally {
      upkeep.await();
    }
  }

  CommitFailedException failure(String reason) {
    String why = reason.isEmpty() ? "no reason was recorded" : reason;
    return new CommitFailedException(
        spec.id(),
        Text.format(
            "Transaction %s on %s was aborted: %s. None of its rows are visible, and the job can be run again.",
            spec.id(), spec.output(), why));
  }

  private Optional<CommitRecord> decideAbort(String reason, boolean isOwn) throws IOException {
    Aborter aborter = new Aborter(storage, storage.stopwatch());
    // If the markers may have been retired, a new abort record could hide committed files.
    if (heartbeat.isOutOfTouch()
        || (!isOwn && storage.io().stat(spec.key().heartbeatLocation()).isEmpty())) {
      return storage.markerStore().find(spec.key()).map(Decision::record);
    }
    // On a full store the files must go first, to make room for the record. That is safe for the
    // owner: only this object could commit them, and it never will.
    CommitRecord outcome =
        aborter.abortAsOwner(spec.key(), spec.mode(), reason, isOwn ? this::deleteFiles : () -> {});
    if (!outcome.isCommitted()) {
      cleanUpAfterAbort();
    }
    return Optional.of(outcome);
  }

  private void cleanUpAfterAbort() {
    boolean hasDeleted = deleteFiles();
    for (ClaimedKey key : keys) {
      // While files are left, the claim stays, since it leads a retry to them.
      if (hasDeleted || !key.takes()) {
        new BestEffort(storage, spec).attempt("free its key", key::deleteClaim);
      }
    }
  }

  private boolean deleteFiles() {
    return new AbortCleanup(storage, spec).run(operation, files);
  }

  /**
   * Goes by what the tasks report, since an executor's file system may be set up otherwise than the
   * driver's.
   */
  private PublishMethod publishMethod() throws IOException {
    return files.directories().isEmpty()
        ? PublishMethod.AT_WRITE
        : files.hiding().orElse(PublishMethod.of(storage, spec.commitInfo(), spec.root()));
  }

  /** An entry for each directory that gains or loses a file, by its path from the root. */
  private Map<String, RecordEntry> entries(
      Map<String, List<RemovedFile>> removed, Map<String, Long> markedMs) {
    Set<String> directories = new TreeSet<>(files.directories());
    directories.addAll(markedMs.keySet());
    Map<String, RecordEntry> entries = new TreeMap<>();
    for (String directory : directories) {
      entries.put(
          Locations.relative(spec.root(), directory),
          new RecordEntry(
              files.in(directory),
              removed.getOrDefault(directory, List.of()),
              markedMs.getOrDefault(directory, RemovedFile.UNKNOWN)));
    }
    return entries;
  }

  private CommitNotes notes(OverwritePlan plan, JobSummary job) {
    Duration history = Collections.max(List.of(Lifetimes.COMMIT_RECORD, plan.history()));
    return new CommitNotes(
        // If the overwrite adds no file, only its tree tells a vacuum that the directory is wanted.
        files.count() == 0 ? spec.commitInfo() : spec.commitInfo().withTree(null),
        storage.environment().wallMs(),
        job.rows(),
        history.equals(Lifetimes.COMMIT_RECORD) ? 0 : history.toMillis(),
        job.isSplit(),
        job.catalogChange(),
        job.hasOnlyWinners(),
        plan.earlier().superseded().stream().map(each -> each.key().id()).toList(),
        /* holdsLaterRecords= */ settings.retainReplaced().toMillis() > 0);
  }

  private static void checkSize(CommitRecord record) throws IOException {
    if (MarkerWriter.sizeInBytes(record) > MarkerJson.MAX_COMMITTED_BYTES) {
      throw new CannotCommit(
          "its record, of %d added and %d replaced files, would be past the limit of %d MiB; write fewer files, or split the job"
              .formatted(
                  record.addedFiles(),
                  record.removedFiles(),
                  MarkerJson.MAX_COMMITTED_BYTES >> 20));
    }
  }

  private void checkMayCommit() throws IOException {
    if (isClosed) {
      throw new IllegalStateException("Transaction " + spec.id() + " has ended already");
    }
    heartbeat.requireNotTakenForDead();
  }
}
