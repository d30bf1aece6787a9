"""Builds and runs the tests."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from devtools.build import build
from devtools.cache import ROOT

UNIT = "unit"


def parts() -> list[str]:
    return [UNIT, *sorted(path.stem.removeprefix("test_") for path in (ROOT / "tests").glob("test_*.py"))]


def run(names: list[str], preset: str | None, long: bool) -> None:
    """Unless a preset is given, the unit tests run under AddressSanitizer and UBSan, and the rest on a release."""
    os.environ["TSAN_OPTIONS"] = f'halt_on_error=1 suppressions="{ROOT / "tests" / "tsan.supp"}"'
    files = [f"tests/test_{name}.py" for name in names if name != UNIT]
    options = [f"--dipper={build(preset or 'release') / 'dipper'}", *(["--long"] if long else [])] if files else []
    # The other tests mostly wait for servers, so the unit tests are built meanwhile, with the time that is left over.
    with ThreadPoolExecutor() as pool:
        unit = pool.submit(build, preset or "asan", "unit_tests", is_idle=True) if UNIT in names else None
        if files:
            subprocess.run([sys.executable, "-m", "pytest", *options, *files], cwd=ROOT, check=True)
    if unit:
        rounds = ["--gtest_repeat=20", "--gtest_shuffle"] if long else []
        subprocess.run([unit.result() / "unit_tests", "--gtest_brief=1", *rounds], cwd=ROOT, check=True)
