package io.tidemark.simulation;

import java.util.List;

/**
 * A rule of the protocol: the promise that rests on it, and how to take it out. That is a class,
 * then pairs of a text in its source and what replaces that. White space in the text matches any.
 */
enum Mutant {
  ROOT_IS_THE_ANCHOR(
      "P1",
      "TransactionSpec",
      "TransactionKey(Locations.anchor(output),",
      "TransactionKey(output,"),
  MARK_BEFORE_DATA("P1", "TaskWriter", "startMarking(Locations.parent(location)).await();", ""),
  MARK_THE_ANCHOR_TOO(
      "P1", "DirectoryMarkers", "Locations.anchor(directory), directory", "directory"),
  MARK_LOSING_DIRECTORIES(
      "P7", "OverwritePlanner", "removalMarkers.mark(removed.keySet(), snapshot)", "true"),
  PUT_IF_ABSENT(
      "P4",
      "MarkerStore",
      "if (io.putIfAbsent(key.recordLocation(), MarkerWriter.content(proposal))) {",
      "try (var out = io.newOutputFile(key.recordLocation()).createOrOverwrite()) {"
          + " MarkerWriter.content(proposal).writeTo(out); } if (true) {"),
  READ_BACK_AFTER_EXISTS(
      "P6",
      "MarkerStore",
      "failure = new IOException(\"a file is in its place, but holds no record\");",
      "return CommitRecord.aborted(proposal.mode(), \"\");"),
  UNKNOWN_DELETES_NOTHING(
      "P6",
      "MarkerStore",
      "throw unknown(key, failure);",
      "return CommitRecord.aborted(proposal.mode(), \"\");"),
  ARCHIVE_BEFORE_RETIRING(
      "P7",
      "Deleter",
      "if (stage == DeleteSequence.Stage.STARTED) {",
      "if (stage == DeleteSequence.Stage.CLEARED) {"),
  MARKERS_WAIT_FOR_THE_ARCHIVE(
      "P7", "Archiver", "return isLasting ? List.of() : sequences;", "return List.of();"),
  MERGE_BEFORE_DELETING(
      "P7", "Archiver", "rows.removeIf(row -> row.expiresMs() <= now.ms());", "delete(merged);"),
  ABORT_RIVALS("P5", "Rivals", "if (rivals.isEmpty())", "if (true)"),
  SNAPSHOT_AGAIN(
      "P5", "Rivals", "abort(rival, snapshot));", "abort(rival, snapshot)); return snapshot;"),
  SPARE_APPENDS("P8", "OverwriteScope", "started.mode() == WriteMode.APPEND &&", "false &&"),
  READ_THE_MARKERS_FIRST(
      "P1",
      "SnapshotRoutine",
      "markersIn(whole, watch) : listMarkers(watch);",
      "markersIn(whole, watch) : new Lister(storage, options).markersOf(Set.of());"),
  LIST_AGAIN_IF_A_RECORD_WENT(
      "P2", "SnapshotRoutine", "return reads.knowsOnlyFrom(before, localsSuffice)", "return true"),
  OPEN_ONLY_AT_ITS_ROOT(
      "P2", "MarkerReads", "&& facts.undecidedByRoot.containsKey(markers.directory())", ""),
  SECOND_LISTING_MUST_MATCH("P2", "SnapshotRoutine", "&& listing.hasSameNames(whole)", ""),
  RANGE_KEEPS_ONLY_WHOLE_DIRECTORIES(
      "P2",
      "RangeListing",
      "throw new EndOfListing();",
      "leaveCurrent(); throw new EndOfListing();"),
  SUMMARY_BY_NAME_AND_TIME(
      "P7",
      "MarkerStore",
      "copies.get(marker)",
      "copies.entrySet().stream().filter(each -> each.getKey().name().equals(marker.name())).map(Map.Entry::getValue).findAny().orElse(null)"),
  ONE_JOBS_LOSERS_MAKE_ALL_LISTED("P1", "DueTransactions", "mayHideFiles |=", "mayHideFiles ="),
  LOOK_FOR_LOSERS_BEFORE_RETIRING(
      "P1", "DueTransactions", "&& record.notes().hasOnlyWinners()", ""),
  LOOK_FOR_REPLACED_FILES_BEFORE_RETIRING(
      "P1", "DueTransactions", "record.mode() == WriteMode.APPEND &&", ""),
  READ_THE_MARKERS_AFTER(
      "P2",
      "SnapshotRoutine",
      "readMarkersAgain(watch, reads, whole, listing);",
      "whole == null ? new MarkerReads.Outcomes() : readMarkersAgain(watch, reads, whole, listing);"),
  REPEAT_THE_READ("P2", "SnapshotRoutine", "found.mayReplaceFiles()", "!found.locals().isEmpty()"),
  REPEAT_ONLY_FOR_OVERWRITES("P8", "MarkerReads", "&& record.mode() == WriteMode.OVERWRITE", ""),
  ONLY_THE_LAST_PENDING(
      "P2",
      "MarkerReads",
      "byId.values().forEach(TransactionFacts::forgetLastRead);",
      "listing.markers().forEach(each -> factsOf(each.id()).forgetLastRead());"),
  TRY_THE_NEXT_STARTED(
      "P1", "MarkerReads", "|| (each.hasOwnStarted() && facts.needsRootOf(each.directory()))", ""),
  WATCH_NEW_ANCHORS("P2", "SnapshotRoutine", "require(coversTheListing(watch),", "require(true,"),
  WATCH_WHERE_LATE_RECORDS_ADD(
      "P2", "SnapshotRoutine", "covers(watch, snapshot.filesByDirectory().keySet())", "true"),
  WATCH_WHERE_A_GLOB_LOOKS("P2", "Lister", "if (isLast)", "if (false)"),
  SEEK_THE_RECORD_AFTER_A_LOCAL("P7", "MarkerReads", "if (localsSuffice)", "if (true)"),
  MISSING_FILE_OUTSIDE_THE_ROOT(
      "P1", "TaskWriter", "found.isEmpty() && !covering.equals(spec)", "false"),
  LATE_RECORDS_ADD_FILES(
      "P2",
      "LateFiles",
      "files.addAll(missed(directory, each.getValue(), decision.decidedMs()));",
      ""),
  OLDER_RECORDS_ADD_NONE(
      "P1",
      "SnapshotRoutine",
      "mayFetchLater(watch, before); if (!mayOverlap) { reads.read(before, localsSuffice); }",
      "false; MarkerReads.Outcomes old = reads.read(before, localsSuffice);",
      "readMarkersAgain(watch, reads, whole, listing);",
      "readMarkersAgain(watch, reads, whole, listing); if (watch != Watch.EVERYTHING) { late.addAll(old); }"),
  ADDED_BY_NAME("P7", "Visibility", "|| decision.record().winners().include(name)", ""),
  LOCAL_COMMITTED("P7", "Visibility", "if (local != null)", "if (false)"),
  ROLL_FORWARD_BY_DIR(
      "P7",
      "RemovalCheck",
      "if (markers == null) { return areAllStillThere(); }",
      "if (markers == null) { return judge(new ListedMarkers(place, transaction.id(), null, null, null, null), assumed); }",
      "own.isPresent() ? judge(markers, own.get()) : areAllStillThere()",
      "judge(markers, own.orElse(assumed))"),
  VACUUM_NOTE("P7", "Visibility", "&& !isBeingRetired(directory, transaction.id())", ""),
  ABORT_BEFORE_DELETING(
      "P4",
      "Deleter",
      "aborter.abortOrStop(each.transaction(), each.reason())",
      "Aborter.Outcome.ABORTED"),
  ROOT_STARTED_MUST_EXIST(
      "P4",
      "AssessedTransaction",
      "if (heartbeat != null) { sinceMs = heartbeat.modifiedMs();",
      "{ sinceMs = heartbeat == null ? 0 : heartbeat.modifiedMs();"),
  SPARE_NEWER_FILES(
      "P4", "FileIdentity", "? Answer.UNSURE : Answer.SAME", "? Answer.SAME : Answer.SAME"),
  RETIRE_ONLY_OLD(
      "P1", "Retirement", "&& inventory.now().isOlder(decision.decidedMs(), lifetime)", ""),
  AGE_AT_THE_START("P2", "StoreTime", "modifiedMs() - watch.elapsedMs()", "modifiedMs()"),
  RETIRE_FROM_THE_ROOT(
      "P1",
      "Retirement",
      "&& inventory.hasListed(transaction.root()) && isAllInSight(decision)",
      ""),
  GARBAGE_FIRST(
      "P1",
      "DeleteSequence",
      "FILES, STARTED, LOCAL_COMMITS, RECORD",
      "STARTED, LOCAL_COMMITS, RECORD, FILES"),
  STARTED_FIRST("P7", "DeleteSequence", "STARTED, LOCAL_COMMITS,", "LOCAL_COMMITS, STARTED,"),
  RECORD_LAST(
      "P7", "DeleteSequence", "STARTED, LOCAL_COMMITS, RECORD", "RECORD, STARTED, LOCAL_COMMITS"),
  SNAPSHOT_WITHIN_30_MINUTES(
      "P2", "SnapshotRoutine", "age.hasReached(Lifetimes.SNAPSHOT)", "false"),
  ABORT_WITHIN_30_MINUTES("P4", "Aborter", "!age.hasReached(Lifetimes.SNAPSHOT)", "true"),
  PAUSED_TASK_STOPS(
      "P1", "TransactionWatch", "sinceSeenOpen.hasReached(Lifetimes.UNCHECKED_WRITE)", "false"),
  TASK_OF_AN_OLD_JOB_ASKS_FIRST("P9", "TransactionWatch", "isInDoubt ||", ""),
  PAUSED_MARK_IS_DROPPED(
      "P7", "DirectoryMarkers", "waited.hasReached(Lifetimes.UNCHECKED_WRITE)", "false"),
  PAUSED_DRIVER_STOPS(
      "P4",
      "Heartbeat",
      "return sinceLastBeat.hasReached(Lifetimes.SNAPSHOT) ||",
      "return",
      "sinceLastBeat.hasReached(OUT_OF_TOUCH) ||",
      ""),
  SUSPEND_COUNTS_AS_TIME("P2", "Stopwatch", "environment.wallMs() - wallStart", "0"),
  AGES_BY_THE_STORES_CLOCK("P8", "InventoryTaker", "mayWrite && marked.isPresent()", "false"),
  RETAIN_REPLACED_FILES("P4", "CommitCleanup", "record.retainMs() == 0 ||", "true ||"),
  DELETE_LOSING_ATTEMPTS("P9", "JobCommit", "if (attemptsMayBeLost)", "if (false)"),
  CAUTIOUS_OVERWRITE_YIELDS("P8", "Rivals", "checkMayAbort(rivals);", ""),
  CAUTIOUS_VACUUM_WAITS("P8", "Aborter", "isLongSilent || mayAbortAtOnce(status)", "true"),
  ABORT_BY_THE_WRITERS_PUT("P8", "Aborter", "statesAtomicPut(heartbeat))", "true)"),
  SILENT_JOB_WAITS_FOR_ABORTS(
      "P4", "Heartbeat", "since != null && !since.hasReached(Lifetimes.DEAD_JOB)", "false"),
  COPIES_RETIRE_APART("P7", "TransactionFacts", "decisionsByRoot.size() < 2", "true"),
  RETIRED_DURING_THE_LISTING("P2", "ReplacedFileCheck", "ids.addAll(retiredMeanwhile);", ""),
  WINNERS_BY_THEIR_TAG(
      "P7",
      "Visibility",
      "decision.record().winners().include(name)",
      "decision.record().entries().values().stream().anyMatch(each -> each.adds(name))"),
  ASK_THE_RECORD_FOR_WINNERS(
      "P7", "ResolvedSnapshot", "movedFiles.contains(file.location())", "false"),
  SAME_FILE_BY_ITS_SIZE("P7", "FileIdentity", "seen.size() != file.length()", "false"),
  SAME_FILE_BY_ITS_TIME(
      "P7", "FileIdentity", "!hasSameTime && keptItsTimes(markers, entry)", "false"),
  COPIES_HAVE_NEW_TIMES(
      "P1",
      "FileIdentity",
      "!hasSameTime && keptItsTimes(markers, entry) && !mayBeCopiedAtOnce(file) && !wasOutputTouched()",
      "!hasSameTime"),
  TOUCHED_WITH_THE_OUTPUT("P7", "FileIdentity", "&& !wasOutputTouched()", ""),
  LATER_REMOVAL_WINS("P7", "RemovalCheck", "if (isLater)", "if (false)"),
  SAME_FILE_BY_ITS_CHECKSUM(
      "P7", "FileIdentity", "checksum.getAsLong() != seen.checksum()", "false"),
  RENAMED_TWIN("P7", "FileIdentity", "seen.hasTwin() && isRenamedOutput(file)", "false"),
  REMOVALS_FOLLOW_THEIR_DIRECTORY(
      "P1", "RemovalCheck", "&& decision.record().removesAnywhere(file.name())", "&& false"),
  JOB_NOTES_ITS_DELETES(
      "P7", "CommitCleanup", "hasDeletedReplaced && record.retainMs() == 0", "false"),
  VACUUM_NOTES_ITS_DELETES("P7", "FollowUp", "if (isDone &&", "if (false &&"),
  NOTE_ONLY_WHAT_IS_DONE("P1", "FollowUp", "if (isDone &&", "if ("),
  LIST_AGAIN_AFTER_A_NOTE(
      "P2",
      "RemovalCheck",
      "suspects.stream().allMatch(file -> present.contains(file.location()))",
      "true"),
  NOTE_GOES_LAST(
      "P7",
      "DeleteSequence",
      "STARTED, LOCAL_COMMITS, RECORD, CLEARED",
      "CLEARED, STARTED, LOCAL_COMMITS, RECORD"),
  CHECK_THE_FILES("P4", "OutputCheck", "if (!missing.isEmpty())", "if (false)"),
  NEVER_REPLACE_ITS_OWN("P1", "OverwritePlanner", "if (!unmarked.isEmpty())", "if (false)"),
  MARK_AGAIN("P1", "DirectoryMarkers", "if (storage.io().stat(marker).isEmpty())", "if (false)"),
  HOLD_THE_FLAG("P9", "SuccessFlags", "move(flag, FileNames.HELD_SUCCESS);", ""),
  PUT_THE_FLAG_BACK("P6", "SuccessFlags", "move(held.get(), FileNames.SUCCESS);", ""),
  SPARE_LATE_APPENDS(
      "P10",
      "ConflictChecker",
      "requireAppended(file, retired);",
      "requireAppended(file, retired); removed.add(file);"),
  LATE_JOB_MUST_BE_WHOLE(
      "P10", "ConflictChecker", "hasLostFiles(commit, reach, isUnread))", "false)"),
  RETIRED_LATE_JOB_MAY_NOT_BE_WHOLE(
      "P10", "ConflictChecker", "orElse(replacesUnread)", "orElse(false)"),
  SPARE_THE_WHOLE_JOB(
      "P10",
      "ConflictChecker",
      "return Objects.requireNonNullElse(FileNames.dataFileId(file.name()), file.location());",
      "return file.location();"),
  READ_FILES_MUST_REMAIN("P10", "ConflictChecker", "{ requireUnchanged(base, file); }", "{}"),
  NO_OVERWRITE_SINCE_THE_READ(
      "P10", "ConflictChecker", "requireNoOverwriteSince(base, matters, commitInfo -> true);", ""),
  RETIRED_JOB_MAY_BE_AN_OVERWRITE("P5", "ConflictChecker", "!retired.maySpare(file, id)", "false"),
  RETIRED_OVERWRITE_REPLACED_A_TREE(
      "P5", "RetiredWriters", "!anyWithin(written, ", "!written.contains("),
  RETIRED_OVERWRITE_OF_AN_EMPTY_TABLE(
      "P5", "RetiredWriters", "while (!Locations.isTop(tree)", "while (tree.isEmpty()"),
  RETIRED_OVERWRITE_BESIDE_UNREAD_FILES("P5", "RetiredWriters", "!replacesUnread &&", ""),
  FINISH_A_COMMIT_OF_A_ROOT_ABOVE(
      "P9", "EarlierOverwrites", "known.isPresent() || marks == null", "true"),
  LOCAL_MARKER_TELLS_NO_MODE(
      "P5", "ConflictChecker", "now.decision(id, directory).isEmpty()", "!now.knowsOutcomeOf(id)"),
  RETIRED_REWRITE_IS_KNOWN_BY_ITS_NAMES(
      "P5", "RetiredWriters", "|| FileNames.isRewritten(file.name())", ""),
  RETIRED_JOB_WAS_AN_OPEN_OVERWRITE("P5", "RetiredWriters", "wasOpenOverwrite(id) ||", ""),
  LATE_LOCAL_MARKER_NAMES_WHAT_IS_THERE(
      "P7", "FollowUp", "markers.id(), asItIsNow)", "markers.id(), entry)"),
  ONE_READ_OF_A_LATE_JOB(
      "P10",
      "ConflictChecker",
      "for (FileInfo file : scanned)",
      "for (FileInfo file : List.<FileInfo>of())"),
  SWAPPED_FILES_MUST_REMAIN(
      "P10",
      "ConflictChecker",
      "files.add(requireUnchanged(swap.base(), file));",
      "files.add(file);"),
  LOOK_AGAIN_AFTER_MARKING(
      "P10",
      "OverwritePlanner",
      "if (removalMarkers.mark(removed.keySet(), snapshot))",
      "if (removalMarkers.mark(removed.keySet(), snapshot) || true)"),
  UPKEEP_GIVES_WAY("P8", "Rivals", "if (givesWay && !rival", "if (false && !rival"),

