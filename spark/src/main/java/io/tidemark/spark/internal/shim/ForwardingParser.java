package io.tidemark.spark.internal.shim;

import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/** Passes each call to the next parser. This much is all that Spark 3.5 asks of one. */
abstract class ForwardingParser implements ParserInterface {
  final ParserInterface next;
  final ParserHook hook;

  ForwardingParser(ParserInterface next, ParserHook hook) {
    this.next = next;
    this.hook = hook;
  }

  @Override
  public LogicalPlan parsePlan(String sql) throws ParseException {
    return hook.statement(sql, () -> next.parsePlan(sql), parameter -> parameter);
  }

  @Override
  public LogicalPlan parseQuery(String sql) throws ParseException {
    return hook.query(next.parseQuery(sql));
  }

  @Override
  public Expression parseExpression(String sql) throws ParseException {
    return next.parseExpression(sql);
  }

  @Override
  public TableIdentifier parseTableIdentifier(String sql) throws ParseException {
    return next.parseTableIdentifier(sql);
  }

  @Override
  public FunctionIdentifier parseFunctionIdentifier(String sql) throws ParseException {
    return next.parseFunctionIdentifier(sql);
  }

  @Override
  public Seq<String> parseMultipartIdentifier(String sql) throws ParseException {
    return next.parseMultipartIdentifier(sql);
  }

  @Override
  public StructType parseTableSchema(String sql) throws ParseException {
    return next.parseTableSchema(sql);
  }

  @Override
  public DataType parseDataType(String sql) throws ParseException {
    return next.parseDataType(sql);
  }
}
