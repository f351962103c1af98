package io.tidemark.it.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.iceberg.IcebergIndex;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark writes through Tidemark, and Iceberg's reader reads in a session without it. */
class IndexReadTest {
  private final SparkSession reader =
      Sparks.session(
          Map.of(
              "spark.sql.catalog.default_iceberg", "org.apache.iceberg.spark.SparkCatalog",
              "spark.sql.catalog.default_iceberg.type", "hadoop",
              "spark.sql.catalog.default_iceberg.warehouse", TestStore.LOCAL.newDir().location(),
              "spark.sql.catalog.default_iceberg.cache-enabled", "false"));
  private final SparkSession writer = Sparks.tidemark();
  private TestStore store = TestStore.LOCAL;
  private TestDir dir = store.newDir();

  private void use(TestStore chosen) {
    store = chosen;
    dir = chosen.newDir();
  }

  private IcebergIndex index() {
    return IcebergIndex.of(dir.location(), store.conf());
  }

  private Dataset<Row> read() {
    SparkSession.setActiveSession(reader);
    return reader.read().format("iceberg").load(dir + "/_iceberg");
  }

  private List<Long> ids() {
    return read().select("id").as(Encoders.LONG()).collectAsList().stream().sorted().toList();
  }

  private void write(String mode, long from, long to) {
    writer.range(from, to, 1, 1).write().mode(mode).parquet(dir.location());
  }

