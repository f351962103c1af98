package io.tidemark.commit.internal.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.core.FileInfo;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.delete.DeletePlan;
import io.tidemark.vacuum.internal.delete.DeleteSequence;
import io.tidemark.vacuum.internal.delete.Deleter;
import io.tidemark.vacuum.internal.delete.Report;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Step 2 of a write, for one task attempt: names its files, marks their directories, and reports
 * the files to the driver.
 *
 * <p>Guarantees: no file can be seen in a directory before the transaction's {@code _started_}
 * marker is there, and none appears once the transaction has ended. Each attempt has names of its
 * own, so retried and speculative attempts never meet. Which attempt of a task counts is left to
 * the engine, which hands the winners' reports to the commit.
 */
public final class TaskWriter {
  private static final Logger LOG = LoggerFactory.getLogger(TaskWriter.class);

  private static final long NOT_CLOSED = -1;

  private final Storage storage;
  private final TransactionSpec spec;
  private final String attempt;
  private final String uuid;
  private final DirectoryMarkers markers;
  private final Map<String, DataStream> openStreams = new ConcurrentHashMap<>();
  private final Map<String, Long> sizes = new ConcurrentSkipListMap<>();
  private final UnpublishedFiles unpublished;
  private final boolean isRootMarked;
  private final Set<String> withRows = ConcurrentHashMap.newKeySet();

  /**
   * The files that are at their final places already, even if the transaction hides its other
   * files.
   */
  private final Set<String> inPlace = ConcurrentHashMap.newKeySet();

  private final TransactionWatch watch;
  private final Map<String, TransactionWatch> watchesOutsideByRoot = new ConcurrentHashMap<>();

  /** {@code attempt} is for people who read file names; a random UUID makes them unique. */
  public TaskWriter(
      Storage storage, TransactionSpec spec, String attempt, DirectoryMarkers markers) {
    this(storage, spec, attempt, markers, HandOver.NONE);
  }

  public TaskWriter(
      Storage storage,
      TransactionSpec spec,
      String attempt,
      DirectoryMarkers markers,
      HandOver handOver) {
    Environment environment = storage.environment();
    this.storage = storage;
    this.spec = spec;
    this.attempt = attempt;
    this.uuid = new UUID(environment.randomLong(), environment.randomLong()).toString();
    this.markers = markers;
    this.unpublished = new UnpublishedFiles(storage, handOver);
    this.isRootMarked = handOver.isRootMarked();
    this.watch = new TransactionWatch(storage, spec);
  }

  public Storage storage() {
    return storage;
  }

  /** The part of a file's name that identifies the transaction and this attempt. */
  public String tag(String directory) {
    return FileNames.tag(spec.covering(directory).id(), uuid, attempt);
  }

  /** Whether a name bears this attempt's tag. */
  public boolean owns(String name) {
    return name.contains(uuid);
  }

  /**
   * How the files that go through {@link #create} come into sight. A file that is only reserved
   * shows at once.
   */
  public PublishMethod publishMethod(String directory) throws IOException {
    return PublishMethod.of(storage, spec.commitInfo(), directory);
  }

  /**
   * Where one of this attempt's closed files can be read. An unpublished file on an object store
   * cannot be read, so it is published first.
   */
  public String readableAt(String location) throws IOException {
    if (unpublished.contains(location)) {
      awaitReserved(location);
      giveUpHiding(
          Locations.parent(location),
          "a format reads its files back, which an unfinished upload does not allow");
      inPlace.add(location);
      unpublished.publish(location);
    }
    return whileWritten(location);
  }

  /**
   * Call this before a file shows in a directory where the transaction's files were to stay hidden.
   * It throws if the user demanded hiding.
   */
  public void giveUpHiding(String directory, String because) throws IOException {
    if (spec.commitInfo().publish() == PublishMode.COMMIT) {
      throw new IOException(
          "%1$s=commit cannot hide files: %2$s. Mend that, or unset %1$s."
              .formatted(Setting.PUBLISH, because));
    }
    PublishMethod.warnOfWritingInPlace(because);
    awaitRootMarker();
    if (spec.mode() == WriteMode.OVERWRITE) {
      // The driver would take the _SUCCESS flags away only at the commit, which is too late now.
      for (String each : new TreeSet<>(List.of(spec.output(), directory))) {
        TransactionSpec covering = spec.covering(each);
        markers
            .startForFiles(storage, covering.withTasksHoldingFlags(), each, !covering.equals(spec))
            .await();
      }
    }
  }

  /**
   * Marks the directory of a tagged file that a format creates by itself, in place. The format may
   * also create none.
   *
   * @param getsRows whether the attempt must fail if the file is missing in the end
   */
  public void reserve(String location, boolean getsRows) throws IOException {
    inPlace.add(location);
    register(location);
    awaitReserved(location);
    if (getsRows) {
      withRows.add(location);
    }
  }

