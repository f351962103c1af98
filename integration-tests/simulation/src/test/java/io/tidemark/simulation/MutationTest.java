package io.tidemark.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Shows that the checks can fail: with a rule taken out of the product, they must. */
class MutationTest {
  /** A few hundred schedules are enough for each, and together they break every kind of promise. */
  private static final Set<Mutant> QUICK =
      EnumSet.of(
          Mutant.MARK_BEFORE_DATA,
          Mutant.PUT_IF_ABSENT,
          Mutant.READ_BACK_AFTER_EXISTS,
          Mutant.ABORT_RIVALS,
          Mutant.SPARE_APPENDS,
          Mutant.READ_THE_MARKERS_FIRST,
          Mutant.READ_THE_MARKERS_AFTER,
          Mutant.LATE_RECORDS_ADD_FILES,
          Mutant.ABORT_BEFORE_DELETING,
          Mutant.GARBAGE_FIRST,
          Mutant.STARTED_FIRST,
          Mutant.DELETE_LOSING_ATTEMPTS,
          Mutant.CAUTIOUS_VACUUM_WAITS,
          Mutant.SPARE_LATE_APPENDS,
          Mutant.OBEY_THE_RECEIPT,
          Mutant.REVERT_KNOWS_COPIES,
          Mutant.WRITE_UNDER_A_HIDDEN_NAME,
          Mutant.HIDE_BY_DEFAULT);

  /** Random schedules reach these too rarely, or never. Their scripted tests catch them. */
  private static final Set<Mutant> SCRIPTED_ONLY =
      EnumSet.of(
          Mutant.WITNESS_OF_A_LOST_RECORD,
          Mutant.LOCAL_MARKER_IS_A_WITNESS,
          Mutant.PARTITION_ASKS_FOR_THE_WITNESS,
          Mutant.SNAPSHOT_AGAIN,
          Mutant.MARKERS_WAIT_FOR_THE_ARCHIVE,
          Mutant.NEVER_REPLACE_ITS_OWN,
          Mutant.ONE_JOBS_LOSERS_MAKE_ALL_LISTED,
          Mutant.LIST_AGAIN_IF_A_RECORD_WENT,
          Mutant.OPEN_ONLY_AT_ITS_ROOT,
          Mutant.SUMMARY_BY_NAME_AND_TIME,
          Mutant.COPIES_RETIRE_APART,
          Mutant.RETIRED_DURING_THE_LISTING,
          Mutant.MARK_THE_ANCHOR_TOO,
          Mutant.REPEAT_ONLY_FOR_OVERWRITES,
          Mutant.TRY_THE_NEXT_STARTED,
          Mutant.WATCH_NEW_ANCHORS,
          Mutant.WATCH_WHERE_LATE_RECORDS_ADD,
          Mutant.SEEK_THE_RECORD_AFTER_A_LOCAL,
          Mutant.MISSING_FILE_OUTSIDE_THE_ROOT,
          Mutant.AGE_AT_THE_START,
          Mutant.RETIRE_FROM_THE_ROOT,
          Mutant.ABORT_WITHIN_30_MINUTES,
          Mutant.PAUSED_MARK_IS_DROPPED,
          Mutant.NOTE_GOES_LAST,
          Mutant.SILENT_JOB_WAITS_FOR_ABORTS,
          Mutant.SPARE_NEWER_FILES,
          Mutant.SAME_FILE_BY_ITS_SIZE,
          Mutant.RENAMED_TWIN,
          Mutant.WATCH_WHERE_A_GLOB_LOOKS,
          Mutant.TOUCHED_WITH_THE_OUTPUT,
          Mutant.LATER_REMOVAL_WINS,
          Mutant.NOTE_ONLY_WHAT_IS_DONE,
          Mutant.SPARE_THE_WHOLE_JOB,
          Mutant.LATE_JOB_MUST_BE_WHOLE,
          Mutant.RETIRED_LATE_JOB_MAY_NOT_BE_WHOLE,
          Mutant.READ_FILES_MUST_REMAIN,
          Mutant.NO_OVERWRITE_SINCE_THE_READ,
          Mutant.RETIRED_JOB_MAY_BE_AN_OVERWRITE,
          Mutant.RETIRED_OVERWRITE_REPLACED_A_TREE,
          Mutant.RETIRED_OVERWRITE_OF_AN_EMPTY_TABLE,
          Mutant.RETIRED_OVERWRITE_BESIDE_UNREAD_FILES,
          Mutant.RETIRED_JOB_WAS_AN_OPEN_OVERWRITE,
          Mutant.RETIRED_REWRITE_IS_KNOWN_BY_ITS_NAMES,
          Mutant.LATE_LOCAL_MARKER_NAMES_WHAT_IS_THERE,
          Mutant.LOCAL_MARKER_TELLS_NO_MODE,
          Mutant.FINISH_A_COMMIT_OF_A_ROOT_ABOVE,
          Mutant.ONE_READ_OF_A_LATE_JOB,
          Mutant.SWAPPED_FILES_MUST_REMAIN,
          Mutant.NO_OVERWRITE_SINCE_THE_SCAN,
          Mutant.SCANNED_FILES_MUST_REMAIN,
          Mutant.DELETES_THAT_READ_EACH_OTHER_ARE_RIVALS,
          Mutant.DELETE_READS_ONE_STATE,
          Mutant.DELETE_LETS_A_MERGE_PASS,
          Mutant.ONLY_A_MERGE_MAKES_IT_RUN_AGAIN,
          Mutant.DELETE_ENDS_A_CRASHED_NOTICE,
          Mutant.LOOK_AGAIN_AFTER_MARKING,
          Mutant.SPARE_NEW_PARTITIONS,
          Mutant.KEEP_OVERLOOKED_FILES,
          Mutant.PRUNED_FILE_MAY_BE_LATE,
          Mutant.NO_REVERT_PAST_A_RELOAD,
          Mutant.LOOK_FOR_A_RELOAD_AT_THE_COMMIT,
          Mutant.RELOAD_OUTLIVES_WHAT_IT_SUPERSEDES,
          Mutant.LATER_FILES_MUST_FIT,
          Mutant.ROWS_COME_BACK_ONLY_ONCE,
          Mutant.UNDONE_FILES_STAY_AWAY,
          Mutant.MERGED_ROWS_COME_BACK_ONLY_ONCE,
          Mutant.AUTOMATIC_VACUUM_KEEPS_LATER_RECORDS,
          Mutant.RESTORE_NEEDS_A_WHOLE_HISTORY,
          Mutant.OLDER_RELEASE_KEPT_NO_HISTORY,
          Mutant.RESTORE_REFUSES_OTHER_WRITERS_FILES,
          Mutant.RESTORE_REFUSES_DELETED_FILES,
          Mutant.RESTORE_REFUSES_A_TIE,
          Mutant.RESTORE_ASKS_THE_STORES_CLOCK,
          Mutant.RESTORE_TAKES_A_LATER_COPY,
          Mutant.KEY_IS_FREED_FROM_ITS_HEIR,
          Mutant.RESTORE_EXCLUDES_OTHER_UNDOS,
          Mutant.TARGET_MUST_STILL_STAND,
          Mutant.TARGET_MUST_STILL_HAVE_ITS_RECORD,
          Mutant.NO_OVERWRITE_DURING_A_RESTORE,
          Mutant.RESTORE_FREES_AND_TAKES_ONE_KEY,
          Mutant.DUPLICATE_FINISHES_THE_COMMIT,
          Mutant.UNDONE_REVERT_TAKES_THE_KEY_BACK,
          Mutant.RETAKEN_VERSION_KEEPS_ITS_RECEIPT,
          Mutant.RELEASE_OUTLASTS_A_LATE_RECEIPT,
          Mutant.REDEFINITION_ABORTS_APPENDS,
          Mutant.REDEFINITION_SPARES_NOBODY,
          Mutant.LOCK_KEEPS_THE_RECORD,
          Mutant.REVERT_ONLY_ONCE,
          Mutant.NO_REVERT_PAST_AN_OVERWRITE,
          Mutant.RECEIPTS_AFTER_CLAIMS,
          Mutant.CLAIM_KEEPS_THE_RECORD,
          Mutant.LOOK_AGAIN_FOR_THE_RECEIPT,
          Mutant.PAUSED_DRIVER_SHOWS_NOTHING,
          Mutant.ABORT_STOPS_THE_PUBLICATION,
          Mutant.LIST_ONLY_AFTER_MARKING,
          Mutant.DRIVER_MARKS_THE_ROOT_FIRST,
          Mutant.TASK_WAITS_FOR_THE_ROOTS_MARKER,
          Mutant.OLD_ANSWER_IS_ASKED_AGAIN,
          Mutant.MARK_AGAIN_BEFORE_PUBLISHING);

