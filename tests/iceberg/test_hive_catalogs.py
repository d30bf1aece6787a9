"""Iceberg tables in Hive's metastore, and in Dipper as a metastore, shared with other engines' Hive catalogs."""

import contextlib
import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from devtools.lake.metastore import Metastore
from devtools.lake.proxy import ThriftProxy
from devtools.loopback import free_ports
from tests.helpers.harness import Dipper, files_in
from tests.helpers.iceberg import pyiceberg, rows_of
from tests.helpers.metastores import objects, thrift_client
from tests.helpers.peers import pa
from tests.helpers.serving import serve
from tests.helpers.spark_iceberg import IcebergSpark
from tests.iceberg.definitions import peer_rows, pointer, properties, seen_by_peer

DATABASES = (f"d{number}" for number in itertools.count())
NUMBERS = pa.schema([("n", pa.int64())])
PLAIN = "CREATE TABLE t (n BIGINT) STORED BY ICEBERG"
HASTY = {"hive.metastore.client.connect.retry.delay": "1ms"}


@pytest.fixture(scope="module")
def catalogs(request, tmp_path_factory):
    """Starts `port` or a version of Hive when it is first asked for. Gives a Dipper that uses it, and its port."""
    running = {}
    with contextlib.ExitStack() as stack:

        def get(kind):
            if kind not in running:
                folder = tmp_path_factory.mktemp("catalog")
                dipper = Dipper(request.config.getoption("dipper"), folder / "home")
                if kind == "port":
                    [port] = free_ports(1)
                    stack.enter_context(serve(dipper, {"dipper.server.metastore.port": port}))
                    running[kind] = dipper, port
                else:
                    metastore = stack.enter_context(Metastore(folder, kind))
                    running[kind] = dipper.given(metastore.settings), metastore.port
            return running[kind]

        yield get


class Shared:
    """A new database, as Dipper and PyIceberg use it."""

    def __init__(self, dipper, port):
        self.database, self.port = next(DATABASES), port
        dipper.answers(f"CREATE DATABASE {self.database}")
        self.dipper = dipper.given()
        self.dipper.flags = ["--database", self.database]
        self.uri = f"thrift://127.0.0.1:{port}"
        self.peer = self.connect()

    def connect(self):
        patient = {"lock-check-retries": "100", "lock-check-max-wait-time": "0.1"}
        return pyiceberg("catalog.hive").HiveCatalog("peer", uri=self.uri, **patient)

    def load(self, name="t"):
        return self.connect().load_table((self.database, name))

    def record(self, name="t"):
        with thrift_client(self.port) as thrift:
            return thrift.get_table(self.database, name)


@pytest.fixture(params=[2, "port"])
def shared(request, catalogs):
    return Shared(*catalogs(request.param))


@pytest.fixture
def hive(catalogs):
    return Shared(*catalogs(2))


@pytest.fixture
def port(catalogs):
    return Shared(*catalogs("port"))


def test_dippers_table_is_used_by_the_peer(shared):
    dipper = shared.dipper
    dipper.answers(
        """CREATE TABLE t COMMENT 'c' PARTITIONED BY SPEC (bucket(2, n)) STORED BY ICEBERG AS SELECT 1L n;
           ALTER TABLE t SET TBLPROPERTIES ('a'='1', 'skip.trash'='false')"""
    )
    shared.load().append(pa.table({"n": [2]}))
    dipper.answers("ALTER TABLE t ADD COLUMNS (seen TIMESTAMP WITH LOCAL TIME ZONE); INSERT INTO t (n) VALUES (3)")
    assert sorted(rows_of(shared.load())) == [(1, None), (2, None), (3, None)]

    record, table = shared.record(), shared.load()
    assert (record.tableType, record.partitionKeys, record.sd.location) == ("EXTERNAL_TABLE", [], table.location())
    assert [(column.name, column.type) for column in record.sd.cols] == [("n", "bigint"), ("seen", "timestamp")]
    expected = {
        "table_type": "ICEBERG",
        "storage_handler": "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler",
        "external.table.purge": "true",
        "previous_metadata_location": table.metadata.metadata_log[-1].metadata_file,
        "current-snapshot-id": str(table.current_snapshot().snapshot_id),
        "numRows": "3",
        "comment": "c",
        "a": "1",
    }
    assert record.parameters.items() >= expected.items()

    dipper.answers("ALTER TABLE t UNSET TBLPROPERTIES ('a'); ALTER TABLE t RENAME TO u; DROP TABLE u")
    assert shared.peer.list_tables(shared.database) == []
    assert not Path(table.location().removeprefix("file:")).exists()
    dipper.answers("UNDROP TABLE u")
    assert len(rows_of(shared.load("u"))) == 3
    assert "a" not in shared.record("u").parameters


