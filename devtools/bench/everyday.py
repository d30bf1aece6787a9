"""Everyday queries in Hive's spelling, against DuckDB's own on the same Parquet file."""

import statistics
from dataclasses import dataclass
from functools import partial

from devtools.bench.sales import sales
from devtools.bench.shells import race, same_rows
from devtools.bench.workload import Bench


@dataclass(frozen=True)
class Query:
    name: str
    own: str
    peer: str
    # The share by which numbers in the answers may differ.
    tolerance: float = 1e-9


def shaped(shape: str, own: str, peer: str = "", tolerance: float = 1e-9) -> Query:
    return Query(own, shape.format(own), shape.format(peer or own), tolerance)


def whole(name: str, own: str, peer: str = "") -> Query:
    return Query(name, own, peer or own)


total = partial(shaped, "SELECT {} FROM sales")
greatest = partial(shaped, "SELECT max({}) FROM sales")
summed = partial(shaped, "SELECT sum({}) FROM sales")
filtered = partial(shaped, "SELECT count(*) FROM sales WHERE {}")
grouped = partial(shaped, "SELECT {0}, count(*) FROM sales GROUP BY {0}")
by_country = partial(shaped, "SELECT country, {} FROM sales GROUP BY country")

THREE_PATHS = "max({0}(doc, '$.kind')), max({0}(doc, '$.buyer.name')), max({0}(doc, '$.tags[1]'))"
LATEST = """SELECT count(*), sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY customer ORDER BY ts DESC, id) n
            FROM sales) q WHERE n = 1"""
BANDS = "CASE WHEN price < 100 THEN 'low' WHEN price < 5000 THEN 'middle' ELSE 'high' END"

