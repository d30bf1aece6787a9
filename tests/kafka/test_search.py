"""Random queries give the same rows with every shortcut and index on or off, whatever has happened to the topic."""

import json
import random

import pytest

from devtools.loopback import wait_until
from tests.helpers.harness import add_partitions, consume, delete_head, producer, recreate, send

COLUMNS = """id STRING, path STRING, n INT, big BIGINT, price DECIMAL(9,2), wide DECIMAL(30,1), ratio DOUBLE, small FLOAT,
    ok BOOLEAN, day DATE, at TIMESTAMP, code CHAR(6), raw STRING, who STRUCT<name:STRING,age:INT>, tags ARRAY<STRING>,
    labels MAP<STRING,STRING>"""
INDEXES = """
    CREATE INDEX a ON TABLE t (id, n, big, price, wide, ratio, small, ok, day, at, code, who.name, who.age);
    CREATE INDEX b ON TABLE t (path, tags, labels['env'], `__key`, kafka_header(`__headers`, 'trace'));
    CREATE INDEX c ON TABLE t (path, raw, labels, `__headers`, `__value`) AS 'NGRAM';
    CREATE INDEX d ON TABLE t (id, who.name) AS 'NGRAM' IDXPROPERTIES ('dipper.ngram.bytes' = '2')"""
REBUILD = "".join(f"ALTER INDEX {name} ON t REBUILD;" for name in "abcd")
PLAIN = "SET dipper.kafka.prune=false; SET dipper.kafka.shortcuts=false; SET dipper.kafka.indexes=false"
WAYS = [
    "RESET",
    "SET dipper.kafka.indexes=false",
    "SET dipper.kafka.shortcuts=false; SET dipper.kafka.split.offsets=1500",
    "SET dipper.plan.copy=true; SET dipper.bad.records=skip",
]
WORDS = ["a/b", "café", "日本語", "😀!", 'say "hi"', "back\\slash", "tab\there", "line\nnext", "50%_off", "{k: [1, 2]}"]


def spelled(chance, value):
    """JSON in any of the ways that it can be written."""
    if isinstance(value, dict):
        gap = chance.choice(["", "", "", " "])
        return "{" + f",{gap}".join(f'"{key}":{gap}{spelled(chance, each)}' for key, each in value.items()) + "}"
    if not isinstance(value, str) or chance.random() < 0.7:
        return json.dumps(value, ensure_ascii=chance.random() < 0.5)
    escapes = [f"\\u{ord(c):04x}" if ord(c) < 128 else json.dumps(c)[1:-1] for c in value]
    plain = ["\\/" if c == "/" else json.dumps(c, ensure_ascii=False)[1:-1] for c in value]
    return '"' + "".join(chance.choice(ways) for ways in zip(escapes, plain, plain, strict=True)) + '"'


