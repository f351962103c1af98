"""What the markers say of each job, as one read of them after another brings it up to date."""

import warnings
from contextlib import suppress
from typing import NamedTuple

from tidemark import _names
from tidemark._markers import Entry, MarkerError, Record, read_committed, read_started
from tidemark._store import Listing, Marks, Store, in_parallel


class Local(NamedTuple):
    entry: Entry
    time_ms: int


class Job:
    """One id. It has several roots where a table was copied, and the nearest counts."""

    def __init__(self, store: Store, job_id: str) -> None:
        self._store = store
        self.id = job_id
        self.records: dict[str, Record] = {}
        self.locals: dict[str, Local] = {}
        self._local_winners: _names.Winners | None = None
        # These hold for the last read only, since the markers may have been retired.
        self._open_roots: set[str] = set()
        self.started_in: dict[str, Marks] = {}

    def read(self, all_marks: list[Marks]) -> list[dict[str, Entry]]:
        """Returns the entries, by directory, of each commit or abort that is news."""
        known_records, known_locals = set(self.records), set(self.locals)
        self._open_roots = set()
        self.started_in = {marks.directory: marks for marks in all_marks if marks.started}
        for marks in all_marks:
            record = self.record_for(marks.directory)
            if record is None or record.entry_at(marks.directory) is None:
                self.read_committed(marks)
                self._find_root(marks)
        for root in self._open_roots:
            self._refuse_lost_record(root)
        news = [
            {_names.child(root, path): entry for path, entry in record.entries.items()}
            for root, record in self.records.items()
            if root not in known_records
        ]
        return news + [
            {directory: local.entry}
            for directory, local in self.locals.items()
            if directory not in known_locals and self.record_for(directory) is None
        ]

    def read_committed(self, marks: Marks) -> None:
        if marks.committed is None or marks.directory in self.locals:
            return
        body = read_committed(self._store, marks.committed)
        if isinstance(body, Record):
            self.records[marks.directory] = body
        elif body is not None:
            self.locals[marks.directory] = Local(body, marks.committed.time_ms)
            self._local_winners = None

    def record_for(self, directory: str) -> Record | None:
        root = self._root_of(directory)
        return None if root is None else self.records.get(root)

    def record_behind(self, marks: Marks) -> Record | None:
        """The record, even if the `_started_` that leads to it has been retired."""
        known = self.record_for(marks.directory)
        if known or marks.started:
            return known
        above = dict.fromkeys(map(_names.anchor, _names.upwards(_names.parent(marks.directory))))
        return next(filter(None, map(self._fetch, filter(None, above))), None)

    def locals_add(self, name: str) -> bool:
        if self._local_winners is None:
            added = (each for local in self.locals.values() for each in local.entry.added)
            self._local_winners = _names.Winners(added)
        return name in self._local_winners

    def _root_of(self, directory: str) -> str | None:
        roots = (e for e in _names.upwards(directory) if e in self.records or e in self._open_roots)
        return next(roots, None)

    def _find_root(self, marks: Marks) -> None:
        directory = marks.directory
        known = self._root_of(directory)
        may_be_a_copy = known != directory and _names.anchor(directory) == directory
        if marks.started is None or not (known is None or may_be_a_copy):
            return
        path = read_started(self._store, marks.started)
        if path is None:
            return
        root = directory.rsplit("/", path.count("/") + 1)[0] if path else directory
        was_renamed = _names.child(root, path) != directory
        for each in {root, _names.anchor(directory)} if was_renamed else {root}:
            if each in self.records or each in self._open_roots:
                continue
            record = self._fetch(each)
            if record:
                self.records[each] = record
            elif not was_renamed:
                self._open_roots.add(each)

    def _refuse_lost_record(self, root: str) -> None:
        """A witness is written after the record, and a retirement deletes `_started_` before it."""
        has_local = any(
            self._root_of(directory) == root and (local.entry.added or local.entry.removed)
            for directory, local in self.locals.items()
        )
        with suppress(PermissionError):
            if (
                (has_local or self._store.stat(f"{root}/_witness_{self.id}"))
                and not self._fetch(root)
                and self._store.stat(f"{root}/_started_{self.id}")
            ):
                record = self._store.url(f"{root}/_committed_{self.id}")
                raise MarkerError(
                    f"{record!r} is missing or empty, though other markers show that its job has "
                    "committed. Restore it, or see `tidemark settle`."
                )

    def _fetch(self, root: str) -> Record | None:
        try:
            file = self._store.stat(f"{root}/_committed_{self.id}")
            body = read_committed(self._store, file) if file else None
        except PermissionError:
            warnings.warn(
                f"No access to the markers in {self._store.url(root)!r}, so a job that spans "
                "several directories may be seen in some before others.",
                stacklevel=1,
            )
            return None
        return body if isinstance(body, Record) else None


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.by_id: dict[str, Job] = {}

    def read(self, listing: Listing) -> list[dict[str, Entry]]:
        """Returns the entries, by directory, of each commit or abort that is news."""
        marks_by_id: dict[str, list[Marks]] = {job_id: [] for job_id in self.by_id}
        for marks in listing.all_marks():
            marks_by_id.setdefault(marks.id, []).append(marks)
        for job_id in marks_by_id.keys() - self.by_id.keys():
            self.by_id[job_id] = Job(self._store, job_id)
        found = in_parallel(lambda each: self.by_id[each].read(marks_by_id[each]), marks_by_id)
        return [outcome for news in found for outcome in news]
