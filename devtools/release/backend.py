"""Lets pip build the wheel from a checkout. This runs on the user's Python, so it needs only the standard library."""

from __future__ import annotations

import os
import shutil
import subprocess

from devtools.cache import ROOT


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    subprocess.run([ROOT / "dev", "wheel"], check=True)
    [wheel] = (ROOT / "build/dist").glob("*.whl")
    return os.path.basename(shutil.copy(wheel, wheel_directory))
