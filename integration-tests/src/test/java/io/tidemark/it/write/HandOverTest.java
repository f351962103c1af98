package io.tidemark.it.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.task.DirectoryMarkers;
import io.tidemark.commit.internal.task.TaskWriter;
import io.tidemark.commit.internal.task.WrittenFiles;
import io.tidemark.commit.internal.transaction.WriteJob;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.it.faults.TextJob;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.S3Error;
import io.tidemark.it.fixtures.S3Request.Kind;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.spark.internal.write.SparkJobs;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** On S3, tasks hand their small files to the driver, which writes them at the commit. */
class HandOverTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.S3.newDir();

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "csv", "json", "avro"})
  void aSmallFileCostsOnePutAndShowsOnlyAtTheCommit(String format) {
    List<String> seen = new CopyOnWriteArrayList<>();
    Dataset<Row> rows =
        Tasks.runAt(
            Rows.partitioned(spark, 0, 6, 1, "id DIV 2"),
            "id = 5",
            task -> seen.addAll(dir.dataFiles()));

    RequestLog log =
        dir.requestsOf(() -> rows.write().partitionBy("p").format(format).save(dir.location()));

    assertThat(seen).isEmpty();
    assertThat(log.requests())
        .filteredOn(request -> request.key().contains("/part-"))
        .hasSize(3)
        .allMatch(request -> request.kind() == Kind.PUT);
    assertThat(
            Rows.ids(
                Sparks.stock()
                    .read()
                    .schema("id BIGINT, p INT")
                    .format(format)
                    .load(dir.location())))
        .isEqualTo(Rows.ids(0, 6));
  }

  @Test
  void whatExceedsATasksShareIsUploaded() {
    Dataset<Row> lines =
        spark
            .range(0, 5, 1, 1)
            .selectExpr("rpad(CAST(id AS STRING), CAST(IF(id = 0, 600000, 200000) AS INT), '-')");

    RequestLog log =
        dir.requestsOf(() -> lines.write().option("maxRecordsPerFile", 1).text(dir.location()));

    // The first is too large, and so the second starts as an upload. Two more fill the share.
    assertThat(log.count(Kind.MULTIPART_COMPLETE)).isEqualTo(3);
    assertThat(log.requests()).filteredOn(request -> request.is(Kind.PUT, "/part-")).hasSize(2);
    assertThat(Sparks.stock().read().text(dir.location()).collectAsList())
        .containsExactlyInAnyOrderElementsOf(lines.collectAsList());
  }

  @Test
  void theSettingKeepsEveryFileOnTheExecutors() {
    RequestLog log =
        dir.requestsOf(
            () ->
                Rows.range(spark, 0, 4, 2)
                    .write()
                    .option(Sparks.THROUGH_DRIVER_KEY, false)
                    .parquet(dir.location()));

    assertThat(log.count(Kind.MULTIPART_COMPLETE)).isEqualTo(2);
    assertThat(log.requests()).noneMatch(request -> request.is(Kind.PUT, "/part-"));
  }

  @Test
  void failedAttemptsAndJobsNeverReachTheStore() {
    Dataset<Row> rows = Rows.partitioned(spark, 0, 8, 2, "id DIV 2");

    RequestLog failed =
        dir.requestsOf(
            () ->
                assertThatThrownBy(
                        () ->
                            Tasks.failAt(rows, "id = 7")
                                .write()
                                .partitionBy("p")
                                .json(dir.location()))
                    .hasStackTraceContaining(Tasks.FAILURE));
    Tasks.failOnceAt(rows, "id = 7")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(failed.requests()).noneMatch(request -> request.key().contains("/part-"));
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 8));
  }

  @Test
  void aLostReplyToAFilesPutIsNoFailureAndARefusalAbortsTheJob() {
    try (Fault lost = dir.on(request -> request.is(Kind.PUT, "/part-")).times(1).dropReply()) {
      Rows.range(spark, 0, 2, 2).write().parquet(dir.location());
      assertThat(lost.hits()).isOne();
    }

    try (Fault ignored =
        dir.on(request -> request.is(Kind.PUT, "/part-00001")).answer(S3Error.ACCESS_DENIED)) {
      assertThatThrownBy(
              () -> Rows.range(spark, 2, 6, 2).write().mode("overwrite").parquet(dir.location()))
          .isInstanceOf(CommitFailedException.class);
    }

    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 2));
    assertThat(dir.filesNamed("_SUCCESS")).containsExactly("_SUCCESS");
  }

  @Test
  void aCheckThatFailsAfterTheTasksLetsNoFileShow() {
    Rows.range(spark, 0, 2, 1).write().parquet(dir.location());
    Dataset<Row> misfit = Rows.range(spark, 2, 4, 2).selectExpr("CAST(id AS STRING) AS id");

    try (Fault footer = dir.on(request -> request.is(Kind.GET, "/part-")).hold();
        RequestLog log = dir.record()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(() -> misfit.write().mode("append").parquet(dir.location()));
      Gate.await(
          "the commit",
          () -> log.requests().stream().anyMatch(request -> request.is(Kind.HEAD, "_committed_")));
      footer.release();

      assertThatThrownBy(job::join)
          .cause()
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Nothing was written");
      assertThat(log.requests()).noneMatch(request -> request.is(Kind.PUT, "/part-"));
    }
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 2));
  }

  @Test
  void aRefusalCancelsASparkJobThatStartsAfterIt() throws IOException {
    SparkSession.setActiveSession(spark);
    Storage storage = Storage.of(TestStore.S3.conf());
    CommitInfo hidden = CommitInfo.NONE.withPublish(PublishMode.AUTO);
    Environment.Step refuse =
        () -> {
          throw new IOException("it does not fit");
        };
    WriteJob job =
        SparkJobs.begin(
            TextJob.context(storage, Duration.ZERO),
            new WriteRequest(dir.location(), storage.newId(), new Operation.Append(), hidden)
                .withChecks(List.of(refuse)));
    Gate.await("the refusal", () -> catchThrowable(job::throwIfRefused) != null);

    try (Gate gate = new Gate()) {
      CompletableFuture.delayedExecutor(30, TimeUnit.SECONDS).execute(gate::open);
      Dataset<Row> endless = Tasks.blockAt(Rows.range(spark, 0, 1, 1), "id = 0", gate);
      assertThatThrownBy(endless::collectAsList).hasMessageContaining("cancelled");
    } finally {
      SparkJobs.abort(job);
    }
  }

  /** Amazon's S3 lists keys below an object, and readers then take it for an empty directory. */
  @ParameterizedTest
  @CsvSource({"append, static", "overwrite, static", "overwrite, dynamic"})
  void nothingIsWrittenBelowAFile(String mode, String partitions) {
    dir.put("export", "id\n1\n");
    DataFrameWriter<Row> writer =
        Rows.partitioned(spark, 0, 2, 1, "id")
            .write()
            .mode(mode)
            .option("partitionOverwriteMode", partitions)
            .partitionBy("p");

    RequestLog log =
        dir.requestsOf(
            () ->
                assertThatThrownBy(() -> writer.csv(dir + "/export"))
                    .hasMessageContaining("is a file"));

    assertThat(log.count(Kind.PUT)).as("%s", log).isZero();
  }

  @Test
  void nothingIsInsertedIntoATableWhoseLocationIsAFile() {
    dir.put("export", "1\n");
    spark.sql("CREATE TABLE of_one_file (id INT) USING csv LOCATION '" + dir + "/export'");
    try {
      RequestLog log =
          dir.requestsOf(
              () ->
                  assertThatThrownBy(() -> spark.sql("INSERT INTO of_one_file VALUES (2)"))
                      .hasMessageContaining("is a file"));

      assertThat(log.count(Kind.PUT)).as("%s", log).isZero();
      assertThat(spark.table("of_one_file").count()).isEqualTo(1);
    } finally {
      spark.sql("DROP TABLE of_one_file");
    }
  }

  @Test
  void anUploadWaitsForTheRootsMarker() {
    Dataset<Row> large = spark.range(0, 1, 1, 1).selectExpr("repeat('-', 600000)");

    try (Fault marker = dir.on(request -> request.is(Kind.PUT, "_started_")).hold();
        RequestLog log = dir.record()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(() -> large.write().mode("append").text(dir.location()));
      Gate.await(
          "two looks for the marker",
          () ->
              log.requests().stream().filter(request -> request.is(Kind.HEAD, "_started_")).count()
                  > 1);
      assertThat(log.count(Kind.MULTIPART_START)).isZero();
      marker.release();
      job.join();
    }

    assertThat(dir.dataFiles()).hasSize(1);
  }

  @Test
  void aDeniedRootMarkerFailsTheJobByName() {
    try (Fault ignored =
        dir.on(request -> request.is(Kind.PUT, "_started_")).answer(S3Error.ACCESS_DENIED)) {
      assertThatThrownBy(
              () -> Rows.range(spark, 0, 2, 2).write().mode("append").parquet(dir.location()))
          .hasMessageContainingAll("Cannot start a job in", "_started_");
    }

    assertThat(dir.dataFiles()).isEmpty();
  }

  @Test
  void aTaskWithOtherObjectSettingsThanTheDriversSendsItsOwnFiles() throws IOException {
    Storage ofDriver = Storage.of(TestStore.S3.conf());
    CommitInfo hidden = CommitInfo.NONE.withPublish(PublishMode.AUTO);
    WriteJob job =
        WriteJob.begin(
            TextJob.context(ofDriver, Duration.ZERO),
            new WriteRequest(dir.location(), ofDriver.newId(), new Operation.Append(), hidden)
                .takingSmallFiles(true),
            reason -> {});
    Configuration other = TestStore.S3.conf();
    other.set("fs.s3a.impl.disable.cache", "true");
    other.set("fs.s3a.create.storage.class", "reduced_redundancy");

    WrittenFiles alike = writeOneFile(job, ofDriver);
    WrittenFiles unlike = writeOneFile(job, Storage.of(other));
    job.abort("the test has seen enough");

    assertThat(alike.uploads()).isEmpty();
    assertThat(unlike.uploads()).hasSize(1);
  }

  private WrittenFiles writeOneFile(WriteJob job, Storage storage) throws IOException {
    TaskWriter task =
        new TaskWriter(
            storage, job.spec(), "0", new DirectoryMarkers(), job.handOver().withShare(100, 0));
    try (OutputStream out =
        task.create(dir + "/part" + task.tag(dir.location()), false, at -> null)) {
      out.write('a');
    }
    return task.finish();
  }
}
