package io.tidemark.examples;

import io.tidemark.table.TidemarkTable;
import io.tidemark.vacuum.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.SparkSession;

/** Loads a CSV file, crashes an overwrite, reads, vacuums, and overwrites for real. */
public final class Quickstart {
  private static final int MAX_LINES = 24;

  private Quickstart() {}

  public static void main(String[] args) {
    try {
      run(Arguments.parse(args));
    } catch (Throwable e) {
      System.err.println("quickstart: " + printable(describe(e)));
      System.exit(1);
    }
    System.exit(0);
  }

  private static void run(Arguments arguments) throws IOException, InterruptedException {
    CsvInput input = new CsvInput(arguments.input());
    Path scratch = Files.createTempDirectory("tidemark-scratch-").toAbsolutePath();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtil.fullyDelete(scratch.toFile())));
    input.copyTo(scratch.resolve(Dataflow.INPUT));

    Configuration conf = new Configuration();
    Map<String, String> settings = StoreSettings.of(arguments.definitions());
    settings.forEach(conf::set);
    OutputDirectory output =
        new OutputDirectory(
            arguments.output().isPresent()
                ? arguments.output().get()
                : "file:" + Files.createTempDirectory("tidemark-quickstart-").toAbsolutePath(),
            conf);
    output.requireOwn();

    Columns columns = input.columns();
    String partitionColumn = columns.partitionColumn().orElseGet(() -> columns.claim("part"));
    say("Read " + input.summary() + ".");
    demonstrate(
        new Dataflow(
            scratch.toString(),
            columns.names(),
            partitionColumn,
            columns.claim("load"),
            output.location(),
            settings),
        output);
  }

  private static void demonstrate(Dataflow flow, OutputDirectory output)
      throws IOException, InterruptedException {
    step("1. Spark writes them as load 1, partitioned by " + flow.partitionColumn() + ".");
    say("   Then it overwrites them with load 2, and its JVM is killed halfway.");
    SparkSession stock;
    try (CrashingApplication application = new CrashingApplication(flow)) {
      stock = flow.startSparkWithoutTidemark();
      stock.sql("SELECT 1").collect(); // Warms up while the other works.
      application.awaitCrash();
    }
    output.claim(output.files());

    step("2. A Spark without Tidemark still gets " + flow.whatReadersGet(stock) + ".");
    stock.stop();
    SparkSession spark = flow.startSpark();
    say("   A Spark with Tidemark gets " + flow.whatReadersGet(spark) + ".");

    step("3. A vacuum that retains nothing aborts the dead job and deletes its files.");
    Result vacuumed =
        TidemarkTable.of(flow.output(), spark.sparkContext().hadoopConfiguration())
            .vacuum()
            .retain(Duration.ZERO)
            .execute();
    list(vacuumed.files().stream().map(file -> deletion(file, output)).toList());
    if (vacuumed.files().isEmpty()) {
      say("   It had left none: on S3, small files wait in memory for the commit.");
    }

    flow.overwrite(flow.load(spark, 2));
    SortedMap<String, Long> files = output.files();
    output.claim(files);
    step(
        "4. The overwrite runs again and commits. Readers get " + flow.whatReadersGet(spark) + ".");

    step("The directory holds plain Parquet files and small markers. No data was copied.");
    list(List.copyOf(files.keySet()));
    step("Next: bin/tidemark status " + shellWord(flow.output().replaceFirst("^file:", "")));
    spark.stop();
  }

  private static String deletion(Result.DeletedFile file, OutputDirectory output) {
    String reason = file.reason().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return "deleted %s (%s)".formatted(output.relative(file.location()), reason);
  }

  private static void list(List<String> lines) {
    // Ids are long, and their first digits are enough to tell them apart.
    lines.stream()
        .limit(MAX_LINES)
        .map(
            line ->
                line.replaceAll(
                    "(_started_|_committed_|_witness_|_staged_|-tid-)([0-9]{4})[-0-9a-f]+\\.?",
                    "$1$2..."))
        .forEach(line -> say("   " + line));
    if (lines.size() > MAX_LINES) {
      say("   and " + (lines.size() - MAX_LINES) + " more");
    }
  }

  private static String shellWord(String text) {
    return text.matches("[\\w/:.=-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  private static void step(String line) {
    say("");
    say(line);
  }

  private static void say(String line) {
    System.out.println(printable(line));
  }

  static String describe(Throwable failure) {
    if (failure instanceof OutOfMemoryError) {
      return "Out of memory. Give a smaller file, or allow more, as in TIDEMARK_OPTS=-Xmx8g.";
    }
    // The message of a subclass, such as UnknownHostException, may be only a name.
    return failure.getClass() == IOException.class || failure instanceof IllegalArgumentException
        ? String.valueOf(failure.getMessage())
        : failure.toString();
  }

  /** Spells out the characters that a terminal would act on or hide. */
  private static String printable(String text) {
    return Pattern.compile("[\\p{Cc}\\p{Cf}]")
        .matcher(text)
        .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
  }
}
