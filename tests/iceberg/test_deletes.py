"""Position deletes, equality deletes and deletion vectors, against a model of the specification's rules."""

import random
import struct

import pytest

from devtools.iceberg.spec_table import by_id, column
from tests.helpers.clustered import SMALL_TASKS
from tests.helpers.iceberg import rows_of, static_table
from tests.helpers.peers import pa
from tests.helpers.stores import HdfsPlace, S3Place
from tests.iceberg.written import Written, define

COLUMNS = [column(1, "id", "long"), column(2, "p", "int"), column(3, "k", "long"), column(4, "s", "string")]
KEYS = {3: [None, *range(30)], 4: [None, "", "a", "é", "a text that is too long to be inlined"]}
TYPES = {1: pa.int64(), 2: pa.int32(), 3: pa.int64(), 4: pa.string()}


def arrays(rows, ids):
    return {key: pa.array([row[key] for row in rows], TYPES[key]) for key in ids}


def metrics(rows):
    known = [row[3] for row in rows if row[3] is not None]
    counts = {"value_counts": by_id({3: len(rows)}), "null_value_counts": by_id({3: len(rows) - len(known)})}
    ends = {"lower_bounds": min, "upper_bounds": max} if known else {}
    return counts | {name: by_id({3: struct.pack("<q", end(known))}) for name, end in ends.items()}


