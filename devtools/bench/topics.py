"""Scans against the best hand-written librdkafka consumer, and copies against kcat."""

from devtools.bench.peers import kcat
from devtools.bench.timing import Command, compare, measure, report
from devtools.bench.workload import AGGREGATE, COLUMNS, NAMES, PARTITIONS, Bench
from devtools.build import DIPPER
from devtools.registry import Registry
from devtools.secured.cluster import PASSWORD, secured_kafka


def scan(bench: Bench) -> None:
    query = AGGREGATE.format(bench.events)
    commands = {
        "baseline": bench.baseline("events"),
        "dipper, librdkafka reader": bench.dipper(f"SET dipper.kafka.reader=librdkafka; {query}"),
    }
    compare(query, commands, bench.rounds)

    first_rows = {"LIMIT 10": bench.dipper("SELECT * FROM events LIMIT 10"), "SELECT 1": bench.dipper("SELECT 1")}
    compare("Time to the first rows", first_rows, bench.rounds * 3, same_answer=False)

    bench.load("single", 1, bench.records // 2)
    query = AGGREGATE.format("single")
    compare(
        query, {"1 thread": bench.dipper(query, threads=1), "2 threads": bench.dipper(query, threads=2)}, bench.rounds
    )

    bench.load("tenth", PARTITIONS, bench.records // 10)
    print("\nSELECT * to /dev/null")
    for topic, count in ("tenth", bench.records // 10), ("events", bench.records):
        report(f"{count:,} rows", measure(bench.dipper(f"SELECT * FROM {topic}"), keep_output=False))


def secured(bench: Bench) -> None:
    with secured_kafka() as cluster:
        cluster.kafka.create_topic("secured", PARTITIONS)
        shape = map(str, (PARTITIONS, bench.records, "lz4", 10_000, "flat"))
        measure([DIPPER.parent / "bench_load", cluster.kafka.servers, "secured", *shape])
        servers = cluster.servers["SASL_SSL"]
        login = [
            "security.protocol=SASL_SSL",
            f"ssl.ca.location={cluster.folder / 'ca.pem'}",
            "sasl.mechanism=SCRAM-SHA-256",
            "sasl.username=alice",
            f"sasl.password={PASSWORD}",
        ]
        flags = [part for setting in login for part in ("-X", setting)]
        measure(bench.dipper(cluster.kafka.table("declared", COLUMNS, "secured", {"kafka.bootstrap.servers": servers})))
        commands = {
            "baseline": [*bench.baseline("secured", servers=servers), *login],
            "dipper": bench.dipper(AGGREGATE.format("declared"), *flags),
            "dipper, no DDL": bench.dipper(AGGREGATE.format("secured"), "-b", servers, *flags),
            "dipper, no DDL, plain text": bench.dipper(AGGREGATE.format("secured"), "-b", cluster.kafka.servers),
        }
        compare("The aggregate over SASL_SSL", commands, bench.rounds)
        first_rows = {"LIMIT 10": bench.dipper("SELECT * FROM secured LIMIT 10", "-b", servers, *flags)}
        compare("Time to the first rows over SASL_SSL, with no DDL", first_rows, bench.rounds, same_answer=False)


def formats(bench: Bench) -> None:
    commands = {"json": bench.dipper(AGGREGATE.format(bench.events))}
    with Registry(bench.folder / "registry") as registry:
        for name in "avro", "protobuf":
            framing = {"dipper.format": name, "dipper.schema.registry.url": registry.url}
            bench.declare(name, properties={**framing, "kafka.producer.batch.size": "131072"})
            measure(bench.dipper(copying(f"{NAMES}, `__partition`", name)))
            commands[name] = bench.dipper(AGGREGATE.format(name))
        compare("The aggregate in each format", commands, bench.rounds)


def copy(bench: Bench) -> None:
    servers = f"-b {bench.kafka.servers}"
    commands: dict[str, Command] = {
        "kcat": ["sh", "-c", f"{kcat()} {servers} -C -t {bench.events} -e -q | {kcat()} {servers} -P -t copy0 -z lz4"],
        "dipper, bytes": bench.dipper(
            copying("`__key`, `__partition`, `__timestamp`, `__headers`, `__value`", "copy1")
        ),
        "dipper, columns": bench.dipper(copying(f"{NAMES}, `__partition`", "copy2")),
    }
    for index in range(len(commands)):
        bench.declare(f"copy{index}")
    rounds = max(bench.rounds // 2, 1)
    compare("A copy from topic to topic", commands, rounds)
    for index in range(len(commands)):
        if measure(bench.dipper(f"SELECT count(*) FROM copy{index}")).lines != [f"{bench.records * (rounds + 1)}\n"]:
            raise SystemExit("dev: a copy lost or repeated records")


def copying(columns: str, target: str) -> str:
    return f"INSERT INTO {target} ({columns}) SELECT {columns} FROM events"
