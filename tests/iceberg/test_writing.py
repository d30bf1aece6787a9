"""INSERT, UPDATE, DELETE, MERGE and TRUNCATE on Iceberg tables, as PyIceberg reads them."""

import random
import re

import pytest

from devtools.iceberg.spec_table import SpecTable, column
from devtools.lake.s3 import ACCESS_KEY, SECRET_KEY
from tests.helpers.harness import files_in, numbers
from tests.helpers.iceberg import pyiceberg, rows_of, static_table
from tests.helpers.iceberg_writes import (
    VALUES,
    check_file,
    check_summary,
    comparable,
    internal,
    leaves_of,
    literal,
    live_files,
    local_path,
    metadata_location,
    needed_files,
    opened,
    peers_table,
    random_row,
    random_schema,
    random_spec,
    random_value,
    register,
    same_rows,
    schema_of,
    spec_of,
    transforms,
    transforms_of,
    types,
    values_at,
    values_sql,
    without_nulls,
)
from tests.helpers.peers import pq
from tests.helpers.stores import HdfsPlace, S3Place
from tests.iceberg import test_deletes

BY_KEY = "CREATE TABLE t (id INT, s STRING) PARTITIONED BY (k STRING) STORED BY ICEBERG"


class Model:
    """Makes random statements, and keeps the rows that they must leave."""

    def __init__(self, chance, table):
        self.chance, self.schema, self.spec = chance, table.schema(), table.spec()
        self.rows, self.count = {}, 0

    def new_rows(self, count):
        self.count += count
        return [random_row(self.chance, self.schema, n) for n in range(self.count - count, self.count)]

    def partition(self, row):
        named = dict(zip((field.name for field in self.schema.fields), row, strict=True))
        leaves = {field.field_id: (field, path) for field, path in leaves_of(self.schema.fields)}
        return [
            comparable(part.transform.transform(field.field_type)(values_at([named], path)[0]))
            for part in self.spec.fields
            for field, path in [leaves[part.source_id]]
        ]

    def insert(self):
        rows = self.new_rows(8)
        self.rows |= {row[0]: row for row in rows}
        return f"INSERT INTO t {values_sql(rows, self.schema)}"

    def overwrite(self):
        if any(isinstance(part.transform, transforms.BucketTransform) for part in self.spec.fields):
            return self.insert()
        rows = self.new_rows(2)
        replaced = [self.partition(row) for row in rows]
        self.rows = {n: row for n, row in self.rows.items() if self.partition(row) not in replaced}
        self.rows |= {row[0]: row for row in rows}
        return f"INSERT OVERWRITE TABLE t {values_sql(rows, self.schema)}"

    def delete(self):
        least = self.chance.randrange(self.count)
        self.rows = {n: row for n, row in self.rows.items() if not least <= n < least + 4}
        return f"DELETE FROM t WHERE id >= {least} AND id < {least + 4}"

    def update(self):
        place, rest = self.chance.randrange(1, len(self.schema.fields)), self.chance.randrange(3)
        field = self.schema.fields[place]
        value = random_value(self.chance, field.field_type, field.required)
        self.rows |= {n: (*row[:place], value, *row[place + 1 :]) for n, row in self.rows.items() if n % 3 == rest}
        return f"UPDATE t SET {field.name} = {literal(value, field.field_type)} WHERE id % 3 = {rest}"

    def merge(self):
        rows = [random_row(self.chance, self.schema, n) for n in self.chance.sample(range(self.count), 5)]
        for row in rows:
            if row[0] % 2 == 0 or self.rows.pop(row[0], None) is None:
                self.rows[row[0]] = row
        names = [field.name for field in self.schema.fields]
        return f"""MERGE INTO t USING ({values_sql(rows, self.schema)}) s ({", ".join(names)}) ON t.id = s.id
                   WHEN MATCHED AND t.id % 2 = 1 THEN DELETE
                   WHEN MATCHED THEN UPDATE SET {", ".join(f"{name} = s.{name}" for name in names[1:])}
                   WHEN NOT MATCHED THEN INSERT VALUES ({", ".join(f"s.{name}" for name in names)})"""


