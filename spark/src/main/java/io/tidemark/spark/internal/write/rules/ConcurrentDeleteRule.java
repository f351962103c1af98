package io.tidemark.spark.internal.write.rules;

import io.tidemark.core.CommitFailedException;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.store.ClientErrors;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.spark.internal.Installation;
import io.tidemark.spark.internal.SparkSettings;
import io.tidemark.spark.internal.nodes.WrappedCommand;
import io.tidemark.spark.internal.read.Relations;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkShim;
import io.tidemark.spark.internal.write.ReplaceTableRequest;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkException;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.Seq;

/**
 * Explains the failure of an overwrite whose input a rival has deleted. Overwrite A lists its own
 * table, overwrite B commits and deletes those files, and a task of A then misses a file, perhaps
 * in a shuffle before A's transaction has begun. This rule turns Spark's error into the {@link
 * CommitFailedException} that A's commit would have thrown, which callers know that they may retry.
 * See {@code UnseenDataTest#theLoserOfARaceIsToldSoThoughItsInputIsGone}.
 */
public record ConcurrentDeleteRule(SparkSession session) implements UnaryOperator<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(ConcurrentDeleteRule.class);

  /**
   * An option that marks the insert which this rule runs, so that the rule does not wrap it again.
   */
  private static final String IS_WATCHED = "tidemark.internal.race-is-watched";

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan instanceof InsertIntoHadoopFsRelationCommand insert
            && insert.mode() == SaveMode.Overwrite
            && !insert.options().contains(IS_WATCHED)
            && Installation.commitsIn(session)
            && !replacedInputsOf(insert).isEmpty()
        ? new WrappedCommand(insert, () -> run(insert))
        : plan;
  }

  private Seq<Row> run(InsertIntoHadoopFsRelationCommand insert) {
    try {
      Object options = Scala.with(insert.options(), IS_WATCHED, "true");
      SparkShim.execute(session, CaseClasses.copyNode(insert, Map.of("options", options)));
      return Scala.seq(List.of());
    } catch (Exception failure) { // Scala throws what it likes.
      throw Scala.rethrow(
          failure instanceof CommitFailedException ? failure : explained(failure, insert));
    }
  }

  private Exception explained(Exception failure, InsertIntoHadoopFsRelationCommand insert) {
    for (String root : replacedInputsOf(insert)) {
      Optional<String> missing = missingFileBelow(root, failure);
      if (missing.isPresent()) {
        String message =
            "The overwrite of %s failed: %s replaced or deleted %s after this job had read the table. None of its rows are visible, and the job can be run again.";
        String remover = removerOf(root, missing.get(), insert).orElse("something");
        CommitFailedException lost =
            new CommitFailedException("", Text.format(message, root, remover, missing.get()));
        lost.initCause(failure);
        return lost;
      }
    }
    return failure;
  }

  /**
   * The name of a file that a task could not find. No task runs after the commit, so such a failure
   * proves that the write did not commit.
   */
  private static Optional<String> missingFileBelow(String root, Exception failure) {
    // A task's failure may reach the driver as text only.
    String messages =
        ClientErrors.of(failure).map(Throwable::toString).collect(Collectors.joining("\n"));
    if (ClientErrors.of(failure).noneMatch(SparkException.class::isInstance)
        || !ClientErrors.tellOfMissingFile(failure)) {
      return Optional.empty();
    }
    URI uri = new Path(root).toUri();
    Matcher file =
        Pattern.compile(
                "(?:%s|%s)/(?:[^\\n]*?/)??([^/\\s=]+?)\\.?(?:\\s|$)"
                    .formatted(Pattern.quote(uri.getPath()), Pattern.quote(uri.getRawPath())))
            .matcher(messages);
    return file.find() ? Optional.of(file.group(1)) : Optional.empty();
  }

  /** Describes the transaction that removed a file. Empty once that transaction is retired. */
  private Optional<String> removerOf(
      String root, String name, InsertIntoHadoopFsRelationCommand insert) {
    try {
      Storage storage = Storage.of(SparkSettings.hadoopConf(session, insert.options()));
      return Selection.markersOf(root).withRecords().snapshot(storage).commits().stream()
          .filter(commit -> commit.record().removesAnywhere(name))
          .map(commit -> commit.record().commitInfo().describe(commit.key().id()))
          .findAny();
    } catch (IOException e) {
      LOG.debug("Could not find out who replaced {}", Text.printable(name), e);
      return Optional.empty();
    }
  }

  /**
   * The directories whose rows the insert both reads and replaces: its output, and the place that
   * it moves its table from.
   */
  private static List<String> replacedInputsOf(InsertIntoHadoopFsRelationCommand insert) {
    List<HadoopFsRelation> inputs = Relations.filesIn(insert.query());
    return Stream.concat(
            Stream.of(Locations.anchor(Locations.of(insert.outputPath()))),
            ReplaceTableRequest.of(insert).flatMap(ReplaceTableRequest::oldLocation).stream())
        .filter(root -> inputs.stream().anyMatch(files -> Relations.overlaps(files, root)))
        .toList();
  }
}
