"""Installs each form of the release as a user would. Each gives the folder that has `bin/dipper`."""

import os
import subprocess
import sys
from pathlib import Path

from devtools.conda import create


def unpack(archive: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-xf", archive, "-C", folder, "--strip-components=1"], check=True)
    return folder


def conda_install(package: Path, prefix: Path) -> Path:
    create(prefix, "--override-channels", "--channel", package.parent.parent, "dipper")
    return prefix


def pip_install(python: str | Path, folder: Path, *what: str | Path) -> Path:
    """Into a new virtual environment."""
    subprocess.run([python, "-m", "venv", folder], check=True)
    command = [folder / "bin/pip", "install", "--quiet", "--no-compile", *what]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": ""}, check=True, stdout=sys.stderr)
    return folder
