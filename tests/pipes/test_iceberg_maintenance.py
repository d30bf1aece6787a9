"""OPTIMIZE TABLE and EXPIRE_SNAPSHOTS, checked with PyIceberg."""

import datetime
import random

import pytest

from tests.helpers.iceberg import rows_of, sql_catalog
from tests.helpers.iceberg_files import commit_as_peer, local_path, needed_files, peer_table, stored_files
from tests.helpers.peers import pa, pq, write_parquet
from tests.helpers.spark_iceberg import IcebergSpark

EXPIRE = "ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS"
ALL_PAST = f"{EXPIRE}('2200-01-01 00:00:00')"


def fill(dipper, count, spec="", properties=""):
    inserts = "".join(f"INSERT INTO t VALUES ({n}, {n % 2});" for n in range(count))
    dipper.answers(f"CREATE TABLE t (n INT, k INT) {spec} STORED BY ICEBERG {properties}; {inserts}")
    return peer_table(dipper, "t").snapshots()


def live_files(dipper):
    return [task.file for task in peer_table(dipper, "t").scan().plan_files()]


def ids_left(dipper):
    return [snapshot.snapshot_id for snapshot in peer_table(dipper, "t").snapshots()]


def test_optimize_merges_each_partition_and_changes_no_row(dipper):
    fill(dipper, 6, "PARTITIONED BY SPEC (k)")
    assert dipper.rows("OPTIMIZE TABLE t REWRITE DATA WHERE k = 1") == [["3", "0"]]
    assert sorted((file.partition[0], file.record_count) for file in live_files(dipper)) == [(0, 1)] * 3 + [(1, 3)]
    assert dipper.rows("ALTER TABLE t PARTITION (k = 0) COMPACT 'major'") == [["3", "0"]]
    assert dipper.rows("OPTIMIZE TABLE t REWRITE DATA") == [["0", "0"]]
    peer = peer_table(dipper, "t")
    assert [snapshot.summary.operation.value for snapshot in peer.snapshots()] == ["append"] * 6 + ["replace"] * 2
    assert sorted(rows_of(peer)) == [(n, n % 2) for n in range(6)]


def test_optimize_moves_rows_to_the_current_spec_and_sorts_them(dipper):
    fill(dipper, 6)
    dipper.answers("ALTER TABLE t SET PARTITION SPEC (k); OPTIMIZE TABLE t REWRITE DATA ORDER BY n DESC")
    files = {file.partition[0]: pq.ParquetFile(local_path(file.file_path)).read() for file in live_files(dipper)}
    assert {k: rows["n"].to_pylist() for k, rows in files.items()} == {0: [4, 2, 0], 1: [5, 3, 1]}


def test_each_form_of_expiry(dipper):
    snapshots = fill(dipper, 8)
    ids = [snapshot.snapshot_id for snapshot in snapshots]
    moments = [datetime.datetime.fromtimestamp(each.timestamp_ms / 1000, datetime.UTC) for each in snapshots]
    times = [f"'{moment:%F %T.%f}'" for moment in moments]
    assert dipper.rows(EXPIRE) == [["0", "0"]]
    assert "max-snapshot-age-ms stay" in dipper.call("-e", f"{EXPIRE} RETAIN LAST 2").stderr
    for clause, gone in [
        (f"({times[1]})", [0]),
        (f"('{ids[1]}, {ids[2]}')", [1, 2]),
        (f" BETWEEN {times[3]} AND {times[4]}", [3, 4]),
        ("(current_timestamp) RETAIN LAST 2", [5]),
    ]:
        assert dipper.rows(EXPIRE + clause) == [[str(len(gone))] * 2]
        assert ids_left(dipper) == ids[gone[-1] + 1 :]
    assert 'the branch "main" points at it' in dipper.error(f"{EXPIRE}({ids[-1]})")
    assert f"no snapshot {ids[0]}" in dipper.error(f"{EXPIRE}('{ids[0]}')")
    assert "needs a time" in dipper.error(f"{EXPIRE}('soon')")
    dipper.answers(f"ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms'='0'); {EXPIRE}")
    assert (ids_left(dipper), len(rows_of(peer_table(dipper, "t")))) == (ids[-1:], 8)


def test_gc_enabled_false_refuses_expiry(dipper):
    fill(dipper, 2, properties="TBLPROPERTIES ('gc.enabled'='false')")
    assert "gc.enabled is false" in dipper.error(ALL_PAST)
    assert len(ids_left(dipper)) == 2


