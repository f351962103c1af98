package io.tidemark.simulation;

import static io.tidemark.core.testing.FaultyFileIO.Kind.LIST;
import static io.tidemark.core.testing.FaultyFileIO.Kind.PUT_IF_ABSENT;
import static io.tidemark.simulation.Stage.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.conflict.ReadSet;
import io.tidemark.commit.internal.conflict.ReadVisibility;
import io.tidemark.commit.internal.conflict.UnseenFiles;
import io.tidemark.commit.internal.keys.KeyRelease;
import io.tidemark.commit.internal.transaction.CatalogStep;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.commit.internal.undo.Revert;
import io.tidemark.commit.internal.undo.UndoPlan;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * For each rule of rewrites, keys and reverts that schedules reach rarely, what goes wrong without
 * it.
 */
class RewriteRulesTest {
  private final Stage stage = new Stage();

  @Test
  void spareTheWholeJob() throws IOException {
    stage.put("t/p=1/old1");
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    stage.appending("a", "t/p=1", "t/p=2").commit();
    rewriting("n", begin(snapshot)).write("t/p=1").commit();
    assertThat(stage.read("t")).containsExactly("t/p=1/a", "t/p=1/n", "t/p=2/a");
  }

  @Test
  void lateJobMustBeWhole() throws IOException {
    ResolvedSnapshot snapshot = readBeforeAMergedAppend();
    assertFails(rewriting("n", begin(snapshot)).write("t/p=1"), "may have moved some of them");
  }

  @Test
  void retiredLateJobMayNotBeWhole() throws IOException {
    ResolvedSnapshot snapshot = readBeforeAMergedAppend();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", begin(snapshot)).write("t/p=1"), "may have moved some of them");
  }

  @Test
  void aRetiredAppendAndAFileWithoutAnIdSurviveToo() throws IOException {
    stage.put("t/old1");
    ReadSet reads = read("t");
    stage.appending("a", "t").commit();
    stage.put("t/byHand");
    stage.passHours(2);
    stage.vacuum("t");
    rewriting("n", reads).write("t").commit();
    assertThat(stage.read("t")).containsExactly("t/a", "t/byHand", "t/n");
  }

  @Test
  void readFilesMustRemain() throws IOException {
    stage.put("t/old1");
    ReadSet reads = read("t");
    stage.overwriting("m", "t", "t").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t"), "was replaced");
  }

  @Test
  void noOverwriteSinceTheRead() throws IOException {
    stage.put("t/p=1/old1");
    ReadSet reads = read("t");
    stage.appending("a", "t/p=2").commit();
    stage.overwriting("m", "t/p=2").commit();
    assertFails(rewriting("n", reads).write("t/p=1"), "overwrote");
  }

  @Test
  void retiredJobMayBeAnOverwrite() throws IOException {
    ReadSet reads = read("t");
    stage.overwriting("m", "t", "t").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t"), "so long ago");
  }

  @Test
  void retiredOverwriteReplacedATree() throws IOException {
    stage.appending("a", "t/p=1").commit();
    ReadSet reads = read("t");
    stage.overwriting("m", "t/p=2", "t/p=2").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t/p=2/k=1"), "so long ago");
  }

  @Test
  void retiredOverwriteOfAnEmptyTable() throws IOException {
    ReadSet reads = read("t");
    stage.overwriting("m", "t", "t/p=1").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t/p=2"), "so long ago");
  }

  @Test
  void retiredAppendToANewPartitionIsSpared() throws IOException {
    stage.appending("a", "t/p=1").commit();
    ReadSet reads = read("t");
    stage.appending("b", "t/p=2").commit();
    stage.passHours(2);
    stage.vacuum("t");
    rewriting("n", reads).write("t/p=1").commit();
    assertThat(stage.read("t")).containsExactly("t/p=1/n", "t/p=2/b");
  }

  @Test
  void retiredOverwriteBesideUnreadFiles() throws IOException {
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    stage.overwriting("l", "t/p=1", "t/p=1").commit();
    stage.overwriting("m", "t/p=2", "t/p=2").commit();
    ReadSet reads = begin(snapshot);
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t/p=3"), "so long ago");
  }

  @Test
  void retiredJobWasAnOpenOverwrite() throws IOException {
    SimulatedProcess.Script arrival = stage.overwriting("m", "t", "t").sendRecord();
    stage.appending("a", "t").commit();
    ReadSet reads = read("t");
    arrival.run();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t"), "so long ago");
  }

  @Test
  void retiredRewriteIsKnownByItsNames() throws IOException {
    ReadSet empty = read("t");
    stage.appending("a", "t").commit();
    ReadSet reads = read("t");
    rewriting("m", empty).writeRewritten("t").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertFails(rewriting("n", reads).write("t"), "so long ago");
  }

  @Test
  void localMarkerTellsNoMode() throws IOException {
    ReadSet reads = read("t");
    stage.overwriting("m", "t", "t/p=1").commit();
    String local = at("t/p=1/_committed_" + ScriptedJob.idOf("m"));
    String text = stage.store.text(local);
    stage.passHours(2);
    stage.vacuum("t");
    stage.store.put(local, text); // Its driver was paused before it wrote that.
    assertFails(rewriting("n", reads).write("t/p=1"), "so long ago");
  }

  @Test
  void finishACommitOfARootAbove() throws IOException {
    stage.put("t/x/k=1/old1");
    stage.overwriting("m", "t", "t").commitAndCrash();
    Actor vacuum = stage.actor();
    new Maintenance(vacuum.storage, Retention.explicit(Duration.ofHours(2)), false)
        .vacuum(List.of(at("t")));

    new ScriptedJob(
            stage.actor(),
            "n",
            new WriteRequest(
                at("t/x"),
                ScriptedJob.idOf("n"),
                new Operation.Overwrite(List.of()),
                CommitInfo.NONE),
            Duration.ZERO)
        .write("t/x/k=1")
        .commit();

    assertThat(stage.dataFiles()).containsExactly("t/m", "t/x/k=1/n");
  }

  @Test
  void oneReadOfALateJob() throws IOException {
    stage.put("t/old1");
    ReadSet first = read("t");
    stage.appending("a", "t").commit();
    ReadSet both =
        new ReadSet(
            List.of(first.all().get(0), read("t").all().get(0)),
            Optional.empty(),
            UnseenFiles.NONE);
    assertFails(rewriting("n", both).write("t"), "more than once");
  }

  @Test
  void swappedFilesMustRemain() throws IOException {
    stage.put("t/old1");
    Operation swap = swapOf("t");
    optimizing("m", swap).write("t").commit();
    assertFails(optimizing("n", swap).write("t"), "replaced");
  }

  /** An OPTIMIZE commits in a directory that the overwrite has listed, and not yet marked. */
  @Test
  void lookAgainAfterMarking() throws IOException {
    stage.put("t/p=1/old1");
    ScriptedJob overwrite =
        job("n", new Operation.Overwrite(List.of()), CommitInfo.NONE).write("t");
    overwrite.actor.before(
        PUT_IF_ABSENT,
        "p=1/_started_",
        () -> optimizing("m", swapOf("t/p=1")).write("t/p=1").commit());
    overwrite.commit();
    assertThat(stage.read("t")).containsExactly("t/n");
  }

  @Test
  void redefinitionAbortsAppends() throws IOException {
    ScriptedJob append = stage.appending("a", "t");
    job("n", new Operation.Redefine(List.of(at("t")), ReadSet.NONE), CommitInfo.NONE)
        .write("t")
        .commit();
    assertFails(append, "took its place");
  }

  @Test
  void redefinitionSparesNobody() throws IOException {
    stage.put("t/old1");
    ReadSet reads = read("t");
    stage.appending("a", "t").commit();
    assertFails(
        job("n", new Operation.Redefine(List.of(at("t")), reads), CommitInfo.NONE).write("t"),
        "do not fit");
  }

