"""Pipes into Iceberg tables: where the position lives, and how the table stays healthy."""

import contextlib
import datetime
import itertools
import json
import shutil

import pytest

from devtools.lake.metastore import Metastore
from tests.helpers.crashes import kill_runs
from tests.helpers.guarding import CHECKED, denial, sessions
from tests.helpers.harness import producer, recreate, send
from tests.helpers.iceberg import rows_of, sql_catalog
from tests.helpers.iceberg_files import commit_as_peer, metadata_location, needed_files, peer_table, stored_files
from tests.helpers.serving import serve
from tests.helpers.stores import HdfsPlace, S3Place

PIPE = "CREATE PIPE p {} PROPERTIES ('dipper.pipe.step.offsets'='{}') AS INSERT INTO lake SELECT n FROM t"
FORGETFUL = "TBLPROPERTIES ('history.expire.max-snapshot-age-ms'='0', 'write.metadata.previous-versions-max'='5')"


def lake(rest=""):
    return f"CREATE TABLE lake (n INT) STORED BY ICEBERG {rest}"


def numbered(*limits):
    return [{"n": n} for n in range(*limits)]


def copied(dipper):
    return sorted(n for (n,) in rows_of(peer_table(dipper, "lake")))


def snapshot_ids(dipper):
    return [snapshot.snapshot_id for snapshot in peer_table(dipper, "lake").snapshots()]


def test_each_step_is_a_snapshot_that_holds_the_position(dipper, kafka, table):
    topic = table("n INT", numbered(5))
    dipper.answers(f"{lake()}; {PIPE.format('', 2)}; RUN PIPE p")
    peer = peer_table(dipper, "lake")
    [key] = [key for key in peer.properties if key.startswith("dipper.pipe.position.default.p.")]
    positions = [json.loads(snapshot.summary[key]) for snapshot in peer.snapshots()]
    assert [(each["format"], each["offsets"], each["rows"]) for each in positions] == [(1, [n], n) for n in (2, 4, 5)]
    send(producer(kafka), topic, numbered(5, 7))
    assert dipper.rows("SELECT count(*), sum(n) FROM pipe_rows('p')") == [["7", "21"]]
    assert dipper.rows("SHOW PIPES")[0][5:7] == ["0 = 5", "2"]
    assert copied(dipper) == list(range(5))


def test_a_lost_home_goes_on_where_it_was_whatever_start_at_says(dipper, kafka, table, tmp_path):
    topic = table("n INT", numbered(3))
    external = lake(f"LOCATION '{tmp_path}/lake'").replace("CREATE", "CREATE EXTERNAL")
    dipper.answers(f"{external}; {PIPE.format('START AT LATEST', 9)}")
    for end in 5, 7:
        location = metadata_location(dipper, "lake")
        shutil.rmtree(dipper.home)
        send(producer(kafka), topic, numbered(end - 2, end))
        table("n INT", topic)
        again = f"CREATE EXTERNAL TABLE lake STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{location}')"
        done = dipper.call("-e", f"{again}; {PIPE.format('START AT LATEST', 9)}; RUN PIPE p")
        assert f"goes on from the position that `lake` holds for it (0 = {end - 2})" in done.stderr
        assert copied(dipper) == list(range(3, end))


def test_the_position_outlives_another_engines_rewrite_and_expiry(dipper, kafka, table, tmp_path):
    topic = table("n INT", numbered(4))
    dipper.answers(f"{lake()}; {PIPE.format('', 2)}; RUN PIPE p; DROP PIPE p")
    own = snapshot_ids(dipper)

    def rewrite(peer):
        peer.overwrite(peer.scan().to_arrow())
        peer.maintenance.expire_snapshots().older_than(datetime.datetime(2200, 1, 1, tzinfo=datetime.UTC)).commit()

    commit_as_peer(dipper, "lake", sql_catalog(tmp_path / "peer"), rewrite)
    assert not set(own) & set(snapshot_ids(dipper))
    send(producer(kafka), topic, numbered(4, 6))
    dipper.answers(f"{PIPE.format('', 2)}; RUN PIPE p")
    assert copied(dipper) == list(range(6))