def test_peers_table_is_used_by_dipper(shared):
    table = shared.peer.create_table((shared.database, "t"), NUMBERS, properties={"a": "1"})
    table.append(pa.table({"n": [1]}))
    with table.update_schema() as update:
        update.rename_column("n", "Amount")
    assert shared.dipper.value("INSERT INTO t VALUES (2); SELECT sum(amount) FROM t") == "3"
    assert properties(shared.dipper)["a"] == "1"
    shared.peer.rename_table((shared.database, "t"), (shared.database, "u"))
    assert peer_rows(shared.dipper, "u") == [(1,), (2,)]
    with shared.peer.create_table_transaction((shared.database, "staged"), NUMBERS) as transaction:
        transaction.append(pa.table({"n": [5]}))
    assert shared.dipper.value("SELECT n FROM staged") == "5"
    shared.peer.drop_table((shared.database, "staged"))
    shared.dipper.answers("DROP TABLE u PURGE")
    assert (shared.dipper.rows("SHOW TABLES"), rows_of(table)) == ([], [(1,)])


def test_no_commit_is_lost_in_a_race(shared):
    shared.dipper.answers(PLAIN)

    def by_peer(one):
        table = shared.load()
        for step in range(8):
            table.transaction().set_properties({f"peer{one}.{step}": "x"}).commit_transaction()

    def by_dipper(one):
        forms = [
            "ALTER TABLE t SET TBLPROPERTIES ('own{}.{}'='x')",
            "ALTER TABLE t SET TBLPROPERTIES ('skip.trash'='false')",
        ]
        shared.dipper.answers(";".join(form.format(one, step) for step in range(8) for form in forms))

    with ThreadPoolExecutor(4) as pool:
        for done in [pool.submit(work, one) for work in (by_peer, by_dipper) for one in range(2)]:
            done.result()
    assert len([key for key, value in shared.load().properties.items() if value == "x"]) == 32


def test_commit_without_locks_is_checked_by_the_metastore(shared):
    """A commit comes between Dipper's last look at the table and its `alter_table`."""
    shared.dipper.answers(f"{PLAIN} TBLPROPERTIES ('engine.hive.lock-enabled'='false')")
    rivals = [lambda: shared.load().append(pa.table({"n": [1]}))]

    def allows(call):
        if call.startswith("alter_table") and rivals:
            rivals.pop()()
        return True

    with ThriftProxy(shared.port, allows) as proxy:
        shared.dipper.elsewhere().given({"hive.metastore.uris": proxy.uri}).answers("INSERT INTO t VALUES (2)")
    assert ("lock" in proxy.calls, proxy.calls.count("alter_table_with_environment_context")) == (False, 2)
    assert sorted(rows_of(shared.load())) == [(1,), (2,)]


def test_commit_without_an_answer_keeps_its_files(hive):
    hive.dipper.answers(PLAIN)
    folder = Path(hive.load().location().removeprefix("file:"))
    with ThriftProxy(hive.port, lambda call: not call.startswith("alter_table")) as proxy:
        failure = hive.dipper.given(HASTY | {"hive.metastore.uris": proxy.uri}).error("INSERT INTO t VALUES (1)")
    assert "may or may not have happened" in failure
    assert proxy.calls.count("alter_table_with_environment_context") == 1
    assert [name for name in files_in(folder) if name.endswith(".parquet")] != []
    assert hive.dipper.value("INSERT INTO t VALUES (2); SELECT sum(n) FROM t") == "2"


def lock_request(database):
    component = objects.LockComponent(objects.LockType.EXCLUSIVE, objects.LockLevel.TABLE, database, "t")
    return objects.LockRequest([component], user="peer", hostname="here")


