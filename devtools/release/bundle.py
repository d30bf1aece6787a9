"""Copies programs with the libraries that they need, so that they run on a machine without the toolchain."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from elftools.elf.elffile import ELFFile

PREFIX = Path(sys.prefix)
STANDARD = Path(sysconfig.get_path("stdlib"))
AUTHORITIES = PREFIX / "ssl/cacert.pem"
# The ORC library reads GMT from the folder that TZDIR names. So does the C library for any zone, so all are copied.
TIME_ZONES = PREFIX / "share/zoneinfo"
SASL_MECHANISMS = ("gssapiv2", "plain", "scram")
# conda-forge's ncurses cannot read the system's descriptions, whose folders have other names.
TERMINALS = ("alacritty", "dumb", "foot", "linux", "putty*", "rxvt*", "screen*", "st-*", "tmux*", "vt[12]?0", "xterm*")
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
    """The libraries that some files need, under names that no other copy in the process has."""

    def __init__(self, *users: Path) -> None:
        self.mechanisms = [PREFIX / f"lib/sasl2/lib{name}.so" for name in SASL_MECHANISMS]
        self.needed = needed_by([*users, *self.mechanisms])
        # A process must have one unwinder, and every system has it.
        self.needed.pop("libgcc_s.so.1")
        self.names = {name: name.replace(".so", "-dipper.so", 1) for name in self.needed}
        self.sources = [*self.needed.values(), *self.mechanisms, AUTHORITIES, TIME_ZONES / "GMT"]

    def copy_needed(self, folder: Path) -> None:
        for name, source in self.needed.items():
            self.copy_library(source, folder / self.names[name])
        for source in self.mechanisms:
            self.copy_library(source, folder / "sasl2" / source.name, "..")
        shutil.copy(AUTHORITIES, folder)
        shutil.copytree(TIME_ZONES, folder / "zoneinfo", ignore=shutil.ignore_patterns("build", "*.*", "leapseconds"))
        for terminal in (each for family in TERMINALS for each in PREFIX.glob(f"share/terminfo/*/{family}")):
            place = folder / terminal.parent.relative_to(PREFIX / "share")
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(terminal, place)

    def copy_library(self, source: Path, target: Path, way: str = ".") -> None:
        self.copy_program(source, target, way)
        _unshare_symbols(target)
        subprocess.run(["patchelf", "--set-soname", target.name, target], check=True)

    def copy_program(self, source: Path, target: Path, way: str) -> None:
        """`way` leads from the copy's folder to that of the libraries."""
        _copy_stripped(source, target)
        renames = [word for name, private in self.names.items() for word in ("--replace-needed", name, private)]
        subprocess.run(["patchelf", *renames, target], check=True)
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way}", target], check=True)


def _python_modules() -> list[Path]:
    modules = sorted((STANDARD / "lib-dynload").iterdir())
    return [module for module in modules if not any(map(module.match, UNUSED_MODULES))]


def python_sources() -> list[Path]:
    """The program and the libraries that `copy_python` takes."""
    return [Path(sys.executable), *needed_by([Path(sys.executable), *_python_modules()]).values()]


def copy_python(prefix: Path) -> None:
    """This Python, without its packages. Its files find their libraries by relative paths."""
    copied = prefix / STANDARD.relative_to(PREFIX)
    shutil.copytree(STANDARD, copied, ignore=shutil.ignore_patterns(*UNUSED_BY_WORKERS, *UNUSED_MODULES))
    _copy_stripped(Path(sys.executable), prefix / "bin/python3")
    for module in _python_modules():
        _copy_stripped(module, copied / "lib-dynload" / module.name)
    for name, source in needed_by([Path(sys.executable), *_python_modules()]).items():
        _copy_stripped(source, prefix / "lib" / name)