  SCANNED_FILES_MUST_REMAIN(
      "P10", "ConflictChecker", "requireUnchanged(read.snapshot(), file);", ""),
  NO_OVERWRITE_SINCE_THE_SCAN(
      "P10",
      "ConflictChecker",
      "read.scanned()::contains, Predicate.not(CommitInfo::isUpkeep)",
      "read.scanned()::contains, any -> false"),
  DELETE_LOOKS_AT_ALL_IT_SCANNED(
      "P8",
      "OverwriteScope",
      "swap.reads().all().forEach(read -> all.addAll(read.scanned()));",
      ""),
  DELETES_THAT_READ_EACH_OTHER_ARE_RIVALS(
      "P10", "OverwriteScope", "&& looksUpRowsIn(other)", "&& false"),
  DELETE_READS_ONE_STATE("P10", "ConflictChecker", "requireOneState(read, other.snapshot());", ""),
  DELETE_LETS_A_MERGE_PASS("P8", "ConflictChecker", "if (!wasMerged(now, file))", "if (true)"),
  ONLY_A_MERGE_MAKES_IT_RUN_AGAIN(
      "P10", "ReadSet", "new ConflictChecker(operation, scope, now, none).filesToRemove();", ""),
  DELETE_ABORTS_ITS_RIVALS("P8", "OverwriteScope", "&& swap.givesWay()", ""),
  DELETE_ENDS_A_CRASHED_NOTICE(
      "P8",
      "OverwriteScope",
      "&& started.commitInfo().operation().equals(CommitInfo.DELETE)",
      "&& false"),
  REDEFINITION_ABORTS_APPENDS(
      "P13", "OverwriteScope", "&& !(operation instanceof Operation.Redefine)", ""),
  REDEFINITION_SPARES_NOBODY("P13", "ConflictChecker", "&& !late.isEmpty()", "&& false"),
  LOCK_KEEPS_THE_RECORD("P13", "Retirement", "? !isCataloged", "? false"),
  REVERT_ONLY_ONCE("P11", "Revert", "key.orElse(null)", "null"),
  NO_REVERT_PAST_AN_OVERWRITE("P10", "Revert", "requireNoLaterOverwrite(oldFiles);", ""),
  SPARE_NEW_PARTITIONS("P10", "UnseenFiles", "-> late.add(file);", "-> {}"),
  KEEP_OVERLOOKED_FILES("P10", "ConflictChecker", "reads.unseen().requireNoneAmong(removed);", ""),
  PRUNED_FILE_MAY_BE_LATE(
      "P10", "UnseenFiles", "FileTimes.isLater(read.ms(), committedMs)", "true"),
  NO_REVERT_PAST_A_RELOAD(
      "P10", "RevertHistory", "each.record().notes().supersedes().contains(id)", "false"),
  LOOK_FOR_A_RELOAD_AT_THE_COMMIT("P10", "OverwritePlanner", "requireRevertible(snapshot);", ""),
  RELOAD_OUTLIVES_WHAT_IT_SUPERSEDES("P10", "Transaction", "plan.history()", "Duration.ZERO"),
  LATER_FILES_MUST_FIT("P10", "Revert", "requireLaterFilesFit(oldFiles, toRemove);", ""),
  RETRY_FINISHES_THE_COMMIT("P9", "CommitCleanup", "plan.earlier().unfinished()", "List.of()"),
  DUPLICATE_FINISHES_THE_COMMIT(
      "P9", "WriteJob", "UnfinishedCommits.finishAllIn(storage, spec.root());", ""),
  REVERT_FREES_THE_KEY("P11", "KeyChanges", "current != null &&", "false &&"),
  UNDONE_REVERT_TAKES_THE_KEY_BACK(
      "P11", "KeyChanges", "if (!taken.containsKey(hold))", "if (false)"),
  REVERT_KNOWS_COPIES("P16", "OriginNames", "if (restored.find())", "if (false)"),
  REVERT_UNDOES_MERGES("P16", "Revert", "undoMerges(changes);", ""),
  ROWS_COME_BACK_ONLY_ONCE(
      "P16", "Revert", "requireNotBackAlready(oldFiles, toRemove, changes);", ""),
  UNDONE_FILES_STAY_AWAY("P16", "Revert", "requireWritersStand(oldFiles);", ""),
  MERGED_ROWS_COME_BACK_ONLY_ONCE("P16", "Merges", "next.addAll(source.inputs);", ""),
  UNDONE_UNDO_COUNTS_NO_MORE("P16", "RevertHistory", "if (stands(undo))", "if (true)"),
  RETRY_ABORTS_A_DEAD_UNDO("P16", "CommitInfo", "reverts().equals(other.reverts())", "false"),
  KEY_IS_FREED_FROM_ITS_HEIR(
      "P11", "KeyChanges", "ended.contains(hold) ? heirs.get(hold.ofAnybody()) : hold", "hold"),
  RESTORE_FREES_AND_TAKES_ONE_KEY(
      "P16",
      "ClaimedKey",
      "own.keySet().stream().filter(claim -> !claim.takes()).forEach(claims::add);",
      ""),
  APPEND_STAYS_UNDOABLE(
      "P16",
      "Retirement",
      "ms = Math.max(ms, record.retainMs());",
      "",
      "&& !windows.holds(decision)",
      "&& (decision.record().retainMs() > 0 || !windows.holds(decision))"),
  LATER_RECORDS_STAY("P16", "Retirement", "&& !windows.holds(decision)", ""),
  AUTOMATIC_VACUUM_KEEPS_LATER_RECORDS(
      "P16", "OldestRecords", "UndoWindows.isOpen(record, marker.modifiedMs(), now)", "false"),
  RESTORE_NEEDS_A_WHOLE_HISTORY("P16", "Restore", "requireWholeHistory(kept, later);", ""),
  OLDER_RELEASE_KEPT_NO_HISTORY("P16", "UndoWindows", "record.notes().holdsLaterRecords() &&", ""),
  RESTORE_REFUSES_OTHER_WRITERS_FILES(
      "P16", "Restore", "requireNoOtherWriters(changes, later);", ""),
  RESTORE_REFUSES_DELETED_FILES("P16", "Restore", "requireNothingDeletedByHand(kept);", ""),
  RESTORE_REFUSES_A_TIE(
      "P16",
      "RestorePoint",
      "(haveOneClock && timeOf(one) < timeOf(other))",
      "timeOf(one) < timeOf(other)"),
  RESTORE_ASKS_THE_STORES_CLOCK("P16", "RestorePoint", "if (!precedes(kept, other))", "if (false)"),
  RESTORE_EXCLUDES_OTHER_UNDOS("P10", "CommitInfo", "isRestore() || other.isRestore() ||", ""),
  TARGET_MUST_STILL_STAND("P10", "OverwritePlanner", "if (undo.isPresent())", "if (false)"),
  TARGET_MUST_STILL_HAVE_ITS_RECORD(
      "P10", "Revert", "snapshot.decision(id, key.root()).isEmpty()", "false"),
  RESTORE_TAKES_A_LATER_COPY(
      "P16",
      "FileChanges",
      "each -> retainedFile(each).stream()",
      "each -> retainedFile(first).stream()"),
  NO_OVERWRITE_DURING_A_RESTORE("P16", "OverwritePlanner", "requireRestorable(snapshot);", ""),
  REPLACED_ONLY_ABORTS_NOBODY("P8", "Maintenance", ".planReplaced()", ".plan(Set.copyOf(trees))"),
  RETAKEN_VERSION_KEEPS_ITS_RECEIPT(
      "P11", "KeyHistory", "&& !freedRanks.contains(claim.rank())", ""),
  RELEASE_OUTLASTS_A_LATE_RECEIPT("P11", "KeyHistory", "&& !undone.contains(holdOf(claim))", ""),
  WITNESS_OF_A_LOST_RECORD(
      "P4",
      "LostRecords",
      "? (listed.witness() != null || root.hiddenFiles().containsKey(name))",
      "? false"),
  LOCAL_MARKER_IS_A_WITNESS("P4", "LostRecords", "hasLocalMarker(facts, root) ||", ""),
  PARTITION_ASKS_FOR_THE_WITNESS(
      "P3", "LostRecords", ": storage.io().stat(", ": false && storage.io().stat("),

