"""Footers' statistics and the rewrites of plans never change an answer. SQLite gives the expected rows."""

import datetime
import itertools
import json
import math
import operator
import random
import sqlite3
import struct

import pytest

from tests.helpers.harness import Dipper, numbers
from tests.helpers.peers import pa, write_parquet

COLUMNS = "id INT, g INT, few SMALLINT, wide BIGINT, x DOUBLE, s STRING"
ORDERS = [f"{way} NULLS {place}" for way in ("ASC", "DESC") for place in ("FIRST", "LAST")]
SMALL, LARGE = 9000, 270_000


class Twins:
    """The same rows in SQLite, in pyarrow's files as `theirs`, and in Dipper's own as `ours`."""

    def __init__(self, dipper, folder, count):
        chance = random.Random(count)
        extremes = [-(2**63), 2**63 - 1, 0, -1]
        texts = ["", "é", "twelve bytes", "a prefix that is longer than a key "]

        def maybe(value):
            return None if chance.random() < 0.02 else value

        def row(number):
            wide = chance.choice(extremes) if chance.random() < 0.01 else chance.getrandbits(40)
            text = chance.choice(texts) + str(chance.getrandbits(14))[: chance.randrange(6)] * chance.randrange(3)
            values = chance.randrange(300), chance.randrange(-3, 4), wide, chance.randrange(-9999, 9999) / 4, text
            return number, *map(maybe, values)

        rows = [row(number) for number in range(count)]
        self.dipper, self.peer = dipper, sqlite3.connect(":memory:")
        self.peer.execute(f"CREATE TABLE t ({COLUMNS.replace('STRING', 'TEXT')})")
        self.peer.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", rows)
        types = {"id": pa.int32(), "g": pa.int32(), "few": pa.int16(), "wide": pa.int64(), "x": None, "s": None}
        for part in range(3):
            columns = zip(types.items(), zip(*rows[part::3], strict=True), strict=True)
            arrays = {name: pa.array(values, kind) for (name, kind), values in columns}
            write_parquet(folder / str(part), arrays, row_group_size=count // 7, use_dictionary=part > 0)
        dipper.answers(f"""CREATE EXTERNAL TABLE theirs ({COLUMNS}) STORED AS PARQUET LOCATION '{folder}';
            CREATE TABLE ours AS SELECT * FROM theirs WHERE id % 2 = 0;
            INSERT INTO ours SELECT * FROM theirs WHERE id % 2 = 1""")

    def check(self, queries, in_sqlite=None):
        """Each query names its table `{t}`, and orders its rows."""
        wanted = [self.peer.execute(query.format(t="t")).fetchall() for query in in_sqlite or queries]
        asked = [query.format(t=table) for table in ("theirs", "ours") for query in queries]
        for query, answer, rows in zip(asked, self.dipper.answers(";".join(asked)), wanted * 2, strict=True):
            kinds = [float if kind == "double" else str for kind in answer.types]
            found = [
                [each if each == "NULL" else kind(each) for kind, each in zip(kinds, row, strict=True)]
                for row in answer.rows
            ]
            shown = [
                ["NULL" if each is None else kind(each) for kind, each in zip(kinds, row, strict=True)] for row in rows
            ]
            assert found == shown, query


def twins(request, folders, count):
    folder = folders.mktemp("plans")
    dipper = Dipper(request.config.getoption("dipper"), folder / "home")
    dipper.flags = ["--threads", "3"]
    return Twins(dipper, folder / "files", count)


@pytest.fixture(scope="module")
def small(request, tmp_path_factory):
    return twins(request, tmp_path_factory, SMALL)


def steps(dipper, query):
    return " ".join(line for [line] in dipper.rows(f"EXPLAIN {query}"))


def test_statistics_keep_groups_filters_and_totals(small):
    queries = [
        "SELECT count(*), count(id), count(g), min(id), max(g), min(wide), max(wide), min(x), max(x) FROM {t}",
        "SELECT min(s), max(s) FROM {t}",
        "SELECT count(*), min(id) FROM {t} WHERE id < 0",
        "SELECT few, g, count(*), sum(id) FROM {t} GROUP BY few, g ORDER BY 1 NULLS LAST, 2 NULLS LAST",
        "SELECT DISTINCT wide FROM {t} ORDER BY 1 NULLS LAST",
    ]
    for column, bound in ("id", 0), ("id", SMALL - 1), ("g", 0), ("g", 299), ("few", -3), ("wide", 2**63 - 1):
        tests = [f"{sign} {bound}" for sign in ("<", "<=", "=", "<>", ">=", ">")] + ["IS NULL", "IS NOT NULL"]
        queries += [f"SELECT count(*), max(few) FROM {{t}} WHERE {column} {test}" for test in tests]
    choices = [
        "g IN (1, 5, 9, 22, 31, 40, 400)",
        "few IN (-3, 2)",
        "g = 3 OR g > 290",
        "s IN ('', 'é', 'none')",
        "x > 1e9",
    ]
    small.check(queries + [f"SELECT count(*), min(x), sum(id) FROM {{t}} WHERE {test}" for test in choices])


def test_joins_on_runs_of_keys_and_on_shared_subqueries(small):
    sides = ["id < 200", "id BETWEEN 5 AND 6", "id = 7", "id < 200 AND id <> 9", "id < 0", "id >= 0"]
    join = "SELECT count(*), sum(a.id), max(b.s) FROM {t} a JOIN (SELECT id, s FROM {t} WHERE %s) b ON a.g = b.id"
    sums = "(SELECT g, sum(few) total FROM {t} WHERE id > %d GROUP BY g)"
    twice = "SELECT count(*), sum(a.total - b.total) FROM %s a JOIN %s b ON a.g = b.g + 1"
    small.check(
        [join % side for side in sides]
        + [twice % (sums % 5, sums % other) for other in (5, 900)]
        # As many keys as places, but one is there twice.
        + [
            """SELECT count(*), sum(a.id) FROM {t} a
              JOIN (SELECT CASE id WHEN 3 THEN 4 ELSE id END k FROM {t} WHERE id < 9) b ON a.g = b.k"""
        ]
    )
    assert steps(small.dipper, (twice % (sums % 5, sums % 5)).format(t="ours")).count("PARQUET_TABLE") == 1


def test_runtime_filters_stop_at_limits_and_outer_joins(small):
    first = "(SELECT id, g FROM {t} ORDER BY id LIMIT 4000) a"
    small.check(
        [
            f"SELECT count(*) FROM {first} JOIN (SELECT id FROM {{t}} WHERE id BETWEEN 3998 AND 5000 AND few = 1) b ON a.id = b.id",
            "SELECT a.id FROM {t} a FULL JOIN (SELECT id FROM {t} WHERE few = 1) b ON a.id = b.id ORDER BY 1 NULLS FIRST LIMIT 3",
        ]
    )


def test_grouping_sets_are_made_from_groups(small):
    calls = "count(*), count(x), sum(id), min(s), max(x), sum(few) FILTER (WHERE id > 70)"
    sets = ["g, few", "g, NULL", "NULL, few", "NULL, NULL"]
    for rows in "{t}", "(SELECT * FROM {t} WHERE s = 'none') e":
        keys = [" GROUP BY g, few", " GROUP BY g", " GROUP BY few", ""]
        parts = [f"SELECT {bits}, {sets[bits]}, {calls} FROM {rows}{keys[bits]}" for bits in range(4)]
        order = " ORDER BY 1, 2 NULLS LAST, 3 NULLS LAST"
        cube = f"SELECT grouping(g, few), g, few, {calls} FROM {rows} GROUP BY CUBE (g, few){order}"
        small.check([cube], [" UNION ALL ".join(parts) + order])


def test_the_first_rows_of_partitions(small, rounds):
    chance = random.Random(1)
    queries = []
    for _ in range(30 * rounds):
        keys = [
            f"{key} {chance.choice(ORDERS)}" for key in chance.sample(["few", "wide", "x", "s"], chance.randint(1, 2))
        ]
        partition = chance.choice(["", "PARTITION BY g", "PARTITION BY s", "PARTITION BY few, g % 2", "PARTITION BY x"])
        test = chance.choice(["r = 1", "r = 1", "r = 2", "r <= 3", "r < 2", "40 > r AND id > 9", "r BETWEEN 2 AND 5"])
        items = chance.choice(["id", "id, r, s", "id, g, few, wide, x, s, r + 1"])
        ranked = f"SELECT *, row_number() OVER ({partition} ORDER BY {', '.join(keys)}, id) r FROM {{t}}"
        queries.append(f"SELECT {items} FROM ({ranked}) a WHERE {test} ORDER BY id")
    assert "WINDOW" not in steps(small.dipper, queries[0].format(t="ours"))
    empty = "SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id) r FROM {t} WHERE s = 'none') a WHERE r = 1"
    small.check([*queries, empty])


def test_first_rows_keep_every_bit_and_sort_as_the_window_does(dipper, tmp_path):
    values = [math.nan, math.inf, -math.inf, -0.0, 1.5, None]
    pairs = list(itertools.permutations(values, 2))
    columns = {"g": [n for n in range(len(pairs)) for _ in "ab"], "x": [each for pair in pairs for each in pair]}
    columns["copy"] = columns["x"]  # A sort gives its keys back without the sign of a zero.
    write_parquet(tmp_path / "t/f", columns)
    keys = ["x", "CAST(x AS FLOAT)", "x > 0", "CAST(x AS DECIMAL(30, 2))", "array(x)"]
    query = """SELECT g, copy FROM (SELECT *, {}() OVER (PARTITION BY g ORDER BY {} {}, CAST(x AS STRING)) r FROM t) a
               WHERE r = 1 ORDER BY g"""
    asked = [query.format(call, *case) for case in itertools.product(keys, ORDERS) for call in ("row_number", "rank")]
    table = f"CREATE EXTERNAL TABLE t (g BIGINT, x DOUBLE, copy DOUBLE) STORED AS PARQUET LOCATION '{tmp_path}/t'"
    answers = [each.rows for each in dipper.answers(";".join([table, *asked]))]
    assert answers[::2] == answers[1::2]


def test_top_rows_are_found_first_and_fetched_later(request, tmp_path_factory):
    large = twins(request, tmp_path_factory, LARGE)
    chance = random.Random(2)
    queries = []
    for key, order in itertools.product(["g", "wide", "x", "s"], ORDERS):
        items = chance.choice(["*", "s, id + 1, x"])
        where = chance.choice(["", "WHERE few = 1", "WHERE g + few > 100"])
        limit = chance.choice(["1", "10", "5 OFFSET 7", "200"])
        queries.append(f"SELECT {items} FROM {{t}} {where} ORDER BY {key} {order}, id LIMIT {limit}")
    large.check(queries)
    assert "SEMI" in steps(large.dipper, "SELECT * FROM ours ORDER BY x LIMIT 3")


def test_functions_of_times_skip_only_row_groups_without_a_match(dipper, tmp_path):
    times = [datetime.datetime(1968, 12, 1) + datetime.timedelta(hours=7 * n) for n in range(3000)]
    path = write_parquet(tmp_path / "t/f", {"ts": times, "day": [time.date() for time in times]}, row_group_size=50)
    table = f"CREATE EXTERNAL TABLE t (ts TIMESTAMP, day DATE) STORED AS PARQUET LOCATION '{tmp_path}/t'"
    edge = times[1249]
    calls = {
        "year(ts)": (lambda time: time.year, "1970", 1970),
        "year(day)": (lambda time: time.year, "1969", 1969),
        "month(ts)": (lambda time: time.month, "2", 2),
        "to_date(ts)": (datetime.datetime.date, f"DATE '{edge.date()}'", edge.date()),
        "floor_month(ts)": (lambda time: (time.year, time.month), "TIMESTAMP '1970-03-01 00:00:00'", (1970, 3)),
    }
    signs = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge}
    queries, wanted = [], []
    for (call, (function, literal, bound)), (sign, holds) in itertools.product(calls.items(), signs.items()):
        queries += [
            f"SELECT count(*) FROM t WHERE {test}" for test in (f"{call} {sign} {literal}", f"{literal} {sign} {call}")
        ]
        wanted += [
            sum(holds(function(time), bound) for time in times),
            sum(holds(bound, function(time)) for time in times),
        ]
    assert [int(each.rows[0][0]) for each in dipper.answers(";".join([table, *queries]))] == wanted

    path.write_bytes(b"PAR1" + b"\xff" * 100 + path.read_bytes()[104:])
    assert dipper.value("SELECT count(ts) FROM t WHERE year(ts) = 1970") == str(sum(t.year == 1970 for t in times))


