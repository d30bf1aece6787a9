"""Which files a query opens, and that leaving the others out changes no answer."""

import datetime as dt
import math
import operator
import random
import struct
from decimal import Decimal

import pytest

from devtools.iceberg.spec_table import by_id, column
from tests.helpers.iceberg import sql_catalog
from tests.helpers.peers import pa
from tests.iceberg.written import Written, define, pyiceberg

X = pyiceberg("transforms")
EPOCH = dt.datetime(1970, 1, 1)
TIMES = [EPOCH + dt.timedelta(days=day, microseconds=shift) for day in (-400, -31, 0, 1, 365) for shift in (-1, 0)]
BY_TIME = [X.YearTransform(), X.MonthTransform(), X.DayTransform(), X.BucketTransform(4), X.IdentityTransform()]
BY_PREFIX = [X.TruncateTransform(10), X.TruncateTransform(1), X.BucketTransform(4), X.IdentityTransform()]
# For each column: its type in Arrow and in SQL, its values, and the transforms that it takes.
COLUMNS = {
    "i": (pa.int32(), "INT", [-11, -10, -1, 0, 9, 10, 2**31 - 1], BY_PREFIX),
    "m": (pa.decimal128(9, 2), "DECIMAL(9,2)", [Decimal(n) / 100 for n in (-129, -10, 0, 9, 10, 128)], BY_PREFIX),
    "x": (pa.float64(), "DOUBLE", [-math.inf, -1.5, -0.0, 0.0, 2.5, math.inf, math.nan], []),
    "f": (pa.float32(), "FLOAT", [-1.5, 0.0, 0.25, math.nan], []),
    "s": (pa.string(), "STRING", ["", "a", "ab", "é", "😀", "b" * 16, "b" * 17, "b" * 16 + "z", "\uffee"], BY_PREFIX),
    "d": (pa.date32(), "DATE", sorted({time.date() for time in TIMES}), BY_TIME),
    "ts": (pa.timestamp("us"), "TIMESTAMP", TIMES, [*BY_TIME, X.HourTransform()]),
    "b": (pa.bool_(), "BOOLEAN", [False, True], [X.IdentityTransform()]),
}
SIGNS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def rank(value):
    return (1, 0) if value != value else (0, value)


def literal(name, value):
    text = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), str(value))
    return str(value) if name == "b" else f"CAST('{text}' AS {COLUMNS[name][1]})"


def condition(chance, keys, depth=2):
    """Its text, and a function that says whether a row passes."""
    if depth and chance.random() < 0.4:
        (left, first), (right, second) = (condition(chance, keys, depth - 1) for _ in range(2))
        word, combine = chance.choice([("AND", all), ("OR", any)])
        return f"({left} {word} {right})", lambda row: combine([first(row), second(row)])
    name, way, sign = chance.choice([*keys, *keys, *COLUMNS]), chance.randrange(8), chance.choice(list(SIGNS))
    values = chance.sample(COLUMNS[name][2], 2)
    if way == 0:
        return f"{name} IS {'NOT ' * (sign < '=')}NULL", lambda row: (row[name] is None) != (sign < "=")
    text, passes = f"{name} {sign} {literal(name, values[0])}", lambda own: SIGNS[sign](rank(own), rank(values[0]))
    if way == 1:
        text = f"{name} IN ({', '.join(literal(name, value) for value in values)})"
        passes = lambda own: rank(own) in map(rank, values)  # noqa: E731
    elif way == 2 and name in ("d", "ts"):
        text, passes = f"year({name}) {sign} {values[0].year}", lambda own: SIGNS[sign](own.year, values[0].year)
    elif way == 2 and name == "i":
        text, passes = f"i {sign} {values[0]}.5", lambda own: SIGNS[sign](own, Decimal(f"{values[0]}.5"))
    return text, lambda row: row[name] is not None and passes(row[name])


def test_random_filters_over_random_specs(dipper, tmp_path, rounds):
    catalog, opened = sql_catalog(tmp_path / "peer"), [0, 0]
    schema = pa.schema([("id", pa.int64()), *((name, kind[0]) for name, kind in COLUMNS.items())])
    for seed in range(3 * rounds):
        chance, rows = random.Random(seed), []
        table = catalog.create_table(f"default.t{seed}", schema)
        keys = chance.sample([name for name in COLUMNS if COLUMNS[name][3]], 4)
        for key in keys:
            with table.update_spec() as update:
                for old in table.spec().fields[:-1]:
                    update.remove_field(old.name)
                update.add_field(key, chance.choice(COLUMNS[key][3]), f"by_{key}")
            new = [{name: chance.choice([None, *kind[2]]) for name, kind in COLUMNS.items()} for _ in range(12)]
            rows += [row | {"id": len(rows) + n} for n, row in enumerate(new)]
            table.append(pa.Table.from_pylist(rows[-12:], schema))
        tests = [condition(chance, keys) for _ in range(50)]
        script = define(table.metadata_location) + "".join(f"SELECT id FROM t WHERE {text};" for text, _ in tests)
        for prunes in 0, 1:
            answers = dipper.given({"dipper.iceberg.prune": ["false", "true"][prunes]}).answers(script)
            for (text, passes), answer in zip(tests, answers, strict=True):
                assert sorted(int(n) for [n] in answer.rows) == [row["id"] for row in rows if passes(row)], (seed, text)
                opened[prunes] += answer.stats["files_read"]
    assert opened[1] < opened[0] * 0.6


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """One manifest for each of 4 months, with one file for each of 3 days and 2 buckets. Only `n` has bounds."""
    kinds = {"ts": pa.timestamp("us"), "zoned": pa.timestamp("us", "UTC"), "k": pa.string(), "n": pa.int32()}
    schema = pa.schema(kinds)
    bounded = {"write.metadata.metrics.column.n": "full"}
    catalog = sql_catalog(tmp_path_factory.mktemp("days"))
    table = catalog.create_table("default.t", schema, properties={"write.metadata.metrics.default": "none"} | bounded)
    with table.update_spec() as update:
        update.add_field("ts", X.DayTransform()).add_field("zoned", X.DayTransform())
        update.add_field("k", X.BucketTransform(2))
    assert len({X.BucketTransform(2).transform(pyiceberg("types").StringType())(key) for key in "ac"}) == 2
    for month in range(1, 5):
        times = [dt.datetime(2031, month, day, 12) for day in (1, 2, 3)]
        rows = [{"ts": time, "zoned": time, "k": key, "n": month * 10 + time.day} for time in times for key in "ac"]
        table.append(pa.Table.from_pylist(rows, schema))
    return table


