package io.tidemark.it.read;

import static io.tidemark.it.fixtures.S3Request.Kind.LIST;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.FileInfo;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.storage.IcebergS3FileIOTest;
import io.tidemark.read.Snapshot;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;

/** A read's cost does not grow with the receipts of keys, nor with any other hidden tree. */
class HiddenTreesTest {
  private final TestDir dir = TestStore.S3.newDir();

  @Test
  void twentyThousandKeysCostEachListingOneRequest() throws IOException {
    List<String> files = List.of("A=1/a", "_p=1/a", "_tidemark=1/a", "p=1/a", "p=2/a");
    files.forEach(name -> dir.put(name, "row"));
    Configuration iceberg = TestStore.S3.conf();
    IcebergS3FileIOTest.settings(IcebergS3FileIOTest.S3_FILE_IO).forEach(iceberg::set);
    listsOf(TestStore.S3.conf(), files, dir.path()); // From now on, a read is two listings.
    int without = listsOf(TestStore.S3.conf(), files, dir.path());
    int withoutOnIceberg = listsOf(iceberg, files, dir.path());

    dir.putEmpty(receipts("", 20_000));

    assertThat(listsOf(TestStore.S3.conf(), files, dir.path())).isEqualTo(without + 2);
    assertThat(listsOf(iceberg, files, dir.path())).isEqualTo(withoutOnIceberg + 2);
  }

  @Test
  void sparkPlansAReadWithoutThem() {
    Sparks.tidemark().range(0, 3, 1, 1).write().option("tidemark.key", "k").csv(dir.location());
    Runnable read =
        () ->
            assertThat(Sparks.tidemark().read().schema("id long").csv(dir.location()).count())
                .isEqualTo(3);
    read.run(); // The first read of a directory costs more than a later one.
    int withOneKey = dir.requestsOf(read).count(LIST);

    dir.putEmpty(receipts("", 6000));

    // Each of the two listings skips the receipts with one more request.
    assertThat(dir.requestsOf(read).count(LIST)).isEqualTo(withOneKey + 2);
  }

  @Test
  void partitionsThatAreListedTogetherSkipTheirs() throws IOException {
    List<String> partitions = IntStream.range(100, 160).mapToObj(i -> "p=" + i).toList();
    List<String> files = partitions.stream().map(each -> each + "/a").toList();
    dir.putCopies(files, new byte[] {1});
    Path[] paths = partitions.stream().map(each -> dir.resolve(each).path()).toArray(Path[]::new);
    int without = listsOf(TestStore.S3.conf(), files, paths);

    dir.putEmpty(receipts("p=155/", 3000));

    assertThat(listsOf(TestStore.S3.conf(), files, paths)).isEqualTo(without + 1);
  }

  private int listsOf(Configuration conf, List<String> expected, Path... paths) throws IOException {
    try (RequestLog log = dir.record()) {
      assertThat(Snapshot.of(conf, paths).files())
          .map(FileInfo::location)
          .containsExactlyInAnyOrderElementsOf(
              expected.stream().map(name -> dir.location() + "/" + name).toList());
      return log.count(LIST);
    }
  }

  private static List<String> receipts(String output, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> output + "_tidemark/keys/%032x/0_1".formatted(i))
        .toList();
  }
}