def test_only_this_homes_dead_lock_is_broken(hive):
    hive.dipper.answers(f"{PLAIN} TBLPROPERTIES ('iceberg.hive.lock-timeout-ms'='300')")
    with thrift_client(hive.port) as thrift:
        held = thrift.lock(lock_request(hive.database))
        assert "has held the metastore's lock" in hive.dipper.error("INSERT INTO t VALUES (1)")
        thrift.unlock(objects.UnlockRequest(held.lockid))

        def allows(call):
            if call.startswith("alter_table"):
                victim.kill()
                victim.wait()
            return not call.startswith("alter_table")

        with ThriftProxy(hive.port, allows) as proxy:
            victim = hive.dipper.given({"hive.metastore.uris": proxy.uri}).start("-e", "INSERT INTO t VALUES (2)")
            victim.communicate()
        shown = objects.ShowLocksRequest(hive.database, "t")
        assert len(thrift.show_locks(shown).locks) == 1
        assert hive.dipper.value("INSERT INTO t VALUES (3); SELECT sum(n) FROM t") == "3"
        assert thrift.show_locks(shown).locks == []


def test_old_metastore_that_refuses_a_dropped_column(hive):
    hive.dipper.answers("CREATE TABLE t (s STRING, n BIGINT) STORED BY ICEBERG")
    assert "disallow.incompatible.col.type.changes" in hive.dipper.error("ALTER TABLE t DROP COLUMN s")
    assert hive.load().schema().column_names == ["s", "n"]


def test_ports_locks_end_with_their_connections(port):
    with thrift_client(port.port) as second:
        with thrift_client(port.port) as first:
            assert first.lock(lock_request(port.database)).state == objects.LockState.ACQUIRED
            waiting = second.lock(lock_request(port.database))
            assert waiting.state == objects.LockState.WAITING
        assert second.check_lock(objects.CheckLockRequest(waiting.lockid)).state == objects.LockState.ACQUIRED


def test_port_lists_iceberg_tables_by_their_type(port):
    port.dipper.answers(f"{PLAIN}; CREATE TABLE plain (n INT)")
    by_type = 'hive_filter_field_params__table_type like "{}"'
    with thrift_client(port.port) as thrift:
        assert thrift.get_table_names_by_filter(port.database, by_type.format("ICEBERG"), -1) == ["t"]
        assert thrift.get_table_names_by_filter(port.database, by_type.format("ICEBERG-VIEW"), -1) == []
        with pytest.raises(Exception, match="is not supported"):
            thrift.get_table_names_by_filter(port.database, 'hive_filter_field_owner__ = "ann"', -1)


def test_port_refuses_a_stale_or_damaged_commit(port):
    port.dipper.answers(f"{PLAIN}; CREATE TABLE other (n BIGINT) STORED BY ICEBERG")
    stale = port.record()
    port.dipper.answers("INSERT INTO t VALUES (1)")
    current = pointer(port.dipper)
    cut = Path(current.removeprefix("file:")).with_name("cut.metadata.json")
    cut.write_text('{"format-version": 2')
    with thrift_client(port.port) as thrift:
        for file, previous, message in [
            (stale.parameters["metadata_location"], "", "The table has been modified"),
            (str(cut), stale.parameters["metadata_location"], "The table has been modified"),
            (str(cut), current, "cut.metadata.json"),
            (pointer(port.dipper, "other"), current, "another table's uuid"),
        ]:
            record = port.record()
            record.parameters |= {"metadata_location": file, "previous_metadata_location": previous}
            with pytest.raises(Exception, match=message):
                thrift.alter_table(port.database, "t", record)
    assert pointer(port.dipper) == current


def test_port_keeps_a_covered_user_to_the_tables_own_files(dipper, tmp_path):
    dipper.answers(
        "CREATE TABLE secret STORED BY ICEBERG AS SELECT 4111L n; ALTER TABLE secret ALTER COLUMN n SET MASK NULL"
    )
    secret = seen_by_peer(dipper, "secret")
    [port] = free_ports(1)
    with serve(dipper, {"dipper.server.metastore.port": port}):
        peer = pyiceberg("catalog.hive").HiveCatalog("peer", uri=f"thrift://127.0.0.1:{port}", ugi="ann:staff")
        mine = peer.create_table("default.mine", NUMBERS)
        mine.append(pa.table({"n": [1]}))
        borrowed = json.loads(secret.metadata.model_dump_json()) | {"location": f"{tmp_path}/copy"}
        (tmp_path / "copy").mkdir()
        (tmp_path / "copy/1.metadata.json").write_text(json.dumps(borrowed))
        for attempt in (
            lambda: peer.load_table("default.secret"),
            lambda: peer.register_table("default.twin", secret.metadata_location),
            lambda: peer.register_table("default.twin", f"{tmp_path}/copy/1.metadata.json"),
            lambda: mine.transaction().set_properties({"write.data.path": secret.location()}).commit_transaction(),
        ):
            with pytest.raises(Exception, match="Permission denied"):
                attempt()
    assert dipper.rows("SHOW TABLES") == [["mine"], ["secret"]]


