"""Builds a CMake preset."""

import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from devtools import console
from devtools.cache import ROOT
from devtools.release.archive import build_archives
from devtools.release.runtime import PROGRAM, build_runtime
from devtools.release.wheel import build_wheel
from devtools.toolchain import duckdb_headers

PRESETS = ("release", "asan", "tsan")
DIST = ROOT / "build/dist"
DIPPER = PROGRAM
STEPS_TO_ESTIMATE = 8


def configure(preset: str = "release") -> Path:
    """Returns the preset's build folder."""
    os.environ["DIPPER_TARGET"] = f"{platform.machine()}-conda-linux-gnu"
    os.environ["DIPPER_DUCKDB_HEADERS"] = str(duckdb_headers())
    console.build()
    folder = ROOT / "build" if preset == "release" else ROOT / "build" / preset
    # CMake would forget the preset on finding that the compiler has moved.
    known = folder / "CMakeCache.txt"
    compilers = os.environ["DIPPER_CLANG" if preset == "fuzz" else "DIPPER_ENV"]
    is_stale = known.exists() and not all(path in known.read_text() for path in (os.environ["DIPPER_ENV"], compilers))
    command = ["cmake", "--preset", preset, *["--fresh"] * is_stale]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return folder


def _run_ninja(folder: Path, targets: Sequence[str]) -> None:
    """Adds an estimate of the time that is left to each line of progress, from the pace so far."""
    command = ["ninja", "-C", str(folder), f"-j{os.process_cpu_count()}", *targets]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ninja:
        for line in ninja.stdout or ():
            step = re.match(r"\[(\d+)/(\d+)\]", line)
            done, total = map(int, step.groups()) if step else (0, 0)
            if done >= STEPS_TO_ESTIMATE:
                left = round((time.monotonic() - began) / done * (total - done))
                line = line.replace("]", f", about {left // 60}:{left % 60:02} left]", 1)
            print(line, end="", flush=True)
    if ninja.returncode != 0:
        raise subprocess.CalledProcessError(ninja.returncode, command)


def build(preset: str = "release", *targets: str) -> Path:
    """Builds the targets, or all that the tests run, and returns the folder of the programs."""
    folder = configure(preset)
    _run_ninja(folder, targets)
    if preset == "release" and (not targets or "libdipper" in targets):
        build_runtime()
    if preset != "release" and not (runtime := folder / "lib/dipper").is_symlink():
        runtime.parent.mkdir(exist_ok=True)
        runtime.symlink_to("../../lib/dipper")
    return folder / "bin"


def wheel() -> Path:
    build("release", "dipper", "libdipper")
    shutil.rmtree(DIST, ignore_errors=True)
    DIST.mkdir()
    return build_wheel(DIST)


def package() -> None:
    for made in wheel(), *build_archives(DIST):
        print(f"{made.stat().st_size / 1e6:4.0f} MB  {made.relative_to(ROOT)}")
