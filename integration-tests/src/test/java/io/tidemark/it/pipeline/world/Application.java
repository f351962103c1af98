package io.tidemark.it.pipeline.world;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** A Spark application that works on the table, and notes each statement as a user types it. */
public final class Application {
  private static final AtomicBoolean HAS_FAILED_JOB = new AtomicBoolean();

  private final String name;
  private final Consumer<String> transcript;
  private SparkSession session;

  Application(String name, SparkSession parent, Consumer<String> transcript) {
    this.name = name;
    this.transcript = transcript;
    this.session = parent;
    restart();
  }

  public String name() {
    return name;
  }

  /** Also makes it the thread's active session, as it is in an application of its own. */
  public SparkSession session() {
    SparkSession.setActiveSession(session);
    return session;
  }

  /** Goes on in a new session, with nothing cached. */
  public void restart() {
    session.sharedState().cacheManager().clearCache();
    session = session.newSession();
    session()
        .udf()
        .register(
            "fail_if",
            functions
                .udf((UDF2<Boolean, Integer, Boolean>) Application::failIf, DataTypes.BooleanType)
                .asNondeterministic());
  }

  /** Notes something that the caller does through {@link #session}. */
  public void note(String typed) {
    transcript.accept(name + "> " + typed);
  }

  public List<Row> sql(String statement) {
    note(statement);
    return session().sql(statement).collectAsList();
  }

  /** Runs statements between a {@code SET} and a {@code RESET} of each setting. */
  public void with(Map<String, String> settings, Runnable statements) {
    settings.forEach(
        (key, value) -> {
          note("SET `%s`=%s".formatted(key, value));
          session.conf().set(key, value);
        });
    try {
      statements.run();
    } finally {
      for (String key : settings.keySet()) {
        note("RESET `%s`".formatted(key));
        session.conf().unset(key);
      }
    }
  }

  /** Whether {@code fail_if} has failed a task's last attempt since this was last asked. */
  public boolean takeTaskFailure() {
    return HAS_FAILED_JOB.getAndSet(false);
  }

  /** The SQL function {@code fail_if}: fails so many attempts of a task, and otherwise is true. */
  private static boolean failIf(boolean condition, int attempts) {
    int attempt = TaskContext.get().attemptNumber();
    if (condition && attempt < attempts) {
      HAS_FAILED_JOB.set(attempt == Installation.TASK_ATTEMPTS - 1);
      throw new IllegalStateException("planted task failure");
    }
    return true;
  }
}
