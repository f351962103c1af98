package io.tidemark.spark.internal;

import io.tidemark.read.internal.hadoop.FilterSettings;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.ReaderCall;
import io.tidemark.spark.internal.shim.Scala;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.UnresolvedCatalogRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Follows {@link Enabled} in one session. The protocol and the filter stay named while Tidemark is
 * off, and pass everything on, so switching it back needs nothing put back.
 */
final class SessionSwitch implements UnaryOperator<LogicalPlan> {
  private final SparkSession session;
  private final AtomicBoolean wasEnabled = new AtomicBoolean(true);

  SessionSwitch(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    boolean isEnabled = Enabled.forPlan(session, plan);
    SQLConf conf = session.sessionState().conf();
    if (isEnabled) {
      conf.unsetConf(FilterSettings.SESSION_IS_OFF);
    } else {
      conf.setConfString(FilterSettings.SESSION_IS_OFF, "true");
      Scala.nodes(plan).forEach(SessionSwitch::refuseAsOption);
    }
    if (wasEnabled.getAndSet(isEnabled) == isEnabled) {
      return plan;
    }
    // The catalog keeps each table's listing. Where this rule is late, the plan holds one already.
    session.sessionState().catalog().invalidateAllCachedTables();
    return isEnabled ? plan : plan.resolveOperatorsUp(Scala.everywhere(this::unresolve));
  }

  /** Whoever asks for Tidemark there must not get an overwrite that is not atomic. */
  private static void refuseAsOption(LogicalPlan node) {
    if (node instanceof InsertIntoHadoopFsRelationCommand insert) {
      Enabled.refuseAmong(Scala.javaMap(insert.options()).keySet(), "the options");
    }
    ReaderCall.of(node)
        .ifPresent(
            reader -> Enabled.refuseAmong(Scala.javaMap(reader.options()).keySet(), "the options"));
  }

  /** Goes by the alias, since rules pass over a relation that an earlier query has analyzed. */
  private LogicalPlan unresolve(LogicalPlan node) {
    if (EarlyRules.areLateIn(session)
        && node instanceof SubqueryAlias alias
        && alias.child() instanceof LogicalRelation relation
        && relation.catalogTable().isDefined()
        && relation.relation() instanceof HadoopFsRelation files
        && files.location().getClass() == InMemoryFileIndex.class) {
      CaseInsensitiveStringMap options =
          new CaseInsensitiveStringMap(Scala.javaMap(SparkSettings.asTyped(files.options())));
      return CaseClasses.copy(
          node,
          "child",
          new UnresolvedCatalogRelation(relation.catalogTable().get(), options, false));
    }
    return node;
  }
}
