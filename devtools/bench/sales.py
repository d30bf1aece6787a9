"""A Parquet file of sales, as a table of both Dipper and DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager

from devtools.bench.shells import Shell
from devtools.bench.workload import Bench

WORDS = "['red', 'Green', 'blue', 'parcel', 'Late', 'delivery', 'refund', 'the', 'of', 'café', 'order', 'gift']"


def _word(seed: int) -> str:
    return f"{WORDS}[1 + (hash(i, {seed}) % 12)::INT]"


# Each column's type in Hive, and its value for the row number `i` in DuckDB's SQL.
COLUMNS = {
    "id": ("BIGINT", "i"),
    "customer": ("BIGINT", "(hash(i, 1) % 500000)::BIGINT"),
    "qty": ("INT", "1 + (hash(i, 2) % 20)::INT"),
    "price": ("DECIMAL(12,2)", "(hash(i, 3) % 1000000 / 100)::DECIMAL(12,2)"),
    "x": ("DOUBLE", "(1 + hash(i, 4) % 100000007) / 997"),
    "y": ("DOUBLE", "if(hash(i, 5) % 10 = 0, NULL, (1 + hash(i, 6) % 1000003) / 1000005)"),
    "paid": ("BOOLEAN", "hash(i, 7) % 3 > 0"),
    "country": ("STRING", "'Country ' || hash(i, 8) % 40"),
    "note": ("STRING", f"concat_ws(' ', {_word(9)}, {_word(10)}, hash(i, 11) % 1000000, {_word(12)}, {_word(13)})"),
    "email": ("STRING", "'user' || customer || '@host' || hash(i, 14) % 100 || '.example'"),
    "url": ("STRING", "'https://host' || hash(i, 15) % 100 || '.example/items/' || customer || '?ref=' || qty"),
    "digits": ("STRING", "(hash(i, 16) % 100000000)::VARCHAR"),
    "epoch": ("BIGINT", "1600000000 + (hash(i, 17) % 100000000)::BIGINT"),
    "ts": ("TIMESTAMP", "make_timestamp(epoch * 1000000)"),
    "dt": ("DATE", "ts::DATE"),
    "ts_text": ("STRING", "ts::VARCHAR"),
    "doc": (
        "STRING",
        "to_json({id: i, kind: country, buyer: {name: email, visits: qty}, tags: [note, digits], paid: paid})::VARCHAR",
    ),
    "xml": ("STRING", "'<a><b>' || qty || '</b><c>' || digits || '</c></a>'"),
    "bytes": ("BINARY", "encode(email)"),
    "nums": ("ARRAY<INT>", "[(hash(i, n) % 10)::INT FOR n IN range(qty % 7)]"),
    "attrs": ("MAP<STRING,INT>", "MAP {'a': qty, 'b': qty + 1}"),
    "lines": ("ARRAY<STRUCT<n:INT,item:STRING>>", "[{n: qty, item: country}, {n: 7, item: digits}]"),
}


@contextmanager
def sales(bench: Bench, rows: int) -> Iterator[tuple[Shell, Shell]]:
    """Dipper's shell and DuckDB's, in which the table is `sales`."""
    folder = bench.folder / f"sales{rows}"
    with Shell.dipper(bench.home) as own, Shell.duckdb() as peer:
        if not folder.exists():
            folder.mkdir()
            values = ", ".join(f"{value} AS {name}" for name, (_, value) in COLUMNS.items())
            peer.run(f"COPY (SELECT {values} FROM range({rows}) r (i)) TO '{folder}/rows.parquet'")
        peer.run(f"SET TimeZone = 'UTC'; CREATE VIEW sales AS FROM '{folder}/rows.parquet'")
        columns = ", ".join(f"`{name}` {kind}" for name, (kind, _) in COLUMNS.items())
        own.run(f"""SET hive.local.time.zone=UTC; DROP TABLE IF EXISTS sales;
                    CREATE EXTERNAL TABLE sales ({columns}) STORED AS PARQUET LOCATION '{folder}'""")
        yield own, peer
