"""ORC files that other programs wrote, and Dipper's files in other programs."""

import datetime
import decimal
import random
import tarfile

import psycopg
import pytest

from tests.helpers.harness import CASES, files_in, numbers, producer, send
from tests.helpers.orc_files import orc, random_table, read_orc, write_orc
from tests.helpers.peers import pa, pq, write_parquet
from tests.helpers.serving import ask, postgres, serve
from tests.helpers.stores import HdfsPlace, S3Place

CODECS = {"NONE": "UNCOMPRESSED", "ZLIB": "ZLIB", "SNAPPY": "SNAPPY", "LZ4": "LZ4", "ZSTD": "ZSTD"}


@pytest.fixture
def declare(dipper, tmp_path):
    """Declares `t` over the folder that it returns."""

    def over_folder(columns, more=""):
        dipper.answers(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS ORC LOCATION '{tmp_path}/t' {more}")
        return tmp_path / "t"

    return over_folder


def assert_same(found, table):
    """NaN equals NaN, and -0.0 is not 0.0."""
    found = found.sort_by("id").cast(table.schema)
    for name in table.column_names:
        pairs = zip(map(repr, found[name].to_pylist()), map(repr, table[name].to_pylist()), strict=True)
        assert next((pair for pair in pairs if pair[0] != pair[1]), None) is None, table.schema.field(name)


def test_random_tables_go_both_ways_between_pyarrow_and_dipper(dipper, tmp_path, rounds):
    for seed in range(5 * rounds):
        chance, codec = random.Random(seed), list(CODECS)[seed % 5]
        columns, table = random_table(chance, 10, chance.choice([1, 2049, 4500]))
        folder = tmp_path / str(seed)
        options = {"dictionary_key_size_threshold": chance.choice([0, 0.8, 1]), "row_index_stride": 1000}
        options |= {"stripe_size": chance.choice([1024, 1 << 26]), "file_version": chance.choice(["0.11", "0.12"])}
        write_parquet(folder / "parquet/f", table)
        write_orc(folder / "orc/f", table, compression=CODECS[codec], **options)
        dipper.answers(
            f"""CREATE EXTERNAL TABLE o{seed} ({columns}) STORED AS ORC LOCATION '{folder}/orc';
                CREATE EXTERNAL TABLE p{seed} ({columns}) STORED AS PARQUET LOCATION '{folder}/parquet';
                CREATE TABLE read{seed} STORED AS PARQUET LOCATION '{folder}/read' AS SELECT * FROM o{seed};
                CREATE TABLE wrote{seed} STORED AS ORC LOCATION '{folder}/wrote' TBLPROPERTIES (
                    'orc.compress' = '{codec}', 'orc.stripe.row.count' = '2000', 'orc.row.index.stride' = '1000',
                    'orc.compress.size' = '{chance.choice([1024, 262144])}', 'orc.bloom.filter.columns' = '*')
                AS SELECT * FROM p{seed};
                CREATE TABLE again{seed} STORED AS PARQUET LOCATION '{folder}/again' AS SELECT * FROM wrote{seed}"""
        )
        assert_same(pq.read_table(folder / "read"), table)
        [own] = (folder / "wrote").glob("*.orc")
        assert orc.ORCFile(own).compression == CODECS[codec]
        assert_same(orc.read_table(own), table)
        assert_same(pq.read_table(folder / "again"), table)


def test_unions_chars_and_instants_read_back(dipper):
    choice = "CASE WHEN n % 7 = 0 THEN NULL ELSE create_union(CAST(n % 3 AS INT), nullif(n, 3), concat('s', n), array(n)) END"
    dipper.answers(
        f"""CREATE TABLE p STORED AS PARQUET AS SELECT n, {choice} u, CAST(concat('é', n % 50) AS CHAR(5)) c,
            CAST(n AS VARCHAR(3)) v, CAST(from_unixtime(n * 99999) AS TIMESTAMP WITH LOCAL TIME ZONE) i,
            if(n % 5 = 0, NULL, named_struct('u', {choice}, 'l', array({choice}))) s FROM {numbers(5000)};
            SET orc.row.index.stride=1000; SET orc.bloom.filter.columns=c,s; CREATE TABLE o STORED AS ORC AS SELECT * FROM p"""
    )
    tokyo = dipper.given(TZ="Asia/Tokyo")
    for query in "SELECT * FROM {}", "SELECT u, s.l FROM {} WHERE n >= 3500", "SELECT n FROM {} WHERE c = 'é7'":
        assert tokyo.rows(query.format("o")) == tokyo.rows(query.format("p")) != []
    [path] = (dipper.home / "warehouse/o").glob("*.orc")
    found = orc.read_table(path, columns=["c", "i"]).to_pylist()
    assert (found[7]["c"], found[1]["i"].timestamp()) == ("é7   ", 99999)


def test_the_last_second_of_1969_reads_back(dipper):
    """Hive's own writer moves these times by a second. -1 ms is a common mark for an unknown time."""
    times = ["1969-12-31 22:59:59.5", "1969-12-31 23:30:00.5", "1969-12-31 23:59:59.999", "1970-01-01 00:00:00.999"]
    values = ", ".join(f"('{time}', '{time} UTC')" for time in times)
    dipper.answers(
        f"CREATE TABLE t (t TIMESTAMP, i TIMESTAMP WITH LOCAL TIME ZONE) STORED AS ORC; INSERT INTO t VALUES {values}"
    )
    assert dipper.rows("SELECT t, CAST(i AS TIMESTAMP) FROM t") == [[time, time] for time in times]
    assert dipper.value(f"SELECT count(*) FROM t WHERE t = '{times[2]}'") == "1"


def test_columns_and_fields_match_by_name_in_each_file(dipper, declare):
    folder = declare("id INT, s STRUCT<a:BIGINT, b:STRING>, l ARRAY<STRUCT<x:INT, y:INT>>, m MAP<STRING,DOUBLE>")
    write_orc(folder / "1", {"ID": [1, 2], "extra": ["x", "y"], "S": [{"B": "b", "z": 0, "A": 5}, None]})
    floats = pa.array([[("k", 0.5)]], pa.map_(pa.string(), pa.float32()))
    write_orc(folder / "2", {"m": floats, "l": [[{"Y": 7}, None]], "s": [{"a": 6}], "id": [3]})
    write_orc(folder / "3", {"id": [4], "s": [{"other": 1}]})
    write_orc(folder / "4", {"id": pa.array([], pa.int32())})
    assert dipper.rows("SELECT * FROM t") == [
        ["1", '{"a":5,"b":"b"}', "NULL", "NULL"],
        ["2", "NULL", "NULL", "NULL"],
        ["3", '{"a":6,"b":null}', '[{"x":null,"y":7},null]', '{"k":0.5}'],
        ["4", '{"a":null,"b":null}', "NULL", "NULL"],
    ]
    filters = {"s.a = 6": "3", "s.b = 'b'": "1", "s.a IS NULL": "24", "m IS NOT NULL": "3", "l[0].y = 7": "3"}
    filters |= {"s IS NULL": "2", "m['k'] > 0": "3", "size(l) = 2": "3", "s.a = 5 AND s.b = 'b'": "1"}
    answers = dipper.answers(";".join(f"SELECT id FROM t WHERE {condition}" for condition in filters))
    assert ["".join(row[0] for row in answer.rows) for answer in answers] == list(filters.values())
    assert dipper.rows("SELECT s.b FROM t WHERE s.a = 5") == [["b"]]


def test_only_the_fields_that_a_query_names_are_read(dipper, declare):
    """The other field has a type that cannot be read as the declared one."""
    folder = declare("l ARRAY<STRUCT<good:INT, bad:ARRAY<INT>>>, m MAP<STRING,STRUCT<good:INT, bad:ARRAY<INT>>>")
    value = {"good": 1, "bad": 2}
    entries = pa.array([[("k", value)]], pa.map_(pa.string(), pa.array([value]).type))
    write_orc(folder / "f", {"l": [[value] * 5000], "m": entries})
    assert dipper.value("SELECT sum(x.good + m['k'].good) FROM t LATERAL VIEW explode(l) e AS x") == "10000"
    assert f"the column `l` is array<struct<good:bigint,bad:bigint>> in {folder}/f" in dipper.error("SELECT l FROM t")


def test_columns_match_by_position_without_names_or_on_request(dipper, declare):
    folder = declare("a INT, s STRUCT<x:INT, y:INT>, later STRING")
    write_orc(folder / "1", {"_col0": [1], "_col1": [{"y": 3, "x": 2}]})
    write_orc(folder / "2", {"s": [4], "a": [{"y": 5, "x": 6}]})
    assert "cannot be read as" in dipper.error("SELECT * FROM t")
    forced = "SET orc.force.positional.evolution=true;"
    assert dipper.rows(forced + "SELECT a, s.x, later FROM t") == [["1", "2", "NULL"], ["4", "6", "NULL"]]
    assert dipper.rows(forced + "SET orc.force.positional.evolution.level=2; SELECT s.x FROM t") == [["3"], ["5"]]
    (folder / "2").unlink()
    assert dipper.rows("SELECT * FROM t") == [["1", '{"x":2,"y":3}', "NULL"]]


def test_files_without_any_declared_column_are_an_error(dipper, declare):
    write_orc(declare("a INT") / "f", {"b": [1]})
    assert "'orc.force.positional.evolution' = 'true'" in dipper.error("SELECT * FROM t")


def test_values_that_do_not_fit_read_as_null_with_a_notice_and_are_never_rewritten(dipper, declare):
    folder = declare("id INT, n TINYINT, s STRING, v VARCHAR(2), t TIMESTAMP")
    cases = {
        "n": ([1000], "NULL", "do not fit tinyint"),
        "s": (pa.array([b"caf\xe9"]).view(pa.string()), "caf\ufffd", "not UTF-8"),
        "v": (["abc"], "ab", ""),
        "t": (pa.array([1_000_000_001], pa.timestamp("ns")), "1970-01-01 00:00:01", ""),
        "undeclared": ([1], None, ""),
    }
    for name, (values, shown, notice) in cases.items():
        write_orc(folder / "f", {"id": [1], name: values})
        if shown:
            assert dipper.value(f"SELECT {name} FROM t") == shown
            assert notice in dipper.call("-e", f"SELECT {name} FROM t").stderr
        assert f"rewriting {folder}/f would" in dipper.error("UPDATE t SET id = 2")


def test_a_character_cut_between_two_texts_is_repaired(dipper, declare):
    write_orc(declare("s STRING") / "f", {"s": pa.array([b"a\xc3", b"\xa9b", "é".encode()]).view(pa.string())})
    assert dipper.rows("SELECT * FROM t") == [["a\ufffd"], ["\ufffdb"], ["é"]]


def test_threads_share_a_large_stripe_and_keep_row_numbers(dipper, declare):
    folder, chance, count = declare("n BIGINT, noise BIGINT, s STRING"), random.Random(1), 400_000
    noise = [chance.getrandbits(60) for _ in range(count)]
    columns = {"n": range(count), "noise": noise, "s": [f"s{n % 100}" for n in range(count)]}
    write_orc(folder / "f", columns, dictionary_key_size_threshold=0.8, compression="zlib")
    assert orc.ORCFile(folder / "f").nstripes == 1
    query = "SELECT count(*), sum(n * (noise % 1000)), count(DISTINCT s) FROM t"
    total = sum(n * (noise[n] % 1000) for n in range(count))
    assert dipper.rows(query, "--threads", "4") == [[str(count), str(total), "100"]]
    dipper.answers("DELETE FROM t WHERE n IN (5, 234567, 399999)", "--threads", "4")
    assert set(range(count)) - {row["n"] for row in read_orc(folder)} == {5, 234567, 399999}


@pytest.mark.parametrize("block", [1024, 262144])
def test_long_zlib_streams_read_from_any_row_group(dipper, block):
    dipper.answers(
        f"""CREATE TABLE p STORED AS PARQUET AS SELECT n, if(n % 7 = 0, NULL, hash(md5(CAST(n AS STRING)))) h,
            md5(CAST(n AS STRING)) s, md5(CAST(n % 4000 AS STRING)) d, unhex(md5(CAST(n AS STRING))) b,
            CAST(rand(1) AS DECIMAL(30,12)) w, array(rand(2), NULL) l FROM {numbers(40000)};
            SET orc.compress=ZLIB; SET orc.compress.size={block}; CREATE TABLE o STORED AS ORC AS SELECT * FROM p ORDER BY n"""
    )
    conditions = ["true", "n >= 10000", "n BETWEEN 25000 AND 25001", "n IN (5, 39999)"]
    query = ";".join(f"SELECT count(*), sum(hash(h, s, d, b, w, l)) FROM {{0}} WHERE {each}" for each in conditions)
    own, expected = ([answer.rows for answer in dipper.answers(query.format(name))] for name in "op")
    assert own == expected


def test_every_kind_of_write_works(dipper, tmp_path, kafka, table):
    loaded = write_orc(tmp_path / "in/f.orc", {"id": pa.array([7], pa.int32()), "s": ["loaded"]})
    topic = table("id INT, s STRING", [{"id": 8, "s": "piped"}], name="topic")
    dipper.answers(
        f"""CREATE TABLE t (id INT, s STRING) PARTITIONED BY (k INT) STORED AS ORC;
            INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 2); INSERT INTO t VALUES (4, 'd', 1);
            UPDATE t SET s = 'B' WHERE id = 2; DELETE FROM t WHERE id = 3;
            MERGE INTO t USING (SELECT 4 id UNION ALL SELECT 5) c ON t.id = c.id
                WHEN MATCHED THEN UPDATE SET s = 'D' WHEN NOT MATCHED THEN INSERT VALUES (c.id, 'e', 1);
            LOAD DATA LOCAL INPATH '{loaded}' INTO TABLE t PARTITION (k = 1);
            CREATE PIPE p AS INSERT INTO t SELECT id, s, 1 FROM topic; RUN PIPE p"""
    )
    send(producer(kafka), topic, [{"id": 9, "s": "piped"}])
    dipper.answers("RUN PIPE p; ALTER TABLE t PARTITION (k = 1) CONCATENATE; ALTER TABLE t CHANGE s name STRING")
    folder = dipper.home / "warehouse/t/k=1"
    expected = {1: "a", 2: "B", 4: "D", 5: "e", 7: "loaded", 8: "piped", 9: "piped"}
    assert ({row["id"]: row["name"] for row in read_orc(folder)}, len(list(folder.glob("*.orc")))) == (expected, 1)
    described = dipper.rows(
        "ANALYZE TABLE t PARTITION (k = 1) COMPUTE STATISTICS; DESCRIBE FORMATTED t PARTITION (k = 1)"
    )
    cells = [[cell.strip() for cell in row] for row in described]
    assert ["", "numRows", "7"] in cells
    assert "STORED AS ORC" in str(dipper.rows("SHOW CREATE TABLE t"))
    assert "as ORC: it is in another format" in dipper.error(
        f"LOAD DATA LOCAL INPATH '{write_parquet(tmp_path / 'f', {'id': [1]})}' INTO TABLE t PARTITION (k = 1)"
    )


def test_a_table_that_0_1_0_stored_as_parquet_stays_so(dipper):
    dipper.home.mkdir(0o700)
    with tarfile.open(CASES / "orc-as-parquet-0.1.0.tar.xz") as tar:
        tar.extractall(dipper.home, filter="tar")
    assert dipper.value("INSERT INTO t VALUES (2); SELECT sum(n) FROM t") == "3"
    assert sorted(pq.read_table(dipper.home / "warehouse/t")["n"].to_pylist()) == [1, 2]


def test_a_dimension_can_be_stored_as_orc(dipper):
    applying = (
        "APPLY CHANGES INTO d FROM (SELECT {} id, '{}' v, {} seq) KEYS (id) SEQUENCE BY seq COLUMNS * EXCEPT (seq)"
    )
    applying += " STORED AS SCD TYPE 1"
    changes = "; ".join(applying.format(*each) for each in [(1, "new", 5), (1, "old", 4), (2, "other", 1)])
    script = f"CREATE TABLE d (id INT, v STRING) STORED AS ORC; {changes}; SELECT * FROM d ORDER BY id"
    assert dipper.rows(script) == [["1", "new"], ["2", "other"]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE t (n INT) STORED AS ORC TBLPROPERTIES ('orc.compress' = 'RAR')", "orc.compress"),
        ("CREATE TABLE t (n INT) STORED AS ORC TBLPROPERTIES ('orc.bloom.filter.fpp' = '2')", "takes a number from"),
        ("CREATE TABLE t STORED AS ORC TBLPROPERTIES ('orc.compress' = 'lzo') AS SELECT 1 n", "with the codec LZO"),
        ("CREATE TABLE t STORED AS ORC AS SELECT INTERVAL '1' DAY n", "interval_day_time"),
    ],
)
def test_what_cannot_be_written_is_refused(dipper, script, message):
    assert message in dipper.error(script)


