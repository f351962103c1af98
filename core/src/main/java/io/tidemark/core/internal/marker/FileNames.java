package io.tidemark.core.internal.marker;

import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of markers and data files, as docs/format.md defines them. Every other class builds and
 * parses those names through this one, except the stores for their scratch files and {@code
 * KeyClaim} for claims.
 */
public final class FileNames {
  public static final String SUCCESS = "_SUCCESS";

  /** The id in the name of a scratch file. No transaction has it. */
  public static final String NO_JOB = "0";

  /** Where an overwrite keeps a directory's {@code _SUCCESS} until it has ended. */
  public static final String HELD_SUCCESS = "_held_SUCCESS";

  /** Holds what outlives the markers. */
  public static final String OWN_DIRECTORY = "_tidemark";

  /** Holds the history of a root's retired transactions. */
  public static final String ARCHIVE = "_tidemark_history";

  /** Holds a root's Iceberg index. */
  public static final String INDEX = "_iceberg";

  /** What the names of scratch files, claims and locks begin with. */
  public static final String STAGED = "_staged_";

  private static final String STARTED = "_started_";
  private static final String CLEARED = "_cleared_";
  private static final String WITNESS = "_witness_";
  private static final String COMMITTED = "_committed_";

  private static final String CATALOG_LOCK = "_catalog_";
  private static final String PENDING = "_data_";
  private static final String SUMMARY = STAGED + NO_JOB + "_summary_";
  private static final String VACUUM_NOTE = "vacuum";
  private static final String ID_TAG = "-tid-";
  private static final String MERGED = "-merged";
  private static final String REWRITTEN = "-rewritten";
  private static final String UUID = "\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";
  private static final Pattern FULL_TAG = Pattern.compile(ID_TAG + "[0-9]+-" + UUID);
  private static final Pattern ATTEMPT = Pattern.compile("[0-9]+-(" + UUID + ")(?:-([0-9]+))?");
  private static final Pattern WHOLE_TAG =
      Pattern.compile(
          "(?:-from\\p{XDigit}{16})?(?:"
              + MERGED
              + "|"
              + REWRITTEN
              + ")?"
              + FULL_TAG.pattern()
              + "(?:-[0-9a-z]+)?");
  private static final Pattern BUCKET_AND_EXTENSIONS =
      Pattern.compile("(?s)(?:_[0-9]+|-c[0-9]{3})?(?:\\..*)?$");
  private static final Pattern SPARK_NAME = Pattern.compile("part-[0-9]+-" + UUID);

  /** What tells one task attempt's files from another's. The number may be empty. */
  record Attempt(String uuid, String number, String rest) {
    /** What follows the number, without its digits. */
    String shape() {
      return rest.replaceAll("[0-9]+", "0");
    }
  }

  private FileNames() {}

  public static String started(String id) {
    return STARTED + id;
  }

  public static String committed(String id) {
    return COMMITTED + id;
  }

  /**
   * An empty file which says that the files that a transaction removed from its directory are
   * deleted.
   */
  public static String cleared(String id) {
    return CLEARED + id;
  }

  /**
   * An empty file which says that a transaction has committed, in case somebody deletes its record.
   */
  public static String witness(String id) {
    return WITNESS + id;
  }

  /** What the names of a transaction's scratch files begin with. */
  public static String stagedPrefix(String id) {
    return STAGED + id + "_";
  }

  /** A scratch file that belongs to no transaction. */
  public static String scratch(String random) {
    return STAGED + NO_JOB + "_" + random;
  }

  /** A {@link RecordSummary} of the records up to a time. */
  public static String summary(long newestMs) {
    return SUMMARY + newestMs;
  }

  /** The time in the name of a summary. */
  public static OptionalLong summaryMs(String name) {
    return name.startsWith(SUMMARY)
            && name.length() < SUMMARY.length() + 18
            && isDigits(name, SUMMARY.length(), name.length())
        ? OptionalLong.of(Long.parseLong(name.substring(SUMMARY.length())))
        : OptionalLong.empty();
  }

  /** A catalog lock. While one exists, a commit's change to the catalog may be unfinished. */
  public static String catalogLock(String id, int number) {
    return STAGED + id + CATALOG_LOCK + number;
  }

  /** Says that the catalog has followed a commit, so that its locks no longer keep its record. */
  public static String cataloged(String id) {
    return stagedPrefix(id) + "cataloged";
  }

  public static boolean isCatalogLock(String name) {
    return isStaged(name)
        && name.startsWith(CATALOG_LOCK, STAGED.length() + stagedId(name).length());
  }

  /**
   * The hidden name of a data file that shows only at its commit. It has no dot, so no {@code
   * *.parquet} finds it, and no {@code =}, which would make Spark read it.
   */
  public static String pending(String id, String name) {
    return STAGED + id + PENDING + name.replace("~", "~0").replace(".", "~1").replace("=", "~2");
  }

  public static boolean isPending(String name) {
    return isStaged(name) && name.startsWith(PENDING, STAGED.length() + stagedId(name).length());
  }

  public static boolean isStarted(String name) {
    return name.startsWith(STARTED) && isDigits(name, STARTED.length(), name.length());
  }

  public static boolean isCommitted(String name) {
    int digits =
        COMMITTED.length()
            + (name.startsWith(VACUUM_NOTE, COMMITTED.length()) ? VACUUM_NOTE.length() : 0);
    return name.startsWith(COMMITTED) && isDigits(name, digits, name.length());
  }

  public static boolean isMarker(String name) {
    return isStarted(name) || isCommitted(name);
  }

