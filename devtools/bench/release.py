"""The release's sizes and start-up, and the console's grid."""

import statistics
import sys
import time

from devtools.bench.timing import Command, compare
from devtools.bench.workload import Bench
from devtools.browser import chromium
from devtools.build import DIPPER
from devtools.release.archive import build_archives
from devtools.release.install import conda_install, pip_install, unpack
from devtools.release.wheel import build_wheel
from devtools.server import Server

# Jumps to another part of the rows in each frame, and gives the times between the frames.
SCROLL = """async grid => {
    const times = [];
    for (let step = 0; step < 300; step++) {
        grid.scrollTop = (step * 7919) % 300 / 300 * grid.scrollHeight;
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, step) => time - times[step]);
}"""


def release(bench: Bench) -> None:
    packed, (archive, package) = build_wheel(bench.folder), build_archives(bench.folder)
    forms = {
        "archive": (archive, unpack(archive, bench.folder / "archive")),
        "conda": (package, conda_install(package, bench.folder / "environment")),
        "wheel": (packed, pip_install(sys.executable, bench.folder / "wheel", "--no-deps", packed)),
    }
    arguments = ["--home", str(bench.home), "-e", "SELECT 1"]
    commands: dict[str, Command] = {"checkout": [DIPPER, *arguments]}
    for name, (file, prefix) in forms.items():
        installed = sum(path.lstat().st_size for path in prefix.rglob("*"))
        print(f"  {name}: {file.stat().st_size / 1e6:.0f} MB, and {installed / 1e6:.0f} MB installed")
        commands[name] = [prefix / "bin/dipper", *arguments]
    compare("SELECT 1", commands, 7 * bench.rounds)


def console(bench: Bench) -> None:
    query = f"SELECT * FROM {bench.events}"
    with Server([DIPPER, "--home", bench.home]) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(f"http://localhost:{server.web_port}")
        page.get_by_role("textbox", name="SQL").fill(query)
        began = time.perf_counter()
        page.keyboard.press("Control+Enter")
        page.get_by_text("The first 100,000 rows").wait_for()
        print(f"\nThe console has 100,000 rows after {time.perf_counter() - began:.1f} s")
        frames = sorted(page.get_by_role("grid").evaluate(SCROLL))
        print(f"  a frame of scrolling takes {statistics.median(frames):.0f} ms, and the slowest {frames[-1]:.0f} ms")