  private static List<String> text(Dataset<Row> rows) {
    return rows.collectAsList().stream().map(Row::json).sorted().toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void everyTypeAndPartitionReadsAsItWasWritten(String format) throws IOException {
    Dataset<Row> rows =
        writer
            .range(0, 4, 1, 1)
            .selectExpr(
                "id",
                "id % 2 = 0 AS flag",
                "cast(id AS tinyint) AS tiny",
                "cast(id / 4 AS float) AS f",
                "IF(id = 3, double('NaN'), id / 8) AS d",
                "cast(id / 8 AS decimal(20, 3)) AS amount",
                "nullif(concat('é', id), 'é2') AS `a name`",
                "cast(string(id) AS binary) AS bytes",
                "date_add(date'1969-12-30', int(id)) AS day",
                "array(id, null) AS list",
                "map('k', named_struct('x', id)) AS entries",
                "named_struct('inner', array(named_struct('y', id))) AS nested",
                "nullif(int(id), 1) AS p",
                "elt(int(id) + 1, 'a/b', 'c=d %', '007', null) AS q",
                "date_add(date'2024-02-28', int(id) % 2) AS r");
    rows.write().partitionBy("p", "q", "r").format(format).save(dir.location());
    index().execute();
    assertThat(text(read())).isEqualTo(text(rows));
    for (String filter :
        List.of("amount > 0.2", "d > 0.2", "`a name` IS NULL", "p IS NULL OR q = 'a/b'")) {
      assertThat(text(read().where(filter))).as(filter).isEqualTo(text(rows.where(filter)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT96", "TIMESTAMP_MICROS"})
  void timestampsAndAddedColumnsRead(String timestampType) throws IOException {
    writer.conf().set("spark.sql.parquet.outputTimestampType", timestampType);
    write("append", 0, 1);
    index().execute();
    Dataset<Row> later = writer.range(1, 3, 1, 1).selectExpr("timestamp_micros(id) AS at", "id");
    later.write().mode("append").parquet(dir.location());
    index().execute();
    assertThat(read().selectExpr("id", "unix_micros(at)").collectAsList())
        .map(Row::toString)
        .containsExactlyInAnyOrder("[0,null]", "[1,1]", "[2,2]");
    assertThat(read().where("at > timestamp_micros(1)").collectAsList()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void anOpenOrCrashedJobIsLeftOut(TestStore chosen) throws IOException {
    use(chosen);
    write("append", 0, 2);
    Map<String, byte[]> remains = new HashMap<>();
    try (Gate gate = new Gate()) {
      List<String> before = dir.files();
      var rows = Tasks.failAt(Tasks.blockAt(writer.range(2, 6, 1, 2), "id = 4", gate), "id = 4");
      CompletableFuture<Void> job =
          Tasks.inBackground(
              () ->
                  rows.write()
                      .option(Sparks.PUBLISH_KEY, "write")
                      .mode("overwrite")
                      .parquet(dir.location()));
      gate.awaitArrivals(1);
      Gate.await("a whole file of the open job", () -> wholeFiles() == 2);
      assertThat(index().execute().totalFiles()).isEqualTo(1);
      assertThat(ids()).containsExactly(0L, 1L);

      dir.files().stream()
          .filter(name -> !before.contains(name) && !name.startsWith("_iceberg"))
          .forEach(name -> remains.put(name, dir.readBytes(name)));
      gate.open();
      assertThatThrownBy(job::join).hasStackTraceContaining(Tasks.FAILURE);
      // A driver that is killed leaves what it had while it was open, and no record.
      dir.filesNamed("_committed_").stream().filter(n -> !before.contains(n)).forEach(dir::delete);
      remains.forEach(dir::put);
    }
    write("append", 8, 9);
    assertThat(wholeFiles()).isEqualTo(3);
    index().execute();
    assertThat(ids()).containsExactly(0L, 1L, 8L);
  }

  private long wholeFiles() {
    return dir.filesNamed("part-").stream()
        .map(dir::read)
        .filter(text -> text.length() > 4 && text.endsWith("PAR1"))
        .count();
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void withRetentionTheIndexReadsAcrossAnOverwrite(TestStore chosen) throws IOException {
    use(chosen);
    writer.conf().set("tidemark.retain-replaced", "48h");
    write("append", 0, 2);
    assertThat(index().execute().warnings()).isEmpty();
    List<String> old = dir.filesNamed("part-");
    write("overwrite", 5, 7);
    assertThat(ids()).containsExactly(0L, 1L);
    assertThat(index().lag().orElseThrow().goneFiles()).isZero();

    assertThat(index().execute().expiredSnapshots()).isZero();
    assertThat(ids()).containsExactly(5L, 6L);

    dir.ageAll(Duration.ofHours(49));
    Vacuum.of(dir.location(), store.conf()).execute();
    assertThat(dir.files()).doesNotContainAnyElementsOf(old);
    assertThat(index().execute().expiredSnapshots()).isEqualTo(1);
    assertThat(ids()).containsExactly(5L, 6L);
  }

  @Test
  void withoutRetentionALaggingIndexFailsLoudlyAsWarned() throws IOException {
    write("append", 0, 2);
    assertThat(index().execute().warnings()).singleElement().asString().contains("retain-replaced");
    String old = dir.filesNamed("part-").get(0);
    write("overwrite", 5, 7);
    assertThatThrownBy(this::ids).hasStackTraceContaining(old);
    assertThat(index().lag().orElseThrow().goneFiles()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void theSettingKeepsAnExistingIndexCurrent(TestStore chosen) throws IOException {
    use(chosen);
    writer.conf().set("tidemark.index.auto", "true");
    write("append", 0, 1);
    assertThat(index().lag()).isEmpty();
    index().execute();
    write("append", 1, 2);
    assertThat(ids()).containsExactly(0L, 1L);
    write("overwrite", 5, 6);
    assertThat(ids()).containsExactly(5L);
    assertThat(table().snapshots()).hasSize(1);

    writer.conf().set("tidemark.index.auto", "false");
    write("append", 6, 7);
    assertThat(index().lag().orElseThrow().unindexedFiles()).isEqualTo(1);
  }

  @Test
  void aFailedRefreshIsLoggedButABadSettingStopsTheJob() throws IOException {
    write("append", 0, 1);
    index().execute();
    writer.conf().set("tidemark.index.auto", "true");
    try (LogCapture log = new LogCapture()) {
      writer
          .range(0, 1, 1, 1)
          .write()
          .mode("append")
          .option("tidemark.schema-check", false)
          .csv(dir.location());
      assertThat(log.lines()).anyMatch(line -> line.startsWith("WARN") && line.contains("Parquet"));
    }
    assertThat(index().lag().orElseThrow().unindexedFiles()).isEqualTo(1);

    writer.conf().set("tidemark.index.auto", "yes");
    assertThatThrownBy(() -> write("append", 1, 2)).hasStackTraceContaining("tidemark.index.auto");
    assertThat(dir.filesNamed("part-")).hasSize(2);
  }

  @Test
  void icebergsMaintenanceDeletesNoDataAndItsChangesAreUndone() throws IOException {
    write("append", 0, 2);
    index().execute();
    table().newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    assertThatThrownBy(() -> table().expireSnapshots()).hasMessageContaining("GC is disabled");
    assertThat(ids()).isEmpty();
    assertThat(index().lag().orElseThrow().isCurrent()).isFalse();
    assertThat(index().execute().warnings()).anyMatch(warning -> warning.contains("rebuilt"));
    assertThat(ids()).containsExactly(0L, 1L);

    new HadoopTables(store.conf()).dropTable(dir + "/_iceberg", true);
    assertThat(dir.filesNamed("part-")).hasSize(1);
  }

  @Test
  void aVariantIsRefused() {
    writer.sql("SELECT parse_json('1') AS v").write().parquet(dir.location());
    assertThatThrownBy(index()::execute).hasMessageContaining("column v is a variant");
  }

  private Table table() {
    return new HadoopTables(store.conf()).load(dir + "/_iceberg");
  }
}
