package io.tidemark.simulation;

import static io.tidemark.simulation.ScriptedJob.idOf;
import static io.tidemark.simulation.Stage.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.keys.KeyLookup;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.commit.internal.undo.Restore;
import io.tidemark.commit.internal.undo.RestorePoint;
import io.tidemark.commit.internal.undo.Revert;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.core.internal.history.ArchivedTransaction;
import io.tidemark.core.internal.history.HistoryArchive;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FaultyFileIO;
import io.tidemark.core.testing.FaultyFileIO.Kind;
import io.tidemark.vacuum.internal.AutoVacuum;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.takeover.DirectoryTakeover;
import io.tidemark.vacuum.internal.takeover.LeftoverDirectories;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** For each rule of the history's archive, a story that goes wrong without it. */
class HistoryRulesTest {
  private static final String ARCHIVE = "t/_tidemark_history";

  private final Stage stage = new Stage();
  private int lastId = 1000;

  @Test
  void archiveBeforeRetiring() throws IOException {
    String id = append(CommitInfo.NONE);
    stage.passHours(2);
    Actor dying = stage.actor();
    dying.io.fail(
        request -> !stage.store.exists(at("t/_committed_" + id)), FaultyFileIO.When.BEFORE);
    assertThatThrownBy(() -> dying.vacuum("t"));
    assertThat(archived()).containsExactly(id);
  }

  @Test
  void markersWaitForTheArchive() throws IOException {
    String id = append(CommitInfo.NONE);
    stage.passHours(2);
    Actor unlucky = stage.actor();
    unlucky.io.fail(request -> request.is(Kind.PUT_IF_ABSENT, ARCHIVE), FaultyFileIO.When.BEFORE);
    unlucky.vacuum("t");
    assertThat(stage.files()).contains("t/_started_" + id, "t/_committed_" + id);

    stage.vacuum("t");
    assertThat(archived()).containsExactly(id);
    assertThat(stage.read("t")).containsExactly("t/a");
  }

  @Test
  void anArchiveThatMayNotBeWrittenKeepsNoMarkers() throws IOException {
    String id = append(CommitInfo.NONE);
    stage.passHours(2);
    Actor denied =
        stage
            .actor()
            .before(
                Kind.PUT_IF_ABSENT,
                ARCHIVE,
                () -> {
                  throw new AccessDeniedException(ARCHIVE);
                });
    assertThat(
            new Maintenance(denied.storage, Retention.DEFAULT, false)
                .vacuum(List.of(at("t")))
                .warnings())
        .singleElement()
        .asString()
        .contains("the history will lack");
    assertThat(stage.files()).doesNotContain("t/_committed_" + id);
  }

  @Test
  void mergeBeforeDeleting() throws IOException {
    List<String> ids = retire(16);
    Actor unlucky = stage.actor();
    unlucky.io.fail(request -> request.is(Kind.PUT_IF_ABSENT, ARCHIVE), FaultyFileIO.When.BEFORE);
    unlucky.vacuum("t");
    assertThat(archived()).containsExactlyInAnyOrderElementsOf(ids);
  }

  @Test
  void aReaderFollowsAMerge() throws IOException {
    List<String> ids = retire(16);
    Actor reader = stage.actor().after(Kind.LIST, ARCHIVE, () -> stage.vacuum("t"));
    assertThat(new HistoryArchive(reader.storage, at("t")).newest(Long.MAX_VALUE))
        .map(ArchivedTransaction::id)
        .containsExactlyInAnyOrderElementsOf(ids);
    assertThat(parts()).hasSize(1);
  }

  @Test
  void twoVacuumsArchiveOneCommitOnce() throws IOException {
    String id = append(CommitInfo.NONE);
    stage.passHours(2);
    stage.actor().before(Kind.PUT_IF_ABSENT, ARCHIVE, () -> stage.vacuum("t")).vacuum("t");
    assertThat(parts()).hasSize(2);
    assertThat(archived()).containsExactly(id);
  }

  @Test
  void theAutomaticVacuumKeepsThirtyDaysInAFewFiles() throws IOException {
    List<String> ids = new ArrayList<>();
    for (int job = 0; job < 100; job++) {
      stage.passHours(13);
      ids.add(append(CommitInfo.NONE));
      AutoVacuum.run(
          stage.actor().storage,
          new TransactionKey(at("t"), ids.get(job)),
          WriterSettings.DEFAULTS);
      assertThat(parts()).hasSizeLessThanOrEqualTo(16);
    }
    // The newest still has its markers, and the 56th before it is over 30 days old.
    assertThat(archived()).containsExactlyInAnyOrderElementsOf(ids.subList(44, 99));

    stage.passHours(31 * 24);
    stage.vacuum("t");
    assertThat(parts()).isEmpty();
  }

  @Test
  void theNewestRowsCostFewReads() throws IOException {
    for (int job = 0; job < 40; job++) {
      stage.passHours(1);
      new HistoryArchive(stage.actor().storage, at("t"))
          .add(
              List.of(
                  ArchivedTransaction.duplicate(
                      "" + job, WriteMode.APPEND, CommitInfo.NONE, stage.clock.wallMs())));
    }
    Actor reader = stage.actor();
    assertThat(new HistoryArchive(reader.storage, at("t")).newest(2))
        .map(ArchivedTransaction::id)
        .contains("39", "38");
    assertThat(reader.io.count()).as("a listing, and one round of reads").isEqualTo(17);
  }

