"""What the build and the tests need beyond the conda environment."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from devtools.cache import ROOT, cached

DUCKDB_VERSION = "1.5.1"
DUCKDB_SHA256 = "b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d"
DUCKDB_HEADERS = {
    "src/include": ".",
    "extension/parquet/include": "parquet",
    "third_party/fastpforlib": "parquet",
    "third_party/parquet": "parquet",
    "third_party/thrift": "parquet",
}
PEERS = ("pyspark==4.3.0", "pyarrow==25.*")
REGISTRY = "io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"


def duckdb_source() -> Path:
    """The archive of DuckDB's source distribution."""
    name = f"duckdb-{DUCKDB_VERSION}.tar.gz"

    def fetch(folder: Path) -> None:
        download = ["download", "--quiet", "--no-deps", "--no-binary", "duckdb", "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", *download, f"duckdb=={DUCKDB_VERSION}"], check=True)
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != DUCKDB_SHA256:
            sys.exit(f"dev: {name} does not have the expected checksum")

    return cached("duckdb-source", DUCKDB_SHA256, fetch) / name


def duckdb_headers() -> Path:
    """DuckDB's headers, which its conda package lacks."""

    def unpack(folder: Path) -> None:
        with tarfile.open(duckdb_source()) as tar:
            for source, target in DUCKDB_HEADERS.items():
                prefix = f"duckdb-{DUCKDB_VERSION}/external/duckdb/{source}/"
                headers = [m.replace(name=m.name.removeprefix(prefix)) for m in tar if m.name.startswith(prefix)]
                tar.extractall(folder / target, headers, filter="data")

    return cached("duckdb-headers", f"{DUCKDB_SHA256} {DUCKDB_HEADERS}", unpack)


def debian_package(name: str) -> Path:
    """The root of a copy of one of Debian's packages, for a program that conda-forge lacks. It needs no rights."""

    def fetch(folder: Path) -> None:
        if not shutil.which("apt-get"):
            sys.exit(f"dev: this needs {name}; install your system's package of it")
        for partial in "lists/partial", "archives/partial":
            (folder / partial).mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder / 'lists'}", f"-oDir::Cache={folder}"]
        apt += ["-oDebug::NoLocking=true"]
        subprocess.run([*apt, "update"], check=True, stdout=sys.stderr)
        download = ["install", "--download-only", "--reinstall", "--no-install-recommends", name]
        subprocess.run([*apt, *download], check=True, stdout=sys.stderr)
        for package in folder.glob("archives/*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        for spent in "lists", "archives":
            shutil.rmtree(folder / spent)

    return cached(name, "with the libraries that this system lacks", fetch)


def python_packages(name: str, *packages: str) -> Path:
    """A folder for Python's path."""

    def fetch(folder: Path) -> None:
        install = ["install", "--quiet", "--no-compile", "--target", str(folder), *packages]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, stdout=sys.stderr)

    return cached(name, str(packages), fetch)


def python_peers() -> Path:
    """The other programs that read and write tables."""
    return python_packages("peers", *PEERS)


def python_iceberg() -> Path:
    """PyIceberg, which takes pyarrow from `python_peers`."""
    return python_packages("pyiceberg", "pyiceberg[sql-sqlite,hive,pyiceberg-core]==0.*")


def _maven(*arguments: str | Path) -> None:
    subprocess.run(["mvn", "--batch-mode", "--quiet", *arguments], check=True, stdout=sys.stderr)


def jars(name: str, pom: Path) -> Path:
    """The folder that holds the jars which a POM depends on."""

    def fetch(folder: Path) -> None:
        _maven("--file", pom, "dependency:copy-dependencies", f"-DoutputDirectory={folder}")

    return cached(name, pom.read_text(), fetch)


def artifact(coordinates: str) -> Path:
    """One jar, without what it depends on."""

    def fetch(folder: Path) -> None:
        _maven("dependency:copy", f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}")

    return next(cached(coordinates.split(":")[1], coordinates, fetch).glob("*.jar"))


def kafka_jars() -> Path:
    return jars("kafka", ROOT / "devtools/kafka/pom.xml")


def registry_jar() -> Path:
    """The jar that starts a schema registry."""

    def fetch(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            _maven("dependency:copy", f"-Dartifact={REGISTRY}", f"-DoutputDirectory={scratch}")
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as tar:
                tar.extractall(folder, filter="data")

    return next(cached("registry", REGISTRY, fetch).glob("*-runner.jar"))