  /**
   * Creates a tagged file, and learns its size without a request.
   *
   * @param appearsAtClose whether the stream shows nothing until it is closed and can be aborted,
   *     so that it may be written while its directory is being marked
   */
  public DataStream create(String location, boolean appearsAtClose, DataStream.Opener opener)
      throws IOException {
    String directory = Locations.parent(location);
    register(location);
    OutputStream out;
    if (publishMethod(directory) == PublishMethod.BY_UPLOAD) {
      // An upload outside the table waits for its root's marker, since a vacuum looks for
      // uploads only below a marked root.
      boolean isInTable = spec.covering(directory).equals(spec);
      out = unpublished.open(location, isInTable, () -> startReserving(location, !isInTable));
    } else {
      startReserving(location, !appearsAtClose);
      out = opener.open(whileWritten(location));
    }
    DataStream stream =
        new DataStream(
            location,
            out,
            () -> {
              // The driver marks the directories of the files that it is handed.
              if (!UnpublishedFiles.isInMemory(out)) {
                awaitReserved(location);
              }
            },
            size -> {
              if (out instanceof Uploads.Output unfinished) {
                unpublished.noteClosed(location, unfinished, size);
              }
              sizes.put(location, size);
              openStreams.remove(location);
            });
    openStreams.put(location, stream);
    return stream;
  }

  /** The size of a file that went through {@link #create} and is closed. */
  public OptionalLong sizeOf(String location) {
    long size = sizes.getOrDefault(location, NOT_CLOSED);
    return size == NOT_CLOSED ? OptionalLong.empty() : OptionalLong.of(size);
  }

  /** Deletes one of this attempt's files. False if it is not one. */
  public boolean delete(String location) throws IOException {
    if (!sizes.containsKey(location)) {
      return false;
    }
    DataStream open = openStreams.remove(location);
    if (open != null) {
      open.discard();
    }
    if (unpublished.contains(location)) {
      unpublished.discard(location);
    } else {
      storage.io().deleteFile(whileWritten(location));
    }
    sizes.remove(location);
    inPlace.remove(location);
    return true;
  }

  /** Returns what the driver must commit for this attempt. */
  public WrittenFiles finish() throws IOException {
    watch.checkIsOpen();
    Optional<String> stillOpen = openStreams.keySet().stream().findAny();
    if (stillOpen.isPresent()) {
      throw new IOException(
          Text.format(
              "%s was not closed, or failed to close, so it may be incomplete. Close every output"
                  + " before the task ends.",
              stillOpen.get()));
    }
    WrittenFiles written = new WrittenFiles();
    List<String> unsized = sizes.keySet().stream().filter(each -> sizeOf(each).isEmpty()).toList();
    for (List<FileInfo> found : storage.parallel().map(unsized, this::findReserved)) {
      found.forEach(file -> written.add(file.location(), file.length()));
    }
    sizes.keySet().forEach(each -> sizeOf(each).ifPresent(size -> written.add(each, size)));
    unpublished.addTo(written);
    for (String directory : written.directories()) {
      if (publishMethod(directory) == PublishMethod.BY_RENAME) {
        written.noteHiddenNamesIn(directory);
      }
    }
    // Somebody deletes a directory with its marker, and then this attempt's file appears
    // there. Without a new marker the file would pass for committed. See Mutant.MARK_AGAIN.
    storage
        .parallel()
        .forEach(
            written.directoriesInTheStore(),
            each -> markers.confirm(storage, spec.covering(each), each));
    return written;
  }

  /** Deletes this attempt's files. Only for an attempt whose report cannot reach the driver. */
  public void abort() {
    try {
      // On another thread, since a killed task's own is interrupted, which would fail the
      // requests.
      storage.environment().start(this::deleteAll).await().check();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Left the files of a failed task of transaction {} for a vacuum", spec.id(), e);
    }
  }

  /** Where a file's bytes are until the commit, unless they are in an upload. */
  private String whileWritten(String location) throws IOException {
    return inPlace.contains(location)
        ? location
        : publishMethod(Locations.parent(location)).whileWritten(location);
  }

  private Report deleteAll() throws IOException {
    openStreams.values().forEach(DataStream::discard);
    unpublished.discardAll();
    Map<String, List<String>> byRoot = new HashMap<>();
    for (String file : sizes.keySet()) {
      String directory = Locations.parent(file);

      if (file.startsWith("file:") && sizeOf(file).isEmpty()) {
        truncate(whileWritten(file));
      }
      if (inPlace.contains(file) || publishMethod(directory) != PublishMethod.BY_UPLOAD) {
        byRoot
            .computeIfAbsent(spec.covering(directory).root(), root -> new ArrayList<>())
            .add(whileWritten(file));
      }
    }
    Report report = new Report();
    for (List<String> ofOneStore : byRoot.values()) {
      DeleteSequence files = DeleteSequence.of(ofOneStore, Reason.LOSING_ATTEMPT);
      new Deleter(storage)
          .run(new DeletePlan(storage.stopwatch(), List.of(files), List.of()), report);
    }
    return report;
  }

