"""Parquet files that other programs wrote, and Dipper's files in other programs."""

import datetime
import decimal
import math

import pytest

from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import ds, pa, pq, spark_session, write_parquet

NOON = datetime.datetime(2024, 7, 1, 12, 0, 0, 123456)
IN_TOKYO = NOON.replace(hour=21)
AWKWARD_KEYS = ["a/b", "07:05", "two words", "café", "50%", "a+b=c", None]


@pytest.fixture
def declare(dipper, tmp_path):
    """Declares `t` over the folder that it returns."""

    def over_folder(columns, more=""):
        dipper.answers(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS PARQUET LOCATION '{tmp_path}/t' {more}")
        return tmp_path / "t"

    return over_folder


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


def test_columns_and_fields_match_by_name_in_each_file(dipper, declare):
    folder = declare("id INT, s STRUCT<a:BIGINT, b:STRING>, l ARRAY<STRUCT<x:INT, y:INT>>, m MAP<STRING,DOUBLE>")
    write_parquet(folder / "1", {"ID": [1, 2], "extra": ["x", "y"], "S": [{"B": "b", "z": 0, "A": 5}, None]})
    floats = pa.array([[("k", 0.5)]], pa.map_(pa.string(), pa.float32()))
    write_parquet(folder / "2", {"m": floats, "l": [[{"Y": 7}, None]], "s": [{"a": 6}], "id": [3]})
    write_parquet(folder / "3", {"id": [4], "l": pa.nulls(1)})
    assert dipper.rows("SELECT * FROM t") == [
        ["1", '{"a":5,"b":"b"}', "NULL", "NULL"],
        ["2", "NULL", "NULL", "NULL"],
        ["3", '{"a":6,"b":null}', '[{"x":null,"y":7},null]', '{"k":0.5}'],
        ["4", "NULL", "NULL", "NULL"],
    ]
    filters = {"s.a = 6": "3", "s.b = 'b'": "1", "s.a IS NULL": "24", "m IS NOT NULL": "3", "l[0].y = 7": "3"}
    for condition, ids in filters.items():
        assert dipper.rows(f"SELECT id FROM t WHERE {condition}") == [[each] for each in ids], condition


def test_long_lists_of_structs_keep_every_item(dipper, declare):
    folder = declare("l ARRAY<STRUCT<a:BIGINT, missing:ARRAY<INT>, s:VARCHAR(2)>>")
    write_parquet(folder / "f", {"l": [[{"s": f"{n:03}", "a": n} for n in range(5000)]] * 3})
    query = "SELECT count(*), sum(x.a), count(x.missing), max(x.s) FROM {} LATERAL VIEW explode(l) e AS x"
    expected = [["15000", str(3 * sum(range(5000))), "0", "99"]]
    assert dipper.rows(query.format("t")) == expected
    assert dipper.rows(f"CREATE TABLE copy AS SELECT * FROM t; {query.format('copy')}") == expected


@pytest.mark.parametrize(
    ("stored", "declared", "shown", "passes", "fails"),
    [
        (pa.array([7], pa.int8()), "BIGINT", "7", "c < 10000000000", "c > 7"),
        (pa.array([4_000_000_000], pa.uint32()), "BIGINT", "4000000000", "c > -1", "c < 0"),
        (pa.array([7], pa.int64()), "INT", "7", "c IN (7, 9)", "c <> 7"),
        (pa.array([7], pa.int32()), "DOUBLE", "7.0", "c < 7.2", "c >= 7.2"),
        (pa.array([0.1], pa.float32()), "DOUBLE", "0.10000000149011612", "c > 0.1D", "c = 0.1D"),
        (pa.array([decimal.Decimal("1.5")]), "DECIMAL(20,3)", "1.500", "c < 1.54", "c = 1.54"),
        (pa.array([b"caf\xc3\xa9\xff"]), "STRING", "café\ufffd", "c LIKE 'café%'", "c = 'café'"),
        (pa.array(["ab  cd"]), "CHAR(3)", "ab ", "c = 'ab'", "c = 'ab  cd'"),
        (pa.array([NOON], pa.timestamp("ns")), "TIMESTAMP", str(NOON), f"c = '{NOON}'", f"c > '{NOON}'"),
        (pa.array([NOON], pa.timestamp("us", "UTC")), "TIMESTAMP", str(IN_TOKYO), f"c = '{IN_TOKYO}'", f"c = '{NOON}'"),
        (pa.array([NOON.date()]), "TIMESTAMP", "2024-07-01 00:00:00", f"c < '{NOON}'", f"c = '{NOON}'"),
    ],
)
def test_the_tables_type_wins_in_values_and_filters(dipper, declare, stored, declared, shown, passes, fails):
    write_parquet(declare(f"c {declared}") / "f", {"c": stored})
    queries = f"SELECT c FROM t; SELECT c FROM t WHERE {passes}; SELECT c FROM t WHERE {fails}"
    answers = dipper.answers(f"SET hive.local.time.zone=Asia/Tokyo; {queries}")
    assert [answer.rows for answer in answers] == [[[shown]], [[shown]], []]


def test_nan_passes_a_filter_though_the_bounds_leave_it_out(dipper, declare):
    write_parquet(declare("c DOUBLE") / "f", {"c": [1.0, math.nan]})
    assert dipper.rows("SELECT c FROM t WHERE c > 5") == dipper.rows("SELECT double('NaN') WHERE double('NaN') > 5")


@pytest.mark.parametrize(("zone", "hour"), [(None, 12), ("UTC", 12), ("Europe/Oslo", 14)])
def test_int96_shows_on_the_clock_that_hives_footer_names(dipper, declare, zone, hour):
    table = pa.table({"c": [NOON], "l": [[NOON]]}, metadata={"writer.time.zone": zone} if zone else None)
    pq.write_table(table, declare("c TIMESTAMP, l ARRAY<TIMESTAMP>") / "f", use_deprecated_int96_timestamps=True)
    shown = str(NOON.replace(hour=hour))
    assert dipper.rows(f"SELECT c, l[0] FROM t WHERE c = '{shown}'") == [[shown, shown]]


def test_columns_by_position_and_a_key_that_the_file_has_too(dipper, declare):
    folder = declare("a STRING, b INT", "PARTITIONED BY (k INT) TBLPROPERTIES ('parquet.column.index.access'='true')")
    write_parquet(folder / "k=1/f", {"k": ["x"]})
    assert dipper.rows("MSCK REPAIR TABLE t; SELECT *, INPUT__FILE__NAME FROM t") == [
        ["x", "NULL", "1", f"file:{folder}/k=1/f"]
    ]


@pytest.mark.parametrize(
    ("stored", "declared", "bound"),
    [
        (pa.int64(), "BIGINT", "1000"),
        (pa.int32(), "BIGINT", "1000"),
        (pa.timestamp("us", "UTC"), "TIMESTAMP", "'1970-01-01 00:00:00.001'"),
    ],
)
def test_filter_skips_row_groups(dipper, declare, stored, declared, bound):
    """The second group is damaged, so reading it would fail."""
    path = write_parquet(declare(f"c {declared}") / "f", {"c": pa.array(range(2000), stored)}, row_group_size=1000)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(1).column(0).dictionary_page_offset)
        file.write(b"\xff" * 64)
    assert f"cannot read {path} as Parquet" in dipper.error("SELECT max(c) FROM t")
    assert dipper.value(f"SELECT count(c) FROM t WHERE c < {bound}") == "1000"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda good: b"id,name\n1,a\n" * 9, "as Parquet: No magic bytes"),
        (lambda good: good[:-20], "as Parquet"),
        (lambda good: good[:3], "as Parquet"),
        (lambda good: good[:-8] + b"\xff\xff\xff\x7fPAR1", "as Parquet"),
        (lambda good: good[:-60] + b"\xff" * 52 + good[-8:], "as Parquet"),
    ],
)
def test_damaged_file_is_named(dipper, declare, damage, message):
    folder = declare("c INT")
    (folder / "bad").write_bytes(damage(write_parquet(folder / "a", {"c": [1]}, store_schema=False).read_bytes()))
    error = dipper.error("SELECT * FROM t")
    assert f"{folder}/bad {message}" in error
    assert "dipper://" not in error


