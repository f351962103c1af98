package io.tidemark.spark.internal.replace;

import io.tidemark.spark.internal.EarlyRules;
import io.tidemark.spark.internal.PlanRule;
import org.apache.spark.sql.SparkSessionExtensions;

/** The rules by which a table is replaced or truncated in one transaction. */
public final class ReplaceRules {
  private ReplaceRules() {}

  /** Its strategy must come before the one for vacant directories. */
  public static void inject(SparkSessionExtensions extensions, EarlyRules early) {
    early.add(ReplaceStatements::new);
    early.addToParser(ReplaceStatements::new);
    extensions.injectResolutionRule(
        PlanRule.whileEnabled(UnfinishedTables.class, UnfinishedTables::new));
    extensions.injectPostHocResolutionRule(
        PlanRule.whileEnabled(EarlyDrop.class, session -> plan -> EarlyDrop.expect(session, plan)));
    extensions.injectPlannerStrategy(ReplaceCommands::new);
  }
}
