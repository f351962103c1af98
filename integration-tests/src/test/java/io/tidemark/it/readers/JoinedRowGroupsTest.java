package io.tidemark.it.readers;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.md5;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.FileInfo;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.spark.internal.rewrite.RewriteInput;
import io.tidemark.spark.internal.rewrite.parquet.ParquetCopier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

/**
 * Row groups that OPTIMIZE has joined hold what they held before, for Spark, pyarrow, DuckDB and
 * Polars. The rows are random, by {@code joined.py}, and so are the writers' options.
 */
@Tag("ci")
class JoinedRowGroupsTest {
  /** An id is a multiple of this, plus the row's place in the joined file. */
  private static final long IDS_PER_CASE = 100_000;

  private static final List<String> FILTERED =
      List.of(
          "i32", "i64", "u32", "u64", "f32", "f64", "flag", "text", "blob", "small", "large", "day",
          "time", "nest.a");

  private final SparkSession spark = Sparks.tidemark();
  private final Path home = Scratch.newDirectory("joined");

  @Test
  void randomFiles() throws IOException {
    check(/* firstSeed= */ 0, /* seeds= */ 4, /* filters= */ 14);
  }

  @Tag("long")
  @Test
  void manyRandomFiles() throws IOException {
    check(
        Integer.getInteger("tidemark.joined.first-seed", 100), /* seeds= */ 40, /* filters= */ 56);
  }

  @Test
  void aStreamAndADeleteFollowAJoin() throws Exception {
    String table = home.resolve("table").toString();
    appendLargeRowGroups(table, 0, 1);
    assertThat(streamed(table)).isEqualTo(LongStream.range(0, 1000).boxed().toList());
    appendLargeRowGroups(table, 1, 3);

    spark.sql("OPTIMIZE '" + table + "'");

    assertThat(filesIn(Path.of(table))).hasSize(1);
    assertThat(rowGroupsOf(filesIn(Path.of(table)).get(0))).isEqualTo(1);
    assertThat(streamed(table)).isEqualTo(LongStream.range(0, 3000).boxed().toList());
    spark.sql("DELETE FROM parquet.`" + table + "` WHERE kind = 'kind 15'");
    assertThat(idsOf(spark.read().parquet(table).where("kind = concat('kind ', id div 100)")))
        .isEqualTo(LongStream.range(0, 3000).filter(id -> id / 100 != 15).boxed().toList());
  }

  @Test
  void tinyUncompressedFilesOfBothVersionsStayReadable() {
    String table = home.resolve("table").toString();
    for (String version : List.of("v2", "v1")) {
      spark
          .range(0, 500, 1, 1)
          .selectExpr(
              "id",
              version.equals("v1") ? "if(id > 0, md5(string(id)), null) text" : "string(null) text")
          .write()
          .mode("append")
          .option("compression", "none")
          .option("parquet.writer.version", version)
          .parquet(table);
    }
    List<Row> before = spark.read().parquet(table).collectAsList();

    assertThat(spark.sql("OPTIMIZE '" + table + "'").first().<Long>getAs("files_added")).isOne();

    assertThat(spark.read().parquet(table).collectAsList())
        .containsExactlyInAnyOrderElementsOf(before);
  }

  private void check(int firstSeed, int seeds, int filters) throws IOException {
    Python.run("joined.py", "write", home.toString(), "" + firstSeed, "" + seeds);
    List<Path> inputs = new ArrayList<>();
    List<Path> outputs = new ArrayList<>();
    int joinedAway = 0;
    for (int seed = firstSeed; seed < firstSeed + seeds; seed++) {
      writeWithSpark(seed);
      for (String writer : List.of("spark", "pyarrow", "duckdb")) {
        Path directory = home.resolve(writer + "-" + seed);
        List<Path> files = filesIn(directory.resolve("in"));
        Path joined = joinAndDelete(files, directory);
        if (!splitARowBetweenPages(files)) {
          inputs.addAll(files);
          outputs.add(joined);
        }
        joinedAway += files.size() - rowGroupsOf(joined);
      }
    }
    assertThat(joinedAway).as("row groups that were joined to another").isGreaterThan(2 * seeds);

    assertThat(Python.after("compared ", Python.run("joined.py", "compare", home.toString())))
        .hasSize(3 * seeds)
        .allMatch(line -> line.endsWith(" equal"));
    assertThat(outputs).hasSizeGreaterThan(5 * seeds / 2);
    compareInSpark(inputs, outputs, new Random(firstSeed), filters);
  }

