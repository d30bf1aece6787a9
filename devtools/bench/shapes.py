"""Topics as real programs write them. bench/shapes.cpp makes their records."""

import statistics
from dataclasses import dataclass

from devtools.bench.chart import range_chart
from devtools.bench.timing import Command, compare, measure
from devtools.bench.workload import PARTITIONS, THREADS, Bench
from devtools.build import DIPPER
from devtools.cache import ROOT
from devtools.registry import Registry

ORDER = (
    "STRUCT<id:BIGINT,order_ref:STRING,customer_id:INT,status:STRING,quantity:INT,total:DOUBLE,currency:STRING,"
    "note:STRING,is_gift:BOOLEAN,updated_at:BIGINT>"
)
ENVELOPE = {
    "before": ORDER,
    "after": ORDER,
    "source": "STRUCT<version:STRING,connector:STRING,name:STRING,ts_ms:BIGINT,snapshot:STRING,db:STRING,"
    "sequence:STRING,`schema`:STRING,`table`:STRING,txid:BIGINT,lsn:BIGINT,xmin:BIGINT>",
    "op": "STRING",
    "ts_ms": "BIGINT",
}
CLICK = (
    "message_id STRING, type STRING, sent_at STRING, `user` STRUCT<id:BIGINT,traits:STRUCT<name:STRING,plan:STRING>>, "
    "context STRUCT<page:STRUCT<url:STRING,title:STRING>,user_agent:STRING,campaign:STRUCT<source:STRING,name:STRING>,"
    "geo:STRUCT<country:STRING,lat:DOUBLE,lon:DOUBLE>>, "
    "properties STRUCT<products:ARRAY<STRUCT<sku:STRING,price:DOUBLE,count:INT>>,duration_ms:INT,is_visible:BOOLEAN>"
)
LOG = (
    "`time` TIMESTAMP, level STRING, logger STRING, message STRING, event_id STRING, trace_id STRING, user_id BIGINT, "
    "path STRING, status INT, attempt INT, client STRING, stack STRING, service STRING, elapsed_ms INT"
)
ATTRIBUTES = "ARRAY<STRUCT<key:STRING,value:STRUCT<stringValue:STRING,intValue:BIGINT>>>"
SPAN = (
    f"resource STRUCT<attributes:{ATTRIBUTES}>, scope STRUCT<name:STRING,version:STRING>, "
    "span STRUCT<traceId:STRING,spanId:STRING,parentSpanId:STRING,name:STRING,kind:INT,startTimeUnixNano:BIGINT,"
    f"endTimeUnixNano:BIGINT,attributes:{ATTRIBUTES},events:ARRAY<STRUCT<name:STRING,attributes:{ATTRIBUTES}>>,"
    "status:STRUCT<code:INT>>"
)
AUDIT = (
    "userIdentity STRUCT<type:STRING,principalId:STRING,arn:STRING,accountId:STRING,sessionContext:STRING>, "
    "eventTime TIMESTAMP, eventName STRING, awsRegion STRING, errorCode STRING, requestParameters STRING, "
    "additionalEventData STRUCT<bytesTransferredIn:BIGINT,bytesTransferredOut:BIGINT>, eventID STRING, readOnly BOOLEAN"
)
CHANGE = ", ".join(f"`{name}` {kind}" for name, kind in ENVELOPE.items())
WRAPPED = "payload STRUCT<{}>".format(",".join(f"`{name}`:{kind}" for name, kind in ENVELOPE.items()))
WIDE = ", ".join(f"col_{n} {('STRING', 'INT', 'DOUBLE', 'BOOLEAN')[n % 4]}" for n in range(200))


@dataclass(frozen=True)
class Shape:
    """A topic, with the paths of a group, of a number to sum, and of an id."""

    title: str
    generator: str
    columns: str
    paths: str
    # Of `--records`, so that the baseline takes about as long on each.
    share: float
    codec: str = "lz4"
    batch: int = 10_000

    def sum_by_group(self, table: str) -> str:
        group, number, _ = map(quoted, self.paths.split())
        return f"SELECT {group}, sum({number}) FROM {table} GROUP BY {group}"

    def sum_by_paths(self, table: str) -> str:
        group, number, _ = (f"get_json_object(msg, '$.{path}')" for path in self.paths.split())
        return f"SELECT {group}, sum(cast({number} AS BIGINT)) FROM {table} GROUP BY {group}"


