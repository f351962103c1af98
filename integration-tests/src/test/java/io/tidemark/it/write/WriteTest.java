package io.tidemark.it.write;

import static io.tidemark.it.fixtures.Rows.committedIds;
import static io.tidemark.it.fixtures.Rows.ids;
import static io.tidemark.it.fixtures.Rows.partitioned;
import static io.tidemark.it.fixtures.Rows.range;
import static io.tidemark.it.fixtures.S3Request.Kind.COPY;
import static io.tidemark.it.fixtures.S3Request.Kind.PUT;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.core.CommitFailedException;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.S3Request;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs that run alone and succeed. */
class WriteTest {
  private final SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @CsvSource({
    "parquet, auto",
    "orc, auto",
    "csv, auto",
    "json, auto",
    "text, auto",
    "avro, auto",
    "parquet, write",
    "orc, write",
    "csv, write",
    "json, write",
    "text, write",
    "avro, write"
  })
  void eachFormatCostsOneUploadAFileAndReadsBackAnywhere(String format, String publish) {
    TestDir dir = TestStore.S3.newDir();
    Dataset<Row> rows = range(spark, 0, 6, 2).selectExpr("string(id) AS value");

    RequestLog log =
        dir.requestsOf(
            () ->
                rows.write()
                    .mode("append")
                    .option(Sparks.PUBLISH_KEY, publish)
                    .option(Sparks.THROUGH_DRIVER_KEY, false)
                    .format(format)
                    .save(dir.location()));

    List<S3Request.Kind> forEachFile =
        publish.equals("write")
            ? List.of(PUT)
            : List.of(
                S3Request.Kind.MULTIPART_START,
                S3Request.Kind.MULTIPART_PART,
                S3Request.Kind.MULTIPART_COMPLETE);
    assertThat(
            log.requests().stream()
                .filter(request -> request.key().contains("-tid-"))
                .collect(groupingBy(S3Request::key, mapping(S3Request::kind, toList())))
                .values())
        .containsExactly(forEachFile, forEachFile);
    Dataset<Row> read =
        Sparks.stock().read().schema("value STRING").format(format).load(dir.location());
    assertThat(ids(read.selectExpr("bigint(value) AS id"))).isEqualTo(ids(0, 6));
    String record = dir.read(dir.filesNamed("_committed_").get(0));
    List<Integer> sizes = dir.dataFiles().stream().map(file -> dir.readBytes(file).length).toList();
    assertThat(record).contains("\"sizes\":[%d,%d]".formatted(sizes.get(0), sizes.get(1)));
  }

  @Test
  void withoutDirectWritesTheResultIsTheSame() {
    TestDir dir = TestStore.S3.newDir();

    RequestLog log =
        dir.requestsOf(
            () ->
                range(spark, 0, 4, 1)
                    .write()
                    .option("tidemark.direct-write", "false")
                    .parquet(dir.location()));

    assertThat(log.requests()).anyMatch(request -> request.is(S3Request.Kind.HEAD, "part-"));
    assertThat(log.count(COPY)).isZero();
    assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
  }

