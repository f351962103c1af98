package io.tidemark.it.pipeline.world;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** A stream that is started for one batch at a time, and writes from {@code foreachBatch}. */
public final class Upstream {
  public record Batch(int checkpoint, long number) {}

  private final Path home;
  private Batch next = new Batch(0, 0);

  Upstream(Path home) {
    this.home = home;
  }

  public Batch next(boolean hasNewCheckpoint) {
    return hasNewCheckpoint ? new Batch(next.checkpoint() + 1, 0) : next;
  }

  /**
   * Runs the write as that batch. If it fails, or is not to be recorded, the checkpoint stays
   * before the batch, as after a crash.
   */
  public void run(Application application, Batch batch, Runnable write, boolean isRecorded) {
    application.note(
        "in foreachBatch, as " + batch + (isRecorded ? ":" : ", which is not recorded:"));
    next = batch;
    // It keeps a death, which is an Error, from the stream's thread.
    FutureTask<?> outcome = new FutureTask<>(write, null);
    VoidFunction2<Dataset<Row>, Long> sink =
        (rows, number) -> {
          if (number != batch.number()) {
            throw new IllegalStateException("Spark runs batch " + number);
          }
          outcome.run();
          outcome.get();
          if (!isRecorded) {
            throw new IllegalStateException("planted crash");
          }
        };
    try {
      runOnce(application, batch, sink);
      next = new Batch(batch.checkpoint(), batch.number() + 1);
    } catch (StreamingQueryException e) {
      if (!outcome.isDone()) {
        throw new IllegalStateException("The batch has not run", e);
      }
      rethrowFailure(outcome);
    }
  }

  @SuppressWarnings("deprecation") // Its successor may run more than one batch.
  private void runOnce(Application application, Batch batch, VoidFunction2<Dataset<Row>, Long> sink)
      throws StreamingQueryException {
    Path directory = home.resolve("upstream" + batch.checkpoint());
    try {
      Path input = Files.createDirectories(directory.resolve("input"));
      Files.writeString(input.resolve("batch" + batch.number()), "row");
      application
          .session()
          .readStream()
          .text(input.toString())
          .writeStream()
          .option("checkpointLocation", directory.resolve("checkpoint").toString())
          .trigger(Trigger.Once())
          .foreachBatch(sink)
          .start()
          .awaitTermination();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void rethrowFailure(FutureTask<?> outcome) {
    try {
      outcome.get();
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("The batch has failed", e);
    }
  }
}
