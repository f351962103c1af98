"""Listings and reads, never from a cache. Paths have no protocol and no closing slash."""

import errno
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from tidemark import _names, _other_logs

UNKNOWN = -1

_THREADS = 32
_PAGE = 1000
_LAST_CHARACTER = "\U0010ffff"
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://")
# HDFS's limits, which are the widest of any store.
_MAX_PATH_LENGTH = 8000
_MAX_PATH_DEPTH = 1000
_FLAT_LISTINGS = {"s3", "gs"}
# Each of fsspec's stores has its own word for it.
_TIMES = ("LastModified", "last_modified", "mtime")

T = TypeVar("T")
R = TypeVar("R")


class File(NamedTuple):
    path: str
    size: int
    time_ms: int

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class Marks:
    """The markers of one id in one directory."""

    directory: str
    id: str
    started: File | None = None
    committed: File | None = None
    cleared: File | None = None

    @property
    def has_own_started(self) -> bool:
        """Databricks' is empty."""
        return self.started is not None and self.started.size > 0


@dataclass
class Listing:
    """Data files by directory and name, and markers by directory and id."""

    files: dict[str, dict[str, File]] = field(default_factory=dict)
    marks: dict[str, dict[str, Marks]] = field(default_factory=dict)

    def add(self, file: File) -> None:
        directory = _names.parent(file.path)
        marker = _names.MARKER.fullmatch(file.name)
        if marker:
            kind, job = marker.groups()
            marks = self.marks.setdefault(directory, {}).setdefault(job, Marks(directory, job))
            setattr(marks, kind, file)
        elif not _names.is_hidden(file.name):
            self.files.setdefault(directory, {})[file.name] = file

    def all_marks(self) -> list[Marks]:
        """A root's come before its partitions'."""
        every = (marks for each in sorted(self.marks) for marks in self.marks[each].values())
        return [marks for marks in every if marks.started or marks.committed]


def in_parallel(work: Callable[[T], R], items: Iterable[T], width: int | None = None) -> list[R]:
    with ThreadPoolExecutor(width or _THREADS) as threads:
        return list(threads.map(work, items))


