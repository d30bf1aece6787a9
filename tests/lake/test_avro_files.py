"""Tables STORED AS AVRO, against fastavro."""

import datetime
import importlib
import io
import json
import random
from decimal import Decimal

import fastavro
import pytest

from tests.helpers.avro_files import (
    CODECS,
    UTC,
    RandomTypes,
    avro_bytes,
    avro_table,
    json_rows,
    read_avro,
    schema_property,
    write_avro,
)
from tests.helpers.bad_files import outcomes
from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.harness import numbers
from tests.helpers.schemas import logical, record
from tests.helpers.serving import serve

PAIR = record("Pair", ("n", "long"), ("s", "string"))
SPLIT_BYTES = 4 << 20


def pairs(count):
    return [{"n": n, "s": f"row {n}"} for n in range(count)]


def test_random_schemas_in_both_directions(dipper, tmp_path, rounds):
    script, shown, written = "", [], {}
    for seed in range(30 * rounds):
        chance = random.Random(seed)
        type = RandomTypes(chance).record(depth=3)
        made = [type.value() for _ in range(chance.choice([1, 7, 60]))]
        theirs, ours = tmp_path / f"theirs{seed}", tmp_path / f"ours{seed}"
        records = [pair[0] for pair in made]
        write_avro(theirs / "a", type.schema, records, chance.choice(CODECS), sync_interval=chance.choice([1, 16000]))
        script += f"""{avro_table(theirs, schema=type.schema)} {avro_table(ours, schema=type.schema)}
            SELECT * FROM {theirs.name}; SET avro.output.codec={chance.choice(CODECS)};
            INSERT INTO {ours.name} SELECT * FROM {theirs.name};"""
        shown += [pair[1] for pair in made]
        written[ours] = read_avro(theirs)
    assert json_rows(dipper, script) == shown
    for folder, records in written.items():
        assert read_avro(folder) == records, folder


def test_schema_from_columns_is_hives(dipper):
    dipper.answers("""
        CREATE TABLE t (a TINYINT COMMENT 'kept', b DECIMAL(5,2), c VARCHAR(3), d DATE, e TIMESTAMP,
          f MAP<STRING, ARRAY<STRUCT<x:BINARY>>>) STORED AS AVRO;
        INSERT INTO t SELECT 1, 1.5, 'abcd', DATE '0001-02-03', TIMESTAMP '2020-01-02 03:04:05.678',
          map('k', array(named_struct('x', CAST('y' AS BINARY))));
        INSERT INTO t (a) VALUES (NULL)""")
    assert [cell.strip() for cell in dipper.rows("DESCRIBE t")[0]] == ["a", "int", "kept"]
    full = {"a": 1, "b": Decimal("1.50"), "c": "abc", "d": datetime.date(1, 2, 3)}
    full |= {"e": datetime.datetime(2020, 1, 2, 3, 4, 5, 678000, UTC), "f": {"k": [{"x": b"y"}]}}
    found = read_avro(dipper.home / "warehouse/t")
    assert sorted(found, key=lambda row: row["a"] or 0) == [dict.fromkeys(full), full]
    assert all(path.suffix == ".avro" for path in (dipper.home / "warehouse/t").iterdir())


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("(m MAP<INT, INT>) STORED AS AVRO", "Avro cannot hold a map<int,int>"),
        ("(`a b` INT) STORED AS AVRO", '"a b" is not a name'),
        ("STORED AS AVRO", "the table has no columns"),
        ("STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{')", "the Avro schema"),
        ("STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '/no/such.avsc')", "there is no schema to read at"),
        (f"PARTITIONED BY (n INT) STORED AS AVRO {schema_property(PAIR)}", "both a column and a partition key"),
        (f"STORED AS AVRO {schema_property(PAIR)} AS SELECT 1 other", "schema has no field `other`"),
        (f"STORED AS AVRO {schema_property(PAIR)} AS SELECT 1 n", "column `s` of `t`: it is NULL"),
        ("(n INT) ROW FORMAT SERDE 'a.JsonSerDe' STORED AS AVRO", "an Avro table takes no other SerDe"),
        ("(n INT) STORED AS AVRO TBLPROPERTIES ('avro.output.codec' = 'xz')", "avro.output.codec cannot be"),
    ],
)
def test_bad_definition(dipper, clauses, message):
    assert message in dipper.error(f"CREATE TABLE t {clauses}")


