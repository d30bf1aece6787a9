"""Times statements in shells that are already running, so that a process's start does not count."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from devtools.bench.peers import duckdb_shell
from devtools.bench.timing import Command, cpu_seconds
from devtools.bench.workload import THREADS
from devtools.build import DIPPER

END = "end of the answer"


@dataclass(frozen=True)
class Answer:
    seconds: float
    cpu_seconds: float
    rows: list[list[str]]


class StatementError(Exception):
    """A statement failed. The shell printed why, and ended."""


class Shell:
    """A program that reads statements from its standard input, and prints rows with tabs."""

    def __init__(self, command: Command) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, errors="replace")

    @classmethod
    def dipper(cls, home: Path, program: Path = DIPPER) -> Self:
        return cls([program, "--home", home, "--threads", str(THREADS), "--showHeader=false"])

    @classmethod
    def duckdb(cls) -> Self:
        return cls([*duckdb_shell(), "-bail", "-nullvalue", "NULL", "-cmd", f"SET threads={THREADS}"])

    def run(self, sql: str) -> Answer:
        assert self.process.stdin
        assert self.process.stdout
        began, cpu_began = time.perf_counter(), cpu_seconds(self.process.pid)
        self.process.stdin.write(f"{sql};\nSELECT '{END}';\n")
        self.process.stdin.flush()
        lines: list[str] = []
        for line in self.process.stdout:
            if line == END + "\n":
                seconds, cpu = time.perf_counter() - began, cpu_seconds(self.process.pid) - cpu_began
                return Answer(seconds, cpu, [each[:-1].split("\t") for each in lines])
            lines.append(line)
        raise StatementError(sql)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


@dataclass(frozen=True)
class Race:
    """Median times of Dipper and its peer. A speed is the peer's time divided by Dipper's."""

    name: str
    own: Answer
    peer: Answer

    @property
    def speed(self) -> float:
        return self.peer.seconds / self.own.seconds

    def __str__(self) -> str:
        times = f"{self.own.seconds * 1e3:8.1f} ms against {self.peer.seconds * 1e3:8.1f}"
        by_cpu = self.peer.cpu_seconds / self.own.cpu_seconds
        return f"  {self.name:44} {times}   speed {self.speed:5.2f}, by CPU time {by_cpu:5.2f}"


def median_of(answers: list[Answer]) -> Answer:
    seconds = statistics.median(answer.seconds for answer in answers)
    return Answer(seconds, statistics.median(answer.cpu_seconds for answer in answers), answers[-1].rows)


def race(name: str, own: Callable[[], Answer], peer: Callable[[], Answer], rounds: int) -> Race:
    """Runs both in turn, after a round that warms the caches."""
    runs = [(own(), peer()) for _ in range(rounds + 1)][1:]
    return Race(name, median_of([run[0] for run in runs]), median_of([run[1] for run in runs]))


def same_rows(one: list[list[str]], other: list[list[str]], tolerance: float = 1e-9) -> bool:
    """Numbers may differ by this share of their size."""

    def same(left: str, right: str) -> bool:
        try:
            return left == right or math.isclose(float(left), float(right), rel_tol=tolerance)
        except ValueError:
            return False

    return len(one) == len(other) and all(
        len(left) == len(right) and all(map(same, left, right)) for left, right in zip(one, other, strict=True)
    )
