"""Times whole processes against each other."""

import ctypes
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    lines: list[str]


def cpu_seconds(pid: int) -> float:
    """The processor time that a running process has taken so far."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def measure(command: Command, keep_output: bool = True) -> Run:
    """Times a whole process."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL, text=True) as process:
        lines = sorted(process.stdout or [])
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"dev: {command[0]} failed")
    return Run(time.perf_counter() - began, usage.ru_maxrss / 1024, lines)


@dataclass(frozen=True)
class Figure:
    seconds: float
    speed: float
    peak_mb: float


def compare(title: str, commands: dict[str, Command], rounds: int, same_answer: bool = True) -> dict[str, Figure]:
    """Runs the commands in turn, after a round that warms the caches, and prints their speed against the first."""
    runs = [[measure(command) for command in commands.values()] for _ in range(rounds + 1)][1:]
    if same_answer and any(run.lines != runs[0][0].lines for each in runs for run in each):
        raise SystemExit(f"dev: the answers differ for: {title}")
    print(f"\n{title}")
    figures = {}
    for index, name in enumerate(commands):
        ratios = [each[0].seconds / each[index].seconds for each in runs]
        seconds = statistics.median(each[index].seconds for each in runs)
        figure = figures[name] = Figure(seconds, statistics.median(ratios), max(each[index].peak_mb for each in runs))
        speed = f"{figure.speed:.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"  {name:36} {seconds:7.3f} s   speed {speed}   peak {figure.peak_mb:.0f} MB", flush=True)
    return figures


def report(name: str, run: Run) -> None:
    print(f"  {name:36} {run.seconds:7.3f} s   peak {run.peak_mb:.0f} MB", flush=True)
