"""Columns: types, field ids, evolution, name mappings and defaults."""

import datetime as dt
import json
import random
import uuid
from decimal import Decimal

import pytest

from devtools.iceberg.spec_table import column
from tests.helpers.iceberg import rows_of, sql_catalog
from tests.helpers.peers import pa, spark_session, write_parquet
from tests.iceberg.written import Written, define, pyiceberg, values_of
from tests.lake.test_parquet_forms import listed, write_with_parquet_mr

T, X = pyiceberg("types"), pyiceberg("transforms")
EPOCH = dt.datetime(1970, 1, 1)


def moment(chance):
    return EPOCH + dt.timedelta(hours=chance.randint(-40_000, 40_000), microseconds=chance.choice([0, -1, 500_000]))


VALUES = {
    T.BooleanType(): lambda chance: chance.random() < 0.5,
    T.IntegerType(): lambda chance: chance.randint(-50, 50),
    T.LongType(): lambda chance: chance.randint(-(2**40), 2**40),
    T.FloatType(): lambda chance: chance.randint(-99, 99) / 8,
    T.DoubleType(): lambda chance: chance.uniform(-9, 9),
    T.DecimalType(7, 2): lambda chance: Decimal(chance.randint(-9999, 9999)) / 100,
    T.DecimalType(30, 2): lambda chance: Decimal(chance.randint(-(10**24), 10**24)) / 100,
    T.DateType(): lambda chance: moment(chance).date(),
    T.TimeType(): lambda chance: moment(chance).time(),
    T.TimestampType(): moment,
    T.TimestamptzType(): lambda chance: moment(chance).replace(tzinfo=dt.UTC),
    T.StringType(): lambda chance: chance.choice(["", "a", "Ünï", "😀" * 20, "b" * 30]),
    T.UUIDType(): lambda chance: chance.randbytes(16),
    T.FixedType(3): lambda chance: chance.randbytes(3),
    T.BinaryType(): lambda chance: chance.randbytes(chance.randrange(20)),
}
WIDER = {T.IntegerType(): T.LongType(), T.FloatType(): T.DoubleType(), T.DecimalType(7, 2): T.DecimalType(30, 2)}


def as_in_hive(value):
    """Hive shows a uuid and a time of day as Java prints them."""
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, dt.time):
        fraction = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat(fraction if value.microsecond else "seconds" if value.second else "minutes")
    if isinstance(value, dict):
        return {key.lower(): as_in_hive(item) for key, item in value.items()}
    return type(value)(map(as_in_hive, value)) if isinstance(value, list | tuple) else value


