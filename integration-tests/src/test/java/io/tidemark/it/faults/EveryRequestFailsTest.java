package io.tidemark.it.faults;

import static io.tidemark.it.faults.TextJob.Kind.APPEND;
import static io.tidemark.it.faults.TextJob.Kind.DYNAMIC_OVERWRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidemark.commit.internal.transaction.WriteContext;
import io.tidemark.core.FileIO;
import io.tidemark.core.internal.Locations;
import io.tidemark.core.internal.Storage;
import io.tidemark.core.internal.marker.FileNames;
import io.tidemark.core.internal.settings.WriterSettings;
import io.tidemark.core.testing.FaultyFileIO;
import io.tidemark.core.testing.FaultyFileIO.When;
import io.tidemark.core.testing.InMemoryFileIO;
import io.tidemark.vacuum.Result;
import io.tidemark.vacuum.internal.Maintenance;
import io.tidemark.vacuum.internal.transaction.Retention;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Fails request n of each operation, for every n: before it takes effect and after, alone and with
 * all that follow, on three kinds of store.
 */
class EveryRequestFailsTest {
  private static final String TABLE = "mem://b/t";
  private static final String STRANGER = TABLE + "/_notes";
  private static final List<String> OLD = List.of("old1", "old2", "old4");
  private static final Map<TextJob.Kind, List<String>> NEW =
      Map.of(
          APPEND,
          List.of("new2", "new3", "old1", "old2", "old4"),
          DYNAMIC_OVERWRITE,
          List.of("new2", "new3", "old1", "old4"),
          TextJob.Kind.STATIC_OVERWRITE,
          List.of("new2", "new3"));

  private enum Store {
    FLAT_WITH_BULK_DELETE,
    DIRECTORIES,
    WITHOUT_ATOMIC_PUT
  }

  private interface Check {
    /** Runs the operation over the faulty store, checks it, and names what its caller was told. */
    String run(Table table, FileIO faulty) throws IOException;
  }

  @ParameterizedTest
  @EnumSource(TextJob.Kind.class)
  void aJobIsWholeOrAbsentAsItsOwnerWasTold(TextJob.Kind kind) throws IOException {
    Map<String, Integer> told =
        sweep(
            kind.name(),
            (table, faulty) -> {
              Outcome outcome = Outcome.ofJob(table.context(faulty), TABLE, kind);
              List<String> rows = table.rows();
              switch (outcome) {
                case COMMITTED -> assertThat(rows).isEqualTo(NEW.get(kind));
                case FAILED -> assertThat(rows).isEqualTo(OLD);
                case UNKNOWN -> assertThat(rows).isIn(OLD, NEW.get(kind));
              }
              if (rows.equals(OLD)) {
                table.time.sleep(Duration.ofMinutes(table.io.isPutAtomic(TABLE) ? 1 : 61));
                assertThat(Outcome.ofJob(table.context(table.io), TABLE, kind))
                    .isEqualTo(Outcome.COMMITTED);
              }
              table.assertVacuumsLeaveOnly(NEW.get(kind));
              return outcome.name();
            });

    assertThat(told).containsOnlyKeys("COMMITTED", "FAILED", "UNKNOWN");
  }

  @Test
  void aVacuumChangesNoRowAndReportsWhatItDeleted() throws IOException {
    Map<String, Integer> told =
        sweep(
            "VACUUM",
            (table, faulty) -> {
              List<String> gone = new ArrayList<>(table.io.locations());
              String outcome = "COMPLETED";
              try {
                Result result = table.vacuum(faulty);
                gone.removeAll(table.io.locations());
                assertThat(result.files().stream().map(Result.DeletedFile::location))
                    .containsExactlyElementsOf(gone);
                assertThat(table.plainRows()).isEqualTo(OLD);
              } catch (IOException e) {
                outcome = "FAILED";
              }
              table.assertVacuumsLeaveOnly(OLD);
              return outcome;
            });

    assertThat(told).containsOnlyKeys("COMPLETED", "FAILED");
  }

  @Test
  void aPurgeExposesNothingAndCanBeRunAgain() throws IOException {
    Map<String, Integer> told =
        sweep(
            "PURGE",
            (table, faulty) -> {
              String outcome = "COMPLETED";
              try {
                table.purge(faulty);
              } catch (IOException e) {
                outcome = "FAILED";
                assertThat(table.rows()).isSubsetOf(OLD);
                table.purge(table.io);
              }
              assertThat(table.io.locations()).containsExactly(STRANGER);
              return outcome;
            });

    assertThat(told).containsOnlyKeys("COMPLETED", "FAILED");
  }

