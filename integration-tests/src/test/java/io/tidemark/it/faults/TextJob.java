package io.tidemark.it.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.internal.AutoVacuum;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The smallest engine that drives the real transaction: a task writes one row to one file. */
public final class TextJob {
  /** What a job replaces. */
  public enum Kind {
    APPEND,
    STATIC_OVERWRITE,
    DYNAMIC_OVERWRITE
  }

  private final Storage storage;
  private final WriteJob job;
  private final DirectoryMarkers marks = new DirectoryMarkers();
  private final WrittenFiles written = new WrittenFiles();
  private int attempts;
  private int tasks;

  public TextJob(WriteContext context, String output, Kind kind) throws IOException {
    this(context, output, kind, CommitInfo.NONE);
  }

  public TextJob(WriteContext context, String output, Kind kind, CommitInfo commitInfo)
      throws IOException {
    storage = context.storage();
    List<String> trees = kind == Kind.STATIC_OVERWRITE ? List.of(output) : List.of();
    Operation operation =
        kind == Kind.APPEND ? new Operation.Append() : new Operation.Overwrite(trees);
    job =
        WriteJob.begin(
            context,
            new WriteRequest(output, storage.newId(), operation, commitInfo),
            reason -> {});
  }

  /** The default settings but for the retention, with the automatic vacuum. */
  public static WriteContext context(Storage storage, Duration retention) {
    WriterSettings settings =
        new WriterSettings(
            retention, true, WriterSettings.DEFAULTS.vacuumHorizon(), true, true, true);
    return new WriteContext(
        storage,
        settings,
        List.of(
            new WriteContext.Upkeep(
                key -> AutoVacuum.run(storage, key, settings),
                key -> AutoVacuum.begin(storage, key, settings))));
  }

  /** The rows that a reader sees below a directory, sorted. */
  public static List<String> visibleRows(Storage storage, String directory) throws IOException {
    List<String> rows = new ArrayList<>();
    for (FileInfo file : Selection.tree(directory).snapshot(storage).files()) {
      try (InputStream in = storage.io().newInputFile(file.location()).newStream()) {
        rows.add(new String(in.readAllBytes(), UTF_8).strip());
      }
    }
    rows.sort(null);
    return rows;
  }

  /** Runs a task, which gets a second attempt if its first fails. */
  public TextJob write(String directory, String row) throws IOException {
    WrittenFiles files;
    try {
      files = attempt(directory, row);
    } catch (IOException first) {
      files = attempt(directory, row);
    }
    tasks++;
    job.taskFinished(files);
    written.addAll(files);
    return this;
  }

  /** Runs an attempt that the driver never hears of. */
  public TextJob writeAndLose(String directory, String row) throws IOException {
    attempt(directory, row);
    return this;
  }

  public TextJob commit() {
    job.commit(written, attempts > tasks);
    return this;
  }

  public TextJob abort() {
    job.abort("its task failed");
    return this;
  }

  private WrittenFiles attempt(String relative, String row) throws IOException {
    TaskWriter task = new TaskWriter(storage, job.spec(), Integer.toString(attempts++), marks);
    String directory = Locations.child(job.spec().output(), relative);
    String file = Locations.child(directory, "part-0000" + tasks + task.tag(directory) + ".txt");
    FileIO io = storage.io();
    try {
      try (OutputStream out =
          task.create(file, false, at -> io.newOutputFile(at).createOrOverwrite())) {
        out.write((row + "\n").getBytes(UTF_8));
      }
      return task.finish();
    } catch (IOException e) {
      task.abort();
      throw e;
    }
  }
}