class Model:
    """A table, and the ids of the rows that each of its snapshots has."""

    def __init__(self, folder, seed, kinds, location=None):
        self.chance, self.files, self.deleted, self.snapshots = random.Random(seed), [], set(), []
        self.table = Written(folder, COLUMNS, 3 if "vector" in kinds else 2, partitioned_by=2, location=location)
        self.by_position, self.has_vector, self.rows = {}, set(), {}
        for step in range(8):
            older = list(self.files)
            entries = [self.add_data() for _ in range(self.chance.randint(step == 0, 2))]
            for kind in self.chance.choices(kinds, k=2):
                entries += getattr(self, kind)(older)
            self.table.commit(*entries)
            self.snapshots.append(sorted(self.rows.keys() - self.deleted))

    def add_data(self):
        chance = self.chance
        part = chance.choice([(), None, 1, 2])
        rows = [
            {1: len(self.rows) + n, 2: 3 if part == () else part} | {key: chance.choice(KEYS[key]) for key in KEYS}
            for n in range(chance.choice([1, 2, 40, 5000]))
        ]
        self.rows |= {row[1]: row for row in rows}
        entry = self.table.data(arrays(rows, TYPES), part, chance.choice([None, 700]), **metrics(rows))
        self.files.append((entry, part, rows))
        return entry

    def pick(self, entry, rows):
        positions = self.chance.sample(range(len(rows)), self.chance.randint(1, len(rows) // 3 + 1))
        self.deleted |= {rows[position][1] for position in positions}
        self.by_position.setdefault(entry["file_path"], set()).update(positions)
        return positions

    def position(self, _older):
        """They also apply to the files of their own commit."""
        part = self.chance.choice(self.files)[1]
        files = [each for each in self.files if each[1] == part and each[0]["file_path"] not in self.has_vector]
        pairs = [
            (entry["file_path"], position)
            for entry, _, rows in self.chance.sample(files, min(len(files), self.chance.randint(1, 3)))
            for position in self.pick(entry, rows)
        ]
        return [self.table.position_deletes(pairs, part, self.chance.random() < 0.7, group_rows=500)] if pairs else []

    def vector(self, _older):
        entry, _, rows = self.chance.choice(self.files)
        if entry["file_path"] in self.has_vector:
            return []
        self.has_vector.add(entry["file_path"])
        self.pick(entry, rows)
        return [self.table.deletion_vector(entry, self.by_position[entry["file_path"]])]

    def equality(self, older):
        """They apply to older files only: of their partition or, if they have none, of all partitions."""
        part, ids = self.chance.choice([(), None, 1, 2]), self.chance.choice([[3], [3, 4], [4, 3]])
        keys = [{key: self.chance.choice(KEYS[key]) for key in KEYS} for _ in range(self.chance.randint(1, 4))]
        wanted = {tuple(key[n] for n in ids) for key in keys}
        for _, own, rows in older:
            if part in ((), own):
                self.deleted |= {row[1] for row in rows if tuple(row[n] for n in ids) in wanted}
        return [self.table.equality_deletes(arrays(keys, ids), part, **metrics(keys))]


def ids(answer):
    return sorted(int(row[0]) for row in answer.rows)


def check(dipper, model):
    live = [model.rows[each] for each in model.snapshots[-1]]
    third, whole, count, some, last, grouped = dipper.answers(f"""{define(model.table.metadata_location)}
        SELECT id FROM t FOR SYSTEM_VERSION AS OF 3; SELECT id, s FROM t; SELECT count(*) FROM t;
        SELECT id FROM t WHERE k < 9 AND p = 1; SELECT id, s, k FROM t ORDER BY id DESC LIMIT 5;
        SELECT min(id), max(id), count(s) FROM t""")
    assert ids(third) == model.snapshots[2]
    assert ids(whole) == model.snapshots[-1]
    assert ids(count) == [len(live)]
    assert ids(some) == [row[1] for row in live if row[2] == 1 and row[3] is not None and row[3] < 9]
    assert ids(last) == model.snapshots[-1][-5:]
    assert grouped.rows == [[str(live[0][1]), str(live[-1][1]), str(sum(row[4] is not None for row in live))]]


@pytest.mark.parametrize("kinds", [["position"], ["equality"], ["position", "equality", "vector"]], ids="+".join)
def test_random_deletes(dipper, tmp_path, rounds, kinds):
    for seed in range(2 * rounds):
        model = Model(tmp_path / str(seed), seed, kinds)
        check(dipper, model)
        if kinds == ["position"] and seed == 0:
            assert sorted(row[0] for row in rows_of(static_table(model.table.metadata_location))) == model.snapshots[-1]


def test_changes_find_their_rows_among_deleted_ones(dipper, tmp_path):
    model = Model(tmp_path / "made", 3, ["position", "equality"])
    answer = dipper.answer(f"""{define(model.table.metadata_location)} DELETE FROM t WHERE id % 7 = 0;
        UPDATE t SET id = -id WHERE id % 5 = 0; SELECT id FROM t""")
    assert ids(answer) == sorted(n if n % 5 else -n for n in model.snapshots[-1] if n % 7)


@pytest.mark.long
def test_sparks_runtime_agrees_with_the_model(tmp_path, iceberg_spark):
    for seed in range(4):
        model = Model(tmp_path / str(seed), seed, ["position", "equality"])
        rows = iceberg_spark.rows_at(model.table.metadata_location, "SELECT id, p, k, s FROM t")
        assert sorted(row[0] for row in rows) == model.snapshots[-1]


@pytest.mark.parametrize("store", ["s3", "hdfs"])
def test_deletes_in_a_store(request, dipper, tmp_path, store):
    place = {"s3": S3Place, "hdfs": HdfsPlace}[store](dipper, request.getfixturevalue(store))
    model = Model(tmp_path / "made", 5, ["position", "equality", "vector"], f"{place.uri}/made")
    place.upload(tmp_path / "made", "made")
    check(place.dipper, model)


def test_deletes_on_sparks_workers(dipper, tmp_path, spark):
    model = Model(tmp_path / "made", 7, ["position", "equality", "vector"])
    check(dipper.given(spark.settings | SMALL_TASKS | {"hive.execution.engine": "spark"}, **spark.environment), model)


def test_each_kind_of_container_in_a_deletion_vector(dipper, tmp_path):
    table = Written(tmp_path, COLUMNS, 3)
    data = table.data({1: range(400_000)}, group_rows=150_001)
    gone = {5, 65_535, *range(65_536, 131_072, 3), *range(140_000, 270_000), *range(330_000, 339_000, 1000), 399_999}
    table.commit(data, table.deletion_vector(data, gone))
    kept = set(range(400_000)) - gone
    assert dipper.rows(f"{define(table.metadata_location)} SELECT count(*), sum(id) FROM t") == [
        [str(len(kept)), str(sum(kept))]
    ]


def test_keys_that_were_widened_dropped_nested_or_added(dipper, tmp_path):
    def inner(*values):
        fields = [pa.field("x", pa.int32(), metadata={"PARQUET:field_id": "5"})]
        return pa.array([None if x is None else {"x": x} for x in values], pa.struct(fields))

    nested = column(4, "n", {"type": "struct", "fields": [column(5, "x", "int")]})
    table = Written(tmp_path, [column(1, "id", "int"), column(2, "gone", "string"), nested], 3)
    table.commit(table.data({1: pa.array(range(6), pa.int32()), 2: list("abcdef"), 4: inner(0, 1, 2, None, 4, 5)}))
    table.commit(table.equality_deletes({2: ["b"]}), table.equality_deletes({4: inner(2, None)}, equality_ids=[5]))
    table.schemas.append([column(1, "id", "long"), column(6, "added", "long", initial_default=7)])
    table.commit(table.equality_deletes({1: [4, 5], 6: [7, 8]}))
    assert dipper.rows(f"{define(table.metadata_location)} SELECT * FROM t") == [["0", "7"], ["5", "7"]]


@pytest.mark.long
def test_more_deleted_keys_than_fit_in_memory(dipper, tmp_path):
    table = Written(tmp_path, COLUMNS)
    table.commit(table.data({1: range(0, 12_000_000, 100)}))
    table.commit(table.equality_deletes({1: range(0, 12_000_000, 3)}, group_rows=100_000))
    script = f"{define(table.metadata_location)} SELECT count(*) FROM t"
    assert dipper.value(script, "--memory-limit=300MB") == "80000"