@pytest.mark.long
@pytest.mark.parametrize("version", [3, 4])
def test_later_metastores(catalogs, version):
    dipper = Shared(*catalogs(version)).dipper
    assert "engine.hive.lock-enabled=false" in dipper.error(f"{PLAIN}; INSERT INTO t VALUES (1)")
    dipper.answers(
        """CREATE TABLE u STORED BY ICEBERG TBLPROPERTIES ('engine.hive.lock-enabled'='false') AS SELECT 1 n;
           ALTER TABLE u ADD COLUMNS (s STRING); INSERT INTO u VALUES (2, 'b'); ALTER TABLE u RENAME TO v"""
    )
    if version == 4:
        dipper.answers("ALTER TABLE v CHANGE s s STRING FIRST; ALTER TABLE v CHANGE n n BIGINT FIRST")
    assert peer_rows(dipper.elsewhere(), "v") == [(1, None), (2, "b")]


@pytest.mark.long
@pytest.mark.parametrize("locks", ["true", "false"])
def test_spark_shares_tables(shared, tmp_path, locks):
    dipper, name = shared.dipper, f"h.{shared.database}"
    with IcebergSpark(tmp_path, {"spark.hadoop.iceberg.engine.hive.lock-enabled": locks}) as spark:
        spark.add_catalog("h", {"type": "hive", "uri": shared.uri, "cache-enabled": "false"})
        retries = "TBLPROPERTIES ('commit.retry.num-retries'='100', 'commit.retry.max-wait-ms'='200')"
        spark.sql(f"CREATE TABLE {name}.t USING iceberg PARTITIONED BY (bucket(2, n)) {retries} AS SELECT 0L n")
        with ThreadPoolExecutor(1) as pool:
            inserts = pool.submit(spark.sql, *(f"INSERT INTO {name}.t VALUES ({n})" for n in range(1, 11)))
            own = 0
            # Spark's commits are slow enough to lose to every one of an unbroken run of Dipper's.
            while not wait([inserts], 0.3).done:
                dipper.answers("INSERT INTO t VALUES (1000)")
                own += 1
            inserts.result()
        assert spark.sql(f"SELECT count(*), sum(n) FROM {name}.t") == [(11 + own, 55 + 1000 * own)]

        dipper.answers(
            """CREATE TABLE u PARTITIONED BY SPEC (k) STORED BY ICEBERG AS SELECT 1 n, 'a' k;
               ALTER TABLE u SET PARTITION SPEC (bucket(4, n)); INSERT INTO u VALUES (2, 'b');
               ALTER TABLE u RENAME COLUMN n TO id; ALTER TABLE u DROP COLUMN k"""
        )
        spark.sql(f"ALTER TABLE {name}.u ADD COLUMN m INT", f"INSERT INTO {name}.u VALUES (3, 4)")
        spark.sql(f"ALTER TABLE {name}.u RENAME TO {shared.database}.v")
        assert spark.sql(f"SELECT * FROM {name}.v ORDER BY id") == [(1, None), (2, None), (3, 4)]
        assert dipper.value("SELECT sum(id) FROM v") == "6"
        spark.sql(f"CREATE OR REPLACE TABLE {name}.v USING iceberg AS SELECT 7 id", f"DROP TABLE {name}.t PURGE")
        assert (dipper.rows("SHOW TABLES"), dipper.value("SELECT id FROM v")) == ([["v"]], "7")
        assert [row[1] for row in spark.sql(f"SHOW TABLES IN {name}")] == ["v"]


@pytest.mark.long
def test_sparks_hadoop_table_is_followed(dipper, tmp_path):
    with IcebergSpark(tmp_path) as spark:
        spark.sql("CREATE TABLE db.t USING iceberg AS SELECT 1 n")
        dipper.answers(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{spark.warehouse}/db/t'")
        spark.sql("INSERT INTO db.t VALUES (2)")
        assert dipper.value("SELECT sum(n) FROM t") == "3"
    shutil.copytree(spark.warehouse / "db/t", tmp_path / "copy")
    assert "cannot be moved or copied" in dipper.error(f"CREATE TABLE u STORED BY ICEBERG LOCATION '{tmp_path}/copy'")