class Evolving:
    """A table of PyIceberg's, whose schema and spec change at random between appends."""

    def __init__(self, catalog, seed):
        self.chance, self.numbers, self.count = random.Random(seed), iter(range(2, 10_000)), 0
        fields = [T.NestedField(1, "id", T.LongType()), *(self.field(2) for _ in range(7))]
        properties = {"format-version": self.chance.choice("12")}
        self.table = catalog.create_table(
            f"default.t{seed}", pyiceberg("schema").Schema(*fields), properties=properties
        )

    def field(self, depth):
        number = next(self.numbers)
        return T.NestedField(number, f"F{number}", self.type(depth))

    def type(self, depth):
        kind = self.chance.randrange(7) if depth else None
        if kind == 0:
            return T.StructType(*(self.field(depth - 1) for _ in range(self.chance.randint(1, 3))))
        if kind == 1:
            return T.ListType(next(self.numbers), self.type(depth - 1), False)
        if kind == 2:
            return T.MapType(next(self.numbers), T.StringType(), next(self.numbers), self.type(depth - 1), False)
        # pyarrow cannot make a nested uuid from Python's values.
        return self.chance.choice([kind for kind in VALUES if depth == 2 or kind != T.UUIDType()])

    def value(self, kind):
        if self.chance.random() < 0.2:
            return None
        if isinstance(kind, T.StructType):
            return {field.name: self.value(field.field_type) for field in kind.fields}
        if isinstance(kind, T.ListType):
            return [self.value(kind.element_type) for _ in range(self.chance.randrange(3))]
        if isinstance(kind, T.MapType):
            return [(key, self.value(kind.value_type)) for key in "ab"[: self.chance.randrange(3)]]
        return VALUES[kind](self.chance)

    def append(self):
        schema = self.table.schema()
        rows = [{field.name: self.value(field.field_type) for field in schema.fields} for _ in range(6)]
        for row in rows:
            row["id"] = self.count = self.count + 1
        self.table.append(pa.Table.from_pylist(rows, schema.as_arrow()))

    def structs(self, path, kind):
        """Each struct outside lists and maps, with its path."""
        yield path, kind
        for field in kind.fields:
            if isinstance(field.field_type, T.StructType):
                yield from self.structs((*path, field.name), field.field_type)

    def change_schema(self):
        path, struct = self.chance.choice(list(self.structs((), self.table.schema().as_struct())))
        keys = {field.source_id for spec in self.table.specs().values() for field in spec.fields} | {1}
        field = self.chance.choice(struct.fields)
        own, way = (*path, field.name), self.chance.randrange(3)
        if field.field_id in keys:
            return
        with self.table.update_schema() as update:
            if field.field_type in WIDER:
                update.update_column(own, WIDER[field.field_type])
                return
            if way == 0:
                update.move_first(own)
                return
            if way == 1 and len(struct.fields) > 1:
                update.delete_column(own)
            else:
                update.rename_column(own, f"renamed{next(self.numbers)}")
        # A new field takes the old one's name.
        with self.table.update_schema() as update:
            update.add_column(own, self.type(0))

    def change_spec(self):
        usable = (T.IntegerType, T.StringType, T.DateType, T.TimestampType, T.TimestamptzType, T.BooleanType)
        keys = {field.source_id for spec in self.table.specs().values() for field in spec.fields}
        fields = [f for f in self.table.schema().fields if isinstance(f.field_type, usable) and f.field_id not in keys]
        with self.table.update_spec() as update:
            for old in self.table.spec().fields[:1] if self.chance.random() < 0.5 else []:
                update.remove_field(old.name)
            for field in fields[:1]:
                ways = [X.IdentityTransform(), X.BucketTransform(3), X.TruncateTransform(2), X.YearTransform()]
                way = self.chance.choice([way for way in ways if way.can_transform(field.field_type)])
                update.add_field(field.name, way, f"part{field.field_id}")


def test_random_schemas_specs_and_evolutions(dipper, tmp_path, rounds):
    catalog = sql_catalog(tmp_path / "peer")
    for seed in range(4 * rounds):
        made = Evolving(catalog, seed)
        for _ in range(4):
            made.append()
            made.change_schema()
            made.change_schema()
            made.change_spec()
        table, zoned = made.table, dipper.given({"hive.local.time.zone": "Asia/Tokyo"})
        second = table.snapshots()[1].snapshot_id
        for scan, clause in ({}, ""), ({"snapshot_id": second}, f"FOR SYSTEM_VERSION AS OF {second}"):
            rows = values_of(zoned, f"SELECT * FROM t {clause}", define(table.metadata_location))
            wanted = as_in_hive(rows_of(table, **scan))
            place = table.scan(**scan).projection().as_arrow().names.index("id")
            assert sorted(rows, key=lambda row: row[place]) == sorted(wanted, key=lambda row: row[place]), seed


def test_files_without_ids_go_by_the_name_mapping(dipper, tmp_path):
    rows = {
        "id": [1, 2],
        "Place": [{"city": "Oslo", "zip": 7}, None],
        "items": [[{"a": 1}], []],
        "marks": pa.array([[("k", {"v": 1.5})], None], pa.map_(pa.string(), pa.struct([("v", pa.float64())]))),
    }
    table = sql_catalog(tmp_path / "peer").create_table("default.t", pa.table(rows).schema)
    table.add_files([str(write_parquet(tmp_path / "imported.parquet", rows))])
    with table.update_schema() as update:
        update.rename_column("Place.city", "town").rename_column("items.element.a", "b").rename_column("id", "n")
        update.rename_column("marks.value.v", "w")
    assert values_of(dipper, "SELECT * FROM t", define(table.metadata_location)) == [
        (1, {"town": "Oslo", "zip": 7}, [{"b": 1}], [("k", {"w": 1.5})]),
        (2, None, [], None),
    ]


