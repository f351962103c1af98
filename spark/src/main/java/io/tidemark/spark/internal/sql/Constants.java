package io.tidemark.spark.internal.sql;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;

/** The operands of a command: literals, or parameters that Spark has bound by the time it runs. */
final class Constants {
  private Constants() {}

  static Expression of(Object value) {
    return Literal$.MODULE$.apply(value);
  }

  static String string(String statement, Expression operand, String wanted) {
    return value(statement, operand, operand.dataType() instanceof StringType, wanted);
  }

  static double number(String statement, Expression operand, String wanted) {
    return Double.parseDouble(
        value(statement, operand, operand.dataType() instanceof NumericType, wanted));
  }

  static String id(String statement, Expression operand) {
    return value(
        statement,
        operand,
        operand.dataType() instanceof StringType || operand.dataType() instanceof IntegralType,
        "a transaction's id");
  }

  private static String value(
      String statement, Expression operand, boolean hasRightType, String wanted) {
    Object value = hasRightType && operand.foldable() ? operand.eval(null) : null;
    if (value == null) {
      throw SqlErrors.refuse(
          "%s needs %s, but was given %s.".formatted(statement, wanted, operand.sql()));
    }
    return value.toString();
  }
}
