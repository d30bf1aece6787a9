"""Constructs that name an operand more than once, nested deeply. Python works out the expected values."""

import random

import pytest

VALUES = [None, *range(-3, 9)]
TABLE = "CREATE TABLE t AS SELECT * FROM (VALUES {}) v(id, n)".format(
    ", ".join(f"({id}, {'NULL' if n is None else n})" for id, n in enumerate(VALUES))
)
MACRO = "CREATE TEMPORARY MACRO m(x INT) CASE x WHEN 1 THEN x + 2 WHEN 2 THEN x - 3 ELSE x END"
# Each pattern takes x in the place of @, beside the column n.
STEPS = {
    "CASE @ WHEN 1 THEN 4 WHEN n THEN n + 1 WHEN 4 THEN 1 ELSE n END": lambda x, n: (
        4 if x == 1 else n + 1 if x == n and x is not None else 1 if x == 4 else n
    ),
    "CASE @ WHEN 0 THEN 5 WHEN 99 THEN int(1 DIV (n - n)) WHEN 5 THEN 2 ELSE 0 END": lambda x, n: {0: 5, 5: 2}.get(
        x, 0
    ),
    "CASE @ WHEN (SELECT min(id) FROM t) THEN 3 WHEN 3 THEN (SELECT max(n) FROM t) END": lambda x, n: {0: 3, 3: 8}.get(
        x
    ),
    "CASE @ WHEN 2 THEN max(n) OVER () WHEN 8 THEN 1 ELSE 2 END": lambda x, n: {2: 8, 8: 1}.get(x, 2),
    "if(@ BETWEEN 1 AND n, n, 2)": lambda x, n: n if None not in (x, n) and 1 <= x <= n else 2,
    "if(@ NOT IN (1, n, 3), 3, n)": lambda x, n: 3 if None not in (x, n) and x not in (1, n, 3) else n,
    "if((@, n) IN ((1, 1), (2, n), (3, 4)), 1, 2)": lambda x, n: (
        1 if n is not None and (x, n) in ((1, 1), (2, n), (3, 4)) else 2
    ),
    "if(string(@) LIKE ANY ('-%', '2'), 0, -n)": lambda x, n: (
        0 if x is not None and (x < 0 or x == 2) else None if n is None else -n
    ),
    "nullif(@, n - 1)": lambda x, n: None if n is not None and x == n - 1 else x,
    "pmod(n, @)": lambda x, n: n % x if x and n is not None else None,
    "m(@)": lambda x, n: {1: 3, 2: -1}.get(x, x),
}


def nest(patterns):
    sql, values = "n", VALUES
    for pattern in patterns:
        sql = pattern.replace("@", sql)
        values = [STEPS[pattern](x, n) for x, n in zip(values, VALUES, strict=True)]
    return sql, [["NULL" if value is None else str(value)] for value in values]


def check(dipper, nestings, query="SELECT {} FROM t ORDER BY id"):
    script = ";".join([TABLE, MACRO, "SET hive.query.timeout.seconds=60", *(query.format(sql) for sql, _ in nestings)])
    for (sql, expected), answer in zip(nestings, dipper.answers(script), strict=True):
        assert answer.rows == expected, sql


def test_each_construct_nested_in_itself(dipper):
    check(dipper, [nest([pattern] * depth) for pattern in STEPS for depth in (1, 2, 3, 6, 40)])


@pytest.mark.parametrize(
    "query",
    [
        "SELECT {} FROM t ORDER BY id",
        "SELECT {} FROM t GROUP BY id, n ORDER BY id",
        "SET dipper.plan.copy=true; SELECT {} FROM t ORDER BY id",
    ],
)
def test_random_nestings(dipper, rounds, query):
    chance = random.Random(26)
    check(dipper, [nest(chance.choices(list(STEPS), k=chance.randint(2, 14))) for _ in range(25 * rounds)], query)


def test_a_nesting_of_an_enclosing_querys_column(dipper):
    plain = [pattern for pattern in STEPS if "OVER" not in pattern]
    check(
        dipper, [nest([pattern] * 7) for pattern in plain], "SELECT (SELECT {} FROM (SELECT 1) one) FROM t ORDER BY id"
    )


@pytest.mark.parametrize("through", ["", "GROUP BY n", "UNION ALL SELECT 0 FROM t WHERE id < 0"])
def test_a_filter_above_many_subqueries_that_each_repeat_a_column(dipper, through):
    query = "SELECT n FROM t"
    for _ in range(40):
        query = f"SELECT if(n > 3, n, n & 1) n FROM ({query}) q {through}"
    script = f"{TABLE}; SET hive.query.timeout.seconds=60; SELECT n FROM ({query}) q WHERE n > 5 ORDER BY n"
    assert dipper.rows(script) == [["6"], ["7"], ["8"]]