  private void writeWithSpark(int seed) throws IOException {
    Random random = new Random(31L * seed * seed + seed);
    Path directory = home.resolve("spark-" + seed);
    spark
        .conf()
        .set(
            "spark.sql.parquet.outputTimestampType",
            pick(random, List.of("INT96", "TIMESTAMP_MICROS")));
    spark.conf().set("spark.sql.parquet.writeLegacyFormat", random.nextInt(4) == 0);
    String codec = List.of("snappy", "zstd", "gzip", "lz4_raw", "none").get(seed % 5);
    boolean isVersion2 = seed % 2 == 1;
    for (Path source : filesIn(directory.resolve("source"))) {
      // Spark's vectorized reader fails on its own uncompressed decimals in the second version.
      isVersion2 = (isVersion2 ^ (random.nextInt(5) == 0)) && !codec.equals("none");
      spark
          .read()
          .parquet(source.toString())
          .write()
          .option("compression", codec)
          .option("parquet.writer.version", isVersion2 ? "v2" : "v1")
          .option("parquet.page.row.count.limit", pick(random, List.of(150L, 301L, 20_000L)))
          .option("parquet.dictionary.page.size", pick(random, List.of(1500L, 1L << 20)))
          .option("parquet.statistics.truncate.length", pick(random, List.of(5L, 1L << 20)))
          .option("parquet.page.write-checksum.enabled", random.nextBoolean())
          .parquet(directory.resolve("in").resolve(source.getFileName() + ".d").toString());
    }
  }

  /** No row group is tiny here. Returns the joined file. */
  private static Path joinAndDelete(List<Path> files, Path directory) throws IOException {
    List<RewriteInput> inputs = new ArrayList<>();
    for (Path file : files) {
      inputs.add(RewriteInput.of(info(file)));
    }
    Path joined = directory.resolve("joined.parquet");
    Configuration conf = new Configuration();
    new ParquetCopier(1, 48 << 20).copy(inputs, hadoops(joined), conf);
    ParquetCopier.KEEPING_ROW_GROUPS.copy(
        List.of(RewriteInput.of(info(joined), RoaringBitmap.bitmapOf(0))),
        hadoops(directory.resolve("without-first.parquet")),
        conf);
    return joined;
  }

  /**
   * The inputs are read whole, and the outputs by their statistics, dictionaries and page indexes.
   */
  private void compareInSpark(List<Path> inputs, List<Path> outputs, Random random, int count) {
    StructType schema = spark.read().parquet(inputs.get(0).toString()).schema();
    Dataset<Row> before = read(schema, inputs);
    Dataset<Row> after = read(schema, outputs);
    List<Row> samples = before.selectExpr(FILTERED.toArray(String[]::new)).collectAsList();
    List<Column> filters = new ArrayList<>(List.of(lit(true)));
    for (int i = 0; i < count; i++) {
      filters.add(filterOn(i % FILTERED.size(), samples, random));
    }
    Column content = md5(to_json(struct(col("*"))));
    List<Row> all =
        before.select(col("id"), content, array(filters.toArray(Column[]::new))).collectAsList();

    for (int i = 0; i < filters.size(); i++) {
      int index = i;
      List<String> expected =
          all.stream()
              .filter(row -> Boolean.TRUE.equals(row.getList(2).get(index)))
              .map(
                  row ->
                      row.getLong(0) + " " + row.getString(1) + " " + row.getLong(0) % IDS_PER_CASE)
              .sorted()
              .toList();
      List<String> found =
          after
              .where(filters.get(i))
              .select(col("id"), content, col("_metadata.row_index"))
              .collectAsList()
              .stream()
              .map(row -> row.mkString(" "))
              .sorted()
              .toList();
      assertThat(found).as("the rows where %s", filters.get(i)).isEqualTo(expected);
    }
  }

