package io.tidemark.commit.internal;

import io.tidemark.core.internal.LabelSettings;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.SettingKeys;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.WriteKey;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A key that is set for a whole session or application would silently skip its second, different
 * write to an output.
 */
public final class SharedKeys {
  private static final String SHARED = "tidemark.internal.shared-key";
  private static final String SHARED_BY = "tidemark.internal.shared-key-application";

  private static final Set<List<String>> USED = ConcurrentHashMap.newKeySet();

  private SharedKeys() {}

  /** Notes that the configuration's key, if it has one, was not given for one write alone. */
  public static void share(Configuration conf, String application) {
    String key = SettingKeys.raw(conf, LabelSettings.KEY);
    if (key != null) {
      conf.set(SHARED, key);
      conf.set(SHARED_BY, application);
    }
  }

  public static void unshare(Configuration conf) {
    conf.unset(SHARED);
  }

  public static void refuseSecondUse(Configuration conf, String output, @Nullable WriteKey key) {
    if (key != null && use(conf, output, key).filter(USED::contains).isPresent()) {
      throw new IllegalStateException(
          Text.printable(
              "%s='%s' is set for the whole session or application, and has served a write to %s already, so this one would be skipped. Set another key, or unset it."
                  .formatted(LabelSettings.KEY, key.text(), output)));
    }
  }

  /** For a write that has committed, or was a duplicate. One that failed may be tried again. */
  public static void noteUse(Configuration conf, String output, @Nullable WriteKey key) {
    if (key != null) {
      use(conf, output, key).ifPresent(USED::add);
    }
  }

  private static Optional<List<String>> use(Configuration conf, String output, WriteKey key) {
    return key.version() == WriteKey.UNORDERED && key.text().equals(conf.getRaw(SHARED))
        ? Optional.of(List.of(conf.getRaw(SHARED_BY), Locations.anchor(output), key.hash()))
        : Optional.empty();
  }
}
