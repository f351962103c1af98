package io.tidemark.spark.internal.sql;

import static java.util.stream.Collectors.joining;

import io.tidemark.spark.internal.sql.syntax.Syntax;
import io.tidemark.spark.internal.ui.PlanMetric;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** One of Tidemark's SQL statements. {@link StatementParser#STATEMENTS} lists them. */
interface Statement {
  /** How the statement is written. */
  Syntax syntax();

  /** The columns of its result, as DDL. */
  String columns();

  /** Does the work, on the driver. EXPLAIN never calls this. */
  List<Row> run(StatementArguments arguments) throws IOException;

  /**
   * Whether a text with these keywords is really a statement of Spark's, which it has parsed so.
   */
  default boolean yieldsTo(LogicalPlan sparksPlan, SparkSession session) {
    return false;
  }

  /** What its node shows in the UI, given its columns and the names of its arguments. */
  default List<PlanMetric> metrics(List<Attribute> columns, List<String> arguments) {
    List<PlanMetric> sums = PlanMetric.ofColumns(columns);
    return sums.isEmpty() ? List.of(PlanMetric.ofRows("number of output rows")) : sums;
  }

  /** The statement's line in a plan, given the target as text and the other arguments. */
  default String explain(String target, Map<String, Expression> others) {
    return "Tidemark %s %s%s"
        .formatted(
            syntax().keywords(),
            target,
            others.values().stream().map(value -> ", " + value.sql()).collect(joining()));
  }
}
