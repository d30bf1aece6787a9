"""Dipper as a metastore, for real Spark."""

import socket
import struct

import pytest

from devtools.loopback import free_ports
from devtools.secured.kdc import REALM
from tests.helpers.guarding import CHECKED, PLANTED, audit_records, sessions
from tests.helpers.harness import Dipper, files_in
from tests.helpers.metastores import objects, spark_on, thrift_client
from tests.helpers.serving import serve


@pytest.fixture(scope="module")
def served(request, tmp_path_factory):
    """A home, with the server of its catalog as `server`."""
    dipper = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("served") / "home")
    [dipper.port] = free_ports(1)
    dipper.server = serve(dipper)
    dipper.server.command.append(f"--metastore-port={dipper.port}")
    with dipper.server:
        yield dipper


@pytest.fixture(scope="module")
def spark(served):
    with spark_on(served.home.parent, f"thrift://localhost:{served.port}") as run:
        yield run
    assert [event for event in served.server.events("unknown call") if "privilege" not in event["method"]] == []


def both_see(spark, dipper, query, expected):
    assert spark(query) == expected
    assert dipper.rows(query) == [["NULL" if value is None else str(value) for value in row] for row in expected]


def test_external_table_from_repair_to_drop(served, spark, tmp_path):
    rows = [(1, "a b", 7), (2, "é/+%", 7), (3, "c", 12), (4, None, None)]
    spark.session.createDataFrame(rows, "n INT, k STRING, h INT").write.partitionBy("k", "h").parquet(
        str(tmp_path / "t")
    )
    spark(f"CREATE EXTERNAL TABLE e (n INT) PARTITIONED BY (k STRING, h INT) STORED AS PARQUET LOCATION '{tmp_path}/t'")
    spark("MSCK REPAIR TABLE e")
    for condition, expected in {
        "h = 7": [1, 2],
        "h > 7 OR k = 'a b'": [1, 3],
        "k IN ('c', 'é/+%') AND 10 > h": [2],
        "k LIKE 'a%' AND h <> 8": [1],
        "h NOT IN (1, 7)": [3],
        "h IS NULL": [4],
    }.items():
        both_see(spark, served, f"SELECT n FROM e WHERE {condition} ORDER BY n", [(n,) for n in expected])

    served.answers("INSERT INTO e VALUES (5, 'c', 12), (6, 'new', 1)")
    spark(
        "REFRESH TABLE e; INSERT OVERWRITE TABLE e PARTITION (k = 'a b', h = 7) VALUES (10); INSERT INTO e VALUES (11, 'z', 2)"
    )
    both_see(spark, served, "SELECT n FROM e ORDER BY n", [(n,) for n in (2, 3, 4, 5, 6, 10, 11)])
    assert spark("SHOW PARTITIONS e PARTITION (h = 7)") == [("k=a b/h=7",), ("k=é%2F+%25/h=7",)]

    files = files_in(tmp_path / "t")
    spark(
        "ALTER TABLE e DROP IF EXISTS PARTITION (k = 'c'); ALTER TABLE e DROP IF EXISTS PARTITION (k = 'none', h = 0)"
    )
    both_see(spark, served, "SELECT count(*) FROM e", [(5,)])
    spark("DROP TABLE e")
    assert (files_in(tmp_path / "t"), served.rows("SHOW TABLES LIKE 'e'")) == (files, [])


def test_managed_table_is_saved_overwritten_altered_and_dropped(served, spark):
    spark("CREATE DATABASE shop COMMENT 'of Spark'; ALTER DATABASE shop SET DBPROPERTIES ('a'='b')")
    frame = spark.session.createDataFrame([(1, "x", 1), (2, "y", 2)], "N BIGINT, s STRING, k INT")
    for mode in "overwrite", "append", "overwrite":
        frame.write.partitionBy("k").mode(mode).saveAsTable("shop.m")
    both_see(spark, served, "SELECT * FROM shop.m ORDER BY n", [(1, "x", 1), (2, "y", 2)])
    spark("INSERT OVERWRITE TABLE shop.m VALUES (3, 'z', 2), (4, 'w', 3); ANALYZE TABLE shop.m COMPUTE STATISTICS")
    served.answers("ALTER TABLE shop.m ADD COLUMNS (d DECIMAL(3,1)); INSERT INTO shop.m VALUES (5, 'v', NULL, 4)")
    spark(
        """REFRESH TABLE shop.m; ALTER TABLE shop.m ADD COLUMNS (e INT); ALTER TABLE shop.m SET TBLPROPERTIES ('p'='1');
           ALTER TABLE shop.m PARTITION (k = 3) RENAME TO PARTITION (k = 9); ALTER TABLE shop.m RENAME TO shop.r;
           ALTER TABLE shop.r DROP PARTITION (k = 2); CREATE VIEW shop.v (total) AS SELECT sum(n) s FROM shop.r"""
    )
    both_see(spark, served, "SELECT * FROM shop.r ORDER BY n", [(4, "w", None, None, 9), (5, "v", None, None, 4)])
    both_see(spark, served, "SELECT total FROM shop.v", [(9,)])
    assert served.rows("SHOW TBLPROPERTIES shop.r ('p')") == [["p", "1"]]
    folder = served.home.parent / "warehouse/shop.db"  # Spark names its own warehouse for a new database.
    assert {name.rsplit("/", 1)[0] for name in files_in(folder) if name.endswith(".parquet")} == {"r/k=4", "r/k=9"}
    assert [name for _, name, _ in spark("SHOW VIEWS IN shop")] == ["v"]
    assert [name for _, name, _ in spark("SHOW TABLES IN shop LIKE 'r*'")] == ["r"]
    spark("DROP DATABASE shop CASCADE")
    assert (files_in(folder), served.rows("SHOW DATABASES")) == (set(), [["default"]])


