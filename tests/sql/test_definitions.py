"""Tables, views, databases and temporary tables, and the catalog that keeps them."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.broker import HANDLER
from devtools.loopback import free_ports
from tests.helpers.harness import CASES, files_in, producer, send
from tests.helpers.peers import write_parquet

NOWHERE = "'kafka.topic'='x', 'kafka.bootstrap.servers'='127.0.0.1:1'"
SECRET = "hunter2"


def declare(name="t", columns="a INT", more=""):
    """Declaring a table contacts no broker."""
    return f"CREATE EXTERNAL TABLE {name} ({columns}) STORED BY '{HANDLER}' TBLPROPERTIES ({NOWHERE}{more});"


def text(rows):
    return "\n".join(row[0] for row in rows)


def test_show_create_table_makes_the_same_table(dipper):
    columns = "`Odd ``name` STRUCT<`a b`:MAP<STRING,DECIMAL(9,2)>> COMMENT 'it\\'s', c CHAR(3)"
    shown = text(dipper.rows(declare("t", columns, ", 'note'='a\\nb'") + "SHOW CREATE TABLE t"))
    assert text(dipper.rows(f"DROP TABLE t; {shown}; SHOW CREATE TABLE t")) == shown
    assert "'note'='a\\nb'" in shown


def test_describe_extended_gives_each_partitions_offsets(dipper, new_topic, table):
    topic = table("a INT", new_topic([{"a": 1}] * 3, partitions=2))
    rows = dipper.rows("DESCRIBE EXTENDED t")
    assert [[cell.strip() for cell in row] for row in rows[:2]] == [
        ["a", "int", "from deserializer"],
        ["__key", "binary", "from deserializer"],
    ]
    assert [row[0] for row in rows[-2:]] == [
        f"Partition(topic = {topic}, partition = {partition}, leader = 0, replicas = [0], isr = [0], offlineReplicas = []) [start offset = [0], end offset = [{end}]]"
        for partition, end in enumerate([3, 0])
    ]


def test_alter_rename_list_and_drop(dipper):
    dipper.answers(
        declare("one")
        + declare("two")
        + "CREATE DATABASE d; ALTER TABLE two RENAME TO d.three; ALTER TABLE one SET TBLPROPERTIES ('k'='v')"
    )
    assert dipper.rows("SHOW TABLES") == [["one"]]
    assert (
        dipper.rows("SHOW TABLES IN d LIKE 'th*|x'") == dipper.rows("USE d; SHOW TABLES LIKE 'thr_e%'") == [["three"]]
    )
    assert dipper.rows("SHOW TBLPROPERTIES one('k')") == [["k", "v"]]
    assert "not empty" in dipper.error("DROP DATABASE d")
    assert dipper.rows("DROP DATABASE d CASCADE; DROP TABLE one; DROP TABLE one; SHOW DATABASES") == [["default"]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (declare() + declare(), "`t` already exists"),
        (declare().replace("EXTERNAL", ""), "must be EXTERNAL"),
        (declare().replace("'kafka.topic'='x',", ""), "kafka.topic is missing"),
        (declare(columns="a INT, A STRING"), "two columns are named `a`"),
        (declare(columns="`__key` BINARY"), "every Kafka table has it"),
        (declare(columns="u UNIONTYPE<INT>"), "JSON cannot hold"),
        (declare(columns="a STRNG"), "did you mean 'string'?"),
        (declare(more=", 'dipper.bad.record'='skip'"), "did you mean 'dipper.bad.records'?"),
        (declare(more=", 'dipper.bad.records'='drop'"), "fail|null|skip"),
        (declare(more=", 'timestamp.formats'='yyyy-MM-ddTHH'"), "unknown letter T"),
        (declare(more=", 'kafka.consumer.enable.auto.commit'='true'"), "cannot be set"),
        (declare("orders") + "SELECT * FROM ordres", "did you mean 'orders'?"),
        (declare(columns="amount INT") + "SELECT amuont FROM t", "did you mean 'amount'?"),
        ("CREATE TEMPORARY TABLE x (a INT); CREATE VIEW v AS SELECT * FROM x", "cannot read a temporary table"),
        (
            declare() + "CREATE VIEW v AS SELECT * FROM t; DROP TABLE t; SELECT * FROM v",
            "in the view default.v: there is no table `t`",
        ),
    ],
)
def test_refused(dipper, script, message):
    assert message in dipper.error(script)


def test_failed_change_leaves_the_definition(dipper):
    dipper.answers(declare() + "CREATE VIEW a AS SELECT 1 n; CREATE VIEW b AS SELECT n FROM a")
    assert "refers to itself" in dipper.error("CREATE OR REPLACE VIEW a AS SELECT n FROM b")
    dipper.error("ALTER TABLE t SET TBLPROPERTIES ('kafka.topic'='')")
    assert dipper.value("SELECT n FROM b") == "1"
    assert dipper.rows("SHOW TBLPROPERTIES t('kafka.topic')") == [["kafka.topic", "x"]]


def test_key_without_effect_gets_one_notice(dipper, table):
    table(
        "a INT", [{"a": 1}], {"kafka.consumer.security.protocol": "PLAINTEXT", "kafka.consumer.max.poll.records": "5"}
    )
    done = dipper.call(
        "-e",
        "SET mapreduce.job.reduces=4; SET hive.vectorized.execution.enabled=true; SELECT a FROM t; SELECT x.a FROM t x, t y",
    )
    assert (done.returncode, done.stderr) == (0, "notice: kafka.consumer.max.poll.records has no effect\n")


def test_secrets_never_print(dipper, table):
    key = "kafka.consumer.sasl.jaas.config"
    table("a INT", [{"a": 1}], {key: f'Module required password="{SECRET}";'})
    scripts = [
        "SHOW CREATE TABLE t",
        "SHOW TBLPROPERTIES t",
        "DESCRIBE EXTENDED t",
        "EXPLAIN SELECT * FROM t",
        f"SET {key}={SECRET}; SET; SET {key}",
    ]
    for script in [*scripts, f"ALTER TABLE t SET TBLPROPERTIES ('{key}' = '{SECRET}' oops)"]:
        done = dipper.call("-e", script)
        assert done.stdout or "oops" in done.stderr
        assert SECRET not in done.stdout + done.stderr


def test_view_keeps_its_columns_when_the_table_gains_one(dipper, table):
    table("a INT", [{"a": 1, "b": 2}])
    dipper.answers("CREATE VIEW v AS SELECT * FROM t; ALTER TABLE t ADD COLUMNS (b INT)")
    view, changed = dipper.answers("SELECT * FROM v; SELECT b FROM t")
    assert (view.headings, view.rows[0][:4], changed.rows) == (
        ["v.a", "v.__key", "v.__partition", "v.__offset", "v.__timestamp"],
        ["1", "NULL", "0", "0"],
        [["2"]],
    )


def test_temporary_table_hides_a_permanent_one_and_then_vanishes(dipper, table):
    table("a INT", [{"a": 1}])
    script = "CREATE TEMPORARY TABLE t AS SELECT a + 1 AS a FROM t; SELECT a FROM default.t; DROP TABLE t; SELECT a FROM t; CREATE TEMPORARY TABLE u LIKE t"
    assert [answer.rows for answer in dipper.answers(script)] == [[["2"]], [["1"]]]
    assert dipper.rows("SHOW TABLES") == [["t"]]


def test_temporary_table_changes(dipper):
    script = """CREATE TEMPORARY TABLE a (n INT); INSERT INTO a VALUES (1); ALTER TABLE a ADD COLUMNS (s STRING);
                ALTER TABLE a RENAME TO b; INSERT INTO b VALUES ('2', 3); SELECT * FROM b; TRUNCATE TABLE b; SELECT * FROM b"""
    assert [answer.rows for answer in dipper.answers(script)] == [[["1", "NULL"], ["2", "3"]], []]


def test_processes_share_a_new_catalog(dipper):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda index: dipper.answers(declare(f"t{index}")), range(8)))
    assert len(dipper.rows("SHOW TABLES")) == 8


def test_catalog_of_format_1_opens_whole(dipper):
    dipper.home.mkdir()
    with sqlite3.connect(dipper.home / "catalog.db") as catalog:
        catalog.executescript((CASES / "catalog-1.sql").read_text())
    catalog.close()
    assert dipper.rows("SELECT n, sales.twice(n) FROM sales.numbers") == [["21", "42"]]
    assert "`note` array<string> COMMENT 'free text'" in text(dipper.rows("SHOW CREATE TABLE sales.orders"))


def test_catalog_of_format_2_opens_whole(dipper):
    dipper.home.mkdir()
    with sqlite3.connect(dipper.home / "catalog.db") as catalog:
        catalog.executescript((CASES / "catalog-2.sql").read_text().replace(":9092", f":{free_ports(1)[0]}"))
    catalog.close()
    folder = dipper.home / "warehouse/archive/day=a%2Fb"
    write_parquet(folder / "000000_0", {"n": [7]})
    write_parquet(folder / "part-06639898208679a345b48f-00000.parquet", {"n": [8]})  # Its commit is pending.
    assert dipper.rows("SELECT * FROM archive") == [["7", "a/b"]]
    assert files_in(folder) == {"000000_0"}
    [pipe] = dipper.rows("SET hive.kafka.metadata.poll.timeout.ms=1; SHOW PIPES")
    assert pipe[:6] + pipe[8:10] == ["p", "numbers", "archive", "60", "paused", "0 = 3, 1 = 0", "3", "3"]


def test_catalog_that_cannot_be_used_is_left_alone(dipper):
    dipper.answers(declare())
    path = dipper.home / "catalog.db"
    catalog = sqlite3.connect(path)
    catalog.execute("PRAGMA user_version = 99")
    catalog.close()
    assert "its format is version 99" in dipper.error("SHOW TABLES")
    shutil.copy(__file__, path)
    assert "cannot use the catalog" in dipper.error("SHOW TABLES")
    assert path.read_text().startswith('"""Tables')


