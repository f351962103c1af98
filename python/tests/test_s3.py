"""Listings on MinIO."""

import os
import shutil
import socket
import subprocess
import time

import pytest
import s3fs
import tidemark
from aiobotocore.client import AioBaseClient


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    minio = shutil.which("minio")
    if not minio:
        (pytest.fail if "CI" in os.environ else pytest.skip)("minio is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    login = {"MINIO_ROOT_USER": "tidemark", "MINIO_ROOT_PASSWORD": "tidemark-secret"}
    server = subprocess.Popen(
        [minio, "server", "--address", f"127.0.0.1:{port}", tmp_path_factory.mktemp("minio")],
        env={**os.environ, **login, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"},
        stdout=subprocess.DEVNULL,
    )
    options = {
        "key": login["MINIO_ROOT_USER"],
        "secret": login["MINIO_ROOT_PASSWORD"],
        "client_kwargs": {"endpoint_url": f"http://127.0.0.1:{port}", "region_name": "us-east-1"},
    }
    try:
        deadline = time.monotonic() + 60
        while True:
            try:
                s3fs.S3FileSystem(**options).call_s3("create_bucket", Bucket="bucket")
                break
            except Exception:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        yield options
    finally:
        server.kill()
        server.wait()


def test_a_hidden_tree_costs_one_request_a_listing_whatever_its_size(options, monkeypatch):
    fs = s3fs.S3FileSystem(**options)
    data = ["A=1/a", "_p=1/a", "_tidemark=1/a", "p=1/a", "p=1/b"]
    fs.pipe({f"bucket/t/{name}": b"data" for name in data})
    monkeypatch.setattr("tidemark._store._PAGE", 10)
    requests = []
    call = AioBaseClient._make_api_call

    async def counted(client, operation, parameters):
        requests.append(operation)
        return await call(client, operation, parameters)

    monkeypatch.setattr(AioBaseClient, "_make_api_call", counted)

    def cost_with(hidden):
        fs.pipe({f"bucket/t/{name}": b"" for name in hidden})
        requests.clear()
        found = tidemark.files("s3a://bucket/t", options)
        assert found == [f"s3a://bucket/t/{name}" for name in data]
        return len(requests)

    assert cost_with([]) == 3
    assert cost_with(f"_tidemark/keys/{i}/0_1" for i in range(20)) == 6
    assert cost_with(f"_tidemark/keys/{i}/0_1" for i in range(200)) == 6
    assert cost_with(f"_iceberg/metadata/v{i}.metadata.json" for i in range(50)) == 9


def test_a_dataset(options):
    rows = {"p=9/a.json": b'{"id":1}\n', "p=3000000000/a.json": b'{"id":2,"tax":3}\n'}
    s3fs.S3FileSystem(**options).pipe({f"bucket/json/{name}": row for name, row in rows.items()})

    assert tidemark.dataset("s3://bucket/json", "json", options).to_table().to_pylist() == [
        {"id": 2, "tax": 3, "p": 3_000_000_000},
        {"id": 1, "tax": None, "p": 9},
    ]


def test_other_tables_and_missing_directories(options):
    names = ["delta/_delta_log/0", "delta/p=1/a", "ice/metadata/v1.metadata.json", "ice/data/a"]
    s3fs.S3FileSystem(**options).pipe({f"bucket/{name}": b"data" for name in names})

    for path in ("delta", "delta/p=1", "ice", "ice/data"):
        with pytest.raises(ValueError, match="Use a reader of"):
            tidemark.files(f"s3://bucket/{path}", options)
    with pytest.raises(FileNotFoundError, match="s3://bucket/absent"):
        tidemark.files("s3://bucket/absent", options)