def test_spark_uses_the_tables_that_dipper_made(served, spark):
    served.answers(
        """CREATE TABLE own PARTITIONED BY (day) AS SELECT 1 n, DATE '2031-04-09' day; CREATE VIEW own_view AS SELECT n FROM own;
           CREATE TABLE lines (n INT, s STRING) PARTITIONED BY (k INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
           INSERT INTO lines VALUES (1, 'a', 1)"""
    )
    spark(
        """INSERT INTO own VALUES (2, DATE '2031-04-10'); INSERT INTO lines PARTITION (k = 2) VALUES (2, 'b');
           INSERT OVERWRITE TABLE lines PARTITION (k = 1) VALUES (3, 'c')"""
    )
    both_see(spark, served, "SELECT n FROM own WHERE day > DATE '2031-04-09'", [(2,)])
    both_see(spark, served, "SELECT sum(n) FROM own_view", [(3,)])
    both_see(spark, served, "SELECT * FROM lines ORDER BY n", [(2, "b", 2), (3, "c", 1)])


def test_sparks_orc_is_shared_and_formats_that_only_spark_reads_are_kept_for_it(served, spark):
    spark("CREATE TABLE o USING orc PARTITIONED BY (k) AS SELECT 1 n, 2 k; CREATE TABLE c USING csv AS SELECT 3 n")
    assert spark("SELECT o.n, k, c.n FROM o, c") == [(1, 2, 3)]
    assert served.rows("INSERT INTO o VALUES (4, 5); SELECT * FROM o ORDER BY n") == [["1", "2"], ["4", "5"]]
    assert spark("REFRESH TABLE o; SELECT * FROM o ORDER BY n") == [(1, 2), (4, 5)]
    assert '`c` is a table of Spark\'s format "csv"' in served.error("SELECT * FROM c")
    served.answers("DROP TABLE o; DROP TABLE c")


def test_partitions_keep_their_formats_for_spark(served, spark):
    served.answers("""
        CREATE TABLE m (n INT, s STRING) PARTITIONED BY (k INT) STORED AS AVRO; INSERT INTO m VALUES (1, 'a', 1), (2, 'b', 2);
        ALTER TABLE m SET FILEFORMAT TEXTFILE; INSERT INTO m VALUES (3, 'c,d', 3)""")
    both_see(spark, served, "SELECT * FROM m ORDER BY k", [(1, "a", 1), (2, "b", 2), (3, "c,d", 3)])
    spark("""INSERT OVERWRITE TABLE m PARTITION (k = 2) VALUES (4, 'e'); INSERT OVERWRITE TABLE m PARTITION (k = 3) VALUES (NULL, 'f');
             CREATE TABLE sequences (n INT) STORED AS SEQUENCEFILE; INSERT INTO sequences VALUES (5)""")
    both_see(spark, served, "SELECT s FROM m ORDER BY k", [("a",), ("e",), ("f",)])
    both_see(spark, served, "SELECT * FROM sequences", [(5,)])
    served.answers("DROP TABLE m; DROP TABLE sequences")


def test_sparks_errors_are_its_usual_ones(spark):
    spark("CREATE TABLE twice (n INT) USING parquet")
    for statement, error in {
        "SELECT * FROM absent": "TABLE_OR_VIEW_NOT_FOUND",
        "USE absent": "SCHEMA_NOT_FOUND",
        "SELECT absent(1)": "UNRESOLVED_ROUTINE",
        "CREATE TABLE twice (n INT) USING parquet": "TABLE_OR_VIEW_ALREADY_EXISTS",
    }.items():
        with pytest.raises(Exception, match=error):
            spark(statement)


