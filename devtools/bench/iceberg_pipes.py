"""A pipe into Iceberg against Iceberg's Kafka Connect sink, and the cost of a step as the table's history grows."""

import json
import resource
import time

from devtools.bench.timing import Run, cpu_seconds, measure, report
from devtools.bench.workload import COLUMNS, NAMES, PARTITIONS, THREADS, Bench
from devtools.iceberg.sink import IcebergSink
from devtools.loopback import wait_until

DEFINITION = f"({COLUMNS}) PARTITIONED BY SPEC (day(ts)) STORED BY ICEBERG"
CHECK = f"SELECT count(*), sum(hash({NAMES})) FROM {{}}"
STEP_RECORDS = 1000
TIMED_STEPS = 16


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_sink(bench: Bench) -> tuple[Run, float, float]:
    """The run until the last commit, its seconds from the first data file on, and its CPU seconds."""
    sink = IcebergSink(bench.folder / "sink", bench.kafka.servers, bench.events, THREADS)
    measure(bench.dipper(f"CREATE EXTERNAL TABLE sunk {DEFINITION} LOCATION '{sink.table}'; DROP TABLE sunk PURGE"))
    sink.adopt(next(sink.table.glob("metadata/*.metadata.json")))
    bench.kafka.create_topic("control-iceberg")
    began = time.time()
    with sink:
        wait_until(sink.has_begun, "the sink had begun", 300)
        writing = time.time()
        while sink.is_running() and not any(total >= bench.records for _, total in sink.commits()):
            time.sleep(0.5)
        ended = sink.commits()[-1][0]
        cpu, peak = cpu_seconds(sink.process.pid), sink.peak_mb()
    return Run(ended - began, peak, measure(bench.dipper(CHECK.format(f"'{sink.table}'"))).lines), ended - writing, cpu


def pipe(bench: Bench) -> None:
    declare = f"""DROP PIPE IF EXISTS ice; DROP TABLE IF EXISTS ice PURGE; CREATE TABLE ice {DEFINITION};
                  CREATE PIPE ice AS INSERT INTO ice SELECT * FROM kafka.{bench.events}"""
    runs = []
    for _ in range(bench.rounds):
        measure(bench.dipper(declare, "-b", bench.kafka.servers))
        before = children_cpu()
        runs.append((measure(bench.dipper("RUN PIPE ice")), children_cpu() - before))
    own, own_cpu = sorted(runs, key=lambda each: each[0].seconds)[len(runs) // 2]
    print("\nA copy to Iceberg, partitioned by day")
    report("dipper", own)
    expected = measure(bench.dipper(CHECK.format(bench.events))).lines
    if (copied := measure(bench.dipper(CHECK.format("ice"))).lines) != expected:
        raise SystemExit(f"dev: the pipe's count and checksum are {copied}, and the topic's {expected}")
    if not bench.with_peers:
        return
    sink, writing, cpu = run_sink(bench)
    report("Iceberg's Connect sink", sink)
    print(f"  speed {sink.seconds / own.seconds:.1f}, or {writing / own.seconds:.1f} from the sink's first file on")
    print(f"  CPU time {own_cpu:.1f} s against {cpu:.1f} s")
    if sink.lines != expected:
        raise SystemExit(f"dev: the sink's count and checksum are {sink.lines}, and the topic's {expected}")


def last_steps(bench: Bench, name: str, first_offset: int, properties: str) -> float:
    """Runs a new pipe, and gives the mean milliseconds between the snapshots of its last steps."""
    start = ", ".join(f"{partition} = {first_offset}" for partition in range(PARTITIONS))
    declare = f"""CREATE TABLE {name} {DEFINITION} TBLPROPERTIES ({properties});
                  CREATE PIPE {name} START AT OFFSETS ({start}) PROPERTIES ('dipper.pipe.step.offsets'='{STEP_RECORDS}')
                  AS INSERT INTO {name} SELECT {NAMES} FROM steps"""
    measure(bench.dipper(declare))
    measure(bench.dipper(f"RUN PIPE {name}"))
    latest = max((bench.home / f"warehouse/{name}/metadata").glob("*.metadata.json"))
    snapshots = json.loads(latest.read_text())["snapshots"]
    times = [int(each["timestamp-ms"]) for each in snapshots if each["summary"]["operation"] == "append"]
    return (times[-1] - times[-1 - TIMED_STEPS]) / TIMED_STEPS


def steps(bench: Bench) -> None:
    """The short run comes second, so that it does not pay for the broker's warming up."""
    count, share = 1000 + TIMED_STEPS // 2, STEP_RECORDS // PARTITIONS
    bench.load("steps", PARTITIONS, count * STEP_RECORDS)
    limited = "'history.expire.max-snapshot-age-ms'='0', 'history.expire.min-snapshots-to-keep'='100'"
    histories = {"all snapshots kept": "'gc.enabled'='true'", "100 snapshots kept": limited}
    print(f"\nSteps of {STEP_RECORDS:,} records: the mean of {TIMED_STEPS} steps, with their maintenance")
    for number, (name, properties) in enumerate(histories.items()):
        late = last_steps(bench, f"long{number}", 0, properties)
        early = last_steps(bench, f"short{number}", (count - TIMED_STEPS - 2) * share, properties)
        print(f"  {name:20} 10th {early:5.1f} ms   1,000th {late:5.1f} ms   ratio {late / early:.2f}", flush=True)
