package io.tidemark.spark.internal.sql;

import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.spark.internal.catalog.PendingTables;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.sql.syntax.Syntax;
import io.tidemark.spark.internal.ui.PlanMetric;
import io.tidemark.table.TidemarkTable;
import io.tidemark.vacuum.DeleteFailedException;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.Vacuum;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * VACUUM. {@link Vacuum} decides what to delete. This class finds a table's directories in the
 * catalog, and afterwards drops the session's cached plans that may name a deleted file.
 */
record VacuumStatement() implements Statement {
  static final String RETAIN = "retain";
  static final String DRY_RUN = "DRY RUN";
  private static final String UNIT = "unit";
  private static final String REPLACED_ONLY = "REPLACED ONLY";
  private static final Logger LOG = LoggerFactory.getLogger(VacuumStatement.class);

  @Override
  public Syntax syntax() {
    return new Syntax(
        "VACUUM",
        "VACUUM {'path' | table} [RETAIN <N> {DAYS | HOURS | MINUTES}] [REPLACED ONLY] [DRY RUN]",
        grammar -> {
          grammar.target();
          if (grammar.take("RETAIN")) {
            grammar.number(RETAIN);
            grammar.unit(UNIT, "DAYS", "HOURS", "MINUTES");
          }
          grammar.flag(REPLACED_ONLY);
          grammar.flag(DRY_RUN);
        });
  }

  @Override
  public String columns() {
    return "path STRING NOT NULL, reason STRING NOT NULL, bytes BIGINT NOT NULL";
  }

  @Override
  public String explain(String target, Map<String, Expression> others) {
    String retention =
        others.containsKey(RETAIN) ? ", retain " + others.get(RETAIN) + " " + unitIn(others) : "";
    return "TidemarkVacuum "
        + target
        + retention
        + (others.containsKey(REPLACED_ONLY) ? ", replaced only" : "")
        + (others.containsKey(DRY_RUN) ? ", dry run" : "");
  }

  @Override
  public List<PlanMetric> metrics(List<Attribute> columns, List<String> arguments) {
    String fate = arguments.contains(DRY_RUN) ? " to delete" : " deleted";
    return List.of(
        PlanMetric.ofRows("files" + fate),
        PlanMetric.ofColumn("bytes" + fate, PlanMetric.Unit.BYTES, 2));
  }

  @Override
  public List<Row> run(StatementArguments arguments) throws IOException {
    Optional<Duration> retention =
        arguments.has(RETAIN) ? Optional.of(retention(arguments)) : Optional.empty();
    boolean isDryRun = arguments.has(DRY_RUN);
    SqlTarget target = arguments.target();
    Set<String> inCatalog = locationsInCatalog(target);
    List<String> trees =
        target.table().isEmpty() ? List.of(target.directory()) : existingTrees(inCatalog, target);
    if (trees.isEmpty()) {
      return List.of();
    }
    Vacuum vacuum =
        TidemarkTable.of(trees.get(0), target.conf())
            .vacuum()
            .including(trees.subList(1, trees.size()))
            .keeping(inCatalog)
            .replacedOnly(arguments.has(REPLACED_ONLY))
            .dryRun(isDryRun);
    try {
      if (!isDryRun && target.table().isPresent()) {
        new PendingTables(target.session())
            .releaseNeedlessLocks(target.table().get(), Storage.of(target.conf()));
      }
      Result result = retention.map(vacuum::retain).orElse(vacuum).execute();
      finish(result, isDryRun, trees, target.session());
      return result.files().stream().map(VacuumStatement::row).toList();
    } catch (DeleteFailedException e) {
      finish(e.result(), isDryRun, trees, target.session());
      throw e;
    }
  }

  private static Duration retention(StatementArguments arguments) {
    String unit = unitIn(arguments.values());
    double count = arguments.number(RETAIN, "a number of " + unit);
    long unitMs = TimeUnit.valueOf(unit.toUpperCase(Locale.ROOT)).toMillis(1);
    // NaN counts as negative, and so is refused. The cast stops at the largest long.
    long ms = count >= 0 ? (long) Math.ceil(count * unitMs) : -1;
    return Retention.explicit(Duration.ofMillis(ms)).horizon();
  }

  /** Delta's parser knows only hours, and so names no unit. */
  private static String unitIn(Map<String, Expression> arguments) {
    return Objects.toString(arguments.get(UNIT), "hours").toLowerCase(Locale.ROOT);
  }

  /** The directories of a table and its partitions, which must stay even if they become empty. */
  private static Set<String> locationsInCatalog(SqlTarget target) throws IOException {
    CatalogTable table = target.table().orElse(null);
    if (table == null) {
      return Set.of();
    }
    Set<String> locations = new TreeSet<>(List.of(target.directory()));
    if (table.partitionColumnNames().nonEmpty()) {
      SessionCatalog catalog = target.session().sessionState().catalog();
      for (CatalogTablePartition partition :
          Scala.list(catalog.listPartitions(table.identifier(), Option.empty()))) {
        locations.add(Locations.qualify(new Path(partition.location()), target.conf()));
      }
    }
    return locations;
  }

  /** The fewest trees that cover the locations. A catalog may also name missing directories. */
  private static List<String> existingTrees(Set<String> locations, SqlTarget target)
      throws IOException {
    List<String> tops =
        locations.stream().filter(each -> !isBelowAnother(each, locations)).toList();
    Storage storage = Storage.of(target.conf());
    return storage.parallel().map(tops, storage.io()::stat).stream()
        .flatMap(Optional::stream)
        .filter(found -> !found.isFile())
        .map(FileInfo::location)
        .toList();
  }

  /** Whether the listing of another location reaches this one. Listings skip hidden directories. */
  private static boolean isBelowAnother(String location, Set<String> locations) {
    for (String below = location;
        !Locations.isTop(below) && !Locations.isHiddenName(Locations.name(below));
        below = Locations.parent(below)) {
      if (locations.contains(Locations.parent(below))) {
        return true;
      }
    }
    return false;
  }

  private static void finish(
      Result result, boolean isDryRun, List<String> trees, SparkSession session) {
    result.warnings().stream()
        .filter(warning -> !warning.equals(Retention.SHORT_WARNING)) // Logged before the work.
        .forEach(warning -> LOG.warn("{}", warning));
    // Of the deleted files, only the replaced ones were ever visible, and can be in a cached plan.
    if (!isDryRun && result.count(Result.Reason.REPLACED) > 0) {
      trees.stream().map(Locations::anchor).distinct().forEach(session.catalog()::refreshByPath);
    }
  }

  private static Row row(Result.DeletedFile file) {
    String reason = file.reason().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return RowFactory.create(file.location(), reason, file.bytes());
  }
}
