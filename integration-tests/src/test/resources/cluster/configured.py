"""A job that installs Tidemark by itself: configured.py WHEEL DIRECTORY [KEY=VALUE]..."""

import importlib
import os
import sys
import tempfile
import zipfile

from pyspark.sql import SparkSession

wheel, path, *settings = sys.argv[1:]
site = tempfile.mkdtemp(dir=".")
zipfile.ZipFile(wheel).extractall(site)
sys.path.insert(0, os.path.abspath(site))
tidemark = importlib.import_module("tidemark")

own = os.path.abspath("own.jar")
zipfile.ZipFile(own, "w").close()
builder = SparkSession.builder.config("spark.jars", own)
for setting in settings:
    builder = builder.config(*setting.split("=", 1))
spark = tidemark.configure(builder).getOrCreate()

spark.range(0, 4, 1, 2).write.mode("overwrite").parquet(path)
spark.range(4, 6, 1, 1).write.mode("append").option("tidemark.publish", "commit").parquet(path)
spark.read.parquet(path).filter("id > 0").write.mode("overwrite").parquet(path)
rows = sorted(row.id for row in spark.read.parquet(path).collect())
history = [row.operation for row in spark.sql(f"DESCRIBE HISTORY '{path}'").collect()]
print(f"rows: {rows}\nhistory: {history}", flush=True)  # At once, so no log line comes between.
print("own jar kept:", own in spark.conf.get("spark.jars"))
spark.stop()
