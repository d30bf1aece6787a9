"""What the tests of the server share: tables with known values, and ways to drive each client."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal

from devtools.clients import jdbc_command, postgres_tools, python_drivers
from devtools.loopback import wait_until
from devtools.server import Server
from tests.helpers.harness import numbers

sys.path.append(str(python_drivers()))

import psycopg
from pyhive import hive

TEXT = 'it\'s \\ a "text"; é'
NUMBERS = 200_000
ENDLESS = "SELECT max(a.n ^ b.n ^ c.n) FROM numbers a, numbers b, numbers c"

# A column's name, its type, its value in SQL, and that as Python's drivers for Hive give it.
STORED = [
    ("flag", "boolean", "true", True),
    ("tiny", "tinyint", "-128", -128),
    ("small", "smallint", "32767", 32767),
    ("whole", "int", "-2147483648", -2147483648),
    ("big", "bigint", "9007199254740993", 9007199254740993),
    ("single", "float", "0.1", 0.1),
    ("twice", "double", "-2.5e-300", -2.5e-300),
    ("money", "decimal(20,4)", "-12345.678", Decimal("-12345.6780")),
    ("text", "string", r"""'it\'s \\ a "text"; é'""", TEXT),
    ("short", "varchar(5)", "'abc'", "abc"),
    ("fixed", "char(4)", "'ab'", "ab  "),
    ("bytes", "binary", "unhex('00ff80')", b"\x00\xff\x80"),
    ("day", "date", "DATE '2031-04-09'", date(2031, 4, 9)),
    ("moment", "timestamp", "TIMESTAMP '2031-04-09 07:05:00.25'", datetime(2031, 4, 9, 7, 5, 0, 250000)),
    ("list", "array<int>", "array(1, NULL)", "[1,null]"),
    ("pairs", "map<int,string>", "map(7, 'x')", '{7:"x"}'),
    ("record", "struct<id:int>", "named_struct('id', 4)", '{"id":4}'),
]
NAMES = [name for name, *_ in STORED]
EVERY_TYPE = "SELECT * FROM shop.every_type ORDER BY flag"
# The types that no table stores, in a row of values and one of NULLs.
UNSTORED = """SELECT if(flag, CAST('2031-04-09 07:05:00.25 UTC' AS TIMESTAMP WITH LOCAL TIME ZONE), NULL) instant,
  if(flag, INTERVAL '1-6' YEAR TO MONTH, NULL) months, if(flag, INTERVAL '2 03:00:00.5' DAY TO SECOND, NULL) span,
  create_union(0, whole, text) either, NULL nothing FROM shop.every_type ORDER BY months""".replace("\n", "")

TABLES = f"""
CREATE DATABASE shop;
CREATE TABLE shop.every_type ({", ".join(f"`{name}` {kind} COMMENT 'the {name}'" for name, kind, *_ in STORED)})
  COMMENT 'One of each';
INSERT INTO shop.every_type SELECT {", ".join(value for _, _, value, _ in STORED)};
INSERT INTO shop.every_type (flag) VALUES (NULL);
CREATE VIEW shop.flags AS SELECT flag FROM shop.every_type;
CREATE TABLE shop.everyxtype (n INT) PARTITIONED BY (part STRING);
CREATE TABLE numbers AS SELECT n FROM {numbers(NUMBERS)};
"""


def serve(dipper, settings=None, *flags, **environment):
    return Server(dipper.command(*flags), settings, dipper.environment | environment)


def hashed(password):
    return subprocess.check_output(["openssl", "passwd", "-6", password], text=True).strip()


def hive_url(server, options="", database="default", host="localhost"):
    port = server.http_port if "transportMode=http" in options else server.port
    return f"jdbc:hive2://{host}:{port}/{database};{options}"


def pyhive(server, user="ann", **options):
    return hive.connect("127.0.0.1", server.port, username=user, **options)


def postgres(server, user="ann", **options):
    options = {"host": "127.0.0.1", "dbname": "default", "autocommit": True, **options}
    return psycopg.connect(port=server.pg_port, user=user, **options)


def ask(connection, statement):
    """The rows of a statement, through any of Python's drivers."""
    cursor = connection.cursor()
    cursor.execute(statement)
    return cursor.fetchall() if cursor.description else None


def await_jobs(server, **counts):
    """Waits until so many jobs are in each state."""
    wanted = {f'dipper_jobs{{state="{state.upper()}"}}': count for state, count in counts.items()}
    wait_until(lambda: wanted.items() <= server.metrics().items(), f"the jobs were {counts}", 60)


def psql_command(server, *arguments, connection=""):
    place = f"host=localhost port={server.pg_port} user=ann dbname=default {connection}"
    return [postgres_tools() / "bin/psql", "-X", "-v", "ON_ERROR_STOP=1", *arguments, place]


def psql(server, *arguments, connection="", **environment):
    command = psql_command(server, *arguments, connection=connection)
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment}, timeout=120)


class JdbcError(Exception):
    def __init__(self, error, state):
        super().__init__(error)
        self.state = state


@contextmanager
def jdbc(driver, *options):
    """Gives a function that sends a command to devtools/clients/Probe.java."""
    command = jdbc_command([driver], "Probe", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Asia/Kolkata", *options)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def send(*words):
            print(*words, sep="\t", file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            if "error" in reply:
                raise JdbcError(**reply)
            return reply["answer"]

        try:
            yield send
        finally:
            process.kill()


def records(table, *names):
    """Some columns of the probe's answer."""
    headings = [heading.upper() for heading in table[0]]
    return [tuple(row[headings.index(name)] for name in names) for row in table[2:]]
