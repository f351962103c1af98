package io.tidemark.spark.internal.ui;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.types.DataTypes;

/**
 * A figure that Spark's UI shows on a command's node.
 *
 * @param value works it out from the rows that the command has returned
 */
public record PlanMetric(String name, Unit unit, ToLongFunction<List<Row>> value) {
  /** How the UI prints a figure. */
  public enum Unit {
    COUNT,
    BYTES,
    MILLISECONDS
  }

  public static PlanMetric ofRows(String name) {
    return new PlanMetric(name, Unit.COUNT, List::size);
  }

  /** The sum of a column of longs. A null counts as 0. */
  public static PlanMetric ofColumn(String name, Unit unit, int index) {
    return new PlanMetric(
        name,
        unit,
        rows ->
            rows.stream()
                .filter(row -> !row.isNullAt(index))
                .mapToLong(row -> row.getLong(index))
                .sum());
  }

  /** One for each BIGINT column, named after it. */
  public static List<PlanMetric> ofColumns(List<Attribute> columns) {
    List<PlanMetric> metrics = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      String name = columns.get(i).name();
      if (columns.get(i).dataType().equals(DataTypes.LongType)) {
        metrics.add(
            ofColumn(
                name.replace('_', ' '), name.startsWith("bytes") ? Unit.BYTES : Unit.COUNT, i));
      }
    }
    return metrics;
  }

  SQLMetric registerIn(SparkContext context) {
    return switch (unit) {
      case COUNT -> SQLMetrics.createMetric(context, name);
      case BYTES -> SQLMetrics.createSizeMetric(context, name, 0);
      case MILLISECONDS -> SQLMetrics.createTimingMetric(context, name, 0);
    };
  }
}
