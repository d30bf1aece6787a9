"""What the servers that the tests start have in common."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self
from xml.sax.saxutils import escape

from devtools.loopback import wait_until

OPENED = ("lang", "lang.reflect", "io", "net", "nio", "util", "util.concurrent", "util.concurrent.atomic", "util.regex")
QUICK_START = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"  # For a JVM whose speed is not measured.
JAVA = ["java", "-Xmx1g", *QUICK_START.split(), "-Duser.timezone=UTC"]
JAVA += [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED]


def write_site(path: Path, settings: Mapping[str, object]) -> Path:
    """One of Hadoop's configuration files."""
    properties = (
        f"<property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in settings.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{''.join(properties)}</configuration>\n")
    return path


class Daemon:
    """A server whose files and log lie in `folder`, and which is killed when the `with` block ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def command(self) -> Sequence[str | Path]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def __enter__(self) -> Self:
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env={**os.environ, "LC_ALL": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(lambda: self.is_running() and self.is_ready(), f"{type(self).__name__} had started", 300)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def is_running(self) -> bool:
        """Raises if it is not."""
        if self.process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} stopped:\n{self.log()[-3000:]}")
        return True