def test_random_histories_keep_exactly_what_branches_and_tags_need(dipper, tmp_path, rounds):
    chance = random.Random(5)
    catalog = sql_catalog(tmp_path / "peer")
    fill(dipper, 2, "PARTITIONED BY SPEC (k)")
    kept = {}
    for turn in range(3 * rounds):
        changes = [f"INSERT INTO t VALUES ({turn}, 0), ({turn}, 1)", f"INSERT OVERWRITE TABLE t VALUES ({turn}, 1)"] * 2
        changes += [f"DELETE FROM t WHERE n = {chance.randint(0, turn)}", "OPTIMIZE TABLE t REWRITE DATA"]
        dipper.answers(";".join(chance.sample(changes, 5)))
        chosen = chance.choice(ids_left(dipper))
        kept[chosen] = sorted(rows_of(peer_table(dipper, "t"), snapshot_id=chosen))

        def name_it(peer, turn=turn, chosen=chosen):
            manager = peer.manage_snapshots()
            (manager.create_tag if turn % 2 else manager.create_branch)(chosen, f"ref{turn}").commit()

        commit_as_peer(dipper, "t", catalog, name_it)
        dipper.answers(ALL_PAST)
        peer = peer_table(dipper, "t")
        assert set(ids_left(dipper)) == {ref.snapshot_id for ref in peer.refs().values()}
        assert stored_files(peer) == needed_files(peer)
    assert {each: sorted(rows_of(peer, snapshot_id=each)) for each in kept} == kept


def test_a_ref_keeps_its_own_limits(dipper, tmp_path):
    ids = [snapshot.snapshot_id for snapshot in fill(dipper, 5)]

    def name_them(peer):
        peer.manage_snapshots().create_tag(ids[0], "old", max_ref_age_ms=1).commit()
        peer.manage_snapshots().create_branch(ids[3], "deep", min_snapshots_to_keep=2).commit()

    commit_as_peer(dipper, "t", sql_catalog(tmp_path / "peer"), name_them)
    dipper.answers(ALL_PAST)
    assert (ids_left(dipper), sorted(peer_table(dipper, "t").refs())) == (ids[2:], ["deep", "main"])


def test_expiry_spares_files_outside_the_table_and_files_that_came_back(dipper, tmp_path):
    fill(dipper, 1)
    columns = {"n": pa.array([7], pa.int32()), "k": pa.array([7], pa.int32())}
    folder = dipper.home / "warehouse/t"
    outside, linked = (write_parquet(tmp_path / f"elsewhere/{name}.parquet", columns) for name in "ab")
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    back, gone = (write_parquet(folder / f"data/{name}.parquet", columns) for name in ("back", "gone"))

    def come_and_go(peer):
        peer.add_files([str(outside), str(folder / "link/b.parquet"), str(back), str(gone)])
        peer.delete("n = 7")
        peer.add_files([f"file://{back}"])

    commit_as_peer(dipper, "t", sql_catalog(tmp_path / "peer"), come_and_go)
    dipper.answers(ALL_PAST)
    assert [path.exists() for path in (outside, linked, back, gone)] == [True, True, True, False]


def test_expiry_deletes_nothing_if_a_manifest_that_stays_is_damaged(dipper):
    fill(dipper, 2)
    dipper.answers("OPTIMIZE TABLE t REWRITE DATA")
    peer = peer_table(dipper, "t")
    before = stored_files(peer)
    damaged = local_path(peer.current_snapshot().manifests(peer.io)[0].manifest_path)
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert damaged.name in dipper.error(ALL_PAST)
    assert stored_files(peer) == before


@pytest.mark.long
def test_optimize_applies_sparks_deletes_and_drops_their_files(dipper, tmp_path):
    with IcebergSpark(tmp_path / "spark") as spark:
        spark.sql(
            """CREATE TABLE db.t (n BIGINT, k BIGINT) USING iceberg PARTITIONED BY (k)
               TBLPROPERTIES ('write.delete.mode'='merge-on-read', 'write.delete.granularity'='partition')""",
            "INSERT INTO db.t SELECT id, id % 2 FROM range(50)",
            "INSERT INTO db.t SELECT id, id % 2 FROM range(50, 100)",
            "DELETE FROM db.t WHERE n % 3 = 0",
        )
        location = spark.metadata_location("db.t")
        dipper.answers(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{location}')")
        expected = [(n, n % 2) for n in range(100) if n % 3]
        for clause, counts in ("WHERE n < 10", ["2", "0"]), ("", ["4", "2"]):
            assert dipper.rows(f"OPTIMIZE TABLE t REWRITE DATA {clause}") == [counts]
            dipper.answers(ALL_PAST)
            assert sorted(spark.rows_at(peer_table(dipper, "t").metadata_location)) == expected
    assert len(list(spark.warehouse.glob("db/t/data/*/*.parquet"))) == 2
