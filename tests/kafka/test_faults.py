"""Each request to a peer goes wrong in turn. A statement then gives the right rows, or fails and changes nothing."""

import contextlib
import itertools
import random
import struct
import time

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from devtools.lake.metastore import Metastore
from devtools.lake.proxy import HttpProxy, Reply, ThriftProxy
from tests.helpers.harness import producer, send
from tests.helpers.proxy import FETCH, LIST_OFFSETS, Proxy
from tests.helpers.schemas import frame, to_avro
from tests.helpers.stores import HdfsPlace, S3Place

RECORDS = 60
EVERYTHING = [[str(RECORDS), str(sum(range(RECORDS)))]]
TOTALS = "SELECT count(*), sum(n) FROM {}"
# Unknown, out of range, corrupt, unknown topic, no leader, not the leader, timed out, no replica, not allowed, a
# failed disk, a fenced and an unknown epoch, and no offset yet.
ERROR_CODES = [-1, 1, 2, 3, 5, 6, 7, 9, 29, 56, 74, 75, 78]
COPIES = itertools.count()
HASTY = {"fs.s3a.retry.interval": "1ms", "dfs.http.client.failover.sleep.base.millis": "1"}


class AtRequest:
    """Says of each request whether it is the chosen one, counting from 1."""

    def __init__(self, number):
        self.number, self.seen = number, itertools.count(1)
        self.has_come = False

    def __call__(self):
        is_it = next(self.seen) == self.number
        self.has_come |= is_it
        return is_it


def each_request():
    """Ends after the first run that has too few requests."""
    for number in itertools.count(1):
        yield (chosen := AtRequest(number))
        if not chosen.has_come:
            assert number > 1
            return


def with_error(api, version, reply, code):
    """Sets the error of the first partition of a Fetch or a ListOffsets, whose layouts are the flexible ones."""
    assert version >= (13 if api == FETCH else 6)
    # The header, the throttle time, and for Fetch an error and a session; then a topic's id or name, and a partition.
    at = 5 + 4 + 6 + 1 + 16 + 1 + 4 if api == FETCH else 5 + 4 + 1 + reply[10] + 1 + 4
    return reply[:at] + struct.pack(">h", code) + reply[at + 2 :]


