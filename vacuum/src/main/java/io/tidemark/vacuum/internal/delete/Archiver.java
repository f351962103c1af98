package io.tidemark.vacuum.internal.delete;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.core.internal.history.ArchivedTransaction;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.StartedMarker;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.vacuum.Result.Reason;
import io.tidemark.vacuum.internal.transaction.StoreTime;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds transactions to their roots' {@link HistoryArchive}s as they are retired, and keeps those
 * small.
 *
 * <p>Guarantee: a transaction's row is written before any of its markers is deleted, and a merged
 * file before the files that it replaces ({@code HistoryRulesTest}). So a crash at any point loses
 * no row of the history.
 */
public record Archiver(Storage storage) {
  private static final Logger LOG = LoggerFactory.getLogger(Archiver.class);

  /**
   * A larger file is never merged again, so what a merge rewrites does not grow with the archive.
   */
  private static final int SMALL_BYTES = 256 << 10;

  private static final int MIN_MERGED = 16;
  private static final int MAX_MERGED = 1024;

  /**
   * A transaction whose markers are about to go.
   *
   * @param started its root's marker, which alone says who ran an aborted job
   */
  public record Retired(Decision decision, @Nullable FileInfo started, StoreTime now) {}

  /**
   * Returns the sequences whose markers must stay, since their rows could not be written.
   *
   * @param emptied directories that are about to be removed, which an archive must not keep
   */
  Set<DeleteSequence> archive(List<DeleteSequence> sequences, Set<String> emptied, Report report)
      throws IOException {
    Map<String, List<DeleteSequence>> byRoot = new TreeMap<>();
    for (DeleteSequence sequence : sequences) {
      sequence
          .retired
          .map(each -> each.decision().key().root())
          .filter(root -> !emptied.contains(root))
          .ifPresent(root -> byRoot.computeIfAbsent(root, key -> new ArrayList<>()).add(sequence));
    }
    return storage
        .parallel()
        .map(byRoot.entrySet(), each -> unarchived(each.getKey(), each.getValue(), report))
        .stream()
        .flatMap(List::stream)
        .collect(toSet());
  }

  /**
   * For an explicit vacuum, which may have nothing to retire: merges small files, and plans to
   * delete the expired.
   */
  public DeletePlan tidy(String root, StoreTime now, boolean isDryRun) throws IOException {
    HistoryArchive archive = new HistoryArchive(storage, root);
    List<HistoryArchive.Part> parts = archive.list();
    if (!isDryRun) {
      delete(addAndMerge(archive, parts, List.of(), now));
    }
    DeleteSequence deletes = new DeleteSequence();
    List<FileInfo> expired = expired(parts, now);
    deletes.addAll(expired, Reason.MARKER);
    return new DeletePlan(
        storage.stopwatch(),
        List.of(deletes),
        expired.size() == parts.size() ? List.of(archive.directory()) : List.of());
  }

  /**
   * Adds the row of a write that was skipped. A table may get nothing but such writes, and so no
   * vacuum, which is why this keeps the archive small too.
   */
  public void addSkipped(String root, ArchivedTransaction row) throws IOException {
    HistoryArchive archive = new HistoryArchive(storage, root);
    List<HistoryArchive.Part> parts = archive.list();
    // This machine's clock may be ahead. The store's has at least reached its newest file's time.
    long nowMs = parts.stream().mapToLong(part -> part.file().modifiedMs()).max().orElse(0);
    addAndTidy(archive, parts, List.of(row), new StoreTime(nowMs));
  }

  private List<DeleteSequence> unarchived(
      String root, List<DeleteSequence> sequences, Report report) {
    try {
      add(
          new HistoryArchive(storage, root),
          sequences.stream().flatMap(each -> each.retired.stream()).toList());
      return List.of();
    } catch (IOException e) {
      // These two do not pass by themselves, and markers that pile up would slow every read.
      boolean isLasting = e instanceof AccessDeniedException || ClientErrors.isOutOfSpace(e);
      report.warn(
          "Could not write to %s, so %s: %s"
              .formatted(
                  Locations.forPeople(Locations.child(root, FileNames.ARCHIVE)),
                  isLasting
                      ? "the history will lack the transactions that are retired now"
                      : "old markers stay for the next vacuum",
                  e.getMessage()));
      return isLasting ? List.of() : sequences;
    }
  }

