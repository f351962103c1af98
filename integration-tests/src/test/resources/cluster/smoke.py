"""A user's first steps: smoke.py DIRECTORY [CONNECT_URL]."""

import json
import pathlib
import sys

from pyspark.sql import SparkSession

table = pathlib.Path(sys.argv[1])
path = str(table)
builder = SparkSession.builder
spark = (builder.remote(sys.argv[2]) if len(sys.argv) > 2 else builder).getOrCreate()


def write(start, end, mode, value="id"):
    rows = spark.range(start, end, 1, 2).selectExpr(f"{value} AS id", "id % 2 AS p")
    rows.write.mode(mode).partitionBy("p").parquet(path)


def expect(query, ids):
    seen = sorted(row.id for row in query.collect())
    assert seen == list(ids), seen


write(0, 4, "overwrite")
[record] = [json.loads(file.read_text()) for file in table.glob("_committed_*")]
assert (record["state"], record["mode"]) == ("committed", "overwrite"), record
write(4, 8, "append")
try:
    write(10, 14, "overwrite", value="if(id = 13, raise_error('crash'), id)")
    raise AssertionError("The overwrite did not fail")
except Exception as error:  # noqa: BLE001 (classic and Connect sessions raise different types)
    assert "crash" in str(error), error

# What a killed driver leaves behind.
(table / "_started_5").write_text(
    '{"version":1,"mode":"append","dir":"","startMs":1,"atomic":true}'
)
(table / "p=0/_started_5").write_text(
    '{"version":1,"mode":"append","dir":"p=0","startMs":1,"atomic":true}'
)
torn = table / "p=0/part-00000-tid-5-00000000-0000-0000-0000-000000000000-0.c000.parquet"
torn.write_text("PAR1")
expect(spark.read.parquet(path), range(8))
expect(spark.sql(f"SELECT id FROM parquet.`{path}` WHERE id < :n", args={"n": 3}), range(3))

deleted = spark.sql(f"VACUUM '{path}' RETAIN 0 HOURS").collect()
assert [row.reason for row in deleted if row.path.endswith(torn.name)] == ["uncommitted"], deleted
assert not torn.exists()
write(20, 22, "overwrite")
expect(spark.read.parquet(path), range(20, 22))
print("Passed with", type(spark).__module__)
spark.stop()