  /** Whether this is {@code _staged_<id>_<random>}, left by a crash while writing a marker. */
  public static boolean isStaged(String name) {
    return name.startsWith(STAGED)
        && isDigits(name, STAGED.length(), name.indexOf('_', STAGED.length()));
  }

  public static boolean isCleared(String name) {
    return name.startsWith(CLEARED) && isDigits(name, CLEARED.length(), name.length());
  }

  public static boolean isWitness(String name) {
    return name.startsWith(WITNESS) && isDigits(name, WITNESS.length(), name.length());
  }

  /** Whether this is a {@code _staged_}, a {@code _cleared_} or a {@code _witness_}. */
  public static boolean isSideFile(String name) {
    return isStaged(name) || isCleared(name) || isWitness(name);
  }

  /** Whether this is a file of Tidemark's that does not decide a transaction's outcome. */
  public static boolean isAuxiliary(String name) {
    return isSideFile(name) || name.equals(HELD_SUCCESS);
  }

  /** Whether only Tidemark gives this name to a file or a directory. */
  public static boolean isOwn(String name) {
    return isMarker(name)
        || isAuxiliary(name)
        || List.of(OWN_DIRECTORY, ARCHIVE, INDEX).contains(name);
  }

  /** The id in the name of a {@linkplain #isSideFile side file}. */
  public static String stagedId(String name) {
    return isStaged(name)
        ? name.substring(STAGED.length(), name.indexOf('_', STAGED.length()))
        : name.substring(name.lastIndexOf('_') + 1);
  }

  /** The id of a marker. That of a foreign vacuum's note keeps its {@code vacuum} prefix. */
  public static String markerId(String name) {
    return name.substring(name.startsWith(STARTED) ? STARTED.length() : COMMITTED.length());
  }

  public static boolean isVacuumNote(String id) {
    return id.startsWith(VACUUM_NOTE);
  }

  public static boolean isId(String text) {
    return isDigits(text, 0, text.length());
  }

  /** What a task attempt puts in the name of each of its files, before the engine's suffix. */
  public static String tag(String id, String uuid, String attempt) {
    return ID_TAG + id + "-" + uuid + "-" + attempt;
  }

  /** The tag of a file that holds only rows of files which it replaces. */
  public static String merged(String tag) {
    return MERGED + tag;
  }

  public static boolean isMerged(String name) {
    return beforeTag(name).endsWith(MERGED + ID_TAG);
  }

  /** The tag of a file that may hold rows which were in any other file of its table. */
  public static String rewritten(String tag) {
    return REWRITTEN + tag;
  }

  public static boolean isRewritten(String name) {
    return beforeTag(name).endsWith(REWRITTEN + ID_TAG);
  }

  /** The id in a data file's name. The last tag counts: a job may name output after its input. */
  public static @Nullable String dataFileId(String name) {
    int from = idIndex(name);
    return from < 0 ? null : name.substring(from, name.indexOf('-', from));
  }

  /** The task attempt in a data file's name, or null if no UUID follows the id. */
  static @Nullable Attempt attemptOf(String name) {
    int from = idIndex(name);
    Matcher tag = ATTEMPT.matcher(name);
    return from >= 0 && tag.region(from, name.length()).lookingAt()
        ? new Attempt(
            tag.group(1), Objects.requireNonNullElse(tag.group(2), ""), name.substring(tag.end()))
        : null;
  }

  private static int idIndex(String name) {
    for (int at = name.lastIndexOf(ID_TAG); at >= 0; at = name.lastIndexOf(ID_TAG, at - 1)) {
      int from = at + ID_TAG.length();
      if (isDigits(name, from, name.indexOf('-', from))) {
        return from;
      }
    }
    return -1;
  }

  /**
   * Whether a later job might give a file this same name. False for Spark's and Tidemark's random
   * names.
   */
  public static boolean mayRecur(String name) {
    return !hasFullTag(name) && !SPARK_NAME.matcher(name).find();
  }

  /** A data file's name up to the first dot after its tag, so without its extensions. */
  static String stem(String name) {
    int dot = name.indexOf('.', name.lastIndexOf(ID_TAG));
    return dot < 0 ? name : name.substring(0, dot);
  }

  /** What precedes a data file's tag, which all attempts of a task share. */
  public static String beforeTag(String name) {
    return name.substring(0, Math.max(0, idIndex(name)));
  }

  /**
   * The name for a copy of a file: its own tag gives way to this one, before any bucket and
   * extension.
   */
  public static String retagged(String name, String tag) {
    String bare = untagged(name);
    Matcher suffix = BUCKET_AND_EXTENSIONS.matcher(bare);
    int at = suffix.find(Math.max(0, idIndex(bare))) ? suffix.start() : bare.length();
    return bare.substring(0, at) + tag + bare.substring(at);
  }

  static String untagged(String name) {
    return WHOLE_TAG.matcher(name).replaceAll("");
  }

  /** Whether a name holds an id and a UUID, as no name does by chance. */
  public static boolean hasFullTag(String name) {
    return FULL_TAG.matcher(name).find();
  }

  /** Whether a name stays in its directory. */
  public static boolean isPlainName(String name) {
    return !name.isEmpty()
        && !name.equals(".")
        && !name.equals("..")
        && name.indexOf('/') < 0
        && name.indexOf('\0') < 0;
  }

  /** Whether a path leads downwards only. The empty path does. */
  public static boolean isPlainPath(String path) {
    return path.isEmpty() || Stream.of(path.split("/", -1)).allMatch(FileNames::isPlainName);
  }

  private static boolean isDigits(String text, int from, int to) {
    for (int i = from; i < to; i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return from < to;
  }
}
