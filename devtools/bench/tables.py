"""Parquet scans against DuckDB's own shell, and tables of many partitions."""

import statistics

from devtools.bench.peers import duckdb
from devtools.bench.timing import compare, measure, report
from devtools.bench.workload import Bench, numbers

QUERIES = (
    "SELECT country, count(*), sum(added), max(delta) FROM {} GROUP BY country",
    "SELECT day, count(DISTINCT page) FROM {} WHERE added < 500 AND country <> 'C3' GROUP BY day",
)


def parquet(bench: Bench) -> None:
    rows, folder = 10 * bench.records, bench.folder / "edits"
    print(f"\nWriting {rows:,} Parquet rows", flush=True)
    values = f"""SELECT n AS id, 'C' || hash(n, 1) % 16 AS country, 'Article_' || hash(n, 2) % 100000 AS page,
                 (hash(n, 3) % 5000)::INT AS added, hash(n, 4) % 4000 / 4 AS delta, n * 10 // {rows} AS day
                 FROM range({rows}) numbers (n)"""
    measure(duckdb(f"COPY ({values}) TO '{folder}' (FORMAT parquet, PARTITION_BY (day))"))
    declare = f"""CREATE EXTERNAL TABLE edits (id BIGINT, country STRING, page STRING, added INT, delta DOUBLE)
                  PARTITIONED BY (day BIGINT) STORED AS PARQUET LOCATION '{folder}'; MSCK REPAIR TABLE edits"""
    measure(bench.dipper(declare))
    for query in QUERIES:
        own = query.format("edits")
        compare(
            own, {"duckdb": duckdb(query.format(f"'{folder}/*/*.parquet'")), "dipper": bench.dipper(own)}, bench.rounds
        )


def partitions(bench: Bench) -> None:
    queries = {}
    for count in 1_000, 10_000:
        print(f"\n{count:,} partitions", flush=True)
        name, folder = f"p{count}", bench.folder / f"p{count}"
        declare = f"""DROP TABLE IF EXISTS {name}; CREATE EXTERNAL TABLE {name} (id BIGINT, text STRING)
                      PARTITIONED BY (k INT) STORED AS PARQUET LOCATION '{folder}'"""
        write = f"""{declare}; SET hive.exec.max.dynamic.partitions={count};
                    INSERT INTO {name} SELECT n, concat('text ', n), n % {count} FROM {numbers(2 * bench.records)}"""
        report(f"writing {2 * bench.records:,} rows", measure(bench.dipper(write, "--memory-limit=1GB")))
        repairs = []
        for _ in range(bench.rounds):
            measure(bench.dipper(declare))
            repairs.append(measure(bench.dipper(f"MSCK REPAIR TABLE {name}")).seconds)
        print(f"  {'MSCK REPAIR':28} {statistics.median(repairs):7.3f} s")
        queries[f"of {count:,}"] = bench.dipper(f"SELECT min(id) FROM {name} WHERE k = 777")
    compare("A query for one partition", queries, 3 * bench.rounds)
