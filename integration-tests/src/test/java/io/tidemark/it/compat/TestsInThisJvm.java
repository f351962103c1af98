package io.tidemark.it.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.stream.Stream;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the named test classes, for a JVM that has other libraries than the build's. */
public final class TestsInThisJvm {
  /** The tag of tests that need SQL that Spark 3.5 lacks, or a library that is not there for it. */
  public static final String NEEDS_SPARK_4 = "spark4";

  private TestsInThisJvm() {}

  public static void main(String[] classes) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(Stream.of(classes).map(DiscoverySelectors::selectClass).toList())
                .filters(TagFilter.excludeTags("long", NEEDS_SPARK_4))
                .build(),
            listener);
    TestExecutionSummary summary = listener.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 12);
    System.out.printf(
        "Passed %d tests, and %d failed%n",
        summary.getTestsSucceededCount(), summary.getTotalFailureCount());
    Runtime.getRuntime()
        .exit(summary.getTotalFailureCount() == 0 && summary.getTestsSucceededCount() > 0 ? 0 : 1);
  }
}
