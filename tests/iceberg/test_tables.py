"""Creating, describing, altering and dropping Iceberg tables in the home's catalog."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.helpers.harness import Dipper, files_in
from tests.helpers.iceberg import rows_of, sql_catalog
from tests.helpers.peers import pa
from tests.helpers.stores import HdfsPlace, S3Place
from tests.iceberg.definitions import notices, peer_rows, pointer, properties, seen_by_peer, spec_of

HANDLER = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
PLAIN = "CREATE TABLE t (n INT) STORED BY ICEBERG"


def cells(rows):
    return [[cell.strip() for cell in row if cell.strip() not in ("", "NULL")] for row in rows]


def peer_table(folder, name="p", rows=(1, 2)):
    table = sql_catalog(folder).create_table(f"default.{name}", pa.schema([("n", pa.int64())]))
    table.append(pa.table({"n": rows}))
    return table


def test_new_table_is_what_the_statement_says(dipper):
    dipper.answers(
        """CREATE TABLE t (id BIGINT NOT NULL COMMENT 'the key', tiny TINYINT, name VARCHAR(9), price DECIMAL(9,2),
             ts TIMESTAMP, seen TIMESTAMP WITH LOCAL TIME ZONE, s STRUCT<d:DATE, tags:ARRAY<BINARY>>, m MAP<STRING,FLOAT>)
           COMMENT 'all sorts' PARTITIONED BY SPEC (days(ts), bucket(16, id), truncate(3, name), year(s.d), tiny)
           STORED BY ICEBERG STORED AS PARQUET TBLPROPERTIES ('commit.retry.num-retries'='7', 'format-version'='2')"""
    )
    table = seen_by_peer(dipper)
    assert [str(field.field_type) for field in table.schema().fields[:6]] == [
        *("long", "int", "string", "decimal(9, 2)", "timestamp", "timestamptz")
    ]
    assert [(field.required, field.doc) for field in table.schema().fields[:2]] == [(True, "the key"), (False, None)]
    assert spec_of(table) == [
        ("ts_day", "day", "ts"),
        ("id_bucket", "bucket[16]", "id"),
        ("name_trunc", "truncate[3]", "name"),
        ("s.d_year", "year", "s.d"),
        ("tiny", "identity", "tiny"),
    ]
    assert table.properties == {
        "comment": "all sorts",
        "commit.retry.num-retries": "7",
        "write.format.default": "parquet",
    }
    assert (table.format_version, table.current_snapshot()) == (2, None)
    assert files_in(dipper.home / "warehouse") == {f"t/metadata/{Path(table.metadata_location).name}"}
    assert properties(dipper).items() >= {"table_type": "ICEBERG", "uuid": str(table.metadata.table_uuid)}.items()

    described = cells(dipper.rows("DESCRIBE t"))
    assert described[0] == ["id", "bigint", "the key"]
    assert described[9:13] == [
        ["# Partition Transform Information"],
        ["# col_name", "transform_type"],
        ["ts", "DAY"],
        ["id", "BUCKET[16]"],
    ]
    assert ["storage_handler", HANDLER] in cells(dipper.rows("DESCRIBE FORMATTED t"))

    shown = "\n".join(line for [line] in dipper.rows("SHOW CREATE TABLE t"))
    dipper.answers(f"DROP TABLE t PURGE; {shown}; CREATE TABLE u LIKE t")
    for again in seen_by_peer(dipper), seen_by_peer(dipper, "u"):
        assert (again.schema(), again.spec()) == (table.schema(), table.spec())
        assert again.metadata.table_uuid != table.metadata.table_uuid
    assert seen_by_peer(dipper).properties == table.properties


def test_other_spellings_and_models(dipper):
    dipper.answers(
        f"""CREATE EXTERNAL TABLE a (n INT) PARTITIONED BY (k STRING) ROW FORMAT SERDE
              'org.apache.iceberg.mr.hive.HiveIcebergSerDe' STORED BY '{HANDLER}';
            CREATE TABLE b (n INT, k STRING) PARTITIONED BY (k) STORED AS ICEBERG;
            CREATE TABLE c PARTITIONED BY (k) STORED BY ICEBERG AS SELECT 'x' k, 1 n;
            CREATE TABLE plain (n INT) PARTITIONED BY (k STRING); CREATE TABLE d LIKE plain STORED BY ICEBERG;
            CREATE TABLE e LIKE a STORED AS PARQUET; CREATE TABLE IF NOT EXISTS a (other INT) STORED BY ICEBERG"""
    )
    for name in "abcd":
        table = seen_by_peer(dipper, name)
        assert (table.schema().column_names, spec_of(table)) == (["n", "k"], [("k", "identity", "k")])
    assert peer_rows(dipper, "c") == [(1, "x")]
    assert "table_type" not in properties(dipper, "e")


@pytest.fixture(scope="module")
def stock(request, tmp_path_factory):
    dipper = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("stock") / "home")
    dipper.answers(
        "CREATE TABLE t (n INT, ts TIMESTAMP) PARTITIONED BY SPEC (day(ts)) STORED BY ICEBERG; CREATE TABLE plain (n INT)"
    )
    return dipper


NEW = "CREATE TABLE u (n INT, ts TIMESTAMP, a ARRAY<INT>)"
REFUSALS = {
    "CREATE TEMPORARY TABLE u (n INT) STORED BY ICEBERG": "cannot be TEMPORARY",
    "CREATE TABLE u STORED BY ICEBERG": "has no columns",
    "CREATE TABLE u (n UNIONTYPE<INT>) STORED BY ICEBERG": "which Iceberg lacks",
    "CREATE TABLE u STORED BY ICEBERG AS SELECT assert_true(false) IS NULL a": "does not hold",
    "CREATE TABLE u (n INT NOT NULL)": "takes no NOT NULL",
    f"{NEW} PARTITIONED BY SPEC (n)": "needs a table STORED BY ICEBERG",
    f"{NEW} STORED BY ICEBERG STORED AS ORC": 'as Parquet, not as "orc"',
    f"{NEW} STORED BY ICEBERG ROW FORMAT DELIMITED": "no ROW FORMAT",
    f"{NEW} CLUSTERED BY (n) INTO 2 BUCKETS STORED BY ICEBERG": "bucket(16, column)",
    f"{NEW} STORED BY ICEBERG TBLPROPERTIES ('format-version'='3')": "writes version 2",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY (n INT)": "two columns are named `n`",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (day(n))": "by the day of `n`",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (a)": "whose Iceberg type is list",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (a.element)": "is not a struct",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (tz)": "no column `tz`",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (week(ts))": "YEAR, MONTH, DAY",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (bucket(0, n))": "must be from 1",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (bucket(4294967297, n))": "must be from 1",
    f"{NEW} STORED BY ICEBERG PARTITIONED BY SPEC (day(ts), hour(ts))": "by `ts` twice",
    "MSCK REPAIR TABLE t": "is an Iceberg table, which takes no MSCK",
    "LOAD DATA LOCAL INPATH '/nowhere' INTO TABLE t": "takes no LOAD DATA",
    "ALTER TABLE t ADD PARTITION (ts = '2031-04-09')": "takes no PARTITION clause",
    "ALTER TABLE t SET LOCATION '/elsewhere'": "records full paths",
    "ALTER TABLE t SET FILEFORMAT ORC": "takes no SET FILEFORMAT",
    "ALTER TABLE t SET TBLPROPERTIES ('uuid'='x')": "cannot be changed",
    "ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='FALSE')": "external.table.purge",
    "ALTER TABLE t SET TBLPROPERTIES ('commit.retry.num-retries'='many')": "commit.retry.num-retries",
    "ALTER TABLE t SET TBLPROPERTIES ('external.table.purge'='perhaps')": "external.table.purge",
    "ALTER TABLE t UNSET TBLPROPERTIES ('metadata_location')": "cannot be changed",
    "ALTER TABLE t UNSET TBLPROPERTIES ('absent')": "has no property",
    "ALTER TABLE t RENAME TO plain": "already exists",
    "ALTER TABLE t DROP COLUMN ts": "SET PARTITION SPEC",
    "ALTER TABLE t ADD COLUMNS (ts_day DATE)": "has a partition field called",
    "ALTER TABLE t EXECUTE ROLLBACK(7)": "no snapshot 7",
    "ALTER TABLE t EXECUTE ROLLBACK('soon')": "or a time such as",
    "ALTER TABLE t EXECUTE SET_CURRENT_SNAPSHOT('dev')": "no branch or tag",
    "ALTER TABLE t EXECUTE FAST-FORWARD 'dev'": "EXECUTE FAST-FORWARD is not supported",
    "ALTER TABLE t CREATE BRANCH dev": "CREATE BRANCH is not supported",
    "ALTER TABLE plain CONVERT TO ICEBERG": "STORED BY ICEBERG AS SELECT",
    "ALTER TABLE t EXECUTE NOTHING": "ROLLBACK, SET_CURRENT_SNAPSHOT or EXPIRE_SNAPSHOTS",
    "ALTER TABLE plain EXECUTE ROLLBACK(7)": "needs a table STORED BY ICEBERG",
    "ALTER TABLE plain SET PARTITION SPEC (n)": "needs a table STORED BY ICEBERG",
    "ALTER TABLE plain ADD COLUMNS (n.x INT)": "needs a table STORED BY ICEBERG",
    "OPTIMIZE TABLE plain REWRITE DATA": "needs a table STORED BY ICEBERG",
}


@pytest.mark.parametrize("statement", REFUSALS)
def test_refusal_leaves_nothing(stock, statement):
    before = set((stock.home / "warehouse").rglob("*"))
    assert REFUSALS[statement] in stock.error(statement)
    assert set((stock.home / "warehouse").rglob("*")) == before


def test_properties(dipper):
    dipper.answers(f"{PLAIN}; ALTER TABLE t SET TBLPROPERTIES ('a'='1', 'comment'='new', 'skip.trash'='true')")
    assert seen_by_peer(dipper).properties == {"a": "1", "comment": "new"}
    assert properties(dipper).items() >= {"a": "1", "skip.trash": "true"}.items()
    assert ["COMMENT 'new'"] in dipper.rows("SHOW CREATE TABLE t")
    dipper.answers("ALTER TABLE t UNSET TBLPROPERTIES IF EXISTS ('a', 'comment', 'skip.trash', 'absent')")
    assert seen_by_peer(dipper).properties == {}
    assert not properties(dipper).keys() & {"a", "skip.trash"}
    assert "COMMENT" not in str(dipper.rows("SHOW CREATE TABLE t"))


def test_partition_specs_follow_one_another(dipper):
    dipper.answers(
        """CREATE TABLE t (n INT, k STRING, ts TIMESTAMP) PARTITIONED BY SPEC (month(ts), truncate(10, n)) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, 'a', '2031-04-09 01:00:00'), (25, 'a', '2031-05-01 00:00:00');
           ALTER TABLE t SET PARTITION SPEC (k, truncate(100, n), month(ts));
           INSERT INTO t VALUES (125, 'b/c', '2031-05-02 00:00:00'), (7, NULL, NULL)"""
    )
    first, second = seen_by_peer(dipper).specs().values()
    assert [field.name for field in second.fields] == ["k", "n_trunc_100", "ts_month"]
    assert second.fields[2] == first.fields[0]
    assert len({field.field_id for field in first.fields + second.fields}) == 4
    names = [
        ["k=b%2Fc/n_trunc_100=100/ts_month=2031-05"],
        ["k=null/n_trunc_100=0/ts_month=null"],
        ["ts_month=2031-04/n_trunc=0"],
        ["ts_month=2031-05/n_trunc=20"],
    ]
    assert dipper.rows("SHOW PARTITIONS t") == names
    assert dipper.rows("SHOW PARTITIONS t PARTITION (ts_month = '2031-05')") == [names[0], names[3]]
    assert dipper.rows("SHOW PARTITIONS t WHERE n_trunc >= 0 ORDER BY n_trunc DESC") == [names[3], names[2]]
    dipper.answers("ALTER TABLE t SET PARTITION SPEC (); INSERT INTO t VALUES (8, 'z', NULL)")
    assert seen_by_peer(dipper).spec().is_unpartitioned()
    assert sorted(row[0] for row in peer_rows(dipper)) == [1, 7, 8, 25, 125]


def test_rollback(dipper):
    dipper.answers(f"{PLAIN}; INSERT INTO t VALUES (1)")
    between = dipper.value("SELECT current_timestamp()")
    dipper.answers("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
    _, second, third = (snapshot.snapshot_id for snapshot in seen_by_peer(dipper).snapshots())
    assert dipper.value(f"ALTER TABLE t EXECUTE ROLLBACK({second}); SELECT count(*) FROM t") == "2"
    assert "not an ancestor" in dipper.error(f"ALTER TABLE t EXECUTE ROLLBACK({third})")
    assert "as old as" in dipper.error("ALTER TABLE t EXECUTE ROLLBACK('2001-01-01 00:00:00')")
    dipper.answers(f"ALTER TABLE t EXECUTE ROLLBACK('{between}')")
    assert peer_rows(dipper) == [(1,)]
    dipper.answers(f"ALTER TABLE t EXECUTE SET_CURRENT_SNAPSHOT({third})")
    assert peer_rows(dipper) == [(1,), (2,), (3,)]
    assert len(seen_by_peer(dipper).history()) == 6


def test_renamed_table_keeps_its_folder_and_frees_its_name(dipper):
    dipper.answers(
        f"""CREATE DATABASE d; {PLAIN}; INSERT INTO t VALUES (1); ALTER TABLE t RENAME TO d.old;
            {PLAIN}; INSERT INTO t VALUES (2); INSERT INTO d.old VALUES (3)"""
    )
    assert peer_rows(dipper, "d.old") == [(1,), (3,)]
    dipper.answers("DROP DATABASE d CASCADE")
    assert not (dipper.home / "warehouse/t").exists()
    assert peer_rows(dipper) == [(2,)]
    dipper.answers("CREATE DATABASE d; UNDROP TABLE d.old")
    assert peer_rows(dipper, "d.old") == [(1,), (3,)]


def test_drop_and_undrop(dipper):
    folder = dipper.home / "warehouse/t"
    dipper.answers("CREATE TABLE t PARTITIONED BY SPEC (n) STORED BY ICEBERG AS SELECT 1 n; INSERT INTO t VALUES (2)")
    files = files_in(folder)
    dipper.answers(f"DROP TABLE t; {PLAIN}; ALTER TABLE t RENAME TO newer")
    assert not folder.exists()
    dipper.answers("UNDROP TABLE t")
    assert (files_in(folder), peer_rows(dipper)) == (files, [(1,), (2,)])
    dipper.answers("DROP TABLE t PURGE; DROP TABLE newer PURGE")
    assert [name for name in files_in(dipper.home) if name.endswith((".parquet", ".avro", ".json"))] == []


@pytest.mark.parametrize("how", ["EXTERNAL TABLE t {}", "TABLE t {} TBLPROPERTIES ('gc.enabled'='false')"])
def test_drop_leaves_files_that_the_table_does_not_own(dipper, how):
    dipper.answers(f"CREATE {how.format('(n INT) STORED BY ICEBERG')}; INSERT INTO t VALUES (1)")
    table = seen_by_peer(dipper)
    dipper.answers("DROP TABLE t PURGE")
    assert rows_of(table) == [(1,)]


def test_drop_spares_what_is_outside_or_needed(dipper, tmp_path):
    dipper.answers(
        f"""CREATE TABLE away (n BIGINT) STORED BY ICEBERG TBLPROPERTIES ('write.data.path'='{tmp_path}/away');
            INSERT INTO away VALUES (1); DROP TABLE away PURGE;
            CREATE TABLE t STORED BY ICEBERG AS SELECT 5L n;
            CREATE TABLE host (n BIGINT) STORED BY ICEBERG;
            CREATE TABLE guest (n BIGINT) STORED BY ICEBERG TBLPROPERTIES ('write.data.path'='{dipper.home}/warehouse/host/x');
            INSERT INTO guest VALUES (7)"""
    )
    assert len(files_in(tmp_path / "away")) == 1
    assert "because `guest` needs some of them" in notices(dipper, "DROP TABLE host PURGE")
    assert peer_rows(dipper, "guest") == [(7,)]

    dipper.answers(f"CREATE TABLE twin STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{pointer(dipper)}')")
    assert "because `twin` needs" in notices(dipper, "DROP TABLE t PURGE")
    assert peer_rows(dipper, "twin") == [(5,)]


def test_table_over_a_metadata_file(dipper, tmp_path):
    table = peer_table(tmp_path / "peer")
    define = f"STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{table.metadata_location}')"
    assert "has other columns: n" in dipper.error(f"CREATE TABLE t (m INT) {define}")
    assert "not in its LOCATION" in dipper.error(f"CREATE TABLE t LOCATION '{tmp_path}/x' {define}")
    assert "is missing" in dipper.error(f"CREATE TABLE t {define.replace('.json', '.jsn')}")
    assert dipper.value(f"CREATE TABLE t (n BIGINT) {define}; INSERT INTO t VALUES (4); SELECT sum(n) FROM t") == "7"

    table.append(pa.table({"n": [10]}))
    repoint = "ALTER TABLE t SET TBLPROPERTIES ('metadata_location'='{}')"
    assert "uuids differ" in dipper.error(repoint.format(peer_table(tmp_path / "peer", "other").metadata_location))
    damaged = Path(pointer(dipper).removeprefix("file:"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert damaged.name in dipper.error("DESCRIBE t")
    assert dipper.value(f"{repoint.format(table.metadata_location)}; SELECT sum(n) FROM t") == "13"
    dipper.answers("DROP TABLE t PURGE")
    assert len(rows_of(table)) == 3


def test_table_over_a_folder(dipper, tmp_path):
    table = peer_table(tmp_path / "peer")
    folder = Path(table.location().removeprefix("file://"))
    define = f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{folder}'"
    assert Path(table.metadata_location).name in dipper.error(define)
    assert "holds no Iceberg table" in dipper.error(define.replace(str(folder), str(tmp_path)))
    assert "already holds files" in dipper.error(f"{PLAIN} LOCATION '{folder}'")
    dipper.answers(f"CREATE EXTERNAL TABLE plain (n BIGINT) STORED AS PARQUET LOCATION '{folder}'")
    for statement in "SELECT * FROM plain", "INSERT INTO plain VALUES (1)":
        assert "STORED BY ICEBERG LOCATION" in dipper.error(statement)

    def publish(version):
        shutil.copy(table.metadata_location.removeprefix("file://"), folder / f"metadata/v{version}.metadata.json")

    publish(9)
    assert dipper.value(f"{define}; SELECT sum(n) FROM t") == "3"
    table.append(pa.table({"n": [10]}))
    publish(10)
    assert dipper.value("SELECT sum(n) FROM t") == "13"
    assert "can only read" in dipper.error("ALTER TABLE t ADD COLUMNS (m INT)")
    assert "can only read" in dipper.error("INSERT INTO t VALUES (1)")


def test_table_of_version_1_is_upgraded(dipper, tmp_path):
    table = sql_catalog(tmp_path).create_table(
        "default.p", pa.schema([("n", pa.int64())]), properties={"format-version": "1"}
    )
    table.append(pa.table({"n": [1]}))
    dipper.answers(f"CREATE TABLE t STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{table.metadata_location}')")
    assert "'format-version'='2'" in dipper.error("INSERT INTO t VALUES (2)")
    dipper.answers("ALTER TABLE t SET TBLPROPERTIES ('format-version'='2'); INSERT INTO t VALUES (2)")
    assert (seen_by_peer(dipper).format_version, peer_rows(dipper)) == (2, [(1,), (2,)])


def test_copy_of_a_home_leaves_the_original_alone(dipper):
    dipper.answers(f"{PLAIN}; INSERT INTO t VALUES (1)")
    copy = dipper.copy(1)
    assert "has moved with the home folder" in copy.error("INSERT INTO t VALUES (2)")
    copy.answers("DROP TABLE t PURGE")
    assert peer_rows(dipper) == [(1,)]

    moved = dipper.elsewhere()
    dipper.home.rename(moved.home)
    dipper.home.symlink_to(moved.home)
    assert moved.value("INSERT INTO t VALUES (2); SELECT sum(n) FROM t") == "3"


def test_processes_lose_no_commit(dipper):
    dipper.answers(PLAIN)
    scripts = [";".join(f"ALTER TABLE t ADD COLUMNS (c{one}_{step} INT)" for step in range(10)) for one in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(dipper.answers, scripts))
    assert sorted(field.field_id for field in seen_by_peer(dipper).schema().fields) == list(range(1, 42))
    assert len(files_in(dipper.home / "warehouse")) == 41


def test_kill_at_each_step(request, dipper):
    """A statement that is killed has happened wholly or not at all, and can then be run."""
    dipper.answers("SELECT 1")
    made = "CREATE TABLE t STORED BY ICEBERG AS SELECT 1 n"
    for statement, undo, states in [
        (made, "DROP TABLE t PURGE", [None, [["1"]]]),
        ("ALTER TABLE t ADD COLUMNS (m INT)", "ALTER TABLE t DROP COLUMN m", [[["1"]], [["1", "NULL"]]]),
        ("DROP TABLE t", "UNDROP TABLE t", [[["1", "NULL"]], None]),
    ]:
        for step in range(1, 200, 1 if request.config.getoption("long") else 5):
            is_done = dipper.with_fault(statement, "kill", step).returncode == 0
            state = dipper.rows("SELECT * FROM t") if dipper.rows("SHOW TABLES") else None
            assert state in states[is_done:], (statement, step)
            if is_done:
                break
            if state == states[1]:
                dipper.answers(undo)
        assert (is_done, step > 1) == (True, True)


def test_busy_table_is_dropped_with_all_its_commits(dipper):
    dipper.answers(PLAIN)
    writer = dipper.start(
        "-e", ";".join(f"ALTER TABLE t SET TBLPROPERTIES ('n'='{n}'); SELECT {n}" for n in range(2000))
    )
    writer.stdout.readline()
    dipper.answers("DROP TABLE t")
    printed = writer.stdout.read().split()
    writer.communicate()
    dipper.answers("UNDROP TABLE t")
    assert (writer.returncode, seen_by_peer(dipper).properties["n"]) == (1, (["0", *printed])[-1])


@pytest.mark.parametrize("kind", ["s3", pytest.param("hdfs", marks=pytest.mark.long)])
def test_life_of_a_table_in_a_store(request, dipper, kind):
    place = (S3Place if kind == "s3" else HdfsPlace)(dipper, request.getfixturevalue(kind))
    dipper = place.dipper.given({"fs.trash.interval": "1d"})
    assert "does not hold" in dipper.error("CREATE TABLE t STORED BY ICEBERG AS SELECT assert_true(false) IS NULL a")
    assert files_in(place.copy()) == set()
    dipper.answers("CREATE TABLE t PARTITIONED BY (k) STORED BY ICEBERG AS SELECT 1 n, 'é/+%' k")
    dipper.answers("ALTER TABLE t RENAME COLUMN n TO m; ALTER TABLE t RENAME TO u; DROP TABLE u")
    assert files_in(place.copy("t")) == set()
    assert dipper.rows("UNDROP TABLE u; INSERT INTO u VALUES (2, 'b'); SELECT * FROM u ORDER BY m") == [
        ["1", "é/+%"],
        ["2", "b"],
    ]
    define = f"CREATE TABLE twin STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{pointer(dipper, 'u')}')"
    assert dipper.value(f"{define}; SELECT sum(m) FROM twin") == "3"
    dipper.answers("DROP TABLE twin; DROP TABLE u PURGE")
    assert files_in(place.copy()) == set()