def test_ranges_and_top_rows_agree_with_python_at_the_edges(dipper, tmp_path):
    chance = random.Random(4)
    edges = {
        "x": [-math.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1.5, 1.7976931348623157e308, math.inf, math.nan],
        "n": [-(2**63), -(2**31), -1, 0, 1, 2**31 - 1, 2**63 - 1],
    }
    columns = {name: chance.choices([*values, None], k=9000) for name, values in edges.items()}
    write_parquet(tmp_path / "t/f", {"id": range(9000), **columns}, use_dictionary=False, row_group_size=5000)
    signs = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

    def place(value):
        return (1, 0) if math.isnan(value) else (0, value)

    queries, wanted = [], []
    for name, kind in ("x", "DOUBLE"), ("n", "BIGINT"):
        rows = [(place(value), number) for number, value in enumerate(columns[name]) if value is not None]
        for _ in range(60):
            tests = [(chance.choice(list(signs)), chance.choice(edges[name])) for _ in range(chance.randint(1, 2))]
            texts = [f"{name} {sign} CAST('{json.dumps(bound)}' AS {kind})" for sign, bound in tests]
            queries.append(f"SELECT count(*) FROM t WHERE {' AND '.join(texts)}")
            wanted.append([sum(all(signs[sign](at, place(bound)) for sign, bound in tests) for at, _ in rows)])
        for way, limit in itertools.product(["ASC", "DESC"], [3, 400, 1000]):
            queries.append(f"SELECT id FROM t ORDER BY {name} {way} NULLS LAST, id {way} LIMIT {limit}")
            wanted.append([number for _, number in sorted(rows, reverse=way == "DESC")[:limit]])
    table = f"CREATE EXTERNAL TABLE t (id BIGINT, x DOUBLE, n BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/t'"
    for query, answer, values in zip(queries, dipper.answers(";".join([table, *queries])), wanted, strict=True):
        assert [int(each) for [each] in answer.rows] == values, query


