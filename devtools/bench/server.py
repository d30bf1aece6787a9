"""`dipper serve` under JDBC clients. devtools/clients/Load.java drives them, and checks their answers."""

import subprocess
from collections.abc import Callable

from confluent_kafka import Producer

from devtools.bench.timing import measure
from devtools.bench.workload import PARTITIONS, THREADS, Bench
from devtools.build import DIPPER
from devtools.clients import jdbc_command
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
        print(f"  {name:12} {count:>7} times   median {median} ms   99th percentile {slow} ms", flush=True)
    return {name: float(median) for name, _, median, _ in rows}


def server(bench: Bench) -> None:
    table = bench.events
    for name in "Hive JDBC", "pgJDBC":
        with _serve(bench) as running:
            print(f"\nAn idle server, through {name}")
            medians = _drive("idle", 200 * bench.rounds, _urls(running)[name])
            for query in "look-up page", "look-up *":
                print(f"  {query} takes {medians[query] / medians['SELECT 1']:.2f} times as long")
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
