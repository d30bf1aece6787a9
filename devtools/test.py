"""Builds and runs the tests."""

import os
import subprocess
import sys

from devtools.build import build
from devtools.cache import ROOT

UNIT = "unit"


def parts() -> list[str]:
    return [UNIT, *sorted(path.stem.removeprefix("test_") for path in (ROOT / "tests").glob("test_*.py"))]


def run(names: list[str], preset: str | None, long: bool) -> None:
    """Unless a preset is given, the unit tests run under AddressSanitizer and UBSan, and the rest on a release."""
    os.environ["TSAN_OPTIONS"] = f'halt_on_error=1 suppressions="{ROOT / "tests" / "tsan.supp"}"'
    if UNIT in names:
        rounds = ["--gtest_repeat=20", "--gtest_shuffle"] if long else []
        subprocess.run(
            [build(preset or "asan", "unit_tests") / "unit_tests", "--gtest_brief=1", *rounds], cwd=ROOT, check=True
        )
    if files := [f"tests/test_{name}.py" for name in names if name != UNIT]:
        options = [f"--dipper={build(preset or 'release') / 'dipper'}", *(["--long"] if long else [])]
        subprocess.run([sys.executable, "-m", "pytest", *options, *files], cwd=ROOT, check=True)
