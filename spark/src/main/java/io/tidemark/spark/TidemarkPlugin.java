package io.tidemark.spark;

import com.codahale.metrics.Counter;
import io.tidemark.core.internal.Activity;
import java.util.Locale;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Gives Spark's metrics system the driver's commits, aborts, conflicts, skipped writes and vacuums:
 * {@code spark.plugins=io.tidemark.spark.TidemarkPlugin}. It does not replace {@link
 * TidemarkExtensions}.
 */
public final class TidemarkPlugin implements SparkPlugin {
  public TidemarkPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public void registerMetrics(String appId, PluginContext context) {
        for (Activity activity : Activity.values()) {
          context
              .metricRegistry()
              .register(activity.name().toLowerCase(Locale.ROOT), counterOf(activity));
        }
      }
    };
  }

  /** Executors commit nothing. */
  @Override
  public @Nullable ExecutorPlugin executorPlugin() {
    return null;
  }

  /** The JVM may have run other applications before this one. */
  private static Counter counterOf(Activity activity) {
    long before = activity.count();
    return new Counter() {
      @Override
      public long getCount() {
        return activity.count() - before;
      }
    };
  }
}
