package io.tidemark.simulation;

import static io.tidemark.simulation.Stage.at;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FaultyFileIO;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A real job on a {@link Stage}. Its name is one letter, and names its files. */
final class ScriptedJob {
  final Actor actor;
  final WriteJob job;

  /** The path of its record. */
  final String record;

  private final String name;
  private final WrittenFiles written = new WrittenFiles();

  ScriptedJob(Actor actor, String name, String output, boolean overwrites, Duration retention)
      throws IOException {
    this(
        actor,
        name,
        new WriteRequest(
            at(output),
            idOf(name),
            overwrites ? new Operation.Overwrite(List.of(at(output))) : new Operation.Append(),
            CommitInfo.NONE),
        retention);
  }

  ScriptedJob(Actor actor, String name, WriteRequest request, Duration retention)
      throws IOException {
    this.actor = actor;
    this.name = name;
    job = WriteJob.begin(context(actor, retention), request, reason -> {});
    record = Stage.pathOf(job.spec().key().recordLocation());
  }

  static WriteContext context(Actor actor, Duration retention) {
    return new WriteContext(
        actor.storage,
        new WriterSettings(retention, false, Duration.ofHours(1), true, false, true),
        List.of());
  }

  static String idOf(String name) {
    return Integer.toString(name.charAt(0));
  }

  /** A winning task, which writes one file in each directory. */
  ScriptedJob write(String... directories) throws IOException {
    written.addAll(attempt(name, directories));
    return this;
  }

  /** The same, with the names that an engine gives to rows that it has read from the table. */
  ScriptedJob writeRewritten(String... directories) throws IOException {
    written.addAll(attempt(name + FileNames.rewritten(""), directories));
    return this;
  }

  /** A task on a new executor, whose report goes nowhere. */
  WrittenFiles attempt(String fileName, String... directories) throws IOException {
    TaskWriter task = new TaskWriter(actor.storage, job.spec(), "0", new DirectoryMarkers());
    for (String directory : directories) {
      String file = at(directory) + "/" + fileName + task.tag(at(directory));
      task.reserve(file, /* getsRows= */ false);
      actor.stage.store.put(file, "data");
    }
    return task.finish();
  }

  /** For a job whose engine knows that no attempt was lost. */
  ScriptedJob withOnlyWinners() {
    written.noteNoOtherAttempts();
    return this;
  }

  /** False for a duplicate. */
  boolean commit() {
    return job.commit(written, false);
  }

  /** Crashes as soon as the record has landed. */
  void commitAndCrash() {
    actor.io.fail(request -> actor.stage.store.exists(at(record)), FaultyFileIO.When.BEFORE);
    commit();
  }

  /** Crashes with the record on its way. Returns its arrival. */
  SimulatedProcess.Script sendRecord() {
    commitAndCrash();
    Stage stage = actor.stage;
    byte[] bytes = stage.store.text(at(record)).getBytes(UTF_8);
    stage.remove(record);
    return () -> stage.store.putIfAbsent(at(record), out -> out.write(bytes));
  }
}
