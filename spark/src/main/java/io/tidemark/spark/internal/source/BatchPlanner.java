package io.tidemark.spark.internal.source;

import static java.util.stream.Collectors.toSet;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.OriginNames;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.settings.SettingValues;
import io.tidemark.spark.internal.lineage.Lineage;
import io.tidemark.spark.internal.lineage.RowSet;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.roaringbitmap.RoaringBitmap;

/**
 * Chooses the rows of a stream's batch.
 *
 * <p>Guarantees: a batch delivers the rows of its files that no earlier batch or earlier file has
 * delivered. A replay delivers the rows that were noted for it, from whichever files hold them now.
 * Where a row might be repeated or skipped, the stream stops before it. "Streams" in docs/format.md
 * has the rules, and {@code StreamLineageTest} a sequence for each.
 */
final class BatchPlanner {
  private final Storage storage;
  private final Configuration conf;
  private final StreamOptions options;
  private final SourceLog log;
  private final LedgerNotes notes;
  private final PlainFiles plainFiles;

  /**
   * The entries of Spark's source log after {@code start}, up to and including {@code end}.
   *
   * @param isReplay whether the batch may have run before, in which case its sink may have its rows
   */
  record Batch(long start, long end, boolean isReplay) {}

  /**
   * The reader's options that say which rows a stream wants, and let it go on where it would stop.
   */
  record StreamOptions(boolean skipsChanges, boolean acceptsRepeats, NameFilter names) {
    static final String SKIP_CHANGES = "skipChangeCommits";

    static StreamOptions of(
        scala.collection.immutable.Map<String, String> given, Configuration conf)
        throws IOException {
      CaseInsensitiveStringMap options = new CaseInsensitiveStringMap(Scala.javaMap(given));
      return new StreamOptions(
          SettingValues.flag(SKIP_CHANGES, options.getOrDefault(SKIP_CHANGES, "false")),
          Setting.STREAM_READ_MERGED.in(conf),
          new NameFilter(options, conf));
    }
  }

  /** {@code directory} is the source's own in the checkpoint. */
  BatchPlanner(Storage storage, Configuration conf, String directory, StreamOptions options)
      throws IOException {
    this.storage = storage;
    this.conf = conf;
    this.options = options;
    this.log = new SourceLog(storage.io(), directory);
    this.notes = new LedgerNotes(storage, directory);
    this.plainFiles = new PlainFiles(storage, directory);
  }

  /**
   * The files to read, each with its rows. Unless those are simply the planned files, they are
   * noted in the checkpoint first.
   *
   * @param existing those of the batch's planned files that still exist. One may have been replaced
   *     and retained since.
   * @param isComplete whether that is all of them
   */
  List<FileRows> plan(Batch batch, List<FileInfo> existing, boolean isComplete, boolean isParquet)
      throws IOException {

    Optional<LedgerNotes.Note> noted = notes.beginBatch(batch);
    List<FileRows> selection;
    if (noted.isPresent()) {
      selection = replay(batch, noted.get(), existing, isParquet);
    } else if (isComplete && areNewAndAsLogged(batch, existing)) {
      // Spark's own log says all of such a batch, so a stream of appends needs no note.
      selection = existing.stream().map(FileRows::whole).toList();
    } else {
      selection = planAnew(batch, existing, isParquet);
    }
    plainFiles.note(isParquet ? existing : List.of());
    notes.markAsFollowed();
    return selection;
  }

  /**
   * A file with a plain name may have been written again since Spark listed it, which gives it
   * another id.
   */
  private boolean areNewAndAsLogged(Batch batch, List<FileInfo> files) throws IOException {
    if (files.stream()
        .anyMatch(
            file ->
                OriginNames.mayHoldOldRows(file.name())
                    || options.names().leavesOut(file.location()))) {
      return false;
    }
    return files.stream().noneMatch(file -> FileNames.mayRecur(file.name()))
        || idsOf(files).equals(idsOf(log.files(batch.start(), batch.end())));
  }

  private static Set<Long> idsOf(List<FileInfo> files) {
    return files.stream().map(OriginNames::idOf).collect(toSet());
  }

  private RowLocator locator(DeliveryLedger ledger, boolean isParquet) {
    return new RowLocator(
        storage, conf, isParquet, Optional.of(new RowLocator.Memory(plainFiles, ledger)));
  }

  private List<FileRows> planAnew(Batch batch, List<FileInfo> existing, boolean isParquet)
      throws IOException {
    DeliveryLedger ledger = notes.ledgerAt(batch.start(), log);
    RowLocator locator = locator(ledger, isParquet);
    // A replay with no note may have run as a plain batch, and delivered files that are gone
    // now. On a first run such a file delivers nothing: its rows come with the file that has
    // them now.
    Map<String, RowSet> delivered =
        batch.isReplay() ? goneFiles(batch, existing, ledger) : new TreeMap<>();
    boolean needsOtherFiles = !delivered.isEmpty();
    List<FileRows> selection = new ArrayList<>();
    RepeatCheck repeats = new RepeatCheck(storage, locator, ledger);
    List<FileInfo> newRowsFirst =
        existing.stream()
            .sorted(Comparator.comparing(file -> OriginNames.mayHoldOldRows(file.name())))
            .toList();
    for (FileContents file : locator.contentsOf(newRowsFirst)) {
      RowSet fresh = freshRows(file, ledger, repeats);
      if (!fresh.isEmpty()) {
        selection.add(file.select(fresh));
        RowSet ofDirectory = delivered.computeIfAbsent(file.directory(), key -> new RowSet());
        file.lineage().origins().stream()
            .filter(origin -> fresh.byOrigin().containsKey(origin.id()))
            .forEach(origin -> ofDirectory.add(origin, fresh.of(origin)));
      }
    }
    LedgerNotes.Note note = new LedgerNotes.Note(delivered, ledger);
    if (needsOtherFiles) {
      selection = find(note, locator);
    }
    if (!options.acceptsRepeats()) {
      repeats.run();
      repeats.requireUntouched(log, batch.isReplay() ? batch.end() : batch.start(), plainFiles);
    }
    notes.write(batch, note);
    return selection;
  }

