package io.tidemark.it.compat;

import static io.tidemark.it.faults.TextJob.Kind.APPEND;
import static io.tidemark.it.faults.TextJob.Kind.DYNAMIC_OVERWRITE;
import static io.tidemark.it.faults.TextJob.Kind.STATIC_OVERWRITE;

import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.commit.internal.undo.Restore;
import io.tidemark.commit.internal.undo.RestorePoint;
import io.tidemark.commit.internal.undo.UndoPlan;
import io.tidemark.core.internal.Lifetimes;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.io.ForwardingFileIO;
import io.tidemark.core.internal.marker.CommitInfo;
import io.tidemark.core.internal.marker.IdempotencyKey;
import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.core.internal.marker.Undoing;
import io.tidemark.core.testing.InMemoryFileIO;
import io.tidemark.it.faults.SteppedEnvironment;
import io.tidemark.it.faults.TextJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The directories under src/test/golden: how each was made, and the rows that it holds. */
public enum Golden {
  FLAT("a", "b", "c"),
  PARTITIONED("colon", "emoji", "null", "space"),
  OVERWRITE_WITH_RETENTION("dynamic", "static"),
  ABORTED("kept"),
  OPEN_JOB("kept"),
  HIDDEN_NAMES("kept"),
  LOSING_ATTEMPT("winner"),
  KEYED("first", "second"),
  RESTORED("kept");

  /** One set for each change of the bytes, the oldest first. */
  static final List<String> SETS = List.of("v1", "v1-0.2.0", "v2", "v2-0.3.0", "v2-undo");

  private static final String TABLE = "mem://b/t";

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  final List<String> rows;

  Golden(String... rows) {
    this.rows = List.of(rows);
  }

  /** Writes the directories that do not exist yet. One that does is never changed. */
  public static void main(String[] arguments) throws IOException {
    for (Golden golden : values()) {
      if (!Files.exists(golden.directory())) {
        for (Map.Entry<String, String> file : golden.writeToday().entrySet()) {
          Path path = golden.directory().resolve(file.getKey());
          Files.createDirectories(path.getParent());
          Files.writeString(path, file.getValue(), StandardOpenOption.CREATE_NEW);
        }
      }
    }
  }

  /** As today's writer makes it. */
  Path directory() {
    return directory(SETS.get(SETS.size() - 1));
  }

  Path directory(String set) {
    return Programs.PROJECT.resolve(
        "integration-tests/src/test/golden/" + set + "/" + name().toLowerCase(Locale.ROOT));
  }

  /** Runs the jobs with today's writer, and returns the text of each file by its relative name. */
  Map<String, String> writeToday() throws IOException {
    SteppedEnvironment time = new SteppedEnvironment(name().hashCode(), 1_700_000_000_000L);
    InMemoryFileIO io = new InMemoryFileIO(time::wallMs);
    Storage storage = new Storage(io, time);
    Duration retention =
        Duration.ofHours(this == OVERWRITE_WITH_RETENTION || this == RESTORED ? 48 : 0);
    if (this == KEYED) {
      runKeyed(TextJob.context(storage, retention));
    } else if (this == RESTORED) {
      runRestore(TextJob.context(storage, retention), time);
    } else if (this == HIDDEN_NAMES) {
      runHiding(TextJob.context(new Storage(new WithRename(io), time), retention));
    } else {
      run((kind, output) -> new TextJob(TextJob.context(storage, retention), TABLE + output, kind));
    }
    Map<String, String> files = new TreeMap<>();
    io.locations().forEach(file -> files.put(Locations.relative(TABLE, file), io.text(file)));
    return files;
  }

  /** Whether that set has it. */
  boolean isIn(String set) {
    if (this == RESTORED) {
      return SETS.indexOf(set) >= SETS.indexOf("v2-undo");
    }
    if (this == HIDDEN_NAMES) {
      return SETS.indexOf(set) >= SETS.indexOf("v2-0.3.0");
    }
    return this != KEYED || !set.startsWith("v1");
  }

