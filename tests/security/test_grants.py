"""Roles, owners, grants, views that lend their definer's rights, side doors and the audit trail."""

import json
import sqlite3
import threading
import time
from contextlib import closing, suppress

import pytest

from devtools.loopback import wait_until
from tests.helpers.guarding import CHECKED, FAILURES, PLANTED, audit_records, denial, sessions
from tests.helpers.harness import CASES, consume, numbers, producer, send
from tests.helpers.serving import ask, postgres, pyhive, serve

# isort: split
from pyhive import hive
from TCLIService import ttypes

TABLES = f"""CREATE DATABASE shop; CREATE TABLE shop.secret AS SELECT '{PLANTED}' card, 1 n;
  CREATE TABLE shop.days (n INT) PARTITIONED BY (day STRING); INSERT INTO shop.days VALUES (1, 'a')"""


@pytest.fixture
def running(dipper, kafka):
    dipper.answers(TABLES)
    settings = {**CHECKED, "hadoop.user.group.static.mapping.overrides": "bea=staff"}
    with serve(dipper, settings, "-b", kafka.servers) as server:
        yield server


@pytest.fixture
def connect(running):
    with sessions(running) as function:
        yield function


def test_each_statement_needs_its_right_and_a_revoke_applies_at_once(connect, running):
    boss, ann = connect("boss"), connect("ann")
    assert "anyone may claim any name" in running.log()
    for privileges, statement in [
        ("SELECT", "SELECT * FROM shop.days"),
        ("SELECT", "SELECT count(*) FROM shop.days"),
        ("SELECT", "EXPLAIN SELECT n FROM shop.days"),
        ("SELECT", "DESCRIBE FORMATTED shop.days"),
        ("SELECT", "SHOW PARTITIONS shop.days"),
        ("SELECT", "SHOW COLUMNS IN shop.days"),
        ("SELECT", "SHOW TBLPROPERTIES shop.days"),
        ("SELECT", "CREATE TEMPORARY TABLE copy LIKE shop.days"),
        ("INSERT", "INSERT INTO shop.days VALUES (2, 'b')"),
        ("INSERT", "ALTER TABLE shop.days ADD PARTITION (day = 'c')"),
        ("DELETE", "ALTER TABLE shop.days DROP PARTITION (day = 'c')"),
        ("INSERT, DELETE", "INSERT OVERWRITE TABLE shop.days VALUES (3, 'b')"),
        ("SELECT, UPDATE", "UPDATE shop.days SET n = 4"),
        ("SELECT, DELETE", "DELETE FROM shop.days WHERE day = 'b'"),
        (
            "SELECT, INSERT",
            "MERGE INTO shop.days d USING (SELECT 9 n) s ON d.n = s.n WHEN NOT MATCHED THEN INSERT VALUES (9, 'z')",
        ),
    ]:
        for missing in privileges.split(", "):
            boss(f"GRANT ALL ON TABLE shop.days TO USER ann; REVOKE {missing} ON shop.days FROM USER ann")
            message = denial(ann, statement)
            assert message.startswith(
                f"Permission denied: user [ann] does not have [{missing}] privilege on [shop/days"
            )
        boss(f"REVOKE ALL ON shop.days FROM USER ann; GRANT {privileges} ON shop.days TO USER ann")
        ann(statement)
    boss("GRANT ALL ON shop.days TO USER ann")
    for statement in [
        "DROP TABLE shop.days",
        "TRUNCATE TABLE shop.days",
        "ALTER TABLE shop.days RENAME TO default.mine",
        "ALTER TABLE shop.days ADD COLUMNS (s STRING)",
        "ALTER TABLE shop.days PARTITION (day = 'a') RENAME TO PARTITION (day = 'b')",
        "ALTER TABLE shop.days CONCATENATE",
        "ALTER TABLE shop.days DROP ROW FILTER",
        "ALTER TABLE shop.days SET OWNER USER ann",
        "ANALYZE TABLE shop.days COMPUTE STATISTICS",
        "MSCK REPAIR TABLE shop.days",
        "SHOW CREATE TABLE shop.days",
        "CREATE VIEW v AS SELECT * FROM shop.days",
        "CREATE TABLE shop.mine (n INT)",
        "APPLY CHANGES INTO shop.mine FROM shop.days KEYS (n) STORED AS SCD TYPE 1",
        "APPLY CHANGES INTO shop.secret FROM shop.days KEYS (n) STORED AS SCD TYPE 1",
        "FROM shop.days INSERT INTO shop.days SELECT n, day INSERT INTO shop.secret SELECT day, n",
        "DROP DATABASE shop CASCADE",
        "GRANT SELECT ON shop.days TO USER bea",
        "SHOW GRANT USER bea",
        "SHOW ROLES",
    ]:
        assert "Permission denied: user [ann]" in denial(ann, statement), statement


