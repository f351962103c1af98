package io.tidemark.spark.internal.ui;

import io.tidemark.spark.internal.nodes.LeafCommand;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkShim;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import scala.collection.immutable.Seq;

/** A command whose node in Spark's UI shows figures of its result. */
public abstract class MeasuredCommand extends LeafCommand {
  private final Map<String, SQLMetric> byName = new LinkedHashMap<>();

  protected abstract List<PlanMetric> planMetrics();

  protected abstract List<Row> execute(SparkSession session);

  @Override
  public final Seq<Row> run(SparkSession session) {
    List<Row> rows = new ArrayList<>();
    SparkShim.namingJobsAfter(this, session, () -> rows.addAll(execute(session)));
    scala.collection.immutable.Map<String, SQLMetric> metrics = metrics();
    planMetrics().forEach(each -> metrics.apply(each.name()).set(each.value().applyAsLong(rows)));
    SparkContext context = session.sparkContext();
    SQLMetrics.postDriverMetricUpdates(
        context,
        context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        Scala.seq(List.copyOf(byName.values())));
    return Scala.seq(rows);
  }

  @Override
  public final synchronized scala.collection.immutable.Map<String, SQLMetric> metrics() {
    for (PlanMetric each : planMetrics()) {
      byName.computeIfAbsent(
          each.name(), name -> each.registerIn(SparkSession.active().sparkContext()));
    }
    return Scala.map(byName);
  }
}