def test_secrets_are_not_served_and_survive_an_alter(served, kafka):
    secrets = {"kafka.consumer.sasl.password": PLANTED, "dipper.schema.registry.basic.auth.user.info": f"a:{PLANTED}"}
    served.answers(
        f"{kafka.table('topic', 'n INT', 'any', secrets)}; CREATE DATABASE d WITH DBPROPERTIES ('token'='{PLANTED}')"
    )
    with thrift_client(served.port) as thrift:
        table = thrift.get_table("default", "TOPIC")
        assert table.parameters["kafka.topic"] == "any"
        assert PLANTED not in repr(
            [table, thrift.get_table_objects_by_name("default", ["topic"]), thrift.get_database("d")]
        )
        assert thrift.get_config_value("fs.s3a.secret.key", "none") == "none"
        table.parameters["note"] = "1"
        thrift.alter_table("default", "topic", table)
        thrift.drop_database("d", True, False)
    assert {*secrets, "note"} <= {key for key, _ in served.rows("SHOW TBLPROPERTIES topic")}


def test_unknown_and_bad_calls_leave_the_port_open(served):
    served.answers("CREATE TABLE keyed (n INT) PARTITIONED BY (k INT)")
    with thrift_client(served.port) as thrift:
        with pytest.raises(Exception, match="Invalid method name") as failure:
            thrift.list_privileges("ann", 1, None)
        assert failure.value.type == failure.value.UNKNOWN_METHOD
        assert served.server.events("unknown call")[-1]["method"] == '"list_privileges"'
        with pytest.raises(objects.NoSuchObjectException):
            thrift.get_table("default", "absent")
        for bad in "k = ", "n = 1", "k = 'open", "(" * 5000 + "k = 1":
            with pytest.raises(objects.MetaException, match="the filter has"):
                thrift.get_partitions_by_filter("default", "keyed", bad, -1)
        with pytest.raises(objects.MetaException, match="cannot be a name"):
            thrift.create_table(objects.Table("../up", "default"))
        with pytest.raises(objects.MetaException, match="2 values for 1 keys"):
            thrift.add_partition(objects.Partition(["1", "2"], "default", "keyed"))
        thrift.shutdown()
        assert "default" in thrift.get_all_databases()
    head = b"\x80\x01\x00\x01" + struct.pack(">i9si", 9, b"get_table", 1)
    for body in b"\x0c\x00\x01" * 100, b"\x0f\x00\x01\x0b\x7f\xff\xff\xff", b"\x63\x00\x01":
        with socket.create_connection(("127.0.0.1", served.port), timeout=30) as connection:
            connection.sendall(head + body)
            assert b"malformed" in connection.recv(1000)


def test_port_without_kerberos_is_refused_where_it_matters(dipper):
    flags = ["serve", "--port=0", "--web-port=0", f"--metastore-port={free_ports(1)[0]}"]
    done = dipper.given(CHECKED).call(*flags)
    assert (done.returncode != 0, "the metastore's port needs Kerberos" in done.stderr) == (True, True)


def test_kerberos_clients_have_their_grants(dipper, lake_kdc, tmp_path):
    [port] = free_ports(1)
    login = {"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": f"catalog/localhost@{REALM}"}
    keys = {
        "hive.metastore.kerberos.keytab.file": lake_kdc.add("catalog/localhost", "x"),
        "hadoop.rpc.protection": "privacy",
    }
    dipper = dipper.given(KRB5_CONFIG=str(lake_kdc.configuration))
    dipper.answers("CREATE TABLE open PARTITIONED BY (k) AS SELECT 1 n, 1 k; CREATE TABLE closed AS SELECT 2 n")
    ann = dipper.given(
        login | {"hive.metastore.uris": f"localhost:{port}", "dipper.kerberos.keytab": lake_kdc.add("ann", "y")}
    )
    ann = ann.elsewhere()
    with (
        serve(dipper, CHECKED | login | keys | {"dipper.server.metastore.port": port}) as server,
        sessions(server) as connect,
    ):
        boss = connect("boss")
        boss("GRANT SELECT ON TABLE open TO USER ann")
        assert (ann.rows("SHOW TABLES"), ann.value("SELECT n FROM open")) == ([["open"]], "1")
        for statement in (
            "SELECT * FROM closed",
            "DROP TABLE open",
            "INSERT INTO open VALUES (2, 2)",
        ):
            assert "Permission denied: user [ann]" in ann.error(statement)
        assert dipper.value("SELECT count(*) FROM open") == "1"
        boss("GRANT INSERT ON TABLE open TO USER ann")
        ann.answers("INSERT INTO open VALUES (2, 2); CREATE TABLE mine (n INT); INSERT INTO mine VALUES (3)")
        assert "[LOCATION]" in ann.error(f"CREATE EXTERNAL TABLE peek (n INT) LOCATION '{tmp_path}'")
        assert connect("ann")("SELECT sum(n) FROM (SELECT n FROM open UNION ALL SELECT n FROM mine) a") == [(6,)]
        stranger = ann.given({"hive.metastore.sasl.enabled": "false", "hive.metastore.connect.retries": 1})
        assert "hive.metastore.sasl.enabled" in stranger.error("SHOW TABLES")
    assert any("closed" in str(record) and "metastore" in str(record) for record in audit_records(dipper))