  private void add(HistoryArchive archive, List<Retired> retired) throws IOException {
    StoreTime now = retired.get(0).now();
    List<ArchivedTransaction> rows =
        storage.parallel().map(retired, this::rowOf).stream()
            .filter(row -> row.expiresMs() > now.ms())
            .toList();
    if (rows.isEmpty()) {
      return;
    }
    List<HistoryArchive.Part> parts = archive.list();
    // A directory in which jobs have only failed must end as if they had never run.
    if (!parts.isEmpty()
        || rows.stream().anyMatch(row -> row.ending() == ArchivedTransaction.Ending.COMMITTED)) {
      addAndTidy(archive, parts, rows, now);
    }
  }

  private void addAndTidy(
      HistoryArchive archive,
      List<HistoryArchive.Part> parts,
      List<ArchivedTransaction> rows,
      StoreTime now)
      throws IOException {
    List<FileInfo> needless = new ArrayList<>(addAndMerge(archive, parts, rows, now));
    needless.addAll(expired(parts, now));
    delete(needless);
  }

  /**
   * Writes the new rows, together with those of the small files if there are many. Returns the
   * files that it has merged.
   */
  private List<FileInfo> addAndMerge(
      HistoryArchive archive,
      List<HistoryArchive.Part> parts,
      List<ArchivedTransaction> fresh,
      StoreTime now)
      throws IOException {
    List<HistoryArchive.Part> small =
        parts.stream()
            .filter(part -> part.file().length() < SMALL_BYTES && part.expiresMs() > now.ms())
            .limit(MAX_MERGED)
            .toList();
    List<ArchivedTransaction> rows = new ArrayList<>(fresh);
    List<FileInfo> merged = new ArrayList<>();
    if (small.size() >= Math.max(2, storage.environment().threshold(MIN_MERGED))) {
      Iterator<Optional<List<ArchivedTransaction>>> contents =
          storage.parallel().map(small, archive::read).iterator();
      for (HistoryArchive.Part part : small) {
        Optional<List<ArchivedTransaction>> content = contents.next();
        content.ifPresent(rows::addAll);
        content.ifPresent(read -> merged.add(part.file()));
      }
    }
    rows.removeIf(row -> row.expiresMs() <= now.ms());
    if (!rows.isEmpty()) {
      archive.add(rows);
    }
    return merged;
  }

  private static List<FileInfo> expired(List<HistoryArchive.Part> parts, StoreTime now) {
    return parts.stream()
        .filter(part -> part.expiresMs() <= now.ms())
        .map(HistoryArchive.Part::file)
        .toList();
  }

  private void delete(List<FileInfo> needless) {
    try {
      new Deleter(storage)
          .delete(needless.stream().map(FileInfo::location).toList(), Reason.MARKER, List.of());
    } catch (IOException e) {
      LOG.info(
          "Old files of an archive stay for the next vacuum: {}", Text.printable(e.toString()));
    }
  }

  private ArchivedTransaction rowOf(Retired retired) throws IOException {
    CommitRecord record = retired.decision().record();
    FileInfo started = retired.started();
    CommitInfo commitInfo = record.commitInfo();
    if (!record.isCommitted() && started != null) {
      try {
        commitInfo =
            storage
                .markerStore()
                .readStarted(started)
                .map(StartedMarker::commitInfo)
                .orElse(commitInfo);
      } catch (CorruptMarkerException e) {
        LOG.debug("The history will not say who ran an aborted job", e);
      }
    }
    return ArchivedTransaction.of(retired.decision(), commitInfo);
  }
}
