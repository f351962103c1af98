package io.tidemark.spark.internal.catalog;

import io.tidemark.spark.internal.PlanRule;
import org.apache.spark.sql.SparkSessionExtensions;

/** The rules that keep the catalog and the directories in step. */
public final class CatalogRules {
  private CatalogRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectPlanNormalizationRule(
        PlanRule.whileEnabled(PrepareWrites.class, PrepareWrites::new));
    extensions.injectResolutionRule(PlanRule.whileEnabled(CurrentTables.class, CurrentTables::new));
    extensions.injectPlannerStrategy(CatalogCommands::new);
  }
}
