"""Queries that read some leaves of nested columns, or JSON paths in a record's value."""

import json
import random
from collections import Counter

import pytest

from tests.helpers.harness import producer, send

COLUMNS = (
    "id INT, after STRUCT<status:STRING,qty:INT,geo:STRUCT<city:STRING,lat:DOUBLE>,tags:ARRAY<STRING>>, "
    "items ARRAY<STRUCT<sku:STRING,price:INT>>, attrs MAP<STRING,STRUCT<a:INT,b:STRING>>"
)
NO_SHORTCUTS = "SET dipper.kafka.shortcuts=false; "
STATUSES = ["new", "paid", "a status too long to be held in place", "a status too long to be held in plate", None]


def order(chance, number):
    def sometimes(value):
        return value if chance.random() < 0.8 else None

    geo = sometimes({"city": chance.choice(["Oslo", "Zürich", 'the "capital"']), "lat": chance.randrange(90) / 4})
    after = {"status": chance.choice(STATUSES), "qty": chance.randrange(9), "geo": geo, "tags": ["t"] * (number % 3)}
    return {
        "id": number,
        "after": sometimes(after),
        "items": [{"sku": f"s{chance.randrange(5)}", "price": number} for _ in range(chance.randrange(5))],
        "attrs": {key: {"a": number, "b": key} for key in chance.sample("xyz", chance.randrange(4))},
    }


@pytest.fixture(scope="module")
def orders():
    chance = random.Random(1)
    return [order(chance, number) for number in range(6000)]


LEAF_QUERIES = [
    "SELECT after.status, sum(after.qty), count(*) FROM t GROUP BY after.status",
    "SELECT after.geo.city, after.geo FROM t",
    "SELECT after.qty, after FROM t WHERE after.geo.lat > 20",
    "SELECT count(*) FROM t WHERE after.geo IS NULL AND after IS NOT NULL",
    "SELECT a.geo.lat FROM (SELECT after a FROM t ORDER BY id LIMIT 3000) s WHERE a.qty = 3",
    "SELECT s.after.qty FROM (SELECT DISTINCT after FROM t) s",
    "SELECT after.qty FROM (SELECT after FROM t UNION SELECT after FROM t) s",
    "SELECT after.qty FROM (SELECT after FROM t WHERE id < 9 UNION ALL SELECT after FROM t WHERE after.status = 'new') s",
    "WITH s AS (SELECT id, after FROM t) SELECT a.after.qty, b.after.status FROM s a JOIN s b ON a.id = b.id + 1",
    "SELECT a.after.qty, b.after.geo.city FROM t a LEFT JOIN t b ON a.id = b.after.qty",
    "SELECT max(after).qty, count(DISTINCT after.geo) FROM t",
    "SELECT after.qty, rank() OVER (PARTITION BY after.status ORDER BY after.geo) FROM t",
    "SELECT id FROM t a WHERE a.after.qty > (SELECT avg(b.after.qty) FROM t b WHERE b.after.status = a.after.status)",
    "SELECT coalesce(after, after).status, named_struct('x', after, 'y', id).x.qty FROM t",
    "SELECT items.sku, items[1].price FROM t",
    "SELECT size(items), items[0].sku FROM t",
    "SELECT item.sku, count(*) FROM t LATERAL VIEW OUTER explode(items) x AS item GROUP BY item.sku",
    "SELECT pos, item.price FROM t LATERAL VIEW posexplode(items) x AS pos, item",
    "SELECT price FROM t LATERAL VIEW inline(items) x AS sku, price",
    "SELECT attrs['x'].a, attrs['y'] FROM t",
    "SELECT attrs['x'].a, attrs[substr('xyz', 1 + id % 3, 1)].b FROM t",
    "SELECT attrs['x'].a, size(attrs) FROM t",
]


