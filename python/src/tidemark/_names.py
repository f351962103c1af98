"""What the names of files and directories say."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MARKER = re.compile(r"_(started|cleared|committed)_([0-9]+|(?<=_committed_)vacuum[0-9]+)")

_UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_LAST_ID = re.compile(r".*-tid-([0-9]+)-", re.DOTALL)
_ATTEMPT = re.compile(rf"({_UUID})(?:-([0-9]+))?(.*)", re.DOTALL)
_RANDOM = re.compile(rf"(?:-tid-|part-)[0-9]+-{_UUID}")


def is_hidden(name: str) -> bool:
    underscored = name.startswith("_") and "=" not in name
    return underscored or name.startswith(".") or name.endswith("._COPYING_")


def is_plain(name: str) -> bool:
    """Whether it lacks the UUID that Spark or Tidemark gives, so that it may be used again."""
    return not _RANDOM.search(name)


def job_id(name: str) -> str | None:
    found = _LAST_ID.match(name)
    return found[1] if found else None


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name(path: str) -> str:
    return path.rpartition("/")[2]


def child(directory: str, relative: str) -> str:
    return f"{directory}/{relative}" if relative else directory


def upwards(directory: str) -> Iterator[str]:
    """The directory, and then each above it."""
    yield directory
    while "/" in directory:
        directory = parent(directory)
        yield directory


def anchor(directory: str) -> str:
    return next((each for each in upwards(directory) if "=" not in each.rpartition("/")[2]), "")


class _Attempt(NamedTuple):
    uuid: str
    number: str
    shape: str


def _attempt(name: str) -> _Attempt | None:
    tag = _LAST_ID.match(name)
    found = _ATTEMPT.match(name, tag.end()) if tag else None
    return _Attempt(found[1], found[2] or "", re.sub("[0-9]+", "0", found[3])) if found else None


def _stem(name: str) -> str:
    dot = name.find(".", max(0, name.rfind("-tid-")))
    return name if dot < 0 else name[:dot]


class Winners:
    """The task attempts whose files a commit added. Names change, but their tags stay."""

    def __init__(self, added: Iterable[str]) -> None:
        self._by_uuid: dict[str, dict[str, set[str]]] = {}
        self._untagged: set[str] = set()
        for name in added:
            attempt = _attempt(name)
            if attempt is None:
                self._untagged.add(_stem(name))
            else:
                shapes = self._by_uuid.setdefault(attempt.uuid, {})
                shapes.setdefault(attempt.number, set()).add(attempt.shape)

    def __contains__(self, name: str) -> bool:
        attempt = _attempt(name)
        if attempt is None:
            return _stem(name) in self._untagged if self._untagged else bool(self._by_uuid)
        winners = self._by_uuid.get(attempt.uuid)
        if winners is None:
            return False
        if not attempt.number or attempt.number in winners:
            return True
        return not any(
            attempt.shape in shapes and len(attempt.number) <= len(number) + 2
            for number, shapes in winners.items()
        )
