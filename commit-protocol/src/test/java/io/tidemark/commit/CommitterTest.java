package io.tidemark.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.S3Error;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Retries, restarts and losses, with each committer call made by the test. */
class CommitterTest {
  private final JobConf conf = Store.LOCAL.conf();
  private final TestDir dir = Store.LOCAL.newDir();

  @ParameterizedTest
  @CsvSource({"LOCAL, auto", "HDFS, auto", "S3, auto", "LOCAL, write", "HDFS, write", "S3, write"})
  void keepsOneAttemptOfEachTask(Store store, String publish) throws Exception {
    TestDir out = store.newDir();
    JobConf settings = store.conf();
    settings.set("tidemark.publish", publish);
    SteppedJob job = SteppedJob.submitted(settings, out, 3).setUp();
    job.reducer(0, 0).write("died");
    job.reducer(0, 1).write("zero").commit();
    SteppedJob.Attempt reportedThenLost = job.reducer(1, 0).write("reported, then lost");
    reportedThenLost.commit();
    job.abortFromMaster(reportedThenLost);
    job.reducer(1, 1).write("one").commit();
    SteppedJob.Attempt speculative = job.reducer(2, 1).write("slower");
    job.reducer(2, 0).write("two").commit();
    speculative.abort();
    List<String> written = out.dataFiles();
    assertThat(written).hasSize(publish.equals("write") ? 5 : 0);
    assertThat(Reads.lines(store.conf(), out)).isEmpty();

    job.commit();

    assertThat(Reads.plainLines(out)).containsExactly("one", "two", "zero");
    assertThat(Reads.lines(store.conf(), out)).containsExactly("one", "two", "zero");
    if (publish.equals("write")) {
      assertThat(out.dataFiles()).as("they stay where they were written").isSubsetOf(written);
    }
    assertThat(out.filesNamed("_staged_")).isEmpty();
  }

  @Test
  void anAttemptThatHasReportedKeepsItsFilesWhenAborted() throws Exception {
    SteppedJob job = SteppedJob.submitted(conf, dir, 1).setUp();
    SteppedJob.Attempt killed = job.reducer(0, 1).write("row");
    killed.commit();
    killed.abort();
    job.reducer(0, 0).write("row").commit();
    job.commit();
    assertThat(Reads.plainLines(dir)).containsExactly("row");
  }

