"""Every door and output format, in programs that are already running.

DIPPER_BENCH_EARLIER may name an earlier build of the program, which is then timed too.
"""

import http.client
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from devtools.bench.peers import duckdb, duckdb_shell
from devtools.bench.timing import Command, cpu_seconds, measure
from devtools.bench.workload import NAMES, THREADS, Bench
from devtools.build import DIPPER
from devtools.clients import jdbc_command, postgres_tools
from devtools.release.install import pip_install
from devtools.release.wheel import build_wheel
from devtools.server import Server

FEW = 10
# psql holds a whole result, in several times its size.
PSQL_ROWS = 2_000_000
TYPED_COLUMNS = (
    "id BIGINT, ratio DOUBLE, weight FLOAT, price DECIMAL(12,2), total DECIMAL(30,6), day DATE, seen TIMESTAMP, "
    "remark STRING, tags ARRAY<STRING>, place STRUCT<x:DOUBLE,name:STRING>"
)
TYPED_VALUES = """n AS id, hash(n, 1) / 7e15 AS ratio, (hash(n, 2) % 100000 / 7)::FLOAT AS weight,
    (hash(n, 3) % 10000000 / 100)::DECIMAL(12, 2) AS price, (hash(n, 4) / 1000)::DECIMAL(30, 6) AS total,
    DATE '2020-01-01' + (hash(n, 5) % 3000)::INT AS day, make_timestamp(1700000000000000 + n * 7919) AS seen,
    CASE WHEN n % 9 > 0 THEN 'she said "' || hash(n, 6) % 100000 || '", and left the café' END AS remark,
    ['tag' || n % 7, 'tag' || n % 100] AS tags, {'x': hash(n, 7) % 36000 / 100, 'name': 'p' || n % 1000} AS place"""
COPY_OPTIONS = {"csv": "FORMAT csv", "tsv": "FORMAT csv, DELIMITER '\t'", "jsonl": "FORMAT json"}
COPY_OPTIONS["json"] = "FORMAT json, ARRAY true"


@dataclass(frozen=True)
class Cost:
    """In seconds. A shell and the Python package have no separate client."""

    wall: float
    engine: float
    client: float = 0


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    rows: int
    duckdb_sql: str | None = None


Ask = Callable[[Query], Cost]
Door = Callable[[Path], AbstractContextManager[Ask]]


def _cost(step: Callable[[], object], engine: int, client: int | None = None) -> Cost:
    def now() -> tuple[float, ...]:
        return time.perf_counter(), cpu_seconds(engine), cpu_seconds(client) if client else 0

    before = now()
    step()
    return Cost(*(after - earlier for after, earlier in zip(now(), before, strict=True)))


def _converse(process: subprocess.Popen[str], text: str, expected: str) -> None:
    """Sends some text, and waits for one line."""
    replies = process.stdout or process.stderr
    assert replies
    print(text, file=process.stdin, flush=True)
    if expected not in (reply := replies.readline()):
        raise SystemExit(f"dev: {text} gave {reply}")


def _start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _engine(bench: Bench, program: Path) -> list[str | Path]:
    return [program, "--home", bench.home, "--threads", str(THREADS)]


@contextmanager
def _shell(bench: Bench, layout: str, program: Path) -> Iterator[Ask]:
    command = [*_engine(bench, program), "--stats", "--outputformat", layout]
    with (
        (bench.folder / f"{program.name}.out").open("a") as out,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=subprocess.PIPE, text=True) as process,
    ):

        def ask(query: Query) -> Cost:
            cost = _cost(lambda: _converse(process, f"{query.sql};", f'"rows":{query.rows},'), process.pid)
            out.truncate(0)
            return cost

        yield ask


@contextmanager
def _copy(bench: Bench, options: str) -> Iterator[Ask]:
    """Like Dipper, it need not keep the files' order."""
    settings = f"SET threads={THREADS}; SET preserve_insertion_order=false"
    out = bench.folder / "duckdb.out"
    with _start([*duckdb_shell(), "-bail", "-cmd", settings]) as process:

        def ask(query: Query) -> Cost:
            sql = f"COPY ({query.duckdb_sql}) TO '{out}' ({options});\n.print done"
            cost = _cost(lambda: _converse(process, sql, "done"), process.pid)
            out.unlink()
            return cost

        yield ask


@contextmanager
def _http(bench: Bench, layout: str, program: Path) -> Iterator[Ask]:
    room = bytearray(1 << 20)
    with Server(_engine(bench, program)) as server:

        def read(connection: http.client.HTTPConnection, sql: str) -> None:
            connection.request("POST", f"/api/v1/query?format={layout}", sql)
            reply = connection.getresponse()
            if reply.status != http.HTTPStatus.OK:
                raise SystemExit(f"dev: {sql} gave {reply.read()!r}")
            while reply.readinto(room):
                pass

        with closing(http.client.HTTPConnection("127.0.0.1", server.web_port)) as connection:
            yield lambda query: _cost(lambda: read(connection, query.sql), server.process.pid, os.getpid())


@contextmanager
def _client(bench: Bench, command: Callable[[Server], Command], ending: str, program: Path) -> Iterator[Ask]:
    """The client prints the number of rows after each statement and its ending."""
    with Server(_engine(bench, program)) as server, _start(command(server)) as process:
        yield lambda query: _cost(
            lambda: _converse(process, query.sql + ending, str(query.rows)), server.process.pid, process.pid
        )


