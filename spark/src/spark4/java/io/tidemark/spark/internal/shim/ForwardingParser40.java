package io.tidemark.spark.internal.shim;

import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.types.StructType;

/** All that Spark 4.0 asks of a parser. */
class ForwardingParser40 extends ForwardingParser {
  ForwardingParser40(ParserInterface next, ParserHook hook) {
    super(next, hook);
  }

  @Override
  public StructType parseRoutineParam(String sql) throws ParseException {
    return next.parseRoutineParam(sql);
  }
}
