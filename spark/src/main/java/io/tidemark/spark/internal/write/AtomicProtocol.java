package io.tidemark.spark.internal.write;

import static java.util.Objects.requireNonNull;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Text;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.internal.io.FileCommitProtocol;
import org.apache.spark.internal.io.FileNameSpec;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Routes the calls of Spark's commit protocol to a {@link DriverWrite} on the driver, and to a
 * {@link TaskAttemptWrite} in each task. A task gets a serialized copy of this object, made after
 * {@link #setupJob}.
 */
public final class AtomicProtocol extends FileCommitProtocol implements Serializable {
  private static final long serialVersionUID = 1;

  /** Set for a write that needs no file without rows, which Spark leaves to tell the schema. */
  public static final String OMIT_EMPTY_FILE = "tidemark.internal.omit-empty-file";

  private final String path;
  private final boolean isDynamicOverwrite;
  private final transient List<String> deletedByStock = new ArrayList<>();
  private final transient IdentityHashMap<TaskCommitMessage, TaskAttemptWrite.Report> reports =
      new IdentityHashMap<>();
  private TaskAttemptWrite.@Nullable Setup setup;
  private transient @Nullable DriverWrite job;
  private transient @Nullable TaskAttemptWrite task;

  public AtomicProtocol(String path, boolean isDynamicOverwrite) {
    this.path = path;
    this.isDynamicOverwrite = isDynamicOverwrite;
  }

  /** Spark calls this before an overwrite. It only notes the tree, which the commit replaces. */
  @Override
  public boolean deleteWithJob(FileSystem fs, Path tree, boolean recursive) {

    deletedByStock.add(Locations.of(fs.makeQualified(tree)));
    return true;
  }

  @Override
  public void setupJob(JobContext context) {
    try {
      job = new DriverWrite(context.getConfiguration(), path, isDynamicOverwrite, deletedByStock);
    } catch (IOException e) {
      throw cannotStart(e);
    }
    setup = job.forTasks();
  }

  @Override
  public void onTaskCommit(TaskCommitMessage message) {
    requireNonNull(job).taskFinished(reportIn(message));
  }

  @Override
  public void commitJob(JobContext context, Seq<TaskCommitMessage> messages) {
    requireNonNull(job).commit(Scala.list(messages).stream().map(this::reportIn).toList());
  }

  @Override
  public void abortJob(JobContext context) {
    try {
      if (job != null) {
        job.abort();
      }
    } catch (IOException refusal) {
      throw cannotStart(refusal);
    }
  }

  @Override
  public void setupTask(TaskAttemptContext context) {
    task = new TaskAttemptWrite(requireNonNull(setup), context);
  }

  @Override
  public String newTaskTempFile(TaskAttemptContext context, Option<String> dir, FileNameSpec name) {
    return requireNonNull(task).newFile(dir.isDefined() ? dir.get() : "", name);
  }

  @Override
  public String newTaskTempFileAbsPath(TaskAttemptContext context, String dir, FileNameSpec name) {
    return requireNonNull(task).newFileAt(new Path(dir), name);
  }

  @Override
  @SuppressWarnings("deprecation") // Abstract until Spark 4.1.
  public String newTaskTempFile(TaskAttemptContext task, Option<String> dir, String extension) {
    return newTaskTempFile(task, dir, new FileNameSpec("", extension));
  }

  @Override
  @SuppressWarnings("deprecation") // Abstract until Spark 4.1.
  public String newTaskTempFileAbsPath(TaskAttemptContext task, String dir, String extension) {
    return newTaskTempFileAbsPath(task, dir, new FileNameSpec("", extension));
  }

  @Override
  public TaskCommitMessage commitTask(TaskAttemptContext context) {
    return requireNonNull(task).finish();
  }

  @Override
  public void abortTask(TaskAttemptContext context) {
    if (task != null) {
      task.abort();
    }
  }

  private RuntimeException cannotStart(IOException cause) {
    return cause instanceof FileAlreadyExistsException
        ? Scala.rethrow(cause)
        : new UncheckedIOException(
            Text.format("Cannot start a job in %s, and nothing was changed: %s", path, cause),
            cause);
  }

  /**
   * Spark hands each message over twice, and a second copy of a large job's names would fill the
   * heap.
   */
  private synchronized TaskAttemptWrite.Report reportIn(TaskCommitMessage message) {
    return reports.computeIfAbsent(
        message, each -> Scala.unchecked(() -> TaskAttemptWrite.Report.in(each)));
  }
}
