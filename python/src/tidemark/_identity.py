"""Whether a file of a removed name is the one that was removed. People use names again."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tidemark import _names
from tidemark._markers import Entry, Record, Removed
from tidemark._store import UNKNOWN, File, Marks, Store

_TAIL_BYTES = 64 << 10
_COARSE_MS = 2000
_CRC32C_POLYNOMIAL = 0x82F63B78


class Answer(Enum):
    SAME = auto()
    OTHER = auto()
    IN_DOUBT = auto()
    GONE = auto()


@dataclass
class Removal:
    """What one job removed from one directory, which holds these `neighbours` now."""

    store: Store
    marks: Marks
    entry: Entry
    committed_ms: int
    find_record: Callable[[], Record | None]
    neighbours: dict[str, File]

    def judge(self, file: File) -> Answer:
        seen = self.entry.removed[file.name]
        if seen.size == UNKNOWN:
            return self._by_name_alone(file)
        if seen.size != file.size:
            return Answer.OTHER
        is_plain = _names.is_plain(file.name)
        since_marked = file.time_ms - self.entry.marked_ms
        is_too_close = _is_coarse(file.time_ms) and abs(since_marked) <= _COARSE_MS
        if UNKNOWN in (seen.time_ms, file.time_ms) or _is_same(file.time_ms, seen.time_ms):
            must_look = is_too_close and seen.checksum != UNKNOWN
            return self._by_checksum(file, seen) if must_look else Answer.SAME
        may_be_a_copy = is_too_close and since_marked >= 0 and _is_coarse(self.entry.marked_ms)
        if self._has_kept_its_times and not may_be_a_copy:
            may_be_touched = not self.entry.added and not is_plain and since_marked > 0
            return Answer.IN_DOUBT if may_be_touched else Answer.OTHER
        if not is_plain:
            return Answer.SAME
        if seen.checksum != UNKNOWN:
            return self._by_checksum(file, seen)
        started = self.marks.started
        if started and file.time_ms - seen.time_ms == started.time_ms - self.entry.marked_ms:
            return Answer.SAME
        return Answer.IN_DOUBT

    def _by_checksum(self, file: File, seen: Removed) -> Answer:
        tail = self.store.read(file, max(0, file.size - _TAIL_BYTES) or None)
        if tail is None:
            return Answer.GONE
        is_twin = seen.has_twin and file.size in self._sizes_of_renamed_output
        return Answer.OTHER if is_twin or crc32c(tail) != seen.checksum else Answer.SAME

    def _by_name_alone(self, file: File) -> Answer:
        is_newer = _is_later(file.time_ms, self.committed_ms)
        if _names.is_plain(file.name) and (
            file.size in self._sizes_of_renamed_output or (is_newer and self._has_deleted_at_once)
        ):
            return Answer.OTHER
        return Answer.IN_DOUBT if is_newer else Answer.SAME

    @cached_property
    def _output(self) -> list[File]:
        return [self.neighbours[name] for name in self.entry.added if name in self.neighbours]

    @cached_property
    def _has_kept_its_times(self) -> bool:
        started, marked_ms = self.marks.started, self.entry.marked_ms
        is_as_marked = started.time_ms == marked_ms if started else marked_ms != UNKNOWN
        are_newer = [_is_later(each.time_ms, self.committed_ms) for each in self._output]
        return is_as_marked and not (are_newer and all(are_newer))

    @cached_property
    def _has_deleted_at_once(self) -> bool:
        record = self.find_record()
        own = filter(None, [self.marks.started, *self._output])
        is_copy = any(_is_later(each.time_ms, self.committed_ms) for each in own)
        return record is not None and record.retain_ms == 0 and not is_copy

    @cached_property
    def _sizes_of_renamed_output(self) -> set[int]:
        """Those of the job's missing files, unless there are more strangers of such a size."""
        added = self.entry.added
        missing = Counter(size for name, size in added.items() if name not in self.neighbours)
        strangers = Counter(f.size for name, f in self.neighbours.items() if name not in added)
        return {size for size, count in missing.items() if strangers[size] <= count}


def _is_coarse(ms: int) -> bool:
    return ms % 1000 == 0


def _is_later(ms: int, than_ms: int) -> bool:
    return ms > than_ms + (999 if _is_coarse(than_ms) else 0)


def _is_same(ms: int, other_ms: int) -> bool:
    return not _is_later(ms, other_ms) and not _is_later(other_ms, ms)


def crc32c(content: bytes) -> int:
    """Python's own library has only the other CRC-32. This is seldom needed, so it may be slow."""
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (_CRC32C_POLYNOMIAL if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF
