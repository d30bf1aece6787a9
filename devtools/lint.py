"""Runs the formatters and linters over every tracked or new source file."""

import json
import os
import subprocess
import sys
from pathlib import Path

from devtools import console
from devtools.build import configure
from devtools.cache import ROOT
from devtools.conda import environment

PARTS = ("format", "python", "console", "tidy")


def sources(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return [
        name for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines() if (ROOT / name).exists()
    ]


def run(parts: list[str], fix: bool) -> None:
    tools = environment("lint", ROOT / "devtools/lint/environment.yml") / "bin"

    def tool(name: str, *arguments: str | Path) -> None:
        print(f"lint: {name}", flush=True)
        subprocess.run([tools / name, *arguments], cwd=ROOT, check=True)

    if "format" in parts:
        tool("clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *sources("*.h", "*.c", "*.cpp"))
    if "python" in parts:
        tool("ruff", "format", *([] if fix else ["--check"]))
        tool("ruff", "check", *(["--fix"] if fix else []))
        tool("mypy", "--python-executable", sys.executable)
    if "console" in parts:
        print("lint: biome and tsc", flush=True)
        console.lint(fix)
    if "tidy" in parts:
        folder = configure("unity")
        compiler = json.loads((folder / "compile_commands.json").read_text())[0]["command"].split()[0]
        sysroot = subprocess.check_output([compiler, "-print-sysroot"], text=True).strip()
        options = [f"-extra-arg=--gcc-toolchain={os.environ['DIPPER_ENV']}", f"-extra-arg=--sysroot={sysroot}"]
        options.append("-extra-arg=-Wno-unknown-warning-option")
        tool("run-clang-tidy", "-quiet", "-p", folder, "-clang-tidy-binary", tools / "clang-tidy", *options)
