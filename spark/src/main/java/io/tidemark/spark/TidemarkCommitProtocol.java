package io.tidemark.spark;

import io.tidemark.spark.internal.shim.Compatibility;
import io.tidemark.spark.internal.write.AtomicProtocol;
import io.tidemark.spark.internal.write.RunningCommand;
import java.io.Serializable;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.internal.io.FileCommitProtocol;
import org.apache.spark.internal.io.FileNameSpec;
import org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Commits Spark's file writes atomically and without renames. {@link TidemarkExtensions} installs
 * it; to use it alone, name it in {@code spark.sql.sources.commitProtocolClass}.
 */
public final class TidemarkCommitProtocol extends FileCommitProtocol implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Logger LOG = LoggerFactory.getLogger(TidemarkCommitProtocol.class);

  private final FileCommitProtocol delegate;

  /** Spark also calls this for writes that never start, so it has no effect on storage. */
  public TidemarkCommitProtocol(String jobId, String path, boolean dynamicPartitionOverwrite) {
    Compatibility.checkVersion();
    Optional<String> stock = RunningCommand.protocolIfSwitchedOff();
    if (stock.isPresent()) {
      delegate =
          FileCommitProtocol.instantiate(stock.get(), jobId, path, dynamicPartitionOverwrite);
    } else if (RunningCommand.isHiveSerDeWrite(path)) {
      LOG.warn(
          "Tidemark is not in effect for this write: Hive SerDe writes move their files after the"
              + " commit, so they use Spark's own protocol.");
      delegate = new SQLHadoopMapReduceCommitProtocol(jobId, path, dynamicPartitionOverwrite);
    } else {
      delegate = new AtomicProtocol(path, dynamicPartitionOverwrite);
    }
  }

  @Override
  public boolean deleteWithJob(FileSystem fs, Path path, boolean recursive) {
    return delegate.deleteWithJob(fs, path, recursive);
  }

  @Override
  public void setupJob(JobContext job) {
    delegate.setupJob(job);
  }

  @Override
  public void onTaskCommit(TaskCommitMessage message) {
    delegate.onTaskCommit(message);
  }

  @Override
  public void commitJob(JobContext job, Seq<TaskCommitMessage> messages) {
    delegate.commitJob(job, messages);
  }

  @Override
  public void abortJob(JobContext job) {
    delegate.abortJob(job);
  }

  @Override
  public void setupTask(TaskAttemptContext task) {
    delegate.setupTask(task);
  }

  @Override
  public String newTaskTempFile(TaskAttemptContext task, Option<String> dir, FileNameSpec spec) {
    return delegate.newTaskTempFile(task, dir, spec);
  }

  @Override
  public String newTaskTempFileAbsPath(TaskAttemptContext task, String dir, FileNameSpec spec) {
    return delegate.newTaskTempFileAbsPath(task, dir, spec);
  }

  @Override
  @SuppressWarnings("deprecation") // Spark 4.0 calls it.
  public String newTaskTempFile(TaskAttemptContext task, Option<String> dir, String extension) {
    return newTaskTempFile(task, dir, new FileNameSpec("", extension));
  }

  @Override
  @SuppressWarnings("deprecation") // Spark 4.0 calls it.
  public String newTaskTempFileAbsPath(TaskAttemptContext task, String dir, String extension) {
    return newTaskTempFileAbsPath(task, dir, new FileNameSpec("", extension));
  }

  @Override
  public TaskCommitMessage commitTask(TaskAttemptContext task) {
    return delegate.commitTask(task);
  }

  @Override
  public void abortTask(TaskAttemptContext task) {
    delegate.abortTask(task);
  }
}
