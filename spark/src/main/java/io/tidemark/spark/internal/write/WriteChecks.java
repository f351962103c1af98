package io.tidemark.spark.internal.write;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.commit.internal.conflict.Operation;
import io.tidemark.commit.internal.fs.Redirect;
import io.tidemark.commit.internal.transaction.WriteRequest;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.concurrent.Environment;
import io.tidemark.core.internal.marker.WriteMode;
import io.tidemark.core.internal.store.Stores;
import io.tidemark.read.internal.snapshot.OtherLogs;
import io.tidemark.spark.internal.listing.StreamLogs;
import io.tidemark.spark.internal.schema.SchemaCompatibilityCheck;
import io.tidemark.spark.internal.shim.Scala;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSession;
import scala.Option;

/**
 * The checks of a write against what its directory holds. Each throws if the write must be refused.
 * On an object store they run beside the tasks, on other threads.
 */
record WriteChecks(WritePlan plan, Configuration conf, String output) {

  /** {@code deletedByStock} are the trees that Spark's own protocol would have deleted. */
  WriteRequest addTo(WriteRequest request, List<String> deletedByStock) {
    Operation operation = request.operation();
    Optional<SchemaCompatibilityCheck> schema = plan.schemaCheck();
    List<Environment.Step> checks = new ArrayList<>();
    deletedByStock.stream()
        .filter(tree -> !tree.equals(output))
        .forEach(tree -> checks.add(() -> refuseFile(new Path(tree))));
    boolean isAppend = operation.mode() == WriteMode.APPEND;
    // Where one of these fails, the output is not the job's to mark.
    List<Environment.Step> beforeMarking = new ArrayList<>();
    Storage storage = plan.context().storage();
    // A session that ignores the log of a stream's output lists the files, and so sees an append.
    if (!isAppend || !conf.getBoolean(StreamLogs.IGNORE_SETTING, false)) {
      beforeMarking.add(() -> OtherLogs.refuseWriteToStream(storage, output, operation.trees()));
    }
    if (isAppend && schema.isPresent()) {
      beforeMarking.add(() -> refuseAppendToFile(schema.get()));
      checks.add(() -> refuseMisfitAppend(schema.get()));
    } else if (deletedByStock.contains(output) || schema.isPresent()) {
      beforeMarking.add(() -> refuseFile(new Path(output)));
    } else if (plan.isInsert() && Redirect.isObjectStore(output)) {
      beforeMarking.add(this::refuseInsertIntoFile);
    }
    List<Environment.Step> looks = beforeMarking.stream().map(WriteChecks::asThisThread).toList();
    return request
        .withCheckBeforeMarking(() -> storage.parallel().forEach(looks, Environment.Step::run))
        .withChecks(checks.stream().map(WriteChecks::asThisThread).toList());
  }

  /** Only at its commit does a dynamic overwrite know which directories it leaves. */
  Optional<Environment.Step> ofOverwrite(Set<String> replaced) {
    return plan.schemaCheck()
        .map(schema -> asThisThread(() -> refuseMisfitOverwrite(schema, replaced)));
  }

  @SuppressWarnings("deprecation") // Unlike getFileStatus, it costs S3 a single request.
  private void refuseAppendToFile(SchemaCompatibilityCheck schema) throws IOException {
    Path path = new Path(output);
    try {
      if (!schema.findsData() && path.getFileSystem(conf).isFile(path)) {
        throw outputIsAFile();
      }
    } catch (AccessDeniedException writerMayNotRead) {
      // An append needs no right to read, so whatever is in doubt is allowed.
    }
  }

  /**
   * Where no schema check lists the directory, as for a table. An empty object passes, since some
   * tools keep one under a directory's name.
   */
  @SuppressWarnings("deprecation") // Unlike getFileStatus, it costs S3 a single request.
  private void refuseInsertIntoFile() throws IOException {
    Path path = new Path(output);
    FileSystem fs = path.getFileSystem(conf);
    try {
      if (fs.isFile(path) && fs.getFileStatus(path).getLen() > 0) {
        throw outputIsAFile();
      }
    } catch (AccessDeniedException writerMayNotRead) {
      // As for an append by path.
    }
  }

  private IllegalArgumentException outputIsAFile() {
    String message =
        "Nothing was written to %s: it is a file, and not a directory; delete it first, or write elsewhere.";
    return new IllegalArgumentException(Text.format(message, output));
  }

  private void refuseMisfitAppend(SchemaCompatibilityCheck schema) throws IOException {
    Optional<String> conflict = schema.conflict(Set.of());
    if (conflict.isPresent()) {
      throw new IllegalArgumentException(
          Text.format("Nothing was written to %s: %s.", output, conflict.get()));
    }
  }

  private static void refuseMisfitOverwrite(SchemaCompatibilityCheck schema, Set<String> replaced)
      throws IOException {
    Optional<String> conflict = schema.conflict(replaced);
    if (conflict.isPresent()) {
      throw new CannotCommit(conflict.get());
    }
  }

  /**
   * Refuses an output that is a file: an object store would accept keys below that name, and
   * readers would then get either the old file or those keys. An empty file, as functions for
   * temporary files make, has no data to lose, and is deleted.
   */
  @SuppressWarnings("deprecation") // Unlike getFileStatus, it costs S3 a single request.
  private void refuseFile(Path path) throws IOException {
    FileSystem fs = path.getFileSystem(conf);
    if (fs.isFile(path) && (fs.getFileStatus(path).getLen() > 0 || !fs.delete(path, false))) {
      String message =
          "%s is a file, which a directory cannot replace atomically. Delete it first, or write elsewhere.";
      throw new FileAlreadyExistsException(Text.format(message, path));
    }
  }

  /** Gives a step this thread's user and Spark session, wherever it runs. */
  private static Environment.Step asThisThread(Environment.Step step) {
    Thread caller = Thread.currentThread();
    UserGroupInformation user = Stores.currentUser();
    Option<SparkSession> session = SparkSession.getActiveSession();
    return () -> {
      if (Thread.currentThread().equals(caller)) {
        step.run();
        return;
      }
      Scala.optional(session).ifPresent(SparkSession::setActiveSession);
      try {
        user.doAs((PrivilegedExceptionAction<Boolean>) step.asTask()::run);
      } catch (InterruptedException e) {
        throw new InterruptedIOException("Interrupted while checking a write");
      } finally {
        SparkSession.clearActiveSession();
      }
    };
  }
}
