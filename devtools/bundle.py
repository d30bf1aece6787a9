"""Copies programs with the libraries that they need, so that they run on a machine without the toolchain."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from elftools.elf.elffile import ELFFile

PREFIX = Path(sys.prefix)
SASL_MECHANISMS = ("gssapiv2", "plain", "scram")
UNUSED_BY_WORKERS = ("config-*", "ensurepip", "idlelib", "pydoc_data", "site-packages", "test", "tkinter", "turtledemo")
UNUSED_MODULES = ("_curses*", "_test*", "_tkinter*", "readline*", "xx*")


def needed_by(files: Iterable[Path]) -> dict[str, Path]:
    """The toolchain's libraries that they load, by the names that they ask for."""
    listing = subprocess.check_output(["ldd", *files], text=True)
    found = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/\S+)", listing)}
    return {name: path for name, path in found.items() if path.is_relative_to(PREFIX.resolve())}


def _copy_stripped(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([next(PREFIX.glob("bin/*-gnu-strip")), "--strip-unneeded", "-o", target, source], check=True)


def _unshare_symbols(library: Path) -> None:
    """The loader keeps one GNU_UNIQUE symbol of a name in a process, which would mix two copies of libstdc++."""
    unique, ordinary, info_offset = 10, 1, 4
    with library.open("r+b") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        data = bytearray(table.data())
        for at in range(info_offset, len(data), table["sh_entsize"]):
            if data[at] >> 4 == unique:
                data[at] = (ordinary << 4) | (data[at] & 15)
        file.seek(table["sh_offset"])
        file.write(data)


class PrivateLibraries:
    """A library and those that it needs, under names that no other copy in the process has."""

    def __init__(self, library: Path) -> None:
        self.library = library
        self.mechanisms = [PREFIX / f"lib/sasl2/lib{name}.so" for name in SASL_MECHANISMS]
        self.needed = needed_by([library, *self.mechanisms])
        # A process must have one unwinder, and every system has it.
        self.needed.pop("libgcc_s.so.1")
        self.names = {name: name.replace(".so", "-dipper.so", 1) for name in self.needed}

    def copy_needed(self, folder: Path) -> None:
        for name, source in self.needed.items():
            self._copy(source, folder / self.names[name], "$ORIGIN")
        for source in self.mechanisms:
            self._copy(source, folder / "sasl2" / source.name, "$ORIGIN/..")
        shutil.copy(PREFIX / "ssl/cacert.pem", folder)

    def copy_library(self, folder: Path) -> None:
        self._copy(self.library, folder / self.library.name, "$ORIGIN")

    def _copy(self, source: Path, target: Path, search_path: str) -> None:
        _copy_stripped(source, target)
        _unshare_symbols(target)
        renames = [word for name, private in self.names.items() for word in ("--replace-needed", name, private)]
        subprocess.run(["patchelf", *renames, target], check=True)
        subprocess.run(["patchelf", "--set-soname", target.name, target], check=True)
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", search_path, target], check=True)


def copy_python(prefix: Path) -> None:
    """This Python, without its packages. Its files find their libraries by relative paths."""
    standard = Path(sysconfig.get_path("stdlib"))
    copied = prefix / standard.relative_to(PREFIX)
    shutil.copytree(standard, copied, ignore=shutil.ignore_patterns(*UNUSED_BY_WORKERS, *UNUSED_MODULES))
    _copy_stripped(Path(sys.executable), prefix / "bin/python3")
    modules = [standard / "lib-dynload" / name for name in os.listdir(copied / "lib-dynload")]
    for module in modules:
        _copy_stripped(module, copied / "lib-dynload" / module.name)
    for name, source in needed_by([Path(sys.executable), *modules]).items():
        _copy_stripped(source, prefix / "lib" / name)
