"""Dipper on a standalone Spark cluster, against Spark's own Kafka source on that cluster."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from devtools.bench.peers import spark_connector
from devtools.bench.spark_query import read_fields
from devtools.bench.workload import AGGREGATE, THREADS, Bench
from devtools.build import DIPPER, wheel
from devtools.server import as_flags
from devtools.spark import Standalone, descendants
from devtools.toolchain import python_peers

Ask = Callable[[str], list[str]]
WARM_UP = 3
SELF_JOIN = "SELECT count(*), sum(a.added - b.deleted) FROM events a JOIN events b ON a.event_id = b.event_id"
GROUPS = "SELECT event_id, count(*) n, sum(added) s FROM events GROUP BY event_id"


@contextmanager
def warm_spark(bench: Bench, spark: Standalone) -> Iterator[Ask]:
    """The view `spark_source` has two of the workload's fields, and `dipper_source` all of them."""
    packages = bench.folder / "packages"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", packages, wheel()], check=True)
    sys.path += [str(packages), str(python_peers())]
    path = os.pathsep.join(sys.path[-2:])
    os.environ |= spark.environment | {"PYSPARK_PYTHON": sys.executable, "PYTHONPATH": path}
    settings = spark.settings | {
        "spark.executorEnv.PYTHONPATH": path,
        "spark.jars": spark_connector(),
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": str(THREADS),
        "spark.sql.warehouse.dir": str(bench.folder / "warehouse"),
        "spark.ui.showConsoleProgress": "false",
    }
    with importlib.import_module("pyspark.sql").SparkSession.builder.config(map=settings).getOrCreate() as session:
        read_fields(session, bench.kafka.servers, bench.events).createTempView("spark_source")
        importlib.import_module("dipper.spark").register(session)
        session.read.format("dipper").option("home", str(bench.home)).load(bench.events).createTempView("dipper_source")
        yield lambda query: sorted("\t".join(map(str, row)) + "\n" for row in session.sql(query).collect())


@contextmanager
def warm_dipper(bench: Bench, settings: dict[str, str], *flags: str) -> Iterator[tuple[Ask, int]]:
    """Gives the process's id too."""
    command = [str(DIPPER), "--home", str(bench.home), "--threads", str(THREADS), "--showHeader=false", *flags]
    command += as_flags(settings)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(query: str) -> list[str]:
            print(f"{query}; SET dipper.follow;", file=process.stdin, flush=True)
            return sorted(takewhile(lambda line: not line.startswith("dipper.follow"), process.stdout or ()))

        yield ask, process.pid


def timed(ask: Ask, query: str) -> tuple[float, list[str]]:
    began = time.perf_counter()
    rows = ask(query)
    return time.perf_counter() - began, rows


def peaks(process: int) -> dict[str, int]:
    """In MB, of a process and those below it."""
    found = {}
    for each in (process, *descendants(process)):
        status = dict(line.split(":", 1) for line in Path(f"/proc/{each}/status").read_text().splitlines())
        found[status["Name"].strip()] = int(status["VmHWM"].split()[0]) // 1024
    return found


def on_spark(spark: Standalone) -> dict[str, str]:
    os.environ |= spark.environment
    return spark.settings | {"hive.execution.engine": "spark"}


def cluster(bench: Bench) -> None:
    """Each application has an executor of one core on each worker."""
    query = AGGREGATE.format(bench.events)
    with (
        Standalone(THREADS, applications=2) as spark,
        warm_spark(bench, spark) as session,
        warm_dipper(bench, on_spark(spark)) as (engine, _),
        warm_dipper(bench, {}) as (local, _),
    ):
        ways = {
            "Spark's Kafka source": (session, AGGREGATE.format("spark_source")),
            "hive.execution.engine=spark": (engine, query),
            "Dipper's data source": (session, AGGREGATE.format("dipper_source")),
            "the local engine": (local, query),
            "one record, on Spark": (engine, "SELECT 1 FROM events WHERE `__partition` = 0 AND `__offset` = 0"),
        }
        rounds = [[timed(*way) for way in ways.values()] for _ in range(WARM_UP + bench.rounds)][WARM_UP:]
    if any(rows != rounds[0][0][1] or not rows for each in rounds for _, rows in each[:-1]):
        raise SystemExit("dev: the answers differ on Spark")
    print("\nSum by group on a warm cluster")
    for index, name in enumerate(ways):
        seconds = statistics.median(each[index][0] for each in rounds)
        ratios = [each[0][0] / each[index][0] for each in rounds]
        speed = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"  {name:36} {seconds:7.3f} s   speed {speed}", flush=True)


def shuffles(bench: Bench) -> None:
    """Dipper and Spark's driver each get 500 MB."""
    queries = {
        "a group for each record, counted": f"SELECT count(*), sum(n), sum(s) FROM ({GROUPS}) g",
        "the same, all fetched": GROUPS,
        "a self-join": SELF_JOIN,
    }
    bench.events  # noqa: B018
    with (
        Standalone(THREADS) as spark,
        warm_dipper(bench, on_spark(spark) | {"spark.driver.memory": "500m"}, "--memory-limit=500MB") as (engine, pid),
        warm_dipper(bench, {}) as (local, _),
    ):
        engine(AGGREGATE.format("events"))
        print("\nShuffles with a driver of 500 MB")
        for name, query in queries.items():
            (seconds, rows), (local_seconds, expected) = timed(engine, query), timed(local, query)
            if rows != expected or not rows:
                raise SystemExit(f"dev: the answers differ on Spark for: {name}")
            print(f"  {name:36} {seconds:7.3f} s   locally {local_seconds:.3f} s   {len(rows):,} rows", flush=True)
        print(f"  peaks of the driver's processes, in MB: {json.dumps(peaks(pid))}")
