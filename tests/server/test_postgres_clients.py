"""PostgreSQL's own clients against `dipper serve --pg-port`."""

import datetime
import decimal
import math
import random
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from devtools.clients import postgres_tools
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
    jdbc,
    postgres,
    psql,
    psql_command,
    records,
)

# isort: split
import psycopg
from psycopg import errors

SCALARS = [value for *_, value in STORED[:-3]]
NULLS = (None,) * len(STORED)
TYPES = [
    "bool",
    "int2",
    "int2",
    "int4",
    "int8",
    "float4",
    "float8",
    "numeric",
    "text",
    "varchar",
    "bpchar",
    "bytea",
    "date",
    "timestamp",
    "json",
    "json",
    "json",
]


@pytest.fixture
def client(server):
    with postgres(server) as connection:
        yield connection


@pytest.mark.parametrize("binary", [False, True])
def test_psycopg_reads_every_type(client, binary):
    cursor = client.execute(EVERY_TYPE, binary=binary)
    assert [column.name for column in cursor.description] == NAMES
    assert (cursor.description[7].precision, cursor.description[7].scale) == (20, 4)
    full, empty = cursor.fetchall()
    assert full[5] == pytest.approx(0.1)
    assert full == (*SCALARS[:5], full[5], *SCALARS[6:], [1, None], {"7": "x"}, {"id": 4})
    assert empty == NULLS
    client.execute("SET TIME ZONE 'Asia/Kolkata'")
    instant = datetime.datetime(2031, 4, 9, 7, 5, 0, 250000, datetime.UTC)
    spans = datetime.timedelta(365 + 6 * 30), datetime.timedelta(2, hours=3, seconds=0.5)
    assert client.execute(UNSTORED, binary=binary).fetchall() == [
        (instant, *spans, {"0": -2147483648}, None),
        (None, None, None, {"0": None}, None),
    ]


@pytest.mark.parametrize("mark", ["%t", "%b"])
def test_parameters_come_back_as_they_went(client, mark, rounds):
    chance = random.Random(10)
    values = [
        None,
        True,
        False,
        0,
        -(2**63),
        2**15,
        math.inf,
        1e-320,
        "",
        TEXT,
        "' OR 1=1 --",
        "$1 ${x}\r\n",
        b"",
        b"\0\xff'",
    ]
    values += [datetime.date(1, 1, 1), datetime.datetime(9999, 12, 31, 23, 59, 59, 999999), decimal.Decimal(0)]
    values.append(datetime.datetime(1969, 7, 20, 20, 17, tzinfo=datetime.timezone(datetime.timedelta(hours=-5))))
    for _ in range(150 * rounds):
        digits = chance.randrange(-(10**38) + 1, 10**38) // 10 ** chance.randrange(38)
        values.append(decimal.Decimal(f"{digits}e-{chance.randrange(39)}"))
    for binary in False, True:
        assert (
            list(client.execute(f"SELECT {', '.join([mark] * len(values))}", values, binary=binary).fetchone())
            == values
        )
    assert client.execute(f"SELECT n FROM numbers WHERE n > {mark} ORDER BY n LIMIT {mark}", (7, 2)).fetchall() == [
        (8,),
        (9,),
    ]
    with pytest.raises(errors.InvalidParameterValue, match="not a valid numeric"):
        client.execute(f"SELECT {mark}", [decimal.Decimal("NaN")])


def test_quotes_are_read_as_the_drivers_write_them(client, rounds):
    assert ask(client, """SELECT "a b", 'c\\n''d', E'\\x41\\101\\u00e9\\'' FROM (SELECT 1 AS "a b") "t;" """) == [
        (1, "c\\n'd", "AAé'")
    ]
    chance = random.Random(11)
    texts = ["".join(chance.choices("'\"`\\;eE$1{}-/*\r\n é", k=chance.randrange(12))) for _ in range(200 * rounds)]
    for setting in "off", "on":
        client.execute(f"SET standard_conforming_strings = {setting}")
        assert client.info.parameter_status("standard_conforming_strings") == setting
        cursor = psycopg.ClientCursor(client)
        cursor.execute("; ".join(["SELECT %s"] * len(texts)), texts)
        assert [each.fetchone()[0] for each in cursor.results()] == texts
    assert psycopg.ClientCursor(client).execute("SELECT %s, %s", SCALARS[11:13]).fetchone() == tuple(SCALARS[11:13])


