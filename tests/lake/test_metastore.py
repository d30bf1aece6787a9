"""Dipper as a client of Hive's own metastores."""

import contextlib
import io
import itertools
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import fastavro
import pytest

from devtools.broker import HANDLER
from devtools.daemon import write_site
from devtools.lake.metastore import Metastore
from devtools.lake.proxy import ThriftProxy
from devtools.loopback import free_ports
from tests.helpers.crashes import CHANGES, INTO_FILES, kill_at_each_step, kill_runs
from tests.helpers.guarding import CHECKED, denial, sessions
from tests.helpers.harness import CASES, Dipper, files_in, producer, send
from tests.helpers.metastores import hive_on, objects, spark_on, thrift_client
from tests.helpers.peers import read_folder, write_parquet
from tests.helpers.serving import serve
from tests.helpers.stores import S3Place

HASTY = {"hive.metastore.client.connect.retry.delay": "1ms"}
LAZY_BINARY = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"
DATABASES = (f"d{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def metastores(tmp_path_factory, lake_kdc):
    """Starts one, by its version, when it is first asked for. `secured` is Hive 4's with Kerberos."""
    running = {}
    with contextlib.ExitStack() as stack:

        def get(kind):
            if kind not in running:
                version, kdc = (4, lake_kdc) if kind == "secured" else (kind, None)
                running[kind] = stack.enter_context(Metastore(tmp_path_factory.mktemp("metastore"), version, kdc))
            return running[kind]

        yield get


@pytest.fixture(scope="module")
def hive(metastores):
    with hive_on(metastores(4)) as run:
        yield run


class InDatabase(Dipper):
    """A client of a metastore, in a new database of its own."""

    def __init__(self, dipper, metastore):
        super().__init__(dipper.program, dipper.home, dipper.settings | metastore.settings, dipper.environment)
        if metastore.kdc:
            self.settings["dipper.kerberos.keytab"] = metastore.kdc.folder / "dipper.keytab"
            self.environment = self.environment | {"KRB5_CONFIG": str(metastore.kdc.configuration)}
        self.database = next(DATABASES)
        self.folder = metastore.warehouse / f"{self.database}.db"
        self.answers(f"CREATE DATABASE {self.database}")
        self.flags = ["--database", self.database]


@pytest.fixture
def client(dipper, metastores):
    return InDatabase(dipper, metastores(4))


def text(rows):
    return re.sub(" +", " ", "\n".join(" ".join(map(str, row)) for row in rows))


def append_by_pipe(client, kafka, topic):
    """Adds the numbers from 10 to 15 to `sales`, in one partition that it has and one that it lacks."""
    send(producer(kafka), topic, [{"n": n} for n in range(10, 16)])
    client.answers(
        f"""{kafka.table("events", "n INT", topic)};
            CREATE PIPE p AS INSERT INTO sales SELECT n, if(n < 12, 'a b', 'é/+%'), 7 FROM events; RUN PIPE p"""
    )


BY_PARTITION = "SELECT k, h, count(*), sum(n) FROM sales GROUP BY k, h ORDER BY k, h"
BEFORE = [("a b", 7, 1, 1), ("c", 12, 1, 2)]
AFTER = [("a b", 7, 3, 22), ("c", 12, 1, 2), ("é/+%", 7, 4, 54)]


def as_text(rows):
    return [list(map(str, row)) for row in rows]


def test_hives_table_is_read_appended_to_and_read_back(client, hive, kafka, new_topic):
    use = f"USE {client.database};"
    hive(
        f"""{use} CREATE TABLE sales (n INT) PARTITIONED BY (k STRING, h INT) STORED AS PARQUET;
            INSERT INTO sales VALUES (1, 'a b', 7), (2, 'c', 12); ANALYZE TABLE sales PARTITION (k, h) COMPUTE STATISTICS"""
    )
    assert client.rows(BY_PARTITION) == as_text(BEFORE)
    append_by_pipe(client, kafka, new_topic())
    assert hive(use + BY_PARTITION) == client.rows(BY_PARTITION) == as_text(AFTER)
    # Hive would answer this from the statistics, if they still passed for true.
    assert hive(f"{use} SELECT count(*) FROM sales WHERE k = 'a b'") == [["3"]]


@pytest.mark.parametrize("version", [2, 3])
def test_sparks_tables_are_read_appended_to_altered_and_read_back(
    dipper, metastores, version, kafka, new_topic, tmp_path
):
    client = InDatabase(dipper, metastores(version))
    with spark_on(tmp_path, client.settings["hive.metastore.uris"]) as spark:
        spark(
            f"""USE {client.database}; CREATE TABLE sales (N INT, k STRING, h INT) USING parquet PARTITIONED BY (k, h);
                INSERT INTO sales VALUES (1, 'a b', 7), (2, 'c', 12);
                CREATE TABLE odd USING parquet LOCATION '{tmp_path}/odd' AS SELECT named_struct('a:b', 5) s, TIMESTAMP_NTZ '2031-04-09 07:00:00' t;
                CREATE TABLE lines (n INT) USING csv; CREATE VIEW doubled (twice) AS SELECT n * 2 m FROM sales;
                CREATE TABLE buckets USING parquet CLUSTERED BY (n) INTO 2 BUCKETS AS SELECT 1 n"""
        )
        assert client.rows(BY_PARTITION) == as_text(BEFORE)
        assert client.rows("SELECT s.`a:b`, t FROM odd") == [["5", "2031-04-09 07:00:00"]]
        assert client.value("SELECT sum(twice) FROM doubled") == "6"
        assert '`lines` is a table of Spark\'s format "csv"' in client.error("SELECT * FROM lines")
        assert client.value("SELECT n FROM buckets") == "1"
        assert "`buckets` is a bucketed table, which Dipper can only read" in client.error(
            "INSERT INTO buckets VALUES (2)"
        )
        append_by_pipe(client, kafka, new_topic())
        assert spark("REFRESH TABLE sales;" + BY_PARTITION) == AFTER

        client.answers(
            """ALTER TABLE sales ADD COLUMNS (tags MAP<STRING,ARRAY<BIGINT>>); ALTER TABLE sales RENAME TO sold;
               INSERT INTO sold VALUES (99, map('x', array(1L)), 'c', 12); ALTER TABLE odd ADD COLUMNS (v VARCHAR(3))"""
        )
        assert spark("SELECT * FROM sold WHERE k = 'c' ORDER BY n") == [(2, None, "c", 12), (99, {"x": [1]}, "c", 12)]
        assert spark.session.table("sold").columns == ["N", "tags", "k", "h"]
        assert spark("REFRESH TABLE odd; SELECT s.`a:b`, v FROM odd") == [(5, None)]


@pytest.mark.parametrize("kind", [2, 3, 4, "secured"])
def test_definitions_go_to_the_metastore(dipper, metastores, kind, tmp_path):
    client = InDatabase(dipper, metastores(kind))
    client.answers(
        f"""CREATE TABLE t (n INT COMMENT 'é', s STRUCT<`from`:INT>) COMMENT 'note' PARTITIONED BY (k STRING, day DATE);
            INSERT INTO t VALUES (1, NULL, 'a=b/c', '2031-04-09'), (2, NULL, NULL, NULL), (3, NULL, 'x', '2031-04-10');
            ALTER TABLE t RENAME TO u; ALTER TABLE u DROP PARTITION (k = 'x'); CREATE VIEW v AS SELECT n FROM u;
            CREATE TABLE own (n INT) STORED AS PARQUET LOCATION '{tmp_path}/own'; INSERT INTO own VALUES (4);
            ALTER TABLE own RENAME TO mine; CREATE EXTERNAL TABLE e (n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
            INSERT INTO e VALUES (5)"""
    )
    stranger = client.elsewhere()
    assert stranger.rows("SELECT * FROM v UNION ALL SELECT * FROM mine UNION ALL SELECT * FROM e ORDER BY 1") == [
        ["1"],
        ["2"],
        ["4"],
        ["5"],
    ]
    assert stranger.rows("SELECT n FROM u WHERE k = 'a=b/c' AND day < '2031-04-10'") == [["1"]]
    described = text(stranger.rows("DESCRIBE FORMATTED u"))
    assert all(
        part in described
        for part in ("n int é", "struct<from:int>", "MANAGED_TABLE", "comment note", f"{client.folder}/u")
    )
    assert dipper.rows("SHOW DATABASES") == [["default"]]
    stranger.answers(f"DROP DATABASE {client.database} CASCADE")
    stranger.flags = []
    assert [client.database] not in stranger.rows("SHOW DATABASES")
    assert [name.split("/")[0] for name in files_in(client.folder) | files_in(tmp_path / "own")] == ["e"]


def test_hive_reads_what_dipper_defines_and_alter_keeps_the_rest(client, hive):
    name = client.database
    client.answers(
        """CREATE TABLE t PARTITIONED BY (k) AS SELECT 1 n, map('a', array(1.5)) m, 'x' k;
           CREATE VIEW v AS WITH w AS (SELECT n FROM t) SELECT n + 1 m FROM w"""
    )
    assert hive(f"SELECT * FROM {name}.t, {name}.v") == [["1", '{"a":[1.5]}', "x", "2"]]
    hive(
        f"""USE {name}; CREATE EXTERNAL TABLE rich (a INT, b STRING) CLUSTERED BY (a) SORTED BY (b DESC) INTO 4 BUCKETS
            SKEWED BY (b) ON ('x', 'y') STORED AS PARQUET TBLPROPERTIES ('mine'='1');
            ALTER TABLE rich SET OWNER ROLE auditors; CREATE VIEW counted (c) AS SELECT count(*) FROM t"""
    )
    before = text(hive(f"DESCRIBE FORMATTED {name}.rich")).splitlines()
    client.answers("ALTER TABLE rich SET TBLPROPERTIES ('more'='2'); ALTER TABLE rich ADD COLUMNS (c DATE)")
    after = text(hive(f"DESCRIBE FORMATTED {name}.rich")).splitlines()
    assert all(part in text([before]) for part in ("auditors", "ROLE", "Skewed Values: [[x], [y]]", "Num Buckets: 4"))
    assert {line.split()[0] for line in set(before) ^ set(after)} <= {
        "c",
        "more",
        "transient_lastDdlTime",
        "COLUMN_STATS_ACCURATE",
    }
    assert client.value("SELECT c FROM counted") == "1"


def test_unsupported_tables_are_listed_and_refused_by_name(client, hive, metastores):
    hive(
        f"""USE {client.database}; CREATE EXTERNAL TABLE o (n INT) STORED AS RCFILE;
            CREATE EXTERNAL TABLE a (n INT) ROW FORMAT SERDE '{LAZY_BINARY}' STORED AS SEQUENCEFILE;
            CREATE EXTERNAL TABLE mixed (n INT) PARTITIONED BY (k INT) STORED AS RCFILE; ALTER TABLE mixed ADD PARTITION (k = 1);
            ALTER TABLE mixed SET FILEFORMAT PARQUET; ALTER TABLE mixed ADD PARTITION (k = 2);
            CREATE TABLE acid (n INT) STORED AS PARQUET; CREATE TABLE ice (n INT)"""
    )
    # Hive's own transactions need tables that this metastore's database lacks.
    with thrift_client(metastores(4).port) as thrift:
        insert_only = {"transactional": "true", "transactional_properties": "insert_only"}
        for name, parameters in {"acid": insert_only, "ice": {"table_type": "PAIMON"}}.items():
            columns, folder = [objects.FieldSchema("n", "int")], f"file:{client.folder}/{name}"
            files = objects.StorageDescriptor(columns, folder, serdeInfo=objects.SerDeInfo())
            table = objects.Table(
                name, client.database, sd=files, partitionKeys=[], tableType="MANAGED_TABLE", parameters=parameters
            )
            thrift.alter_table(client.database, name, table)
    assert client.rows("SHOW TABLES") == [["a"], ["acid"], ["ice"], ["mixed"], ["o"]]
    for name, kind in {
        "o": "an RCFile table",
        "a": "a table with the SerDe",
        "acid": "a transactional table",
        "ice": "a table of the type",
    }.items():
        assert text(client.rows(f"DESCRIBE {name}")).split() == ["n", "int"]
        for statement in "SELECT * FROM {}", "INSERT INTO {} VALUES (1)", "DELETE FROM {}", "TRUNCATE TABLE {}":
            assert f"`{name}` is " in client.error(statement.format(name))
        assert f"`{name}` is {kind}" in client.error(f"SELECT * FROM {name}")
    assert "which Dipper cannot change" in client.error("DROP TABLE acid")
    assert "the partition k=1 of `mixed` is stored like an RCFile table" in client.error("SELECT * FROM mixed")
    assert client.value("DROP TABLE o; INSERT INTO mixed VALUES (5, 2); SELECT n FROM mixed WHERE k = 2") == "5"


def test_partitions_in_several_formats_in_both_directions(client, hive):
    use, query = f"USE {client.database};", "SELECT * FROM t ORDER BY k"
    hive(
        f"""{use} CREATE EXTERNAL TABLE t (n INT, s STRING) PARTITIONED BY (k INT)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS SEQUENCEFILE; INSERT INTO t VALUES (1, 'a', 1);
            ALTER TABLE t SET FILEFORMAT TEXTFILE; ALTER TABLE t SET SERDEPROPERTIES ('field.delim' = '|');
            INSERT INTO t VALUES (2, 'b,', 2); ALTER TABLE t SET FILEFORMAT AVRO; INSERT INTO t VALUES (3, 'c', 3)"""
    )
    rows = [["1", "a", "1"], ["2", "b,", "2"], ["3", "c", "3"]]
    assert client.rows(query) == rows
    client.answers("""
        INSERT INTO t VALUES (4, 'd', 4); ALTER TABLE t SET FILEFORMAT PARQUET; INSERT INTO t VALUES (5, 'e', 5);
        INSERT OVERWRITE TABLE t SELECT * FROM t WHERE k = 2; ALTER TABLE t PARTITION (k = 1) RENAME TO PARTITION (k = 0)""")
    rows = [["1", "a", "0"], *rows[1:], ["4", "d", "4"], ["5", "e", "5"]]
    assert hive(use + query) == client.elsewhere().rows(query) == rows
    assert read_folder(client.folder / "t/k=2") == [(2, "b,")]


AVRO_COLUMNS = """n INT, l BIGINT, b BOOLEAN, f FLOAT, x DECIMAL(20,3), c CHAR(2), v VARCHAR(5), y BINARY, d DATE,
    t TIMESTAMP, a ARRAY<STRUCT<p:INT, q:STRUCT<r:STRING>>>, m MAP<STRING, DOUBLE>"""
AVRO_ROW = """SELECT {0}, 5000000000, true, CAST(1.5 AS FLOAT), -12345678901234567.125, 'é', 'abc', CAST('y' AS BINARY),
    DATE '{1}', TIMESTAMP '{1} 00:30:00.123', array(named_struct('p', 1, 'q', named_struct('r', 'x'))), map('k', 0.5D)"""


@pytest.mark.long
def test_avro_tables_in_both_directions(client, hive):
    use = f"USE {client.database};"
    query = "SELECT n, l, b, f, x, c, v, hex(y), d, t, a[0].p, a[0].q.r, m['k'] FROM {} ORDER BY n"
    hive(f"{use} CREATE EXTERNAL TABLE hives ({AVRO_COLUMNS}) STORED AS AVRO")
    client.answers(f"CREATE EXTERNAL TABLE ours ({AVRO_COLUMNS}) STORED AS AVRO")
    days = {"null": "2031-04-09", "deflate": "1582-10-04", "snappy": "0001-01-01", "bzip2": "1000-03-01"}
    for n, (codec, day) in enumerate(days.items()):
        compressed = f"SET hive.exec.compress.output=true; SET avro.output.codec={codec};"
        hive(f"{use} {compressed} INSERT INTO hives {AVRO_ROW.format(n, day)}; SET hive.exec.compress.output=false")
        client.answers(f"SET hive.local.time.zone=Asia/Tokyo; {compressed} INSERT INTO ours {AVRO_ROW.format(n, day)}")
    assert {fastavro.reader(io.BytesIO(file.read_bytes())).codec for file in client.folder.glob("hives/0*")} == {*days}
    expected = hive(use + query.format("hives"))
    assert [row[8:10] for row in expected] == [[day, f"{day} 00:30:00.123"] for day in days.values()]
    assert hive(use + query.format("ours")) == expected
    for table in "hives", "ours":
        assert client.rows("SET hive.local.time.zone=America/Denver;" + query.format(table)) == expected

    # A schema of its own gives a table its columns in both programs.
    schema = client.folder / "schema.avsc"
    fields = [
        {"name": "id", "type": ["null", "long"], "aliases": ["n"]},
        {"name": "more", "type": "string", "default": "x"},
    ]
    schema.write_text(json.dumps({"type": "record", "name": "Row", "fields": fields}))
    by_url = f"STORED AS AVRO LOCATION '{client.folder}/ours' TBLPROPERTIES ('avro.schema.url' = 'file://{schema}')"
    hive(f"{use} CREATE EXTERNAL TABLE a {by_url}")
    client.answers(f"CREATE EXTERNAL TABLE b {by_url}")
    for table in "ab":
        query = f"SELECT * FROM {table} ORDER BY id"
        assert hive(use + query) == client.rows(query) == [[str(n), "x"] for n in range(4)]


def test_kafka_table_in_hives_form_works_as_it_is(client, metastores, kafka, new_topic):
    """The handler's jar is not published, so this stores what its hook would."""
    parameters = {
        "EXTERNAL": "TRUE",
        "storage_handler": HANDLER,
        "kafka.topic": new_topic([{"n": 1}, {"n": 2}]),
        "kafka.bootstrap.servers": kafka.servers,
        "kafka.serde.class": "org.apache.hadoop.hive.serde2.JsonSerDe",
        "kafka.write.semantic": "AT_LEAST_ONCE",
        "hive.kafka.poll.timeout.ms": "5000",
        "hive.kafka.max.retries": "6",
        "hive.kafka.metadata.poll.timeout.ms": "30000",
        "hive.kafka.optimistic.commit": "false",
        "hive.kafka.ssl.credential.keystore": "",
        "bucketing_version": "2",
    }
    types = {"n": "int", "__key": "binary", "__partition": "int", "__offset": "bigint", "__timestamp": "bigint"}
    columns = [objects.FieldSchema(name, kind, "from deserializer") for name, kind in types.items()]
    serde = objects.SerDeInfo(None, "org.apache.hadoop.hive.kafka.KafkaSerDe", {"serialization.format": "1"})
    with thrift_client(metastores(4).port) as thrift:
        files = objects.StorageDescriptor(columns, serdeInfo=serde)
        thrift.create_table(
            objects.Table("t", client.database, sd=files, parameters=parameters, tableType="EXTERNAL_TABLE")
        )
    script = "INSERT INTO t (n) VALUES (3); CREATE INDEX i ON TABLE t (n); ALTER TABLE t RENAME TO u;"
    assert client.rows(script + "SELECT n, __offset FROM u WHERE n > 1 ORDER BY n") == [["2", "1"], ["3", "2"]]
    assert client.rows("SHOW INDEXES ON u")[0][0] == "i"


@pytest.mark.parametrize("version", [2, 3, 4])
def test_filters_run_on_the_server_and_long_lists_come_in_batches(dipper, metastores, version):
    client = InDatabase(dipper, metastores(version))
    keys = [(f"k{n % 5}", n // 5 - 3, f"2031-04-{1 + n % 28:02}") for n in range(330)]
    keys += [('it\'s "%"', 1, "2031-04-01"), ("é", None, None)]
    rows = ", ".join(
        f"({n}, {k!r}, {'NULL' if h is None else h}, {day!r})".replace("None", "NULL")
        for n, (k, h, day) in enumerate(keys)
    )
    client.answers(f"CREATE TABLE t (n INT) PARTITIONED BY (k STRING, h INT, day DATE); INSERT INTO t VALUES {rows}")
    cases = {
        "k = 'k1' AND 9L = h": lambda k, h, day: (k, h) == ("k1", 9),
        "k IN ('k0', 'é')": lambda k, h, day: k in ("k0", "é"),
        "k > 'k3' OR h BETWEEN -2 AND 1": lambda k, h, day: k > "k3" or -2 <= h <= 1,
        "h < 0": lambda k, h, day: h is not None and h < 0,
        "day >= '2031-04-27' AND length(k) = 2": lambda k, h, day: day and day >= "2031-04-27",
        r"""k = 'it\'s "%"'""": lambda k, h, day: k.startswith("it"),
        "h IS NULL": lambda k, h, day: h is None,
        "h > -9": lambda k, h, day: h is not None,
    }
    calls = {}
    for condition, passes in cases.items():
        with ThriftProxy(metastores(version).port) as proxy:
            found = client.given({"hive.metastore.uris": proxy.uri}).rows(
                f"SELECT n FROM t WHERE {condition} ORDER BY n"
            )
        assert found == [[str(n)] for n, key in enumerate(keys) if passes(*key)], condition
        calls[condition] = [call for call in proxy.calls if "partition" in call]
    assert calls["k IN ('k0', 'é')"] == ["get_partitions_by_filter"]
    assert calls["h > -9"][-2:] == ["get_partitions_by_names"] * 2
    assert calls["k = 'k1' AND 9L = h"][0] == calls["h < 0"][0] == "get_partitions_by_filter"


def test_next_uri_is_tried_and_failures_are_named(client, dipper, metastores, tmp_path):
    client.answers("CREATE TABLE t AS SELECT 1 n")
    dead = f"thrift://localhost:{free_ports(1)[0]}"
    calls = itertools.count()
    with ThriftProxy(metastores(4).port, lambda _: next(calls) < 2) as dying:
        uris = f" {dead} ,\n {dying.uri.upper()}/, localhost:{metastores(4).port},"
        write_site(tmp_path / "conf/hive-site.xml", {"hive.metastore.uris": uris})
        assert dipper.value(f"SELECT n FROM {client.database}.t", "--config", tmp_path / "conf") == "1"
    assert len(dying.calls) > 2
    assert (
        dipper.value(
            f"SET hive.metastore.uris={client.settings['hive.metastore.uris']}; SELECT n FROM {client.database}.t"
        )
        == "1"
    )

    said = dipper.given(HASTY | {"hive.metastore.uris": dead}).error("SELECT * FROM t")
    assert f"the table `default.t`: the metastore at {dead.removeprefix('thrift://')} cannot be reached" in said
    assert "write thrift://host:9083" in dipper.error("SET hive.metastore.uris=http://localhost:9083")
    secured = metastores("secured")
    assert "hive.metastore.sasl.enabled" in dipper.given(
        HASTY | secured.settings | {"hive.metastore.sasl.enabled": "false"}
    ).error("SHOW TABLES")
    assert "run kinit" in dipper.given(secured.settings, KRB5_CONFIG=str(secured.kdc.configuration)).error(
        "SHOW TABLES"
    )


def test_refused_change_leaves_the_files_as_they_were(client):
    client.answers("CREATE TABLE t PARTITIONED BY (k) AS SELECT 1 n, 'x' k")
    files = files_in(client.folder)
    for statement in "ALTER TABLE t RENAME TO `né`", "CREATE TABLE `né` AS SELECT 1 n":
        assert re.search("the metastore at localhost:.* refuses .*\n.*nothing was written", client.error(statement))
        assert (client.rows("SHOW TABLES"), files_in(client.folder)) == ([["t"]], files)
    assert client.value("DROP TABLE t; SHOW DATABASES LIKE 'default'") == "default"
    assert not files_in(client.folder)


def test_properties_cannot_turn_a_table_into_another(client, tmp_path):
    client.answers(
        "CREATE TABLE t (n INT) STORED AS ORC TBLPROPERTIES ('transactional'='true'); INSERT INTO t VALUES (1)"
    )
    for statement in [
        f"ALTER TABLE t SET TBLPROPERTIES ('storage_handler'='{HANDLER}')",
        f"CREATE TABLE u (n INT) TBLPROPERTIES ('storage_handler'='{HANDLER}')",
        f"""ALTER TABLE t SET TBLPROPERTIES ('spark.sql.sources.provider'='parquet');
            ALTER TABLE t SET SERDEPROPERTIES ('path'='{tmp_path}')""",
    ]:
        assert "another kind of table, or one in another folder" in client.error(statement)
    client.answers(f"CREATE TABLE v AS SELECT 2 n; ALTER TABLE v SET SERDEPROPERTIES ('path'='{tmp_path}')")
    assert "another folder" in client.error("ALTER TABLE v SET TBLPROPERTIES ('spark.sql.sources.provider'='parquet')")
    assert client.rows("SELECT * FROM t, v") == [["1", "2"]]


def test_partitions_wait_for_a_metastore_that_went_away(client, metastores):
    client.answers("CREATE TABLE t (n INT) PARTITIONED BY (k INT)")
    with (
        ThriftProxy(metastores(4).port, lambda call: call != "add_partitions_req") as proxy,
        thrift_client(metastores(4).port) as thrift,
    ):
        cut_off = client.given(HASTY | {"hive.metastore.uris": proxy.uri})
        done = cut_off.call(
            "-e", "INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 1), (3, 2); SELECT sum(n) FROM t"
        )
        assert (done.returncode, done.stdout.split()[-1]) == (0, "6")
        assert "the change is committed, but only Dipper sees all of it so far" in done.stderr
        assert thrift.get_partition_names(client.database, "t", -1) == []
        assert client.call("-e", "SELECT 1").stderr == ""
        assert thrift.get_partition_names(client.database, "t", -1) == ["k=1", "k=2"]


def test_kill_at_every_step_is_finished_or_undone_in_the_metastore(client, request):
    stranger = client.elsewhere()

    def state_of():
        client.answers("SELECT 1")
        names = [name for [name] in stranger.rows("SHOW TABLES")]
        answers = stranger.answers("".join(f"SELECT * FROM {name};" for name in names))
        state = {
            name: sorted(tuple(map(int, row)) for row in each.rows) for name, each in zip(names, answers, strict=True)
        }
        assert state == {
            folder.name: sorted(read_folder(folder)) for folder in client.folder.iterdir() if files_in(folder)
        }
        return state

    for change in CHANGES if request.config.getoption("long") else ["insert", "create", "rename", "drop"]:
        kill_at_each_step(client, change, state_of)


def test_killed_pipe_runs_leave_each_record_once(client, kafka, new_topic):
    source = new_topic(partitions=3)
    client.answers(f"{kafka.table('t', 'n INT', source)}; {INTO_FILES.format(300).replace('n % 2', 'n DIV 500')}")
    stranger = client.elsewhere()
    kill_runs(client, kafka, source, lambda: [int(n) for [n] in stranger.rows("SELECT n FROM lake")], 6)


def test_reader_sees_new_partitions_with_their_commit(client):
    """Every commit keeps the sum at 0."""
    client.answers("CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t VALUES (0, 0)")
    script = "".join(f"INSERT INTO t VALUES (5, 0), (-5, {k});" for k in range(1, 15))
    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(client.answers, script) for _ in range(2)]
        while not all(each.done() for each in writers):
            assert {each.rows[0][0] for each in client.answers("SELECT sum(n) FROM t;" * 5)} == {"0"}
    assert [each.result() for each in writers] == [[], []]
    assert client.value("SELECT count(*) FROM t") == "57"


def test_errand_of_format_5_is_delivered(dipper, metastores, tmp_path):
    (dipper.home / "metastore").mkdir(mode=0o700, parents=True)
    with contextlib.closing(sqlite3.connect(dipper.home / "metastore/catalog.db")) as catalog:
        catalog.executescript((CASES / "catalog-5.sql").read_text().replace("/LAKE", str(tmp_path)))
    write_parquet(tmp_path / "waiting/k=a/000000_0", {"n": [7]})
    client = dipper.given(metastores(4).settings)
    client.answers("SELECT 1")
    assert client.elsewhere().rows("SELECT * FROM waiting") == [["7", "a"]]


def test_warehouse_setting_applies(dipper, metastores, tmp_path):
    client = InDatabase(dipper.given({"hive.metastore.warehouse.dir": tmp_path}), metastores(4))
    client.answers("CREATE TABLE t AS SELECT 1 n; CREATE TABLE default.placed AS SELECT 2 n")
    assert (read_folder(tmp_path / f"{client.database}.db/t"), read_folder(tmp_path / "placed")) == ([(1,)], [(2,)])


def test_masks_and_grants_follow_a_table_and_not_its_name(client, hive):
    name = client.database
    client.answers("CREATE TABLE t AS SELECT 'secret' s")
    with serve(client, CHECKED) as server, sessions(server) as connect:
        boss, ann = connect("boss"), connect("ann")
        boss(f"GRANT SELECT ON TABLE {name}.t TO USER ann; ALTER TABLE {name}.t ALTER COLUMN s SET MASK 'masked'")
        hive(f"USE {name}; CREATE VIEW v AS SELECT s FROM t; ALTER TABLE t RENAME TO u; CREATE TABLE t (s STRING)")
        assert "Permission denied" in denial(ann, f"SELECT * FROM {name}.t")
        assert ann(f"SELECT * FROM {name}.u") == [("masked",)]
        # Hive's owner of the view has no rights here, so it has none to lend.
        boss(f"GRANT SELECT ON TABLE {name}.v TO USER ann")
        assert "may not share it" in denial(ann, f"SELECT * FROM {name}.v")


def test_masks_follow_a_rename_without_hive_4s_ids(dipper, metastores):
    client = InDatabase(dipper, metastores(3))
    client.answers("CREATE EXTERNAL TABLE t AS SELECT 'secret' s; ALTER TABLE t ALTER COLUMN s SET MASK 'masked'")
    client.elsewhere().answers("ALTER TABLE t RENAME TO u")
    assert "Mask of s" in text(client.rows("DESCRIBE FORMATTED u"))


def test_drop_forgets_the_index_of_a_table_that_is_gone(client, kafka, new_topic):
    client.answers(f"{kafka.table('t', 'n INT', new_topic([{'n': 1}]))}; CREATE INDEX i ON TABLE t (n)")
    client.elsewhere().answers("DROP TABLE t")
    assert files_in(client.home / "metastore/indexes")
    client.answers("DROP TABLE IF EXISTS t")
    assert not files_in(client.home / "metastore/indexes")


def test_hives_table_on_hdfs(client, hive, hdfs):
    use, location = f"USE {client.database};", f"hdfs://localhost:{hdfs.ports[0]}/{client.database} é"
    hive(
        f"""{use} CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (k STRING) STORED AS PARQUET LOCATION '{location}';
            INSERT INTO t VALUES (1, 'a b')"""
    )
    client = client.given({"dfs.namenode.http-address": f"localhost:{hdfs.web_ports[0]}"})
    client.answers("ALTER TABLE t ADD COLUMNS (m INT); INSERT INTO t VALUES (2, 2, 'a b'), (3, 3, 'c+%')")
    expected = [["1", "NULL", "a b"], ["2", "2", "a b"], ["3", "3", "c+%"]]
    assert hive(f"{use} SELECT * FROM t ORDER BY n") == client.rows("SELECT * FROM t ORDER BY n") == expected


def test_table_in_s3_is_registered_with_its_partitions(dipper, s3):
    """Hive's metastore would need Hadoop's own client for S3, so Dipper's stands in."""
    place, [port] = S3Place(dipper, s3), free_ports(1)
    with serve(place.dipper, {"dipper.server.metastore.port": port}):
        client = place.dipper.given({"hive.metastore.uris": f"thrift://localhost:{port}"}).elsewhere()
        client.answers(
            "CREATE TABLE t PARTITIONED BY (k) AS SELECT 1 n, 'a b' k; INSERT OVERWRITE TABLE t VALUES (2, 'a b'), (3, 'c')"
        )
        assert place.dipper.rows("SELECT * FROM t ORDER BY n") == [["2", "a b"], ["3", "c"]]
        client.answers("ALTER TABLE t RENAME TO u; ALTER TABLE u DROP PARTITION (k = 'c')")
        assert place.dipper.rows("SELECT * FROM u") == [["2", "a b"]]
    assert place.rows("") == [(2, "a b")]


def test_a_table_that_another_engine_makes_again_keeps_its_masks(client):
    client.answers("CREATE TABLE t AS SELECT 'secret' s; ALTER TABLE t ALTER COLUMN s SET MASK 'masked'")
    client.elsewhere().answers("DROP TABLE t; CREATE TABLE t AS SELECT 'secret' s")
    with serve(client) as server, sessions(server) as connect:
        assert connect("ann")(f"SELECT * FROM {client.database}.t") == [("masked",)]


def test_undrop_brings_a_table_back_to_the_metastore(client):
    client.answers("""CREATE TABLE t (s STRING) PARTITIONED BY (k INT); INSERT INTO t VALUES ('a', 1), ('b', 2);
                      ALTER TABLE t ALTER COLUMN s SET MASK 'masked'; DROP TABLE t; UNDROP TABLE t""")
    assert client.elsewhere().rows("SELECT * FROM t ORDER BY k") == [["a", "1"], ["b", "2"]]
    assert "Mask of s" in text(client.rows("DESCRIBE FORMATTED t"))
