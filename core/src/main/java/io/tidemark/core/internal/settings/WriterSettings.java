package io.tidemark.core.internal.settings;

import io.tidemark.core.internal.Lifetimes;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** The settings that a transaction needs, parsed before anything is written. */
public record WriterSettings(
    Duration retainReplaced,
    boolean autoVacuum,
    Duration vacuumHorizon,
    boolean directWrite,
    boolean successMarker,
    boolean conflictCheck)
    implements Serializable {
  private static final String SUCCESS_MARKER = "mapreduce.fileoutputcommitter.marksuccessfuljobs";

  public static final WriterSettings DEFAULTS = from(new Configuration(false));

  public static WriterSettings from(Configuration conf) {
    SettingKeys.warnOfIgnored(conf);
    // The commit info carries these two, but a bad value must fail here too.
    CommitInfoSettings.publishMode(conf);
    Setting.RETAIN_HISTORY.in(conf);
    return new WriterSettings(
        Setting.RETAIN_REPLACED.in(conf),
        Setting.AUTO_VACUUM.in(conf),
        Setting.VACUUM_HORIZON.in(conf),
        Setting.DIRECT_WRITE.in(conf),
        SettingValues.flag(SUCCESS_MARKER, conf.get(SUCCESS_MARKER, "true")),
        Setting.CONFLICT_CHECK.in(conf));
  }

  /** How long the record of a commit with these settings stays, at least. */
  public Duration recordLifetime() {
    return Collections.max(List.of(Lifetimes.COMMIT_RECORD, retainReplaced));
  }

  public WriterSettings retaining(Duration time) {
    return new WriterSettings(
        time, autoVacuum, vacuumHorizon, directWrite, successMarker, conflictCheck);
  }

  public WriterSettings withoutSuccessMarker() {
    return new WriterSettings(
        retainReplaced, autoVacuum, vacuumHorizon, directWrite, false, conflictCheck);
  }
}
