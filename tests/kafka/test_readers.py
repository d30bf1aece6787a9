"""Both readers give exactly the records that a plain consumer gets."""

import hashlib
import struct
import threading

import pytest

from devtools.broker import Kafka
from devtools.loopback import wait_until
from tests.helpers.harness import add_partitions, consume, delete_head, java_tool, producer, send
from tests.helpers.proxy import API_VERSIONS, FETCH, LIST_OFFSETS, Proxy

READERS = ["direct", "librdkafka"]
RECORDS = "SELECT `__partition`, `__offset`, `__timestamp`, md5(`__key`), md5(`__value`) FROM t ORDER BY 1, 2"


def numbered(count, start=0, padding=0):
    return [{"n": n, "padding": "x" * padding} for n in range(start, start + count)]


def digest(data):
    return "NULL" if data is None else hashlib.md5(data).hexdigest()


@pytest.fixture
def agree(kafka, dipper, table):
    """Checks both readers against a consumer, with whole and with tiny splits and fetches. Returns the record count."""

    def check(topic, isolation="read_committed"):
        table("n INT", topic, {"kafka.consumer.isolation.level": isolation})
        expected = [
            [
                str(each.partition()),
                str(each.offset()),
                str(each.timestamp()[1]),
                digest(each.key()),
                digest(each.value()),
            ]
            for each in consume(kafka, topic, isolation)
        ]
        tiny = f"SET dipper.kafka.split.offsets={3 + len(expected) // 7}; SET kafka.consumer.max.partition.fetch.bytes=1500"
        for reader in READERS:
            script = f"SET dipper.kafka.reader={reader}; {RECORDS}; SELECT count(*) FROM t; {tiny}; {RECORDS}"
            whole, count, pieces = dipper.answers(script)
            assert whole.rows == pieces.rows == expected
            assert count.rows == [[str(len(expected))]]
            assert whole.stats["reader"] == reader
        return len(expected)

    return check


@pytest.fixture
def transactional(kafka):
    def make(name):
        client = producer(kafka, transactional_id=name)
        client.init_transactions()
        return client

    return make


def transaction(client, topic, values, end):
    client.begin_transaction()
    send(client, topic, values, partition=0)
    if end:
        getattr(client, f"{end}_transaction")()


def wait_until_stable(kafka, topic, count):
    """A commit returns before its markers reach the partitions."""
    wait_until(lambda: len(consume(kafka, topic)) == count, "the markers were written")


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_each_codec(kafka, new_topic, agree, codec):
    topic = new_topic(partitions=3)
    send(producer(kafka, compression_type=codec, batch_num_messages=40), topic, numbered(2000, padding=30), key="k")
    assert agree(topic) == 2000


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_each_codec_as_java_writes_it(kafka, new_topic, agree, codec):
    topic = new_topic(config={"compression.type": codec})  # The broker compresses with Java's own framing.
    send(producer(kafka, linger_ms=100), topic, numbered(3000, padding=100))
    assert agree(topic) == 3000


@pytest.mark.parametrize(("end", "committed"), [("commit", 30), ("abort", 10), (None, 10)])
def test_log_that_ends_in_a_transaction(kafka, dipper, new_topic, agree, transactional, end, committed):
    topic = new_topic(numbered(10))
    client = transactional(topic)
    transaction(client, topic, numbered(20, 10), end)
    wait_until_stable(kafka, topic, committed)
    assert agree(topic, "read_uncommitted") == 30
    assert agree(topic) == committed
    if end is None:
        assert "an open transaction holds back" in dipper.call("-e", "SELECT count(*) FROM t").stderr
        client.abort_transaction()


def test_aborts_and_commits_of_interleaved_producers(kafka, new_topic, agree, transactional):
    topic = new_topic()
    first, second = transactional(topic + "a"), transactional(topic + "b")
    for ends in ("abort", "commit"), ("commit", "abort"), ("abort", "abort"), ("commit", "commit"):
        transaction(first, topic, numbered(5), None)
        transaction(second, topic, numbered(7), None)
        send(first, topic, numbered(3), partition=0)
        for client, end in zip((first, second), ends, strict=True):
            getattr(client, f"{end}_transaction")()
    wait_until_stable(kafka, topic, 30)
    assert agree(topic) == 30


def test_compacted_topic(kafka, new_topic, agree):
    topic = new_topic(config={"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0"})
    client = producer(kafka, compression_type="lz4")
    for n in range(600):
        client.produce(topic, f'{{"n":{n}}}', key=str(n if n % 7 == 0 else n % 5), timestamp=1000 + n)
        if n % 60 == 59:
            client.flush()
    send(client, topic, [{"n": 0}], key="last")
    wait_until(lambda: len(consume(kafka, topic)) <= 91, "the log was compacted")
    assert agree(topic) == 91  # 86 multiples of 7, the keys 1 to 4, and the last.


