package io.tidemark.vacuum;

import static io.tidemark.core.testing.FakeTable.ROOT;
import static io.tidemark.core.testing.FakeTable.at;
import static io.tidemark.core.testing.FakeTable.file;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitRecord;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FakeTable;
import io.tidemark.read.Snapshot;
import io.tidemark.vacuum.internal.AutoVacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class AutoVacuumTest {
  private final FakeTable table = new FakeTable();
  private int lastId = 1000;

  @Test
  void aDirectoryWrittenEveryMinuteKeepsABoundedNumberOfMarkers() throws IOException {
    for (int minute = 0; minute < 600; minute++) {
      table.pass(ofMinutes(1));
      commit(WriterSettings.DEFAULTS, "p=" + minute / 60);
      assertThat(table.paths().stream().filter(path -> path.startsWith("_committed_")))
          .hasSizeLessThanOrEqualTo(82);
    }

    assertThat(table.paths())
        .filteredOn(path -> path.contains("_started_"))
        .hasSizeLessThanOrEqualTo(2 * 82);
    assertThat(Snapshot.of(table.store, ROOT).files()).hasSize(600);
  }

  @Test
  void withNothingDueItCostsOneRequest() throws IOException {
    for (int i = 0; i < 50; i++) {
      commit(WriterSettings.DEFAULTS, "");
      assertThat(table.io.count()).isOne();
    }
  }

  @Test
  void aBacklogIsWorkedOffInBoundedSteps() throws IOException {
    for (int id = 1; id <= 300; id++) {
      table.append("" + id, "p=" + id);
      table.pass(Duration.ofMillis(1));
    }
    table.pass(ofHours(2));

    for (int job = 0; job < 10; job++) {
      commit(WriterSettings.DEFAULTS, "");
      assertThat(table.io.count()).isLessThanOrEqualTo(80);
    }

    assertThat(table.paths()).filteredOn(path -> path.contains("_committed_")).hasSize(10);
  }

  @Test
  void aDeadJobGoesAndForeignMarkersStay() throws IOException {
    table.start("1", "p=1");
    table.put("_started_2", "");
    table.put(file("", "2"), "data");
    table.pass(ofDays(30));

    commit(WriterSettings.DEFAULTS, "");

    assertThat(table.paths())
        .doesNotContain(file("p=1", "1"), "_committed_2")
        .contains(file("", "2"), "_committed_1");
  }

  @Test
  void anAbortedJobsLateFilesAreSweptOnce() throws IOException {
    table.start("1", "p=1");
    table.decide("1", CommitRecord.aborted(WriteMode.APPEND, "failed"));
    table.pass(ofHours(2));

    commit(WriterSettings.DEFAULTS, "");
    assertThat(table.paths()).doesNotContain(file("p=1", "1"));

    commit(WriterSettings.DEFAULTS, "");
    assertThat(table.io.count()).as("the markers, and the abort's record").isEqualTo(2);
  }

  @Test
  void retainedFilesGoWithTheFirstJobAfterTheirTime() throws IOException {
    WriterSettings retaining =
        new WriterSettings(ofMinutes(10), true, ofHours(1), true, true, true);
    table.put("old", "data");
    table.overwrite("1", "", ofMinutes(10), "old");
    table.pass(ofMinutes(9));
    commit(retaining, "");
    assertThat(table.paths()).contains("old");

    table.pass(ofMinutes(2));
    commit(retaining, "");

    assertThat(table.paths()).doesNotContain("old").contains("_committed_1");
  }

  @Test
  void aRenamedPartitionIsRetiredWithTheRest() throws IOException {
    table.overwrite("1", "p=1", ZERO);
    for (String name : List.of("_started_1", file("", "1"))) {
      table.put("p=2/" + name, table.store.text(at("p=1/" + name)));
      table.store.deleteFile(at("p=1/" + name));
    }
    table.pass(ofHours(2));

    commit(WriterSettings.DEFAULTS, "");

    assertThat(table.paths()).noneMatch(path -> path.endsWith("_1"));
    assertThat(Snapshot.of(table.store, at("p=2")).files()).hasSize(1);
  }

  @Test
  void aCrowdedRootIsListedByFewJobsAndStillRetiresAll() throws IOException {
    Storage process = table.storage();
    int listings = 0;
    for (int job = 1; job <= 2500; job++) {
      table.pass(Duration.ofSeconds(4));
      table.append("" + job, "");
      table.io.reset();
      AutoVacuum.run(process, new TransactionKey(ROOT, "" + job), WriterSettings.DEFAULTS);
      listings += job > 1500 && table.io.count() > 0 ? 1 : 0;
    }

    assertThat(listings).isBetween(100, 150);
    assertThat(table.paths())
        .filteredOn(path -> path.startsWith("_committed_"))
        .hasSizeLessThan(1250);
    assertThat(table.paths()).filteredOn(path -> path.contains("_summary_")).hasSize(1);
    assertThat(Snapshot.of(table.store, ROOT).files()).hasSize(2500);
  }

  @Test
  void aSummarySparesRequestsAndIsSafeToLose() throws IOException {
    for (int job = 0; job < 100; job++) {
      table.pass(Duration.ofSeconds(1));
      commit(WriterSettings.DEFAULTS, "");
    }
    String summary =
        at(
            table.paths().stream()
                .filter(path -> path.contains("_summary_"))
                .findAny()
                .orElseThrow());
    byte[] bytes = table.store.newInputFile(summary).newStream().readAllBytes();
    assertThat(requestsToRead(100)).isLessThanOrEqualTo(3 + 12);

    for (int at = 10; at < bytes.length; at += 7) {
      byte[] damaged = bytes.clone();
      damaged[at] ^= 0x55;
      table.store.put(summary, damaged);
      requestsToRead(100);
    }
    table.store.put(summary, Arrays.copyOf(bytes, bytes.length - 1));
    assertThat(requestsToRead(100)).isEqualTo(3 + 1 + 100);
    table.store.deleteFile(summary);
    assertThat(requestsToRead(100)).isEqualTo(3 + 100);
  }

  private int requestsToRead(int files) throws IOException {
    table.io.reset();
    assertThat(Snapshot.of(table.io, ROOT).files()).hasSize(files);
    return table.io.count();
  }

  @Test
  void replacedFilesOutlastTheTasksThatMayReadThem() throws IOException {
    table.put("old", "data");
    table.overwrite("1", "", ofMinutes(10), "old");
    table.pass(ofHours(2));
    table.start("2", "");

    Environment.Step afterCommit =
        AutoVacuum.begin(table.storage(), new TransactionKey(ROOT, "2"), WriterSettings.DEFAULTS);

    assertThat(table.paths()).contains("old");
    afterCommit.run();
    assertThat(table.paths()).doesNotContain("old");
  }

  @Test
  void itCanBeTurnedOff() throws IOException {
    commit(new WriterSettings(ZERO, false, ofHours(1), true, true, true), "");

    assertThat(table.io.count()).isZero();
  }

  private void commit(WriterSettings settings, String directory) throws IOException {
    String id = Integer.toString(++lastId);
    table.append(id, directory);
    table.io.reset();
    AutoVacuum.run(table.storage(), new TransactionKey(ROOT, id), settings);
  }
}