def random_history(dipper, seed):
    """Returns the table, the model, and the rows of each snapshot."""
    chance = random.Random(seed)
    schema = random_schema(chance)
    properties = {"commit.manifest.min-count-to-merge": "3"}
    model = Model(chance, peers_table(dipper, schema, random_spec(chance, schema), properties))
    script, states = "", []
    for step in [
        model.insert,
        *chance.choices([model.insert, model.overwrite, model.delete, model.update, model.merge], k=6),
    ]:
        script += f"{step()}; SHOW TBLPROPERTIES t;"
        states.append(same_rows(model.rows.values()))
    snapshots = [
        static_table(dict(answer.rows)["metadata_location"]).current_snapshot().snapshot_id
        for answer in dipper.answers(script)
    ]
    return opened(dipper), model, dict(zip(snapshots, states, strict=True))


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 120))])
def test_random_statements_leave_the_models_rows_and_true_metadata(dipper, seed):
    table, _, states = random_history(dipper, seed)
    for snapshot, rows in states.items():
        assert without_nulls(same_rows(rows_of(table, snapshot_id=snapshot))) == without_nulls(rows)
        files = [
            pq.ParquetFile(local_path(file.file_path)) for file in live_files(table, table.snapshot_by_id(snapshot))
        ]
        assert same_rows(row for file in files for row in file.read().to_pylist()) == rows
        check_summary(table, table.snapshot_by_id(snapshot))
    for file in live_files(table):
        check_file(table, file)
    folder = dipper.home.parent / "peer"
    stored = {str(folder / name) for name in files_in(folder) if name.endswith((".parquet", ".avro"))}
    assert stored == needed_files(table)


def every_value(dipper, spec_fields=(), name="t"):
    """A table with a column of each primitive type, whose rows have each of the type's values, and NULL."""
    schema = schema_of(*VALUES)
    rows = [(n, *([*values, None][n % (len(values) + 1)] for values in VALUES.values())) for n in range(9)]
    peers_table(dipper, schema, spec_of(*spec_fields), name=name)
    dipper.answers(f"INSERT INTO {name} {values_sql(rows, schema)}")
    return opened(dipper, name), rows


def each_transform(place):
    """One field for each column that has so many transforms."""
    return [(100 + n, transforms_of(of)[place]) for n, of in enumerate(VALUES) if len(transforms_of(of)) > place]


@pytest.mark.parametrize("place", range(6))
def test_each_transform_of_each_type_gives_pyicebergs_partition(dipper, place):
    table, rows = every_value(dipper, each_transform(place))
    assert same_rows(rows_of(table)) == same_rows(rows)
    for file in live_files(table):
        check_file(table, file)


def test_files_have_icebergs_physical_types_and_field_ids(dipper):
    table, _ = every_value(dipper)
    [file] = live_files(table)
    check_file(table, file)
    parquet = pq.ParquetFile(local_path(file.file_path))
    columns = dict(zip(map(str, VALUES), list(parquet.schema)[1:], strict=True))
    stored = {name: (column.physical_type, column.length) for name, column in columns.items()}
    assert stored["uuid"] == ("FIXED_LEN_BYTE_ARRAY", 16)
    assert stored["fixed[3]"] == ("FIXED_LEN_BYTE_ARRAY", 3)
    assert [stored[f"decimal({digits})"][0] for digits in ("4, 1", "9, 2", "18, 0")] == ["INT32", "INT32", "INT64"]
    assert columns["uuid"].logical_type.type == "UUID"
    assert "Time(isAdjustedToUTC=false, timeUnit=microseconds" in str(columns["time"].logical_type)
    assert "isAdjustedToUTC=false" in str(columns["timestamp"].logical_type)
    assert "isAdjustedToUTC=true" in str(columns["timestamptz"].logical_type)
    assert pyiceberg("io.pyarrow").pyarrow_to_schema(parquet.schema_arrow).fields == table.schema().fields
    assert parquet.metadata.row_group(0).column(0).compression == "ZSTD"


def test_pyiceberg_prunes_by_the_bounds_and_loses_no_row(dipper):
    kinds = [types.StringType(), types.DoubleType(), types.DecimalType(9, 2), types.TimestampType()]
    schema, chance = schema_of(*kinds), random.Random(1)
    peers_table(dipper, schema)
    rows = [random_row(chance, schema, n) for n in range(24)]
    dipper.answers(";".join(f"INSERT INTO t {values_sql(rows[n : n + 2], schema)}" for n in range(0, 24, 2)))
    table, expressions = opened(dipper), pyiceberg("expressions")
    for place, of in enumerate(kinds, 1):
        for value in {row[place] for row in rows if comparable(row[place]) not in (None, "NaN")}:
            equal = expressions.EqualTo(f"c{place - 1}", internal(value))
            files = [task.file for task in table.scan(row_filter=equal).plan_files()]
            found = {n for file in files for n in pq.read_table(local_path(file.file_path))["id"].to_pylist()}
            assert found >= {row[0] for row in rows if row[place] == value}, (of, value)
    assert len(list(table.scan(row_filter="id = 7").plan_files())) == 1