def test_a_rollback_takes_the_position_back_with_the_rows(dipper, table):
    table("n INT", numbered(6))
    dipper.answers(f"{lake()}; INSERT INTO lake VALUES (-1); {PIPE.format('', 2)}; RUN PIPE p")
    before, first, *_ = snapshot_ids(dipper)
    for snapshot, lag in (first, "4"), (before, "6"):
        dipper.answers(f"ALTER TABLE lake EXECUTE ROLLBACK({snapshot}); INSERT INTO lake SELECT -2 WHERE false")
        assert dipper.rows("SHOW PIPES")[0][6] == lag
        assert dipper.value("SELECT count(*) FROM pipe_rows('p')") == "7"
        assert "was rolled back" in dipper.call("-e", "RUN PIPE p").stderr
        assert copied(dipper) == list(range(-1, 6))


def test_a_rollback_to_an_unknown_position_stops_the_pipe(dipper, kafka, table):
    topic = table("n INT", numbered(2))
    dipper.answers(f"{lake()}; {PIPE.format('', 9)}; RUN PIPE p; INSERT INTO lake VALUES (-1)")
    send(producer(kafka), topic, numbered(2, 4))
    dipper.answers("RUN PIPE p")
    first, other, _ = snapshot_ids(dipper)
    dipper.answers(f"ALTER TABLE lake EXECUTE EXPIRE_SNAPSHOTS('{first}'); ALTER TABLE lake EXECUTE ROLLBACK({other})")
    for statement in "RUN PIPE p", "SELECT * FROM pipe_rows('p')":
        assert "before the rollback it was at OFFSETS (0 = 4)" in dipper.error(statement)
    dipper.answers("ALTER PIPE p MOVE TO OFFSETS (0 = 2); RUN PIPE p")
    assert copied(dipper) == list(range(-1, 4))


def test_a_recreated_topic_or_table_stops_the_pipe_until_it_is_moved(dipper, kafka, table):
    topic = table("n INT", numbered(2))
    dipper.answers(f"{lake()}; {PIPE.format('', 9)}; RUN PIPE p")
    recreate(kafka, topic)
    send(producer(kafka), topic, numbered(2, 5))
    assert "was recreated" in dipper.error("RUN PIPE p")
    dipper.answers("ALTER PIPE p MOVE TO EARLIEST; RUN PIPE p")
    assert copied(dipper) == list(range(5))
    held = {key: value for key, value in peer_table(dipper, "lake").properties.items() if key.startswith("dipper.pipe")}
    properties = ", ".join(f"'{key}'='{value}'" for key, value in held.items())
    assert "dropped or replaced" in dipper.error(
        f"DROP TABLE lake; {lake(f'TBLPROPERTIES ({properties})')}; RUN PIPE p"
    )
    dipper.answers("ALTER PIPE p MOVE TO EARLIEST; RUN PIPE p")
    assert copied(dipper) == [2, 3, 4]


