"""Statements of any size, for each kind of nesting and list in SQL. All read the table that `TABLE` makes."""

from collections.abc import Callable

TABLE = """CREATE TABLE t AS SELECT pos n, concat('a', pos) s, array(pos, 1) a
           FROM (SELECT posexplode(split(space(999), ' '))) p"""
# Parts the statements that only prepare from those that are timed.
THEN = ";;"
Maker = Callable[[int], str]


def _nest(pattern: str, core: str, around: str) -> Maker:
    """Puts `core` in place of the pattern's @, and that again, as often as the size says."""

    def make(depth: int) -> str:
        before, after = pattern.split("@")
        return around.replace("@", before * depth + core + after * depth)

    return make


def _expression(pattern: str, core: str = "n") -> Maker:
    return _nest(pattern, core, "SELECT count(DISTINCT x) FROM (SELECT @ x FROM t) q")


def _query(pattern: str) -> Maker:
    return _nest(pattern, "SELECT n FROM t", "SELECT count(*) FROM (@) q WHERE n > 5")


def _listed(item: str, separator: str, around: str) -> Maker:
    """Repeats the item with its # as 1, 2 and so on, and its ~ as one less."""

    def make(count: int) -> str:
        items = (item.replace("#", str(n + 1)).replace("~", str(n)) for n in range(count))
        return around.replace("@", separator.join(items)).replace("#", str(count))

    return make


def _filter(item: str, separator: str, around: str = "@") -> Maker:
    return _listed(item, separator, f"SELECT count(*) FROM t WHERE {around}")


def _selected(item: str, separator: str, around: str = "@") -> Maker:
    return _listed(item, separator, f"SELECT count(DISTINCT x) FROM (SELECT {around} x FROM t) q")


def _macros(depth: int) -> str:
    return "CREATE TEMPORARY MACRO m(x INT) if(x > 5, x, x + 1);" + _expression("m(@)")(depth)


def _views(depth: int) -> str:
    views = _listed("CREATE VIEW v# AS SELECT n + 1 n FROM v~", ";", "CREATE VIEW v0 AS SELECT n FROM t; @")(depth)
    return f"{views}{THEN} SELECT count(*) FROM v{depth} WHERE n > 5"


