package io.tidemark.spark.internal;

import static io.tidemark.spark.internal.PlanRule.whileEnabled;

import io.tidemark.spark.internal.catalog.CurrentDefinitionRule;
import io.tidemark.spark.internal.delete.DeleteRule;
import io.tidemark.spark.internal.listing.SnapshotCatalogFileIndex;
import io.tidemark.spark.internal.listing.SnapshotFileIndex;
import io.tidemark.spark.internal.read.DeferPaths;
import io.tidemark.spark.internal.read.FilterOptions;
import io.tidemark.spark.internal.read.ReplaceFileIndexes;
import io.tidemark.spark.internal.read.ResolvePaths;
import io.tidemark.spark.internal.read.ScanGuard;
import io.tidemark.spark.internal.read.SnapshotTables;
import io.tidemark.spark.internal.replace.CreateTableRule;
import io.tidemark.spark.internal.replace.EarlyDrop;
import io.tidemark.spark.internal.replace.ReplaceCommands;
import io.tidemark.spark.internal.replace.ReplaceTableRule;
import io.tidemark.spark.internal.shim.Compatibility;
import io.tidemark.spark.internal.shim.SparkShim;
import io.tidemark.spark.internal.source.LineageSourceProvider;
import io.tidemark.spark.internal.sql.DeltaStatements;
import io.tidemark.spark.internal.sql.StatementParser;
import io.tidemark.spark.internal.vacant.PrepareWrites;
import io.tidemark.spark.internal.vacant.VacantDirectoryCommands;
import io.tidemark.spark.internal.write.OverwriteProbes;
import io.tidemark.spark.internal.write.StatementSettings;
import io.tidemark.spark.internal.write.rules.ConcurrentDeleteRule;
import io.tidemark.spark.internal.write.rules.IdempotentWriteRule;
import io.tidemark.spark.internal.write.rules.PartitionRegistrationRule;
import io.tidemark.spark.internal.write.rules.RetentionCheckRule;
import io.tidemark.spark.internal.write.rules.SelfOverwriteRule;
import java.util.List;
import org.apache.spark.sql.SparkSessionExtensions;

/**
 * Every rule that Tidemark adds to Spark, in the order in which a statement meets them. Spark runs
 * the rules of one phase in the order in which they are injected, so moving a line here changes
 * behaviour. Where a rule's place within its phase matters, its comment says why.
 */
public final class SparkRules {
  private SparkRules() {}

  /** Adds the rules of all phases to the sessions that are built with these extensions. */
  public static void inject(SparkSessionExtensions extensions, Installation installation) {
    List.of(SnapshotFileIndex.class, SnapshotCatalogFileIndex.class, ScanGuard.class)
        .forEach(Compatibility::checkOverrides);
    parser(extensions);
    beforeResolution(extensions, installation);
    resolution(extensions);
    afterResolution(extensions);
    normalization(extensions);
    planning(extensions);
  }

  /**
   * Parses Tidemark's own statements. In a session whose {@link EarlyRules} are late, the parser is
   * also the only place that comes before Spark's resolution, so these rules run on parsed SQL
   * there. They must not touch storage.
   */
  private static void parser(SparkSessionExtensions extensions) {
    List<PlanRule.Builder> standIns =
        List.of(
            // Hides format.`path` from Spark, which would list it, until ResolvePaths runs.
            DeferPaths::new,
            // These two are early rules that cannot wait: see beforeResolution.
            ReplaceTableRule::new,
            session -> StatementSettings::note);
    extensions.injectParser(
        (session, next) ->
            SparkShim.parser(
                next, new StatementParser(session, next, EarlyRules.whereLate(session, standIns))));
  }

  /**
   * These rules need a plan as it was written. Where they are late, they are the first of
   * Tidemark's resolution rules, so this method is called before {@link #resolution}.
   */
  private static void beforeResolution(
      SparkSessionExtensions extensions, Installation installation) {
    EarlyRules.inject(
        extensions,
        installation,
        List.of(
            // Resolves paths from a snapshot before Spark lists them.
            ResolvePaths::new,
            // Turns REPLACE TABLE into a CREATE TABLE before Spark refuses it for a file format.
            ReplaceTableRule::new,
            // Notes a write's options before resolution drops them.
            session -> StatementSettings::note,
            // Takes VACUUM and its like back from Delta before Delta refuses their target.
            DeltaStatements::new));
  }