def test_the_files_that_each_kind_of_filter_leaves(dipper, days):
    wanted = {
        "true": 24,
        "ts = '2031-02-02 12:00:00'": 2,
        "ts < '2031-01-03'": 4,
        "ts BETWEEN '2031-02-03' AND '2031-03-02'": 6,
        "to_date(ts) = '2031-02-02'": 2,
        "CAST(ts AS DATE) >= DATE '2031-04-03'": 2,
        "zoned >= '2031-04-03'": 2,
        "to_date(zoned) = '2031-02-02'": 2,
        "year(ts) = 2030": 0,
        "k = 'a'": 12,
        "k IN ('a', 'a') AND n > 41": 2,
        "n = 11 OR n > 42": 4,
        "n IN (12L, 43L)": 4,
        "n IS NULL": 0,
    }
    answers = dipper.answers(define(days.metadata_location) + "".join(f"SELECT k FROM t WHERE {w};" for w in wanted))
    assert {test: answer.stats["files_read"] for test, answer in zip(wanted, answers, strict=True)} == wanted


def test_the_bounds_of_a_nested_field_and_of_nanoseconds(dipper, tmp_path):
    nested = column(1, "inside", {"type": "struct", "fields": [column(2, "v", "long")]})
    table = Written(tmp_path / "t", [nested, column(3, "ns", "timestamp_ns")], 3)
    kind = pa.struct([pa.field("v", pa.int64(), metadata={"PARQUET:field_id": "2"})])
    for n in -1, 0, 999, 1000:
        bounds = by_id(dict.fromkeys([2, 3], struct.pack("<q", n)))
        columns = {1: pa.array([{"v": n}, None], kind), 3: pa.array([n, None], pa.timestamp("ns"))}
        # Some writers count no NULL for the fields of a NULL struct.
        table.commit(table.data(columns, lower_bounds=bounds, upper_bounds=bounds, null_value_counts=by_id({2: 0})))
    epoch = "'1970-01-01 00:00:00'"
    wanted = {"inside.v > 0": 2, "inside.v IS NULL": 4, f"ns = {epoch}": 2, f"ns > {epoch}": 1, f"ns <= {epoch}": 3}
    answers = dipper.answers(define(table.metadata_location) + "".join(f"SELECT ns FROM t WHERE {w};" for w in wanted))
    assert [(len(each.rows), each.stats["files_read"]) for each in answers] == [(n, n) for n in wanted.values()]


def test_a_join_leaves_only_the_files_of_its_keys(dipper, days):
    dipper.answers(f"{define(days.metadata_location)} CREATE TABLE keys AS SELECT 21 n UNION ALL SELECT 23")
    answer = dipper.answer("SELECT t.n, k FROM t JOIN keys ON t.n = keys.n ORDER BY 1, 2")
    assert answer.rows == [["21", "a"], ["21", "c"], ["23", "a"], ["23", "c"]]
    assert answer.stats["files_read"] <= 6 + 2
    # Each scan of one table keeps its own filter.
    assert dipper.value("SELECT sum(a.n + b.n) FROM t a, t b WHERE a.n = 11 AND b.n = 43") == str(4 * 54)


def test_manifests_that_cannot_match_are_not_read(dipper, days, tmp_path):
    dipper.answers(define(days.metadata_location))
    assert "files: 24," in str(dipper.rows("EXPLAIN SELECT k FROM t"))
    assert dipper.answer("SELECT count(*) FROM t").stats["files_read"] == 0
    april = tmp_path.joinpath("/", days.current_snapshot().manifests(days.io)[0].manifest_path.removeprefix("file://"))
    april.rename(tmp_path / "aside")
    try:
        assert dipper.value("SELECT count(*) FROM t WHERE ts < '2031-04-01'") == "18"
        assert "files: 2," in str(dipper.rows("EXPLAIN SELECT k FROM t WHERE ts < '2031-01-02'"))
        assert f"{april} is missing" in dipper.error("SELECT count(*) FROM t")
    finally:
        (tmp_path / "aside").rename(april)
