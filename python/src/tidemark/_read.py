"""A directory's committed files, as a list or as a dataset."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from typing import Any

from tidemark import _other_logs, _snapshot
from tidemark._store import File, Store


def files(
    path: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
) -> list[str]:
    """The committed files of one snapshot of a directory, at any depth and in order.

    Local files come as plain paths, and others as URLs that begin with `path`. The path is no
    glob. `storage_options` go to fsspec. Raises `MarkerError` for a damaged or newer marker.
    """
    store, top = Store.of(os.fspath(path), storage_options)
    return [store.url(file.path) for file in _committed(store, top)]


def dataset(
    path: str | os.PathLike[str],
    format: Any = "parquet",
    storage_options: Mapping[str, Any] | None = None,
    *,
    time_zone: tzinfo | None = None,
    **options: Any,
) -> Any:
    """A `pyarrow.dataset.Dataset` of one snapshot, with the columns and types that Spark infers.

    It has the columns of all files, and then the partition columns. A timestamp in a partition's
    name is read in `time_zone`, which is this machine's by default, as it is in Spark.

    `format` and the further options, such as `schema`, are those of `pyarrow.dataset.dataset`.
    CSV needs a `pyarrow.dataset.CsvFileFormat`, since nothing in the files says how to read them.
    """
    from tidemark import _dataset  # Only this function needs pyarrow.

    file_format = _dataset.file_format(format)
    store, top = Store.of(os.fspath(path), storage_options)
    # Spark writes an empty file for a task without rows, and pyarrow refuses those.
    paths = [file.path for file in _committed(store, top) if file.size != 0]
    return _dataset.of(store, top, paths, file_format, time_zone, options)


def _committed(store: Store, top: str) -> list[File]:
    _refuse_part_of_another_table(store, top)
    if store.is_local and (behind_links := os.path.realpath(top or "/").rstrip("/")) != top:
        _refuse_part_of_another_table(store, behind_links)
    found = _snapshot.take(store, top)
    if not found and not store.fs.isdir(top or "/"):
        where = repr(store.url(top))
        if store.fs.exists(top):
            raise NotADirectoryError(f"{where} is a file. Give the directory that holds it.")
        raise FileNotFoundError(f"{where} does not exist. Give a directory, not a glob.")
    return found


def _refuse_part_of_another_table(store: Store, top: str) -> None:
    for log in filter(store.fs.isdir, _other_logs.logs_above(top)):
        _other_logs.check_directory(log)
    for metadata in _other_logs.iceberg_metadata_above(top):
        with suppress(PermissionError):  # A user may have access to one partition alone.
            for file in store.files_in(metadata):
                _other_logs.check_file(file.path)
