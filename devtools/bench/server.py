"""`dipper serve` under clients. devtools/clients/Load.java drives those of JDBC, and checks their answers."""

import random
import statistics
import subprocess
import time
from collections.abc import Callable

from confluent_kafka import Producer

from devtools.bench.timing import measure
from devtools.bench.workload import PARTITIONS, THREADS, Bench
from devtools.build import DIPPER
from devtools.clients import jdbc_command, python_driver
from devtools.server import Server

OFFSETS = 250_000


def _serve(bench: Bench) -> Server:
    return Server([DIPPER, "--home", bench.home, "--threads", str(THREADS)])


def _urls(running: Server) -> dict[str, str]:
    return {
        "Hive JDBC": f"jdbc:hive2://127.0.0.1:{running.port}/default",
        "Hive JDBC over HTTP": f"jdbc:hive2://127.0.0.1:{running.http_port}/;transportMode=http;httpPath=cliservice",
        "pgJDBC": f"jdbc:postgresql://127.0.0.1:{running.pg_port}/default",
    }


def _show_latency(name: str, count: int, median: float, slow: float) -> None:
    print(f"  {name:12} {count:>7} times   median {median:.2f} ms   99th percentile {slow:.2f} ms", flush=True)


def _drive(*arguments: object, each_minute: Callable[[], None] = lambda: None) -> dict[str, float]:
    """Prints the latencies, and returns their medians."""
    command = [*jdbc_command(["hive-4.1.0", "postgresql"], "Load", "-XX:+UseSerialGC"), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.returncode is None:
            try:
                output, _ = process.communicate(timeout=60)
            except subprocess.TimeoutExpired:
                each_minute()
    if process.returncode != 0:
        raise SystemExit("dev: a client failed")
    rows = [line.split("\t") for line in output.splitlines() if line.count("\t") == 3]
    for name, count, median, slow in rows:
        _show_latency(name, int(count), float(median), float(slow))
    return {name: float(median) for name, _, median, _ in rows}


def _drive_psycopg(rounds: int, running: Server) -> dict[str, float]:
    """Does as Load.java does on an idle server."""
    look_up = "SELECT `__offset`, {} FROM events WHERE `__partition` = %s AND `__offset` = %s"
    queries = {"SELECT 1": "SELECT 1"} | {f"look-up {columns}": look_up.format(columns) for columns in ("page", "*")}
    times: dict[str, list[float]] = {name: [] for name in queries}
    chance = random.Random(1)
    place = {"host": "127.0.0.1", "port": running.pg_port, "user": "ann", "dbname": "default"}
    with python_driver("psycopg").connect(**place, autocommit=True) as connection:
        for _ in range(2 * rounds):
            for name, query in queries.items():
                values = (chance.randrange(PARTITIONS), chance.randrange(OFFSETS // 10)) if "%" in query else None
                began = time.perf_counter()
                [row] = connection.execute(query, values, prepare=True).fetchall()
                times[name].append(1000 * (time.perf_counter() - began))
                if row[0] != (values[1] if values else 1):
                    raise SystemExit(f"dev: a wrong answer to {query}")
    medians = {name: statistics.median(each[rounds:]) for name, each in times.items()}
    for name, each in times.items():
        _show_latency(name, rounds, medians[name], sorted(each[rounds:])[rounds * 99 // 100])
    return medians


def _show_ratios(medians: dict[str, float]) -> None:
    for query in "look-up page", "look-up *":
        print(f"  a prepared {query} takes {medians[query] / medians['SELECT 1']:.2f} times as long as SELECT 1")


def server(bench: Bench) -> None:
    table = bench.events
    rounds = 1000 * bench.rounds  # The broker compiles its code only after some thousand requests.
    with _serve(bench) as running:
        print("\nAn idle server, through psycopg")
        _show_ratios(_drive_psycopg(rounds, running))
    for name in "Hive JDBC", "pgJDBC":
        with _serve(bench) as running:
            print(f"\nAn idle server, through {name}")
            _show_ratios(_drive("idle", rounds, _urls(running)[name]))
            print(f"All of {table}, with two pauses")
            _drive("fetch", bench.records, _urls(running)[name])
            print(f"  the server's peak was {running.peak_bytes() / 2**20:.0f} MB")


def load_counted(bench: Bench) -> None:
    """Makes the table `counted`, in which each record has n = partition * OFFSETS + offset."""
    if bench.holds("counted"):
        return
    bench.kafka.create_topic("counted", PARTITIONS)
    measure(bench.dipper(bench.kafka.table("counted", "n BIGINT")))
    producer = Producer(
        {"bootstrap.servers": bench.kafka.servers, "compression.type": "lz4", "queue.buffering.max.messages": OFFSETS}
    )
    for partition in range(PARTITIONS):
        for n in range(partition * OFFSETS, (partition + 1) * OFFSETS):
            producer.produce("counted", f'{{"n":{n},"text":"record {n:x}"}}', partition=partition)
        producer.flush()


def crowd(bench: Bench) -> None:
    """It runs for two minutes a round."""
    load_counted(bench)
    with _serve(bench) as running:

        def show_use() -> None:
            now = running.metrics()
            megabytes, descriptors = now["process_resident_memory_bytes"] / 2**20, now["process_open_fds"]
            print(f"  {megabytes:.0f} MB, {descriptors:.0f} descriptors", flush=True)

        print(f"\n100 clients for {2 * bench.rounds} minutes, and what the server holds after each")
        _drive("crowd", 120 * bench.rounds, *_urls(running).values(), each_minute=show_use)
