"""Hive's own clients against `dipper serve`."""

import subprocess
from contextlib import closing

import pytest

from devtools.clients import beeline_command
from tests.helpers.serving import (
    ENDLESS,
    EVERY_TYPE,
    NAMES,
    NUMBERS,
    STORED,
    TEXT,
    UNSTORED,
    JdbcError,
    ask,
    await_jobs,
    hive_url,
    jdbc,
    pyhive,
    records,
    serve,
)

# isort: split
import impala.dbapi
import sqlalchemy
from pyhive import hive
from TCLIService import ttypes

HTTP = "transportMode=http;httpPath=cliservice"
NULLS = [None] * len(STORED)
AS_JAVA_PRINTS = [
    *(
        "true",
        "-128",
        "32767",
        "-2147483648",
        "9007199254740993",
        "0.1",
        "-2.5E-300",
        "-12345.6780",
        TEXT,
        "abc",
        "ab  ",
    ),
    *("00ff80", "2031-04-09", "2031-04-09 07:05:00.25", "[1,null]", '{7:"x"}', '{"id":4}'),
]


@pytest.fixture(scope="module", params=["hive-4.1.0", "hive-3.1.3"])
def driver(request):
    with jdbc(request.param) as send:
        yield send


@pytest.fixture(params=["", HTTP], ids=["binary", "http"])
def java(request, driver, server):
    assert driver("connect", hive_url(server, request.param), "ann", "") == "true"
    return driver


def test_jdbc_reads_every_type(java):
    names, types, *rows = java("query", EVERY_TYPE)
    assert names == [f"every_type.{name}" for name in NAMES]
    assert types == [kind.split("(")[0].split("<")[0] for _, kind, *_ in STORED]
    assert rows == [AS_JAVA_PRINTS, NULLS]
    assert java("query", UNSTORED)[2:] == [
        ["2031-04-09 07:05:00.25 UTC", "1-6", "2 03:00:00.500000000", "{0:-2147483648}", None],
        [None, None, None, "{0:null}", None],
    ]


def test_jdbc_lists_what_there_is(java):
    assert java("describe", "getDatabaseProductName") == "Apache Hive"
    assert java("describe", "getCatalogs")[2:] == []
    assert records(java("describe", "getSchemas"), "TABLE_SCHEM") == [("default",), ("shop",)]
    assert records(java("describe", "getTableTypes"), "TABLE_TYPE") == [("TABLE",), ("VIEW",)]
    tables = java("describe", "getTables", "", "sh%", "%", "")
    assert records(tables, "TABLE_NAME", "TABLE_TYPE", "REMARKS") == [
        ("every_type", "TABLE", "One of each"),
        ("everyxtype", "TABLE", None),
        ("flags", "VIEW", None),
    ]
    assert records(java("describe", "getTables", "", "", "", "VIEW"), "TABLE_NAME") == [("flags",)]
    columns = java("describe", "getColumns", "", "shop", "every\\_type", "")
    assert records(columns, "COLUMN_NAME", "REMARKS") == [(name, f"the {name}") for name in NAMES]
    codes = [16, -6, 5, 4, -5, 6, 8, 3, 12, 12, 1, -2, 91, 93, 2003, 2000, 2002]
    assert [int(code) for (code,) in records(columns, "DATA_TYPE")] == codes
    assert records(columns, "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS")[7] == ("DECIMAL(20,4)", "20", "4")
    assert records(java("describe", "getColumns", "", "", "every_type", "p_rt"), "ORDINAL_POSITION") == [("2",)]
    assert ("BIGINT", "-5") in records(java("describe", "getTypeInfo"), "TYPE_NAME", "DATA_TYPE")
    assert records(java("describe", "getFunctions", "", "", "concat\\_%"), "FUNCTION_NAME") == [("concat_ws",)]
    assert java("describe", "getPrimaryKeys", "", "shop", "flags")[2:] == []
    assert java("describe", "getCrossReference", "", "shop", "flags", "", "shop", "flags")[2:] == []


