package io.tidemark.examples;

import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.monotonically_increasing_id;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * An ordinary Spark job. The one line that concerns Tidemark is the extension.
 *
 * @param scratch a local directory, which holds the input as {@link #INPUT}
 * @param partitionColumn one of the columns, or else a new one
 * @param loadColumn a new column, which tells one load's rows from another's
 */
record Dataflow(
    String scratch,
    List<String> columns,
    String partitionColumn,
    String loadColumn,
    String output,
    Map<String, String> hadoopSettings)
    implements Serializable {
  static final String INPUT = "input.json";

  SparkSession startSpark() {
    return stockSpark()
        .config("spark.sql.extensions", "io.tidemark.spark.TidemarkExtensions")
        .getOrCreate();
  }

  SparkSession startSparkWithoutTidemark() {
    return stockSpark().getOrCreate();
  }

  private SparkSession.Builder stockSpark() {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 1)
            .config("spark.local.dir", scratch)
            .config("spark.sql.warehouse.dir", "file:" + scratch + "/warehouse");
    hadoopSettings.forEach((key, value) -> builder.config("spark.hadoop." + key, value));
    return builder;
  }

  Dataset<Row> load(SparkSession spark, int number) {
    StructType schema = new StructType();
    for (String column : columns) {
      schema = schema.add(column, DataTypes.StringType);
    }
    Dataset<Row> rows =
        spark
            .read()
            .schema(schema)
            .json(literally("file:" + scratch + "/" + INPUT))
            .withColumn(loadColumn, lit(number));
    return columns.contains(partitionColumn)
        ? rows
        : rows.withColumn(partitionColumn, monotonically_increasing_id().mod(2));
  }

  void overwrite(Dataset<Row> rows) {
    rows.write().mode("overwrite").partitionBy(partitionColumn).parquet(output);
  }

  /** Such as "12 rows of load 1". */
  String whatReadersGet(SparkSession spark) {
    return spark
        .read()
        .parquet(literally(output))
        .groupBy(col(loadColumn))
        .count()
        .collectAsList()
        .stream()
        .map(load -> rows(load.getLong(1)) + " of load " + load.getInt(0))
        .sorted()
        .collect(joining(" and "));
  }

  static String rows(long count) {
    return count + (count == 1 ? " row" : " rows");
  }

  /** Spark takes a path to read for a glob. */
  private static String literally(String path) {
    return path.replaceAll("[{}\\[\\]*?\\\\]", "\\\\$0");
  }
}
