"""Builds a pyarrow dataset of given files that reads as Spark reads them."""

from collections.abc import Mapping
from datetime import tzinfo
from itertools import compress
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.json

from tidemark import _calendars, _columns
from tidemark._partitions import Partitions
from tidemark._store import Store, in_parallel

_MAX_BLOCK_BYTES = 2**31 - 2
_READ_BYTES = 1 << 20


def file_format(given: Any) -> Any:
    name = given if isinstance(given, str) else None
    if name == "csv":
        raise ValueError(
            "Give a pyarrow.dataset.CsvFileFormat that says whether the files have a header, and "
            "how they escape quotes. By default Spark writes no header and escapes with a "
            "backslash, so pyarrow's defaults would lose rows and change values."
        )
    if given is None or name == "parquet":
        given = ds.ParquetFileFormat()
    if not isinstance(given, ds.ParquetFileFormat):
        return given
    # Spark's timestamps are INT96, and as nanoseconds they wrap round outside 1677 to 2262.
    options = given.read_options
    if options.coerce_int96_timestamp_unit == "ns":
        options.coerce_int96_timestamp_unit = "us"
    return ds.ParquetFileFormat(options, given.default_fragment_scan_options)


def of(
    store: Store,
    top: str,
    paths: list[str],
    format: Any,
    zone: tzinfo | None,
    options: Mapping[str, Any],
) -> Any:
    options = {"partitioning": "hive", "partition_base_dir": top, **options}
    schema = options.pop("schema", None)
    filesystem = pyarrow.fs.LocalFileSystem() if store.is_local else store.fs
    if isinstance(options["partitioning"], str) and options["partitioning"] == "hive":
        # With a schema and no partitioning, pyarrow opens no file and infers nothing.
        options["partitioning"] = None
        found = ds.dataset(paths, pa.schema([]), format, filesystem, **options)
        partitions = Partitions(options["partition_base_dir"], found.files, schema, zone)
        partition_schema = partitions.schema
        fragments = [
            found.format.make_fragment(path, found.filesystem, partitions.expression(path))
            for path in found.files
        ]
    else:
        found = ds.dataset(paths, schema, format, filesystem, **options)
        partition_schema = found.partitioning.schema if options["partitioning"] else pa.schema([])
        fragments = list(found.get_fragments())
    format = found.format
    if _is_text(format):
        fragments = list(compress(fragments, in_parallel(_has_content, fragments)))
    if isinstance(format, ds.JsonFileFormat):
        fragments = in_parallel(lambda each: _in_one_block(each, store), fragments)
    if schema is None:
        schemas = in_parallel(lambda each: _schema_of(each, store), fragments, _width(format))
        readable = [pair for pair in zip(fragments, schemas, strict=True) if pair[1] is not None]
        fragments = [fragment for fragment, _ in readable]
        by_url = {store.url(fragment.path): own for fragment, own in readable}
        schema = _table_schema(by_url, partition_schema, format)
    stored = [name for name in schema.names if name not in partition_schema.names]
    in_parallel(lambda each: _calendars.check(each, stored, store.url(each.path)), fragments)
    return ds.FileSystemDataset(fragments, schema, format, found.filesystem)


def _is_text(format: Any) -> bool:
    return isinstance(format, ds.JsonFileFormat | ds.CsvFileFormat)


def _has_content(fragment: Any) -> bool:
    """The compressed file of a task without rows has a size, and pyarrow refuses it too."""
    with fragment.filesystem.open_input_stream(fragment.path) as stream:
        return bool(stream.read(1))


def _in_one_block(fragment: Any, store: Store) -> Any:
    """A scan of JSON gives nulls for each column that the file's first block does not have."""
    with fragment.filesystem.open_input_stream(fragment.path) as stream:
        pieces = iter(lambda: stream.read(_READ_BYTES), b"")
        size = stream.size() if stream.seekable() else sum(map(len, pieces))
    if size >= _MAX_BLOCK_BYTES:
        raise ValueError(
            f"{store.url(fragment.path)!r} holds 2 GiB of JSON or more, in which pyarrow could "
            "miss columns. Give tidemark.files to another reader, such as DuckDB."
        )
    options = fragment.format.default_fragment_scan_options
    reading = pyarrow.json.ReadOptions(options.read_options.use_threads, size + 1)
    format = ds.JsonFileFormat(parse_options=options.parse_options, read_options=reading)
    return format.make_fragment(fragment.path, fragment.filesystem, fragment.partition_expression)


def _width(format: Any) -> int | None:
    """A text file is held whole while its schema is inferred, so few are read at once."""
    return 2 if _is_text(format) else None


def _schema_of(fragment: Any, store: Store) -> Any | None:
    try:
        return _columns.of_file(fragment)
    except pa.ArrowInvalid as e:
        raise pa.ArrowInvalid(f"Cannot read {store.url(fragment.path)!r}: {e}") from e


def _table_schema(by_url: Mapping[str, Any], partition_schema: Any, format: Any) -> Any:
    """As in Spark, a partition column takes the place of a stored column of its name."""
    distinct: dict[str, Any] = {}
    for url, schema in by_url.items():
        if not any(map(schema.equals, distinct.values())):
            distinct[url] = schema
    partition_fields = {field.name.lower(): field for field in partition_schema}
    for url, schema in distinct.items():
        fields = (partition_fields.get(field.name.lower(), field) for field in schema)
        distinct[url] = pa.schema(fields, schema.metadata)
    merged = _columns.merge(distinct, is_text=isinstance(format, ds.CsvFileFormat))
    stored = list(merged)
    if isinstance(format, ds.JsonFileFormat):
        stored = _columns.as_spark_infers_json(stored)
    elif isinstance(format, ds.CsvFileFormat):
        stored = [
            each.with_type(pa.string()) if each.type == pa.null() else each for each in stored
        ]
    others = [field for field in partition_schema if field.name not in merged.names]
    return pa.schema(stored + others, merged.metadata)
