"""Scans of Avro files, beside polars and fastavro."""

import sys

from devtools.bench.timing import Command, compare, measure
from devtools.bench.workload import Bench
from devtools.toolchain import python_packages

MOST_ROWS = 2_000_000
ROWS = """
    SELECT CAST(n AS BIGINT) id, md5(CAST(n AS STRING)) event_id, concat('user_', pmod(hash(n, 1), 1000000)) user_name,
    concat('an edit of section ', pmod(hash(n, 2), 5000)) note, pmod(hash(n, 3), 5) = 0 is_robot,
    concat('C', pmod(hash(n, 4), 16)) country, pmod(hash(n * 7), 5000) added, pmod(hash(n * 3), 4000) / 4 delta
    FROM (SELECT a.pos * 1000 + b.pos n FROM (SELECT posexplode(split(space({thousands} - 1), ' '))) a
          CROSS JOIN (SELECT posexplode(split(space(999), ' '))) b) numbers"""
TEXTS = ["event_id", "user_name", "note", "country"]
EVERY_COLUMN = "sum(id), sum(added), count(delta), count(is_robot), " + ", ".join(f"max({name})" for name in TEXTS)
POLARS = """
import glob, sys
sys.path.append({packages!r})
import polars as pl
rows = pl.concat(pl.read_avro(file, columns={columns!r}) for file in glob.glob({files!r}))
print(*rows.select({items}).row(0), sep="\\t")"""
FASTAVRO = """
import glob, fastavro
print(sum(row["added"] for file in glob.glob({files!r}) for row in fastavro.reader(open(file, "rb"))))"""


def avro(bench: Bench) -> None:
    thousands = max(min(bench.records, MOST_ROWS) // 1000, 1)
    packages = str(python_packages("frames", "pandas==3.*", "polars==2.*"))
    added = "pl.col('added').cast(pl.Int64).sum()"
    everything = f"pl.sum('id'), {added}, pl.col('delta', 'is_robot').count(), pl.col({TEXTS}).max()"
    for codec in "null", "snappy", "deflate":
        table, rows = f"avro_{codec}", ROWS.format(thousands=thousands)
        measure(bench.dipper(f"SET avro.output.codec={codec}; CREATE TABLE {table} STORED AS AVRO AS {rows}"))
        files = str(bench.home / "warehouse" / table / "*.avro")
        for title, ours, theirs, columns in (
            ("one column", "sum(added)", added, ["added"]),
            ("all 8 columns", EVERY_COLUMN, everything, None),
        ):
            commands: dict[str, Command] = {"Dipper": bench.dipper(f"SELECT {ours} FROM {table}")}
            if bench.with_peers:
                script = POLARS.format(packages=packages, columns=columns, files=files, items=theirs)
                commands["polars"] = [sys.executable, "-c", script]
            # It takes seconds, and reads every column whatever is asked.
            if bench.with_peers and columns and codec == "null":
                commands["fastavro"] = [sys.executable, "-c", FASTAVRO.format(files=files)]
            compare(f"Avro, codec {codec}, {thousands * 1000:,} rows: {title}", commands, bench.rounds)
