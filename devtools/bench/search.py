"""Sums, counts and look-ups against the baseline: on the workload, in other batches, and at ten times its size."""

from devtools.bench import peers
from devtools.bench.delay import delayed
from devtools.bench.timing import Command, compare, measure, report
from devtools.bench.workload import AGGREGATE, COLUMNS, PARTITIONS, Bench

NO_INDEXES = "SET dipper.kafka.indexes=false; "


def create_index(bench: Bench, table: str, kind: str, column: str, records: int) -> None:
    run = measure(bench.dipper(f"CREATE INDEX {kind} ON TABLE {table} ({column}) AS '{kind}'"))
    rows = [line.split("\t") for line in measure(bench.dipper(f"SHOW INDEXES ON {table}")).lines]
    [size] = [int(row[7]) for row in rows if row[0] == kind.lower()]
    report(f"a {kind} index on {table}", run)
    print(f"    {records / run.seconds / 1e6:.1f} million records a second, {size / records:.2f} bytes a record")


def report_share(bench: Bench, query: str, table: str) -> None:
    part, whole = (bench.stats(each)["bytes_fetched"] for each in (query, f"SELECT count(*) FROM {table}"))
    print(f"  {100 * part / whole:.3f}% of {whole / 1e6:,.0f} MB is fetched for: {query}")


def check_sum(bench: Bench, table: str, baseline: Command) -> None:
    if measure(bench.dipper(AGGREGATE.format(table))).lines != measure(baseline).lines:
        raise SystemExit(f"dev: the baseline has another answer for {table}")


def search(bench: Bench) -> None:
    look_up = bench.look_up(bench.events)
    like = "SELECT * FROM events WHERE `comment` LIKE '%3fa9c1%'"
    create_index(bench, "events", "BLOOM", "event_id", bench.records)
    create_index(bench, "events", "NGRAM", "`comment`", bench.records)
    check_sum(bench, "events", bench.baseline("events"))
    for query in look_up, like:
        if measure(bench.dipper(query)).lines != measure(bench.dipper(f"SET dipper.kafka.prune=false; {query}")).lines:
            raise SystemExit(f"dev: pruning changed the answer of: {query}")
        report_share(bench, query, "events")

    queries = {
        "sum by group": AGGREGATE.format("events"),
        "sum(delta) by is_robot": "SELECT is_robot, sum(delta) FROM events GROUP BY is_robot",
        "sum(user_id) by channel": "SELECT channel, sum(user_id) FROM events GROUP BY channel",
        "sum(deleted) by page": "SELECT page, sum(deleted) FROM events GROUP BY page",
        "count(*)": "SELECT count(*) FROM events",
        "find an id": NO_INDEXES + look_up,
        "find an id, with BLOOM": look_up,
        "LIKE '%text%'": NO_INDEXES + like,
        "LIKE '%text%', with NGRAM": like,
    }
    commands = {f"Dipper: {name}": bench.dipper(query) for name, query in queries.items()}
    baseline = "librdkafka + simdjson: sum by group"
    figures = compare("The workload", {baseline: bench.baseline("events"), **commands}, bench.rounds, same_answer=False)
    if not bench.with_peers:
        return

    answer = measure(commands["Dipper: sum by group"]).lines
    for name, command in peers.aggregates(bench).items():
        run = measure(command)
        if run.lines != answer:
            raise SystemExit(f"dev: {name} has another answer")
        report(f"{name}, speed {figures[baseline].seconds / run.seconds:.2f}", run)


def compare_shape(bench: Bench, table: str, baseline: Command) -> None:
    check_sum(bench, table, baseline)
    queries = {"sum by group": AGGREGATE.format(table), "find an id": bench.look_up(table)}
    commands = {"baseline": baseline} | {name: bench.dipper(query) for name, query in queries.items()}
    compare(table, commands, bench.rounds, same_answer=False)


def batches(bench: Bench) -> None:
    count = bench.records // 5
    bench.load("zstd", PARTITIONS, count, codec="zstd")
    bench.load("gzip", PARTITIONS, count, codec="gzip")
    bench.load("snappy", PARTITIONS, count, codec="snappy")
    bench.load("single_lz4", PARTITIONS, count // 2, batch=1)
    bench.load("uncompressed", PARTITIONS, count, codec="none")
    bench.load("small_batches", PARTITIONS, count, batch=10)
    bench.load("shuffled_keys", PARTITIONS, count, shape="shuffled")
    bench.load("nested", PARTITIONS, count // 20, shape="nested")
    for topic in "zstd", "gzip", "snappy", "single_lz4", "uncompressed", "small_batches", "shuffled_keys", "nested":
        compare_shape(bench, topic, bench.baseline(topic))

    bench.load("many_partitions", 200, count)
    compare_shape(bench, "many_partitions", bench.baseline("many_partitions", 200))

    bench.load("near", PARTITIONS, count)
    with delayed(bench.kafka, 0.020) as servers:
        measure(bench.dipper(bench.kafka.table("far", COLUMNS, "near", {"kafka.bootstrap.servers": servers})))
        compare_shape(bench, "far", bench.baseline("near", servers=servers))


def scale(bench: Bench) -> None:
    sizes = {"small": bench.records, "large": 10 * bench.records}
    measure(bench.dipper(bench.kafka.table("small", COLUMNS, bench.events)))
    bench.load("large", PARTITIONS, sizes["large"])
    compare("The sum by group", {name: bench.dipper(AGGREGATE.format(name)) for name in sizes}, 1, same_answer=False)
    for name, records in sizes.items():
        create_index(bench, name, "BLOOM", "event_id", records)
    look_ups = {name: bench.dipper(bench.look_up(name)) for name in sizes}
    compare("A look-up with BLOOM", look_ups, bench.rounds * 3, same_answer=False)
