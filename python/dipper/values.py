"""Python's and Arrow's types as Hive's, and the type objects of DB-API 2.0."""

from __future__ import annotations

import datetime
import numbers
from decimal import Decimal
from typing import TYPE_CHECKING

from dipper.errors import DataError, NotSupportedError

if TYPE_CHECKING:
    import pyarrow as pa

MAX_PRECISION = 38


class TypeFamily:
    """Equals the type code of each of its members, such as `decimal(9,2)`."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other.partition("(")[0] in self._names)

    def __hash__(self) -> int:
        return hash(self._names)


STRING = TypeFamily("string", "varchar", "char")
BINARY = TypeFamily("binary")
NUMBER = TypeFamily("tinyint", "smallint", "int", "bigint", "decimal", "float", "double")
DATETIME = TypeFamily("date", "timestamp", "timestamp with local time zone")
ROWID = TypeFamily()

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
DateFromTicks = Date.fromtimestamp
TimestampFromTicks = Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _decimal(value: Decimal) -> tuple[str, str]:
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int) or (precision := max(len(digits) + max(exponent, 0), -exponent)) > MAX_PRECISION:
        raise DataError(f"{value} does not fit a DECIMAL of {MAX_PRECISION} digits", "round it, or pass a float")
    return f"decimal({precision},{max(-exponent, 0)})", f"{value:f}"


def as_parameter(value: object) -> tuple[str, str | bytes | None]:
    """A Hive type, and the value as CAST reads it."""
    match value:
        case None | str():
            return "string", value
        case bool():
            return "boolean", str(value).lower()
        case numbers.Integral() if int(value).bit_length() < 64:
            return "int" if int(value).bit_length() < 32 else "bigint", str(int(value))
        case numbers.Integral():
            return _decimal(Decimal(int(value)))
        case Decimal():
            return _decimal(value)
        case numbers.Real():
            return "double", repr(float(value)).replace("inf", "Infinity").replace("nan", "NaN")
        case bytes() | bytearray() | memoryview():
            return "binary", bytes(value)
        case datetime.datetime() if value.utcoffset() is not None:
            return "timestamp with local time zone", value.astimezone(datetime.UTC).isoformat()
        case datetime.datetime():
            return "timestamp", value.isoformat(" ")
        case datetime.date():
            return "date", value.isoformat()
    raise NotSupportedError(
        f"a parameter cannot be a {type(value).__name__}",
        "pass numbers, text, bytes, dates or times, and build the rest in SQL, as in array(?, ?)",
    )


SCALAR_TYPES = {
    "tinyint": ("int8",),
    "smallint": ("int16", "uint8"),
    "int": ("int32", "uint16"),
    "bigint": ("int64", "uint32"),
    "decimal(20,0)": ("uint64",),
    "float": ("float",),
    "double": ("double",),
    "boolean": ("bool",),
    "string": ("string", "large_string", "string_view", "null"),
    "binary": ("binary", "large_binary", "binary_view", "fixed_size_binary"),
    "date": ("date32", "date64"),
}


def hive_type(arrow: pa.DataType, column: str) -> str:
    from pyarrow import types

    if types.is_dictionary(arrow):
        return hive_type(arrow.value_type, column)
    if types.is_list(arrow) or types.is_large_list(arrow) or types.is_fixed_size_list(arrow):
        return f"array<{hive_type(arrow.value_type, column)}>"
    if types.is_map(arrow):
        return f"map<{hive_type(arrow.key_type, column)},{hive_type(arrow.item_type, column)}>"
    if types.is_struct(arrow):
        return f"struct<{','.join(f'{quoted(field.name)}:{hive_type(field.type, column)}' for field in arrow)}>"
    if types.is_timestamp(arrow):
        return "timestamp with local time zone" if arrow.tz else "timestamp"
    if types.is_decimal(arrow) and arrow.precision <= MAX_PRECISION:
        return f"decimal({arrow.precision},{arrow.scale})"
    for name, members in SCALAR_TYPES.items():
        if str(arrow).partition("[")[0] in members:
            return name
    raise NotSupportedError(f"the column {quoted(column)} is {arrow}, which Hive lacks", "cast it, or drop it")
