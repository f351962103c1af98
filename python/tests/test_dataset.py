"""Each expected type and value is what PySpark 4.1.2 gave for such a directory."""

import gzip
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import tidemark
from pyarrow import orc

at = datetime.fromisoformat

NULL = "__HIVE_DEFAULT_PARTITION__"
INSTANT = pa.timestamp("us", "UTC")
FIRST, LAST = at("0001-01-01 01:02:03.456789"), at("9999-12-31")


def utc(time):
    return time.replace(tzinfo=timezone.utc)


def parquet(columns, notes=None):
    """As Spark writes it: timestamps are INT96, and there is no schema of Arrow's."""
    table, sink = pa.table(columns), pa.BufferOutputStream()
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter(sink, table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(notes or {})
    return sink.getvalue().to_pybytes()


def as_orc(columns):
    sink = pa.BufferOutputStream()
    orc.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def rows(dataset):
    return dataset.to_table().sort_by("id").to_pylist()


@pytest.mark.parametrize("format", ["parquet", ds.ParquetFileFormat()])
def test_old_and_far_timestamps(tmp_path, put, format):
    put({"a": parquet({"id": [1, 2], "t": [FIRST, LAST], "in": [[{"t": LAST}], None]})})

    found = tidemark.dataset(tmp_path, format)

    assert found.schema.field("t").type == INSTANT
    assert rows(found) == [
        {"id": 1, "t": utc(FIRST), "in": [{"t": utc(LAST)}]},
        {"id": 2, "t": utc(LAST), "in": None},
    ]


def test_files_with_either_encoding_of_timestamps(tmp_path, put):
    put({"a": parquet({"id": [1], "t": [LAST]})})
    millis = pa.array([utc(LAST)], pa.timestamp("ms", "UTC"))
    pq.write_table(pa.table({"id": [2], "t": millis}), tmp_path / "b")

    found = tidemark.dataset(tmp_path).to_table(filter=ds.field("t") > utc(FIRST))

    assert found["t"].to_pylist() == [utc(LAST)] * 2


@pytest.mark.parametrize(
    ("notes", "old"),
    [
        ({"org.apache.spark.legacyDateTime": ""}, date(1582, 10, 4)),
        ({"org.apache.spark.legacyINT96": ""}, at("1899-12-31")),
        ({"org.apache.spark.version": "2.4.8"}, [date(1000, 1, 1)]),
        ({"org.apache.spark.version": "3.0.3"}, {"t": FIRST}),
    ],
)
def test_the_legacy_calendar_is_refused_where_it_differs(tmp_path, put, notes, old):
    put({"old/a": parquet({"id": [1], "when": [old]}, notes)})
    put({"new/a": parquet({"id": [1], "d": [date(1582, 10, 15)], "t": [LAST]}, notes)})

    with pytest.raises(ValueError, match=r"'when' of .*old/a.*legacy calendar"):
        tidemark.dataset(tmp_path / "old")
    assert rows(tidemark.dataset(tmp_path / "old", schema=pa.schema({"id": "int64"}))) == [
        {"id": 1}
    ]
    assert rows(tidemark.dataset(tmp_path / "new")) == [
        {"id": 1, "d": date(1582, 10, 15), "t": utc(LAST)}
    ]


@pytest.mark.parametrize("value", [LAST, FIRST, date(1000, 1, 1), [LAST]])
def test_orc_times_that_pyarrow_would_change_are_refused(tmp_path, put, value):
    put({"a": as_orc({"when": [value]})})

    with pytest.raises(ValueError, match=r"'when' of .*ORC"):
        tidemark.dataset(tmp_path, "orc")


def test_types_that_only_sparks_notes_tell(tmp_path, put):
    ntz = pa.field("t", pa.int64(), metadata={"spark.sql.catalyst.type": "timestamp_ntz"})
    orc.write_table(pa.table([[1_000_000]], schema=pa.schema([ntz])), tmp_path / "a")
    assert tidemark.dataset(tmp_path, "orc").to_table()["t"][0].as_py() == at("1970-01-01 00:00:01")

    schema = '{"fields":[{"name":"i","type":"interval day to second"}]}'
    put({"a": parquet({"i": [1_000_000]}, {"org.apache.spark.sql.parquet.row.metadata": schema})})
    assert tidemark.dataset(tmp_path).to_table()["i"].to_pylist() == [timedelta(seconds=1)]


@pytest.mark.parametrize(
    ("names", "kind", "values"),
    [
        (["007", "+5", "-3", NULL], pa.int32(), [7, 5, -3, None]),
        (["9", "3000000000"], pa.int64(), [9, 3_000_000_000]),
        (["9" * 20, "1"], pa.decimal128(20, 0), [Decimal("9" * 20), 1]),
        (["1e5", "1"], pa.decimal128(10, 0), [100_000, 1]),
        (["1.5", "2", "3d", "0x1p3", "-Infinity"], pa.float64(), [1.5, 2, 3, 8, float("-inf")]),
        (["9" * 39], pa.float64(), [1e39]),
        (["1.5", "3000000000"], pa.string(), ["1.5", "3000000000"]),
        (["0001-01-01", "9999-12-31", NULL], pa.date32(), [date.min, date.max, None]),
        (
            ["2024-01-02 03%3A04%3A05.6", "2024-01-03"],
            INSTANT,
            [utc(at("2024-01-02 01:04:05.600")), utc(at("2024-01-02 22:00"))],
        ),
        (["2024-01-02", "5"], pa.string(), ["2024-01-02", "5"]),
        *(([text], pa.string(), [text]) for text in ["2024-02-30", "2024-1-2", "1_0", "inf"]),
        (["a%2Fb%25 +%zz", "%31", "é"], pa.string(), ["a/b% +%zz", "1", "é"]),
        ([NULL], pa.null(), [None]),
    ],
    ids=str,
)
def test_partition_columns_have_the_types_that_spark_infers(tmp_path, put, names, kind, values):
    put({f"p%3A1={name}/a": parquet({"id": [i]}) for i, name in enumerate(names)})

    found = tidemark.dataset(tmp_path, time_zone=timezone(timedelta(hours=2)))

    assert found.schema.field("p:1").type == kind
    assert [row["p:1"] for row in rows(found)] == values
    assert duckdb.from_arrow(found).count("*").fetchall() == [(len(names),)]
    assert polars.scan_pyarrow_dataset(found).collect().shape == (len(names), 2)


def test_a_schema_or_a_partitioning_decides_the_types(tmp_path, put):
    put({"p=007/a": parquet({"id": [1]}), "p=008/a": parquet({"id": [2], "tax": [3]})})
    text = pa.schema({"p": pa.string()})

    by_schema = tidemark.dataset(tmp_path, schema=text)
    assert by_schema.to_table(filter=ds.field("p") == "007").to_pylist() == [{"p": "007"}]
    by_partitioning = tidemark.dataset(tmp_path, partitioning=ds.partitioning(text, flavor="hive"))
    assert rows(by_partitioning)[1] == {"id": 2, "tax": 3, "p": "008"}
    assert tidemark.dataset(tmp_path, partitioning=None).schema.names == ["id", "tax"]
    with pytest.raises(ValueError, match="p=007 is not of the type date"):
        tidemark.dataset(tmp_path, schema=pa.schema({"p": pa.date32()}))


def test_a_partition_takes_the_place_of_a_stored_column(tmp_path, put):
    put({"p=1/a": parquet({"p": ["stored"], "id": [1]}), "P=2/a": parquet({"id": [2]})})

    assert [list(row.values()) for row in rows(tidemark.dataset(tmp_path))] == [[1, 1], [2, 2]]


@pytest.mark.parametrize(("format", "write"), [("parquet", parquet), ("orc", as_orc)])
def test_the_columns_of_all_files(tmp_path, put, format, write):
    put({"a": write({"id": pa.array([1], pa.int32()), "s": [{"x": 1}]})})
    put({"b": write({"id": [1 << 40], "s": [{"x": 2, "y": "z"}], "tax": [0.5]})})

    assert rows(tidemark.dataset(tmp_path, format)) == [
        {"id": 1, "s": {"x": 1, "y": None}, "tax": None},
        {"id": 1 << 40, "s": {"x": 2, "y": "z"}, "tax": 0.5},
    ]


@pytest.mark.parametrize("other", [{"id": ["one"]}, {"ID": [2]}])
def test_columns_that_do_not_merge_are_named(tmp_path, put, other):
    put({"a": parquet({"id": [1]}), "b": parquet(other)})

    with pytest.raises(ValueError, match=r"/b' has the column .* 'id' of type int64 from .*/a'"):
        tidemark.dataset(tmp_path)


def test_the_columns_of_all_rows_of_json(tmp_path, put):
    early = '{"id":0,"pad":"%s"}\n' % ("x" * 1000) * 1100
    put({"a.json": early + '{"id":1,"late":1}\n', "empty.json.gz": gzip.compress(b"")})
    put({"b.json.gz": gzip.compress(b'{"id":2,"late":1.5,"day":"9999-12-31","none":null}\n')})

    found = tidemark.dataset(tmp_path, "json")

    assert found.schema == pa.schema(
        {"day": "string", "id": "int64", "late": "double", "none": "string", "pad": "string"}
    )
    assert [(row["late"], row["day"]) for row in rows(found)[-2:]] == [
        (1, None),
        (1.5, "9999-12-31"),
    ]
    declared = tidemark.dataset(tmp_path, "json", schema=pa.schema({"late": "double"}))
    assert declared.to_table()["late"].drop_null().to_pylist() == [1, 1.5]


def test_the_columns_of_all_csv_files(tmp_path, put):
    put({"a.csv": "id,code\n1,007\n", "b.csv": "id,code,t\n2,x,2024-01-02T03:04:05.678Z\n"})

    assert rows(tidemark.dataset(tmp_path, ds.CsvFileFormat())) == [
        {"id": 1, "code": "007", "t": None},
        {"id": 2, "code": "x", "t": utc(at("2024-01-02 03:04:05.678"))},
    ]


@pytest.mark.parametrize(
    ("format", "text"), [("json", '{"id":1,"v":%s}\n'), (ds.CsvFileFormat(), "id,v\n1,%s\n")]
)
def test_whole_numbers_beyond_a_long_are_never_rounded(tmp_path, put, format, text):
    big = "123456789012345678901234567890"
    put({"whole/a": text % big, "real/a": text % "1.0E30"})

    with pytest.raises(ValueError, match=r"whole/a.*'v'.*decimals"):
        tidemark.dataset(tmp_path / "whole", format)
    schema = pa.schema({"id": "int64", "v": pa.decimal128(30, 0)})
    assert rows(tidemark.dataset(tmp_path / "whole", format, schema=schema))[0]["v"] == Decimal(big)
    assert rows(tidemark.dataset(tmp_path / "real", format))[0]["v"] == 1e30
