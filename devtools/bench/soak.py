"""A server with a memory limit, under healthy clients, troublemakers, a hung broker and a hung metastore."""

import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from devtools.bench.server import OFFSETS, load_counted
from devtools.bench.statements import TABLE
from devtools.bench.timing import measure
from devtools.bench.workload import PARTITIONS, THREADS, Bench, numbers
from devtools.build import DIPPER
from devtools.clients import python_driver
from devtools.server import Server

HEALTHY = 150
MINUTES_A_ROUND = 4
SUMMED = 20_000


@dataclass
class Client:
    """Acts about once a second, and checks each answer. Most of its statements are look-ups."""

    number: int
    written: int = 0
    look_up_seconds: list[float] = field(default_factory=list)

    def run(self, port: int, until: float) -> None:
        chance = random.Random(self.number)
        place = {"host": "127.0.0.1", "port": port, "user": "bea", "dbname": "default"}
        with python_driver("psycopg").connect(**place, autocommit=True, prepare_threshold=None) as connection:
            while time.monotonic() < until:
                time.sleep(chance.uniform(0, 2))
                partition, offset = chance.randrange(PARTITIONS), chance.randrange(OFFSETS - SUMMED)
                n, where = (
                    partition * OFFSETS + offset,
                    f"FROM counted WHERE `__partition` = {partition} AND `__offset`",
                )
                kind = chance.random()
                if kind < 0.002:
                    connection.execute(f"INSERT INTO written VALUES ({self.number}, 1)")
                    self.written += 1
                    query, expected = f"SELECT count(*) FROM written WHERE client = {self.number}", self.written
                elif kind < 0.05:
                    query = f"SELECT sum(n) {where} BETWEEN {offset} AND {offset + SUMMED - 1}"
                    expected = sum(range(n, n + SUMMED))
                else:
                    query, expected = f"SELECT n {where} = {offset}", n
                began = time.perf_counter()
                if connection.execute(query).fetchall() != [(expected,)]:
                    raise SystemExit(f"dev: a wrong answer to {query}")
                if kind >= 0.05:
                    self.look_up_seconds.append(time.perf_counter() - began)


def _run_clients(server: Server, clients: list[Client], minutes: float) -> float:
    """Prints the server's memory each minute, and returns the look-ups' 99th percentile in milliseconds."""
    until = time.monotonic() + 60 * minutes
    with ThreadPoolExecutor(len(clients)) as pool:
        runs = [pool.submit(client.run, server.pg_port, until) for client in clients]
        while time.monotonic() < until - 1:
            samples = []
            for _ in range(min(60, round(until - time.monotonic()))):
                time.sleep(1)
                samples.append(server.metrics())
            sizes = [sample["process_resident_memory_bytes"] / 2**20 for sample in samples]
            print(
                f"  median {statistics.median(sizes):4.0f} MB, most {max(sizes):4.0f} MB, "
                f"{samples[-1]['process_open_fds']:.0f} descriptors",
                flush=True,
            )
        for run in runs:
            run.result()
    times = sorted(1000 * seconds for client in clients for seconds in client.look_up_seconds)
    for client in clients:
        client.look_up_seconds.clear()
    slow = times[len(times) * 99 // 100]
    print(f"  {len(times):,} look-ups: median {statistics.median(times):.1f} ms, 99th percentile {slow:.1f} ms")
    return slow


def soak(bench: Bench) -> None:
    load_counted(bench)
    # The kernel completes connections to this port, and nothing ever answers them.
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as silent, tempfile.TemporaryFile("w+") as outcomes:
        silent_port = silent.getsockname()[1]
        hung = bench.kafka.table("hung", "n BIGINT", properties={"kafka.bootstrap.servers": f"127.0.0.1:{silent_port}"})
        wide = f"CREATE TABLE wide AS SELECT n, repeat(md5(string(n)), 32) text FROM {numbers(1_000_000)}"
        measure(bench.dipper(f"{TABLE}; {hung}; {wide}; CREATE TABLE written (client INT, n BIGINT)"))
        clients = [Client(number) for number in range(HEALTHY)]
        command = [str(DIPPER), f"--home={bench.home}", f"--threads={THREADS}", "--memory-limit=1GB"]
        with Server(command, {"hive.users.in.admin.role": "ann"}) as server:
            print(f"\n{HEALTHY} healthy clients alone, after a warm-up")
            _run_clients(server, clients, 0.5)
            alone = _run_clients(server, clients, 0.4 * bench.rounds)
            print(f"With troublemakers, for {MINUTES_A_ROUND * bench.rounds} minutes")
            ports = map(str, (server.port, server.pg_port, server.web_port, silent_port))
            with subprocess.Popen(
                [sys.executable, "-m", "devtools.bench.troublemakers", *ports], stdout=outcomes
            ) as them:
                try:
                    troubled = _run_clients(server, clients, MINUTES_A_ROUND * bench.rounds)
                finally:
                    them.terminate()
            print(f"  that is {troubled / alone:.1f} times as long; the peak was {server.peak_bytes() / 2**20:.0f} MB")
        outcomes.seek(0)
        counts = Counter(outcomes.read().splitlines())
    for outcome, count in sorted(counts.items()):
        print(f"  {count:5} {outcome}")
    if any("WRONG" in outcome for outcome in counts):
        raise SystemExit("dev: a troublemaker got a wrong answer")