def test_many_rows_fill_files_of_the_target_size_in_many_partitions(dipper):
    dipper.answers(f"""
        CREATE TABLE t STORED BY ICEBERG TBLPROPERTIES ('write.target-file-size-bytes'='200000',
          'write.parquet.compression-codec'='snappy') AS SELECT n, md5(string(n)) h, n / 7 d FROM {numbers(30_000)};
        CREATE TABLE parts (n INT, h STRING, d DOUBLE) PARTITIONED BY SPEC (bucket(20, n), truncate(1, h)) STORED BY ICEBERG;
        INSERT INTO parts SELECT * FROM t""")
    table, parts = opened(dipper), opened(dipper, "parts")
    sizes = sorted(file.file_size_in_bytes for file in live_files(table))
    assert len(sizes) > 2
    assert all(200_000 < size < 500_000 for size in sizes[1:])
    assert (
        pq.ParquetFile(local_path(live_files(table)[0].file_path)).metadata.row_group(0).column(0).compression
        == "SNAPPY"
    )
    check_file(table, live_files(table)[0])
    assert len(live_files(parts)) == 20 * 16
    for file in live_files(parts)[::16]:
        check_file(parts, file)
    assert sum(file.record_count for file in live_files(parts)) == 30_000


def test_metrics_follow_the_tables_modes(dipper):
    modes = {"default": "counts", "column.a": "none", "column.b": "truncate(2)", "column.s.x": "full"}
    properties = ", ".join(f"'write.metadata.metrics.{key}'='{mode}'" for key, mode in modes.items())
    dipper.answers(f"""CREATE TABLE t (a STRING, b STRING, c STRING, s STRUCT<x:STRING>) STORED BY ICEBERG
                       TBLPROPERTIES ({properties}); INSERT INTO t SELECT x, x, x, named_struct('x', x)
                       FROM (SELECT repeat('é', 20) x) v""")
    [file] = live_files(opened(dipper))
    assert dict(file.value_counts) == {2: 1, 3: 1, 5: 1}
    assert dict(file.lower_bounds) == {2: "éé".encode(), 5: ("é" * 20).encode()}
    assert dict(file.upper_bounds) == {2: "éê".encode(), 5: ("é" * 20).encode()}
    wrong = "ALTER TABLE t SET TBLPROPERTIES ('write.metadata.metrics.default'='truncate(0)'); INSERT INTO t SELECT * FROM t"
    assert "write.metadata.metrics.default" in dipper.error(wrong)


def test_values_that_a_field_cannot_hold_are_refused_and_leave_no_file(dipper):
    inner = types.StructType(types.NestedField(10, "x", types.IntegerType(), required=True))
    kinds = [
        inner,
        types.ListType(11, types.IntegerType(), True),
        types.FixedType(3),
        types.UUIDType(),
        types.TimeType(),
    ]
    schema = schema_of(*kinds)
    schema = type(schema)(types.NestedField(1, "id", types.LongType(), required=True), *schema.fields[1:])
    peers_table(dipper, schema, spec_of((1, transforms.IdentityTransform())))
    dipper.answers("INSERT INTO t (id) VALUES (1)")
    before = files_in(dipper.home.parent / "peer")
    for statement, problem in {
        "INSERT INTO t (id) VALUES (2), (NULL)": "`id` is required",
        "INSERT INTO t (c2) VALUES (binary('abc'))": "`id` is required",
        "INSERT INTO t (id) SELECT nullif(id, 1) FROM t ORDER BY 1": "`id` is required",
        "UPDATE t SET id = NULL": "`id` is required",
        "UPDATE t SET c0 = named_struct('x', int(NULL))": "`c0.x` is required",
        "UPDATE t SET c1 = array(1, NULL)": "`c1.element` is required",
        "UPDATE t SET c2 = binary('abcd')": "fixed[3], so it cannot hold 4 bytes",
        "UPDATE t SET c3 = 'f79c3e09'": 'uuid, so it cannot be "f79c3e09"',
        "UPDATE t SET c4 = '24:00:00'": 'time, so it cannot be "24:00:00"',
    }.items():
        assert problem in dipper.error(statement)
    assert files_in(dipper.home.parent / "peer") == before


