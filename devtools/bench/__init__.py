"""The benchmark. docs/performance.md has its method."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from devtools.bench import pipes, tables, topics
from devtools.bench.workload import Bench
from devtools.build import build

PARTS = {
    "scan": topics.scan,
    "formats": topics.formats,
    "copy": topics.copy,
    "parquet": tables.parquet,
    "partitions": tables.partitions,
    "pipe": pipes.pipe,
    "dimension": pipes.dimension,
    "follow": pipes.follow,
}


def run(parts: list[str], records: int, rounds: int) -> None:
    build("release", "dipper", "bench_load", "bench_baseline")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        bench = Bench(stack, Path(folder), records, rounds)
        for part in parts:
            PARTS[part](bench)