  /** A format that failed may still have the file open, which would keep its space taken. */
  private void truncate(String file) {
    try {
      if (storage.io().stat(file).filter(found -> found.length() > 0).isPresent()) {
        storage.io().newOutputFile(file).createOrOverwrite().close();
      }
    } catch (IOException e) {
      LOG.debug("Could not empty {} before deleting it", Text.printable(file), e);
    }
  }

  /** Checks a new file's name, and notes the file as open. */
  private void register(String location) throws IOException {
    String directory = Locations.parent(location);
    TransactionSpec covering = spec.covering(directory);
    String name = Locations.name(location);
    if (!owns(name) || !covering.id().equals(FileNames.dataFileId(name))) {
      throw new IOException(
          Text.format(
              "Cannot write %s: the last '-tid-<digits>-' in its name must be that of the tag %s.",
              location, tag(directory)));
    }
    if (!UTF_8.newEncoder().canEncode(location)) {
      // The store would spell the name otherwise than the record, which could then not even be
      // parsed.
      throw new IOException(
          Text.format(
              "Cannot write %s: it holds half of a surrogate pair. Cut names between characters.",
              location));
    }
    watch.checkIsOpen();
    sizes.put(location, NOT_CLOSED);
  }

  private void startReserving(String location, boolean waits) throws IOException {
    if (waits) {
      awaitReserved(location);
    } else {
      startMarking(Locations.parent(location));
    }
  }

  /** Returns the same work to each caller, unless that work has failed. */
  private Environment.Running<Boolean> startMarking(String directory) throws IOException {
    awaitRootMarker();
    watch.checkIsOpen();
    TransactionSpec covering = spec.covering(directory);
    return markers.startForFiles(storage, covering, directory, !covering.equals(spec));
  }

  /**
   * The driver starts its tasks while the root's marker is on its way, a task puts a file in the
   * root, and a reader lists it. With no marker yet, the file would pass for committed ({@code
   * PublishingRulesTest#taskWaitsForTheRootsMarker}).
   */
  private void awaitRootMarker() throws IOException {
    if (!isRootMarked) {
      markers.awaitRoot(storage, spec);
    }
  }

  /**
   * Finds a reserved file. A format may create no file for no rows, or add to the name that it was
   * given.
   */
  private List<FileInfo> findReserved(String location) throws IOException {
    Optional<FileInfo> file = storage.io().stat(location);
    List<FileInfo> found =
        file.isPresent()
            ? List.of(file.get())
            : storage.io().listDirectory(Locations.parent(location)).stream()
                .filter(entry -> owns(entry.name()) && !Locations.isHiddenName(entry.name()))
                .filter(entry -> !sizes.containsKey(entry.location()))
                .toList();
    TransactionSpec covering = spec.covering(Locations.parent(location));
    if (found.isEmpty() && !covering.equals(spec)) {
      // Somebody aborts the transaction of a partition outside the table, and deletes this file.
      // With no file in the report, the driver would not hear of that root, and would commit
      // without the rows. See WriterRulesTest#missingFileOutsideTheRoot.
      new TransactionWatch(storage, covering).askWhetherOpen();
    }
    if (found.isEmpty()
        && (withRows.contains(location)
            || storage.io().stat(covering.markerIn(Locations.parent(location))).isEmpty())) {
      throw new IOException(
          Text.format("%s is missing: it was deleted or moved while the job ran.", location));
    }
    if (!found.stream().allMatch(FileInfo::isFile)) {
      throw new IOException(
          Text.format(
              "%s is a directory, and Tidemark commits only files. Write this format with"
                  + " another committer.",
              location));
    }
    return found;
  }

  /**
   * Waits for the directory's marker, and checks that the transaction is open. This is the last
   * step before a file appears, since the process may have paused at any earlier one.
   */
  private void awaitReserved(String location) throws IOException {
    startMarking(Locations.parent(location)).await();
    TransactionSpec covering = spec.covering(Locations.parent(location));
    markers.confirm(storage, covering, Locations.parent(location));
    watch.checkIsOpen();
    if (!covering.equals(spec)) {
      watchesOutsideByRoot
          .computeIfAbsent(covering.root(), root -> new TransactionWatch(storage, covering))
          .checkIsOpen();
    }
  }
}
