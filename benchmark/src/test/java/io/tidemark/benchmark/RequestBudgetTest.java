package io.tidemark.benchmark;

import static io.tidemark.it.fixtures.S3Request.Kind.COPY;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The S3 requests that Tidemark may make, on the benchmark's own workloads at their full size. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("ci")
class RequestBudgetTest {
  private Trials trials;

  @ParameterizedTest(name = "{0}: at most {1}")
  @CsvSource({
    "SMALL, 14",
    "FLAT, 210",
    "PARTITIONS, 310",
    "DYNAMIC, 90",
    "OVERWRITE, 330",
    "PLAN_PARTITIONS, 10",
    "CONCURRENT, 272",
    "PLAN_APPENDS, 62"
  })
  void workloadsKeepTheirBudget(Workload workload, int budget) {
    Minio.require();
    if (trials == null) {
      trials = new Trials(Contender.TIDEMARK, Duration.ZERO, 1);
    }
    Sample sample = trials.run(workload);

    RequestLog log = sample.timing().requests();
    assertThat(sample.outcome()).as(sample.error()).isEqualTo("ok");
    assertThat(log.count()).as("%s", log).isBetween(1, budget);
    assertThat(log.count(COPY)).isZero();
  }
}
