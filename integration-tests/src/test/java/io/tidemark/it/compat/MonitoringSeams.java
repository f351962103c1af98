package io.tidemark.it.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;

/** What the UI, a stream's progress and the metrics system show. The session needs the plugin. */
record MonitoringSeams(SparkSession spark, Path home) {
  static final Map<String, String> SETTINGS =
      Map.of(
          "spark.plugins",
          "io.tidemark.spark.TidemarkPlugin",
          "spark.ui.enabled",
          "true",
          "spark.ui.port",
          "0",
          "spark.metrics.namespace",
          "app",
          "spark.metrics.conf.*.sink.prometheusServlet.class",
          "org.apache.spark.metrics.sink.PrometheusServlet",
          "spark.metrics.conf.*.sink.prometheusServlet.path",
          "/metrics/prometheus");

  void run() throws Exception {
    Map<String, Long> before = counters();
    String path = home.resolve("monitored").toString();
    spark.range(0, 10, 1, 2).write().option("tidemark.key", "first").parquet(path);
    String id = spark.sql("DESCRIBE HISTORY '" + path + "'").first().getString(0);
    assertThat(shown("TidemarkDescribeHistory")).containsEntry("transactions", "1");
    assertThat(shown("TidemarkTransaction " + id))
        .containsEntry("skipped", "0")
        .containsKey("commit time");
    spark.range(10).write().mode("append").option("tidemark.key", "first").parquet(path);
    assertThat(shown("TidemarkTransaction " + id)).containsEntry("skipped", "1");
    assertThat(spark.sparkContext().getLocalProperty("spark.job.description")).isNull();

    Dataset<Row> stale = spark.read().parquet(path);
    spark.conf().set("tidemark.retain-replaced", "1h");
    spark.sql("OPTIMIZE '" + path + "'");
    assertThat(shown("TidemarkOptimize"))
        .containsEntry("files removed", "2")
        .containsEntry("files added", "1");
    spark.sql("DELETE FROM parquet.`" + path + "` WHERE id < 3");
    assertThat(shown("TidemarkDelete")).containsEntry("rows deleted", "3");
    spark.conf().unset("tidemark.retain-replaced");
    assertThatThrownBy(() -> stale.write().mode("overwrite").parquet(path))
        .hasStackTraceContaining("was aborted");
    assertThatThrownBy(
            () ->
                spark
                    .range(1)
                    .selectExpr("if(id = 0, raise_error('crash'), id) id")
                    .write()
                    .mode("append")
                    .parquet(path))
        .hasStackTraceContaining("crash");
    spark.sql("VACUUM '" + path + "' RETAIN 0 HOURS DRY RUN");
    List<Row> deleted =
        spark.sql("VACUUM '" + path + "' RETAIN 0 HOURS REPLACED ONLY").collectAsList();
    assertThat(shown("TidemarkVacuum"))
        .containsEntry("files deleted", "3")
        .containsKey("bytes deleted");
    assertThat(api("sql?length=10000").findValuesAsText("planDescription"))
        .anyMatch(plan -> plan.contains("Arguments: TidemarkVacuum path"));
    assertThat(api("jobs").findValuesAsText("name"))
        .contains("InsertIntoHadoopFsRelationCommand", "TidemarkOptimize", "TidemarkDelete");
    assertThat(spark.sparkContext().getLocalProperty("callSite.short")).isNull();

    Map<String, Long> counted = counters();
    counted.replaceAll((name, count) -> count - before.get(name));
    assertThat(counted)
        .isEqualTo(
            Map.of(
                "commits",
                3L,
                "aborts",
                2L,
                "conflicts",
                1L,
                "duplicates",
                1L,
                "vacuumed_files",
                3L,
                "vacuumed_bytes",
                deleted.stream().mapToLong(row -> row.getLong(2)).sum()));
    sink(path);
  }

  private void sink(String source) throws Exception {
    StreamingQuery stream =
        spark
            .readStream()
            .schema("id BIGINT")
            .parquet(source)
            .where("id < 8")
            .writeStream()
            .format("tidemark")
            .option("checkpointLocation", home.resolve("monitored-checkpoint").toString())
            .trigger(Trigger.AvailableNow())
            .start(home.resolve("monitored-sink").toString());
    stream.awaitTermination();
    assertThat(stream.lastProgress().sink().metrics())
        .containsEntry("numOutputRows", "5")
        .containsEntry("skipped", "false")
        .containsEntry(
            "transaction",
            spark
                .sql("DESCRIBE HISTORY '" + home.resolve("monitored-sink") + "'")
                .first()
                .getString(0));
  }

  /** The metrics of the latest node of this name, as the UI's own API gives them. */
  private Map<String, String> shown(String node) throws Exception {
    spark.sparkContext().listenerBus().waitUntilEmpty();
    Map<String, String> metrics = new HashMap<>();
    // Spark sums an execution's metrics up on another thread.
    for (int tries = 0; metrics.isEmpty() && tries < 300; tries++) {
      Thread.sleep(tries == 0 ? 0 : 100);
      for (JsonNode each :
          api("sql?length=10000").findValues("nodes").stream()
              .flatMap(nodes -> StreamSupport.stream(nodes.spliterator(), false))
              .toList()) {
        if (each.get("nodeName").asText().equals("Execute " + node)) {
          metrics.clear();
          each.get("metrics")
              .forEach(
                  metric -> metrics.put(metric.get("name").asText(), metric.get("value").asText()));
        }
      }
    }
    return metrics;
  }

  private JsonNode api(String path) throws IOException {
    return new ObjectMapper()
        .readTree(get("/api/v1/applications/" + spark.sparkContext().applicationId() + "/" + path));
  }

  private Map<String, Long> counters() throws IOException {
    Map<String, Long> counters = new HashMap<>();
    Matcher line =
        Pattern.compile(
                "metrics_app_driver_plugin_io_tidemark_spark_TidemarkPlugin_(\\w+)_Count\\S* (\\d+)")
            .matcher(get("/metrics/prometheus/"));
    while (line.find()) {
      counters.put(line.group(1), Long.parseLong(line.group(2)));
    }
    return counters;
  }

  private String get(String path) throws IOException {
    int port = URI.create(spark.sparkContext().uiWebUrl().get()).getPort();
    try (InputStream in = URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
