"""Small commits and queries through a REST catalog, against PyIceberg. Neither program's start is counted.

Alone: python -m devtools.bench.iceberg_rest [STATEMENTS]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from devtools.bench.workload import Bench
from devtools.iceberg.rest import RestCatalog
from devtools.server import as_flags
from devtools.toolchain import python_iceberg, python_peers

STATEMENTS = 30
PYICEBERG = """
import sqlite3, statistics, sys, time, pyarrow
from pyiceberg.catalog.rest import RestCatalog
catalog, name, count = RestCatalog("peer", uri=sys.argv[1]), sys.argv[2], int(sys.argv[3])
rows = pyarrow.table({"n": [1]})
catalog.create_table(name, rows.schema)
for work in lambda table: table.append(rows), lambda table: table.scan().to_arrow():
    times = []
    for _ in range(count):
        began = time.perf_counter()
        work(catalog.load_table(name))
        times.append(time.perf_counter() - began)
    print(statistics.median(times))
"""


def _median_seconds(bench: Bench, catalog: RestCatalog, statement: str, count: int) -> float:
    command = bench.dipper(f"{statement};" * count, "--stats", *as_flags(catalog.settings()))
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return float(statistics.median(json.loads(line)["elapsed_ms"] for line in lines if line.startswith("{")) / 1000)


def rest_catalog(bench: Bench, count: int = STATEMENTS) -> None:
    environment = os.environ | {"PYTHONPATH": f"{python_iceberg()}:{python_peers()}"}
    with RestCatalog(bench.folder / "rest") as catalog:
        for space in "warming", "timed":
            table = f"rest.{space}.ours"
            _median_seconds(bench, catalog, f"CREATE DATABASE rest.{space}; CREATE TABLE {table} (n BIGINT)", 1)
            statements = (f"INSERT INTO {table} VALUES (1)", f"SELECT * FROM {table}")
            ours = [_median_seconds(bench, catalog, statement, count) for statement in statements]
            peer = [sys.executable, "-c", PYICEBERG, catalog.uri, f"{space}.theirs", str(count)]
            theirs = [float(line) for line in subprocess.check_output(peer, env=environment).split()]
    for title, own, other in zip(("adding one row", f"reading {count} small files"), ours, theirs, strict=True):
        print(f"\nA REST catalog: {title}")
        print(f"  {'PyIceberg':36} {other:7.3f} s\n  {'Dipper':36} {own:7.3f} s   speed {other / own:.1f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        rest_catalog(Bench(stack, Path(scratch), 0, 1, with_peers=True), *map(int, sys.argv[1:]))
