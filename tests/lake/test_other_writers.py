"""Parquet files and folders as other programs leave them: they read as meant, and a rewrite keeps them or is refused."""

import datetime
import gzip
import struct
import zlib
from decimal import Decimal

import pytest

from tests.helpers.harness import files_in
from tests.helpers.peers import pa, pq, read_folder, write_parquet

PARQUET_MR = "parquet-mr version 1.8.1"
NEW_YORK = "SET TIME ZONE America/New_York;"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "t"


@pytest.fixture
def over(folder):
    return lambda columns, more="": f"CREATE EXTERNAL TABLE t ({columns}) {more} STORED AS PARQUET LOCATION '{folder}';"


def edit_footer(path, old, new):
    data = path.read_bytes()
    start = len(data) - 8 - struct.unpack("<i", data[-8:-4])[0]
    footer = data[start:-8]
    assert old in footer
    footer = footer.replace(old, new)
    path.write_bytes(data[:start] + footer + struct.pack("<i", len(footer)) + b"PAR1")


def sized(data):
    return bytes([len(data)]) + data


def write_as_java(path, columns, notes, **options):
    """A file that names parquet-mr as its writer."""
    path.parent.mkdir(exist_ok=True)
    table = pa.table(columns)
    with pq.ParquetWriter(path, table.schema, store_schema=False, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(notes)
    edit_footer(path, sized(pq.read_metadata(path).created_by.encode()), sized(PARQUET_MR.encode()))


def test_bounds_that_were_found_by_signed_bytes_are_not_trusted(dipper, folder, over):
    path = write_parquet(folder / "a", {"city": ["Bern", "Évora", "Zürich"]})
    most, least = "Évora".encode(), b"Bern"
    # In Thrift's compact form: the null count and the newer bounds give way to the older pair, as fields 1 and 2.
    newer = b"\x36\x00\x28" + sized(most) + b"\x18" + sized(least) + b"\x11\x11"
    edit_footer(path, newer, b"\x18" + sized("Zürich".encode()) + b"\x18" + sized(most))
    assert dipper.rows(over("city STRING") + "SELECT city FROM t WHERE city < 'C'") == [["Bern"]]


def test_decimals_of_over_38_digits(dipper, folder, over):
    values = [Decimal("12345678901234567890.12"), Decimal("-0.05"), None]
    wide = pa.decimal256(64, 2)
    column = pa.array(values, wide)
    write_parquet(folder / "a", {"a": column, "b": column, "c": column, "d": pa.array([values] * 3, pa.list_(wide))})
    rows = dipper.rows(over("a DECIMAL(38,2), b STRING, c DOUBLE, d ARRAY<DECIMAL(30,2)>") + "SELECT * FROM t")
    listed = "[12345678901234567890.12,-0.05,null]"
    assert rows == [
        [str(values[0]), str(values[0]), "1.2345678901234567E19", listed],
        ["-0.05", "-0.05", "-0.05", listed],
        ["NULL", "NULL", "NULL", listed],
    ]
    assert dipper.value("SELECT count(*) FROM t WHERE a < 0") == "1"
    write_parquet(folder / "b", {"a": pa.array([Decimal(10**50)], wide)})
    assert "wider type" in dipper.error("SELECT a FROM t")


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_nanoseconds_round_down(dipper, folder, over, zone):
    write_parquet(folder / "a", {"ts": pa.array([-1, 1999], pa.timestamp("ns", zone))})
    assert dipper.rows(over("ts TIMESTAMP") + "SELECT * FROM t") == [
        ["1969-12-31 23:59:59.999999"],
        ["1970-01-01 00:00:00.000001"],
    ]


def test_instants_show_on_the_sessions_clock_and_other_times_as_written(dipper, folder, over):
    noon = datetime.datetime(2024, 3, 9, 12)
    naive, aware = pa.array([noon]), pa.array([noon], pa.timestamp("us", "UTC"))
    write_parquet(folder / "a", {"a": aware, "b": naive, "c": naive})
    script = NEW_YORK + over("a TIMESTAMP, b TIMESTAMP, c TIMESTAMP WITH LOCAL TIME ZONE")
    assert dipper.rows(script + "SELECT * FROM t WHERE a = '2024-03-09 07:00:00'") == [
        ["2024-03-09 07:00:00", "2024-03-09 12:00:00", "2024-03-09 12:00:00.0 America/New_York"]
    ]


# 1 January 1000 in the Julian calendar is the 6th in the Gregorian one.
@pytest.mark.parametrize(
    ("notes", "date", "time"),
    [
        ({"org.apache.spark.version": "2.4.8"}, "01", "01"),
        ({"org.apache.spark.version": "3.0.3"}, "06", "01"),
        ({"org.apache.spark.version": "3.5.1"}, "06", "06"),
        ({"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}, "01", "06"),
        ({"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyINT96": ""}, "06", "01"),
        ({"writer.date.proleptic": "false", "writer.time.zone": "UTC"}, "01", "01"),
        ({"writer.date.proleptic": "true", "writer.time.zone": "UTC"}, "06", "01"),
    ],
)
def test_julian_days(dipper, folder, over, notes, date, time):
    days = [datetime.datetime(1000, 1, 6, 12), datetime.datetime(1582, 10, 15)]
    columns = {"n": [1, 2], "d": [day.date() for day in days], "ts": days}
    write_as_java(folder / "a", columns, notes, use_deprecated_int96_timestamps=True)
    old = [f"1000-01-{date}", f"1000-01-{time} 12:00:00"]
    query = f"SELECT d, ts FROM t WHERE d IN ('{old[0]}', '1582-10-15')"
    assert dipper.rows(over("n INT, d DATE, ts TIMESTAMP") + query) == [old, ["1582-10-15", "1582-10-15 00:00:00"]]
    assert dipper.rows(f"DELETE FROM t WHERE n = 2; {query}") == [old]


@pytest.mark.parametrize(
    ("values", "declared", "options"),
    [
        (pa.array([Decimal("19.99")] * 2), "DECIMAL(10,0)", {}),
        (pa.array(["abcdef"] * 2), "VARCHAR(3)", {}),
        (pa.array([["abcdef"]] * 2), "ARRAY<CHAR(3)>", {}),
        (pa.array([b"\xff"] * 2), "STRING", {}),
        (pa.array([0.1] * 2), "FLOAT", {}),
        (pa.array([2**53 + 1] * 2), "DOUBLE", {}),
        (pa.array([1001] * 2, pa.timestamp("ns")), "TIMESTAMP", {}),
        (pa.array([1001] * 2, pa.timestamp("ns")), "TIMESTAMP", {"use_deprecated_int96_timestamps": True}),
        (pa.array([0] * 2, pa.timestamp("us", "UTC")), "TIMESTAMP", {}),
        (pa.array([{"a": 1, "b": 2}] * 2), "STRUCT<a:INT>", {}),
    ],
)
def test_a_rewrite_that_would_change_a_value_is_refused(dipper, folder, over, values, declared, options):
    for name in "ab":
        write_parquet(folder / name, {"n": [1, 2], "x": values}, **options)
    dipper.answers(over(f"n INT, x {declared}"))
    for statement in "DELETE FROM t WHERE n = 2", "UPDATE t SET n = 3", "ALTER TABLE t CONCATENATE":
        assert "the column `x`" in dipper.error(NEW_YORK + statement)
        assert files_in(folder) == {"a", "b"}


def test_a_rewrite_takes_values_that_fit_a_narrower_type(dipper, folder, over):
    times = pa.array([1000] * 2, pa.timestamp("ns"))
    columns = {"n": [1, 2], "x": [Decimal("19.00")] * 2, "s": ["abc"] * 2, "ts": times}
    write_parquet(folder / "a", columns, use_deprecated_int96_timestamps=True)
    dipper.answers(over("n INT, x DECIMAL(10,0), s VARCHAR(3), ts TIMESTAMP") + "DELETE FROM t WHERE n = 2")
    assert read_folder(folder) == [(1, 19, "abc", datetime.datetime(1970, 1, 1, 0, 0, 0, 1))]


@pytest.mark.parametrize("stored_as", ["PARQUET", "JSONFILE", "TEXTFILE"])
def test_renamed_columns_of_a_managed_table_keep_their_values(dipper, stored_as):
    assert dipper.rows(f"""
        CREATE TABLE t (a INT, b STRING) PARTITIONED BY (k INT) STORED AS {stored_as};
        INSERT INTO t VALUES (1, 'x', 1), (2, 'y', 2);
        ALTER TABLE t CHANGE a c BIGINT; ALTER TABLE t CHANGE b a STRING; ALTER TABLE t ADD COLUMNS (b INT);
        SELECT c, a, b, k FROM t ORDER BY k""") == [["1", "x", "NULL", "1"], ["2", "y", "NULL", "2"]]


def test_a_column_that_was_hidden_is_not_erased(dipper):
    dipper.answers("CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 2), (3, 4)")
    dipper.answers("ALTER TABLE t REPLACE COLUMNS (a INT)")
    for statement in "UPDATE t SET a = 0 WHERE a = 1", "ALTER TABLE t CHANGE a c INT":
        assert "the column `b`" in dipper.error(statement)
    assert dipper.value("ALTER TABLE t ADD COLUMNS (b INT); SELECT sum(b) FROM t") == "6"


def test_partition_folders_of_other_writers(dipper, folder, over):
    for name in "city=Z%C3%BCrich/n=2024.0", "city=/n=NULL", "city=Z%FCrich/n=nan":
        write_parquet(folder / name / "a", {"id": [1]})
    (folder / "city=x_$folder$").touch()
    (folder / "city=/n=NULL/b._COPYING_").write_bytes(b"PAR1")
    script = over("id INT", "PARTITIONED BY (city STRING, n INT)") + "MSCK REPAIR TABLE t;"
    assert dipper.rows(script + "SELECT city, n FROM t ORDER BY city, n") == [
        ["Zürich", "2024"],
        ["Zürich", "NULL"],
        ["__HIVE_DEFAULT_PARTITION__", "NULL"],
    ]
    write_parquet(folder / "city=Zürich/n=2024.0/a", {"id": [2]})
    assert "second folder" in dipper.error("MSCK REPAIR TABLE t")


@pytest.mark.parametrize(("log", "name"), [("_delta_log", "Delta"), (".hoodie", "Hudi"), ("_spark_metadata", "Spark")])
def test_a_folder_with_another_formats_log_is_refused(dipper, folder, over, log, name):
    write_parquet(folder / "k=1/a", {"id": [1]})
    (folder / log).mkdir()
    (folder / log / "0").touch()
    partitioned = over("id INT", "PARTITIONED BY (k INT)") + "MSCK REPAIR TABLE t;"
    inner = over("id INT").replace(str(folder), f"{folder}/k=1")
    for declaration, row in (over("id INT"), "(2)"), (partitioned, "(2, 2)"), (inner, "(2)"):
        dipper.answers("DROP TABLE IF EXISTS t;" + declaration)
        for statement in "SELECT * FROM t", f"INSERT INTO t VALUES {row}", "DELETE FROM t":
            assert name in dipper.error(statement)
    assert files_in(folder) == {"k=1/a", f"{log}/0"}
    classes = "INPUTFORMAT 'org.apache.hudi.hadoop.HoodieParquetInputFormat' OUTPUTFORMAT 'x'"
    assert "Hoodie" in dipper.error(f"CREATE EXTERNAL TABLE u (id INT) STORED AS {classes}")


def test_no_hidden_file_ends_in_parquet(dipper):
    apply = """APPLY CHANGES INTO d FROM (SELECT * FROM (VALUES ({}, 1, true), (9, 1, false)) e (id, seen, gone))
               KEYS (id) APPLY AS DELETE WHEN gone SEQUENCE BY seen STORED AS SCD TYPE 1"""
    dipper.answers(apply.format(1))
    [events] = (dipper.home / "warehouse/d/_events-1").iterdir()
    assert events.suffix == ""
    events.rename(events.with_suffix(".parquet"))  # As release 0.1.0 named it.
    dipper.answers(apply.format(2))
    assert [path.parent.name for path in (dipper.home / "warehouse/d").glob("**/*.parquet")] == ["d"]
    late = apply.format(1).replace("1, true", "0, false")
    assert dipper.rows(late + "; SELECT id FROM d") == [["9"]]


@pytest.mark.parametrize(("codec", "expand"), [("GzipCodec", gzip.decompress), ("DefaultCodec", zlib.decompress)])
def test_compressed_output(dipper, codec, expand):
    compress = "SET hive.exec.compress.output=true; SET mapred.output.compression.codec=org.apache.hadoop.io.compress."
    script = f"{compress}{codec}; CREATE TABLE t STORED AS TEXTFILE AS SELECT 'a' s; SELECT * FROM t"
    assert dipper.rows(script) == [["a"]]
    assert [expand(file.read_bytes()) for file in (dipper.home / "warehouse/t").iterdir()] == [b"a\n"]
    assert "GzipCodec" in dipper.error(f"{compress}SnappyCodec; INSERT INTO t VALUES ('b')")