  @Test
  void lockKeepsTheRecord() throws IOException {
    ScriptedJob job = stage.overwriting("n", "t", "t");
    stage.put("t/" + FileNames.catalogLock(ScriptedJob.idOf("n"), 0));
    job.commit();
    stage.passHours(8 * 24);
    stage.vacuum("t");
    assertThat(stage.files()).contains(job.record);
  }

  @Test
  void revertOnlyOnce() throws IOException {
    stage.put("t/old1");
    stage.retaining("n", "t").commit();
    Actor slow = stage.actor();
    Revert second = Revert.of(slow.storage, at("t"), ScriptedJob.idOf("n"));
    UndoPlan plan = second.plan();
    revert("n");

    assertThat(
            catchThrowable(
                () ->
                    assertThat(
                            plan.commit(
                                ScriptedJob.context(slow, Duration.ZERO),
                                "7",
                                CommitInfo.NONE,
                                CatalogStep.NONE))
                        .isEmpty()))
        .as("a duplicate")
        .isNull();
    assertThat(stage.read("t")).containsExactly("t/old1");
  }

  @Test
  void noRevertPastAnOverwrite() throws IOException {
    stage.put("t/old1");
    stage.retaining("m", "t").commit();
    stage.clock.sleep(Duration.ofSeconds(1));
    ScriptedJob later = stage.retaining("n", "t", "t");
    later.commit();
    // As release 0.2.0 wrote it.
    String record = stage.store.text(at(later.record));
    assertThat(record).contains("supersedes");
    stage.store.put(at(later.record), record.replace("supersedes", "unknown"));
    assertThatThrownBy(() -> revert("m")).hasMessageContaining("has overwritten");
    assertThat(stage.read("t")).containsExactly("t/n");
  }

  @Test
  void spareNewPartitions() throws IOException {
    stage.put("t/p=1/old1");
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    stage.appending("a", "t/p=2").commit();
    rewriting("n", begin(snapshot, ReadVisibility.Answer.IN_NEW_PARTITION)).write("t/p=1").commit();
    assertThat(stage.read("t")).containsExactly("t/p=1/n", "t/p=2/a");
  }

