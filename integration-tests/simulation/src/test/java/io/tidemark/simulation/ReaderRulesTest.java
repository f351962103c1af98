package io.tidemark.simulation;

import static io.tidemark.core.testing.FaultyFileIO.Kind.LIST;
import static io.tidemark.core.testing.FaultyFileIO.Kind.LIST_MARKERS;
import static io.tidemark.read.internal.snapshot.Selection.Depth.ONE_LEVEL;
import static io.tidemark.simulation.Stage.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.codec.RecordSummary;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.read.TidemarkPathFilter;
import io.tidemark.read.internal.snapshot.ResolvedSnapshot;
import io.tidemark.read.internal.snapshot.Selection;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** For each rule of the snapshot, the interleaving that goes wrong without it. */
class ReaderRulesTest {
  /** The markers and the first old file: a listing's first page. */
  static final String FIRST_PAGE = "_.*|old1";

  private final Stage stage = new Stage();

  @Test
  void readTheMarkersFirst() throws IOException {
    stage.appending("a", "t").commit();
    stage.passHours(2);
    Actor reader = stage.actor().during(LIST, "t", 1, ".*", () -> stage.vacuum("t"));
    assertThat(reader.read("t")).containsExactly("t/a");
    assertThat(stage.files()).containsExactly("t/a");

    // Nor is an old commit taken for a late one, whose files the listing may have missed.
    stage.appending("b", "t").commit();
    stage.remove("t/b");
    assertThat(stage.read("t")).containsExactly("t/a");
  }

  @Test
  void listAgainIfARecordWent() throws IOException {
    stage.put("t/old1");
    stage.retaining("n", "t", "t").commit();
    stage.passHours(2);
    Actor reader = stage.actor().during(LIST, "t", 1, "old1", () -> stage.vacuum("t"));

    assertThat(reader.read("t")).containsExactly("t/n");
  }

  @Test
  void openOnlyAtItsRoot() throws IOException {
    ScriptedJob job = stage.appending("a", "t/x/k=1");
    Actor reader =
        stage.actor().during(LIST, "t/x", 1, ".*", () -> job.write("t/x/k=2").commitAndCrash());

    assertThat(reader.read("t/x")).containsExactly("t/x/k=1/a", "t/x/k=2/a");
  }

  @Test
  void aRepeatedSnapshotOfASmallTableIsTwoListings() throws IOException {
    stage.appending("a", "t").commit();
    stage.appending("open", "t");
    Actor reader = readerThatHasListed("t");
    int before = reader.io.requests().size();

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/a");
    assertThat(reader.io.requests()).hasSize(before + 2);

    // After a change, the new record is fetched too.
    stage.appending("b", "t").commit();
    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/a", "t/b");
    assertThat(reader.io.requests()).hasSize(before + 5);
  }

  @Test
  void aCrowdOfMarkersIsReadByKindAndStillShowsALostRecord() throws IOException {
    stage.store.flatListing(true);
    ScriptedJob job = stage.appending("a", "t");
    job.commit();
    IntStream.range(0, 1000).forEach(i -> stage.put("t/_staged_0_" + i));
    Actor reader = stage.actor();

    assertThat(reader.read("t")).containsExactly("t/a");
    assertThat(reader.io.count(LIST_MARKERS)).as("step 1, and three kinds in step 3").isEqualTo(4);
    stage.remove(job.record);
    assertThatThrownBy(() -> reader.read(ONE_LEVEL, "t")).hasMessageContaining(job.record);
  }

  @Test
  void anAppendDuringARepeatedListing() throws IOException {
    stage.put("t/old1");
    Actor reader = readerThatHasListed("t");
    reader.during(LIST, "t", 1, "_.*", () -> stage.appending("a", "t"));

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/old1");
  }

  @Test
  void secondListingMustMatch() throws IOException {
    Actor reader = readerThatHasListed("t");
    stage.put("t/old1");
    reader.during(LIST, "t", 2, "_.*", () -> stage.appending("a", "t"));

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/old1");
  }