def test_an_absent_column_has_its_partitions_value_or_its_default(dipper, tmp_path):
    inner = [column(6, "x", "long"), column(7, "y", "string", initial_default="why")]
    defaults = {
        "boolean": (True, "true"),
        "decimal(5, 2)": ("14.20", "14.20"),
        "date": ("2017-11-16", "2017-11-16"),
        "time": ("22:31:08.123456", "22:31:08.123456"),
        "timestamp": ("2017-11-16T22:31:08.5", "2017-11-16 22:31:08.5"),
        "timestamp_ns": ("2017-11-16T22:31:08.123456789", "2017-11-16 22:31:08.123456"),
        "uuid": ("f79c3e09-677c-4bbd-a479-3f349cb785e7",) * 2,
        "binary": ("6162", "ab"),
        "unknown": (None, "NULL"),
    }
    columns = [column(1, "id", "long"), column(2, "p", "int"), column(5, "s", {"type": "struct", "fields": inner})]
    columns += [
        column(10 + n, f"d{n}", kind, initial_default=given) for n, (kind, (given, _)) in enumerate(defaults.items())
    ]
    table = Written(tmp_path / "t", columns, 3, partitioned_by=2)
    mapping = [{"field-id": 1, "names": ["old", "id"]}]
    mapping += [{"field-id": 5, "names": ["s"], "fields": [{"field-id": 6, "names": ["x"]}]}]
    table.properties["schema.name-mapping.default"] = json.dumps(mapping)
    table.commit(table.data({"old": [1, 2], "s": [{"x": 5, "y": "unmapped"}, None]}, part=8))
    own, given, filtered = dipper.answers(f"""{define(table.metadata_location)} SELECT id, p, s.x, s.y FROM t;
        SELECT {", ".join(f"d{n}" for n in range(len(defaults)))} FROM t WHERE id = 1;
        SELECT count(*) FROM t WHERE d0 AND d2 = '2017-11-16' AND p = 8 AND s.y = 'why'""")
    assert own.rows == [["1", "8", "5", "why"], ["2", "8", "NULL", "NULL"]]
    assert given.rows == [[shown for _, shown in defaults.values()]]
    assert filtered.rows == [["1"]]


def test_the_types_of_version_3_and_of_older_writers(dipper, tmp_path):
    kinds = ["timestamp_ns", "timestamptz_ns", "timestamp", "timestamp", "uuid", "variant"]
    table = Written(tmp_path / "t", [column(n + 1, f"c{n + 1}", kind) for n, kind in enumerate(kinds)], 3)
    columns = {
        1: pa.array([-1], pa.timestamp("ns")),
        2: pa.array([1_999], pa.timestamp("ns", "UTC")),
        3: pa.array([1], pa.date32()),
        4: pa.array([0], pa.timestamp("us", "UTC")),
        5: pa.array([bytes(range(240, 256))], pa.binary(16)),
        6: [{"metadata": b"\x01\0\0", "value": b"\0"}],
    }
    table.commit(table.data(columns))
    zoned = dipper.given({"hive.local.time.zone": "Asia/Tokyo"})
    assert zoned.rows(f"{define(table.metadata_location)} SELECT c1, c2, c3, c4, c5 FROM t") == [
        [
            "1969-12-31 23:59:59.999999",
            "1970-01-01 09:00:00.000001 Asia/Tokyo",
            "1970-01-02 00:00:00",
            "1970-01-01 00:00:00",
            "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff",
        ]
    ]
    assert 'type "variant", which Dipper lacks' in dipper.error("SELECT * FROM t")


