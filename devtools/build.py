"""Builds a CMake preset."""

import os
import platform
import subprocess
from pathlib import Path

from devtools.cache import ROOT
from devtools.packages import build_runtime, build_wheel
from devtools.toolchain import duckdb_headers

PRESETS = ("release", "asan", "tsan")
DIPPER = ROOT / "build/bin/dipper"


def configure(preset: str = "release") -> Path:
    """Returns the preset's build folder."""
    os.environ["DIPPER_TARGET"] = f"{platform.machine()}-conda-linux-gnu"
    os.environ["DIPPER_DUCKDB_HEADERS"] = str(duckdb_headers())
    subprocess.run(["cmake", "--preset", preset], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return ROOT / "build" if preset == "release" else ROOT / "build" / preset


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
    return build_wheel()
