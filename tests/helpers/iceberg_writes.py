"""Random Iceberg tables and rows, and checks by PyIceberg of the files that Dipper writes."""

import datetime as dt
import itertools
import math
import struct
import uuid
from decimal import Decimal

from tests.helpers.iceberg import pyiceberg, sql_catalog, static_table
from tests.helpers.peers import pq

types, transforms, conversions = pyiceberg("types"), pyiceberg("transforms"), pyiceberg("conversions")
EPOCH = dt.datetime(1970, 1, 1)
TIMES = [
    EPOCH + dt.timedelta(microseconds=micros)
    for micros in (0, -1, 1, 3_600_000_000, -86_400_000_001, 1_933_000_000_123_456, -14_000_000_000_000_000)
]
VALUES = {
    types.BooleanType(): [True, False],
    types.IntegerType(): [0, -1, 1, 17, -17, 2**31 - 1, -(2**31) + 50],
    types.LongType(): [0, -1, 34, 2**63 - 1, -(2**63) + 50, 2**32],
    types.FloatType(): [0.0, 1.5, -2.25, math.nan, math.inf, -math.inf],
    # PyIceberg reads a partition's double as a float.
    types.DoubleType(): [0.0, 0.125, -(2.0**100), math.nan, math.inf, -math.inf],
    types.DecimalType(4, 1): [Decimal(text) for text in ("0.0", "-0.1", "12.8", "-900.9")],
    types.DecimalType(9, 2): [Decimal(text) for text in ("0.00", "14.20", "-1.28", "9999999.99")],
    types.DecimalType(18, 0): [Decimal(text) for text in ("255", "-129", "999999999999999999")],
    types.DecimalType(25, 5): [Decimal(text) for text in ("0.00001", "-12345678901234567890.12345", "327.68000")],
    types.DateType(): [time.date() for time in TIMES],
    types.TimeType(): [dt.time(0), dt.time(22, 31, 8), dt.time(23, 59, 59, 999_999), dt.time(7, 5, 0, 250_000)],
    types.TimestampType(): TIMES,
    types.TimestamptzType(): [time.replace(tzinfo=dt.UTC) for time in TIMES],
    types.StringType(): [
        "",
        "null",
        "a/b=c %41?#",
        "é" * 20,
        "\U0010ffff" * 17,
        "a" * 15 + "\ud7ffx",
        "z" * 300,
        "iceberg",
    ],
    types.UUIDType(): [uuid.UUID(int=number) for number in (0, 2**128 - 1, 2**127, 0xF79C3E09677C4BBDA4793F349CB785E7)],
    types.FixedType(3): [b"\0\0\0", b"\xff\xff\xff", b"a\x80b"],
    types.BinaryType(): [b"", b"\0", b"\xff" * 17, b"a" * 15 + b"\xff\xff", b"\x80" * 300],
}


def random_type(chance, ids, depth=0):
    shape = chance.random() if depth < 2 else 1
    if shape < 0.15:
        return types.StructType(*(random_field(chance, ids, f"f{n}", depth + 1) for n in range(chance.randint(1, 3))))
    if shape < 0.22:
        return types.ListType(next(ids), random_type(chance, ids, depth + 1), chance.random() < 0.3)
    if shape < 0.29:
        key = chance.choice([types.StringType(), types.IntegerType(), types.DateType()])
        return types.MapType(next(ids), key, next(ids), random_type(chance, ids, depth + 1), chance.random() < 0.3)
    return chance.choice(list(VALUES))


def random_field(chance, ids, name, depth=0):
    return types.NestedField(next(ids), name, random_type(chance, ids, depth), required=chance.random() < 0.2)


def schema_of(*column_types):
    """The columns are `id`, and then c0, c1 and so on."""
    columns = (types.NestedField(100 + n, f"c{n}", each) for n, each in enumerate(column_types))
    return pyiceberg("schema").Schema(types.NestedField(1, "id", types.LongType()), *columns)


def random_schema(chance, columns=6):
    ids = itertools.count(2)
    fields = [random_field(chance, ids, f"c{n}") for n in range(columns)]
    return pyiceberg("schema").Schema(types.NestedField(1, "id", types.LongType(), required=True), *fields)


def leaves_of(fields, path=()):
    """The primitive fields outside lists and maps, with the names that lead to them."""
    for field in fields:
        if field.field_type.is_primitive:
            yield field, (*path, field.name)
        elif field.field_type.is_struct:
            yield from leaves_of(field.field_type.fields, (*path, field.name))


def transforms_of(source_type):
    every = [transforms.BucketTransform(3), transforms.TruncateTransform(2), transforms.YearTransform()]
    every += [transforms.MonthTransform(), transforms.DayTransform(), transforms.HourTransform()]
    return [each for each in [transforms.IdentityTransform(), *every] if each.can_transform(source_type)]


