package io.tidemark.commit.internal.transaction;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.cleanup.AbortCleanup;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.keys.ClaimedKey;
import io.tidemark.commit.internal.task.HandOver;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.FileInfo;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Activity;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.concurrent.Stopwatch;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A Spark or MapReduce job as its driver sees it: {@link #begin}, then {@link #commit} or {@link
 * #abort}. The order of a commit is in {@link JobCommit#run}.
 *
 * <p>A job is one {@link Transaction}, unless a partition has a custom location outside the table.
 * Each such location gets a transaction of its own, which commits just after the table's.
 */
public final class WriteJob {
  private static final Logger LOG = LoggerFactory.getLogger(WriteJob.class);

  private final WriteContext context;
  private final Storage storage;
  private final WriteRequest request;
  private final Stopwatch age;
  private final Consumer<String> onStopped;
  private final ReplacedFlags flags;
  private final PendingSteps pending;
  private final boolean checksBesideTasks;
  private final HandOver handOver;
  private final Transaction main;

  /** The transaction under the output's own root comes first. */
  private final Map<String, Transaction> byRoot = new LinkedHashMap<>();

  private TransactionSpec spec;
  private boolean hasEnded;

  /** The failures of the steps that run beside the tasks, in the order in which those began. */
  private final List<AtomicReference<Exception>> refusals = new CopyOnWriteArrayList<>();

  private WriteJob(WriteContext context, WriteRequest request, Consumer<String> onStopped)
      throws IOException {
    this.context = context;
    this.storage = context.storage();
    this.request = request;
    this.onStopped = onStopped;
    this.age = storage.stopwatch();
    TransactionSpec wanted = request.spec(context);
    // Asked before any write, since a store that cannot hide files as the job demands is refused.
    Set<PublishMethod> methods = publishMethods(wanted);
    this.flags =
        new ReplacedFlags(storage, request.operation(), !methods.contains(PublishMethod.AT_WRITE));
    this.pending = new PendingSteps(storage.environment());
    this.checksBesideTasks = methods.equals(Set.of(PublishMethod.BY_UPLOAD));
    this.handOver = termsOfHandOver(wanted);
    Environment.Running<Boolean> rootMarked = () -> true;
    if (handOver.isRootMarked()) {
      request.beforeMarking().run();
    } else {
      rootMarked =
          startBesideTasks(
              () -> {
                pending.runBeforeAnyWrite(request.beforeMarking());
                wanted.mark(storage, wanted.root());
              });
    }
    for (Environment.Step check : request.checks()) {
      check(check);
    }
    this.spec = handOver.isRootMarked() ? markRoots(wanted) : wanted;
    this.main = newTransaction(spec, rootMarked, /* isMarkedByTask= */ false);
    byRoot.put(spec.root(), main);
    request.operation().directoriesAtStart().forEach(this::transactionFor);
  }

  /**
   * Step 1 of a write: writes the root's {@code _started_} marker, starts the heartbeat, and claims
   * the idempotency key. Step 2 is the tasks', which must be given {@link #spec()}. If they may
   * hand files over, they need not wait for the marker.
   *
   * @param onStopped told, from another thread, why the job can no longer commit
   */
  public static WriteJob begin(
      WriteContext context, WriteRequest request, Consumer<String> onStopped) throws IOException {
    WriteJob job = new WriteJob(context, request, onStopped);
    try {
      job.main.claimKeys();
      if (job.flags.holdAtBegin(List.copyOf(job.byRoot.values()))) {
        job.spec = job.spec.withTasksHoldingFlags();
      }
      job.main.upkeep().atBegin(job.main::awaitRootMarker);
    } catch (IOException | RuntimeException e) {
      job.abort("it could not begin: " + e); // Engines do not abort a job whose set-up has failed.
      throw e;
    }
    return job;
  }

  /**
   * Aborts a transaction that another process began and can no longer finish.
   *
   * @return its record, which may be a commit; empty if it never began or the store failed
   */
  public static Optional<CommitRecord> abortEarlier(
      WriteContext context, TransactionSpec spec, String reason) {
    Operation operation =
        spec.mode() == WriteMode.APPEND
            ? new Operation.Append()
            : new Operation.Overwrite(List.of());
    Stopwatch age = context.storage().stopwatch();
    Heartbeat heartbeat =
        new Heartbeat(context.storage(), spec, age, () -> true, false, ignored -> {});
    return new Transaction(
            context,
            spec,
            operation,
            age,
            heartbeat,
            new PendingSteps(context.storage().environment()))
        .abort(reason, /* isOwn= */ false);
  }

  public TransactionSpec spec() {
    return spec;
  }

  /** What tasks must be told beside {@link #spec()}, if the request takes small files. */
  public HandOver handOver() {
    return handOver;
  }

  /**
   * Runs one of the engine's checks, which throws if the write must be refused. Where files wait in
   * uploads, the check runs on another thread, and no file shows until it has passed. Its failure
   * then fails the commit, and {@link #throwIfRefused} gives it as it was thrown.
   */
  public void check(Environment.Step check) throws IOException {
    if (checksBesideTasks) {
      startBesideTasks(check);
    } else {
      check.run();
    }
  }

  /** Throws what a check or the root's marker has failed with beside the tasks. Does not wait. */
  public void throwIfRefused() throws IOException {
    for (AtomicReference<Exception> refusal : refusals) {
      if (refusal.get() instanceof IOException e) {
        throw e;
      }
      if (refusal.get() instanceof RuntimeException e) {
        throw e;
      }
    }
  }

  /** Names the files that a swap replaces, where only its tasks could tell. */
  public synchronized void swapping(List<FileInfo> files) {
    byRoot.values().forEach(transaction -> transaction.swapping(files));
  }

  /** Notes a finished task's files, so that an abort knows where to look. Waits for no request. */
  public synchronized void taskFinished(WrittenFiles files) {
    if (!hasEnded) {
      distribute(files);
      files.directoriesOfHandedOver().forEach(main::startMarking);
    }
  }

  /** Deletes files that the job has written and will not commit. Returns whether they are gone. */
  public boolean discard(WrittenFiles files) {
    return new AbortCleanup(storage, spec).discard(files);
  }

  /**
   * Commits exactly these files.
   *
   * @param attemptsMayBeLost false if no task ran twice, which saves listing the directories
   * @return false if another transaction has committed the same key, so that this one has left
   *     nothing
   * @throws CommitFailedException if the job is aborted instead
   * @throws CommitStateUnknownException if the store did not say whether the record was written
   */
  public boolean commit(WrittenFiles winners, boolean attemptsMayBeLost) {
    try {
      new JobCommit(storage, endWith(winners), flags, pending, request.catalog())
          .commit(winners, attemptsMayBeLost);
      Activity.COMMITS.add(1);
      return true;
    } catch (CommitFailedException failure) {
      if (isDuplicate(failure)) {
        return false;
      }
      // Without a cause, the job met somebody else's abort in its record's place.
      countAbort(failure.getCause() == null || failure.getCause() instanceof CannotCommit.Conflict);
      throw failure;
    }
  }

  /**
   * Aborts, unless a commit has been tried. Files are deleted only once the record says aborted.
   *
   * @return the error to show if somebody else had aborted the job first, which may be why it
   *     failed
   */
  public Optional<CommitFailedException> abort(String reason) {
    boolean wasOpen = isOpen();
    String recorded = Transaction.abortAll(end(), reason);
    if (wasOpen) {
      countAbort(!recorded.equals(reason));
    }
    return recorded.equals(reason) ? Optional.empty() : Optional.of(failure(recorded));
  }

  /** The error for a job that was aborted for this reason. */
  public CommitFailedException failure(String reason) {
    return main.failure(reason);
  }

  /**
   * Whether an aborted job is a duplicate: another transaction has committed its idempotency key,
   * so the job counts as done.
   */
  public boolean isDuplicate(CommitFailedException failure) {
    try {
      Optional<ClaimedKey> key = main.ownKey();
      boolean isDuplicate = key.isPresent() && key.get().awaitOtherHolder();
      if (isDuplicate && spec.mode() == WriteMode.OVERWRITE) {
        // The holder's driver may have died before it deleted the files that it replaced.
        UnfinishedCommits.finishAllIn(storage, spec.root());
      }
      return isDuplicate;
    } catch (IOException e) {
      failure.addSuppressed(e);
      return false;
    }
  }

  private Set<PublishMethod> publishMethods(TransactionSpec wanted) throws IOException {
    Set<PublishMethod> methods =
        EnumSet.of(PublishMethod.choose(storage, wanted.commitInfo(), wanted.output()));
    for (String directory : request.operation().directoriesAtStart()) {
      methods.add(PublishMethod.choose(storage, wanted.commitInfo(), directory));
    }
    return methods;
  }

  private HandOver termsOfHandOver(TransactionSpec wanted) throws IOException {
    if (!request.takesSmallFiles() || !checksBesideTasks) {
      return HandOver.NONE;
    }
    // A key's claim must follow the marker, a denied marker above the output changes the root, and
    // other roots need markers too. In those cases the tasks start only once the markers are there.
    boolean marksBesideTasks =
        wanted.commitInfo().key() == null
            && wanted.root().equals(wanted.output())
            && request.operation().directoriesAtStart().stream()
                .allMatch(directory -> wanted.covering(directory).equals(wanted));
    return storage
        .io()
        .uploads(wanted.output())
        .flatMap(Uploads::objectSettings)
        .map(settings -> new HandOver(settings, !marksBesideTasks, 0, 0))
        .orElse(HandOver.NONE);
  }

  private Environment.Running<Boolean> startBesideTasks(Environment.Step step) {
    AtomicReference<Exception> refusal = new AtomicReference<>();
    refusals.add(refusal);
    return pending.start(
        () -> {
          try {
            step.run();
            return true;
          } catch (IOException | RuntimeException e) {
            refusal.set(e);
            onStopped.accept("it cannot commit: " + e.getMessage());
            throw e;
          }
        });
  }

  /** Marks the output's root, and then each other root that is known before any task runs. */
  private TransactionSpec markRoots(TransactionSpec wanted) throws IOException {
    TransactionSpec own = wanted;
    try {
      own.mark(storage, own.root());
    } catch (AccessDeniedException denied) {
      if (wanted.root().equals(wanted.output())) {
        throw denied;
      }
      own = wanted.rootedAtOutput();
      own.mark(storage, own.root());
      Text.warnOnce(
          LOG,
          "No write access to %s, so jobs commit in %s itself. Readers of the whole table are then sure of whole jobs only per directory."
              .formatted(wanted.root(), wanted.output()));
    }
    Set<TransactionSpec> marked = new HashSet<>(Set.of(own));
    for (String directory : request.operation().directoriesAtStart()) {
      TransactionSpec covering = own.covering(directory);
      if (marked.add(covering)) {
        covering.mark(storage, covering.root());
      }
    }
    return own;
  }

  private synchronized List<Transaction> endWith(WrittenFiles winners) {
    byRoot.values().forEach(Transaction::forgetFiles);
    distribute(winners);
    return end();
  }

  private static void countAbort(boolean isConflict) {
    Activity.ABORTS.add(1);
    Activity.CONFLICTS.add(isConflict ? 1 : 0);
  }

  private synchronized boolean isOpen() {
    return !hasEnded;
  }

  private synchronized List<Transaction> end() {
    hasEnded = true;
    return List.copyOf(byRoot.values());
  }

  private void distribute(WrittenFiles files) {
    files
        .directories()
        .forEach(directory -> transactionFor(directory).files().addAll(files, directory));
  }

  private Transaction transactionFor(String directory) {
    TransactionSpec covering = spec.covering(directory);
    return byRoot.computeIfAbsent(
        covering.root(),
        root -> {
          Text.warnOnce(
              LOG,
              "The partition location %s lies outside %s. It commits on its own, just after the rest of the job."
                  .formatted(root, spec.root()));
          return newTransaction(covering, () -> true, /* isMarkedByTask= */ true);
        });
  }

  private Transaction newTransaction(
      TransactionSpec part, Environment.Running<Boolean> rootMarked, boolean isMarkedByTask) {
    Operation share =
        request
            .operation()
            .within(directory -> spec.covering(directory).root().equals(part.root()));
    return new Transaction(
        context,
        part,
        share,
        age,
        new Heartbeat(storage, part, age, rootMarked, isMarkedByTask, onStopped),
        pending);
  }
}
