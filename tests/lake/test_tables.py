"""Tables of files: their definitions, their folders, and what may be deleted."""

import re
import signal
import subprocess

import pytest

from devtools.loopback import wait_until
from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import pq, read_folder, write_parquet

FILLED = "CREATE TABLE t (v STRING) PARTITIONED BY (k INT); INSERT INTO t VALUES ('a', 1), ('b', 2);"


def fields(dipper, what):
    rows = [[cell.strip() for cell in row] for row in dipper.rows(f"DESCRIBE FORMATTED {what}")]
    return {row[0] or row[1]: row[1] if row[0] else row[2] for row in rows}


@pytest.mark.parametrize(
    ("clauses", "start"),
    [
        ("", b"PAR1"),
        ("STORED AS ORC", b"ORC"),
        ("LOCATION '{folder}'", b"1\x01a\n"),
        ("STORED AS TEXTFILE", b"1\x01a\n"),
        ("ROW FORMAT DELIMITED FIELDS TERMINATED BY ','", b"1,a\n"),
        ("ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'", b'"1","a"\n'),
        ("ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe' STORED AS TEXTFILE", b'{"n":1,"s":"a"}\n'),
        (
            """ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
               STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat'
               OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat' LOCATION 'file://{folder}'""",
            b"PAR1",
        ),
    ],
)
def test_format_follows_the_clauses(dipper, clauses, start):
    folder = dipper.home / "warehouse/t"
    dipper.answers(f"CREATE TABLE t (n INT, s STRING) {clauses.format(folder=folder)}")
    assert dipper.rows("INSERT INTO t VALUES (1, 'a'); SELECT * FROM t") == [["1", "a"]]
    [name] = files_in(folder)
    assert (folder / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "definition",
    [
        "TABLE t (`a b` STRUCT<X:INT> COMMENT 'it\\'s') COMMENT 'c' PARTITIONED BY (d DATE COMMENT 'day') TBLPROPERTIES ('parquet.compression'='ZSTD')",
        "EXTERNAL TABLE t (a INT, b INT) CLUSTERED BY (a) SORTED BY (b DESC) INTO 4 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION '{folder}'",
    ],
)
def test_show_create_table_makes_the_same_table(dipper, tmp_path, definition):
    def shown(script):
        return "\n".join(row[0] for row in dipper.rows(f"{script}; SHOW CREATE TABLE t"))

    first = shown(f"CREATE {definition.format(folder=tmp_path / 'data')}")
    assert shown(f"DROP TABLE t; {first}") == first
    assert ("CLUSTERED BY (`a`) SORTED BY (`b` DESC) INTO 4 BUCKETS" in first) == ("CLUSTERED" in definition)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE x (a INT) STORED AS ARROW", 'the format "arrow" is not supported'),
        ("CREATE TABLE x (a INT) ROW FORMAT SERDE 'com.example.Serde'", "is not supported for files"),
        ("CREATE TABLE x (a INT) LOCATION 'gs://bucket/x'", "cannot reach the store"),
        ("CREATE TABLE x (a INT) LOCATION 'file://host/x'", "is not on this machine"),
        ("CREATE TABLE x (a INT) LOCATION '{home}/catalog.db'", "is a file, not a folder"),
        ("CREATE TABLE x (a INT) LOCATION '{home}'", "holds Dipper's home folder"),
        ("CREATE TABLE x (a INT) LOCATION '{home}/warehouse'", "holds the folder of the table `default.t`"),
        ("CREATE TABLE x (a INT) LOCATION '{home}/warehouse/x/../t'", "the folder of the table `default.t`"),
        ("CREATE TABLE x (a INT) LOCATION '{home}/warehouse/t/k=1'", "the folder of the table `default.t`"),
        ("CREATE TABLE x (a INT); ALTER TABLE x SET LOCATION '{home}/warehouse/t'", "the folder of the table"),
        ("CREATE TABLE x LIKE t; ALTER TABLE x ADD PARTITION (k=1) LOCATION '../t/k=1'", "the folder of the table"),
        (
            "CREATE EXTERNAL TABLE x (a INT) LOCATION '{home}/warehouse/t'; ALTER TABLE x SET TBLPROPERTIES ('EXTERNAL'='FALSE')",
            "the folder of the table",
        ),
        (
            "CREATE EXTERNAL TABLE x (a INT) LOCATION '{home}/warehouse'; INSERT OVERWRITE TABLE x VALUES (1)",
            "holds the folder of the table",
        ),
        ("CREATE EXTERNAL TABLE x LOCATION '{home}/warehouse/t' AS SELECT 1", "already holds files"),
        ("INSERT OVERWRITE DIRECTORY '{home}/warehouse/t' SELECT 1", "holds the folder k=1"),
        ("CREATE TABLE x (s STRUCT<a:INT, A:INT>)", 'two fields named "A"'),
        ("CREATE TABLE x (a INT) PARTITIONED BY (a)", "needs a type"),
        ("CREATE TABLE x PARTITIONED BY (a) AS SELECT 1 a", "has no columns"),
        ("CREATE TABLE x (a INT) TBLPROPERTIES ('parquet.compression'='rar')", "snappy, zstd"),
        ("CREATE TABLE x AS SELECT assert_true(k < 2) IS NULL AS a FROM t", "assert_true"),
        ("ALTER TABLE t CHANGE v v INT", "cannot change from string to int"),
        ("ALTER TABLE t CHANGE k k BIGINT", "a partition key cannot change"),
        ("INSERT INTO t SELECT 'x', 1 INSERT INTO t SELECT 'y', 2", "must begin with their FROM clause"),
        (f"INSERT INTO t SELECT 'x', n FROM {numbers(1003)}", "more than 1000 partitions"),
        ("LOAD DATA LOCAL INPATH '{home}/nothing' INTO TABLE t PARTITION (k=1)", "there is no file to load"),
        ("LOAD DATA LOCAL INPATH '{home}/catalog.db' INTO TABLE t PARTITION (k=1)", "catalog.db as Parquet"),
        ("LOAD DATA LOCAL INPATH '{home}/catalog.db' INTO TABLE t", "needs a value for the key `k`"),
    ],
)
def test_refused_and_nothing_is_lost(dipper, script, message):
    dipper.answers(FILLED)
    before = files_in(dipper.home / "warehouse")
    assert message in dipper.error(script.format(home=dipper.home))
    assert files_in(dipper.home / "warehouse") == before
    assert dipper.rows("SELECT * FROM t") == [["a", "1"], ["b", "2"]]


