"""--follow."""

import itertools
import signal
import threading

import pytest

from tests.helpers.harness import add_partitions, producer, recreate, send
from tests.helpers.proxy import DESCRIBE_CONFIGS, FETCH, LIST_OFFSETS, Proxy


def test_prints_old_records_then_new_ones_and_those_of_new_partitions(dipper, kafka, table):
    topic = table("l ARRAY<INT>", [{"l": [1, 2, 3]}])
    script = "CREATE VIEW v AS SELECT n FROM t LATERAL VIEW explode(l) e AS n; SELECT n * 10 FROM v WHERE n % 2 = 1"
    with dipper.start("--follow", "-e", script) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["10\n", "30\n"]
        send(producer(kafka), topic, [{"l": [4]}, {"l": [5]}])
        assert process.stdout.readline() == "50\n"
        add_partitions(kafka, topic, 2)
        send(producer(kafka), topic, [{"l": [7]}], partition=1)
        assert process.stdout.readline() == "70\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stdout.read()) == (130, "")


def test_table_is_not_held_back_and_limit_ends_it(dipper, kafka, table):
    topic = table("n INT", [{"n": 1}, {"n": 2}])
    query = "SELECT n FROM t WHERE `__offset` > 0 AND `__timestamp` > 5 LIMIT 3"
    with dipper.start("--follow", "--outputformat=table", "-e", query) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["+---+\n", "| 2 |\n"]
        send(producer(kafka), topic, [{"n": n} for n in range(3, 9)])
        assert (process.stdout.read(), process.wait(60)) == ("| 3 |\n| 4 |\n+---+\n", 0)


def test_recreated_topic_ends_it(dipper, kafka, table):
    topic = table("n INT", [{"n": 1}])
    with dipper.start("--follow", "-e", "SELECT n FROM t") as process:
        assert process.stdout.readline() == "1\n"
        recreate(kafka, topic)
        assert process.wait(60) == 1
        assert f"topic '{topic}'" in process.stderr.read()


@pytest.mark.parametrize(
    ("reader", "api", "nth"),
    [("direct", FETCH, 2), ("librdkafka", FETCH, 2), ("direct", DESCRIBE_CONFIGS, 1), ("direct", LIST_OFFSETS, 20)],
    ids=["scan", "scan by librdkafka", "plan", "wait"],
)
def test_waits_for_a_cluster_that_goes_away_at_any_step(dipper, kafka, table, reader, api, nth):
    settings = {
        "kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}",
        "kafka.consumer.max.partition.fetch.bytes": "1",
    }
    topic = table("n INT", [], settings)
    client = producer(kafka)
    for n in range(4):
        send(client, topic, [{"n": n}])
    away, seen = threading.Event(), itertools.count(1)

    def go_away(asked, _version, reply):
        if asked == api and next(seen) == nth:
            away.set()
        if away.is_set():
            raise ConnectionResetError
        return reply

    script = f"""SET dipper.kafka.reader={reader}; SET hive.kafka.metadata.poll.timeout.ms=3000;
                 SELECT n FROM t WHERE `__timestamp` < {2**50} LIMIT 5"""
    with Proxy(kafka, go_away), dipper.start("--follow", "-e", script) as process:
        try:
            assert "waiting for Kafka" in process.stderr.readline()
            away.clear()
            send(client, topic, [{"n": 4}])
            assert process.communicate(timeout=60)[0].split() == list("01234")
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT 1", "it reads no Kafka table"),
        ("SELECT max(n) FROM t", "`t` goes through an aggregate"),
        ("SELECT n FROM t ORDER BY n", "ORDER BY"),
        ("SELECT t.n FROM t JOIN d ON t.n = d.n", "it also reads `d`"),
    ],
)
def test_other_queries_are_refused_with_the_reason(dipper, table, query, reason):
    table("n INT", [])
    assert f"because {reason}" in dipper.error(f"CREATE TABLE d (n INT); {query}", "--follow")
