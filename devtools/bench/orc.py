"""Reading and writing ORC files, beside pyarrow, which is built on the same library."""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from devtools.bench.shells import Answer, Shell, race
from devtools.bench.workload import THREADS, Bench
from devtools.bench.writes import SOURCE
from devtools.toolchain import python_peers

NUMBERS = """
    SELECT n AS id, (hash(n, 1) % 1000)::INT AS quantity, hash(n, 2) % 1000000 / 100 AS weight,
    (hash(n, 3) % 1000000 / 100)::DECIMAL(12,2) AS price, DATE '2020-01-01' + (n // 5000)::INT AS day,
    if(n % 3 = 0, NULL, hash(n, 4) % 100000)::BIGINT AS customer FROM range({rows}) numbers (n)"""
TEXTS = """
    SELECT 'the status is ' || hash(n, 1) % 5 AS status, 'https://example.org/page/' || hash(n, 2) % 3000 AS page,
    'C' || hash(n, 3) % 200 AS country, 'agent number ' || hash(n, 4) % 500 AS agent FROM range({rows}) numbers (n)"""
NESTED = """
    SELECT n AS id, range((hash(n, 1) % 6)::INT) AS items,
    {{city: 'city ' || hash(n, 2) % 900, zip: n % 9999}} AS address,
    map(['a', 'b'], ['v' || n % 70, 'w' || n % 9]) AS extras FROM range({rows}) numbers (n)"""
SHAPES = {"events": SOURCE, "numbers": NUMBERS, "repeated texts": TEXTS, "nested": NESTED}
MOST_ROWS = 2_000_000


def timed(step: Callable[[], object]) -> Callable[[], Answer]:
    def run() -> Answer:
        began, cpu_began = time.perf_counter(), time.process_time()
        step()
        return Answer(time.perf_counter() - began, time.process_time() - cpu_began, [])

    return run


def compare_on(bench: Bench, shell: Shell, name: str, source: Path, codec: str) -> None:
    """Dipper counts each column's values, for which it decodes them all. pyarrow builds a table."""
    orc: Any = importlib.import_module("pyarrow.orc")
    parquet: Any = importlib.import_module("pyarrow.parquet")
    dataset: Any = importlib.import_module("pyarrow.dataset")
    theirs = source.with_suffix(f".{codec}.orc")

    def write() -> None:
        orc.write_table(parquet.read_table(source), theirs, compression=codec, dictionary_key_size_threshold=0.8)

    def write_own() -> Answer:
        shell.run("DROP TABLE IF EXISTS own PURGE")
        return shell.run(f"SET orc.compress={codec}; CREATE TABLE own STORED AS ORC AS SELECT * FROM '{source}'")

    print(race(f"{name}, {codec}: Parquet to ORC", write_own, timed(write), 1), flush=True)
    query = (
        "SELECT " + ", ".join(f"count({column})" for column in parquet.read_schema(source).names) + f" FROM '{theirs}'"
    )
    table = orc.read_table(theirs)
    if shell.run(query).rows != [[str(len(column) - column.null_count) for column in table.columns]]:
        raise SystemExit(f"dev: the answers differ for: {name}")
    readers = {
        "read_table": lambda: orc.read_table(theirs),
        "dataset": lambda: sum(map(len, dataset.dataset(theirs, format="orc").to_batches())),
    }
    races = [
        race(f"{name}, {codec}: read", lambda: shell.run(query), timed(each), bench.rounds) for each in readers.values()
    ]
    print(min(races, key=lambda each: each.peer.seconds), flush=True)


def orc_files(bench: Bench) -> None:
    sys.path.append(str(python_peers()))
    importlib.import_module("pyarrow").set_cpu_count(THREADS)
    rows = min(bench.records, MOST_ROWS)
    print(f"\nORC files of {rows:,} rows, against the faster of pyarrow's two readers, and its writer")
    with Shell.dipper(bench.home) as shell, Shell.duckdb() as duckdb:
        for index, (name, query) in enumerate(SHAPES.items()):
            source = bench.folder / f"shape{index}.parquet"
            duckdb.run(f"COPY ({query.format(rows=rows)}) TO '{source}'")
            for codec in ["snappy", "zlib", "zstd"] if name == "events" else ["snappy"]:
                compare_on(bench, shell, name, source, codec)