def test_managed_table_takes_its_folder_along_and_away(dipper):
    warehouse = dipper.home / "warehouse"
    dipper.answers(FILLED)
    (warehouse / "t/_SUCCESS").touch()
    dipper.answers("CREATE DATABASE d; ALTER TABLE t RENAME TO d.u")
    assert read_folder(warehouse / "d.db/u") == [("a", 1), ("b", 2)]
    assert (warehouse / "d.db/u/_SUCCESS").exists()
    assert not (warehouse / "t").exists()
    assert dipper.rows("SELECT * FROM d.u") == [["a", "1"], ["b", "2"]]
    dipper.answers("DROP DATABASE d CASCADE")
    assert not (warehouse / "d.db/u").exists()


def test_drop_and_overwrite_follow_no_link(dipper, tmp_path):
    outside = write_parquet(tmp_path / "outside/file", {"n": [7]})
    folder = dipper.home / "warehouse/t"
    for statement in "INSERT OVERWRITE TABLE t VALUES (1)", "DROP TABLE t":
        dipper.answers("CREATE TABLE IF NOT EXISTS t (n BIGINT); TRUNCATE TABLE t")
        (folder / "linked").symlink_to(outside)
        (folder / statement[:4]).symlink_to(outside.parent)
        assert dipper.rows("SELECT * FROM t") == [["7"]]
        dipper.answers(statement)
        assert outside.exists()
    assert not folder.exists()


def test_odd_table_names_stay_in_the_warehouse(dipper):
    dipper.answers("CREATE TABLE default.`..` AS SELECT 1; CREATE TABLE `a/b` AS SELECT 2")
    assert sorted(path.name for path in (dipper.home / "warehouse").iterdir()) == ["%2E.", "a%2Fb"]


def test_home_can_be_moved(dipper, tmp_path):
    dipper.answers(FILLED + "ALTER TABLE t ADD PARTITION (k=3) LOCATION 'other'; INSERT INTO t VALUES ('c', 3)")
    dipper.home = dipper.home.rename(tmp_path / "moved")
    assert dipper.rows("SELECT v FROM t") == [["a"], ["b"], ["c"]]


def test_warehouse_and_database_locations(dipper, tmp_path):
    dipper.answers(f"""SET hive.metastore.warehouse.dir={tmp_path}/w; CREATE TABLE a AS SELECT 1;
                       CREATE DATABASE d LOCATION '{tmp_path}/d'; CREATE TABLE d.b AS SELECT 2""")
    assert (read_folder(tmp_path / "w/a"), read_folder(tmp_path / "d/b")) == ([(1,)], [(2,)])