def test_deleted_head_and_empty_partitions(kafka, new_topic, agree):
    topic = new_topic(numbered(100), partitions=4)
    send(producer(kafka), topic, numbered(10), partition=2)
    delete_head(kafka, topic, 0, 37)
    delete_head(kafka, topic, 2, 10)
    assert agree(topic) == 63
    assert agree(new_topic(partitions=2)) == 0


def test_partition_added_after_create(kafka, dipper, table):
    topic = table("n INT", numbered(3))
    add_partitions(kafka, topic, 2)
    send(producer(kafka), topic, numbered(4), partition=1)
    for reader in READERS:
        query = (
            f"SET dipper.kafka.reader={reader}; SELECT `__partition`, count(*) FROM t GROUP BY `__partition` ORDER BY 1"
        )
        assert dipper.rows(query) == [["0", "3"], ["1", "4"]]


def test_record_of_20_mb(kafka, dipper, new_topic, agree):
    topic = new_topic(config={"max.message.bytes": "30000000"})
    send(producer(kafka, message_max_bytes=30_000_000), topic, [{"n": 1}, *numbered(1, 2, 20_000_000), {"n": 3}])
    assert agree(topic) == 3
    assert dipper.value("SELECT sum(n) FROM t") == "6"


def test_batch_past_the_limit_is_refused(kafka, dipper, new_topic, table):
    topic = new_topic()
    send(producer(kafka, compression_type="zstd"), topic, numbered(1, padding=500_000))
    table("n INT", topic, {"dipper.kafka.max.batch.bytes": "100000"})
    assert "dipper.kafka.max.batch.bytes" in dipper.error("SELECT n FROM t")


@pytest.mark.parametrize("reader", READERS)
def test_tombstone_empty_key_and_headers(kafka, dipper, new_topic, table, agree, reader):
    topic = new_topic()
    send(producer(kafka), topic, [None], key="gone", headers=[("why", b"old"), ("why", None)])
    send(producer(kafka), topic, [{"n": 1}], key="")
    assert agree(topic) == 2
    assert dipper.rows(f"SET dipper.kafka.reader={reader}; SELECT n, `__key`, `__headers`, `__error` FROM t") == [
        ["NULL", "gone", '[{"key":"why","value":old},{"key":"why","value":null}]', "NULL"],
        ["1", "", "[]", "NULL"],
    ]


@pytest.mark.parametrize("reader", READERS)
def test_producer_still_writing(kafka, dipper, table, reader):
    topic = table("n INT", numbered(1))
    stop = threading.Event()

    def keep_writing():
        client, written = producer(kafka, linger_ms=0), 1
        while not stop.is_set():
            send(client, topic, numbered(20, written))
            written += 20

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        query = "SELECT count(*), count(DISTINCT n), max(n) + 1, (SELECT count(*) FROM t) FROM t;"
        for answer in dipper.answers(f"SET dipper.kafka.reader={reader};" + query * 5):
            assert len(set(answer.rows[0])) == 1
    finally:
        stop.set()
        writer.join()


def test_one_thread_keeps_each_partition_in_order(kafka, dipper, new_topic, table):
    topic = new_topic(partitions=3)
    send(producer(kafka, sticky_partitioning_linger_ms=0), topic, numbered(30_000))
    table("n INT", topic)
    answer = dipper.answer("SELECT `__partition`, `__offset` FROM t", "--threads", "1")
    places = [(int(partition), int(offset)) for partition, offset in answer.rows]
    assert places == sorted(places)
    assert len(places) == 30_000
    assert answer.stats["splits"] > 3


def test_one_thread_keeps_the_order_under_a_filter_that_passes_few_rows_and_then_many(dipper, table):
    table("n INT", numbered(20_000))
    rows = dipper.rows("SELECT n FROM t WHERE n % 500 = 0 OR n % 7000 > 5000", "--threads", "1")
    assert rows == [[str(n)] for n in range(20_000) if n % 500 == 0 or n % 7000 > 5000]


def test_limit_stops_fetching(dipper, table):
    table("n INT, padding STRING", numbered(200_000, padding=100))
    stats = dipper.answer("SELECT * FROM t LIMIT 10", "--threads", "2").stats
    assert stats["rows"] == 10
    assert stats["records_read"] < 10_000
    assert stats["bytes_fetched"] < 5_000_000


@pytest.mark.parametrize("reader", READERS)
def test_records_deleted_under_a_scan(kafka, dipper, table, reader):
    topic = table("n INT, padding STRING", numbered(60_000, padding=1000))
    with dipper.start("--threads", "1", "-e", f"SET dipper.kafka.reader={reader}; SELECT * FROM t") as scan:
        scan.stdout.readline()
        delete_head(kafka, topic, 0, 59_990)
        _, errors = scan.communicate()
    assert scan.returncode == 1
    assert "were deleted while the query ran" in errors


