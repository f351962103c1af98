package io.tidemark.spark.internal.listing;

import io.tidemark.commit.internal.Reads;
import io.tidemark.core.internal.Environment;
import io.tidemark.core.internal.Locations;
import io.tidemark.spark.internal.shim.Scala;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.execution.datasources.PartitionSpec;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.collection.mutable.LinkedHashMap;
import scala.collection.mutable.LinkedHashSet;

/** Spark's index, with its partition discovery and pruning, over files that Spark did not list. */
public final class SnapshotFileIndex extends InMemoryFileIndex {
  private final FileSource source;
  private final Option<PartitionSpec> givenPartitions;
  private @Nullable Contents contents;
  private volatile long refreshedMs;

  /** What is derived from one listing. */
  private static final class Contents {
    final ListedFiles listed;
    final LinkedHashMap<Path, FileStatus> files = new LinkedHashMap<>();
    final Map<Path, FileStatus[]> byDirectory;
    @Nullable PartitionSpec partitions;

    Contents(ListedFiles listed) {
      this.listed = listed;
      this.byDirectory = Scala.map(listed.byDirectory());
      for (FileStatus[] directory : listed.byDirectory().values()) {
        for (FileStatus file : directory) {
          files.update(file.getPath(), file);
        }
      }
    }
  }

  /** {@code schema} gives the types of discovered partition columns. */
  public SnapshotFileIndex(
      SparkSession session,
      FileSource source,
      Map<String, String> options,
      Option<StructType> schema,
      Option<PartitionSpec> givenPartitions) {
    super(
        session,
        Scala.seq(List.of()),
        options,
        schema,
        NoopCache$.MODULE$,
        givenPartitions,
        Option.empty());
    this.source = source;
    this.givenPartitions = givenPartitions;
  }

  /** Static, so that every public method of an instance is an override, as start-up checks. */
  public static Option<PartitionSpec> givenPartitions(SnapshotFileIndex index) {
    return index.givenPartitions;
  }

  /** What a scan with these filters reads. */
  public static Optional<Reads.Read> read(
      SnapshotFileIndex index, Seq<Expression> partitionFilters) {
    synchronized (index) {
      return index
          .contents()
          .listed
          .view()
          .map(
              view -> {
                Set<String> scanned = new HashSet<>();
                for (PartitionDirectory partition :
                    Scala.list(index.listFiles(partitionFilters, Scala.seq(List.of())))) {
                  Scala.list(partition.files())
                      .forEach(file -> scanned.add(Locations.parent(Locations.of(file.getPath()))));
                }
                return new Reads.Read(view, scanned);
              });
    }
  }

  /** When it last gave up a snapshot for another. */
  public static long refreshedMs(SnapshotFileIndex index) {
    return index.refreshedMs;
  }

  @Override
  public Seq<Path> rootPaths() {
    // The superclass's constructor asks before there is a source.
    return Scala.seq(source == null ? List.of() : source.roots());
  }

  /** Only the superclass's constructor calls this. */
  @Override
  public LinkedHashSet<FileStatus> listLeafFiles(Seq<Path> paths) {
    return new LinkedHashSet<>();
  }

  @Override
  public LinkedHashMap<Path, FileStatus> leafFiles() {
    return contents().files;
  }

  @Override
  public Map<Path, FileStatus[]> leafDirToChildrenFiles() {
    return contents().byDirectory;
  }

  @Override
  public synchronized PartitionSpec partitionSpec() {
    Contents current = contents();
    if (current.partitions == null) {
      current.partitions =
          source
              .partitions()
              .or(() -> Scala.optional(givenPartitions))
              .orElseGet(this::inferPartitioning);
    }
    return current.partitions;
  }

  /** Locked, like {@link #refresh}, so that one scan never mixes two snapshots. */
  @Override
  public synchronized Seq<PartitionDirectory> listFiles(
      Seq<Expression> partitionFilters, Seq<Expression> dataFilters) {
    contents()
        .listed
        .refusal()
        .ifPresent(
            refusal -> {
              throw Scala.rethrow(refusal);
            });
    return super.listFiles(partitionFilters, dataFilters);
  }

  @Override
  public long sizeInBytes() {
    return source.estimatedBytes().orElseGet(super::sizeInBytes);
  }

  @Override
  public synchronized void refresh() {
    source.refresh();
    refreshedMs = Environment.system().wallMs();
    contents = null;
  }

  private synchronized Contents contents() {
    if (contents == null) {
      contents = new Contents(source.files());
    }
    return contents;
  }
}
