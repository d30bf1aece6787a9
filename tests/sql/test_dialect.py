"""Limits, users' functions, chosen differences from Hive, and the wall around DuckDB."""

from pathlib import Path

import pytest

from devtools.cache import ROOT
from tests.helpers.web import Api

ONE = "FROM (SELECT 1 x) t"


@pytest.fixture
def library(dipper):
    return Path(dipper.program).parent.parent / "examples/functions.so"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param(f"SELECT x IN ({', '.join(map(str, range(10_000)))}) {ONE}", "true", id="IN list"),
        pytest.param(f"SELECT {' OR '.join(f'x = {n}' for n in range(1000))} {ONE}", "true", id="OR chain"),
        pytest.param(f"SELECT {' + '.join(['x'] * 1000)} {ONE}", "1000", id="sum chain"),
        pytest.param(f"SELECT {' + '.join(['x * 0.5'] * 1000)} {ONE}", "500.0", id="decimal chain"),
        pytest.param(f"SELECT {'abs(' * 190}x{')' * 190} {ONE}", "1", id="calls"),
        pytest.param(
            f"SELECT CASE {' '.join(f'WHEN x = {n} THEN {n}' for n in range(2000))} END {ONE}", "1", id="CASE"
        ),
        pytest.param(f"{'SELECT x FROM (' * 150}SELECT 1 x{') t' * 150}", "1", id="subqueries"),
        pytest.param(f"SELECT count(*) FROM ({' UNION ALL '.join(['SELECT 1'] * 1000)}) t", "1000", id="UNION"),
    ],
)
def test_large_queries_work(dipper, query, expected):
    assert dipper.value(query) == expected


def test_table_of_1000_columns(dipper, table):
    table(", ".join(f"c{n} INT" for n in range(1000)), [{f"c{n}": n for n in range(1000)}])
    assert dipper.rows("CREATE TEMPORARY TABLE copy AS SELECT * FROM t; SELECT * FROM copy")[0][:1000] == [
        str(n) for n in range(1000)
    ]


