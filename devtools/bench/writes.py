"""Each kind of write, on a few rows and on many, beside DuckDB's nearest COPY."""

from dataclasses import dataclass
from pathlib import Path

from devtools.bench.shells import Answer, Shell, median_of, race
from devtools.bench.workload import COLUMNS, NAMES, Bench

FEW = 10
SOURCE = """
    SELECT n * 7919 % {rows} AS id, md5(n::VARCHAR) AS event_id, TIMESTAMP '2026-01-01' + to_milliseconds(n * 37) AS ts,
    (hash(n, 1) % 1000000)::BIGINT AS user_id, 'user_' || hash(n, 1) % 1000000 AS user_name,
    'Article_' || hash(n, 2) % 100000 AS page, '#channel' || hash(n, 3) % 8 AS channel,
    'an edit of section ' || hash(n, 4) % 5000 AS comment, hash(n, 5) % 5 = 0 AS is_robot,
    'C' || hash(n, 6) % 16 AS country, (hash(n, 7) % 5000)::INT AS added, (hash(n, 8) % 500)::INT AS deleted,
    hash(n, 9) % 4000 / 4 AS delta FROM range({rows}) numbers (n)"""
PARQUET = "FORMAT parquet"
ALL = "SELECT * FROM source"
EMPTY = f"CREATE TABLE t (id BIGINT, {COLUMNS})"
FILLED = f"CREATE TABLE t STORED AS PARQUET AS {ALL}"
BY_COUNTRY = f"id, {NAMES.replace(' country,', '')}, country"
PARTITIONED = f"CREATE TABLE t (id BIGINT, {COLUMNS.replace(' country STRING,', '')}) PARTITIONED BY (country STRING)"
# A tenth of the keys change, and as many are new.
CHANGES = "SELECT CASE WHEN id % 10 = 0 THEN id ELSE -id END AS id, added + 1 AS added FROM source WHERE id % 5 = 0"


@dataclass(frozen=True)
class Write:
    """`before` is not timed. DuckDB copies the rows of the query `peer`, with the options."""

    name: str
    sql: str
    before: str = "SELECT 1"
    peer: str | None = ALL
    options: str = PARQUET


def to_text(name: str, storage: str, options: str) -> Write:
    return Write(f"INSERT into {name}", f"INSERT INTO t {ALL}", f"{EMPTY} {storage}", options=options)


def applying(scd_type: int, source: str = "source") -> str:
    return f"APPLY CHANGES INTO t FROM {source} KEYS (id) SEQUENCE BY ts STORED AS SCD TYPE {scd_type}"


def changing(scd_type: int) -> list[Write]:
    later = NAMES.replace(" ts,", " ts + INTERVAL '1' DAY AS ts,").replace(" added,", " added + 1 AS added,")
    tenth = f"(SELECT id, {later} FROM source WHERE id % 10 = 0)"
    return [
        Write(f"APPLY CHANGES, type {scd_type}, first load", applying(scd_type), peer=f"{ALL} ORDER BY id"),
        Write(f"APPLY CHANGES, type {scd_type}, a tenth", applying(scd_type, tenth), applying(scd_type), peer=None),
    ]


