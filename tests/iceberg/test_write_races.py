"""Writers of one Iceberg table that race, are killed, or run out of room."""

import itertools
import signal
import sqlite3
from contextlib import closing

import pytest

from devtools.loopback import wait_until
from tests.helpers.harness import files_in
from tests.helpers.iceberg import rows_of, sql_catalog, static_table
from tests.helpers.iceberg_writes import check_summary, metadata_location, needed_files, opened, register, types
from tests.helpers.peers import pa
from tests.iceberg.test_deletes import COLUMNS
from tests.iceberg.written import Written

TABLE = """CREATE TABLE t (n INT, v INT) PARTITIONED BY (k INT) STORED BY ICEBERG {};
           INSERT INTO t VALUES (1, 0, 1), (2, 0, 1), (3, 0, 2)"""
OLD = [(1, 0, 1), (2, 0, 1), (3, 0, 2)]


def lose_race(dipper, statement, folder, winner):
    """Runs the statement until its commit waits for the catalog, and moves the table to the metadata file that `winner`
    returns. Returns the statement's errors, and whether its first data files are those that it committed."""
    before = files_in(folder)
    with closing(sqlite3.connect(dipper.home / "catalog.db", isolation_level=None)) as catalog:
        catalog.execute("BEGIN IMMEDIATE")
        with dipper.start("-e", statement) as process:
            wait_until(
                lambda: any(name.endswith(".json") for name in files_in(folder) - before),
                "the statement began to commit",
            )
            first = {name for name in files_in(folder) - before if name.endswith(".parquet")}
            change = "UPDATE tables SET definition = json_set(definition, '$.properties.metadata_location', ?) WHERE name = 't'"
            catalog.execute(change, [winner()])
            catalog.execute("COMMIT")
            errors = process.communicate()[1]
    assert (process.returncode == 0) == ("rror" not in errors), errors
    return errors, first <= files_in(folder)


def appending(*rows):
    def append(table):
        table.append(
            pa.Table.from_pylist([dict(zip("nvk", row, strict=True)) for row in rows], table.schema().as_arrow())
        )

    return append


def deleting(condition):
    return lambda table: table.delete(condition)


def adding_column(table):
    table.update_schema().add_column("more", types.IntegerType()).commit()


def dropping_the_key(table):
    table.update_spec().remove_field("k").commit()


UPDATE = "UPDATE t SET v = 9 WHERE k = 1"
UPDATED = [(1, 9, 1), (2, 9, 1), (3, 0, 2)]
SNAPSHOT = "TBLPROPERTIES ('write.update.isolation-level'='snapshot')"
RACES = {
    "appends": ("", "INSERT INTO t VALUES (4, 0, 1)", appending((5, 0, 1)), [*OLD, (4, 0, 1), (5, 0, 1)], True),
    "an append and a delete": ("", "INSERT INTO t VALUES (4, 0, 1)", deleting("k = 1"), [OLD[2], (4, 0, 1)], True),
    "an append and a new spec": ("", "INSERT INTO t VALUES (4, 0, 1)", dropping_the_key, [*OLD, (4, 0, 1)], True),
    "rows that do not match": ("", UPDATE, appending((5, 0, 2)), [*UPDATED, (5, 0, 2)], True),
    "rows that match": ("", UPDATE, appending((5, 0, 1)), [*UPDATED, (5, 9, 1)], False),
    "rows that match a snapshot": (SNAPSHOT, UPDATE, appending((5, 0, 1)), [*UPDATED, (5, 0, 1)], True),
    "a file that is gone": (SNAPSHOT, UPDATE, deleting("n = 1"), UPDATED[1:], False),
    "another file that is gone": ("", UPDATE, deleting("k = 2"), UPDATED[:2], True),
    "a new column": ("", UPDATE, adding_column, [(*row, None) for row in UPDATED], True),
    "a key that is merged twice": (
        "",
        "MERGE INTO t USING (SELECT 5 x) s ON n = x WHEN MATCHED THEN UPDATE SET v = 9 WHEN NOT MATCHED THEN INSERT VALUES (x, 8, 1)",
        appending((5, 0, 1)),
        [*OLD, (5, 9, 1)],
        False,
    ),
    "an overwrite": (
        "",
        "INSERT OVERWRITE TABLE t VALUES (7, 0, 1)",
        appending((5, 0, 1), (6, 0, 2)),
        [OLD[2], (6, 0, 2), (7, 0, 1)],
        True,
    ),
    "an overwrite from itself": (
        "",
        "INSERT OVERWRITE TABLE t SELECT n, 9, k FROM t WHERE k = 1",
        appending((5, 0, 1)),
        [*UPDATED, (5, 9, 1)],
        False,
    ),
    "an overwrite and a new spec": (
        "",
        "INSERT OVERWRITE TABLE t VALUES (7, 0, 1)",
        dropping_the_key,
        [(7, 0, 1)],
        False,
    ),
    "a truncate": ("", "TRUNCATE TABLE t PARTITION (k = 1)", appending((5, 0, 1)), OLD[2:], True),
}


