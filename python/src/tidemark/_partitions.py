"""The partition columns that Spark infers from the names of directories."""

import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import reduce
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds

from tidemark import _names

TIMESTAMP = pa.timestamp("us", "UTC")

_NULL = "__HIVE_DEFAULT_PARTITION__"
_MAX_PRECISION = 38
# The spellings that Java's parsers accept, which are not Python's.
_INTEGER = re.compile(r"[+-]?\d+")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")
_DOUBLE = re.compile(
    r" *([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d+))"
    r"[df]? *| *([+-]?(?-i:NaN|Infinity)) *",
    re.ASCII | re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Partitions:
    """The partition columns of some files below a directory."""

    def __init__(self, top: str, files: Iterable[str], declared: Any, zone: tzinfo | None) -> None:
        """If a schema is `declared`, only its columns count, and they have its types."""
        self._zone = zone
        self._spellings: dict[str, str] = {}
        directories = dict.fromkeys(map(_names.parent, files))
        self._texts = {each: self._texts_of(each.removeprefix(top)) for each in directories}
        if declared is None:
            self.schema = pa.schema((name, self._infer(name)) for name in self._spellings.values())
        else:
            self.schema = pa.schema(f for f in declared if f.name.lower() in self._spellings)
        self._expressions = {each: self._describe(texts) for each, texts in self._texts.items()}

    def expression(self, file: str) -> Any:
        """What holds for each row of the file."""
        return self._expressions[_names.parent(file)]

    def _describe(self, texts: dict[str, str]) -> Any:
        terms = []
        for field in self.schema:
            column, text = ds.field(field.name), texts.get(field.name.lower())
            if text == _NULL:
                terms.append(column.is_null())
            elif text is not None:
                terms.append(column == self._value(text, field))
        return reduce(operator.and_, terms) if terms else ds.scalar(True)

    def _texts_of(self, directory: str) -> dict[str, str]:
        texts = {}
        for step in directory.split("/"):
            escaped, is_partition, text = step.partition("=")
            if is_partition and escaped:
                name = _unescape(escaped)
                self._spellings.setdefault(name.lower(), name)
                texts[name.lower()] = text
        return texts

    def _infer(self, name: str) -> Any:
        texts = dict.fromkeys(each.get(name.lower(), _NULL) for each in self._texts.values())
        return reduce(_wider, map(_type_of, texts), pa.null())

    def _value(self, text: str, field: Any) -> Any:
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        own = _type_of(text)
        try:
            if pa.types.is_integer(kind) and _INTEGER.fullmatch(text):
                return pa.scalar(int(text), kind)
            if pa.types.is_decimal(kind) and _DECIMAL.fullmatch(text):
                return pa.scalar(Decimal(text), kind)
            if pa.types.is_floating(kind) and (number := _DOUBLE.fullmatch(text)):
                return pa.scalar(_float(number[1] or number[2]), kind)
            if pa.types.is_timestamp(kind) and kind.tz and own in (pa.date32(), TIMESTAMP):
                return pa.scalar(_micros(_wall_clock(text), self._zone), TIMESTAMP).cast(kind)
            return pa.scalar(_unescape(text)).cast(kind)
        except (ValueError, OverflowError) as e:
            raise ValueError(
                f"The partition {field.name}={text} is not of the type {kind}. "
                "Give a schema in which that column is a string."
            ) from e


def _unescape(text: str) -> str:
    """To Spark each escape is a character, not a byte of UTF-8."""
    return unquote(text, encoding="latin-1")


def _type_of(text: str) -> Any:
    if text == _NULL:
        return pa.null()
    if _INTEGER.fullmatch(text):
        for kind in (pa.int32(), pa.int64()):
            bound = 1 << (kind.bit_width - 1)
            if -bound <= int(text) < bound:
                return kind
    if _DECIMAL.fullmatch(text):
        _, digits, exponent = Decimal(text).as_tuple()
        precision = len(digits) + int(exponent)
        if int(exponent) >= 0 and precision <= _MAX_PRECISION:
            return pa.decimal128(precision, 0)
    if _DOUBLE.fullmatch(text):
        return pa.float64()
    if _DATE.fullmatch(text) and _parses(lambda each: pa.scalar(each).cast(pa.date32()), text):
        return pa.date32()
    if _TIME.fullmatch(_unescape(text)) and _parses(_wall_clock, text):
        return TIMESTAMP
    return pa.string()


def _float(text: str) -> float:
    return float.fromhex(text) if "x" in text.lower() else float(text)


def _parses(parse: Callable[[str], object], text: str) -> bool:
    with suppress(ValueError):
        parse(text)
        return True
    return False


def _wider(left: Any, right: Any) -> Any:
    """The type that holds both without loss, or else a string."""
    if left in (right, pa.null()):
        return right
    if right == pa.null():
        return left
    for narrow, wide in (
        (pa.int32(), pa.int64()),
        (pa.int32(), pa.float64()),
        (pa.date32(), TIMESTAMP),
    ):
        if {left, right} == {narrow, wide}:
            return wide
    digits = [
        kind.precision if pa.types.is_decimal(kind) else {pa.int32(): 10, pa.int64(): 20}.get(kind)
        for kind in (left, right)
    ]
    return pa.string() if None in digits else pa.decimal128(max(filter(None, digits)), 0)


def _wall_clock(text: str) -> datetime:
    whole, _, tenths = _unescape(text).partition(".")
    return datetime.fromisoformat(whole) + timedelta(milliseconds=100 * int(tenths or 0))


def _micros(wall_clock: datetime, zone: tzinfo | None) -> int:
    if zone is None:
        # Python cannot ask the system for its offset on the calendar's first and last days.
        inner = min(max(wall_clock.toordinal(), 3), date.max.toordinal() - 2)
        near = datetime.combine(date.fromordinal(inner), wall_clock.time())
        since_epoch = near.astimezone(timezone.utc) - _EPOCH + (wall_clock - near)
    else:
        since_epoch = wall_clock.replace(tzinfo=zone) - _EPOCH
    return since_epoch // timedelta(microseconds=1)