  @Test
  void aRepeatedListingAfterAVacuum() throws IOException {
    Actor reader = readerThatHasListed("t");
    stage.appending("a", "t").commit();
    stage.passHours(2);
    stage.vacuum("t");
    stage.remove("t/" + FileNames.ARCHIVE);
    // This listing finds as little as the first: it is too early for n, and too late for a.
    reader.during(LIST, "t", 1, "_.*|n.*", () -> stage.overwriting("n", "t", "t").commit());

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/n");
  }

  @Test
  void aRepeatedListingWithARecordElsewhere() throws IOException {
    ScriptedJob job = stage.appending("a", "t/p=1");
    Actor reader = readerThatHasListed("t/p=1");
    reader.during(LIST, "t/p=1", 1, ".*", () -> job.write("t/p=1").commitAndCrash());

    assertThat(reader.read(ONE_LEVEL, "t/p=1")).hasSize(2);
  }

  @Test
  void aCommitDuringARepeatedListing() throws IOException {
    ScriptedJob job = stage.overwriting("n", "t", "t");
    Actor reader = readerThatHasListed("t");
    stage.put("t/old1");
    reader.during(LIST, "t", 1, "_.*", job::commit);

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/n");
  }

  @Test
  void anEmptySelectionMayTakeAnyTime() throws IOException {
    Selection nothing = Selection.directories(List.of(), ONE_LEVEL);

    assertThat(nothing.snapshot(stage.actor().storage, () -> stage.passHours(1)).files()).isEmpty();
  }

  @Test
  void aWholeOverwriteDuringARepeatedListing() throws IOException {
    Actor reader = readerThatHasListed("t");
    stage.put("t/old1");
    // The listing is too early for the overwrite, and too late for the old file.
    reader.during(LIST, "t", 1, "_.*|n.*", () -> stage.overwriting("n", "t", "t").commit());

    assertThat(reader.read(ONE_LEVEL, "t")).containsExactly("t/n");
  }

  /** Listings are remembered only on an object store. */
  private Actor readerThatHasListed(String directory) throws IOException {
    stage.store.flatListing(true);
    Actor reader = stage.actor();
    reader.read(ONE_LEVEL, directory);
    return reader;
  }

  @Test
  void retiredDuringTheListing() throws IOException {
    stage.put("t/p=1/old1");
    stage.retaining("n", "t", "t/p=1").commit();
    stage.move("t/p=1", "t/p=9");
    stage.passHours(2);
    Actor reader = stage.actor();
    reader.read("t"); // It has the record from then on.
    reader.during(LIST, "t/p=9", 1, "old1", () -> stage.vacuum("t"));

    assertThat(reader.read("t")).containsExactly("t/p=9/n");
  }

  @Test
  void copiesRetireApart() throws IOException {
    stage.put("w/t/old1");
    stage.overwriting("n", "w/t", "w/t").commit();
    stage.copy("w/t", "w/u");
    stage.store.put(at("w/t/old1"), "data");
    stage.passHours(2);
    Actor reader = stage.actor();
    reader.read("w/t", "w/u"); // It has the records from then on.
    reader.during(LIST, "w/t", 1, "_[sc][to].*", () -> stage.vacuum("w/t"));

    assertThat(reader.read("w/t", "w/u")).containsExactly("w/t/n", "w/t/old1", "w/u/n");
  }

  @Test
  void summaryByNameAndTime() throws IOException {
    Map<FileInfo, byte[]> stale = new HashMap<>();
    for (String name : "a b c d e f g h".split(" ", -1)) {
      ScriptedJob job = stage.appending(name, "t");
      job.commit();
      byte[] abort =
          "{\"state\":\"aborted\",\"mode\":\"append\",\"added\":[],\"removed\":[]}".getBytes(UTF_8);
      stale.put(FileInfo.file(at(job.record), abort.length, stage.clock.wallMs()), abort);
    }
    stage.store.putIfAbsent(
        at("t/" + FileNames.summary(stage.clock.wallMs())), RecordSummary.content(stale));

    assertThat(stage.read("t")).hasSize(8);
  }