  private static void runKeyed(WriteContext context) throws IOException {
    CommitInfo commitInfo =
        new CommitInfo(
            "append",
            new CommitInfo.Author("etl", "app-1", "daily"),
            "a note",
            Undoing.NOTHING,
            null,
            null,
            PublishMode.WRITE,
            Lifetimes.HISTORY);
    new TextJob(
            context,
            TABLE,
            APPEND,
            commitInfo.withKey(new IdempotencyKey("2026-03-01", IdempotencyKey.UNORDERED, "")))
        .write("p=1", "first")
        .commit();
    new TextJob(
            context,
            TABLE + "/p=2",
            APPEND,
            commitInfo.withKey(new IdempotencyKey("stream", 7, "p=2")))
        .write("", "second")
        .commit();
  }

  private static void runRestore(WriteContext context, SteppedEnvironment time) throws IOException {
    new TextJob(context, TABLE, APPEND).write("p=1", "kept").commit();
    time.sleep(Duration.ofSeconds(2));
    RestorePoint point = new RestorePoint.At(Instant.ofEpochMilli(time.wallMs()));
    for (int version = 1; version <= 2; version++) {
      time.sleep(Duration.ofSeconds(2));
      new TextJob(
              context,
              TABLE,
              STATIC_OVERWRITE,
              CommitInfo.NONE.withKey(new IdempotencyKey("load", version, "")))
          .write("p=2", "undone")
          .commit();
    }
    Restore.of(context.storage(), TABLE, point)
        .undo(context, CommitInfo.NONE, UndoPlan::withoutCatalog);
  }

  private static void runHiding(WriteContext context) throws IOException {
    CommitInfo commitInfo = CommitInfo.NONE.withPublish(PublishMode.AUTO);
    new TextJob(context, TABLE, APPEND, commitInfo).write("p=1", "kept").commit();
    new TextJob(context, TABLE, STATIC_OVERWRITE, commitInfo)
        .write("p=1", "open")
        .write("p=2", "open");
  }

  private static final class WithRename extends ForwardingFileIO {
    WithRename(InMemoryFileIO io) {
      super(io);
    }

    @Override
    public boolean hasCheapRename(String directory) {
      return true;
    }

    @Override
    public void rename(String file, String location) throws IOException {
      copy(stat(file).orElseThrow(), location);
      deleteFile(file);
    }
  }

  private interface Jobs {
    TextJob begin(TextJob.Kind kind, String output) throws IOException;
  }

  private void run(Jobs jobs) throws IOException {
    TextJob first = jobs.begin(APPEND, "");
    switch (this) {
      case FLAT -> {
        first.write("", "a").write("", "b").commit();
        jobs.begin(APPEND, "").write("", "c").commit();
      }
      case PARTITIONED -> {
        first.write("p=a b/q=100%25", "space").write("p=12%3A30/q=1", "colon");
        first.write("p=\u6F6E\uD83C\uDF0A/q=1", "emoji").commit();
        jobs.begin(APPEND, "/p=__HIVE_DEFAULT_PARTITION__").write("q=1", "null").commit();
      }
      case OVERWRITE_WITH_RETENTION -> {
        first.write("p=1", "replaced").write("p=3", "emptied").commit();
        jobs.begin(STATIC_OVERWRITE, "").write("p=1", "static").write("p=2", "replaced").commit();
        jobs.begin(DYNAMIC_OVERWRITE, "").write("p=2", "dynamic").commit();
      }
      case ABORTED -> {
        first.write("p=1", "kept").commit();
        jobs.begin(STATIC_OVERWRITE, "")
            .write("p=1", "deleted")
            .abort()
            .writeAndLose("p=1", "late");
      }
      case OPEN_JOB -> {
        first.write("p=1", "kept").commit();
        jobs.begin(STATIC_OVERWRITE, "").write("p=1", "open").write("p=2", "open");
      }
      case LOSING_ATTEMPT -> first.write("p=1", "winner").commit().writeAndLose("p=1", "loser");
      case KEYED, HIDDEN_NAMES, RESTORED -> throw new IllegalStateException("Its jobs have labels");
    }
  }
}
