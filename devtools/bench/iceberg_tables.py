"""Creating and altering Iceberg tables in the home's catalog, beside PyIceberg's catalog on SQLite."""

import itertools
import sys

from devtools.bench.shells import Shell, race
from devtools.bench.workload import Bench
from devtools.toolchain import python_iceberg, python_peers

COMMITS = 50
# It answers as a shell does: for each line that is not the closing SELECT, it makes a table and adds its columns.
PYICEBERG = f"""
import sys, sqlite3
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.schema import Schema
from pyiceberg.types import IntegerType, NestedField

catalog = SqlCatalog("peer", uri=f"sqlite:///{{sys.argv[1]}}/catalog.db", warehouse=f"file://{{sys.argv[1]}}")
catalog.create_namespace("db")
for number, line in enumerate(sys.stdin):
    if line.startswith("SELECT"):
        print(line.split("'")[1], flush=True)
    else:
        table = catalog.create_table(f"db.t{{number}}", Schema(NestedField(1, "n", IntegerType())))
        for column in range({COMMITS}):
            table.update_schema().add_column(f"c{{column}}", IntegerType()).commit()
"""


def iceberg_tables(bench: Bench) -> None:
    theirs = bench.folder / "pyiceberg-tables"
    theirs.mkdir()
    python = ["env", f"PYTHONPATH={python_iceberg()}:{python_peers()}", sys.executable]
    names = (f"altered{number}" for number in itertools.count())

    def script(name: str) -> str:
        alters = (f"ALTER TABLE {name} ADD COLUMNS (c{column} INT)" for column in range(COMMITS))
        return ";\n".join([f"CREATE TABLE {name} (n INT) STORED BY ICEBERG", *alters])

    with Shell.dipper(bench.home) as own, Shell([*python, "-c", PYICEBERG, theirs]) as peer:
        print("\nIceberg's commits, against PyIceberg", flush=True)
        title = f"CREATE TABLE and {COMMITS} ADD COLUMNS"
        print(race(title, lambda: own.run(script(next(names))), lambda: peer.run("go"), bench.rounds), flush=True)
