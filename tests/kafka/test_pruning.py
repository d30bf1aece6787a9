"""Bounds on partitions, offsets and times narrow a scan, and never change its answer."""

import math
import operator
import random
import time
from decimal import Decimal

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from devtools.loopback import wait_until
from tests.helpers.harness import consume, producer, send

P, O, T = "`__partition`", "`__offset`", "`__timestamp`"  # noqa: E741
ANY_TIME = {"message.timestamp.after.max.ms": str(2**63 - 1)}
BROKER_TIME = {"message.timestamp.type": "LogAppendTime"}
SIGNS = {
    "=": operator.eq,
    "<=>": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Hive's own pruning loses rows on the first four.
EDGES = [
    (f"sqrt({O}) < 5.0D", lambda record: math.sqrt(record[O]) < 5),
    (f"{O} < 7.5D", lambda record: record[O] < 7.5),
    (f"{O} <= 9223372036854775807", lambda record: True),
    (f"{P} < 4294967296", lambda record: True),
    (f"{T} > 9000000000000", lambda record: False),
    (f"{T} >= -1", lambda record: True),
    (f"{T} > -2 AND {T} < 9223372036854775807", lambda record: True),
    (f"{T} < -5", lambda record: False),
    (f"{O} NOT IN (1, NULL)", lambda record: False),
    (f"NOT ({O} > 3 AND n = NULL)", lambda record: record[O] <= 3),
    (f"CAST({O} AS DECIMAL(1,0)) IS NULL", lambda record: record[O] > 9),
    (f"-{O} < -20", lambda record: record[O] > 20),
]


def random_constant(chance, column, records):
    number = chance.choice(records)[column] + chance.choice([0, 0, 0, 1, -1, 50, -50])
    if chance.random() < 0.1:
        number = chance.choice([-1, -2, 0, 2**31, 2**32, 2**63 - 1, -(2**63) + 1])
    elif chance.random() < 0.2:
        fraction = number + Decimal("0.5")
        return f"{fraction}{chance.choice(['', 'D'])}", fraction
    return str(number), number


def random_predicate(chance, records, depth):
    """A condition's text, and the same condition in Python."""
    if depth > 0 and chance.random() < 0.7:
        parts = [random_predicate(chance, records, depth - 1) for _ in range(chance.randint(2, 3))]
        word, combine = chance.choice([("AND", all), ("OR", any)])
        text, negated = f" {word} ".join(f"({text})" for text, _ in parts), chance.random() < 0.25
        return (
            f"NOT ({text})" if negated else text,
            lambda record: combine(test(record) for _, test in parts) != negated,
        )

    column = chance.choice([P, O, O, T, T, "n"])
    texts, values = zip(*(random_constant(chance, column, records) for _ in range(3)), strict=True)
    sign, negation = chance.choice(list(SIGNS)), chance.choice(["", "NOT"])
    return chance.choice(
        [
            (f"{column} {sign} {texts[0]}", lambda record: SIGNS[sign](record[column], values[0])),
            (f"{texts[0]} {sign} {column}", lambda record: SIGNS[sign](values[0], record[column])),
            (
                f"{column} {negation} IN ({', '.join(texts)})",
                lambda record: (record[column] in values) != bool(negation),
            ),
            (
                f"{column} {negation} BETWEEN {texts[0]} AND {texts[1]}",
                lambda record: (values[0] <= record[column] <= values[1]) != bool(negation),
            ),
        ]
    )


def fill_randomly(kafka, topic, chance):
    client = producer(kafka, batch_num_messages=chance.randint(2, 9), linger_ms=0)
    for n in range(150):
        late = chance.choice([0, 0, 0, -30, 25, -200])
        client.produce(topic, f'{{"n":{n}}}', partition=chance.randrange(3), timestamp=10_000 + n // 3 + late)
        if chance.random() < 0.2:
            client.flush()
    client.flush()


@pytest.mark.parametrize("log", ["unordered", "deleted head", "small segments", "broker time"])
def test_random_predicates(kafka, dipper, new_topic, table, rounds, log):
    chance = random.Random(log)
    config = {"broker time": BROKER_TIME, "small segments": {"segment.ms": "5"}}.get(log, {})
    topic = new_topic(partitions=4, config=ANY_TIME | config)
    fill_randomly(kafka, topic, chance)
    if log in ("deleted head", "small segments"):
        for done in kafka.admin.delete_records([TopicPartition(topic, each, 13 + each) for each in range(3)]).values():
            done.result()
    table("n INT", topic)
    records = [
        {P: each.partition(), O: each.offset(), T: each.timestamp()[1], "n": int(each.value()[5:-1])}
        for each in consume(kafka, topic)
    ]

    predicates = EDGES + [random_predicate(chance, records, chance.randint(0, 3)) for _ in range(120 * rounds)]
    script = "".join(f"SELECT {P}, {O} FROM t WHERE {text} ORDER BY 1, 2;" for text, _ in predicates)
    pruned, whole = dipper.answers(script), dipper.answers(f"SET dipper.kafka.prune=false; {script}")
    for (text, test), narrow, wide in zip(predicates, pruned, whole, strict=True):
        assert narrow.rows == wide.rows == [[str(record[P]), str(record[O])] for record in records if test(record)], (
            text
        )
    assert sum(each.stats["records_read"] for each in pruned) < 0.85 * sum(each.stats["records_read"] for each in whole)


@pytest.fixture(scope="module")
def ordered(kafka):
    """Two partitions, each with offsets 0 to 999 at the times 5000 to 5999."""
    kafka.create_topic("ordered", 2, ANY_TIME)
    client = producer(kafka)
    for n in range(2000):
        client.produce("ordered", f'{{"n":{n}}}', partition=n % 2, timestamp=5000 + n // 2)
    client.flush()
    return "ordered"


@pytest.mark.parametrize(
    ("condition", "rows", "read"),
    [
        (f"{P} = 1 AND {O} >= 990", 10, 10),
        (f"{P} = 7", 0, 0),
        (f"{P} <> 0", 1000, 1000),
        (f"{P} = '1' AND {O} < 5", 5, 5),
        (f"{O} IN (1, 500, 998, 5000)", 6, 6),
        (f"{O} BETWEEN 10 AND 19", 20, 20),
        (f"{O} NOT BETWEEN 10 AND 989", 40, 40),
        (f"NOT ({O} >= 3 OR {P} = 0)", 3, 3),
        (f"{O} < 5 OR {O} >= 995", 20, 20),
        (f"({P} = 0 AND {O} = 1) OR ({P} = 1 AND {O} = 900)", 2, 2),
        (f"{O} < 7.5D", 16, 16),
        (f"{O} > 997.5", 4, 4),
        (f"{O} = 7.5", 0, 0),
        (f"{O} < 10 AND n = 3", 1, 20),
        (f"{O} < 10 OR n = 1999", 21, 2000),
        (f"{O} IN ({', '.join(map(str, range(0, 200, 2)))})", 200, 200),
        (f"{T} >= 5990", 20, 20),
        (f"{T} > 5999", 0, 0),
        (f"{T} BETWEEN 5900 AND 5909", 20, 200),
        (f"{T} > 1000 * unix_timestamp()", 0, 0),
    ],
)
def test_records_read(dipper, table, ordered, condition, rows, read):
    table("n INT", ordered)
    for answer in dipper.answers(
        f"SELECT n FROM t WHERE {condition}; SET dipper.plan.copy=true; SELECT n FROM t WHERE {condition}"
    ):
        assert (len(answer.rows), answer.stats["records_read"]) == (rows, read)


def test_explain_prints_ranges_and_reads_nothing(dipper, table, ordered):
    table("n INT", ordered)
    answer = dipper.answer(f"EXPLAIN SELECT n FROM t WHERE {O} < 5 OR ({P} = 1 AND {O} >= 995)")
    assert [row[0].strip() for row in answer.rows[-3:]] == [
        "KAFKA_SCAN ordered",
        "partition 0: [0, 5)",
        "partition 1: [0, 5), [995, 1000)",
    ]
    assert answer.stats["records_read"] == 0


def test_join_of_int_and_bigint_is_hashed_and_keeps_its_bounds(dipper, table, ordered):
    table("n INT", ordered)
    plan = [
        row[0].strip() for row in dipper.rows(f"EXPLAIN SELECT a.n FROM t a JOIN t b ON a.n = b.{O} WHERE a.{O} < 7")
    ]
    assert "HASH_JOIN INNER" in plan
    assert "partition 1: [0, 7)" in plan


def send_batches(kafka, topic, count):
    client = producer(kafka, linger_ms=0)
    for _ in range(count):
        send(client, topic, [{"n": 1}])
        time.sleep(0.002)  # Each batch then has a time of its own.
    return [record.timestamp()[1] for record in consume(kafka, topic)]


def test_upper_time_bound_narrows_when_the_broker_stamps_records(kafka, dipper, new_topic, table):
    topic = table("n INT", new_topic(config=BROKER_TIME))
    times = send_batches(kafka, topic, 30)
    answer = dipper.answer(f"SELECT n FROM t WHERE {T} BETWEEN {times[10]} AND {times[14]} OR {T} = {times[20]}")
    assert (len(answer.rows), answer.stats["records_read"]) == (6, 6)


def test_upper_time_bound_is_sound_after_a_change_to_broker_time(kafka, dipper, new_topic, table):
    topic = table("n INT", new_topic(config=ANY_TIME))
    for timestamp in 9000, 1000:
        send(producer(kafka), topic, [{"n": timestamp}], timestamp=timestamp)
    entry = ConfigEntry("message.timestamp.type", "LogAppendTime", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()
    wait_until(
        lambda: kafka.admin.describe_configs([resource])[resource].result()[entry.name].value == entry.value,
        "the topic had changed",
    )
    assert dipper.rows(f"SELECT n FROM t WHERE {T} < 5000") == [["1000"]]