@pytest.mark.parametrize("race", RACES)
def test_a_commit_that_loses_is_tried_again_or_its_statement_is(dipper, race):
    properties, statement, change, rows, keeps_files = RACES[race]
    location = dict(dipper.rows(f"{TABLE.format(properties)}; SHOW TBLPROPERTIES t"))["metadata_location"]
    theirs, folder = (
        sql_catalog(dipper.home.parent / "peer").register_table("default.t", location),
        dipper.home / "warehouse/t",
    )

    def winner():
        change(theirs)
        return theirs.metadata_location

    assert lose_race(dipper, statement, folder, winner) == ("", keeps_files)
    table = opened(dipper)
    assert sorted(rows_of(table)) == rows
    check_summary(table, table.current_snapshot())
    assert {str(folder / name) for name in files_in(folder) if not name.endswith(".json")} == needed_files(table)


def test_a_column_that_has_become_required_is_checked_again(dipper):
    dipper.answers(TABLE.format(""))
    theirs = sql_catalog(dipper.home.parent / "peer").register_table("default.t", metadata_location(dipper))

    def winner():
        theirs.update_schema(allow_incompatible_changes=True).update_column("v", required=True).commit()
        return theirs.metadata_location

    errors, _ = lose_race(dipper, "INSERT INTO t VALUES (4, NULL, 1)", dipper.home / "warehouse/t", winner)
    assert "`v` is required" in errors


def test_a_rollback_is_a_conflict_for_a_statement_that_read_the_later_rows(dipper):
    dipper.answers(f"{TABLE.format(SNAPSHOT)}; DELETE FROM t WHERE k = 2")
    theirs = sql_catalog(dipper.home.parent / "peer").register_table("default.t", metadata_location(dipper))

    def winner():
        theirs.manage_snapshots().rollback_to_snapshot(theirs.snapshots()[0].snapshot_id).commit()
        return theirs.metadata_location

    assert lose_race(dipper, "UPDATE t SET v = 9", dipper.home / "warehouse/t", winner) == ("", False)
    assert sorted(rows_of(opened(dipper))) == [(n, 9, k) for n, _, k in OLD]


@pytest.mark.parametrize(
    ("kind", "part", "keeps_files"),
    [
        ("position", 1, False),
        ("position", 2, True),
        ("equality", 1, False),
        ("equality", 2, True),
        ("equality", (), False),
    ],
)
def test_new_deletes_conflict_only_if_they_may_apply_to_a_rewritten_file(dipper, tmp_path, kind, part, keeps_files):
    table = Written(tmp_path / "t", COLUMNS, 2, partitioned_by=2)
    files = {p: table.data({1: [10 * p, 10 * p + 1], 2: pa.array([p, p], pa.int32())}, p) for p in (1, 2)}
    register(dipper, table.commit(*files.values()))
    gone = 10 * (part or 1)
    deletes = (
        table.position_deletes([(files[part]["file_path"], 0)], part)
        if kind == "position"
        else table.equality_deletes({1: [gone]}, part)
    )
    assert lose_race(dipper, "UPDATE t SET k = 9 WHERE id = 11", tmp_path / "t", lambda: table.commit(deletes)) == (
        "",
        keeps_files,
    )
    assert dipper.rows("SELECT id, k FROM t ORDER BY id") == [
        [str(n), "9" if n == 11 else "NULL"] for n in (10, 11, 20, 21) if n != gone
    ]