class TestWindowRecipes:
    """Hive's documented uses of a view over the last minutes of a topic."""

    @pytest.fixture(autouse=True)
    def readings(self, kafka, dipper, new_topic, table):
        """Meter `a` reports every 5 minutes for two hours, and `b` every 10. The view holds the last four times."""
        topic = table("taken_at TIMESTAMP, meter STRING, kwh DOUBLE", new_topic(), name="readings")
        client = producer(kafka)
        for step in range(24):
            reading = {"taken_at": f"2024-03-09 {10 + step // 12}:{step % 12 * 5:02}:00", "kwh": step}
            meters = "ab" if step % 2 == 0 else "a"
            send(
                client,
                topic,
                [reading | {"meter": meter} for meter in meters],
                timestamp=int(time.time() - 300 * (23 - step)) * 1000,
            )
        dipper.answers("""CREATE VIEW recent AS SELECT taken_at, meter, kwh FROM readings
                          WHERE `__timestamp` > 1000 * to_unix_timestamp(CURRENT_TIMESTAMP - INTERVAL '19' MINUTES)""")

    def test_enrichment_reads_only_the_window(self, dipper):
        answer = dipper.answer("""
            CREATE TEMPORARY TABLE meters (meter STRING, site STRING) STORED AS ORC;
            INSERT INTO meters VALUES ('a', 'north'), ('b', 'south');
            SELECT site, SUM(kwh), AVG(kwh) FROM recent JOIN meters ON recent.meter = meters.meter GROUP BY site LIMIT 10""")
        assert sorted(answer.rows) == [["north", "86.0", "21.5"], ["south", "42.0", "21.0"]]
        assert answer.stats["records_read"] == 6

    def test_retention(self, dipper):
        answer = dipper.answer("""SELECT COUNT(DISTINCT a.meter), COUNT(DISTINCT b.meter) FROM recent a
                                  LEFT JOIN recent b ON a.meter = b.meter AND a.taken_at = b.taken_at - INTERVAL '5' MINUTES""")
        assert answer.rows == [["2", "1"]]
        assert answer.stats["records_read"] <= 12

    def test_hourly_retention(self, dipper):
        assert dipper.rows("""SELECT floor_hour(a.taken_at) h, COUNT(DISTINCT a.meter), COUNT(DISTINCT b.meter) FROM readings a
                              LEFT JOIN readings b ON a.meter = b.meter AND a.taken_at = b.taken_at - INTERVAL '1' HOUR
                              GROUP BY floor_hour(a.taken_at) ORDER BY h""") == [
            ["2024-03-09 10:00:00", "2", "2"],
            ["2024-03-09 11:00:00", "2", "0"],
        ]

    def test_bound_is_computed_for_each_query(self, dipper):
        assert dipper.value(
            "CREATE VIEW clock AS SELECT to_epoch_milli(CURRENT_TIMESTAMP) ms; SELECT ms FROM clock"
        ) < dipper.value("SELECT ms FROM clock")
