package io.tidemark.it.cluster;

import static io.tidemark.it.fixtures.S3Request.Kind.PUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.Uploads;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Fault;
import io.tidemark.it.fixtures.Minio;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two PySpark drivers write to MinIO and a third reads, while drivers and executors are killed. */
@Tag("long")
class KillTest {
  /** Each round kills two processes. */
  private static final int ROUNDS = Integer.getInteger("tidemark.kill-rounds", 16);

  private static final String ACK = "@ ACK ";

  private final Distribution spark = new Distribution();
  private final TestDir dir = TestStore.S3.newDir();
  private final Path stop = Scratch.newDirectory("stop").resolve("stop");
  private final Path classArchive = Scratch.newDirectory("cds").resolve("spark.jsa");
  private final String jvmOptions =
      Distribution.QUICK_START + " -XX:SharedArchiveFile=" + classArchive;
  private final Random random = new Random(1);
  private final List<ChildProcess> drivers = new ArrayList<>();
  private final List<ChildProcess> writers = new ArrayList<>();
  private Cluster cluster;
  private int executorKills;
  private int driverKills;
  private int writersStarted;

  @Test
  void everyAcknowledgedJobIsThereOnceAndNoOtherInPart() throws Exception {
    String archiving = Distribution.QUICK_START + " -XX:ArchiveClassesAtExit=" + classArchive;
    submit("seed", Map.of("spark.driver.extraJavaOptions", archiving + logging())).awaitSuccess();
    cluster = new Cluster(spark, jvmOptions);
    ChildProcess reader = submit("read", Map.of());
    writers.addAll(List.of(startWriter(), startWriter()));

    for (int round = 0; round < ROUNDS; round++) {
      awaitProgress();
      if (round % 5 == 1) {
        killDrivers(round % 10 == 1);
      } else {
        killExecutors();
      }
      System.err.printf("Killed %d executors and %d drivers%n", executorKills, driverKills);
    }
    awaitProgress();
    Files.createFile(stop);
    writers.forEach(ChildProcess::awaitSuccess);
    reader.awaitSuccess();
    Uploads uploads = new HadoopFileIO(TestStore.S3.conf()).uploads(dir.location()).orElseThrow();
    int filesBefore = dir.dataFiles().size() + uploads.below(dir.location()).size();
    String vacuumed = submit("vacuum", Map.of()).awaitSuccess();

    History history = new History(allOutput());
    history.assertPromisesHeld();
    for (String table : List.of(History.APPENDED, History.OVERWRITTEN)) {
      assertThat(readPlainly(table)).isEqualTo(history.lastRead(table).jobs());
    }
    int lostTasks = find(allOutput(), "Lost task .*ExecutorLostFailure").size();
    int overtaken = find(allOutput(), "Killing attempt .* succeeded on").size();
    assertThat(lostTasks).as("tasks that a kill hit").isPositive();
    assertThat(overtaken).as("races between speculative attempts").isPositive();
    assertThat(dir.dataFiles().size()).isLessThan(filesBefore);
    assertThat(uploads.below(dir.location())).isEmpty();
    System.out.printf(
        "%d executors and %d drivers killed, %d tasks lost, %d speculative races; %s; %s%n",
        executorKills,
        driverKills,
        lostTasks,
        overtaken,
        history.summary(),
        find(vacuumed, "VACUUM deleted .*").stream().map(MatchResult::group).toList());
  }

  @AfterEach
  void stopEverything() throws IOException {
    drivers.forEach(Cluster::killWithChildren);
    if (cluster != null) {
      cluster.close();
    }
    Files.writeString(
        Files.createDirectories(Path.of("target")).resolve("kill-test.log"), allOutput());
  }

  /** Kills, for each writer, the executor of its oldest running task. */
  private void killExecutors() throws InterruptedException {
    for (ChildProcess writer : writers) {
      Thread.sleep(random.nextInt(1500));
      String application = find(writer.output(), "APPLICATION (\\S+)").get(0).group(1);
      await(
          "a busy executor",
          () ->
              busiestExecutor(writer.output())
                  .flatMap(id -> cluster.executor(application, id))
                  .map(ProcessHandle::destroyForcibly)
                  .orElse(false));
      executorKills++;
    }
  }