def test_a_column_that_is_left_out_gets_its_write_default(dipper, tmp_path):
    columns = [column(1, "id", "long"), column(2, "s", "string", **{"write-default": "x"})]
    register(dipper, SpecTable(tmp_path / "t", columns, 2).write_metadata())
    dipper.answers("""INSERT INTO t (id) VALUES (1); INSERT INTO t VALUES (2, NULL);
                      MERGE INTO t USING (SELECT 3 n) v ON id = n WHEN NOT MATCHED THEN INSERT (id) VALUES (n)""")
    assert sorted(rows_of(opened(dipper))) == [(1, "x"), (2, None), (3, "x")]


def test_partition_clauses_overwrites_and_truncates(dipper):
    def after(script):
        dipper.answers(script)
        return sorted((number, key) for number, _, key in rows_of(opened(dipper)))

    assert after(f"""{BY_KEY}; INSERT INTO t PARTITION (k = 'a') VALUES (1, 'x'); INSERT INTO t PARTITION (k = '') (id) VALUES (2);
                     INSERT INTO t PARTITION (k) VALUES (3, 'x', 'b'), (4, 'x', NULL);
                     INSERT INTO t PARTITION (k) (id) VALUES (5, 'c')""") == [
        (1, "a"),
        (2, ""),
        (3, "b"),
        (4, None),
        (5, "c"),
    ]
    assert after("INSERT OVERWRITE TABLE t VALUES (6, 'x', 'a'), (7, 'x', NULL)") == [
        (2, ""),
        (3, "b"),
        (5, "c"),
        (6, "a"),
        (7, None),
    ]
    assert len(after("INSERT OVERWRITE TABLE t SELECT * FROM t WHERE false")) == 5
    assert after("""INSERT OVERWRITE TABLE t PARTITION (k = 'b') SELECT 1, 'x' FROM t WHERE false;
                    TRUNCATE TABLE t PARTITION (k = '')""") == [(5, "c"), (6, "a"), (7, None)]
    snapshots = len(opened(dipper).snapshots())
    assert after("""FROM t INSERT OVERWRITE TABLE t SELECT id + 10, s, k WHERE k = 'a'
                    INSERT INTO t SELECT id + 20, s, k WHERE k = 'c'""") == [(5, "c"), (7, None), (16, "a"), (25, "c")]
    assert after("TRUNCATE TABLE t; TRUNCATE TABLE t; DELETE FROM t; INSERT INTO t SELECT * FROM t") == []
    assert len(opened(dipper).snapshots()) == snapshots + 2


def test_what_cannot_be_written_says_why(dipper):
    dipper.answers(f"""{BY_KEY}; CREATE TABLE plain (id INT); INSERT INTO t VALUES (1, 'x', 'a');
                       CREATE TABLE b (id INT) PARTITIONED BY SPEC (bucket(4, id)) STORED BY ICEBERG;
                       INSERT OVERWRITE TABLE b VALUES (1); ALTER TABLE t SET PARTITION SPEC (s)""")
    for statement, problem in {
        f"INSERT INTO t (s) SELECT n FROM {numbers(100_001)}": "more than 100000 partitions",
        "INSERT OVERWRITE TABLE b VALUES (2)": "partitioned by bucket",
        "INSERT OVERWRITE TABLE t VALUES (2, 'x', 'a')": "earlier partition spec",
        "TRUNCATE TABLE t PARTITION (s = 'x')": "earlier partition spec",
        "INSERT INTO t PARTITION (k = 'a') VALUES (2, 'x')": "no partition key `k`",
        "INSERT INTO t PARTITION (s = 'a') (id, s) VALUES (2, 'x')": "cannot be listed too",
        "INSERT INTO b PARTITION (id = 1) VALUES (1)": "only by transforms",
        "FROM b INSERT INTO b SELECT id INSERT INTO t (id) SELECT id": "two Iceberg tables",
        "FROM b INSERT INTO b SELECT id INSERT INTO plain SELECT id": "an Iceberg table and another",
        "APPLY CHANGES INTO b FROM plain KEYS (id) STORED AS SCD TYPE 4": "type 4",
    }.items():
        assert problem in dipper.error(statement)
    peers_table(dipper, schema_of(), properties={"format-version": "1"}, name="old")
    assert "format-version" in dipper.error("INSERT INTO old VALUES (1)")


