"""One stage and its inputs at work, for as long as Dipper keeps their channel open."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

from pyspark import RDD, StorageLevel

from dipper.spark.application import Application
from dipper.spark.channel import Channel, Refusal
from dipper.spark.encryption import UNENCRYPTED
from dipper.spark.fetching import fetch_large
from dipper.spark.stages import Graph, Report, Stage

# So much of a result may come with the tasks' reports, which spares a second job.
QUICK_BYTES = 16 << 20
Outcome = TypeVar("Outcome")


class Run:
    def __init__(self, application: Application, request: dict[str, Any], channel: Channel) -> None:
        self.application, self.context, self.channel = application, application.context, channel
        self.job: str = request["job"]
        self.attempt: int = request["attempt"]
        self.description: str = request["description"]
        self.is_fetched: bool = request["fetched"]
        self.stage = Stage.receive(channel)
        self.tag = uuid.uuid4().hex
        # None only wakes the reader.
        self.events: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        self.closed = threading.Event()
        # The first report of each of the last stage's tasks that has not been delivered, and the next to deliver.
        self.outputs: dict[int, Report] = {}
        self.next_task = 0

    def serve(self) -> None:
        application = self.application
        graph = Graph(self.context, self.attempt, application.reports, application.kept)
        allowance = QUICK_BYTES // self.stage.tasks if self.is_fetched else 0
        output = graph.output_of(self.stage, allowance=allowance).persist(StorageLevel.DISK_ONLY)
        application.kept[self.attempt, self.stage.id] = output
        application.post.listeners.add(self._hear)
        application.threads.submit(self._await_close)
        try:
            self._act(output._jrdd.count)
            if self.is_fetched:
                self._deliver_rest(output)
            application.post.listeners.discard(self._hear)
            self.channel.send("end")
            self.closed.wait()
        finally:
            application.post.listeners.discard(self._hear)
            del application.kept[self.attempt, self.stage.id]
            with contextlib.suppress(OSError):
                self.channel.socket.shutdown(socket.SHUT_RD)
            if not application.has_ended():
                output.unpersist().cleanShuffleDependencies()
                for broadcast in graph.broadcasts:
                    broadcast.destroy()

    def _hear(self, report: Report) -> None:
        if report.attempt == self.attempt:
            self.events.put(report)

    def _await_close(self) -> None:
        with contextlib.suppress(OSError):
            self.channel.socket.recv(1)
        self.closed.set()
        self.events.put(None)

    def _in_group(self, action: Callable[[], Outcome]) -> Outcome:
        self.context.setJobGroup(self.job, self.description, interruptOnCancel=True)
        self.context.setLocalProperty("spark.scheduler.pool", f"dipper-{hash(self.job) % 64}")
        self.context.clearJobTags()
        self.context.addJobTag(self.tag)
        return action()

    def _act(self, action: Callable[[], Outcome]) -> Outcome:
        """Runs a Spark job, and passes on the reports that come meanwhile."""
        outcome = self.application.threads.submit(self._in_group, action)
        outcome.add_done_callback(lambda _: self.events.put(None))
        last_seen = time.monotonic()
        try:
            while not (outcome.done() and self.events.empty()):
                if self.closed.is_set():
                    raise ConnectionAbortedError
                try:
                    if report := self.events.get(timeout=0.5):
                        self._pass_on(report)
                except queue.Empty:
                    if self.application.check_executors(last_seen):
                        last_seen = time.monotonic()
        finally:
            # A job that is still being submitted cannot be cancelled yet.
            while not outcome.done() and not self.application.has_ended():
                self.context.cancelJobsWithTag(self.tag)
                time.sleep(0.05)
        return outcome.result()

    def _pass_on(self, report: Report) -> None:
        self.channel.send("report", report.body, stage=report.stage, task=report.task, worker=report.worker)
        if self.is_fetched and report.stage == self.stage.id and report.task >= self.next_task:
            self.outputs.setdefault(report.task, report)
            self._deliver_quick()

    def _deliver_quick(self) -> None:
        while (report := self.outputs.get(self.next_task)) and report.batches is not None:
            for batch in self.outputs.pop(self.next_task).batches or ():
                self.channel.send("batch", batch)
            self.next_task += 1

    def _deliver_rest(self, output: RDD[bytes]) -> None:
        rest, self.outputs = self.outputs, {}
        tasks = range(self.next_task, self.stage.tasks)
        self.next_task = self.stage.tasks
        sizes = {task: rest[task].size if task in rest else 0 for task in tasks}
        for batch in fetch_large(output, sizes, self._act) if sizes else ():
            self.channel.send("batch", batch)


def answer(application: Application, request: dict[str, Any], channel: Channel) -> None:
    """Serves one request of Dipper's."""
    if request["kind"] != "run":
        channel.send("slots", slots=application.slots())
        return
    run = Run(application, request, channel)
    if run.stage.has_secret and not application.protects_tasks:
        raise Refusal(*UNENCRYPTED)
    run.serve()
