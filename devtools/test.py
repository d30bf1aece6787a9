"""Builds and runs the tests."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtools.build import build
from devtools.cache import ROOT

UNIT = "unit"
SANITIZED = "sanitized"
LOWER_UNITS = "lower_unit_tests"  # The tests that need only the folders below engine/.
UPPER_UNITS = "upper_unit_tests"
MOST_WORKERS = 4  # Each starts servers of its own.


def _files() -> dict[str, list[str]]:
    """The Python test files, by the name of each file and of each area's folder."""
    files: dict[str, list[str]] = {}
    for path in sorted((ROOT / "tests").glob("*/test_*.py")):
        for name in {path.parent.name, path.stem.removeprefix("test_")}:
            files.setdefault(name, []).append(str(path.relative_to(ROOT)))
    return files


def parts() -> list[str]:
    return [UNIT, SANITIZED, *sorted(_files())]


def _run_units(program: Path, long: bool) -> None:
    """Each core takes a share of the tests."""
    shards = os.process_cpu_count() or 1
    command = [str(program), "--gtest_brief=1", *(["--gtest_repeat=20", "--gtest_shuffle"] if long else [])]

    def run_shard(index: int) -> None:
        share = {"GTEST_TOTAL_SHARDS": str(shards), "GTEST_SHARD_INDEX": str(index)}
        subprocess.run(command, cwd=ROOT, env=os.environ | share, check=True)

    with ThreadPoolExecutor(shards) as pool:
        list(pool.map(run_shard, range(shards)))


def run(given: argparse.Namespace) -> None:
    names, preset = given.names or parts(), given.preset
    os.environ["TSAN_OPTIONS"] = f'halt_on_error=1 suppressions="{ROOT / "tests" / "tsan.supp"}"'
    os.environ["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # The library of faults is loaded before the sanitizer's.
    os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1"
    if UNIT in names:
        programs = build(preset, LOWER_UNITS, UPPER_UNITS)
        for program in LOWER_UNITS, UPPER_UNITS:
            _run_units(programs / program, given.long)
    if SANITIZED in names:
        _run_units(build("asan", LOWER_UNITS) / LOWER_UNITS, given.long)
    if files := sorted({file for name in names for file in _files().get(name, [])}):
        programs = build()  # Spark's workers and the Python package always run the release.
        options = [f"--dipper={(programs if preset == 'release' else build(preset)) / 'dipper'}"]
        options += ["--long"] * given.long + ["--record-home"] * given.record_home
        if given.screenshots:
            options.append(f"--screenshots={Path(given.screenshots).resolve()}")
        if len(files) > 1:
            options += [f"--numprocesses={min(os.process_cpu_count() or 1, MOST_WORKERS)}", "--dist=loadfile"]
        subprocess.run([sys.executable, "-m", "pytest", *options, *files], cwd=ROOT, check=True)
