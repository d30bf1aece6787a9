"""APPLY CHANGES."""

import itertools
import random
import re
from collections import namedtuple

import pyarrow.parquet as pq
import pytest

from devtools.cache import ROOT
from tests.helpers.harness import files_in, producer, send
from tests.helpers.peers import read_folder

Event = namedtuple("Event", "k a b seq gone")
CLAUSES = "KEYS (k) APPLY AS DELETE WHEN gone SEQUENCE BY seq COLUMNS * EXCEPT (gone)"


def sql(value):
    return "NULL" if value is None else repr(value)


def text(rows):
    words = {None: "NULL", True: "true", False: "false"}
    return sorted(
        [words[cell] if cell is None or isinstance(cell, bool) else str(cell) for cell in row] for row in rows
    )


def listed(events):
    rows = ", ".join(f"({', '.join(map(sql, event))})" for event in events)
    return f"(SELECT k, string(a) a, string(b) b, seq, gone FROM (VALUES {rows}) v (k, a, b, seq, gone))"


def model(events, scd_type, tracked):
    """The rows for a set of events, found by playing each key's in the order of their sequences."""
    rows = []
    for key, group in itertools.groupby(
        sorted(set(events), key=lambda event: (event.k, event.seq)), lambda event: event.k
    ):
        row = None
        for event in group:
            values = {"k": key, "a": event.a, "b": event.b, "seq": event.seq}
            differing = [name for name in tracked if row and row[name] != values[name]]
            if scd_type == 0:
                row = row or (None if event.gone else values)
            elif scd_type == 2 and row and not event.gone and not differing:
                row |= {"a": event.a, "b": event.b}
            elif scd_type == 2:
                rows += [row | {"to": event.seq, "current": False}] if row else []
                row = None if event.gone else values | {"from": event.seq, "to": None, "current": True}
            elif scd_type == 3 and not event.gone:
                earlier = {f"{name}'": row and row[name if name in differing else f"{name}'"] for name in tracked}
                row = values | earlier
            else:
                row = None if event.gone else values
        rows += [row] if row else []
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize(
    ("scd_type", "tracked"), [(0, "ab"), (1, "ab"), (2, "ab"), (2, "a"), (3, "ab"), (3, "b"), (4, "ab"), (4, "a")]
)
@pytest.mark.parametrize("keeps_sequence", [True, False])
def test_random_histories_match_the_model(dipper, scd_type, tracked, keeps_sequence, rounds):
    chance = random.Random(f"{scd_type}{tracked}{keeps_sequence}")
    clauses = CLAUSES if keeps_sequence else CLAUSES.replace("(gone)", "(gone, seq)")
    clauses += "" if tracked == "ab" else f" TRACK HISTORY ON ({tracked})"
    tables = {"d": 1, "d_history": 2} if scd_type == 4 else {"d": scd_type}
    for _ in range(rounds):
        events = [
            Event(key, *chance.choices(["x", "x", "y", None], k=2), seq, chance.random() < 0.15)
            for key in range(30)
            for seq in chance.sample(range(50), chance.randrange(1, 12))
        ]
        events += chance.sample(events, 60)
        chance.shuffle(events)
        cuts = [0, *sorted(chance.sample(range(1, len(events)), 7)), len(events)]
        batches = [events[start:end] for start, end in itertools.pairwise(cuts)] + [events]
        reads = "".join(f"SELECT * FROM {name};" for name in tables)
        script = "".join(
            f"APPLY CHANGES INTO d FROM {listed(batch)} {clauses} STORED AS SCD TYPE {scd_type}; {reads}"
            for batch in batches
        )
        answers = iter(dipper.answers(f"DROP TABLE IF EXISTS d; DROP TABLE IF EXISTS d_history; {script}"))
        for batch, end in zip(batches, [*cuts[1:], len(events)], strict=True):
            counts = [int(count) for count in next(answers).rows[0]]
            assert sum(counts) == len({event.k for event in batch})
            for own_type in tables.values():
                rows = model(events[:end], own_type, tracked)
                assert sorted(next(answers).rows) == text(row if keeps_sequence else row[:3] + row[4:] for row in rows)
        assert counts[:3] == [0, 0, 0], "a replay changes nothing"


