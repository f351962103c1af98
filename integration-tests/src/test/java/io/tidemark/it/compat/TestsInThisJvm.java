package io.tidemark.it.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.stream.Stream;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the named test classes, or methods as {@code Class#method}, for a JVM that has other
 * libraries or settings than the build's.
 */
public final class TestsInThisJvm {
  /** The tag of tests that need SQL that Spark 3.5 lacks, or a library that is not there for it. */
  public static final String NEEDS_SPARK_4 = "spark4";

  /** The system property with a tag expression for the tests that are left out. */
  static final String EXCLUDED_TAGS = "tidemark.test.excluded-tags";

  private TestsInThisJvm() {}

  private static DiscoverySelector select(String name) {
    String[] parts = name.split("#", 2);
    if (parts.length == 1) {
      return DiscoverySelectors.selectClass(name);
    }
    Class<?> type = DiscoverySelectors.selectClass(parts[0]).getJavaClass();
    return DiscoverySelectors.selectMethod(
        type,
        Stream.of(type.getDeclaredMethods())
            .filter(method -> method.getName().equals(parts[1]))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("No such test: " + name)));
  }

  public static void main(String[] names) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(Stream.of(names).map(TestsInThisJvm::select).toList())
                .filters(
                    TagFilter.excludeTags(
                        System.getProperty(EXCLUDED_TAGS, "long | " + NEEDS_SPARK_4)))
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