  @Test
  void oneTaskLeavesExactlyOneNameThatIsNotHidden() {
    TestDir dir = TestStore.LOCAL.newDir();

    try (LogCapture log = new LogCapture()) {
      range(spark, 0, 6, 3).coalesce(1).write().csv(dir.location());
      assertThat(log.lines())
          .filteredOn(line -> line.contains("Committed transaction"))
          .singleElement()
          .asString()
          .containsPattern("transaction \\d+ .*: 1 files, 12 bytes, 1 directories, .* \\d+ ms");
    }

    assertThat(dir.files())
        .satisfiesExactly(
            name -> assertThat(name).isEqualTo("_SUCCESS"),
            name -> assertThat(name).matches("_committed_\\d+"),
            name -> assertThat(name).matches("_started_\\d+"),
            name -> assertThat(name).matches("_witness_\\d+"),
            name -> assertThat(name).matches("part-00000-tid-\\d+-[-0-9a-f]{36}-\\d+-c000\\.csv"));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void staticOverwriteReplacesTheWholeTree(TestStore store) {
    TestDir dir = store.newDir();
    partitioned(Sparks.stock(), 0, 4, 1, "id % 2").write().partitionBy("p").parquet(dir.location());
    partitioned(spark, 4, 10, 2, "id % 3")
        .write()
        .mode("append")
        .partitionBy("p")
        .parquet(dir.location());
    assertThat(committedIds(dir)).isEqualTo(ids(0, 10));

    partitioned(spark, 10, 15, 1, "7")
        .write()
        .mode("overwrite")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(committedIds(dir)).isEqualTo(ids(10, 15));
    assertThat(dir.dataFiles()).singleElement().asString().startsWith("p=7/");
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void dynamicOverwriteReplacesOnlyWhatItWrites(TestStore store) {
    TestDir dir = store.newDir();
    partitioned(spark, 10, 30, 1, "id div 10").write().partitionBy("p").parquet(dir.location());
    List<String> untouched = dir.resolve("p=1").files();

    partitioned(spark, 120, 140, 2, "id div 10 - 10")
        .write()
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(dir.resolve("p=1").files()).isEqualTo(untouched);
    assertThat(committedIds(dir))
        .isEqualTo(Stream.concat(ids(10, 20).stream(), ids(120, 140).stream()).toList());
    assertThat(dir.dataFiles()).hasSize(3);
  }

  @Test
  void retentionKeepsReplacedFilesOutOfSight() {
    TestDir dir = TestStore.LOCAL.newDir();
    range(spark, 0, 4, 1).write().parquet(dir.location());
    Dataset<Row> earlier = spark.read().parquet(dir.location());

    range(spark, 4, 6, 1)
        .write()
        .mode("overwrite")
        .option("tidemark.retain-replaced", "48h")
        .parquet(dir.location());

    assertThat(committedIds(dir)).isEqualTo(ids(4, 6));
    assertThat(ids(earlier)).isEqualTo(ids(0, 4));
    assertThat(dir.dataFiles()).hasSize(2);
  }

  @Test
  void emptyOutputCommitsAndAnEmptyOverwriteEmpties() {
    TestDir flat = TestStore.LOCAL.newDir();
    range(spark, 0, 0, 1).write().parquet(flat.location());
    assertThat(spark.read().parquet(flat.location()).columns()).containsExactly("id");

    TestDir dir = TestStore.LOCAL.newDir();
    partitioned(spark, 0, 4, 1, "id % 2").write().partitionBy("p").parquet(dir.location());
    partitioned(spark, 0, 0, 1, "id % 2")
        .write()
        .mode("overwrite")
        .partitionBy("p")
        .parquet(dir.location());

    assertThat(dir.dataFiles()).isEmpty();
    assertThat(dir.files()).contains("_SUCCESS");
  }

  @Test
  void writingToOnePartitionDirectoryCommitsAtTheTablesRoot() {
    TestDir dir = TestStore.LOCAL.newDir();

    range(spark, 0, 4, 1)
        .write()
        .option("mapreduce.fileoutputcommitter.marksuccessfuljobs", "false")
        .parquet(dir.resolve("p=1").location());

    assertThat(dir.filesNamed("_SUCCESS")).isEmpty();
    assertThat(dir.filesNamed("_committed_").stream().map(dir::read))
        .satisfiesExactly(
            record -> assertThat(record).contains("\"state\":\"committed\"", "\"dirs\":{\"p=1\":"),
            local -> assertThat(local).matches("\\{\"added\":\\[\"[^\"]+\"],\"removed\":\\[]}"));
    assertThat(committedIds(dir)).isEqualTo(ids(0, 4));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anOverwriteLeavesNoStreamingLogOrSummaryToSteerReaders(TestStore store) throws IOException {
    TestDir dir = store.newDir();
    range(Sparks.stock(), 0, 4, 1).selectExpr("id AS old").write().parquet(dir.location());
    byte[] oldFooter = dir.readBytes(dir.dataFiles().get(0));
    dir.put("_metadata", oldFooter);
    dir.put("_common_metadata", oldFooter);
    dir.path().getFileSystem(store.conf()).mkdirs(dir.resolve("_spark_metadata").path());
    dir.put("_spark_metadata/0", "v1");

    range(spark, 4, 6, 1).write().mode("overwrite").parquet(dir.location());

    assertThat(ids(Sparks.stock().read().parquet(dir.location()))).isEqualTo(ids(4, 6));
    assertThat(dir.files()).noneMatch(name -> name.contains("metadata"));
  }

  @Test
  void anOverwriteRefusesToBreakADeltaTable() {
    TestDir dir = TestStore.LOCAL.newDir();
    range(Sparks.stock(), 0, 4, 1).write().parquet(dir.location());
    dir.put("_delta_log/00000000000000000000.json", "{}");
    List<String> before = dir.dataFiles();

    assertThatThrownBy(
            () -> range(spark, 4, 6, 1).write().mode("overwrite").parquet(dir.location()))
        .isInstanceOf(CommitFailedException.class)
        .hasMessageContaining("is a Delta table");

    assertThat(dir.dataFiles()).isEqualTo(before);
  }

  @Test
  void aBadSettingFailsBeforeAnythingIsWritten() {
    TestDir dir = TestStore.LOCAL.newDir();

    assertThatThrownBy(
            () ->
                range(spark, 0, 1, 1)
                    .write()
                    .option("tidemark.retain-replaced", "2 days")
                    .parquet(dir.location()))
        .hasMessageContaining("Bad value '2 days' for tidemark.retain-replaced");

    assertThat(dir.files()).isEmpty();
  }

  @Test
  void theProtocolAloneCanBeSetAndSetBack() {
    TestDir dir = TestStore.LOCAL.newDir();
    SparkSession plain = Sparks.stock();
    plain.sql("SET " + Sparks.PROTOCOL_KEY + "=" + Sparks.TIDEMARK_PROTOCOL);
    range(plain, 0, 4, 1).write().parquet(dir.location());
    range(plain, 4, 6, 1).write().mode("overwrite").parquet(dir.location());

    plain.sql("SET " + Sparks.PROTOCOL_KEY + "=" + Sparks.STOCK_PROTOCOL);
    range(plain, 6, 8, 1).write().mode("append").parquet(dir.location());

    assertThat(dir.filesNamed("_committed_")).hasSize(2);
    assertThat(ids(plain.read().parquet(dir.location()))).isEqualTo(ids(4, 8));
  }
}