def doubling(kind):
    if kind == "macro":
        return "CREATE MACRO m0(x INT) x + x;" + "".join(
            f"CREATE MACRO m{n + 1}(x INT) m{n}(m{n}(x));" for n in range(30)
        )
    if kind == "view":
        return "CREATE VIEW v0 AS SELECT 1;" + "".join(
            f"CREATE VIEW v{n + 1} AS SELECT 1 FROM v{n} a, v{n} b;" for n in range(40)
        )
    return "".join(f"SET hivevar:v{n}=${{v{n + 1}}}${{v{n + 1}}};" for n in range(35)) + "SELECT ${v0}"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        pytest.param("SELECT " + "(" * 100_000, "nests more than 200", id="brackets"),
        pytest.param("SELECT " + "NOT " * 100_000 + "true", "nests more than 200", id="NOT"),
        pytest.param("SELECT CAST(1 AS " + "ARRAY<" * 100_000, "nests more than 200", id="types"),
        pytest.param("SELECT 1" + " + 1" * 100_000, "more than 1200 levels", id="operators"),
        pytest.param("SELECT '" + "x" * 5_000_000, "longer than 4 MiB", id="size"),
        pytest.param(doubling("macro"), "too large", id="macros"),
        pytest.param(doubling("view"), "too large", id="views"),
        pytest.param(doubling("variable"), "longer than 4 MiB", id="variables"),
        ("SET hivevar:a=${b}; SET hivevar:b=${a}; SELECT ${a}", "refers to itself"),
        ("CREATE TEMPORARY MACRO f(x INT) f(x)", "refers to itself"),
        ("SELECT repeat('abc', 2000000000)", "longer than 256 MiB"),
        ("SELECT concat(repeat('a', 60), '!') RLIKE '^(a|aa)+$'", "backtracks too much"),
        ("SELECT substr('a')", "substr(primitive text, int start, int length = 2147483647)"),
        ("SELECT regexp_extrct('a', 'a')", "did you mean 'regexp_extract'?"),
        ("SELECT 'a' RLIKE '('", 'the regular expression "(" is not valid'),
        ("SELECT reflect('java.lang.Math', 'abs', 1)", "it calls Java"),
        ("CREATE FUNCTION f AS 'com.example.Upper' USING JAR 'f.jar'", "CREATE MACRO"),
        ("SELECT TRANSFORM(1) USING 'cat'", "USING FILE 'library.so'"),
        ("SELECT (SELECT explode(array(1, 2)))", "gave several rows"),
        (f"SELECT x {ONE} WHERE x > (SELECT avg(x) FROM (SELECT 1 y) u)", "only columns of an enclosing query"),
        (f"SELECT x, (SELECT sum(t.x + 1)) {ONE}", "only columns of an enclosing query"),
        (f"SELECT 2147483647 + x {ONE}", "2147483647 + 1 overflows the type int"),
        ("SELECT CAST(300 AS TINYINT)", "300 overflows the type tinyint"),
        ("SELECT CAST(1e19 AS BIGINT)", "1.0E19 overflows the type bigint"),
        ("SELECT sum(x) FROM (SELECT explode(array(9223372036854775807, 1)) x) t", "overflows the type bigint"),
        ("SET hive.mapred.mode=strict; SELECT 1 ORDER BY 1", "ORDER BY without LIMIT"),
        (f"SET hive.strict.checks.cartesian.product=true; SELECT 1 {ONE} JOIN (SELECT 1) u", "without a condition"),
    ],
)
def test_refused_in_the_users_terms(dipper, script, message):
    assert message in dipper.error(script)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM read_csv('{file}')",
        "SELECT * FROM `{file}`",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM kafka_scan(0)",
        "SELECT * FROM information_schema.tables",
        "CREATE TEMPORARY TABLE a (n INT); SELECT * FROM a, parquet_table(0)",
        "SELECT current_setting('threads')",
        "SELECT getenv('HOME')",
        "SELECT hive_scalar('x')",
        "SELECT `$native`('{file}', 'f')",
        "SELECT c0 FROM (SELECT 1 a) t",
        "COPY (SELECT 1) TO '{file}'",
        "ATTACH '{file}'",
        "LOAD httpfs",
        "PRAGMA version",
    ],
)
def test_duckdb_is_out_of_reach(dipper, tmp_path, statement):
    file = tmp_path / "private.csv"
    file.write_text("a\nprivate text\n")
    assert "private text" not in dipper.error(statement.format(file=file))
    assert file.read_text() == "a\nprivate text\n"


def test_text_stays_text(dipper):
    literal, name = r"'\'); DROP TABLE x; -- \\ \0 \u00a0 $$ {}'", '`"); select ``1`` --`'
    script = f"CREATE VIEW v AS SELECT {literal} AS {name}; SELECT {name}, named_struct({literal}, {name}) FROM v WHERE {name} = {literal}"
    answer = dipper.answer(script)
    assert answer.headings[0] == '"); select `1` --'
    assert answer.rows[0][0] == "'); DROP TABLE x; -- \\ \0 \xa0 $$ {}"


def test_the_shell_substitutes_the_environment_except_in_secrets(dipper):
    shell = dipper.given(DAY="monday")
    assert (
        shell.value("SELECT '${env:DAY} ${env:ABSENT} ${system:user.name}'")
        == "monday ${env:ABSENT} ${system:user.name}"
    )
    jaas = 'x required password="${env:DAY}";'
    shell.answers(f"CREATE TABLE t (n INT) TBLPROPERTIES ('a.password'='${{env:DAY}}', 'a.jaas.config'='{jaas}')")
    assert not any(b"monday" in file.read_bytes() for file in dipper.home.glob("catalog.db*"))
    assert shell.value("SET a.password=${env:DAY}; SET a.password") == "a.password=${env:DAY}"


