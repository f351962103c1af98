package io.tidemark.it.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.read.TidemarkInputFormat;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.parquet.hadoop.example.ExampleInputFormat;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class InputFormatTest {
  private static final AtomicReference<SteppedJob> COMMITS_BEFORE_LISTING = new AtomicReference<>();

  private final JobConf conf = Store.LOCAL.conf();
  private final TestDir dir = Store.LOCAL.newDir();

  @ParameterizedTest
  @ValueSource(
      classes = {
        TextInputFormat.class,
        CombineTextInputFormat.class,
        IgnoresFilters.class,
        org.apache.hadoop.mapred.TextInputFormat.class,
        org.apache.hadoop.mapred.lib.CombineTextInputFormat.class
      })
  void readsOnlyCommittedFilesThatTheJobsFilterWants(Class<?> format) throws Exception {
    TestDir odd = dir.resolve("p=[1],{2}");
    SteppedJob.open(conf, odd, "append", "unwanted", "a", "b").commit();
    SteppedJob open = SteppedJob.openInPlace(conf, odd, "append", "dirty", "dirty");
    conf.set(Store.FILTER_KEY, PathFilterTest.NotTheFirst.class.getName());
    JobConf job = Reads.recursive(wrapping(format, conf, dir));

    assertThat(read(format, job)).containsExactly("a", "b");

    assertThat(job.get(FileInputFormat.INPUT_DIR)).isEqualTo(dir.location());
    assertThat(job.get(Store.FILTER_KEY)).endsWith("NotTheFirst");
    if (format == TextInputFormat.class) {
      assertThat(job.get(FileInputFormat.NUM_INPUT_FILES)).isEqualTo("2");
    }
    open.abort();
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void anOverwriteBetweenSnapshotAndListingIsAnErrorUnlessRetained(Store store) throws Exception {
    for (Class<?> format : List.of(Raced.class, IgnoresFilters.class)) {
      JobConf settings = store.conf();
      TestDir table = store.newDir();
      SteppedJob.open(settings, table, "append", "a", "b").commit();

      COMMITS_BEFORE_LISTING.set(SteppedJob.openInPlace(settings, table, "overwrite", "c"));
      assertThatThrownBy(() -> read(format, wrapping(format, settings, table)))
          .hasMessageContaining("was replaced or deleted");

      settings.set("tidemark.retain-replaced", "1h");
      COMMITS_BEFORE_LISTING.set(SteppedJob.openInPlace(settings, table, "overwrite", "d"));
      assertThat(read(format, wrapping(format, settings, table))).containsExactly("c");
      assertThat(read(format, wrapping(format, settings, table))).containsExactly("d");
    }
  }

  @Test
  void keepsHalfWrittenFilesFromHivesOrcFormatAndParquetsOwnWalk() throws Exception {
    TestDir orc = dir.resolve("orc");
    TestDir parquet = dir.resolve("parquet");
    Dataset<Row> rows = Sparks.protocolOnly().range(1).selectExpr("id", "1 as p");
    rows.drop("p").write().orc(orc.location());
    rows.write().partitionBy("p").parquet(parquet.location());
    SteppedJob inOrc = SteppedJob.openInPlace(conf, orc, "append", "half a file");
    SteppedJob inParquet =
        SteppedJob.openInPlace(conf, parquet.resolve("p=1"), "append", "half a file");
    Class<?> hive = Class.forName("org.apache.hadoop.hive.ql.io.orc.OrcInputFormat");

    assertThatThrownBy(() -> Reads.values(hive, Reads.input(conf, orc.location())))
        .hasStackTraceContaining("Malformed ORC");
    assertThat(read(hive, wrapping(hive, conf, orc))).containsExactly("{0}");

    Class<?> walks = ExampleInputFormat.class;
    assertThatThrownBy(() -> Reads.values(walks, Reads.input(conf, parquet.location())))
        .hasMessageContaining("not a Parquet file");
    assertThat(read(walks, wrapping(walks, conf, parquet))).containsExactly("id: 0\n");
    assertThat(Reads.values(walks, Reads.recursive(Reads.input(conf, parquet.location()))))
        .containsExactly("id: 0\n");
    inOrc.abort();
    inParquet.abort();
  }

  @Test
  void letsAFormatSkipFilesOnPurpose() throws Exception {
    try (MapFile.Writer writer =
        new MapFile.Writer(
            conf,
            dir.resolve("lookup").path(),
            MapFile.Writer.keyClass(Text.class),
            MapFile.Writer.valueClass(Text.class))) {
      writer.append(new Text("key"), new Text("value"));
    }
    Class<?> format = SequenceFileInputFormat.class;
    assertThat(read(format, wrapping(format, conf, dir))).containsExactly("value");
  }

  @Test
  void explainsBadInput() throws Exception {
    Class<?> text = TextInputFormat.class;
    assertThatThrownBy(() -> read(text, wrapping(text, conf, dir)))
        .hasMessage("Input path does not exist: " + dir);
    dir.put("below/file", "row\n");
    assertThatThrownBy(() -> read(text, wrapping(text, conf, dir)))
        .hasMessageContaining(FileInputFormat.INPUT_DIR_RECURSIVE);
    for (Class<?> bad : List.of(String.class, TidemarkInputFormat.class)) {
      assertThatThrownBy(() -> read(text, wrapping(bad, conf, dir)))
          .hasMessageContaining("for tidemark.input-format.delegate");
    }
  }

  private static JobConf wrapping(Class<?> format, JobConf base, TestDir input) {
    JobConf job = Reads.input(base, input.location());
    job.set("tidemark.input-format.delegate", format.getName());
    return job;
  }

  private static List<String> read(Class<?> format, JobConf job) throws Exception {
    return org.apache.hadoop.mapred.InputFormat.class.isAssignableFrom(format)
        ? Reads.oldValues(new TidemarkInputFormat<>(), job)
        : Reads.records(new TidemarkInputFormat<>(), job, (key, value) -> value.toString());
  }

  static class Raced extends TextInputFormat {
    @Override
    public List<InputSplit> getSplits(JobContext job) throws IOException {
      SteppedJob racing = COMMITS_BEFORE_LISTING.getAndSet(null);
      if (racing != null) {
        racing.commit();
      }
      return super.getSplits(job);
    }
  }

  static final class IgnoresFilters extends Raced {
    @Override
    protected List<FileStatus> listStatus(JobContext job) throws IOException {
      Job unfiltered = Job.getInstance(job.getConfiguration());
      unfiltered.getConfiguration().unset(Store.FILTER_KEY);
      return super.listStatus(unfiltered);
    }
  }
}
