package io.tidemark.it.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.it.tables.Catalogs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream gets each row once, whatever rewrites its table meanwhile. */
@Tag("ci")
class StreamLineageTest {
  private static final String REPEATS = "may have read its rows already";

  private final String checkpoint = Scratch.newDirectory("checkpoint").toString();
  private final Map<String, String> options = new HashMap<>();
  private final SparkSession spark = Sparks.tidemark();
  private TestDir dir = TestStore.LOCAL.newDir();
  private String format = "parquet";
  private String glob = "";
  private String columns = "id LONG, p INT";
  private boolean readsByName;

  /**
   * A step is a statement or what the stream does. {@code +1,2} appends one file. {@code =1,2} runs
   * the stream, which must deliver these rows. {@code crash} plans a batch whose sink then fails.
   * {@code put a 1} writes a file with the plain name {@code a}. "stops" names the error that a run
   * must end with.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        // However far it lags, and with the old files and markers gone.
        "+1,2; +3; =1,2,3; +4; OPTIMIZE t; +5; OPTIMIZE t; forget; =4,5; +6; OPTIMIZE t; =6; OPTIMIZE t; =",
        "+1; +2; OPTIMIZE t; =1,2; +3; OPTIMIZE t; forget; =3",
        // Spark's source log could not stand in for the ledger.
        "retain; +1; +2; OPTIMIZE t; =1,2; revert; =; +3; OPTIMIZE t; =3",
        // A row has an identity of its own, not only its file.
        "retain; +1,2,3; DELETE FROM t WHERE id = 2; =1,3; revert; =2; OPTIMIZE t; =",
        "retain; +1,2,3; +4,5; OPTIMIZE t; DELETE FROM t WHERE id IN (2, 4); =1,3,5; revert; =2,4",
        "+1,2; =1,2; +3,4; OPTIMIZE t; DELETE FROM t WHERE id = 3; =4",
        "+1,2; =1,2; DELETE FROM t WHERE id = 1; +3; stops skipChangeCommits; skip; =3; OPTIMIZE t; =",
        "+1; +2; =1,2; DELETE FROM t WHERE id = 1; +3; =3",
        "retain; +1,2; =1,2; INSERT OVERWRITE t VALUES (3, 0); =3; revert; =",
        // A replay delivers its own rows, from wherever they are now.
        "+1; +2; crash; +3; OPTIMIZE t; batches 1,2|3",
        "retain; +1; +2; crash; OPTIMIZE t; =1,2",
        "+1; =1; +2; OPTIMIZE t; crash; +3; OPTIMIZE t; forget; batches 2|3",
        "skip; retain; +1; +2; OPTIMIZE t; crash; DELETE FROM t WHERE id = 1; =2; revert; stops cut short",
        // Rows that a query wrote have no identity, and neither has what is made of them.
        "+1; =1; INSERT OVERWRITE t SELECT * FROM t; +2; OPTIMIZE t; forget; stops " + REPEATS,
        "+1; INSERT OVERWRITE t SELECT * FROM t; =1; +2; OPTIMIZE t; forget; =2",
        "retain; +1; INSERT OVERWRITE t SELECT * FROM t; =1; revert; +2; OPTIMIZE t; stops "
            + REPEATS,
        // A checkpoint that stock Spark has written.
        "+1; +2; stock; +3; OPTIMIZE t; forget; =3",
        "+1; +2; OPTIMIZE t; stock; +3; OPTIMIZE t; +4; OPTIMIZE t; forget; =3,4",
        "by name; +1; =1; +2; OPTIMIZE t; =2",
        // Without lineage it goes on where the record or the table shows that it may.
        "json; +1; +2; =1,2; OPTIMIZE t; +3; =3; OPTIMIZE t; =",
        "json; +1; =1; +2; OPTIMIZE t; stops " + REPEATS,
        "json; retain; +1; +2; OPTIMIZE t; =1,2; revert; stops " + REPEATS,
        "json; retain; +1; INSERT OVERWRITE t SELECT id, 1 FROM t; =1; revert; +2; OPTIMIZE t; stops "
            + REPEATS,
        "json; +1; +2; crash; OPTIMIZE t; stops " + REPEATS,
      })
  void sequence(String steps) {
    for (String step : steps.split("; ", -1)) {
      run(step);
    }
  }

  /** The stopped batch still names the first revert's files, which the second only retains. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "json; retain; +1; +2; OPTIMIZE t",
        "retain; +1,2; INSERT OVERWRITE t SELECT * FROM t"
      })
  void aRevertThatIsRevertedRepeatsNoRow(String rewrite) {
    sequence(rewrite + "; =1,2; revert; stops " + REPEATS + "; revert; stops " + REPEATS);
    dir.ageAll(Duration.ofDays(30));
    sql("VACUUM t");
    sequence("+3; =3");
  }

  /** A filter on names holds for the files that the rows were first written in. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "filter a*.parquet; put a1 1; =1; put a2 2; put b 3; +4; merge; forget; =2; put a3 5; merge; =5",
        "glob */a[0-9].snappy.parquet; put a1 1; put a2 2; put b 3; merge; =1,2; put a3 4; merge; crash; =4",
        "retain; glob {p=0/a,p=1/b}.snappy.parquet; put a 1; put b 2; INSERT OVERWRITE t VALUES (3, 0); revert; =1",
        "filter a,*; put a,1 1; put a 2; put b 3; merge; =1",
        "json; filter a*.json; put a1 1; put b 2; =1; merge; =; put a2 3; merge; stops leaves out",
        "json; filter a*.json; put a1 1; put a2 2; merge; stops leaves out; filter *.json; =1,2",
        "filter a*; put a 1; INSERT OVERWRITE t SELECT * FROM t; stops leaves out",
      })
  void withAFilter(String steps) {
    sequence(steps);
  }

  /** A file with a plain name is the same file after a touch, and another with other bytes. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "put a 1; =1; touch; +2; merge; forget; =2; +3; merge; =3",
        "put a 1; =1; put a 2; touch; +3; merge; =2,3",
        "retain; put a 1; =1; touch; INSERT OVERWRITE t VALUES (2, 0); revert; =",
        "put a 1; crash; touch; +2; merge; batches 1|2",
        "json; +1; +2; merge; put a 3; crash; touch; =1,2,3",
        "put a 1; stock; touch; +2; merge; stops only touched",
        "json; retain; put a 1; =1; touch; INSERT OVERWRITE t VALUES (2, 0); revert; stops only touched",
      })
  void withAPlainName(String steps) {
    sequence(steps);
  }

  @Test
  void onAnObjectStore() {
    dir = TestStore.S3.newDir();
    sequence("retain; +1,2; =1,2; +3,4; OPTIMIZE t; DELETE FROM t WHERE id = 3; =4; revert; =3");
  }

  @Test
  void aPlainNameThatIsUsedAgainIsAnotherOrigin() {
    sequence("+1; forget");
    renameDataFile("data.snappy.parquet");
    dir.ageAll(Duration.ofHours(1));
    sequence("=1; INSERT OVERWRITE t VALUES (2, 0); forget");
    renameDataFile("data.snappy.parquet");
    sequence("+3; OPTIMIZE t; =2,3");
  }

  @Test
  void aPlainFileThatChangesBeforeItsBatchIsKnownAsItWasRead() {
    sequence("+1; forget");
    renameDataFile("data.snappy.parquet");
    sequence("crash");
    dir.ageAll(Duration.ofMinutes(1));
    sequence("=1; +2; OPTIMIZE t; =2");
  }

  @Test
  void withManyBatchesTheFingerprintsBecomeOneFile() {
    options.put("maxFilesPerTrigger", "1");
    sequence("put a0 0");
    Path partition = Path.of(dir.path().toUri().getPath(), "p=0");
    for (int copy = 1; copy < 12; copy++) {
      Path target = partition.resolve("a" + copy + ".snappy.parquet");
      assertThatCode(() -> Files.copy(partition.resolve("a0.snappy.parquet"), target))
          .doesNotThrowAnyException();
    }
    assertThat(batches()).hasSize(12);
    assertThat(Path.of(checkpoint, "sources/0/_tidemark").toFile().list())
        .filteredOn(name -> name.startsWith("plain_"))
        .hasSize(2);
    sequence("touch; +1; merge; =1");
  }

  @Test
  void withAGlobThatMatchesNoFileAnyMoreColumnsKeepTheirPlaces() {
    columns = "p INT, id LONG";
    options.put("basePath", dir.location());
    sequence("glob */a*; put a1 1; put a2 2; merge");
    List<String> seen = new CopyOnWriteArrayList<>();
    drain(spark, (batch, id) -> seen.addAll(batch.toJSON().collectAsList()));
    assertThat(seen).containsExactlyInAnyOrder("{\"p\":0,\"id\":1}", "{\"p\":0,\"id\":2}");
  }

  @Test
  void withCleanSourceNoFileGoesThatTheFilterLeavesOut() {
    options.put("cleanSource", "delete");
    sequence("filter a*; put a 1; put b 2; merge; stops cleanSource");
    assertThat(spark.table("t").count()).isEqualTo(2);
  }

  /** Spark has logged the first file, and died before it wrote the batch's offsets. */
  @Test
  void aReplayHasAllRowsOfAnOriginThatTwoFilesBrought() throws IOException {
    sequence("retain; +0; =0; +1,2,3; DELETE FROM t WHERE id = 2; crash");
    for (String undone : List.of("offsets/1", "sources/0/_tidemark/0_0_1")) {
      Files.delete(Path.of(checkpoint, undone));
    }
    Files.deleteIfExists(Path.of(checkpoint, "offsets/.1.crc"));
    sequence("skip; revert; crash; =1,2,3");
  }

  @Test
  void aFileThatGoesAfterItWasListedComesWithItsSuccessor() {
    sequence("+1; +2; +3");
    options.put("maxFilesPerTrigger", "1");
    List<Long> seen = new CopyOnWriteArrayList<>();
    drain(
        spark,
        (batch, id) -> {
          seen.addAll(ids(batch));
          spark.sql("OPTIMIZE t");
        });
    assertThat(seen).containsExactly(1L);
    sequence("=2,3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTaskFollowsItsRowsIntoTheMergedFile(boolean isMergedAlready) {
    sequence("+1; =1; +2,3; +4" + (isMergedAlready ? "; OPTIMIZE t" : ""));
    List<Long> seen = new CopyOnWriteArrayList<>();
    drain(
        spark,
        (batch, id) -> {
          sequence("+5; OPTIMIZE t");
          seen.addAll(ids(batch));
        });
    assertThat(seen).containsExactlyInAnyOrder(2L, 3L, 4L);
    sequence("=5");
  }

  @Test
  void ignoreMissingFilesDropsNoRowOfAMergedFile() {
    options.put("ignoreMissingFiles", "true");
    sequence("json; +1; +2");
    assertThatThrownBy(
            () ->
                drain(
                    spark,
                    (batch, id) -> {
                      spark.sql("OPTIMIZE t");
                      batch.collectAsList();
                    }))
        .hasStackTraceContaining("FileNotFoundException");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void partsOfManyRowGroupsKeepNestedValuesAndMetadata(boolean isVectorized) {
    spark.conf().set("spark.sql.parquet.enableVectorizedReader", isVectorized);
    spark.conf().set("spark.sql.files.maxPartitionBytes", "64k");
    spark.conf().set("parquet.block.size", "32768");
    spark.conf().set("tidemark.retain-replaced", "1h");
    Dataset<Row> all =
        spark
            .range(0, 40_000, 1, 4)
            .selectExpr(
                "id",
                "named_struct('a', id, 'b', array(string(id), null)) s",
                "map(id, id / 7) m",
                "if(id % 3 = 0, null, decimal(id)) d");
    all.write().mode("append").parquet(dir.location());
    spark.sql("OPTIMIZE '" + dir + "'");
    spark.sql(
        "DELETE FROM parquet.`" + dir + "` WHERE id % 5 = 0 AND id NOT BETWEEN 10000 AND 30000");
    TestDir out = TestStore.LOCAL.newDir();
    Runnable copy =
        () ->
            await(
                spark
                    .readStream()
                    .schema(all.schema())
                    .parquet(dir.location())
                    .where("id > 7")
                    .selectExpr("*", "_metadata.row_index i")
                    .writeStream()
                    .option("path", out.location()));
    copy.run();
    spark.sql(
        "REVERT TRANSACTION " + Catalogs.newest(spark, "'" + dir + "'") + " ON '" + dir + "'");
    copy.run();

    Dataset<Row> copied = spark.read().parquet(out.location());
    assertThat(copied.drop("i").toJSON().collectAsList())
        .containsExactlyInAnyOrderElementsOf(all.where("id > 7").toJSON().collectAsList());
    assertThat(copied.where("id = 35000").first().<Long>getAs("i")).isEqualTo(35_000);
  }

  @Test
  void twoReadersOfOneDirectoryEachHaveTheirLedger() {
    sequence("+1; +2");
    List<Long> seen = new CopyOnWriteArrayList<>();
    VoidFunction2<Dataset<Row>, Long> collect = (batch, id) -> seen.addAll(ids(batch));
    Runnable both =
        () ->
            await(
                stream(spark)
                    .union(stream(spark).selectExpr("-id", "p"))
                    .writeStream()
                    .foreachBatch(collect));
    both.run();
    sequence("+3; OPTIMIZE t");
    both.run();
    assertThat(seen).containsExactlyInAnyOrder(1L, 2L, 3L, -1L, -2L, -3L);
  }

  @Test
  void aStreamOfAppendsWritesNoNoteAndOldNotesAreDeleted() throws IOException {
    sequence("+0; =0; +1; =1");
    Path notes = Path.of(checkpoint, "sources/0/_tidemark");
    assertThat(notes.toFile().list()).containsExactly("v1");
    for (int id = 2; id < 14; id++) {
      sequence("+" + id + "; OPTIMIZE t; =" + id);
    }
    assertThat(notes.toFile().list()).hasSize(11);

    Files.writeString(notes.resolve("11_12_13"), "cut short");
    sequence("+14; OPTIMIZE t; stops is damaged");
  }

  private void run(String step) {
    String rest = step.substring(step.indexOf(' ') + 1);
    switch (step.split(" ", -1)[0]) {
      case "json" -> format = "json";
      case "by" -> readsByName = true;
      case "filter" -> options.put("pathGlobFilter", rest);
      case "glob" -> glob = "/" + rest;
      case "put" -> putPlainFile(rest.split(" ", -1)[0], rest.split(" ", -1)[1]);
      case "merge" -> {
        sql("OPTIMIZE t");
        assertThat(dir.dataFiles()).singleElement().asString().contains("-merged-");
      }
      case "touch" -> dir.ageAll(Duration.ofMinutes(1));
      case "skip" -> options.put("skipChangeCommits", "true");
      case "retain" -> spark.conf().set("tidemark.retain-replaced", "1h");
      case "revert" -> sql("REVERT TRANSACTION " + Catalogs.newest(spark, "t") + " ON t");
      case "forget" ->
          dir.files().stream().filter(name -> name.matches("(.*/)?_.*")).forEach(dir::delete);
      case "stock" -> drain(Sparks.stock(), (batch, id) -> batch.collectAsList());
      case "crash" ->
          assertThatThrownBy(
                  () ->
                      drain(
                          spark,
                          (batch, id) -> {
                            throw new IOException(Tasks.FAILURE);
                          }))
              .hasStackTraceContaining(Tasks.FAILURE);
      case "stops" ->
          assertThatThrownBy(() -> assertThat(batches()).isNull()).hasStackTraceContaining(rest);
      case "batches" ->
          assertThat(batches())
              .containsExactlyElementsOf(
                  Stream.of(rest.split("\\|", -1)).map(StreamLineageTest::numbers).toList());
      default -> {
        if (step.startsWith("+")) {
          sql("INSERT INTO t SELECT explode(array(" + step.substring(1) + ")), 0");
        } else if (step.startsWith("=")) {
          assertThat(batches().stream().flatMap(List::stream))
              .containsExactlyInAnyOrderElementsOf(numbers(step.substring(1)));
        } else {
          sql(step);
        }
      }
    }
  }

  private void sql(String statement) {
    if (!spark.catalog().tableExists("t")) {
      spark.sql(
          "CREATE TABLE t (id LONG, p INT) USING %s PARTITIONED BY (p) LOCATION '%s'"
              .formatted(format, dir));
    }
    spark.sql(statement).collectAsList();
  }

  private void putPlainFile(String name, String id) {
    sql("ALTER TABLE t ADD IF NOT EXISTS PARTITION (p = 0)");
    TestDir elsewhere = TestStore.LOCAL.newDir();
    sql("CREATE TABLE u LIKE t LOCATION '" + elsewhere + "'");
    sql("INSERT INTO u SELECT explode(array(" + id + ")), 0");
    sql("DROP TABLE u");
    Path target =
        Path.of(
            dir.path().toUri().getPath(),
            "p=0",
            name + (format.equals("json") ? ".json" : ".snappy.parquet"));
    try {
      Files.move(
          Path.of(elsewhere.path().toUri().getPath(), elsewhere.dataFiles().get(0)),
          target,
          StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void renameDataFile(String name) {
    assertThat(
            Path.of(dir.path().toUri().getPath(), dir.dataFiles().get(0))
                .toFile()
                .renameTo(Path.of(dir.path().toUri().getPath(), "p=0", name).toFile()))
        .isTrue();
  }

  private List<List<Long>> batches() {
    List<List<Long>> batches = new CopyOnWriteArrayList<>();
    drain(spark, (batch, id) -> batches.add(ids(batch)));
    return batches;
  }

  private void drain(SparkSession session, VoidFunction2<Dataset<Row>, Long> sink) {
    await(stream(session).writeStream().foreachBatch(sink));
  }

  private Dataset<Row> stream(SparkSession session) {
    DataStreamReader reader = session.readStream().options(options);
    return readsByName
        ? reader.table("t")
        : reader.schema(columns).format(format).load(dir.location() + glob);
  }

  private void await(DataStreamWriter<Row> stream) {
    try {
      stream
          .option("checkpointLocation", checkpoint)
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
    } catch (TimeoutException | StreamingQueryException e) {
      throw new IllegalStateException(e);
    }
  }

  private static List<Long> ids(Dataset<Row> batch) {
    return batch.collectAsList().stream().map(row -> row.getLong(0)).sorted().toList();
  }

  private static List<Long> numbers(String text) {
    return Pattern.compile(",")
        .splitAsStream(text)
        .filter(each -> !each.isEmpty())
        .map(Long::valueOf)
        .toList();
  }
}
