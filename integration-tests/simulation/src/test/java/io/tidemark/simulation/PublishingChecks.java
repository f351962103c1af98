package io.tidemark.simulation;

import io.tidemark.core.internal.marker.PublishMode;
import io.tidemark.simulation.SimulatedProcess.Role;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * P12 and P14: what a listing shows of a job that publishes at its commit, and who may discard the
 * rest.
 */
final class PublishingChecks {
  private final World world;
  private final Set<String> hiddenNames = new HashSet<>();
  private boolean hasBeenEdited;

  PublishingChecks(World world) {
    this.world = world;
  }

  /** A data file has come into sight. */
  void shown(Intent intent, String file) {
    if (intent.publish == PublishMode.WRITE) {
      return;
    }
    world.count(world.store.isObjectStore ? Event.UPLOAD_COMPLETED : Event.FILE_RENAMED_INTO_SIGHT);
    String shows = (intent.publish == PublishMode.AUTO ? "P14: " : "P12: ") + file + " shows";
    if (intent.follows < 0) {
      world.fail(shows + " before its job begins to commit");
    } else if (!intent.files.contains(file)) {
      world.fail(shows + ", and is a losing attempt's");
    } else if (intent.isRefused) {
      world.fail(shows + ", though its engine refuses the job");
    } else if (intent.wasAbortedBeforeItsCommit) {
      world.fail(shows + ", though its job was aborted before it began to commit");
    }
  }

  /** Each data file that a reader without Tidemark finds now is live, or has an excuse. */
  void checkPlainRead() {
    if (hasBeenEdited || world.hasLostADirectory) {
      return;
    }
    List<String> surplus = world.store.filesBelow(Store.TOP);
    surplus.removeIf(file -> !Store.isData(file));
    surplus.removeAll(world.checker.liveFiles());
    surplus.forEach(this::requireExcuse);
    for (Intent intent : world.checker.intents()) {
      if (surplus.isEmpty() && intent.publish == PublishMode.AUTO) {
        countRightReadBeside(intent);
      }
    }
  }

  private void requireExcuse(String file) {
    Intent writer = null;
    boolean isReplaced = false;
    boolean isExcused = false;
    for (Intent intent : world.checker.intents()) {
      writer = isOf(intent, file) ? intent : writer;
      if (intent.isCommitted() && intent.outcome.removed().contains(file)) {
        isReplaced = true;
        isExcused |= intent.retainMs > 0 || isCommitting(intent);
      }
    }
    if (!isReplaced) {
      // Databricks' jobs, which have no intent, write in place too.
      isExcused = writer == null || writer.publish == PublishMode.WRITE || isCommitting(writer);
    }
    if (!isExcused) {
      world.fail(
          "P14: a reader without Tidemark gets %s, and no commit is under way".formatted(file));
    }
  }

  private boolean isCommitting(Intent intent) {
    boolean isSo = intent.follows >= 0 && !intent.isCleanedUp;
    if (isSo) {
      world.count(Event.PLAIN_READ_OVERLAPPED_A_COMMIT);
    }
    return isSo;
  }

  private void countRightReadBeside(Intent intent) {
    boolean hasHiddenFiles =
        Stream.concat(
                world.store.uploads.keySet().stream(),
                hiddenNames.stream().filter(world.store::exists))
            .anyMatch(file -> isOf(intent, file));
    if (hasHiddenFiles) {
      world.count(
          intent.driver.isDead()
              ? Event.PLAIN_READ_RIGHT_BESIDE_A_CRASHED_JOB
              : Event.PLAIN_READ_RIGHT_BESIDE_A_RUNNING_JOB);
    } else if (intent.driver.isDead() && intent.follows >= 0 && intent.isCleanedUp) {
      world.count(Event.PLAIN_READ_RIGHT_AFTER_A_CRASHED_COMMIT);
    }
  }

  /** The jobs that a vacuum which begins now must clean up after. */
  List<Intent> jobsLongGone() {
    return world.checker.intents().stream()
        .filter(intent -> intent.driver.isDead() || intent.hasDriverReturned)
        .filter(
            intent ->
                intent.silenceMs(world.nowMs()) > World.HOUR + 1000 && !world.hasWritesInFlight())
        .toList();
  }

  /** While an overwrite's files are out of sight, the old ones are whole, as their flag says. */
  void flagTaken(SimulatedProcess by, String flag) {
    for (Intent intent : world.checker.intents()) {
      if (intent.driver.equals(by) && intent.publish != PublishMode.WRITE && intent.follows < 0) {
        world.fail("P14: %s took %s away before it began to commit".formatted(by, flag));
      }
    }
  }

  /** Somebody has put files in place or moved them, so names no longer tell whose a file is. */
  void restart() {
    hasBeenEdited = !world.checker.intents().isEmpty();
  }

  private static boolean isOf(Intent intent, String file) {
    return file.contains("-tid-" + intent.id + "-");
  }

  /** A task has written a file with a hidden name. */
  void hidden(String file) {
    hiddenNames.add(file);
  }

  /** No job can publish a copy that a person has made elsewhere. */
  void deleted(SimulatedProcess by, String file) {
    if (hiddenNames.contains(file)) {
      discarded(by, file);
    }
  }

  /** An upload is cancelled, or a file with a hidden name deleted. */
  void discarded(SimulatedProcess by, String file) {
    if (by.role != Role.EXECUTOR && by.role != Role.DRIVER) {
      world.count(Event.UNPUBLISHED_FILE_VACUUMED);
      for (Intent intent : world.checker.intents()) {
        if (isOf(intent, file)
            && intent.outcome == null
            && world.store.exists(intent.root + "/_started_" + intent.id)) {
          world.fail("P12: %s discarded %s, whose job is open".formatted(by, file));
        }
      }
    }
  }
}