def test_jdbc_sees_errors_cancels_and_times_out(java, server):
    for statement, state, text in [
        ("SELECT * FROM shop.nope", "42S02", "Line 1:14 Table not found shop.nope"),
        ("SELEC 1", "42000", "ParseException Line 1:0 expected a statement"),
        ("SELECT assert_true(n < 5) FROM numbers", "08S01", "assert_true"),
        ("SOURCE /dev/null", "42000", "would read a file on the server"),
    ]:
        with pytest.raises(JdbcError, match=text) as failure:
            java("query", statement)
        assert failure.value.state == state
    with pytest.raises(JdbcError, match="cancelled"):
        java("cancel", ENDLESS)
    with pytest.raises(JdbcError, match="SQLTimeoutException"):
        java("timeout", ENDLESS)
    await_jobs(server, running=0, fetching=0)
    assert java("query", "SELECT 1")[2:] == [["1"]]


def test_jdbc_writes_and_reads_two_results_by_turns(java):
    java("query", "CREATE TEMPORARY TABLE mine (n INT)")
    assert java("query", "INSERT INTO mine VALUES (1), (2)") in ("2", "-1")  # The older driver reads no count.
    assert java("query", "SELECT sum(n) FROM mine")[2:] == [["3"]]
    assert java("interleave", "SELECT n FROM numbers") == [str(sum(range(NUMBERS)))] * 2


def test_jdbc_url_gives_database_settings_and_variables(driver, server):
    driver("connect", hive_url(server, database="shop") + "?hive.local.time.zone=Asia/Tokyo#who=me", "ann", "")
    row = driver("query", "SELECT current_database(), from_unixtime(0), '${who}', current_user()")[2]
    assert row == ["shop", "1970-01-01 09:00:00", "me", "ann"]
    with pytest.raises(JdbcError, match="there is no database `nope`"):
        driver("connect", hive_url(server, database="nope"), "ann", "")


def test_jdbc_without_sasl_and_on_the_wrong_transport(driver, server, stocked):
    with serve(stocked, {"hive.server2.authentication": "nosasl"}) as bare:
        for transport in "", HTTP:
            driver("connect", hive_url(bare, "auth=noSasl;" + transport), "bea", "")
            assert driver("query", "SELECT current_user()")[2:] == [["bea"]]
        with pytest.raises(JdbcError, match="add auth=noSasl"):
            driver("connect", hive_url(bare), "ann", "")
    for url, advice in [
        (hive_url(server, "auth=noSasl"), "without auth=noSasl"),
        (f"jdbc:hive2://localhost:{server.http_port}", "add transportMode=http"),
        (f"jdbc:hive2://localhost:{server.pg_port}", "the port that --port gives"),
    ]:
        with pytest.raises(JdbcError, match=advice):
            driver("connect", url, "ann", "")
        assert advice in server.events("refused")[-1]["reason"]


def test_beeline(server, tmp_path):
    script = tmp_path / "script.sql"
    script.write_text(f"!tables\n!columns flags\n{EVERY_TYPE};\nSELECT nope FROM numbers;\n")
    options = ["-u", hive_url(server), "-n", "ann", "--outputformat=tsv2", "-f", script]
    done = subprocess.run(
        [*beeline_command(), *options], capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120
    )
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    assert ["", "shop", "every_type", "TABLE", "One of each"] in [row[:5] for row in rows], done
    assert ["shop", "flags", "flag", "16", "BOOLEAN"] in [row[1:6] for row in rows]
    assert AS_JAVA_PRINTS[:11] in [row[:11] for row in rows]
    assert ["NULL"] * len(STORED) in rows
    assert "Connected to: Apache Hive (version 4.1.0)" in done.stderr
    assert "there is no column `nope`" in done.stderr
    assert done.returncode != 0