def test_errors_have_a_state_a_hint_and_a_place_and_the_connection_goes_on(client):
    with pytest.raises(errors.UndefinedTable) as failure:
        client.execute("SELECT 'é'; SELECT * FROM numbrs")
    assert (failure.value.diag.statement_position, failure.value.diag.message_hint) == ("27", "did you mean 'numbers'?")
    with pytest.raises(errors.NumericValueOutOfRange), client.pipeline():
        list(map(client.execute, ["SELECT n * 2000000 FROM numbers", "CREATE TEMPORARY TABLE skipped (n INT)"]))
    assert ask(client, "SHOW TABLES") == [("numbers",)]
    with pytest.raises(errors.FeatureNotSupported, match="must read the same under Hive's quoting"):
        client.execute('CREATE PIPE p AS INSERT INTO numbers SELECT "n" FROM numbers')
    assert client.execute("").pgresult.status == psycopg.pq.ExecStatus.EMPTY_QUERY


def test_cancel_and_timeout(client, server):
    canceller = threading.Thread(target=lambda: (await_jobs(server, running=1), client.cancel_safe()))
    canceller.start()
    with pytest.raises(errors.QueryCanceled, match="cancelled"):
        client.execute(ENDLESS)
    canceller.join()
    client.cancel_safe()
    client.execute("SET statement_timeout = '200ms'")
    with pytest.raises(errors.QueryCanceled, match=r"timeout of 0\.2 s"):
        client.execute(ENDLESS)


def test_rollback_says_what_it_cannot_undo(server):
    with postgres(server, autocommit=False) as client:
        client.execute("CREATE TEMPORARY TABLE mine (n INT)")
        client.commit()
        client.execute("SELECT * FROM mine")
        assert client.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS
        client.rollback()
        client.cursor().executemany("INSERT INTO mine VALUES (%s)", [(n,) for n in range(7)])
        assert client.execute("DELETE FROM mine WHERE n < 2").rowcount == 2
        with pytest.raises(errors.FeatureNotSupported, match="ROLLBACK cannot undo the 8 statements that wrote"):
            client.rollback()
        client.read_only = True
        with pytest.raises(errors.InsufficientPrivilege, match="read-only"):
            client.execute("DELETE FROM mine")
        assert ask(client, "SELECT count(*) FROM mine") == [(5,)]


def test_dbname_and_options(server):
    with postgres(server, dbname="shop", options="-c hive.local.time.zone=Asia/Tokyo") as client:
        assert ask(client, "SELECT current_database(), from_unixtime(0)") == [("shop", "1970-01-01 09:00:00")]
        assert ask(client, "SHOW TimeZone") == [("Asia/Tokyo",)]
    with postgres(server, dbname="ann") as client:
        assert ask(client, "SELECT current_database()") == [("default",)]
    with pytest.raises(psycopg.OperationalError, match="there is no database `nope`"):
        postgres(server, dbname="nope")
    with pytest.raises(psycopg.OperationalError, match="--pg-port"):
        psycopg.connect(host="127.0.0.1", port=server.port)


def test_catalog_is_only_read_and_reaches_nothing_else(client, server, tmp_path):
    listing = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s ORDER BY 1"
    assert client.execute(listing, ["shop"]).fetchall() == [("every_type",), ("everyxtype",), ("flags",)]
    client.execute("CREATE TEMPORARY TABLE pg_events (pg_type INT)")
    assert ask(client, "SELECT pg_type FROM pg_events") == []
    assert client.execute(listing, ["default"]).fetchall() == [("numbers",), ("pg_events",)]
    with postgres(server) as other:
        assert other.execute(listing, ["default"]).fetchall() == [("numbers",)]
    (tmp_path / "secret").write_text("planted")
    for statement, cause in [
        (f"SELECT * FROM pg_catalog.pg_class, read_text('{tmp_path}/secret')", "disabled by configuration"),
        (f"COPY (SELECT * FROM pg_class) TO '{tmp_path}/out'", "can only be read"),
        ("SELECT * FROM pg_class, numbers", "numbers does not exist"),
    ]:
        with pytest.raises(errors.FeatureNotSupported, match=cause):
            client.execute(statement)
    client.execute("SET statement_timeout = 200")
    with pytest.raises(errors.QueryCanceled):
        client.execute("SELECT max(hash(range)) FROM pg_class, range(1000000000000)")


