package io.tidemark.it.cluster;

import io.tidemark.it.compat.Programs;
import io.tidemark.it.fixtures.ChildProcess;
import io.tidemark.it.fixtures.Scratch;
import io.tidemark.it.fixtures.Sparks;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.s3.analyticsaccelerator.S3SeekableInputStream;

/** conda-forge's Spark with S3A added, run in a scratch directory outside the checkout. */
public final class Distribution {
  public static final String VERSION = "4.1.2";

  static final String LOOPBACK = "127.0.0.1";

  /** Starting JVMs is most of the work. */
  static final String QUICK_START =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
          + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

  private static final String PYTHON = "3.12";

  private final Path prefix;
  private final Path home;
  private final List<Path> moreJars;
  private final Path work = Scratch.newDirectory("spark");
  private final Path noConf = Scratch.newDirectory("conf");

  public Distribution() {
    this(
        VERSION,
        List.of(
            Programs.sourceOf(S3AFileSystem.class),
            Programs.sourceOf(S3Client.class),
            Programs.sourceOf(S3SeekableInputStream.class)));
  }

  /** With more jars on its classpath, such as those of its Hadoop's S3A. */
  public Distribution(String version, List<Path> moreJars) {
    this.prefix =
        Programs.conda(
            "pyspark-" + version,
            "python=" + PYTHON,
            "pyspark=" + version,
            "grpcio",
            "grpcio-status",
            "googleapis-common-protos",
            "zstandard",
            "fsspec");
    this.home = prefix.resolve("lib/python" + PYTHON + "/site-packages/pyspark");
    this.moreJars = moreJars;
  }

  /** The settings of a local application that has the extension. */
  public Map<String, String> settings() {
    Map<String, String> settings = new TreeMap<>();
    settings.put(Sparks.EXTENSIONS_KEY, Sparks.TIDEMARK);
    settings.put("spark.master", "local[2]");
    settings.put("spark.driver.host", LOOPBACK);
    settings.put("spark.driver.extraJavaOptions", QUICK_START);
    settings.put("spark.ui.enabled", "false");
    settings.put("spark.local.dir", work.toString());
    settings.put("spark.hadoop.hadoop.tmp.dir", work.toString());
    settings.put("spark.sql.shuffle.partitions", "1");
    return settings;
  }

  /** Runs spark-submit. */
  public ChildProcess submit(Map<String, String> settings, String... arguments) {
    List<String> all = new ArrayList<>();
    settings.forEach((key, value) -> all.addAll(List.of("--conf", key + "=" + value)));
    all.addAll(List.of(arguments));
    return ChildProcess.start(command(home.resolve("bin/spark-submit"), all));
  }

  /** Copies one of the tests' files out of the checkout, and returns where it is. */
  public String file(String name) throws IOException {
    Path copy = work.resolve(name);
    if (!Files.exists(copy)) {
      try (InputStream in = Distribution.class.getResourceAsStream("/cluster/" + name)) {
        Files.copy(in, copy);
      }
    }
    return copy.toString();
  }

  /** Its classpath. */
  public List<Path> jars() throws IOException {
    try (Stream<Path> jars = Files.list(home.resolve("jars"))) {
      return jars.sorted().toList();
    }
  }

  String runtimeJar() throws IOException {
    Path copy = Scratch.newDirectory("jar").resolve("tidemark-runtime.jar");
    return Files.copy(Programs.runtimeJar(Programs.PROJECT), copy).toString();
  }

  public ChildProcess python(String... arguments) {
    return ChildProcess.start(command(prefix.resolve("bin/python"), List.of(arguments)));
  }

  /** Runs a master or a worker, with its web page on the same loopback address. */
  ChildProcess daemon(String host, String jvmOptions, String... arguments) {
    ProcessBuilder command = command(home.resolve("bin/spark-class"), List.of(arguments));
    command.command().addAll(2, List.of("--host", host, "--webui-port", "0"));
    command.environment().put("SPARK_LOCAL_IP", host);
    command.environment().put("SPARK_DAEMON_MEMORY", "256m");
    command.environment().put("SPARK_DAEMON_JAVA_OPTS", jvmOptions);
    return ChildProcess.start(command);
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private ProcessBuilder command(Path program, List<String> arguments) {
    ProcessBuilder command = new ProcessBuilder(program.toString()).directory(work.toFile());
    command.command().addAll(arguments);

    Map<String, String> environment = command.environment();
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_CONF_DIR", noConf.toString());
    environment.put("SPARK_DIST_CLASSPATH", Programs.join(moreJars));
    environment.put("SPARK_LOCAL_IP", LOOPBACK);
    environment.put("AWS_EC2_METADATA_DISABLED", "true");
    environment.put("PYSPARK_PYTHON", prefix.resolve("bin/python").toString());
    return command;
  }
}
