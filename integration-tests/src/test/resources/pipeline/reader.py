"""Answers each line `[reader, directory, format]` with the directory's columns and rows."""

import json
import sys
import traceback
from typing import Any

import pyarrow
import pyarrow.dataset
import tidemark


def plain(directory: str, format: str) -> Any:
    """As a reader that knows no markers, and merges the files' schemas."""
    found = pyarrow.dataset.dataset(directory, format=format, partitioning="hive")
    schemas = [fragment.physical_schema for fragment in found.get_fragments()]
    merged = pyarrow.unify_schemas([found.schema, *schemas])
    return found.replace_schema(pyarrow.schema(field.with_nullable(True) for field in merged))


def answer(reader: str, directory: str, format: str) -> dict[str, Any]:
    read = tidemark.dataset if reader == "tidemark" else plain
    table = read(directory, format).to_table(use_threads=False)
    rows = [
        {column: value for column, value in row.items() if value is not None}
        for row in table.to_pylist()
    ]
    return {"columns": table.column_names, "rows": rows}


for line in sys.stdin:
    try:
        reply = answer(*json.loads(line))
    except Exception:  # noqa: BLE001 - The test reports it with its seed.
        reply = {"error": traceback.format_exc(limit=-3)}
    print(json.dumps(reply), flush=True)
