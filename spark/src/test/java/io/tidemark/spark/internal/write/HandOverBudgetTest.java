package io.tidemark.spark.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class HandOverBudgetTest {
  @Test
  void allWritesTogetherStayWithinAQuarterOfTheLargestResult() {
    SparkConf conf = new SparkConf(false).set("spark.driver.maxResultSize", "8m");

    List<HandOverBudget> open =
        Stream.generate(() -> HandOverBudget.reserve(conf)).limit(16).toList();
    open.forEach(HandOverBudget::release);
    HandOverBudget later = HandOverBudget.reserve(conf);
    later.release();

    assertThat(open.stream().mapToLong(HandOverBudget::bytes).sum()).isBetween(1L << 20, 2L << 20);
    assertThat(later).isEqualTo(open.get(0));
  }

  @Test
  void aTasksShareFitsADirectResultAndShrinksWithTheirNumber() {
    HandOverBudget budget =
        HandOverBudget.reserve(new SparkConf(false).set("spark.task.maxDirectResultSize", "64k"));
    budget.release();

    assertThat(budget.shareOfOneAmong(1)).isEqualTo(32 << 10);
    assertThat(budget.shareOfOneAmong(1_000_000) * 1_000_000).isLessThanOrEqualTo(budget.bytes());
    assertThat(budget.bytes()).isLessThanOrEqualTo(Runtime.getRuntime().maxMemory() / 16);
  }
}
