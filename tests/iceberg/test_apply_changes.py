"""APPLY CHANGES into Iceberg tables."""

import itertools
import json
import random

import pytest

from tests.helpers.debezium import Connector, decimal_field, field, publish, unscaled
from tests.helpers.harness import files_in
from tests.helpers.iceberg import rows_of
from tests.helpers.iceberg_writes import opened
from tests.helpers.peers import pq
from tests.pipes.test_dimensions import CLAUSES, Event, listed, model, text

COLUMNS = {
    0: "",
    1: "",
    2: ", valid_from INT, valid_to INT, is_current BOOLEAN",
    3: ", a_previous STRING, b_previous STRING",
}


def dimension(scd_type):
    return f"""CREATE TABLE d (k INT NOT NULL, a STRING, b STRING, seq INT{COLUMNS[scd_type]})
               PARTITIONED BY SPEC (bucket(2, k)) STORED BY ICEBERG;"""


def applying(events, scd_type):
    return f"APPLY CHANGES INTO d FROM {listed(events)} {CLAUSES} STORED AS SCD TYPE {scd_type};"


def hidden_files(dipper):
    """The property must list just the files that the folder holds."""
    folder = dipper.home / "warehouse/d/_events-1"
    listing = json.loads(opened(dipper, "d").properties.get("dipper.scd.events", '{"events": [], "erased": []}'))
    assert {name for name, *_ in listing["events"] + listing["erased"]} == files_in(folder)
    return [pq.read_table(folder / name).to_pylist() for name in files_in(folder)]


@pytest.mark.parametrize("scd_type", COLUMNS)
def test_random_histories_match_the_model(dipper, scd_type, rounds):
    chance = random.Random(scd_type)
    for _ in range(rounds):
        events = [
            Event(key, *chance.choices(["x", "x", "y", None], k=2), seq, chance.random() < 0.2)
            for key in range(30)
            for seq in chance.sample(range(50), chance.randrange(1, 9))
        ]
        chance.shuffle(events)
        cuts = [0, *sorted(chance.sample(range(1, len(events)), 5)), len(events)]
        script = "".join(f"{applying(events[a:b], scd_type)} SELECT * FROM d;" for a, b in itertools.pairwise(cuts))
        answers = dipper.answers(f"DROP TABLE IF EXISTS d PURGE; {dimension(scd_type)} {script}")
        for answer, end in zip(answers[1::2], cuts[1:], strict=True):
            assert sorted(answer.rows) == text(model(events[:end], scd_type, "ab"))
        table = opened(dipper, "d")
        assert dipper.rows(applying(events, scd_type))[0][:3] == ["0", "0", "0"]
        assert text(rows_of(table)) == text(rows_of(opened(dipper, "d"))) == text(model(events, scd_type, "ab"))
        hidden_files(dipper)


def test_hidden_events_stay_few_follow_the_columns_and_go_with_truncate(dipper):
    deletes = [Event(key, "x", "x", 5, True) for key in range(12)]
    dipper.answers(dimension(1) + "".join(applying([event], 1) for event in deletes))
    assert 0 < len(hidden_files(dipper)) < 8
    late = [Event(key, "x", "x", 4, False) for key in range(13)]
    widened = (
        "ALTER TABLE d CHANGE k k BIGINT; ALTER TABLE d CHANGE seq seq BIGINT; ALTER TABLE d CHANGE b b STRING FIRST;"
    )
    assert dipper.rows(f"{widened} {applying(late, 1)} SELECT k FROM d") == [["12"]]
    assert "TRUNCATE" in dipper.error(applying(late, 0))
    dipper.answers("TRUNCATE TABLE d")
    assert hidden_files(dipper) == []
    assert dipper.value(f"{applying(late, 0)} SELECT count(*) FROM d") == "13"


@pytest.mark.parametrize(
    "erasing", ["DELETE FROM d WHERE k = 1", "INSERT OVERWRITE TABLE d SELECT * FROM d WHERE k = 2"]
)
def test_an_erased_key_leaves_no_hidden_value_and_stays_erased(dipper, erasing):
    events = [
        Event(key, value, "", seq, False) for key in (1, 2) for seq, value in enumerate([f"secret{key}"] * 2 + ["new"])
    ]
    dipper.answers(f"{dimension(2).replace('bucket(2, k)', 'void(k)')} {applying(events, 2)}")
    assert "secret1" in str(hidden_files(dipper))
    dipper.answers(erasing)
    assert "secret1" not in str(hidden_files(dipper))
    assert "secret2" in str(hidden_files(dipper))
    assert dipper.rows(f"{applying(events[:2], 2)} SELECT DISTINCT k FROM d") == [["2"]]


def test_a_list_of_hidden_files_cannot_name_other_files(dipper):
    listing = json.dumps({"version": 1, "sequence": "int", "events": [["../data/x.parquet", 1, 1]], "erased": []})
    dipper.answers(f"{dimension(1)} ALTER TABLE d SET TBLPROPERTIES ('dipper.scd.events'='{listing}')")
    assert "dipper.scd.events" in dipper.error("TRUNCATE TABLE d")


@pytest.mark.parametrize("scd_type", [1, 2])
def test_a_pipe_follows_a_database_through_new_and_wider_columns(dipper, kafka, new_topic, scd_type):
    old = Connector(field("id", "int16"), decimal_field("price", 4, 1))
    new = Connector(field("id", "int64"), decimal_field("price", 9, 1), field("tier", "int32", default=5))
    topic, history = new_topic(), ", valid_from TIMESTAMP, valid_to TIMESTAMP, is_current BOOLEAN" * (scd_type == 2)
    apply = f"APPLY CHANGES INTO d FROM DEBEZIUM kafka.{topic} STORED AS SCD TYPE {scd_type}"
    dipper.answers(f"CREATE TABLE d (id INT{history}) STORED BY ICEBERG; CREATE PIPE p AS {apply}", "-b", kafka.servers)

    def rows(*events):
        publish(kafka, topic, *events)
        dipper.answers("RUN PIPE p")
        current = {"row_filter": "is_current = true"} if scd_type == 2 else {}
        found = opened(dipper, "d").scan(**current).to_arrow().to_pylist()
        return sorted((row["id"], str(row["price"]), row.get("tier")) for row in found)

    first = [old.event("c", n, {"id": n, "price": unscaled(15)}) for n in (1, 2)]
    assert rows(*first, old.delete(3, {"id": 2})) == [(1, "1.5", None)]
    expected = [(1, "1.5", 5), (2**40, "123456.7", 1)]
    assert rows(new.event("c", 4, {"id": 2**40, "price": unscaled(1234567), "tier": 1})) == expected
    assert rows(*first) == expected
    table = opened(dipper, "d")
    assert table.current_snapshot().schema_id == table.schema().schema_id

    publish(
        kafka, topic, Connector(new.columns[0], decimal_field("price", 12, 3), new.columns[2]).event("c", 5, {"id": 7})
    )
    assert "price" in dipper.error("RUN PIPE p")