def test_psql(server):
    def lines(*commands):
        done = psql(
            server, "-At", *[part for command in commands for part in ("-c", command)], connection="dbname=shop"
        )
        assert done.returncode == 0, done.stderr
        return [line.split("|") for line in done.stdout.splitlines()]

    assert [row[:3] for row in lines("\\dt", "\\dv")] == [
        ["shop", "every_type", "table"],
        ["shop", "everyxtype", "table"],
        ["shop", "flags", "view"],
    ]
    assert [row[0] for row in lines("\\l", "\\dn")] == ["default", "shop"] * 2
    columns = lines("\\d+ every_type")
    assert [(row[0], row[-1]) for row in columns] == [(name, f"the {name}") for name in NAMES]
    assert [row[1] for row in columns[7:11]] == ["numeric(20,4)", "text", "character varying(5)", "character(4)"]
    assert lines("\\d default.numbers")[0][:2] == ["n", "integer"]
    printed = ["t", "-128", "32767", "-2147483648", "9007199254740993", "0.1", "-2.5e-300", "-12345.6780"]
    printed += [
        TEXT,
        "abc",
        "ab  ",
        "\\x00ff80",
        "2031-04-09",
        "2031-04-09 07:05:00.25",
        "[1,null]",
        '{"7":"x"}',
        '{"id":4}',
    ]
    assert lines(EVERY_TYPE) == [printed, [""] * len(STORED)]
    assert "LINE 1: SELECT nope\n               ^" in psql(server, "-c", "SELECT nope").stderr
    with subprocess.Popen(psql_command(server, "-c", ENDLESS), stderr=subprocess.PIPE, text=True) as process:
        await_jobs(server, running=1)
        process.send_signal(signal.SIGINT)
        assert "the statement was cancelled" in process.communicate(timeout=60)[1]


def test_pgjdbc(server):
    with jdbc("postgresql") as java:
        assert java("connect", f"jdbc:postgresql://127.0.0.1:{server.pg_port}/shop", "ann", "") == "true"
        assert {"default", "shop"} <= {name for (name,) in records(java("describe", "getSchemas"), "TABLE_SCHEM")}
        assert records(java("describe", "getCatalogs"), "TABLE_CAT") == [("default",), ("shop",)]
        tables = java("describe", "getTables", "", "shop", "%", "TABLE,VIEW")
        assert records(tables, "TABLE_NAME", "TABLE_TYPE", "REMARKS") == [
            ("every_type", "TABLE", "One of each"),
            ("everyxtype", "TABLE", None),
            ("flags", "VIEW", None),
        ]
        columns = java("describe", "getColumns", "", "shop", "every\\_type", "%")
        assert records(columns, "COLUMN_NAME", "TYPE_NAME") == list(zip(NAMES, TYPES, strict=True))
        assert records(columns, "COLUMN_SIZE", "DECIMAL_DIGITS", "REMARKS")[7] == ("20", "4", "the money")
        for keys in "getPrimaryKeys", "getImportedKeys":
            assert java("describe", keys, "", "shop", "every_type")[2:] == []
        assert ("int8", "-5") in records(java("describe", "getTypeInfo"), "TYPE_NAME", "DATA_TYPE")

        expected = [
            NAMES,
            TYPES,
            ["true", "-128", "32767", "-2147483648", "9007199254740993", "0.1", "-2.5E-300", "-12345.6780"],
            list(NULLS),
        ]
        expected[2] += [
            TEXT,
            "abc",
            "ab  ",
            "00ff80",
            "2031-04-09",
            "2031-04-09 07:05:00.25",
            "[1,null]",
            '{"7":"x"}',
            '{"id":4}',
        ]
        assert java("query", EVERY_TYPE) == expected
        matching = "SELECT * FROM every_type WHERE big = ? AND text = ? AND money = ? AND day = ? AND moment = ?"
        assert java("prepared", matching) == [expected[:3]] * 8
        java("query", "USE default")
        assert java("interleave", "SELECT n FROM numbers") == [str(sum(range(NUMBERS)))] * 2
        for how, statement, state in ("query", "SELECT * FROM nope", "42P01"), ("cancel", ENDLESS, "57014"):
            with pytest.raises(JdbcError) as failure:
                java(how, statement)
            assert failure.value.state == state


def test_pyodbc_through_psqlodbc(server):
    tools = postgres_tools()
    place = (
        f"Driver={tools}/lib/psqlodbcw.so;Server=127.0.0.1;Port={server.pg_port};Database=default;Uid=ann;BoolsAsChar=0"
    )
    command = [tools / "bin/python", Path(__file__).parents[1] / "helpers/odbc_client.py", place, EVERY_TYPE, ENDLESS]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    found = eval(done.stdout, {"datetime": datetime, "Decimal": decimal.Decimal})
    assert found["tables"] == [
        ("shop", "every_type", "TABLE"),
        ("shop", "everyxtype", "TABLE"),
        ("shop", "flags", "VIEW"),
    ]
    assert found["columns"] == list(zip(NAMES, TYPES, strict=True))
    assert found["rows"] == [
        (*SCALARS[:5], pytest.approx(0.1), *SCALARS[6:], "[1,null]", '{"7":"x"}', '{"id":4}'),
        NULLS,
    ]
    assert (found["keys"], found["matches"], found["error"][0], found["cancel"][0]) == ([], 1, "42P01", "57014")