def test_roles_nest_and_admin_must_be_taken_on(connect, running):
    boss, ann, bea = connect("boss"), connect("ann"), connect("bea")
    boss(
        "CREATE ROLE Readers; CREATE ROLE team; GRANT readers TO ROLE team; GRANT SELECT ON shop.secret TO ROLE READERS"
    )
    boss("GRANT ROLE team TO USER ann WITH ADMIN OPTION")
    assert "member of itself" in denial(boss, "GRANT team TO ROLE readers")
    assert "reserved" in denial(boss, "CREATE ROLE `all`")
    assert ann("SHOW CURRENT ROLES") == [("public",), ("readers",), ("team",)]
    assert [row[:2] for row in ann("SHOW ROLE GRANT USER ann")] == [("public", False), ("team", True)]
    assert "Permission denied" in denial(connect("Ann"), "SELECT n FROM shop.secret")
    assert "Permission denied" in denial(ann, "SET ROLE NONE; SELECT n FROM shop.secret")
    assert ann("SET ROLE readers; SELECT n FROM shop.secret") == [(1,)]
    ann("SET ROLE ALL; GRANT team TO GROUP staff")
    assert bea("SELECT n FROM shop.secret") == [(1,)]
    assert [row[:3] for row in boss("SHOW PRINCIPALS team")] == [("staff", "GROUP", False), ("ann", "USER", True)]
    for statement in "GRANT team TO USER cy", "GRANT admin TO USER bea", "SET ROLE admin", "DROP ROLE team":
        assert "Permission denied" in denial(bea, statement)
    boss("DROP ROLE readers; CREATE ROLE readers; GRANT readers TO USER ann")
    assert "Permission denied" in denial(ann, "SELECT n FROM shop.secret")
    boss("GRANT admin TO USER ann")
    assert "SET ROLE admin" in denial(ann, "SHOW ROLES")
    assert ann("SET ROLE admin; SELECT n FROM shop.secret") == [(1,)]
    boss("REVOKE admin FROM USER ann")
    assert "Permission denied" in denial(ann, "SELECT n FROM shop.secret")
    assert "Permission denied" in denial(boss, "SET ROLE ALL; SELECT n FROM shop.secret")