def test_serde_spelt_out_and_shown_again(dipper, tmp_path):
    write_avro(tmp_path / "t/a", PAIR, pairs(2))
    (schema := tmp_path / "pair.avsc").write_text(json.dumps(PAIR))
    shown = dipper.rows(f"""
        CREATE EXTERNAL TABLE t ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.avro.AvroSerDe'
        WITH SERDEPROPERTIES ('avro.schema.url' = 'file://{schema}')
        STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat'
        OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat' LOCATION '{tmp_path}/t';
        SHOW CREATE TABLE t""")
    again = "\n".join(line for (line,) in shown)
    assert dipper.rows(f"DROP TABLE t; {again}; SELECT * FROM t") == [["0", "row 0"], ["1", "row 1"]]
    # Each statement reads the schema again.
    schema.write_text(json.dumps(record("Pair", ("n", "long"), {"name": "more", "type": "int", "default": 7})))
    assert dipper.rows("SELECT * FROM t") == [["0", "7"], ["1", "7"]]
    assert [row[0].strip() for row in dipper.rows("DESCRIBE t")] == ["n", "more"]
    assert "those of its Avro schema" in dipper.error("ALTER TABLE t ADD COLUMNS (x INT)")
    assert "those of its Avro schema" in dipper.error("ALTER TABLE t CHANGE n m BIGINT")
    schema.unlink()
    assert "there is no schema to read" in dipper.error("SELECT * FROM t")
    assert dipper.rows("DROP TABLE t; SHOW TABLES") == []


def test_each_file_is_resolved_against_the_tables_schema(dipper, tmp_path):
    def point(*more):
        return record("Point", ("x", "int"), *more)

    reader = record(
        "Row",
        {"name": "id", "type": "long", "aliases": ["key"]},
        {"name": "weight", "type": "double", "default": 0.5},
        {"name": "name", "type": ["null", "string"], "default": None},
        ("points", {"type": "array", "items": point({"name": "y", "type": "int", "default": -1})}),
    )
    old = record("Row", ("gone", "bytes"), ("points", {"type": "array", "items": point()}), ("key", "int"))
    middle = record("Row", ("id", "int"), ("weight", "float"), ("name", "string"), reader["fields"][3])
    folder = tmp_path / "t"
    write_avro(folder / "1", old, [{"gone": b"x", "points": [{"x": 1}], "key": 1}])
    write_avro(folder / "2", middle, [{"id": 2, "weight": 1.5, "name": "b", "points": [{"x": 2, "y": 3}]}], "snappy")
    write_avro(folder / "3", reader, [])
    expected = read_avro(folder, reader)
    assert json_rows(dipper, avro_table(folder, schema=reader) + "SELECT * FROM t") == expected
    # Hive names a record after its table, and Java's reader does not compare such names.
    renamed = f"ALTER TABLE t SET {schema_property(reader | {'name': 'Other'})}; SELECT * FROM t"
    assert json_rows(dipper, renamed) == expected


def test_columns_without_a_schema_go_by_name(dipper, tmp_path):
    write_avro(tmp_path / "t/a", record("R", ("Id", "int"), ("other", "string")), [{"Id": 1, "other": "x"}])
    assert dipper.rows(avro_table(tmp_path / "t", "lacking STRING, id BIGINT") + "SELECT * FROM t") == [["NULL", "1"]]
    write_avro(tmp_path / "u/a", PAIR, pairs(1))
    assert 'has "n", "s"' in dipper.error(avro_table(tmp_path / "u", "id INT") + "SELECT * FROM u")
    write_avro(tmp_path / "u/b", record("R", ("id", "int")), [{"id": 4}])
    assert dipper.rows("SELECT count(*), sum(id) FROM u") == [["2", "4"]]


def test_reads_what_polars_writes(dipper, tmp_path):
    (tmp_path / "t").mkdir()
    time = datetime.datetime(2020, 1, 2, 3, 4, 5, 678901)
    frame = importlib.import_module("polars").DataFrame({"t": [time], "a": [[1, None]], "s": [{"x": "y"}]})
    for codec in "uncompressed", "snappy", "deflate":
        frame.write_avro(tmp_path / "t" / codec, compression=codec)
    script = avro_table(tmp_path / "t", "t TIMESTAMP, a ARRAY<INT>, s STRUCT<x:STRING>") + "SELECT * FROM t"
    assert json_rows(dipper, script) == 3 * [{"t": str(time), "a": [1, None], "s": {"x": "y"}}]


