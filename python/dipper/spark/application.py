"""A running Spark application, and the reports that its tasks send back."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from py4j.protocol import Py4JError
from pyspark import SparkContext

from dipper.spark.encryption import protects_tasks
from dipper.spark.launch import Launch
from dipper.spark.stages import Report, Reports

if TYPE_CHECKING:
    from pyspark import RDD


class PostOffice:
    """Stands in for the list in which an accumulator would gather reports, and passes each on at once."""

    def __init__(self) -> None:
        self.listeners: set[Callable[[Report], None]] = set()

    def extend(self, reports: list[Report]) -> None:
        for report in reports:
            for listener in list(self.listeners):
                listener(report)


class Application:
    def __init__(self, context: SparkContext, launch: Launch, threads: Executor) -> None:
        self.context, self.launch, self.threads = context, launch, threads
        self.post = PostOffice()
        self.reports = context.accumulator(self.post, Reports())
        # By attempt and stage.
        self.kept: dict[tuple[int, int], RDD[bytes]] = {}
        self.is_local = context.master.startswith("local")
        self.protects_tasks = protects_tasks(dict(context.getConf().getAll()))
        self._grows_on_demand = context.getConf().get("spark.dynamicAllocation.enabled", "").lower() == "true"

    def slots(self) -> int:
        """Waits for an executor, unless Spark starts them on demand."""
        began = time.monotonic()
        while not self._grows_on_demand and not self.check_executors(began):
            time.sleep(0.05)
        return int(self.context.defaultParallelism)

    def check_executors(self, last_seen: float) -> bool:
        """Whether there is one. Raises if there has been none for too long."""
        if self.is_local or self.context._jsc.sc().getExecutorIds().nonEmpty():
            return True
        if time.monotonic() - last_seen > self.launch.patience:
            raise self.launch.no_executor()
        return False

    def has_ended(self) -> bool:
        try:
            return bool(self.context._jsc.sc().isStopped())
        except (Py4JError, OSError):
            return True
