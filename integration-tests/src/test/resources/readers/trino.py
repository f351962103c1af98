"""Uses an index through a running Trino.

Arguments: the server's URL, the metadata file, and a filter whose rows are printed.
"""

import json
import sys
import uuid
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from leaves import print_rows

OPENER = build_opener(ProxyHandler({}))


def query(server: str, sql: str) -> list[list[object]]:
    rows: list[list[object]] = []
    url, body = f"{server}/v1/statement", sql.encode()
    while url:
        with OPENER.open(Request(url, body, {"X-Trino-User": "test"})) as reply:
            page = json.load(reply)
        if "error" in page:
            raise RuntimeError(page["error"]["message"])
        rows += page.get("data", [])
        url, body = page.get("nextUri"), None
    return rows


def main(server: str, metadata: str, condition: str) -> None:
    file = Path(metadata.removeprefix("file:"))
    table = f"t{uuid.uuid4().hex}"
    query(server, "CREATE SCHEMA IF NOT EXISTS iceberg.db")
    query(
        server,
        f"CALL iceberg.system.register_table('db', '{table}', 'file:{file.parents[1]}', "
        f"'{file.name}')",
    )
    print_rows(query(server, f"SELECT * FROM iceberg.db.{table} WHERE {condition}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
