package io.tidemark.commit.testing;

import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Makes an engine's committer calls for a text job, in the order that a test chooses. */
public final class SteppedJob {
  private final JobID id;
  private final JobConf masterConf;
  private final JobConf tasksConf;
  private final TaskAttemptContext master;
  private final OutputCommitter committer;

  private SteppedJob(JobID id, JobConf masterConf, JobConf tasksConf) throws IOException {
    this.id = id;
    this.masterConf = masterConf;
    this.tasksConf = tasksConf;
    this.master = context(masterConf, TaskType.MAP, 0, 0);
    this.committer = new TextOutputFormat<>().getOutputCommitter(master);
  }

  /** As on YARN: tasks do not see what the setup does to the configuration. */
  public static SteppedJob submitted(Configuration base, TestDir output, int reducers)
      throws IOException {
    JobID id = new JobID(UUID.randomUUID().toString().replace("-", ""), 1);
    JobConf conf = withOutput(base, output);
    conf.set(MRJobConfig.MAPREDUCE_JOB_DIR, "/staging/" + id);
    conf.setInt(MRJobConfig.APPLICATION_ATTEMPT_ID, 1);
    conf.setNumReduceTasks(reducers);
    return new SteppedJob(id, new JobConf(conf), conf);
  }

  /** As under Spark: tasks get the driver's configuration. All these jobs have one Hadoop id. */
  public static SteppedJob embedded(Configuration base, TestDir output) throws IOException {
    JobConf conf = withOutput(base, output);
    return new SteppedJob(new JobID("same", 0), conf, conf);
  }

  /** A job that has written one file for each line, and has yet to commit. */
  public static SteppedJob open(Configuration base, TestDir output, String mode, String... lines)
      throws IOException {
    JobConf conf = new JobConf(base);
    conf.set("tidemark.mode", mode);
    SteppedJob job = submitted(conf, output, lines.length).setUp();
    for (int i = 0; i < lines.length; i++) {
      job.reducer(i, 0).write(lines[i]).commit();
    }
    return job;
  }

  /** The same with its files in sight, so that only markers hide them. */
  public static SteppedJob openInPlace(
      Configuration base, TestDir output, String mode, String... lines) throws IOException {
    JobConf conf = new JobConf(base);
    conf.set("tidemark.publish", "write");
    return open(conf, output, mode, lines);
  }

  public SteppedJob setUp() throws IOException {
    committer.setupJob(master);
    return this;
  }

  /** The next application master of the same job. */
  public SteppedJob restarted() throws IOException {
    JobConf conf = new JobConf(tasksConf);
    conf.setInt(
        MRJobConfig.APPLICATION_ATTEMPT_ID, conf.getInt(MRJobConfig.APPLICATION_ATTEMPT_ID, 0) + 1);
    return new SteppedJob(id, new JobConf(conf), conf);
  }

  public Attempt reducer(int partition, int attempt) throws IOException {
    return new Attempt(context(new JobConf(tasksConf), TaskType.REDUCE, partition, attempt));
  }

  public Attempt mapper(int partition, int attempt) throws IOException {
    return new Attempt(context(new JobConf(tasksConf), TaskType.MAP, partition, attempt));
  }

  public void abortFromMaster(Attempt attempt) throws IOException {
    committer.abortTask(new TaskAttemptContextImpl(masterConf, attempt.context.getTaskAttemptID()));
  }

  public void commit() throws IOException {
    committer.commitJob(master);
  }

  public void abort() throws IOException {
    committer.abortJob(master, JobStatus.State.FAILED);
  }

  private TaskAttemptContext context(JobConf conf, TaskType type, int partition, int attempt) {
    return new TaskAttemptContextImpl(
        conf, new TaskAttemptID(id.getJtIdentifier(), id.getId(), type, partition, attempt));
  }

  private static JobConf withOutput(Configuration base, TestDir output) {
    JobConf conf = new JobConf(base);
    conf.set(FileOutputFormat.OUTDIR, output.location());
    return conf;
  }

  /** One task attempt. */
  public static final class Attempt {
    private final TaskAttemptContext context;
    private final OutputCommitter committer;

    private Attempt(TaskAttemptContext context) throws IOException {
      this.context = context;
      this.committer = new TextOutputFormat<>().getOutputCommitter(context);
      committer.setupTask(context);
    }

    public Attempt write(String line) throws IOException {
      return writeTo("part", line);
    }

    public Attempt writeTo(String baseName, String line) throws IOException {
      try {
        RecordWriter<Text, NullWritable> writer = openWriter(baseName);
        writer.write(new Text(line), NullWritable.get());
        writer.close(context);
        return this;
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }

    public RecordWriter<Text, NullWritable> openWriter(String baseName)
        throws IOException, InterruptedException {
      context.getConfiguration().set("mapreduce.output.basename", baseName);
      return new TextOutputFormat<Text, NullWritable>().getRecordWriter(context);
    }

    public void commit() throws IOException {
      if (committer.needsTaskCommit(context)) {
        committer.commitTask(context);
      }
    }

    public void abort() throws IOException {
      committer.abortTask(context);
    }
  }
}
