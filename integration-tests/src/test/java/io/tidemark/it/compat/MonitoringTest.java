package io.tidemark.it.compat;

import io.tidemark.it.fixtures.Sparks;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On the Spark of this build. {@link SeamSuite} does the same on the others. */
@Tag("ci")
class MonitoringTest {
  @Test
  void statementsWritesAndCountersShowInSpark(@TempDir Path home) throws Exception {
    Map<String, String> settings = new HashMap<>(MonitoringSeams.SETTINGS);
    settings.put(Sparks.EXTENSIONS_KEY, Sparks.TIDEMARK);
    Sparks.onOwnContext(settings, spark -> new MonitoringSeams(spark, home).run());
  }
}