@pytest.mark.parametrize("scd_type", [0, 1, 2, 3])
@pytest.mark.parametrize("most_events", [1, 4])
@pytest.mark.parametrize("left_out", ["gone", "gone, seq"])
def test_a_first_load_leaves_what_any_later_batch_would(dipper, scd_type, most_events, left_out):
    chance = random.Random(f"{scd_type}{most_events}{left_out}")
    events = [
        Event(key, *chance.choices(["x", "y", None], k=2), seq, most_events > 1 and chance.random() < 0.3)
        for key in range(60)
        for seq in chance.sample(range(50), chance.randint(1, most_events))
    ]
    clauses = f"{CLAUSES.replace('(gone)', f'({left_out})')} STORED AS SCD TYPE {scd_type}"
    other_key = listed([Event(-1, "a", "b", 1, False)])
    answers = dipper.answers(f"""
        APPLY CHANGES INTO later FROM {other_key} {clauses};
        APPLY CHANGES INTO later FROM {listed(events)} {clauses};
        APPLY CHANGES INTO empty FROM {listed(events)} {clauses}""")
    assert answers[1].rows == answers[2].rows

    def stored(name, files):
        paths = (dipper.home / "warehouse" / name).glob(files)
        return sorted(str(row) for path in paths for row in pq.read_table(path).to_pylist() if row["k"] >= 0)

    assert stored("empty", "*.parquet") == stored("later", "*.parquet") != []
    assert stored("empty", "_events-1/*") == stored("later", "_events-1/*")


def apply(dipper, events, scd_type=2):
    return dipper.rows(f"APPLY CHANGES INTO d FROM {listed(events)} {CLAUSES} STORED AS SCD TYPE {scd_type}")[0]


def test_counts_and_only_touched_files_are_rewritten(dipper):
    assert apply(
        dipper, [Event(1, None, "x", 1, False), Event(2, "a", "b", 1, False), Event(3, "a", "b", 1, False)]
    ) == ["3", "0", "0", "0"]
    folder = dipper.home / "warehouse/d"
    first = files_in(folder)
    apply(dipper, [Event(4, "a", "b", 1, False)])
    second = files_in(folder) - first
    batch = [
        Event(1, "x", None, 2, False),
        Event(2, "a", "b", 2, False),
        Event(3, None, None, 2, True),
        Event(5, "a", "b", 2, False),
    ]
    assert apply(dipper, batch) == ["1", "1", "1", "1"]
    before = files_in(folder)
    assert (second < before, first & before) == (True, set())
    assert (apply(dipper, batch), files_in(folder)) == (["0", "0", "0", "4"], before)
    assert len(read_folder(folder)) == 6, "other engines see only the table's rows"


def test_a_batch_is_written_in_the_order_of_its_keys(dipper):
    keys = random.Random(1).sample(range(500), 500)
    apply(dipper, [Event(key, "a", "b", 1, False) for key in keys])
    assert [int(key) for (key,) in dipper.rows("SELECT k FROM d")] == sorted(keys)