@pytest.mark.parametrize("kind", ["json", "avro", "protobuf"])
def test_leaves_have_the_values_that_whole_columns_have(dipper, table, new_topic, registry, orders, kind):
    """Under the policy `null`, columns are decoded whole."""
    table(COLUMNS, orders, name="source")
    framing = {"dipper.format": kind, "dipper.schema.registry.url": registry.url}
    table(COLUMNS, new_topic(), framing)
    dipper.answers("INSERT INTO t (id, after, items, attrs) SELECT id, after, items, attrs FROM source")
    script = "; ".join(LEAF_QUERIES)
    wholes = dipper.answers(f"SET dipper.bad.records=null; {script}")
    for query, leaves, whole in zip(LEAF_QUERIES, dipper.answers(script), wholes, strict=True):
        assert sorted(leaves.rows) == sorted(whole.rows), query
        assert leaves.rows, query
    quantities = Counter(each["after"]["qty"] for each in orders if each["after"])
    counted = dipper.rows("SELECT after.qty, count(*) FROM t WHERE after IS NOT NULL GROUP BY after.qty")
    assert {int(qty): int(count) for qty, count in counted} == quantities


MISFITS = [
    {"after": {"status": "new", "qty": 1}},
    {"after": {"status": "odd", "qty": "x"}, "items": [{"sku": "a", "price": []}], "attrs": {"x": {"a": 1}, "y": 2}},
]


@pytest.mark.parametrize("start", ["", NO_SHORTCUTS])
def test_only_the_fields_that_a_query_reads_can_fail_it(dipper, table, start):
    table(COLUMNS, MISFITS)
    dipper.answers("CREATE VIEW v AS SELECT after AS now, items, attrs FROM t")
    query = "SELECT now.status, item.sku, attrs['x'].a FROM v LATERAL VIEW explode(items) x AS item"
    assert dipper.rows(start + query) == [["odd", "a", "1"]]
    assert 'offset 1: column `after`: "x" is not a valid int' in dipper.error(start + "SELECT now.qty FROM v")
    assert "column `after`" in dipper.error(start + "SELECT now FROM v")


@pytest.mark.parametrize(("policy", "statuses"), [("null", [["new"], ["NULL"]]), ("skip", [["new"]])])
def test_the_other_policies_judge_the_fields_beside_it(dipper, table, policy, statuses):
    table(COLUMNS, MISFITS, {"dipper.bad.records": policy})
    assert dipper.rows("SELECT after.status FROM t") == statuses
    assert dipper.rows("SELECT after.status, id, attrs FROM t WHERE after.status = 'odd'") == []


def test_an_index_on_a_field_holds_the_record_whose_other_fields_are_bad(dipper, table):
    table(COLUMNS, MISFITS)
    answer = dipper.answer(
        "CREATE INDEX i ON TABLE t (after.status); SELECT `__offset` FROM t WHERE after.status = 'odd'"
    )
    assert answer.rows == [["1"]]


def test_a_key_column_gives_its_leaves(kafka, dipper, table, new_topic):
    topic = new_topic()
    send(producer(kafka), topic, [{"v": 1}], key=json.dumps({"site": "a", "id": "not a number"}))
    table("k STRUCT<site:STRING,id:INT>, v INT", topic, {"dipper.key.column": "k", "dipper.key.format": "json"})
    assert dipper.rows("SELECT k.site, v FROM t") == [["a", "1"]]
    assert "in the key" in dipper.error("SELECT k.id FROM t")


@pytest.mark.parametrize("groups", [3, 127, 128, 5000])
def test_groups_of_text_are_counted_whether_few_or_many(dipper, table, groups):
    chance = random.Random(groups)
    names = [None, "", *(f"{'the same start ' * (n % 2)}{n} and the same end"[: 8 + n % 40] for n in range(groups - 1))]
    values = [chance.choice(names) for _ in range(20_000)]
    table("s STRING", [{"s": value} for value in values])
    rows = dipper.rows("SELECT coalesce(s, 'none'), n FROM (SELECT s, count(*) n FROM t GROUP BY s) g")
    assert {name: int(count) for name, count in rows} == Counter("none" if each is None else each for each in values)


