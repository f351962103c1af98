package io.tidemark.it.hostile;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.tidemark.core.HadoopFileIO;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import io.tidemark.read.Snapshot;
import io.tidemark.table.TidemarkTable;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Input that nothing could serve is refused at once, and large input that is sound is served. */
class OversizeInputTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.LOCAL.newDir();

  @BeforeEach
  void writeATable() {
    spark
        .range(0, 4, 1, 2)
        .selectExpr("id", "1 AS p")
        .write()
        .partitionBy("p")
        .parquet(dir.location());
  }

  @ParameterizedTest
  @ValueSource(strings = {"/* ", "/*+", "\\' ", "\\\" ", "((("})
  void whatIsNeverClosed(String piece) {
    for (String start : List.of("OPTIMIZE '%s' WHERE ", "VACUUM '%s' ", "DESCRIBE HISTORY '%s' ")) {
      String sql = start.formatted(dir.location()) + piece.repeat(60_000);
      assertThat(quickRefusal(() -> spark.sql(sql))).hasMessageContaining("to be closed");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/*|*/", "(|)", "a[|]", "CASE WHEN|THEN true END", "CASE p WHEN|", "NOT|", "-|"})
  void whatIsNestedTooDeeply(String pair) {
    String[] ends = pair.split("\\|", -1);
    String predicate = (ends[0] + " ").repeat(30_000) + "p = 1" + (" " + ends[1]).repeat(30_000);

    assertThat(quickRefusal(() -> optimize(predicate))).hasMessageContaining("more than 100 deep");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CASE WHEN ", "CASE ", "(", "f(", "(SELECT ", "CAST(", "p IN (", "a["})
  void aMistakeAtTheDeepestThatIsAllowed(String opener) {
    assertThat(quickRefusal(() -> optimize(opener.repeat(100) + "p = 1")))
        .isInstanceOf(ParseException.class)
        .hasMessageNotContaining("100 deep");
  }

  @ParameterizedTest
  @ValueSource(strings = {"p + ", "p.", "p BETWEEN 1 AND ", "WHEN "})
  void sparkItselfRefusesALongChain(String link) {
    assertThat(quickRefusal(() -> optimize(link.repeat(180_000 / link.length()) + "p = 1")))
        .isInstanceOf(ParseException.class);
  }

  @Test
  void aLongPredicateThatIsSoundIsServed() {
    String values = IntStream.range(0, 10_000).mapToObj(i -> "/* ( */ " + i).collect(joining(","));

    assertThat(optimize("(".repeat(99) + "p IN (" + values + ")".repeat(100))).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/a", "/p=1", "/{a", "/{a,b}", "name"})
  void aPathThatNoStoreCanHold(String step) {
    String path = dir.location() + step.repeat(20_000);

    for (ThrowingCallable use :
        List.<ThrowingCallable>of(
            () -> spark.sql("VACUUM '" + path + "'"),
            () -> spark.sql("OPTIMIZE '" + path + "'"),
            () -> spark.sql("DESCRIBE HISTORY '" + path + "'"),
            () -> spark.read().parquet(path),
            () -> spark.range(1).write().mode("append").parquet(path),
            () -> Snapshot.of(new HadoopFileIO(), path),
            () -> TidemarkTable.of(path).snapshot(),
            () -> TidemarkTable.of(path).abort("1"),
            () -> TidemarkTable.of(path).vacuum().execute())) {
      assertThat(quickRefusal(use)).hasMessageContaining("8000 characters and 1000 levels");
    }
  }

  @Test
  void aGlobOfManyShortPathsIsServed() {
    String paths =
        IntStream.range(0, 1200).mapToObj(i -> "p=" + i + "/part*").collect(joining(","));

    assertThat(spark.read().parquet(dir.location() + "/{" + paths + "}").count()).isEqualTo(4);
  }

  /** Returns how many files were merged. */
  private long optimize(String predicate) {
    return spark.sql("OPTIMIZE '" + dir.location() + "' WHERE " + predicate).head().getLong(1);
  }

  private static Throwable quickRefusal(ThrowingCallable use) {
    return assertTimeoutPreemptively(Duration.ofSeconds(10), () -> catchThrowable(use));
  }
}
