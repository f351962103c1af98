import json
import os
from urllib.parse import urlsplit

import duckdb
import fsspec
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import tidemark
from fsspec.implementations.memory import MemoryFileSystem
from pyarrow import csv
from tidemark._identity import crc32c
from tidemark._store import Store

UUID = "5f37b5f5-6334-1d20-b67f-1bee0a45b903"


def name(job):
    return f"part-0-tid-{job}-{UUID}-0.parquet"


def started(job, *directories):
    return {
        f"{each}/_started_{job}".lstrip("/"): json.dumps({"mode": "append", "dir": each})
        for each in ("", *directories)
    }


def record(job, directories, replaces=None):
    entry = {"added": [name(job)], "removed": [name(replaces)] if replaces else []}
    body = {"state": "committed", "mode": "overwrite", "added": [], "removed": []}
    return {f"_committed_{job}": json.dumps(body | {"dirs": dict.fromkeys(directories, entry)})}


def parquet(*ids):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"id": ids}), sink)
    return sink.getvalue().to_pybytes()


def test_every_engine_takes_the_dataset(tmp_path, put):
    both = ("p=a%2Fb [1]", "p=__HIVE_DEFAULT_PARTITION__")
    put({f"{each}/{name(1)}": parquet(i) for i, each in enumerate(both)})
    put(started(1, *both) | record(1, both) | started(2, "p=c") | {f"p=c/{name(2)}": ""})
    put({"_tidemark/keys/a/0_1": "", "_iceberg/metadata.json": "{}"})

    events = tidemark.dataset(tmp_path)

    rows = [(0, "a/b [1]"), (1, None)]
    assert duckdb.from_arrow(events).order("id").fetchall() == rows
    assert polars.scan_pyarrow_dataset(events).sort("id").collect().rows() == rows
    assert sorted(events.to_table().to_pandas()["id"]) == [0, 1]


@pytest.mark.parametrize("witness", ["_witness_1", "p=1/_committed_1"])
def test_a_lost_record_is_no_crashed_job(tmp_path, put, witness):
    put(started(1, "p=1") | {f"p=1/{name(1)}": parquet(1)})
    assert tidemark.files(tmp_path) == []

    put({witness: "" if "witness" in witness else json.dumps({"added": [name(1)], "removed": []})})

    with pytest.raises(OSError, match=r"_committed_1.* is missing"):
        tidemark.files(tmp_path)


def test_csv_is_never_read_by_a_guess(tmp_path, put):
    put({"a.csv": "1,C:\\dir\n2,b\n", "empty.csv": ""})

    with pytest.raises(ValueError, match="CsvFileFormat"):
        tidemark.dataset(tmp_path, "csv")
    dialect = ds.CsvFileFormat(read_options=csv.ReadOptions(column_names=["id", "path"]))
    assert tidemark.dataset(tmp_path, dialect).to_table()["path"].to_pylist() == ["C:\\dir", "b"]


def test_a_directory_without_committed_files_is_empty(tmp_path, put):
    put(started(1) | {name(1): "data"})

    assert tidemark.files(tmp_path) == []
    assert tidemark.dataset(tmp_path).count_rows() == 0