SHAPES = {
    "debezium": Shape("Debezium's envelope", "debezium", CHANGE, "after.status after.quantity after.order_ref", 0.5),
    "connect": Shape(
        "The same in Connect's wrapper, zstd",
        "connect",
        WRAPPED,
        "payload.after.status payload.after.quantity payload.after.order_ref",
        0.15,
        codec="zstd",
    ),
    "clickstream": Shape(
        "Clickstream", "clickstream", CLICK, "context.geo.country properties.duration_ms context.page.url", 0.5
    ),
    "logs": Shape("Logs", "logs", LOG, "service elapsed_ms event_id", 0.6),
    "single_logs": Shape(
        "Logs, one record a batch", "logs", LOG, "service elapsed_ms event_id", 0.3, codec="none", batch=1
    ),
    # Keep these three out of profiling: they show whether a gain is general.
    "spans": Shape("OpenTelemetry spans", "spans", SPAN, "span.name span.status.code span.spanId", 0.4),
    "cloudtrail": Shape(
        "CloudTrail events, snappy",
        "cloudtrail",
        AUDIT,
        "userIdentity.type additionalEventData.bytesTransferredOut userIdentity.principalId",
        0.4,
        codec="snappy",
    ),
    "wide": Shape("200 columns", "wide", WIDE, "col_60 col_141 col_0", 0.1),
}


def quoted(path: str) -> str:
    return ".".join(f"`{key}`" for key in path.split("."))


def load(bench: Bench, name: str) -> Shape:
    shape = SHAPES[name]
    if not bench.holds(name):
        count = int(bench.records * shape.share)
        bench.load(name, PARTITIONS, count, shape.codec, shape.batch, shape.generator, shape.columns, keyed=True)
    return shape


def find_id(bench: Bench, name: str, shape: Shape) -> Command:
    path = quoted(shape.paths.split()[2])
    [line] = measure(bench.dipper(f"SELECT max({path}) FROM {name} WHERE `__offset` BETWEEN 4321 AND 4330")).lines
    return bench.dipper(f"SELECT * FROM {name} WHERE {path} = '{line.strip()}'")


def real_shapes(bench: Bench) -> None:
    speeds = {}
    for name in SHAPES:
        shape = load(bench, name)
        sampled = "-b", bench.kafka.servers
        sums = {
            "with DDL": bench.dipper(shape.sum_by_group(name)),
            "no DDL": bench.dipper(shape.sum_by_group(f"kafka.{name}"), *sampled),
            "get_json_object": bench.dipper(shape.sum_by_paths(f"kafka.{name}"), *sampled),
        }
        baseline = bench.baseline(name, paths=shape.paths.split()[:2])
        figures = compare(shape.title, {"baseline": baseline, **sums}, bench.rounds)
        speeds[shape.title] = [figures[way].speed for way in sums]
        limit: Command = [DIPPER.parent / "bench_limit", bench.kafka.servers, name, str(THREADS)]
        others = {"limit": limit, "find an id": find_id(bench, name, shape), "baseline": baseline}
        compare("  against the limit", others, bench.rounds, same_answer=False)
    every = [speed for each in speeds.values() for speed in each]
    print(f"\nAll shapes: geometric mean {statistics.geometric_mean(every):.2f}, {min(every):.2f} to {max(every):.2f}")
    title = "A sum by group: speed against hand-written C++ on librdkafka and simdjson"
    (ROOT / "docs/speed.svg").write_text(range_chart(title, speeds))


def nested_formats(bench: Bench) -> None:
    """The same rows, keys and headers in each format. In Avro, every field is a union with null."""
    with Registry(bench.folder / "nested-registry") as registry:
        for name in "debezium", "clickstream":
            shape = load(bench, name)
            declared = [column.split()[0] for column in shape.columns.split(", ")]
            columns = ", ".join([*declared, "`__key`", "`__partition`", "`__headers`"])
            commands = {"json": bench.dipper(shape.sum_by_group(name))}
            for kind in "avro", "protobuf":
                copy = f"{name}_{kind}"
                framing = {"dipper.format": kind, "dipper.schema.registry.url": registry.url}
                bench.declare(copy, PARTITIONS, {**framing, "kafka.producer.batch.size": "131072"}, shape.columns)
                measure(bench.dipper(f"INSERT INTO {copy} ({columns}) SELECT {columns} FROM {name}"))
                commands[kind] = bench.dipper(shape.sum_by_group(copy))
            compare(f"{shape.title} in each format", commands, bench.rounds)