def test_hidden_events_follow_the_table_and_go_with_truncate(dipper):
    late = [Event(1, "a", "b", 1, False)]
    apply(dipper, [Event(1, None, None, 2, True)], 1)
    dipper.answers("ALTER TABLE d RENAME TO e; ALTER TABLE e RENAME TO d")
    assert apply(dipper, late, 1) == ["0", "0", "0", "1"]
    dipper.answers("TRUNCATE TABLE d")
    assert apply(dipper, late, 0) == ["1", "0", "0", "0"]
    apply(dipper, [Event(2, "a", "b", 1, False)], 0)
    dipper.answers("DROP TABLE d")
    assert not (dipper.home / "warehouse/d").exists()


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ("'a|', 'b'", "'a', '|b'", 1),
        ("'', 'b'", "string(NULL), 'b'", 1),
        ("1.50, double('NaN')", "1.5, double('NaN')", 0),
        ("array(1, NULL), 1", "array(1, NULL), 1", 0),
        ("array(1, NULL), 1", "array(NULL, 1), 1", 1),
        ("map('a', 1, 'b', 2), 1", "map('b', 2, 'a', 1), 1", 0),
        ("array(struct(map(1, 1, 2, 2))), 1", "array(struct(map(2, 2, 1, 1))), 1", 0),
        ("array(struct(map(1, 1))), 1", "array(struct(map(1, 2))), 1", 1),
    ],
)
@pytest.mark.parametrize("scd_type", [2, 3])
def test_values_are_compared_by_type(dipper, before, after, changes, scd_type):
    statement = f"APPLY CHANGES INTO d FROM (SELECT 1 k, {{}}) KEYS (k) STORED AS SCD TYPE {scd_type};"
    assert dipper.rows(statement.format(before) + statement.format(after)) == [
        ["0", str(changes), "0", str(1 - changes)]
    ]


@pytest.mark.parametrize("scd_type", range(5))
def test_snapshots_without_a_sequence(dipper, scd_type):
    extracts = [
        "(1, 'a'), (2, 'b'), (3, 'c')",
        "(1, 'a'), (2, 'B'), (4, 'd')",
        "(1, 'a'), (2, 'B'), (3, 'C'), (4, 'd')",
    ]
    script = "".join(
        f"""INSERT OVERWRITE TABLE s VALUES {rows};
            APPLY CHANGES INTO d FROM SNAPSHOT s KEYS (k) STORED AS SCD TYPE {scd_type};"""
        for rows in extracts
    )
    counts = [answer.rows[0] for answer in dipper.answers(f"CREATE TABLE s (k INT, v STRING); {script}")]
    assert ["".join(each) for each in counts] == (
        ["3000", "1002", "0004"] if scd_type == 0 else ["3000", "1111", "1003"]
    )
    current = "WHERE is_current" if scd_type == 2 else ""
    assert "".join(v for [v] in dipper.rows(f"SELECT v FROM d {current} ORDER BY k")) == (
        "abcd" if scd_type == 0 else "aBCd"
    )
    if scd_type == 3:
        assert dipper.rows("SELECT k, v_previous FROM d WHERE v_previous IS NOT NULL") == [["2", "b"]]
    if scd_type in (2, 4):
        name = "d" if scd_type == 2 else "d_history"
        query = f"""SELECT v, dense_rank() OVER (ORDER BY valid_from), valid_to = (SELECT valid_from FROM {name} WHERE v = 'B')
                    FROM {name} WHERE valid_from > current_timestamp - INTERVAL '1' HOUR ORDER BY k, valid_from"""
        assert [" ".join(row) for row in dipper.rows(query)] == [
            "a 1 NULL",
            "b 1 true",
            "B 2 NULL",
            "c 1 true",
            "C 3 NULL",
            "d 2 NULL",
        ]
    empty = f"TRUNCATE TABLE s; APPLY CHANGES INTO d FROM SNAPSHOT s KEYS (k) STORED AS SCD TYPE {scd_type}"
    assert "the snapshot is empty" in dipper.error(empty)
    assert dipper.rows(f"SET dipper.snapshot.allow.empty=true; {empty}")[0][2] == ("0" if scd_type == 0 else "4")


def test_snapshots_with_a_sequence_can_be_late_or_replayed(dipper):
    extracts = {1: "('a'), ('b')", 3: "('a'), ('b'), ('c')", 2: "('a')"}
    statement = "APPLY CHANGES INTO d FROM SNAPSHOT (SELECT k, {} AS day FROM (VALUES {}) v (k)) KEYS (k) SEQUENCE BY day STORED AS SCD TYPE 2"
    errors = [dipper.call("-e", statement.format(day, extracts[day])).stderr for day in (1, 3, 2, 1)]
    assert [error[:41] for error in errors] == ["", ""] + [
        f"notice: {n} of the keys that the snapshot l" for n in (2, 1)
    ]
    assert [" ".join(row) for row in dipper.rows("SELECT k, valid_from, valid_to FROM d ORDER BY 1, 2")] == [
        "a 1 NULL",
        "b 1 2",
        "b 3 NULL",
        "c 3 NULL",
    ]