def spec_of(*fields):
    """Each field is a source's id and a transform."""
    partitioning = pyiceberg("partitioning")
    return partitioning.PartitionSpec(
        *(partitioning.PartitionField(source, 1000 + n, each, f"p{n}") for n, (source, each) in enumerate(fields))
    )


def random_spec(chance, schema):
    sources = [field for field, _ in leaves_of(schema.fields[1:])]
    chosen = chance.sample(sources, min(chance.randrange(3), len(sources)))
    return spec_of(*((field.field_id, chance.choice(transforms_of(field.field_type))) for field in chosen))


def random_value(chance, of, required=False):
    if not required and chance.random() < 0.2:
        return None
    if isinstance(of, types.StructType):
        return {field.name: random_value(chance, field.field_type, field.required) for field in of.fields}
    if isinstance(of, types.ListType):
        return [random_value(chance, of.element_type, of.element_required) for _ in range(chance.randrange(3))]
    if isinstance(of, types.MapType):
        keys = chance.sample(sorted(set(VALUES[of.key_type])), chance.randint(1, 2))
        return [(key, random_value(chance, of.value_type, of.value_required)) for key in keys]
    return chance.choice(VALUES[of])


def random_row(chance, schema, number):
    return (number, *(random_value(chance, field.field_type, field.required) for field in schema.fields[1:]))


def hive_type(of):
    if isinstance(of, types.StructType):
        return f"struct<{','.join(f'{field.name}:{hive_type(field.field_type)}' for field in of.fields)}>"
    if isinstance(of, types.ListType):
        return f"array<{hive_type(of.element_type)}>"
    if isinstance(of, types.MapType):
        return f"map<{hive_type(of.key_type)},{hive_type(of.value_type)}>"
    others = {"long": "bigint", "time": "string", "uuid": "string", "fixed[3]": "binary"}
    return (others | {"timestamptz": "timestamp with local time zone"}).get(str(of), str(of))


def literal(value, of):
    """HiveQL for the value, in the Hive type of an Iceberg type."""
    if value is None:
        return f"CAST(NULL AS {hive_type(of)})"
    if isinstance(of, types.StructType):
        return f"named_struct({', '.join(f'{f.name!r}, {literal(value[f.name], f.field_type)}' for f in of.fields)})"
    if isinstance(of, types.ListType):
        # `array()` would be one of strings.
        items = ", ".join(literal(item, of.element_type) for item in value or [None])
        return f"array({items})" if value else f"array_slice(array({items}), 0, 0)"
    if isinstance(of, types.MapType):
        entries = ", ".join(f"{literal(key, of.key_type)}, {literal(item, of.value_type)}" for key, item in value)
        return f"map({entries})"
    if isinstance(value, bytes):
        return f"unhex('{value.hex()}')"
    if isinstance(value, bool):
        return str(value)
    text = str(value).replace("+00:00", " UTC")
    text = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(text, text)
    return f"CAST('{text}' AS {hive_type(of)})"


def values_sql(rows, schema):
    cells = (
        ", ".join(literal(value, f.field_type) for value, f in zip(row, schema.fields, strict=True)) for row in rows
    )
    return "VALUES " + ", ".join(f"({row})" for row in cells)


def comparable(value):
    """NaN equals itself, and a uuid is its bytes."""
    if isinstance(value, dict):
        return tuple(comparable(each) for each in value.values())
    if isinstance(value, list | tuple):
        return tuple(comparable(each) for each in value)
    if isinstance(value, uuid.UUID):
        return value.bytes
    return "NaN" if value != value else value


def same_rows(rows):
    """The rows, whose first columns must differ, in a form that `==` compares."""
    return sorted((comparable(row) for row in rows), key=lambda row: row[0])


def without_nulls(value):
    """PyIceberg reads a NULL list or map of structs as an empty one, so this makes the two alike."""
    return tuple(map(without_nulls, value)) or None if isinstance(value, list | tuple) else value


def peers_table(dipper, schema, spec=None, properties=None, name="t"):
    """Has PyIceberg create a table, and defines it in Dipper's catalog, which takes its later commits."""
    catalog = sql_catalog(dipper.home.parent / "peer")
    table = catalog.create_table(
        f"default.{name}", schema, partition_spec=spec or spec_of(), properties=properties or {}
    )
    register(dipper, table.metadata_location, name)
    return table


def register(dipper, location, name="t"):
    dipper.answers(f"CREATE EXTERNAL TABLE {name} STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{location}')")


def metadata_location(dipper, name="t"):
    return dict(dipper.rows(f"SHOW TBLPROPERTIES {name}"))["metadata_location"]


