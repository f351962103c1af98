package io.tidemark.it.read;

import static io.tidemark.it.fixtures.Sparks.TIDEMARK;
import static io.tidemark.it.read.Data.SCHEMA;
import static io.tidemark.it.read.Data.ids;
import static io.tidemark.it.read.Data.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.sources.BaseRelation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.mutable.Buffer;
import scala.runtime.BoxedUnit;

/** Sessions that leave out a kind of rule. HiveVersionsTest runs the Sparks that really do. */
class SessionsWithoutHintRulesTest {
  private static final String HINTS = "hintResolutionRuleBuilders";
  private static final ThreadLocal<String[]> DROPPED = new ThreadLocal<>();

  private final TestDir dir = TestStore.LOCAL.newDir();

  /** Forgets some of what the extensions before it injected. */
  public static final class Forgetful implements SparkSessionExtensionsProvider {
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
      try {
        for (String name : DROPPED.get()) {
          Field builders = SparkSessionExtensions.class.getDeclaredField(name);
          builders.setAccessible(true);
          ((Buffer<?>) builders.get(extensions)).clear();
        }
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(e.toString(), e);
      }
      return BoxedUnit.UNIT;
    }
  }

  @Test
  void evenTheFirstQueryTakesASnapshot() {
    dir.put("a", json(1));
    Data.start(dir, 7, "append", json(99), "");

    Dataset<Row> first = without(HINTS).read().schema(SCHEMA).json(dir + "/a", dir.location());

    assertThat(first.queryExecution().executedPlan().toString()).contains("Location: Snapshot");
  }

  @Test
  void aPathThatAStatementNamesTwiceIsListedOnce() {
    TestDir s3 = TestStore.S3.newDir();
    s3.put("a", "x");
    SparkSession spark = without(HINTS);
    String count = "(SELECT count(*) FROM text.`" + s3 + "`)";

    spark.sql("SELECT " + count); // The first read of a directory costs more than a later one.
    int once = s3.requestsOf(() -> spark.sql("SELECT " + count)).count();
    int twice = s3.requestsOf(() -> spark.sql("SELECT " + count + ", " + count)).count();

    assertThat(twice).isPositive().isEqualTo(once);
  }

  @Test
  void aPathInAWithClauseOrAViewIsNotListedBySpark() {
    TestDir s3 = TestStore.S3.newDir();
    s3.put("a", "x");
    SparkSession spark = without(HINTS);
    String query = "SELECT * FROM text.`" + s3 + "`";
    spark.sql("CREATE TEMP VIEW v AS " + query);

    int plain = s3.requestsOf(() -> spark.sql(query)).count();

    assertThat(s3.requestsOf(() -> spark.sql("WITH w AS (" + query + ") TABLE w")).count())
        .isEqualTo(plain);
    assertThat(s3.requestsOf(() -> spark.table("v")).count()).isEqualTo(plain);
  }

  @Test
  void aSchemaFromFilesThatWereReplacedMeanwhileIsRefused() {
    dir.put("a", json(1));
    BaseRelation listedBySpark =
        ((LogicalRelation) Sparks.stock().read().json(dir.location()).queryExecution().analyzed())
            .relation();
    Data.overwriteAndDie(dir, 5, "{\"other\":1}", List.of("a"));

    assertThatThrownBy(() -> without(HINTS).baseRelationToDataFrame(listedBySpark))
        .hasMessageContaining("were replaced while Spark worked out their schema");
  }

  @Test
  void aJobThatCommitsDuringAReadOfSeveralPathsIsReadWholeOrRefused() {
    SparkSession spark = without(HINTS);
    appendPartitions(spark, 1, 2);
    Dataset<Row> byStock = Sparks.stock().read().json(dir + "/p=1", dir + "/p=2");
    BaseRelation listedBySpark = ((LogicalRelation) byStock.queryExecution().analyzed()).relation();

    appendPartitions(spark, 1, 2);
    assertThat(ids(spark.baseRelationToDataFrame(listedBySpark))).containsExactly(1L, 1L, 2L, 2L);

    appendPartitions(spark, 2, 3);
    assertThatThrownBy(() -> spark.baseRelationToDataFrame(listedBySpark))
        .hasMessageContaining("they hold only a part of it");
  }

  @Test
  void globsOfSeveralPathsSkipMarkersAndUncommittedFiles() {
    dir.put("a", json(1));
    Data.start(dir, 7, "append", json(99), "");

    assertThat(ids(without(HINTS).read().json(dir + "/*", dir + "/[a]"))).containsOnly(1L);
  }

  @Test
  void theSwitchHoldsFromTheNextRead() {
    dir.put("a", json(1));
    Data.start(dir, 7, "append", json(99), "");
    SparkSession spark = without(HINTS);
    spark.sql("CREATE TABLE t (id LONG) USING json LOCATION '" + dir + "'");
    assertThat(ids(spark.table("t"))).containsExactly(1L);

    spark.conf().set("tidemark.enabled", false);
    assertThat(ids(spark.table("t"))).containsExactly(1L, 99L);
    assertThat(ids(spark.read().json(dir.location()))).containsExactly(1L, 99L);

    spark.conf().unset("tidemark.enabled");
    assertThat(ids(spark.read().schema(SCHEMA).json(dir.location()))).containsExactly(1L);
  }

  @Test
  void vacuumIsTakenBackFromDelta() {
    DROPPED.set(new String[] {HINTS});
    SparkSession spark =
        Sparks.session(Sparks.DELTA_SETTINGS, TIDEMARK, Sparks.DELTA, Forgetful.class.getName());
    dir.put("a", json(1));
    spark.sql("CREATE TABLE t (id LONG) USING json LOCATION '" + dir + "'");

    int job = 7;
    for (String target : new String[] {"t", "'" + dir + "'", "json.`" + dir + "`"}) {
      Data.start(dir, job++, "append", json(99), "");
      spark.sql("VACUUM " + target + " RETAIN 0 HOURS");
      assertThat(dir.dataFiles()).containsExactly("a");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        HINTS + ",resolutionRuleBuilders",
        "postHocResolutionRuleBuilders",
        "planNormalizationRules",
        "plannerStrategyBuilders"
      })
  void anyOtherLackIsAnError(String dropped) {
    dir.put("a", json(1));
    SparkSession spark = without(dropped.split(",", -1));

    assertThatThrownBy(() -> ids(spark.read().schema(SCHEMA).json(dir.location())))
        .hasMessageContaining("this session does not run the");
  }

  private void appendPartitions(SparkSession spark, int first, int last) {
    Dataset<Row> rows = spark.range(first, last + 1).selectExpr("id", "id AS p");
    rows.write().partitionBy("p").mode("append").json(dir.location());
  }

  private static SparkSession without(String... builders) {
    DROPPED.set(builders);
    return Sparks.session(Map.of(), TIDEMARK, Forgetful.class.getName());
  }
}
