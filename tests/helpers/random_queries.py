"""Queries of random shapes over the tables of tests/helpers/clustered.py. Each gives three small numbers: a, b and c."""

TABLES = [
    "SELECT id % 5 a, customer % 4 b, quantity c FROM orders WHERE id % 131 = 0",
    "SELECT customer % 3 a, address.zip b, extras['a'] c FROM orders WHERE id % 211 = 5",
    "SELECT id % 6 a, length(region) b, int(credit) % 3 c FROM customers WHERE credit < 20 OR id IS NULL",
    "SELECT id a, id b, id c FROM orders WHERE id + 1 < 0",
    "SELECT id a, length(label) b, 4 c FROM mine",
    "SELECT 1 a, int(NULL) b, 2 c",
]
# {0} and {1} are other queries.
SHAPES = [
    "SELECT a, b, c FROM ({0}) x WHERE a <> 1 OR c IS NULL",
    "SELECT x.a, y.b, x.c FROM ({0}) x {join} JOIN ({1}) y ON {on}",
    "SELECT y.a, x.b, y.c FROM ({0}) x {join} JOIN ({1}) y ON {on}",
    "SELECT x.a, x.b, x.c FROM ({0}) x LEFT {semi} JOIN ({1}) y ON {on}",
    "SELECT a, {total} b, {other_total} c FROM ({0}) x GROUP BY a",
    "SELECT {total} a, {other_total} b, max(a) c FROM ({0}) x",
    "SELECT a, b, {total} c FROM ({0}) x GROUP BY {sets}",
    "SELECT DISTINCT a, b, 0 c FROM ({0}) x",
    "SELECT a, int(sum(c) OVER ({window}) % 7) b, rank() OVER ({other_window} ORDER BY c) % 7 c FROM ({0}) x",
    "SELECT * FROM ({0}) x {operation} SELECT * FROM ({1}) y",
    "SELECT a, b, c FROM ({0}) x ORDER BY c, b, a LIMIT 7",
    "SELECT a, b, (SELECT {total} FROM ({1}) y WHERE {on}) c FROM ({0}) x",
    "SELECT a, b, c FROM ({0}) x WHERE {no} EXISTS (SELECT 1 FROM ({1}) y WHERE {on})",
    "SELECT a, b, int(c {no} IN (SELECT y.b FROM ({1}) y)) c FROM ({0}) x",
    "SELECT a, b, int(c IN (SELECT y.b FROM ({1}) y WHERE {on})) c FROM ({0}) x",
    "SELECT a, b, c FROM ({0}) x WHERE b {no} IN (SELECT y.a FROM ({1}) y)",
    "WITH w AS ({0}) SELECT x.a, y.b, y.c FROM w x {join} JOIN (SELECT * FROM w UNION SELECT * FROM ({1}) z) y ON {on}",
]
TOTALS = [
    "count(*)",
    "count(DISTINCT c)",
    "count(DISTINCT b)",
    "sum(c)",
    "min(b)",
    "sum(DISTINCT c)",
    "percentile(c, 0.5)",
]
WINDOWS = ["", "PARTITION BY a", "PARTITION BY b", "PARTITION BY b, a"]
WORDS = {
    "join": ["", "LEFT", "RIGHT", "FULL"],
    "semi": ["SEMI", "ANTI"],
    "on": ["x.a = y.a", "x.b <=> y.b", "x.a = y.b AND x.c < y.c", "x.a = y.c AND x.b = y.b", "x.c + 3 < y.a"],
    "total": [f"int({total} % 7)" for total in TOTALS],
    "other_total": [f"int({total} % 7)" for total in TOTALS],
    "sets": ["ROLLUP (a, b)", "CUBE (a, b)", "a, b GROUPING SETS ((a), (a, b), (a))"],
    "window": WINDOWS,
    "other_window": WINDOWS,
    "operation": ["UNION", "UNION ALL", "INTERSECT", "EXCEPT", "EXCEPT ALL"],
    "no": ["", "NOT"],
}


def random_query(chance, depth=3):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice(TABLES)
    words = {name: chance.choice(choices) for name, choices in WORDS.items()}
    return chance.choice(SHAPES).format(
        random_query(chance, depth - 1), random_query(chance, depth - 2 if depth > 1 else 0), **words
    )
