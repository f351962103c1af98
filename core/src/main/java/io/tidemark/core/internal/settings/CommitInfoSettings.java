package io.tidemark.core.internal.settings;

import static java.util.stream.Collectors.joining;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.Undoing;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.jspecify.annotations.Nullable;

/**
 * Builds a transaction's {@link CommitInfo} from its configuration. It refuses settings that
 * contradict each other, before anything is written.
 */
public final class CommitInfoSettings {
  /** The {@link IdempotencyKey#batch} of a write that a stream makes. */
  public static final String STREAM_BATCH = "tidemark.internal.stream-batch";

  private static final String APP_ID = "tidemark.internal.app-id";
  private static final String APP_NAME = "tidemark.internal.app-name";

  /**
   * A longer name of a user or application is cut and not refused, since nobody chose it for
   * Tidemark.
   */
  private static final int MAX_NAME_LENGTH = 256;

  private CommitInfoSettings() {}

  public static void nameApplication(Configuration conf, String id, String name) {
    conf.set(APP_ID, id);
    conf.set(APP_NAME, name);
  }

  public static boolean namesApplication(Configuration conf) {
    return conf.getRaw(APP_ID) != null;
  }

  /** The commit info of a write. An idempotency key belongs to the directory {@code output}. */
  public static CommitInfo commitInfo(Configuration conf, String operation, String output)
      throws IOException {
    CommitInfo.Author author =
        new CommitInfo.Author(
            brief(UserGroupInformation.getCurrentUser().getShortUserName()),
            brief(conf.getRaw(APP_ID)),
            brief(conf.getRaw(APP_NAME)));
    String metadata = Setting.USER_METADATA.in(conf).orElse("");
    IdempotencyKey key = key(conf, output).orElse(null);
    return new CommitInfo(
        operation,
        author,
        metadata,
        Undoing.NOTHING,
        key,
        null,
        publishMode(conf),
        Setting.RETAIN_HISTORY.in(conf));
  }

  /** The idempotency key of a write to {@code output}, from either of the two ways to give one. */
  public static Optional<IdempotencyKey> key(Configuration conf, String output) {
    Optional<String> key = Setting.KEY.in(conf);
    Optional<String> sequence = Setting.TXN_APP_ID.in(conf);
    if (sequence.isPresent() != SettingKeys.get(conf, Setting.TXN_VERSION.key()).isPresent()) {
      throw new IllegalArgumentException(
          "txnAppId and txnVersion (%s and %s) go together. Give both, or neither."
              .formatted(Setting.TXN_APP_ID, Setting.TXN_VERSION));
    }
    if (key.isPresent() && sequence.isPresent()) {
      throw new IllegalArgumentException(
          "A write has one key, but both %s and txnAppId are set. Unset one of them."
              .formatted(Setting.KEY));
    }
    String name = key.or(() -> sequence).orElse(null);
    if (name == null) {
      return Optional.empty();
    }
    // A blank key usually comes from a variable that is not set. Every such write would be skipped
    // as a repeat of the first.
    if (name.isBlank()) {
      Setting<?> given = key.isPresent() ? Setting.KEY : Setting.TXN_APP_ID;
      throw SettingValues.badValue(given.key(), name, "Give some text, or unset it.");
    }
    long version = Setting.TXN_VERSION.in(conf).orElse(IdempotencyKey.UNORDERED);
    String dir = Locations.relative(Locations.anchor(output), output);
    return Optional.of(new IdempotencyKey(name, version, dir, conf.get(STREAM_BATCH, "")));
  }

  /** Only a direct write can hide its files, so {@code commit} without one is refused. */
  static PublishMode publishMode(Configuration conf) {
    PublishMode asked = Setting.PUBLISH.in(conf);
    if (asked == PublishMode.COMMIT && !Setting.DIRECT_WRITE.in(conf)) {
      String key = Setting.PUBLISH.key();
      throw SettingValues.badValue(
          key,
          SettingKeys.get(conf, key).orElseThrow(),
          "It needs " + Setting.DIRECT_WRITE + ", so unset one of the two.");
    }
    return asked;
  }

  private static String brief(@Nullable String name) {
    return name == null
        ? ""
        : name.codePoints().limit(MAX_NAME_LENGTH).mapToObj(Character::toString).collect(joining());
  }
}