  @Test
  void anAttemptAfterTheCommitIsNeverRead() throws Exception {
    SteppedJob job = SteppedJob.open(conf, dir, "append", "row");
    job.commit();
    job.reducer(0, 1).write("late").commit();
    assertThat(Reads.lines(conf, dir)).containsExactly("row");
    Vacuum.of(dir.location(), conf).execute();
    assertThat(Reads.plainLines(dir)).containsExactly("row");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aRestartedMasterFencesTheFirst(Store store) throws Exception {
    TestDir out = store.newDir();
    SteppedJob first = SteppedJob.submitted(store.conf(), out, 1).setUp();
    first.reducer(0, 0).write("first").commit();

    SteppedJob second = first.restarted();
    second.abort(); // What a master without recovery does before its setup.
    second.setUp().reducer(0, 1000).write("second").commit();
    first.reducer(0, 1).write("zombie").commit();
    assertThatThrownBy(first::commit)
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContaining("master was restarted");
    second.commit();

    assertThat(Reads.plainLines(out)).containsExactly("second");
    assertThat(out.filesNamed("_staged_")).isEmpty();
  }

  @Test
  void aRestartedMasterDoesNotCommitASecondTime() throws Exception {
    SteppedJob first = SteppedJob.open(conf, dir, "append", "row");
    first.commit();
    assertThatThrownBy(first::commit).hasMessageContaining("has ended already");
    assertThatThrownBy(first.restarted()::setUp).hasMessageContaining("has committed");
    assertThat(Reads.plainLines(dir)).containsExactly("row");
  }

  @Test
  void doesNotCommitWithoutAReducersReport() throws Exception {
    dir.put("old", "old\n");
    conf.set("tidemark.mode", "overwrite");
    SteppedJob job = SteppedJob.submitted(conf, dir, 2).setUp();
    job.reducer(0, 0).write("zero").commit();
    job.reducer(1, 0).writeTo("elsewhere/part", "one").commit();
    deleteReport("r1a0");
    assertAborts(job, "the report of reduce task 1 is missing");
    assertThat(Reads.lines(conf, dir)).containsExactly("old");
  }

  @Test
  void doesNotCommitWithoutTheReportOfAMapThatWroteFiles() throws Exception {
    SteppedJob job = SteppedJob.submitted(conf, dir, 1).setUp();
    job.mapper(0, 0).commit();
    job.mapper(1, 0).write("side").commit();
    job.reducer(0, 0).write("row").commit();
    assertThat(reports()).hasSize(2);
    deleteReport("m1a0");
    assertAborts(job, "the report of map task 1 is missing");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void doesNotCommitWithoutAReportWhereTheNumberOfTasksIsUnknown(int lost) throws Exception {
    SteppedJob job = SteppedJob.embedded(conf, dir).setUp();
    job.reducer(0, 0).writeTo("elsewhere/part", "zero").commit();
    job.reducer(1, 0).write("one").commit();
    deleteReport("r" + lost + "a0");
    assertAborts(job, "the report of reduce task " + lost + " is missing");
  }

  @Test
  void doesNotCommitWithoutAReportedFile() throws Exception {
    SteppedJob job = SteppedJob.open(conf, dir, "append", "a", "b");
    dir.delete(
        dir.files().stream().filter(file -> file.contains("part-")).findFirst().orElseThrow());
    assertAborts(job, "was deleted while the job ran");
  }

  @Test
  void commitsWithoutTasksThatTheJobAllowsToFail() throws Exception {
    conf.setInt(MRJobConfig.REDUCE_FAILURES_MAXPERCENT, 50);
    SteppedJob job = SteppedJob.submitted(conf, dir, 2).setUp();
    job.reducer(0, 0).write("zero").commit();
    job.reducer(1, 0).write("half");
    job.commit();
    assertThat(Reads.plainLines(dir)).containsExactly("zero");
  }

  @Test
  void aTaskFailsIfItLeavesAFileOpenOrWritesOutsideTheOutput() throws Exception {
    SteppedJob job = SteppedJob.submitted(conf, dir, 1).setUp();
    SteppedJob.Attempt attempt = job.reducer(0, 0);
    for (String outside : List.of("../up", "/absolute/name")) {
      assertThatThrownBy(() -> attempt.writeTo(outside, "x"))
          .hasMessageContaining("not within the output");
    }
    attempt.openWriter("unclosed");
    assertThatThrownBy(attempt::commit).hasMessageContaining("was not closed");
    job.abort();
    assertThat(dir.dataFiles()).isEmpty();
  }

  @Test
  void aTaskOfAJobThatWasNotSetUpWritesNothing() throws Exception {
    for (SteppedJob job :
        List.of(SteppedJob.submitted(conf, dir, 1), SteppedJob.embedded(conf, dir))) {
      assertThatThrownBy(() -> job.reducer(0, 0).write("x"))
          .hasMessageContaining("finds no Tidemark transaction");
    }
    assertThat(dir.files()).isEmpty();
  }

  @Test
  void jobsWithOneHadoopIdDoNotMeet() throws Exception {
    dir.put("p=1/old", "old\n");
    conf.set("tidemark.mode", "overwrite");
    SteppedJob one = SteppedJob.embedded(conf, dir.resolve("p=1")).setUp();
    SteppedJob two = SteppedJob.embedded(conf, dir.resolve("p=2")).setUp();
    conf.set("tidemark.mode", "append");
    SteppedJob aborted = SteppedJob.embedded(conf, dir.resolve("p=2")).setUp();
    one.reducer(0, 0).write("one").commit();
    two.reducer(0, 0).write("two").commit();
    aborted.reducer(0, 0).write("aborted").commit();
    assertThat(reports()).hasSize(3).noneMatch(name -> name.contains("/"));
    aborted.abort();
    one.commit();
    two.commit();
    assertThat(Reads.lines(conf, dir)).containsExactly("one", "two");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void aVacuumSparesARunningJobAndRemovesADeadOne(Store store) throws Exception {
    JobConf settings = store.conf();
    TestDir out = store.newDir();
    SteppedJob running = SteppedJob.open(settings, out, "append", "kept");
    Vacuum.of(out.location(), settings).execute();
    running.commit();

    SteppedJob paused = SteppedJob.open(settings, out, "overwrite", "never");
    Vacuum.of(out.location(), settings).retain(Duration.ZERO).execute();
    assertThat(Reads.plainLines(out)).containsExactly("kept");
    assertAborts(paused, "vacuum");
    assertThat(Reads.plainLines(out)).containsExactly("kept");
  }

  @Test
  void aVacuumKeepsOldReportsOfALiveJobAndRemovesThoseOfACrashedOne() throws Exception {
    SteppedJob slow = SteppedJob.open(conf, dir, "append", "slow");
    dir.filesNamed("_staged_").forEach(report -> dir.age(report, Duration.ofDays(30)));
    Vacuum.of(dir.location(), conf).execute();
    slow.commit();

    SteppedJob crashed = SteppedJob.open(conf, dir, "append", "crashed");
    dir.ageAll(Duration.ofHours(2));
    Vacuum.of(dir.location(), conf).execute();
    assertThat(dir.filesNamed("_staged_")).isEmpty();
    assertThat(Reads.plainLines(dir)).containsExactly("slow");
    crashed.abort();
  }

  @Test
  void deletesNothingWhenTheOutcomeIsUnknown() throws Exception {
    JobConf settings = Store.S3.conf();
    TestDir out = Store.S3.newDir();
    SteppedJob job = SteppedJob.open(settings, out, "append", "row");
    AtomicBoolean hasPut = new AtomicBoolean();
    // It looks for an abort before it shows its files, and that must still be answered.
    try (Fault unused =
        out.on(
                request -> {
                  hasPut.compareAndSet(false, request.is(S3Request.Kind.PUT, "_committed_"));
                  return hasPut.get() && request.key().contains("_committed_");
                })
            .answer(S3Error.ACCESS_DENIED)) {
      assertThatThrownBy(job::commit).isInstanceOf(CommitStateUnknownException.class);
    }
    job.abort();
    assertThat(Reads.plainLines(out)).containsExactly("row");
    assertThat(out.filesNamed("_committed_")).isEmpty();
  }

  @Test
  void tasksFindAJobThatMayNotWriteToItsTable() throws Exception {
    TestDir table = Hdfs.newDir();
    TestDir partition = table.resolve("p=1");
    Hdfs.fileSystem().mkdirs(partition.path());
    Hdfs.fileSystem().setOwner(partition.path(), "guest", "guests");
    UserGroupInformation.createUserForTesting("guest", new String[] {"guests"})
        .doAs(
            (PrivilegedExceptionAction<Boolean>)
                () -> {
                  SteppedJob.open(conf, partition, "append", "row").commit();
                  return true;
                });
    assertThat(table.files()).allMatch(name -> name.startsWith("p=1/"));
    assertThat(Reads.lines(conf, table)).containsExactly("row");
  }

  private List<String> reports() {
    return dir.filesNamed("_staged_").stream().filter(name -> name.contains("_task-")).toList();
  }

  private void deleteReport(String attempt) {
    dir.delete(reports().stream().filter(name -> name.endsWith(attempt)).findFirst().orElseThrow());
  }

  private static void assertAborts(SteppedJob job, String reason) throws IOException {
    assertThatThrownBy(job::commit)
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContaining(reason);
    job.abort();
  }
}
