package io.tidemark.it.storage;

import static io.tidemark.it.fixtures.S3Request.Kind.BULK_DELETE;
import static io.tidemark.it.fixtures.S3Request.Kind.DELETE;
import static io.tidemark.it.fixtures.S3Request.Kind.GET;
import static io.tidemark.it.fixtures.S3Request.Kind.HEAD;
import static io.tidemark.it.fixtures.S3Request.Kind.LIST;
import static io.tidemark.it.fixtures.S3Request.Kind.PUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.FileIO;
import io.tidemark.core.FileInfo;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Error;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each operation costs on S3, and what it makes of the store's errors. */
class S3ARequestsTest {
  private static final FileIO.Content BODY = out -> out.write("body".getBytes(UTF_8));

  private final TestDir dir = TestStore.S3.newDir();
  private final String marker = at("_started_1");
  private FileIO io = new HadoopFileIO(TestStore.S3.conf());

  @AfterEach
  void closeOwnFileSystem() throws IOException {
    io.close();
  }

  @Test
  void eachOperationOnAMarkerIsOneRequest() throws Throwable {
    assertCosts(Map.of(PUT, 1), () -> assertThat(io.putIfAbsent(marker, BODY)).isTrue());
    assertCosts(Map.of(PUT, 1), () -> assertThat(io.putIfAbsent(marker, BODY)).isFalse());
    assertCosts(Map.of(PUT, 1), () -> io.touch(marker, BODY));
    assertCosts(Map.of(PUT, 1), () -> io.newOutputFile(at("_SUCCESS")).createOrOverwrite().close());
    assertCosts(Map.of(HEAD, 1), () -> assertThat(io.stat(marker)).isPresent());
    assertCosts(Map.of(DELETE, 1), () -> io.deleteFile(marker));
    assertThat(dir.files()).containsExactly("_SUCCESS");
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "analytics"})
  void aReadIsOneGetWhateverTheStreamType(String type) throws Throwable {
    useOwnFileSystem(Map.of("fs.s3a.input.stream.type", type));
    dir.put("_started_1", "body");
    assertCosts(Map.of(GET, 1), () -> assertThat(read(marker)).isEqualTo("body"));
    assertCosts(
        Map.of(GET, 1),
        () -> assertThatThrownBy(() -> read(at("_x"))).isInstanceOf(FileNotFoundException.class));
  }

  @Test
  void listingsAndDeletesCostOneRequestAPage() throws Throwable {
    useOwnFileSystem(Map.of("fs.s3a.paging.maximum", "4", "fs.s3a.bulk.delete.page.size", "5"));
    List<String> names =
        IntStream.range(0, 5).boxed().flatMap(i -> List.of("A" + i, "part-" + i).stream()).toList();
    names.forEach(name -> dir.put(name, ""));
    dir.put("_started_1", "");
    List<FileInfo> all = new ArrayList<>();
    assertCosts(Map.of(LIST, 1), () -> assertThat(io.listMarkers(dir.location())).hasSize(1));
    assertCosts(Map.of(LIST, 3), () -> assertThat(io.listDirectory(dir.location())).hasSize(11));
    assertCosts(Map.of(LIST, 3), () -> io.listPrefix(dir.location(), all::add));
    assertCosts(Map.of(LIST, 1), () -> assertThat(io.listDirectory(at("absent"))).isEmpty());
    assertCosts(Map.of(LIST, 1), () -> io.listPrefix(at("absent"), all::add));
    assertThat(all).hasSize(11).doesNotHaveDuplicates();

    assertThat(io.deleteBatchSize(marker)).isEqualTo(5);
    assertCosts(
        Map.of(BULK_DELETE, 2), () -> io.deleteFiles(names.stream().map(this::at).toList()));
    assertThat(dir.files()).containsExactly("_started_1");
  }

  /** These names sort around the slash. Asked to start after one of them, MinIO may stop short. */
  @Test
  void pagesJoinUpInAnyTree() throws IOException {
    useOwnFileSystem(Map.of("fs.s3a.paging.maximum", "3"));
    Random random = new Random(1);
    Set<String> names = new TreeSet<>();
    for (int round = 0; round < 4; round++) {
      List<String> more =
          Stream.generate(() -> somePath(random)).limit(20).filter(names::add).toList();
      dir.putEmpty(more);
      assertListings(List.copyOf(names));
    }
  }

  @Test
  void aPutInSeveralPartsIsConditionalAndWholeToo() throws Throwable {
    useOwnFileSystem(Map.of("fs.s3a.multipart.size", "5M"));
    FileIO.Content large = out -> out.write(new byte[6 << 20]);
    FileIO.Content cut =
        out -> {
          large.writeTo(out);
          throw new IOException("cut");
        };
    try (RequestLog log = dir.record()) {
      assertThatThrownBy(() -> io.putIfAbsent(marker, cut)).hasMessage("cut");
      assertThat(log.requests()).as("nothing is sent until it is whole").isEmpty();
    }
    assertThat(io.putIfAbsent(marker, BODY)).isTrue();
    assertThat(io.putIfAbsent(marker, large)).isFalse();
    assertThat(read(marker)).isEqualTo("body");
  }

  @Test
  void aPlaceholderKeyIsADirectory() throws IOException {
    dir.put("p=1/", "");
    List<FileInfo> deep = new ArrayList<>();
    io.listPrefix(dir.location(), deep::add);
    assertThat(deep).containsExactly(FileInfo.directory(at("p=1")));
    assertThat(io.listDirectory(dir.location())).isEqualTo(deep);
    assertThat(io.listDirectory(at("p=1"))).isEmpty();
  }

  @Test
  void aConflictIsRetriedButNotForEver() throws IOException {
    try (Fault fault = dir.on(S3Request::conditional).times(2).answer(S3Error.CONFLICT)) {
      assertThat(io.putIfAbsent(marker, BODY)).isTrue();
      assertThat(fault.hits()).isEqualTo(2);
    }
    try (Fault ignored = dir.on(S3Request::conditional).answer(S3Error.CONFLICT)) {
      assertThatThrownBy(() -> io.putIfAbsent(at("_x"), BODY)).isInstanceOf(IOException.class);
    }
    assertThat(dir.files()).containsExactly("_started_1");
  }

  @Test
  void whenADirectRequestFailsS3ATakesOver() throws IOException {
    dir.put("_started_1", "body");
    // The SDK retries this status no more than it does a 400.
    try (Fault list = dir.on(r -> r.kind() == LIST).times(1).answer(S3Error.CONFLICT);
        Fault get = dir.on(r -> r.kind() == GET).times(1).answer(S3Error.CONFLICT)) {
      assertThat(io.listMarkers(dir.location()))
          .extracting(FileInfo::location)
          .containsExactly(marker);
      assertThat(read(marker)).isEqualTo("body");
      assertThat(List.of(list.hits(), get.hits())).containsOnly(1);
    }
  }

  @Test
  void deniedAccessIsNeverTakenForAbsence() {
    try (Fault ignored = dir.on(request -> true).answer(S3Error.ACCESS_DENIED)) {
      for (Executable operation :
          List.<Executable>of(
              () -> read(marker),
              () -> io.stat(marker),
              () -> io.listMarkers(dir.location()),
              () -> io.listPrefix(dir.location(), entry -> {}),
              () -> io.putIfAbsent(marker, BODY),
              () -> io.deleteFile(marker))) {
        assertThatThrownBy(operation::execute).isInstanceOf(AccessDeniedException.class);
      }
    }
  }

  @Test
  void aPartlyFailedDeleteNamesItsFiles() {
    List<String> names = List.of("a", "b 1%#:", "c");
    names.forEach(name -> dir.put(name, ""));
    try (Fault ignored = dir.on(r -> r.kind() == BULK_DELETE).failDeletes(k -> k.contains("b 1"))) {
      assertThat(io.deleteFiles(names.stream().map(this::at).toList()))
          .containsOnlyKeys(at("b 1%#:"))
          .allSatisfy((file, e) -> assertThat(e).isInstanceOf(AccessDeniedException.class));
    }
    assertThat(dir.files()).containsExactly("b 1%#:");
  }

  @Test
  void aServerThatIgnoresTheConditionIsFoundOutOnce() throws Throwable {
    // What is learnt holds for an endpoint as it is spelled, so other tests are not affected.
    useOwnFileSystem(Map.of("fs.s3a.endpoint", TestStore.S3.conf().get("fs.s3a.endpoint") + "/"));
    try (Fault ignored = dir.on(S3Request::conditional).stripCondition()) {
      Executable ask = () -> assertThat(io.isPutAtomic(dir.location())).isFalse();
      assertCosts(Map.of(PUT, 2, DELETE, 1), ask);
      assertCosts(Map.of(), ask);
      assertCosts(Map.of(HEAD, 1, PUT, 1), () -> assertThat(io.putIfAbsent(marker, BODY)).isTrue());
      assertCosts(Map.of(HEAD, 1), () -> assertThat(io.putIfAbsent(marker, BODY)).isFalse());
    }
    assertThat(dir.files()).containsExactly("_started_1");
  }

  private static String somePath(Random random) {
    List<String> directories = List.of("", "a/", "a-/", "a.b/", "a0/", "a=1/", "a=10/", "_a/");
    List<String> files = List.of("a!", "a-x", "a.c", "a00", "a=1.x", "a=1x", "_a_", "b");
    return directories.get(random.nextInt(8))
        + directories.get(random.nextInt(8))
        + files.get(random.nextInt(8));
  }

  private void assertListings(List<String> files) throws IOException {
    List<FileInfo> deep = new ArrayList<>();
    io.listPrefix(dir.location(), deep::add);
    assertThat(deep)
        .extracting(FileInfo::location)
        .containsExactlyInAnyOrderElementsOf(files.stream().map(this::at).toList());
    assertThat(io.listDirectory(dir.location()))
        .extracting(FileInfo::name)
        .containsExactlyInAnyOrderElementsOf(
            files.stream().map(file -> file.replaceFirst("/.*", "")).distinct().toList());
  }

  private void useOwnFileSystem(Map<String, String> settings) {
    Configuration conf = TestStore.S3.conf();
    conf.set("fs.s3a.impl.disable.cache", "true");
    settings.forEach(conf::set);
    io = new HadoopFileIO(conf);
  }

  private void assertCosts(Map<S3Request.Kind, Integer> expected, Executable work)
      throws Throwable {
    try (RequestLog log = dir.record()) {
      work.execute();
      assertThat(log.counts()).as("%s", log).isEqualTo(expected);
    }
  }

  private String at(String name) {
    return dir.location() + "/" + name;
  }

  private String read(String location) throws IOException {
    try (InputStream in = io.newInputFile(location).newStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
