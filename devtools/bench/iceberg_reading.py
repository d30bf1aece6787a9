"""Reading Iceberg: a scan against the same files as a folder table, and planning against PyIceberg."""

import json
import os
import statistics
import struct
import subprocess
import sys
from pathlib import Path

from devtools.bench.timing import compare, measure
from devtools.bench.workload import Bench, numbers
from devtools.iceberg.spec_table import SpecTable, by_id, column
from devtools.toolchain import python_iceberg, python_peers

FILES = 100_000
MANIFESTS = 100
PARTITIONS = 1000
QUERIES = {
    "a sum by country": "SELECT country, sum(added) FROM {} GROUP BY country",
    "a search of text": "SELECT count(*), max(ts) FROM {} WHERE page LIKE '%77%' AND added > 10",
}
PYICEBERG = """
import sqlite3, sys, time
from pyiceberg.table import StaticTable
for _ in range(2):
    began = time.perf_counter()
    files = len(list(StaticTable.from_metadata(sys.argv[1]).scan("c1 = 7").plan_files()))
print(files, time.perf_counter() - began)
"""


def _external(name: str, metadata_location: str) -> str:
    return f"CREATE EXTERNAL TABLE {name} STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{metadata_location}')"


def scan(bench: Bench) -> None:
    rows = f"""SELECT n id, from_utc_timestamp(n * 10, 'UTC') ts, concat('page ', hash(n) % 100000) page,
               concat('c', n % 40) country, CAST(n % 1000 AS INT) added FROM {numbers(bench.records)}"""
    data = bench.folder / "scanned" / "data"
    columns = "id BIGINT, ts TIMESTAMP, page STRING, country STRING, added INT"
    measure(
        bench.dipper(f"""SET dipper.file.bytes=16000000;
        CREATE TABLE in_iceberg ({columns}) STORED BY ICEBERG LOCATION '{data.parent}'
          TBLPROPERTIES ('write.target-file-size-bytes'='16000000');
        INSERT INTO in_iceberg {rows};
        CREATE EXTERNAL TABLE in_folder ({columns}) STORED AS PARQUET LOCATION '{data}'""")
    )
    for title, query in QUERIES.items():
        commands = {name: bench.dipper(query.format(name)) for name in ("in_folder", "in_iceberg")}
        compare(f"Iceberg, {bench.records:,} rows: {title}", commands, bench.rounds)


def _planned_table(folder: Path, files: int, is_clustered: bool) -> str:
    """Each file has the metrics of 10 columns. The files themselves do not exist."""
    table = SpecTable(folder, [column(n, f"c{n}", "int") for n in range(1, 11)], partitioned_by=1)
    counts, nulls = by_id(dict.fromkeys(range(1, 11), 1000)), by_id(dict.fromkeys(range(1, 11), 0))
    for first in range(0, files, files // MANIFESTS):
        entries = []
        for number in range(first, first + files // MANIFESTS):
            part = number * PARTITIONS // files if is_clustered else number % PARTITIONS
            bounds = by_id({1: struct.pack("<i", part)} | {n: struct.pack("<i", number * n) for n in range(2, 11)})
            metrics = {
                "value_counts": counts,
                "null_value_counts": nulls,
                "lower_bounds": bounds,
                "upper_bounds": bounds,
            }
            entries.append(
                table.entry(table.new_file("data/.parquet")[1], 1000, 9999, partition={"part": part}, **metrics)
            )
        table.add_manifest(entries)
    return table.commit()


def planning(bench: Bench, files: int = FILES) -> None:
    """Both programs have started, and have planned once. Dipper's time is that of a whole EXPLAIN."""
    for title, is_clustered in ("in every manifest", False), ("in one manifest", True):
        name = f"planned{int(is_clustered)}"
        location = _planned_table(bench.folder / name, files, is_clustered)
        measure(bench.dipper(_external(name, location)))
        explain = f"EXPLAIN SELECT * FROM {name} WHERE c1 = 7;" * (bench.rounds + 1)
        done = subprocess.run(bench.dipper(explain, "--stats"), capture_output=True, text=True, check=True)
        times = [json.loads(line)["elapsed_ms"] / 1000 for line in done.stderr.splitlines() if line.startswith("{")]
        paths = {"PYTHONPATH": f"{python_iceberg()}:{python_peers()}"}
        answer = subprocess.check_output([sys.executable, "-c", PYICEBERG, location], env=os.environ | paths, text=True)
        found, theirs = map(float, answer.split())
        if f"files: {found:.0f}," not in done.stdout:
            raise SystemExit("dev: Dipper and PyIceberg plan different files")
        ours = statistics.median(times[1:])
        print(f"\nIceberg: planning a partition that lies {title}, among {files:,} files")
        print(
            f"  {'PyIceberg':36} {theirs:7.3f} s\n  {'Dipper':36} {ours:7.3f} s   speed {theirs / ours:.1f}", flush=True
        )