def test_owners_pass_rights_on_and_grants_belong_to_the_table_not_its_name(connect):
    ann, bea, cy = connect("ann"), connect("bea"), connect("cy")
    ann("CREATE DATABASE own; CREATE TABLE own.t AS SELECT 1 n; GRANT SELECT ON own.t TO USER bea WITH GRANT OPTION")
    bea("GRANT SELECT ON own.t TO USER cy")
    assert [(*row[:2], *row[4:8], row[9]) for row in ann("SHOW GRANT USER cy ON TABLE own.t")] == [
        ("own", "t", "cy", "USER", "SELECT", False, "bea")
    ]
    assert [row[6] for row in ann("SHOW GRANT USER ann ON TABLE own.t")] == ["DELETE", "INSERT", "SELECT", "UPDATE"]
    assert {row[4] for row in cy("SHOW GRANT ON ALL")} == {"cy"}
    ann("REVOKE GRANT OPTION FOR SELECT ON own.t FROM USER bea; ALTER TABLE own.t RENAME TO own.u")
    assert "WITH GRANT OPTION" in denial(bea, "GRANT SELECT ON own.u TO USER dee")
    assert cy("SELECT n FROM own.u") == [(1,)]
    ann("DROP TABLE own.u; CREATE TABLE own.u AS SELECT 2 n")
    assert "Permission denied" in denial(cy, "SELECT n FROM own.u")
    ann("GRANT SELECT, CREATE ON DATABASE own TO USER cy")
    assert cy("CREATE TABLE own.v AS SELECT n FROM own.u; SELECT * FROM own.v") == [(2,)]
    ann("DROP DATABASE own CASCADE")
    bea("CREATE DATABASE own; CREATE TABLE own.u (n INT)")
    assert cy("SHOW GRANT") == ann("SHOW GRANT") == []
    connect("boss")("CREATE ROLE team; GRANT team TO USER cy; ALTER DATABASE own SET OWNER ROLE team")
    cy("CREATE TABLE own.w (n INT)")


def test_columns_are_granted_one_by_one_and_listings_show_no_more(connect, running):
    ann = connect("ann")
    assert ann("USE shop; SHOW DATABASES") + ann("SHOW TABLES") + ann("SHOW TOPICS") == [("default",)]
    assert "secret" not in denial(ann, "SELECT * FROM secre")
    connect("boss")("GRANT SELECT (n) ON TABLE shop.secret TO USER ann")
    assert ann("SELECT n, count(*) FROM secret GROUP BY n") == [(1, 1)]
    for query in [
        "* FROM secret",
        "n FROM secret WHERE card > ''",
        "n FROM secret ORDER BY card",
        "count(*) FROM secret GROUP BY card",
        "hash(*) FROM secret",
        "1 FROM secret JOIN (SELECT '' card) s USING (card)",
        "x FROM secret s (x, y)",
        "n FROM secret s WHERE EXISTS (SELECT 1 WHERE s.card = '')",
        "n FROM secret LATERAL VIEW explode(array(card)) e AS c",
        "n FROM secret TABLESAMPLE (BUCKET 1 OUT OF 2 ON card)",
    ]:
        assert "privilege on [shop/secret/card]" in denial(ann, "SELECT " + query), query
    assert ann("SHOW DATABASES") + ann("SHOW TABLES") == [("default",), ("shop",), ("secret",)]
    assert ann("SELECT table_name, column_name FROM information_schema.columns") == [("secret", "n")]
    with closing(pyhive(running)) as client:
        cursor = client.cursor()
        request = ttypes.TGetColumnsReq(client.sessionHandle)
        cursor._operationHandle, cursor._state = (
            client.client.GetColumns(request).operationHandle,
            cursor._STATE_RUNNING,
        )
        assert [row[1:4] for row in cursor.fetchall()] == [("shop", "secret", "n")]


def test_a_view_lends_what_its_definer_could_share_and_no_more(connect):
    boss, ann, bea = connect("boss"), connect("ann"), connect("bea")
    boss("GRANT SELECT ON shop.secret TO USER ann WITH GRANT OPTION; CREATE TABLE allowed AS SELECT 'bea' who, 1 n")
    boss("GRANT SELECT ON allowed TO USER ann WITH GRANT OPTION")
    ann("""CREATE VIEW v AS SELECT mask(card) card FROM shop.secret
           WHERE n IN (SELECT n FROM allowed WHERE who = current_user()); GRANT SELECT ON v TO ROLE public""")
    boss("REVOKE SELECT ON shop.secret FROM USER ann")
    assert bea("SELECT * FROM v") == [("xxxxxxxnnnn",)]
    cy = connect("cy")
    assert cy("CREATE TEMPORARY TABLE allowed AS SELECT 'cy' who, 1 n; SELECT * FROM v") == []
    assert cy("SELECT * FROM v WHERE assert_true(card IS NULL) IS NULL") == []
    assert "Permission denied" in denial(bea, "CREATE OR REPLACE VIEW v AS SELECT 1")

    ann("CREATE TABLE soon (card STRING); CREATE VIEW trap AS SELECT * FROM soon; DROP TABLE soon")
    boss("CREATE TABLE soon AS SELECT card FROM shop.secret")
    assert "may not share it" in denial(ann, "SELECT * FROM trap")


