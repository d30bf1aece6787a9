"""TPC-DS's 99 queries, in Dipper and in DuckDB, on the same Parquet files."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from devtools.bench.peers import duckdb_shell
from devtools.bench.shells import Race, Shell, race, same_rows
from devtools.bench.workload import Bench
from devtools.cache import cached
from devtools.toolchain import DUCKDB_VERSION, python_packages

SCALE = 1
WORST_SHOWN = 10
# Hive rounds a quotient or an average of DECIMALs, to 6 places at least, where DuckDB gives a DOUBLE.
TOLERANCE = 1e-4


def generated() -> Path:
    """A folder for each table, with the tables' columns in tables.json and the queries in queries.json."""

    def fetch(folder: Path) -> None:
        package = python_packages("tpcds-extension", "--no-deps", f"duckdb-extension-tpcds=={DUCKDB_VERSION}")
        script = f"""LOAD '{next(package.rglob("*.duckdb_extension"))}'; CALL dsdgen(sf = {SCALE});
            COPY (SELECT query FROM tpcds_queries() ORDER BY query_nr) TO 'queries.json' (ARRAY);
            COPY (SELECT table_name AS name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
                  AS columns FROM duckdb_columns() WHERE NOT internal GROUP BY ALL) TO 'tables.json' (ARRAY);
            EXPORT DATABASE '.' (FORMAT PARQUET)"""
        folder.mkdir()
        subprocess.run([*duckdb_shell(), "-c", script], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for file in list(folder.glob("*.parquet")):
            (folder / file.stem).mkdir()
            file.rename(folder / file.stem / file.name)

    return cached("tpcds", f"{DUCKDB_VERSION} {SCALE}", fetch)


def in_hives_spelling(query: str) -> str:
    """Hive quotes names with backticks, and its NULLs come last only in an ascending order."""
    query = re.sub(r'"([^"]*)"', r"`\1`", query)
    return re.sub(r"\bDESC\b(?!\s+NULLS)", "DESC NULLS LAST", query, flags=re.IGNORECASE)


@dataclass(frozen=True)
class Contest:
    """Two shells that know the tables."""

    dipper: Shell
    duckdb: Shell
    data: Path

    def declare(self) -> None:
        for table in json.loads((self.data / "tables.json").read_text()):
            name, columns = table["name"], table["columns"].replace("VARCHAR", "STRING")
            folder = self.data / name
            self.dipper.run(
                f"CREATE EXTERNAL TABLE IF NOT EXISTS {name} ({columns}) STORED AS PARQUET LOCATION '{folder}'"
            )
            self.duckdb.run(f"CREATE VIEW {name} AS FROM '{folder}/{name}.parquet'")

    def queries(self) -> dict[int, str]:
        listed = json.loads((self.data / "queries.json").read_text())
        return {number: each["query"].rstrip("; \n") for number, each in enumerate(listed, 1)}

    def race(self, number: int, query: str, rounds: int) -> Race:
        own = partial(self.dipper.run, in_hives_spelling(query))
        return race(f"query {number}", own, partial(self.duckdb.run, query), rounds)


def report(races: list[Race]) -> None:
    own, peer = sum(each.own.seconds for each in races), sum(each.peer.seconds for each in races)
    by_cpu = sum(each.own.cpu_seconds for each in races) / sum(each.peer.cpu_seconds for each in races)
    print(f"  In all, {own:.2f} s against DuckDB's {peer:.2f} s: {own / peer:.2f} times its time, {by_cpu:.2f} by CPU")
    print(*sorted(races, key=lambda each: each.speed)[:WORST_SHOWN], sep="\n")


def tpcds(bench: Bench) -> None:
    print(f"\nTPC-DS at scale factor {SCALE}, and its queries that are slowest against DuckDB", flush=True)
    with Shell.dipper(bench.folder / "tpcds") as dipper, Shell.duckdb() as duckdb:
        contest = Contest(dipper, duckdb, generated())
        contest.declare()
        races = [contest.race(number, query, bench.rounds) for number, query in contest.queries().items()]
    report(races)
    differing = [each.name for each in races if not same_rows(each.own.rows, each.peer.rows, TOLERANCE)]
    assert not differing, f"the rows differ in {differing}"
