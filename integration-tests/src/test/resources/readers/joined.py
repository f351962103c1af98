"""Makes random Parquet files for JoinedRowGroupsTest, and compares what was made of them.

`write HOME FIRST COUNT` fills a directory for each seed and writer.
`compare HOME` prints a line for each directory, which ends with "equal" if all is well.
"""

import math
import random
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

IDS_PER_CASE = 100_000
WRITERS = ["spark", "pyarrow", "duckdb"]


def number(n: int) -> float:
    return {3: math.nan, 5: -0.0, 6: 0.0, 7: -math.inf}.get(n % 101, n / 4)


def words(n: int) -> list[str | None]:
    return [None if (n + i) % 5 == 0 else f"w{n + i}" for i in range(n % 4)]


# Each column's type, and its value for a whole number, which may be negative.
COLUMNS: dict[str, tuple[pa.DataType, Callable[[int], object]]] = {
    "i32": (pa.int32(), lambda n: n),
    "i64": (pa.int64(), lambda n: n << 35),
    "u32": (pa.uint32(), lambda n: n % 2**32),
    "u64": (pa.uint64(), lambda n: n % 2**64),
    "f32": (pa.float32(), number),
    "f64": (pa.float64(), number),
    "flag": (pa.bool_(), lambda n: n % 3 == 0),
    "text": (pa.string(), lambda n: ["", f"é{n}", f"a{n}", "z" * 70 + str(n)][n % 4]),
    "blob": (pa.binary(), lambda n: (n * 257).to_bytes(4, "little", signed=True)),
    "small": (pa.decimal128(9, 2), lambda n: Decimal(n) / 100),
    "large": (pa.decimal128(30, 4), lambda n: Decimal(n * 10**18)),
    "day": (pa.date32(), lambda n: date(1970, 1, 1) + timedelta(days=n)),
    "time": (
        pa.timestamp("us", "UTC"),
        lambda n: datetime(1970, 1, 1, tzinfo=UTC) + timedelta(hours=n),
    ),
    "words": (pa.list_(pa.string()), words),
    "nest": (
        pa.struct([("a", pa.int32()), ("b", pa.list_(pa.list_(pa.float64())))]),
        lambda n: {"a": n if n % 7 else None, "b": [[number(n)] * (n % 3), None][: n % 4]},
    ),
    "pairs": (pa.map_(pa.string(), pa.int32()), lambda n: [(f"k{n}", n), ("none", None)]),
}


def numbers(rng: random.Random, rows: int, kind: str) -> list[int | None]:
    """One chunk's values, in runs. The kind says what becomes of the chunk's dictionary."""
    if kind == "nulls":
        return [None] * rows
    base = rng.randrange(-5000, 5000)
    spread = rng.choice([1, 2, 9, 17])
    found: list[int | None] = []
    while len(found) < rows:
        if kind == "unique" or (kind == "outgrown" and len(found) > 310):
            found.append(base + len(found))
        elif len(found) > 310 and rng.random() < 0.03:
            found += [None] * rng.choice([1, 400])
        else:
            found += [base + rng.randrange(spread)] * rng.choice([1, 1, 1, 12])
    return found[:rows]


def tables(rng: random.Random, writer: str, first_id: int) -> Iterator[pa.Table]:
    """Row groups that can mostly be joined, since few columns return to a dictionary."""
    parts = rng.randint(2, 5)
    turns = {name: rng.randrange(parts + 2) for name in COLUMNS}
    empty = rng.choice(list(COLUMNS))
    for part in range(parts):
        rows = rng.randint(400, 1000)
        columns = {"id": pa.array(range(first_id, first_id + rows), pa.int64())}
        first_id += rows
        for name, (kind, value) in COLUMNS.items():
            if name == empty:
                choices = ["nulls"]
            elif writer != "spark":
                choices = ["few", "nulls", "outgrown"]
            elif part > turns[name]:
                choices = ["unique", "nulls"]
            else:
                choices = ["few" if part < turns[name] else "outgrown"]
            drawn = numbers(rng, rows, rng.choice(choices))
            columns[name] = pa.array([None if n is None else value(n) for n in drawn], kind)
        yield pa.table(columns)


