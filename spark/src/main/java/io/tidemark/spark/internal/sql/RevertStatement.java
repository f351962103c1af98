package io.tidemark.spark.internal.sql;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.CatalogStep;
import io.tidemark.commit.internal.Reversal;
import io.tidemark.commit.internal.WriteContext;
import io.tidemark.core.internal.Decision;
import io.tidemark.core.internal.LabelSettings;
import io.tidemark.core.internal.marker.Names;
import io.tidemark.read.internal.snapshot.Job;
import io.tidemark.read.internal.snapshot.Selection;
import io.tidemark.read.internal.snapshot.View;
import io.tidemark.spark.internal.catalog.Redefinition;
import io.tidemark.spark.internal.catalog.TableStep;
import io.tidemark.spark.internal.definition.CatalogNote;
import io.tidemark.spark.internal.definition.Definitions;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.StructType;

/** REVERT TRANSACTION. */
record RevertStatement() implements StatementType, SqlAction {
  @Override
  public String keywords() {
    return "REVERT TRANSACTION";
  }

  @Override
  public String form() {
    return "REVERT TRANSACTION <id> ON {'path' | table}";
  }

  @Override
  public Statement read(Grammar grammar) throws Grammar.Mistake {
    Operand id = grammar.transactionOn();
    return on(grammar.target(), List.of(id));
  }

  @Override
  public StructType schema() {
    return StructType.fromDDL(
        "transaction STRING, already_reverted BOOLEAN, files_removed BIGINT, files_restored BIGINT");
  }

  @Override
  public List<Row> run(SqlTarget.Resolved target, List<Expression> operands) throws IOException {
    WriteContext context = WriteContext.of(target.conf());
    String directory = target.existingDirectory();
    Reversal reversal =
        Reversal.of(context.storage(), directory, Constants.id(keywords(), operands.get(0)));
    Reversal.Undone undone =
        reversal.undo(
            context,
            LabelSettings.label(target.conf(), "", directory),
            () ->
                target.table().isPresent()
                    ? catalogStep(target, target.table().get(), context, reversal.target())
                    : reversal.withoutCatalog());
    target.refresh();
    return List.of(
        RowFactory.create(
            undone.id(),
            undone.isRepeat(),
            (long) undone.removed().size(),
            (long) undone.restored().size()));
  }

  private static CatalogStep catalogStep(
      SqlTarget.Resolved target, CatalogTable table, WriteContext context, Decision commit)
      throws IOException {
    CatalogNote note = CatalogNote.of(commit.record());
    if (note.before().isEmpty()) {
      return TableStep.undoing(target.session(), context.storage(), table, note);
    }
    String id = commit.key().id();
    CatalogTable before = note.before().get().toTable(table);
    if (!Definitions.haveOneLayout(note.after().orElseThrow().toTable(table), table)) {
      throw Reversal.refusal(id, "the table has been redefined since");
    }
    if (!Definitions.location(before).equals(Definitions.location(table))) {
      throw Reversal.refusal(
          id,
          "it moved the table from %s. If the files are still there, create a table on them"
              .formatted(before.location()));
    }
    return new Redefinition(
        target.session(),
        context,
        Optional.of(table),
        before,
        note.before().get().customPartitions(),
        job -> {
          if (!Definitions.fits(table, before)) {
            requireNoLaterJob(
                Selection.tree(target.directory()).withRecords().snapshot(context.storage()),
                id,
                job.id());
          }
        });
  }

  /** Its files would be misread under the old definition. */
  private static void requireNoLaterJob(View view, String reverted, String own)
      throws CannotCommit {
    if (view.files().stream().anyMatch(file -> !reverted.equals(Names.dataFileId(file.name())))
        || view.jobs().stream()
            .anyMatch(job -> job instanceof Job.Undecided && !job.id().equals(own))) {
      throw new CannotCommit(
          "later jobs have written rows that do not fit the table's old definition, or are writing them; revert or abort those first");
    }
  }
}
