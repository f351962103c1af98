package io.tidemark.core.internal.marker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.core.internal.codec.MarkerJson;
import io.tidemark.core.internal.codec.MarkerReader;
import io.tidemark.core.internal.codec.MarkerWriter;
import io.tidemark.core.testing.InMemoryFileIO;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

@PropertyDefaults(tries = 500)
class MarkerCodecTest {
  private static final String STARTED = "mem://b/t/_started_7";
  private static final String COMMITTED = "mem://b/t/_committed_7";
  private static final String RECORD =
      "{\"version\":1,\"state\":\"committed\",\"mode\":\"append\",\"added\":[],\"removed\":[],%s}";

  @Property(seed = "1")
  void whatIsWrittenIsReadBack(@ForAll("bodies") MarkerBody body) throws IOException {
    byte[] bytes = bytesOf(body);

    assertThat(read(locationOf(body), bytes)).isEqualTo(body);
    assertThat(MarkerWriter.sizeInBytes(body)).isEqualTo(bytes.length);
    assertThat(new String(bytes, UTF_8).getBytes(UTF_8)).as("valid UTF-8").isEqualTo(bytes);
  }

  @Property(seed = "2", tries = 30)
  void aMarkerCutOffAtAnyByteIsRefused(@ForAll("bodies") MarkerBody body) throws IOException {
    byte[] bytes = bytesOf(body);
    for (int length = 1; length < bytes.length; length++) {
      assertRefused(locationOf(body), Arrays.copyOf(bytes, length), "");
    }
  }

  @Property(seed = "3", tries = 5000)
  void aChangedByteGivesSafeNamesOrAnErrorThatNamesTheFile(
      @ForAll("bodies") MarkerBody body,
      @ForAll @IntRange(max = 100_000) int position,
      @ForAll("damage") byte value)
      throws IOException {
    byte[] bytes = bytesOf(body);
    bytes[position % bytes.length] = value;
    assertSafeOrRefused(locationOf(body), bytes);
  }

  @Property(seed = "4", tries = 2000)
  void soDoArbitraryBytes(@ForAll byte[] bytes, @ForAll boolean isStarted) throws IOException {
    assertSafeOrRefused(isStarted ? STARTED : COMMITTED, bytes);
  }

  @Property(seed = "5")
  void unknownFieldsAreIgnored(@ForAll("bodies") MarkerBody body) throws IOException {
    String later = "{\"later\":{\"removed\":[\"../x\"],\"version\":9,\"n\":[1.5e3,null]},";
    String json = later + new String(bytesOf(body), UTF_8).substring(1);

    assertThat(read(locationOf(body), json.getBytes(UTF_8))).isEqualTo(body);
  }

  @Property(seed = "6")
  void aPathThatLeavesItsDirectoryIsRefusedInEveryField(@ForAll("escapes") String path)
      throws IOException {
    RecordEntry adds = new RecordEntry(Map.of(path, 1L), List.of());
    RecordEntry removes = new RecordEntry(Map.of(), List.of(path));
    List<MarkerBody> bodies = new ArrayList<>(List.of(adds, removes));
    bodies.add(new StartedMarker(WriteMode.APPEND, path, 1));
    bodies.add(new RecordEntry(Map.of(), List.of(new RemovedFile(path, 1, 2, 3, true)), 4));
    for (Map<String, RecordEntry> entries :
        List.of(Map.of("", adds), Map.of("p=1", removes), Map.of(path, RecordEntry.EMPTY))) {
      bodies.add(CommitRecord.committed(WriteMode.OVERWRITE, 0, entries));
    }
    for (MarkerBody body : bodies) {
      assertRefused(locationOf(body), bytesOf(body), "leaves its directory");
    }
  }

  @Example
  void jsonEscapesDoNotHideASlash() {
    String json = "{\"added\":[],\"removed\":[\"\\u002e\\u002e\\/x\"]}";
    assertRefused(COMMITTED, json.getBytes(UTF_8), "leaves its directory");
  }

  @Example
  void overlongUtf8DoesNotHideASlash() {
    String json = "{\"added\":[],\"removed\":[\"..\300\257x\"]}";
    assertRefused(COMMITTED, json.getBytes(ISO_8859_1), "");
  }

  @Example
  void ambiguousOrLaterMarkersAreRefused() {
    Map.of(
            RECORD.formatted("\"state\":\"aborted\""),
            "Duplicate field",
            RECORD.formatted("\"retainMs\":-1"),
            "negative",
            RECORD.formatted("\"retainMs\":99999999999999999999"),
            "out of range",
            RECORD.formatted("\"sizes\":[1]"),
            "does not match",
            RECORD.formatted("\"x\":0") + "{}",
            "more text follows",
            "{\"version\":2,\"added\":{}}",
            "Upgrade Tidemark",
            "{\"version\":2,\"requires\":[\"keys\",\"later\"],\"added\":{}}",
            "the feature 'later'",
            "{\"version\":3}",
            "Upgrade Tidemark",
            "{}",
            "is missing")
        .forEach((json, problem) -> assertRefused(COMMITTED, json.getBytes(UTF_8), problem));
  }

