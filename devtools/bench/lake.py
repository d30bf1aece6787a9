"""What a query costs in bytes and in calls, when its table lies in a store or in a metastore."""

import os
import subprocess
from collections import Counter

from devtools.bench.timing import compare, measure
from devtools.bench.workload import AGGREGATE, NAMES, Bench
from devtools.lake.hdfs import Hdfs
from devtools.lake.metastore import Metastore
from devtools.lake.proxy import HttpProxy, ThriftProxy
from devtools.lake.s3 import S3
from devtools.server import as_flags


def _through(proxy: HttpProxy, bench: Bench, statement: str, flags: list[str]) -> None:
    subprocess.run(bench.dipper(statement, *flags), env=os.environ | proxy.environment, check=True, capture_output=True)


def stores(bench: Bench) -> None:
    measure(bench.dipper(f"CREATE TABLE edits_here AS SELECT {NAMES} FROM {bench.events}"))
    with S3(bench.folder / "s3") as s3, Hdfs(bench.folder / "hdfs") as hdfs:
        flags = as_flags({**s3.settings, **hdfs.settings})
        tables = {"here": "edits_here", "S3": "edits_s3", "HDFS": "edits_hdfs"}
        for name, root in ("S3", s3.root), ("HDFS", hdfs.root):
            table = tables[name]
            script = f"""CREATE TABLE {table} STORED AS PARQUET LOCATION '{root}/edits' AS SELECT * FROM edits_here;
                         ANALYZE TABLE {table} COMPUTE STATISTICS NOSCAN; SHOW TBLPROPERTIES {table} ('totalSize')"""
            [line] = [line for line in measure(bench.dipper(script, *flags)).lines if line.startswith("totalSize")]
            size = int(line.split()[1])
            print(f"\nOne column from {size / 1e6:.0f} MB in {name}")
            for column in NAMES.split(", "):
                with HttpProxy() as proxy:
                    _through(proxy, bench, f"SELECT max({column}) FROM {table}", flags)
                print(f"  {column:28} {sum(proxy.sizes) / size:7.1%} of the bytes, in {len(proxy.requests)} requests")
        compare(
            "A sum by group",
            {name: bench.dipper(AGGREGATE.format(table), *flags) for name, table in tables.items()},
            bench.rounds,
        )


def metastore(bench: Bench) -> None:
    with S3(bench.folder / "bucket") as s3, Metastore(bench.folder / "metastore") as hive:
        queries = {}
        for count in 100, 10_000:
            folder = bench.folder / f"registered{count}"
            for key in range(count):
                (folder / f"k={key}").mkdir(parents=True)
            # The metastore has no client for S3, so only Dipper's own catalog can have the files there.
            for settings, location in (hive.settings, f"file:{folder}"), (s3.settings, f"{s3.root}/registered{count}"):
                partitions = " ".join(f"PARTITION (k = {key})" for key in range(count))
                script = bench.folder / "partitions.sql"
                script.write_text(f"""CREATE EXTERNAL TABLE r{count} (n INT) PARTITIONED BY (k INT) STORED AS PARQUET
                                      LOCATION '{location}'; ALTER TABLE r{count} ADD {partitions};
                                      INSERT INTO r{count} VALUES (1, 77)""")
                measure(bench.dipper(f"SOURCE {script}", *as_flags(settings)))
            query = f"SELECT n FROM r{count} WHERE k = 77"
            with ThriftProxy(hive.port) as calls, HttpProxy() as requests:
                measure(bench.dipper(query, f"--hiveconf=hive.metastore.uris={calls.uri}"))
                _through(requests, bench, query, as_flags(s3.settings))
            print(f"\nOne partition of {count:,}")
            print(f"  Hive's metastore: {dict(Counter(calls.calls))}, {calls.bytes_answered:,} bytes")
            print(f"  S3: {len(requests.requests)} requests", flush=True)
            queries[f"of {count:,}"] = bench.dipper(query, *as_flags(hive.settings))
        compare("A query for one partition, through Hive's metastore", queries, 3 * bench.rounds)