def broker_fault(chosen, fault):
    def change(api, version, reply):
        if (isinstance(fault, int) and api not in (FETCH, LIST_OFFSETS)) or not chosen():
            return reply
        if fault == "close":
            raise OSError
        if fault == "delay":
            time.sleep(2.7)
        if fault == "cut":
            return reply[: len(reply) // 2]
        return with_error(api, version, reply, fault) if isinstance(fault, int) else reply

    return change


@pytest.fixture
def proxied(kafka, dipper, table, new_topic):
    topic, client = new_topic(partitions=2), producer(kafka)
    for n in range(RECORDS):
        client.produce(topic, f'{{"n":{n}}}', partition=n % 2, timestamp=1000 + n)
    assert client.flush(60) == 0
    table("n INT", topic, {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}"})
    with Proxy(kafka):
        dipper.answers("""CREATE TABLE lake (n INT); INSERT INTO lake VALUES (-1); CREATE TABLE copied (n INT);
                          CREATE PIPE p AS INSERT INTO copied SELECT n FROM t;
                          CREATE INDEX i ON t (n) WITH DEFERRED REBUILD""")
    return dipper


# A statement, the query that shows its work, and that query's rows after a success and after a failure.
WORK = {
    "scan": ("", TOTALS.format("t"), EVERYTHING, None),
    "time": ("", TOTALS.format("t WHERE `__timestamp` >= 1050"), [["10", str(sum(range(50, 60)))]], None),
    "overwrite": ("INSERT OVERWRITE TABLE lake SELECT n FROM t", TOTALS.format("lake"), EVERYTHING, [["1", "-1"]]),
    "index": ("ALTER INDEX i ON t REBUILD", TOTALS.format("t WHERE n = 7"), [["1", "7"]], [["1", "7"]]),
    "pipe": ("RUN PIPE p", TOTALS.format("copied"), EVERYTHING, [["0", "NULL"]]),
}


def check(dipper, script, expected):
    """Whether it succeeded."""
    done = dipper.call("--showHeader=false", "-e", script)
    assert done.returncode in (0, 1), done.stderr
    assert "please report" not in done.stderr
    if done.returncode == 0:
        assert [line.split("\t") for line in done.stdout.splitlines()] == expected, script
    return done.returncode == 0


def sweep_broker(kafka, dipper, work, faults):
    statement, query, done, undone = WORK[work]
    for chosen in each_request():
        copy = dipper.copy(next(COPIES))
        with Proxy(kafka, broker_fault(chosen, next(faults))):
            succeeded = check(copy, statement or query, [] if statement else done)
        if statement:
            with Proxy(kafka):
                assert copy.rows(query) == (done if succeeded else undone)


@pytest.mark.parametrize("work", WORK)
def test_a_broker_hangs_up_or_refuses(kafka, proxied, work):
    chance = random.Random(work)
    sweep_broker(kafka, proxied, work, itertools.repeat("close"))
    sweep_broker(kafka, proxied, work, (chance.choice(ERROR_CODES) for _ in itertools.count()))


@pytest.mark.long
@pytest.mark.parametrize("work", WORK)
@pytest.mark.parametrize("fault", ["delay", "cut", *ERROR_CODES])
def test_every_fault_of_a_broker(kafka, proxied, work, fault):
    sweep_broker(kafka, proxied, work, itertools.repeat(fault))


def test_a_late_list_of_offsets_is_no_empty_topic(kafka, proxied):
    first = AtRequest(1)

    def slow(api, _version, reply):
        time.sleep(2.7 * (api == LIST_OFFSETS and first()))
        return reply

    with Proxy(kafka, slow):
        assert proxied.rows(TOTALS.format("t")) == EVERYTHING


def http_fault(chosen, chance):
    def answer(request):
        if not chosen():
            return request.send()
        fault = chance.choice(["close", "lose", "cut", 400, 403, 429, 500, 503])
        if fault in ("lose", "cut"):
            reply = request.send()
            reply.is_cut = True
            return reply if fault == "cut" and reply.body else None
        return None if fault == "close" else Reply(fault, b"<html>No</html>")

    return answer


def test_a_registry_fails(kafka, dipper, table, registry, new_topic, rounds):
    schema = {"type": "record", "name": "Faulty", "fields": [{"name": "n", "type": "int"}]}
    topic, chance = new_topic(), random.Random(1)
    text = str(schema).replace("'", '"')
    number = SchemaRegistryClient({"url": registry.url}).register_schema(f"{topic}-value", Schema(text, "AVRO"))
    send(producer(kafka), topic, [frame(number, to_avro(schema, {"n": n})) for n in range(RECORDS)])
    table("n INT", topic, {"dipper.schema.registry.url": registry.url, "dipper.bad.records": "skip"})
    for _ in range(4 * rounds):
        for chosen in each_request():
            with HttpProxy(http_fault(chosen, chance)) as proxy:
                check(dipper.given(**proxy.environment), TOTALS.format("t"), EVERYTHING)


def sweep_overwrite(dipper, faulty):
    """`faulty(chosen)` is a context that gives a client whose chosen request goes wrong."""
    dipper.answers("CREATE TABLE u (n INT) PARTITIONED BY (k INT); INSERT INTO u VALUES (0, 1), (0, 2)")
    value = 0
    for chosen in each_request():
        with faulty(chosen) as client:
            value += check(client, "INSERT OVERWRITE TABLE u SELECT n + 1, k FROM u", [])
        assert dipper.rows("SELECT n, k FROM u ORDER BY k") == [[str(value), "1"], [str(value), "2"]]
    assert value > 0


@pytest.mark.parametrize("store", ["s3", pytest.param("hdfs", marks=pytest.mark.long)])
def test_a_store_fails(request, dipper, store):
    place = (S3Place if store == "s3" else HdfsPlace)(dipper, request.getfixturevalue(store))
    chance = random.Random(store)

    @contextlib.contextmanager
    def faulty(chosen):
        with HttpProxy(http_fault(chosen, chance)) as proxy:
            yield place.dipper.given(HASTY, **proxy.environment)

    sweep_overwrite(place.dipper, faulty)


@pytest.mark.long
def test_a_metastore_hangs_up(dipper, tmp_path):
    with Metastore(tmp_path / "metastore") as metastore:

        @contextlib.contextmanager
        def faulty(chosen):
            with ThriftProxy(metastore.port, lambda _: not chosen()) as proxy:
                yield dipper.given({**metastore.settings, "hive.metastore.uris": proxy.uri})

        sweep_overwrite(dipper.given(metastore.settings), faulty)
