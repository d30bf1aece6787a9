"""Headless Chromium, driven by Playwright."""

import importlib
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from devtools.toolchain import debian_package, python_packages

# Chromium looks up no name but localhost, so it cannot call home.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


def playwright() -> Any:
    """Its module of synchronous calls."""
    folder = str(python_packages("playwright", "playwright==1.66.*"))
    if folder not in sys.path:
        sys.path.append(folder)
    return importlib.import_module("playwright.sync_api")


def _launch_options() -> dict[str, object]:
    if installed := shutil.which("chromium"):
        return {"executable_path": installed}
    root = debian_package("chromium")
    libraries = root / f"usr/lib/{platform.machine()}-linux-gnu"
    found = {"LD_LIBRARY_PATH": f"{libraries}:{libraries}/pulseaudio"}
    return {"executable_path": root / "usr/lib/chromium/chromium", "env": os.environ | found}


@contextmanager
def chromium() -> Iterator[Any]:
    """The system's, or a copy of Debian's."""
    with playwright().sync_playwright() as driver, driver.chromium.launch(args=FLAGS, **_launch_options()) as browser:
        yield browser
