package io.tidemark.spark.internal.shim;

import org.apache.spark.sql.catalyst.analysis.NamedParameter;
import org.apache.spark.sql.catalyst.analysis.PosParameter;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.HybridParameterContext;
import org.apache.spark.sql.catalyst.parser.NamedParameterContext;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.PositionalParameterContext;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.Seq;

/** From Spark 4.1, the parser binds parameters. */
class ForwardingParser41 extends ForwardingParser40 {
  ForwardingParser41(ParserInterface next, ParserHook hook) {
    super(next, hook);
  }

  @Override
  public LogicalPlan parsePlanWithParameters(String sql, ParameterContext given)
      throws ParseException {
    return hook.statement(
        sql, () -> next.parsePlanWithParameters(sql, given), operand -> bind(operand, given));
  }

  /** One that has no value stays, and the analyzer reports it. */
  private static Expression bind(Expression operand, ParameterContext given) {
    if (operand instanceof NamedParameter parameter
        && given instanceof NamedParameterContext named) {
      return named.params().getOrElse(parameter.name(), () -> operand);
    }
    if (operand instanceof PosParameter parameter
        && given instanceof PositionalParameterContext positional) {
      return at(parameter.pos(), positional.params(), operand);
    }
    if (given instanceof HybridParameterContext either) {
      if (operand instanceof NamedParameter parameter) {
        return at(
            Scala.list(either.paramNames()).indexOf(parameter.name()), either.args(), operand);
      }
      if (operand instanceof PosParameter parameter) {
        return at(parameter.pos(), either.args(), operand);
      }
    }
    return operand;
  }

  private static Expression at(int index, Seq<Expression> values, Expression otherwise) {
    return index >= 0 && index < values.size() ? values.apply(index) : otherwise;
  }
}
