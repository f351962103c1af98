package io.tidemark.spark.internal.write;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.HandOver;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.spark.internal.catalog.OccupiedDirectories;
import io.tidemark.spark.internal.shim.Scala;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.CommitDeniedException;
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage;
import org.apache.spark.internal.io.FileNameSpec;
import org.apache.spark.scheduler.OutputCommitCoordinator;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/**
 * One task attempt of a write. It names each file with the transaction's tag and the attempt's id,
 * and reports the files to the driver. It commits nothing.
 */
final class TaskAttemptWrite {
  /** By transaction, the size of a file that a task of this executor has just written. */
  private static final Cache<String, Long> RECENT_FILE_SIZES =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();

  private final Setup setup;
  private final Configuration conf;
  private final TaskContext attempt = TaskContext.get();
  private final boolean isSpeculationOn =
      SparkEnv.get().conf().getBoolean("spark.speculation", false);
  private final String baseName;
  private final TaskWriter writer;
  private final TaskFiles places;

  /**
   * What the driver tells each task.
   *
   * @param rewritesRows whether the rows come from the table itself, which the files' names then
   *     show
   * @param customLocations the directories of the partitions that are not in the usual place
   */
  record Setup(
      TransactionSpec spec,
      boolean directWrite,
      boolean rewritesRows,
      Map<String, String> customLocations,
      OccupiedDirectories occupied,
      HandOver handOver,
      HandOverBudget budget)
      implements Serializable {}

  /** What a task tells the driver. */
  record Report(WrittenFiles files, boolean mayHaveOtherAttempts, int stageAttempt)
      implements Serializable {

    /**
     * Task results go through {@code spark.serializer}. Kryo cannot write a record, and may be set
     * to refuse any class that Spark has not registered. So a message holds only a tuple of arrays.
     *
     * @param rows has one element, which may be set until the task's result is sent
     */
    TaskCommitMessage toMessage(long[] rows) {
      return new TaskCommitMessage(new Tuple2<>(SerializationUtils.serialize(this), rows));
    }

    static Report in(TaskCommitMessage message) throws IOException, ClassNotFoundException {
      Tuple2<?, ?> parts = (Tuple2<?, ?>) message.obj();
      // Read here, since a library would look for the classes in Spark's own class loader.
      Report report =
          (Report)
              new ObjectInputStream(new ByteArrayInputStream((byte[]) parts._1())).readObject();
      report.files().countRows(((long[]) parts._2())[0]);
      return report;
    }
  }

  TaskAttemptWrite(Setup setup, TaskAttemptContext context) {
    this.setup = setup;
    this.conf = context.getConfiguration();
    int task = context.getTaskAttemptID().getTaskID().getId();
    this.baseName =
        conf.get("mapreduce.output.basename", "part") + String.format(Locale.ROOT, "-%05d", task);
    String attemptId = Long.toString(attempt.taskAttemptId());
    HandOver handOver =
        setup
            .handOver()
            .withShare(
                setup.budget().shareOfOneAmong(attempt.numPartitions()),
                requireNonNullElse(RECENT_FILE_SIZES.getIfPresent(setup.spec().id()), 0L));
    this.writer =
        new TaskWriter(
            Storage.ofTask(conf), setup.spec(), attemptId, DirectoryMarkers.SHARED, handOver);
    this.places = new TaskFiles(writer, conf, setup.directWrite());
  }

  /** The path for a file in a partition of the output. An empty partition is the output itself. */
  String newFile(String partition, FileNameSpec name) {
    setup.occupied().refuseNewPartition(partition);
    String custom = setup.customLocations().get(partition);
    try {
      return custom == null
          ? place(Locations.child(setup.spec().output(), partition), name)
          : newFileAt(new Path(custom), name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The path for a file in a partition that has a custom location. */
  String newFileAt(Path directory, FileNameSpec name) {
    try {
      return place(Locations.qualify(directory, conf), name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  TaskCommitMessage finish() {
    try {
      WrittenFiles files = writer.finish();
      files.directories().stream()
          .flatMap(directory -> files.in(directory).values().stream())
          .min(Long::compare)
          .ifPresent(size -> RECENT_FILE_SIZES.put(setup.spec().id(), size));
      if (isSpeculationOn) {
        claimPartition();
      }
      // Spark counts the rows after this call, and sends the report later still.
      long[] rows = {0};
      attempt.addTaskCompletionListener(
          (TaskCompletionListener)
              ended -> rows[0] = ended.taskMetrics().outputMetrics().recordsWritten());
      boolean isRetry = attempt.attemptNumber() > 0 || attempt.stageAttemptNumber() > 0;
      return new Report(files, isRetry || isSpeculationOn, attempt.stageAttemptNumber())
          .toMessage(rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      places.close();
    }
  }

  void abort() {
    places.close();
    writer.abort();
  }

  private String place(String directory, FileNameSpec spec) throws IOException {
    String tag = writer.tag(directory);
    // The suffix stays last, because Spark reads the bucket number from it.
    String name =
        spec.prefix()
            + baseName
            + (setup.rewritesRows() ? FileNames.rewritten(tag) : tag)
            + spec.suffix();
    // Spark asks for a file without a row only in the first task of an unpartitioned write.
    boolean getsRows = attempt.partitionId() != 0 || !directory.equals(setup.spec().output());
    return places.place(directory, name, getsRows);
  }

  /**
   * Asks Spark whether this attempt is the first to finish its partition. Correctness does not rest
   * on the answer, since the commit record lists the files of one attempt only. But an attempt that
   * is refused can delete its own files at once.
   */
  private void claimPartition() {
    int stage = attempt.stageId();
    int partition = attempt.partitionId();
    int number = attempt.attemptNumber();
    OutputCommitCoordinator coordinator = SparkEnv.get().outputCommitCoordinator();
    if (!coordinator.canCommit(stage, attempt.stageAttemptNumber(), partition, number)) {
      throw Scala.rethrow(
          new CommitDeniedException("Another attempt finished first", stage, partition, number));
    }
  }
}