class Store:
    def __init__(self, fs: Any, top: str = "", top_url: str = "") -> None:
        """`top_url` is how the caller spelt the path `top`."""
        self.fs = fs
        self.is_local = isinstance(fs, LocalFileSystem)
        self._top = top
        self._top_url = top_url

    @staticmethod
    def of(url: str, options: Mapping[str, Any] | None) -> tuple["Store", str]:
        _check_path(url)
        # fsspec's url_to_fs would take a "::" in a directory's name for a chain of file systems.
        scheme = _SCHEME.match(url)
        kind = fsspec.get_filesystem_class(scheme[1] if scheme else "file")
        settings = {**kind._get_kwargs_from_urls(url), **(options or {})}
        fs = kind(**{**settings, "use_listings_cache": False})
        top = fs._strip_protocol(url).rstrip("/")
        if isinstance(fs, LocalFileSystem):
            # As Hadoop does. The way to a partition's records and logs goes by the path's steps.
            top = posixpath.normpath(top or "/").rstrip("/")
        return Store(fs, top, re.sub("(?<![:/])/+$", "", url)), top

    def url(self, path: str) -> str:
        if self.is_local:
            return path
        if f"{path}/".startswith(f"{self._top}/"):
            # fsspec's own URLs lack the host or the account.
            return self._top_url + path.removeprefix(self._top)
        return str(self.fs.unstrip_protocol(path))

    def tree(self, top: str) -> Listing:
        listing = Listing()
        for file in self._flat(top) if self._speaks(_FLAT_LISTINGS) else self._walk(top):
            _other_logs.check_file(file.path)
            listing.add(file)
        return listing

    def files_in(self, directory: str) -> list[File]:
        return [entry for entry in self._entries(directory) if isinstance(entry, File)]

    def stat(self, path: str) -> File | None:
        try:
            if self.is_local:
                return _local(path)
            info = self.fs.info(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _described(info) if info["type"] == "file" else None

    def read(self, file: File, start: int | None = None) -> bytes | None:
        """None if it has vanished."""
        try:
            return bytes(self.fs.cat_file(file.path, start=start))
        except FileNotFoundError:
            return None

    def _speaks(self, protocols: set[str]) -> bool:
        own = [self.fs.protocol] if isinstance(self.fs.protocol, str) else self.fs.protocol
        return not protocols.isdisjoint(own)

    def _flat(self, top: str) -> Iterator[File]:
        for file in self._s3_objects(top) if self._speaks({"s3"}) else self._found(top):
            steps = file.path.removeprefix(top + "/").split("/")
            if not file.path.startswith(top + "/") or file.path.endswith("_$folder$"):
                continue
            hidden = _hidden_directory(top, file.path)
            if hidden:
                _other_logs.check_directory(hidden)
            elif all(steps):
                yield file

    def _found(self, top: str) -> Iterator[File]:
        entries = self.fs.find(top, detail=True).values()
        return (_described(info) for info in entries if info["type"] == "file")

    def _s3_objects(self, top: str) -> Iterator[File]:
        """Where a page ends in a hidden tree, such as the receipts of keys, the rest is skipped."""
        bucket, _, prefix = f"{top}/".partition("/")
        if ":" in bucket or bucket.endswith("--x-s3"):
            # Only s3fs can split an access point's name, and a directory bucket is not sorted.
            yield from self._found(top)
            return
        position: dict[str, str] = {}
        while True:
            try:
                page = self.fs.call_s3(
                    "list_objects_v2",
                    Bucket=bucket,
                    Prefix=prefix,
                    MaxKeys=_PAGE,
                    **position,
                    **self.fs.req_kw,
                )
            except FileNotFoundError:
                return
            path = ""
            for each in page.get("Contents", []):
                path = f"{bucket}/{each['Key']}"
                yield _described({**each, "name": path, "size": each["Size"]})
            if not page.get("IsTruncated"):
                return
            hidden = _hidden_directory(top, path)
            end = f"{hidden}/{_LAST_CHARACTER}"
            if hidden and path < end:
                position = {"StartAfter": end.partition("/")[2]}
            else:
                position = {"ContinuationToken": page["NextContinuationToken"]}

    def _walk(self, top: str) -> Iterator[File]:
        """Unlike fsspec's own walk, it does not skip a directory that it may not read."""
        level = [top]
        while level:
            found = [entry for each in in_parallel(self._entries, level) for entry in each]
            yield from (entry for entry in found if isinstance(entry, File))
            directories = [entry for entry in found if isinstance(entry, str)]
            for directory in directories:
                _other_logs.check_directory(directory)
            level = [each for each in directories if not _names.is_hidden(_names.name(each))]
            if self.is_local:
                for link in filter(os.path.islink, level):
                    _refuse_loop(link)

    def _entries(self, directory: str) -> list[File | str]:
        """Files, and the paths of directories."""
        try:
            if not self.is_local:
                return [
                    _described(info) if info["type"] == "file" else info["name"].rstrip("/")
                    for info in self.fs.ls(directory, detail=True)
                    if info["name"].rstrip("/") != directory
                ]
            names = os.listdir(directory or "/")
        except (FileNotFoundError, NotADirectoryError):
            return []
        # Markers first: a listing that misses a deleted one then has no file that went before it.
        paths = [f"{directory}/{name}" for name in sorted(names, key=lambda each: each[0] != "_")]
        entries = (path if os.path.isdir(path) else self.stat(path) for path in paths)
        return [entry for entry in entries if entry is not None]


def _check_path(url: str) -> None:
    if not url:
        raise ValueError("The path is empty. For the current directory, give '.'.")
    if len(url) > _MAX_PATH_LENGTH or url.count("/") > _MAX_PATH_DEPTH:
        raise ValueError(
            f"The path that begins {url[:60]!r} is too long. A path may have "
            f"{_MAX_PATH_LENGTH} characters and {_MAX_PATH_DEPTH} levels."
        )


def _hidden_directory(top: str, file: str) -> str | None:
    """The highest hidden directory between the two."""
    steps = file.removeprefix(top + "/").split("/")[:-1]
    depth = next((i for i, step in enumerate(steps) if _names.is_hidden(step)), None)
    return None if depth is None else "/".join([top, *steps[: depth + 1]])


def _refuse_loop(link: str) -> None:
    for above in _names.upwards(_names.parent(link)):
        if os.path.samefile(link, above or "/"):
            raise OSError(errno.ELOOP, f"The link leads back to {above or '/'!r}. Remove it", link)


def _local(path: str) -> File:
    """The float that fsspec gives for a time can be a millisecond out."""
    found = os.stat(path)
    return File(path, found.st_size, found.st_mtime_ns // 1_000_000)


def _described(info: Mapping[str, Any]) -> File:
    time = next((info[key] for key in _TIMES if info.get(key) is not None), None)
    seconds = time.timestamp() if isinstance(time, datetime) else time
    time_ms = UNKNOWN if seconds is None else round(seconds * 1_000_000) // 1000
    return File(info["name"], info["size"], time_ms)
