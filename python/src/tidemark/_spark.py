"""Adds Tidemark to a PySpark session that is yet to be made."""

import os
import re
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

_EXTENSION = "io.tidemark.spark.TidemarkExtensions"
_EXTENSIONS = "spark.sql.extensions"
_JARS = "spark.jars"
_SUBMIT_ARGS = "PYSPARK_SUBMIT_ARGS"
_PROPERTY = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*?)\s*$", re.MULTILINE)

Builder = TypeVar("Builder")


def jar(spark_version: str | None = None) -> str:
    """The path of this package's jar for a Spark, by default the installed PySpark."""
    if spark_version is None:
        import pyspark

        spark_version = pyspark.__version__
    if spark_version.startswith(("2.", "3.")) and not spark_version.startswith("3.5"):
        raise ValueError(f"Tidemark needs Spark 3.5 or later, and this is {spark_version}.")
    line = "spark3.5_2.12-" if spark_version.startswith("3.5") else ""
    found = list((Path(__file__).parent / "jars").glob(f"tidemark-runtime-{line}[0-9]*.jar"))
    if not found:
        raise FileNotFoundError(
            "This copy of tidemark was built without its jar, so it can only read. "
            "Install a wheel that has the jar, or install again with Maven and Java 17 at hand."
        )
    return str(found[0])


def configure(builder: Builder) -> Builder:
    """Adds the jar and the extension to a `SparkSession.builder`, and returns it.

    It keeps those that the builder, `spark-submit` or `spark-defaults.conf` have named, so
    call it after the builder's own settings.
    """
    from pyspark import SparkContext

    spark_builder: Any = builder
    options = dict(spark_builder._options)
    if "spark.remote" in options or "SPARK_REMOTE" in os.environ:
        raise RuntimeError("With Spark Connect, install Tidemark on the server.")
    if SparkContext._active_spark_context is not None:
        raise RuntimeError(
            "Spark is running already, and would ignore a new extension. Call tidemark.configure "
            f"before the first session, or start Spark with --conf {_EXTENSIONS}={_EXTENSION} "
            "and --jars."
        )
    if SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ:
        settings = _settings_of_the_jvm() | options
    else:
        submitted = _submitted_settings()
        settings = _default_settings() | submitted | options
        jars = _with(settings.get(_JARS), jar())
        spark_builder.config(_JARS, jars)
        if _JARS in submitted:  # It would win over the builder's.
            *arguments, program = shlex.split(os.environ[_SUBMIT_ARGS])
            os.environ[_SUBMIT_ARGS] = shlex.join([*arguments, "--jars", jars, program])
    spark_builder.config(_EXTENSIONS, _with(settings.get(_EXTENSIONS), _EXTENSION))
    return builder


def _with(names: str | None, name: str) -> str:
    every = (each.strip() for each in [*(names or "").split(","), name])
    return ",".join(dict.fromkeys(filter(None, every)))


def _settings_of_the_jvm() -> dict[str, str]:
    """It is too late to add a jar, and Spark would only warn of a missing extension."""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    loader = SparkContext._jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource(_EXTENSION.replace(".", "/") + ".class") is None:
        raise RuntimeError(
            f"Spark's JVM has started without Tidemark's jar. Give spark-submit --jars {jar()}"
        )
    return dict(SparkConf().getAll())


def _default_settings() -> dict[str, str]:
    from pyspark.find_spark_home import _find_spark_home

    directory = os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf")
    file = Path(directory, "spark-defaults.conf")
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    return dict(_PROPERTY.findall(re.sub(r"\\\n\s*", "", text)))


def _submitted_settings() -> dict[str, str]:
    words = shlex.split(os.environ.get(_SUBMIT_ARGS, ""))
    parts = [part for word in words for part in word.split("=", int(word.startswith("--")))]
    settings = {}
    for flag, value in pairwise(parts):
        if flag == "--jars":
            settings[_JARS] = value
        elif flag in ("--conf", "-c"):
            key, _, setting = value.partition("=")
            settings[key] = setting
    return settings
