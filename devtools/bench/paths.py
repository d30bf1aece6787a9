"""Files in FROM and binary output, against DuckDB's shell. The large files have a fifth of --records rows."""

import gzip
import shutil
from functools import partial
from pathlib import Path

from devtools.bench.peers import duckdb
from devtools.bench.shells import Shell, race, same_rows
from devtools.bench.timing import compare, measure
from devtools.bench.workload import Bench

SMALL_ROWS = 1000
VALUES = """n AS id, 'customer ' || hash(n, 1) % 50000 AS name, ['NO', 'PE', 'PL', 'JP'][1 + n % 4] AS country,
    (hash(n, 2) % 100)::INT AS quantity, hash(n, 3) % 1000000 / 100 AS price,
    DATE '2020-01-01' + (hash(n, 4) % 3000)::INT AS added, make_timestamp(1700000000000000 + n * 1000000) AS seen"""
QUERIES = {
    "two columns": "SELECT country, sum(price) FROM '{}' GROUP BY country ORDER BY country",
    "every column": "SELECT max(id), max(name), max(country), sum(quantity), sum(price), max(added), max(seen) "
    "FROM '{}'",
}


def write_files(folder: Path, rows: int) -> list[str]:
    folder.mkdir()
    options = {
        "rows.csv": "FORMAT csv",
        "quoted.csv": "FORMAT csv, FORCE_QUOTE *",
        "rows.json": "FORMAT json",
        "rows.parquet": "FORMAT parquet",
        "parts": "FORMAT parquet, PARTITION_BY quantity",
    }
    copies = "; ".join(f"COPY t TO '{folder / name}' ({each})" for name, each in options.items())
    measure(duckdb(f"CREATE TABLE t AS SELECT {VALUES} FROM range({rows}) r(n); {copies}"))
    with (folder / "rows.csv").open("rb") as plain, gzip.open(folder / "rows.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    return [*list(options)[:-1], "rows.csv.gz", "parts/*/*.parquet"]


def paths(bench: Bench) -> None:
    with Shell.dipper(bench.home) as own, Shell.duckdb() as peer:
        for rows in (SMALL_ROWS, bench.records // 5):
            folder = bench.folder / f"paths{rows}"
            print(f"Files in FROM, {rows} rows, in running shells")
            for name in write_files(folder, rows):
                for title, query in QUERIES.items():
                    sql = query.format(folder / name)
                    result = race(f"{name}, {title}", partial(own.run, sql), partial(peer.run, sql), bench.rounds)
                    assert same_rows(result.own.rows, result.peer.rows), result
                    print(result, flush=True)
    small = f"SELECT count(*) FROM '{bench.folder}/paths{SMALL_ROWS}/rows.csv'"
    compare("A small CSV file, whole process", {"DuckDB": duckdb(small), "Dipper": bench.dipper(small)}, bench.rounds)
    query = f"SELECT * FROM '{folder}/rows.csv'"
    commands = {"DuckDB, Parquet": duckdb(f"COPY ({query}) TO '/dev/null' (FORMAT parquet, USE_TMP_FILE false)")}
    for layout in ("parquet", "arrow"):
        quiet = ["sh", "-c", 'exec "$@" > /dev/null', "sh"]
        commands[f"Dipper, {layout}"] = [*quiet, *bench.dipper(query, "--outputformat", layout)]
    compare("CSV to binary output, whole process", commands, bench.rounds)