def test_pyhive(server):
    with closing(
        pyhive(server, database="shop", configuration={"hive.resultset.use.unique.column.names": "false"})
    ) as client:
        cursor = client.cursor()
        cursor.execute(EVERY_TYPE)
        assert [column[0] for column in cursor.description] == NAMES
        expected = [str(value) if kind == "date" else value for _, kind, _, value in STORED]
        assert cursor.fetchall() == [tuple(expected), tuple(NULLS)]
        assert ask(client, UNSTORED)[0][:3] == ("2031-04-09 07:05:00.25 UTC", "1-6", "2 03:00:00.500000000")
        cursor.execute("SELECT if(n %% 9 = 0, NULL, n) FROM default.numbers WHERE n < %s ORDER BY n", (25_000,))
        assert [n for (n,) in cursor] == [n if n % 9 else None for n in range(25_000)]
        assert cursor.fetch_logs()[-1].startswith("FINISHED in")

        client.cursor().execute("USE default")
        cursor.execute(ENDLESS, async_=True)
        assert cursor.poll().operationState == ttypes.TOperationState.RUNNING_STATE
        cursor.cancel()
        await_jobs(server, running=0)
        assert cursor.poll().operationState == ttypes.TOperationState.CANCELED_STATE
        with pytest.raises(hive.OperationalError, match="there is no column `nope`"):
            cursor.execute("SELECT nope")
    with closing(hive.connect("127.0.0.1", server.http_port, scheme="http", username="bea")) as client:
        assert ask(client, "SELECT current_user()") == [("bea",)]


def test_sqlalchemy(server):
    sqlalchemy.dialects.registry.register("hive", "pyhive.sqlalchemy_hive", "HiveDialect")
    engine = sqlalchemy.create_engine(f"hive://ann@127.0.0.1:{server.port}/shop")
    inspector = sqlalchemy.inspect(engine)
    assert inspector.get_schema_names() == ["default", "shop"]
    assert inspector.get_table_names("shop") == ["every_type", "everyxtype", "flags"]
    assert [column["name"] for column in inspector.get_columns("every_type")] == NAMES
    assert [column["name"] for column in inspector.get_columns("everyxtype", "shop")] == ["n", "part"]
    assert (inspector.has_table("flags"), inspector.has_table("nope"), inspector.has_table("nope", "shop")) == (
        True,
        False,
        False,
    )
    table = sqlalchemy.Table("every_type", sqlalchemy.MetaData(), autoload_with=engine)
    with engine.connect() as connection:
        rows = connection.execute(sqlalchemy.select(table).order_by(table.c.flag)).all()
    assert rows == [tuple(value for *_, value in STORED), tuple(NULLS)]
    engine.dispose()


@pytest.mark.parametrize("over_http", [False, True])
def test_impyla(server, over_http):
    place = (
        {"port": server.http_port, "use_http_transport": True, "http_path": "cliservice"}
        if over_http
        else {"port": server.port}
    )
    with impala.dbapi.connect("127.0.0.1", auth_mechanism="PLAIN", user="ann", password="x", **place) as client:
        cursor = client.cursor()
        cursor.execute(EVERY_TYPE)
        assert cursor.description[7][4:6] == (20, 4)
        expected = [value.encode() if name == "list" else value for name, _, _, value in STORED]  # It decodes no ARRAY.
        assert cursor.fetchall() == [tuple(expected), tuple(NULLS)]
        cursor.get_tables("shop")
        assert [row[2] for row in cursor.fetchall()] == ["every_type", "everyxtype", "flags"]
        assert cursor.get_table_schema("flags", "shop") == [("flag", "BOOLEAN")]
        assert cursor.database_exists("shop")
        with pytest.raises(impala.error.HiveServer2Error, match="Table not found nope"):
            cursor.execute("SELECT * FROM nope")
        cursor.execute_async(ENDLESS)
        assert cursor.is_executing()
        cursor.cancel_operation()
        await_jobs(server, running=0)
        assert server.events("job")[-1]["state"] == "CANCELLED"
        cursor.close()
