package io.tidemark.spark.internal.sql;

import io.tidemark.core.internal.Locations;
import io.tidemark.spark.internal.sql.syntax.Syntax;
import io.tidemark.spark.internal.ui.PlanMetric;
import io.tidemark.table.TransactionStatus;
import java.io.IOException;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.DescribeColumn;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** DESCRIBE HISTORY, which lists the transactions that have markers or are archived. */
record HistoryStatement(String keywords) implements Statement {
  static final String LIMIT = "limit";
  private static final String TABLE = "history";

  @Override
  public Syntax syntax() {
    return new Syntax(
        keywords,
        "DESCRIBE HISTORY {'path' | table} [LIMIT <N>]",
        grammar -> {
          grammar.target();
          if (grammar.take("LIMIT")) {
            grammar.number(LIMIT);
          }
        });
  }

  @Override
  public String columns() {
    return "transaction STRING, time TIMESTAMP_LTZ, state STRING, operation STRING, user STRING, application STRING, key STRING,"
        + " rows BIGINT, files_added BIGINT, files_removed BIGINT, bytes_added BIGINT, user_metadata STRING,"
        + " table STRING, archived BOOLEAN";
  }

  /**
   * {@code DESCRIBE history x} is Spark's if a table called {@code history} has a column {@code x}.
   */
  @Override
  public boolean yieldsTo(LogicalPlan sparksPlan, SparkSession session) {
    return sparksPlan instanceof DescribeColumn describe
        && describe.column() instanceof UnresolvedAttribute column
        && session.catalog().tableExists(TABLE)
        && Arrays.stream(session.table(TABLE).columns())
            .anyMatch(name -> column.nameParts().exists(name::equalsIgnoreCase));
  }

  @Override
  public List<PlanMetric> metrics(List<Attribute> columns, List<String> arguments) {
    return List.of(PlanMetric.ofRows("transactions"));
  }

  @Override
  public List<Row> run(StatementArguments arguments) throws IOException {
    SqlTarget target = arguments.target();
    double limit = arguments.has(LIMIT) ? arguments.number(LIMIT, "a limit") : Long.MAX_VALUE;
    if (limit < 0 || limit != Math.rint(limit)) {
      throw SqlErrors.refuse(keywords + " needs a whole number from 0 up as its limit.");
    }
    return target.isUnwritten()
        ? List.of()
        : target.files().history((long) limit).stream().map(HistoryStatement::row).toList();
  }

  private static Row row(TransactionStatus transaction) {
    return RowFactory.create(
        transaction.id(),
        Timestamp.from(transaction.time()),
        transaction.state().name().toLowerCase(Locale.ROOT),
        transaction.operation(),
        orNull(transaction.user()),
        orNull(transaction.application()),
        orNull(transaction.key()),
        transaction.rows().isPresent() ? transaction.rows().getAsLong() : null,
        transaction.isAddedKnown() ? transaction.added().files() : null,
        transaction.replacedFiles(),
        transaction.isAddedKnown() ? transaction.added().bytes() : null,
        orNull(transaction.userMetadata()),
        Locations.forPeople(transaction.root()),
        transaction.isArchived());
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
