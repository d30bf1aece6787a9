"""Aggregates of groups and of windows' frames, against the same worked out in Python from seeded rows."""

import json
import math
import random
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, namedtuple
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import pytest

from devtools.bench.workload import numbers
from tests.helpers.harness import Dipper

Row = namedtuple("Row", "id g k n x odd d s")
COLUMNS = "id INT, g INT, k INT, n BIGINT, x DOUBLE, odd DOUBLE, d DECIMAL(30,2), s STRING"
ODD = [0.0, -0.0, math.nan, math.inf, -math.inf, 5e-324, -1.5, 1.5]
TEXTS = ["", "a", "a\0", "a\0\0b", "ab", "é", "twelve bytes", "thirteen byte", "long " * 20]
THREADS = "--threads=4"


def random_row(dice, number):
    def or_null(value):
        return None if dice.random() < 0.1 else value

    # One group spans several batches, and most have a row or two.
    group = dice.choices([0, 1, dice.randrange(2, 20), dice.randrange(20, 600)], [6, 1, 1, 1])[0]
    return Row(
        number,
        group,
        or_null(dice.randrange(300)),
        or_null(dice.choice([dice.randrange(-20, 20), dice.randrange(-(2**40), 2**40)])),
        or_null(dice.randrange(-40_000, 40_000) / 8),
        or_null(dice.choice(ODD)),
        or_null(Decimal(f"{dice.randrange(-9, 9) * 10**22 + dice.randrange(3)}e-2")),
        or_null(dice.choice([*TEXTS, f"text {dice.randrange(500)}"])),
    )


ROWS = [random_row(random.Random(number), number) for number in range(6000)]


@pytest.fixture(scope="module")
def loaded(request, tmp_path_factory):
    """The table `t` has several files, so that threads merge their states."""

    def text(value):
        return r"\N" if value is None else json.dumps(value) if isinstance(value, float) else str(value)

    folder = tmp_path_factory.mktemp("rows")
    for part in range(6):
        (folder / str(part)).write_text("".join("|".join(map(text, row)) + "\n" for row in ROWS[part::6]))
    program = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("aggregates") / "home")
    program.answers(
        f"CREATE EXTERNAL TABLE t ({COLUMNS}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '{folder}'"
    )
    return program


def values(rows, column):
    return [value for row in rows if (value := getattr(row, column)) is not None]


def key(value):
    """Hive's order: NULL first and NaN last."""
    if isinstance(value, dict | list):
        return 1, [key(item) for item in (value.values() if isinstance(value, dict) else value)]
    return (0,) if value is None else (2,) if value != value else (1, value)


def distinct(items):
    firsts = {}
    for item in items:
        firsts.setdefault(json.dumps(key(item), default=str).replace("-0.0", "0.0"), item)
    return list(firsts.values())


def nested(rows):
    return [{"col1": row.odd, "col2": [row.s, None], "col3": row.k and row.k % 3} for row in rows if row.n is not None]


NESTED = "if(n IS NULL, NULL, struct(odd, array(s, NULL), k % 3))"


def continuous(found, fraction):
    position = (len(found) - 1) * fraction
    lower, higher = sorted(found)[math.floor(position)], sorted(found)[math.ceil(position)]
    return lower + (higher - lower) * (position % 1)


def discrete(found, fraction):
    return sorted(found)[max(math.ceil(len(found) * fraction) - 1, 0)]


def from_bins(found, fraction):
    """Between the first value whose running share reaches the fraction, and the value before it."""
    before, lower = 0, None
    for value, count in sorted(Counter(found).items()):
        if (before + count) / len(found) >= fraction:
            break
        before, lower = before + count, value
    return value if lower is None else lower + (fraction * len(found) - before) * (value - lower) / count


def histogram(found, limit):
    """Ben-Haim and Tom-Tov's, one value at a time."""
    bins = {}
    for number in found:
        bins[number] = bins.get(number, 0) + 1
        if len(bins) > limit:
            low, high = min(pairwise(sorted(bins)), key=lambda pair: pair[1] - pair[0])
            lows, highs = bins.pop(low), bins.pop(high)
            bins[low * (lows / (lows + highs)) + high / (lows + highs) * highs] = lows + highs
    return [{"x": float(centre), "y": float(count)} for centre, count in sorted(bins.items())]


def of(column, compute, fewest=1):
    return lambda rows: compute(found) if len(found := values(rows, column)) >= fewest else None


def covariance(rows):
    pairs = [(Fraction(row.x), row.k) for row in rows if row.x is not None and row.k is not None]
    if not pairs:
        return None
    sums = sum(x for x, _ in pairs) * sum(y for _, y in pairs)
    return float((sum(x * y for x, y in pairs) - sums / len(pairs)) / len(pairs))