def test_temporary_tables_lie_in_the_scratch_folder_until_the_end(dipper, tmp_path):
    scratch = tmp_path / "scratch"
    script = (
        f"SET hive.exec.scratchdir={scratch}; CREATE TEMPORARY TABLE t AS SELECT 1; SELECT INPUT__FILE__NAME FROM t;"
    )
    assert dipper.value(script).startswith(f"file:{scratch}/")
    assert not list(scratch.iterdir())

    with subprocess.Popen(dipper.command(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as killed:
        killed.stdin.write(f"{script}\n".encode())
        killed.stdin.flush()
        wait_until(lambda: list(scratch.rglob("*.parquet")), "the table is written")
        dipper.answers(script)
        assert list(scratch.rglob("*.parquet")), "a live session's files were swept"
        killed.send_signal(signal.SIGKILL)
    dipper.answers(script)
    assert not list(scratch.iterdir())


def test_temporary_external_table_keeps_its_files(dipper, tmp_path):
    dipper.answers(f"CREATE TEMPORARY EXTERNAL TABLE t STORED AS PARQUET LOCATION '{tmp_path}/t' AS SELECT 1")
    assert (dipper.rows("SHOW TABLES"), read_folder(tmp_path / "t")) == ([], [(1,)])


def test_describe_formatted_shows_what_analyze_found_until_a_write(dipper):
    dipper.answers(FILLED + "INSERT INTO t VALUES ('c', 2); ANALYZE TABLE t PARTITION (k) COMPUTE STATISTICS")
    folder = dipper.home / "warehouse/t"
    table, partition = fields(dipper, "t"), fields(dipper, "t PARTITION (k=2)")
    assert (table["Location:"], table["Table Type:"]) == (f"file:{folder}", "MANAGED_TABLE")
    assert (table["numFiles"], table["numRows"], partition["numRows"]) == ("3", "3", "2")
    assert partition["totalSize"] == str(sum(path.stat().st_size for path in (folder / "k=2").iterdir()))
    dipper.answers("DELETE FROM t WHERE v = 'c'")
    assert "numRows" not in fields(dipper, "t") | fields(dipper, "t PARTITION (k=2)")
    assert fields(dipper, "t PARTITION (k=1)")["numRows"] == "1"


def test_overwrite_directory(dipper, tmp_path):
    out = tmp_path / "out"
    dipper.answers(f"{FILLED} INSERT OVERWRITE DIRECTORY '{out}' STORED AS PARQUET SELECT * FROM t")
    assert read_folder(out) == [("a", 1), ("b", 2)]
    dipper.answers(
        f"INSERT OVERWRITE LOCAL DIRECTORY '{out}' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' SELECT *, NULL, k FROM t ORDER BY k DESC"
    )
    assert [path.read_text() for path in out.iterdir()] == ["b,2,\\N,2\na,1,\\N,1\n"]


def test_load_data_copies_local_files_and_moves_others(dipper, tmp_path):
    source = tmp_path / "in"
    for name in "x.parquet", "y.parquet", "z":
        write_parquet(source / name, {"v": [name[0]]})
    dipper.answers(f"{FILLED} LOAD DATA LOCAL INPATH '{source}/*.parquet' INTO TABLE t PARTITION (k=1)")
    assert len(files_in(source)) == 3
    dipper.answers(f"LOAD DATA INPATH '{source}' OVERWRITE INTO TABLE t PARTITION (k=2)")
    assert not list(source.iterdir())
    assert dipper.value("SELECT concat_ws('', collect_list(concat(v, k))) FROM t") == "a1x1y1x2y2z2"


def test_files_come_out_at_the_chosen_size_and_concatenate_merges_small_ones(dipper):
    folder = dipper.home / "warehouse/t"
    dipper.answers(f"""CREATE TABLE t PARTITIONED BY (k) TBLPROPERTIES ('dipper.file.bytes'='200000')
                       AS SELECT md5(CAST(n AS STRING)) s, 1 k FROM {numbers(50_000)}""")
    sizes = sorted(path.stat().st_size for path in folder.rglob("*.parquet"))
    assert len(sizes) >= 4
    assert all(200_000 < size < 500_000 for size in sizes[1:])

    large = {name for name in files_in(folder) if (folder / name).stat().st_size > 100_000}
    dipper.answers("INSERT INTO t VALUES ('x', 1), ('y', 2);" * 5 + "ALTER TABLE t PARTITION (k=1) CONCATENATE")
    assert large < files_in(folder)
    assert (len(files_in(folder / "k=1")), len(files_in(folder / "k=2"))) == (len(large) + 1, 5)
    assert dipper.rows("SELECT count(*), count(DISTINCT s) FROM t") == [["50010", "50002"]]


def test_mixed_rows_of_many_partitions_give_one_file_each(dipper):
    dipper.answers(
        f"CREATE TABLE t PARTITIONED BY (a, b) AS SELECT n, concat('a', n % 20) a, n % 23 b FROM {numbers(100_000)}",
        "--memory-limit=100MB",
    )
    assert len(files_in(dipper.home / "warehouse/t")) == 20 * 23
    assert sorted(read_folder(dipper.home / "warehouse/t")) == [(n, f"a{n % 20}", n % 23) for n in range(100_000)]


def test_sorted_rows_stay_sorted_in_the_file(dipper):
    dipper.answers(f"CREATE TABLE t AS SELECT n FROM {numbers(400_000)} ORDER BY n DESC", "--threads=4")
    [path] = (dipper.home / "warehouse/t").iterdir()
    assert pq.read_table(path)["n"].to_pylist() == list(reversed(range(400_000)))
    assert re.fullmatch(r"part-\w+-\d+\.parquet", path.name)