  @Example
  void aRestoreRequiresItsFeatureAndOnlyItsRecordHasItsLists() throws IOException {
    IdempotencyKey key = new IdempotencyKey("k", 7, "p=1", "stream:7");
    CommitInfo restore =
        CommitInfo.NONE
            .withOperation(CommitInfo.RESTORE)
            .withUndoing(
                new Undoing(
                    List.of("4", "5"), List.of(new KeyChange(key, "4"), KeyChange.taking(key))));
    CommitRecord record =
        CommitRecord.committed(
            WriteMode.OVERWRITE,
            9,
            Map.of(),
            new CommitNotes(restore, 1, 2, 3, false, "", true, List.of(), true));
    InMemoryFileIO io = new InMemoryFileIO(() -> 0);
    io.putIfAbsent(COMMITTED, MarkerWriter.content(record));
    io.putIfAbsent(
        STARTED,
        MarkerWriter.content(
            new StartedMarker(WriteMode.OVERWRITE, "", 1, StartedMarker.Put.ATOMIC, restore)));

    assertThat(MarkerReader.read(io.newInputFile(COMMITTED))).isEqualTo(record);
    assertThat(io.text(COMMITTED)).startsWith("{\"version\":2,\"requires\":[\"keys\",\"undo\"],");
    assertThat(io.text(STARTED)).contains("\"undo\"]").doesNotContain("undoes");
    assertRefused(
        COMMITTED,
        io.text(COMMITTED).replace("\"frees\":\"4\"", "\"frees\":\"../4\"").getBytes(UTF_8),
        "frees no transaction's");
  }

  @Example
  void onlyAKeyNeedsVersionTwoAndAllNotesComeBack() throws IOException {
    CommitInfo commitInfo =
        new CommitInfo(
            "append",
            new CommitInfo.Author("me", "app-1", "a \"name\"\n"),
            "é",
            new Undoing(List.of("12"), List.of()),
            null,
            null,
            PublishMode.WRITE,
            Lifetimes.HISTORY);
    for (CommitInfo each :
        List.of(
            commitInfo,
            commitInfo.withHistory(Duration.ofHours(1)),
            commitInfo.withPublish(PublishMode.AUTO),
            commitInfo.withPublish(PublishMode.COMMIT),
            commitInfo.withKey(new IdempotencyKey("k/..", 7, "p=1", "stream:7")),
            commitInfo.withUndoing(
                new Undoing(
                    List.of("12"),
                    List.of(
                        new KeyChange(new IdempotencyKey("k", 7, "p=1", "stream:7"), "12")))))) {
      CommitRecord record =
          CommitRecord.committed(
              WriteMode.APPEND,
              0,
              Map.of(),
              new CommitNotes(
                  each, 1, 2, 3, true, "🌊x".repeat(20_000), true, List.of("4", "5"), false));
      InMemoryFileIO io = new InMemoryFileIO(() -> 0);
      io.putIfAbsent(COMMITTED, MarkerWriter.content(record));
      assertThat(MarkerReader.read(io.newInputFile(COMMITTED))).isEqualTo(record);
      assertThat(io.text(COMMITTED))
          .startsWith(
              each.keyChanges().isEmpty()
                  ? "{\"version\":1,"
                  : "{\"version\":2,\"requires\":[\"keys\"],");
    }
  }

  @Example
  void theLimitsThemselvesAreAllowed() throws IOException {
    int depth = MarkerJson.MAX_NESTING - 1;
    String nested = RECORD.formatted("\"x\":" + "[".repeat(depth) + "]".repeat(depth));
    RecordEntry longest =
        new RecordEntry(Map.of(), List.of("n".repeat(MarkerJson.MAX_STRING_LENGTH)));

    assertThat(read(COMMITTED, nested.getBytes(UTF_8))).isInstanceOf(CommitRecord.class);
    assertThat(read(COMMITTED, bytesOf(longest))).isEqualTo(longest);
    assertRefused(COMMITTED, nested.replace("[[]]", "[[[]]]").getBytes(UTF_8), "past a limit");
    RecordEntry tooLong = new RecordEntry(Map.of(), List.of(longest.removed().get(0) + "n"));
    assertRefused(COMMITTED, bytesOf(tooLong), "past a limit");
  }

