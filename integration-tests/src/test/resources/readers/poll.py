"""Reads a directory over and over until a file appears, and prints each new result.

Arguments: a way of reading, the directory, that file, and for S3 its endpoint, region and keys.
"""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow.dataset as ds
import tidemark
from pyarrow.fs import S3FileSystem


def reader(way: str, path: str, s3: tuple[str, ...]) -> Callable[[], object]:
    if way == "duckdb":
        database = duckdb.connect(config={"autoinstall_known_extensions": False})
        query = "SELECT id FROM read_parquet(?) ORDER BY id"
        files = [path.removeprefix("file:") + "/**/*.parquet"]
        return lambda: [row[0] for row in database.execute(query, files).fetchall()]
    endpoint, region, key, secret = s3
    if way == "pyarrow":
        fs = S3FileSystem(
            endpoint_override=endpoint, region=region, access_key=key, secret_key=secret
        )
        top = path.removeprefix("s3a://")
        return lambda: sorted(ds.dataset(top, filesystem=fs).to_table()["id"].to_pylist())
    options = {"endpoint_url": endpoint, "key": key, "secret": secret}
    options["client_kwargs"] = {"region_name": region}

    def files_by_job() -> list[str]:
        jobs = Counter(Path(each).name.split("-")[0] for each in tidemark.files(path, options))
        return [f"{job}:{count}" for job, count in sorted(jobs.items())]

    return files_by_job


def main(way: str, path: str, stop: str, *s3: str) -> None:
    read = reader(way, path, s3)
    seen = set()
    while True:
        is_last = Path(stop).exists()
        result = str(read())
        if result not in seen:
            seen.add(result)
            print("seen:", result)
        print("polled", flush=True)
        if is_last:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