  private static Map<String, Integer> sweep(String name, Check check) throws IOException {
    Map<String, Integer> told = new TreeMap<>();
    for (Store store : Store.values()) {
      Table healthy = new Table(store);
      FaultyFileIO counting = new FaultyFileIO(healthy.io);
      check.run(healthy, counting);
      for (FaultyFileIO.Request request : counting.requests()) {
        for (When when : When.values()) {
          told.merge(runOnce(check, store, request, when, false), 1, Integer::sum);
          told.merge(runOnce(check, store, request, when, true), 1, Integer::sum);
        }
      }
    }
    System.out.println(name + ": " + told);
    return told;
  }

  private static String runOnce(
      Check check, Store store, FaultyFileIO.Request request, When when, boolean isCrash) {
    FaultyFileIO faulty = null;
    try {
      Table table = new Table(store);
      faulty = new FaultyFileIO(table.io).failRequest(request.number(), when);
      faulty.fail(later -> isCrash && later.number() > request.number(), When.BEFORE);
      String outcome = check.run(table, faulty);
      assertThat(faulty.requests()).contains(request);
      return outcome;
    } catch (IOException | RuntimeException | AssertionError e) {
      String fault = isCrash ? "A crash" : "A fault";
      throw new AssertionError("%s %s request %s on %s".formatted(fault, when, request, store), e);
    }
  }

  /** Holds every kind of garbage, old enough for the automatic vacuum too. */
  private static final class Table {
    final SteppedEnvironment time = new SteppedEnvironment(1, 1_700_000_000_123L);
    final InMemoryFileIO io = new InMemoryFileIO(time::wallMs);

    Table(Store store) throws IOException {
      io.flatListing(store != Store.DIRECTORIES).batchSize(store == Store.DIRECTORIES ? 1 : 2);
      io.put(STRANGER, "not ours");
      WriterSettings retaining =
          new WriterSettings(Duration.ofHours(1), false, Duration.ofHours(1), true, true, true);
      WriteContext context = new WriteContext(new Storage(io, time), retaining, List.of());
      TextJob first = new TextJob(context, TABLE, APPEND).write("p=1", "old1");
      first.write("p=2", "replaced").write("p=4", "old4").commit().writeAndLose("p=1", "loser");
      new TextJob(context, TABLE, DYNAMIC_OVERWRITE).write("p=2", "old2").commit();
      new TextJob(context, TABLE, APPEND).abort().writeAndLose("p=4", "aborted");
      new TextJob(context, TABLE, DYNAMIC_OVERWRITE).write("p=2", "dead2").write("p=5", "dead5");
      io.atomicPut(store != Store.WITHOUT_ATOMIC_PUT);
      time.sleep(Duration.ofHours(2));
    }

    WriteContext context(FileIO through) {
      return TextJob.context(new Storage(through, time), Duration.ZERO);
    }

    Result vacuum(FileIO through) throws IOException {
      return maintenance(through).vacuum(List.of(TABLE));
    }

    void purge(FileIO through) throws IOException {
      maintenance(through).purge(TABLE);
    }

    private Maintenance maintenance(FileIO through) {
      return new Maintenance(new Storage(through, time), Retention.DEFAULT, false);
    }

    List<String> rows() throws IOException {
      return TextJob.visibleRows(new Storage(io, time), TABLE);
    }

    List<String> plainRows() {
      return io.locations().stream()
          .filter(file -> !Locations.name(file).startsWith("_"))
          .map(file -> io.text(file).strip())
          .sorted()
          .toList();
    }

    void assertVacuumsLeaveOnly(List<String> expected) throws IOException {
      assertThat(rows()).isEqualTo(expected);
      for (Duration wait : List.of(Duration.ofHours(2), Duration.ofDays(8))) {
        time.sleep(wait);
        assertThat(vacuum(io).warnings()).isEmpty();
        assertThat(rows()).isEqualTo(expected);
        assertThat(plainRows()).isEqualTo(expected);
      }
      assertThat(io.locations())
          .filteredOn(
              file -> Locations.name(file).startsWith("_") && !file.contains(FileNames.ARCHIVE))
          .containsExactlyInAnyOrder(STRANGER, TABLE + "/_SUCCESS");
    }
  }
}
