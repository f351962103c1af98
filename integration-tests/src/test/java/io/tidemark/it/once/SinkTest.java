package io.tidemark.it.once;

import static io.tidemark.it.fixtures.S3Request.Kind.PUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code writeStream.format("tidemark")}. */
class SinkTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir input = TestStore.LOCAL.newDir();
  private final TestDir output = TestStore.LOCAL.newDir();
  private final TestDir checkpoint = TestStore.LOCAL.newDir();

  @Test
  void aReplayedBatchIsWrittenOnceBesideAppendsOptimizeAndVacuum() throws Exception {
    UnaryOperator<DataStreamWriter<Row>> toPath =
        writer ->
            writer.option("format", "parquet").partitionBy("p").option("path", output.location());
    run(spark, 0, toPath);
    run(spark, 1, toPath);
    Rows.partitioned(spark, 3, 4, 1, "1L")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(output.location());
    spark.sql("OPTIMIZE '" + output.location() + "'");
    output.ageAll(Duration.ofHours(2));
    spark.sql("VACUUM '" + output.location() + "'");
    forget("commits/1");
    run(spark, 2, toPath);

    assertThat(Rows.plainIds(output)).isEqualTo(Rows.ids(0, 4));
    assertThat(output.files())
        .noneMatch(file -> file.contains("_spark_metadata") || file.contains("_staged_"));
    assertThat(output.files()).filteredOn(file -> file.startsWith("_tidemark/")).hasSize(1);

    forget("commits/2", "offsets/2", "commits/1");
    assertThatThrownBy(() -> run(spark, 4, toPath))
        .hasMessageContainingAll("for batch 2 of the stream", "this is batch 1", "restore it");

    run(
        spark,
        5,
        writer ->
            toPath.apply(writer).option("checkpointLocation", checkpoint.location() + "/new"));
    assertThat(Rows.plainIds(output))
        .as("a new stream")
        .containsExactly(0L, 0L, 1L, 1L, 2L, 2L, 3L, 4L, 5L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"write", "commit"})
  void onlyTheFirstBatchLeavesAFileWithoutRows(String publish) throws Exception {
    for (int batch = 0; batch < 3; batch++) {
      input.put(batch + ".json", batch == 2 ? "{\"id\": 2}" : "\n");
      writer(spark).option("tidemark.publish", publish).start(output.location()).awaitTermination();
      assertThat(output.dataFiles()).hasSize(batch == 2 ? 2 : 1);
      assertThat(output.files()).noneMatch(file -> file.contains("_staged_"));
      assertThat(spark.read().parquet(output.location()).columns()).containsExactly("id", "p");
    }
    assertThat(Rows.plainIds(output)).containsExactly(2L);
  }

  @Test
  void markersDoNotPileUp() throws Exception {
    for (int batch = 0; batch < 4; batch++) {
      run(
          spark,
          batch,
          writer -> writer.option("format", "json").option("path", output.location()));
      output.ageAll(Duration.ofHours(2));
    }
    assertThat(output.dataFiles()).hasSize(4);
    assertThat(output.filesOutsideTheArchive())
        .filteredOn(file -> file.startsWith("_"))
        .as("the last batch's three, its receipt and _SUCCESS")
        .hasSize(5);
  }

  @ParameterizedTest
  @EnumSource(Catalogs.class)
  void intoATable(Catalogs catalog) throws Exception {
    SparkSession session = catalog.session();
    String t = Catalogs.newName();
    run(session, 0, writer -> writer.option("format", "orc").partitionBy("p").option("table", t));
    forget("commits/0");
    run(session, 1, writer -> writer.option("table", t));
    assertThat(Catalogs.rows(session, "TABLE " + t)).containsExactly("0 0", "1 1");
    assertThat(Catalogs.entry(session, t).provider().get()).isEqualTo("orc");
  }

  @Test
  void aTableThatTheCatalogHasForgottenKeepsItsRows() throws Exception {
    String t = Catalogs.newName();
    for (int batch = 0; batch < 2; batch++) {
      spark.sql("DROP TABLE IF EXISTS " + t);
      run(
          spark,
          batch,
          writer -> writer.partitionBy("p").option("table", t).option("path", output.location()));
    }

    assertThat(Catalogs.rows(spark, "TABLE " + t)).containsExactly("0 0", "1 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void completeModeReplacesEveryPartitionAndNoDefinition(boolean isTable) throws Exception {
    String t = Catalogs.newName();
    spark.conf().set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    spark.sql(
        "CREATE TABLE %s (id BIGINT, p BIGINT) USING parquet PARTITIONED BY (p) COMMENT 'mine' LOCATION '%s'"
            .formatted(t, output.location()));
    for (int batch = 0; batch < 2; batch++) {
      input.put(batch + ".json", "{\"id\": 7}");
      spark
          .readStream()
          .schema("id BIGINT")
          .json(input.location())
          .groupBy()
          .agg(functions.count("id").as("p"), functions.sum("id").as("id"))
          .writeStream()
          .format("tidemark")
          .outputMode("complete")
          .partitionBy("p")
          .option(isTable ? "table" : "path", isTable ? t : output.location())
          .option("checkpointLocation", checkpoint.location())
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
    }

    assertThat(Rows.plainIds(output)).containsExactly(14L);
    assertThat(output.files()).filteredOn(file -> file.startsWith("_tidemark/")).hasSize(1);
    assertThat(Catalogs.entry(spark, t).comment().get()).isEqualTo("mine");
  }

  @Test
  void anAggregateInCompleteModeReplacesTheOutput() throws Exception {
    for (int batch = 0; batch < 2; batch++) {
      input.put(batch + ".json", "{\"id\": 7}");
      spark
          .readStream()
          .schema("id BIGINT")
          .json(input.location())
          .groupBy()
          .agg(functions.sum("id").as("id"))
          .writeStream()
          .format("tidemark")
          .outputMode("complete")
          .option("checkpointLocation", checkpoint.location())
          .trigger(Trigger.AvailableNow())
          .start(output.location())
          .awaitTermination();
    }
    assertThat(Rows.plainIds(output)).containsExactly(14L);
  }

  @Test
  void aReplayedForeachBatchIsWrittenOnce() throws Exception {
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) ->
            batch
                .write()
                .mode("append")
                .option("txnAppId", "events")
                .option("txnVersion", id)
                .parquet(output.location());
    run(spark, 0, writer -> writer.foreachBatch(write));
    forget("commits/0");
    run(spark, 1, writer -> writer.foreachBatch(write));
    assertThat(Rows.plainIds(output)).containsExactly(0L, 1L);
  }

  @ParameterizedTest
  @CsvSource({"false, false", "true, false", "false, true", "true, true"})
  void aNewCheckpointDoesNotMakeForeachBatchSkipItsBatches(
      boolean isSequence, boolean isOnAnotherThread) throws Exception {
    // A thread from before the stream, which has inherited nothing from it.
    ExecutorService pool = Executors.newSingleThreadExecutor();
    pool.submit(() -> {}).get();
    Executor thread = isOnAnotherThread ? pool : Runnable::run;
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) ->
            CompletableFuture.runAsync(
                    () ->
                        batch
                            .write()
                            .mode("append")
                            .options(
                                isSequence
                                    ? Map.of("txnAppId", "events", "txnVersion", id.toString())
                                    : Map.of("tidemark.key", "events-%02d".formatted(id)))
                            .parquet(output.location()),
                    thread)
                .join();
    run(spark, 0, writer -> writer.foreachBatch(write));
    input.delete("0.json");
    output.ageAll(Duration.ofHours(2));
    spark.sql("VACUUM '" + output + "'");
    UnaryOperator<DataStreamWriter<Row>> anew =
        writer -> writer.foreachBatch(write).option("checkpointLocation", checkpoint + "/new");

    assertThatThrownBy(() -> run(spark, 1, anew))
        .hasMessageContainingAll("would drop rows", "RELEASE KEY");

    spark.sql("RELEASE KEY '%s' ON '%s'".formatted(isSequence ? "events" : "events-00", output));
    anew.apply(writer(spark)).start().awaitTermination();
    pool.shutdown();
    assertThat(Rows.plainIds(output)).containsExactly(0L, 1L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplayedBatchStillStoresItsState(boolean isSink) throws Exception {
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) ->
            batch
                .write()
                .mode("append")
                .option("txnAppId", "events")
                .option("txnVersion", id)
                .parquet(output.location());
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    for (int id = 0; id < 2; id++) {
      input.put(id + ".json", "{\"id\": 0}\n{\"id\": " + id + "}");
      DataStreamWriter<Row> writer =
          spark
              .readStream()
              .schema("id BIGINT")
              .json(input.location())
              .dropDuplicates()
              .writeStream()
              .option("checkpointLocation", checkpoint.location())
              .trigger(Trigger.AvailableNow());
      (isSink
              ? writer.format("tidemark").option("path", output.location())
              : writer.foreachBatch(write))
          .start()
          .awaitTermination();
      if (id == 0) {
        forget("commits/0", "state/0/0/1.delta");
      }
    }
    assertThat(Rows.plainIds(output)).containsExactly(0L, 1L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"_started_", "_staged_", "_committed_", "_tidemark/"})
  void aStopDuringAWriteIsClean(String request) throws Exception {
    TestDir table = TestStore.S3.newDir();
    input.put("0.json", "{\"id\": 0}");
    try (Fault put = table.on(each -> each.is(PUT, request)).times(1).hold()) {
      StreamingQuery stream = writer(spark).start(table.location());
      put.awaitHeld(1);
      CompletableFuture<Void> stop =
          Tasks.inBackground(() -> assertThatCode(stream::stop).doesNotThrowAnyException());
      Gate.await("the stop", () -> !stream.isActive());
      put.release();
      stop.join();
      assertThat(stream.exception().isEmpty()).as("%s", stream.exception()).isTrue();
    }
    writer(spark).start(table.location()).awaitTermination();
    assertThat(Rows.committedIds(table)).containsExactly(0L);
  }

  @Test
  void mistakesAreNamedAtTheStart() {
    input.put("0.json", "{}");
    assertThatThrownBy(() -> writer(spark).start()).hasMessageContaining("needs a path");
    assertThatThrownBy(() -> writer(spark).option("format", "jdbc").start(output.location()))
        .hasMessageContaining("a file format");
    assertThatThrownBy(() -> writer(spark).outputMode("update").start(output.location()))
        .hasMessageContaining("append or complete");
    assertThatThrownBy(() -> writer(spark).option("tidemark.key", "k").start(output.location()))
        .hasMessageContaining("its own key");
    assertThatThrownBy(() -> writer(spark).toTable("t"))
        .hasMessageContaining(".option(\"table\", name)");
    assertThatThrownBy(() -> writer(Sparks.stock()).start(output.location()))
        .hasMessageContaining("spark.sql.extensions");
  }

  /** Adds a row to the input, and runs the stream until it has caught up. */
  private void run(SparkSession session, int id, UnaryOperator<DataStreamWriter<Row>> configure)
      throws Exception {
    input.put(id + ".json", "{\"id\": " + id + "}");
    configure.apply(writer(session)).start().awaitTermination();
  }

  private DataStreamWriter<Row> writer(SparkSession session) {
    return session
        .readStream()
        .schema("id BIGINT")
        .json(input.location())
        .selectExpr("id", "id % 2 AS p")
        .writeStream()
        .format("tidemark")
        .option("checkpointLocation", checkpoint.location())
        .trigger(Trigger.AvailableNow());
  }

  /** As if the driver had died before it wrote them. */
  private void forget(String... files) throws IOException {
    for (String file : files) {
      Path path = new Path(checkpoint.path(), file);
      assertThat(path.getFileSystem(new Configuration()).delete(path, false)).isTrue();
    }
  }
}