def test_a_server_does_not_substitute_the_environment(server):
    assert Api(server, "ann").rows("SELECT '${env:HOME}'") == [["${env:HOME}"]]


def test_flags_with_one_dash(dipper):
    flags = "-hiveconf", "a.b=1", "-hivevar", "c=2", "-database=default"
    assert dipper.value("SELECT ${hiveconf:a.b} + ${c}", *flags) == "3"
    assert dipper.call("-hiveconfig", "a=1", "-e", "SELECT 1").returncode == 2


@pytest.mark.parametrize("zone", ["Europe/Rome", "'Europe/Rome'"])
def test_set_time_zone(dipper, zone):
    script = f"SET TIME ZONE {zone}; SELECT from_unixtime(0); SET TIME ZONE LOCAL; SELECT from_unixtime(0)"
    assert [answer.rows for answer in dipper.answers(script)] == [[["1970-01-01 01:00:00"]], [["1970-01-01 00:00:00"]]]


@pytest.mark.parametrize(
    "setting",
    ["hive.datetime.formatter=SIMPLE", "hive.exec.default.partition.name=none", "textinputformat.record.delimiter=|"],
)
def test_a_setting_that_would_change_answers_is_refused(dipper, setting):
    assert "Dipper implements only" in dipper.error(f"SET {setting}")
    assert dipper.call("--hiveconf", setting, "-e", "SELECT 1").returncode == 2


def test_default_file_format(dipper):
    dipper.answers("SET hive.default.fileformat=TextFile; CREATE TABLE t AS SELECT 'a' s")
    assert [file.read_text() for file in (dipper.home / "warehouse/t").iterdir()] == ["a\n"]
    assert "llap" in dipper.error("SET hive.default.fileformat=Llap; CREATE TABLE u (n INT)")


@pytest.mark.parametrize("count", [2, 100])
def test_rows_with_null_in_a_list_of_rows(dipper, count):
    rows = "(VALUES (1, 1), (2, NULL), (NULL, 7), (-3, NULL), (-3, 0)) t (a, b)"
    listed = ", ".join(f"({n}, {n})" for n in range(1, count + 1))
    unknown = "NULL" if count >= 7 else "false"
    answers = [answer for (answer,) in dipper.rows(f"SELECT (a, b) IN ({listed}) FROM {rows}")]
    assert answers == ["true", "NULL", unknown, "false", "false"]


@pytest.mark.parametrize("stored_as", ["TEXTFILE", "JSONFILE"])
def test_text_without_a_zone_is_in_the_sessions(dipper, tmp_path, stored_as):
    lines = ["2024-03-09 10:15:30", "2024-03-09 10:15:30 UTC"]
    (tmp_path / "z").mkdir()
    (tmp_path / "z/a").write_text("\n".join(lines if stored_as == "TEXTFILE" else (f'{{"s":"{s}"}}' for s in lines)))
    assert dipper.rows(f"""SET TIME ZONE Europe/Rome;
        CREATE EXTERNAL TABLE z (s TIMESTAMP WITH LOCAL TIME ZONE) STORED AS {stored_as} LOCATION '{tmp_path}/z';
        SELECT * FROM z""") == [["2024-03-09 10:15:30.0 Europe/Rome"], ["2024-03-09 11:15:30.0 Europe/Rome"]]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("CAST('2024-03-05 10:11' AS TIMESTAMP)", "2024-03-05 10:11:00"),
        ("CAST('2024-03-05 25:00:00' AS TIMESTAMP)", "NULL"),
        ("CAST('2024-03-05T10:11:12+02:00' AS TIMESTAMP)", "2024-03-05 08:11:12"),
        ("TIMESTAMP '2024-03-05 10:11:12.123456789'", "2024-03-05 10:11:12.123456"),
        ("unix_timestamp('2023-02-30', 'yyyy-MM-dd')", "NULL"),
        ("ascii('é')", "233"),
        ("mask(DATE '2024-03-05')", "0001-01-01"),
        (
            "percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM (SELECT explode(array(1, 2, 3, 4, 5, 6, 7, 8)) x) t",
            "4.0",
        ),
        ("var_pop(x) FROM (SELECT explode(array(1e12, 1e12 + 2)) x) t", "1.0"),
        ("count(*) FILTER (WHERE x > 1) FROM (VALUES (1), (2)) t (x)", "1"),
        ("a.x FROM (VALUES (1), (2)) a (x) LEFT ANTI JOIN (VALUES (1)) b (x) ON a.x = b.x", "2"),
    ],
)
def test_sound_where_hive_is_not(dipper, expression, expected):
    assert dipper.value(f"SELECT {expression}") == expected


