"""The trash, and UNDROP TABLE."""

import itertools
import signal
import time
from pathlib import Path

import pytest

from devtools.loopback import wait_until
from tests.helpers.crashes import Paused
from tests.helpers.guarding import CHECKED, denial, sessions
from tests.helpers.harness import files_in, numbers
from tests.helpers.peers import read_folder
from tests.helpers.serving import serve

TABLE = "CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t VALUES (1, 1), (2, 2);"
ROWS = [["1", "1"], ["2", "2"]]
READ = "SELECT * FROM t ORDER BY n"


def trashed(dipper):
    """Each folder's operation and rows."""
    return [(row[2], sorted(read_folder(Path(row[-1].removeprefix("file:"))))) for row in dipper.rows("SHOW TRASH")]


def parquet_files(dipper):
    return [name for name in files_in(dipper.home) if name.endswith(".parquet")]


@pytest.mark.parametrize(
    ("statement", "kept"),
    [
        ("DROP TABLE t", [("DROP", [(1, 1), (2, 2)])]),
        ("TRUNCATE TABLE t", [("TRUNCATE", [(1, 1), (2, 2)])]),
        ("INSERT OVERWRITE TABLE t VALUES (3, 2)", [("OVERWRITE", [(2, 2)])]),
        ("ALTER TABLE t DROP PARTITION (k = 1)", [("DROP PARTITION", [(1, 1)])]),
        ("DELETE FROM t WHERE n = 1; UPDATE t SET n = 5", []),
        ("DROP TABLE t PURGE", []),
        ("TRUNCATE TABLE t PURGE", []),
        ("ALTER TABLE t DROP PARTITION (k = 1) PURGE", []),
        ("ALTER TABLE t SET TBLPROPERTIES ('auto.purge'='true'); INSERT OVERWRITE TABLE t VALUES (3, 2)", []),
        ("SET fs.trash.interval=0; DROP TABLE t", []),
        ("TRUNCATE TABLE t; DROP TABLE t PURGE", []),
        ("TRUNCATE TABLE t; DROP TABLE t; PURGE TABLE t", []),
        ("CREATE TEMPORARY TABLE u AS SELECT 1 n; DROP TABLE u", []),
    ],
)
def test_what_each_statement_leaves(dipper, statement, kept):
    dipper.answers(TABLE + statement)
    assert trashed(dipper) == kept
    assert len(files_in(dipper.home / ".Trash")) == sum(len(rows) for _, rows in kept)


def test_undrop_brings_back_the_last_table_of_a_name_whole(dipper, tmp_path):
    dipper.answers(f"""CREATE TABLE t AS SELECT 'older' s; DROP TABLE t; {TABLE}
        ALTER TABLE t ADD PARTITION (k = 3) LOCATION '{tmp_path}/apart' PARTITION (k = 4); INSERT INTO t VALUES (3, 3);
        CREATE ROLE r; GRANT SELECT ON t TO USER ann, ROLE r; ALTER TABLE t ALTER COLUMN n SET MASK 0 EXCEPT ROLE r""")
    about = f"{READ}; SHOW PARTITIONS t; SHOW GRANT ON t; DESCRIBE FORMATTED t"
    before = [answer.rows for answer in dipper.answers(about)]
    dipper.answers("DROP TABLE t")
    assert not files_in(dipper.home / "warehouse") | files_in(tmp_path / "apart")
    assert "already exists" in dipper.error("CREATE TABLE t (other INT); UNDROP TABLE t")
    moved = dipper.copy(1)
    assert [answer.rows for answer in dipper.answers(f"ALTER TABLE t RENAME TO u; UNDROP TABLE t; {about}")] == before
    assert trashed(dipper) == [("DROP", [("older",)])]
    assert str(moved.home) in moved.rows("SHOW TRASH")[0][-1]

    dipper.answers("DROP TABLE t; DROP ROLE r; CREATE ROLE r; UNDROP TABLE t")
    assert [row[4] for row in dipper.rows("SHOW GRANT ON t")] == ["ann"]
    assert "EXCEPT" not in str(dipper.rows("DESCRIBE FORMATTED t"))
    assert "the trash has no table `never`" in dipper.error("UNDROP TABLE never")


