package io.tidemark.benchmark;

import io.tidemark.it.fixtures.Sparks;
import io.tidemark.it.fixtures.TestDir;
import io.tidemark.it.fixtures.TestStore;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;

/** The ways to commit that are compared, each with the settings that suit it best. */
enum Contender {
  V1,
  V2,
  MAGIC,
  DELTA,
  ICEBERG,
  ICEBERG_JDBC,
  LIMIT,
  TIDEMARK,
  TIDEMARK_WRITE;

  private static final Map<String, String> MAGIC_CLIENT =
      Map.of(
          "fs.s3a.committer.magic.enabled",
          "true",
          "fs.s3a.committer.magic.track.commits.in.memory.enabled",
          "true");

  /**
   * Starts the JVM's one S3A client from a configuration of its own. Its settings change nothing
   * outside magic paths.
   */
  static void startSharedClient() throws IOException {
    Configuration own = new Configuration(Sparks.context().hadoopConfiguration());
    MAGIC_CLIENT.forEach(own::set);
    TestStore.S3.newDir().path().getFileSystem(own);
  }

  /** Whether it renames files, which takes minutes on an object store. */
  boolean isSlow() {
    return this == V1 || this == V2;
  }

  boolean isIceberg() {
    return this == ICEBERG || this == ICEBERG_JDBC;
  }

  /** Whether a reader can tell one job from many that wrote the same files. */
  boolean keepsHistory() {
    return this == DELTA || isIceberg() || isTidemark();
  }

  boolean isTidemark() {
    return this == TIDEMARK || this == TIDEMARK_WRITE;
  }

  SparkSession newSession() {
    SparkSession session = startSession();
    // The extension names the application there, for RDD jobs.
    Configuration shared = Sparks.context().hadoopConfiguration();
    shared.getValByRegex("^tidemark").keySet().forEach(shared::unset);
    return session;
  }

  private SparkSession startSession() {
    return switch (this) {
      case V1 -> Sparks.session(fileOutputCommitter("1"));
      case V2 -> Sparks.session(fileOutputCommitter("2"));
      case MAGIC -> Sparks.session(magicCommitter());
      case DELTA -> Sparks.session(delta(), Sparks.DELTA);
      case ICEBERG -> Sparks.session(IcebergTable.hadoopCatalog(), Sparks.ICEBERG);
      case ICEBERG_JDBC -> Sparks.session(IcebergTable.jdbcCatalog(), Sparks.ICEBERG);
      case LIMIT -> Sparks.session(LimitProtocol.SETTINGS);
      case TIDEMARK -> Sparks.tidemark();
      case TIDEMARK_WRITE -> Sparks.writingInPlace();
    };
  }

  Table newTable(SparkSession spark, TestDir dir, boolean partitioned) {
    return isIceberg()
        ? IcebergTable.create(spark, dir, partitioned)
        : new PathTable(dir, this == DELTA ? "delta" : "parquet", partitioned);
  }

  private static Map<String, String> fileOutputCommitter(String version) {
    return Map.of("mapreduce.fileoutputcommitter.algorithm.version", version);
  }

  private static Map<String, String> magicCommitter() {
    String bindings = "org.apache.spark.internal.io.cloud.";
    Map<String, String> settings = new HashMap<>(MAGIC_CLIENT);
    settings.putAll(
        Map.ofEntries(
            Map.entry(Sparks.PROTOCOL_KEY, bindings + "PathOutputCommitProtocol"),
            Map.entry(
                "spark.sql.parquet.output.committer.class",
                bindings + "BindingParquetOutputCommitter"),
            Map.entry("fs.s3a.committer.name", "magic"),
            // Or a job would cancel the uploads of others that write to the same directory.
            Map.entry("fs.s3a.committer.abort.pending.uploads", "false")));
    return settings;
  }

  private static Map<String, String> delta() {
    Map<String, String> settings = new HashMap<>(Sparks.DELTA_SETTINGS);
    settings.put("delta.enableFastS3AListFrom", "true");
    return settings;
  }
}