  @Test
  void readTheMarkersAfter() throws IOException {
    stage.put("t/old1");
    Actor reader = stage.actor().during(LIST, "t", 1, "_.*", () -> stage.appending("a", "t"));
    assertThat(reader.read("t")).containsExactly("t/old1");
  }

  @Test
  void repeatTheRead() throws IOException {
    stage.put("t/old1");
    Actor reader =
        stage
            .actor()
            .during(
                LIST_MARKERS,
                "t",
                2,
                "_.*" + ScriptedJob.idOf("d"),
                () -> {
                  stage.retaining("d", "t", "t").commit();
                  stage.retaining("f", "t", "t").commit();
                });
    assertThat(reader.read("t")).containsExactly("t/f");
  }

  @Test
  void repeatOnlyForOverwrites() throws IOException {
    Actor reader = stage.actor();
    char[] next = {'a'};
    reader.io.before(
        request -> {
          assertThat(next[0]).as("the reader is starved").isLessThan('z');
          stage.appending(String.valueOf(next[0]++), "t").commit();
        });
    assertThat(reader.read("t")).contains("t/a");
    assertThat(reader.io.count(LIST_MARKERS)).isEqualTo(2);
  }

  @Test
  void onlyTheLastPending() throws IOException {
    stage.appending("a", "t").commit();
    stage.passHours(2);
    Actor reader = stage.actor().during(LIST_MARKERS, "t", 1, ".*", () -> stage.vacuum("t"));
    assertThat(reader.read("t")).containsExactly("t/a");
  }

  @Test
  void tryTheNextStarted() throws IOException {
    stage.appending("a", "t/x", "t/y").commitAndCrash();
    stage.remove("t/y/a");
    String first = "t/x/_started_" + ScriptedJob.idOf("a");
    Actor reader = stage.actor().during(LIST_MARKERS, "t/y", 1, ".*", () -> stage.remove(first));
    assertThat(reader.read("t/x", "t/y")).containsExactly("t/x/a");
  }

  @Test
  void watchNewAnchors() throws IOException {
    stage.put("t/x/k=1/old1", "t/x/k=1/old2");
    Actor reader =
        stage
            .actor()
            .during(
                LIST,
                "t/x/k=1",
                1,
                "_.*|n.*",
                () -> stage.overwriting("n", "t/x", "t/x/k=1").commit());
    assertThat(reader.read("t")).containsExactly("t/x/k=1/n");
  }

  @Test
  void watchWhereAGlobLooks() throws IOException {
    stage.put("t/x/old1");
    Actor reader =
        stage
            .actor()
            .during(LIST, "t/x", 1, "_.*|n.*", () -> stage.overwriting("n", "t/x", "t/x").commit());

    ResolvedSnapshot snapshot =
        Selection.globs(List.of(at("t/*/*")), Selection.Depth.TREE).snapshot(reader.storage);

    assertThat(snapshot.files())
        .extracting(file -> Stage.pathOf(file.location()))
        .containsExactly("t/x/n");
  }

  @Test
  void watchWhereLateRecordsAdd() throws IOException {
    stage.put("t/old1");
    Actor reader =
        stage
            .actor()
            .during(
                LIST,
                "t",
                1,
                ".*",
                () -> {
                  stage.appending("a", "t/x").commit();
                  stage.overwriting("m", "t/x", "t/x").commit();
                  stage.retaining("n", "t", "t").commit();
                });
    assertThat(reader.read("t")).containsExactly("t/n");
  }

  @Test
  void seekTheRecordAfterALocal() throws IOException {
    stage.put("t/x/old1", "t/x/k=1/old2");
    Actor reader =
        stage
            .actor()
            .during(
                LIST_MARKERS,
                "t/x",
                2,
                "_started_.*",
                () -> stage.retaining("n", "t", "t/x").commit());
    assertThat(reader.read("t/x")).containsExactly("t/x/n");
  }