  @Test
  void everyPatchStillApplies() {
    assertThat(Mutant.values())
        .allSatisfy(
            mutant ->
                assertThatCode(() -> MutantLoader.patchedSource(mutant))
                    .doesNotThrowAnyException());
  }

  @Test
  void theSimulationCatchesTheQuickMutants() {
    assertThat(run(5000, QUICK)).allMatch(line -> line.matches("\\w+: Seed \\d+: P\\d.*"));
  }

  @Test
  @Tag("long")
  void theSimulationCatchesTheRest() {
    Set<Mutant> rest = EnumSet.allOf(Mutant.class);
    rest.removeAll(QUICK);
    rest.removeAll(SCRIPTED_ONLY);
    assertThat(run(100_000, rest)).allMatch(line -> line.matches("\\w+: Seed \\d+: P\\d.*"));
  }

  @Test
  @Tag("long")
  void eachScriptedTestCatchesItsMutant() throws ClassNotFoundException {
    Set<Mutant> scripted = EnumSet.noneOf(Mutant.class);
    for (Mutant mutant : Mutant.values()) {
      Mutation.scriptOf(mutant, getClass().getClassLoader())
          .ifPresent(test -> scripted.add(mutant));
    }
    assertThat(scripted).containsAll(SCRIPTED_ONLY);
    assertThat(run(0, scripted)).noneMatch(line -> line.endsWith(Mutation.SURVIVED));
  }

  private static List<String> run(int seeds, Set<Mutant> mutants) {
    List<String> arguments = new ArrayList<>(List.of(Integer.toString(seeds)));
    mutants.forEach(mutant -> arguments.add(mutant.name()));
    String output =
        SimulationTest.run(seeds > 5000, Mutation.class, arguments.toArray(String[]::new));
    System.out.println(output);
    List<String> verdicts =
        output.lines().filter(line -> line.matches("[A-Z0-9]+_\\w+: .*")).toList();
    assertThat(verdicts).hasSameSizeAs(mutants);
    return verdicts;
  }
}
