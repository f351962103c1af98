package io.tidemark.spark.internal.optimize;

import static java.util.stream.Collectors.toCollection;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.settings.CommitInfoSettings;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.read.internal.listing.ListedDirectory;
import io.tidemark.read.internal.snapshot.OtherLogs;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.spark.internal.PathFilters;
import io.tidemark.spark.internal.listing.StreamLogs;
import io.tidemark.spark.internal.rewrite.OutputNames;
import io.tidemark.spark.internal.rewrite.RewriteInput;
import io.tidemark.spark.internal.rewrite.RewrittenFile;
import io.tidemark.spark.internal.write.SparkJobs;
import io.tidemark.table.FileCount;
import io.tidemark.vacuum.internal.UnfinishedCommits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathFilter;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;

/**
 * Merges a target's small files in one transaction, which removes exactly the files that it has
 * read.
 */
public final class Optimization {

  private final SparkSession session;
  private final JavaSparkContext spark;
  private final String top;
  private final Optional<CatalogTable> table;
  private final Configuration conf;
  private final WriteContext context;
  private final long fileSize;
  private final LeftAlone leftAlone = new LeftAlone();

  /**
   * What an OPTIMIZE has done.
   *
   * @param transaction empty if there was nothing to merge
   * @param leftAlone the small files that could not be merged, each with the reason
   */
  public record Merged(
      Optional<String> transaction, FileCount removed, FileCount added, List<String> leftAlone) {}

