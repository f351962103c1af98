package io.tidemark.spark.internal.catalog;

import io.tidemark.commit.internal.CatalogStep;
import io.tidemark.commit.internal.WriteContext;
import io.tidemark.core.FileInfo;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.TransactionKey;
import io.tidemark.spark.internal.definition.CatalogNote;
import io.tidemark.spark.internal.definition.Definitions;
import io.tidemark.spark.internal.definition.StoredTable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** Gives a table another definition with a commit, or its first one. */
public final class Redefinition implements CatalogStep {
  private final SparkSession session;
  private final Storage storage;
  private final Optional<CatalogTable> old;
  private final CatalogTable definition;
  private final Map<String, String> customPartitions;
  private final boolean retainsFiles;
  private final Check lastCheck;
  private @Nullable TableSwap swap;
  private @Nullable CatalogLock lock;

  /** Runs once no other job can commit to the table unseen. */
  @FunctionalInterface
  public interface Check {
    void of(TransactionKey job) throws IOException;
  }

  /** {@code old} is the entry that the job was planned for. */
  public Redefinition(
      SparkSession session,
      WriteContext context,
      Optional<CatalogTable> old,
      CatalogTable definition,
      Map<String, String> customPartitions,
      Check lastCheck) {
    this.session = session;
    this.storage = context.storage();
    this.old = old;
    this.definition = definition;
    this.customPartitions = customPartitions;
    this.retainsFiles = !context.settings().retainReplaced().isZero();
    this.lastCheck = lastCheck;
  }

  @Override
  public String beforeRecord(TransactionKey job, Set<String> writtenDirectories)
      throws IOException {
    TableIdentifier name = definition.identifier();
    new PendingTables(session).forWriting(name);
    lock =
        CatalogLock.tryAcquire(storage, job)
            .orElseThrow(() -> new IOException("Somebody else holds the job's own lock"));
    Map<String, List<FileInfo>> others = new HashMap<>(CatalogLock.in(storage, job.root()));
    others.remove(job.id());
    Optional<CatalogTable> now = Definitions.find(session, name);
    if (CatalogLock.isHeld(storage, others.values().stream().flatMap(List::stream).toList())
        || now.isPresent() != old.isPresent()
        || (now.isPresent() && !Definitions.haveOneLayout(old.get(), now.get()))) {
      throw CatalogPartitions.changedMeanwhile(definition);
    }
    swap = new TableSwap(session, name, job);
    now.ifPresent(swap::announce);
    swap.tryOut(definition);
    lastCheck.of(job);
    SQLConf conf = session.sessionState().conf();
    return new CatalogNote(
            Map.of(),
            Map.of(),
            now.map(table -> stored(table, conf)),
            Optional.of(StoredTable.of(definition, customPartitions, conf)))
        .text();
  }

  private StoredTable stored(CatalogTable table, SQLConf conf) {
    CatalogPartitions partitions = new CatalogPartitions(session, table);
    StoredTable stored = StoredTable.of(table, partitions.custom(Map.of()), conf);
    return partitions.areTracked() ? stored.withPartitions(partitions.paths(Map.of())) : stored;
  }

  @Override
  public void afterRecord(Outcome outcome) throws IOException {
    try (CatalogLock held = lock) {
      if (held == null || outcome == Outcome.UNKNOWN) {
        return;
      }
      if (swap != null && outcome == Outcome.COMMITTED) {
        swap.finish(definition, customPartitions, retainsFiles);
      } else if (swap != null) {
        swap.takeBack();
      }
      held.release();
    }
  }
}
