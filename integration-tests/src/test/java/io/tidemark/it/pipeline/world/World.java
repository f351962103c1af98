package io.tidemark.it.pipeline.world;

import io.tidemark.table.TidemarkTable;
import io.tidemark.table.TransactionStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** The real things that one sequence works on, and the transcript of what it did to them. */
public final class World implements AutoCloseable {
  private final Installation installation;
  private final String table;
  private final Path home;
  private final List<String> transcript = new ArrayList<>();
  private final List<Application> writers;
  private final Application observer;
  private final Upstream upstream;
  private final Downstream downstream;
  private final Set<String> knownTransactions = new HashSet<>();
  private int externalDirectories;

  public World(Installation installation, String table) {
    this.installation = installation;
    this.table = table;
    home = installation.home().resolve(table);
    writers =
        List.of(
            new Application("app1", installation.first(), this::note),
            new Application("app2", installation.second(), this::note));
    observer = new Application("reader", installation.observer(), this::note);
    upstream = new Upstream(home);
    downstream = new Downstream(observer, home);
  }

  public String table() {
    return table;
  }

  public boolean isSpark4() {
    return installation.isSpark4();
  }

  public List<Application> writers() {
    return writers;
  }

  /** The application of the checks and the stream. It never writes or caches. */
  public Application observer() {
    return observer;
  }

  public Upstream upstream() {
    return upstream;
  }

  public Downstream downstream() {
    return downstream;
  }

  public PythonReader python() {
    return installation.python();
  }

  public Path managedDirectory() {
    return installation.warehouse().resolve(table);
  }

  public Path newExternalDirectory() {
    return home.resolve("external" + ++externalDirectories);
  }

  public void note(String line) {
    transcript.add(line.replace(installation.home().toString(), ""));
  }

  public List<String> transcript() {
    return List.copyOf(transcript);
  }

  /** The transactions that a directory's history has gained since this was last asked. */
  public List<TransactionStatus> newTransactions(Path directory) {
    if (!Files.exists(directory)) {
      return List.of();
    }
    try {
      List<TransactionStatus> history =
          new ArrayList<>(
              TidemarkTable.of(
                      directory.toString(), observer.session().sparkContext().hadoopConfiguration())
                  .history());
      history.removeIf(transaction -> !knownTransactions.add(transaction.id()));
      return history;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Moves back the times of those of the table's files, wherever it has been, whose names match.
   */
  public void age(Duration time, Predicate<String> names) {
    try {
      for (Path file : filesBelow(managedDirectory(), home)) {
        if (names.test(file.getFileName().toString())) {
          Files.setLastModifiedTime(
              file, FileTime.from(Files.getLastModifiedTime(file).toInstant().minus(time)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** For the report of a violation. */
  public List<String> filesIn(Path directory) {
    return filesBelow(directory).stream()
        .filter(Files::isRegularFile)
        .map(file -> directory.relativize(file).toString())
        .sorted()
        .toList();
  }

  @Override
  public void close() {
    downstream.stop();
    observer.session().sharedState().externalCatalog().dropTable("default", table, true, true);
    FileUtils.deleteQuietly(managedDirectory().toFile());
    FileUtils.deleteQuietly(home.toFile());
  }

  private static List<Path> filesBelow(Path... directories) {
    List<Path> all = new ArrayList<>();
    for (Path directory : directories) {
      if (Files.exists(directory)) {
        try (Stream<Path> files = Files.walk(directory)) {
          files.forEach(all::add);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
    return all;
  }
}
