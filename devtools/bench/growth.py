"""How time and memory grow from a usual size to ten times it."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from confluent_kafka import Producer

from devtools.bench.statements import LISTS, NESTINGS, TABLE, THEN, Maker
from devtools.bench.workload import THREADS, Bench, numbers
from devtools.build import DIPPER
from devtools.clients import python_driver
from devtools.server import Server

MOST_GROWTH = 12
ROUNDS = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def _run(bench: Bench, script: str) -> Cost:
    """The time of the statements alone, in a process whose engine has started, and the peak of that process."""
    with tempfile.TemporaryFile("w+") as given:
        given.write(f"SELECT 1; {script}")
        given.seek(0)
        command = [str(DIPPER), f"--home={bench.home}", f"--threads={THREADS}", "--stats"]
        with subprocess.Popen(command, stdin=given, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            lines = list(process.stderr or [])
            _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"dev: dipper failed: {b''.join(lines[-3:]).decode()[:500]}")
    times = [json.loads(line)["elapsed_ms"] for line in lines if line.startswith(b"{")]
    return Cost(sum(times[1:]) / 1000, usage.ru_maxrss / 1024)


def _each(statement: str, count: int) -> str:
    return ";".join(statement.replace("#", str(n)) for n in range(count))


def _statement(make: Maker, bench: Bench, size: int) -> Cost:
    preparing, _, timed = make(size).rpartition(THEN)
    _run(bench, f"{TABLE}; {preparing}")
    return _run(bench, timed)


def _columns(bench: Bench, count: int) -> Cost:
    names = [f"c{n}" for n in range(count)]
    return _run(
        bench,
        f"""CREATE TABLE wide ({", ".join(f"{name} INT" for name in names)});
            INSERT INTO wide VALUES ({", ".join(map(str, range(count)))});
            SELECT * FROM wide; SELECT {", ".join(names)} FROM wide; DESCRIBE wide; UPDATE wide SET c0 = 1""",
    )


def _tables(bench: Bench, count: int) -> Cost:
    steps = ["CREATE TABLE t# (n INT)", "INSERT INTO t# VALUES (1)", "SELECT * FROM t#", "DROP TABLE t#"]
    return _run(bench, ";SHOW TABLES;".join(_each(step, count) for step in steps))


def _partitions(bench: Bench, count: int) -> Cost:
    return _run(
        bench,
        f"""SET hive.exec.max.dynamic.partitions={count}; CREATE TABLE parts (n BIGINT) PARTITIONED BY (p BIGINT);
            INSERT INTO parts SELECT n, n % {count} FROM {numbers(10 * count)};
            SELECT sum(n) FROM parts; SHOW PARTITIONS parts; MSCK REPAIR TABLE parts; DROP TABLE parts""",
    )


def _fill_with_files(bench: Bench, count: int) -> None:
    _run(bench, f"CREATE TABLE many AS SELECT n FROM {numbers(1000)} WHERE n < 10")
    [first] = (bench.home / "warehouse/many").glob("*.parquet")
    for n in range(1, count):
        shutil.copy(first, first.with_name(f"copy{n}.parquet"))


def _files(bench: Bench, count: int) -> Cost:
    _fill_with_files(bench, count)
    return _run(bench, "SELECT sum(n) FROM many; DELETE FROM many WHERE n > 0; TRUNCATE TABLE many")


def _declare_source(bench: Bench) -> None:
    if not bench.holds("trickle"):
        bench.kafka.create_topic("trickle")
        producer = Producer({"bootstrap.servers": bench.kafka.servers})
        for n in range(800):
            producer.produce("trickle", json.dumps({"n": n}))
        producer.flush()
    _run(bench, bench.kafka.table("trickle", "n INT") + "; CREATE TABLE copied (n INT)")


def _pipes(bench: Bench, count: int) -> Cost:
    _declare_source(bench)
    steps = ["CREATE PIPE p# AS INSERT INTO copied SELECT n FROM trickle", "RUN PIPE p#", "DROP PIPE p#"]
    return _run(bench, ";SHOW PIPES;".join(_each(step, count) for step in steps))


@contextmanager
def _served(bench: Bench) -> Iterator[tuple[Server, Callable[[str], Any]]]:
    """Gives a server, and a function that runs a statement on a new connection and returns its cursor."""
    with Server([DIPPER, "--home", bench.home, "--threads", str(THREADS)]) as server, ExitStack() as stack:

        def execute(statement: str) -> Any:
            cursor = stack.enter_context(python_driver("pyhive.hive").connect("127.0.0.1", server.port)).cursor()
            cursor.execute(statement)
            return cursor

        yield server, execute


def _timed(server: Server, work: Callable[[], object]) -> Cost:
    began = time.perf_counter()
    work()
    return Cost(time.perf_counter() - began, server.peak_bytes() / 2**20)


def _overtaken_cursor(bench: Bench, count: int) -> Cost:
    _fill_with_files(bench, count)
    with _served(bench) as (server, execute):
        began = time.perf_counter()
        cursor = execute("SELECT string(n) FROM many")
        first_rows = time.perf_counter() - began
        execute("TRUNCATE TABLE many")
        rest = _timed(server, cursor.fetchall)
        return Cost(first_rows + rest.seconds, rest.peak_mb)


def _commits(read: str, bench: Bench, count: int) -> Cost:
    """Each overwrites `copied`, while a cursor is open on the table `read`."""
    _run(bench, ";".join(f"CREATE TABLE {name} AS SELECT n FROM {numbers(1_000_000)}" for name in ("copied", "other")))
    with _served(bench) as (server, execute):
        execute(f"SELECT * FROM {read}").fetchone()
        writer = execute("SET fs.trash.interval=0")
        return _timed(server, lambda: [writer.execute("INSERT OVERWRITE TABLE copied SELECT 1") for _ in range(count)])


def _open_cursors(bench: Bench, count: int) -> Cost:
    _run(bench, f"CREATE TABLE big AS SELECT n, repeat(string(n), 20) s FROM {numbers(1_000_000)}")
    with _served(bench) as (server, execute):
        return _timed(server, lambda: [execute("SELECT * FROM big").fetchone() for _ in range(count)])


def _dimensions() -> Iterator[tuple[str, int, Callable[[Bench, int], Cost]]]:
    for kind, makers in ("nested", NESTINGS), ("list:", LISTS):
        for name, (size, make) in makers.items():
            yield f"{kind} {name}", size, partial(_statement, make)
    yield "columns", 200, _columns
    yield "tables", 200, _tables
    yield "partitions", 500, _partitions
    yield "files", 1000, _files
    yield "pipes", 50, _pipes
    yield "files under an old cursor", 1000, _overtaken_cursor
    yield "commits beside an old cursor", 80, partial(_commits, "other")
    yield "commits under an old cursor", 80, partial(_commits, "copied")
    yield "open cursors", 20, _open_cursors


def _least(bench: Bench, measure: Callable[[Bench, int], Cost], size: int) -> Cost:
    costs = []
    for _ in range(min(bench.rounds, ROUNDS)):
        shutil.rmtree(bench.home, ignore_errors=True)
        costs.append(measure(bench, size))
    return Cost(min(cost.seconds for cost in costs), min(cost.peak_mb for cost in costs))


def growth(bench: Bench) -> None:
    own = Bench(bench.stack, bench.folder / "growth", bench.records, bench.rounds, with_peers=False)
    print(f"\n{'Growth':42} {'size':>7} {'usual':>10} {'ten times':>10} {'time':>6} {'peak':>8} {'memory':>6}")
    flagged = []
    for name, size, measure in _dimensions():
        usual, large = _least(own, measure, size), _least(own, measure, 10 * size)
        times, memory = large.seconds / usual.seconds, large.peak_mb / usual.peak_mb
        flagged += [name] * (max(times, memory) > MOST_GROWTH)
        print(
            f"  {name:40} {size:7,} {usual.seconds * 1000:7.1f} ms {large.seconds * 1000:7.0f} ms {times:6.1f} "
            f"{large.peak_mb:5.0f} MB {memory:6.1f}{'   FLAGGED' * (name in flagged)}",
            flush=True,
        )
    print(f"  flagged: {', '.join(flagged) or 'none'}")