def test_transactional_tables_are_refused_by_name(dipper, declare):
    folder = declare("n INT")
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    write_orc(folder / "bucket_00000", {name: [0] for name in names} | {"row": [{"n": 1}]})
    assert f"{folder}/bucket_00000 is a file of a transactional Hive table" in dipper.error("SELECT * FROM t")
    (folder / "bucket_00000").unlink()
    write_orc(folder / "base_20240101/f", {"n": [1]})
    assert dipper.value("SELECT * FROM t") == "1"
    for name in "base_0000005_v0000012", "delta_0000001_0000001_0000", "delete_delta_0000002_0000002":
        (folder / name).mkdir()
        for statement in "SELECT * FROM t LIMIT 1", "DELETE FROM t WHERE n = 1":
            assert f"{folder}/{name} is a folder of a transactional Hive table" in dipper.error(statement)
        (folder / name).rmdir()


def test_a_cut_or_damaged_file_is_an_error_that_names_it(dipper, tmp_path, rounds):
    """ORC has no checksums, so damage may also give other values. It must never end or hang the program."""
    columns = """n, concat('s', n % 5) d, md5(CAST(n AS STRING)) s, CAST(n / 7 AS DECIMAL(30,4)) w, array(n, NULL) l,
        create_union(CAST(n % 2 AS INT), n, 'u') u, map('k', n % 3 = 0) m, CAST(from_unixtime(n) AS TIMESTAMP) t"""
    chance, script, cut = random.Random(7), [], []
    for codec in "NONE", "ZLIB", "LZ4":
        dipper.answers(
            f"""SET orc.compress={codec}; SET orc.row.index.stride=1000; SET orc.bloom.filter.columns=n;
                SET orc.bloom.filter.fpp=0.5; CREATE TABLE whole_{codec} STORED AS ORC AS
                SELECT {columns} FROM (SELECT CAST(n / 100 AS INT) n FROM {numbers(2100)}) few;
                CREATE TABLE IF NOT EXISTS t PARTITIONED BY (k) STORED AS ORC AS SELECT *, -1 k FROM whole_{codec}"""
        )
        [path] = (dipper.home / f"warehouse/whole_{codec.lower()}").glob("*.orc")
        for _ in range(100 * rounds):
            data, number = bytearray(path.read_bytes()), len(script)
            if number % 10 == 0:
                del data[chance.randrange(1, len(data)) :]
                cut.append(number)
            for _ in range(chance.choice([1, 1, 3])):
                data[chance.randrange(len(data))] = chance.choice([0, 1, 127, 128, 255, chance.randrange(256)])
            (folder := dipper.home / f"warehouse/t/k={number}").mkdir()
            (folder / "damaged").write_bytes(data)
            wanted = (
                "hash(n, d, s, w, l, m, t, u) FROM t WHERE"
                if number % 2
                else "hash(d, s, w, l) FROM t WHERE n = 15 AND"
            )
            script.append(
                f"SELECT count(DISTINCT h) FROM (SELECT {wanted.replace(' FROM', ' h FROM')} k = {number}) x;"
            )
    dipper.answers("SET hive.exec.max.dynamic.partitions=100000; MSCK REPAIR TABLE t")
    errors = {}
    with serve(dipper) as server, postgres(server) as connection:
        for number, query in enumerate(script):
            try:
                ask(connection, query)
            except psycopg.Error as error:
                errors[number] = str(error)
    assert [error for number, error in errors.items() if f"k={number}/damaged" not in error] == []
    assert errors.keys() >= set(cut)


