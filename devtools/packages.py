"""The Python package with its libraries: in the runtime that the program sends to Spark, and as a wheel."""

import compileall
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from devtools import bundle
from devtools.cache import ROOT, cached
from devtools.toolchain import python_peers

SOURCE = ROOT / "python/dipper"
LIBRARY = ROOT / "build/lib/libdipper.so"
RUNTIME = ROOT / "build/lib/dipper/worker"
PACKAGES = RUNTIME / Path(sysconfig.get_path("purelib")).relative_to(sys.prefix)
METADATA = """\
Metadata-Version: 2.4
Name: dipper
Version: {version}
Summary: SQL on Kafka topics where they lie, and on Parquet tables beside them
License-Expression: Apache-2.0
License-File: LICENSE
Requires-Python: >=3.11
Requires-Dist: pyarrow>=18
"""


def build_runtime() -> None:
    """A Python with the package, and its archive."""
    archive = RUNTIME.with_suffix(".tar.gz")
    inputs = [LIBRARY, Path(__file__), Path(bundle.__file__), *SOURCE.rglob("*")]
    if archive.exists() and all(each.stat().st_mtime < archive.stat().st_mtime for each in inputs):
        return
    libraries = bundle.PrivateLibraries(LIBRARY)

    def fill(folder: Path) -> None:
        bundle.copy_python(folder)
        libraries.copy_needed(folder / PACKAGES.relative_to(RUNTIME) / "dipper/lib")

    shutil.rmtree(RUNTIME.parent, ignore_errors=True)
    shutil.copytree(cached("worker", f"{libraries.needed} {Path(bundle.__file__).read_text()}", fill), RUNTIME)
    shutil.copytree(SOURCE, PACKAGES / "dipper", dirs_exist_ok=True)
    libraries.copy_library(PACKAGES / "dipper/lib")
    compileall.compile_dir(PACKAGES, quiet=1)
    unfinished = archive.with_suffix(".part")
    subprocess.run(["tar", "-c", "-I", "gzip -1", "-f", unfinished, "-C", RUNTIME, "."], check=True)
    unfinished.rename(archive)


def _build_source_jar(jar: Path) -> None:
    with tempfile.TemporaryDirectory() as classes:
        spark = f"{python_peers()}/pyspark/jars/*"
        java = ROOT / "python/java/DipperSource.java"
        subprocess.run(["javac", "-nowarn", "-proc:none", "-cp", spark, "-d", classes, java], check=True)
        services = Path(classes, "META-INF/services")
        services.mkdir(parents=True)
        (services / "org.apache.spark.sql.sources.DataSourceRegister").write_text("dipper.spark.DipperSource\n")
        subprocess.run(["jar", "--create", "--file", jar, "-C", classes, "."], check=True)


def _oldest_glibc(folder: Path) -> str:
    """The oldest that the libraries run on, as a wheel's tag spells it."""
    symbols = subprocess.check_output([next(bundle.PREFIX.glob("bin/*-gnu-objdump")), "-p", *folder.rglob("*.so*")])
    return f"2_{max(map(int, re.findall(rb'GLIBC_2\.(\d+)', symbols)))}"


def build_wheel() -> Path:
    """The runtime must have been built."""
    version = subprocess.check_output([ROOT / "build/bin/dipper", "--version"], text=True).split()[-1]
    wheels = ROOT / "build/dist"
    shutil.rmtree(wheels, ignore_errors=True)
    wheels.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        package, info = Path(scratch, "dipper"), Path(scratch, f"dipper-{version}.dist-info")
        shutil.copytree(PACKAGES / "dipper", package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / "include", package / "include")
        _build_source_jar(package / "spark/source.jar")
        (info / "licenses").mkdir(parents=True)
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_text(METADATA.format(version=version))
        tag = f"py3-none-manylinux_{_oldest_glibc(package)}_{platform.machine()}"
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: dipper\nRoot-Is-Purelib: false\nTag: {tag}\n")
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", wheels, scratch], check=True, stdout=sys.stderr)
    return next(wheels.glob("*.whl"))
