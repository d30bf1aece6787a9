"""Pipes from topics that have no table, and the fields that appear in them."""

import json
import random
import shutil

import pytest

from tests.helpers.harness import producer, send
from tests.helpers.registry import Peer
from tests.helpers.schemas import record

ADDING = "PROPERTIES ('dipper.pipe.add.columns'='true', 'dipper.pipe.step.offsets'='{}')"


@pytest.fixture(params=["", "STORED BY ICEBERG"], ids=["folder", "iceberg"])
def stored(request):
    return request.param


@pytest.fixture
def sampling(dipper, kafka):
    """Knows the cluster, which `dipper` does not."""
    return dipper.given({"kafka.bootstrap.servers": kafka.servers})


def types_of(dipper, table="t"):
    answer = dipper.answer(f"SELECT * FROM {table} LIMIT 0")
    return {column["name"].split(".")[-1]: column["type"] for column in answer.stats["columns"]}


def test_star_matches_fields_by_name_and_reads_them_as_the_targets_types(dipper, sampling, kafka, new_topic, stored):
    topic = new_topic([{"b": "one", "extra": 1, "a": 1, "at": "2031-04-09 12:00:00"}])
    done = sampling.call(
        "-e",
        f"""CREATE TABLE t (a DECIMAL(9,2), at TIMESTAMP, later STRING, b STRING, `__offset` BIGINT, day DATE) {stored};
            CREATE PIPE p AS INSERT INTO t SELECT *, to_date(at) AS day FROM kafka.{topic}""",
    )
    assert "would add: extra" in done.stderr
    assert "a field of their name: later" in done.stderr
    send(producer(kafka), topic, [{"later": "x", "a": 2.25, "B": "two"}])
    expected = [
        ["1.00", "2031-04-09 12:00:00", "NULL", "one", "0", "2031-04-09"],
        ["2.25", "NULL", "x", "two", "1", "NULL"],
    ]
    assert dipper.rows("SELECT * FROM pipe_rows('p') ORDER BY a") == expected
    assert dipper.rows("RUN PIPE p; SELECT * FROM t ORDER BY a") == expected
    assert dipper.rows("SHOW PIPES")[0][1:7] == [topic, "t", "NULL", "idle", "0 = 2", "0"]
    send(producer(kafka), topic, [{"a": "three"}])
    assert "offset 2" in dipper.error("RUN PIPE p")


def test_a_later_sample_changes_nothing(dipper, sampling, kafka, new_topic):
    topic = new_topic([{"a": 1, "b": 10}])
    sampling.answers(f"CREATE TABLE t (x INT, y INT); CREATE PIPE p AS INSERT INTO t SELECT b, a + 1 FROM {topic}")
    dipper.answers("ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table'='bad')")
    send(producer(kafka), topic, [b"no JSON"] * 5 + [{"c": 0, "b": 20, "a": 2}])
    assert dipper.rows("RUN PIPE p; SELECT * FROM t ORDER BY x") == [["10", "2"], ["20", "3"]]
    assert dipper.value("SELECT count(*) FROM bad") == "5"


def test_a_pipe_waits_for_the_first_record_of_an_empty_topic(dipper, sampling, kafka, new_topic, stored):
    topic = new_topic()
    sampling.answers(f"CREATE TABLE t (n INT) {stored}; CREATE PIPE p AS INSERT INTO t SELECT * FROM {topic}")
    assert dipper.rows("RUN PIPE p; SELECT * FROM pipe_rows('p')") == []
    send(producer(kafka), topic, [{"m": 1, "n": 2}])
    assert dipper.rows("RUN PIPE p; SELECT * FROM t") == [["2"]]


def test_star_copies_to_a_topic_and_changes_need_no_ddl(dipper, sampling, kafka, new_topic, table):
    topic = new_topic([{"v": "a", "id": 1, "seq": 1}, {"v": "b", "id": 1, "seq": 2}])
    table("id INT, v STRING", new_topic(), name="copy")
    sampling.answers(f"""CREATE PIPE p AS INSERT INTO copy SELECT * FROM {topic};
                         CREATE PIPE q AS APPLY CHANGES INTO d FROM {topic} KEYS (id) SEQUENCE BY seq
                         STORED AS SCD TYPE 1""")
    assert dipper.rows("RUN PIPE p; SELECT id, v FROM copy") == [["1", "a"], ["1", "b"]]
    assert dipper.rows("RUN PIPE q; SELECT id, v FROM d") == [["1", "b"]]


@pytest.mark.parametrize(
    ("pipe", "message"),
    [
        ("AS INSERT INTO t SELECT *, n + 1 FROM {}", "name each expression with AS"),
        ("AS INSERT INTO t SELECT *, 1 AS n FROM {}", "two columns named `n`"),
        ("AS INSERT INTO other SELECT * FROM {}", "no column of `other` has the name of a field"),
        (f"{ADDING.format(9)} AS INSERT INTO t SELECT n FROM {{}}", "passes on every field"),
        (f"{ADDING.format(9)} AS INSERT INTO t (n) SELECT * FROM {{}}", "passes on every field"),
    ],
)
def test_refused(sampling, new_topic, pipe, message):
    script = f"CREATE TABLE t (n INT); CREATE TABLE other (m INT); CREATE PIPE p {pipe.format(new_topic([{'n': 1}]))}"
    assert message in sampling.error(script)


