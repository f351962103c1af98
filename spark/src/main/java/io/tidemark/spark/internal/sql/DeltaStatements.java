package io.tidemark.spark.internal.sql;

import static java.util.stream.Collectors.joining;

import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.sql.syntax.Grammar;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product;
import scala.collection.immutable.Seq;

/**
 * Delta's parser claims every statement that has its keywords. This rule takes back the statements
 * whose target is not a Delta table. It knows Delta's classes and fields by name, and leaves alone
 * any command with a clause that Tidemark's statement lacks.
 */
public record DeltaStatements(SparkSession session) implements UnaryOperator<LogicalPlan> {
  /** Tidemark's statement for each class of command that Delta's parser makes. */
  private static final Map<String, Counterpart> COUNTERPARTS =
      Map.of(
          "io.delta.tables.execution.VacuumTableCommand",
          new Counterpart(
              new VacuumStatement(),
              Map.of("horizonHours", VacuumStatement.RETAIN, "dryRun", VacuumStatement.DRY_RUN)),
          "org.apache.spark.sql.delta.commands.OptimizeTableCommand",
          new Counterpart(
              new OptimizeStatement(),
              Map.of("userPartitionPredicates", OptimizeStatement.PREDICATE)),
          "org.apache.spark.sql.delta.commands.DescribeDeltaHistory",
          new Counterpart(
              new HistoryStatement("DESCRIBE HISTORY"), Map.of("limit", HistoryStatement.LIMIT)),
          "org.apache.spark.sql.catalyst.plans.logical.RestoreTableStatement",
          new Counterpart(new RestoreStatement(), Map.of("timestamp", RestoreStatement.TIMESTAMP)));

  /** {@code argumentNames} has the statement's name for each of Delta's fields that it knows. */
  private record Counterpart(Statement statement, Map<String, String> argumentNames) {}

  /** Whether the plan is Delta's reading of one of Tidemark's statements. */
  static boolean isDeltasCommand(LogicalPlan plan) {
    return COUNTERPARTS.containsKey(plan.getClass().getName());
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.containsPattern(TreePattern.COMMAND()) || isDeltasCommand(plan)
        ? plan.resolveOperators(
            Scala.everywhere(node -> SqlErrors.translating(() -> takeBack(node))))
        : plan;
  }

  private LogicalPlan takeBack(LogicalPlan command) throws IOException {
    Counterpart ours = COUNTERPARTS.get(command.getClass().getName());
    // ZORDER BY is not among the command's fields.
    if (ours == null
        || command.otherCopyArgs().exists(more -> more instanceof Seq<?> list && list.nonEmpty())) {
      return command;
    }
    Map<String, Object> fields = CaseClasses.fields(command);
    fields.remove("output");
    if (fields.remove("optimizeContext") instanceof Product context) {
      fields.putAll(CaseClasses.fields(context));
    }
    if (fields.remove("table") instanceof Product travel) {
      fields.putAll(CaseClasses.fields(travel));
      fields.remove("creationSource");
      fields.put("child", fields.remove("relation"));
    }
    if (!(fields.remove("child") instanceof Product child)
        || !fields.keySet().containsAll(ours.argumentNames().keySet())) {
      return command;
    }
    Map<String, Object> arguments = new LinkedHashMap<>();
    ours.argumentNames()
        .forEach(
            (field, name) ->
                valueOf(fields.remove(field)).ifPresent(value -> arguments.put(name, value)));
    if (!fields.values().stream().allMatch(DeltaStatements::isAbsent)) {
      return command;
    }
    TargetName target = targetIn(child, ours.statement().syntax().keywords());
    if (target == null || target.isDeltas()) {
      return command;
    }
    arguments.put(target.isTable() ? Grammar.TABLE : Grammar.PATH, target.text());
    return StatementCommand.of(ours.statement(), arguments, Literal$.MODULE$::apply);
  }

  /** Delta keeps a clause in a boolean, an Option, or a Seq of at most one element. */
  private static Optional<?> valueOf(@Nullable Object field) {
    Object value = field instanceof Seq<?> list ? list.headOption() : field;
    return value instanceof Option<?> option
        ? Scala.optional(option)
        : Optional.ofNullable(value).filter(flag -> !isAbsent(flag));
  }

  private static boolean isAbsent(Object field) {
    return field.equals(false) || field.equals(Option.empty());
  }

  /** Null if the target is known to be Delta's, or is a node that this class does not know. */
  private @Nullable TargetName targetIn(Product child, String keywords) {
    List<String> name = new ArrayList<>();
    if (child instanceof UnresolvedTable table) {
      name.addAll(Scala.list(table.multipartIdentifier()));
    } else if (child instanceof UnresolvedRelation relation) {
      name.addAll(Scala.list(relation.multipartIdentifier()));
    } else if (child instanceof ResolvedTable table && !TargetName.isDeltas(table.table())) {
      // Where the early rules are late, Spark has looked the table up already.
      name.add(table.catalog().name());
      name.addAll(List.of(table.identifier().namespace()));
      name.add(table.identifier().name());
    } else {
      return CaseClasses.fields(child).get("path") instanceof String path
          ? new TargetName(session, keywords, false, path)
          : null;
    }
    String quoted = name.stream().map(QuotingUtils::quoteIdentifier).collect(joining("."));
    return new TargetName(session, keywords, true, quoted);
  }
}