@pytest.mark.parametrize(
    "expression",
    [
        "array('a')[-1]",
        "array('a')[CAST(NULL AS int)]",
        "CAST(NULL AS array<string>)[0]",
        "array(named_struct('a', 'b'))[-1].a",
        "CAST(NULL AS struct<a:string>).a",
        "extract_union(CAST(NULL AS uniontype<int,string>), 1)",
        "abs(CAST(NULL AS decimal(5,2)))",
    ],
)
def test_a_constant_null_keeps_the_results_type(dipper, expression):
    assert dipper.rows(f"SELECT {expression}") == [["NULL"]]


def test_permanent_macro_is_kept(dipper):
    dipper.answers(
        "CREATE DATABASE d; CREATE MACRO d.half(x DOUBLE) x / 2; CREATE MACRO quarter_of(x DOUBLE) d.half(d.half(x))"
    )
    assert dipper.value("SELECT quarter_of('10')") == "2.5"
    assert dipper.rows("SHOW FUNCTIONS LIKE '%half'") == [["d.half"]]
    assert "in the macro quarter_of: there is no function `d.half`" in dipper.error(
        "DROP MACRO d.half; SELECT quarter_of(1)"
    )


def test_native_functions(dipper, library):
    dipper.answers(
        "".join(
            f"CREATE FUNCTION {name} AS '{name}' USING FILE '{library}';" for name in ("initials", "geometric_mean")
        )
    )
    numbers = "(SELECT pos % 3 AS g, pow(2, pos % 6) AS x FROM (SELECT posexplode(split(space(5999), ' '))) p) t"
    for copies in "false", "true":
        scalar, grouped, window, empty = dipper.answers(f"""SET dipper.plan.copy={copies};
            SELECT initials(name) FROM (SELECT explode(array('Kafka Über alles', NULL, '')) name) t;
            SELECT g, round(geometric_mean(x) * geometric_mean(x), 6) FROM {numbers} GROUP BY g ORDER BY g;
            SELECT round(geometric_mean(x) OVER (ORDER BY x ROWS 1 PRECEDING), 6) FROM (SELECT explode(array(1, 4, 16)) x) t;
            SELECT geometric_mean(1) WHERE false""")
        assert scalar.rows == [["KÜa"], ["NULL"], [""]]
        assert grouped.rows == [["0", "8.0"], ["1", "32.0"], ["2", "128.0"]]
        assert (window.rows, empty.rows) == ([["1.0"], ["2.0"], ["8.0"]], [["NULL"]])
    assert "takes only positive numbers" in dipper.error("SELECT geometric_mean(-1)")
    assert "call it as initials(string) -> string" in dipper.error("SELECT initials()")
    assert "no such symbol" in dipper.error(f"CREATE FUNCTION f AS 'missing' USING FILE '{library}'")
    assert "cannot load" in dipper.error(f"CREATE FUNCTION f AS 'f' USING FILE '{__file__}'")


def test_examples(dipper, library):
    assert dipper.rows((ROOT / "examples/macros.sql").read_text()) == [["79.92", "shop.example"]]
    script = (ROOT / "examples/native_functions.sql").read_text().replace("build/examples/functions.so", str(library))
    assert [answer.rows for answer in dipper.answers(script)] == [[["ETL"]], [["4.0"]]]
