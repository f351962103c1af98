package io.tidemark.it.write;

import static io.tidemark.it.fixtures.Rows.range;
import static io.tidemark.it.fixtures.Sparks.TIDEMARK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Debris;
import io.tidemark.it.fixtures.LogCapture;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.vacuum.Vacuum;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Wherever a user puts a setting, it takes effect, or is an error or a warning. */
class SettingPlacesTest {
  private static final String RETAIN = "tidemark.retain-replaced";
  private static final String SUCCESS = "mapreduce.fileoutputcommitter.marksuccessfuljobs";
  private static final Pattern RETAIN_MS = Pattern.compile("\"retainMs\":(\\d+)");

  private final TestDir dir = TestStore.LOCAL.newDir();
  private SparkSession spark = Sparks.tidemark();

  @ParameterizedTest
  @ValueSource(strings = {"spark." + RETAIN, "spark.hadoop." + RETAIN, "Tidemark.Retain-Replaced"})
  void everySpellingCountsInTheSessionAndInOptions(String key) {
    spark = Sparks.protocolOnly();
    assertThat(hoursOf(() -> writer().option(key, "1h").json(dir.location()))).isEqualTo(1);

    spark.sql("SET `" + key + "`=2h");
    assertThat(hoursOf(() -> writer().json(dir.location()))).isEqualTo(2);
    assertThat(dir.dataFiles()).hasSize(2);

    spark.sql("RESET `" + key + "`");
    assertThat(hoursOf(() -> writer().json(dir.location()))).isZero();
  }

  @Test
  void eachPlaceBeatsThoseBeforeIt() throws Exception {
    Sparks.onOwnContext(
        Map.of(
            Sparks.EXTENSIONS_KEY,
            TIDEMARK,
            "spark.hadoop." + RETAIN,
            "1h",
            "spark.tidemark.vacuum.horizon",
            "9h"),
        own -> {
          spark = own;
          Configuration ofRdds = spark.sparkContext().hadoopConfiguration();
          assertThat(ofRdds.get("tidemark.vacuum.horizon")).isEqualTo("9h");
          createTable("");
          assertThat(hoursOfOverwrite("")).isEqualTo(1);
          ofRdds.set(RETAIN, "2h");
          assertThat(hoursOfOverwrite("")).isEqualTo(2);
          spark.sql("SET `spark.hadoop." + RETAIN + "`=3h");
          assertThat(hoursOfOverwrite("")).isEqualTo(3);
          spark.sql("DROP TABLE t");
          createTable("OPTIONS ('Tidemark.Retain-Replaced' '4h')");
          assertThat(hoursOfOverwrite("")).isEqualTo(4);
          spark.sql("ALTER TABLE t SET TBLPROPERTIES ('TIDEMARK.retain-replaced' '5h')");
          assertThat(hoursOfOverwrite("")).isEqualTo(5);
          assertThat(hoursOf(() -> writer().insertInto("t"))).isEqualTo(5);
          spark.sql("DROP TABLE t");
          createTable("TBLPROPERTIES ('" + RETAIN + "' '5h')");
          assertThat(hoursOfOverwrite("WITH ('" + RETAIN + "' '6h')")).isEqualTo(6);
        });
  }

  /** The manual warns of this. If it fails, Spark has begun to pass them on. */
  @Test
  void sparkDropsTheOptionsOfInsertInto() {
    createTable("");

    assertThat(hoursOf(() -> writer().option(RETAIN, "1h").insertInto("t"))).isZero();
  }

  @Test
  void aCtasAndAnAppendBySaveAsTableGetTheirSettings() {
    String ctas =
        "CREATE TABLE t USING json LOCATION '%s' TBLPROPERTIES ('%s' '%s') AS SELECT 1L id";
    assertThatThrownBy(() -> spark.sql(ctas.formatted(dir, RETAIN, "soon")))
        .hasMessageContaining("Bad value 'soon' for " + RETAIN);
    spark.sql(ctas.formatted(dir, RETAIN, "1h"));
    List<String> before = dir.files();

    assertThatThrownBy(
            () -> writer().mode("append").format("json").option(RETAIN, "late").saveAsTable("t"))
        .hasMessageContaining("Bad value 'late' for " + RETAIN);

    assertThat(dir.files()).isEqualTo(before);
    assertThat(spark.sql("SHOW CREATE TABLE t").head().getString(0)).doesNotContain("OPTIONS");
  }

  @Test
  void hiveTablesKeepTheirRetentionOrRefuse() {
    spark = Sparks.hive(TIDEMARK);
    spark.sql("CREATE DATABASE setting_places");
    spark.sql("USE setting_places");
    String retains = "TBLPROPERTIES ('" + RETAIN + "' '1h')";
    spark.sql("CREATE TABLE t (id LONG) STORED AS PARQUET LOCATION '" + dir + "' " + retains);
    assertThat(hoursOfOverwrite("")).isEqualTo(1);
    assertThat(hoursOfOverwrite("WITH ('" + RETAIN + "' '2h')")).isEqualTo(2);

    spark.sql("CREATE TABLE serde (id LONG) STORED AS TEXTFILE " + retains);
    assertThatThrownBy(() -> spark.sql("INSERT OVERWRITE serde VALUES (1)"))
        .hasMessageContainingAll(RETAIN, "Hive deletes");
  }