# Each has its usual size. Ten times that is within the limits of docs/operating.md.
NESTINGS: dict[str, tuple[int, Maker]] = {
    "calls": (15, _expression("abs(@)")),
    "casts": (9, _expression("CAST(CAST(@ AS STRING) AS INT)")),
    "brackets": (15, _expression("(1 + @)")),
    "CASE in its operand": (15, _expression("CASE @ WHEN 1 THEN 2 WHEN 2 THEN 3 WHEN 3 THEN 1 ELSE 0 END")),
    "CASE in its ELSE": (15, _expression("CASE WHEN n = 1 THEN 2 ELSE @ END")),
    "BETWEEN": (15, _expression("if(@ BETWEEN 1 AND 5, 2, 7)")),
    "IN": (15, _expression("if(@ IN (1, 2, 3), 2, 7)")),
    "IN with rows": (9, _expression("if((@, s) IN ((1, 'a1'), (2, 'a1')), 2, 7)")),
    "LIKE ANY": (15, _expression("if(@ LIKE ANY ('a1%', 'b%'), 'b', 'c')", "s")),
    "nullif": (15, _expression("nullif(@, 1)")),
    "pmod": (15, _expression("pmod(n, @)")),
    "coalesce": (15, _expression("coalesce(@, 1)")),
    "AND in OR": (9, _nest("(n = 1 OR (s <> 'a' AND @))", "n > 2", "SELECT count(*) FROM t WHERE @")),
    "elements": (9, _expression("array(@)[0]")),
    "fields": (9, _expression("named_struct('f', @).f")),
    "macros": (15, _macros),
    "subqueries in FROM": (9, _query("SELECT n + 1 n FROM (@) q")),
    "subqueries that repeat a column": (9, _query("SELECT if(n > 3, n, n & 1) n FROM (@) q")),
    "subqueries that group": (9, _query("SELECT n FROM (@) q GROUP BY n")),
    "subqueries with windows": (9, _query("SELECT rank() OVER (ORDER BY n) n FROM (@) q")),
    "subqueries that join": (9, _query("SELECT q.n FROM t LEFT JOIN (@) q ON t.n = q.n")),
    "subqueries in EXISTS": (6, _query("SELECT n FROM t x WHERE EXISTS (SELECT 1 FROM (@) q WHERE q.n = x.n)")),
    "WITH": (9, _query("WITH w AS (@) SELECT n FROM w GROUP BY n")),
    "subqueries in IN": (6, _query("SELECT n FROM t WHERE n IN (@)")),
    "scalar subqueries": (6, _nest("(SELECT max(n) + @ FROM t)", "1", "SELECT @")),
    "views": (9, _views),
}
LISTS: dict[str, tuple[int, Maker]] = {
    "OR of ANDs": (1000, _filter("(n = # AND s = 'a#')", " OR ")),
    "OR": (1000, _filter("n = #", " OR ")),
    "OR of LIKEs": (100, _filter("s LIKE '%a#b%'", " OR ")),
    "AND": (1000, _filter("n <> #", " AND ")),
    "AND of ORs": (1000, _filter("(n <> # OR s <> 'a#')", " AND ")),
    "IN": (10_000, _filter("#", ", ", "n IN (@)")),
    "IN with rows": (1000, _filter("(#, 'a#')", ", ", "(n, s) IN (@)")),
    "+": (100, _selected("n", " + ")),
    "||": (1000, _selected("s", " || ")),
    "WHEN": (500, _selected("WHEN n = # THEN ~", " ", "CASE @ END")),
    "WHEN after an operand": (500, _selected("WHEN # THEN ~", " ", "CASE n @ END")),
    "arguments": (500, _selected("n + #", ", ", "greatest(@)")),
    "coalesce": (500, _selected("nullif(n, #)", ", ", "coalesce(@)")),
    "elements": (500, _selected("#", ", ", "array(n, @)")),
    "fields": (100, _selected("'f#', n", ", ", "named_struct(@)")),
    "VALUES": (5000, _listed("(#, 'a#')", ", ", "SELECT count(*) FROM (VALUES @) v")),
    "select list": (300, _listed("n + # c#", ", ", "SELECT @ FROM t LIMIT 1")),
    "aggregates": (100, _listed("sum(n * #)", ", ", "SELECT @ FROM t")),
    "windows": (10, _listed("lag(n, #) OVER (ORDER BY n)", ", ", "SELECT @ FROM t LIMIT 1")),
    "GROUP BY": (30, _listed("n + #", ", ", "SELECT count(*) FROM t GROUP BY @ LIMIT 1")),
    "GROUPING SETS": (5, _listed("(n % #)", ", ", "SELECT count(*) FROM t GROUP BY GROUPING SETS (@) LIMIT 1")),
    "ORDER BY": (30, _listed("n % #", ", ", "SELECT n FROM t ORDER BY @ LIMIT 1")),
    "UNION ALL": (50, _listed("SELECT n + # n FROM t", " UNION ALL ", "SELECT sum(n) FROM (@) q")),
    "UNION": (10, _listed("SELECT n + # n FROM t", " UNION ", "SELECT sum(n) FROM (@) q")),
    "joins": (6, _listed("JOIN t t# ON t#.n = t~.n", " ", "SELECT count(*) FROM t t0 @")),
    "joins to one table": (6, _listed("JOIN t t# ON t#.n = t0.n % #", " ", "SELECT count(*) FROM t t0 @")),
    "outer joins": (6, _listed("LEFT JOIN t t# ON t#.n = t0.n", " ", "SELECT count(t#.n) FROM t t0 @")),
    "lateral views": (5, _listed("LATERAL VIEW explode(array(n)) v# AS e#", " ", "SELECT sum(e#) FROM t @")),
    "WITH": (
        10,
        _listed(
            "w# AS (SELECT if(n > 3, n, n & 1) n FROM w~)",
            ", ",
            "WITH w0 AS (SELECT n FROM t), @ SELECT count(*) FROM w# WHERE n > 5",
        ),
    ),
    "WITH that groups": (
        10,
        _listed("w# AS (SELECT n FROM w~ GROUP BY n)", ", ", "WITH w0 AS (SELECT n FROM t), @ SELECT count(*) FROM w#"),
    ),
    "subqueries": (10, _listed("(SELECT max(n) + # FROM t)", ", ", "SELECT @")),
    "statements": (200, _listed("SELECT #", ";", "@")),
}