def test_types_that_hive_lacks(dipper, tmp_path):
    schema = record("R", ("at", logical("long", "timestamp-micros")), ("nothing", "null"))
    for name in "tu":
        write_avro(tmp_path / name / "a", schema, [{"at": 1_000_001, "nothing": None}])
    script = avro_table(tmp_path / "t", schema=schema) + avro_table(tmp_path / "u", "`at` BIGINT", schema)
    own, hives = dipper.answers(script + "SELECT * FROM t; SELECT * FROM u")
    assert (own.rows, hives.rows) == ([["1970-01-01 00:00:01.000001", "NULL"]], [["1000001", "NULL"]])


def test_columns_change_and_a_rename_rewrites_the_files(dipper, tmp_path):
    script = """
        CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT) STORED AS AVRO; INSERT INTO t VALUES (1, 'a', 1);
        ALTER TABLE t ADD COLUMNS (d DOUBLE); ALTER TABLE t CHANGE n n BIGINT; ALTER TABLE t CHANGE s text STRING;
        INSERT INTO t VALUES (5000000000, 'b', 0.5, 2); SELECT * FROM t ORDER BY k"""
    assert dipper.rows(script) == [["1", "a", "NULL", "1"], ["5000000000", "b", "0.5", "2"]]
    assert "its files keep their type" in dipper.error("ALTER TABLE t CHANGE n n INT")
    assert "is an Avro table, which takes no UPDATE" in dipper.error("UPDATE t SET n = 1")
    loaded = write_avro(tmp_path / "a.avro", PAIR, pairs(1))
    message = dipper.error(
        f"LOAD DATA LOCAL INPATH '{loaded}' INTO TABLE t PARTITION (k = 3); ALTER TABLE t CHANGE d e DOUBLE"
    )
    assert 'has the field "s", which `t` lacks' in message
    loaded.write_text("1,a")
    assert "a.avro as Avro" in dipper.error(f"LOAD DATA LOCAL INPATH '{loaded}' INTO TABLE t PARTITION (k = 3)")


def test_codec_and_size_of_new_files(dipper, tmp_path):
    def codecs(folder):
        return [fastavro.reader(io.BytesIO(path.read_bytes())).codec for path in folder.iterdir()]

    rows = f"SELECT n FROM {numbers(50_000)}"
    dipper.answers(f"""
        CREATE TABLE plain STORED AS AVRO TBLPROPERTIES ('dipper.file.bytes' = '20000') AS {rows};
        CREATE TABLE own STORED AS AVRO TBLPROPERTIES ('avro.output.codec' = 'bzip2') AS {rows};
        SET hive.exec.compress.output=true; INSERT OVERWRITE DIRECTORY '{tmp_path}/out' STORED AS AVRO {rows}""")
    plain, own = dipper.home / "warehouse/plain", dipper.home / "warehouse/own"
    assert set(codecs(plain)) == {"null"}
    assert len(codecs(plain)) > 3
    assert (codecs(own), codecs(tmp_path / "out")) == (["bzip2"], ["deflate"])
    for folder in plain, own, tmp_path / "out":
        assert sorted(row["n"] for row in read_avro(folder)) == list(range(50_000))


TIMES = record("R", ("d", logical("int", "date")), ("t", logical("long", "timestamp-millis")))
# In the Julian calendar, this is 1 January 1000. Its Gregorian date is five days later.
JULIAN_DAY = (datetime.date(1000, 1, 6) - datetime.date(1970, 1, 1)).days
HIVES = {"writer.time.zone": "Asia/Tokyo", "writer.proleptic": "false"}
SPARKS = {"org.apache.spark.legacyDateTime": "", "org.apache.spark.timeZone": "UTC"}


@pytest.mark.parametrize(
    ("notes", "day", "expected"),
    [
        ({}, 0, "1970-01-01 01:00:00"),
        (HIVES, 0, "1970-01-01 09:00:00"),
        ({"writer.time.zone": "UTC", "writer.proleptic": "true"}, JULIAN_DAY, "1000-01-06 00:00:00"),
        (HIVES, JULIAN_DAY, "1000-01-01 09:18:59"),
        (HIVES | {"writer.zone.conversion.legacy": "true"}, JULIAN_DAY, "1000-01-01 09:00:00"),
        (SPARKS, JULIAN_DAY, "1000-01-01 01:00:00"),
    ],
)
def test_notes_on_zone_and_calendar(dipper, tmp_path, notes, day, expected):
    write_avro(tmp_path / "t/a", TIMES, [{"d": day, "t": day * 86_400_000}], metadata=dict(notes))
    script = avro_table(tmp_path / "t", schema=TIMES) + "SET hive.local.time.zone=+01:00; SELECT * FROM t"
    assert dipper.rows(script) == [[expected[:10], expected]]


