"""The columns of data files, with the types that Spark gives them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.json

from tidemark._calendars import leaves
from tidemark._partitions import TIMESTAMP

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_ORC_TYPE = b"spark.sql.catalyst.type"
# Spark takes such a number for a decimal if no long holds it.
_LONG_INTEGER = re.compile(rb"(?<![\w.])\d{19,38}(?![\w.])")
_WITHOUT_UNSIGNED = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}


def of_file(fragment: Any) -> Any | None:
    """The schema of one file. None if it has no rows to infer one from."""
    if isinstance(fragment.format, ds.JsonFileFormat | ds.CsvFileFormat):
        return _of_text(fragment)
    if isinstance(fragment.format, ds.ParquetFileFormat):
        return _of_parquet(fragment)
    return pa.schema(_Retyping().field(field) for field in fragment.physical_schema)


def merge(schemas: Mapping[str, Any], is_text: bool) -> Any:
    """All columns of these schemas, which are given by a file that has each."""
    fields: dict[str, Any] = {}
    first_seen_in: dict[str, str] = {}
    for file, schema in schemas.items():
        for field in schema:
            key = field.name.lower()
            first_seen_in.setdefault(key, file)
            known = fields.setdefault(key, field)
            wider = _wider(known, field, is_text)
            if wider is None:
                raise ValueError(
                    f"{file!r} has the column {field.name!r} of type {field.type}, which does not "
                    f"merge with {known.name!r} of type {known.type} from {first_seen_in[key]!r}. "
                    "Give a schema, or rewrite the files with one."
                )
            fields[key] = wider
    return pa.schema(fields.values(), next((each.metadata for each in schemas.values()), None))


def as_spark_infers_json(fields: Iterable[Any]) -> list[Any]:
    """Spark sorts the fields by name, and takes one that is always null for a string."""
    return [each.with_type(_json_type(each.type)) for each in sorted(fields, key=lambda f: f.name)]


def _json_type(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct(as_spark_infers_json(kind))
    if pa.types.is_list(kind):
        return pa.list_(_json_type(kind.value_type))
    return pa.string() if pa.types.is_null(kind) else kind


def _wider(known: Any, field: Any, is_text: bool) -> Any | None:
    if known.name != field.name:
        return None  # Spark ignores the case, but pyarrow would fill one spelling with nulls.
    try:
        both = [pa.schema([known]), pa.schema([field])]
        return pa.unify_schemas(both, promote_options="permissive").field(0)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return known.with_type(pa.string()) if is_text else None


def _of_text(fragment: Any) -> Any | None:
    """Reads the whole file, as Spark does: any row may add a column or widen a type."""
    with fragment.filesystem.open_input_stream(fragment.path) as stream:
        content = stream.read()
    if not content or content.isspace():
        return None
    source, options = pa.BufferReader(content), fragment.format.default_fragment_scan_options
    if isinstance(fragment.format, ds.CsvFileFormat):
        parsing, conversion = fragment.format.parse_options, options.convert_options
        table = pyarrow.csv.read_csv(source, options.read_options, parsing, conversion)
        declared, retyping = list(conversion.column_types), _Retyping()
    else:
        table = pyarrow.json.read_json(source, options.read_options, options.parse_options)
        declared = [field.name for field in options.parse_options.explicit_schema or []]
        retyping = _Retyping(timestamps=pa.string())
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name not in declared and _exceeds_longs(column) and _LONG_INTEGER.search(content):
            raise pa.ArrowInvalid(
                f"the column {name!r} has whole numbers beyond 64 bits, which pyarrow would round. "
                "Give a schema in which they are decimals."
            )
    return pa.schema(f if f.name in declared else retyping.field(f) for f in table.schema)


def _exceeds_longs(column: Any) -> bool:
    return any(
        pa.types.is_floating(leaf.type) and pc.any(pc.greater_equal(pc.abs(leaf), 2.0**63)).as_py()
        for chunk in column.chunks
        for leaf in leaves(chunk)
    )


def _of_parquet(fragment: Any) -> Any:
    schema = fragment.physical_schema
    stored = json.loads((schema.metadata or {}).get(_SPARK_SCHEMA, b"{}"))
    physical = fragment.metadata.schema
    retyping = _Retyping(
        is_int96=(physical.column(i).physical_type == "INT96" for i in range(len(physical))),
        keeps_nanos=True,  # Spark cannot read them, so other tools wrote them and mean them.
    )
    fields = [retyping.field(field, _member(stored, field.name)) for field in schema]
    return pa.schema(fields, schema.metadata)


def _member(spark_type: Any, name: str) -> Any:
    """The type of a struct's field, or of an array's or a map's part, in Spark's JSON."""
    if not isinstance(spark_type, dict):
        return None
    if "fields" not in spark_type:
        return spark_type.get(name)
    return next((each["type"] for each in spark_type["fields"] if each["name"] == name), None)


class _Retyping:
    """Turns the types that pyarrow finds in a file into Spark's, one leaf after another."""

    def __init__(
        self, is_int96: Iterable[bool] = (), keeps_nanos: bool = False, timestamps: Any = None
    ) -> None:
        self._is_int96 = iter(is_int96)
        self._keeps_nanos = keeps_nanos
        self._timestamps = timestamps

    def field(self, field: Any, spark_type: Any = None) -> Any:
        noted = (field.metadata or {}).get(_SPARK_ORC_TYPE, b"").decode()
        return field.with_type(self._type(field.type, spark_type or noted)).with_nullable(True)

    def _type(self, kind: Any, spark_type: Any) -> Any:
        if pa.types.is_struct(kind):
            return pa.struct([self.field(each, _member(spark_type, each.name)) for each in kind])
        if pa.types.is_map(kind):
            key = self._type(kind.key_type, _member(spark_type, "keyType"))
            return pa.map_(key, self.field(kind.item_field, _member(spark_type, "valueType")).type)
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            element = self.field(kind.value_field, _member(spark_type, "elementType"))
            return pa.list_(element) if pa.types.is_list(kind) else pa.large_list(element)
        if pa.types.is_fixed_size_list(kind):
            return pa.list_(self.field(kind.value_field))
        return self._leaf(kind, str(spark_type))

    def _leaf(self, kind: Any, spark_type: str) -> Any:
        if next(self._is_int96, False):
            return TIMESTAMP
        if pa.types.is_timestamp(kind):
            unit = "ns" if kind.unit == "ns" and self._keeps_nanos else "us"
            return self._timestamps or pa.timestamp(unit, kind.tz and "UTC")
        if kind == pa.int64() and spark_type == "timestamp_ntz":
            return pa.timestamp("us")
        if kind == pa.int64() and spark_type.startswith("interval"):
            return pa.duration("us")
        if pa.types.is_dictionary(kind):
            return kind.value_type
        return _WITHOUT_UNSIGNED.get(kind, kind)
