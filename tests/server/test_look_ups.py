"""A look-up that comes again runs by a kept plan, which never changes its answer or outlives what it depends on."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from devtools.loopback import free_ports, wait_until
from tests.helpers.guarding import CHECKED
from tests.helpers.harness import producer, recreate, send
from tests.helpers.proxy import FETCH, Proxy
from tests.helpers.serving import TEXT, ask, hive_url, jdbc, postgres, serve

# isort: split
import psycopg

AT = "WHERE `__partition` = %s AND `__offset` = %s"
# Enough runs for the server to keep a plan, and then a snapshot.
RUNS = 5


def numbered(start, end):
    return [{"n": n, "s": f"text {n}"} for n in range(start, end)]


def outcome(connection, query, values):
    try:
        return connection.execute(query, values, prepare=True).fetchall()
    except psycopg.Error as error:
        return str(error)


def often(connection, query, *values):
    """The rows or the error, which each run must agree on."""
    first, *others = (outcome(connection, query, values) for _ in range(RUNS))
    assert others == [first] * len(others)
    return first


@pytest.fixture
def running(dipper):
    with serve(dipper) as server:
        yield server


@pytest.fixture
def ann(running):
    with postgres(running) as connection:
        yield connection


def test_a_repeated_look_up_asks_the_broker_once(kafka, dipper, table, running, ann):
    table("n INT, s STRING", numbered(0, 50), {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"})
    dipper.answers("CREATE VIEW v AS SELECT `__partition`, `__offset`, n + 0 n FROM t")
    queries = [
        f"SELECT n FROM t {AT}",
        f"SELECT n, upper(s), * FROM t {AT} AND s <> 'é' AND n IN (-1, n) LIMIT 1",
        f"SELECT n, get_json_object(CAST(`__value` AS STRING), '$.s') FROM t {AT}",
        f"SELECT n FROM v {AT}",
    ]
    with Proxy(kafka) as proxy:
        for rule in "ALTER COLUMN s SET MASK mask(s)", "SET ROW FILTER n >= 0", "DROP ROW FILTER":
            for query in queries:
                often(ann, query, 0, 0)
                proxy.requests.clear()
                assert [outcome(ann, query, (0, n))[0][0] for n in (7, 49, 0)] == [7, 49, 0]
                assert [api for api, _ in proxy.requests] == [FETCH] * 3, query
            dipper.answers(f"ALTER TABLE t {rule}")


COLUMNS = {
    "i INT": [0, 1, -1, 7, 2**31 - 1, -(2**31)],
    "big BIGINT": [0, 7, 2**31, 2**53 + 1, 2**63 - 1, -(2**63) + 1],
    "x DOUBLE": [0.0, -0.0, 0.1, 7.0, 1e300, math.inf, math.nan],
    "money DECIMAL(12,3)": [Decimal(text) for text in ("0", "7", "7.5", "-0.001", "999999999.999")],
    "s STRING": ["", "7", "a", "a b", "it's", "é", "'", "0"],
    "day DATE": [date(1969, 12, 31), date(1970, 1, 1), date(2031, 4, 9)],
    "moment TIMESTAMP": [datetime(1969, 12, 31, 23, 59, 59), datetime(1970, 1, 1), datetime(2031, 4, 9, 7, 5, 0, 250)],
    "flag BOOLEAN": [True, False],
}
OPERANDS = {column.split()[0]: values for column, values in COLUMNS.items()} | {
    "`__offset`": [0, 1, 30, 59, 60, 61, -1, 2**40],
    "`__partition`": [0, 1, 2, -1],
    "`__key`": [b"k1", b"k2", b"", b"\xff"],
    "pair.a": [0, 1, 2],
    "tags['k']": ["v0", "v1"],
    "to_date(moment)": COLUMNS["day DATE"],
    "get_json_object(CAST(`__value` AS STRING), '$.s')": COLUMNS["s STRING"],
}
TESTS = ["{} = %s", "%s < {}", "{} >= %s", "{} <> %s", "{} <=> %s", "{} BETWEEN %s AND %s", "NOT ({} > %s)"]
TESTS += ["{} IN (%s, %s)", "{} NOT IN (%s, %s, %s, %s, %s, %s)"]
ITEMS = ["*", "i", "1", "pair.b, tags", "concat(s, '!'), money * 2", "if(flag, day, NULL)", "sort_array(array(i, 3))"]


def random_look_up(chance):
    """A query, and what each of its parameters may be."""
    tests, choices = [], []
    for operand in chance.choices(list(OPERANDS), k=chance.randint(1, 3)):
        tests.append(chance.choice(TESTS).format(operand))
        choices += [OPERANDS[operand]] * tests[-1].count("%s")
    where = chance.choice([" AND ", " AND ", " OR "]).join(tests)
    if chance.random() < 0.5:
        where = f"({where}) AND `__partition` = %s AND `__offset` BETWEEN %s AND %s"
        choices += [[0, 1], [0, 5, 20], [20, 59, 60]]
        where += chance.choice(["", " LIMIT 3", " LIMIT 2, 4"])
    return f"SELECT {chance.choice(ITEMS)} FROM t WHERE {where}", choices


def test_random_look_ups_give_what_the_engine_gives(kafka, table, new_topic, running, ann, rounds):
    chance = random.Random(7)
    topic, client = new_topic(partitions=2), producer(kafka)
    for n in range(120):
        record = {column.split()[0]: chance.choice([*values, None]) for column, values in COLUMNS.items()}
        as_text = (Decimal, date, float)
        record = {name: str(value) if isinstance(value, as_text) else value for name, value in record.items()}
        record["x"] = {"inf": "Infinity", "nan": "NaN"}.get(record["x"], record["x"])
        record |= {"pair": {"a": n % 3, "b": "b"}, "tags": {"k": f"v{n % 2}"}}
        send(client, topic, [record], partition=n % 2, key=f"k{n % 3}")
    table(", ".join([*COLUMNS, "pair STRUCT<a:INT,b:STRING>", "tags MAP<STRING,STRING>"]), topic)
    anything = [None, *(value for values in OPERANDS.values() for value in values)]
    with_rows = 0
    with postgres(running) as plain:
        plain.execute("SET dipper.kafka.shortcuts=false")
        for _ in range(40 * rounds):
            query, choices = random_look_up(chance)
            for _ in range(8):
                values = [chance.choice(anything if chance.random() < 0.05 else each) for each in choices]
                got, expected = (outcome(connection, query, values) for connection in (ann, plain))
                assert sorted(map(repr, got)) == sorted(map(repr, expected)), (query, values)
                with_rows += isinstance(got, list) and len(got) > 0
    assert with_rows > 100 * rounds


def test_a_value_that_changes_the_typing(table, ann):
    table("n INT, s STRING", numbered(0, 10))
    query = f"SELECT n FROM t {AT}"
    for offset, expected in (3, [(3,)]), (2**40, []), (Decimal("3.5"), []), (4.0, [(4,)]), ("5", [(5,)]), (None, []):
        assert often(ann, query, 0, offset) == expected
    for value in 1, Decimal("1.50"), "one", date(2031, 4, 9), None:
        assert often(ann, f"SELECT %s FROM t {AT}", value, 0, 1) == [(value,)]


def test_definitions_that_another_process_changes(dipper, table, ann):
    query = f"SELECT * FROM (SELECT n, `__partition`, `__offset` FROM t) x {AT}"
    topic = table("n INT", numbered(0, 5))
    assert often(ann, query, 0, 2) == [(2, 0, 2)]
    table("n STRING", topic)
    assert often(ann, query, 0, 2) == [("2", 0, 2)]
    other = table("n STRING", [*numbered(10, 12), b"{bad"])
    assert often(ann, query, 0, 1) == [("11", 0, 1)]
    assert "offset 2" in often(ann, query, 0, 2)
    dipper.answers("ALTER TABLE t SET TBLPROPERTIES ('dipper.bad.records'='skip')")
    assert often(ann, query, 0, 2) == []
    table("n INT", other, name="source")
    dipper.answers("DROP TABLE t")
    assert "no table" in often(ann, query, 0, 1)
    for factor in 2, 3:
        dipper.answers(f"CREATE OR REPLACE VIEW t AS SELECT n * {factor} n, `__partition`, `__offset` FROM source")
        assert often(ann, query, 0, 1) == [(11 * factor, 0, 1)]


def test_definitions_that_change_in_a_metastore(kafka, dipper, new_topic):
    [port] = free_ports(1)
    client = dipper.elsewhere().given({"hive.metastore.uris": f"127.0.0.1:{port}"})
    with serve(dipper, {"dipper.server.metastore.port": port}), serve(client) as server, postgres(server) as ann:
        for kind, first, expected in ("INT", 0, 1), ("INT", 10, 11), ("STRING", 20, "21"):
            topic = new_topic(numbered(first, first + 2))
            dipper.answers(f"DROP TABLE IF EXISTS t; {kafka.table('t', f'n {kind}', topic)}")
            assert often(ann, f"SELECT n FROM t {AT}", 0, 1) == [(expected,)]


def test_grants_masks_and_row_filters(dipper, table):
    table("n INT, s STRING", [{"n": 0, "s": "ann"}, {"n": 1, "s": "bob"}])
    query = "SELECT s, current_user() FROM t WHERE `__partition` = 0 AND `__offset` <= %s"
    with serve(dipper, CHECKED) as server, postgres(server) as ann, postgres(server, "bob") as bob:
        dipper.answers("GRANT SELECT ON TABLE t TO USER ann")
        assert often(ann, query, 1) == [("ann", "ann"), ("bob", "ann")]
        assert "denied" in often(bob, query, 1)
        dipper.answers("GRANT SELECT ON TABLE t TO USER bob; ALTER TABLE t SET ROW FILTER s = current_user()")
        assert (often(ann, query, 1), often(bob, query, 1)) == ([("ann", "ann")], [("bob", "bob")])
        # The user's own test never sees a hidden row.
        assert often(ann, query + " AND assert_true(n = %s) IS NULL", 1, 0) == [("ann", "ann")]
        dipper.answers("ALTER TABLE t ALTER COLUMN s SET MASK mask(s) EXCEPT USER bob")
        assert (often(ann, query, 1), often(bob, query, 1)) == ([("xxx", "ann")], [("bob", "bob")])
        assert often(ann, query + " AND s = %s", 1, "ann") == []
        dipper.answers("ALTER TABLE t DROP ROW FILTER")
        assert often(ann, query, 1) == [("xxx", "ann")] * 2
        dipper.answers("REVOKE SELECT ON TABLE t FROM USER ann")
        assert "denied" in often(ann, query, 1)


def test_the_session_around_a_look_up(kafka, dipper, table, new_topic, ann):
    table("n INT", numbered(0, 3))
    dipper.answers(f"CREATE DATABASE other; USE other; {kafka.table('t', 'n INT', new_topic(numbered(10, 13)))}")
    query = f"SELECT n, from_unixtime(n), twist(n), current_database() FROM t {AT}"
    ask(ann, "CREATE TEMPORARY MACRO twist(n INT) n + 100")
    assert often(ann, query, 0, 1) == [(1, "1970-01-01 00:00:01", 101, "default")]
    ask(ann, "SET TIME ZONE 'Asia/Kolkata'")
    assert often(ann, query, 0, 1) == [(1, "1970-01-01 05:30:01", 101, "default")]
    ask(ann, "DROP TEMPORARY MACRO twist; CREATE TEMPORARY MACRO twist(n INT) n + 200")
    assert often(ann, query, 0, 1) == [(1, "1970-01-01 05:30:01", 201, "default")]
    ask(ann, "USE other")
    assert often(ann, query, 0, 1) == [(11, "1970-01-01 05:30:11", 211, "other")]

    as_time = f"SELECT year(CAST(n * 100000000L AS TIMESTAMP)) FROM t {AT}"
    assert "hive.strict.timestamp.conversion" in often(ann, as_time, 0, 0)
    ask(ann, "SET hive.strict.timestamp.conversion=false")
    assert often(ann, as_time, 0, 0) == [(1970,)]
    ask(ann, "SET hive.int.timestamp.conversion.in.seconds=true")
    assert often(ann, as_time, 0, 0) == [(2001,)]

    by_value = "SELECT n FROM t WHERE n >= %s"
    assert often(ann, by_value, 12) == [(12,)]
    ask(ann, "CREATE TEMPORARY TABLE t AS SELECT 99 n")
    assert often(ann, by_value, 12) == [(99,)]
    ask(ann, "INSERT INTO t VALUES (100)")
    assert sorted(often(ann, by_value, 12)) == [(99,), (100,)]
    ask(ann, "DROP TABLE t")
    assert often(ann, by_value, 12) == [(12,)]


def test_each_run_has_its_own_time_and_chance(kafka, table, ann):
    topic = table("due TIMESTAMP", [{}])
    moment = datetime.now(UTC) + timedelta(seconds=1)
    send(producer(kafka), topic, [{"due": f"{moment:%Y-%m-%d %H:%M:%S.%f}"}])
    query = f"SELECT 1 FROM t {AT} AND due < current_timestamp"
    while True:
        began = time.time()
        rows = outcome(ann, query, (0, 1))
        assert began - 0.002 <= moment.timestamp() if rows == [] else time.time() >= moment.timestamp() - 0.002
        if rows:
            break
        time.sleep(0.05)
    for item in "current_timestamp", "rand()", "uuid()":
        values = {time.sleep(0.002) or outcome(ann, f"SELECT {item} FROM t {AT}", (0, 0))[0] for _ in range(RUNS)}
        assert len(values) == RUNS


def test_columns_that_are_inferred_anew(kafka, new_topic, ann):
    topic = new_topic(numbered(0, 3))
    ask(ann, f"SET kafka.bootstrap.servers={kafka.servers}")
    assert often(ann, f"SELECT n FROM kafka.{topic} {AT}", 0, 1) == [(1,)]
    later = f"SELECT n, added FROM kafka.{topic} {AT}"
    assert "added" in often(ann, later, 0, 3)
    send(producer(kafka), topic, [{"added": "new", "n": 3}], partition=0)
    assert often(ann, later, 0, 3) == [(3, "new")]
    assert often(ann, f"SELECT n FROM kafka.{topic} {AT}", 0, 3) == [(3,)]


def test_each_run_sees_the_topic_as_it_is(kafka, table, ann):
    topic = table("n INT", numbered(0, 5))
    one = f"SELECT n FROM t {AT}"
    rest = "SELECT n FROM t WHERE `__partition` = %s AND `__offset` >= %s"
    across = "SELECT n FROM t WHERE `__offset` = %s"
    assert (often(ann, one, 0, 5), often(ann, rest, 0, 4)) == ([], [(4,)])
    send(producer(kafka), topic, numbered(5, 6), partition=0)
    assert often(ann, rest, 0, 4) == [(4,), (5,)]
    send(producer(kafka), topic, numbered(6, 7), partition=0)
    assert (often(ann, one, 0, 6), often(ann, across, 0)) == ([(6,)], [(0,)])

    kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    wait_until(lambda: len(kafka.leaders(topic)) == 2, "the partition had a leader")
    send(producer(kafka), topic, numbered(50, 51), partition=1)
    assert often(ann, across, 0) == [(0,), (50,)]

    writer = producer(kafka, transactional_id=topic)
    writer.init_transactions(60)
    writer.begin_transaction()
    send(writer, topic, numbered(7, 8), partition=0)
    assert often(ann, one, 0, 7) == []
    writer.commit_transaction(60)
    wait_until(lambda: outcome(ann, one, (0, 7)) == [(7,)], "the transaction had ended")

    between = "SELECT n FROM t WHERE `__partition` = %s AND `__offset` BETWEEN %s AND %s"
    assert often(ann, between, 0, 1, 3) == [(1,), (2,), (3,)]
    for done in kafka.admin.delete_records([TopicPartition(topic, 0, 3)]).values():
        done.result()
    assert (often(ann, between, 0, 1, 3), often(ann, one, 0, 2), often(ann, one, 0, 4)) == ([(3,)], [], [(4,)])

    recreate(kafka, topic)
    send(producer(kafka), topic, numbered(100, 105), partition=0)
    assert often(ann, one, 0, 4) == [(104,)]
    kafka.admin.delete_topics([topic])[topic].result()
    wait_until(lambda: topic not in kafka.admin.list_topics(timeout=30).topics, "the topic was deleted")
    assert "does not exist" in often(ann, one, 0, 4)


def test_look_ups_by_an_index_and_of_many_or_large_records(kafka, dipper, table, ann):
    topic = table("n INT, s STRING", numbered(0, 20_000))
    by_text = "SELECT n FROM t WHERE s = %s"
    assert often(ann, by_text, "text 12345") == [(12345,)]
    dipper.answers("CREATE INDEX by_text ON TABLE t (s)")
    assert [often(ann, by_text, f"text {n}") for n in (7, 19_999, 20_000)] == [[(7,)], [(19_999,)], []]
    send(producer(kafka), topic, numbered(20_000, 20_001), partition=0)
    assert often(ann, by_text, "text 20000") == [(20_000,)]
    wide = "SELECT n, space(%s) FROM t WHERE `__partition` = 0 AND `__offset` < %s"
    for spaces, count in (1, 4500), (1, 15_000), (3000, 4500):
        for _ in range(3):
            assert sorted(outcome(ann, wide, (spaces, count))) == [(n, " " * spaces) for n in range(count)]


def test_clients_share_plans_while_other_plans_come_and_go(table, running):
    table("n INT, s STRING", numbered(0, 100))

    def ask_many(seed):
        with postgres(running) as connection:
            for step in range(100):
                added = seed * 100 + step
                for query, more in [(f"SELECT n + {added} FROM t {AT}", added)] * 2 + [(f"SELECT n FROM t {AT}", 0)]:
                    assert outcome(connection, query, (0, step)) == [(step + more,)]

    with ThreadPoolExecutor(4) as clients:
        list(clients.map(ask_many, range(4)))


@pytest.mark.parametrize("driver", ["postgresql", "hive-4.1.0"])
def test_prepared_statements_of_jdbc(table, running, driver):
    is_hives = driver != "postgresql"
    # Hive's driver leaves a backslash as it is, so it escapes the next character.
    text = TEXT.replace("\\", "") if is_hives else TEXT
    record = {"big": 2**53 + 1, "s": text, "money": "-12345.678", "day": "2031-04-09"}
    record["moment"] = "2031-04-09 07:05:00.25"
    query = "SELECT n FROM t WHERE big = ? AND s = ? AND money = ? AND day = ? AND moment = ?"
    url = hive_url(running) if is_hives else f"jdbc:postgresql://127.0.0.1:{running.pg_port}/default"
    with jdbc(driver) as java:
        java("connect", url, "ann", "")
        for n in 1, 2:
            records = [record | {"n": n}, record | {"n": 0, "big": 2**53}]
            table("n INT, big BIGINT, s STRING, money DECIMAL(20,4), day DATE, moment TIMESTAMP", records)
            assert [answer[2:] for answer in java("prepared", query)] == [[[str(n)]]] * 8
