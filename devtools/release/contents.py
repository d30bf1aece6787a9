"""What every form of the release has in common."""

import re
import shutil
import subprocess
from pathlib import Path

from devtools.cache import ROOT
from devtools.release import bundle
from devtools.release.runtime import PACKAGE, PROGRAM

REFERENCES = {
    "man": "man/man1/dipper.1",
    "bash": "bash-completion/completions/dipper",
    "zsh": "zsh/site-functions/_dipper",
    "fish": "fish/vendor_completions.d/dipper.fish",
}


def version() -> str:
    return subprocess.check_output([PROGRAM, "--version"], text=True).split()[-1]


def oldest_glibc() -> str:
    """The oldest that the program and its libraries run on."""
    objdump = next(bundle.PREFIX.glob("bin/*-gnu-objdump"))
    symbols = subprocess.check_output([objdump, "-p", PROGRAM, *PACKAGE.rglob("*.so*")])
    return f"2.{max(map(int, re.findall(rb'GLIBC_2\.(\d+)', symbols)))}"


def fill_share(share: Path) -> None:
    """The man page, the completions, the manual and the systemd unit."""
    for name, path in REFERENCES.items():
        (share / path).parent.mkdir(parents=True)
        (share / path).write_bytes(subprocess.check_output([PROGRAM, "--reference", name]))
    shutil.copytree(ROOT / "docs", share / "doc/dipper/docs")
    for name in "README.md", "LICENSE", "packaging/dipper.service":
        shutil.copy(ROOT / name, share / "doc/dipper")
