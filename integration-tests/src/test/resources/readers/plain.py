"""Reads directories with tools that know no markers, and prints what each gets.

Arguments: the number of rows, whose ids count from 0, then the directories, each of
which is named after its format.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.dataset as ds
import tidemark

Reader = Callable[[], Iterable[object]]

SCANS: dict[str, Callable[[str], pl.LazyFrame]] = {
    "parquet": pl.scan_parquet,
    "json": pl.scan_ndjson,
    "csv": pl.scan_csv,
}


def ways(table: str, kind: str) -> dict[str, Reader]:
    """Each way, named as in docs/reference/other-readers.md, returns the column `id`."""
    level = "/*" if any(Path(table).glob("*=*")) else ""
    star = f"{table}{level}/*"
    by_extension = f"{table}/**/*.{kind}"
    scan = SCANS[kind]
    database = duckdb.connect(config={"autoinstall_known_extensions": False})

    def with_duckdb(path: str | list[str]) -> list[object]:
        rows = database.execute(f"SELECT id FROM read_{kind}(?)", [path]).fetchall()
        return [row[0] for row in rows]

    def with_polars(path: str) -> list[object]:
        return [row.get("id") for row in scan(path).collect().to_dicts()]

    found: dict[str, Reader] = {
        "DuckDB `t/**/*.parquet`": lambda: with_duckdb(by_extension),
        "DuckDB `t/*`": lambda: with_duckdb(star),
        "Polars `t/**/*.parquet`": lambda: with_polars(by_extension),
        "Polars `t/*`": lambda: with_polars(star),
        "Polars `t/`": lambda: with_polars(table + "/"),
        "pyarrow `t`": lambda: ds.dataset(table, format=kind).to_table()["id"].to_pylist(),
    }
    committed = tidemark.dataset(table, ds.CsvFileFormat() if kind == "csv" else kind)
    scan_committed = pl.scan_pyarrow_dataset(committed)
    found |= {
        "DuckDB `tidemark.files`": lambda: with_duckdb(tidemark.files(table)),
        "DuckDB `tidemark.dataset`": lambda: database.from_arrow(committed).fetchnumpy()["id"],
        "Polars `tidemark.dataset`": lambda: scan_committed.collect()["id"],
        "pandas `tidemark.dataset`": lambda: committed.to_table().to_pandas()["id"],
    }
    if kind == "parquet":
        found["pandas `t`"] = lambda: pd.read_parquet(table)["id"]
    return found


def outcome(read: Reader, expected: Iterable[int]) -> str:
    try:
        ids = sorted(str(each) for each in read())
    except (duckdb.Error, pl.exceptions.PolarsError, OSError, ValueError):
        return "error"
    return "right" if ids == sorted(str(each) for each in expected) else "wrong rows"


def main(rows: str, *tables: str) -> None:
    for table in tables:
        for name, read in ways(table, Path(table).name).items():
            print("outcome", name, outcome(read, range(int(rows))), sep="|")


if __name__ == "__main__":
    main(*sys.argv[1:])
