package io.tidemark.it.readers;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Gate;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Rows;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** A process that reads over and over, and prints each result that it has not had before. */
final class Poller implements AutoCloseable {
  private final java.nio.file.Path stop = Scratch.newDirectory("poller").resolve("stop");
  private final ChildProcess process;

  /** Returns after its first read. */
  private Poller(Function<String, ChildProcess> start) {
    process = start.apply(stop.toString());
    awaitRead();
  }

  /** {@code ways} names some of those in poll.py, with commas. */
  static Poller inPython(String ways, List<TestDir> dirs) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                ways,
                Minio.proxy().endpoint().toString(),
                Minio.REGION,
                Minio.ACCESS_KEY,
                Minio.SECRET_KEY));
    for (TestDir dir : dirs) {
      arguments.add(
          dir.location().startsWith("hdfs:") ? HdfsGateway.locationOf(dir) : dir.location());
    }
    return new Poller(
        stop ->
            Python.start(
                "poll.py",
                Stream.concat(Stream.of(stop), arguments.stream()).toArray(String[]::new)));
  }

  /** In a JVM of its own, in which no part of Tidemark runs. */
  static Poller inStockSpark(List<TestDir> dirs) {
    return new Poller(
        stop -> ChildProcess.java(List.of("-Xmx1g"), Poller.class, arguments(stop, dirs)));
  }

  /** A first argument, the directories, and what Hadoop needs to reach them. */
  static String[] arguments(String first, List<TestDir> dirs) {
    List<String> arguments = new ArrayList<>(List.of(first));
    Minio.hadoopSettings().forEach((key, value) -> arguments.add("-D" + key + "=" + value));
    dirs.forEach(dir -> arguments.add(dir.location()));
    return arguments.toArray(String[]::new);
  }

  static Map<String, String> settingsAmong(String[] arguments) {
    return Stream.of(arguments)
        .filter(each -> each.startsWith("-D"))
        .map(each -> each.substring(2).split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  static List<String> locationsAmong(String[] arguments) {
    return Stream.of(arguments).skip(1).filter(each -> !each.startsWith("-D")).toList();
  }

  public static void main(String[] arguments) throws InterruptedException {
    SparkSession spark = Sparks.session(settingsAmong(arguments));
    Set<String> seen = new HashSet<>();
    for (boolean isLast = false; !isLast; ) {
      isLast = Files.exists(java.nio.file.Path.of(arguments[0]));
      for (String location : locationsAmong(arguments)) {
        String result =
            "spark %s %s"
                .formatted(location.split(":", 2)[0], Rows.ids(spark.read().parquet(location)));
        if (seen.add(result)) {
          System.out.println("seen: " + result);
        }
      }
      System.out.println("polled");
      Thread.sleep(200);
    }
    System.exit(0);
  }

  /** Waits for a whole read that begins after this call. */
  void awaitRead() {
    long before = reads();
    Gate.await("a read", () -> !process.isAlive() || reads() > before + 1);
    assertThat(process.isAlive()).as(process::output).isTrue();
  }

  /** Stops it, and returns each different result in the order in which it first came. */
  List<String> results() throws IOException {
    Files.createFile(stop);
    return Python.after("seen: ", process.awaitSuccess().lines().toList());
  }

  private long reads() {
    return process.output().lines().filter("polled"::equals).count();
  }

  @Override
  public void close() {
    process.close();
  }
}
