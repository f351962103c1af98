package io.tidemark.simulation;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.HandOver;
import io.tidemark.commit.internal.task.PublishMethod;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.core.internal.marker.FileNames;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Abortable;
import org.apache.hadoop.fs.StreamCapabilities;

/** One attempt at a task, on an executor that may outlive the driver. */
final class Attempt {
  /** How it ends, if nothing goes wrong before. */
  enum Ending {
    REPORTS,
    CLEANS_UP,
    VANISHES
  }

  /** A process, and the marks that its tasks share. */
  record Executor(SimulatedProcess process, DirectoryMarkers marks) {}

  final List<String> files = new ArrayList<>();
  final Scheduler.Fiber<Boolean> thread;

  /** Null unless it has reported. */
  WrittenFiles report;

  private final SimulatedProcess process;
  private final World world;
  private final TaskWriter writer;
  private final boolean rewritesRows;

  Attempt(
      Executor executor,
      TransactionSpec job,
      String name,
      List<String> directories,
      Ending ending,
      HandOver handOver,
      boolean rewritesRows) {
    this.rewritesRows = rewritesRows;
    process = executor.process();
    world = process.world;
    writer = new TaskWriter(process.storage, job, name, executor.marks(), handOver);
    thread = process.launch(() -> run(directories, ending));
  }

  private void run(List<String> directories, Ending ending) {
    try {
      for (String directory : directories) {
        String tag = writer.tag(directory);
        write(
            directory + "/part-" + files.size() + (rewritesRows ? FileNames.rewritten(tag) : tag));
      }
      if (ending == Ending.REPORTS) {
        report = writer.finish();
        report
            .directoriesOfHandedOver()
            .forEach(each -> world.count(Event.FILE_HANDED_TO_THE_DRIVER));
      } else if (ending == Ending.CLEANS_UP) {
        writer.abort();
      }
    } catch (IOException e) {
      world.log(process, () -> "fails: " + e.getMessage());
      if (process.ageMs() >= 10 * World.MINUTE && !(e instanceof Connection.Timeout)) {
        world.count(Event.TASK_STOPPED_AFTER_A_PAUSE);
      } else if (!process.hasMetFault()
          && !String.valueOf(e.getMessage()).matches(".*(has ended|is missing).*")) {
        world.fail("P8: a task on " + process + " failed for no reason: " + e);
      }
      writer.abort();
    }
  }

  private void write(String file) throws IOException {
    files.add(file);
    if (writer.publishMethod(Store.parent(file)) != PublishMethod.AT_WRITE) {
      OutputStream stream =
          writer.create(
              file, false, at -> process.storage.io().newOutputFile(at).createOrOverwrite());
      stream.write(world.newContent());
      process.step(2);
      stream.close();
    } else if (world.store.isObjectStore && world.dice.percent(70)) {
      OutputStream stream = writer.create(file, true, Upload::new);
      stream.write(world.newContent());
      process.step(2);
      stream.close();
    } else {
      writer.reserve(file, /* getsRows= */ true);
      put(file, world.newContent());
    }
  }

  private void put(String file, byte[] content) throws IOException {
    try (OutputStream out = process.storage.io().newOutputFile(file).createOrOverwrite()) {
      out.write(content);
    }
  }

  /** As on S3, it shows nothing until it is closed, and can be aborted. */
  private final class Upload extends ByteArrayOutputStream
      implements Abortable, StreamCapabilities {
    private final String file;

    Upload(String file) {
      this.file = file;
    }

    @Override
    public void close() throws IOException {
      put(file, toByteArray());
    }

    @Override
    public AbortableResult abort() {
      return null;
    }

    @Override
    public boolean hasCapability(String capability) {
      return capability.equals(StreamCapabilities.ABORTABLE_STREAM);
    }
  }
}
