package io.tidemark.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.Tasks;
import io.tidemark.it.fixtures.TestDir;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * How many round trips to the store a write waits for, one after another. The proxy holds every
 * request until the write can send no more, and then answers them all, which is one round. The
 * writes have too few files to fill the limit of requests in flight.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("ci")
class SerialRoundsTest {
  private static final int SHRINK = 10;
  private static final Duration QUIET = Duration.ofMillis(400);

  /** After this long, running tasks are taken to wait for a request too. */
  private static final Duration TASKS_WAIT = Duration.ofSeconds(10);

  private Trials trials;

  @BeforeAll
  void warmUp() {
    Minio.require();
    trials = new Trials(Contender.TIDEMARK, Duration.ZERO, SHRINK);
    trials.run(Workload.OVERWRITE);
  }

  /**
   * docs/performance.md names each round, with the promise that needs it. The first two, the look
   * for a file of the output's name and the root's marker, run beside the tasks.
   */
  @ParameterizedTest(name = "{0}: {1} rounds")
  @CsvSource({"SMALL, 5", "FLAT, 5", "PARTITIONS, 6", "DYNAMIC, 10", "OVERWRITE, 10"})
  void aWriteWaitsForFewRounds(Workload workload, int most) {
    AtomicInteger rounds = new AtomicInteger();

    Sample sample = trials.run(workload, (dir, work) -> rounds.set(roundsOf(dir, work)));

    assertThat(sample.outcome()).as(sample.error()).isEqualTo("ok");
    assertThat(rounds.get()).as("%s", sample.timing().requests()).isBetween(1, most);
  }

  private static int roundsOf(TestDir dir, Runnable work) {
    SparkSession session = SparkSession.active();
    Fault held = dir.on(request -> true).hold();
    CompletableFuture<Void> write =
        Tasks.inBackground(
            () -> {
              SparkSession.setActiveSession(session);
              work.run();
            });
    int rounds = 0;
    while (awaitRound(held, write)) {
      Fault next = dir.on(request -> true).hold();
      held.close();
      held = next;
      rounds++;
    }
    held.close();
    write.join();
    return rounds;
  }

  /** Waits until requests are held and no more come. False if the write has ended instead. */
  private static boolean awaitRound(Fault held, CompletableFuture<Void> write) {
    long deadline = System.nanoTime() + TASKS_WAIT.toNanos();
    while (!write.isDone()) {
      Gate.await("a request", () -> held.hits() > 0 || write.isDone());
      int before = held.hits();
      boolean wasIdle = isSparkIdle();
      write.copy().completeOnTimeout(null, QUIET.toMillis(), TimeUnit.MILLISECONDS).join();
      if (before > 0
          && before == held.hits()
          && ((wasIdle && isSparkIdle()) || System.nanoTime() > deadline)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isSparkIdle() {
    return Sparks.context().statusTracker().getActiveJobIds().length == 0;
  }
}
