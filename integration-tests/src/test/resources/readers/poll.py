"""Reads directories over and over until a file appears, and prints each new result.

Arguments: that file, ways of reading with commas, S3's endpoint, region and keys, and the
directories.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlparse

import duckdb
import fsspec
import pyarrow.dataset as ds
import tidemark
from pyarrow.fs import S3FileSystem


def reader(way: str, location: str, s3: tuple[str, ...]) -> Callable[[], object]:
    endpoint, region, key, secret = s3
    url = urlparse(location)
    fs = None
    path = url.path
    options = {"endpoint_url": endpoint, "key": key, "secret": secret}
    options["client_kwargs"] = {"region_name": region}
    if url.scheme == "s3a":
        fs = fsspec.filesystem("s3", use_listings_cache=False, **options)
        path = url.netloc + path
    elif url.scheme == "webhdfs":
        fs = fsspec.filesystem("webhdfs", host=url.hostname, port=url.port)

    if way == "duckdb":
        database = duckdb.connect(config={"autoinstall_known_extensions": False})
        if fs is not None:
            database.register_filesystem(fs)
            path = fs.unstrip_protocol(path)
        query = "SELECT id FROM read_parquet(?) ORDER BY id"
        files = [path + "/**/*.parquet"]
        return lambda: [row[0] for row in database.execute(query, files).fetchall()]
    if way == "pyarrow":
        if url.scheme == "s3a":
            fs = S3FileSystem(
                endpoint_override=endpoint, region=region, access_key=key, secret_key=secret
            )
        return lambda: sorted(ds.dataset(path, filesystem=fs).to_table()["id"].to_pylist())

    def files_by_job() -> list[str]:
        jobs = Counter(Path(each).name.split("-")[0] for each in tidemark.files(location, options))
        return [f"{job}:{count}" for job, count in sorted(jobs.items())]

    return files_by_job


def main(stop: str, ways: str, *more: str) -> None:
    readers = {
        f"{way} {urlparse(location).scheme}": reader(way, location, more[:4])
        for way in ways.split(",")
        for location in more[4:]
    }
    seen = set()
    while True:
        is_last = Path(stop).exists()
        for name, read in readers.items():
            result = f"{name} {read()}"
            if result not in seen:
                seen.add(result)
                print("seen:", result)
        print("polled", flush=True)
        if is_last:
            return
        if ways != "tidemark":  # That one hunts for races, and the others only wait for states.
            time.sleep(0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
