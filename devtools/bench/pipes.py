"""A pipe against Spark, changes to a large dimension, and the delay of --follow."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from devtools.bench.peers import spark_submit
from devtools.bench.timing import measure, report
from devtools.bench.workload import COLUMNS, NAMES, Bench, numbers


def pipe(bench: Bench) -> None:
    definition = f"({COLUMNS}) PARTITIONED BY (hour INT) STORED AS PARQUET"
    declare = f"""DROP PIPE IF EXISTS p; DROP TABLE IF EXISTS lake; CREATE TABLE lake {definition};
                  CREATE PIPE p AS INSERT INTO lake SELECT {NAMES}, hour(ts) FROM {bench.events}"""
    runs = []
    for _ in range(bench.rounds):
        measure(bench.dipper(declare))
        runs.append(measure(bench.dipper("RUN PIPE p")))
    own = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    spark = measure(spark_submit(bench, "spark_copy.py", COLUMNS, bench.folder / "spark"))
    measure(bench.dipper(f"CREATE EXTERNAL TABLE s {definition} LOCATION '{bench.folder}/spark'; MSCK REPAIR TABLE s"))
    check = f"SELECT hour, count(*), sum(hash({NAMES})) FROM {{}} GROUP BY hour"
    if measure(bench.dipper(check.format("lake"))).lines != measure(bench.dipper(check.format("s"))).lines:
        raise SystemExit("dev: the two copies differ")
    print("\nA copy to Parquet, partitioned by hour")
    report("spark", spark)
    report("dipper", own)
    job = float(spark.lines[0])
    print(f"  speed {spark.seconds / own.seconds:.1f}, or {job / own.seconds:.1f} without Spark's start")


def dimension(bench: Bench) -> None:
    changes = 10_000
    for scd_type in 1, 2:
        name = f"scd{scd_type}"
        apply = f"""APPLY CHANGES INTO {name} FROM (SELECT {{0}} id, concat('user_', {{0}}) name,
                    concat('city_', ({{0}} + {{1}}) % 997) city, {{1}} seq FROM {{2}})
                    KEYS (id) SEQUENCE BY seq STORED AS SCD TYPE {scd_type}"""
        print(f"\nA dimension of type {scd_type} with {bench.records:,} rows, in files of 16 MiB", flush=True)
        setting = f"SET dipper.file.bytes={16 << 20};"
        report("the first load", measure(bench.dipper(setting + apply.format("n", 0, numbers(bench.records)))))
        for seq, (where, keys) in enumerate(
            [("side by side", "n"), ("all over", f"n * {bench.records // changes}")], 1
        ):
            folder = bench.home / "warehouse" / name
            before = set(folder.glob("*.parquet"))
            run = measure(bench.dipper(setting + apply.format(keys, seq, numbers(changes))))
            if run.lines != [f"0\t{changes}\t0\t0\n"]:
                raise SystemExit("dev: the changes were not all applied")
            report(f"{changes:,} changes {where}", run)
            print(f"    {len(before - set(folder.glob('*.parquet')))} of {len(before)} files rewritten")


def median_delay(bench: Bench, topic: str, await_record: Callable[[], object]) -> float:
    """Milliseconds from sending a record to seeing it, with 20 ms between records."""
    producer = Producer({"bootstrap.servers": bench.kafka.servers, "linger.ms": 0})
    delays = []
    for _ in range(300):
        time.sleep(0.02)
        sent = time.perf_counter()
        producer.produce(topic, json.dumps({"added": 1}))
        await_record()
        delays.append(time.perf_counter() - sent)
    producer.flush()
    return 1000 * statistics.median(delays)


def follow(bench: Bench) -> None:
    for topic in "consumed", "followed":
        bench.declare(topic, 1)
    consumer = Consumer({"bootstrap.servers": bench.kafka.servers, "group.id": "bench", "enable.auto.commit": False})
    consumer.assign([TopicPartition("consumed", 0, OFFSET_BEGINNING)])
    print("\nThe median delay of a record")
    print(f"  {'a plain consumer':28} {median_delay(bench, 'consumed', lambda: consumer.poll(60)):7.1f} ms")
    consumer.close()
    with subprocess.Popen(bench.dipper("SELECT added FROM followed", "--follow"), stdout=subprocess.PIPE) as process:
        assert process.stdout
        print(f"  {'dipper --follow':28} {median_delay(bench, 'followed', process.stdout.readline):7.1f} ms")
        process.terminate()