def write_case(directory: Path, writer: str, seed: int) -> None:
    rng = random.Random(f"{writer} {seed}")
    directory.mkdir(parents=True)
    parts = list(tables(rng, writer, (3 * seed + WRITERS.index(writer)) * IDS_PER_CASE))
    plain = rng.sample(list(COLUMNS), 2)
    options = {
        "compression": ["snappy", "lz4", "zstd", "none", "gzip"][seed % 5],
        "use_deprecated_int96_timestamps": rng.random() < 0.3,
        "store_decimal_as_integer": rng.random() < 0.5,
        "use_dictionary": rng.random() < 0.7 or [n for n in COLUMNS if n not in plain],
        "write_page_index": True,
    }
    for index, table in enumerate(parts):
        file = directory / f"{index}.parquet"
        if writer == "duckdb":
            connect().from_arrow(table).write_parquet(str(file))
        elif writer == "spark":
            pq.write_table(table, file)
        else:
            pq.write_table(
                table,
                file,
                data_page_version=rng.choice(["1.0", "2.0"]),
                data_page_size=rng.choice([1, 2000, 1 << 20]),
                write_batch_size=rng.choice([33, 200]),
                dictionary_pagesize_limit=500 if table is parts[-1] else 1 << 20,
                write_page_checksum=rng.random() < 0.5,
                write_statistics=rng.random() < 0.9,
                **options,
            )


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})


def by_pyarrow(files: list[Path]) -> list[str]:
    """As text, in which a NaN equals itself and the two zeros differ."""
    read = [pq.ParquetFile(file, page_checksum_verification=True).read() for file in files]
    return [repr(row) for table in read for row in table.to_pylist()]


def by_duckdb(files: list[Path]) -> list[Any]:
    query = "SELECT id, hash(t) FROM read_parquet(?) t"
    return connect().execute(query, [[str(file) for file in files]]).fetchall()


def by_polars(files: list[Path]) -> list[str]:
    """Polars cannot read these columns in some of the layouts that Spark writes."""
    hard = ["u64", "small", "large", "words", "nest", "pairs"]
    read = [pl.scan_parquet(file).drop(hard).collect() for file in files]
    return [repr(row) for frame in read for row in frame.rows()]


def wrong_statistics(file: Path) -> Iterator[str]:
    parquet = pq.ParquetFile(file)
    for group in range(parquet.num_row_groups):
        table = parquet.read_row_group(group)
        for index in range(parquet.metadata.num_columns):
            chunk = parquet.metadata.row_group(group).column(index)
            stated = chunk.statistics
            if stated is None or chunk.path_in_schema not in table.column_names:
                continue
            column = table[chunk.path_in_schema]
            values = [v for v in column.to_pylist() if v is not None]
            if stated.has_null_count and stated.null_count != column.null_count:
                yield f"the nulls of {chunk.path_in_schema}"
            if stated.has_min_max and any(v < stated.min or v > stated.max for v in values):
                yield f"the bounds of {chunk.path_in_schema}"


def differences(directory: Path) -> Iterator[str]:
    inputs = sorted((directory / "in").rglob("*.parquet"))
    for read in (by_pyarrow, by_duckdb, by_polars):
        expected = read(inputs)
        for name, rows in (("joined", expected), ("without-first", expected[1:])):
            try:
                if read([directory / f"{name}.parquet"]) != rows:
                    yield f"{name} differs {read.__name__}"
            except (duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
                yield f"{name} fails {read.__name__}: {error!r}"
    yield from wrong_statistics(directory / "joined.parquet")


def main(command: str, home: str, first: str = "0", count: str = "0") -> None:
    if command == "compare":
        for directory in sorted(Path(home).iterdir()):
            print("compared", directory.name, "; ".join(differences(directory)) or "equal")
        return
    for seed in range(int(first), int(first) + int(count)):
        for writer in WRITERS:
            below = "source" if writer == "spark" else "in"
            write_case(Path(home, f"{writer}-{seed}", below), writer, seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