def test_table_that_the_user_made_keeps_its_rows_types_and_partitions(dipper):
    dipper.answers("""CREATE TABLE d (a VARCHAR(3), k BIGINT, a_previous VARCHAR(3)) PARTITIONED BY (b STRING);
                      INSERT INTO d VALUES ('old', 1, 'was', 'p'), ('old', 2, 'was', 'p')""")
    events = [Event(1, "older", None, 5, False), Event(2, "new", "p", 5, False)]
    statement = f"APPLY CHANGES INTO d FROM {listed(events)} KEYS (k) SEQUENCE BY seq STORED AS SCD TYPE 3"
    assert "`d` has no column `gone`" in dipper.call("-e", statement).stderr
    assert dipper.rows(statement) == [["0", "0", "0", "2"]]
    assert dipper.rows("SELECT * FROM d ORDER BY k") == [
        ["old", "1", "was", "__HIVE_DEFAULT_PARTITION__"],
        ["new", "2", "old", "p"],
    ]


@pytest.mark.parametrize(
    ("source", "clauses", "message"),
    [
        (
            [Event(None, "a", "b", 1, False), Event(7, "a", "b", 1, False)],
            CLAUSES,
            "NULL key or sequence: k = NULL, seq = 1",
        ),
        (
            [Event(7, "a", "b", None, False), Event(8, "a", "b", 1, False)],
            CLAUSES,
            "NULL key or sequence: k = 7, seq = NULL",
        ),
        (
            [Event(7, "a", "b", 3, False), Event(7, "a", None, 3, False)],
            CLAUSES,
            "one key and sequence: k = 7, seq = 3",
        ),
        ([Event(1, "a", "other", 1, False)], CLAUSES, "one key and sequence: k = 1, seq = 1"),
        ([Event(1, "a", "b", 1, True)], CLAUSES, "one key and sequence: k = 1, seq = 1"),
        (None, CLAUSES.replace("(k)", "(k, a)"), "it was filled as (type 1; keys k; sequence seq)"),
        (None, CLAUSES.replace("(k)", "(kk)"), "the source has no column `kk`"),
        (None, CLAUSES.replace("(k)", "(k, k)"), "is listed twice"),
        (None, CLAUSES.replace("(k)", "(k, seq)"), "both a key and the sequence"),
        (None, CLAUSES.replace("(gone)", "(gone, a)"), "nothing gives the table's column `a`"),
        (None, f"{CLAUSES} TRACK HISTORY ON (k)", "has no history"),
        (None, "KEYS (k) SEQUENCE BY seq + 1", "takes one column"),
    ],
)
def test_refused_and_both_tables_are_as_they_were(dipper, source, clauses, message):
    first = [Event(1, "a", "b", 1, False)]
    apply(dipper, first, 4)
    before = files_in(dipper.home / "warehouse")
    assert message in dipper.error(
        f"APPLY CHANGES INTO d FROM {listed(source or first)} {clauses} STORED AS SCD TYPE 4"
    )
    assert files_in(dipper.home / "warehouse") == before


def test_two_rows_for_a_key_need_a_sequence_and_no_table_is_made(dipper):
    statement = "APPLY CHANGES INTO d FROM (VALUES ('x', 1), ('x', 2)) KEYS (col1) STORED AS SCD TYPE 1"
    assert 'two different rows have one key: col1 = "x"' in dipper.error(statement)
    assert dipper.rows("SHOW TABLES") == []