def test_a_change_moves_the_rows_of_its_files_to_the_current_spec_and_schema(dipper):
    dipper.answers(f"""{BY_KEY}; INSERT INTO t VALUES (1, 'x', 'a'), (2, 'y', 'a'), (3, 'x', 'b');
                       ALTER TABLE t SET PARTITION SPEC (s); ALTER TABLE t CHANGE id number BIGINT;
                       ALTER TABLE t ADD COLUMNS (more INT); UPDATE t SET more = 5 WHERE number = 1""")
    table = opened(dipper)
    assert sorted(rows_of(table)) == [(1, "x", "a", 5), (2, "y", "a", None), (3, "x", "b", None)]
    assert sorted((file.spec_id, file.partition[0]) for file in live_files(table)) == [(0, "b"), (1, "x"), (1, "y")]
    dipper.answers("ALTER TABLE t SET PARTITION SPEC (void(s)); INSERT OVERWRITE TABLE t (number) VALUES (9)")
    assert rows_of(opened(dipper)) == [(9, None, None, None)]


@pytest.mark.parametrize("seed", range(2))
def test_a_rewrite_keeps_the_deletes_of_other_engines_until_nothing_is_old_enough(dipper, tmp_path, seed):
    model = test_deletes.Model(tmp_path / "t", seed, ["position", "equality"])
    register(dipper, model.table.metadata_location)
    some, rest = dipper.answers("""DELETE FROM t WHERE p = 1 AND id % 2 = 0; SELECT id FROM t;
                                   UPDATE t SET s = 'x'; SELECT id FROM t""")
    left = [n for n in model.snapshots[-1] if model.rows[n][2] != 1 or n % 2 == 1]
    assert test_deletes.ids(some) == test_deletes.ids(rest) == left
    table = opened(dipper)
    before, now = ([file.content.name for file in live_files(table, each)] for each in table.snapshots()[-2:])
    assert before.count("DATA") < len(before)
    assert len(now) - now.count("DATA") < len(before) - before.count("DATA")


def test_small_manifests_are_merged_and_large_ones_left_alone(dipper):
    dipper.answers(f"""CREATE TABLE t (n INT) PARTITIONED BY SPEC (n) STORED BY ICEBERG
                       TBLPROPERTIES ('commit.manifest.min-count-to-merge'='6'); INSERT INTO t SELECT n FROM {numbers(60)};
                       {"".join(f"INSERT INTO t VALUES ({n});" for n in range(60, 90))}""")
    table = opened(dipper)
    assert sorted(rows_of(table)) == [(n,) for n in range(90)]
    [first] = table.snapshots()[0].manifests(table.io)
    for snapshot in table.snapshots():
        manifests = [manifest.manifest_path for manifest in snapshot.manifests(table.io)]
        assert len(manifests) <= 6
        assert first.manifest_path in manifests
    entries = [
        each
        for manifest in table.current_snapshot().manifests(table.io)
        for each in manifest.fetch_manifest_entry(table.io)
    ]
    for entry in entries:
        added_by = table.snapshots()[max(entry.data_file.partition[0] - 59, 0)]
        assert (entry.snapshot_id, entry.sequence_number) == (added_by.snapshot_id, added_by.sequence_number)


CHANGES = f"""CREATE TABLE t (n INT, k STRING) PARTITIONED BY SPEC (k) STORED BY ICEBERG;
              INSERT INTO t SELECT n, concat('é/ ', n % 3) FROM {numbers(100)}; DELETE FROM t WHERE n >= 50;
              UPDATE t SET n = -n WHERE n < 10; APPLY CHANGES INTO t FROM (SELECT 20 n, 'x' k, 1 seq) KEYS (n)
              APPLY AS DELETE WHEN true SEQUENCE BY seq STORED AS SCD TYPE 1"""


@pytest.mark.parametrize("store", ["s3", "hdfs"])
def test_stores(dipper, request, store):
    place = {"s3": S3Place, "hdfs": HdfsPlace}[store](dipper, request.getfixturevalue(store))
    rows = place.dipper.rows(f"{CHANGES}; SELECT count(*), sum(n) FROM t")
    assert rows == [["49", str(sum(range(10, 50)) - sum(range(10)) - 20)]]
    if store == "s3":
        login = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY, "s3.region": "us-east-1"}
        table = opened(place.dipper, **login, **{"s3.endpoint": place.dipper.settings["fs.s3a.endpoint"]})
        assert len(rows_of(table, row_filter="k = 'é/ 1'")) == 17


