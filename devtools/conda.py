"""Installs a conda environment. This runs on the system's Python, so it needs only the standard library."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from devtools.cache import cached

INSTALL_MICROMAMBA = """
import asyncio, sys, rattler
async def main():
    records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, sys.argv[1], show_progress=False)
asyncio.run(main())
"""


def _install_micromamba(folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    python = folder / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "py-rattler"], check=True, stdout=sys.stderr)
    subprocess.run([python, "-c", INSTALL_MICROMAMBA, folder / "prefix"], check=True, stdout=sys.stderr)


def _micromamba() -> str:
    return shutil.which("micromamba") or str(cached("micromamba", "", _install_micromamba) / "prefix/bin/micromamba")


def create(prefix: Path, *what: str | Path) -> None:
    packages = Path(os.environ["DIPPER_CACHE"], "mamba")
    options = ["--yes", "--quiet", "--root-prefix", str(packages), "--prefix", str(prefix)]
    subprocess.run([_micromamba(), "create", *options, *what], check=True, stdout=sys.stderr)


def environment(name: str, specification: Path) -> Path:
    """Returns the prefix of the environment that the file describes."""
    return cached(name, specification.read_text(), lambda prefix: create(prefix, "--file", specification))


if __name__ == "__main__":
    print(environment("toolchain", Path(sys.argv[1])))