COLLECTIONS = {
    **{f"collect_list({column})": of(column, list, 0) for column in ("k", "odd", "d", "s")},
    **{f"collect_set({column})": of(column, distinct, 0) for column in ("n", "odd", "d", "s")},
    "collect_list(DISTINCT k)": of("k", distinct, 0),
    f"collect_list({NESTED})": nested,
    f"collect_set({NESTED})": lambda rows: distinct(nested(rows)),
}
SUMMARIES = {
    "count(s)": of("s", len, 0),
    "count(DISTINCT n)": of("n", lambda found: len(set(found)), 0),
    "count(DISTINCT odd)": of("odd", lambda found: len(distinct(found)), 0),
    "approx_distinct(s)": of("s", lambda found: len(set(found)), 0),
    "approx_distinct(d)": of("d", lambda found: len(set(found)), 0),
    "sum(n)": of("n", sum),
    "sum(x)": of("x", sum),
    "sum(d)": of("d", lambda found: sum(map(Fraction, found))),
    "sum(k) FILTER (WHERE x > 0)": lambda rows: of("k", sum)([row for row in rows if (row.x or 0) > 0]),
    "avg(k)": of("k", statistics.fmean),
    "min(d)": of("d", min),
    "max(k)": of("k", max),
    "min(odd)": of("odd", lambda found: min(found, key=key)),
    "max(odd)": of("odd", lambda found: max(found, key=key)),
    f"max({NESTED})": lambda rows: max(nested(rows), key=key, default=None),
    "var_pop(x)": of("x", statistics.pvariance),
    "stddev_samp(x + 1e9)": of("x", statistics.stdev, 2),
    "covar_pop(k, x)": covariance,
    "percentile(x, 0.3)": of("x", lambda found: continuous(found, 0.3)),
    "percentile(k, array(0, 0.5, 1))": of("k", lambda found: [float(continuous(found, part)) for part in (0, 0.5, 1)]),
    "percentile_disc(k % 7, 0.7)": of("k", lambda found: float(discrete([k % 7 for k in found], 0.7))),
    "percentile_approx(k, 0.35)": of("k", lambda found: float(from_bins(found, 0.35))),
    "histogram_numeric(k % 7, 7)": of("k", lambda found: histogram([k % 7 for k in found], 7)),
}


def parsed(text, exact=False):
    return None if text == "NULL" else json.loads(text, parse_float=Decimal if exact else float)


def same(got, expected):
    if isinstance(expected, dict | list):
        pairs = zip(*(each.values() if isinstance(each, dict) else each for each in (got, expected)), strict=False)
        return len(got) == len(expected) and all(same(*pair) for pair in pairs)
    if isinstance(expected, float) and math.isfinite(expected) and got is not None:
        return math.isclose(got, expected, rel_tol=1e-6, abs_tol=1e-9)
    return key(got) == key(expected)


def check(call, text, expected, is_ordered=True):
    got = parsed(text, exact="(d)" in call)
    if not is_ordered:
        got, expected = sorted(got, key=key), sorted(expected, key=key)
    assert same(got, expected), call


def groups():
    found = defaultdict(list)
    for row in ROWS:
        found[row.g].append(row)
    return found


@pytest.mark.parametrize("source", ["t", "(SELECT * FROM t ORDER BY id) t"], ids=["any order", "sorted"])
def test_groups(loaded, source):
    calls, members = COLLECTIONS | SUMMARIES, groups()
    select = f"SELECT {{}}, {', '.join(calls)} FROM {source}"
    script = f"{select.format('g')} GROUP BY g; {select.format(-1)}; {select.format(-2)} WHERE id < 0"
    rows = [row for answer in loaded.answers(script, THREADS) for row in answer.rows]
    members |= {-1: ROWS, -2: []}
    assert len(rows) == len(members)
    for group, *texts in rows:
        for (call, compute), text in zip(calls.items(), texts, strict=True):
            is_ordered = call in SUMMARIES or (source != "t" and "DISTINCT" not in call)
            check(call, text, compute(members[int(group)]), is_ordered)