@pytest.fixture
def clustered(dipper, spark):
    dipper.answers(f"""CREATE TABLE source (n INT, d DOUBLE) PARTITIONED BY (part INT);
                       INSERT INTO source SELECT n, n / 4, n % 4 FROM {numbers(2000)};
                       CREATE TABLE t (n INT NOT NULL, d DOUBLE) PARTITIONED BY SPEC (bucket(2, n)) STORED BY ICEBERG""")
    small_tasks = {"dipper.spark.split.bytes": 1, "dipper.spark.small.rows": 0}
    return dipper.given(spark.settings | small_tasks | {"hive.execution.engine": "spark"}, **spark.environment)


def test_sparks_workers_write_the_files(dipper, clustered):
    clustered.answers("INSERT INTO t SELECT n, d FROM source; UPDATE t SET d = 0 WHERE n = 7")
    table = opened(dipper)
    assert sorted(rows_of(table)) == [(n, n / 4 * (n != 7)) for n in range(2000)]
    assert len(live_files(table, table.snapshots()[0])) == 4 * 2, "each task writes its own"
    for file in live_files(table):
        check_file(table, file)
    data = dipper.home / "warehouse/t/data"
    assert {str(data / name) for name in files_in(data)} == {path for path in needed_files(table) if "/data/" in path}


@pytest.mark.long
def test_apply_changes_and_a_failing_task_on_spark(dipper, clustered):
    apply = "APPLY CHANGES INTO d FROM source KEYS (n) APPLY AS DELETE WHEN n > 9 SEQUENCE BY part STORED AS SCD TYPE 1"
    script = f"""CREATE TABLE d (n INT, part INT) STORED BY ICEBERG; {apply}; {apply};
                 INSERT INTO t SELECT nullif(n, 5), d FROM source"""
    assert "`n` is required" in clustered.error(script)
    assert len(rows_of(opened(dipper, "d"))) == 10
    assert not opened(dipper).snapshots()


def as_in_spark(value, of):
    if value is None or of.is_primitive:
        return str(value) if value and of == types.UUIDType() else comparable(internal(value))
    if isinstance(of, types.StructType):
        return [as_in_spark(value[field.name], field.field_type) for field in of.fields]
    if isinstance(of, types.ListType):
        return [as_in_spark(item, of.element_type) for item in value]
    return {key: as_in_spark(item, of.value_type) for key, item in dict(value).items()}


@pytest.mark.long
def test_spark_reads_random_tables_and_finds_each_value(dipper, iceberg_spark):
    # Spark has no time of day.
    seeds = [seed for seed in range(24) if not re.search(r"\btime\b", str(random_schema(random.Random(seed))))]
    for seed in seeds:
        own = dipper.given()
        own.home = dipper.home.parent / str(seed) / "home"
        table, model, _ = random_history(own, seed)
        fields = table.schema().fields

        def normal(rows, fields=fields):
            return {row[0]: [as_in_spark(v, f.field_type) for v, f in zip(row, fields, strict=True)] for row in rows}

        assert normal(iceberg_spark.rows_at(table.metadata_location)) == normal(model.rows.values()), seed
    assert len(seeds) > 8

    columns = {f"c{n}": of for n, of in enumerate(VALUES) if of != types.TimeType()}
    schema = schema_of(*columns.values())
    chance = random.Random(0)
    rows = [random_row(chance, schema, n) for n in range(40)]
    peers_table(dipper, schema)
    dipper.answers(
        ";".join(f"INSERT INTO t {values_sql(rows[n : n + size], schema)}" for n, size in [(0, 1), (1, 2), (3, 37)])
    )
    for place, field in enumerate(schema.fields[1:], 1):
        values = {row[place] for row in rows} - {None}
        spelt = [
            literal(value, field.field_type)
            .replace("timestamp with local time zone", "timestamp_ltz")
            .replace("AS timestamp)", "AS timestamp_ntz)")
            for value in values
        ]
        query = " UNION ALL ".join(f"SELECT id FROM t WHERE {field.name} = {value}" for value in spelt)
        found = iceberg_spark.rows_at(
            metadata_location(dipper), f"{query} UNION ALL SELECT id FROM t WHERE {field.name} IS NULL"
        )
        assert sorted(found) == [(n,) for n in range(40)], field
