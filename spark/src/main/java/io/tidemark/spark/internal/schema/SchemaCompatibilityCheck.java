package io.tidemark.spark.internal.schema;

import io.tidemark.commit.internal.FileLayout;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.io.EndOfListing;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.listing.SchemaOnlyFiles;
import io.tidemark.spark.internal.read.Formats;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that the files of a write by path can be read together with those that are there. It
 * usually costs one listing and one footer. It objects only if a snapshot shows files that conflict
 * with the new ones and none that agrees, so whatever is in doubt is allowed.
 */
public final class SchemaCompatibilityCheck {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaCompatibilityCheck.class);

  private static final int MAX_FOOTERS = 16;

  private final Storage storage;
  private final SparkSession session;
  private final InsertIntoHadoopFsRelationCommand insert;
  private final String output;

  /** A file as this write would name it. */
  private final String example;

  private final String table;
  private final FileLayout layout;

  private boolean hasSampledOutput;
  private @Nullable FileInfo outputSample;

  public SchemaCompatibilityCheck(
      Storage storage,
      SparkSession session,
      InsertIntoHadoopFsRelationCommand insert,
      String output) {
    this.storage = storage;
    this.session = session;
    this.insert = insert;
    this.output = output;
    this.table = Locations.anchor(output);
    String directory = output;
    for (Attribute column : Scala.list(insert.partitionColumns())) {
      String partition = ExternalCatalogUtils.getPartitionPathString(column.name(), "0");
      directory = Locations.child(directory, partition);
    }
    String format = Formats.shortName(insert.fileFormat());
    this.example = Locations.child(directory, "part-0." + (format.equals("text") ? "txt" : format));
    this.layout = FileLayout.of(example);
  }

  /**
   * Why the new files would not fit, with the remedy. The files in the {@code replaced} directories
   * do not count.
   */
  public Optional<String> conflict(Set<String> replaced) throws IOException {
    if (layout.format().isEmpty()) {
      return Optional.empty(); // The format's files are not known by their extension.
    }
    Predicate<FileInfo> counts =
        file -> isOfTheTable(file) && !replaced.contains(Locations.parent(file.location()));
    try {
      // The output's own files come first: table=orders and table=users may be tables of their own.
      String compared = output;
      FileInfo sample = replaced.isEmpty() ? outputSample() : sampleOf(output, counts);
      if (sample == null && !output.equals(table)) {
        compared = table;
        sample = sampleOf(table, counts);
      }
      if (sample == null || conflictWith(sample).isEmpty()) {
        return Optional.empty();
      }
      // The sample may be uncommitted, or an exception among the files, so a snapshot decides.
      List<FileInfo> visible = Selection.tree(compared).snapshot(storage).files();
      String message =
          "%s, so the directory could not be read as one table; write as the other jobs did, or to another directory, or set %s=false";
      return conflictWithAll(visible.stream().filter(counts).toList())
          .map(conflict -> message.formatted(conflict, Setting.SCHEMA_CHECK));
    } catch (AccessDeniedException writerMayNotRead) {
      return Optional.empty();
    }
  }

  /**
   * Whether the output is known to hold data, and so to be a directory. An append's {@link
   * #conflict} needs the same listing, so this costs it no request.
   */
  public boolean findsData() throws IOException {
    return !layout.format().isEmpty() && outputSample() != null;
  }

  private synchronized @Nullable FileInfo outputSample() throws IOException {
    if (!hasSampledOutput) {
      outputSample = sampleOf(output, this::isOfTheTable);
      hasSampledOutput = true;
    }
    return outputSample;
  }

  /** The first file that counts, whether or not it is committed. */
  private @Nullable FileInfo sampleOf(String directory, Predicate<FileInfo> counts)
      throws IOException {
    List<FileInfo> found = new ArrayList<>();
    try {
      listPartitions(
          directory,
          file -> {
            if (counts.test(file)) {
              found.add(file);
              throw new EndOfListing();
            }
          });
      return null;
    } catch (EndOfListing expected) {
      return found.get(0);
    }
  }

  /**
   * Lists a directory and its partitions. Other subdirectories hold other tables, or no data, and
   * may be of any size.
   */
  private void listPartitions(String directory, Consumer<FileInfo> consumer) throws IOException {
    if (storage.io().hasFlatListing(directory)) {
      // A busy table has pages of markers, which sort before its data. So the listing first
      // skips to where the files of a write like this one would be.
      String usual = Locations.relative(directory, example);
      String start = usual.contains("=") ? usual.substring(0, usual.indexOf('=') + 1) : "part-";
      storage.io().listRange(directory, start, consumer);
      storage.io().listPrefix(directory, name -> !name.contains("="), consumer);
      return;
    }
    for (FileInfo entry : storage.io().listDirectory(directory)) {
      consumer.accept(entry);
      if (entry.kind() == FileInfo.Kind.DIRECTORY && entry.name().contains("=")) {
        listPartitions(entry.location(), consumer);
      }
    }
  }

  private Optional<String> conflictWithAll(List<FileInfo> files) {
    List<FileInfo> alike =
        files.stream().filter(file -> layout.fits(FileLayout.of(file.location()))).toList();
    if (alike.isEmpty()) {
      Configuration conf = session.sessionState().newHadoopConfWithOptions(insert.options());
      return files.stream()
          // In a partition, even a file without rows takes part in Spark's partition discovery.
          .filter(
              file ->
                  !Locations.isAnchor(Locations.parent(file.location()))
                      || !SchemaOnlyFiles.include(file, conf))
          .findFirst()
          .flatMap(this::conflictWith);
    }
    Optional<String> conflict = Optional.empty();
    int footers = Math.min(alike.size(), MAX_FOOTERS);
    for (int i = 0; i < footers; i++) {
      conflict = conflictWith(alike.get((int) ((long) i * alike.size() / footers)));
      if (conflict.isEmpty()) {
        break;
      }
    }
    return conflict;
  }

  private Optional<String> conflictWith(FileInfo file) {
    FileLayout theirs = FileLayout.of(file.location());
    if (!layout.fits(theirs)) {
      return Optional.of(
          "it writes %s, but %s holds %s, such as %s"
              .formatted(layout.describe(), table, theirs.describe(), file.location()));
    }
    return schemaOf(file)
        .flatMap(stored -> ColumnTypes.conflict(dataColumns(), stored))
        .map(conflict -> conflict + " in " + file.location());
  }

  /** Readers take a partition column from the directory's name, whatever a file holds. */
  private StructType dataColumns() {
    List<StructField> columns = new ArrayList<>(List.of(insert.query().schema().fields()));
    columns.removeIf(
        field -> layout.partitionColumns().contains(field.name().toLowerCase(Locale.ROOT)));
    return new StructType(columns.toArray(StructField[]::new));
  }

  private Optional<StructType> schemaOf(FileInfo file) {
    if (!layout.describesItself()) {
      return Optional.empty();
    }
    try {
      Path path = new Path(file.location());
      FileStatus status = new FileStatus(file.length(), false, 1, 0, file.modifiedMs(), path);
      return Scala.optional(
          SchemaInference.infer(
              session, insert.fileFormat(), Scala.map(Map.of()), List.of(status)));
    } catch (
        Exception
            e) { // The file may be unfinished, deleted by now, or not for this writer to read.
      LOG.debug("Could not read the schema of {}", Text.printable(file.location()), e);
      return Optional.empty();
    }
  }

  /** A text file that no engine has named may be a note or a schema beside the data. */
  private boolean isOfTheTable(FileInfo file) {
    FileLayout theirs = FileLayout.of(file.location());
    return file.isFile()
        && file.length() > 0
        && Locations.anchor(Locations.parent(file.location())).equals(table)
        && !Locations.isHiddenName(file.name())
        && (theirs.describesItself()
            || (!theirs.format().isEmpty() && file.name().startsWith("part-")));
  }
}