@pytest.mark.parametrize(
    ("frame", "before", "after"),
    [
        ("ROWS UNBOUNDED PRECEDING", 10**6, 0),
        ("ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING", 2, 1),
        ("ROWS BETWEEN 40 PRECEDING AND 3 PRECEDING", 40, -3),
        ("ROWS BETWEEN 1 FOLLOWING AND 2500 FOLLOWING", -1, 2500),
        ("ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", 0, 10**6),
        ("ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", 10**6, 10**6),
        ("RANGE BETWEEN 25 PRECEDING AND 2 FOLLOWING", 25, 2),
    ],
)
def test_frames(loaded, frame, before, after):
    # A long frame's lists would add up to millions of values.
    is_short = before + after < 100
    calls = SUMMARIES | {
        call: compute for call, compute in COLLECTIONS.items() if is_short or call == "collect_set(odd)"
    }
    windows = ", ".join(f"{call} OVER w AS c{index}" for index, call in enumerate(calls))
    query = f"SELECT id, {windows} FROM t WINDOW w AS (PARTITION BY g ORDER BY id {frame})"
    rows, members = loaded.rows(f"SELECT * FROM ({query}) q WHERE id % {7 if is_short else 199} = 0", THREADS), groups()
    assert rows
    for number, *texts in rows:
        partition = members[ROWS[int(number)].g]
        places = values(partition, "id") if frame.startswith("RANGE") else range(len(partition))
        place = places[bisect_left(values(partition, "id"), int(number))]
        inside = partition[bisect_left(places, place - before) : bisect_right(places, place + after)]
        for (call, compute), text in zip(calls.items(), texts, strict=True):
            check(call, text, compute(inside), is_ordered="list(DISTINCT" not in call)


def test_rows_that_a_window_does_not_sort_still_have_frames(loaded):
    counts = loaded.rows("SELECT count(id) OVER (PARTITION BY g ROWS 1 PRECEDING) FROM t")
    assert Counter(count for [count] in counts) == {"1": len(groups()), "2": len(ROWS) - len(groups())}


def test_a_small_histogram_takes_one_value_at_a_time(dipper):
    found = [random.Random(seed).randrange(10**6) for seed in range(1500)]
    source = f"(SELECT explode(array({', '.join(map(str, found))})) x) t"
    assert parsed(dipper.value(f"SELECT histogram_numeric(x, 9) FROM {source}")) == histogram(found, 9)


def test_many_values(dipper):
    count = 200_000
    shuffled = f"n * 7919 % {count}"
    calls = f"""percentile({shuffled}, 0.25), percentile({shuffled} % 1000, 0.5), size(collect_set({shuffled} DIV 2)),
                percentile_approx({shuffled}, array(0.01, 0.5, 0.99)), histogram_numeric({shuffled}, 300),
                approx_distinct(n % 2047), approx_distinct(n % 5000), approx_distinct(concat(n, 'x'))"""
    quarters = " UNION ALL ".join(f"SELECT n FROM {numbers(count)} WHERE n % 4 = {rest}" for rest in range(4))
    answers = [dipper.rows(f"SELECT {calls} FROM ({quarters}) t", f"--threads={threads}")[0] for threads in (1, 4)]
    for answer in answers:
        quartile, median, size, nearly, bins, *counts = map(parsed, answer)
        assert (quartile, median, size) == ((count - 1) / 4, 499.5, count // 2)
        assert nearly == pytest.approx([0.01 * count, 0.5 * count, 0.99 * count], abs=count / 2000)
        assert (len(bins), sum(each["y"] for each in bins)) == (300, count)
        assert counts == [2047, pytest.approx(5000, rel=0.03), pytest.approx(count, rel=0.03)]
    assert answers[0][-3:] == answers[1][-3:]


def test_a_dictionary_of_few_values(dipper):
    values = (
        f"SELECT n % 7 AS g, if(n % 13 = 0, NULL, concat('tag ', n * n % 101 % (n % 7 + 30))) s FROM {numbers(9000)}"
    )
    calls = "sort_array(collect_set(s)), approx_distinct(s)"
    script = f"""CREATE TABLE p STORED AS PARQUET AS {values};
                 SELECT g, {calls} FROM p GROUP BY g UNION ALL SELECT -1, {calls} FROM p"""
    rows = dipper.rows(script)
    assert len(rows) == 8
    for group, tags, count in rows:
        expected = {f"tag {n * n % 101 % (n % 7 + 30)}" for n in range(9000) if n % 13 and int(group) in (-1, n % 7)}
        assert (parsed(tags), int(count)) == (sorted(expected), len(expected))


def test_a_set_keeps_the_first_of_two_zeros(dipper):
    source = "(SELECT explode(array(-0D, 0D, 1D)) x) t"
    assert dipper.rows(f"SELECT collect_set(x), collect_set(map('k', x)) FROM {source}") == [
        ["[-0.0,1.0]", '[{"k":-0.0},{"k":1.0}]']
    ]


@pytest.mark.parametrize("window", ["", "OVER (ORDER BY x)"])
def test_a_sum_of_too_many_digits(dipper, window):
    query = f"SELECT sum(CAST(repeat(x, 38) AS DECIMAL(38,0))) {window} FROM (SELECT explode(array({{0}}, {{0}})) x) t"
    assert dipper.rows(query.format(4))[0] == ["8" * 38]
    assert dipper.rows(query.format(6))[0] == ["NULL"]
    assert "overflows its type" in dipper.error(query.format(9))