def with_smaller_bound(path, greatest):
    """Has the footer say that no value is above 5."""
    data = path.read_bytes()
    start = len(data) - 8 - struct.unpack("<i", data[-8:-4])[0]
    assert struct.pack("<q", greatest) in data[start:]
    path.write_bytes(data[:start] + data[start:].replace(struct.pack("<q", greatest), struct.pack("<q", 5)))


def test_wrong_bounds_give_no_wrong_groups(dipper, tmp_path):
    far = 123_456_789_012
    with_smaller_bound(write_parquet(tmp_path / "t/f", {"n": [1, far, far]}), far)
    dipper.answers(f"CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/t'")
    groups = "SELECT n, count(*) FROM {} GROUP BY n ORDER BY n"
    assert dipper.rows(groups.format("t")) == [["1", "1"], [str(far), "2"]]
    assert dipper.value("SELECT max(n) FROM t") == str(far)

    for name, step in ("plain", "n"), ("repeating", "n % 2"):
        rows = f"SELECT if(n = 7, {far}, {step}) n FROM {numbers(3000)}"
        dipper.answers(f"CREATE TABLE {name} STORED AS PARQUET LOCATION '{tmp_path}/{name}' AS {rows}")
        with_smaller_bound(next((tmp_path / name).glob("*.parquet")), far)
        assert "outside the bounds" in dipper.error(groups.format(name))