  @Test
  void aDamagedFileCostsOnlyItsOwnRows() throws IOException {
    List<String> ids = retire(16);
    String newest = parts().get(0).file().location();
    stage.store.put(newest, "damaged");
    stage.vacuum("t");
    assertThat(archived()).containsExactlyInAnyOrderElementsOf(ids.subList(0, 15));
    assertThat(stage.store.exists(newest)).isTrue();
  }

  @Test
  void anHourOfHistoryOrOnlyFailuresLeaveNoArchive() throws IOException {
    append(CommitInfo.NONE.withHistory(Duration.ofHours(1)));
    stage.appending("b", "t");
    stage.abortAndRetire();
    assertThat(stage.store.locations()).hasSize(1);

    String kept = append(CommitInfo.NONE);
    stage.appending("c", "t");
    stage.abortAndRetire();
    assertThat(archived()).containsExactlyInAnyOrder(kept, idOf("c"));
  }

  @Test
  void anArchivedCommitCannotBeUndone() throws IOException {
    String id = retire(1).get(0);
    append(CommitInfo.NONE);
    Storage storage = stage.actor().storage;
    assertThatThrownBy(() -> Revert.of(storage, at("t"), id)).hasMessageContaining("archived");
    assertThatThrownBy(() -> Restore.of(storage, at("t"), new RestorePoint.Before(id)))
        .hasMessageContaining("archived");
    assertThatThrownBy(
            () ->
                Restore.of(
                        storage,
                        at("t"),
                        new RestorePoint.At(
                            Instant.ofEpochMilli(stage.clock.wallMs()).minusSeconds(3600)))
                    .plan())
        .hasMessageContaining("may have been retired");
  }

  @Test
  void aJobThatLosesItsKeyAtTheCommitIsADuplicate() throws IOException {
    CommitInfo keyed = CommitInfo.NONE.withKey(new IdempotencyKey("k", 3, ""));
    append(keyed);
    String second = append(keyed);
    stage.abortAndRetire();
    assertThat(new HistoryArchive(stage.actor().storage, at("t")).newest(Long.MAX_VALUE))
        .filteredOn(row -> row.id().equals(second))
        .map(row -> row.ending() + " " + row.commitInfo().key().forPeople())
        .containsExactly("DUPLICATE k:3");
  }

  @Test
  void aDirectoryWithOnlyAnArchiveIsVacant() throws IOException {
    retire(1);
    stage.remove("t/a");
    Storage storage = stage.actor().storage;
    assertThat(LeftoverDirectories.isPossible(storage, at("t"))).isTrue();
    DirectoryTakeover takeover = new DirectoryTakeover(storage, Retention.DEFAULT);
    assertThat(takeover.claim(at("t"))).isTrue();
    takeover.remove(at("t"));
    assertThat(stage.store.locations()).isEmpty();
  }

  @Test
  void skippedWritesAloneKeepThirtyDaysInAFewFiles() throws IOException {
    IdempotencyKey key = new IdempotencyKey("k", 3, "");
    append(CommitInfo.NONE.withKey(key));
    for (int run = 0; run < 100; run++) {
      stage.passHours(13);
      KeyLookup lookup = new KeyLookup(stage.actor().storage, at("t"), key);
      lookup.noteDuplicate(
          lookup.holder().orElseThrow(), "" + run, WriteMode.APPEND, CommitInfo.NONE.withKey(key));
      assertThat(parts()).hasSizeLessThanOrEqualTo(16);
    }
    assertThat(archived()).hasSize(56).contains("44", "99");
  }

  @Test
  void aStripSparesSomebodyElsesFilesInTheArchive() throws IOException {
    retire(1);
    stage.store.put(at(ARCHIVE + "/notes.txt"), "mine");
    stage.store.put(at(ARCHIVE + "/export/_1_2_3"), "mine");
    stage.store.put(at(ARCHIVE + "/_staged_0_77"), "left by a crash");

    new Maintenance(stage.actor().storage, Retention.DEFAULT, false).strip(at("t"));

    assertThat(stage.store.locations())
        .filteredOn(HistoryChecks::isOfArchive)
        .containsExactlyInAnyOrder(at(ARCHIVE + "/notes.txt"), at(ARCHIVE + "/export/_1_2_3"));
  }

  @Test
  void somebodyElsesFileInTheArchiveKeepsTheDirectory() throws IOException {
    retire(1);
    stage.remove("t/a");
    stage.store.put(at(ARCHIVE + "/notes.txt"), "mine");
    DirectoryTakeover takeover = new DirectoryTakeover(stage.actor().storage, Retention.DEFAULT);

    assertThatThrownBy(() -> takeover.remove(at("t"))).hasMessageContaining("not Tidemark's");
    assertThat(stage.store.locations()).hasSize(2);
  }

  /** Each of so many commits gets a file of its own in the archive. */
  private List<String> retire(int commits) throws IOException {
    List<String> ids = new ArrayList<>();
    while (ids.size() < commits) {
      ids.add(append(CommitInfo.NONE));
      stage.passHours(2);
      stage.vacuum("t");
    }
    return ids;
  }

  private String append(CommitInfo commitInfo) throws IOException {
    String id = Integer.toString(++lastId);
    new ScriptedJob(
            stage.actor(),
            "a",
            new WriteRequest(at("t"), id, new Operation.Append(), commitInfo),
            Duration.ZERO)
        .write("t")
        .commit();
    return id;
  }

  private List<HistoryArchive.Part> parts() throws IOException {
    return new HistoryArchive(stage.actor().storage, at("t")).list();
  }

  private List<String> archived() throws IOException {
    return new HistoryArchive(stage.actor().storage, at("t"))
        .newest(Long.MAX_VALUE).stream().map(ArchivedTransaction::id).toList();
  }
}
