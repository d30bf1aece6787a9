"""A pipe into Iceberg against Iceberg's Kafka Connect sink, and the cost of a step as the table's history grows."""

import json
import resource
import statistics
import time

from devtools.bench.timing import Run, cpu_seconds, measure, report
from devtools.bench.workload import COLUMNS, NAMES, THREADS, Bench
from devtools.iceberg.sink import IcebergSink
from devtools.loopback import wait_until

DEFINITION = f"({COLUMNS}) PARTITIONED BY SPEC (day(ts)) STORED BY ICEBERG"
CHECK = f"SELECT count(*), sum(hash({NAMES})) FROM {{}}"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_sink(bench: Bench) -> tuple[Run, float, float]:
    """The run until the last commit, its seconds from the first data file on, and its CPU seconds."""
    sink = IcebergSink(bench.folder / "sink", bench.kafka.servers, bench.events, THREADS)
    measure(bench.dipper(f"CREATE EXTERNAL TABLE sunk {DEFINITION} LOCATION '{sink.table}'"))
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
    if not bench.with_peers:
        return
    sink, writing, cpu = run_sink(bench)
    if sink.lines != measure(bench.dipper(CHECK.format("ice"))).lines:
        raise SystemExit("dev: the two copies differ")
    report("Iceberg's Connect sink", sink)
    print(f"  speed {sink.seconds / own.seconds:.1f}, or {writing / own.seconds:.1f} from the sink's first file on")
    print(f"  CPU time {own_cpu:.1f} s against {cpu:.1f} s")


def steps(bench: Bench) -> None:
    """One run of 1,000 steps. A step's time is the time between its snapshot and the one of the step before."""
    count, size, window = 1010, 1000, 18
    bench.load("steps", 8, count * size)
    histories = {"all snapshots kept": "", "100 snapshots kept": "'history.expire.min-snapshots-to-keep'='100',"}
    print(f"\nSteps of {size:,} records: the mean of {window} steps, with their maintenance")
    for number, (name, keeping) in enumerate(histories.items()):
        age = f"'history.expire.max-snapshot-age-ms'='{0 if keeping else 432_000_000}'"
        declare = f"""CREATE TABLE steps{number} {DEFINITION} TBLPROPERTIES ({keeping} {age});
                      CREATE PIPE steps{number} PROPERTIES ('dipper.pipe.step.offsets'='{size}')
                      AS INSERT INTO steps{number} SELECT {NAMES} FROM steps"""
        measure(bench.dipper(declare))
        whole = measure(bench.dipper(f"RUN PIPE steps{number}"))
        latest = max((bench.home / f"warehouse/steps{number}/metadata").glob("*.metadata.json"))
        snapshots = json.loads(latest.read_text())["snapshots"]
        times = [each["timestamp-ms"] for each in snapshots if each["summary"]["operation"] == "append"]
        if not keeping:
            early = (times[window] - times[0]) / window
        late = statistics.mean(
            later - earlier for earlier, later in zip(times[-window - 1 :], times[-window:], strict=False)
        )
        figures = f"10th {early:5.1f} ms   1,000th {late:5.1f} ms   ratio {late / early:.2f}"
        print(f"  {name:20} {figures}   all {whole.seconds:.1f} s", flush=True)
