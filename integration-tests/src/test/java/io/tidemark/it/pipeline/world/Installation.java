package io.tidemark.it.pipeline.world;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/**
 * What all sequences of a JVM share: three Spark applications on one catalog, and the Python
 * reader. The applications have one SparkContext, but each has its own cached data and relations.
 */
public final class Installation implements AutoCloseable {
  public static final int TASK_ATTEMPTS = 2;

  public enum Catalog {
    MEMORY,
    HIVE
  }

  private final Catalog catalog;
  private final Path home;
  private final SparkSession first;
  private final SparkSession second;
  private final SparkSession observer;
  private final PythonReader python;

  public Installation(Catalog catalog, Path project) throws IOException {
    this.catalog = catalog;
    Path memory = Path.of("/dev/shm");
    home =
        Files.isWritable(memory)
            ? Files.createTempDirectory(memory, "pipeline-")
            : Files.createTempDirectory("pipeline-").toRealPath();
    python = new PythonReader(project);
    System.setProperty("derby.stream.error.file", home + "/derby.log");
    SparkConf conf = settings(catalog);
    first = newApplication(conf);
    second = newApplication(conf);
    observer = newApplication(conf);
    shareCatalogWith(second);
    shareCatalogWith(observer);
  }

  public Catalog catalog() {
    return catalog;
  }

  public boolean isSpark4() {
    return !first.version().startsWith("3.");
  }

  Path home() {
    return home;
  }

  Path warehouse() {
    return home.resolve("warehouse");
  }

  SparkSession first() {
    return first;
  }

  SparkSession second() {
    return second;
  }

  SparkSession observer() {
    return observer;
  }

  PythonReader python() {
    return python;
  }

  @Override
  public void close() {
    python.close();
    first.stop();
    FileUtils.deleteQuietly(home.toFile());
  }

  private static SparkSession newApplication(SparkConf conf) {
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    SparkSession session = SparkSession.builder().config(conf).getOrCreate();
    // It only feeds the UI.
    session
        .sparkContext()
        .removeSparkListener(session.sharedState().statusStore().listener().get());
    return session;
  }

  /**
   * Spark has no setting that lets two applications share its in-memory catalog. Two Hive clients
   * on one thread would connect to the metastore anew whenever they took turns.
   */
  private void shareCatalogWith(SparkSession other) {
    other.sharedState().externalCatalog(); // Or its first use would replace the field again.
    try {
      FieldUtils.writeField(
          other.sharedState(), "externalCatalog", first.sharedState().externalCatalog(), true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Tidemark keeps its defaults. Spark is spared the work that pays only on large data. */
  private SparkConf settings(Catalog catalog) {
    return new SparkConf()
        .setMaster("local[1," + TASK_ATTEMPTS + "]")
        .setAppName("pipeline")
        .set("spark.sql.extensions", "io.tidemark.spark.TidemarkExtensions")
        .set("spark.sql.catalogImplementation", catalog == Catalog.HIVE ? "hive" : "in-memory")
        .set("spark.sql.warehouse.dir", warehouse().toString())
        .set("spark.local.dir", home + "/local")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1")
        .set("spark.ui.enabled", "false")
        .set("spark.sql.ui.explainMode", "simple")
        .set("spark.broadcast.compress", "false")
        .set("spark.broadcast.blockSize", "64k")
        .set("spark.buffer.pageSize", "64k")
        .set("spark.sql.shuffle.partitions", "1")
        .set("spark.sql.adaptive.enabled", "false")
        .set("spark.sql.codegen.wholeStage", "false")
        .set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        .set("spark.sql.artifact.isolation.enabled", "false")
        .set("spark.sql.parquet.compression.codec", "uncompressed")
        .set("spark.sql.parquet.columnarReaderBatchSize", "16")
        .set("spark.sql.orc.compression.codec", "uncompressed")
        .set("spark.sql.orc.columnarReaderBatchSize", "16")
        .set("spark.sql.streaming.checkpoint.fileChecksum.enabled", "false")
        .set(
            "spark.sql.streaming.checkpointFileManagerClass",
            "org.apache.spark.sql.execution.streaming."
                + (org.apache.spark.package$.MODULE$.SPARK_VERSION().startsWith("3.")
                    ? ""
                    : "checkpointing.")
                + "FileSystemBasedCheckpointFileManager")
        .set("spark.hadoop.hadoop.tmp.dir", home + "/hadoop")
        .set("spark.hadoop.fs.file.impl", QuickLocalFileSystem.class.getName())
        .set("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:hive;create=true")
        .set("spark.hadoop.hive.exec.scratchdir", home + "/hive/scratch")
        .set("spark.hadoop.hive.exec.local.scratchdir", home + "/hive/local")
        .set("spark.hadoop.hive.downloaded.resources.dir", home + "/hive/resources");
  }
}
