"""Builds the libFuzzer targets of tests/fuzz, and runs one at a time."""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from devtools.build import build
from devtools.cache import ROOT
from devtools.conda import environment

SOURCES = ROOT / "tests/fuzz"
STACK_BYTES = 256 << 20  # As Dipper's threads have.
MAX_INPUT_BYTES = 4096
MAX_SECONDS_PER_INPUT = 20


def targets() -> list[str]:
    return sorted(path.stem.removesuffix("_fuzzer") for path in SOURCES.glob("*_fuzzer.cpp"))


def _dictionary(target: str) -> str:
    """HiveQL's words come from its parser, so that none is missing. Another target may have a file of them."""
    if target == "hiveql":
        grammar = "".join(path.read_text() for path in (ROOT / "src/hiveql").rglob("*.cpp"))
        words = set(re.findall(r'"([a-z_]+(?: [a-z_]+){0,3}|[-+*/%<=>!|&^~:]{1,3})"', grammar))
        return "".join(f'" {word} "\n' for word in sorted(words))
    listed = SOURCES / f"{target}.dict"
    return listed.read_text() if listed.exists() else ""


def _fuzz(program: Path, target: str, seconds: int) -> bool:
    """Returns whether it found nothing. The corpus grows from run to run."""
    folder = ROOT / "build/fuzz/runs" / target
    corpus, seeds, crashes = (folder / name for name in ("corpus", "seeds", "crashes"))
    for made in corpus, seeds, crashes:
        made.mkdir(parents=True, exist_ok=True)
    options = [f"--seeds={seeds}", f"-artifact_prefix={crashes}/", f"-max_len={MAX_INPUT_BYTES}"]
    options += [f"-max_total_time={seconds}" if seconds > 0 else "-runs=0", f"-timeout={MAX_SECONDS_PER_INPUT}"]
    options.append("-len_control=10")  # Inputs grow past their seeds within minutes.
    if words := _dictionary(target):
        (folder / "words.dict").write_text(words)
        options.append(f"-dict={folder / 'words.dict'}")
    log = folder / "log"
    print(f"fuzz: {target}, writing to {log.relative_to(ROOT)}", flush=True)
    with log.open("w") as output:
        status = subprocess.run([program, *options, corpus, seeds], stdout=output, stderr=output).returncode
    # What follows the last line of progress is the summary, or the report of a finding.
    lines = log.read_text(errors="replace").splitlines()
    progress = [index for index, line in enumerate(lines) if re.match(r"#\d+\t", line)]
    print("\n".join(lines[max(progress, default=0) :] if status != 0 else [lines[progress[-1]]]), flush=True)
    return status == 0


def run(names: list[str], seconds: int) -> None:
    clang = environment("fuzz", ROOT / "devtools/fuzz/environment.yml")
    os.environ["DIPPER_CLANG"] = str(clang)
    os.environ["ASAN_SYMBOLIZER_PATH"] = str(clang / "bin/llvm-symbolizer")
    os.environ["ASAN_OPTIONS"] = "quarantine_size_mb=32"  # Vectors would otherwise get fresh pages for each input.
    os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1"
    programs = build("fuzz", *(f"{name}_fuzzer" for name in names))
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    stack = STACK_BYTES if most == resource.RLIM_INFINITY else min(STACK_BYTES, most)
    resource.setrlimit(resource.RLIMIT_STACK, (stack, most))
    if failed := [name for name in names if not _fuzz(programs / f"{name}_fuzzer", name, seconds)]:
        sys.exit(f"dev: {', '.join(failed)} failed; `build/fuzz/bin/TARGET_fuzzer FILE` repeats a finding")
