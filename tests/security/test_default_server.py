"""A server with default settings: whom it admits, and that its masks hold although it checks no grants."""

import copy
import time
from contextlib import closing

import pytest

from devtools.loopback import free_ports, wait_until
from tests.helpers.guarding import CHECKED, DOORS, PLANTED, denial, sessions
from tests.helpers.harness import numbers, producer, send
from tests.helpers.metastores import thrift_client
from tests.helpers.other_account import as_nobody
from tests.helpers.serving import ask, pyhive, serve
from tests.helpers.web import Api

# isort: split
from thrift.Thrift import TException

ROWS = [{"n": 1, "card": PLANTED}, {"n": 2, "card": PLANTED}]
SHOWN = [(1, "hidden")]
ONLY_OWN = "admits only the account that started the server"


def guard(name):
    return f"""ALTER TABLE {name} ALTER COLUMN card SET MASK 'hidden' EXCEPT USER bea, ROLE admin;
               ALTER TABLE {name} SET ROW FILTER n = 1 EXCEPT USER bea, ROLE admin;"""


@pytest.fixture
def topic(dipper, table):
    name = table("n INT, card STRING", ROWS)
    dipper.answers(f"CREATE TABLE lake AS SELECT n, card FROM t; {guard('t')} {guard('lake')}")
    return name


def with_metastore(dipper, *arguments):
    server = serve(dipper, *arguments)
    [server.metastore_port] = free_ports(1)
    server.command.append(f"--metastore-port={server.metastore_port}")
    return server


@pytest.fixture
def running(dipper, kafka, topic):
    with with_metastore(dipper, {"hive.users.in.admin.role": "boss"}, "-b", kafka.servers) as server:
        yield server


@pytest.fixture
def connect(running):
    with sessions(running) as function:
        yield function


@pytest.mark.parametrize("door", DOORS)
def test_masks_and_filters_hold_at_each_door(running, door, topic):
    with sessions(running, door) as connect:
        ann, bea = connect("ann"), connect("bea")
        ann("CREATE VIEW v AS SELECT n, card FROM lake; CREATE TABLE copy AS SELECT n, card FROM t")
        for name in "t", "lake", "v", "copy":
            assert ann(f"SELECT n, card FROM {name}") == SHOWN
        assert ann("SELECT `__value` FROM t") == [(None,)]
        assert "`default.t` masks or filters this topic" in denial(ann, f"SELECT * FROM kafka.{topic}")
        assert bea(f"SELECT count(*) FROM kafka.{topic} WHERE card = '{PLANTED}'") == [(2,)]


def test_masks_hold_at_the_web_and_the_metastores_port(running, topic):
    assert Api(running).rows("SELECT n, card FROM lake") == [[1, "hidden"]]
    assert Api(running).query(f"SELECT * FROM kafka.{topic}").status == 403
    with thrift_client(running.metastore_port) as thrift:
        with pytest.raises(TException, match="reads the files itself"):
            thrift.get_table("default", "lake")
        assert thrift.get_table_objects_by_name("default", ["lake", "t"]) == []
        thrift.set_ugi("bea", [])
        assert thrift.get_table("default", "lake").tableName == "lake"
        with pytest.raises(TException, match="would lose if it were dropped and made again"):
            thrift.drop_table("default", "lake", True)
    assert Api(running).rows("SELECT n, card FROM lake") == [[1, "hidden"]]