def random_row(chance, n):
    rare = f"{chance.choice(WORDS)}{n}" if chance.random() < 0.02 else f"w{n // 700}"
    row = {
        "id": chance.choice([f"{chance.getrandbits(40):010x}"] * 8 + [n, True]),
        "path": rare,
        "n": chance.choice([n] * 20 + [str(n), -n]),
        "big": n * 10**14 + 1,
        "price": n / 4,
        "wide": n * 10**15,
        "ratio": chance.choice([n / 8] * 200 + [-0.0, "NaN", "-Infinity"]),
        "small": n / 10,
        "ok": n % 5000 < 10,
        "day": f"2031-04-{n // 1000 % 28 + 1:02}",
        "at": f"2031-04-09 {n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}",
        "code": f"c{n % 4999}  ",
        "raw": {"k": rare, "list": [n, "x\ny"]},
        "who": {"name": f"user_{n * 7 % 9973}", "age": n // 100},
        "tags": [f"t{n // 50}", rare],
        "labels": {"env": f"e{n // 300}", "zone": f"z{n // 200}"},
    }
    return {chance.choice([key] * 30 + [key.upper()]): value for key, value in row.items() if chance.random() > 0.02}


class Topic:
    def __init__(self, kafka, name, seed):
        self.kafka, self.name, self.chance = kafka, name, random.Random(seed)
        self.rows = []

    def write(self, count, client=None, partitions=2, keys=10**9):
        client = client or producer(self.kafka, compression_type="lz4", batch_num_messages=300)
        for n in range(len(self.rows), len(self.rows) + count):
            row = random_row(self.chance, n)
            self.rows.append({key.lower(): value for key, value in row.items()} | {"number": n})
            client.produce(
                self.name,
                None if n % 997 == 0 else spelled(self.chance, row),
                key=f"k{n % keys}",
                partition=n % partitions,
                timestamp=1000 + (n if n % 1777 else n // 9),  # Some come late.
                headers=[("trace", "old"), ("span", f"s{n}"), ("trace", f"r{n}")],
            )
        assert client.flush(60) == 0


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\t", "\\t") + "'"


def random_test(chance, rows):
    row = chance.choice([each for each in chance.sample(rows, 200) if each.get("path", "w")[0] != "w"] or rows)
    n, sign = row["number"], chance.choice(["=", "=", "=", "<=>", "<", ">=", "<>"])
    path, identity = row.get("path", "none"), json.dumps(row.get("id")).strip('"')
    compact = json.dumps(row.get("raw"), ensure_ascii=False, separators=(",", ":"))

    def part(text):
        start = chance.randrange(len(text))
        return text[start : start + chance.randint(1, 14)]

    pattern = "".join(c if c.isalnum() or not c.isascii() else f"[\\x{ord(c):02x}]" for c in part(path))
    return chance.choice(
        [
            f"id {sign} '{identity}'",
            f"id IN ('{identity}', 'nothing', '{rows[n // 2].get('id')}')",
            f"id LIKE '{identity[:3]}%'",
            f"id RLIKE '^{identity[:4]}.?[0-9a-f]*{identity[-2:]}$|zz(top)+'",
            f"path {sign} {quoted(path)}",
            f"path LIKE {quoted(f'%{part(path)}%')}",
            f"path LIKE {quoted(f'{path[:-2]}_{path[-1]}')}",
            f"path RLIKE {quoted(pattern)}",
            f"instr(raw, {quoted(part(compact))}) {chance.choice(['> 0', '= 0', '>= 0'])}",
            f"raw = {quoted(compact)}",
            f"n {sign} {n}{chance.choice(['', 'L', '.0', '.5', 'D'])}",
            f"n NOT IN ({n}, {n + 1}) AND n BETWEEN {n - 3} AND {n + 3}",
            f"big {sign} {n * 10**14 + chance.randint(0, 2)}{chance.choice(['', 'D', 'BD'])}",
            f"price {sign} {n / 4}{chance.choice(['', '01', 'D'])}",
            f"wide {sign} {n * 10**15}",
            f"ratio {sign} {chance.choice([n / 8, 0, "double('NaN')"])}",
            f"small {sign} {chance.choice([n / 10, f'float({n / 10})'])}",
            "ok = TRUE",
            f"day {sign} '{row.get('day', '2031-01-01')}'",
            f"at {sign} '{row.get('at', '2031-01-01')}'",
            f"code = 'c{n % 4999} '",
            f"who.name {sign} 'user_{n * 7 % 9973}'",
            f"who.age {sign} {n // 100}",
            f"array_contains(tags, {quoted(path)})",
            f"tags[{chance.randint(0, 2)}] {sign} 't{n // 50}'",
            f"labels['{chance.choice(['env', 'zone'])}'] {sign} '{chance.choice(['e', 'z'])}{n // 300}'",
            f"`__key` {sign} 'k{n}'",
            f"string(`__value`) LIKE '%user_{n * 7 % 9973}\"%'",
            f"kafka_header(`__headers`, '{chance.choice(['trace', 'span'])}') = '{chance.choice('rs')}{n}'",
            f"`__headers`[1].value = 's{n}'",
            f"`__timestamp` {chance.choice(['<', '>', '='])} {1000 + chance.choice([n, n // 9])}",
            f"`__partition` = 1 AND `__offset` < {n // 2}",
        ]
    )


def random_condition(chance, rows, depth=2):
    if depth == 0 or chance.random() < 0.6:
        return f"{'NOT ' if chance.random() < 0.1 else ''}({random_test(chance, rows)})"
    parts = [random_condition(chance, rows, depth - 1) for _ in range(2)]
    return f"{'NOT ' if chance.random() < 0.1 else ''}({chance.choice([' AND ', ' OR ', ' OR ']).join(parts)})"


def random_query(chance, rows):
    """Its rows are few, and in order."""
    where, place = random_condition(chance, rows), "`__partition`, `__offset`"
    digest = f"count(*), sum(hash({place}, t.id, path, ratio))"
    picked = ", ".join(
        f"('{row.get('id')}', {row['number'] % 3}, {chance.choice([row['number'] // 2] * 5 + ['NULL'])})"
        for row in chance.sample(rows, 3)
    )
    side = f"(SELECT col1 id, col2 p, col3 o FROM (VALUES {picked}) v) s"
    on = chance.choice(
        ["t.id = s.id", "n <=> o", "`__partition` = p AND `__offset` > o", "n < o", "n > o AND `__offset` < o"]
    )
    order = f"{chance.choice(['`__offset`', '`__timestamp`'])} {chance.choice(['DESC', 'DESC', 'ASC'])}"
    return chance.choice(
        [f"SELECT {digest} FROM t WHERE {where}"] * 6
        + [
            f"SELECT `__partition`, count(*) FROM t WHERE {chance.choice(['TRUE', where])} GROUP BY 1 ORDER BY 1",
            f"SELECT {place} FROM t WHERE {where} ORDER BY {order}, {place} LIMIT {chance.choice(['3', '40, 2'])}",
            f"SELECT {digest} FROM t {chance.choice(['', 'LEFT', 'RIGHT', 'LEFT SEMI', 'LEFT ANTI'])} JOIN {side} ON {on}",
        ]
    ).replace("GROUP BY 1", "GROUP BY `__partition`")


@pytest.fixture
def agree(dipper, rounds):
    """Asks random queries in every way, and returns the share of the plain scan's records that the best way read."""

    def check(topic, count):
        queries = [random_query(topic.chance, topic.rows) for _ in range(count * rounds)]
        plain, *others = (dipper.answers(";".join([way, *queries])) for way in [PLAIN, *WAYS])
        assert sum(answer.rows not in ([], [["0", "NULL"]]) for answer in plain) > len(queries) / 3
        for way, answers in zip(WAYS, others, strict=True):
            for query, expected, answer in zip(queries, plain, answers, strict=True):
                assert answer.rows == expected.rows, f"{way}; {query}"
        best, whole = (sum(answer.stats["records_read"] for answer in each) for each in (others[0], plain))
        return best / whole

    return check


def test_indexed_head_with_a_growing_tail_and_a_deleted_start(kafka, dipper, table, new_topic, agree):
    topic = Topic(kafka, table(COLUMNS, new_topic(partitions=2)), seed=1)
    topic.write(20_000)
    dipper.answers(INDEXES)
    assert agree(topic, 80) < 0.75
    add_partitions(kafka, topic.name, 3)
    topic.write(3_000, partitions=3)
    agree(topic, 20)
    delete_head(kafka, topic.name, 1, 3_000)
    dipper.answers(REBUILD)
    agree(topic, 20)


def test_topic_recreated_under_the_same_name(kafka, dipper, table, new_topic, agree):
    topic = Topic(kafka, table(COLUMNS, new_topic()), seed=2)
    topic.write(5_000, partitions=1)
    dipper.answers(INDEXES)
    recreate(kafka, topic.name)
    topic.rows = topic.rows[:1500]
    topic.write(5_000, partitions=1)
    agree(topic, 20)


def test_compaction_after_indexing(kafka, dipper, table, new_topic, agree):
    config = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "segment.ms": "100000"}
    topic = Topic(kafka, table(COLUMNS, new_topic(config=config)), seed=3)
    topic.write(9_000, partitions=1, keys=6_100)
    dipper.answers(INDEXES)
    send(producer(kafka), topic.name, [{"id": "rolls the segment"}], key="last")
    wait_until(lambda: len(consume(kafka, topic.name)) <= 6_101, "the log was compacted")
    agree(topic, 30)


def test_transactions_that_were_open_during_the_build(kafka, dipper, table, new_topic, agree):
    topic = Topic(kafka, table(COLUMNS, new_topic(partitions=2)), seed=4)
    topic.write(4_500)
    writers = [producer(kafka, transactional_id=f"{topic.name}-{index}") for index in range(2)]
    for writer in writers:
        writer.init_transactions(60)
        writer.begin_transaction()
        topic.write(2_000, writer)
    dipper.answers(INDEXES)
    writers[0].abort_transaction(60)
    writers[1].commit_transaction(60)
    wait_until(lambda: dipper.value("SELECT count(*) FROM t") == "6500", "the transactions had ended")
    agree(topic, 20)
    dipper.answers(REBUILD)
    agree(topic, 20)