def test_rare_fields_become_columns_and_lose_no_value(dipper, sampling, kafka, new_topic, stored):
    chance = random.Random(3)
    makers = {"big": lambda: chance.getrandbits(60), "text": lambda: f"t{chance.random()}", "flag": lambda: True}
    records = [{"id": n, "s": {"x": n}, "never": None} for n in range(1500)]
    for each in chance.sample(records[200:-200], 12):
        name = chance.choice(list(makers))
        chance.choice([each, each["s"]])[name] = makers[name]()
    records[700] |= {"list": [{"p": 1}], "empty": []}
    records[1100] |= {"list": [{"q": "z"}]}
    topic = new_topic(records)
    sampling.answers(f"""CREATE TABLE t (id INT) {stored};
                         CREATE PIPE p {ADDING.format(300)} AS INSERT INTO t SELECT * FROM kafka.{topic}""")
    dipper.answers("RUN PIPE p")
    done = dipper.call("--outputformat", "jsonl", "-e", "SELECT * FROM t ORDER BY id")

    def values(item):
        if isinstance(item, dict):
            return {key.split(".")[-1]: values(value) for key, value in item.items() if value not in (None, [])}
        return [values(each) for each in item] if isinstance(item, list) else item

    assert [values(json.loads(line)) for line in done.stdout.splitlines()] == values(records)
    assert not types_of(dipper).keys() & {"never", "empty"}


def test_a_bad_record_hides_no_new_field_of_a_struct(dipper, sampling, kafka, new_topic):
    topic = new_topic([{"s": {"x": 1}}])
    sampling.answers(f"""CREATE TABLE t (s STRUCT<x:INT>); CREATE PIPE p {ADDING.format(9)} AS INSERT INTO t SELECT * FROM
                         {topic}; ALTER PIPE p SET PROPERTIES ('dipper.pipe.bad.records.table'='bad')""")
    send(producer(kafka), topic, [{"s": 7}, {"s": {"x": 2, "y": "new"}}])
    assert dipper.rows("RUN PIPE p; SELECT s.x, s.y FROM t ORDER BY 1") == [["1", "NULL"], ["2", "new"]]
    assert dipper.value("SELECT `__offset` FROM bad") == "1"


def test_keys_that_need_another_name_keep_it(dipper, sampling, kafka, new_topic):
    topic = new_topic([{"n": 0}])
    sampling.answers(f"CREATE TABLE t (n INT); CREATE PIPE p {ADDING.format(1)} AS INSERT INTO t SELECT * FROM {topic}")
    send(producer(kafka), topic, [{"n": 1, "id": 1, "ID": 2, "a`b": 3}, {"n": 2, "ID": 4}])
    assert dipper.rows("RUN PIPE p; SELECT id, id_2, a_b FROM t WHERE n > 0 ORDER BY n") == [
        ["1", "2", "3"],
        ["NULL", "4", "NULL"],
    ]
    send(producer(kafka), topic, [{"n": 3, "N": 4}])
    assert "both fit the column `n`" in dipper.error("RUN PIPE p")


def test_a_new_avro_schema_adds_its_fields(dipper, sampling, kafka, registry, new_topic, stored):
    peer = Peer(kafka, registry, new_topic())
    peer.send(peer.avro(record("R", ("id", "int")), {"id": 1}))
    create = f"""CREATE TABLE t (note STRING, id BIGINT) {stored};
                 CREATE PIPE p {ADDING.format(9)} AS INSERT INTO t SELECT * FROM {peer.topic}; RUN PIPE p"""
    sampling.answers(create, "-r", registry.url)
    later = record("R", {"name": "price", "type": ["null", "double"], "default": None}, ("id", "int"))
    peer.send(peer.avro(later, {"id": 2, "price": 1.5}))
    assert dipper.rows("RUN PIPE p; SELECT * FROM t ORDER BY id") == [["NULL", "1", "NULL"], ["NULL", "2", "1.5"]]


def test_a_pipe_that_is_made_again_fills_the_same_columns(dipper, sampling, kafka, new_topic, tmp_path):
    topic = new_topic([{"a": "a0", "b": "b0"}])
    pipe = f"CREATE PIPE p AS INSERT INTO t SELECT * FROM kafka.{topic}; RUN PIPE p"
    sampling.answers(f"CREATE EXTERNAL TABLE t (a STRING, b STRING) STORED BY ICEBERG LOCATION '{tmp_path}/t'; {pipe}")
    shutil.rmtree(dipper.home)
    send(producer(kafka), topic, [{"c": 1, "b": "b1", "a": "a1"}] * 150)
    latest = max(tmp_path.glob("t/metadata/*.metadata.json"))
    sampling.answers(
        f"CREATE EXTERNAL TABLE t STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{latest}'); {pipe}"
    )
    assert dipper.rows("SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY a") == [
        ["a0", "b0", "1"],
        ["a1", "b1", "150"],
    ]
