package io.tidemark.benchmark;

import static io.tidemark.it.fixtures.S3Request.Kind.COPY;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.RequestLog;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The S3 requests that Tidemark may make, on the benchmark's own workloads at their full size. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("ci")
class RequestBudgetTest {
  private final Map<Contender, Trials> trials = new EnumMap<>(Contender.class);

  @ParameterizedTest(name = "{0} on {1}: at most {2}")
  @CsvSource({
    "TIDEMARK, SMALL, 14",
    "TIDEMARK, FLAT, 212",
    "TIDEMARK, PARTITIONS, 312",
    "TIDEMARK, DYNAMIC, 90",
    "TIDEMARK, OVERWRITE, 330",
    "TIDEMARK, PLAN_PARTITIONS, 10",
    "TIDEMARK, CONCURRENT, 296",
    "TIDEMARK, PLAN_APPENDS, 62",
    "TIDEMARK_WRITE, SMALL, 14",
    "TIDEMARK_WRITE, FLAT, 210",
    "TIDEMARK_WRITE, PARTITIONS, 310",
    "TIDEMARK_WRITE, DYNAMIC, 90",
    "TIDEMARK_WRITE, OVERWRITE, 330",
    "TIDEMARK_WRITE, CONCURRENT, 272"
  })
  void workloadsKeepTheirBudget(Contender contender, Workload workload, int budget) {
    Minio.require();
    Sample sample =
        trials
            .computeIfAbsent(contender, first -> new Trials(contender, Duration.ZERO, 1))
            .run(workload);

    RequestLog log = sample.timing().requests();
    assertThat(sample.outcome()).as(sample.error()).isEqualTo("ok");
    assertThat(log.count()).as("%s", log).isBetween(1, budget);
    assertThat(log.count(COPY)).isZero();
  }
}