def test_column_that_does_not_fit_names_its_file(dipper, declare):
    path = write_parquet(declare("a INT, b INT, c INT") / "f", {"a": ["1"], "b": [1 << 40], "c": [1]})
    assert f"`a` is varchar in {path}, which cannot be read as int" in dipper.error("SELECT a FROM t")
    assert f"cannot read {path}" in dipper.error("SELECT b FROM t")
    assert dipper.value("SELECT c FROM t") == "1"


class TestPeers:
    # For each column: its type, a value in SQL, and that value in Python.
    COLUMNS = (
        ("BOOLEAN", "true", True),
        ("TINYINT", "-128", -128),
        ("SMALLINT", "32767", 32767),
        ("INT", "-7", -7),
        ("BIGINT", "9223372036854775807", 2**63 - 1),
        ("FLOAT", "0.25", 0.25),
        ("DOUBLE", "1e300", 1e300),
        ("DECIMAL(4,1)", "-1.5", decimal.Decimal("-1.5")),
        ("DECIMAL(38,10)", f"{'9' * 28}.5", decimal.Decimal(f"{'9' * 28}.5")),
        ("STRING", "'naïve 日本'", "naïve 日本"),
        ("VARCHAR(5)", "'abc'", "abc"),
        ("CHAR(5)", "'abc'", "abc"),
        ("BINARY", "unhex('00ff')", b"\x00\xff"),
        ("DATE", "'1969-12-31'", datetime.date(1969, 12, 31)),
        ("TIMESTAMP", f"'{NOON}'", NOON),
        ("ARRAY<INT>", "array(1, NULL)", [1, None]),
        ("MAP<STRING,INT>", "map('k', 1)", [("k", 1)]),
        (
            "STRUCT<name:STRING,l:ARRAY<DATE>>",
            "named_struct('name', 'x', 'l', array(DATE '2024-07-01'))",
            {"name": "x", "l": [NOON.date()]},
        ),
    )
    DEFINITION = ", ".join(f"c{index} {column[0]}" for index, column in enumerate(COLUMNS))
    ROWS = " UNION ALL ".join(
        f"SELECT {values}, CAST({'NULL' if key is None else repr(key)} AS STRING) p"
        for values in [
            ", ".join(f"CAST({column[1]} AS {column[0]}) c{index}" for index, column in enumerate(COLUMNS)),
            ", ".join(f"CAST(NULL AS {column[0]})" for column in COLUMNS),
        ]
        for key in AWKWARD_KEYS
    )

    @pytest.fixture
    def written(self, dipper):
        dipper.answers(f"CREATE TABLE own ({self.DEFINITION}) PARTITIONED BY (p STRING); INSERT INTO own {self.ROWS}")
        return dipper.home / "warehouse/own"

    def test_folder_that_spark_wrote(self, dipper, spark, declare, written, tmp_path):
        spark.sql(self.ROWS).coalesce(1).write.partitionBy("p").parquet(str(tmp_path / "t"))
        folder = declare(self.DEFINITION, "PARTITIONED BY (p STRING)")
        assert dipper.rows("SELECT * FROM t") == []
        assert sorted(dipper.rows("MSCK REPAIR TABLE t; SELECT * FROM t")) == sorted(dipper.rows("SELECT * FROM own"))
        answer = dipper.answer("SELECT c3 FROM t WHERE p IN ('a/b', 'café') AND c0")
        assert (answer.rows, answer.stats["files_read"]) == ([["-7"]] * 2, 2)
        before = files_in(folder)
        assert dipper.value("ALTER TABLE t DROP PARTITION (p = '07:05'); SELECT count(*) FROM t") == "12"
        assert files_in(folder) == before

    def test_spark_reads_dippers_folder(self, spark, written):
        def rows(frame):
            return sorted(map(str, frame.collect()))

        assert rows(spark.read.parquet(str(written))) == rows(spark.sql(self.ROWS))

    def test_pyarrow_reads_dippers_folder(self, written):
        rows = [tuple(row.values()) for row in ds.dataset(written, partitioning="hive").to_table().to_pylist()]
        wanted = [
            (*values, key)
            for values in ([each[-1] for each in self.COLUMNS], [None] * len(self.COLUMNS))
            for key in AWKWARD_KEYS
        ]
        assert len(rows) == len(wanted)
        assert all(row in rows for row in wanted)

    def test_instant_is_the_same_for_every_reader(self, dipper, spark):
        dipper.answers(f"""SET hive.local.time.zone=Europe/Oslo; CREATE TABLE t TBLPROPERTIES ('parquet.compression'='zstd')
                           AS SELECT CAST('{NOON}' AS TIMESTAMP WITH LOCAL TIME ZONE) c FROM {numbers(1)}""")
        folder = dipper.home / "warehouse/t"
        assert pq.read_table(folder)["c"].to_pylist() == [NOON.replace(hour=10, tzinfo=datetime.UTC)]
        assert spark.read.parquet(str(folder)).selectExpr("string(c)").first()[0] == str(NOON.replace(hour=10))
