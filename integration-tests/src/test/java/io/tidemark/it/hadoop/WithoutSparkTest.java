package io.tidemark.it.hadoop;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.TestDir;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapred.JobConf;
import org.junit.jupiter.api.Test;

class WithoutSparkTest {
  @Test
  void countsWordsWithOnlyHadoopOnTheClasspath() throws Exception {
    JobConf conf = Store.LOCAL.conf();
    TestDir in = Store.LOCAL.newDir();
    TestDir out = Store.LOCAL.newDir();
    SteppedJob.open(conf, in, "append", "a b a").commit();
    SteppedJob open = SteppedJob.openInPlace(conf, in, "append", "dirty");
    List<String> arguments = new ArrayList<>();
    for (String key :
        List.of(
            Store.FACTORY_KEY,
            Store.FILTER_KEY,
            "mapreduce.cluster.local.dir",
            "mapreduce.jobtracker.staging.root.dir",
            "mapreduce.client.completion.pollinterval")) {
      arguments.add("-D" + key + "=" + conf.get(key));
    }
    arguments.addAll(List.of(in.location(), out.location()));
    String classpath = HadoopClasspath.get();
    assertThat(classpath).doesNotContainPattern("(spark|scala|parquet|iceberg)[^/:]*\\.jar");

    try (ChildProcess job =
        ChildProcess.java(
            List.of("-cp", classpath), WordCount.class, arguments.toArray(String[]::new))) {
      assertThat(job.awaitSuccess()).doesNotContain("NoClassDefFoundError");
    }

    assertThat(out.filesNamed("_committed_")).hasSize(1);
    assertThat(Reads.plainLines(out)).containsExactly("a\t2", "b\t1");
    open.abort();
  }
}
