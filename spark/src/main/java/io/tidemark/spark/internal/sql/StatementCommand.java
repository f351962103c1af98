package io.tidemark.spark.internal.sql;

import static java.util.Objects.requireNonNull;

import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.sql.syntax.Grammar;
import io.tidemark.spark.internal.ui.MeasuredCommand;
import io.tidemark.spark.internal.ui.PlanMetric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/** A {@link Statement} and its arguments, as a node of a plan. */
public final class StatementCommand extends MeasuredCommand {
  private final Statement statement;
  private final List<String> names;

  /** Spark binds the parameters in a node's Seq of expressions, but would not look into a Map. */
  private final Seq<Expression> values;

  private final Seq<Attribute> output;

  /** Spark copies the node through this constructor. */
  public StatementCommand(Statement statement, List<String> names, Seq<Expression> values) {
    this.statement = statement;
    this.names = names;
    this.values = values;
    StructType schema = StructType.fromDDL(statement.columns());
    this.output = Scala.seq(List.<Attribute>copyOf(Scala.list(DataTypeUtils.toAttributes(schema))));
  }

  /** The command for these arguments, each of which {@code toValue} makes an expression of. */
  static <T> LogicalPlan of(
      Statement statement, Map<String, T> arguments, Function<T, Expression> toValue) {
    List<Expression> values = arguments.values().stream().map(toValue).toList();
    return new StatementCommand(statement, List.copyOf(arguments.keySet()), Scala.seq(values));
  }

  @Override
  protected List<Row> execute(SparkSession session) {
    StatementArguments arguments =
        new StatementArguments(session, statement.syntax().keywords(), arguments());
    return SqlErrors.translating(() -> statement.run(arguments));
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public String simpleString(int maxFields) {
    Map<String, Expression> others = arguments();
    String kind = others.containsKey(Grammar.TABLE) ? Grammar.TABLE : Grammar.PATH;
    return statement.explain(kind + " " + requireNonNull(others.remove(kind)).sql(), others);
  }

  /** The UI's details of a plan show this, where Spark would print the constructor's arguments. */
  @Override
  public String argString(int maxFields) {
    return simpleString(maxFields);
  }

  /** Such as {@code TidemarkDescribeHistory}. */
  @Override
  public String nodeName() {
    return Stream.of(statement.syntax().keywords().split(" ", -1))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining("", "Tidemark", ""));
  }

  @Override
  protected List<PlanMetric> planMetrics() {
    return statement.metrics(Scala.list(output), names);
  }

  @Override
  protected List<Object> fields() {
    return List.of(statement, names, values);
  }

  private Map<String, Expression> arguments() {
    Map<String, Expression> arguments = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      arguments.put(names.get(i), values.apply(i));
    }
    return arguments;
  }
}
