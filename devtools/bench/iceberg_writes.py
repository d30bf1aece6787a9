"""Writes to Iceberg tables, beside the same writes to a table of Parquet files, and PyIceberg's."""

import sys
from functools import partial

from devtools.bench.shells import Answer, Shell, race
from devtools.bench.workload import COLUMNS, Bench
from devtools.bench.writes import ALL, BY_COUNTRY, PARTITIONED, make_source
from devtools.toolchain import python_iceberg, python_peers

FOLDER = "STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='zstd')"
CREATE = f"CREATE TABLE t (id BIGINT, {COLUMNS})"
INSERT = f"INSERT INTO t {ALL}"
# Each write has what comes before it, where {} is the table's storage, and the statement that is timed.
WRITES = {
    "INSERT SELECT": (f"{CREATE} {{}}", INSERT),
    "INSERT into 16 partitions": (f"{PARTITIONED} {{}}", f"INSERT INTO t SELECT {BY_COUNTRY} FROM source"),
    "UPDATE of a tenth": (f"{CREATE} {{}};\n{INSERT}", "UPDATE t SET added = added + 1 WHERE id % 10 = 0"),
}
# It answers as a shell does: it appends the source to a new table for each line that is not the closing SELECT.
PYICEBERG = """
import sys, sqlite3
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

folder, source = sys.argv[1:]
catalog = SqlCatalog("peer", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
catalog.create_namespace("db")
for number, line in enumerate(sys.stdin):
    if line.startswith("SELECT"):
        print(line.split("'")[1], flush=True)
    else:
        rows = pq.read_table(source)
        catalog.create_table(f"db.t{number}", rows.schema).append(rows)
"""


def iceberg_writes(bench: Bench) -> None:
    source, theirs = bench.folder / "iceberg-source", bench.folder / "pyiceberg"
    theirs.mkdir()
    with Shell.dipper(bench.home) as own, Shell.duckdb() as duckdb:
        make_source(own, duckdb, source, bench.records)

        def timed(before: str, statement: str) -> Answer:
            own.run(f"DROP TABLE IF EXISTS t PURGE;\n{before}")
            return own.run(statement)

        print(f"\nWrites of {bench.records:,} rows to Iceberg, against a table of Parquet files", flush=True)
        rounds = bench.rounds // 2 or 1
        for name, (before, statement) in WRITES.items():
            into_iceberg = partial(timed, before.format("STORED BY ICEBERG"), statement)
            print(race(name, into_iceberg, partial(timed, before.format(FOLDER), statement), rounds), flush=True)
        spec = f"{CREATE} PARTITIONED BY SPEC (day(ts), bucket(4, id)) STORED BY ICEBERG"
        plain = partial(timed, f"{CREATE} STORED BY ICEBERG", INSERT)
        print(race("day and bucket, against no partitions", partial(timed, spec, INSERT), plain, rounds), flush=True)
        if bench.with_peers:
            python = ["env", f"PYTHONPATH={python_peers()}:{python_iceberg()}", sys.executable]
            with Shell([*python, "-c", PYICEBERG, theirs, source / "rows.parquet"]) as peer:
                print(race("INSERT SELECT, against PyIceberg", plain, partial(peer.run, "append"), rounds), flush=True)
        own.run("DROP TABLE source; DROP TABLE t PURGE")
