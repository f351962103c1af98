package io.tidemark.benchmark;

import io.tidemark.benchmark.Table.Mode;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs the workloads for one contender on MinIO, and checks the rows after each. */
final class Trials {
  /** The steps of one table's life. Each finds the table as those before it left it. */
  private static final List<Workload> HISTORY =
      List.of(Workload.PARTITIONS, Workload.DYNAMIC, Workload.OVERWRITE, Workload.PLAN_PARTITIONS);

  private static final int LARGE_FILE_BYTES = 85_000_000;

  private final Contender contender;
  private final Duration delay;
  private final int shrink;
  private final SparkSession spark;
  private final AtomicInteger batches = new AtomicInteger();
  private List<SparkSession> writers;
  private Tracked partitioned;
  private int nextStep = HISTORY.size();
  private Tracked appendedTo;

  /** Divides the numbers of files, writers and appends by {@code shrink}. */
  Trials(Contender contender, Duration delay, int shrink) {
    this.contender = contender;
    this.delay = delay;
    this.shrink = shrink;
    this.spark = contender.newSession();
  }

  Sample run(Workload workload) {
    return run(workload, (dir, work) -> work.run());
  }

  /** {@code runner} is given the table's directory and the work that is measured. */
  Sample run(Workload workload, BiConsumer<TestDir, Runnable> runner) {
    SparkSession.setActiveSession(spark);
    Trial trial = HISTORY.contains(workload) ? afterEarlierSteps(workload) : prepare(workload);
    Tracked table = trial.table();
    table.errors.clear();
    Timing timing =
        Timing.of(table.table.dir(), delay, () -> runner.accept(table.table.dir(), trial.work()));
    boolean isRight = table.isRight();
    if (workload == Workload.LARGE) {
      table
          .table
          .dir()
          .files()
          .forEach(table.table.dir()::delete); // MinIO may keep them in memory.
    }
    return new Sample(
        contender, workload, timing, isRight, table.errors.stream().findFirst().orElse(""));
  }

  private record Trial(Tracked table, Runnable work) {}

  private Trial afterEarlierSteps(Workload workload) {
    int step = HISTORY.indexOf(workload);
    if (step < nextStep) {
      partitioned = new Tracked(true);
      nextStep = 0;
    }
    HISTORY.subList(nextStep, step).forEach(skipped -> prepare(skipped).work().run());
    nextStep = step + 1;
    return prepare(workload);
  }

  private Trial prepare(Workload workload) {
    return switch (workload) {
      case SMALL -> write(new Tracked(false), 4, Mode.APPEND);
      case FLAT -> write(new Tracked(false), size(200), Mode.APPEND);
      case PARTITIONS -> write(partitioned, size(100), Mode.APPEND);
      case DYNAMIC -> write(partitioned, size(20), Mode.DYNAMIC_OVERWRITE);
      case OVERWRITE -> write(partitioned, size(100), Mode.OVERWRITE);
      case PLAN_PARTITIONS -> plan(partitioned);
      case CONCURRENT -> appendAtOnce(new Tracked(false));
      case WIDE -> write(new Tracked(true), size(2000), Mode.APPEND);
      case LARGE -> writeLarge(new Tracked(false));
      case PLAN_APPENDS -> plan(appendedTo());
    };
  }

  private Trial write(Tracked table, int files, Mode mode) {
    return new Trial(table, () -> table.write(spark, files, mode));
  }

  private Trial writeLarge(Tracked table) {
    return new Trial(
        table,
        () -> table.write(size(24), Mode.APPEND, batch -> batch.rows(spark, LARGE_FILE_BYTES)));
  }

  private Trial plan(Tracked table) {
    table.table.forgetCaches(spark);
    return new Trial(table, () -> table.table.plan(spark));
  }

  private Trial appendAtOnce(Tracked table) {
    if (writers == null) {
      writers = Stream.generate(contender::newSession).limit(Math.max(2, size(8))).toList();
      writers.forEach(table.table::plan); // Builds each session's catalog and clients.
    }
    return new Trial(
        table,
        () ->
            writers.stream()
                .map(writer -> Tasks.inBackground(() -> appendThrice(writer, table)))
                .toList()
                .forEach(CompletableFuture::join));
  }

  private static void appendThrice(SparkSession writer, Tracked table) {
    SparkSession.setActiveSession(writer);
    for (int i = 0; i < 3; i++) {
      table.write(writer, 2, Mode.APPEND);
    }
  }

  private Tracked appendedTo() {
    if (appendedTo == null) {
      appendedTo = new Tracked(false);
      int files = Math.max(1, size(50) - 1);
      int jobs = contender.keepsHistory() ? files : 1;
      for (int i = 0; i < jobs; i++) {
        appendedTo.write(spark, files / jobs, Mode.APPEND);
      }
    }
    return appendedTo;
  }

  private int size(int full) {
    return Math.max(1, full / shrink);
  }

  /** A table, and the rows that it must hold after the jobs that reported success. */
  private final class Tracked {
    final Table table;
    final List<String> errors = new CopyOnWriteArrayList<>();
    private final List<Batch> expected = new ArrayList<>();

    /** It begins with one file, so that no measured job pays for making a table. */
    Tracked(boolean withPartitions) {
      table = contender.newTable(spark, TestStore.S3.newDir(), withPartitions);
      Batch first = Batch.of(batches.getAndIncrement(), 1);
      table.write(first.rows(spark), Mode.APPEND);
      expected.add(first);
    }

    void write(SparkSession writer, int files, Mode mode) {
      write(files, mode, batch -> batch.rows(writer));
    }

    void write(int files, Mode mode, Function<Batch, Dataset<Row>> rows) {
      Batch batch = Batch.of(batches.getAndIncrement(), files);
      try {
        table.write(rows.apply(batch), mode);
        expect(batch, mode);
      } catch (Exception e) { // Spark throws checked exceptions undeclared.
        errors.add(ExceptionUtils.getRootCauseMessage(e));
      }
    }

    private synchronized void expect(Batch batch, Mode mode) {
      if (mode == Mode.OVERWRITE) {
        expected.clear();
      } else if (mode == Mode.DYNAMIC_OVERWRITE) {
        expected.replaceAll(
            old -> new Batch(old.number(), Math.min(batch.end(), old.end()), old.end()));
      }
      expected.add(batch);
    }

    synchronized boolean isRight() {
      if (contender.isIceberg()) {
        table.forgetCaches(spark); // Its catalog would hide the commits of other sessions.
      }
      try {
        return table.holds(spark, expected);
      } catch (Exception unreadable) {
        errors.add(ExceptionUtils.getRootCauseMessage(unreadable));
        return false;
      }
    }
  }
}
