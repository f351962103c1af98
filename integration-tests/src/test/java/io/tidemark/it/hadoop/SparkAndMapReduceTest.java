package io.tidemark.it.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.TidemarkCommitterFactory;
import io.tidemark.commit.TidemarkMapredCommitter;
import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.read.TidemarkPathFilter;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.Tuple2;

/** RDD jobs, and Spark SQL beside MapReduce. */
class SparkAndMapReduceTest {
  @ParameterizedTest
  @EnumSource(Store.class)
  void savesRddsThroughBothApisDespiteARetry(Store store) throws Exception {
    TestDir text = store.newDir();
    onSharedContext(
        Map.of("mapred.output.committer.class", TidemarkMapredCommitter.class.getName()),
        () -> failingOnce().saveAsTextFile(text.location()));
    TestDir newApi = store.newDir();
    saveWithNewApi(failingOnce(), newApi, store.conf());

    for (TestDir dir : List.of(text, newApi)) {
      assertThat(Reads.plainLines(dir)).containsExactly("a", "b", "c", "d");
      assertThat(dir.dataFiles()).hasSize(2).anyMatch(name -> name.matches(".*-tid-.*1a1"));
      assertThat(dir.filesNamed("_staged_")).isEmpty();
      SteppedJob open = SteppedJob.openInPlace(store.conf(), dir, "append", "dirty");
      onSharedContext(
          Map.of(Store.FILTER_KEY, TidemarkPathFilter.class.getName()),
          () -> assertThat(context().textFile("" + dir).collect()).hasSize(4));
      open.abort();
    }
  }

  @Test
  void anUncheckedRddJobDoesNotDoubleTheRowsThatAreThere() throws Exception {
    TestDir dir = Store.LOCAL.newDir();
    JobConf conf = Store.LOCAL.conf();
    JavaPairRDD<String, NullWritable> rows = pairs(context().parallelize(List.of("a"), 1));
    Runnable save =
        () ->
            rows.saveAsNewAPIHadoopFile(
                dir.location(), String.class, NullWritable.class, Unchecked.class, conf);
    save.run();
    assertThatThrownBy(save::run).hasMessageContaining("Set tidemark.mode");
    conf.set("tidemark.mode", "overwrite");
    save.run();
    assertThat(Reads.plainLines(dir)).containsExactly("a");
    conf.set("tidemark.mode", "append");
    save.run();
    assertThat(Reads.plainLines(dir)).containsExactly("a", "a");
  }