def test_side_doors_are_for_administrators(connect, dipper, kafka, new_topic, running, tmp_path):
    topic = new_topic([{"card": PLANTED}])
    boss, ann = connect("boss"), connect("ann")
    boss(kafka.table("given", "n INT", new_topic()) + "; ALTER TABLE given SET OWNER USER ann")
    ann("CREATE TABLE mine (card STRING) PARTITIONED BY (n INT); ALTER TABLE given SET TBLPROPERTIES ('comment' = 'x')")
    folder = dipper.home / "warehouse/shop.db/secret"
    for statement in [
        kafka.table("second", "card STRING", topic),
        "CREATE TABLE second LIKE given",
        f"ALTER TABLE given SET TBLPROPERTIES ('kafka.topic' = '{topic}')",
        "ALTER TABLE given SET SERDEPROPERTIES ('avro.schema.url' = 'file:///dev/null')",
        "ALTER TABLE given UNSET TBLPROPERTIES ('kafka.topic')",
        f"SELECT * FROM kafka.{topic}",
        f"DESCRIBE kafka.{topic}",
        f"CREATE EXTERNAL TABLE second (card STRING) STORED AS PARQUET LOCATION '{folder}'",
        f"CREATE TEMPORARY EXTERNAL TABLE second (card STRING) STORED AS PARQUET LOCATION '{folder}'",
        f"CREATE DATABASE second LOCATION '{folder.parent}'",
        "CREATE DATABASE kafka",
        "CREATE TABLE default.`later.db` (card STRING)",
        f"ALTER TABLE mine SET LOCATION '{folder}'",
        f"ALTER TABLE mine ADD PARTITION (n = 1) LOCATION '{folder}'",
        f"ALTER TABLE mine PARTITION (n = 1) SET LOCATION '{folder}'",
        f"LOAD DATA LOCAL INPATH '{folder}' INTO TABLE mine PARTITION (n = 1)",
        f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' SELECT 1",
        "CREATE TEMPORARY FUNCTION f AS 'f' USING FILE 'library.so'",
        "CREATE TEMPORARY MACRO m() 1",
        "SOURCE /dev/null",
        f"SET hive.metastore.warehouse.dir={folder.parent}",
        f"SET hiveconf:Hive.Exec.ScratchDir={tmp_path}",
        "SET kafka.bootstrap.servers=127.0.0.1:1",
        "SET kafka.consumer.sasl.password=${file:/dev/null}",
        "SET dipper.topics.registry.url=http://127.0.0.1:1",
        "SET parquet.column.index.access=true",
        "CREATE PIPE p PROPERTIES ('kafka.producer.client.id' = 'x') AS INSERT INTO mine SELECT '', n FROM given",
        "SELECT * FROM sys.audit",
    ]:
        assert "Permission denied: user [ann]" in denial(ann, statement), statement
    assert "there is no table" in denial(ann, f"SELECT * FROM {topic}")
    ann("SET hive.exec.dynamic.partition.mode=strict; SET hivevar:x=1; SET mapreduce.job.queuename=q")
    with pytest.raises(FAILURES, match="Permission denied"):
        pyhive(running, configuration={"hive.exec.scratchdir": str(tmp_path)})
    with pytest.raises(FAILURES, match="Permission denied"):
        postgres(running, options=f"-c hive.exec.scratchdir={tmp_path}")
    with closing(pyhive(running)) as client:
        request = ttypes.TExecuteStatementReq(client.sessionHandle, "SELECT 1", {"hive.exec.scratchdir": "x"})
        assert "Permission denied" in client.client.ExecuteStatement(request).status.errorMessage

    boss("CREATE EXTERNAL TABLE old STORED AS PARQUET AS SELECT card FROM shop.secret; ALTER TABLE old RENAME TO new")
    assert "the folder of the table" in denial(ann, "CREATE EXTERNAL TABLE old (card STRING) STORED AS PARQUET")
    boss("DROP TABLE new")
    assert "already holds files" in denial(ann, "CREATE EXTERNAL TABLE old (card STRING) STORED AS PARQUET")
    boss(f"GRANT SELECT ON kafka.{topic} TO USER ann")
    assert ann(f"SELECT card FROM {topic}") + [row[:1] for row in ann("SHOW TOPICS")] == [(PLANTED,), (topic,)]


