"""UPDATE and DELETE on a table that APPLY CHANGES fills: old values leave its files, and no late event brings them back."""

import random

import pytest

from tests.helpers.harness import files_in
from tests.helpers.peers import pq

OLD = "erased-marker"


def applying(events, scd_type, keeps_sequence=True, sequence="seq", more=""):
    """Each event is a key, a value and a sequence."""
    rows = ", ".join(map(repr, events))
    source = f"(SELECT k, a, 'same' b, {sequence} seq FROM (VALUES {rows}) v (k, a, seq))"
    columns = "" if keeps_sequence else "COLUMNS * EXCEPT (seq)"
    return (
        f"APPLY CHANGES INTO d FROM {source} KEYS (k) SEQUENCE BY seq {columns} {more} STORED AS SCD TYPE {scd_type};"
    )


def stored_text(dipper):
    """All values of all Parquet files in the home, whatever their names."""
    paths = [dipper.home / name for name in files_in(dipper.home)]
    return str([pq.ParquetFile(path).read().to_pylist() for path in paths if path.read_bytes().startswith(b"PAR1")])


@pytest.mark.parametrize("keeps_sequence", [True, False])
@pytest.mark.parametrize(("scd_type", "more"), [(0, ""), (1, ""), (2, ""), (2, "TRACK HISTORY ON (b)"), (3, "")])
def test_an_erased_key_leaves_no_value_and_only_a_newer_event_makes_it_again(
    dipper, scd_type, more, keeps_sequence, rounds
):
    def apply(events):
        return applying(events, scd_type, keeps_sequence, more=more)

    chance = random.Random(f"{scd_type}{more}{keeps_sequence}")
    for _ in range(rounds):
        erased = chance.sample(range(12), 5)
        events = [
            (k, f"{OLD if k in erased else 'kept'}{chance.randrange(2)}", seq)
            for k in range(12)
            for seq in [*chance.sample(range(40), chance.randrange(6)), 40]
        ]
        chance.shuffle(events)
        late = [event for event in events if event[2] < 40 and chance.random() < 0.3]
        early = [event for event in events if event not in late]
        others = [event for event in events if event[0] not in erased]
        expected = dipper.rows(f"DROP TABLE IF EXISTS d PURGE; {apply(others)} SELECT * FROM d")
        dipper.answers(f"""DROP TABLE d PURGE; {apply(early)} INSERT OVERWRITE TABLE d SELECT * FROM d;
                           DELETE FROM d WHERE k IN {tuple(erased[:3])}; DELETE FROM d WHERE k IN {tuple(erased)}""")
        assert OLD not in stored_text(dipper)
        assert sorted(dipper.rows(f"{apply(events)} SELECT * FROM d")) == sorted(expected)
        assert OLD not in stored_text(dipper)
        revived = dipper.rows(f"{apply([(erased[0], 'new', 41)])} SELECT a FROM d WHERE k = {erased[0]}")
        assert revived == [["new"]] * (scd_type != 0)


@pytest.mark.parametrize("scd_type", [0, 1, 2, 3])
@pytest.mark.parametrize(
    "sequence",
    [
        "seq",
        "CAST(seq AS DECIMAL(9,2))",
        "string(seq)",
        "date_add('2031-04-09', seq)",
        "CAST(date_add('2031-04-09', seq) AS TIMESTAMP WITH LOCAL TIME ZONE)",
        "named_struct('day', timestamp('2031-04-09'), 'n', array(seq))",
    ],
)
def test_an_update_stands_against_a_replay(dipper, scd_type, sequence):
    events = applying([(1, OLD, 1), (1, OLD, 3), (2, "kept", 1)], scd_type, keeps_sequence=False, sequence=sequence)
    read = "SELECT k, a FROM d ORDER BY k"
    dipper.answers(f"{events} UPDATE d SET a = 'gone' WHERE k = 1")
    assert OLD not in stored_text(dipper)
    assert dipper.rows(events + read) == [["1", "gone"], ["2", "kept"]]
    dipper.answers(applying([(1, "new", 4)], scd_type, keeps_sequence=False, sequence=sequence))
    assert OLD not in stored_text(dipper)
    assert (["1", "new"] in dipper.rows(read)) == (scd_type != 0)


def test_later_versions_still_take_late_events(dipper):
    read = "SELECT a, valid_from, valid_to FROM d ORDER BY valid_from"
    dipper.answers(applying([(1, OLD, 1), (1, OLD, 3), (1, "b", 5), (1, "b", 9)], 2) + "DELETE FROM d WHERE seq = 1")
    rows = dipper.rows(applying([(1, OLD, 2), (1, "c", 7)], 2) + read)
    assert rows == [["b", "5", "7"], ["c", "7", "9"], ["b", "9", "NULL"]]
    assert OLD not in stored_text(dipper)


def test_an_overwrite_takes_the_events_of_the_keys_that_it_drops(dipper):
    dipper.answers(applying([(1, OLD, 1), (1, OLD, 3), (2, "kept", 1)], 2))
    dipper.answers("INSERT OVERWRITE TABLE d SELECT * FROM d WHERE k = 2; PURGE TABLE d")
    assert OLD not in stored_text(dipper)
    assert dipper.rows(applying([(1, OLD, 2), (1, "new", 4)], 2) + "SELECT a FROM d ORDER BY k") == [["new"], ["kept"]]
    assert dipper.rows("TRUNCATE TABLE d;" + applying([(1, "again", 1)], 2) + "SELECT a FROM d") == [["again"]]
