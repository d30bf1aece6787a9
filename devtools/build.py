"""Builds a CMake preset."""

import os
import platform
import shutil
import subprocess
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


def configure(preset: str = "release") -> Path:
    """Returns the preset's build folder."""
    os.environ["DIPPER_TARGET"] = f"{platform.machine()}-conda-linux-gnu"
    os.environ["DIPPER_DUCKDB_HEADERS"] = str(duckdb_headers())
    console.build()
    folder = ROOT / "build" if preset == "release" else ROOT / "build" / preset
    # CMake would forget the preset on finding that the compiler has moved.
    known = folder / "CMakeCache.txt"
    is_stale = known.exists() and os.environ["DIPPER_ENV"] not in known.read_text()
    command = ["cmake", "--preset", preset, *["--fresh"] * is_stale]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return folder


def build(preset: str = "release", *targets: str) -> Path:
    """Builds the targets, or all that the tests run, and returns the folder of the programs."""
    folder = configure(preset)
    subprocess.run(["ninja", "-C", folder, f"-j{os.process_cpu_count()}", *targets], check=True)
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
