"""Reads the committed files of a directory without a JVM, and adds Tidemark to PySpark."""

from tidemark._markers import MarkerError
from tidemark._read import dataset, files
from tidemark._spark import configure, jar

__all__ = ["MarkerError", "configure", "dataset", "files", "jar"]
