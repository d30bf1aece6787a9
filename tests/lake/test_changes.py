"""UPDATE, DELETE, MERGE and multi-insert."""

import random
import sqlite3

import pytest

from tests.helpers.harness import consume, files_in, numbers, producer, send
from tests.helpers.peers import read_folder, write_parquet

STOCK = """CREATE TABLE stock (sku STRING, qty INT) PARTITIONED BY (site STRING);
           INSERT INTO stock VALUES ('a', 1, 'x'), ('b', 2, 'x'); INSERT INTO stock VALUES ('c', 3, 'x'), ('d', 4, 'y');"""


def test_merge_rewrites_only_the_files_that_it_changes(dipper):
    dipper.answers(STOCK)
    folder = dipper.home / "warehouse/stock"
    first, *others = sorted(files_in(folder))
    done = dipper.call(
        "--stats",
        "-e",
        """WITH delivery AS (SELECT * FROM (VALUES ('a', 0), ('b', 20), ('c', 3), ('e', 5), ('f', 0)) v (sku, qty))
           MERGE INTO stock AS t USING delivery AS s ON t.sku = s.sku
           WHEN MATCHED AND s.qty = 0 THEN DELETE
           WHEN MATCHED AND s.qty <> t.qty THEN UPDATE SET qty = s.qty
           WHEN NOT MATCHED AND qty > 0 THEN INSERT VALUES (sku, qty, 'z')""",
    )
    assert '{"rows":3,' in done.stderr
    assert sorted(read_folder(folder)) == [("b", 20, "x"), ("c", 3, "x"), ("d", 4, "y"), ("e", 5, "z")]
    assert set(others) < files_in(folder)
    assert first not in files_in(folder)
    assert dipper.rows("SHOW PARTITIONS stock") == [["site=x"], ["site=y"], ["site=z"]]


def test_change_that_matches_nothing_writes_nothing(dipper):
    dipper.answers(STOCK)
    before = files_in(dipper.home / "warehouse")
    dipper.answers("DELETE FROM stock WHERE qty > 9; UPDATE stock SET qty = 0 WHERE site = 'nowhere'")
    assert files_in(dipper.home / "warehouse") == before


def test_update_with_subqueries_moves_rows_between_partitions(dipper):
    update = """UPDATE stock s SET s.qty = (SELECT max(qty) FROM stock) + qty, site = 'z'
                WHERE EXISTS (SELECT 1 FROM stock o WHERE o.site = s.site AND o.qty > s.qty)"""
    assert dipper.rows(f"{STOCK} {update}; SELECT * FROM stock ORDER BY sku") == [
        ["a", "5", "z"],
        ["b", "6", "z"],
        ["c", "3", "x"],
        ["d", "4", "y"],
    ]


def test_random_condition_is_worked_out_once_for_a_row(dipper):
    script = f"CREATE TABLE t AS SELECT n, 0 hit FROM {numbers(300_000)}; UPDATE t SET hit = 1 WHERE rand() < 0.5"
    [[count, distinct, hits]] = dipper.rows(f"{script}; SELECT count(*), count(DISTINCT n), sum(hit) FROM t")
    assert (count, distinct) == ("300000", "300000")
    assert 140_000 < int(hits) < 160_000


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (
            "MERGE INTO stock t USING stock s ON t.site = s.site WHEN MATCHED THEN DELETE",
            "3 rows of the source match one",
        ),
        ("MERGE INTO stock USING stock ON true WHEN MATCHED THEN DELETE", "two tables named `stock`"),
        (
            "MERGE INTO stock t USING stock s ON true WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE",
            "no row can reach",
        ),
        ("MERGE INTO stock t USING stock s ON false WHEN NOT MATCHED THEN INSERT VALUES (1)", "fills 3 columns"),
        ("MERGE INTO stock t USING stock s ON false WHEN NOT MATCHED THEN INSERT (sku) VALUES (t.sku)", "`t`"),
        ("UPDATE stock SET qtty = 1", "did you mean 'qty'?"),
        ("UPDATE stock SET qty = 1, qty = 2", "listed twice"),
        ("UPDATE stock SET qty = array(1)", "cannot take array<int>"),
        ("UPDATE stock SET qty = max(qty)", "max"),
        ("UPDATE stock SET qty = qty + 2147483644", "overflows"),
        ("CREATE TABLE x (n INT) STORED AS TEXTFILE; DELETE FROM x", "is a text table"),
        ("CREATE VIEW x AS SELECT 1; DELETE FROM x", "is a view"),
        (
            "FROM stock INSERT OVERWRITE TABLE stock SELECT * INSERT INTO stock SELECT sku, qty + 2147483644, site",
            "overflows",
        ),
    ],
)
def test_refused_and_the_table_is_as_it_was(dipper, statement, message):
    dipper.answers(STOCK)
    before = files_in(dipper.home / "warehouse")
    assert message in dipper.error(statement)
    assert files_in(dipper.home / "warehouse") == before