@pytest.mark.parametrize(("value", "message"), [("{}", "is no pipe's position"), ('{"format":2}', "a later format")])
def test_a_position_that_cannot_be_read_is_an_error(dipper, table, value, message):
    table("n INT", numbered(1))
    dipper.answers(f"{lake()}; {PIPE.format('', 9)}; RUN PIPE p")
    [key] = [key for key in peer_table(dipper, "lake").properties if key.startswith("dipper.pipe")]
    assert message in dipper.error(f"ALTER TABLE lake SET TBLPROPERTIES ('{key}'='{value}'); RUN PIPE p")


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_every_step_leaves_good_and_bad_records_once(dipper, kafka, table, fault):
    topic = table("n INT", [])
    dipper.answers(
        f"{lake()}; {PIPE.format('', 9)}; ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table'='bad')"
    )
    dipper.answers("ALTER PIPE p SET PROPERTIES ('dipper.pipe.compact'='false')")
    client = producer(kafka)
    counts = "SELECT count(*), count(DISTINCT n) FROM {} UNION ALL SELECT count(*), count(DISTINCT `__offset`) FROM bad"
    for step in itertools.count(1):
        send(client, topic, [{"n": step}, b"{"])
        done = dipper.with_fault("RUN PIPE p", fault, step)
        fresh, after = dipper.answers(f"SELECT count(*) FROM pipe_rows('p'); RUN PIPE p; {counts.format('lake')}")
        assert (fresh.rows, after.rows) == ([[str(step)]], [[str(step)] * 2] * 2)
        if done.returncode == 0 and "space" not in done.stderr:
            break
    assert step > 10
    dipper.answers("ALTER PIPE p MOVE TO OFFSETS (0 = 2); RUN PIPE p")
    assert dipper.rows(counts.format("lake")) == [[str(2 * step - 1), str(step)]] * 2


def test_changes_are_applied_with_their_position(dipper, kafka, table):
    topic = table("id INT, v STRING, seq INT", [{"id": n % 3, "v": f"v{n}", "seq": n} for n in range(24)])
    pipe = """CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='2') AS
              APPLY CHANGES INTO lake FROM (SELECT id, v, seq FROM t) KEYS (id) APPLY AS DELETE WHEN v IS NULL
              SEQUENCE BY seq STORED AS SCD TYPE 1"""
    dipper.answers(f"CREATE TABLE lake (id INT, v STRING, seq INT) STORED BY ICEBERG {FORGETFUL}; {pipe}; RUN PIPE p")
    send(
        producer(kafka),
        topic,
        [{"id": 0, "seq": 30}, {"id": 1, "v": "late", "seq": 1}, {"id": 0, "v": "late", "seq": 29}],
    )
    assert dipper.rows(f"DROP PIPE p; {pipe}; RUN PIPE p")[0][:3] == ["0", "0", "1"]
    assert sorted(rows_of(peer_table(dipper, "lake"))) == [(1, "v22", 22), (2, "v23", 23)]


def test_changes_are_applied_again_after_a_rollback(dipper, table):
    table("id INT, v STRING, seq INT", [{"id": n % 2, "v": None if n == 4 else f"v{n}", "seq": n} for n in range(6)])
    dipper.answers("""CREATE TABLE lake (id INT, v STRING, seq INT) STORED BY ICEBERG;
                      CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='2') AS APPLY CHANGES INTO lake
                      FROM (SELECT id, v, seq FROM t) KEYS (id) APPLY AS DELETE WHEN v IS NULL SEQUENCE BY seq
                      STORED AS SCD TYPE 1; RUN PIPE p""")
    dipper.answers(f"ALTER TABLE lake EXECUTE ROLLBACK({snapshot_ids(dipper)[0]}); RUN PIPE p")
    assert rows_of(peer_table(dipper, "lake")) == [(1, "v5", 5)]


def test_a_pipe_merges_files_and_leaves_only_what_its_snapshots_need(dipper, table):
    table("n INT", numbered(240))
    dipper.answers(f"CREATE TABLE lake (n INT) PARTITIONED BY SPEC (bucket(2, n)) STORED BY ICEBERG {FORGETFUL}")
    dipper.answers(PIPE.format("", 4))
    for step in itertools.count(1):
        dipper.with_fault("RUN PIPE p", "kill", step)
        if strays := list(dipper.home.glob("warehouse/lake/data/*/*.parquet")):
            break
    assert dipper.call("-e", "RUN PIPE p").stderr == ""
    peer = peer_table(dipper, "lake")
    assert copied(dipper) == list(range(240))
    assert len(list(peer.scan().plan_files())) <= 2 * 9
    assert len(peer.snapshots()) <= 9
    assert not any(path.exists() for path in strays)
    assert stored_files(peer) == needed_files(peer)
    assert len(list(dipper.home.glob("warehouse/lake/metadata/*.json"))) == 6


