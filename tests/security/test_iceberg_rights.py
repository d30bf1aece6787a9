"""Grants, masks and row filters on Iceberg tables, whose columns can change their names."""

import pytest

from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.iceberg import sql_catalog
from tests.helpers.serving import serve
from tests.iceberg.definitions import pointer, seen_by_peer

TABLE = f"""CREATE TABLE t PARTITIONED BY SPEC (card) STORED BY ICEBERG AS
              SELECT '{PLANTED}' card, 'open' note, 'north' region UNION ALL SELECT 'x', '{PLANTED}', 'south'"""
RULES = """ALTER TABLE t ALTER COLUMN card SET MASK mask(t.card); ALTER TABLE t SET ROW FILTER region IN (SELECT 'north');
           GRANT ALL ON t TO USER ann"""
SHOWN = [("xxxxxxxnnnn", "open", "north")]


@pytest.fixture
def connect(dipper):
    with serve(dipper, CHECKED) as server, sessions(server) as function:
        yield function


def change_elsewhere(dipper, folder, *changes):
    """PyIceberg changes the schema, and Dipper's catalog learns only the new metadata file."""
    table = sql_catalog(folder).register_table("default.t", pointer(dipper))
    for change in changes:
        with table.update_schema() as update:
            change(update)
    dipper.answers(f"ALTER TABLE t SET TBLPROPERTIES ('metadata_location'='{table.metadata_location}')")


def rename(old, new):
    return lambda update: update.rename_column(old, new)


def test_rules_follow_dippers_changes(dipper, connect):
    dipper.answers(
        f"{TABLE}; {RULES}; ALTER TABLE t RENAME COLUMN card TO pan; ALTER TABLE t CHANGE region area STRING"
    )
    ann = connect("ann")
    assert ann("SELECT pan, note, area FROM t") == SHOWN
    assert "Mask of pan" in str(dipper.rows("DESCRIBE FORMATTED t"))
    assert "needs it" in dipper.error("ALTER TABLE t DROP COLUMN area")
    assert "Permission denied" in denial(ann, "SHOW PARTITIONS t")
    assert "numRows" not in str(ann("SHOW TBLPROPERTIES t"))
    dipper.answers("ALTER TABLE t SET ROW FILTER EXISTS (SELECT 1 WHERE area = 'north')")
    assert "cannot follow `area`" in dipper.error("ALTER TABLE t RENAME COLUMN area TO zone")


def test_rules_follow_another_engines_swap_of_names(dipper, connect, tmp_path):
    dipper.answers(f"{TABLE.replace('PARTITIONED BY SPEC (card)', '')}; {RULES}; GRANT SELECT (note) ON t TO USER bea")
    first = seen_by_peer(dipper).current_snapshot().snapshot_id
    change_elsewhere(dipper, tmp_path, rename("card", "x"), rename("note", "card"), rename("x", "note"))
    ann, bea = connect("ann"), connect("bea")
    assert ann("SELECT note, card, region FROM t") == SHOWN
    assert bea("SELECT card FROM t") == [("open",)]
    assert "Permission denied" in denial(bea, "SELECT note FROM t")
    assert ann(f"SELECT * FROM t FOR SYSTEM_VERSION AS OF {first}") == SHOWN

    dipper.answers("ALTER TABLE t ALTER COLUMN card SET MASK 'too'; REVOKE SELECT (card) ON t FROM USER bea")
    assert ann("SELECT note, card FROM t") == [("xxxxxxxnnnn", "too")]
    assert "Permission denied" in denial(bea, "SELECT card FROM t")


def test_rules_that_cannot_follow_refuse_the_reader(dipper, connect, tmp_path):
    dipper.answers(
        f"""CREATE TABLE t STORED BY ICEBERG AS SELECT named_struct('pin', '{PLANTED}', 'tag', 'open') s, 'x' card, 1 n;
            ALTER TABLE t ALTER COLUMN s SET MASK named_struct('pin', 'hidden', 'tag', s.tag);
            ALTER TABLE t ALTER COLUMN card SET MASK NULL; GRANT SELECT ON t TO USER ann"""
    )
    ann = connect("ann")
    change_elsewhere(dipper, tmp_path / "1", rename("s.pin", "x"), rename("s.tag", "pin"), rename("s.x", "tag"))
    assert "set a mask or a row filter again" in denial(ann, "SELECT s FROM t")
    dipper.answers("ALTER TABLE t ALTER COLUMN s SET MASK NULL")
    change_elsewhere(dipper, tmp_path / "2", lambda update: update.delete_column("card"))
    assert "the column is gone" in denial(ann, "SELECT n FROM t")
    dipper.answers("ALTER TABLE t ADD COLUMNS (card STRING); INSERT INTO t (card) VALUES ('new')")
    assert ann("SELECT count(card) FROM t") == [(0,)]


def test_column_grant_does_not_pass_to_a_later_column(dipper, connect):
    dipper.answers(
        f"{TABLE}; GRANT SELECT (note, region) ON t TO USER ann; ALTER TABLE t DROP COLUMN note; ALTER TABLE t ADD COLUMNS (note INT)"
    )
    assert "Permission denied" in denial(connect("ann"), "SELECT note FROM t")


def test_naming_files_needs_an_administrator(dipper, connect, tmp_path):
    dipper.answers(f"{TABLE}; GRANT SELECT, INSERT ON t TO USER ann")
    ann = connect("ann")
    ann("CREATE TABLE mine STORED BY ICEBERG AS SELECT 1 n; ALTER TABLE mine SET TBLPROPERTIES ('a'='1')")
    new = "CREATE TABLE u (n INT) STORED BY ICEBERG"
    for statement in [
        f"{new} LOCATION '{tmp_path}/u'",
        *(
            f"{start} TBLPROPERTIES ('{key}'='{value}')"
            for start in (new, "ALTER TABLE mine SET")
            for key, value in {
                "metadata_location": pointer(dipper),
                "write.data.path": tmp_path,
                "write.metadata.path": tmp_path,
                "write.object-storage.path": tmp_path,
            }.items()
        ),
        "ALTER TABLE t EXECUTE ROLLBACK(1)",
        "ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1",
        "ALTER TABLE t SET PARTITION SPEC (note)",
        "ALTER TABLE t DROP COLUMN note",
        "OPTIMIZE TABLE t REWRITE DATA",
    ]:
        assert "Permission denied" in denial(ann, statement), statement


def test_covered_user_finds_no_way_round_without_grants(dipper, tmp_path):
    away = f"STORED BY ICEBERG TBLPROPERTIES ('write.data.path'='{tmp_path}/away')"
    dipper.answers(f"{TABLE.replace('STORED BY ICEBERG', away)}; {RULES}")
    with serve(dipper) as server, sessions(server) as connect:
        ann = connect("ann")
        assert ann("CREATE TABLE mine STORED BY ICEBERG AS SELECT * FROM t; SELECT * FROM mine") == SHOWN
        for statement in [
            f"CREATE TABLE u STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{pointer(dipper)}')",
            f"CREATE EXTERNAL TABLE u (card STRING) STORED AS PARQUET LOCATION '{tmp_path}/away'",
            f"CREATE EXTERNAL TABLE u (line STRING) LOCATION '{dipper.home}/warehouse/t/metadata'",
            f"ALTER TABLE mine SET TBLPROPERTIES ('write.metadata.path'='{dipper.home}/warehouse/t')",
            "ALTER TABLE t RENAME COLUMN card TO pan",
        ]:
            assert "Permission denied" in denial(ann, statement), statement
