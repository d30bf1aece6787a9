"""The benchmark. docs/performance.md has its method."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from devtools.bench import (
    aggregates,
    avro,
    cluster,
    debezium,
    doors,
    everyday,
    functions,
    growth,
    iceberg_pipes,
    iceberg_reading,
    iceberg_rest,
    iceberg_tables,
    iceberg_writes,
    lake,
    orc,
    paths,
    pipes,
    policies,
    release,
    search,
    server,
    shapes,
    soak,
    tables,
    times,
    topics,
    tpcds,
    writes,
)
from devtools.bench.workload import Bench
from devtools.build import build

PARTS = {
    "shapes": shapes.real_shapes,
    "nested": shapes.nested_formats,
    "wrapper": debezium.wrapper,
    "following": debezium.following,
    "search": search.search,
    "batches": search.batches,
    "scale": search.scale,
    "scan": topics.scan,
    "secured": topics.secured,
    "formats": topics.formats,
    "copy": topics.copy,
    "parquet": tables.parquet,
    "orc": orc.orc_files,
    "avro": avro.avro,
    "everyday": everyday.everyday,
    "paths": paths.paths,
    "functions": functions.functions,
    "times": times.times,
    "aggregates": aggregates.aggregates,
    "tpcds": tpcds.tpcds,
    "doors": doors.doors,
    "writes": writes.writes,
    "iceberg-writes": iceberg_writes.iceberg_writes,
    "partitions": tables.partitions,
    "iceberg-tables": iceberg_tables.iceberg_tables,
    "stores": lake.stores,
    "metastore": lake.metastore,
    "iceberg-scan": iceberg_reading.scan,
    "iceberg-planning": iceberg_reading.planning,
    "iceberg-rest": iceberg_rest.rest_catalog,
    "iceberg-pipe": iceberg_pipes.pipe,
    "iceberg-steps": iceberg_pipes.steps,
    "pipe": pipes.pipe,
    "dimension": pipes.dimension,
    "follow": pipes.follow,
    "server": server.server,
    "crowd": server.crowd,
    "growth": growth.growth,
    "soak": soak.soak,
    "policies": policies.policies,
    "release": release.release,
    "console": release.console,
    # These come last, since this process grows in them, and a program's peak counts from that of its parent.
    "cluster": cluster.cluster,
    "shuffles": cluster.shuffles,
}


def run(parts: list[str], records: int, rounds: int, with_peers: bool) -> None:
    build("release", "dipper", "libdipper", "bench_load", "bench_baseline", "bench_limit")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        bench = Bench(stack, Path(folder), records, rounds, with_peers)
        for part in parts:
            PARTS[part](bench)
