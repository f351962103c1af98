package io.tidemark.simulation;

import static io.tidemark.core.testing.FaultyFileIO.Kind.LIST;
import static io.tidemark.core.testing.FaultyFileIO.Kind.PUT_IF_ABSENT;
import static io.tidemark.simulation.Stage.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.internal.TransactionSpec;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.HandOver;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.FileIO;
import io.tidemark.core.Uploads;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.ForwardingFileIO;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FaultyFileIO;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The rules of publishing at the commit that random schedules reach too rarely. */
class PublishingRulesTest {
  private final Stage stage = new Stage();

  /** Runs after each completed upload. */
  private SimulatedProcess.Script afterCompleting = () -> {};

  @Test
  void pausedDriverShowsNothing() throws IOException {
    List<List<String>> seen = new ArrayList<>();
    afterCompleting =
        () -> {
          seen.add(stage.read("t"));
          stage.abortAndRetire();
        };

    assertThatThrownBy(written("t/p=1", "t/p=2")::run).isInstanceOf(CommitFailedException.class);

    assertThat(seen).isNotEmpty().allMatch(List::isEmpty);
  }

  @Test
  void abortStopsThePublication() throws IOException {
    SimulatedProcess.Script commit = written("t/p=1", "t/p=2", "t/p=3");
    AtomicInteger completed = new AtomicInteger();
    afterCompleting =
        () -> {
          completed.incrementAndGet();
          stage.vacuumRetainingNothing("t");
          stage.clock.tick();
        };

    assertThatThrownBy(commit::run).isInstanceOf(CommitFailedException.class);

    assertThat(completed).hasValue(1);
    assertThat(stage.dataFiles()).isEmpty();
  }

  @Test
  void markAgainBeforePublishing() throws IOException {
    SimulatedProcess.Script commit = written("t/p=1");
    stage.remove("t/p=1");
    stage.clock.sleep(Duration.ofSeconds(40));
    List<List<String>> seen = new ArrayList<>();
    afterCompleting = () -> seen.add(stage.read("t/p=1"));

    commit.run();

    assertThat(seen).containsExactly(List.of());
    assertThat(stage.read("t")).containsExactly("t/p=1/a");
  }

  @Test
  void taskWaitsForTheRootsMarker() {
    TransactionSpec unmarked =
        TransactionSpec.of(at("t"), "1", WriteMode.APPEND, stage.clock.wallMs());
    HandOver terms = new HandOver("plain", /* isRootMarked= */ false, 0, 0);
    TaskWriter task =
        new TaskWriter(stage.actor().storage, unmarked, "0", new DirectoryMarkers(), terms);

    assertThatThrownBy(() -> task.reserve(at("t/a") + task.tag(at("t")), /* getsRows= */ true))
        .hasMessageContaining("_started_1 is gone");
  }

  @Test
  void barredJobWritesNoMarker() throws IOException {
    barred();

    assertThat(stage.store.locations()).isEmpty();
  }

  @Test
  void barredJobWritesNoRecord() throws IOException {
    WriteJob job = barred();

    assertThatThrownBy(() -> job.commit(new WrittenFiles(), false))
        .hasMessageContaining("it is a file");
    assertThat(stage.store.locations()).isEmpty();
  }

  @Test
  void oldAnswerIsAskedAgain() throws IOException {
    SimulatedProcess.Script commit = written("t");
    afterCompleting =
        () -> {
          stage.remove("t");
          stage.clock.sleep(Duration.ofSeconds(10));
        };

    assertThatThrownBy(commit::run).hasMessageContaining("its directory was deleted or moved");
  }

  @Test
  void driverMarksTheRootFirst() throws IOException {
    assertThat(requestsOfALateDriver().stream().filter(request -> request.kind().writes()))
        .map(request -> Stage.pathOf(request.location()))
        .startsWith("t/_started_1", "t/p=1/_started_1");
  }