  @Test
  void saveAsTableDropsNothingThatItWasToldToRetain() {
    writer().saveAsTable("t");
    String old = spark.table("t").inputFiles()[0];

    writer().option(RETAIN, "1h").saveAsTable("t");
    assertThat(java.nio.file.Path.of(java.net.URI.create(old))).exists();
    assertThatThrownBy(() -> writer().option("tidemark.vacuum.auto", "no").saveAsTable("t"))
        .hasMessageContaining("Bad value 'no'");

    assertThat(spark.table("t").count()).isEqualTo(1);
  }

  @Test
  void whatCannotTakeEffectIsAnErrorBeforeAnythingIsWritten() {
    assertThatThrownBy(() -> writer().option(SUCCESS, "flase").json(dir.location()))
        .hasMessageContaining("Bad value 'flase' for " + SUCCESS);
    assertThatThrownBy(() -> writer().option("tidemark.mode", "append").json(dir.location()))
        .hasMessageContaining("tidemark.mode is for MapReduce");
    spark.conf().set(RETAIN, "0");
    spark.conf().set("spark." + RETAIN, "1h");
    assertThatThrownBy(() -> writer().json(dir.location()))
        .hasMessageContainingAll("spark." + RETAIN, "different values in the session");

    assertThat(dir.files()).isEmpty();
  }

  @Test
  void aMisspeltKeyGetsAWarningWithTheNearest() throws IOException {
    try (LogCapture log = new LogCapture()) {
      createTable("TBLPROPERTIES ('tidemark.retain_replaced' '1h', 'timeZone' 'UTC')");
      spark.sql("SET spark.tidemark.vaccum.auto=false");
      hoursOfOverwrite("");
      spark.read().option("tidemrak.io-impl", "x").option(RETAIN, "1h").json(dir.location());
      Configuration conf = new Configuration();
      conf.set("tidemark.horizon", "1d");
      Vacuum.of(dir.location(), conf).execute();

      assertThat(log.lines())
          .filteredOn(line -> line.startsWith("WARN"))
          .containsExactlyInAnyOrder(
              ignored("tidemark.retain_replaced", RETAIN),
              ignored("spark.tidemark.vaccum.auto", "tidemark.vacuum.auto"),
              ignored("tidemrak.io-impl", "tidemark.io-impl"),
              ignored("tidemark.horizon", "tidemark.vacuum.horizon"),
              "WARN " + RETAIN + " has no effect as a reader's option. Give it to the writer.");
    }
  }

  @Test
  void vacuumTakesItsHorizonFromTheTableAndTheSession() {
    String dead = Debris.openJob(dir, "7", "p=1");
    dir.ageAll(Duration.ofHours(2));
    createTable("TBLPROPERTIES ('tidemark.vacuum.horizon' '3h')");
    spark.sql("VACUUM t");
    spark.sql("SET spark.tidemark.vacuum.horizon=3h");
    spark.sql("VACUUM '" + dir + "'");
    assertThat(dir.dataFiles()).containsExactly(dead);

    spark.sql("RESET spark.tidemark.vacuum.horizon");
    spark.sql("VACUUM '" + dir + "'");
    assertThat(dir.dataFiles()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"SERDEPROPERTIES", "TBLPROPERTIES"})
  void readersTakeTheirSettingsFromTheTableAndTheSession(String clause) {
    String setting = clause + " ('Tidemark.IO-Impl' 'no.Such')";
    dir.put("p=1/a", "{}");
    spark.sql("CREATE TABLE byp (id LONG, p INT) USING json PARTITIONED BY (p)");
    spark.sql("CREATE TABLE flat (id LONG) USING json");
    for (String table : List.of("byp", "flat")) {
      spark.sql("ALTER TABLE " + table + " SET " + setting);
      assertThatThrownBy(() -> spark.table(table).collectAsList()).hasMessageContaining("no.Such");
    }

    spark.sql("SET `spark.hadoop.tidemark.io-impl`=no.Other");
    assertThatThrownBy(() -> spark.read().json(dir.location())).hasMessageContaining("no.Other");
    assertThatThrownBy(() -> spark.readStream().text(dir.location()))
        .hasStackTraceContaining("no.Other");
  }

  @ParameterizedTest
  @ValueSource(strings = {"OPTIONS", "TBLPROPERTIES"})
  void soDoesTheLookAtANewTablesLocation(String clause) {
    String create =
        "CREATE TABLE early (id LONG) USING json " + clause + " ('tidemark.io-impl' 'no.Such')";

    assertThatThrownBy(() -> spark.sql(create)).hasMessageContaining("no.Such");
  }

  private static String ignored(String key, String nearest) {
    return "WARN %s is not a setting of Tidemark's, and is ignored. The nearest is %s."
        .formatted(key, nearest);
  }

  private DataFrameWriter<Row> writer() {
    return range(spark, 0, 1, 1).write().mode("overwrite");
  }

  private void createTable(String clause) {
    spark.sql("CREATE TABLE t (id LONG) USING json LOCATION '" + dir + "' " + clause);
  }

  private long hoursOfOverwrite(String with) {
    return hoursOf(() -> spark.sql("INSERT OVERWRITE t " + with + " VALUES (1)"));
  }

  /** The retention in the record of this write. */
  private long hoursOf(Runnable write) {
    List<String> before = dir.filesNamed("_committed_");
    write.run();
    List<String> records = new ArrayList<>(dir.filesNamed("_committed_"));
    records.removeAll(before);
    assertThat(records).hasSize(1);
    Matcher retention = RETAIN_MS.matcher(dir.read(records.get(0)));
    assertThat(retention.find()).isTrue();
    return Duration.ofMillis(Long.parseLong(retention.group(1))).toHours();
  }
}
