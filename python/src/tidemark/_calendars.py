"""Refuses the files whose dates pyarrow would silently read as other dates than Spark does."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

# From these on, the calendar of Spark 2 and of ORC agrees with the proleptic Gregorian one.
_FIRST_COMMON_DAY = -141_427  # 1582-10-15
_FIRST_COMMON_SECOND = -2_208_988_800  # 1900-01-01
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def check(fragment: Any, columns: list[str], url: str) -> None:
    """Reads the file's dates and timestamps among `columns`, if its format can misstate them."""
    is_orc = isinstance(fragment.format, ds.OrcFileFormat)
    if not is_orc and not isinstance(fragment.format, ds.ParquetFileFormat):
        return
    schema = fragment.physical_schema
    has_old_days, has_old_times = (True, True) if is_orc else _legacy_parts(fragment)
    names = [f.name for f in schema if f.name in columns and _holds_times(f.type)]
    if not names or not (has_old_days or has_old_times):
        return
    for name in names:
        try:
            batches = fragment.to_batches(columns=[name])
            arrays = (leaf for batch in batches for leaf in leaves(batch[name]))
            is_wrong = any(_is_wrong(leaf, has_old_days, is_orc) for leaf in arrays)
        except pa.ArrowInvalid as e:
            if "out of range" not in str(e):
                raise
            is_wrong = True  # From version 25, pyarrow itself notices an overflow in ORC.
        if is_wrong:
            raise _refusal(url, name, is_orc)


def _is_wrong(leaf: Any, has_old_days: bool, is_orc: bool) -> bool:
    if pa.types.is_date32(leaf.type):
        return has_old_days and _any_below(leaf.cast(pa.int32()), _FIRST_COMMON_DAY)
    if not pa.types.is_timestamp(leaf.type):
        return False
    ticks = leaf.cast(pa.int64())
    first = _FIRST_COMMON_SECOND * _PER_SECOND[leaf.type.unit]
    return _any_below(ticks, first) or (is_orc and _has_overflowed(ticks))


def _legacy_parts(fragment: Any) -> tuple[bool, bool]:
    """Whether Spark wrote the Parquet file's dates, and its timestamps, in the hybrid calendar."""
    notes = fragment.metadata.metadata or {}
    version = tuple(map(int, re.findall(rb"\d+", notes.get(b"org.apache.spark.version", b""))[:2]))
    days = b"org.apache.spark.legacyDateTime" in notes or () < version < (3, 0)
    int96 = b"org.apache.spark.legacyINT96" in notes or () < version < (3, 1)
    return days, days or int96


def _holds_times(kind: Any) -> bool:
    children = (kind.field(i).type for i in range(kind.num_fields))
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind) or any(map(_holds_times, children))


def leaves(array: Any) -> Iterator[Any]:
    """The arrays of plain values in a nested one."""
    if pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from leaves(child)
    elif array.type.num_fields:
        yield from leaves(array.values)
    else:
        yield array


def _any_below(numbers: Any, bound: int) -> bool:
    return bool(pc.any(pc.less(numbers, bound)).as_py())


def _has_overflowed(nanos: Any) -> bool:
    """Spark writes whole microseconds, and a count that has wrapped round 2^64 is not whole."""
    return bool(pc.any(pc.not_equal(pc.multiply(pc.divide(nanos, 1000), 1000), nanos)).as_py())


def _refusal(url: str, column: str, is_orc: bool) -> ValueError:
    cause = (
        "ORC dates before 1582-10-15, and timestamps that are before 1900, after 2262 or finer "
        "than a microsecond"
        if is_orc
        else "dates before 1582-10-15, and timestamps before 1900, in Spark's legacy calendar"
    )
    return ValueError(
        f"The column {column!r} of {url!r} has a value that pyarrow would not read as Spark does. "
        f"That goes for {cause}. Give a schema without the column, or have Spark rewrite the "
        "table as Parquet with its default settings."
    )
