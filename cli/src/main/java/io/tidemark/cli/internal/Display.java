package io.tidemark.cli.internal;

import io.tidemark.core.internal.Locations;
import io.tidemark.table.FileCount;
import io.tidemark.table.TransactionStatus;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Numbers and names as people read them. */
public final class Display {
  private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private Display() {}

  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  public static String bytes(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, unit), UNITS.get(unit - 1));
  }

  public static String age(long ms) {
    Duration age = Duration.ofMillis(ms);
    if (age.toMinutes() < 2) {
      return age.toSeconds() + " s";
    }
    if (age.toHours() < 2) {
      return age.toMinutes() + " min";
    }
    return age.toDays() < 2 ? age.toHours() + " h" : age.toDays() + " d";
  }

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** Such as "3 files (2.0 KiB)". */
  public static String files(FileCount count) {
    return count(count.files(), "file") + " (" + bytes(count.bytes()) + ")";
  }

  /** Such as "in sales/eu ", for a transaction of a table below the directory. Otherwise empty. */
  public static String where(TransactionStatus transaction, String directory) {
    String root = transaction.root();
    return !directory.equals(root) && Locations.isWithin(root, directory)
        ? "in " + Locations.relative(directory, root) + "  "
        : "";
  }
}
