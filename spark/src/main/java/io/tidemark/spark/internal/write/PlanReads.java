package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.Reads;
import io.tidemark.spark.internal.listing.SnapshotCatalogFileIndex;
import io.tidemark.spark.internal.listing.SnapshotFileIndex;
import io.tidemark.spark.internal.read.Relations;
import io.tidemark.spark.internal.shim.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/** The snapshots that a statement scans. It cannot see through an RDD or a checkpoint. */
final class PlanReads {
  static final PlanReads NONE = new PlanReads(0);

  private final IdentityHashMap<SnapshotFileIndex, List<Reads.Read>> byIndex =
      new IdentityHashMap<>();
  private final List<Reads.Read> all = new ArrayList<>();
  private final long plannedMs;

  private PlanReads(long plannedMs) {
    this.plannedMs = plannedMs;
  }

  static PlanReads of(QueryExecution execution) {
    LogicalPlan plan = execution.optimizedPlan();
    PlanReads reads =
        new PlanReads(
            execution.tracker().phases().apply(QueryPlanningTracker.OPTIMIZATION()).startTimeMs());
    reads.addLogical(plan, List.of());
    return reads;
  }

  List<Reads.Read> all() {
    return all;
  }

  PlanReads only(Reads kept) {
    PlanReads rest = new PlanReads(plannedMs);
    rest.byIndex.putAll(byIndex);
    rest.byIndex.values().removeIf(reads -> Collections.disjoint(reads, kept.all()));
    return rest;
  }

  /** If so, nothing says which of two snapshots was scanned. */
  boolean wereRefreshed() {
    return byIndex.keySet().stream()
        .anyMatch(index -> SnapshotFileIndex.refreshedMs(index) > plannedMs);
  }

  private void addLogical(LogicalPlan node, List<Expression> conditions) {
    HadoopFsRelation files = Relations.filesOf(node);
    if (files != null) {
      add(files, conditions);
    } else if (node instanceof InMemoryRelation cached) {
      addPhysical(cached.cachedPlan());
    }
    List<Expression> own =
        node instanceof Filter filter ? conjuncts(filter.condition()) : List.of();
    Scala.list(node.children()).forEach(child -> addLogical(child, own));
    Scala.list(node.subqueries()).forEach(subquery -> addLogical(subquery, List.of()));
  }

  private void addPhysical(SparkPlan node) {
    if (node instanceof FileSourceScanExec scan) {
      add(scan.relation(), Scala.list(scan.partitionFilters()));
    } else if (node instanceof AdaptiveSparkPlanExec adaptive) {
      addPhysical(adaptive.inputPlan());
    } else if (node instanceof InMemoryTableScanExec cached) {
      addPhysical(cached.relation().cachedPlan());
    }
    Scala.list(node.children()).forEach(this::addPhysical);
    Scala.list(node.subqueries()).forEach(this::addPhysical);
  }

  private void add(HadoopFsRelation files, List<Expression> conditions) {
    FileIndex location =
        files.location() instanceof SnapshotCatalogFileIndex unpruned
            ? unpruned.filterPartitions(Scala.seq(List.of()))
            : files.location();
    if (location instanceof SnapshotFileIndex index) {
      List<String> columns = List.of(files.partitionSchema().names());
      SnapshotFileIndex.read(
              index, Scala.seq(conditions.stream().filter(each -> prunes(each, columns)).toList()))
          .ifPresent(
              read -> {
                all.add(read);
                byIndex.computeIfAbsent(index, key -> new ArrayList<>()).add(read);
              });
    }
  }

  private static boolean prunes(Expression condition, List<String> partitionColumns) {
    return condition.deterministic()
        && condition.references().nonEmpty()
        && condition.references().forall(column -> partitionColumns.contains(column.name()))
        && !condition.exists(
            each -> each instanceof PlanExpression || each instanceof UserDefinedExpression);
  }

  private static List<Expression> conjuncts(Expression condition) {
    return condition instanceof And both
        ? Stream.concat(conjuncts(both.left()).stream(), conjuncts(both.right()).stream()).toList()
        : List.of(condition);
  }
}