def test_kill_leaves_both_tables_and_the_hidden_events_in_step(dipper):
    apply(dipper, [Event(1, "a", "b", 1, False)], 4)
    statement = f"APPLY CHANGES INTO d FROM {listed([Event(1, None, None, 3, True)])} {CLAUSES} STORED AS SCD TYPE 4"
    late = f"APPLY CHANGES INTO d FROM {listed([Event(1, 'late', 'b', 2, False)])} {CLAUSES} STORED AS SCD TYPE 4"
    outcomes = []
    for step in range(1, dipper.copy(0).with_fault(statement, "trace").stderr.count("step ") + 1, 2):
        copy = dipper.copy(step)
        copy.with_fault(statement, "kill", step)
        outcomes.append(copy.rows(f"{late}; SELECT count(*), (SELECT count(*) FROM d_history WHERE is_current) FROM d"))
    assert [rows for rows, _ in itertools.groupby(outcomes)] == [[["1", "1"]], [["0", "0"]]]


def test_pipe_applies_a_topics_records_by_their_offsets(dipper, kafka, new_topic, table):
    topic = table("id STRING, v INT", new_topic(), {"dipper.key.column": "id"})
    dipper.answers("""CREATE PIPE p PROPERTIES ('dipper.pipe.step.offsets'='2') AS APPLY CHANGES INTO d FROM t KEYS (id)
                      APPLY AS DELETE WHEN `__value` IS NULL SEQUENCE BY `__offset` STORED AS SCD TYPE 1""")
    assert dipper.answer("SELECT * FROM d").headings == ["d.id", "d.v", "d.__offset"]
    client = producer(kafka)
    for key, value in ("a", {"v": 1}), ("b", {"v": 2}), ("a", None), ("b", {"v": 3}):
        send(client, topic, [value], key=key)
    assert dipper.rows("RUN PIPE p") == [["2", "1", "1", "0"]]
    assert dipper.rows("ALTER PIPE p MOVE TO EARLIEST; RUN PIPE p; SELECT * FROM d") == [["b", "3", "3"]]
    assert "applies changes" in dipper.error("SELECT * FROM pipe_rows('p')")
    assert "FROM SNAPSHOT" in dipper.error(
        "CREATE PIPE q AS APPLY CHANGES INTO e FROM SNAPSHOT t KEYS (id) STORED AS SCD TYPE 1"
    )


def test_the_manuals_debezium_example(dipper, kafka, new_topic):
    def change(op, lsn, before, after):
        rows = [row and {"id": row[0], "email": row[1]} for row in (before, after)]
        return {"op": op, "before": rows[0], "after": rows[1], "source": {"lsn": lsn, "table": "customers"}, "ts_ms": 1}

    topic = new_topic(
        [
            change("r", 10, None, (1, "a@example.com")),
            change("c", 20, None, (2, "b@example.com")),
            change("u", 30, (1, None), (1, "new@example.com")),
            change("d", 40, (2, None), None),
            None,
            change("u", 30, (1, None), (1, "new@example.com")),
        ]
    )
    page = (ROOT / "docs/changing-dimensions.md").read_text()
    script = re.search(r"## Other CDC formats.*?```sql(.*?)```", page, re.DOTALL)[1]
    dipper.answers(script.replace("localhost:9092", kafka.servers).replace("shop.public.customers", topic))
    assert dipper.rows("RUN PIPE customers; SELECT * FROM customers ORDER BY id, valid_from") == [
        ["1", "a@example.com", "10", "30", "false"],
        ["1", "new@example.com", "30", "NULL", "true"],
        ["2", "b@example.com", "20", "40", "false"],
    ]


def test_a_sequence_with_a_null_member_is_refused(dipper):
    def apply(city, position):
        return f"""APPLY CHANGES INTO d FROM (SELECT 1 id, '{city}' city, struct({position}, 0) seen)
                   KEYS (id) SEQUENCE BY seen STORED AS SCD TYPE 1;"""

    dipper.answers(apply("Oslo", 1))
    assert "NULL key or sequence" in dipper.error(apply("Lyon", "cast(NULL AS INT)"))
    dipper.answers("UPDATE d SET seen = struct(cast(NULL AS INT), 0)")  # As release 0.1.0 could leave it.
    assert dipper.value(apply("Bonn", 2) + "SELECT city FROM d") == "Bonn"