def _psql(server: Server) -> Command:
    place = f"host=127.0.0.1 port={server.pg_port} user=ann dbname=default"
    return [postgres_tools() / "bin/psql", "-XAt", "-o", os.devnull, place]


def _jdbc(url: str, server: Server) -> Command:
    return [*jdbc_command(["hive-4.1.0", "postgresql"], "Fetch", "-XX:+UseSerialGC"), url.format(server=server)]


@contextmanager
def _python(bench: Bench) -> Iterator[Ask]:
    prefix = pip_install(sys.executable, bench.folder / "wheel", build_wheel(bench.folder))
    script = Path(__file__).with_name("arrow_client.py")
    with _start([prefix / "bin/python", "-I", script, bench.home, str(THREADS)]) as process:
        yield lambda query: _cost(lambda: _converse(process, query.sql, str(query.rows)), process.pid)


def _doors(bench: Bench) -> dict[str, Door]:
    postgres = "jdbc:postgresql://127.0.0.1:{server.pg_port}/default"
    urls = {
        "pgJDBC": postgres,
        "pgJDBC binary": f"{postgres}?prepareThreshold=-1",
        "Hive JDBC": "jdbc:hive2://127.0.0.1:{server.port}/default",
    }
    layouts = [*COPY_OPTIONS, "table", "vertical"]
    return {
        **{f"shell {layout}": partial(_shell, bench, layout) for layout in layouts},
        **{f"HTTP {layout}": partial(_http, bench, layout) for layout in [*COPY_OPTIONS, "spreadsheet", "events"]},
        "psql": partial(_client, bench, _psql, ";\n\\echo :ROW_COUNT"),
        **{name: partial(_client, bench, partial(_jdbc, url), "") for name, url in urls.items()},
    }


def _queries(bench: Bench) -> list[Query]:
    rows, copied, typed = bench.records, bench.folder / "copied", bench.folder / "typed"
    typed.mkdir()
    measure(duckdb(f"COPY (SELECT {TYPED_VALUES} FROM range({rows}) numbers (n)) TO '{typed}/0.parquet'"))
    tables = f"""CREATE EXTERNAL TABLE copied STORED AS PARQUET LOCATION '{copied}'
                   AS SELECT {NAMES} FROM {bench.events};
                 CREATE TABLE few AS SELECT * FROM copied LIMIT {FEW};
                 CREATE EXTERNAL TABLE typed ({TYPED_COLUMNS}) STORED AS PARQUET LOCATION '{typed}'"""
    measure(bench.dipper(tables))
    [few] = {path.parent for path in bench.home.rglob("few/*.parquet")}

    def of_files(name: str, folder: Path, count: int, order: str = "") -> Query:
        return Query(name, f"SELECT * FROM {folder.name}{order}", count, f"SELECT * FROM '{folder}/*.parquet'{order}")

    return [
        of_files(f"{FEW} rows", few, FEW),
        of_files("Parquet", copied, rows),
        of_files("sorted", copied, rows, " ORDER BY user_id"),
        of_files("all types", typed, rows),
        Query("topic", f"SELECT {NAMES} FROM {bench.events}", rows),
    ]


def _medians(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(getattr(cost, part) for cost in costs) for part in ("wall", "engine", "client")))


def _report(query: Query, asks: dict[str, Ask], rounds: int) -> None:
    """Runs the programs in turn, after as many rounds as warm them. A speed is Dipper's against that program's."""
    warm, timed = (200, 40 * rounds) if query.rows == FEW else (1, rounds)
    runs = [[ask(query) for ask in asks.values()] for _ in range(warm + timed)][warm:]
    costs = [_medians([run[index] for run in runs]) for index in range(len(asks))]
    for name, cost in zip(asks, costs, strict=True):
        line = f"  {query.name if cost is costs[0] else '':10} {name:8} {cost.wall * 1e3:9.2f} ms"
        line += f" {query.rows / cost.wall / 1e6:6.2f} M rows/s   CPU {cost.engine * 1e3:9.2f} ms"
        line += f", client's {cost.client * 1e3:9.2f}" if cost.client else ""
        print(line + ("" if cost is costs[0] else f"   speed {cost.wall / costs[0].wall:.2f}"), flush=True)


def _time_door(bench: Bench, name: str, door: Door, queries: list[Query]) -> None:
    print(f"\n{name}")
    with ExitStack() as stack:
        asks = {"dipper": stack.enter_context(door(DIPPER))}
        if earlier := os.environ.get("DIPPER_BENCH_EARLIER"):
            asks["earlier"] = stack.enter_context(door(Path(earlier)))
        options = COPY_OPTIONS.get(name.removeprefix("shell "))
        copy = {"duckdb": stack.enter_context(_copy(bench, options))} if options else {}
        for query in queries:
            is_cut = name == "psql" and query.rows > PSQL_ROWS
            asked = replace(query, sql=f"{query.sql} LIMIT {PSQL_ROWS}", rows=PSQL_ROWS) if is_cut else query
            _report(asked, asks | (copy if query.duckdb_sql else {}), bench.rounds)


def doors(bench: Bench) -> None:
    queries = _queries(bench)
    for name, door in _doors(bench).items():
        _time_door(bench, name, door, queries)
    print("\nPython, in Arrow batches")
    with _python(bench) as ask:
        for query in queries:
            _report(query, {"dipper": ask}, bench.rounds)
