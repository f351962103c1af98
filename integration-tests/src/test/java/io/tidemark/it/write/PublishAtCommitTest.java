package io.tidemark.it.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.TidemarkCommitterFactory;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.Uploads;
import io.tidemark.core.testing.InMemoryFileIO;
import io.tidemark.it.compat.TestsInThisJvm;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.S3Request.Kind;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import io.tidemark.table.TidemarkTable;
import io.tidemark.table.TransactionStatus;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/**
 * P12: {@code tidemark.publish=commit}. On S3 each file is an upload here; {@link HandOverTest} has
 * the other way.
 */
class PublishAtCommitTest {
  private static final String PUBLISH = "tidemark.publish";

  private final SparkSession spark =
      Sparks.session(
          Map.of(PUBLISH, "commit", Sparks.THROUGH_DRIVER_KEY, "false"), Sparks.TIDEMARK);

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void nothingShowsBeforeTheCommitAndAVacuumSparesARunningJob(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    Rows.partitioned(spark, 0, 2, 1, "id").write().partitionBy("p").parquet(dir.location());
    List<String> old = dir.dataFiles();

    try (Gate gate = new Gate()) {
      Dataset<Row> rows =
          Tasks.blockAt(
              Rows.partitioned(spark, 10, 14, 1, "concat('a b:', id DIV 2)"), "id = 13", gate);
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () -> rows.write().mode("overwrite").partitionBy("p").parquet(dir.location()));
      Gate.await("a finished file and an open one", () -> unpublished(store, dir) == 2);
      assertThat(Vacuum.of(dir.location(), store.conf()).execute().files()).isEmpty();
      assertThat(dir.dataFiles()).isEqualTo(old);
      gate.open();
      job.join();
    }

    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(10, 14));
    assertThat(unpublished(store, dir)).isZero();
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void failedJobsAndAttemptsLeaveNothing(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    Dataset<Row> rows = Rows.partitioned(spark, 0, 8, 2, "id DIV 2");

    assertThatThrownBy(
            () -> Tasks.failAt(rows, "id = 7").write().partitionBy("p").json(dir.location()))
        .hasStackTraceContaining(Tasks.FAILURE);
    Gate.await("the end of its tasks", () -> unpublished(store, dir) == 0);
    assertThat(dir.dataFiles()).isEmpty();
    Tasks.failOnceAt(rows, "id = 7")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 8));
    assertThat(unpublished(store, dir)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "csv", "json", "avro"})
  void eachFormatOnDisk(String format) {
    TestDir dir = TestStore.LOCAL.newDir();
    spark.sql(
        "CREATE TABLE t USING %s LOCATION '%s' AS SELECT id FROM range(0, 4, 1, 5)"
            .formatted(format, dir.location()));

    assertThat(
            Rows.ids(Sparks.stock().read().schema("id BIGINT").format(format).load(dir.location())))
        .isEqualTo(Rows.ids(0, 4));
    assertThat(spark.sql("OPTIMIZE t").first().<Long>getAs("files_added")).isOne();
    assertThat(Rows.ids(spark.table("t"))).isEqualTo(Rows.ids(0, 4));
    assertThat(dir.filesNamed("_staged_")).isEmpty();
  }

  @Test
  void onS3NoWayOfWritingPutsOrCopiesADataFile() throws Exception {
    TestDir dir = TestStore.S3.newDir();
    TestDir input = TestStore.LOCAL.newDir();
    input.put("0.json", "{\"id\": 2}");
    spark.conf().set("tidemark.retain-replaced", "1h");
    String target = "'" + dir.location() + "'";

    try (RequestLog log = dir.record()) {
      Rows.range(spark, 0, 2, 2).write().parquet(dir.location());
      spark
          .readStream()
          .schema("id BIGINT")
          .json(input.location())
          .writeStream()
          .format("tidemark")
          .option("checkpointLocation", TestStore.LOCAL.newDir().location())
          .trigger(Trigger.AvailableNow())
          .start(dir.location())
          .awaitTermination();
      spark.sql("OPTIMIZE " + target);
      Rows.range(spark, 7, 8, 1).write().mode("overwrite").parquet(dir.location());
      spark.sql("REVERT TRANSACTION " + Catalogs.newest(spark, target) + " ON " + target);

      assertThat(log.requests())
          .noneMatch(request -> request.is(Kind.PUT, "/part-") || request.kind() == Kind.COPY);
      // The stream's file has another schema, so it is not merged, and the revert restores two.
      assertThat(log.count(Kind.MULTIPART_COMPLETE)).isEqualTo(2 + 1 + 1 + 1 + 2);
    }
    assertThat(Rows.committedIds(dir)).isEqualTo(Rows.ids(0, 3));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anRdd(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    Configuration conf = store.conf();
    conf.set(PUBLISH, "commit");
    conf.set("mapreduce.outputcommitter.factory.class", TidemarkCommitterFactory.class.getName());
    List<String> seen = new CopyOnWriteArrayList<>();
    Dataset<Row> rows =
        Tasks.runAt(
            Rows.range(spark, 0, 4, 2),
            "id = 3",
            task -> {
              Gate.await("both files", () -> unpublished(store, dir) == 2);
              seen.addAll(dir.dataFiles());
            });

    rows.javaRDD()
        .mapToPair(row -> new Tuple2<>(row.mkString(), ""))
        .saveAsNewAPIHadoopFile(
            dir.location(), Text.class, Text.class, TextOutputFormat.class, conf);

    assertThat(seen).isEmpty();
    assertThat(dir.dataFiles().stream().flatMap(file -> dir.read(file).lines()).map(String::strip))
        .containsExactly("0", "1", "2", "3");
    assertThat(dir.filesNamed("_staged_")).isEmpty();
  }

  @Test
  @Tag("ci")
  @Tag(TestsInThisJvm.NEEDS_SPARK_4)
  void onHdfs() {
    TestDir dir = Hdfs.newDir();
    List<String> seen = new CopyOnWriteArrayList<>();

    Tasks.runAt(Rows.range(spark, 0, 4, 1), "id = 3", task -> seen.addAll(dir.files()))
        .write()
        .parquet(dir.location());

    assertThat(seen).hasSize(2).allMatch(file -> file.startsWith("_") && !file.contains("."));
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 4));
  }

  @Test
  void aLargeFileGoesUpInPartsThatCanBeSentAgain() throws IOException {
    TestDir dir = TestStore.S3.newDir();
    Configuration conf = TestStore.S3.conf();
    conf.set("fs.s3a.impl.disable.cache", "true");
    conf.set("fs.s3a.multipart.size", "5M");
    byte[] content = new byte[11 << 20];
    new Random(1).nextBytes(content);

    try (HadoopFileIO io = new HadoopFileIO(conf);
        RequestLog log = dir.record();
        Fault fault =
            dir.on(request -> request.kind() == Kind.MULTIPART_PART).skip(1).times(1).dropReply()) {
      Uploads uploads = io.uploads(dir.location()).orElseThrow();
      Uploads.Output out = uploads.start(dir.location() + "/big");
      out.write(content, 0, 100);
      out.write(content, 100, content.length - 100);
      out.close();
      assertThat(dir.files()).isEmpty();
      uploads.complete(out.upload());
      uploads.cancel(out.upload());

      assertThat(log.count(Kind.MULTIPART_PART)).isEqualTo(3 + fault.hits()).isEqualTo(4);
    }
    assertThat(dir.readBytes("big")).isEqualTo(content);
  }

  @Test
  void aLostReplyToACompletionIsNoFailureButACancelledUploadIs() throws IOException {
    TestDir dir = TestStore.S3.newDir();
    try (Fault fault =
        dir.on(request -> request.kind() == Kind.MULTIPART_COMPLETE).times(1).dropReply()) {
      Rows.range(spark, 0, 2, 2).write().parquet(dir.location());
      assertThat(fault.hits()).isOne();
    }

    try (Fault fault =
        dir.on(request -> request.kind() == Kind.MULTIPART_COMPLETE).times(1).hold()) {
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () -> Rows.range(spark, 2, 4, 2).write().mode("overwrite").parquet(dir.location()));
      fault.awaitHeld(1);
      Uploads uploads = new HadoopFileIO(TestStore.S3.conf()).uploads(dir.location()).orElseThrow();
      for (Uploads.Upload upload : uploads.below(dir.location())) {
        uploads.cancel(upload);
      }
      fault.release();
      assertThatThrownBy(job::join)
          .hasMessageContainingAll(
              "was cancelled while it ran", "lifecycle rule", "magic committer");
    }
    assertThat(Rows.plainIds(dir)).isEqualTo(Rows.ids(0, 2));
  }

  @Test
  void whatCannotWorkIsRefusedBeforeAnythingIsWritten() {
    TestDir dir = TestStore.LOCAL.newDir();
    Supplier<DataFrameWriter<Row>> writer = () -> Rows.range(spark, 0, 1, 1).write();

    assertThatThrownBy(() -> writer.get().option(PUBLISH, "later").json(dir.location()))
        .hasMessageContaining("Use auto, write or commit");
    assertThatThrownBy(
            () -> writer.get().option("tidemark.direct-write", "false").json(dir.location()))
        .hasMessageContaining("unset one of the two");
    assertThatThrownBy(
            () ->
                writer
                    .get()
                    .option("tidemark.io-impl", InMemoryFileIO.class.getName())
                    .json(dir.location()))
        .hasMessageContaining("has neither");
    assertThat(dir.files()).isEmpty();
  }

  private static int unpublished(TestStore store, TestDir dir) throws IOException {
    return dir.files().isEmpty()
        ? 0
        : TidemarkTable.of(dir.location(), store.conf()).status().transactions().stream()
            .mapToInt(TransactionStatus::unpublishedFiles)
            .sum();
  }
}