def test_a_pipe_deletes_nothing_without_gc_and_can_be_told_not_to_merge(dipper, table):
    table("n INT", numbered(20))
    dipper.answers(
        f"{lake(FORGETFUL)}; ALTER TABLE lake SET TBLPROPERTIES ('gc.enabled'='false'); {PIPE.format('', 1)}"
    )
    dipper.answers("ALTER PIPE p SET PROPERTIES ('dipper.pipe.compact'='false'); RUN PIPE p")
    assert [snapshot.summary.operation.value for snapshot in peer_table(dipper, "lake").snapshots()] == ["append"] * 20
    assert len(list(dipper.home.glob("warehouse/lake/metadata/*.json"))) == 22


def test_a_table_on_s3_is_kept_healthy_too(dipper, table, s3):
    table("n INT", numbered(20))
    place = S3Place(dipper, s3)
    place.dipper.answers(f"{lake(FORGETFUL)}; {PIPE.format('', 1)}; RUN PIPE p")
    assert place.dipper.rows("SELECT count(*), sum(n) FROM lake") == [["20", "190"]]
    files = list(place.copy("lake/data").glob("*.parquet"))
    assert len(files) == int(place.dipper.value("SELECT count(*) FROM default.lake.files")) < 9


@pytest.mark.long
@pytest.mark.parametrize("where", ["hdfs", "metastore", "spark"])
def test_a_pipe_goes_on_after_it_is_made_again_anywhere(dipper, kafka, table, request, tmp_path, where):
    topic = table("n INT", numbered(20))
    with contextlib.ExitStack() as stack:
        if where == "hdfs":
            dipper = HdfsPlace(dipper, request.getfixturevalue("hdfs")).dipper
        elif where == "metastore":
            definition = "\n".join(line for [line] in dipper.rows("SHOW CREATE TABLE t"))
            dipper = dipper.given(stack.enter_context(Metastore(tmp_path / "hive", 2)).settings)
            dipper.answers(definition)
        else:
            spark = request.getfixturevalue("spark")
            on_workers = {"hive.execution.engine": "spark", "dipper.spark.small.rows": 0}
            dipper = dipper.given(spark.settings | on_workers, **spark.environment)
        pipe = PIPE.format("", 2)
        dipper.answers(f"{lake(FORGETFUL)}; {pipe}; RUN PIPE p; DROP PIPE p")
        send(producer(kafka), topic, numbered(20, 25))
        assert dipper.rows(f"{pipe}; RUN PIPE p; SELECT n FROM lake ORDER BY n") == [[str(n)] for n in range(25)]


def test_a_pipe_into_iceberg_has_only_its_owners_rights(dipper, table, kafka):
    topic = table("n INT", numbered(2))
    dipper.answers(f"{lake()}; GRANT SELECT ON t TO USER ann; ALTER TABLE t ALTER COLUMN n SET MASK 7")
    with serve(dipper, CHECKED | {"kafka.bootstrap.servers": kafka.servers}) as server, sessions(server) as connect:
        ann, boss = connect("ann"), connect("boss")
        assert "[INSERT]" in denial(ann, PIPE.format("", 9))
        boss("GRANT INSERT ON lake TO USER ann")
        ann(f"{PIPE.format('', 9)}; RUN PIPE p")
        assert copied(dipper) == [7, 7]
        assert "Permission denied" in denial(ann, f"CREATE PIPE q AS INSERT INTO lake SELECT * FROM kafka.{topic}")
        for statement in "OPTIMIZE TABLE lake REWRITE DATA", "ALTER TABLE lake EXECUTE EXPIRE_SNAPSHOTS":
            assert "Permission denied" in denial(ann, statement)


def test_killed_runs_leave_each_record_once(dipper, kafka, new_topic, table):
    source = table("n INT", new_topic(partitions=3))
    dipper.answers(f"{lake(FORGETFUL)}; {PIPE.format('', 150)}")
    kill_runs(dipper, kafka, source, lambda: copied(dipper), 8)
