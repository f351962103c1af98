package io.tidemark.spark.internal.source;

import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.marker.OriginNames;
import io.tidemark.read.internal.listing.Glob;
import io.tidemark.read.internal.listing.ListingOptions;
import io.tidemark.spark.internal.listing.PathSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.GlobExpander;
import org.apache.hadoop.fs.GlobFilter;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A stream's {@code pathGlobFilter}, and the last level of a glob that is its path.
 *
 * <p>A rewritten file has a new name, which such a filter may leave out although it holds rows that
 * the stream wants. So Spark gets filters that also take every rewritten file with the same
 * extension, and {@link BatchPlanner} judges the rows in those by the names of their origins.
 */
final class NameFilter {
  private static final String GLOB_FILTER = "pathGlobFilter";
  private static final String PATH = "path";
  private static final Pattern EXTENSION = Pattern.compile("\\.(?!c[0-9]{3})[A-Za-z][A-Za-z0-9]*$");
  private static final ListingOptions EVERYTHING =
      new ListingOptions(true, true, name -> false, id -> true);

  private final Map<String, String> widened = new HashMap<>();
  private final List<Predicate<String>> exclusions = new ArrayList<>();
  private final boolean cleansSource;

  NameFilter(CaseInsensitiveStringMap options, Configuration conf) throws IOException {
    this.cleansSource = !options.getOrDefault("cleanSource", "off").equalsIgnoreCase("off");
    String filter = options.getOrDefault(GLOB_FILTER, "*");
    if (!widenName(filter).equals(filter)) {
      widened.put(GLOB_FILTER, widenName(filter));
      GlobFilter narrow = new GlobFilter(filter);
      exclusions.add(location -> !narrow.accept(new Path(location)));
    }
    String path = options.getOrDefault(PATH, "");
    if (PathSource.hasWildcard(path)) {
      String pattern = Locations.qualify(new Path(path), conf);
      String wider = widenPath(pattern);
      if (!wider.equals(pattern)) {
        widened.put(PATH, wider);
        List<Glob> narrow = Glob.parse(pattern);

        exclusions.add(location -> !matches(narrow, location));
      }
    }
  }

  /**
   * The options to change in Spark's source. There are none if no rewritten name can be left out.
   */
  Map<String, String> widenedOptions() {
    return widened;
  }

  /** Whether the user's filters leave out a file of a directory that the stream reads. */
  boolean leavesOut(String location) {
    return exclusions.stream().anyMatch(exclusion -> exclusion.test(location));
  }

  /** Spark would delete or move a batch's file whole, with any rows that the filter leaves out. */
  void requireNoCleaning(String location) {
    if (cleansSource) {
      throw stop(
          location,
          "cleanSource would take that file away with rows that the stream may not have read. Turn cleanSource off, or");
    }
  }

  /** For a file that the filter leaves out, and whose rows have no lineage. */
  static IllegalStateException stopWithoutLineage(String location) {
    return stop(
        location,
        "Nothing says which files its rows came from, so the stream might miss some. To go on,");
  }

  private static IllegalStateException stop(String location, String cause) {
    return new IllegalStateException(
        Text.format(
            "Rows have moved into %s, a name that this stream's glob or pathGlobFilter leaves out. %s filter by the extension alone, as in *.json, and keep files that the stream must not read in another directory.",
            location, cause));
  }

  private static boolean matches(List<Glob> globs, String location) {
    return globs.stream().anyMatch(glob -> glob.matchOf(location, EVERYTHING) != null);
  }

  /** Braces may hold slashes, and then each alternative has a last level of its own. */
  private static String widenPath(String pattern) throws IOException {
    int start =
        pattern.lastIndexOf('/', pattern.contains("{") ? pattern.indexOf('{') : pattern.length())
            + 1;
    List<String> narrow = GlobExpander.expand(pattern.substring(start));
    List<String> wide = new ArrayList<>();
    for (String each : narrow) {
      int name = each.lastIndexOf('/') + 1;
      // Such a level names partitions, and not files.
      boolean isPartition = each.indexOf('=', name) >= 0 && extensionOf(each).isEmpty();
      wide.add(isPartition ? each : each.substring(0, name) + widenName(each.substring(name)));
    }
    return wide.equals(narrow)
        ? pattern
        : pattern.substring(0, start)
            + (wide.size() == 1 ? wide.get(0) : "{" + String.join(",", wide) + "}");
  }

  /** A rewritten file keeps the extension of the files that it replaces. */
  private static String widenName(String glob) {
    String extension = extensionOf(glob);
    if (glob.equals("*" + extension)) {
      return glob;
    }
    // Within braces, a comma of the user's would end an alternative.
    StringBuilder wide = new StringBuilder("{");
    for (int at = 0, depth = 0; at < glob.length(); at++) {
      char next = glob.charAt(at);
      if (next == '\\' && at + 1 < glob.length()) {
        wide.append(next).append(glob.charAt(++at));
      } else {
        depth += next == '{' ? 1 : 0;
        depth -= next == '}' ? 1 : 0;
        wide.append(next == ',' && depth == 0 ? "\\," : String.valueOf(next));
      }
    }
    return wide + "," + OriginNames.GLOB_OF_OLD_ROWS + extension + "}";
  }

  private static String extensionOf(String glob) {
    Matcher extension = EXTENSION.matcher(glob);
    return extension.find() ? extension.group() : "";
  }
}
