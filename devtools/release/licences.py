"""Gathers the licences of the other projects whose code a release holds."""

import json
import shutil
import tarfile
from collections.abc import Iterable
from pathlib import Path

from devtools import console
from devtools.release.bundle import PREFIX
from devtools.toolchain import duckdb_source

# These are compiled into the program.
HEADERS = ("cli11", "cpp-httplib", "libboost-headers", "libhwy", "nlohmann_json")
LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "NOTICE")

Row = tuple[str, str, str]


def _copy_of_conda(files: Iterable[Path], folder: Path) -> Iterable[Row]:
    bundled = {str(file.resolve().relative_to(PREFIX.resolve())) for file in files}
    for record in sorted(PREFIX.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in HEADERS and bundled.isdisjoint(package["files"]):
            continue
        unpacked = Path(package["extracted_package_dir"])
        for texts in unpacked / "info/licenses", unpacked / "share/licenses":
            if texts.exists():
                shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
        yield package["name"], package["version"], package["license"]


def _copy_of_npm(folder: Path) -> Iterable[Row]:
    lock = json.loads((console.SOURCE / "package-lock.json").read_text())
    for path, package in lock["packages"].items():
        if not path or package.get("dev"):
            continue
        name = path.removeprefix("node_modules/")
        (folder / name).mkdir(parents=True)
        shutil.copy(console.libraries() / name / "LICENSE", folder / name)
        yield name, package["version"], package["license"]


def _copy_of_duckdb(folder: Path) -> None:
    """Those of the libraries that are compiled into DuckDB's."""
    with tarfile.open(duckdb_source()) as tar:
        for member in tar:
            _, is_within, rest = member.name.partition("/external/duckdb/third_party/")
            if is_within and Path(rest).name.upper().startswith(LICENCE_NAMES):
                tar.extract(member.replace(name=rest), folder, filter="data")


def copy_licences(bundled: Iterable[Path], folder: Path) -> None:
    """Fills the folder for a release that holds these files of the toolchain."""
    folder.mkdir(parents=True)
    rows = [*_copy_of_conda(bundled, folder), *_copy_of_npm(folder)]
    _copy_of_duckdb(folder / "libduckdb/third_party")
    lines = [
        "# Other projects' code in Dipper\n",
        "The folder of each name holds its licence. The libraries are conda-forge's builds, under private names.\n",
        "| Name | Version | Licence |\n|---|---|---|",
        *(f"| {' | '.join(row)} |" for row in rows),
    ]
    (folder / "README.md").write_text("\n".join(lines) + "\n")