  /** The rows of a file that the stream has not delivered, which are then entered in the ledger. */
  private RowSet freshRows(FileContents file, DeliveryLedger ledger, RepeatCheck repeats)
      throws IOException {
    String directory = file.directory();
    boolean isLeftOut = options.names().leavesOut(file.file().location());
    if (isLeftOut) {
      options.names().requireNoCleaning(file.file().location());
    }
    // A file that the filter takes is wanted whole, as in any other read.
    Predicate<String> isUnwanted =
        name ->
            isLeftOut
                && !OriginNames.mayHoldOldRows(name)
                && options.names().leavesOut(Locations.child(directory, name));
    ledger.expandAncestors(directory, file.lineage());
    RowSet fresh = new RowSet();
    for (Lineage.Origin origin : file.lineage().origins()) {
      Optional<DeliveryLedger.Delivery> earlier = ledger.find(directory, origin.id());
      if (earlier.isPresent()) {
        requireUnchanged(file, origin, earlier.get());
        fresh.add(origin, RoaringBitmap.andNot(earlier.get().withheld(), origin.deleted()));
        ledger.put(directory, origin.id(), earlier.get().withholdingOnly(origin.deleted()));
      } else if (repeats.holdsOnlyDeliveredRows(file, origin, isUnwanted)) {
        ledger.put(directory, origin.id(), DeliveryLedger.Delivery.whole(Lineage.Kind.NEW));
      } else if (isLeftOut && origin.kind() != Lineage.Kind.NEW) {
        throw NameFilter.stopWithoutLineage(file.file().location());
      } else if (!isUnwanted.test(origin.name())) {
        fresh.add(origin, origin.surviving());
        ledger.put(
            directory,
            origin.id(),
            new DeliveryLedger.Delivery(origin.deleted(), repeats.add(file, origin), false));
      }
    }
    return fresh;
  }

  private void requireUnchanged(
      FileContents file, Lineage.Origin origin, DeliveryLedger.Delivery earlier) {
    if (!options.skipsChanges() && !earlier.withheld().contains(origin.deleted())) {
      throw new IllegalStateException(
          Text.format(
              "A DELETE has taken rows that this stream has delivered out of the table, as %s shows. A stream cannot take rows back. Delete them from its output too, and go on with the reader's option %s=true, which still delivers every other row once.",
              file.file().location(), StreamOptions.SKIP_CHANGES));
    }
    if (!options.acceptsRepeats() && earlier.isInDoubt() && origin.isRestored()) {
      throw RepeatCheck.stop(
          Text.format(
              "A revert has brought rows back in %s, which had gone while a batch with them was cut short",
              file.file().location()));
    }
  }

  /** The planned files that no longer exist, which are entered in the ledger as delivered. */
  private Map<String, RowSet> goneFiles(Batch batch, List<FileInfo> existing, DeliveryLedger ledger)
      throws IOException {
    Set<String> present = existing.stream().map(FileInfo::location).collect(toSet());
    Map<String, RowSet> gone = new TreeMap<>();
    for (FileInfo file : log.files(batch.start(), batch.end())) {
      // Under Tidemark, a batch with a rewritten file has its note before it runs.
      if (!present.contains(file.location())
          && !(notes.wasFollowed() && OriginNames.mayHoldOldRows(file.name()))) {
        ledger.addWhole(file);
        gone.computeIfAbsent(Locations.parent(file.location()), key -> new RowSet())
            .addWhole(OriginNames.idOf(file));
      }
    }
    return gone;
  }

  private List<FileRows> replay(
      Batch batch, LedgerNotes.Note note, List<FileInfo> existing, boolean isParquet)
      throws IOException {
    DeliveryLedger ledger = note.ledger();
    RowLocator locator = locator(ledger, isParquet);
    boolean hasChanged = false;
    // As in stock Spark, a replay reads whatever a plain name holds now.
    for (FileContents file :
        locator.contentsOf(
            existing.stream()
                .filter(
                    file ->
                        FileNames.mayRecur(file.name())
                            && !options.names().leavesOut(file.location()))
                .toList())) {
      long origin = file.lineage().origins().get(0).id();
      if (ledger.find(file.directory(), origin).isEmpty()) {
        ledger.addWhole(file.file());
        note.delivered().computeIfAbsent(file.directory(), key -> new RowSet()).addWhole(origin);
        hasChanged = true;
      }
    }
    int doubts = ledger.countInDoubt();
    List<FileRows> selection = find(note, locator);
    if (hasChanged || ledger.countInDoubt() > doubts) {
      notes.write(batch, note);
    }
    return selection;
  }

  /**
   * Finds the rows of a replay. Rows that have left the table cannot be delivered, and nothing says
   * whether the sink has them from the first run. The ledger notes that doubt.
   */
  private static List<FileRows> find(LedgerNotes.Note note, RowLocator locator) throws IOException {
    List<FileRows> selection = new ArrayList<>();
    for (Map.Entry<String, RowSet> each : note.delivered().entrySet()) {
      RowLocator.Found found = locator.find(each.getKey(), each.getValue());
      selection.addAll(found.files());
      found.incompleteOrigins().forEach(origin -> note.ledger().doubt(each.getKey(), origin));
    }
    return selection;
  }
}