def test_undrop_of_other_kinds_of_table(dipper, table, tmp_path):
    table("n INT", [{"n": 7}])
    dipper.answers(f"""CREATE INDEX i ON TABLE t (n); CREATE DATABASE d; CREATE TABLE d.managed AS SELECT 7 n;
        CREATE EXTERNAL TABLE outer_one STORED AS PARQUET LOCATION '{tmp_path}/e' AS SELECT 7 n;
        DROP TABLE t; DROP TABLE outer_one; DROP DATABASE d CASCADE""")
    assert "no database `d`" in dipper.error("UNDROP TABLE d.managed")
    for name in "t", "outer_one", "d.managed":
        assert (
            dipper.value(f"CREATE DATABASE IF NOT EXISTS d; UNDROP TABLE {name}; SELECT n FROM {name} WHERE n = 7")
            == "7"
        )
    assert dipper.rows("ALTER INDEX i ON t REBUILD; SHOW INDEXES ON t")[0][4] == "current"
    assert dipper.rows("SHOW TRASH") == []


def test_overwritten_rows_load_back(dipper):
    dipper.answers("CREATE TABLE t AS SELECT 1 n; INSERT OVERWRITE TABLE t VALUES (2)")
    [[*_, location]] = dipper.rows("SHOW TRASH")
    assert dipper.value(f"LOAD DATA INPATH '{location}' OVERWRITE INTO TABLE t; SELECT * FROM t") == "1"


def test_files_expire_at_the_next_start_and_in_a_server(dipper):
    dipper.answers(f"SET fs.trash.interval=0.02; {TABLE} DROP TABLE t")
    assert parquet_files(dipper)
    time.sleep(1.2)
    assert "the trash has no table" in dipper.error("UNDROP TABLE t")
    assert not parquet_files(dipper)
    with serve(dipper, {"fs.trash.interval": "1s"}) as server, sessions(server) as connect:
        connect("ann")(f"{TABLE} DROP TABLE t")
        assert parquet_files(dipper)
        wait_until(lambda: not parquet_files(dipper), "the trash was emptied", 20)
    assert "fs.trash.interval" in dipper.error("SET fs.trash.interval=soon")


def test_undrop_waits_for_a_query_that_still_reads_the_files(dipper):
    dipper.answers(f"CREATE TABLE t AS SELECT n FROM {numbers(300_000)}")
    reader = Paused(dipper, "SELECT n FROM t")
    dipper.answers("DROP TABLE t")
    assert "a query that began before" in dipper.error("SET dipper.lock.timeout.ms=50; UNDROP TABLE t")
    assert len(reader.rest()) == 300_000
    assert dipper.value("UNDROP TABLE t; SELECT count(*) FROM t") == "300000"


def test_files_that_are_missing_from_the_trash_are_named(dipper):
    dipper.answers(f"{TABLE} DROP TABLE t")
    (dipper.home / parquet_files(dipper)[0]).unlink()
    assert "has 1 files, but `t` had 2" in dipper.error("UNDROP TABLE t")


@pytest.mark.parametrize("statement", ["DROP TABLE t", "UNDROP TABLE t"])
def test_a_kill_at_any_step_loses_no_row(dipper, statement):
    dipper.answers(TABLE + "DROP TABLE t" * statement.startswith("UNDROP"))
    for step in itertools.count(1):
        other = dipper.copy(step)
        done = other.with_fault(statement, "kill", step)
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        restore = "" if other.rows("SHOW TABLES") else "UNDROP TABLE t;"
        assert other.rows(restore + READ) == ROWS, step
        assert len(parquet_files(other)) == len(ROWS), step
        if done.returncode == 0:
            break
    assert step > 5


def test_only_the_owner_and_administrators_reach_a_tables_trash(dipper):
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        ann, bea = connect("ann"), connect("bea")
        ann(f"{TABLE} GRANT SELECT ON t TO USER bea; ALTER TABLE t SET ROW FILTER n = 1 EXCEPT USER ann; DROP TABLE t")
        assert bea("PURGE TABLE t; SHOW TRASH") == []
        assert "the trash has no table" in denial(bea, "UNDROP TABLE t")
        assert len(connect("boss")("SHOW TRASH")) == 1
        assert len(ann(f"UNDROP TABLE t; {READ}")) == 2
        assert bea(READ) == [(1, 1)]