@pytest.mark.parametrize("version", range(4, 18))
def test_each_fetch_version(kafka, dipper, new_topic, table, version):
    def as_older_broker(api, api_version, reply):
        if (api, api_version) != (API_VERSIONS, 0):
            return reply
        ranges = [struct.unpack_from(">hhh", reply, at) for at in range(10, len(reply), 6)]
        return reply[:10] + b"".join(
            struct.pack(">hhh", key, low, version if key == FETCH else high) for key, low, high in ranges
        )

    table("n INT", numbered(50), {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"})
    with Proxy(kafka, as_older_broker) as proxy:
        assert dipper.value("SELECT sum(n) FROM t") == "1225"
    assert {each for api, each in proxy.requests if api == FETCH} == {version}


@pytest.mark.parametrize("reader", READERS)
def test_joins_no_group_and_commits_nothing(kafka, dipper, table, reader):
    table(
        "n INT",
        numbered(5),
        {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}", "kafka.consumer.group.id": "g"},
    )
    with Proxy(kafka) as proxy:
        assert dipper.value(f"SET dipper.kafka.reader={reader}; SELECT count(*) FROM t") == "5"
    metadata, telemetry = 3, 71
    assert {api for api, _ in proxy.requests} <= {FETCH, LIST_OFFSETS, metadata, API_VERSIONS, telemetry}


@pytest.mark.parametrize("reader", READERS)
def test_damaged_batch_is_an_error(kafka, dipper, table, reader):
    table("word STRING", [{"word": "intact"}], {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"})
    with Proxy(kafka, lambda api, version, reply: reply.replace(b"intact", b"broken")):
        assert "CRC" in dipper.error(f"SET dipper.kafka.reader={reader}; SELECT word FROM t")


def test_throttled_scan_is_complete(kafka, dipper, table):
    table("n INT, padding STRING", numbered(12_000, padding=1000), {"kafka.consumer.client.id": "throttled"})
    quota = [
        "--alter",
        "--add-config",
        "consumer_byte_rate=900000",
        "--entity-type",
        "clients",
        "--entity-name",
        "throttled",
    ]
    java_tool("org.apache.kafka.tools.ConfigCommand", "--bootstrap-server", kafka.servers, *quota)
    assert dipper.rows("SELECT count(*), count(DISTINCT n) FROM t") == [["12000", "12000"]]


def test_unknown_topic_is_suggested_and_never_created(kafka, dipper, table):
    kafka.create_topic("shipments")
    table("n INT", "shipmnets")
    assert "did you mean 'shipments'?" in dipper.error("SELECT * FROM t")
    assert "shipmnets" not in kafka.admin.list_topics(timeout=30).topics


@pytest.mark.parametrize("bootstrap", ["proxy_port", "proxied_port"])
def test_unreachable_broker_is_named(kafka, dipper, table, bootstrap):
    """Nothing listens on the proxy's port, which the broker advertises to clients of its second listener."""
    table("n INT", numbered(1), {"kafka.bootstrap.servers": f"127.0.0.1:{getattr(kafka, bootstrap)}"})
    assert f"127.0.0.1:{kafka.proxy_port}" in dipper.error("SELECT * FROM t")


def test_leader_that_stops_in_mid_scan(dipper):
    with Kafka(
        brokers=3, settings={"broker.session.timeout.ms": "2500", "broker.heartbeat.interval.ms": "300"}
    ) as cluster:
        topics = {"direct": [1, 0, 2], "librdkafka": [2, 0, 1]}
        for reader, replicas in topics.items():
            cluster.create_topic(reader, 2, replicas=replicas)
            send(producer(cluster, enable_idempotence=True), reader, numbered(50_000, padding=1000))
        for reader, replicas in topics.items():
            script = f"{cluster.table(reader, 'n INT, padding STRING')}; SET dipper.kafka.reader={reader}; SELECT n, padding FROM {reader}"
            with dipper.start("-e", script) as scan:
                lines = [scan.stdout.readline()]
                cluster.stop(replicas[0])
                lines += scan.stdout
                assert scan.wait() == 0, scan.stderr.read()
            assert sorted(int(line.split("\t")[0]) for line in lines) == list(range(50_000))


def test_stopped_broker_that_the_cluster_still_lists(dipper):
    """Each answer names a random broker as the controller, so a third of the runs are sent to the stopped one."""
    with Kafka(brokers=3, settings={"broker.session.timeout.ms": "120000"}) as cluster:
        cluster.create_topic("kept", 1, replicas=[0])
        send(producer(cluster), "kept", numbered(3))
        dipper.answers(cluster.table("kept", "n INT"))
        cluster.stop(2)
        assert [dipper.value("SELECT sum(n) FROM kept") for _ in range(15)] == ["3"] * 15
