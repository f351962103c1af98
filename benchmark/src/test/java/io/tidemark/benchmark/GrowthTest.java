package io.tidemark.benchmark;

import static io.tidemark.it.fixtures.S3Request.Kind.BULK_DELETE;
import static io.tidemark.it.fixtures.S3Request.Kind.LIST;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.RequestLog;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Requests and memory as tables grow. Times are the benchmark's business. */
@Tag("ci")
class GrowthTest {
  /** More than a page of a listing holds. */
  private static final int SEVERAL_PAGES = 5500;

  @Test
  void anAppendCostsTheSameAmongManyFiles() {
    assertThat(tables().appendAmong(SEVERAL_PAGES).median().requests().counts())
        .isEqualTo(tables().appendAmong(0).median().requests().counts());
  }

  @Test
  void onePartitionCostsTheSameInALargeTable() {
    assertThat(tables().planOnePartitionOf(120).median().requests().counts())
        .isEqualTo(tables().planOnePartitionOf(2).median().requests().counts());
  }

  @Test
  void theCommitThatRetiresOthersListsNoDataFiles() {
    RequestLog log = tables().vacuumingAppendAmong(SEVERAL_PAGES).vacuuming().median().requests();

    assertThat(log.count(BULK_DELETE)).as("_started_, records, witnesses: %s", log).isEqualTo(3);
    assertThat(log.requests())
        .filteredOn(request -> request.kind() == LIST && !request.key().contains("/_"))
        .as("the one page that the schema check takes")
        .hasSize(1);
  }

  @Test
  void aColdReadAfterAThousandCommitsTakesThirtyRequests() {
    RequestLog log = tables().planAfterCommits(1000).cold().median().requests();

    assertThat(log.count()).as("%s", log).isLessThanOrEqualTo(30);
  }

  @Test
  void aQueryOnFourHundredOfAThousandPartitionsTakesTwelveRequests() {
    RequestLog log = new CatalogQueries(Duration.ZERO, 1).tidemark(1000, 1).median().requests();

    assertThat(log.count()).as("%s", log).isLessThanOrEqualTo(12);
  }

  @Test
  void aBatchCostsNoPagesOfALongHistory() {
    List<Timing> first = new StreamCommits(Duration.ZERO).commitsAfter(0, 1).all();
    List<Timing> late = new StreamCommits(Duration.ZERO).commitsAfter(1500, 3).all();

    assertThat(late)
        .allSatisfy(
            each ->
                assertThat(each.requests().count())
                    .as("%s", each.requests())
                    .isLessThanOrEqualTo(first.get(0).requests().count()));
  }

  @Test
  void cachedCommitsCostNoRequests() {
    assertThat(tables().planAfterCommits(40).cached().median().requests().counts())
        .isEqualTo(tables().planAfterCommits(2).cached().median().requests().counts());
  }

  @Test
  void vacuumPaysByThePage() {
    RequestLog few = tables().vacuum(10).requests();
    RequestLog many = tables().vacuum(3010).requests();

    int morePagesListed = 3000 / 1000;
    int morePagesDeleted = 3000 / 250;
    assertThat(many.count(LIST))
        .as("%s", many)
        .isLessThanOrEqualTo(few.count(LIST) + morePagesListed);
    assertThat(many.count(BULK_DELETE)).as("%s", many).isEqualTo(1 + morePagesDeleted);
    assertThat(many.count())
        .as("%s", many)
        .isLessThanOrEqualTo(few.count() + morePagesListed + morePagesDeleted);
  }

  @Test
  @Tag("long")
  void twoHundredThousandFilesFitInASmallHeap() {
    try (ChildProcess child = ChildProcess.java(List.of("-Xmx192m"), ManyFiles.class, "2000")) {
      assertThat(Figure.printedIn(child.awaitSuccess()))
          .extracting(Figure::size)
          .containsOnly("200000 files");
    }
  }

  private static LargeTables tables() {
    return new LargeTables(Duration.ZERO, 1);
  }
}