  CLAIM_THE_KEY(
      "P11",
      "ClaimedKey",
      "claim -> storage.markerStore().putEmpty(claim.location(root))",
      "claim -> { if (!claim.takes()) { storage.markerStore().putEmpty(claim.location(root)); } }"),
  ABORT_THE_OTHER_CLAIM("P11", "Rivals", "ids.contains(other.id())", "false"),
  OBEY_A_COMMITTED_CLAIM("P11", "KeyLookup", "committed.add(claim);", ""),
  OBEY_THE_RECEIPT(
      "P11",
      "KeyLookup",
      "new ArrayList<>(KeyClaim.receipts(storage.io(), root, key))",
      "new ArrayList<>()"),
  RECEIPTS_AFTER_CLAIMS(
      "P11",
      "ClaimedKey",
      "private final KeyLookup lookup;",
      "private final KeyLookup lookup; private List<KeyClaim> early;",
      "ClaimedKey any = taken.get(0);",
      "ClaimedKey any = taken.get(0); for (ClaimedKey each : taken) { each.early = new ArrayList<>(KeyClaim.receipts(any.storage.io(), any.root, each.taken().get(0))); }",
      "KeyHistory history = historyWith(outcomes);",
      "outcomes.forEach((other, record) -> { if (record.isCommitted()) { early.add(other); } }); KeyHistory history = new KeyHistory(early);"),
  LOOK_AGAIN_FOR_THE_RECEIPT(
      "P11", "KeyLookup", "holder.isPresent() ? holder : holder()", "holder"),
  JOB_WRITES_ITS_RECEIPT(
      "P11",
      "ClaimedKey",
      "each -> each.getKey().writeReceipt(storage.markerStore(), root, each.getValue())",
      "each -> { if (!each.getKey().takes()) { each.getKey().writeReceipt(storage.markerStore(), root, each.getValue()); } }"),
  VACUUM_WRITES_THE_RECEIPT(
      "P11", "FollowUp", "claim.writeReceipt(storage.markerStore(), root, key);", ""),
  CLAIM_KEEPS_THE_RECORD("P11", "Retirement", "&& unfinishedSteps(transaction).isEmpty()", ""),
  VERSIONS_ARE_A_SEQUENCE("P11", "KeyHistory", "highest.getKey() > key.rank()", "false"),
  KEY_BELONGS_TO_ITS_OUTPUT(
      "P11",
      "IdempotencyKey",
      "+ dir +",
      "+",
      "record IdempotencyKey(String text, long version, String dir, String batch) implements Serializable {",
      "record IdempotencyKey(String text, long version, String dir, String batch) implements Serializable { public String dir() { return \"\"; }"),
  RETRY_DELETES_WHAT_WAS_LEFT(
      "P9", "ClaimedKey", "if (new AbortCleanup(", "if (false && new AbortCleanup("),
  UPLOAD_STAYS_UNFINISHED(
      "P12",
      "TaskWriter",
      "== PublishMethod.BY_UPLOAD) { // An upload outside",
      "== null) { // An upload outside"),
  WRITE_UNDER_A_HIDDEN_NAME(
      "P12", "TaskWriter", "opener.open(whileWritten(location))", "opener.open(location)"),
  PUBLISH_BEFORE_THE_RECORD("P4", "Publication", "publish(file); });", "});"),
  ABORTED_JOB_SHOWS_NOTHING("P12", "Transaction", "requireOpen(); // A task", "// A task"),
  PAUSED_DRIVER_SHOWS_NOTHING("P1", "Publication", "heartbeat.requireInTouch();", ""),
  ABORT_STOPS_THE_PUBLICATION("P14", "Publication", "heartbeat.requireNotStopped();", ""),
  HIDE_BY_DEFAULT(
      "P14",
      "PublishMethod",
      "!commitInfo.publish().mayHideFiles()",
      "commitInfo.publish() != PublishMode.COMMIT"),
  VACUUM_ENDS_A_CRASHED_COMMIT(
      "P14", "TransactionPlanner", "planUncommitted(Reason.UNCOMMITTED);", ""),
  HIDING_IS_NOT_REQUIRED(
      "P8", "PublishMethod", "commitInfo.publish() == PublishMode.COMMIT", "true"),
  FLAG_STAYS_UNTIL_THE_COMMIT("P14", "ReplacedFlags", "return hidesFiles &&", "return false &&"),
  HOLD_THE_FLAG_AT_THE_COMMIT(
      "P9",
      "ReplacedFlags",
      "List<FileInfo> flag = flagIn(main.spec().output());",
      "List<FileInfo> flag = List.of();"),
  HOLD_A_PARTITIONS_FLAG_AT_THE_COMMIT(
      "P9", "JobCommit", "flags.holdListed(transaction, plan, isOutputFlagTaken.await());", ""),
  MARK_AGAIN_BEFORE_PUBLISHING("P1", "Transaction", "markers.confirm(files.directories());", ""),
  DRIVER_MARKS_FOR_ITS_TASKS(
      "P1",
      "DriverMarkers",
      "return markers.start(storage, spec, directory, /* marksRoot= */ false).await();",
      "return true;"),
  COMMIT_WAITS_FOR_THE_LAST_MARKERS(
      "P1", "JobCommit", "main::finishMarking;", "main::awaitRootMarker;"),
  LIST_ONLY_AFTER_MARKING(
      "P5", "JobCommit", "planOverwrite(marked::await)", "planOverwrite(() -> {})"),
  DRIVER_MARKS_THE_ROOT_FIRST(
      "P1",
      "Heartbeat",
      "marked.await();",
      "",
      "awaitMarker(); Stopwatch",
      "marked.await(); Stopwatch"),
  TASK_WAITS_FOR_THE_ROOTS_MARKER("P1", "TaskWriter", "if (!isRootMarked)", "if (false)"),
  CHECKS_PASS_BEFORE_A_FILE_SHOWS("P14", "JobCommit", "pending.requireSuccess();", ""),
  BARRED_JOB_WRITES_NO_MARKER(
      "P14",
      "WriteJob",
      "pending.runBeforeAnyWrite(request.beforeMarking());",
      "startBesideTasks(request.beforeMarking());"),
  BARRED_JOB_WRITES_NO_RECORD(
      "P14", "PendingSteps", "return isBarredFromWriting;", "return false;"),
  OLD_ANSWER_IS_ASKED_AGAIN("P4", "EarlyAnswer", "!asked.age().hasReached(MAX_AGE)", "true"),
  PUBLISHING_MAY_BE_REPEATED(
      "P8", "Publication", "if (storage.io().stat(file).isEmpty())", "if (true)"),
  JOB_CANCELS_ITS_UPLOADS(
      "P9", "BestEffort", "!spec.commitInfo().publish().mayHideFiles() ||", "true ||"),
  VACUUM_CANCELS_UPLOADS("P9", "TransactionPlanner", "deletes.cancel(item.uploads(), reason);", ""),
  CANCEL_ONLY_AFTER_THE_ABORT(
      "P12",
      "Deleter",
      "List<Environment.Step> writes = new ArrayList<>();",
      "cancelUploads(plan.sequences(), report); List<Environment.Step> writes = new ArrayList<>();");

  final String promise;
  final String className;

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  final List<String> edits;

  Mutant(String promise, String className, String... edits) {
    this.promise = promise;
    this.className = className;
    this.edits = List.of(edits);
  }
}