@pytest.mark.parametrize("stored", [{"s": [{"a": 1}], "other": [1]}, {"s": [{"a": 1, "b": 2}]}])
def test_rewrite_does_not_lose_what_an_external_table_leaves_out(dipper, tmp_path, stored):
    path = write_parquet(tmp_path / "t/f", {"n": [1], **stored})
    dipper.answers(f"CREATE EXTERNAL TABLE t (n INT, s STRUCT<a:INT>) STORED AS PARQUET LOCATION '{path.parent}'")
    assert f"rewriting {path} would lose" in dipper.error("UPDATE t SET n = 2")
    assert files_in(path.parent) == {"f"}


def test_random_changes_agree_with_sqlite(dipper, rounds):
    chance = random.Random(66)
    model = sqlite3.connect(":memory:")
    model.execute("CREATE TABLE t (id INT, n INT, k INT)")
    script, expected = ["CREATE TABLE t (id INT, n INT) PARTITIONED BY (k INT)"], []

    def value():
        return chance.choice(["NULL", 0, 1, 2, 3])

    for _ in range(60 * rounds):
        where = f"{chance.choice(['id % 4', 'n', 'k'])} {chance.choice(['=', '<', '<>'])} {chance.randrange(4)}"
        rows = ", ".join(f"({key}, {value()}, {value()})" for key in chance.sample(range(30), 5))
        statement = chance.choice(
            [
                f"INSERT INTO t VALUES {rows}",
                f"DELETE FROM t WHERE {where} AND id > 15",
                f"UPDATE t SET n = n + 1, k = {chance.choice(['k', value()])} WHERE {where}",
                "ALTER TABLE t CONCATENATE",
                "MERGE",
            ]
        )
        if statement == "MERGE":
            statement = f"""MERGE INTO t USING (VALUES {rows}) s (id, n, k) ON t.id = s.id WHEN MATCHED AND s.n = 0 THEN DELETE
                            WHEN MATCHED AND s.n > 1 THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (k, id) VALUES (k, id)"""
            for key, n, k in model.execute(f"VALUES {rows}").fetchall():
                if not model.execute("SELECT 1 FROM t WHERE id = ?", [key]).fetchall():
                    model.execute("INSERT INTO t VALUES (?, NULL, ?)", [key, k])
                    continue
                model.execute("DELETE FROM t WHERE id = ? AND ? = 0", [key, n])
                model.execute("UPDATE t SET n = ?2 WHERE id = ?1 AND ?2 > 1", [key, n])
        elif "CONCATENATE" not in statement:
            model.execute(statement)
        script += [statement, "SELECT * FROM t"]
        expected.append(
            sorted(["NULL" if cell is None else str(cell) for cell in row] for row in model.execute("SELECT * FROM t"))
        )
    model.close()
    assert [sorted(answer.rows) for answer in dipper.answers(";".join(script))] == expected