@pytest.mark.long
def test_older_lists_in_imported_files(dipper, tmp_path):
    item = {"type": "struct", "fields": [column(3, "added", "int", initial_default=9), column(4, "renamed", "long")]}
    kind = {"type": "list", "element-id": 2, "element": item, "element-required": False}
    table = Written(tmp_path / "t", [column(1, "c", kind)], 3)
    element = {"field-id": 2, "names": ["element"], "fields": [{"field-id": 4, "names": ["x"]}]}
    table.properties["schema.name-mapping.default"] = json.dumps([{"field-id": 1, "names": ["c"], "fields": [element]}])
    forms = {
        "repeated group array { optional int32 x; }": {"array": [{"x": 1}, {}]},
        "repeated group element { optional int32 y; optional int32 x; }": {"element": [{"x": 1}, {"y": 2}]},
        "repeated group bag { optional group item { optional int32 x; } }": {"bag": [{"item": {"x": 1}}, {"item": {}}]},
    }
    with spark_session(tmp_path / "spark") as spark:
        for schema, row in forms.items():
            path, location = table.new_file("data/.parquet")
            write_with_parquet_mr(spark, path, listed(schema), [{"c": row}])
            table.commit(table.entry(location, 1, path.stat().st_size))
    wanted = '[{"added":9,"renamed":1},{"added":9,"renamed":null}]'
    assert dipper.rows(f"{define(table.metadata_location)} SELECT c FROM t") == [[wanted]] * 3


@pytest.mark.long
@pytest.mark.parametrize("version", [1, 2, 3])
def test_what_spark_writes(dipper, iceberg_spark, version):
    name, chance = f"db.v{version}", random.Random(version)
    modes = "".join(f", 'write.{each}.mode'='merge-on-read'" for each in ["delete", "update"] * (version > 1))
    iceberg_spark.sql(f"""CREATE TABLE {name} (id INT, ts TIMESTAMP, f FLOAT, d DECIMAL(7,2), s STRING,
        n STRUCT<a:INT,b:ARRAY<STRUCT<c:STRING>>>, m MAP<STRING,DATE>) USING iceberg PARTITIONED BY (years(ts))
        TBLPROPERTIES ('format-version'='{version}'{modes})""")
    changes = [
        "ADD PARTITION FIELD bucket(3, id)",
        "RENAME COLUMN n.a TO z",
        "ALTER COLUMN id TYPE BIGINT",
        "DROP PARTITION FIELD years(ts)",
        "SET TBLPROPERTIES ('write.delete.granularity'='partition')",
        "ADD PARTITION FIELD truncate(1, s)",
        "ALTER COLUMN f TYPE DOUBLE",
        "RENAME COLUMN n.b.element.c TO y",
    ]
    for step, change in enumerate(changes):
        iceberg_spark.sql(
            f"""INSERT INTO {name} SELECT id, timestamp_seconds((id % 40 - 20) * 4000000), id / 4, id / 100,
                nullif(concat(id % 3, 'é'), '0é'), if(id % 5 = 0, NULL, struct(int(id), array(struct(string(id))))),
                map('k', date_from_unix_date(int(id) - 999)) FROM range({step * 3000}, {step * 3000 + 3000})""",
            f"ALTER TABLE {name} {change}",
            f"DELETE FROM {name} WHERE id % {chance.randint(5, 40)} = 1 OR id BETWEEN {step * 900} AND {step * 990}",
            f"UPDATE {name} SET d = -d WHERE id % {chance.randint(50, 400)} = 2",
        )
    prepare = define(iceberg_spark.metadata_location(name))
    for test in "true", "id IN (7, 4000, 9003)", "s = '1é' AND ts < '1969-06-01'", "s IS NULL AND f > 4000", "n.z < 90":
        query = f"SELECT id, unix_timestamp(ts) t, f, d, s, n.z, n.b[0].y y, m['k'] k FROM {{}} WHERE {test}"
        assert sorted(values_of(dipper, query.format("t"), prepare)) == sorted(iceberg_spark.sql(query.format(name)))
    for listing, columns in {
        "files": "content, file_path, file_format, spec_id, record_count, `partition`.id_bucket_3, lower_bounds[1]",
        "partitions": "`partition`.ts_year, record_count, file_count, position_delete_record_count, last_updated_snapshot_id",
        "snapshots": "snapshot_id, parent_id, operation, manifest_list, summary['total-records']",
        "history": "snapshot_id, parent_id, is_current_ancestor",
    }.items():
        ours = values_of(dipper, f"SELECT {columns} FROM default.t.{listing}")
        assert sorted(ours, key=repr) == sorted(iceberg_spark.sql(f"SELECT {columns} FROM {name}.{listing}"), key=repr)
