package io.tidemark.spark.internal.shim;

import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlStatementSplitResult;
import org.apache.spark.sql.catalyst.parser.TemporalIdentifier;

/** Spark 4.3 adds two methods, which the Spark that this is compiled against does not have. */
final class ForwardingParser43 extends ForwardingParser41 {
  ForwardingParser43(ParserInterface next, ParserHook hook) {
    super(next, hook);
  }

  public SqlStatementSplitResult splitStatements(String sql) {
    return (SqlStatementSplitResult) forward("splitStatements", sql);
  }

  public TemporalIdentifier parseTemporalTableIdentifier(String sql) {
    return (TemporalIdentifier) forward("parseTemporalTableIdentifier", sql);
  }

  private Object forward(String method, String sql) {
    return Reflection.invoke(Reflection.method(ParserInterface.class, method), next, sql);
  }
}