  @Test
  void keepOverlookedFiles() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    assertFails(
        rewriting("n", begin(snapshot, ReadVisibility.Answer.OVERLOOKED)).write("t/p=1"),
        "t/p=2/old2");
  }

  @Test
  void prunedFileMayBeLate() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    stage.passHours(1);
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    stage.appending("a", "t/p=2").commit();
    assertFails(
        rewriting("m", begin(snapshot, ReadVisibility.Answer.PRUNED)).write("t/p=1"),
        "1 in all, such as " + at("t/p=2/a"));
  }

  @Test
  void noRevertPastAReload() throws IOException {
    stage.put("t/p=1/old1");
    stage.retaining("m", "t").commit();
    stage.overwriting("n", "t", "t/p=2").commit();
    assertThatThrownBy(() -> revert("m")).hasMessageContaining("has overwritten");
    assertThat(stage.read("t")).containsExactly("t/p=2/n");
  }

  @Test
  void lookForAReloadAtTheCommit() throws IOException {
    stage.put("t/p=1/old1");
    stage.retaining("m", "t").commit();
    Actor slow = stage.actor();
    Revert revert = Revert.of(slow.storage, at("t"), ScriptedJob.idOf("m"));
    UndoPlan plan = revert.plan();
    stage.overwriting("n", "t", "t/p=2").commit();
    assertThatThrownBy(
            () ->
                plan.commit(
                    ScriptedJob.context(slow, Duration.ZERO),
                    "7",
                    CommitInfo.NONE,
                    CatalogStep.NONE))
        .hasMessageContaining("has overwritten");
  }

  @Test
  void reloadOutlivesWhatItSupersedes() throws IOException {
    stage.put("t/p=1/old1");
    new ScriptedJob(stage.actor(), "m", "t", true, Duration.ofHours(24)).commit();
    // As release 0.2.0 wrote it, so that it keeps no later record by itself.
    String record = at("t/" + FileNames.committed(ScriptedJob.idOf("m")));
    stage.store.put(
        record, stage.store.text(record).replace("\"version\":2,\"requires\":[\"undo\"],", ""));
    stage.overwriting("n", "t", "t/p=2").commit();
    stage.passHours(2);
    stage.vacuum("t");
    assertThatThrownBy(() -> revert("m")).hasMessageContaining("has overwritten");
  }

  @Test
  void laterFilesMustFit() throws IOException {
    stage.put("t/p=1/old1");
    stage.retaining("m", "t").commit();
    stage.appending("a", "t/q=1").commit();
    assertThatThrownBy(() -> revert("m")).hasMessageContaining("files partitioned by q");
  }

  @Test
  void retryFinishesTheCommit() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    stage.overwriting("m", "t", "t/p=1").commitAndCrash();
    stage.overwriting("n", "t", "t/p=1").commit();
    assertThat(stage.dataFiles()).containsExactly("t/p=1/n");
  }

  @Test
  void duplicateFinishesTheCommit() throws IOException {
    stage.put("t/p=1/old1");
    Operation overwrite = new Operation.Overwrite(List.of(at("t")));
    CommitInfo commitInfo =
        CommitInfo.NONE.withKey(new IdempotencyKey("k", IdempotencyKey.UNORDERED, ""));
    job("m", overwrite, commitInfo).write("t/p=1").commitAndCrash();
    assertThat(job("n", overwrite, commitInfo).write("t/p=1").commit()).isFalse();
    assertThat(stage.dataFiles()).containsExactly("t/p=1/m");
  }

  @Test
  void revertFreesTheKey() throws IOException {
    keyed("a").write("t").commit();
    revert("a");
    stage.passHours(2);
    stage.vacuum("t");
    assertThat(keyed("b").write("t").commit()).isTrue();
    assertThat(keyed("c").write("t").commit()).isFalse();
  }

  @Test
  void undoneRevertTakesTheKeyBack() throws IOException {
    keyed("a").write("t").commit();
    String revert = undo(ScriptedJob.idOf("a"));
    assertThat(KeyRelease.run(stage.actor().storage, at("t"), "k")).isEmpty();
    undo(revert);
    assertThat(keyed("b").write("t").commit()).isFalse();
    assertThat(stage.read("t")).containsExactly("t/a");
  }

  @Test
  void retakenVersionKeepsItsReceipt() throws IOException {
    keyed("a", 1).write("t").commit();
    revert("a");
    keyed("b", 1).write("t").commit();
    String ofRevert =
        stage.store.locations().stream()
            .filter(file -> file.contains("_undoes_"))
            .findAny()
            .orElseThrow();
    keyed("c", 2).write("t").commit();
    stage.store.put(ofRevert, ""); // A vacuum that was paused writes it again.
    assertThat(keyed("d", 1).write("t").commit()).isFalse();
  }

  /** The vacuum writes the dead job's receipt only after the release. */
  @Test
  void releaseOutlastsALateReceipt() throws IOException {
    keyed("a").write("t").commitAndCrash();
    assertThat(KeyRelease.run(stage.actor().storage, at("t"), "k")).hasSize(1);
    stage.passHours(2);
    stage.vacuum("t");
    assertThat(keyed("b").write("t").commit()).isTrue();
  }

  @Test
  void receiptsAfterClaims() throws IOException {
    keyed("a").write("t").commitAndCrash();
    ScriptedJob retry = keyed("b").write("t");
    retry.actor.after(LIST, "_tidemark", () -> stage.vacuum("t"));
    assertThat(retry.commit()).isFalse();
  }

  @Test
  void claimKeepsTheRecord() throws IOException {
    keyed("a").write("t").commitAndCrash();
    stage.passHours(2);
    stage.vacuum("t");
    stage.vacuum("t");
    assertThat(keyed("b").write("t").commit()).isFalse();
    assertThat(stage.dataFiles()).containsExactly("t/a");
  }

  /** The listing misses the old receipt, which has gone, and the new one, which came later. */
  @Test
  void lookAgainForTheReceipt() throws IOException {
    keyed("a", 1).write("t").commit();
    ScriptedJob retry = keyed("b", 1).write("t");
    retry.job.abort("a task failed");
    retry.actor.during(
        LIST,
        "t/_tidemark/keys/" + new IdempotencyKey("k", 1, "").hash(),
        1,
        "2_.*",
        () -> keyed("c", 2).write("t").commit());

    assertThat(retry.job.isDuplicate(retry.job.failure("a task failed"))).isTrue();
    assertThat(stage.read("t")).containsExactly("t/a", "t/c");
  }

  private static void assertFails(ScriptedJob job, String why) {
    assertThatThrownBy(job::commit)
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContaining(why);
  }

  /** The half of the append that the read would not have included is in another job's file. */
  private ResolvedSnapshot readBeforeAMergedAppend() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    ResolvedSnapshot snapshot = Selection.tree(at("t/p=1")).snapshot(stage.actor().storage);
    stage.appending("a", "t/p=1", "t/p=2").commit();
    optimizing("m", swapOf("t/p=2")).write("t/p=2").commit();
    return snapshot;
  }

  private ReadSet read(String tree) throws IOException {
    return begin(Selection.tree(at(tree)).snapshot(stage.actor().storage));
  }

  /** What a job that has read this knows when it begins. */
  private ReadSet begin(ResolvedSnapshot snapshot) throws IOException {
    return begin(snapshot, ReadVisibility.Answer.UNRELATED);
  }

  /** The same, with an answer for the files that the snapshot lacks. */
  private ReadSet begin(ResolvedSnapshot snapshot, ReadVisibility.Answer others)
      throws IOException {
    ReadVisibility sight =
        file -> snapshot.file(file.location()).isPresent() ? ReadVisibility.Answer.SEEN : others;
    return ReadSet.of(
        stage.actor().storage,
        List.of(new ReadSet.Read(snapshot, snapshot.filesByDirectory().keySet(), sight)),
        List.of(at("t")),
        List.of(at("t")));
  }

  private Operation swapOf(String directory) throws IOException {
    ResolvedSnapshot snapshot =
        Selection.tree(at(directory)).withRecords().snapshot(stage.actor().storage);
    return new Operation.Swap(snapshot, snapshot.files(), Set.of(at(directory)));
  }

  private void revert(String name) throws IOException {
    undo(ScriptedJob.idOf(name));
  }

  /** Returns the id of the revert, which retains what it removes. */
  private String undo(String id) throws IOException {
    Actor actor = stage.actor();
    return Revert.of(actor.storage, at("t"), id)
        .undo(
            ScriptedJob.context(actor, Duration.ofMinutes(30)),
            CommitInfo.NONE,
            plan -> CatalogStep.NONE)
        .id();
  }

  private ScriptedJob rewriting(String name, ReadSet reads) throws IOException {
    return job(name, new Operation.Overwrite(List.of(at("t")), reads), CommitInfo.NONE);
  }

  private ScriptedJob optimizing(String name, Operation swap) throws IOException {
    return job(name, swap, JobPlan.named(CommitInfo.OPTIMIZE));
  }

  private ScriptedJob keyed(String name) throws IOException {
    return keyed(name, IdempotencyKey.UNORDERED);
  }

  private ScriptedJob keyed(String name, long version) throws IOException {
    return job(
        name,
        new Operation.Append(),
        CommitInfo.NONE.withKey(new IdempotencyKey("k", version, "")));
  }

  private ScriptedJob job(String name, Operation operation, CommitInfo commitInfo)
      throws IOException {
    return new ScriptedJob(
        stage.actor(),
        name,
        new WriteRequest(at("t"), ScriptedJob.idOf(name), operation, commitInfo),
        Duration.ZERO);
  }
}
