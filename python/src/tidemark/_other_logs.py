"""Directories whose files another system's log decides, so that a listing holds stale ones."""

import re
from collections.abc import Iterator

from tidemark import _names

_HUDI = "Use a reader of Hudi tables."
_REMEDIES = {
    "_delta_log": "Use a reader of Delta tables.",
    ".hoodie": _HUDI,
    "_spark_metadata": "Read it with Spark. If an overwrite has crashed there, run VACUUM.",
}
_ICEBERG_VERSION = re.compile(r"(v[0-9]+|[0-9]+-[-0-9a-fA-F]+)(\.gz)?\.metadata\.json(\.gz)?")


def check_directory(directory: str) -> None:
    """Raises if the directory is such a log."""
    remedy = _REMEDIES.get(_names.name(directory))
    if remedy:
        raise _refusal(directory, remedy)


def check_file(path: str) -> None:
    """Raises if only such a table has this file."""
    directory, _, name = path.rpartition("/")
    if _names.name(directory) == "metadata" and _ICEBERG_VERSION.fullmatch(name):
        raise _refusal(directory, "Use a reader of Iceberg tables.")
    if name.startswith(".hoodie_partition_metadata"):
        raise _refusal(path, _HUDI)


def logs_above(directory: str) -> Iterator[str]:
    """Where the log would be if the directory were a partition of such a table."""
    while directory != _names.anchor(directory):
        directory = _names.parent(directory)
        yield from (f"{directory}/{name}" for name in _REMEDIES)


def iceberg_metadata_above(directory: str) -> Iterator[str]:
    """Where the metadata would be if the directory held some of an Iceberg table's data."""
    anchor = _names.anchor(directory)
    for each in _names.upwards(directory):
        if len(each) > len(anchor) or ("/" in each and _names.name(each) == "data"):
            yield f"{_names.parent(each)}/metadata"


def _refusal(log: str, remedy: str) -> ValueError:
    return ValueError(
        f"{log!r} belongs to a table whose log says which files count, and a listing could give "
        f"rows that were deleted or never committed. {remedy}"
    )