  @Test
  void lateRecordsAddFiles() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    Actor reader =
        stage.actor().before(LIST, "p=2", () -> stage.appending("a", "t/p=1", "t/p=2").commit());
    assertThat(reader.read("t")).containsExactly("t/p=1/a", "t/p=1/old1", "t/p=2/a", "t/p=2/old2");
  }

  @Test
  void olderRecordsAddNone() throws IOException {
    stage.appending("a", "t/p=1", "t/p=2").commit();
    stage.remove("t/p=1");
    assertThat(stage.read("t")).containsExactly("t/p=2/a");
  }

  @Test
  void localCommitted() throws IOException {
    ScriptedJob job = stage.appending("a", "t/p=1");
    job.attempt("loser", "t/p=1");
    job.commit();
    stage.copy("t/p=1", "u/p=1");
    assertThat(stage.read("u")).containsExactly("u/p=1/a");
    assertThat(stage.read("u/p=1")).containsExactly("u/p=1/a");
  }

  @Test
  void aPartitionRenamedBeforeItsLocalMarkerIsTheSameAlone() throws IOException {
    stage.appending("a", "t/p=1").commitAndCrash();
    stage.move("t/p=1", "t/p=9");
    assertThat(stage.read("t/p=9")).containsExactly("t/p=9/a");
    stage.overwriting("n", "t/p=9", "t/p=9").commit();
    assertThat(stage.read("t")).containsExactly("t/p=9/n");
  }

  @Test
  void vacuumNote() throws IOException {
    stage.put("t/kept-tid-3-0", "t/dead-tid-4-0");
    stage.store.put(at("t/_started_3"), "");
    stage.store.put(at("t/_started_4"), "");
    stage.store.put(at("t/_committed_vacuum9"), "{\"added\":[],\"removed\":[\"_started_3\"]}");
    assertThat(stage.read("t")).containsExactly("t/kept");
  }

  @Test
  void filterSnapshotsFirst(@TempDir Path directory) throws IOException {
    Path old = Files.writeString(directory.resolve("old"), "data");
    Configuration conf = new Configuration();
    conf.set(FileInputFormat.INPUT_DIR, directory.toUri().toString());
    TidemarkPathFilter filter = new TidemarkPathFilter();
    filter.setConf(conf);

    // The engine lists the old file, and then an overwrite with retention commits.
    Files.writeString(directory.resolve("new-tid-5-0"), "data");
    Files.writeString(
        directory.resolve("_committed_5"), "{\"added\":[\"new-tid-5-0\"],\"removed\":[\"old\"]}");
    org.apache.hadoop.fs.Path listed = new org.apache.hadoop.fs.Path("file:" + old);
    assertThat(filter.accept(listed)).isTrue();

    filter.setConf(conf);
    assertThat(filter.accept(listed)).isFalse();
  }

  @Test
  void snapshotWithin30Minutes() {
    stage.put("t/old1", "t/old2");
    Actor reader =
        stage
            .actor()
            .during(
                LIST,
                "t",
                1,
                "_.*|n.*",
                () -> {
                  stage.overwriting("n", "t", "t").commit();
                  stage.passHours(2);
                  stage.vacuum("t");
                });
    assertThatThrownBy(() -> reader.read("t")).hasMessageContaining("within 30 minutes");
  }

  @Test
  void withoutAccessToTheAnchorEachDirectoryIsRight() throws IOException {
    stage.put("t/p=1/old1", "t/p=2/old2");
    stage.retaining("n", "t", "t/p=1").commit();
    stage.appending("a", "t/p=1", "t/p=2");
    Actor reader = stage.actor();
    reader.io.before(
        request -> {
          if (!request.location().contains("=")) {
            throw new AccessDeniedException(request.location());
          }
        });
    assertThat(reader.read("t/p=1", "t/p=2")).containsExactly("t/p=1/n");
  }
}
