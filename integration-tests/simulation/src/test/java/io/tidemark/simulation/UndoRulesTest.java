package io.tidemark.simulation;

import static io.tidemark.simulation.ScriptedJob.idOf;
import static io.tidemark.simulation.Stage.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.keys.KeyRelease;
import io.tidemark.commit.internal.transaction.CatalogStep;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.commit.internal.undo.Restore;
import io.tidemark.commit.internal.undo.RestorePoint;
import io.tidemark.commit.internal.undo.Revert;
import io.tidemark.commit.internal.undo.UndoPlan;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FaultyFileIO;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.internal.AutoVacuum;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** For each rule of reverts and restores, a story that goes wrong without it. */
class UndoRulesTest {
  private static final Duration TWO_DAYS = Duration.ofDays(2);
  private static final Operation APPEND = new Operation.Append();
  private static final Operation OVERWRITE = new Operation.Overwrite(List.of(at("t")));

  private final Stage stage = new Stage();

  @Test
  void revertKnowsCopies() throws IOException {
    String append = commit("a", APPEND, "t");
    revert(commit("n", OVERWRITE, "t"));
    revert(append);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void revertUndoesMerges() throws IOException {
    commit("a", APPEND, "t");
    String bad = commit("b", APPEND, "t");
    optimize("m", TWO_DAYS);
    commit("c", APPEND, "t");
    optimize("n", TWO_DAYS);
    revert(bad);
    assertThat(stage.read("t")).containsExactly("t/a", "t/c");
  }

  @Test
  void aMergeThatRetainsNothingIsNamed() throws IOException {
    commit("a", APPEND, "t");
    String bad = commit("b", APPEND, "t");
    String merge = optimize("m", Duration.ZERO);
    assertThatThrownBy(() -> revertOrRefuse(bad))
        .hasMessageContainingAll(merge + " [optimize] has merged", "DELETE FROM");
  }

  @Test
  void rowsComeBackOnlyOnce() throws IOException {
    commit("a", APPEND, "t");
    String truncate = commit("m", OVERWRITE);
    String undoneRestore = revert(restore(truncate));
    revert(truncate);
    optimize("n", TWO_DAYS);
    assertThatThrownBy(() -> revertOrRefuse(undoneRestore)).hasMessageContaining("twice");
  }

  @Test
  void undoneFilesStayAway() throws IOException {
    commit("a", APPEND, "t");
    String rewrite = commit("n", OVERWRITE, "t");
    String truncate = commit("m", OVERWRITE);
    String undoneRestore = revert(restore(truncate));
    revert(truncate);
    revert(rewrite);
    assertThatThrownBy(() -> revertOrRefuse(undoneRestore)).hasMessageContaining("has undone");
  }

  /** The revert of an append undoes the merge without naming it. */
  @Test
  void mergedRowsComeBackOnlyOnce() throws IOException {
    commit("a", APPEND, "t");
    String append = commit("b", APPEND, "t");
    optimize("n", TWO_DAYS);
    String truncate = commit("m", OVERWRITE);
    String undoneRestore = revert(restore(truncate));
    revert(truncate);
    revert(append);
    assertThatThrownBy(() -> revertOrRefuse(undoneRestore)).hasMessageContaining("twice");
  }

  @Test
  void undoneUndoCountsNoMore() throws IOException {
    String append = commit("a", APPEND, "t");
    revert(revert(append));
    revert(append);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void aRevertCanBeTakenBackAndForth() throws IOException {
    revert(revert(revert(revert(commit("a", APPEND, "t")))));
    assertThat(stage.read("t")).hasSize(1);
  }

  @Test
  void retryAbortsADeadUndo() throws IOException {
    String append = commit("a", APPEND, "t");
    Actor dying = stage.actor();
    UndoPlan plan = Revert.of(dying.storage, at("t"), append).plan();
    dying.io.fail(request -> stage.store.exists(at("t/_started_7")), FaultyFileIO.When.BEFORE);
    assertThatThrownBy(() -> run(plan, dying));
    assertThat(stage.files()).contains("t/_started_7").doesNotContain("t/_committed_7");
    revert(append);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void keyIsFreedFromItsHeir() throws IOException {
    assertThat(load("a", IdempotencyKey.UNORDERED)).isTrue();
    revert(revert(idOf("a")));
    revert(idOf("a"));
    assertThat(load("b", IdempotencyKey.UNORDERED)).isTrue();
  }

  @Test
  void restoreFreesAndTakesOneKey() throws IOException {
    load("a", IdempotencyKey.UNORDERED);
    String revert = revert(idOf("a"));
    load("b", IdempotencyKey.UNORDERED);
    restore(revert);
    assertThat(load("c", IdempotencyKey.UNORDERED)).isFalse();
    assertThat(stage.read("t")).containsExactly("t/a");
  }

  @Test
  void aRestoreTakesOverTheKeyOfARevertThatItUndoes() throws IOException {
    load("a", IdempotencyKey.UNORDERED);
    String revert = revert(idOf("a"));
    revert(revert);
    commit("b", APPEND, "t");
    String last = restore(revert(restore(revert)));
    assertThat(load("c", IdempotencyKey.UNORDERED)).isFalse();
    assertThat(KeyRelease.run(stage.actor().storage, at("t"), "k"))
        .containsExactly(new KeyRelease.Released(at("t"), last));
  }

  @Test
  void aRestoreFreesEachVersionEvenIfItsDriverDiesBeforeTheReceipts() throws IOException {
    load("a", 1);
    load("b", 2);
    load("c", 3);
    Actor dying = stage.actor();
    UndoPlan plan = Restore.of(dying.storage, at("t"), new RestorePoint.Before(idOf("b"))).plan();
    dying.io.fail(request -> stage.store.exists(at("t/_committed_7")), FaultyFileIO.When.BEFORE);
    run(plan, dying);
    for (int day = 0; day < 2; day++) {
      stage.passHours(72);
      stage.vacuum("t");
    }

    assertThat(stage.files()).noneMatch(file -> file.contains("_committed_"));
    assertThat(List.of(load("d", 2), load("e", 3), load("f", 3), load("g", 1)))
        .containsExactly(true, true, false, false);
  }

  @Test
  void appendStaysUndoable() throws IOException {
    String append = commit("a", APPEND, "t");
    stage.passHours(47);
    stage.vacuumRetainingNothing("t");
    revert(append);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void laterRecordsStay() throws IOException {
    String first = slowAppendAfter();
    stage.vacuum("t");
    restore(first);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void automaticVacuumKeepsLaterRecords() throws IOException {
    String first = slowAppendAfter();
    ScriptedJob next = stage.appending("c", "t");
    AutoVacuum.run(stage.actor().storage, next.job.spec().key(), WriterSettings.DEFAULTS);
    next.commit();
    restore(first);
    assertThat(stage.read("t")).isEmpty();
  }

  @Test
  void restoreNeedsAWholeHistory() throws IOException {
    stage.put("t/p=1/old");
    String first = commit("a", APPEND, "t/p=2");
    stage.overwriting("n", "t/p=1").commit();
    stage.passHours(49);
    retire("n");
    assertThatThrownBy(() -> restoreOrRefuse(new RestorePoint.Before(first)))
        .hasMessageContaining("may have been retired");
  }

  @Test
  void olderReleaseKeptNoHistory() throws IOException {
    stage.put("t/p=1/old");
    String first = commit("a", APPEND, "t/p=2");
    String record = at("t/_committed_" + first);
    stage.store.put(
        record, stage.store.text(record).replace("\"version\":2,\"requires\":[\"undo\"],", ""));
    stage.overwriting("n", "t/p=1").commit();
    stage.passHours(2);
    retire("n");
    assertThatThrownBy(() -> restoreOrRefuse(new RestorePoint.Before(first)))
        .hasMessageContaining("may have been retired");
  }

  @Test
  void restoreRefusesOtherWritersFiles() throws IOException {
    RestorePoint point = new RestorePoint.Before(commit("a", APPEND, "t"));
    stage.put("t/report");
    assertThatThrownBy(() -> restoreOrRefuse(point))
        .hasMessageContaining("who wrote " + at("t/report"));
    commit("n", OVERWRITE, "t");
    assertThatThrownBy(() -> restoreOrRefuse(point))
        .hasMessageContaining("who wrote " + at("t/report"));
  }

  @Test
  void restoreRefusesDeletedFiles() throws IOException {
    commit("a", APPEND, "t/p=1");
    RestorePoint point = new RestorePoint.Before(commit("b", APPEND, "t/p=2"));
    stage.remove("t/p=1");
    assertThatThrownBy(() -> restoreOrRefuse(point))
        .hasMessageContaining("deleted outside any transaction");
  }

  @Test
  void restoreRefusesATie() throws IOException {
    job("a", APPEND, CommitInfo.NONE, TWO_DAYS).write("t").commit();
    job("b", APPEND, CommitInfo.NONE, TWO_DAYS).write("t").commit();
    setClockBack("b");
    assertThatThrownBy(() -> restoreOrRefuse(new RestorePoint.Before(idOf("a"))))
        .hasMessageContaining("committed first");
  }

  @Test
  void restoreAsksTheStoresClock() throws IOException {
    Instant start = Instant.ofEpochMilli(stage.clock.wallMs());
    commit("a", APPEND, "t");
    commit("b", APPEND, "t");
    setClockBack("b");
    assertThatThrownBy(() -> restoreOrRefuse(new RestorePoint.At(start)))
        .hasMessageContaining("committed first");
  }

  @Test
  void restoreTakesALaterCopy() throws IOException {
    commit("a", APPEND, "t");
    job("m", OVERWRITE, CommitInfo.NONE, Duration.ofHours(1)).write("t").commit();
    revert(idOf("m"));
    commit("n", OVERWRITE, "t");
    stage.passHours(2);
    stage.vacuum("t");
    restore(idOf("m"));
    assertThat(stage.read("t")).containsExactly("t/a");
  }

  @Test
  void noOverwriteDuringARestore() throws IOException {
    commit("a", APPEND, "t/p=1");
    Actor slow = stage.actor();
    UndoPlan plan =
        Restore.of(slow.storage, at("t"), new RestorePoint.Before(commit("m", OVERWRITE))).plan();
    commit("n", OVERWRITE, "t/p=2");
    assertThatThrownBy(() -> run(plan, slow))
        .hasMessageContaining("committed after this job had read");
  }

  @Test
  void targetMustStillStand() throws IOException {
    String first = commit("m", OVERWRITE, "t/p=1");
    Actor slow = stage.actor();
    UndoPlan plan = Revert.of(slow.storage, at("t"), revert(first)).plan();
    commit("a", APPEND, "t/p=2");
    restore(first);
    assertThatThrownBy(() -> run(plan, slow)).hasMessageContaining("undid its target");
  }

  @Test
  void targetMustStillHaveItsRecord() throws IOException {
    String back = revert(revert(commit("a", APPEND, "t")));
    Actor slow = stage.actor();
    slow.after(
        FaultyFileIO.Kind.GET,
        "t/_committed_" + back,
        () -> {
          revert(revert(back));
          stage.passHours(8 * 24);
          stage.vacuum("t");
        });

    assertThatThrownBy(() -> Revert.of(slow.storage, at("t"), back).plan())
        .hasMessageContaining("No record");
  }

  @Test
  void restoreExcludesOtherUndos() throws IOException {
    String first = commit("m", OVERWRITE, "t/p=1");
    Actor slow = stage.actor();
    UndoPlan plan = Revert.of(slow.storage, at("t"), revert(first)).plan();
    commit("a", APPEND, "t/p=2");
    List<Throwable> failures = new ArrayList<>();
    slow.before(
        FaultyFileIO.Kind.PUT_IF_ABSENT,
        "t/_committed_7",
        () -> failures.add(catchThrowable(() -> restoreOrRefuse(new RestorePoint.Before(first)))));
    run(plan, slow);
    assertThat(failures.get(0)).hasMessageContaining("gave way");
  }

  @Test
  void anAppendDuringARestoreSurvivesWhole() throws IOException {
    commit("a", APPEND, "t/p=1");
    ScriptedJob append = stage.appending("b", "t/p=1", "t/p=2");
    Actor slow = stage.actor();
    UndoPlan plan =
        Restore.of(slow.storage, at("t"), new RestorePoint.Before(commit("m", OVERWRITE, "t/p=2")))
            .plan();
    append.commit();
    run(plan, slow);
    assertThat(stage.read("t")).containsExactly("t/p=1/a", "t/p=1/b", "t/p=2/b");
  }

  @Test
  void replacedOnlyAbortsNobody() throws IOException {
    commit("a", APPEND, "t");
    commit("n", OVERWRITE, "t");
    ScriptedJob running = stage.appending("b", "t");
    new Maintenance(stage.actor().storage, Retention.explicit(Duration.ZERO), false)
        .vacuumReplaced(List.of(at("t")));
    running.commit();
    assertThat(stage.dataFiles()).containsExactly("t/b", "t/n");
  }

  /**
   * Returns a commit with a long life. An append with a short one follows, whose file is older than
   * that commit. Then two hours pass.
   */
  private String slowAppendAfter() throws IOException {
    ScriptedJob slow = stage.appending("b", "t");
    String first = commit("a", APPEND, "t");
    slow.commit();
    stage.passHours(2);
    return first;
  }

  /** Deletes a job's markers, as a vacuum may that has not looked at the others. */
  private void retire(String name) {
    stage.files().stream().filter(file -> file.endsWith("_" + idOf(name))).forEach(stage::remove);
  }

  /** As if the driver of the job that has just committed were an hour behind. */
  private void setClockBack(String name) {
    String record = at("t/_committed_" + idOf(name));
    stage.store.put(
        record,
        stage
            .store
            .text(record)
            .replaceFirst("\"timeMs\":\\d+", "\"timeMs\":" + (stage.clock.wallMs() - 3_600_000)));
  }

  /** Returns its id. Its record ties with no other. */
  private String commit(String name, Operation operation, String... directories)
      throws IOException {
    pause();
    job(name, operation, CommitInfo.NONE, TWO_DAYS).write(directories).commit();
    pause();
    return idOf(name);
  }

  private String optimize(String name, Duration retention) throws IOException {
    ResolvedSnapshot snapshot =
        Selection.tree(at("t")).withRecords().snapshot(stage.actor().storage);
    job(
            name,
            new Operation.Swap(snapshot, snapshot.files(), Set.of(at("t"))),
            JobPlan.named(CommitInfo.OPTIMIZE),
            retention)
        .write("t")
        .commit();
    return idOf(name);
  }

  /** False for a duplicate. */
  private boolean load(String name, long version) throws IOException {
    pause();
    return job(
            name, APPEND, CommitInfo.NONE.withKey(new IdempotencyKey("k", version, "")), TWO_DAYS)
        .write("t")
        .commit();
  }

  private ScriptedJob job(
      String name, Operation operation, CommitInfo commitInfo, Duration retention)
      throws IOException {
    return new ScriptedJob(
        stage.actor(),
        name,
        new WriteRequest(at("t"), idOf(name), operation, commitInfo),
        retention);
  }

  /** Returns the id of the revert, which must succeed. */
  private String revert(String id) {
    return assertDoesNotThrow(() -> revertOrRefuse(id));
  }

  private String revertOrRefuse(String id) throws IOException {
    pause();
    Actor actor = stage.actor();
    return Revert.of(actor.storage, at("t"), id)
        .undo(ScriptedJob.context(actor, TWO_DAYS), CommitInfo.NONE, UndoPlan::withoutCatalog)
        .id();
  }

  /** Returns the id of the restore, which must succeed. */
  private String restore(String before) {
    return assertDoesNotThrow(() -> restoreOrRefuse(new RestorePoint.Before(before)));
  }

  private String restoreOrRefuse(RestorePoint point) throws IOException {
    pause();
    Actor actor = stage.actor();
    return Restore.of(actor.storage, at("t"), point)
        .undo(ScriptedJob.context(actor, Duration.ZERO), CommitInfo.NONE, UndoPlan::withoutCatalog)
        .id();
  }

  /** As transaction 7. */
  private static void run(UndoPlan plan, Actor actor) throws IOException {
    plan.commit(ScriptedJob.context(actor, TWO_DAYS), "7", CommitInfo.NONE, CatalogStep.NONE);
  }

  private void pause() {
    stage.clock.sleep(Duration.ofSeconds(2));
  }
}
