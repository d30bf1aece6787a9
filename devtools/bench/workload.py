"""What the benchmark's parts share: a home folder, and a broker that holds the workload."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from devtools.bench.timing import Command, measure
from devtools.broker import Kafka
from devtools.build import DIPPER

COLUMNS = (
    "event_id STRING, ts TIMESTAMP, user_id BIGINT, user_name STRING, page STRING, channel STRING, `comment` STRING, "
    "is_robot BOOLEAN, country STRING, added INT, deleted INT, delta DOUBLE"
)
NAMES = ", ".join(column.split()[0] for column in COLUMNS.split(", "))
AGGREGATE = "SELECT country, sum(added) FROM {} GROUP BY country"
THREADS = 2
PARTITIONS = 8


def numbers(count: int) -> str:
    """A subquery whose column `n` counts from 0. The count must be a multiple of 1,000."""
    upto = "(SELECT posexplode(split(space({}), ' ')))"
    return f"(SELECT a.pos * 1000L + b.pos n FROM {upto.format(count // 1000 - 1)} a, {upto.format(999)} b) numbers"


class Bench:
    def __init__(self, stack: ExitStack, folder: Path, records: int, rounds: int, with_peers: bool) -> None:
        self.stack, self.folder, self.records, self.rounds = stack, folder, records, rounds
        self.with_peers = with_peers
        self.home = folder / "home"

    @cached_property
    def kafka(self) -> Kafka:
        return self.stack.enter_context(Kafka())

    @cached_property
    def events(self) -> str:
        """The workload's topic and table."""
        self.load("events", PARTITIONS, self.records)
        return "events"

    def dipper(self, sql: str, *flags: str, threads: int = THREADS) -> Command:
        return [DIPPER, "--home", self.home, "--threads", str(threads), "--showHeader=false", *flags, "-e", sql]

    def declare(
        self,
        topic: str,
        partitions: int = PARTITIONS,
        properties: Mapping[str, str] | None = None,
        columns: str = COLUMNS,
    ) -> None:
        self.kafka.create_topic(topic, partitions)
        writing = {"kafka.producer.compression.type": "lz4", **(properties or {})}
        measure(self.dipper(self.kafka.table(topic, columns, properties=writing)))

    def load(
        self,
        topic: str,
        partitions: int,
        count: int,
        codec: str = "lz4",
        batch: int = 10_000,
        shape: str = "flat",
        columns: str = COLUMNS,
        keyed: bool = False,
    ) -> None:
        print(f"\nLoading {count:,} records into {topic}, with {partitions} partitions", flush=True)
        self.declare(topic, partitions, columns=columns)
        settings = map(str, (partitions, count, codec, batch, shape))
        measure([DIPPER.parent / "bench_load", self.kafka.servers, topic, *settings, *["keyed"] * keyed])
        os.sync()  # Writing the topic out would slow what is timed next.

    def holds(self, topic: str) -> bool:
        return topic in self.kafka.admin.list_topics(timeout=30).topics

    def baseline(
        self,
        topic: str,
        partitions: int = PARTITIONS,
        servers: str | None = None,
        paths: Sequence[str] = ("country", "added"),
    ) -> Command:
        """It sums the second path's numbers by the first path's text, which by default gives the rows of AGGREGATE."""
        return [
            DIPPER.parent / "bench_baseline",
            servers or self.kafka.servers,
            topic,
            str(partitions),
            str(THREADS),
            *paths,
        ]

    def look_up(self, table: str) -> str:
        """A query for one record, by its id."""
        [line] = measure(
            self.dipper(f"SELECT event_id FROM {table} WHERE `__partition` = 3 AND `__offset` = 4321")
        ).lines
        return f"SELECT * FROM {table} WHERE event_id = '{line.strip()}'"

    def stats(self, sql: str) -> dict[str, int]:
        """The counters of the last statement."""
        done = subprocess.run(self.dipper(sql, "--stats"), check=True, capture_output=True, text=True)
        return dict(json.loads(done.stderr.splitlines()[-1]))