  @Test
  void sparkSqlsStockProtocolWorksAsWithoutTheFactory() {
    TestDir dir = Store.LOCAL.newDir();
    Dataset<Row> rows = Sparks.stock().range(0, 4, 1, 2).selectExpr("id", "id % 2 as p");
    for (String partitions : List.of("static", "dynamic")) {
      Tasks.failOnceAt(rows, "id = 3")
          .write()
          .option(Store.FACTORY_KEY, TidemarkCommitterFactory.class.getName())
          .option("partitionOverwriteMode", partitions)
          .mode("overwrite")
          .partitionBy("p")
          .csv(dir.location());
      assertThat(Reads.plainLines(dir)).containsExactly("0", "1", "2", "3");
      assertThat(dir.filesNamed("_")).containsOnly("_SUCCESS");
    }
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void eachReadsTheOthersOutputWhileJobsAreOpen(Store store) throws Exception {
    SparkSession spark = Sparks.tidemark();
    JobConf conf = store.conf();
    TestDir words = store.newDir();
    TestDir counts = store.newDir();
    spark.createDataset(List.of("a b", "a"), Encoders.STRING()).write().text(words.location());
    Dataset<Row> more = spark.range(0, 2, 1, 2).selectExpr("cast(id as string) value");

    try (Gate gate = new Gate()) {
      int committed = words.dataFiles().size();
      CompletableFuture<Void> append =
          Tasks.inBackground(
              () ->
                  Tasks.blockAt(more, "value = '1'", gate)
                      .write()
                      .option(Sparks.PUBLISH_KEY, "write")
                      .mode("append")
                      .text(words.location()));
      Gate.await("an uncommitted file", () -> Reads.plainLines(words).contains("0"));
      assertThat(words.dataFiles()).hasSizeGreaterThan(committed);
      MapReduceJobTest.run(WordCount.job(conf, words.path(), counts.path()));
      gate.open();
      append.join();
    }
    assertThat(Reads.lines(conf, words)).containsExactly("0", "1", "a", "a b");

    SteppedJob overwrite = SteppedJob.openInPlace(conf, counts, "overwrite", "new");
    assertThat(spark.read().textFile(counts.location()).collectAsList())
        .containsExactlyInAnyOrder("a\t2", "b\t1");
    overwrite.commit();
    assertThat(spark.read().textFile(counts.location()).collectAsList()).containsExactly("new");
  }

  @Test
  void sparkSqlReadsThroughTheFilterAloneWhenItsTasksList() throws Exception {
    TestDir dir = Store.LOCAL.newDir();
    JobConf conf = Store.LOCAL.conf();
    dir.put("p=1/plain", "a\n");
    SteppedJob.open(conf, dir.resolve("p=2"), "append", "b").commit();
    SteppedJob open = SteppedJob.openInPlace(conf, dir.resolve("p=2"), "append", "later");
    SparkSession spark =
        Sparks.session(
            Map.of(
                Store.FILTER_KEY,
                TidemarkPathFilter.class.getName(),
                "spark.sql.sources.parallelPartitionDiscovery.threshold",
                "1"));
    assertThat(spark.read().textFile(dir.location()).collectAsList())
        .containsExactlyInAnyOrder("a", "b");
    open.commit();
    assertThat(spark.read().textFile(dir.location()).count()).isEqualTo(3);
  }

  @Test
  void sparkWritesReadsAndVacuumsOnHdfs() throws Exception {
    SparkSession spark = Sparks.tidemark();
    TestDir dir = Hdfs.newDir();
    Dataset<Row> rows = spark.range(0, 4, 1, 2).selectExpr("id", "id % 2 as p");
    Callable<List<Long>> ids =
        () -> spark.read().parquet("" + dir).select("id").as(Encoders.LONG()).collectAsList();
    Tasks.failOnceAt(rows, "id = 3").write().partitionBy("p").parquet(dir.location());
    assertThatThrownBy(
            () ->
                Tasks.failAt(rows, "id = 3")
                    .write()
                    .mode("overwrite")
                    .partitionBy("p")
                    .parquet(dir.location()))
        .hasStackTraceContaining(Tasks.FAILURE);
    assertThat(ids.call()).containsExactlyInAnyOrder(0L, 1L, 2L, 3L);

    spark
        .sql("select 9L id, 1L p")
        .write()
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .option("tidemark.retain-replaced", "1h")
        .partitionBy("p")
        .parquet(dir.location());
    SteppedJob crashed =
        SteppedJob.openInPlace(Store.HDFS.conf(), dir.resolve("p=0"), "append", "junk");
    assertThat(ids.call()).containsExactlyInAnyOrder(0L, 2L, 9L);

    for (int pass = 0; pass < 2; pass++) { // The first aborts the dead job, the second retires it.
      dir.ageAll(Duration.ofDays(8));
      Vacuum.of(dir.location()).execute();
    }
    assertThat(dir.filesNamed("_")).containsExactly("_SUCCESS");
    assertThat(Sparks.stock().read().parquet(dir.location()).count()).isEqualTo(3);
    assertThat(ids.call()).containsExactlyInAnyOrder(0L, 2L, 9L);
    assertThat(Hdfs.renamedBelow(dir)).allMatch(name -> name.startsWith("_staged_"));
    crashed.abort();
  }

  private static JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(Sparks.context());
  }

  /** The second task's first attempt dies after it has written a row. */
  private static JavaRDD<String> failingOnce() {
    return context()
        .parallelize(List.of("a", "b", "c", "d"), 2)
        .map(
            row -> {
              if (row.equals("d") && TaskContext.get().attemptNumber() == 0) {
                throw new IOException(Tasks.FAILURE);
              }
              return row;
            });
  }

  private static JavaPairRDD<String, NullWritable> pairs(JavaRDD<String> rows) {
    return rows.mapToPair(row -> new Tuple2<>(row, NullWritable.get()));
  }

  private static void saveWithNewApi(JavaRDD<String> rows, TestDir dir, Configuration conf) {
    pairs(rows)
        .saveAsNewAPIHadoopFile(
            dir.location(), String.class, NullWritable.class, TextOutputFormat.class, conf);
  }

  private static void onSharedContext(Map<String, String> settings, Runnable work) {
    Configuration shared = context().hadoopConfiguration();
    Configuration before = new Configuration(shared);
    settings.forEach(shared::set);
    try {
      work.run();
    } finally {
      for (String key : settings.keySet()) {
        shared.unset(key);
        if (before.get(key) != null) {
          shared.set(key, before.get(key));
        }
      }
    }
  }

  /** As with {@code spark.hadoop.validateOutputSpecs=false}. */
  public static final class Unchecked<K, V> extends TextOutputFormat<K, V> {
    @Override
    public void checkOutputSpecs(JobContext job) {}
  }
}