def test_a_nan_is_the_greatest_though_no_footer_has_it(dipper):
    dipper.answers("CREATE TABLE t (x DOUBLE); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), ('NaN'), (NULL)")
    assert dipper.rows("SELECT min(x), max(x), count(x), count(*) FROM t") == [["1.0", "NaN", "3", "4"]]


def test_strings_of_any_length_and_bytes_are_read_as_python_reads_them(dipper, tmp_path):
    chance = random.Random(3)
    # A length of 169 is the byte that would complete the open character before it.
    files = [[b"caf\xc3", b"x" * 169], [b"a" * size for size in range(300)], ["é".encode() * n for n in range(150)]]
    files += [[chance.choice([None, chance.randbytes(chance.randrange(15))]) for _ in range(300)]]
    wanted = []
    for number, values in enumerate(files):
        columns = {"id": range(len(wanted), len(wanted) + len(values)), "s": pa.array(values, pa.binary())}
        write_parquet(tmp_path / f"t/{number}", columns, use_dictionary=False, data_page_size=700)
        wanted += ["NULL" if each is None else each.decode(errors="replace").encode().hex().upper() for each in values]
    table = f"CREATE EXTERNAL TABLE t (id BIGINT, s STRING) STORED AS PARQUET LOCATION '{tmp_path}/t'"
    own = "CREATE TABLE own AS SELECT * FROM t"
    for script in f"{table}; SELECT hex(s) FROM t ORDER BY id", f"{own}; SELECT hex(s) FROM own ORDER BY id":
        assert [each for [each] in dipper.rows(script)] == wanted
