package io.tidemark.it.hadoop;

import static io.tidemark.it.fixtures.S3Request.Kind.MULTIPART_COMPLETE;
import static io.tidemark.it.fixtures.S3Request.Kind.MULTIPART_PART;
import static io.tidemark.it.fixtures.S3Request.Kind.MULTIPART_START;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.TidemarkOutputFormat;
import io.tidemark.commit.TidemarkParquetOutputFormat;
import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Hdfs;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.GzipCodec;
import org.apache.hadoop.mapred.FileAlreadyExistsException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.orc.TypeDescription;
import org.apache.orc.mapred.OrcStruct;
import org.apache.orc.mapreduce.OrcInputFormat;
import org.apache.orc.mapreduce.OrcOutputFormat;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.example.ExampleInputFormat;
import org.apache.parquet.hadoop.example.ExampleOutputFormat;
import org.apache.parquet.hadoop.example.GroupWriteSupport;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whole jobs, under Hadoop's local runner. */
@SuppressWarnings("SameNameButDifferent") // Hadoop calls both contexts Context.
class MapReduceJobTest {
  private static final String RUNNER = "org.apache.hadoop.mapred.LocalJobRunner";
  private static final List<String> COUNTS = List.of("a\t2", "b\t1");
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType("message m { required binary word (UTF8); }");

  private final JobConf conf = Store.LOCAL.conf();
  private final TestDir output = Store.LOCAL.newDir();

  @ParameterizedTest
  @EnumSource(Store.class)
  void countsWordsWithTwoSettingsAndCopiesNoData(Store store) throws Exception {
    JobConf settings = store.conf();
    TestDir in = store.newDir();
    TestDir out = store.newDir();
    SteppedJob.open(settings, in, "append", "a b", "a").commit();
    SteppedJob unfinished = SteppedJob.openInPlace(settings, in, "append", "a dirty");
    Job job = WordCount.job(settings, in.path(), out.path());

    if (store == Store.S3) {
      try (RequestLog log = out.record()) {
        run(job);
        assertThat(log.count(S3Request.Kind.COPY)).isZero();
        assertThat(log.requests())
            .filteredOn(request -> request.keys().toString().contains("part-r-"))
            .extracting(S3Request::kind)
            .containsExactlyInAnyOrder(
                MULTIPART_START,
                MULTIPART_START,
                MULTIPART_PART,
                MULTIPART_PART,
                MULTIPART_COMPLETE,
                MULTIPART_COMPLETE);
      }
    } else {
      run(job);
    }

    assertThat(Reads.lines(settings, out)).isEqualTo(COUNTS);
    assertThat(Reads.plainLines(out)).isEqualTo(COUNTS);
    assertThat(out.files())
        .map(name -> name.replaceAll("-tid-\\d+-.{36}-|\\d{6,}", "*"))
        .containsExactly(
            "_SUCCESS",
            "_committed_*",
            "_started_*",
            "_witness_*",
            "part-r-00000*r0a0",
            "part-r-00001*r1a0");
    if (store == Store.HDFS) {
      assertThat(Hdfs.renamedBelow(out)).isNotEmpty().allMatch(name -> name.startsWith("_staged_"));
    }
    unfinished.abort();
  }