def test_a_temporary_table_that_comes_and_goes_lends_no_right(connect, running):
    with closing(pyhive(running, database="shop")) as client:
        over_http = hive.connect("127.0.0.1", running.http_port, scheme="http", username="ann")
        over_http._sessionHandle = client.sessionHandle
        flicker = threading.Thread(
            target=lambda: [
                (ask(client, "CREATE TEMPORARY TABLE secret (card STRING, n INT)"), ask(client, "DROP TABLE secret"))
                for _ in range(60)
            ]
        )
        flicker.start()
        while flicker.is_alive():
            with suppress(hive.Error):
                ask(over_http, "INSERT INTO secret VALUES ('', 2)")
    assert connect("boss")("SELECT n FROM shop.secret") == [(1,)]


def test_a_pipe_runs_with_its_owners_current_rights(connect, dipper, kafka, table):
    topic = table("n INT", [{"n": 1}])
    boss, ann, bea = connect("boss"), connect("ann"), connect("bea")
    ann("CREATE TABLE lake (n INT)")
    create = "CREATE PIPE p EVERY SECOND AS INSERT INTO lake SELECT n FROM t"
    assert "[SELECT] privilege on [default/t]" in denial(ann, create)
    boss("GRANT SELECT ON t TO USER ann, USER bea")
    assert "[INSERT] privilege on [default/lake]" in denial(bea, create)
    ann(create)
    wait_until(lambda: ann("SELECT * FROM lake") == [(1,)], "the pipe had run")
    for statement in (
        "RUN PIPE p",
        "DROP PIPE p",
        "ALTER PIPE p PAUSE",
        "SHOW CREATE PIPE p",
        "SELECT * FROM pipe_rows('p')",
    ):
        assert "Permission denied" in denial(bea, statement)
    assert bea("SHOW PIPES") == []
    boss("REVOKE SELECT ON t FROM USER ann")
    wait_until(lambda: "user [ann] does not have" in (ann("SHOW PIPES")[0][-1] or ""), "a run had failed")
    send(producer(kafka), topic, [{"n": 2}])
    assert "user [ann] does not have" in denial(boss, "RUN PIPE p")
    assert "runs with the rights of ann" in dipper.error("RUN PIPE p")
    assert ann("SELECT * FROM lake") == [(1,)]


def test_audit_trail_goes_to_rotating_files_a_table_and_a_topic(dipper, kafka, new_topic):
    dipper.answers(TABLES + "; GRANT SELECT ON shop.secret TO USER ann")
    topic = new_topic()
    keys = {"topic": topic, "file.bytes": 2000, "kept.bytes": 10_000}
    settings = CHECKED | {f"dipper.server.audit.{key}": value for key, value in keys.items()}
    with serve(dipper, settings, "-b", kafka.servers) as server, sessions(server) as connect:
        ann, boss = connect("ann"), connect("boss")
        ann("SELECT n, card FROM shop.secret WHERE card != '\n'")
        denial(ann, "SELECT * FROM shop.secret JOIN shop.days")
        denial(ann, f"SET kafka.consumer.sasl.password={PLANTED}")
        allowed, denied, _ = records = audit_records(dipper)
        assert allowed.items() >= {"reqUser": "ann", "access": "SELECT", "resType": "@column", "result": 1}.items()
        assert (allowed["resource"], allowed["cliIP"], allowed["repoType"]) == ("shop/secret/card,n", "127.0.0.1", 3)
        assert (denied["resource"], denied["result"], denied["policy"]) == ("shop/days", 0, -1)
        assert PLANTED not in str(records)
        assert boss(
            "SELECT reqData FROM sys.audit WHERE result = 0 AND resource = 'shop/days' AND year(evtTime) > 2000"
        ) == [(denied["reqData"],)]
        for _ in range(50):
            ann("SELECT n FROM shop.secret")
    assert 10_000 < sum(path.stat().st_size for path in dipper.home.glob("audit/**/*.log")) < 16_000
    sent = [json.loads(record.value()) for record in consume(kafka, topic)]
    assert (sent[:3], len(sent), sent[-1]) == (records, 54, audit_records(dipper)[-1])