  @Test
  void listOnlyAfterMarking() throws IOException {
    assertThat(requestsOfALateDriver())
        .filteredOn(
            request -> request.is(LIST, "t/p=1") || request.is(PUT_IF_ABSENT, "t/p=1/_started_"))
        .map(FaultyFileIO.Request::kind)
        .startsWith(PUT_IF_ABSENT, LIST);
  }

  /** A dynamic overwrite of a file that was handed over, whose other threads run last. */
  private List<FaultyFileIO.Request> requestsOfALateDriver() throws IOException {
    stage.put("t/p=1/old");
    stage.clock.deferTasks();
    FaultyFileIO io = new FaultyFileIO(stage.store);
    WriteJob job =
        WriteJob.begin(
            new WriteContext(
                new Storage(new UnlistedUploads(io), stage.clock),
                WriterSettings.DEFAULTS,
                List.of()),
            new WriteRequest(
                    at("t"),
                    "1",
                    new Operation.Overwrite(List.of()),
                    CommitInfo.NONE.withPublish(PublishMode.AUTO))
                .takingSmallFiles(true),
            reason -> {});
    String file =
        at("t/p=1/a")
            + new TaskWriter(stage.actor().storage, job.spec(), "0", new DirectoryMarkers())
                .tag(at("t/p=1"));
    WrittenFiles files = new WrittenFiles();
    files.add(file, 4);
    files.handOver(file, new byte[4]);

    job.commit(files, false);

    assertThat(stage.read("t")).containsExactly("t/p=1/a");
    return io.requests();
  }

  /** An append whose tasks may start while its check before the marker is failing. */
  private WriteJob barred() throws IOException {
    return WriteJob.begin(
        new WriteContext(
            new Storage(new UnlistedUploads(), stage.clock), WriterSettings.DEFAULTS, List.of()),
        new WriteRequest(
                at("t"), "1", new Operation.Append(), CommitInfo.NONE.withPublish(PublishMode.AUTO))
            .takingSmallFiles(true)
            .withCheckBeforeMarking(
                () -> {
                  throw new IOException("it is a file");
                }),
        reason -> {});
  }

  /** An append with an upload in each directory. Returns its commit. */
  private SimulatedProcess.Script written(String... directories) throws IOException {
    Storage storage = new Storage(new UnlistedUploads(), stage.clock);
    WriteJob job =
        WriteJob.begin(
            new WriteContext(storage, WriterSettings.DEFAULTS, List.of()),
            new WriteRequest(
                at("t"),
                "1",
                new Operation.Append(),
                CommitInfo.NONE.withPublish(PublishMode.AUTO)),
            reason -> {});
    WrittenFiles files = new WrittenFiles();
    TaskWriter task = new TaskWriter(storage, job.spec(), "0", new DirectoryMarkers());
    for (String directory : directories) {
      String file = at(directory) + "/a" + task.tag(at(directory));
      task.reserve(file, /* getsRows= */ false);
      files.add(file, 4);
      files.add(new Uploads.Upload(file, ""));
    }
    return () -> job.commit(files, false);
  }

  /** As where nobody may list them, so that no vacuum cancels them. */
  private final class UnlistedUploads extends ForwardingFileIO implements Uploads {
    UnlistedUploads() {
      this(stage.store);
    }

    UnlistedUploads(FileIO store) {
      super(store);
    }

    @Override
    public Optional<Uploads> uploads(String directory) {
      return Optional.of(this);
    }

    @Override
    public Optional<String> objectSettings() {
      return Optional.of("plain");
    }

    @Override
    public Output start(String location) {
      throw new AssertionError("The scripts name their uploads themselves");
    }

    @Override
    public void complete(Upload upload) throws IOException {
      stage.store.put(upload.location(), "data");
      afterCompleting.run();
    }

    @Override
    public void cancel(Upload upload) {}

    @Override
    public List<Upload> below(String directory) {
      return List.of();
    }
  }
}