ODD_VALUES = [
    b'{"id":1.50,"after":{"status":1e2,"qty":-0},"a.b":[1,{"c":2.0}]}',
    b'{"id":1,"id":2,"after":{"status":"first"},"after":{"qty":7}}',
    b'{"ID":3,"after":[{"status":"p"},{"status":"q"}]}',
    b'{"id":4,"after":{"st\\u0061tus":"caf\\u00e9 \\/ \xff"}}',
    b'{"id":5,"after":{"status":"paid"},"later":tru}',
    b'{"id":6,"after":{"status":"paid"},"later":"\\ud800"}',
    b'{"id":7,"after":{"status":"paid"}',
    b'\xef\xbb\xbf{"id":8}',
    b"[1]",
    b"",
    None,
]
PATH_QUERIES = [
    "SELECT get_json_object(msg, '$.id'), get_json_object(msg, '$.after.status'), get_json_object(msg, '$.after') FROM {}",
    "SELECT get_json_object(msg, '$.items[1].sku'), get_json_object(msg, '$.items[*].price'), length(msg) FROM {}",
    "SELECT get_json_object(msg, concat('$.', 'id')) i FROM {} WHERE get_json_object(msg, '$.after.status') = '100.0'",
    "SELECT `offset` FROM {} WHERE get_json_object(msg, '$.after.status') LIKE '%100%'",
    "SELECT `offset` FROM {} WHERE get_json_object(msg, '$.after.status') LIKE 'café /%'",
    "SELECT `offset` FROM {} WHERE get_json_object(msg, '$.id') IN ('2', '1.5', '4321')",
    "SELECT a, b, c FROM {} LATERAL VIEW json_tuple(msg, 'id', 'a.b', 'after') j AS a, b, c",
    "SELECT json_tuple(msg, 'id', 'ID') FROM {} WHERE `offset` > 5990",
    "WITH s AS (SELECT msg m FROM {}) SELECT get_json_object(m, '$.after.qty'), count(*) FROM s "
    "GROUP BY get_json_object(m, '$.after.qty')",
    "SELECT get_json_object(a.msg, '$.id'), get_json_object(b.msg, '$.id') FROM {0} a LEFT JOIN {0} b "
    "ON get_json_object(a.msg, '$.after.qty') = get_json_object(b.msg, '$.id') WHERE a.`offset` < 50",
]


def test_paths_in_the_value_are_read_by_the_scan_and_give_what_the_function_gives(kafka, dipper, new_topic, orders):
    topic = f"kafka.{new_topic(orders + ODD_VALUES)}"
    queries = [query.format(topic) for query in PATH_QUERIES]
    dipper.flags = ["-b", kafka.servers]
    script = "; ".join(queries)
    plans = dipper.answers("; ".join(f"EXPLAIN {query}" for query in queries))
    compared = zip(queries, dipper.answers(script), dipper.answers(NO_SHORTCUTS + script), plans, strict=True)
    for query, pushed, called, plan in compared:
        assert sorted(pushed.rows) == sorted(called.rows), query
        assert pushed.rows, query
        assert "in one pass over each value" in str(plan.rows), query
    statuses = dipper.rows(f"SELECT get_json_object(msg, '$.after.status') FROM {topic} ORDER BY `offset`")
    usual = [(each["after"] or {}).get("status") or "NULL" for each in orders]
    assert [status for [status] in statuses] == [*usual, "100.0", "NULL", '["p","q"]', "café / \ufffd", *["NULL"] * 7]


def test_paths_read_a_raw_tables_text_but_not_another_column(dipper, table):
    topic = table("line STRING", [{"line": '{"n": 1}', "n": 2}], {"dipper.format": "raw"})
    query = "SELECT get_json_object(line, '$.n') FROM t"
    assert dipper.value(query) == "2"
    assert '"$.n"' in str(dipper.rows(f"EXPLAIN {query}"))
    table("line STRING", topic)
    assert dipper.value(query) == "1"


def test_a_topic_whose_shape_changes_stays_right(dipper, table):
    shapes = [
        lambda n: {"version": 1, "after": {"status": "a", "qty": n}},
        lambda n: {"version": 2, "after": {"qty": n, "status": "b"}},
        lambda n: {f"key{n}": {"qty": -1}, "after": {f"key{n}": 0, "qty": n}},
        lambda n: {"after": None, "before": {"qty": n}},
    ]
    table(COLUMNS, [shape(n) for shape in shapes * 2 for n in range(5000)])
    value = "cast(`__value` AS STRING)"
    for quantity in "after.qty", f"cast(get_json_object({value}, '$.after.qty') AS INT)":
        answer = dipper.rows(f"SELECT count({quantity}), sum({quantity}) FROM t", "--threads", "1")
        assert answer == [["30000", str(6 * sum(range(5000)))]]
