"""The Python package with its libraries and the program, as a wheel."""

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from devtools.cache import ROOT
from devtools.release.contents import fill_share, oldest_glibc, version
from devtools.release.licences import copy_licences
from devtools.release.runtime import PACKAGE, PROGRAM, private_libraries
from devtools.toolchain import python_peers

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


def _build_source_jar(jar: Path) -> None:
    with tempfile.TemporaryDirectory() as classes:
        spark = f"{python_peers()}/pyspark/jars/*"
        java = ROOT / "python/java/DipperSource.java"
        subprocess.run(["javac", "-nowarn", "-proc:none", "-cp", spark, "-d", classes, java], check=True)
        services = Path(classes, "META-INF/services")
        services.mkdir(parents=True)
        (services / "org.apache.spark.sql.sources.DataSourceRegister").write_text("dipper.spark.DipperSource\n")
        subprocess.run(["jar", "--create", "--file", jar, "-C", classes, "."], check=True)


def build_wheel(folder: Path) -> Path:
    """The runtime must have been built."""
    libraries = private_libraries()
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "dipper")
        shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / "include", package / "include")
        libraries.copy_program(PROGRAM, package / "bin/dipper", "../lib")
        _build_source_jar(package / "spark/source.jar")

        data = Path(scratch, f"dipper-{version()}.data")
        fill_share(data / "data/share")
        (data / "scripts").mkdir()
        shutil.copy(ROOT / "packaging/launcher.py", data / "scripts/dipper")
        (data / "scripts/dipper").chmod(0o755)

        info = data.with_suffix(".dist-info")
        copy_licences(libraries.sources, info / "licenses/third-party")
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_text(METADATA.format(version=version()))
        tag = f"py3-none-manylinux_{oldest_glibc().replace('.', '_')}_{platform.machine()}"
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: dipper\nRoot-Is-Purelib: false\nTag: {tag}\n")
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", folder, scratch], check=True, stdout=sys.stderr)
    return next(folder.glob("*.whl"))