def test_nothing_is_read_that_cannot_be_recorded(connect, dipper):
    (dipper.home / "audit/current.log").mkdir()
    assert "cannot write the audit trail" in denial(connect("boss"), "SELECT * FROM shop.secret")


def test_catalog_of_format_4_opens_whole(dipper):
    dipper.home.mkdir(0o700)
    with closing(sqlite3.connect(dipper.home / "catalog.db")) as catalog:
        catalog.executescript((CASES / "catalog-4.sql").read_text())
    with serve(dipper, CHECKED) as server, sessions(server) as connect:
        assert connect("bea")("SELECT * FROM own.shown") == [("xxx", 1)]
        assert connect("ann")("SELECT * FROM own.shown ORDER BY n") == [("one", 1), ("two", 2)]
        assert "Permission denied" in denial(connect("bea"), "SELECT * FROM own.base")


def test_only_set_owner_changes_whose_rights_a_pipe_has(connect, dipper, kafka, table):
    topic = table("card STRING", [{"card": PLANTED}])
    boss, ann = connect("boss"), connect("ann")
    boss("""CREATE ROLE clear; GRANT clear TO USER ann; GRANT SELECT ON t TO ROLE public;
            ALTER TABLE t ALTER COLUMN card SET MASK 'hidden' EXCEPT ROLE admin, ROLE clear, USER bea""")
    ann("SET ROLE NONE; CREATE TABLE lake (card STRING); CREATE PIPE p AS INSERT INTO lake SELECT card FROM t")
    boss("ALTER PIPE p AS INSERT INTO lake SELECT trim(card) FROM t")
    dipper.answers("ALTER PIPE p AS INSERT INTO lake SELECT ltrim(card) FROM t")
    boss("RUN PIPE p")
    assert ann("SELECT * FROM lake") == [("hidden",)]
    assert ann("SHOW CREATE PIPE p")[0] == ("-- Owner: 'ann'",)

    assert "[ADMIN]" in denial(ann, "ALTER PIPE p SET OWNER USER bea")
    send(producer(kafka), topic, [{"card": "second"}])
    boss("ALTER PIPE p SET OWNER USER bea")
    assert "user [bea] does not have [INSERT]" in denial(boss, "RUN PIPE p")
    assert "[OWNER]" in denial(ann, "RUN PIPE p")
    dipper.answers("ALTER PIPE p SET OWNER NONE; RUN PIPE p")
    assert sorted(ann("SELECT * FROM lake")) == [("hidden",), ("second",)]


def test_a_revoke_stops_a_query_that_is_running(dipper, running):
    dipper.answers(f"CREATE TABLE big AS SELECT n FROM {numbers(100_000)}; GRANT SELECT ON big TO USER ann")
    with closing(pyhive(running)) as client:
        cursor = client.cursor()
        cursor.execute("SELECT n FROM big")
        cursor.fetchone()
        dipper.answers("REVOKE SELECT ON big FROM USER ann")
        time.sleep(1.1)
        with pytest.raises(FAILURES, match="changed while the statement ran"):
            cursor.fetchall()
