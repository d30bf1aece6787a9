"""The program with all that it needs, as an archive to unpack anywhere, and as a conda package."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from devtools.cache import ROOT
from devtools.conda import environment
from devtools.release import bundle
from devtools.release.contents import fill_share, oldest_glibc, version
from devtools.release.licences import copy_licences
from devtools.release.runtime import PACKAGE, PROGRAM, RUNTIME, private_libraries


def _fill(tree: Path) -> None:
    """The program shares the libraries of the Python package in the runtime."""
    libraries = private_libraries()
    shutil.copytree(RUNTIME, tree / "lib/dipper/worker", ignore=shutil.ignore_patterns(".complete"))
    libraries.copy_program(PROGRAM, tree / "bin/dipper", f"../lib/dipper/worker/{PACKAGE.relative_to(RUNTIME)}/lib")
    shutil.copytree(ROOT / "include", tree / "include")
    fill_share(tree / "share")
    copy_licences([*libraries.sources, *bundle.python_sources()], tree / "share/doc/dipper/licences")


def _pack_for_conda(tree: Path, channel: Path) -> Path:
    tools = environment("rattler", ROOT / "packaging/environment.yml") / "bin"
    facts = {"DIPPER_VERSION": version(), "DIPPER_GLIBC": oldest_glibc(), "DIPPER_TREE": str(tree)}
    command: list[str | Path] = [
        tools / "rattler-build",
        "build",
        "--quiet",
        "--recipe",
        ROOT / "packaging/recipe.yaml",
    ]
    command += ["--output-dir", channel, "--package-format", "conda:9", "--test", "skip", "--no-include-recipe"]
    subprocess.run(command, env=os.environ | facts, check=True, stdout=sys.stderr)
    shutil.rmtree(channel / "bld")
    [package] = channel.glob("*/*.conda")
    package.chmod(0o644)
    return package


def build_archives(folder: Path) -> tuple[Path, Path]:
    """The runtime must have been built."""
    archive = folder / f"dipper-{version()}-linux-{platform.machine()}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, f"dipper-{version()}")
        _fill(tree)
        subprocess.run(["tar", "-czf", archive, "--owner=0", "--group=0", "-C", scratch, tree.name], check=True)
        return archive, _pack_for_conda(tree, folder / "conda")
