package io.tidemark.spark.internal.ui;

import io.tidemark.spark.internal.shim.Scala;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import scala.collection.immutable.Seq;

/** A node that does nothing but show a {@link WriteOutcome}. */
public final class TransactionNode extends MeasuredCommand {
  private final WriteOutcome outcome;

  /** Spark copies the node through this constructor. */
  public TransactionNode(WriteOutcome outcome) {
    this.outcome = outcome;
  }

  @Override
  public String nodeName() {
    return "TidemarkTransaction " + outcome.transaction();
  }

  @Override
  public String simpleString(int maxFields) {
    return outcome.toString();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  protected List<PlanMetric> planMetrics() {
    return List.of(
        new PlanMetric("commit time", PlanMetric.Unit.MILLISECONDS, none -> outcome.commitMs()),
        new PlanMetric("skipped", PlanMetric.Unit.COUNT, none -> outcome.isSkipped() ? 1 : 0));
  }

  @Override
  protected List<Row> execute(SparkSession session) {
    return List.of();
  }

  @Override
  protected List<Object> fields() {
    return List.of(outcome);
  }
}
