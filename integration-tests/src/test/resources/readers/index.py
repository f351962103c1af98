"""Uses an index through pyiceberg.

Arguments: the metadata file, then `purge`, or a filter whose rows are printed.
"""

import sys
import tempfile

from leaves import print_rows
from pyiceberg.catalog.sql import SqlCatalog


def main(metadata: str, action: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        catalog = SqlCatalog("test", uri=f"sqlite:///{home}/catalog.db")
        catalog.create_namespace("db")
        table = catalog.register_table("db.t", metadata)
        if action == "purge":
            catalog.purge_table("db.t")
            return
        print_rows(table.scan(row_filter=action).to_arrow().to_pylist())


if __name__ == "__main__":
    main(*sys.argv[1:])
