package io.tidemark.it.tables;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.tidemark.core.FileInfo;
import io.tidemark.core.HadoopFileIO;
import io.tidemark.core.OutputFile;
import io.tidemark.core.internal.ForwardingFileIO;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;

/**
 * A driver that dies before its nth change to the store or the catalog, and makes no request after
 * that. Spark builds the store by its name, so there is one at a time.
 */
public final class MortalDriver extends ForwardingFileIO {
  private static final AtomicInteger CHANGES_LEFT = new AtomicInteger();

  public MortalDriver() {
    super(new HadoopFileIO());
  }

  /** Runs a statement in a session of its own, and says whether it ran to its end. */
  static boolean survives(SparkSession spark, int changes, Consumer<SparkSession> statement) {
    SparkSession victim = spark.newSession();
    victim.conf().set("tidemark.io-impl", MortalDriver.class.getName());
    ExternalCatalogEventListener listener =
        event -> {
          if (event.getClass().getSimpleName().endsWith("PreEvent")
              && CHANGES_LEFT.decrementAndGet() < 0) {
            throw new LinkageError("killed"); // Spark would swallow an ordinary one.
          }
        };
    CHANGES_LEFT.set(changes);
    spark.sharedState().externalCatalog().addListener(listener);
    try {
      Throwable failure = catchThrowable(() -> statement.accept(victim));
      if (CHANGES_LEFT.get() >= 0 && failure != null) {
        throw new AssertionError(failure);
      }
      return CHANGES_LEFT.get() >= 0;
    } finally {
      spark.sharedState().externalCatalog().removeListener(listener);
      CHANGES_LEFT.set(-1);
    }
  }

  @Override
  public Optional<FileInfo> stat(String location) throws IOException {
    step(0);
    return super.stat(location);
  }

  @Override
  public List<FileInfo> listMarkers(String directory) throws IOException {
    step(0);
    return super.listMarkers(directory);
  }

  @Override
  public boolean putIfAbsent(String location, Content content) throws IOException {
    step(1);
    return super.putIfAbsent(location, content);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    step(1);
    return super.newOutputFile(location);
  }

  @Override
  public void copy(FileInfo file, String location) throws IOException {
    step(1);
    super.copy(file, location);
  }

  @Override
  public void touch(String location, Content content) throws IOException {
    if (CHANGES_LEFT.get() >= 0) {
      super.touch(location, content);
    }
  }

  @Override
  public void deleteFile(String location) throws IOException {
    step(1);
    super.deleteFile(location);
  }

  @Override
  public Map<String, IOException> deleteFiles(List<String> locations) {
    step(1);
    return super.deleteFiles(locations);
  }

  private static void step(int changes) {
    if (CHANGES_LEFT.addAndGet(-changes) < 0) {
      throw new AssertionError("killed"); // No retry catches it.
    }
  }
}
