package io.tidemark.read.internal.hadoop;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.Setting;
import io.tidemark.core.internal.settings.SettingKeys;
import io.tidemark.core.internal.settings.SettingValues;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.PathFilter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * What the path filter and the input format make of their configuration: whether to filter at all,
 * and which classes of the user's to ask. The constants are internal notes that Tidemark's Spark
 * code leaves for the filter. Users' settings are in {@link Setting}.
 */
public final class FilterSettings {
  /**
   * Set by a caller that has taken a snapshot already, so that the filter asks only its delegate.
   */
  public static final String SKIP = "tidemark.path-filter.skip";

  /** Whether the listing is for one of Spark's streams. It is absent without the extension. */
  public static final String STREAM = "tidemark.internal.stream";

  /** Set if the engine lists one whole tree, and no part of any other. */
  public static final String ONE_TREE = "tidemark.internal.one-tree";

  /**
   * Set by a session in which Tidemark is off. It decides when spellings of {@code
   * tidemark.enabled} disagree.
   */
  public static final String SESSION_IS_OFF = "tidemark.internal.session-is-off";

  private static final String UNJUDGED_TREE = "tidemark.internal.unjudged-tree";

  /** Spark sets this to false where it looks up files that it has listed before. */
  private static final String GLOB_PATHS = "__globPaths__";

  private static final String OUR_FILTER = "io.tidemark.read.TidemarkPathFilter";

  private static final ThreadLocal<String> UNJUDGED = new ThreadLocal<>();
  private static final ThreadLocal<Set<String>> LEFT_OUT = new ThreadLocal<>();

  private FilterSettings() {}

  /**
   * Runs work so that every filter which it configures on this thread accepts all files in a tree,
   * unless the filter serves a Hadoop job. Spark's commands build their own configuration, so no
   * setting could say this.
   */
  public static <T> T acceptingAllIn(String tree, Supplier<T> work) {
    return with(UNJUDGED, tree, work);
  }

  /**
   * Runs work so that every filter which it configures on this thread rejects these directories,
   * and Tidemark's own files, of each of which Spark's search for partitions would warn.
   */
  public static <T> T leavingOut(Set<String> directories, Supplier<T> work) {
    return with(LEFT_OUT, directories, work);
  }

  private static <V, T> T with(ThreadLocal<V> local, V value, Supplier<T> work) {
    local.set(value);
    try {
      return work.get();
    } finally {
      local.remove();
    }
  }

  static Optional<String> unjudgedTree(Configuration conf) {
    String tree = UNJUDGED.get();
    if (tree != null && conf.get(FileInputFormat.INPUT_DIR, "").isEmpty()) {
      conf.set(UNJUDGED_TREE, tree); // This is Spark's copy for one listing, and may go to tasks.
    }
    return Optional.ofNullable(conf.get(UNJUDGED_TREE));
  }

  /** Whether {@code tidemark.enabled} is false. */
  public static boolean isSwitchedOff(Configuration conf) {
    List<Boolean> says =
        SettingKeys.values(Setting.ENABLED.key(), conf::get)
            .map(SettingValues::isFalse)
            .distinct()
            .toList();
    if (says.size() == 1) {
      return says.get(0);
    }
    // The session's note may have outlived the setting, which may be in any letter case.
    return conf.getBoolean(SESSION_IS_OFF, false)
        && !conf.getValByRegex("(?i)" + Setting.ENABLED + "$").isEmpty();
  }

  static boolean isSkipped(Configuration conf) {
    // A stream's batch holds only files that passed the filter when the stream found them.
    return SettingValues.flag(SKIP, SettingKeys.get(conf, SKIP).orElse("false"))
        || isSwitchedOff(conf)
        || (conf.getBoolean(STREAM, false) && wereListedBefore(conf));
  }

  /** Whether a stream may be looking for new files. */
  static boolean mayBeStreamsSearch(Configuration conf) {
    return conf.getBoolean(STREAM, true) && !wereListedBefore(conf);
  }

  private static boolean wereListedBefore(Configuration conf) {
    return !conf.getBoolean(GLOB_PATHS, true)
        || !conf.getBoolean(GLOB_PATHS.toLowerCase(Locale.ROOT), true);
  }

  /** Whether the filter has nothing to judge, and no delegate to ask. */
  public static boolean acceptsAll(Configuration conf) {
    return isSkipped(conf) && Setting.PATH_FILTER_DELEGATE.in(conf).isEmpty();
  }

  /** The filter that {@link Setting#PATH_FILTER_DELEGATE} names, or one that accepts everything. */
  public static PathFilter delegate(Configuration conf) {
    if (Setting.PATH_FILTER_DELEGATE.in(conf).equals(OUR_FILTER)) {
      throw SettingValues.badValue(
          Setting.PATH_FILTER_DELEGATE.key(), OUR_FILTER, "Name the job's own filter, or nothing.");
    }
    PathFilter own = filterIn(conf, Setting.PATH_FILTER_DELEGATE.key());
    Set<String> leftOut = LEFT_OUT.get();
    return leftOut == null
        ? own
        : path ->
            !FileNames.isOwn(path.getName())
                && !leftOut.contains(Locations.of(path))
                && own.accept(path);
  }

  /** The filter that a setting names, unless that is Tidemark's. */
  static PathFilter filterIn(Configuration conf, String key) {
    String name = SettingKeys.trimmed(conf, key);
    return name.isEmpty() || name.equals(OUR_FILTER)
        ? path -> true
        : instanceOf(conf, key, PathFilter.class);
  }

  /** Builds and configures the format that a wrapping format stands for. */
  public static <T> T wrappedBy(
      Object wrapper, Configuration conf, Setting<String> setting, Class<T> type) {
    String key = setting.key();
    String name = setting.in(conf);
    if (name.equals(wrapper.getClass().getName())) {
      throw SettingValues.badValue(key, name, "Name the format that does the work.");
    }
    return instanceOf(conf, key, type);
  }

  /** Builds and configures the class that a setting names. */
  public static <T> T instanceOf(Configuration conf, String key, Class<T> type) {
    String name = SettingKeys.trimmed(conf, key);
    Class<?> named = conf.getClassByNameOrNull(name);
    if (named == null || !type.isAssignableFrom(named)) {
      throw SettingValues.badValue(
          key, name, "Name a class on the classpath that is a " + type.getName() + ".");
    }
    return ReflectionUtils.newInstance(named.asSubclass(type), conf);
  }
}
