"""Aggregate and window functions against DuckDB's nearest, with no groups, few groups and many."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from devtools.bench.shells import Shell, race
from devtools.bench.workload import Bench

COLUMNS = (
    "id BIGINT, few INT, many BIGINT, n BIGINT, qty INT, x DOUBLE, y DOUBLE, price DECIMAL(12,2), tag STRING, s STRING"
)
GROUPS = {"no groups": "", "few groups": "GROUP BY few", "many groups": "GROUP BY many"}

# Each call, and DuckDB's spelling if that differs.
AGGREGATES = {
    "size(collect_set(n))": "len(list(DISTINCT n))",
    "size(collect_set(s))": "len(list(DISTINCT s))",
    "size(collect_set(tag))": "len(list(DISTINCT tag))",
    "size(collect_set(struct(qty, tag)))": "len(list(DISTINCT row(qty, tag)))",
    "size(collect_list(n))": "len(list(n))",
    "size(collect_list(s))": "len(list(s))",
    "size(collect_list(struct(qty, tag)))": "len(list(row(qty, tag)))",
    "approx_distinct(n)": "approx_count_distinct(n)",
    "approx_distinct(s)": "approx_count_distinct(s)",
    "count(DISTINCT n)": "",
    "count(DISTINCT s)": "",
    "count(DISTINCT tag)": "",
    "percentile(qty, 0.5)": "quantile_cont(qty, 0.5)",
    "percentile(x, 0.5)": "quantile_cont(x, 0.5)",
    "percentile_disc(x, 0.9)": "quantile_disc(x, 0.9)",
    "percentile_approx(x, 0.5)": "approx_quantile(x, 0.5)",
    "size(histogram_numeric(x, 20))": "len(approx_quantile(x, [0.25, 0.5, 0.75]))",
    "sum(qty)": "",
    "sum(price)": "",
    "sum(price * qty * (1 - 0.05))": "",
    "sum(x)": "",
    "avg(qty)": "",
    "avg(price)": "",
    "avg(x)": "",
    "stddev_samp(x)": "",
    "corr(y, x)": "",
    "covar_pop(y, x)": "",
    "regr_slope(y, x)": "",
    "regr_avgx(y, x)": "",
    "max(n)": "",
    "min(s)": "",
    "max(struct(n, tag)).col1": "max(row(n, tag))[1]",
}
ORDER = "PARTITION BY few ORDER BY id"
RUNNING = f"{ORDER} ROWS UNBOUNDED PRECEDING"
MOVING = f"{ORDER} ROWS 9 PRECEDING"
WINDOWS = {
    f"rank() OVER ({ORDER})": "",
    f"ntile(4) OVER ({ORDER})": "",
    f"lag(x) OVER ({ORDER})": "",
    f"first_value(x) OVER ({ORDER})": "",
    f"sum(qty) OVER ({ORDER})": "",
    f"sum(price) OVER ({RUNNING})": "",
    "sum(x) OVER (PARTITION BY many)": "",
    f"avg(x) OVER ({MOVING})": "",
    f"avg(price) OVER ({MOVING})": "",
    f"max(x) OVER ({MOVING})": "",
    f"stddev_samp(x) OVER ({MOVING})": "",
    f"corr(y, x) OVER ({RUNNING})": "",
    f"count(DISTINCT n) OVER ({ORDER})": "",
    f"percentile(x, 0.5) OVER ({MOVING})": f"quantile_cont(x, 0.5) OVER ({MOVING})",
    f"percentile(x, 0.5) OVER ({RUNNING})": f"quantile_cont(x, 0.5) OVER ({RUNNING})",
    f"size(collect_list(n) OVER ({MOVING}))": f"len(list(n) OVER ({MOVING}))",
    f"size(collect_set(qty % 10) OVER ({RUNNING}))": f"len(list(DISTINCT qty % 10) OVER ({RUNNING}))",
    f"size(collect_set(tag) OVER ({MOVING}))": f"len(list(DISTINCT tag) OVER ({MOVING}))",
}


def make_table(own: Shell, peer: Shell, folder: Path, rows: int) -> None:
    """A third as many groups as rows, and about as many numbers and texts as rows."""
    values = f"""SELECT i AS id, (hash(i, 1) % 16)::INT AS few, (hash(i, 2) % {rows // 3})::BIGINT AS many,
                 (hash(i, 3) % {rows})::BIGINT * 7919 AS n, (hash(i, 4) % 100)::INT AS qty,
                 hash(i, 5) % 10000019 / 64 AS x, hash(i, 6) % 1000003 / 8 AS y,
                 (hash(i, 7) % 1000000 / 100)::DECIMAL(12,2) AS price,
                 'tag' || hash(i, 8) % 50 AS tag, 'customer-' || hash(i, 9) % {rows} AS s FROM range({rows}) r (i)"""
    folder.mkdir()
    peer.run(f"COPY ({values}) TO '{folder}/rows.parquet'; CREATE VIEW facts AS FROM '{folder}/rows.parquet'")
    own.run(f"CREATE EXTERNAL TABLE facts ({COLUMNS}) STORED AS PARQUET LOCATION '{folder}'")


def queries() -> Iterator[tuple[str, str, str]]:
    """The name of each query, its text for Dipper, and its text for DuckDB."""
    query = "SELECT max(v) FROM (SELECT {} AS v FROM facts {}) q"
    for own, peer in AGGREGATES.items():
        for name, groups in GROUPS.items():
            # For each of many groups, DuckDB's sketch takes a hundred times as long as its exact quantile.
            nearest = peer.replace("approx_quantile", "quantile_cont") if name == "many groups" else peer
            yield f"{own}, {name}", query.format(own, groups), query.format(nearest or own, groups)
    for own, peer in WINDOWS.items():
        yield own, query.format(own, ""), query.format(peer or own, "")


def aggregates(bench: Bench) -> None:
    print(f"\nAggregate and window functions on {bench.records:,} Parquet rows", flush=True)
    with Shell.dipper(bench.home) as own, Shell.duckdb() as peer:
        make_table(own, peer, bench.folder / "facts", bench.records)
        races = []
        for name, own_sql, peer_sql in queries():
            races.append(race(name, partial(own.run, own_sql), partial(peer.run, peer_sql), bench.rounds))
            print(races[-1], flush=True)
    print(f"  Geometric mean of the speeds: {statistics.geometric_mean(each.speed for each in races):.2f}")
