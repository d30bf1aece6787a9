"""Bundles the console's sources and libraries into the files that the program embeds."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from devtools.cache import ROOT, cached
from devtools.conda import environment

SOURCE = ROOT / "console"
BUILT = ROOT / "build/console"


def _tool(name: str, *arguments: str | Path, folder: Path = SOURCE) -> None:
    tools = environment("node", SOURCE / "environment.yml") / "bin"
    variables = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    subprocess.run([tools / name, *arguments], cwd=folder, env=variables, check=True, stdout=sys.stderr)


def libraries() -> Path:
    """npm's packages, which the sources find through a link."""

    def install(folder: Path) -> None:
        folder.mkdir()
        for name in ("package.json", "package-lock.json"):
            shutil.copy(SOURCE / name, folder)
        _tool("npm", "ci", "--silent", "--ignore-scripts", "--no-audit", folder=folder)

    modules = cached("console", (SOURCE / "package-lock.json").read_text(), install) / "node_modules"
    link = SOURCE / "node_modules"
    if link.resolve() != modules.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(modules)
    return modules


def build() -> None:
    """A file that has not changed keeps its time, so that the program is not linked again."""
    libraries()
    BUILT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--bundle", "--minify", "--format=esm", "--log-level=warning", f"--outdir={scratch}"]
        _tool("esbuild", "console=src/main.tsx", *options)
        for made in [*Path(scratch).iterdir(), *(SOURCE / "static").iterdir()]:
            kept = BUILT / made.name
            if not kept.exists() or kept.read_bytes() != made.read_bytes():
                shutil.copyfile(made, kept)


def lint(fix: bool) -> None:
    modules = libraries()
    _tool("biome", "check", "--error-on-warnings", *(["--write"] if fix else []))
    _tool("node", modules / "typescript/bin/tsc")
