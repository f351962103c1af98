package io.tidemark.spark.internal.delete;

import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.sql.SqlErrors;
import io.tidemark.spark.internal.ui.MeasuredCommand;
import io.tidemark.spark.internal.ui.PlanMetric;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import scala.collection.immutable.Seq;

/** An analyzed {@code DELETE}, as Spark runs and explains it. {@link DeleteJob} does the work. */
public final class DeleteCommand extends MeasuredCommand {
  private final DeleteQuery query;
  private final Seq<Attribute> output;

  /** Spark copies the node through this constructor. */
  public DeleteCommand(DeleteQuery query, Seq<Attribute> output) {
    this.query = query;
    this.output = output;
  }

  @Override
  protected List<Row> execute(SparkSession session) {
    return List.of(
        SqlErrors.translating(() -> new DeleteJob(DeleteTarget.of(session, query), query).run()));
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public String argString(int maxFields) {
    return query.isOnPartitions() ? "drops whole files" : "rewrites the files that hold a match";
  }

  @Override
  @SuppressWarnings({"rawtypes", "unchecked"}) // To Java, the two inherited types disagree.
  public Seq innerChildren() {
    return Scala.seq(List.of(query.plan()));
  }

  @Override
  public String nodeName() {
    return "TidemarkDelete";
  }

  @Override
  protected List<PlanMetric> planMetrics() {
    // Whole partitions go unread, so their rows may be uncounted.
    return PlanMetric.ofColumns(Scala.list(output)).stream()
        .filter(each -> !query.isOnPartitions() || each.name().startsWith("files"))
        .toList();
  }

  @Override
  protected List<Object> fields() {
    return List.of(query, output);
  }
}
