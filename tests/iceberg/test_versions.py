"""Time travel, and the tables that describe a table."""

import datetime as dt
import math
from decimal import Decimal

import pytest

from devtools.iceberg.spec_table import column
from tests.helpers.iceberg import sql_catalog
from tests.helpers.peers import pa
from tests.iceberg.written import Written, define, pyiceberg, values_of


@pytest.fixture
def travelled(dipper, tmp_path):
    """Snapshot n was made n seconds into 1970. The third was rolled back a second later."""
    table = Written(tmp_path / "t", [column(1, "n", "long"), column(2, "old", "string")])
    table.commit(table.data({1: [1], 2: ["one"]}))
    table.schemas.append([column(1, "number", "long"), column(3, "old", "long")])
    table.commit(table.data({1: [2], 3: [20]}))
    table.commit(table.data({1: [3], 3: [30]}))
    refs = {"main": (2, "branch"), "Audit": (1, "branch"), "first": (1, "tag"), "3": (1, "tag")}
    changes = {
        "current-snapshot-id": 2,
        "last-updated-ms": 4000,
        "refs": {name: {"snapshot-id": number, "type": kind} for name, (number, kind) in refs.items()},
        "snapshot-log": [{"snapshot-id": each, "timestamp-ms": (n + 1) * 1000} for n, each in enumerate([1, 2, 3, 2])],
    }
    dipper.answers(define(table.write_metadata(**changes)))
    return dipper


def test_each_way_to_name_a_version(travelled):
    first, second = (["x.n", "x.old"], [["1", "one"]]), (["x.number", "x.old"], [["1", "NULL"], ["2", "20"]])
    third = second[0], [*second[1], ["3", "30"]]
    wanted = {
        "VERSION AS OF 1": first,
        "VERSION AS OF 3": third,
        "VERSION AS OF '2'": second,
        "VERSION AS OF '3'": first,
        "VERSION AS OF 'first'": first,
        "VERSION AS OF 'Audit'": (second[0], second[1][:1]),
        "VERSION AS OF 'main'": second,
        "TIME AS OF '1970-01-01 00:00:01'": first,
        "TIME AS OF TIMESTAMP '1970-01-01 00:00:01.999999'": first,
        "TIME AS OF '1970-01-01 00:00:03.5'": third,
        "TIME AS OF DATE '1970-01-02'": second,
        "TIME AS OF current_timestamp - INTERVAL 1 DAY": second,
    }
    answers = travelled.answers("".join(f"SELECT * FROM t FOR SYSTEM_{clause} x ORDER BY 1;" for clause in wanted))
    assert {clause: (each.headings, each.rows) for clause, each in zip(wanted, answers, strict=True)} == wanted
    zoned = travelled.given({"hive.local.time.zone": "Asia/Tokyo"})
    assert zoned.value("SELECT count(*) FROM t FOR SYSTEM_TIME AS OF '1970-01-01 09:00:03'") == "3"
    assert travelled.rows("""CREATE VIEW v AS SELECT * FROM t FOR SYSTEM_VERSION AS OF 3;
                             SELECT number FROM v EXCEPT SELECT number FROM t""") == [["3"]]


def test_versions_that_cannot_be_read(travelled):
    travelled.answers("CREATE TABLE folder (n INT); CREATE VIEW v AS SELECT * FROM t")
    for source, message in {
        "t FOR SYSTEM_VERSION AS OF 9": "`t` has no snapshot 9",
        "t FOR SYSTEM_VERSION AS OF 'audit'": 'has no branch or tag "audit"',
        "t FOR SYSTEM_VERSION AS OF NULL": "needs a snapshot's id",
        "t FOR SYSTEM_TIME AS OF '1970-01-01 00:00:00.999'": "has no snapshot from 1970-01-01 00:00:00.999",
        "t FOR SYSTEM_TIME AS OF 'soon'": "needs a time",
        "t FOR SYSTEM_VERSION AS OF rand()": "only a constant",
        "folder FOR SYSTEM_VERSION AS OF 1": "needs an Iceberg table",
        "v FOR SYSTEM_TIME AS OF '2031-01-01'": "needs an Iceberg table",
        "default.folder.files": "needs an Iceberg table",
        "default.t.manifests": "lacks Iceberg's metadata table `manifests`",
        "t.files": "needs the database too: default.t.files",
        "default.nothing.files": "there is no table `nothing`",
        "default.t.history FOR SYSTEM_VERSION AS OF 1": "takes no AS OF",
    }.items():
        assert message in travelled.error(f"SELECT * FROM {source}"), source


def test_history_after_a_rollback(travelled):
    history, refs, files = travelled.answers("""SELECT * FROM default.t.history; SELECT name, type FROM default.t.refs;
        SELECT count(*) FROM default.t.files FOR SYSTEM_VERSION AS OF 3""")
    assert history.rows == [
        ["1970-01-01 00:00:01.0 UTC", "1", "NULL", "true"],
        ["1970-01-01 00:00:02.0 UTC", "2", "1", "true"],
        ["1970-01-01 00:00:03.0 UTC", "3", "2", "false"],
        ["1970-01-01 00:00:04.0 UTC", "2", "1", "true"],
    ]
    assert refs.rows == [["3", "TAG"], ["Audit", "BRANCH"], ["first", "TAG"], ["main", "BRANCH"]]
    assert files.rows == [["3"]]


def comparable(value):
    if isinstance(value, dt.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in sorted(value.items())}
    return dict(sorted(value)) if isinstance(value, list) and all(type(item) is tuple for item in value) else value


def test_metadata_tables_against_pyicebergs(dipper, tmp_path):
    rows = {
        "ts": pa.array([dt.datetime(1969, 12, 31, 23), dt.datetime(2031, 4, 9, 7), None], pa.timestamp("us", "UTC")),
        "s": ['a "b"\n', None, "é" * 20],
        "x": [-math.inf, 1.5, 2.5],
        "m": pa.array([Decimal("-1.25"), None, None], pa.decimal128(20, 2)),
        "raw": [b"\xff\0", b"", None],
    }
    table = sql_catalog(tmp_path / "peer").create_table("default.t", pa.table(rows).schema)
    listings = ["snapshots", "history", "refs", "files", "partitions"]
    empty = "".join(f"SELECT * FROM default.t.{name};" for name in listings)
    assert [each.rows for each in dipper.answers(define(table.metadata_location) + empty)] == [[]] * 5
    with table.update_spec() as update:
        update.add_field("ts", pyiceberg("transforms").DayTransform(), "day").add_identity("s")
    table.append(pa.table(rows))
    table.append(pa.table(rows))
    table.delete("x = 1.5")
    dipper.answers(define(table.metadata_location))
    for name in listings:
        theirs = getattr(table.inspect, name)()
        headings = [row[0].strip() for row in dipper.rows(f"DESCRIBE default.t.{name}")]
        assert [each for each in headings if each in theirs.column_names] == theirs.column_names
        ours = values_of(
            dipper, f"SELECT {', '.join(f'`{each}`' for each in theirs.column_names)} FROM default.t.{name}"
        )
        wanted = [tuple(row.values()) for row in theirs.to_pylist()]
        assert sorted((tuple(map(comparable, row)) for row in ours), key=lambda row: repr(row[:2])) == sorted(
            (tuple(map(comparable, row)) for row in wanted), key=lambda row: repr(row[:2])
        )