  /** Spark repeats these rules, with its own, until the plan stops changing. */
  private static void resolution(SparkSessionExtensions extensions) {
    List.of(
            // Readies the catalog before Spark decides whether a CTAS creates or appends.
            whileEnabled(CreateTableRule.class, CreateTableRule::new),
            // Replaces a table's cached relation if the table has been redefined.
            whileEnabled(CurrentDefinitionRule.class, CurrentDefinitionRule::new),
            // Takes a DELETE on plain files, which Spark would refuse.
            whileEnabled(DeleteRule.class, session -> DeleteRule::take),
            // After CurrentDefinitionRule, since it compares the present locations of input and
            // target.
            whileEnabled(
                SelfOverwriteRule.class, session -> new SelfOverwriteRule(session)::disguise))
        .forEach(extensions::injectResolutionRule);
  }

  /** Spark runs these once, after its own rules have made relations and commands. */
  private static void afterResolution(SparkSessionExtensions extensions) {
    List.of(
            // Configures the path filter for the streams that Spark has resolved by itself.
            whileEnabled(FilterOptions.class, session -> new FilterOptions(session)::addToStreams),
            // After FilterOptions, which must still see the file format. Makes a stream follow
            // lineage.
            whileEnabled(
                LineageSourceProvider.class,
                session -> plan -> LineageSourceProvider.wrapSources(session, plan)),
            // Gives a snapshot to the paths that Spark has resolved by itself.
            whileEnabled(ReplaceFileIndexes.class, ReplaceFileIndexes::new),
            // Recognizes the analysis that saveAsTable runs just before it drops a table.
            whileEnabled(EarlyDrop.class, session -> plan -> EarlyDrop.expect(session, plan)),
            // Spark's check for an overwrite of its own input has run by now.
            whileEnabled(SelfOverwriteRule.class, session -> SelfOverwriteRule::reveal))
        .forEach(extensions::injectPostHocResolutionRule);
    // A check rule, since Spark 3.5 shows no later rule both branches of a multi-insert.
    extensions.injectCheckRule(session -> new IdempotentWriteRule(session)::checkMultiInsert);
  }

  /**
   * Spark keeps analyzed plans in DataFrames and in its catalog, but normalizes a plan for each
   * execution. So whatever must be fresh for each query is here.
   */
  private static void normalization(SparkSessionExtensions extensions) {
    // The first two rules wrap an insert, and run it later as a statement of its own, which
    // passes through this list again. So they precede every rule that changes an insert. The
    // key comes first, so that a duplicate does no work. Its rule also runs while Tidemark is
    // switched off, to refuse a key that nothing would obey.
    extensions.injectPlanNormalizationRule(
        session -> new PlanRule(IdempotentWriteRule.class, new IdempotentWriteRule(session)));
    List.of(
            // Before SnapshotTables, since a DELETE plans its query itself, once for each try.
            whileEnabled(DeleteRule.class, session -> DeleteRule::toCommand),
            // Inside the key's wrapper, which must see a lost race as a failed commit.
            whileEnabled(ConcurrentDeleteRule.class, ConcurrentDeleteRule::new),
            // Gives each table one new snapshot for this query.
            whileEnabled(SnapshotTables.class, SnapshotTables::new),
            // Lets a write that needs a new path use a directory that holds only markers.
            whileEnabled(PrepareWrites.class, PrepareWrites::new),
            // Refuses an overwrite in which Spark itself would delete retained files.
            whileEnabled(RetentionCheckRule.class, RetentionCheckRule::new),
            // Hands the settings of a CTAS to the insert that it will run.
            whileEnabled(StatementSettings.class, session -> StatementSettings::passOn),
            // Last, because it alters the insert's copy of the table's definition, and the rules
            // above
            // should see the true one.
            whileEnabled(PartitionRegistrationRule.class, PartitionRegistrationRule::new))
        .forEach(extensions::injectPlanNormalizationRule);
  }

  /** Spark uses the plan of the first strategy that offers one, and tries these before its own. */
  private static void planning(SparkSessionExtensions extensions) {
    // Plans nothing. It checks every scan, and settles the snapshots of partitioned tables.
    extensions.injectPlannerStrategy(ScanGuard::new);
    // Before VacantDirectoryCommands, which would plan a CTAS that replaces a table as one that
    // creates it.
    extensions.injectPlannerStrategy(ReplaceCommands::new);
    extensions.injectPlannerStrategy(VacantDirectoryCommands::new);
    // Plans an overwrite as Spark would, but without its probes for the directory.
    extensions.injectPlannerStrategy(OverwriteProbes::new);
  }
}
