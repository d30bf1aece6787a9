"""Dipper's stages as RDDs of opaque batches, and what each task does on a worker."""

from __future__ import annotations

import functools
import itertools
import os
import socket
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyspark import RDD, Accumulator, AccumulatorParam, Broadcast, SparkContext
from pyspark.serializers import NoOpSerializer

from dipper import Error
from dipper.spark.channel import Channel
from dipper.spark.task import Task

BUCKET = struct.Struct("!q")
# A task that fails sends this to every bucket. Spark would run it again in vain, and show a record's text on its pages.
FAILED = b"!"


@dataclass
class Stage:
    """`engine/cluster.h` describes it."""

    id: int
    source: str
    tasks: int
    fragment: bytes
    splits: list[bytes]
    broadcast: list[bytes]
    inputs: list[Stage]
    # Its own fragment or an input's.
    has_secret: bool

    @classmethod
    def receive(cls, channel: Channel) -> Stage:
        header, fragment = channel.receive_json(), channel.receive()
        splits, broadcast = ([channel.receive() for _ in range(header[name])] for name in ("splits", "broadcast"))
        inputs = [cls.receive(channel) for _ in range(header["inputs"])]
        has_secret = header["has_secret"] or any(stage.has_secret for stage in inputs)
        return cls(header["id"], header["source"], header["tasks"], fragment, splits, broadcast, inputs, has_secret)


class Report(NamedTuple):
    attempt: int
    stage: int
    task: int
    worker: str
    body: bytes
    size: int
    # All of the task's output, if that is within its allowance.
    batches: list[bytes] | None


class Reports(AccumulatorParam[Any]):
    def zero(self, value: Any) -> list[Report]:
        return []

    def addInPlace(self, value1: Any, value2: list[Report]) -> Any:
        value1.extend(value2)
        return value1


@dataclass
class Work:
    """What is sent to each of a stage's tasks."""

    attempt: int
    stage: int
    fragment: bytes
    reads_splits: bool
    broadcast: Broadcast[list[bytes]] | None
    # 0 unless the output is shuffled.
    buckets: int
    allowance: int
    reports: Accumulator[Any]
    is_local: bool

    def run(self, index: int, items: Iterable[bytes]) -> Iterator[bytes]:
        size, kept = 0, []
        with Task(self.fragment, b"".join(items) if self.reads_splits else b"") as task:
            for bucket, batch in self._pieces(task, () if self.reads_splits else items):
                size += len(batch)
                if size <= self.allowance:
                    kept.append(batch)
                if self.buckets:
                    yield BUCKET.pack(bucket)
                yield batch
            # An executor's folder is named after it.
            worker = "local" if self.is_local else f"{socket.gethostname()}/{os.path.basename(os.getcwd())}"
            batches = kept if size <= self.allowance else None
            self.reports.add([Report(self.attempt, self.stage, index, worker, task.report(), size, batches)])

    def _pieces(self, task: Task, batches: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        try:
            for batch in itertools.chain(self.broadcast.value if self.broadcast else (), batches):
                task.add(batch)
            yield from task.pieces()
        except Error:
            yield from ((bucket, FAILED) for bucket in range(self.buckets or 1))


def unpickled(rdd: RDD[bytes]) -> RDD[bytes]:
    """Has the RDD's bytes cross to the JVM and back as they are."""
    rdd._bypass_serializer = True
    return RDD(rdd._jrdd, rdd.ctx, NoOpSerializer())


def shuffled(rdd: RDD[bytes], buckets: int) -> RDD[bytes]:
    """The RDD gives a BUCKET before each value. `partitionBy` would pickle the values, and hold many in memory."""
    jvm = rdd.ctx._jvm
    pairs = jvm.PairwiseRDD(rdd._jrdd.rdd()).asJavaPairRDD().partitionBy(jvm.PythonPartitioner(buckets, 0))
    return RDD(jvm.PythonRDD.valueOfPair(pairs), rdd.ctx, NoOpSerializer())


class Graph:
    """Builds the RDDs of one run."""

    def __init__(
        self, context: SparkContext, attempt: int, reports: Accumulator[Any], kept: dict[tuple[int, int], RDD[bytes]]
    ) -> None:
        self.context, self.attempt, self.reports, self.kept = context, attempt, reports, kept
        self.broadcasts: list[Broadcast[list[bytes]]] = []

    def output_of(self, stage: Stage, buckets: int = 0, allowance: int = 0) -> RDD[bytes]:
        if stage.source == "kept":
            return self.kept[self.attempt, stage.id]
        if stage.broadcast:
            self.broadcasts.append(self.context.broadcast(stage.broadcast))
        broadcast = self.broadcasts[-1] if stage.broadcast else None
        reads_splits, is_local = stage.source == "splits", self.context.master.startswith("local")
        work = Work(
            self.attempt, stage.id, stage.fragment, reads_splits, broadcast, buckets, allowance, self.reports, is_local
        )
        return unpickled(self._input_of(stage).mapPartitionsWithIndex(work.run))

    def _input_of(self, stage: Stage) -> RDD[bytes]:
        if stage.source == "splits":
            return self.context.parallelize(stage.splits, stage.tasks)
        if stage.source == "shuffle":
            # Spark unites RDDs that have one partitioner bucket by bucket, and others end to end.
            inputs = [shuffled(self.output_of(each, stage.tasks), stage.tasks) for each in stage.inputs]
        else:
            inputs = [self.output_of(each) for each in stage.inputs]
        united = functools.reduce(RDD.union, inputs)
        if united.getNumPartitions() != stage.tasks:
            raise RuntimeError(f"a stage has {united.getNumPartitions()} tasks and not {stage.tasks}")
        return united