def test_time_zones_come_with_the_program(dipper):
    """The library would otherwise look below CONDA_PREFIX, or in the system's folder."""
    script = "CREATE TABLE t STORED AS ORC AS SELECT TIMESTAMP '2020-01-02 03:04:05' t; SELECT * FROM t"
    assert dipper.given(CONDA_PREFIX="/nowhere").value(script) == "2020-01-02 03:04:05"
    assert "unset TZDIR" in dipper.given(TZDIR="/nowhere").error("SELECT * FROM t")


@pytest.mark.parametrize("store", ["s3", "hdfs"])
def test_tables_work_on_stores(dipper, request, store):
    place = (S3Place if store == "s3" else HdfsPlace)(dipper, request.getfixturevalue(store))
    rows = place.dipper.rows(
        f"""CREATE TABLE t STORED AS ORC TBLPROPERTIES ('orc.stripe.row.count' = '20000', 'orc.compress' = 'ZLIB') AS
            SELECT n, md5(CAST(n AS STRING)) s, CAST(n AS DECIMAL(20,1)) d, DATE '2020-01-02' day FROM {numbers(50000)};
            DELETE FROM t WHERE n < 10; SELECT count(DISTINCT s), sum(d) FROM t WHERE n % 2 = 0 AND n < 45000"""
    )
    assert rows == [["22495", f"{sum(range(10, 45000, 2))}.0"]]
    copy = place.copy("t")
    assert len(files_in(copy)) == 1
    last = max(read_orc(copy), key=lambda row: row["n"])
    assert (last["d"], last["day"]) == (decimal.Decimal(49999), datetime.date(2020, 1, 2))
