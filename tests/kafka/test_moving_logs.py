"""Logs that compaction, elections and recreation change under a query, a pipe or an index."""

import struct
import time

import pytest
from confluent_kafka import TopicCollection

from devtools.broker import Kafka
from devtools.loopback import wait_until
from tests.helpers.harness import consume, producer, recreate, send
from tests.helpers.proxy import FETCH, METADATA, Proxy

COMPACTED = {"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0"}
PIPE = "CREATE TABLE lake (n INT); CREATE PIPE p {} AS INSERT INTO lake SELECT n FROM t; RUN PIPE p;"
COPIED = "RUN PIPE p; SELECT count(*) FROM lake"


def numbered(start, end):
    return [{"n": n} for n in range(start, end)]


def accept(dipper, error):
    dipper.answers(error.split("run: ")[1].splitlines()[0])


def through_proxy(kafka):
    return {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"}


def batches_in(reply):
    """Where each batch of a Fetch reply for one partition begins, if it lists no aborted transaction."""
    at = 5 + 4 + 6 + 1 + 16 + 1 + 4 + 2 + 24 + 1 + 4
    while reply[at] >= 0x80:
        at += 1
    at += 1
    while at + 61 <= len(reply):
        yield at
        at += 12 + struct.unpack_from(">i", reply, at + 8)[0]


def test_a_time_just_before_a_batch_that_compaction_has_emptied(kafka, dipper, table, new_topic):
    # A segment ends once it spans over 50 ms. The cleaner keeps an idempotent producer's last batch, even if empty.
    topic = new_topic(config=COMPACTED | {"segment.bytes": "1048576"})
    table("n INT", topic)
    padding = {"padding": "x" * 600_000}
    send(producer(kafka), topic, [{"n": 0} | padding], key="early", timestamp=1000)
    send(producer(kafka, enable_idempotence=True), topic, [{"n": 1}], key="twice", timestamp=1040)
    send(producer(kafka), topic, [{"n": 2} | padding], key="twice", timestamp=2000)
    send(producer(kafka), topic, [{"n": 3} | padding], key="last", timestamp=3000)
    wait_until(lambda: len(consume(kafka, topic)) == 3, "the log was compacted")
    assert dipper.rows("SELECT n FROM t WHERE `__timestamp` >= 1030 ORDER BY n") == [["2"], ["3"]]
    assert dipper.rows(PIPE.format("START AT 1030") + "SELECT n FROM lake ORDER BY n") == [["2"], ["3"]]


@pytest.mark.parametrize("kept_ms", [1, 86_400_000])
def test_a_pipe_that_may_have_missed_a_tombstone_stops(kafka, dipper, table, new_topic, kept_ms):
    topic, client = new_topic(config=COMPACTED | {"delete.retention.ms": str(kept_ms)}), producer(kafka)
    table("n INT", topic)

    def compact(*records):
        for key, value in records:
            send(client, topic, [value], key=key)
        gone = consume(kafka, topic)[-2].offset()
        wait_until(
            lambda: (
                send(client, topic, [{"n": 0}], key="tick") or gone not in [r.offset() for r in consume(kafka, topic)]
            ),
            "the log was compacted",
        )

    compact(("a", {"n": 1}), ("a", {"n": 2}))
    dipper.answers(PIPE.format("PROPERTIES ('dipper.pipe.step.offsets' = '2')"))
    compact(("a", None), ("a", {"n": 3}))
    if kept_ms == 1:
        error = dipper.error("RUN PIPE p")
        assert "may have missed deletes" in error
        accept(dipper, error)
        dipper.answers("ALTER PIPE p MOVE TO EARLIEST")
    assert dipper.value("RUN PIPE p; SELECT count(*) FROM lake WHERE n = 3") == "1"


def test_a_late_pipe_goes_on_if_nothing_was_compacted(kafka, dipper, table, new_topic):
    topic = new_topic(config={"cleanup.policy": "compact", "delete.retention.ms": "1"})
    table("n INT", topic)
    send(producer(kafka), topic, numbered(0, 3), key="a")
    dipper.answers(PIPE.format(""))
    client = producer(kafka, transactional_id=topic)
    client.init_transactions()
    for end in client.abort_transaction, client.commit_transaction:
        client.begin_transaction()
        send(client, topic, numbered(3, 5), key="a")
        end()
    wait_until(lambda: len(consume(kafka, topic)) == 5, "the markers were written")
    assert dipper.value(COPIED) == "5"


def test_other_records_at_the_same_offsets(kafka, dipper, table, new_topic):
    """The proxy hides that the topic is another, as a broker without topic ids does."""
    topic = new_topic(numbered(0, 10))
    table("n INT", topic, through_proxy(kafka))

    def topic_id():
        [description] = kafka.admin.describe_topics(TopicCollection([topic])).values()
        known = description.result().topic_id
        return struct.pack(">qq", known.get_most_significant_bits(), known.get_least_significant_bits())

    def without_ids(api, _version, reply):
        return reply.replace(current, bytes(16)) if api == METADATA else reply

    current = topic_id()
    with Proxy(kafka, without_ids):
        dipper.answers(PIPE.format(""))
        recreate(kafka, topic)
        current = topic_id()
        send(producer(kafka), topic, numbered(100, 115))
        error = dipper.error("RUN PIPE p")
        assert "other records have taken offsets" in error
        assert "other records" in dipper.error("SELECT * FROM pipe_rows('p')")
        accept(dipper, error)
        assert dipper.value(COPIED) == "15"


def test_another_leader_epoch_at_the_same_offsets(kafka, dipper, table):
    table("n INT", numbered(0, 10), through_proxy(kafka))

    def reelected(api, _version, reply):
        changed = bytearray(reply)
        for at in batches_in(reply) if api == FETCH else ():
            struct.pack_into(">i", changed, at + 12, 7)
        return bytes(changed)

    with Proxy(kafka):
        dipper.answers(PIPE.format("") + "CREATE INDEX i ON t (n)")
    with Proxy(kafka, reelected):
        assert "other records have taken offsets" in dipper.error("RUN PIPE p")
        assert dipper.rows("SHOW INDEXES ON t")[0][4] == "stale"
        assert dipper.rows("ALTER INDEX i ON t REBUILD; SHOW INDEXES ON t")[0][4] == "current"


def test_a_new_leader_whose_clock_is_behind(kafka, dipper, table, new_topic):
    topic, client = new_topic(config={"message.timestamp.type": "LogAppendTime"}), producer(kafka)
    table("n INT", topic, through_proxy(kafka) | {"kafka.consumer.check.crcs": "false"})
    for n in range(12):
        send(client, topic, [{"n": n}])
        time.sleep(0.003)
    times = [record.timestamp()[1] for record in consume(kafka, topic)]

    def three_leaders(api, _version, reply):
        """The second, of offsets 6 and 7, stamps as early as the first began."""
        changed = bytearray(reply)
        for at in batches_in(reply) if api == FETCH else ():
            [offset] = struct.unpack_from(">q", reply, at)
            struct.pack_into(">i", changed, at + 12, (offset >= 6) + (offset >= 8))
            if offset in (6, 7):
                struct.pack_into(">q", changed, at + 35, times[0])
        return bytes(changed)

    with Proxy(kafka, three_leaders):
        found = dipper.answer(f"SELECT n FROM t WHERE `__timestamp` < {times[2]} ORDER BY n")
    assert (found.rows, found.stats["records_read"]) == ([["0"], ["1"], ["6"], ["7"]], 8)


@pytest.mark.parametrize("policy", ["compact", "delete"])
def test_a_broker_that_sends_nothing_for_the_last_offsets(kafka, dipper, table, new_topic, policy):
    topic = new_topic(config={"cleanup.policy": policy})
    for n in range(5):
        send(producer(kafka), topic, [{"n": n}], key=str(n))
    table("n INT", topic, through_proxy(kafka) | {"hive.kafka.metadata.poll.timeout.ms": "1500"})

    def without_tail(api, _version, reply):
        starts = list(batches_in(reply)) if api == FETCH else []
        if not starts:
            return reply
        kept = reply[starts[0] : next(at for at in starts if struct.unpack_from(">q", reply, at)[0] >= 3)]
        size = len(kept) + 1
        return reply[:68] + (bytes([size]) if size < 0x80 else bytes([size & 0x7F | 0x80, size >> 7])) + kept + bytes(3)

    with Proxy(kafka, without_tail):
        if policy == "compact":
            assert dipper.value("SELECT sum(n) FROM t") == "3"
        else:
            assert "sends no records" in dipper.error("SELECT sum(n) FROM t")


@pytest.mark.parametrize(
    "body", ["INSERT INTO lake SELECT n FROM t", "APPLY CHANGES INTO lake FROM t KEYS (n) STORED AS SCD TYPE 1"]
)
def test_a_pipe_whose_table_was_made_again_stops(dipper, table, body):
    table("n INT", numbered(0, 3))
    dipper.answers(f"CREATE TABLE lake (n INT); CREATE PIPE p AS {body}; RUN PIPE p")
    assert "MOVE TO EARLIEST" in dipper.error("DROP TABLE lake; CREATE TABLE lake (n INT); RUN PIPE p")
    assert dipper.value("ALTER PIPE p MOVE TO EARLIEST;" + COPIED) == "3"


def test_a_pipe_whose_topic_was_made_again_stops(kafka, dipper, table, new_topic):
    table("n INT", numbered(0, 3))
    target = table("n INT", new_topic(), name="copies")
    dipper.answers("CREATE PIPE p AS INSERT INTO copies (n) SELECT n FROM t; RUN PIPE p")
    recreate(kafka, target)
    assert f"topic '{target}' was dropped or replaced" in dipper.error("RUN PIPE p")


def test_a_pipe_goes_on_into_an_external_table_that_is_declared_again(kafka, dipper, table, tmp_path):
    topic = table("n INT", numbered(0, 3))
    declare = (
        f"DROP TABLE IF EXISTS lake; CREATE EXTERNAL TABLE lake (n INT) STORED AS PARQUET LOCATION '{tmp_path}/l';"
    )
    dipper.answers(declare + "CREATE PIPE p AS INSERT INTO lake SELECT n FROM t; RUN PIPE p")
    send(producer(kafka), topic, numbered(3, 5))
    assert dipper.value(declare + COPIED) == "5"


@pytest.mark.long
def test_clean_and_unclean_elections(dipper):
    settings = {"broker.session.timeout.ms": "2500", "broker.heartbeat.interval.ms": "300"}
    settings |= {"replica.lag.time.max.ms": "2000", "unclean.leader.election.interval.ms": "500"}
    with Kafka(brokers=3, settings=settings) as cluster:
        cluster.create_topic("t", config={"unclean.leader.election.enable": "true"}, replicas=[1, 2])

        def partition():
            return cluster.admin.list_topics("t", timeout=30).topics["t"].partitions[0]

        def write(leader, start, end):
            wait_until(lambda: partition().leader == leader, f"broker {leader} led")
            send(producer(cluster, enable_idempotence=True), "t", numbered(start, end))

        write(1, 0, 10)
        dipper.answers(f"{cluster.table('t', 'n INT')}; {PIPE.format('')} CREATE INDEX i ON t (n)")
        cluster.stop(1)
        write(2, 10, 20)
        assert dipper.value("ALTER INDEX i ON t REBUILD;" + COPIED) == "20"
        assert dipper.rows("SHOW INDEXES ON t")[0][4] == "current"

        cluster.stop(2)
        cluster.start(1)
        write(1, 100, 115)
        assert "other records have taken offsets" in dipper.error("RUN PIPE p")
        assert dipper.rows("SELECT n FROM t WHERE n = 103") == [["103"]]
