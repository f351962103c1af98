"""A directory's committed files, as a list or as a dataset."""

import os
from collections.abc import Mapping
from typing import Any

from tidemark import _snapshot
from tidemark._store import File, Store


def files(
    path: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
) -> list[str]:
    """The committed files of one snapshot of a directory, at any depth and in order.

    Local files come as plain paths, and others as URLs. The path is no glob.
    `storage_options` go to fsspec. Raises `MarkerError` for a damaged or newer marker.
    """
    store, top = Store.of(os.fspath(path), storage_options)
    return [store.url(file.path) for file in _committed(store, top)]


def dataset(
    path: str | os.PathLike[str],
    format: Any = "parquet",
    storage_options: Mapping[str, Any] | None = None,
    *,
    header: bool | None = None,
    **options: Any,
) -> Any:
    """A `pyarrow.dataset.Dataset` of one snapshot, with its Hive partition columns.

    `format` and the further options, such as `schema`, are those of `pyarrow.dataset.dataset`.
    For "csv", `header` must say whether each file begins with the names of its columns.
    """
    import pyarrow.csv
    import pyarrow.dataset

    if (format == "csv") != (header is not None):
        raise ValueError(
            'format="csv" needs header=True or header=False, and no other format takes it. '
            "Spark writes no header unless it is told to, and a wrong guess would lose rows."
        )
    if format == "csv":
        names = pyarrow.csv.ReadOptions(autogenerate_column_names=not header)
        # Spark escapes a quote with a backslash, and writes line breaks as they are.
        dialect = pyarrow.csv.ParseOptions(escape_char="\\", newlines_in_values=True)
        format = pyarrow.dataset.CsvFileFormat(parse_options=dialect, read_options=names)
    store, top = Store.of(os.fspath(path), storage_options)
    return pyarrow.dataset.dataset(
        # Spark writes an empty file for a task without rows, and pyarrow refuses those.
        [file.path for file in _committed(store, top) if file.size != 0],
        format=format,
        filesystem=None if store.is_local else store.fs,
        **{"partitioning": "hive", "partition_base_dir": top, **options},
    )


def _committed(store: Store, top: str) -> list[File]:
    found = _snapshot.take(store, top)
    if not found and not store.fs.isdir(top or "/"):
        where = repr(store.url(top))
        if store.fs.exists(top):
            raise NotADirectoryError(f"{where} is a file. Give the directory that holds it.")
        raise FileNotFoundError(f"{where} does not exist. Give a directory, not a glob.")
    return found