def test_a_wrong_path_is_named(tmp_path, put):
    put({"a.parquet": "data"})

    assert tidemark.files(f"file:{tmp_path}/") == [f"{tmp_path}/a.parquet"]
    with pytest.raises(FileNotFoundError, match="not a glob"):
        tidemark.files(tmp_path / "*")
    with pytest.raises(NotADirectoryError, match="is a file"):
        tidemark.files(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"added":[', "damaged"),
        ("[]", "not a JSON object"),
        (b"\xff\xff\xff", "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"added":[]}', "'removed' is missing"),
        ('{"added":[],"removed":[],"added":[]}', "repeats"),
        ('{"added":["../a"],"removed":[]}', "leaves its directory"),
        ('{"added":["a"],"sizes":[],"removed":[]}', "'sizes'"),
        ('{"state":"committed","mode":"merge","added":[],"removed":[]}', "'mode'"),
        ('{"state":"aborted","mode":"append","added":["a"],"removed":[]}', "an abort"),
        ('{"version":3}', "version 3. Upgrade"),
        ('{"version":2,"requires":["keys","deletes"]}', "'deletes'. Upgrade"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_damaged_or_newer_marker_is_refused_by_name(tmp_path, put, body, cause):
    put({"_committed_7": body, name(7): "data"})

    with pytest.raises(tidemark.MarkerError, match=f"_committed_7.*{cause}"):
        tidemark.files(tmp_path)


@pytest.mark.parametrize("spacing", [0, 1, 2])
@pytest.mark.parametrize("first", range(12))
def test_an_overwrite_at_any_moment_is_seen_whole_or_not_at_all(
    tmp_path, put, monkeypatch, first, spacing
):
    both = ("p=1", "p=2")
    put({f"{each}/{name(1)}": "old" for each in both} | started(1, *both) | record(1, both))
    steps = [
        lambda: put(started(2, *both) | {f"{each}/{name(2)}": "new" for each in both}),
        lambda: put(record(2, both, replaces=1)),
        lambda: [os.remove(tmp_path / each / name(1)) for each in both],
        lambda: put({f"{each}/_cleared_2": "" for each in both}),
    ]
    due = [first + spacing * i for i in range(len(steps))]
    listed = []
    list_directory = Store._entries

    def overtaken(store, directory):
        while due and due[0] <= len(listed):
            due.pop(0)
            steps.pop(0)()
        listed.append(directory)
        return list_directory(store, directory)

    monkeypatch.setattr(Store, "_entries", overtaken)
    monkeypatch.setattr("tidemark._store._THREADS", 1)

    found = tidemark.files(tmp_path)

    assert found in [[f"{tmp_path}/{each}/{name(job)}" for each in both] for job in (1, 2)]


def test_the_checksum_is_crc32c():
    assert crc32c(b"123456789") == 0xE3069283


@pytest.mark.parametrize("log", ["_spark_metadata", "_delta_log", ".hoodie"])
@pytest.mark.parametrize("read", ["", "t", "t/p=1"])
@pytest.mark.parametrize("is_flat", [False, True])
def test_a_directory_that_another_log_governs_is_refused(
    log, read, is_flat, tmp_path, put, monkeypatch
):
    if is_flat:
        monkeypatch.setattr("tidemark._store._FLAT_LISTINGS", {"file"})
    put({f"t/{log}/0": "", "t/p=1/stale.parquet": parquet(1), "plain/a.parquet": parquet(2)})

    for function in (tidemark.files, tidemark.dataset):
        with pytest.raises(ValueError, match=f"t/{log}"):
            function(tmp_path / read)
    assert tidemark.files(tmp_path / "plain") == [str(tmp_path / "plain/a.parquet")]


@pytest.mark.parametrize("read", ["", "t", "t/data", "t/data/p=1", "t/data/0110/p=1"])
@pytest.mark.parametrize("version", ["v3.metadata.json", f"00001-{UUID}.gz.metadata.json"])
def test_an_iceberg_table_is_refused(read, version, tmp_path, put):
    put({f"t/metadata/{version}": "{}", "t/data/p=1/a": "stale", "t/data/0110/p=1/a": "stale"})
    put({"plain/metadata/notes.json": "{}", "plain/data/a": "data"})
    put({f"plain/_iceberg/metadata/{version}": "{}"})

    with pytest.raises(ValueError, match=r"t/metadata.*Iceberg"):
        tidemark.files(tmp_path / read)
    assert len(tidemark.files(tmp_path / "plain")) == 2
    assert len(tidemark.files(tmp_path / "plain/data")) == 1


class HostedStore(MemoryFileSystem):
    """Like HDFS and ABFS, it keeps the host out of its paths."""

    protocol = "hosted"

    @classmethod
    def _strip_protocol(cls, path):
        return urlsplit(path).path.rstrip("/")


@pytest.mark.parametrize("top", ["hosted://host:8020/t", "hosted://c@account.example/t/x::y"])
@pytest.mark.parametrize("slash", ["", "/"])
def test_urls_are_spelt_as_the_caller_spelt_them(top, slash, monkeypatch):
    fsspec.register_implementation("hosted", HostedStore, clobber=True)
    monkeypatch.setattr(HostedStore, "store", {})
    HostedStore().pipe_file(f"{top}/p=1/a", b"data")

    assert tidemark.files(top + slash) == [f"{top}/p=1/a"]


def test_a_name_with_two_colons_is_no_chain(tmp_path, put):
    put({"x::y/a": parquet(1)})

    assert tidemark.files(tmp_path / "x::y") == [f"{tmp_path}/x::y/a"]
    assert tidemark.dataset(tmp_path / "x::y").count_rows() == 1


@pytest.mark.parametrize(
    ("path", "cause"),
    [("", "empty"), ("memory://b" + "/p=1" * 20_000, "1000 levels"), ("x" * 9000, "8000 char")],
    ids=["empty", "deep", "long"],
)
def test_an_empty_or_oversize_path_is_refused(path, cause):
    with pytest.raises(ValueError, match=cause):
        tidemark.files(path)


def test_links_are_followed_unless_they_form_a_loop(tmp_path, put):
    put({"t/a/file": "data", "elsewhere/file": "data"})
    (tmp_path / "t/b").symlink_to(tmp_path / "elsewhere")
    assert tidemark.files(tmp_path / "t") == [f"{tmp_path}/t/a/file", f"{tmp_path}/t/b/file"]

    (tmp_path / "t/a/loop").symlink_to(tmp_path / "t")
    with pytest.raises(OSError, match=r"leads back to .*t/a/loop'$"):
        tidemark.files(tmp_path / "t")


@pytest.mark.parametrize("spelling", ["t/p=1/.", "t/p=1/q=2/..", "t//p=1"])
def test_a_partition_finds_its_record_however_it_is_spelt(spelling, tmp_path, put):
    below = "p=1/q=2"
    table = {f"{below}/{name(1)}": "data"} | started(1, below) | record(1, [below])
    put({f"t/{path}": text for path, text in table.items()})

    assert tidemark.files(f"{tmp_path}/{spelling}") == [f"{tmp_path}/t/{below}/{name(1)}"]


@pytest.mark.parametrize("spelling", ["t/p=1/.", "t/p=1/q=2/..", "link"])
def test_a_partition_of_a_delta_table_is_refused_however_it_is_spelt(spelling, tmp_path, put):
    put({"t/_delta_log/0.json": "{}", "t/p=1/q=2/a": "stale"})
    (tmp_path / "link").symlink_to(tmp_path / "t/p=1")

    with pytest.raises(ValueError, match="t/_delta_log"):
        tidemark.files(f"{tmp_path}/{spelling}")
