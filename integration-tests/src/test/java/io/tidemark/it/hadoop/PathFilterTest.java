package io.tidemark.it.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.commit.testing.Reads;
import io.tidemark.commit.testing.SteppedJob;
import io.tidemark.commit.testing.Store;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.read.TidemarkPathFilter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathFilter;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.util.ReflectionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PathFilterTest {
  private final JobConf conf = Store.LOCAL.conf();
  private final TestDir dir = Store.LOCAL.newDir();
  private final List<SteppedJob> openJobs = new ArrayList<>();

  @AfterEach
  void abortOpenJobs() throws IOException {
    for (SteppedJob job : openJobs) {
      job.abort();
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        TextInputFormat.class,
        CombineTextInputFormat.class,
        org.apache.hadoop.mapred.TextInputFormat.class,
        org.apache.hadoop.mapred.lib.CombineTextInputFormat.class
      })
  void everyWayOfListingGivesTheCommittedRows(Class<?> format) throws Exception {
    commit(dir.resolve("p=1"), "append", "a");
    commit(dir.resolve("p=2"), "append", "b");
    leaveOpen(dir.resolve("p=1"), "overwrite", "dirty");
    leaveOpen(dir.resolve("p=3"), "append", "dirty");
    for (int threads : new int[] {1, 4}) {
      conf.setInt(FileInputFormat.LIST_STATUS_NUM_THREADS, threads);
      assertThat(Reads.values(format, Reads.recursive(Reads.input(conf, dir.location()))))
          .containsExactly("a", "b");
      for (String paths : List.of("@/*", "@/*/*", "@/p={1,2,3}/part-*", "@/p=1,@/p=2,@/p=3")) {
        assertThat(Reads.values(format, Reads.input(conf, paths.replace("@", dir.location()))))
            .as(paths)
            .containsExactly("a", "b");
      }
    }
  }

  @Test
  void hidesADirectoryWithNothingVisible() throws Exception {
    commit(dir, "append", "a");
    leaveOpen(dir.resolve("p=1/q=1"), "append", "dirty");
    assertThat(Reads.values(org.apache.hadoop.mapred.TextInputFormat.class, input()))
        .containsExactly("a");
  }

  @Test
  void answersFromTheSnapshotTakenBeforeTheListing() throws Exception {
    conf.set("tidemark.retain-replaced", "1h");
    commit(dir.resolve("p=1"), "append", "old");
    for (String pattern : List.of("", "/*", "/*/part-*")) {
      List<String> before = Reads.lines(conf, dir);
      PathFilter filter = filter(Reads.input(conf, dir + pattern));
      commit(dir.resolve("p=1"), "overwrite", "new" + pattern);
      commit(dir.resolve("p=" + (2 + pattern.length())), "append", "later");
      assertThat(accepted(filter, dir.dataFiles())).as(pattern).isEqualTo(before);
    }
  }

  @Test
  void failsWhenItMeetsAnOverwriteThatDeletedItsSnapshot() throws Exception {
    commit(dir, "append", "old");
    PathFilter filter = filter(input());
    commit(dir, "overwrite", "new");
    assertThatThrownBy(() -> accepted(filter, dir.dataFiles()))
        .hasMessageContaining("was replaced or deleted");
  }

  @Test
  void chainsTheJobsOwnFilter() throws Exception {
    commit(dir, "append", "first", "second");
    leaveOpen(dir, "append", "dirty", "dirty");
    conf.set("tidemark.path-filter.delegate", NotTheFirst.class.getName());
    assertThat(Reads.lines(conf, dir)).containsExactly("second");

    conf.set("tidemark.path-filter.skip", "true");
    assertThat(Reads.lines(conf, dir)).containsExactly("dirty", "second");

    for (String bad : List.of("no.Such", "java.lang.String", TidemarkPathFilter.class.getName())) {
      conf.set("tidemark.path-filter.delegate", bad);
      assertThatThrownBy(() -> filter(conf)).hasMessageContaining("tidemark.path-filter.delegate");
    }
  }

  @Test
  void aDamagedMarkerFailsOnlyThoseWhoReadThere() throws Exception {
    commit(dir, "append", "a");
    leaveOpen(dir, "append", "dirty");
    TestDir damaged = Store.LOCAL.newDir();
    damaged.put("data", "x\n");
    damaged.put("_committed_1", "{\"added\":[");
    assertThatThrownBy(() -> Reads.lines(conf, damaged)).hasMessageContaining("_committed_1");
    for (String stale : List.of(damaged.location(), damaged + "-absent", "nosuchscheme:/x")) {
      assertThat(accepted(filter(Reads.input(conf, stale)), dir.dataFiles())).containsExactly("a");
    }
  }

  @Test
  void judgesDirectoryByDirectoryAfterBeingShipped() throws Exception {
    commit(dir, "append", "first", "second");
    leaveOpen(dir, "append", "dirty", "dirty");
    conf.set("tidemark.path-filter.delegate", NotTheFirst.class.getName());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(filter(conf));
    }
    PathFilter shipped =
        (PathFilter)
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    assertThat(accepted(shipped, dir.dataFiles())).containsExactly("second");
  }

  @Test
  void withoutInputsAJobThatBeginsDuringTheListingStaysHidden() throws Exception {
    dir.put("part-0-tid-1-x-0", "retired\n");
    dir.put("part-0-tid-2-x-0", "retired too\n");
    PathFilter filter = filter(conf);
    assertThat(accepted(filter, dir.dataFiles())).hasSize(2);
    leaveOpen(dir, "append", "dirty");
    assertThat(accepted(filter, dir.dataFiles())).containsExactly("retired", "retired too");
  }

  @Test
  void withoutInputsAListingFromBeforeAnOverwriteDoesNotShrink() throws Exception {
    commit(dir, "append", "old", "old");
    List<String> listed = dir.dataFiles();
    commit(dir, "overwrite", "new");
    PathFilter filter = filter(conf);
    assertThat(listed).hasSize(2).allMatch(name -> filter.accept(dir.resolve(name).path()));

    conf.set("tidemark.retain-replaced", "1h");
    commit(dir, "overwrite", "newest");
    assertThat(Reads.plainLines(dir)).containsExactly("new", "newest");
    assertThat(accepted(filter(conf), dir.dataFiles())).containsExactly("newest");
  }

  @Test
  void fiftyDirectoriesOfPlainFilesCostNoRequestPerFile() throws Exception {
    JobConf settings = Store.S3.conf();
    TestDir table = Store.S3.newDir();
    List<String> names =
        IntStream.range(0, 5000).mapToObj(i -> "p=" + i / 100 + "/f" + i % 100).toList();
    table.putEmpty(names);
    List<Path> paths = names.stream().map(name -> table.resolve(name).path()).toList();
    JobConf named = Reads.input(settings, table.location());

    RequestLog upFront = table.requestsOf(() -> assertThat(paths).allMatch(filter(named)::accept));
    assertThat(upFront.count()).as("%s", upFront).isBetween(1, 12);
    assertThat(table.requestsOf(() -> filter(settings)).count()).isZero();
    PathFilter lazy = filter(settings);
    RequestLog late =
        table.requestsOf(() -> assertThat(paths.parallelStream().allMatch(lazy::accept)).isTrue());
    assertThat(late.count()).as("%s", late.counts()).isEqualTo(50);

    TestDir partition = table.resolve("p=7");
    SteppedJob job = SteppedJob.openInPlace(settings, partition, "append", "row");
    Path added = partition.resolve(partition.filesNamed("part-").get(0)).path();
    assertThat(filter(settings).accept(added)).isFalse();
    job.commit();
    assertThat(filter(settings).accept(added)).isTrue();
    assertThat(filter(named).accept(added)).isTrue();
  }

  private JobConf input() {
    return Reads.input(conf, dir.location());
  }

  private void commit(TestDir output, String mode, String... lines) throws IOException {
    SteppedJob.open(conf, output, mode, lines).commit();
  }

  private void leaveOpen(TestDir output, String mode, String... lines) throws IOException {
    openJobs.add(SteppedJob.openInPlace(conf, output, mode, lines));
  }

  private List<String> accepted(PathFilter filter, List<String> names) {
    return names.stream()
        .filter(name -> filter.accept(dir.resolve(name).path()))
        .flatMap(name -> dir.read(name).lines())
        .sorted()
        .toList();
  }

  private static PathFilter filter(Configuration settings) {
    return ReflectionUtils.newInstance(TidemarkPathFilter.class, settings);
  }

  static final class NotTheFirst implements PathFilter {
    @Override
    public boolean accept(Path path) {
      return !path.getName().startsWith("part-r-00000");
    }
  }
}