  @Test
  void keepsTheExtensionOfCompressedText() throws Exception {
    Job job = wordCount("a b a");
    FileOutputFormat.setOutputCompressorClass(job, GzipCodec.class);
    run(job);
    assertThat(output.dataFiles()).hasSize(2).allMatch(name -> name.matches(".*-tid-.*\\.gz"));
    assertThat(Reads.lines(conf, output)).isEqualTo(COUNTS);
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void writesSequenceFilesLazily(Store store) throws Exception {
    TestDir out = store.newDir();
    Job job = WordCount.job(store.conf(), input("a a"), out.path());
    LazyOutputFormat.setOutputFormatClass(job, SequenceFileOutputFormat.class);
    run(job);
    assertThat(out.dataFiles()).singleElement().asString().contains("-tid-");
    assertThat(Reads.values(SequenceFileInputFormat.class, Reads.input(store.conf(), "" + out)))
        .containsExactly("2");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void writesOrcFromMapsAlone(Store store) throws Exception {
    TestDir out = store.newDir();
    Job job = WordCount.job(store.conf(), input("a", "b"), out.path());
    job.getConfiguration().set("orc.mapred.output.schema", "struct<word:string>");
    job.setMapperClass(ToOrc.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(OrcOutputFormat.class);
    run(job);
    assertThat(out.dataFiles()).hasSize(2).allMatch(name -> name.matches(".*-tid-.*\\.orc"));
    assertThat(
            Reads.records(
                new OrcInputFormat<OrcStruct>(),
                Reads.input(store.conf(), out.location()),
                (key, row) -> row.getFieldValue(0).toString()))
        .containsExactly("a", "b");
  }

  @ParameterizedTest
  @EnumSource(Store.class)
  void writesParquet(Store store) throws Exception {
    TestDir out = store.newDir();
    Job job = WordCount.job(store.conf(), input("a", "b"), out.path());
    writeParquet(job);
    run(job);
    assertThat(out.dataFiles()).hasSize(2).allMatch(name -> name.matches(".*-tid-.*\\.parquet"));
    assertThat(Reads.values(ExampleInputFormat.class, Reads.input(store.conf(), out.location())))
        .containsExactly("word: a\n", "word: b\n");
  }

  @Test
  void commitsNamedOutputsOfMapsAndReducersInSubdirectories() throws Exception {
    Job job = wordCount("a b a");
    job.setMapperClass(CopiesLines.class);
    job.setReducerClass(PartitionsByWord.class);
    LazyOutputFormat.setOutputFormatClass(job, TextOutputFormat.class);
    MultipleOutputs.addNamedOutput(job, "lines", TextOutputFormat.class, Text.class, Text.class);
    run(job);
    assertThat(Reads.lines(conf, output)).containsExactly("a\t2", "a b a", "b\t1");
    assertThat(Reads.lines(conf, output.resolve("word=a"))).containsExactly("a\t2");
    assertThat(output.filesNamed("_committed_")).hasSize(3);
  }

  @Test
  void failsRatherThanLoseANamedOutputThatHasItsOwnCommitter() throws Exception {
    Job job = wordCount("a");
    writeParquet(job);
    job.setMapperClass(ToNamedParquet.class);
    MultipleOutputs.addNamedOutput(job, "side", ExampleOutputFormat.class, Void.class, Group.class);
    assertFails(job, "has a committer of its own");
    assertThat(output.dataFiles()).allMatch(name -> name.startsWith("_temporary/"));
  }

  @Test
  void aFailedJobLeavesNoData() throws Exception {
    Job job = wordCount("a b");
    job.setReducerClass(FailsAtB.class);
    assertFails(job, "planted");
    assertThat(output.dataFiles()).isEmpty();
    assertThat(output.filesNamed("_staged_")).isEmpty();
    assertThat(output.read(output.filesNamed("_committed_").get(0))).contains("aborted");
  }

  @Test
  void refusesMapFiles() throws Exception {
    Job job = wordCount("a");
    job.setOutputFormatClass(MapFileOutputFormat.class);
    assertFails(job, "cannot commit a MapFile");
    assertThat(output.files()).isEmpty();

    Job disguised = wordCount("a");
    disguised.setOutputFormatClass(Lookup.class);
    assertFails(disguised, "cannot commit a MapFile");
    assertThat(Reads.lines(conf, output)).isEmpty();
  }

  @Test
  void appendsAndOverwritesWhenAsked() throws Exception {
    output.put("plain", "old\n");
    assertThatThrownBy(() -> wrapped(wordCount("x"), "").submit())
        .isInstanceOf(FileAlreadyExistsException.class)
        .hasMessageContaining("tidemark.mode");

    run(wrapped(wordCount("a b a"), "append"));
    assertThat(Reads.lines(conf, output)).containsExactly("a\t2", "b\t1", "old");

    Job failing = wrapped(wordCount("a b"), "overwrite");
    failing.setReducerClass(FailsAtB.class);
    assertFails(failing, "planted");
    assertThat(Reads.plainLines(output)).containsExactly("a\t2", "b\t1", "old");

    run(wrapped(WordCount.job(conf, output.path(), output.path()), " Overwrite"));
    assertThat(Reads.plainLines(output)).containsExactly("1\t1", "2\t1", "a\t1", "b\t1", "old\t1");
  }

  @Test
  void theWrapperRefusesBadSettingsAtSubmission() throws Exception {
    output.put("part-r-00000", "old\n");
    assertThatThrownBy(() -> wrapped(wordCount("x"), "replace").submit())
        .hasMessageContaining("Bad value 'replace' for tidemark.mode");

    Job stockCommitter = wrapped(wordCount("x"), "append");
    stockCommitter.getConfiguration().unset(Store.FACTORY_KEY);
    assertThatThrownBy(stockCommitter::submit).hasMessageContaining("not Tidemark");

    Job stockParquet = wrapped(wordCount("x"), "append");
    stockParquet
        .getConfiguration()
        .set("tidemark.output-format.delegate", ExampleOutputFormat.class.getName());
    assertThatThrownBy(stockParquet::submit).hasMessageContaining("ParquetOutputCommitter");
    assertThat(output.files()).containsExactly("part-r-00000");
  }

  private Job wordCount(String line) throws IOException {
    return WordCount.job(conf, input(line), output.path());
  }

  private static Path input(String... lines) {
    TestDir dir = Store.LOCAL.newDir();
    for (int i = 0; i < lines.length; i++) {
      dir.put("in" + i, lines[i] + "\n");
    }
    return dir.path();
  }

  private static Job wrapped(Job job, String mode) {
    job.setOutputFormatClass(TidemarkOutputFormat.class);
    job.getConfiguration().set("tidemark.output-format.delegate", TextOutputFormat.class.getName());
    job.getConfiguration().set("tidemark.mode", mode);
    return job;
  }

  private static void writeParquet(Job job) {
    job.setMapperClass(ToParquet.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(TidemarkParquetOutputFormat.class);
    ParquetOutputFormat.setWriteSupportClass(job, GroupWriteSupport.class);
    GroupWriteSupport.setSchema(SCHEMA, job.getConfiguration());
  }

  static void run(Job job) throws Exception {
    try (LogCapture log = new LogCapture(RUNNER)) {
      if (!job.waitForCompletion(false)) {
        throw new AssertionError("The job failed", failureIn(log));
      }
    }
  }

  private static void assertFails(Job job, String reason) throws Exception {
    try (LogCapture log = new LogCapture(RUNNER)) {
      assertThat(job.waitForCompletion(false)).isFalse();
      assertThat(failureIn(log)).hasStackTraceContaining(reason);
    }
  }

  /** The local runner only logs why, and may do so after it has reported the failure. */
  private static Throwable failureIn(LogCapture log) {
    Gate.await("the job's failure", () -> !log.thrown().isEmpty());
    return log.thrown().get(0);
  }

  static final class Lookup extends MapFileOutputFormat {}

  static final class ToOrc extends Mapper<Object, Text, NullWritable, OrcStruct> {
    @Override
    protected void map(Object key, Text line, Context context)
        throws IOException, InterruptedException {
      OrcStruct row = new OrcStruct(TypeDescription.fromString("struct<word:string>"));
      row.setFieldValue(0, line);
      context.write(NullWritable.get(), row);
    }
  }

  static final class ToParquet extends Mapper<Object, Text, Void, Group> {
    @Override
    protected void map(Object key, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(null, new SimpleGroup(SCHEMA).append("word", line.toString()));
    }
  }

  static final class ToNamedParquet extends Mapper<Object, Text, Void, Group> {
    @Override
    protected void map(Object key, Text line, Context context)
        throws IOException, InterruptedException {
      MultipleOutputs<Void, Group> outputs = new MultipleOutputs<>(context);
      outputs.write("side", null, new SimpleGroup(SCHEMA).append("word", line.toString()));
      outputs.close();
    }
  }

  static final class CopiesLines extends org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper {
    @Override
    public void map(Object key, Text line, Context context)
        throws IOException, InterruptedException {
      MultipleOutputs<Text, IntWritable> outputs = new MultipleOutputs<>(context);
      outputs.write("lines", line, null);
      outputs.close();
      super.map(key, line, context);
    }
  }

  static final class PartitionsByWord extends Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    protected void reduce(Text word, Iterable<IntWritable> ones, Context context)
        throws IOException, InterruptedException {
      int count = 0;
      for (IntWritable one : ones) {
        count += one.get();
      }
      MultipleOutputs<Text, IntWritable> outputs = new MultipleOutputs<>(context);
      outputs.write(word, new IntWritable(count), "word=" + word + "/part");
      outputs.close();
    }
  }

  static final class FailsAtB extends IntSumReducer<Text> {
    @Override
    public void reduce(Text word, Iterable<IntWritable> ones, Context context)
        throws IOException, InterruptedException {
      super.reduce(word, ones, context);
      if (word.toString().equals("b")) {
        throw new IOException("planted");
      }
    }
  }
}