def test_racing_processes_lose_no_row_and_no_update(dipper, rounds):
    dipper.answers(TABLE.format("TBLPROPERTIES ('commit.manifest.min-count-to-merge'='4')"))
    turns = 5 * rounds
    scripts = ["UPDATE t SET v = v + 1 WHERE k = 1;" * turns] * 2
    scripts += [
        "".join(f"INSERT INTO t VALUES ({writer * 1000 + n}, 0, 2);" for n in range(turns)) for writer in (1, 2)
    ]
    for process in [dipper.start("-e", script) for script in scripts]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    table = opened(dipper)
    added = [(writer * 1000 + n, 0, 2) for writer in (1, 2) for n in range(turns)]
    assert sorted(rows_of(table)) == [(1, 2 * turns, 1), (2, 2 * turns, 1), OLD[2], *added]
    check_summary(table, table.current_snapshot())


APPLY = "APPLY CHANGES INTO t FROM (SELECT {} n, {} v, 1 k) KEYS (n) APPLY AS DELETE WHEN v = 5 SEQUENCE BY v STORED AS SCD TYPE 1"


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_any_step_leaves_the_rows_and_the_hidden_events_in_step(dipper, fault):
    """The statement deletes a key, which only a hidden event then keeps from coming back by a late one."""
    dipper.answers(f"{TABLE.format('')}; {APPLY.format(9, 5)}")
    folder, failures = dipper.home / "warehouse/t", 0
    for step in itertools.count(1):
        before = files_in(folder)
        done = dipper.with_fault(APPLY.format(1, 5), fault, step)
        assert done.returncode in (0, -signal.SIGKILL if fault == "kill" else 1), done.stderr
        rows = sorted(rows_of(opened(dipper)))
        if rows != OLD:
            break
        failures += 1
        if fault == "full":
            assert {name for name in files_in(folder) - before if not name.endswith(".json")} == set(), step
    assert failures > 5
    assert rows == OLD[1:]
    dipper.answers(f"{APPLY.format(1, 4)}; {APPLY.format(9, 4)}")
    assert sorted(rows_of(opened(dipper))) == OLD[1:]


@pytest.mark.long
def test_sparks_position_deletes_are_kept_dropped_and_raced(dipper, iceberg_spark):
    spark = iceberg_spark
    spark.sql(
        "CREATE TABLE db.t (n INT, k INT) USING iceberg PARTITIONED BY (k) TBLPROPERTIES ('write.delete.mode'='merge-on-read')",
        "INSERT INTO db.t SELECT /*+ COALESCE(1) */ id, id % 2 FROM range(10)",
        "DELETE FROM db.t WHERE n IN (0, 1)",
    )
    register(dipper, spark.metadata_location("db.t"))

    def winner():
        spark.sql("DELETE FROM db.t WHERE n = 2")
        return spark.metadata_location("db.t")

    assert lose_race(dipper, "UPDATE t SET n = 40 WHERE n = 4 AND k = 0", spark.warehouse / "db/t", winner) == (
        "",
        False,
    )
    location = metadata_location(dipper)
    assert sorted(spark.rows_at(location, "SELECT n FROM t")) == [(n,) for n in (3, 5, 6, 7, 8, 9, 40)]
    summary = static_table(location).current_snapshot().summary
    assert (summary["total-delete-files"], summary["total-position-deletes"]) == ("1", "1")