def opened(dipper, name="t", **properties):
    """Dipper's table as PyIceberg sees it now."""
    return static_table(metadata_location(dipper, name), **properties)


def live_files(table, snapshot=None):
    snapshot = snapshot or table.current_snapshot()
    manifests = snapshot.manifests(table.io) if snapshot else []
    return [entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]


def needed_files(table):
    """The paths of the data files, manifests and lists of all the snapshots."""
    locations = {snapshot.manifest_list for snapshot in table.snapshots()}
    for snapshot in table.snapshots():
        locations |= {manifest.manifest_path for manifest in snapshot.manifests(table.io)}
        locations |= {file.file_path for file in live_files(table, snapshot)}
    return {local_path(location) for location in locations}


def local_path(location):
    return "/" + location.removeprefix("file:").lstrip("/")


def internal(value):
    """A value as Iceberg's transforms and bounds take it."""
    if isinstance(value, dt.datetime):
        return (value.replace(tzinfo=None) - EPOCH) // dt.timedelta(microseconds=1)
    if isinstance(value, dt.date):
        return (value - EPOCH.date()).days
    if isinstance(value, dt.time):
        return internal(dt.datetime.combine(EPOCH.date(), value))
    return value.bytes if isinstance(value, uuid.UUID) else value


def values_at(rows, path):
    for name in path:
        rows = [row and row[name] for row in rows]
    return [internal(value) for value in rows]


def check_bounds(file, field, values):
    """They are exact, or for a long text the nearest that have 16 characters."""
    of = field.field_type
    lower, upper = ((bounds or {}).get(field.field_id) for bounds in (file.lower_bounds, file.upper_bounds))
    if not values or of == types.UUIDType():
        assert (lower, upper) == (None, None)
    elif of in (types.StringType(), types.BinaryType()):
        assert conversions.from_bytes(of, lower) == min(values)[:16]
        greatest, upper = max(values), upper if upper is None else conversions.from_bytes(of, upper)
        if upper is None:
            assert greatest[:16] in ("\U0010ffff" * 16, b"\xff" * 16)
        else:
            assert upper == greatest if len(greatest) <= 16 else (upper > greatest and len(upper) <= 16)
    else:
        assert [conversions.from_bytes(of, bound) for bound in (lower, upper)] == [min(values), max(values)]
        if isinstance(values[0], float) and min(values) == 0:
            assert lower == struct.pack("<f" if of == types.FloatType() else "<d", -0.0)


def check_file(table, file):
    """What the manifest says of a data file must be what pyarrow finds in it."""
    parquet = pq.ParquetFile(local_path(file.file_path))
    rows, footer = parquet.read().to_pylist(), parquet.metadata
    groups = [footer.row_group(n) for n in range(footer.num_row_groups)]
    assert file.record_count == len(rows)
    assert file.file_size_in_bytes == len(table.io.new_input(file.file_path))
    assert file.split_offsets == [g.column(0).dictionary_page_offset or g.column(0).data_page_offset for g in groups]
    assert sum(file.column_sizes.values()) == sum(
        group.column(n).total_compressed_size for group in groups for n in range(group.num_columns)
    )
    leaves = {field.field_id: (field, values_at(rows, path)) for field, path in leaves_of(table.schema().fields)}
    assert set(file.value_counts) == set(leaves)
    for number, (field, values) in leaves.items():
        present = [value for value in values if value is not None]
        numbers = [value for value in present if comparable(value) != "NaN"]
        assert (file.value_counts[number], file.null_value_counts[number]) == (len(rows), len(rows) - len(present))
        if field.field_type in (types.FloatType(), types.DoubleType()):
            assert file.nan_value_counts[number] == len(present) - len(numbers)
        check_bounds(file, field, numbers)
    for place, part in enumerate(table.specs()[file.spec_id].fields):
        field, values = leaves[part.source_id]
        of_value = part.transform.transform(field.field_type)
        assert {comparable(of_value(value)) for value in values} == {comparable(internal(file.partition[place]))}, (
            field,
            values,
            file.partition[place],
        )


def check_summary(table, snapshot):
    files = live_files(table, snapshot)
    parent = table.snapshot_by_id(snapshot.parent_snapshot_id)
    before = {file.file_path for file in (live_files(table, parent) if parent else [])}
    now = {file.file_path for file in files}
    expected = {
        "total-records": sum(file.record_count for file in files),
        "total-data-files": len(files),
        "total-files-size": sum(file.file_size_in_bytes for file in files),
        "added-data-files": len(now - before),
        "deleted-data-files": len(before - now),
    }
    assert {key: int(snapshot.summary[key] or 0) for key in expected} == expected
    operation = "append" if now >= before else "overwrite" if now - before else "delete"
    assert snapshot.summary.operation.value == operation
