"""The routine under "Reading" in docs/format.md. It always watches the whole tree."""

import time
import warnings
from dataclasses import replace

from tidemark import _names
from tidemark._identity import Answer, Removal
from tidemark._jobs import Job, Jobs
from tidemark._markers import Entry, Removed, read_started
from tidemark._store import UNKNOWN, File, Listing, Marks, Store, in_parallel

_TIME_ALLOWED_S = 30 * 60
_NAME_ALONE = Removed(UNKNOWN, UNKNOWN, UNKNOWN, has_twin=False)


class _OvertakenError(Exception):
    """Files or markers were deleted during the listing, which must be taken again."""


def take(store: Store, top: str) -> list[File]:
    """The visible files at any depth, in order."""
    started = time.time()  # Unlike a monotonic clock, this counts the time that a laptop sleeps.
    while True:
        try:
            return _Snapshot(store, top, started).files()
        except _OvertakenError:
            continue


class _Snapshot:
    def __init__(self, store: Store, top: str, started: float) -> None:
        self._store = store
        self._top = top
        self._started = started
        self._jobs = Jobs(store)
        self._jobs.read(self._list())
        self._listing = self._list()
        self._late = self._jobs.read(self._listing)
        while True:
            self._last = self._list()
            news = self._jobs.read(self._last)
            self._late += news
            # A read that finds an overwrite may have missed an earlier one, which that replaces.
            if not any(entry.removed for outcome in news for entry in outcome.values()):
                break
        self._removers: dict[str, dict[str, Entry]] = {}
        for job in self._jobs.by_id.values():
            self._note_removals(job)
        # The listing may have missed their markers in a directory that was moved.
        marked = {marks.id for marks in self._last.all_marks()}
        self._retired = self._jobs.by_id.keys() - marked

    def files(self) -> list[File]:
        listed = in_parallel(self._visible_in, self._listing.files)
        found = {file.path: file for files in [self._late_files(), *listed] for file in files}
        self._check_time()
        return sorted(found.values())

    def _list(self) -> Listing:
        self._check_time()
        return self._store.tree(self._top)

    def _check_time(self) -> None:
        if time.time() - self._started >= _TIME_ALLOWED_S:
            raise TimeoutError(
                f"No snapshot of {self._store.url(self._top)!r} within 30 minutes: the listing is "
                "too slow, or overwrites commit without a pause. Read a partition, or try again."
            )

    def _note_removals(self, job: Job) -> None:
        entries = {
            _names.child(root, path): entry
            for root, record in job.records.items()
            for path, entry in record.entries.items()
        }
        entries.update({directory: local.entry for directory, local in job.locals.items()})
        for directory, entry in entries.items():
            if entry.removed:
                self._removers.setdefault(directory, {})[job.id] = entry

    def _late_files(self) -> list[File]:
        """Those of jobs that committed during the listing, which may have missed some."""
        files = []
        for outcome in self._late:
            for directory, entry in outcome.items():
                listed = self._listing.files.get(directory, {})
                removers = self._removers.get(directory, {}).values()
                for name, size in entry.added.items():
                    path = f"{directory}/{name}"
                    steps = path.removeprefix(self._top + "/").split("/")
                    if (
                        path.startswith(self._top + "/")
                        and name not in listed
                        and not any(map(_names.is_hidden, steps))
                        and not any(name in each.removed for each in removers)
                    ):
                        files.append(File(path, size, UNKNOWN))
        return files

    def _visible_in(self, directory: str) -> list[File]:
        replaced = self._replaced_in(directory)
        files = self._listing.files[directory].values()
        return [
            f for f in files if f.name not in replaced and self._is_committed(directory, f.name)
        ]

    def _is_committed(self, directory: str, name: str) -> bool:
        job = self._jobs.by_id.get(_names.job_id(name) or "")
        if job is None:
            return True
        record = job.record_for(directory)
        if record is not None:
            return name in record.winners
        marks = self._marks(directory, job.id)
        if directory in job.locals:
            if job.locals_add(name):
                return True
            record = job.record_behind(marks or Marks(directory, job.id))
            return record is not None and name in record.winners
        in_anchor = job.started_in.get(_names.anchor(directory))
        if in_anchor and in_anchor.has_own_started:
            return False
        if directory in job.started_in:
            return not job.started_in[directory].has_own_started and self._is_retired(
                directory, job
            )
        if marks and marks.started:
            raise _OvertakenError  # Its commit may have been retired before it could be read.
        return True

    def _is_retired(self, directory: str, job: Job) -> bool:
        """Whether a vacuum of Databricks' has noted that it is taking the job's markers away."""
        return any(
            other.startswith("vacuum") and f"_started_{job.id}" in entry.removed
            for other, entry in self._removers.get(directory, {}).items()
        )

    def _marks(self, directory: str, job_id: str) -> Marks | None:
        """As last seen. A `_cleared_` is retired last, so one that was seen still holds."""
        earlier, last = (
            e.marks.get(directory, {}).get(job_id) for e in (self._listing, self._last)
        )
        if earlier and last:
            return replace(last, cleared=last.cleared or earlier.cleared)
        return last or earlier

    def _replaced_in(self, directory: str) -> set[str]:
        files = self._listing.files[directory]
        ids = {*self._last.marks.get(directory, {}), *self._removers.get(directory, {})}
        ids |= self._retired
        jobs = (self._jobs.by_id[each] for each in sorted(ids) if each in self._jobs.by_id)
        removals = [each for job in jobs if (each := self._removal(job, directory))]
        replaced = set()
        for removal in removals:
            for name in files.keys() & removal.entry.removed.keys():
                if _is_superseded(removal, removals, name):
                    continue
                answer = self._judge(removal, files[name])
                if answer is Answer.GONE:
                    raise _OvertakenError
                if answer is Answer.IN_DOUBT:
                    warnings.warn(
                        f"{self._store.url(files[name].path)!r} is hidden: transaction "
                        f"{removal.marks.id} replaced a file of that name, and this may be the "
                        "same one. Rename it to have it read.",
                        stacklevel=1,
                    )
                if answer is not Answer.OTHER:
                    replaced.add(name)
        return replaced

    def _judge(self, removal: Removal, file: File) -> Answer:
        marks = removal.marks
        if removal.entry.is_cleared or marks.cleared or not (marks.started or marks.committed):
            # The job's deletes are over, so a file that exists now is not one of those.
            return Answer.OTHER if self._store.stat(file.path) else Answer.GONE
        return removal.judge(file)

    def _removal(self, job: Job, directory: str) -> Removal | None:
        """None if the job removed no name that the directory holds."""
        files = self._listing.files[directory]
        record = job.record_for(directory)
        entry = self._removers.get(directory, {}).get(job.id, Entry())
        names = record.removed_anywhere if record else set()
        if names.isdisjoint(files) and entry.removed.keys().isdisjoint(files):
            return None
        is_marked = job.id in self._last.marks.get(directory, {})
        marks = (self._marks(directory, job.id) if is_marked else None) or Marks(directory, job.id)
        if record and not is_marked:
            entry = Entry(removed=dict.fromkeys(names & files.keys(), _NAME_ALONE))
        elif record and directory != record.root:
            # The directory may have been moved, so its own markers say which entry is its.
            job.read_committed(marks)
            if directory in job.locals:
                entry = job.locals[directory].entry
            elif marks.started and marks.has_own_started:
                path = read_started(self._store, marks.started)
                if path is None:
                    raise _OvertakenError
                entry = record.entries.get(path, Entry())
        committed_ms = record.time_ms if record else job.locals[directory].time_ms
        return Removal(
            self._store, marks, entry, committed_ms, lambda: job.record_behind(marks), files
        )


def _is_superseded(removal: Removal, removals: list[Removal], name: str) -> bool:
    """Whether a later job saw a file of this name as live, so that only its answer counts."""
    marked_ms = removal.entry.marked_ms
    return (
        _names.is_plain(name)
        and marked_ms != UNKNOWN
        and any(
            other.entry.marked_ms > marked_ms
            and name in other.entry.removed
            and (other.marks.started or other.marks.committed)
            for other in removals
        )
    )
