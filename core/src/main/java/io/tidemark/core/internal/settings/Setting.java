package io.tidemark.core.internal.settings;

import static io.tidemark.core.internal.settings.Setting.Scope.HADOOP_JOB;
import static io.tidemark.core.internal.settings.Setting.Scope.ONE_WRITE;
import static io.tidemark.core.internal.settings.Setting.Scope.READER;
import static io.tidemark.core.internal.settings.Setting.Scope.SESSION;
import static io.tidemark.core.internal.settings.Setting.Scope.WRITER;

import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.WriteMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;

/**
 * The table of Tidemark's settings. Each row gives a key, its default, its parser and its scope.
 *
 * <p>To add a setting, add a row here and one to docs/reference/settings.md. {@code ManualTest}
 * compares the two. The row alone makes the key work in every spelling and every place, and gets a
 * misspelt key its warning. Read the value with {@link #in}. A setting that the commit itself needs
 * also gets a field in {@link WriterSettings}.
 *
 * @param <T> the type of the parsed value
 */
public final class Setting<T> {
  /**
   * What reads a setting. A setting that is given where nothing reads it is refused or warned of.
   */
  public enum Scope {
    /** A whole Spark session. A table or a statement cannot have the setting. */
    SESSION,
    /** Readers, and writers as far as they read. */
    READER,
    /** Writers and vacuums. */
    WRITER,
    /** A single write, so the setting is never stored with a table. */
    ONE_WRITE,
    /** MapReduce and RDD jobs only. */
    HADOOP_JOB
  }

  /** Each row adds itself, so this field must come before the rows. */
  private static final List<Setting<?>> ALL = new ArrayList<>();

  public static final Setting<Duration> RETAIN_REPLACED =
      row("tidemark.retain-replaced", "0", SettingValues::duration, WRITER);
  public static final Setting<Boolean> AUTO_VACUUM =
      row("tidemark.vacuum.auto", "true", SettingValues::flag, WRITER);
  public static final Setting<Duration> VACUUM_HORIZON =
      row("tidemark.vacuum.horizon", "1h", SettingValues::duration, WRITER);
  public static final Setting<Boolean> DIRECT_WRITE =
      row("tidemark.direct-write", "true", SettingValues::flag, WRITER);
  public static final Setting<PublishMode> PUBLISH =
      row("tidemark.publish", "auto", SettingValues::publishMode, WRITER);
  public static final Setting<Boolean> SMALL_FILES_THROUGH_DRIVER =
      row("tidemark.small-files-through-driver", "true", SettingValues::flag, WRITER);
  public static final Setting<Duration> RETAIN_HISTORY =
      row("tidemark.retain-history", "30d", SettingValues::history, WRITER);
  public static final Setting<Boolean> CONFLICT_CHECK =
      row("tidemark.conflict-check", "true", SettingValues::flag, WRITER);
  public static final Setting<Boolean> SCHEMA_CHECK =
      row("tidemark.schema-check", "true", SettingValues::flag, WRITER);
  public static final Setting<Long> OPTIMIZE_FILE_SIZE =
      row("tidemark.optimize.file-size", "128m", SettingValues::fileSize, WRITER);
  public static final Setting<Optional<String>> KEY = literal("tidemark.key", 1024);
  public static final Setting<Optional<String>> TXN_APP_ID = literal("tidemark.txn-app-id", 1024);
  public static final Setting<Optional<Long>> TXN_VERSION =
      optional("tidemark.txn-version", SettingValues::version, ONE_WRITE);
  public static final Setting<Optional<String>> USER_METADATA =
      literal("tidemark.user-metadata", 4096);
  public static final Setting<Boolean> AUTO_INDEX =
      row("tidemark.index.auto", "false", SettingValues::flag, WRITER);
  public static final Setting<String> IO_IMPL =
      row("tidemark.io-impl", "io.tidemark.core.HadoopFileIO", SettingValues::className, READER);
  public static final Setting<String> PATH_FILTER_DELEGATE =
      row("tidemark.path-filter.delegate", "", SettingValues::className, READER);
  public static final Setting<Boolean> STREAM_READ_MERGED =
      row("tidemark.stream.read-merged", "false", SettingValues::flag, READER);
  public static final Setting<Optional<WriteMode>> MODE =
      row("tidemark.mode", "", SettingValues::writeMode, HADOOP_JOB);
  public static final Setting<String> OUTPUT_FORMAT_DELEGATE =
      row("tidemark.output-format.delegate", "", SettingValues::className, HADOOP_JOB);
  public static final Setting<String> INPUT_FORMAT_DELEGATE =
      row("tidemark.input-format.delegate", "", SettingValues::className, HADOOP_JOB);
  public static final Setting<Boolean> ENABLED =
      row("tidemark.enabled", "true", SettingValues::flag, SESSION);

  /** The keys below this prefix have no rows. They are handed to the class in {@link #IO_IMPL}. */
  public static final String IO_PROPERTY_PREFIX = "tidemark.io.";

  private final String key;
  private final String defaultText;
  private final Scope scope;
  private final Function<Configuration, T> reader;

  private Setting(String key, String defaultText, Scope scope, Function<Configuration, T> reader) {
    this.key = key;
    this.defaultText = defaultText;
    this.scope = scope;
    this.reader = reader;
    ALL.add(this);
  }

  /** A setting with a default. The parser is given the key, for its errors, and the text. */
  private static <T> Setting<T> row(
      String key, String defaultText, BiFunction<String, String, T> parser, Scope scope) {
    return new Setting<>(
        key,
        defaultText,
        scope,
        conf -> parser.apply(key, SettingKeys.get(conf, key).orElse(defaultText)));
  }

  /** A setting without a default. */
  private static <T> Setting<Optional<T>> optional(
      String key, BiFunction<String, String, T> parser, Scope scope) {
    return new Setting<>(
        key, "", scope, conf -> SettingKeys.get(conf, key).map(text -> parser.apply(key, text)));
  }

  /** A user's own text for one write, in which Hadoop must not expand {@code ${name}}. */
  private static Setting<Optional<String>> literal(String key, int maxLength) {
    return new Setting<>(
        key,
        "",
        ONE_WRITE,
        conf -> SettingKeys.raw(conf, key).map(text -> SettingValues.text(key, text, maxLength)));
  }

  public static List<Setting<?>> all() {
    return Collections.unmodifiableList(ALL);
  }

  /** Whether a plain key is that of a setting with one of these scopes. */
  public static boolean hasScope(String key, Scope... scopes) {
    return ALL.stream()
        .anyMatch(each -> each.key.equals(key) && List.of(scopes).contains(each.scope));
  }

  /** The plain spelling of the key. */
  public String key() {
    return key;
  }

  /** The default as a user would write it, or an empty string if there is none. */
  public String defaultText() {
    return defaultText;
  }

  /**
   * The value in a configuration, under any spelling of the key, or else the default.
   *
   * @throws IllegalArgumentException for a bad value, with the key and the remedy
   */
  public T in(Configuration conf) {
    return reader.apply(conf);
  }

  /** Parses a value that was given outside a Hadoop configuration, as {@link #in} would. */
  public T parse(String text) {
    Configuration alone = new Configuration(false);
    alone.set(key, text);
    return in(alone);
  }

  /** The key, so that a message can name the setting. */
  @Override
  public String toString() {
    return key;
  }
}