def test_a_covered_user_has_no_way_round(connect, dipper, kafka, new_topic, topic, tmp_path):
    ann, bea = connect("ann"), connect("bea")
    folder = dipper.home / "warehouse/lake"
    other = new_topic()
    bea(f"CREATE DATABASE d; CREATE TABLE d.u AS SELECT * FROM lake; {guard('d.u')[:-1]}; CREATE ROLE r")
    bea("INSERT OVERWRITE TABLE lake SELECT * FROM lake")
    [trash] = [row[-1] for row in ann("SHOW TRASH")]
    ann(f"{kafka.table('own', 'card STRING', other)}; CREATE TABLE mine (card STRING) PARTITIONED BY (k INT)")
    for statement in [
        "ALTER TABLE lake ALTER COLUMN card DROP MASK",
        "ALTER TABLE lake DROP ROW FILTER",
        "ALTER TABLE t CHANGE card other STRING",
        "ALTER TABLE lake SET TBLPROPERTIES ('EXTERNAL'='true')",
        "DROP TABLE t",
        "DROP DATABASE d CASCADE",
        "CREATE INDEX i ON TABLE t (card)",
        "UPDATE lake SET n = 1",
        "GRANT r TO USER ann",
        "GRANT SELECT (`__value`) ON t TO USER ann",
        "CREATE TEMPORARY MACRO m(x STRING) x",
        "SET parquet.column.index.access=true",
        "CREATE EXTERNAL TABLE twin LIKE t",
        kafka.table("twin", "card STRING", topic),
        f"ALTER TABLE own SET TBLPROPERTIES ('kafka.topic'='{topic}')",
        *(
            f"CREATE EXTERNAL TABLE twin (card STRING) STORED AS PARQUET LOCATION '{place}'"
            for place in (folder, folder.parent, trash)
        ),
        f"CREATE TEMPORARY EXTERNAL TABLE twin (card STRING) STORED AS PARQUET LOCATION '{folder}'",
        f"CREATE EXTERNAL TABLE twin (line STRING) LOCATION '{dipper.home}/indexes'",
        f"ALTER TABLE mine ADD PARTITION (k = 1) LOCATION '{folder}'",
        f"LOAD DATA LOCAL INPATH '{folder}' INTO TABLE mine PARTITION (k = 1)",
    ]:
        assert "Permission denied" in denial(ann, statement), statement
    assert "hidden" not in str(ann("DESCRIBE FORMATTED lake"))

    ann(f"CREATE EXTERNAL TABLE apart (n INT) LOCATION '{tmp_path}/apart'; INSERT INTO apart VALUES (1)")
    ann("ALTER TABLE apart ALTER COLUMN n SET MASK (SELECT max(length(card)) FROM lake)")
    assert ann("SELECT n FROM apart") == [(len("hidden"),)]
    ann("ALTER TABLE apart ALTER COLUMN n DROP MASK; DROP TABLE apart")
    connect("boss")("ALTER TABLE lake DROP ROW FILTER")
    assert ann("SELECT count(*) FROM lake") == [(2,)]


def test_a_covered_user_cannot_write_what_a_filter_reads(dipper):
    dipper.answers("""CREATE TABLE allowed AS SELECT 1 n; CREATE VIEW mine AS SELECT n FROM allowed;
        CREATE MACRO limit_of() (SELECT max(n) FROM mine); CREATE TABLE t AS SELECT explode(array(1, 2)) n;
        ALTER TABLE t SET ROW FILTER n <= limit_of() EXCEPT USER bea""")
    with serve(dipper) as server, sessions(server) as connect:
        ann = connect("ann")
        for statement in "INSERT INTO allowed VALUES (2)", "DROP TABLE allowed", "ALTER VIEW mine AS SELECT 2 n":
            assert "that covers you reads it" in denial(ann, statement)
        assert ann("INSERT INTO t VALUES (3); SELECT n FROM t") == [(1,)]
        connect("bea")("INSERT INTO allowed VALUES (2)")
        assert ann("SELECT max(n) FROM t") == [(2,)]


def test_a_pipe_keeps_its_makers_masks_wherever_it_runs(connect, dipper, kafka, topic):
    ann, bea = connect("ann"), connect("bea")
    ann("CREATE TABLE copy (n INT, card STRING); CREATE PIPE p AS INSERT INTO copy SELECT n, card FROM t")
    bea("ALTER PIPE p AS INSERT INTO copy SELECT n, trim(card) FROM t; RUN PIPE p")
    send(producer(kafka), topic, ROWS)
    assert "runs with the rights of ann" in dipper.error("RUN PIPE p")
    ann("ALTER PIPE p EVERY SECOND")
    wait_until(lambda: ann("SELECT * FROM copy") == SHOWN * 2, "the pipe had run again")
    assert "Permission denied" in denial(ann, "ALTER PIPE p SET OWNER NONE")