def test_multi_insert_branches_see_the_same_rows_and_prune_together(dipper):
    dipper.answers(f"{STOCK} CREATE TABLE a (r DOUBLE); CREATE TEMPORARY TABLE unused (n INT)")
    script = """CREATE TEMPORARY TABLE b LIKE a; FROM (SELECT rand() r, site FROM stock) s
                INSERT INTO a SELECT r WHERE site = 'y' INSERT INTO b SELECT r WHERE site > 'x'"""
    done = dipper.call("--stats", "--showHeader=false", "-e", f"{script}; SELECT count(*) FROM a JOIN b USING (r)")
    assert done.stdout == "1\n"
    script = "FROM stock INSERT INTO a SELECT qty WHERE site = 'y' INSERT INTO a SELECT count(*) WHERE site > 'x'"
    assert '"files_read":1,' in dipper.call("--stats", "-e", script).stderr


class TestWithTopics:
    def test_hives_offload_recipe(self, dipper, kafka, new_topic, table):
        topic = table("meter STRING, kwh DOUBLE, unreadable INT", new_topic(partitions=2), name="readings")
        dipper_run = """
            FROM readings r JOIN marks m ON (r.`__partition` = m.part AND r.`__offset` > m.last_seen)
            INSERT INTO TABLE archive SELECT `__partition`, `__offset`, `__timestamp`, meter, kwh
            INSERT OVERWRITE TABLE marks SELECT `__partition`, MAX(`__offset`), CURRENT_TIMESTAMP
              GROUP BY `__partition`, CURRENT_TIMESTAMP"""

        def produce(count):
            for partition in 0, 1:
                send(
                    producer(kafka), topic, [{"meter": "m", "kwh": 1.5, "unreadable": "x"}] * count, partition=partition
                )

        produce(3)
        dipper.answers("""
            DROP TABLE marks; CREATE TABLE marks (part INT, last_seen BIGINT, noted_at TIMESTAMP);
            DROP TABLE archive; CREATE TABLE archive (part INT, pos BIGINT, ms BIGINT, meter STRING, kwh DOUBLE) STORED AS ORC;
            INSERT OVERWRITE TABLE marks SELECT `__partition`, MIN(`__offset`) - 1, CURRENT_TIMESTAMP FROM readings
            GROUP BY `__partition`, CURRENT_TIMESTAMP""")
        assert '"records_read":6,' in dipper.call("--stats", "-e", dipper_run).stderr
        produce(2)
        assert "overflows" in dipper.error(
            dipper_run.replace("MAX(`__offset`)", "MAX(`__offset`) * 9223372036854775807")
        )
        assert dipper.value("SELECT count(*) FROM archive") == "6"
        assert dipper.rows(f"{dipper_run}; SELECT COUNT(*) AS n FROM archive GROUP BY part, pos HAVING n > 1") == []
        assert dipper.rows("SELECT count(*), sum(kwh) FROM archive") == [["10", "15.0"]]
        assert dipper.rows("SELECT part, last_seen FROM marks ORDER BY part") == [["0", "4"], ["1", "4"]]

    def test_multi_insert_into_topics_is_one_transaction(self, dipper, kafka, new_topic, table):
        first, second = (table("n INT", new_topic(), {"kafka.write.semantic": "EXACTLY_ONCE"}, name) for name in "ab")
        script = "FROM stock INSERT INTO a (n) SELECT qty WHERE qty < 3 INSERT INTO b (n) SELECT sum(qty) + {}"
        assert "no record was committed" in dipper.error(STOCK + script.format("9223372036854775807"))
        dipper.answers(script.format(0))
        assert [[record.value() for record in consume(kafka, topic)] for topic in (first, second)] == [
            [b'{"n":1}', b'{"n":2}'],
            [b'{"n":10}'],
        ]
        assert "both topics and files" in dipper.error(
            "FROM stock INSERT INTO a (n) SELECT 1 INSERT INTO stock SELECT *"
        )
