package io.tidemark.it.pipeline.world;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;

/**
 * A driver's death after so many changes to the store or the catalog. From then on each of its
 * requests throws an error that nothing retries, on whichever thread it is made.
 */
public final class Death {
  private static final String PROPERTY = "death";
  private static final Map<String, Death> BY_NAME = new ConcurrentHashMap<>();

  private final String description;
  private int changesLeft;
  private boolean isCounting;
  private boolean hasHappened;
  private volatile boolean hasBegunToPublish;

  /** The changes are counted from the statement's start, or from the first record that it puts. */
  public Death(int changes, boolean countsFromRecord) {
    changesLeft = changes;
    isCounting = !countsFromRecord;
    description =
        "%d changes after its %s".formatted(changes, countsFromRecord ? "record" : "start");
  }

  static Death of(Map<String, String> storeProperties) {
    return BY_NAME.get(storeProperties.get(PROPERTY));
  }

  /** Runs a statement, which may also end before the driver dies. */
  public void during(Application application, Runnable statement) {
    SparkSession session = application.session();
    String name = UUID.randomUUID().toString();
    BY_NAME.put(name, this);
    ExternalCatalogEventListener listener =
        event -> {
          if (event.getClass().getSimpleName().endsWith("PreEvent") && !survivesChange()) {
            throw new LinkageError("killed"); // Spark would swallow an ordinary one.
          }
        };
    session.conf().set("tidemark.io-impl", MortalStore.class.getName());
    session.conf().set("tidemark.io." + PROPERTY, name);
    session.sharedState().externalCatalog().addListener(listener);
    try {
      statement.run();
    } finally {
      session.sharedState().externalCatalog().removeListener(listener);
      session.conf().unset("tidemark.io-impl");
      session.conf().unset("tidemark.io." + PROPERTY);
      spareIfAlive();
    }
  }

  public synchronized boolean hasHappened() {
    return hasHappened;
  }

  /** Whether the driver lived to rename a file, by which time it must have begun to commit. */
  public boolean hasBegunToPublish() {
    return hasBegunToPublish;
  }

  void afterRename() {
    hasBegunToPublish = true;
  }

  synchronized void afterRecord() {
    isCounting = true;
  }

  void beforeRead() {
    if (hasHappened()) {
      throw new AssertionError("killed");
    }
  }

  void beforeChange() {
    if (!survivesChange()) {
      throw new AssertionError("killed");
    }
  }

  private synchronized boolean survivesChange() {
    hasHappened |= isCounting && changesLeft-- == 0;
    return !hasHappened;
  }

  /** The session may have kept a relation that has this store. */
  private synchronized void spareIfAlive() {
    changesLeft = Integer.MAX_VALUE;
  }

  @Override
  public String toString() {
    return description;
  }
}
