"""Functions of dates and times, each beside DuckDB's nearest, on one Parquet file."""

import statistics

from devtools.bench.shells import Shell, race, same_rows
from devtools.bench.workload import Bench

FULL = "'%Y-%m-%d %H:%M:%S'"
ZONE = "'America/New_York'"
ROWS = f"""
    SELECT ts, ts::DATE AS d, strftime(ts, {FULL}) AS s, strftime(ts, '%Y-%m-%d') AS ds,
    strftime(ts, '%d/%b/%Y:%H:%M:%S') AS log, epoch(ts)::BIGINT AS e, (hash(n, 1) % 400)::INT AS n
    FROM (SELECT n, make_timestamp(1000000 * (1e9 + hash(n) % 700000000)::BIGINT) AS ts FROM range({{}}) numbers (n))"""
COLUMNS = "ts TIMESTAMP, d DATE, s STRING, ds STRING, log STRING, e BIGINT, n INT"

# Each is Dipper's expression and DuckDB's, which give the same values.
IN_UTC = [
    ("from_unixtime(e)", f"strftime(make_timestamp(e * 1000000), {FULL})"),
    ("date_format(ts, 'yyyy-MM-dd HH')", "strftime(ts, '%Y-%m-%d %H')"),
    ("date_format(ts, 'EEE, d MMMM yyyy')", "strftime(ts, '%a, %-d %B %Y')"),
    ("date_format(d, 'yyyyMM')", "strftime(d, '%Y%m')"),
    ("CAST(ts AS STRING FORMAT 'DD.MM.YYYY')", "strftime(ts, '%d.%m.%Y')"),
    ("unix_timestamp(ts)", "epoch(ts)"),
    ("unix_timestamp(s)", "epoch(s::TIMESTAMP)"),
    ("unix_timestamp(log, 'dd/MMM/yyyy:HH:mm:ss')", "epoch(strptime(log, '%d/%b/%Y:%H:%M:%S'))"),
    ("CAST(s AS TIMESTAMP FORMAT 'YYYY-MM-DD HH24:MI:SS')", f"strptime(s, {FULL})"),
    *[(cast, cast) for cast in ("CAST(s AS TIMESTAMP)", "CAST(ds AS DATE)", "CAST(ts AS STRING)", "CAST(d AS STRING)")],
    ("to_date(ts)", "ts::DATE"),
    ("to_date(s)", "s::DATE"),
    *[(call, call) for call in ("year(d)", "year(ts)", "month(ts)", "day(d)", "quarter(ts)", "weekofyear(ts)")],
    *[(call, call) for call in ("hour(ts)", "extract(minute FROM ts)")],
    ("hour(s)", "hour(s::TIMESTAMP)"),
    ("dayofweek(d)", "dayofweek(d) + 1"),
    ("trunc(d, 'MM')", "date_trunc('month', d)::DATE"),
    ("floor_hour(ts)", "date_trunc('hour', ts)"),
    ("floor_month(ts)", "date_trunc('month', ts)"),
    ("date_add(d, n)", "d + n"),
    ("datediff(ts, '2001-02-03')", "date_diff('day', DATE '2001-02-03', ts::DATE)"),
    ("add_months(d, 12)", "(d + INTERVAL 12 MONTH)::DATE::VARCHAR"),
    ("last_day(d)", "last_day(d)::VARCHAR"),
    ("ts + INTERVAL '90' MINUTE", "ts + INTERVAL 90 MINUTE"),
    ("ts + INTERVAL (n) DAY", "ts + to_days(n)"),
    ("ts - INTERVAL '2' MONTH", "ts - INTERVAL 2 MONTH"),
    (f"from_utc_timestamp(ts, {ZONE})", f"timezone({ZONE}, timezone('UTC', ts))"),
    (f"to_utc_timestamp(ts, {ZONE})", f"timezone('UTC', timezone({ZONE}, ts))"),
]
IN_A_ZONE = [
    ("from_unixtime(e)", f"strftime(to_timestamp(e), {FULL})"),
    ("unix_timestamp(s)", "epoch(s::TIMESTAMPTZ)"),
]


def times(bench: Bench) -> None:
    rows, folder = 3 * bench.records // 10, bench.folder / "times"
    folder.mkdir()
    with Shell.dipper(bench.home) as own, Shell.duckdb() as peer:
        peer.run(f"COPY ({ROWS.format(rows)}) TO '{folder}/rows.parquet'")
        peer.run(f"CREATE VIEW times AS FROM '{folder}/rows.parquet'")
        own.run(f"CREATE TEMPORARY EXTERNAL TABLE times ({COLUMNS}) STORED AS PARQUET LOCATION '{folder}'")

        def speed(expression: str, nearest: str) -> float:
            result = race(
                expression,
                lambda: own.run(f"SELECT max({expression}) FROM times"),
                lambda: peer.run(f"SELECT max({nearest}) FROM times"),
                bench.rounds,
            )
            if not same_rows(result.own.rows, result.peer.rows):
                raise SystemExit(f"dev: the answers differ for: {expression}")
            print(result, flush=True)
            return result.speed

        for zone, pairs in ("'UTC'", IN_UTC), (ZONE, IN_A_ZONE):
            print(f"\nThe greatest value among {rows:,} rows, in {zone}, against DuckDB")
            own.run(f"SET hive.local.time.zone={zone[1:-1]}")
            peer.run(f"SET TimeZone={zone}")
            print(f"  geometric mean of the speeds {statistics.geometric_mean([speed(*pair) for pair in pairs]):.2f}")