NUMBERS = (
    summed("price * qty * (1 - 0.05)"),
    summed("price * qty"),
    summed("price + qty - 1"),
    summed("price / qty", tolerance=1e-6),
    summed("round(price, 1)"),
    summed("round(ln(x), 3)"),
    summed("round(x * y, 2)"),
    summed("floor(x)"),
    summed("sqrt(x) + pow(y, 2)"),
    summed("abs(x - 500)"),
    summed("pmod(customer, 7)", "(customer % 7 + 7) % 7"),
    summed("greatest(id, customer)"),
    summed("coalesce(y, 0)"),
    summed("if(paid, price, 0)"),
    summed("CAST(x AS DECIMAL(12,2))"),
    summed("CAST(price AS DOUBLE)"),
    summed("CAST(digits AS INT)"),
    summed("CAST(digits AS DOUBLE)"),
    summed("CAST(digits AS DECIMAL(12,2))"),
    greatest("CAST(customer AS STRING)"),
    greatest("CAST(price AS STRING)"),
)
TEXT = (
    greatest("md5(email)"),
    greatest("sha2(email, 256)", "sha256(email)"),
    greatest("upper(note)"),
    greatest("lower(country)"),
    summed("length(note)"),
    greatest("substr(email, 5, 8)"),
    greatest("trim(note)"),
    greatest("concat(country, ': ', email)"),
    greatest("concat_ws('-', country, digits)"),
    greatest("replace(note, ' ', '_')"),
    greatest("lpad(digits, 12, '0')"),
    summed("instr(email, '@')"),
    greatest("split(note, ' ')[1]", "split_part(note, ' ', 2)"),
    summed("size(split(note, ' '))", "len(string_split(note, ' '))"),
    greatest("regexp_extract(url, 'items/([0-9]+)', 1)"),
    greatest("regexp_replace(note, '[0-9]+', '#')", "regexp_replace(note, '[0-9]+', '#', 'g')"),
    filtered("note LIKE '%refund%'"),
    filtered("email LIKE 'user1_3%'"),
    filtered("note RLIKE 'gift|parcel'", "regexp_matches(note, 'gift|parcel')"),
    filtered("upper(country) = 'COUNTRY 7'"),
    greatest("get_json_object(doc, '$.buyer.name')", "json_extract_string(doc, '$.buyer.name')"),
    Query(
        "three get_json_object on one value",
        f"SELECT {THREE_PATHS.format('get_json_object')} FROM sales",
        f"SELECT {THREE_PATHS.format('json_extract_string')} FROM sales",
    ),
    whole(
        "json_tuple",
        "SELECT max(a), max(b) FROM sales LATERAL VIEW json_tuple(doc, 'kind', 'paid') j AS a, b",
        "SELECT max(j[1]), max(j[2]) FROM (SELECT json_extract_string(doc, ['$.kind', '$.paid']) j FROM sales)",
    ),
)
TIMES = (
    greatest("from_unixtime(epoch)", "strftime(make_timestamp(epoch * 1000000), '%Y-%m-%d %H:%M:%S')"),
    grouped("date_format(ts, 'yyyy-MM')", "strftime(ts, '%Y-%m')"),
    grouped("to_date(ts)", "ts::DATE"),
    grouped("hour(ts)"),
    grouped("year(dt)"),
    grouped("trunc(dt, 'MM')", "date_trunc('month', dt)::DATE"),
    greatest("CAST(ts_text AS TIMESTAMP)"),
    greatest("CAST(ts AS STRING)"),
    summed("unix_timestamp(ts_text)", "epoch(ts_text::TIMESTAMP)"),
    summed("datediff(dt, DATE '2020-01-01')", "dt - DATE '2020-01-01'"),
    greatest("date_add(dt, qty)", "dt + qty"),
    greatest("ts + INTERVAL '1' HOUR"),
    greatest("from_utc_timestamp(ts, 'Europe/Oslo')", "timezone('Europe/Oslo', timezone('UTC', ts))"),
    filtered("ts >= '2022-01-01' AND ts < '2022-02-01'"),
)
GROUPS = (
    by_country("sum(price), avg(x), max(ts)"),
    by_country("avg(price)", tolerance=1e-6),
    by_country("count(DISTINCT customer)"),
    by_country("size(collect_set(customer))", "len(list(DISTINCT customer))"),
    by_country("size(collect_list(email))", "len(list(email))"),
    by_country("stddev_samp(x)"),
    total("approx_distinct(email)", "approx_count_distinct(email)", tolerance=0.4),
    total("percentile_approx(x, 0.9)", "approx_quantile(x, 0.9)", tolerance=0.02),
    total("percentile(customer, 0.5)", "quantile_cont(customer, 0.5)"),
    Query("bands by CASE", grouped(BANDS).own, grouped(BANDS).peer),
    whole("ROLLUP", "SELECT country, qty, sum(price) FROM sales GROUP BY ROLLUP (country, qty)"),
    whole("HAVING", "SELECT count(*) FROM (SELECT email FROM sales GROUP BY email HAVING sum(qty) > 25) q"),
    whole(
        "explode",
        "SELECT n, count(*) FROM sales LATERAL VIEW explode(nums) e AS n GROUP BY n",
        "SELECT n, count(*) FROM (SELECT unnest(nums) n FROM sales) GROUP BY n",
    ),
    filtered("array_contains(nums, 3)"),
    summed("attrs['b']"),
)
PLANS = (
    whole(
        "top 10 of 8 columns",
        "SELECT id, qty, price, country, note, email, url, doc FROM sales ORDER BY x, id LIMIT 10",
    ),
    whole("the latest row of each key", LATEST),
    whole("a self-join", "SELECT count(*), sum(b.qty) FROM sales a JOIN sales b ON a.customer = b.id WHERE a.paid"),
    whole("IN a subquery", "SELECT count(*) FROM sales WHERE id IN (SELECT customer FROM sales WHERE qty = 3)"),
    whole(
        "a running sum", "SELECT max(s) FROM (SELECT sum(qty) OVER (PARTITION BY country ORDER BY id) s FROM sales) q"
    ),
    whole("lag", "SELECT sum(d) FROM (SELECT x - lag(x) OVER (PARTITION BY qty ORDER BY id) d FROM sales) q"),
    whole("DISTINCT", "SELECT DISTINCT country, qty FROM sales"),
    filtered("country IN ('Country 1', 'Country 2') AND price BETWEEN 100 AND 900"),
)
QUERIES = NUMBERS + TEXT + TIMES + GROUPS + PLANS


def everyday(bench: Bench) -> None:
    rows = bench.records * 3 // 10
    print(f"\n{len(QUERIES)} everyday queries on {rows:,} Parquet rows, against DuckDB", flush=True)
    races = []
    with sales(bench, rows) as (own, peer):
        for query in QUERIES:
            result = race(query.name, partial(own.run, query.own), partial(peer.run, query.peer), bench.rounds)
            if not same_rows(sorted(result.own.rows), sorted(result.peer.rows), query.tolerance):
                raise SystemExit(f"dev: the answers differ for: {query.name}")
            races.append(result)
            print(result, flush=True)
    print(
        f"\nGeometric mean of the speeds: {statistics.geometric_mean(each.speed for each in races):.2f}. The slowest:"
    )
    print(*sorted(races, key=lambda each: each.speed)[:10], sep="\n")
