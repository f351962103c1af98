package io.tidemark.spark.internal.sql;

import static java.util.Objects.requireNonNull;

import io.tidemark.commit.internal.CannotCommit;
import io.tidemark.core.CommitFailedException;
import io.tidemark.core.CommitStateUnknownException;
import io.tidemark.core.internal.Text;
import io.tidemark.core.internal.codec.CorruptMarkerException;
import io.tidemark.spark.internal.shim.CaseClasses;
import io.tidemark.spark.internal.shim.Scala;
import io.tidemark.spark.internal.shim.SparkMajorShim;
import io.tidemark.spark.internal.sql.syntax.Grammar;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.QueryContext;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.catalyst.trees.Origin;
import org.apache.spark.sql.execution.QueryExecutionException;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Makes Spark's own kinds of exception, which its shells and clients know how to show. */
public final class SqlErrors {
  private static final Pattern TOKEN = Pattern.compile("\\S{1,40}");

  private SqlErrors() {}

  public static RuntimeException refuse(String message) {
    return refuse(message, null);
  }

  /**
   * Runs one of Tidemark's statements. PySpark knows only a few classes of exception, and shows any
   * other as a {@code Py4JJavaError} with a Java stack trace. So those become the cause of one that
   * it knows.
   */
  public static <T> T translating(Callable<T> statement) {
    try {
      return statement.call();
    } catch (UncheckedIOException e) {
      throw translate(requireNonNull(e.getCause()));
    } catch (IOException
        | IllegalStateException
        | CommitFailedException
        | CommitStateUnknownException e) {
      throw translate(e);
    } catch (Exception e) { // Scala throws what it likes.
      throw Scala.rethrow(e);
    }
  }

  private static RuntimeException translate(Exception failure) {
    // A stream that is being stopped knows its own interrupt by these classes.
    if (failure instanceof SparkThrowable
        || failure instanceof ClosedByInterruptException
        || failure.getClass() == InterruptedIOException.class) {
      return Scala.rethrow(failure);
    }
    boolean isRefusal =
        failure instanceof FileNotFoundException
            || failure instanceof CorruptMarkerException
            || failure instanceof CannotCommit
            || (failure.getClass() == IOException.class && failure.getCause() == null);
    return isRefusal
        ? refuse(String.valueOf(failure.getMessage()), failure)
        : Scala.rethrow(
            new QueryExecutionException(
                failure.getClass().getSimpleName() + ": " + failure.getMessage(), failure));
  }

  private static RuntimeException refuse(String message, @Nullable Throwable cause) {
    return Scala.rethrow(
        new AnalysisException(
            Text.printable(message),
            Option.empty(),
            Option.empty(),
            Option.apply(cause),
            Option.empty(),
            Scala.map(Map.<String, String>of()),
            new QueryContext[0]));
  }

  static ParseException syntax(String sql, Grammar.Mistake mistake) {
    Matcher token = TOKEN.matcher(sql);
    String near =
        token.find(mistake.position()) ? "'" + Text.printable(token.group()) + "'" : "end of input";
    Map<String, String> parameters = Map.of("error", near, "hint", ": " + mistake.getMessage());
    return SparkMajorShim.syntaxError(sql, origin(sql, mistake.position()), Scala.map(parameters));
  }

  private static Origin origin(String sql, int position) {
    String before = sql.substring(0, position);
    int line = 1 + (int) before.chars().filter(c -> c == '\n').count();
    Option<Integer> column = Option.apply(position - before.lastIndexOf('\n') - 1);
    return CaseClasses.copy(
        CurrentOrigin.get(), Map.of("line", Option.apply(line), "startPosition", column));
  }
}