  private static Optional<String> busiestExecutor(String log) {
    Map<String, String> executorByTask = new LinkedHashMap<>();
    find(log, "Starting task .*?TID (\\d+).*executor (\\d+)")
        .forEach(start -> executorByTask.put(start.group(1), start.group(2)));
    find(log, "(?:Finished|Lost) task .*?TID (\\d+)")
        .forEach(end -> executorByTask.remove(end.group(1)));
    Set<String> gone = new HashSet<>();
    find(log, "Lost executor (\\d+)").forEach(loss -> gone.add(loss.group(1)));
    return executorByTask.values().stream().filter(id -> !gone.contains(id)).findFirst();
  }

  /** Chance alone would rarely find the moment between a commit and its acknowledgement. */
  private void killDrivers(boolean atCommitPoint) throws IOException, InterruptedException {
    try (Fault held =
        dir.on(request -> atCommitPoint && request.is(PUT, History.APPENDED + "/_committed_"))
            .holdReply()) {
      await("a commit", () -> !atCommitPoint || held.hits() > 0);
      Thread.sleep(atCommitPoint ? 0 : random.nextInt(4000));
      writers.forEach(Cluster::killWithChildren);
    }
    for (int i = 0; i < writers.size(); i++) {
      driverKills++;
      writers.set(i, startWriter());
    }
  }

  private void awaitProgress() {
    List<Integer> before = writers.stream().map(each -> find(each.output(), ACK).size()).toList();
    for (int i = 0; i < writers.size(); i++) {
      ChildProcess writer = writers.get(i);
      int earlier = before.get(i);
      await("a job", () -> !writer.isAlive() || find(writer.output(), ACK).size() > earlier);
      assertThat(writer.isAlive()).as(writer::output).isTrue();
    }
  }

  private ChildProcess startWriter() throws IOException {
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "spark.master",
                cluster.url(),
                "spark.cores.max",
                "2",
                "spark.executor.cores",
                "1",
                "spark.executor.memory",
                "600m",
                "spark.executor.extraJavaOptions",
                jvmOptions,
                "spark.task.maxFailures",
                "20",
                "spark.speculation",
                "true",
                "spark.speculation.quantile",
                "0.5",
                "spark.speculation.multiplier",
                "1.2",
                "spark.speculation.efficiency.enabled",
                "false"));
    // Every other driver leaves its small files as uploads.
    settings.put("spark." + Sparks.THROUGH_DRIVER_KEY, Boolean.toString(writersStarted++ % 2 == 0));
    return submit("write", settings);
  }

  private ChildProcess submit(String role, Map<String, String> more) throws IOException {
    Map<String, String> settings = spark.settings();
    Minio.hadoopSettings().forEach((key, value) -> settings.put("spark.hadoop." + key, value));
    settings.put("spark.driver.extraJavaOptions", jvmOptions + logging());
    settings.putAll(more);
    String name = role + drivers.size();
    String jar = spark.runtimeJar();
    String script = spark.file("jobs.py");
    ChildProcess driver =
        spark.submit(settings, "--jars", jar, script, role, name, dir.location(), stop.toString());
    drivers.add(driver);
    return driver;
  }

  private String logging() throws IOException {
    return " -Dlog4j2.configurationFile=" + spark.file("driver-log.properties");
  }

  /** DuckDB, which knows no markers, reads a copy of every data file. */
  private List<String> readPlainly(String table) throws IOException, SQLException {
    Path copy = Scratch.newDirectory("copy");
    TestDir source = dir.resolve(table);
    for (String file : source.dataFiles()) {
      Files.write(copy.resolve(file.replace('/', '-')), source.readBytes(file));
    }
    String query =
        "SELECT concat_ws(':', job, count(*), count(DISTINCT id)) AS seen"
            + " FROM '%s/*.parquet' GROUP BY job ORDER BY seen".formatted(copy);
    List<String> jobs = new ArrayList<>();
    try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
        ResultSet rows = duck.createStatement().executeQuery(query)) {
      while (rows.next()) {
        jobs.add(rows.getString(1));
      }
    }
    return jobs;
  }

  private String allOutput() {
    return drivers.stream().map(ChildProcess::output).collect(Collectors.joining("\n"));
  }

  private static List<MatchResult> find(String text, String regex) {
    return Pattern.compile(regex).matcher(text).results().toList();
  }

  private static void await(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInterval(Duration.ofMillis(250))
        .atMost(Duration.ofMinutes(10))
        .until(condition);
  }
}