def test_written_times_read_the_same_in_every_zone(dipper):
    skipped = "2021-03-28 02:30:00"
    dipper.answers(
        f"SET hive.local.time.zone=Europe/Oslo; CREATE TABLE t STORED AS AVRO AS SELECT TIMESTAMP '{skipped}' t"
    )
    assert dipper.value("SET hive.local.time.zone=Asia/Tokyo; SELECT t FROM t") == skipped


@pytest.mark.parametrize("shape", ["{}", "array({})", "map('k', named_struct('t', {}))", "create_union(1, 1, {})"])
def test_microseconds_are_not_dropped_without_a_schema(dipper, shape):
    copy = "CREATE TABLE t STORED AS AVRO AS SELECT " + shape.format("TIMESTAMP '2031-04-09 07:05:00.123{}'") + " c"
    assert "the column `c` of the Avro table `t` would lose a time's microseconds" in dipper.error(copy.format(456))
    assert "07:05:00.123" in dipper.value(copy.format("") + "; SELECT c FROM t")


def test_bad_records(dipper, tmp_path):
    write_avro(tmp_path / "t/a", PAIR, [{"n": 1, "s": "a"}, {"n": 1 << 40, "s": "b"}, {"n": 3, "s": "c"}])
    message = dipper.error(avro_table(tmp_path / "t", "n INT, s STRING") + "SELECT * FROM t")
    assert f"bad record in {tmp_path}/t/a" in message
    assert "column `n`" in message
    assert dipper.rows("SET dipper.bad.records=null; SELECT * FROM t") == [["1", "a"], ["NULL", "b"], ["3", "c"]]
    assert dipper.rows("SET dipper.bad.records=skip; SELECT s FROM t") == [["a"], ["c"]]


BLOBS = record("Blob", ("n", "long"), ("b", "bytes"))


def test_every_record_is_read_once_wherever_a_split_falls(dipper, tmp_path):
    """The first marker moves byte by byte over the cut, and the second block spans a whole split."""
    header = len(avro_bytes(BLOBS, []))
    for shift in range(-20, 4, 3):
        sizes = [SPLIT_BYTES - header - 10 + shift, *[2 * SPLIT_BYTES] * (shift == 1), 10, 10]
        records = [{"n": n, "b": bytes(size)} for n, size in enumerate(sizes)]
        write_avro(tmp_path / f"t/{shift}", BLOBS, records, sync_interval=1)
    rows = dipper.rows(avro_table(tmp_path / "t", schema=BLOBS) + "SELECT n, count(*) FROM t GROUP BY n ORDER BY n")
    assert rows == [["0", "8"], ["1", "8"], ["2", "8"], ["3", "1"]]


def test_large_file_is_read_in_bounded_memory(dipper, tmp_path):
    block = avro_bytes(BLOBS, [{"n": 1, "b": bytes(1000)}] * 1000)
    header = len(avro_bytes(BLOBS, []))
    (tmp_path / "t").mkdir()
    with (tmp_path / "t/a").open("wb") as file:
        file.writelines([block, *[block[header:]] * 299])
    script = avro_table(tmp_path / "t", schema=BLOBS) + "SELECT sum(n), sum(length(b)) FROM t"
    answer = dipper.answer(script, "--memory-limit=150MB", "--threads=2")
    (tmp_path / "t/a").unlink()
    assert answer.rows == [["300000", "300000000"]]


def test_a_marker_inside_a_block_never_starts_a_split(dipper, tmp_path):
    marker = b"1234" * 4
    inner = avro_bytes(BLOBS, [{"n": 9, "b": b""}], sync_marker=marker)
    write_avro(tmp_path / "t/a", BLOBS, [{"n": 1, "b": bytes(SPLIT_BYTES) + inner}], sync_marker=marker)
    script = avro_table(tmp_path / "t", schema=BLOBS) + "SELECT n FROM t"
    assert "holds the file's sync marker" in dipper.error(script, "--threads=1")


@pytest.mark.parametrize("codec", CODECS)
def test_cut_file_is_an_error_that_names_it(server, tmp_path, codec):
    whole = avro_bytes(PAIR, pairs(10), codec, sync_interval=30)
    sizes = [size for size in range(1, len(whole), 7) if not whole[:size].endswith(whole[-16:])]
    for outcome in outcomes(server, tmp_path / "t", "STORED AS AVRO", [whole[:size] for size in sizes]):
        assert "cut short" in outcome