WRITES = [
    Write("CTAS", FILLED),
    Write("sorted CTAS", f"{FILLED} ORDER BY id", peer=f"{ALL} ORDER BY id"),
    Write("INSERT SELECT", f"INSERT INTO t {ALL}", f"{EMPTY} STORED AS PARQUET"),
    Write("INSERT OVERWRITE", f"INSERT OVERWRITE TABLE t {ALL}", FILLED),
    Write(
        "INSERT into 16 partitions",
        f"INSERT INTO t SELECT {BY_COUNTRY} FROM source",
        f"{PARTITIONED} STORED AS PARQUET",
        options=f"{PARQUET}, PARTITION_BY (country), OVERWRITE",
    ),
    to_text("delimited text", "STORED AS TEXTFILE", "FORMAT csv"),
    to_text("CSV", "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' STORED AS TEXTFILE", "FORMAT csv"),
    to_text("JSON lines", "STORED AS JSONFILE", "FORMAT json"),
    Write(
        "UPDATE of a tenth",
        "UPDATE t SET added = added + 1 WHERE id % 10 = 0",
        FILLED,
        "SELECT * REPLACE (if(id % 10 = 0, added + 1, added) AS added) FROM source",
    ),
    Write("DELETE of a tenth", "DELETE FROM t WHERE id % 10 = 0", FILLED, f"{ALL} WHERE id % 10 <> 0"),
    Write(
        "MERGE of a fifth",
        f"""MERGE INTO t USING ({CHANGES}) c ON t.id = c.id WHEN MATCHED THEN UPDATE SET added = c.added
            WHEN NOT MATCHED THEN INSERT (id, added) VALUES (c.id, c.added)""",
        FILLED,
        f"""SELECT s.* REPLACE (coalesce(s.id, c.id) AS id, coalesce(c.added, s.added) AS added)
            FROM source s FULL JOIN ({CHANGES}) c ON s.id = c.id""",
    ),
    *changing(1),
    *changing(2),
]
ROWS = "VALUES " + ", ".join(f"({n}, 'text {n}')" for n in range(FEW))
VALUES = Write("INSERT VALUES", f"INSERT INTO t {ROWS}", "CREATE TABLE t (id INT, s STRING) STORED AS PARQUET", ROWS)


def make_source(own: Shell, peer: Shell, folder: Path, rows: int) -> None:
    folder.mkdir()
    peer.run(f"COPY ({SOURCE.format(rows=rows)}) TO '{folder}/rows.parquet'")
    peer.run(f"CREATE OR REPLACE VIEW source AS FROM '{folder}/rows.parquet'")
    own.run("DROP TABLE IF EXISTS source")
    own.run(f"CREATE EXTERNAL TABLE source (id BIGINT, {COLUMNS}) STORED AS PARQUET LOCATION '{folder}'")


def time_write(write: Write, own: Shell, peer: Shell, folder: Path, rounds: int) -> str:
    def run_own() -> Answer:
        own.run(f"DROP TABLE IF EXISTS t PURGE;\n{write.before}")
        return own.run(write.sql)

    if write.peer is None:
        answer = median_of([run_own() for _ in range(rounds)])
        return f"  {write.name:44} {answer.seconds * 1e3:8.1f} ms, and {answer.cpu_seconds * 1e3:.1f} of CPU time"
    copy = f"COPY ({write.peer}) TO '{folder / ('copies' if 'PARTITION' in write.options else 'copy')}'"
    return str(race(write.name, run_own, lambda: peer.run(f"{copy} ({write.options})"), rounds))


def writes(bench: Bench) -> None:
    bench.declare("written")
    to_topic = Write("INSERT into a topic", f"INSERT INTO written ({NAMES}) SELECT {NAMES} FROM source", peer=None)
    copying = f"CREATE TABLE t STORED AS PARQUET AS SELECT {NAMES} FROM {bench.events}"
    from_topic = Write("CTAS from a topic", copying, peer=None)
    with Shell.dipper(bench.home) as own, Shell.duckdb() as peer:
        # Dipper keeps the order of rows only under ORDER BY, which is DuckDB's faster way too.
        peer.run("SET preserve_insertion_order=false")
        for rows, rounds, more in (FEW, 5 * bench.rounds, VALUES), (bench.records, bench.rounds // 2 or 1, from_topic):
            print(f"\nWrites of {rows:,} rows, against DuckDB's COPY", flush=True)
            make_source(own, peer, bench.folder / f"source{rows}", rows)
            for write in *WRITES, to_topic, more:
                print(time_write(write, own, peer, bench.folder, rounds), flush=True)
        own.run("DROP TABLE source; DROP TABLE t PURGE")
