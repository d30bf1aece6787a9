"""Times every function in the registry, beside DuckDB's nearest where there is one."""

import subprocess
from functools import partial

from devtools.bench.calls import Call, calls
from devtools.bench.peers import duckdb
from devtools.bench.sales import sales
from devtools.bench.shells import Answer, Race, Shell, median_of, race
from devtools.bench.workload import Bench

SLOWEST = 10
TOTALS = {
    "array": ("max(size(v))", "max(len(v))"),
    "map": ("max(size(v))", "max(cardinality(v))"),
    "struct": ("count(v)", "count(v)"),
    "uniontype": ("count(v)", "count(v)"),
    "void": ("count(v)", "count(v)"),
}


def _queries(call: Call, own: Shell) -> tuple[str, str]:
    """Dipper's and DuckDB's. Each needs every value, whereas statistics could answer a count."""
    over = " OVER (PARTITION BY qty ORDER BY id)" if call.family == "Windows" else ""
    groups = "GROUP BY qty" if call.family == "Aggregates" else ""
    query = f"SELECT {{}} FROM (SELECT {{}}{over} AS v FROM sales {groups}) q"
    if call.gives_rows:
        return f"SELECT count(*) FROM sales LATERAL VIEW {call.own} e", query.format("count(v)", call.peer)
    [[kind]] = own.run(query.format("typeof(v)", call.own) + " LIMIT 1").rows
    own_total, peer_total = TOTALS.get(kind.split("<")[0], ("max(v) IS NULL", "max(v) IS NULL"))
    return query.format(own_total, call.own), query.format(peer_total, call.peer)


def _accepts(query: str, bench: Bench, rows: int) -> bool:
    view = f"CREATE VIEW sales AS FROM '{bench.folder}/sales{rows}/rows.parquet'"
    return subprocess.run(duckdb(f"{view}; {query}"), check=False, capture_output=True).returncode == 0


def functions(bench: Bench) -> None:
    rows = bench.records // 10
    print(f"\nEvery function on {rows:,} Parquet rows", flush=True)
    races: list[Race] = []
    alone: dict[str, Answer] = {}
    with sales(bench, rows) as (own, peer):
        for call in calls():
            name = call.own.replace("`", "")
            query, nearest = _queries(call, own)
            run = partial(own.run, query)
            if _accepts(nearest, bench, rows):
                races.append(race(name, run, partial(peer.run, nearest), bench.rounds))
                print(races[-1], flush=True)
            else:
                alone[name] = median_of([run() for _ in range(bench.rounds)])
                print(f"  {name:44} {alone[name].seconds * 1e3:8.1f} ms", flush=True)
    print(f"\nThe slowest against DuckDB, of {len(races)}")
    print(*sorted(races, key=lambda each: each.speed)[:SLOWEST], sep="\n")
    times = alone | {each.name: each.own for each in races}
    print(f"\nThe longest, of {len(times)}")
    for name in sorted(times, key=lambda name: -times[name].seconds)[:SLOWEST]:
        print(f"  {name:44} {times[name].cpu_seconds / rows * 1e9:8.0f} ns of CPU time for a row")