@pytest.mark.parametrize("codec", ["snappy", "bzip2"])
def test_damage_under_a_checksum_never_changes_an_answer(server, tmp_path, codec):
    whole = avro_bytes(PAIR, pairs(10), codec, sync_interval=50)
    places = range(whole.index(whole[-16:]), len(whole), 3)
    files = [whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :] for place in places]
    for outcome in outcomes(server, tmp_path / "t", "STORED AS AVRO", files):
        assert outcome == (10, 45, 50) or "as Avro" in outcome


def test_other_bad_files_are_named(server, tmp_path):
    good = avro_bytes(PAIR, pairs(2))
    header = good[: good.index(good[-16:]) + 16]
    files = {
        'lacks its codec, "xz"': avro_bytes(PAIR, pairs(2), "xz"),
        "it is Parquet": b"PAR1\x15\0",
        "does not begin with": b"n,s\n",
        "compressed with gzip": b"\x1f\x8b\x08\0",
        'there is no type "lang"': good.replace(b'"long"', b'"lang"'),
        "has no schema": good.replace(b"avro.schema", b"avro.schemo"),
        "Mars/Base": avro_bytes(PAIR, pairs(2), metadata={"writer.time.zone": "Mars/Base"}),
        "more bytes than its records need": header + b"\x02" + good[len(header) + 1 :],
        "is damaged": header + b"\x06" + good[len(header) + 1 :],
        "cannot hold": header + b"\xfe" + b"\xff" * 7 + b"\x01" + good[len(header) + 1 :],
    }
    for message, outcome in zip(
        files, outcomes(server, tmp_path / "t", "STORED AS AVRO", list(files.values())), strict=True
    ):
        assert message in outcome


def test_schema_url_needs_the_rights_of_a_location(dipper, tmp_path):
    (schema := tmp_path / "pair.avsc").write_text(json.dumps(PAIR))
    by_url = f"('avro.schema.url' = '{schema}')"
    dipper.answers(f"""
        CREATE TABLE given STORED AS AVRO TBLPROPERTIES {by_url}; INSERT INTO given VALUES (1, 'a');
        GRANT SELECT ON given TO USER ann; GRANT ALL ON DATABASE default TO USER ann""")
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        ann = connect("ann")
        assert ann("SELECT * FROM given") == [(1, "a")]
        ann("CREATE TABLE own (n INT) PARTITIONED BY (k INT) STORED AS AVRO; INSERT INTO own VALUES (1, 1)")
        for statement in (
            f"CREATE TABLE t STORED AS AVRO TBLPROPERTIES {by_url}",
            f"ALTER TABLE own SET TBLPROPERTIES {by_url}",
            f"ALTER TABLE own PARTITION (k = 1) SET SERDEPROPERTIES {by_url}",
        ):
            assert "[ADMIN] privilege on [avro.schema.url]" in denial(ann, statement)


def test_schema_url_cannot_show_the_servers_own_files(dipper, tmp_path):
    dipper.answers("CREATE TABLE masked (s STRING); ALTER TABLE masked ALTER COLUMN s SET MASK NULL")
    by_url = f"('avro.schema.url' = '{dipper.home}/catalog.db')"
    serde = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.avro.AvroSerDe'"
    with serve(dipper) as server, sessions(server) as connect:
        for statement in (
            f"CREATE TABLE t STORED AS AVRO TBLPROPERTIES {by_url}",
            f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' {serde} WITH SERDEPROPERTIES {by_url} SELECT 1",
        ):
            assert "the server's own files" in denial(connect("ann"), statement)


def test_a_changed_schema_cannot_show_a_masked_field_under_another_name(dipper, tmp_path):
    (schema := tmp_path / "pair.avsc").write_text(json.dumps(PAIR))
    dipper.answers(f"""
        CREATE TABLE t STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '{schema}');
        INSERT INTO t VALUES (1, '{PLANTED}'); ALTER TABLE t ALTER COLUMN s SET MASK 'hidden'""")
    other = {"name": "other", "type": ["null", "string"], "aliases": ["s"], "default": None}
    with serve(dipper) as server, sessions(server) as connect:
        ann = connect("ann")
        schema.write_text(json.dumps(record("Pair", other, *PAIR["fields"])))
        assert ann("SELECT * FROM t") == [(None, 1, "hidden")]
        schema.write_text(json.dumps(record("Pair", ("n", "long"), other)))
        assert PLANTED not in denial(ann, "SELECT * FROM t")