def test_a_pipe_from_such_a_server_lends_nothing_once_grants_are_checked(dipper, table):
    table("n INT", [{"n": 1}])
    with serve(dipper) as server, sessions(server) as connect:
        connect("ann")("CREATE TABLE copy (n INT); CREATE PIPE p AS INSERT INTO copy SELECT n FROM t")
    assert dipper.rows("RUN PIPE p; SELECT * FROM copy") == [["1"]]
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        assert "[OWNER]" in denial(connect("ann"), "ALTER PIPE p AS INSERT INTO copy SELECT n + 1 FROM t")
        connect("boss")("RUN PIPE p")


def test_a_mask_stops_a_query_that_is_running(dipper):
    dipper.answers(f"CREATE TABLE big AS SELECT n FROM {numbers(100_000)}")
    with serve(dipper) as server, closing(pyhive(server)) as client:
        cursor = client.cursor()
        cursor.execute("SELECT n FROM big")
        cursor.fetchone()
        dipper.answers("ALTER TABLE big ALTER COLUMN n SET MASK 0")
        time.sleep(1.1)
        with pytest.raises(Exception, match="changed while the statement ran"):
            cursor.fetchall()


def test_counts_and_a_readers_zone_tell_nothing_of_hidden_rows(dipper, table):
    table("at TIMESTAMP WITH LOCAL TIME ZONE", [{"at": "2031-04-09 01:00:00"}])
    dipper.answers("""ALTER TABLE t SET ROW FILTER `at` < TIMESTAMP '2031-04-09 00:00:00';
        CREATE TABLE u AS SELECT 1 n; ANALYZE TABLE u COMPUTE STATISTICS; ALTER TABLE u SET ROW FILTER false""")
    assert "numRows" in str(dipper.rows("DESCRIBE FORMATTED u"))
    with serve(dipper) as server, sessions(server, "binary") as connect:
        ann = connect("ann")
        assert ann("SET hive.local.time.zone=Asia/Tokyo; SELECT count(*) FROM t") == [(0,)]
        for statement in "DESCRIBE FORMATTED u", "DESCRIBE EXTENDED u", "SHOW TBLPROPERTIES u", "SHOW CREATE TABLE u":
            assert "numRows" not in str(ann(statement))


@pytest.mark.parametrize("admits_everyone", [False, True])
def test_another_account_is_admitted_only_if_everyone_is(dipper, admits_everyone):
    with with_metastore(dipper, {"dipper.server.allow.unauthenticated": admits_everyone}) as server:
        names = "port", "http_port", "pg_port", "web_port", "metastore_port"
        with as_nobody(*(getattr(server, name) for name in names)) as ports:
            stranger = copy.copy(server)
            vars(stranger).update(zip(names, ports, strict=True))

            def by_driver(door):
                with closing(DOORS[door](stranger, "ann")) as client:
                    return ask(client, "SELECT 1")

            def by_metastore():
                with thrift_client(stranger.metastore_port) as thrift:
                    return thrift.get_all_databases()

            assert stranger.page("/healthz") == "ok\n"
            reply = Api(stranger).query("SELECT 1 one")
            if admits_everyone:
                assert [by_driver(door) for door in DOORS] == [[(1,)]] * len(DOORS)
                assert (reply.json(), by_metastore()) == ([{"one": 1}], ["default"])
                return
            assert (reply.status, "hive.server2.authentication" in reply.error["hint"]) == (403, True)
            for attempt in lambda: by_driver("binary"), lambda: by_driver("postgres"), by_metastore:
                with pytest.raises(Exception, match=ONLY_OWN):
                    attempt()
            with pytest.raises((TException, EOFError)):
                by_driver("http")
        refused = {event["door"] for event in server.events("refused") if ONLY_OWN in event["reason"]}
        assert refused == {"hive", "hive-http", "postgres", "web", "metastore"}
        assert server.events("session") == []