  @Provide
  Arbitrary<MarkerBody> bodies() {
    Arbitrary<WriteMode> modes = Arbitraries.of(WriteMode.class);
    Arbitrary<Long> amounts = Arbitraries.longs().greaterOrEqual(0);
    Arbitrary<String> paths = names().list().ofMaxSize(3).map(each -> String.join("/", each));
    return Arbitraries.<MarkerBody>oneOf(
        Combinators.combine(
                modes, paths, Arbitraries.longs(), Arbitraries.of(StartedMarker.Put.class))
            .as(StartedMarker::new),
        entriesThatSaw(amounts).map(RecordEntry::cleared),
        Combinators.combine(
                modes, amounts, Arbitraries.maps(paths, entriesThatSaw(amounts)).ofMaxSize(2))
            .as(CommitRecord::committed),
        Combinators.combine(modes, amounts, Arbitraries.maps(paths, entries(amounts)).ofMaxSize(3))
            .as(CommitRecord::committed),
        Combinators.combine(modes, Arbitraries.strings().all().ofMaxLength(40))
            .as(CommitRecord::aborted),
        entries(Arbitraries.just(RecordEntry.UNKNOWN_SIZE)));
  }

  @Provide
  Arbitrary<Byte> damage() {
    Arbitrary<Byte> meaningful =
        Arbitraries.of("/.\\\"{}[],:-0e\0\033".toCharArray()).map(c -> (byte) c.charValue());
    return Arbitraries.oneOf(Arbitraries.bytes(), meaningful);
  }

  @Provide
  Arbitrary<String> escapes() {
    Arbitrary<String> forms =
        Arbitraries.of(
            "..", ".", "/@", "../@", "@/..", "@/../@", "@//@", "@/", "./@", "@\0", "s3a://@");
    return Combinators.combine(forms, names()).as((form, name) -> form.replace("@", name));
  }

  private static Arbitrary<RecordEntry> entries(Arbitrary<Long> sizes) {
    return Combinators.combine(
            Arbitraries.maps(names(), sizes).ofMaxSize(3), names().list().ofMaxSize(3))
        .as(RecordEntry::new);
  }

  private static Arbitrary<RecordEntry> entriesThatSaw(Arbitrary<Long> amounts) {
    Arbitrary<RemovedFile> files =
        Combinators.combine(names(), amounts, amounts, amounts, Arbitraries.of(true, false))
            .as(RemovedFile::new);
    return Combinators.combine(
            Arbitraries.maps(names(), amounts).ofMaxSize(2),
            files.list().ofMinSize(1).ofMaxSize(2),
            amounts)
        .as(RecordEntry::new);
  }

  private static Arbitrary<String> names() {
    return Arbitraries.oneOf(
            Arbitraries.strings().withCharRange((char) 1, (char) 0xD7FF).ofMaxLength(8),
            Arbitraries.of("a", ".", "=", "%", ":", " ", "\"", "\\", "\n", "\033", "\uD83D\uDE00")
                .list()
                .ofMaxSize(5)
                .map(parts -> String.join("", parts)))
        .filter(name -> name.matches("[^/\\x00]+") && !name.matches("\\.\\.?"));
  }

  private static void assertSafeOrRefused(String location, byte[] bytes) throws IOException {
    try {
      assertThat(segmentsOf(read(location, bytes)))
          .allMatch(segment -> segment.matches("[^/\\x00]+") && !segment.matches("\\.\\.?"));
    } catch (CorruptMarkerException e) {
      assertThat(e.getMessage()).contains(location).doesNotContainPattern("\\p{Cntrl}");
    }
  }

  private static List<String> segmentsOf(MarkerBody body) {
    List<String> segments = new ArrayList<>();
    List<String> paths = new ArrayList<>();
    if (body instanceof RecordEntry entry) {
      segments.addAll(entry.added());
      segments.addAll(entry.removed());
    } else if (body instanceof CommitRecord record) {
      paths.addAll(record.entries().keySet());
      record.entries().values().forEach(entry -> segments.addAll(segmentsOf(entry)));
    } else {
      paths.add(((StartedMarker) body).dir());
    }
    paths.removeIf(String::isEmpty);
    paths.forEach(path -> segments.addAll(List.of(path.split("/", -1))));
    return segments;
  }

  private static void assertRefused(String location, byte[] bytes, String problem) {
    assertThatThrownBy(() -> read(location, bytes))
        .isInstanceOf(CorruptMarkerException.class)
        .hasMessageContainingAll(location, problem);
  }

  private static String locationOf(MarkerBody body) {
    return body instanceof StartedMarker ? STARTED : COMMITTED;
  }

  private static byte[] bytesOf(MarkerBody body) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    MarkerWriter.content(body).writeTo(out);
    return out.toByteArray();
  }

  private static MarkerBody read(String location, byte[] bytes) throws IOException {
    InMemoryFileIO io = new InMemoryFileIO();
    io.put(location, bytes);
    return MarkerReader.read(io.newInputFile(location));
  }
}
