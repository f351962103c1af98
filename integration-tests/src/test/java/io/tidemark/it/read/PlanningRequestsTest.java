package io.tidemark.it.read;

import static io.tidemark.it.fixtures.S3Request.Kind.GET;
import static io.tidemark.it.fixtures.S3Request.Kind.LIST;
import static io.tidemark.it.read.Data.SCHEMA;
import static io.tidemark.it.read.Data.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.RequestLog;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What planning a read costs on S3. */
class PlanningRequestsTest {
  private final SparkSession spark = Sparks.tidemark();
  private final TestDir dir = TestStore.S3.newDir();

  @Test
  void aHundredPartitionsTakeAtMostSixteenRequests() {
    spark.sql(
        "CREATE TABLE t (id LONG, p LONG) USING parquet PARTITIONED BY (p) LOCATION '" + dir + "'");
    spark.sql("INSERT INTO t SELECT id, id FROM range(0, 100, 1, 4)");

    RequestLog byPath = plan(() -> spark.read().parquet(dir.location()), 100);
    RequestLog byName = plan(() -> spark.table("t"), 100);
    RequestLog most = plan(() -> spark.table("t").where("p >= 10"), 90);

    assertThat(byPath.count()).as("%s", byPath).isLessThanOrEqualTo(16);
    assertThat(byName.count()).as("%s", byName).isLessThanOrEqualTo(16);
    assertThat(most.count()).as("%s", most).isLessThanOrEqualTo(16);
  }

  @Test
  void aRepeatedQueryOfASmallTableTakesTwoListings() {
    spark.sql("CREATE TABLE t (id LONG) USING parquet LOCATION '" + dir + "'");
    spark.sql("INSERT INTO t VALUES (1)");
    plan(() -> spark.table("t"), 1);

    assertThat(plan(() -> spark.table("t"), 1).counts()).isEqualTo(Map.of(LIST, 2));
    dir.put("by-hand.parquet", "not read");
    assertThat(plan(() -> spark.table("t"), 2).counts()).isEqualTo(Map.of(LIST, 2));
  }

  @Test
  void aPartitionedCtasReadsNoMarkersOfItsPartitions() {
    RequestLog log =
        dir.requestsOf(
            () ->
                spark
                    .range(4)
                    .selectExpr("id", "id AS p")
                    .write()
                    .partitionBy("p")
                    .option("path", dir.location())
                    .saveAsTable("t"));

    assertThat(log.requests())
        .noneMatch(request -> request.kind() == GET && request.key().contains("/p="));
    assertThat(spark.table("t").count()).isEqualTo(4);
  }

  @Test
  void anInsertListsNothingOfItsTableOnceThatIsResolved() {
    spark.sql("CREATE TABLE t (id LONG) USING json LOCATION '" + dir + "'");
    spark.sql("INSERT INTO t VALUES (1)");
    spark.table("t");

    RequestLog log = dir.requestsOf(() -> spark.sql("INSERT INTO t VALUES (2)"));

    assertThat(log.requests())
        .noneMatch(request -> request.kind() == LIST && request.key().endsWith("/t/"));
  }

  @Test
  void aPlainDirectoryTakesNoMoreRequestsThanWithoutTidemark() {
    for (int i = 0; i < 10; i++) {
      dir.put("p=" + i + "/a.json", json(i));
    }
    SparkSession stock = Sparks.stock();

    RequestLog without = plan(() -> stock.read().schema(SCHEMA).json(dir.location()), 10);
    RequestLog with = plan(() -> spark.read().schema(SCHEMA).json(dir.location()), 10);

    assertThat(with.count()).as("%s", with).isLessThanOrEqualTo(without.count());
  }

  /** Inference must open the files, which takes a HEAD and a GET each, but not list them. */
  @ParameterizedTest
  @ValueSource(strings = {"json", "csv"})
  void inferenceListsNothingAgain(String format) {
    for (int i = 0; i < 6; i++) {
      dir.put(i + ".txt", json(i));
    }

    // Both counts are then those of a directory that has been listed before.
    plan(() -> spark.read().format(format).schema(SCHEMA).load(dir + ""), 6);
    RequestLog given = plan(() -> spark.read().format(format).schema(SCHEMA).load(dir + ""), 6);
    RequestLog inferred = plan(() -> spark.read().format(format).load(dir.location()), 6);

    assertThat(inferred.count(LIST)).as("%s", inferred).isEqualTo(given.count(LIST));
    assertThat(inferred.count() - given.count())
        .as("%s", inferred)
        .isLessThanOrEqualTo(2 * inferred.count(GET));
  }

  private RequestLog plan(Supplier<Dataset<Row>> read, int files) {
    return dir.requestsOf(() -> assertThat(read.get().inputFiles()).hasSize(files));
  }
}
