"""A Python with the package and its libraries. It drives Spark, and is sent to the workers."""

import compileall
import shutil
import sys
import sysconfig
from pathlib import Path

from devtools.cache import ROOT, cached
from devtools.release import bundle

SOURCE = ROOT / "python/dipper"
PROGRAM = ROOT / "build/bin/dipper"
LIBRARY = ROOT / "build/lib/libdipper.so"
RUNTIME = ROOT / "build/lib/dipper/worker"
PACKAGE = RUNTIME / Path(sysconfig.get_path("purelib")).relative_to(sys.prefix) / "dipper"


def private_libraries() -> bundle.PrivateLibraries:
    return bundle.PrivateLibraries(PROGRAM, LIBRARY)


def build_runtime() -> None:
    stamp = RUNTIME.with_suffix(".built")
    inputs = [LIBRARY, Path(__file__), Path(bundle.__file__), *SOURCE.rglob("*")]
    if stamp.exists() and all(each.stat().st_mtime < stamp.stat().st_mtime for each in inputs):
        return
    libraries = private_libraries()

    def fill(folder: Path) -> None:
        bundle.copy_python(folder)
        libraries.copy_needed(folder / PACKAGE.relative_to(RUNTIME) / "lib")

    shutil.rmtree(RUNTIME.parent, ignore_errors=True)
    shutil.copytree(cached("worker", f"{libraries.needed} {Path(bundle.__file__).read_text()}", fill), RUNTIME)
    shutil.copytree(SOURCE, PACKAGE, dirs_exist_ok=True)
    libraries.copy_library(LIBRARY, PACKAGE / "lib" / LIBRARY.name)
    compileall.compile_dir(PACKAGE, quiet=1)
    stamp.touch()