  /**
   * The files cannot be merged safely, and nothing was changed. The message completes "Cannot
   * optimize t: ...".
   */
  public static final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    Refusal(String why) {
      super(why);
    }
  }

  public Optimization(
      SparkSession session, String top, Optional<CatalogTable> table, Configuration conf) {
    this.session = session;
    this.spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    this.top = top;
    this.table = table;
    this.conf = conf;
    this.context = WriteContext.of(conf);
    this.fileSize = Setting.OPTIMIZE_FILE_SIZE.in(conf);
  }

  /**
   * Merges the small files of the partitions that match.
   *
   * @throws CommitFailedException if it gives way to another transaction, and so has changed
   *     nothing
   */
  public Merged run(Optional<String> predicate) throws IOException {
    try {
      return optimize(predicate);
    } catch (Exception e) { // Scala throws SparkException without declaring it.
      if (!(e instanceof SparkException) || !ClientErrors.tellOfMissingFile(e)) {
        throw e;
      }
      CommitFailedException failure =
          new CommitFailedException(
              "",
              Text.format(
                  "The OPTIMIZE of %s gave way, and nothing was changed: a file that it was to merge was replaced or deleted while it ran. It can be run again.",
                  top));
      failure.initCause(e);
      throw failure;
    }
  }

  private Merged optimize(Optional<String> predicate) throws IOException {
    Mergers mergers = table.isPresent() ? Mergers.of(session, table.get()) : Mergers.BY_PATH;
    OptimizeScope scope = OptimizeScope.of(session, context.storage(), top, table, predicate);
    refuseOthersFiles(scope.snapshot());
    List<SmallFile> files = inspect(mergers, candidates(scope));
    if (SmallFile.bins(files, fileSize).isEmpty()) {
      if (!scope.snapshot().replaced().isEmpty()) {
        UnfinishedCommits.finishAllIn(context.storage(), top);
      }
      return nothingMerged();
    }
    return merge(scope.snapshot(), mergers, files);
  }

  private Merged nothingMerged() {
    return new Merged(
        Optional.empty(), new FileCount(0, 0), new FileCount(0, 0), leftAlone.lines());
  }

  /** Those of the files that can be merged. */
  private List<SmallFile> inspect(Mergers mergers, List<RewriteInput> inputs) throws Refusal {
    List<Inspection> found = Inspection.of(spark, mergers, inputs, conf);
    if (!found.isEmpty() && found.stream().allMatch(each -> each.format().isEmpty())) {
      String hint = ", and only a table's options say how to read other formats. Name the table";
      throw new Refusal(
          inputs.get(0).location()
              + " is not Parquet, ORC or Avro"
              + (table.isPresent() ? "" : hint));
    }
    List<SmallFile> files = new ArrayList<>();
    for (int i = 0; i < inputs.size(); i++) {
      String obstacle = found.get(i).obstacle();
      if (obstacle == null) {
        files.add(new SmallFile(inputs.get(i), i, found.get(i), null));
      } else {
        leftAlone.add(inputs.get(i).location(), obstacle);
      }
    }
    return files;
  }

  /** The small files that have a small neighbour, in the order in which they were written. */
  private List<RewriteInput> candidates(OptimizeScope scope) throws IOException {
    PathFilter usersFilter = PathFilters.usersFilter(conf);
    List<RewriteInput> all = new ArrayList<>();
    for (String directory : new TreeSet<>(scope.chosen())) {
      List<FileInfo> small =
          scope.snapshot().filesByDirectory().getOrDefault(directory, List.of()).stream()
              .filter(file -> SmallFile.isSmall(file.length(), fileSize))
              .toList();
      for (FileInfo file : small) {
        if (table.isEmpty() && OutputNames.isOfSparksBucket(file.name())) {
          throw new Refusal(
              "it holds buckets, and only their table says how they are sorted. Name the table");
        }
        if (table.isEmpty() && OutputNames.mayBeOfHivesBucket(file.name())) {
          throw new Refusal(
              "Hive may tell a bucket by the name of "
                  + file.location()
                  + ", which a merge changes. Name the table");
        }
        requireSeen(file.location(), usersFilter);
      }
      if (small.size() > 1) {
        WriteOrder.sort(scope.snapshot(), directory, small)
            .forEach(file -> all.add(RewriteInput.of(file)));
      }
    }
    return all;
  }

  private static void requireSeen(String file, PathFilter usersFilter) throws Refusal {
    if (!usersFilter.accept(new Path(file))) {
      throw new Refusal("the session's path filter hides " + file + ", and a merge changes names");
    }
  }

  private void refuseOthersFiles(ResolvedSnapshot snapshot) throws IOException {
    Storage storage = context.storage();
    for (ListedDirectory directory : snapshot.listing().directories()) {
      Optional<String> format =
          OtherLogs.tableAt(directory, storage.io()).map(OtherLogs.Table::format);
      if (format.isPresent()) {
        throw new Refusal(
            "%s is a table of %s, which has maintenance of its own"
                .formatted(directory.location(), format.get()));
      }
      if (StreamLogs.rules(storage.io(), snapshot, directory.location())) {
        throw new Refusal(
            directory.location()
                + " is the output of Spark's file sink, whose log names each file. Use the tidemark sink");
      }
    }
    OtherLogs.refuseWriteToStream(storage, top, List.of());
  }

  private Merged merge(ResolvedSnapshot snapshot, Mergers mergers, List<SmallFile> files)
      throws IOException {
    Set<String> directories =
        SmallFile.bins(files, fileSize).stream()
            .map(bin -> bin.get(0).input().directory())
            .collect(toCollection(TreeSet::new));
    CommitInfo commitInfo =
        CommitInfoSettings.commitInfo(conf, CommitInfo.OPTIMIZE, top).withKey(null);
    Operation swap = new Operation.Swap(snapshot, List.of(), directories);
    WriteJob job =
        SparkJobs.begin(
            context, new WriteRequest(top, context.storage().newId(), swap, commitInfo));
    MergePasses passes = new MergePasses(spark, mergers, conf, leftAlone);
    try {
      passes.run(
          job,
          snapshot,
          files.stream().filter(file -> directories.contains(file.input().directory())).toList());
      PathFilter usersFilter = PathFilters.usersFilter(conf);
      for (RewrittenFile merged : passes.added()) {
        requireSeen(merged.location(), usersFilter);
      }
    } catch (Exception e) { // Scala throws SparkException without declaring it.
      SparkJobs.abort(job);
      throw e;
    }
    SparkJobs.endTasks(job);
    List<FileInfo> removed = passes.removed();
    if (removed.isEmpty()) {
      job.abort("none of its files could be merged");
      return nothingMerged();
    }
    job.swapping(removed);
    SparkJobs.commit(job, RewrittenFile.asWritten(passes.added()), /* attemptsMayBeLost= */ true);
    return new Merged(
        Optional.of(job.spec().id()),
        new FileCount(removed.size(), removed.stream().mapToLong(FileInfo::length).sum()),
        new FileCount(
            passes.added().size(), passes.added().stream().mapToLong(RewrittenFile::length).sum()),
        leftAlone.lines());
  }
}
