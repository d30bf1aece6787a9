"""ORC files between Dipper and Java: the library as older Hives use it, and Hive 4.1.0 itself."""

import random

import pytest

from devtools.lake.metastore import Metastore
from tests.helpers.harness import numbers
from tests.helpers.metastores import hive_on
from tests.helpers.orc_files import random_table, write_with_java
from tests.helpers.peers import spark_session, write_parquet

TIMES = [
    "0001-01-01 00:00:00",
    "1000-03-01 12:34:56.789",
    "1582-10-04 23:59:59.999999",
    "1582-10-15 00:00:00",
    "1850-06-07 08:09:10.5",
    "1920-06-07 08:09:10.5",
    "1969-12-31 15:59:58.5",
    "1969-12-31 23:59:58.000001",
    "1970-01-01 08:00:00.25",
    "2014-12-31 23:59:59.999",
    "2024-07-01 12:00:00.123456",
    "9999-12-31 23:59:59.999999",
]
ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata", "Australia/Lord_Howe", "Europe/Berlin", "GMT+08:00", "PST"]
DECIMALS = ["1.005", "-1.005", "12345678", "0.1", "123456789012", "NULL"]


@pytest.fixture(scope="module")
def from_java(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    times = [(time, time[:10]) for time in TIMES]
    files = [
        (folder / f"times/{index}", "struct<t:timestamp,d:date>", zone, {}, times) for index, zone in enumerate(ZONES)
    ]
    for codec in "NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD", "BROTLI":
        rows = [(n, f"text {n % 9}") for n in range(3000)]
        settings = {"orc.compress": codec, "orc.write.format": "0.11" if codec == "ZLIB" else "0.12"}
        files += [(folder / f"codecs/{codec}", "struct<n:int,c:char(8)>", "UTC", settings, rows)] * (codec != "BROTLI")
    rows = [[each] for each in DECIMALS]
    files.append((folder / "decimals/f", "struct<_col0:decimal(37,11)>", "UTC", {"orc.compress": "NONE"}, rows))
    write_with_java(files)
    return folder


def test_times_read_as_their_writer_saw_them(dipper, from_java):
    script = (
        f"CREATE EXTERNAL TABLE t (t TIMESTAMP, d DATE) STORED AS ORC LOCATION '{from_java}/times'; SELECT * FROM t"
    )
    assert dipper.given(TZ="Asia/Tokyo").rows(script) == [[time, time[:10]] for time in TIMES] * len(ZONES)


def test_every_codec_reads(dipper, from_java):
    script = f"""CREATE EXTERNAL TABLE t (n INT, c STRING) STORED AS ORC LOCATION '{from_java}/codecs';
                 SELECT count(*), sum(n), max(c) FROM t"""
    assert dipper.rows(script) == [["18000", str(6 * sum(range(3000))), "text 8"]]


def test_decimals_of_hive_0_11_take_the_tables_scale(dipper, from_java, tmp_path):
    """Such a file records a scale for each value, and none for the column."""
    data = (from_java / "decimals/f").read_bytes()
    assert data.count(b"\x28\x25\x30\x0b") == 1
    (tmp_path / "t").mkdir()
    (tmp_path / "t/f").write_bytes(data.replace(b"\x28\x25\x30\x0b", b"\x28\x00\x30\x00"))
    script = f"CREATE EXTERNAL TABLE t (d DECIMAL(10,2)) STORED AS ORC LOCATION '{tmp_path}/t'; SELECT * FROM t"
    assert [row[0] for row in dipper.rows(script)] == ["1.01", "-1.01", "12345678.00", "0.10", "NULL", "NULL"]


@pytest.mark.long
def test_spark_and_dipper_agree_on_times(dipper, tmp_path):
    times = [*TIMES, "1969-12-31 23:59:59.5"]
    rows = ", ".join(f"(TIMESTAMP '{time}', DATE '{time[:10]}')" for time in times)
    dipper.answers(
        f"CREATE TABLE ours (t TIMESTAMP, d DATE) STORED AS ORC LOCATION '{tmp_path}/ours'; INSERT INTO ours VALUES {rows}"
    )
    with spark_session(tmp_path) as spark:
        ours = spark.read.orc(f"{tmp_path}/ours")
        assert [list(row) for row in ours.selectExpr("string(t)", "string(d)").collect()] == [
            [time, time[:10]] for time in times
        ]
        ours.limit(len(TIMES)).selectExpr("t", "d", "CAST(t AS TIMESTAMP_NTZ) plain").write.orc(f"{tmp_path}/theirs")
    script = f"""CREATE EXTERNAL TABLE theirs (t TIMESTAMP, d DATE, plain TIMESTAMP) STORED AS ORC LOCATION '{tmp_path}/theirs';
                 SELECT * FROM theirs"""
    assert dipper.rows(script) == [[time, time[:10], time] for time in TIMES]


@pytest.fixture(scope="module")
def metastore(tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore"), 4) as running:
        yield running


@pytest.fixture(scope="module")
def hive(metastore):
    with hive_on(metastore) as run:
        yield lambda script: [["NULL" if cell is None else cell for cell in row] for row in run(script) or []]


@pytest.fixture
def client(dipper, metastore):
    return dipper.given(metastore.settings)


@pytest.mark.long
@pytest.mark.parametrize("writer", ["hive", "dipper"])
def test_both_read_every_type_alike(client, hive, writer):
    write = hive if writer == "hive" else client.answers
    times = [*TIMES, *["1969-12-31 23:59:59.5", "1969-12-31 22:59:59.999"] * (writer == "dipper")]
    rows = " UNION ALL ".join(
        f"SELECT {n} n, TIMESTAMP '{time}' t, DATE '{time[:10]}' d" for n, time in enumerate(times)
    )
    union = "create_union(CAST(n % 2 AS INT), n, concat('u', n))"
    if writer == "dipper":  # Hive's IF takes no union.
        union = f"if(n % 4 = 3, NULL, {union})"
    write(
        f"""CREATE EXTERNAL TABLE all_{writer} STORED AS ORC AS SELECT n, t, d,
            CAST(n AS TINYINT) tiny, n % 2 = 0 b, CAST(n / 3 AS FLOAT) f, CAST(n / 3 AS DECIMAL(9,4)) narrow,
            CAST(n / 8 AS DECIMAL(38,20)) wide, CAST(concat('é', n) AS CHAR(4)) c, CAST(n AS VARCHAR(1)) v,
            CAST(concat('b', n) AS BINARY) bytes, array(n, NULL) l, map(n, named_struct('d', d)) m,
            {union} u FROM ({rows}) given"""
    )
    query = f"SELECT * FROM all_{writer}"
    assert sorted(client.rows(query)) == sorted(hive(query))
    assert sorted(hive(f"SELECT t, d FROM all_{writer}")) == sorted([time, time[:10]] for time in times)


@pytest.mark.long
def test_random_tables_go_both_ways(client, hive, tmp_path):
    for seed, codec in enumerate(["ZLIB", "SNAPPY", "LZ4", "ZSTD", "NONE"]):
        columns, table = random_table(random.Random(seed), 12, 2500)
        write_parquet(tmp_path / f"{seed}/f", table)
        stored = f"STORED AS ORC TBLPROPERTIES ('orc.compress' = '{codec}')"
        client.answers(
            f"""CREATE EXTERNAL TABLE given{seed} ({columns}) STORED AS PARQUET LOCATION '{tmp_path}/{seed}';
                SET orc.stripe.row.count=1000; CREATE EXTERNAL TABLE ours{seed} {stored} AS SELECT * FROM given{seed}"""
        )
        hive(f"CREATE EXTERNAL TABLE theirs{seed} {stored} AS SELECT * FROM ours{seed}")
        theirs, given = (client.rows(f"SELECT * FROM {name}{seed} ORDER BY id") for name in ("theirs", "given"))
        # Hive moves a day that its calendar lacks.
        cells = [pair for rows in zip(theirs, given, strict=True) for pair in zip(*rows, strict=True)]

        assert [pair for pair in cells if pair[0] != pair[1] and "1582-10-" not in pair[1]] == []


@pytest.mark.long
def test_hive_prunes_dippers_files_rightly(client, hive):
    client.answers(
        f"""CREATE EXTERNAL TABLE pruned STORED AS ORC TBLPROPERTIES ('orc.bloom.filter.columns' = '*',
                'orc.row.index.stride' = '1000', 'orc.stripe.row.count' = '3000') AS
            SELECT n, CAST(n % 100 - 50 AS TINYINT) tiny, concat('é', n) s, CAST(n AS CHAR(6)) c, n / 4 r,
            CAST(n / 4 - 100 AS DECIMAL(9,2)) d, date_add(DATE '1500-01-01', n * 20) day,
            CAST(from_unixtime(n * 1000) AS TIMESTAMP) t FROM {numbers(10000)}"""
    )
    conditions = ["n = 7777", "tiny = -7 AND n < 100", "s = 'é7777'", "c = '7777'", "r = 1944.25", "d = 1844.25"]
    conditions += ["d < -99.9", "day = DATE '1500-01-21'", "t = TIMESTAMP '1970-01-01 00:16:40'", "n > 9998"]
    for condition in conditions:
        query = f"SELECT n FROM pruned WHERE {condition}"
        assert len(rows := hive(f"SET hive.optimize.index.filter=true; {query}")) == 1, condition
        assert rows == client.rows(query)


@pytest.mark.long
def test_changed_types_read_as_in_hive(client, hive, tmp_path):
    values = {
        "BOOLEAN": ["true", "false"],
        "BIGINT": ["7", "-300", "5000000000"],
        "FLOAT": ["1.1", "-2.75"],
        "DOUBLE": ["1.255", "-2.75", "1e11"],
        "DECIMAL(12,3)": ["1.255", "-2.5", "300000"],
        "STRING": ["'7'", "'0'", "'true'", "'false'", "'-1.255'", "'word'", "'2020-01-02'", "'2020-01-02 03:04:05.5'"],
        "CHAR(4)": ["'12'"],
        "BINARY": ["'hi'"],
        "DATE": ["'2020-01-02'"],
        "TIMESTAMP": ["'2020-01-02 03:04:05.5'"],
    }
    numeric = ["TINYINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5,2)", "STRING", "VARCHAR(3)"]
    targets = {"STRING": [*numeric, "BOOLEAN", "DATE", "TIMESTAMP", "BINARY"], "BINARY": ["STRING"]}
    targets |= {
        "DATE": ["STRING", "TIMESTAMP"],
        "TIMESTAMP": ["STRING", "DATE", "BIGINT", "DOUBLE", "DECIMAL(15,2)", "BOOLEAN"],
    }
    differences = []
    for index, (stored, literals) in enumerate(values.items()):
        wanted = targets.get(stored, [*numeric, "BOOLEAN", "TIMESTAMP"])
        rows = " UNION ALL ".join(
            "SELECT " + ", ".join(f"CAST({each} AS {stored}) c{place}" for place in range(len(wanted)))
            for each in literals
        )
        columns = ", ".join(f"c{place} {each}" for place, each in enumerate(wanted))
        client.answers(
            f"""CREATE EXTERNAL TABLE stored{index} STORED AS ORC LOCATION '{tmp_path}/{index}' AS {rows};
                CREATE EXTERNAL TABLE changed{index} ({columns}) STORED AS ORC LOCATION '{tmp_path}/{index}'"""
        )
        query = f"SELECT * FROM changed{index}"
        for rows in zip(client.rows(query), hive(query), strict=True):
            differences += [(stored, *cells) for cells in zip(wanted, *rows, strict=True) if cells[1] != cells[2]]
    # Hive loses these two values.
    assert differences == [
        ("STRING", "TIMESTAMP", "2020-01-02 00:00:00", "NULL"),
        ("STRING", "DATE", "2020-01-02", "NULL"),
    ]