  private static Column filterOn(int index, List<Row> samples, Random random) {
    Column column = col(FILTERED.get(index));
    // For Spark, NaN is the greatest number and the zeros are equal. Parquet's filters disagree.
    boolean isFloat = FILTERED.get(index).matches("f\\d+");
    List<Object> values =
        samples.stream()
            .map(row -> row.get(index))
            .filter(Objects::nonNull)
            .filter(value -> !isFloat || Math.abs(((Number) value).doubleValue()) > 0)
            .toList();
    Column value = lit(pick(random, values));
    return switch (random.nextInt(isFloat ? 5 : 7)) {
      case 0 -> column.isNull();
      case 1 -> column.isNotNull();
      case 2 -> column.lt(value);
      case 3, 4 -> column.equalTo(value);
      case 5 -> column.geq(value);
      default -> column.notEqual(value);
    };
  }

  /** Each file has 1,000 rows, in one row group of 7 MB. */
  private void appendLargeRowGroups(String table, int from, int to) {
    spark
        .range(from * 1000L, to * 1000L, 1, to - from)
        .selectExpr(
            "id", "concat('kind ', id div 100) kind", "repeat(string(id + 1000), 1750) filler")
        .write()
        .mode("append")
        .option("compression", "none")
        .parquet(table);
  }

  private List<Long> streamed(String table) throws Exception {
    String copy = home.resolve("copy").toString();
    spark
        .readStream()
        .schema("id BIGINT")
        .parquet(table)
        .writeStream()
        .format("tidemark")
        .option("checkpointLocation", home.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(copy)
        .awaitTermination();
    return idsOf(spark.read().parquet(copy));
  }

  private static List<Long> idsOf(Dataset<Row> rows) {
    return rows.select("id").collectAsList().stream().map(row -> row.getLong(0)).sorted().toList();
  }

  private Dataset<Row> read(StructType schema, List<Path> files) {
    return spark
        .read()
        .schema(schema)
        .parquet(files.stream().map(Path::toString).toArray(String[]::new));
  }

  /**
   * pyarrow sometimes spreads a list of the last row over two pages, which a page index forbids.
   * Spark cannot filter such a file by pages, nor its row group once that has been copied. The
   * other readers still compare it.
   */
  private static boolean splitARowBetweenPages(List<Path> files) throws IOException {
    for (Path file : files) {
      try (ParquetFileReader reader =
          ParquetFileReader.open(HadoopInputFile.fromPath(hadoops(file), new Configuration()))) {
        for (BlockMetaData group : reader.getRowGroups()) {
          for (ColumnChunkMetaData column : group.getColumns()) {
            OffsetIndex pages = reader.readOffsetIndex(column);
            if (pages != null
                && IntStream.range(1, pages.getPageCount())
                    .anyMatch(i -> pages.getFirstRowIndex(i) == pages.getFirstRowIndex(i - 1))) {
              return true;
            }
          }
        }
      }
    }
    return false;
  }

  private static int rowGroupsOf(Path file) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(HadoopInputFile.fromPath(hadoops(file), new Configuration()))) {
      return reader.getRowGroups().size();
    }
  }

  private static List<Path> filesIn(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).sorted().toList();
    }
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static FileInfo info(Path file) throws IOException {
    return FileInfo.file("file:" + file, Files.size(file), 0);
  }

  private static org.apache.hadoop.fs.Path hadoops(Path file) {
    return new org.apache.hadoop.fs.Path(file.toUri());
  }
}
